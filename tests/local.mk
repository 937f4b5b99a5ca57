TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export BANKCHECK='$(abs_builddir)/bankcheck' SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)' PYTHON='$(PYTHON)' BANKCHECK_CACHE=;

# A Check program is one file that links this.
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support.c tests/support.h
tests_libsupport_la_LIBADD = libcore.la $(DEPS_LIBS) $(CHECK_LIBS)
LDADD = tests/libsupport.la
AM_CPPFLAGS += -I$(srcdir)/tests $(CHECK_CFLAGS)
EXTRA_DIST += tests/lib.sh tests/validate.py tests/data tests/measure tests/mutants.sh tests/tsan_glib.c
EXTRA_DIST += tests/handoffs.py

check_PROGRAMS += tests/engine_test tests/fix_test tests/folding_test tests/ir_test \
	tests/measured_test tests/model_test tests/parts_test tests/passes_test tests/readers_test \
	tests/queues_test tests/schedules_test tests/stored_test tests/threads_test
core_scripts = tests/arguments_test.sh tests/command_test.sh tests/docs_test.sh \
	tests/formats_test.sh tests/handoffs_test.sh tests/install_test.sh tests/layers_test.sh \
	tests/readme_test.sh tests/reports_test.sh
TESTS += $(core_scripts)
EXTRA_DIST += $(core_scripts)

# The tests that start threads, for a build with ThreadSanitizer.
THREADED_TESTS = tests/parts_test tests/threads_test tests/trace/shards.sh tests/trace/accelsim.sh \
	tests/trace/instrumented.sh tests/nvidia/disassembler_test.sh
check-threads:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(THREADED_TESTS)'

# Each file tests/fuzz/NAME_fuzz.c is a libFuzzer target, for a build with clang.
FUZZERS = $(patsubst $(srcdir)/%.c,%,$(wildcard $(srcdir)/tests/fuzz/*_fuzz.c))
EXTRA_DIST += tests/fuzz
CLEANFILES += $(FUZZERS)
tests/fuzz/%_fuzz: tests/fuzz/%_fuzz.c libcore.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LIBTOOL) --quiet --tag=CC --mode=link \
	    $(COMPILE) -fsanitize=fuzzer -o $@ $< libcore.la $(DEPS_LIBS)
fuzzers: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) $(FUZZERS)
.PHONY: check-threads fuzzers

BENCHES += bench/engine.sh
EXTRA_DIST += bench/engine.sh bench/sgemm.cu bench/transpose.cu
EXTRA_PROGRAMS += bench/model_bench bench/time_bench
bench_model_bench_LDADD = libcore.la $(DEPS_LIBS)
bench_time_bench_LDADD =
