libcore_la_SOURCES += \
	src/read/nvidia/analyse.c \
	src/read/nvidia/analyse.h \
	src/read/nvidia/arguments.c \
	src/read/nvidia/arguments.h \
	src/read/nvidia/batch.c \
	src/read/nvidia/binary.c \
	src/read/nvidia/binary.h \
	src/read/nvidia/constant_memory.c \
	src/read/nvidia/constant_memory.h \
	src/read/nvidia/container.c \
	src/read/nvidia/container.h \
	src/read/nvidia/convergence.c \
	src/read/nvidia/cubin.c \
	src/read/nvidia/device_code.c \
	src/read/nvidia/device_code.h \
	src/read/nvidia/emit.c \
	src/read/nvidia/emit.h \
	src/read/nvidia/idioms.c \
	src/read/nvidia/idioms.h \
	src/read/nvidia/inlining.c \
	src/read/nvidia/inlining.h \
	src/read/nvidia/instruction.c \
	src/read/nvidia/instruction.h \
	src/read/nvidia/kernel.c \
	src/read/nvidia/kernel.h \
	src/read/nvidia/listing.c \
	src/read/nvidia/lower.c \
	src/read/nvidia/lower.h \
	src/read/nvidia/object.c \
	src/read/nvidia/object.h \
	src/read/nvidia/op_barrier.c \
	src/read/nvidia/op_bits.c \
	src/read/nvidia/op_bulk.c \
	src/read/nvidia/op_constant.c \
	src/read/nvidia/op_float.c \
	src/read/nvidia/op_flow.c \
	src/read/nvidia/op_integer.c \
	src/read/nvidia/op_memory.c \
	src/read/nvidia/op_opaque.c \
	src/read/nvidia/op_predicate.c \
	src/read/nvidia/op_warp.c \
	src/read/nvidia/opcode.c \
	src/read/nvidia/opcode.h \
	src/read/nvidia/operand.c \
	src/read/nvidia/reader.c \
	src/read/nvidia/replay.c \
	src/read/nvidia/replay.h \
	src/read/nvidia/stack.c \
	src/read/nvidia/toolkit.c \
	src/read/nvidia/toolkit.h \
	src/read/nvidia/waits.c \
	src/read/nvidia/waits.h \
	src/read/nvidia/yield.c

check_PROGRAMS += tests/nvidia/bulk_test tests/nvidia/soundness_test
NVIDIA_TESTS = tests/nvidia/measured_test.sh tests/nvidia/listing_test.sh tests/nvidia/container_test.sh \
	tests/nvidia/disassembler_test.sh tests/nvidia/compile_test.sh
TESTS += $(NVIDIA_TESTS)
BENCHES += bench/binary.sh
EXTRA_DIST += $(NVIDIA_TESTS) tests/nvidia/binaries tests/nvidia/kernels tests/nvidia/architectures.py \
	tests/nvidia/measured.py tests/nvidia/run_profiler.py tests/nvidia/save_listing.py \
	tests/nvidia/semantics.py \
	bench/binary.sh bench/binary.py bench/binary_verdicts.py
