// What stands in for PyTorch's headers where they are not found: the macros with which extensions
// launch a kernel for a tensor's type. Any of the types that a macro lists may be the one.
// prelude.cuh declares the names that end in __type.

#define C10_WARP_SIZE warpSize

#define AT_DISPATCH_SWITCH(tensor_type, name, ...) [&] { __VA_ARGS__ }()
#define __MAYBE(alias, type, ...) if (__unknown()) { using alias = type; return __VA_ARGS__(); }
#define AT_PRIVATE_CASE_TYPE_USING_HINT(tag, alias, ...) __MAYBE(alias, tag##__type, __VA_ARGS__)
#define AT_DISPATCH_CASE(tag, ...) __MAYBE(scalar_t, tag##__type, __VA_ARGS__)
#define __EITHER(a, b, ...) __MAYBE(scalar_t, a, __VA_ARGS__) __MAYBE(scalar_t, b, __VA_ARGS__)

#define AT_DISPATCH_CASE_FLOATING_TYPES(...) __EITHER(float, double, __VA_ARGS__)
#define AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES(...) __EITHER(at::Half, at::BFloat16, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                       \
    __EITHER(int, long, __VA_ARGS__) __EITHER(int8_t, uint8_t, __VA_ARGS__)                        \
    __MAYBE(scalar_t, short, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                            \
    AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__)

// A family of types, and up to three more.
#define __FAMILY(cases, tensor_type, name, ...) [&] { cases(__VA_ARGS__) }()
#define __FAMILY1(cases, a, tensor_type, name, ...)                                                \
    [&] { cases(__VA_ARGS__) AT_DISPATCH_CASE(a, __VA_ARGS__) }()
#define __FAMILY2(cases, a, b, tensor_type, name, ...)                                             \
    [&] { cases(__VA_ARGS__) __EITHER(a##__type, b##__type, __VA_ARGS__) }()
#define __FAMILY3(cases, a, b, c, tensor_type, name, ...)                                          \
    [&] { cases(__VA_ARGS__) __EITHER(a##__type, b##__type, __VA_ARGS__)                           \
          AT_DISPATCH_CASE(c, __VA_ARGS__) }()

#define AT_DISPATCH_FLOATING_TYPES(...) __FAMILY(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __FAMILY1(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __FAMILY2(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND3(...) __FAMILY3(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...) AT_DISPATCH_FLOATING_TYPES_AND(kHalf, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...) __FAMILY(AT_DISPATCH_CASE_REDUCED_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __FAMILY(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES_AND(...) __FAMILY1(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __FAMILY(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __FAMILY1(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __FAMILY2(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND3(...) __FAMILY3(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INDEX_TYPES(tensor_type, name, ...)                                            \
    [&] { __MAYBE(index_t, int, __VA_ARGS__) __MAYBE(index_t, long, __VA_ARGS__) }()
