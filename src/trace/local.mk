libcore_la_SOURCES += \
	src/report/merge.h src/report/merge_result.c \
	src/trace/accelsim.c src/trace/accelsim.h src/trace/accelsim_access.c src/trace/accelsim_line.c \
	src/trace/chunk.c src/trace/copies.c src/trace/crew.c src/trace/cutracer.c \
	src/trace/files.c src/trace/forms.c src/trace/forms.h src/trace/kernels.c src/trace/lines.c \
	src/trace/machine.c src/trace/machine.h src/trace/ndjson.h \
	src/trace/nvbit.c src/trace/nvbit.h src/trace/nvbit_launches.c \
	src/trace/opcode.c src/trace/opcode.h src/trace/open.c src/trace/reader.c \
	src/trace/rows.c src/trace/rows.h src/trace/scan.c src/trace/scan.h \
	src/trace/source.c src/trace/source.h src/trace/sums.c src/trace/sums.h \
	src/trace/table.c src/trace/trace.h src/trace/tracez.c

trace_shell_tests = tests/trace/accelsim.sh tests/trace/agreement.sh tests/trace/forms.sh \
	tests/trace/instrumented.sh tests/trace/measured.sh tests/trace/samples.sh tests/trace/shards.sh
TESTS += $(trace_shell_tests)
EXTRA_DIST += $(trace_shell_tests)
EXTRA_DIST += tests/trace/generate.py tests/trace/plain.py tests/fuzz/trace_fuzz.c bench/trace.sh

BENCHES += bench/trace.sh
EXTRA_PROGRAMS += bench/trace_bench
bench_trace_bench_LDADD = $(DEPS_LIBS)
dist_man_MANS += man/bankcheck-trace.5
