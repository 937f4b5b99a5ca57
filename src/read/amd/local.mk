libcore_la_SOURCES += \
	src/read/amd/analyse.c \
	src/read/amd/code_object.c \
	src/read/amd/container.c \
	src/read/amd/entry.c \
	src/read/amd/instruction.c \
	src/read/amd/instruction.h \
	src/read/amd/kernel.c \
	src/read/amd/kernel.h \
	src/read/amd/listing.c \
	src/read/amd/lower.c \
	src/read/amd/lower.h \
	src/read/amd/masks.c \
	src/read/amd/module.c \
	src/read/amd/module.h \
	src/read/amd/op_compare.c \
	src/read/amd/op_float.c \
	src/read/amd/op_integer.c \
	src/read/amd/op_memory.c \
	src/read/amd/op_move.c \
	src/read/amd/opcodes.c \
	src/read/amd/reader.c \
	src/read/amd/registers.c \
	src/read/amd/routine.c \
	src/read/amd/toolchain.c

check_PROGRAMS += tests/amd/addresses_test
tests_amd_addresses_test_LDFLAGS = -Wl,--wrap=bc_tally_add
AMD_TESTS = tests/amd/listing_test.sh tests/amd/container_test.sh tests/amd/compile_test.sh
TESTS += $(AMD_TESTS)
EXTRA_DIST += $(AMD_TESTS) tests/amd/binaries tests/amd/expressions.py tests/amd/kernels tests/amd/listings \
	tests/amd/save_listings.sh
