libcore_la_SOURCES += \
	src/read/source/aggregate.c \
	src/read/source/aggregate.h \
	src/read/source/arithmetic.c \
	src/read/source/binding.c \
	src/read/source/builtin.c \
	src/read/source/call.c \
	src/read/source/changes.c \
	src/read/source/choice.c \
	src/read/source/constant_call.c \
	src/read/source/constant_call.h \
	src/read/source/context.c \
	src/read/source/declaration.c \
	src/read/source/deduce.c \
	src/read/source/definition.c \
	src/read/source/emit.c \
	src/read/source/expression.c \
	src/read/source/float.c \
	src/read/source/fold.c \
	src/read/source/form.c \
	src/read/source/fragment.c \
	src/read/source/hidden_changes.c \
	src/read/source/hoist.c \
	src/read/source/host.c \
	src/read/source/host.h \
	src/read/source/host_alias.c \
	src/read/source/host_class.c \
	src/read/source/host_flow.c \
	src/read/source/host_slice.c \
	src/read/source/index.c \
	src/read/source/initialiser.c \
	src/read/source/instances.c \
	src/read/source/json.c \
	src/read/source/kept.c \
	src/read/source/kept.h \
	src/read/source/kernel.c \
	src/read/source/language.c \
	src/read/source/launch.c \
	src/read/source/layout.c \
	src/read/source/layout.h \
	src/read/source/layout_text.c \
	src/read/source/layout_tiled.c \
	src/read/source/lex.c \
	src/read/source/literal.c \
	src/read/source/macro.c \
	src/read/source/macro.h \
	src/read/source/memory.c \
	src/read/source/merge.c \
	src/read/source/merge.h \
	src/read/source/namespace.c \
	src/read/source/object.c \
	src/read/source/overload.c \
	src/read/source/pack.c \
	src/read/source/pack.h \
	src/read/source/parameter.c \
	src/read/source/parser.c \
	src/read/source/parser.h \
	src/read/source/position.c \
	src/read/source/postfix.c \
	src/read/source/predefined.c \
	src/read/source/prelude.c \
	src/read/source/preprocess.c \
	src/read/source/ptx.c \
	src/read/source/range.c \
	src/read/source/range.h \
	src/read/source/reader.c \
	src/read/source/record.c \
	src/read/source/rewrite.c \
	src/read/source/rewrite.h \
	src/read/source/rewrite_dynamic.c \
	src/read/source/rewrite_edits.c \
	src/read/source/rewrite_element.c \
	src/read/source/rewrite_functions.c \
	src/read/source/rewrite_map.c \
	src/read/source/rewrite_rows.c \
	src/read/source/rewrite_step.c \
	src/read/source/rewrite_syntax.c \
	src/read/source/rewrite_text.c \
	src/read/source/rewrite_uses.c \
	src/read/source/runs.c \
	src/read/source/runs.h \
	src/read/source/scope.c \
	src/read/source/sharing.c \
	src/read/source/sharing.h \
	src/read/source/signature.c \
	src/read/source/site.c \
	src/read/source/specifier.c \
	src/read/source/statement.c \
	src/read/source/switch.c \
	src/read/source/template.c \
	src/read/source/token.h \
	src/read/source/toolkit.c \
	src/read/source/toolkit.h \
	src/read/source/type.c \
	src/read/source/type.h \
	src/read/source/unit.c \
	src/read/source/unit.h \
	src/read/source/unroll.c \
	src/read/source/using.c

check_PROGRAMS += tests/source/language_test tests/source/behaviour_test tests/source/published_test \
	tests/source/errors_test tests/source/rewrite_test
SOURCE_TESTS = tests/source/cases_test.sh tests/source/gates_test.sh tests/source/generated_test.sh \
	tests/source/launches_test.sh tests/source/merging_test.sh tests/source/torch_test.sh \
	tests/source/targets_test.sh \
	tests/source/examples_test.sh tests/source/files_test.sh tests/source/measured_test.sh
TESTS += $(SOURCE_TESTS)
EXTRA_DIST += $(SOURCE_TESTS) tests/source/figure.h tests/source/programs.inc tests/source/cuda_idioms.cu \
	tests/source/cases tests/source/generated.py tests/source/hosts.py tests/source/written.py tests/source/merging.cu \
	tests/source/aggregating.cu \
	tests/source/spellings.cu tests/source/targets.cu
dist_man_MANS += man/bankcheck-description.5
