libcore_la_SOURCES += \
	src/sass/analyse.c \
	src/sass/analyse.h \
	src/sass/arguments.c \
	src/sass/arguments.h \
	src/sass/banks.c \
	src/sass/banks.h \
	src/sass/binary.c \
	src/sass/binary.h \
	src/sass/container.c \
	src/sass/container.h \
	src/sass/cubin.c \
	src/sass/elf_file.h \
	src/sass/emit.c \
	src/sass/emit.h \
	src/sass/idioms.c \
	src/sass/idioms.h \
	src/sass/inlining.c \
	src/sass/inlining.h \
	src/sass/instruction.c \
	src/sass/instruction.h \
	src/sass/kernel.c \
	src/sass/kernel.h \
	src/sass/listing.c \
	src/sass/lower.c \
	src/sass/lower.h \
	src/sass/object.c \
	src/sass/object.h \
	src/sass/op_bits.c \
	src/sass/op_constant.c \
	src/sass/op_flow.c \
	src/sass/op_integer.c \
	src/sass/op_memory.c \
	src/sass/op_opaque.c \
	src/sass/op_predicate.c \
	src/sass/op_real.c \
	src/sass/op_warp.c \
	src/sass/operand.c \
	src/sass/pointers.c \
	src/sass/pointers.h \
	src/sass/reader.c \
	src/sass/real.c \
	src/sass/real.h \
	src/sass/signature.c \
	src/sass/stack.c \
	src/sass/toolkit.c \
	src/sass/toolkit.h \
	src/sass/triton.c \
	src/sass/triton.h \
	src/sass/yield.c

check_PROGRAMS += tests/sass/soundness_test
SASS_TESTS = tests/sass/measured_test.sh tests/sass/listing_test.sh tests/sass/container_test.sh \
	tests/sass/disassembler_test.sh tests/sass/compile_test.sh
TESTS += $(SASS_TESTS)
BENCHES += bench/binary.sh
EXTRA_DIST += $(SASS_TESTS) tests/sass/binaries tests/sass/kernels tests/sass/architectures.py \
	tests/sass/measured.py tests/sass/run_profiler.py tests/sass/save_listing.py \
	tests/sass/semantics.py tests/fuzz/container_fuzz.c tests/fuzz/listing_fuzz.c \
	bench/binary.sh bench/binary.py bench/binary_verdicts.py
