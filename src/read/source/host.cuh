// What a C++17 compiler for 64-bit Linux defines, as far as portable code asks for it.

#define __cplusplus 201703L
#define __GNUC__ 13
#define __GNUG__ 13
#define __GNUC_MINOR__ 0
#define __GNUC_PATCHLEVEL__ 0
#define __GXX_EXPERIMENTAL_CXX0X__ 1
#define __GLIBCXX__ 20240904
#define __STDC__ 1
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __unix 1
#define __x86_64__ 1
#define __amd64__ 1
#define __LP64__ 1
#define _LP64 1

#define __CHAR_BIT__ 8
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_INT128__ 16
#define __SIZEOF_SIZE_T__ 8
#define __SIZEOF_POINTER__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ 1234
#define RAND_MAX 2147483647
#define offsetof(type, member) ((size_t)&((type *)0)->member)

#define __cpp_alias_templates 200704L
#define __cpp_attributes 200809L
#define __cpp_constexpr 201603L
#define __cpp_decltype 200707L
#define __cpp_decltype_auto 201304L
#define __cpp_deduction_guides 201703L
#define __cpp_exceptions 199711L
#define __cpp_fold_expressions 201603L
#define __cpp_generic_lambdas 201304L
#define __cpp_if_constexpr 201606L
#define __cpp_initializer_lists 200806L
#define __cpp_inline_variables 201606L
#define __cpp_lambdas 200907L
#define __cpp_noexcept_function_type 201510L
#define __cpp_nontype_template_parameter_auto 201606L
#define __cpp_range_based_for 201603L
#define __cpp_return_type_deduction 201304L
#define __cpp_rtti 199711L
#define __cpp_rvalue_references 200610L
#define __cpp_static_assert 201411L
#define __cpp_structured_bindings 201606L
#define __cpp_user_defined_literals 200809L
#define __cpp_variable_templates 201304L
#define __cpp_variadic_templates 200704L
