libcore_la_SOURCES += \
	src/read/trace/accelsim.c \
	src/read/trace/accelsim.h \
	src/read/trace/accelsim_access.c \
	src/read/trace/accelsim_batch.c \
	src/read/trace/accelsim_batch.h \
	src/read/trace/accelsim_follow.c \
	src/read/trace/accelsim_follow.h \
	src/read/trace/accelsim_known.c \
	src/read/trace/accelsim_known.h \
	src/read/trace/accelsim_line.c \
	src/read/trace/accelsim_quick.h \
	src/read/trace/cells.c \
	src/read/trace/cells.h \
	src/read/trace/chunk.c \
	src/read/trace/copies.c \
	src/read/trace/cutracer.c \
	src/read/trace/deltas.c \
	src/read/trace/deltas.h \
	src/read/trace/files.c \
	src/read/trace/forms.c \
	src/read/trace/forms.h \
	src/read/trace/kernels.c \
	src/read/trace/lines.c \
	src/read/trace/machine.c \
	src/read/trace/machine.h \
	src/read/trace/ndjson.h \
	src/read/trace/nvbit.c \
	src/read/trace/nvbit.h \
	src/read/trace/nvbit_launches.c \
	src/read/trace/open.c \
	src/read/trace/pool.c \
	src/read/trace/reader.c \
	src/read/trace/repeats.c \
	src/read/trace/repeats.h \
	src/read/trace/rows.c \
	src/read/trace/rows.h \
	src/read/trace/scan.c \
	src/read/trace/scan.h \
	src/read/trace/strided.c \
	src/read/trace/strided.h \
	src/read/trace/sums.c \
	src/read/trace/sums.h \
	src/read/trace/table.c \
	src/read/trace/table.h \
	src/read/trace/table_frame.h \
	src/read/trace/table_rows.c \
	src/read/trace/trace.h \
	src/read/trace/tracez.c

trace_shell_tests = tests/trace/accelsim.sh tests/trace/agreement.sh tests/trace/forms.sh \
	tests/trace/instrumented.sh tests/trace/measured.sh tests/trace/repeats.sh \
	tests/trace/shards.sh
TESTS += $(trace_shell_tests)
if HAVE_TRACE_SAMPLES
TESTS += tests/trace/samples.sh
endif
EXTRA_DIST += $(trace_shell_tests) tests/trace/samples.sh
EXTRA_DIST += tests/trace/generate.py tests/trace/plain.py tests/trace/repetitive.py tests/trace/seeds bench/trace.sh

BENCHES += bench/trace.sh
EXTRA_PROGRAMS += bench/trace_bench
bench_trace_bench_LDADD = $(DEPS_LIBS)
dist_man_MANS += man/bankcheck-trace.5
