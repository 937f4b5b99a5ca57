TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export BANKCHECK='$(abs_builddir)/bankcheck' SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)' PYTHON='$(PYTHON)';

# A Check program is one file that links this.
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support.c tests/support.h
tests_libsupport_la_LIBADD = libcore.la $(CHECK_LIBS)
LDADD = tests/libsupport.la
AM_CPPFLAGS += -I$(srcdir)/tests $(CHECK_CFLAGS)
EXTRA_DIST += tests/lib.sh tests/validate.py tests/data tests/measure

check_PROGRAMS += tests/engine_test tests/fix_test tests/folding_test tests/measured_test \
	tests/model_test tests/threads_test
core_scripts = tests/command_test.sh tests/formats_test.sh tests/install_test.sh tests/readme_test.sh
TESTS += $(core_scripts)
EXTRA_DIST += $(core_scripts) tests/fuzz/options_fuzz.c

BENCHES += bench/engine.sh
EXTRA_DIST += bench/engine.sh bench/sgemm.cu bench/transpose.cu
EXTRA_PROGRAMS += bench/model_bench bench/time_bench
bench_model_bench_LDADD = libcore.la
bench_time_bench_LDADD =
