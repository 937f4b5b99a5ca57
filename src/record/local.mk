bankcheck_SOURCES += src/cli/run.c
AM_CPPFLAGS += -DPKGLIBDIR='"$(pkglibdir)"'

# These two are loaded into users' programs, which have no sanitizer and may have no library but libc.
recorderdir = $(pkglibdir)
recorder_DATA = bankcheck-gpu.so bankcheck-runtime.so
RECORDER_COMMON = src/record/log.c src/record/log.h src/record/support.c
RECORDER_GPU = src/record/gpu.c src/record/gpu.h src/record/gpu_graphs.c src/record/gpu_launch.c \
	src/record/gpu_modules.c
RECORDER_RUNTIME = src/record/runtime.h src/record/runtime_copies.c src/record/runtime_device.c \
	src/record/runtime_kernels.c src/record/runtime_memory.c src/record/runtime_memory.h \
	src/record/runtime_streams.c
bankcheck-gpu.so: $(RECORDER_COMMON) $(RECORDER_GPU)
bankcheck-runtime.so: $(RECORDER_COMMON) $(RECORDER_RUNTIME)
$(recorder_DATA):
	$(AM_V_CCLD)$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) \
	    -shared -fPIC -fvisibility=hidden -pthread -o $@ $(filter %.c,$^) -ldl
CLEANFILES += $(recorder_DATA)
EXTRA_DIST += $(RECORDER_COMMON) $(RECORDER_GPU) $(RECORDER_RUNTIME)

RUN_TESTS = tests/run/gpu_test.sh tests/run/recording_test.sh tests/run/stand_in_test.sh tests/run/cubins_test.sh
TESTS += $(RUN_TESTS)
EXTRA_DIST += $(RUN_TESTS) tests/run/app.cu tests/run/fake_gpu.c tests/run/version1
BENCHES += bench/run.sh
EXTRA_DIST += bench/run.sh
