libcore_la_SOURCES += \
	src/spec/arithmetic.c \
	src/spec/builtin.c \
	src/spec/call.c \
	src/spec/choice.c \
	src/spec/context.c \
	src/spec/declaration.c \
	src/spec/emit.c \
	src/spec/expression.c \
	src/spec/host.c \
	src/spec/initialiser.c \
	src/spec/json.c \
	src/spec/kernel.c \
	src/spec/launch.c \
	src/spec/layout.c \
	src/spec/lex.c \
	src/spec/literal.c \
	src/spec/macro.c \
	src/spec/macro.h \
	src/spec/memory.c \
	src/spec/merge.c \
	src/spec/object.c \
	src/spec/parameter.c \
	src/spec/parser.c \
	src/spec/parser.h \
	src/spec/position.c \
	src/spec/postfix.c \
	src/spec/prelude.c \
	src/spec/preprocess.c \
	src/spec/ptx.c \
	src/spec/reader.c \
	src/spec/real.c \
	src/spec/record.c \
	src/spec/rewrite.c \
	src/spec/scope.c \
	src/spec/site.c \
	src/spec/specifier.c \
	src/spec/statement.c \
	src/spec/switch.c \
	src/spec/template.c \
	src/spec/token.h \
	src/spec/type.c \
	src/spec/type.h \
	src/spec/unit.c \
	src/spec/unit.h

check_PROGRAMS += tests/spec/language_test tests/spec/behaviour_test tests/spec/published_test \
	tests/spec/errors_test tests/spec/rewrite_test
SPEC_SHELL_TESTS = tests/spec/examples_test.sh tests/spec/files_test.sh tests/spec/measured_test.sh
TESTS += $(SPEC_SHELL_TESTS)
EXTRA_DIST += $(SPEC_SHELL_TESTS) tests/spec/figure.h tests/spec/programs.inc tests/spec/cuda_idioms.cu \
	tests/fuzz/description.h tests/fuzz/description_fuzz.c tests/fuzz/json_description_fuzz.c
dist_man_MANS += man/bankcheck-description.5
