// What is built in and can be said in the language itself. The build embeds this file.
// Nothing here may access memory, since a site needs a place in the user's text.
// prelude.c finds declarations by their layout: each starts a line, and holds no empty one.

// Constants, type traits and integer functions.

enum {
    INT_MAX = 2147483647,
    INT_MIN = -INT_MAX - 1,
    INT32_MAX = INT_MAX,
    CHAR_BIT = 8,
    UCHAR_MAX = 255,
    SHRT_MAX = 32767,
    USHRT_MAX = 65535,
    CLK_LOCAL_MEM_FENCE = 1,
    CLK_GLOBAL_MEM_FENCE,
    memory_order_relaxed = 0,
    memory_order_acquire = 2,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
    memory_scope_work_item = 0,
    memory_scope_work_group,
    memory_scope_device,
    memory_scope_all_svm_devices,
    memory_scope_all_devices = memory_scope_all_svm_devices,
    memory_scope_sub_group,
    mem_row_major = 0,
    mem_col_major,
    thread_scope_system = 0,
    thread_scope_device,
    thread_scope_block,
    thread_scope_thread = 10,
    __NV_ATOMIC_RELAXED = 0,
    __NV_ATOMIC_CONSUME,
    __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE,
    __NV_ATOMIC_ACQ_REL,
    __NV_ATOMIC_SEQ_CST,
    __NV_THREAD_SCOPE_THREAD = 0,
    __NV_THREAD_SCOPE_BLOCK,
    __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE,
    __NV_THREAD_SCOPE_SYSTEM,
    __NV_NOSAT = 0,
    __NV_SATFINITE,
    __NV_E4M3 = 0,
    __NV_E5M2,
    cudaBoundaryModeZero = 0,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap
};
const unsigned UINT_MAX = ~0u, UINT32_MAX = ~0u;
const long CLOCKS_PER_SEC = 1000000;
const float FLT_MAX = 3.40282347e38f, MAXFLOAT = FLT_MAX, FLT_MIN = 1.17549435e-38f,
            FLT_EPSILON = 1.1920929e-7f, INFINITY = 1.f / 0.f, CUDART_INF_F = INFINITY,
            NAN = 0.f / 0.f, M_PI_F = 3.14159265f, CUDART_PI_F = M_PI_F, CUDART_NAN_F = NAN,
            CUDART_MAX_NORMAL_F = FLT_MAX, CUDART_L2E_F = 1.44269504f, HUGE_VALF = INFINITY;
const double M_PI = 3.141592653589793, M_SQRT2 = 1.4142135623730951, M_SQRT1_2 = M_SQRT2 / 2,
             M_2_SQRTPI = 1.1283791670955126, M_LOG2E = 1.4426950408889634,
             CUDART_PI = M_PI, M_PI_2 = M_PI / 2, M_PI_4 = M_PI / 4, M_1_PI = 1 / M_PI, M_2_PI = 2 / M_PI,
             M_E = 2.718281828459045, M_LN2 = 0.6931471805599453, M_LN10 = 2.302585092994046,
             CUDART_INF = INFINITY, HUGE_VAL = INFINITY, DBL_MIN = 2.2250738585072014e-308,
             DBL_EPSILON = 2.220446049250313e-16, DBL_MAX = 1.7976931348623157e308;
struct dim3 {
    unsigned x, y, z;
    dim3(unsigned a = 1, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {}
    dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};
struct cudaPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
};
struct cudaExtent {
    size_t width, height, depth;
};
typedef cudaPitchedPtr hipPitchedPtr;
typedef cudaExtent hipExtent;
template <class A, class B> struct is_same {
    static const bool value = false;
};
template <class A> struct is_same<A, A> {
    static const bool value = true;
};
template <class A, class B> const bool is_same_v = is_same<A, B>::value;
template <bool C, class A, class B> struct conditional {
    typedef A type;
};
template <class A, class B> struct conditional<false, A, B> {
    typedef B type;
};
template <bool C, class A, class B> using conditional_t = typename conditional<C, A, B>::type;
template <bool C, class T = void> struct enable_if {
};
template <class T> struct enable_if<true, T> {
    typedef T type;
};
template <bool C, class T = void> using enable_if_t = typename enable_if<C, T>::type;
typedef enum : unsigned char {} byte;
template <class T, T V> struct integral_constant {
    static constexpr T value = V;
    constexpr operator T() const { return V; }
};
template <bool V> using bool_constant = integral_constant<bool, V>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;
template <class T> struct remove_reference {
    typedef T type;
};
template <class T> struct remove_reference<T &> {
    typedef T type;
};
template <class T> struct remove_reference<T &&> {
    typedef T type;
};
template <class T> using remove_reference_t = typename remove_reference<T>::type;
template <class T> struct remove_const {
    typedef T type;
};
template <class T> struct remove_const<const T> {
    typedef T type;
};
template <class T> using remove_const_t = typename remove_const<T>::type;
template <class T>
constexpr bool is_floating_point_v = is_same_v<remove_const_t<T>, float> || is_same_v<remove_const_t<T>, double>;
template <class T> using is_floating_point = bool_constant<is_floating_point_v<T>>;
template <class T, class A, class B, class C = A, class D = A, class E = A, class F = A>
constexpr bool __is_any = is_same_v<T, A> || is_same_v<T, B> || is_same_v<T, C> || is_same_v<T, D> ||
                          is_same_v<T, E> || is_same_v<T, F>;
template <class T>
constexpr bool is_unsigned_v = __is_any<remove_const_t<T>, bool, uchar, ushort, uint, ulong, ulonglong>;
template <class T>
constexpr bool is_integral_v =
    is_unsigned_v<T> || __is_any<remove_const_t<T>, char, int8_t, short, int, long, longlong>;
template <class T>
constexpr bool is_signed_v = is_floating_point_v<T> || (is_integral_v<T> && !is_unsigned_v<T>);
template <class T> using is_unsigned = bool_constant<is_unsigned_v<T>>;
template <class T> using is_integral = bool_constant<is_integral_v<T>>;
template <class T> using is_signed = bool_constant<is_signed_v<T>>;
template <class T> constexpr bool is_arithmetic_v = is_integral_v<T> || is_floating_point_v<T>;
template <class T> using is_arithmetic = bool_constant<is_arithmetic_v<T>>;
template <class T, class A, class B, class C, class D, class E>
using __of_size = conditional_t<sizeof(T) == 1, A, conditional_t<sizeof(T) == 2, B,
    conditional_t<sizeof(T) == 4, C, conditional_t<__is_any<remove_const_t<T>, longlong, ulonglong>, E, D>>>>;
template <class T> struct make_unsigned {
    typedef __of_size<T, uchar, ushort, uint, ulong, ulonglong> type;
};
template <class T> using make_unsigned_t = typename make_unsigned<T>::type;
template <class T> struct make_signed {
    typedef __of_size<T, int8_t, short, int, long, longlong> type;
};
template <class T> using make_signed_t = typename make_signed<T>::type;
template <class T> struct remove_volatile {
    typedef T type;
};
template <class T> struct remove_volatile<volatile T> {
    typedef T type;
};
template <class T> using remove_cv = remove_const<typename remove_volatile<T>::type>;
template <class T> using remove_cv_t = typename remove_cv<T>::type;
template <class T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <class T> struct remove_pointer {
    typedef T type;
};
template <class T> struct remove_pointer<T *> {
    typedef T type;
};
template <class T> using remove_pointer_t = typename remove_pointer<remove_cv_t<T>>::type;
template <class T> constexpr bool is_pointer_v = !is_same_v<remove_pointer_t<T>, remove_cv_t<T>>;
template <class T> using is_pointer = bool_constant<is_pointer_v<T>>;
template <class T> constexpr bool is_const_v = !is_same_v<remove_const_t<T>, T>;
template <class T> using is_const = bool_constant<is_const_v<T>>;
template <class T> constexpr bool is_void_v = is_same_v<remove_cv_t<T>, void>;
template <class T> using is_void = bool_constant<is_void_v<T>>;
template <class T> constexpr bool is_reference_v = !is_same_v<remove_reference_t<T>, T>;
template <class T> using is_reference = bool_constant<is_reference_v<T>>;
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> using alignment_of = integral_constant<size_t, alignof(T)>;
template <class T> struct __decayed {
    typedef remove_cv_t<T> type;
};
template <class T, size_t N> struct __decayed<T[N]> {
    typedef T *type;
};
template <class T> using decay = __decayed<remove_reference_t<T>>;
template <class T> using decay_t = typename decay<T>::type;
// Of Thrust's vectors, only as much as tells the type of a launch's argument.
template <class T> struct device_ptr {
    T *__pointer;
    T *get() const { return __pointer; }
};
template <class T> struct device_vector {
    T *__pointer;
    device_ptr<T> data() { return {__pointer}; }
    device_ptr<const T> data() const { return {__pointer}; }
};
template <class T> T *raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <size_t N, size_t A = 16> struct aligned_storage {
    struct alignas(A) type {
        unsigned char bytes[N];
    };
};
template <size_t N, size_t A = 16> using aligned_storage_t = typename aligned_storage<N, A>::type;
template <class T> remove_reference_t<T> &&move(T &&x) { return (remove_reference_t<T> &&)x; }
template <class T> T &&forward(remove_reference_t<T> &x) { return (T &&)x; }
template <class T> T &&forward(remove_reference_t<T> &&x) { return (T &&)x; }
template <class T> struct numeric_limits {
    static T infinity() { return INFINITY; }
    static T max()
    {
        return (T).5 ? (T)__unknown() : (T)(~0ul >> 64 - 8 * sizeof(T) + ((T)-1 < 0));
    }
    static T min() { return (T).5 ? (T)__unknown() : (T)((T)-1 < 0 ? ~(size_t)max() : 0); }
    static T lowest() { return min(); }
    static T quiet_NaN() { return (T).5 ? (T)__unknown() : 0; }
    static T epsilon() { return __unknown(); }
};
auto abs(auto x) { return (decltype(x))-1 > 0 ? x : max(x, -x); }
template <class T> auto __unsigned_abs(T x) { return (conditional_t<sizeof(T) == 8, ulong, uint>)abs(x); }
auto clamp(auto x, auto a, auto b) { return min(max(x, a), b); }
auto mul24(auto a, auto b) { return a * b; }
auto mad24(auto a, auto b, auto c) { return a * b + c; }
int __mul24(int a, int b) { return (unsigned)(a << 8 >> 8) * (b << 8 >> 8); }
unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
unsigned __umulhi(unsigned a, unsigned b) { return (size_t)a * b >> 32; }
int __mulhi(int a, int b) { return (long)a * b >> 32; }
int __popc(unsigned x) { return __popcll(x); }
int __builtin_popcount(unsigned x) { return __popcll(x); }
int popcount(auto x) { return sizeof x > 4 ? __popcll(x) : __popc(x); }
int __ffsll(size_t x) { return x ? __popcll(x ^ x - 1) : 0; }
int __ffs(unsigned x) { return __ffsll(x); }
int __clz(unsigned x) { return __clzll(x) - 32; }
int __builtin_clz(unsigned x) { return __clz(x); }
int __builtin_ctz(unsigned x) { return __ffs(x) - 1; }
unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
size_t __cvta_generic_to_shared(const void *p) { return (unsigned)(size_t)p; }
size_t __cvta_generic_to_global(const void *p) { return (size_t)p; }
auto __builtin_assume_aligned(auto p, int n) { return p; }
auto __builtin_expect(auto x, long y) { return x; }
template <class A, class B> void swap(A &a, B &b)
{
    auto t = a;
    a = b;
    b = t;
}

// Sequences, pairs, tuples and arrays, of std, cuda::std and Thrust.

template <class T, T... I> struct integer_sequence {
    static constexpr size_t size() { return sizeof...(I); }
};
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <class T, T N> using make_integer_sequence = integer_sequence<T, __count_up_to N>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;
template <class A, class B> struct pair {
    A first;
    B second;
    pair() : first(), second() {}
    pair(A a, B b) : first(a), second(b) {}
    template <class C, class D> pair(const pair<C, D> &o) : first(o.first), second(o.second) {}
};
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {a, b}; }
template <class... T> struct tuple {
};
template <class A, class... R> struct tuple<A, R...> {
    A __head;
    tuple<R...> __rest;
    tuple() : __head(), __rest() {}
    tuple(A a, R... r) : __head(a), __rest(r...) {}
    template <class B, class... S> tuple(const tuple<B, S...> &o) : __head(o.__head), __rest(o.__rest) {}
    template <class B, class... S> void operator=(const tuple<B, S...> &o)
    {
        __head = o.__head;
        __rest = o.__rest;
    }
    template <class B, class C> void operator=(const pair<B, C> &o)
    {
        __head = o.first;
        __rest.__head = o.second;
    }
};
template <class... T> tuple<T...> make_tuple(T... v) { return tuple<T...>(v...); }
template <class... T> tuple<T &...> tie(T &...v) { return tuple<T &...>(v...); }
template <class A, class... R> void swap(tuple<A, R...> &a, tuple<A, R...> &b)
{
    swap(a.__head, b.__head);
    swap(a.__rest, b.__rest);
}
struct __ignored {
    void operator=(auto value) const {}
};
const __ignored ignore = {};
template <class T, size_t N> struct array {
    T __elements[N];
    typedef T value_type;
    static constexpr size_t size() { return N; }
    T &operator[](size_t i) { return __elements[i]; }
    const T &operator[](size_t i) const { return __elements[i]; }
    T *data() { return __elements; }
    const T *data() const { return __elements; }
    T *begin() { return __elements; }
    const T *begin() const { return __elements; }
    T *end() { return __elements + N; }
    const T *end() const { return __elements + N; }
    void fill(T v)
    {
        for (T &element : __elements)
            element = v;
    }
};
template <size_t I> auto &__element(auto &t)
{
    if constexpr (I == 0)
        return t.__head;
    else
        return __element<I - 1>(t.__rest);
}
template <size_t I> auto &__side(auto &p)
{
    if constexpr (I == 0)
        return p.first;
    else
        return p.second;
}
template <size_t I, class... T> auto &get(tuple<T...> &t) { return __element<I>(t); }
template <size_t I, class... T> const auto &get(const tuple<T...> &t) { return __element<I>(t); }
template <size_t I, class A, class B> auto &get(pair<A, B> &p) { return __side<I>(p); }
template <size_t I, class A, class B> const auto &get(const pair<A, B> &p) { return __side<I>(p); }
template <size_t I, class T, size_t N> T &get(array<T, N> &a) { return a[I]; }
template <size_t I, class T, size_t N> const T &get(const array<T, N> &a) { return a[I]; }

// The toolkits' types.

typedef float2 cuFloatComplex, cuComplex, cufftComplex, hipFloatComplex, hipComplex, hipfftComplex;
typedef double2 cuDoubleComplex, cufftDoubleComplex, hipDoubleComplex, hipfftDoubleComplex;
typedef float cufftReal, hipfftReal;
typedef double cufftDoubleReal, hipfftDoubleReal;
struct __half_raw {
    unsigned short x;
    operator half() const { return __unknown(); }
};
struct __nv_bfloat16_raw {
    unsigned short x;
    operator nv_bfloat16() const { return __unknown(); }
};
struct alignas(4) __half2_raw {
    unsigned short x, y;
    operator half2() const { return {__unknown(), __unknown()}; }
};
struct alignas(4) __nv_bfloat162_raw {
    unsigned short x, y;
    operator nv_bfloat162() const { return {__unknown(), __unknown()}; }
};
// It can be copied, but not computed with.
typedef struct alignas(16) __wide_integer {
    size_t __low, __high;
} __int128, __int128_t, __uint128_t;
// Narrow floats, packed in an integer. The format only keeps the types apart.
template <class T, int FORMAT> struct __packed_floats {
    T __x;
    __packed_floats() = default;
    __packed_floats(float2 v) : __x(__unknown()) {}
    __packed_floats(float4 v) : __x(__unknown()) {}
    __packed_floats(half2 v) : __x(__unknown()) {}
    __packed_floats(nv_bfloat162 v) : __x(__unknown()) {}
    __packed_floats(auto low, auto high) : __x(__unknown()) {}
    operator float2() const { return {__unknown(), __unknown()}; }
    operator float4() const { return {__unknown(), __unknown(), __unknown(), __unknown()}; }
    operator half2() const { return {__unknown(), __unknown()}; }
};
typedef __packed_floats<ushort, 43> __nv_fp8x2_e4m3;
typedef __packed_floats<ushort, 52> __nv_fp8x2_e5m2;
typedef __packed_floats<uint, 43> __nv_fp8x4_e4m3;
typedef __packed_floats<uint, 52> __nv_fp8x4_e5m2;
typedef __packed_floats<uchar, 21> __nv_fp4x2_e2m1;
typedef __packed_floats<ushort, 21> __nv_fp4x4_e2m1;
typedef struct curandStateXORWOW {
    unsigned d, v[5];
    int boxmuller_flag, boxmuller_flag_double;
    float boxmuller_extra;
    double boxmuller_extra_double;
} curandState, curandState_t, curandStateXORWOW_t;
template <int SCOPE> struct barrier {
    size_t state;
    typedef size_t arrival_token;
    size_t arrive(int n = 1) { return __unknown(); }
    void wait(size_t token) { __threadfence(); }
    void arrive_and_wait() { __threadfence(); }
    friend void init(barrier *b, int n) {}
};
struct matrix_a {
};
struct matrix_b {
};
struct accumulator {
};
struct row_major {
};
struct col_major {
};
struct tf32 {
};
template <class USE, int M, int N, int K, class T, class LAYOUT = void> struct fragment {
    typedef T element_type;
    static const int num_elements = is_same_v<USE, accumulator> ? M * N / 32
                                    : is_same_v<T, half>        ? 16
                                    : is_same_v<USE, matrix_a>  ? M * K / 32
                                                                : N * K / 32;
    __hidden x;
};

// The types in which PyTorch computes with its scalars, and sums them.

template <class T> using opmath_type = conditional_t<__is_any<T, Half, BFloat16>, float, T>;
template <class T, bool ON_GPU>
using acc_type = conditional_t<is_integral_v<T> && !is_same_v<T, bool>, long,
                               conditional_t<is_same_v<T, float> && !ON_GPU, double,
                                             conditional_t<is_same_v<T, half>, float, opmath_type<T>>>>;

// PyTorch's accessors. parameter.c knows a packed one by its first member.

template <class T> struct DefaultPtrTraits {
};
template <class T> struct RestrictPtrTraits {
};
template <class T, size_t N, template <class> class P = DefaultPtrTraits, class I = long> struct TensorAccessor {
    T *__data;
    const I *__sizes, *__strides;
    T *data() const { return __data; }
    I size(I i) const { return __sizes[i]; }
    I stride(I i) const { return __strides[i]; }
    conditional_t<N == 1, T &, TensorAccessor<T, N - (N > 1), P, I>> operator[](I i) const
    {
        if constexpr (N == 1)
            return __data[__strides[0] * i];
        else
            return {__data + __strides[0] * i, __sizes + 1, __strides + 1};
    }
};
template <class T, size_t N, template <class> class P = DefaultPtrTraits, class I = long>
struct GenericPackedTensorAccessor {
    T *__tensor;
    I sizes[N], strides[N];
    T *data() const { return __tensor; }
    I size(I i) const { return sizes[i]; }
    I stride(I i) const { return strides[i]; }
    conditional_t<N == 1, T &, TensorAccessor<T, N - (N > 1), P, I>> operator[](I i) const
    {
        return TensorAccessor<T, N, P, I>{__tensor, sizes, strides}[i];
    }
};
template <class T, size_t N, template <class> class P = DefaultPtrTraits, class I = long>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, P, I>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, P, int>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, P, long>;
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
auto packed_accessor32() { return PackedTensorAccessor32<T, N, P>{}; }
template <class T, size_t N, template <class> class P = DefaultPtrTraits>
auto packed_accessor64() { return PackedTensorAccessor64<T, N, P>{}; }

// The type for each of PyTorch's tags, as torch.cuh spells it.

struct ScalarType {
    typedef Half Half__type;
    typedef BFloat16 BFloat16__type;
    typedef float Float__type;
    typedef double Double__type;
    typedef bool Bool__type;
    typedef uint8_t Byte__type;
    typedef int8_t Char__type;
    typedef short Short__type;
    typedef int Int__type;
    typedef long Long__type;
};
typedef Half kHalf__type, kFloat16__type;
typedef BFloat16 kBFloat16__type;
typedef float kFloat__type, kFloat32__type;
typedef double kDouble__type, kFloat64__type;
typedef bool kBool__type;
typedef uint8_t kByte__type, kUInt8__type;
typedef int8_t kChar__type, kInt8__type;
typedef short kShort__type, kInt16__type;
typedef int kInt__type, kInt32__type;
typedef long kLong__type, kInt64__type;

// Shuffles and votes.

auto __shfl(auto v, int s, int w = warpSize) { return __lane_value(v, lane & -w | s & w - 1); }
auto __shfl_up(auto v, int d, int w = warpSize)
{
    return __lane_value(v, (lane & w - 1) < d ? lane : lane - d);
}
auto __shfl_down(auto v, int d, int w = warpSize)
{
    return __lane_value(v, (lane & w - 1) + d < w ? lane + d : lane);
}
auto __shfl_xor(auto v, int m, int w = warpSize)
{
    return __lane_value(v, (lane ^ m) > (lane | w - 1) ? lane : lane ^ m);
}
auto __shfl_sync(size_t, auto v, int s, int w = warpSize) { return __shfl(v, s, w); }
auto __shfl_up_sync(size_t, auto v, int d, int w = warpSize) { return __shfl_up(v, d, w); }
auto __shfl_down_sync(size_t, auto v, int d, int w = warpSize) { return __shfl_down(v, d, w); }
auto __shfl_xor_sync(size_t, auto v, int m, int w = warpSize) { return __shfl_xor(v, m, w); }
int __any(bool p) { return __ballot(p) != 0; }
int __all(bool p) { return !__ballot(!p); }
auto __ballot_sync(auto m, bool p) { return (decltype(m))(__ballot(p) & m); }
int __any_sync(size_t m, bool p) { return (__ballot(p) & m) != 0; }
int __all_sync(size_t m, bool p) { return !(__ballot(!p) & m); }
auto __activemask() { return __lane_mask(__ballot(1)); }
unsigned __lane_id() { return lane; }
int __builtin_amdgcn_readfirstlane(int v) { return __lane_value(v, __ffsll(__ballot(1)) - 1); }

// AMD's hsa_kernel_dispatch_packet_t, as far as it tells the launch.

const void *__builtin_amdgcn_dispatch_ptr()
{
    unsigned packet[8] = {(unsigned)__unknown(), blockDim.x | blockDim.y << 16, blockDim.z,
                          gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z,
                          (unsigned)__unknown(), __builtin_amdgcn_groupstaticsize() + __dynamic_shared()};
    return packet;
}

// Cooperative groups.

struct thread_group {
    unsigned n, outer;
    unsigned size() { return n; }
    unsigned num_threads() { return n; }
    unsigned thread_rank() { return (unsigned)tid % n; }
    unsigned meta_group_rank() { return (unsigned)tid % outer / n; }
    unsigned meta_group_size() { return (outer + n - 1) / n; }
    void sync() { __sync_group(n >= __block_threads()); }
    dim3 group_index() { return blockIdx; }
    dim3 thread_index() { return threadIdx; }
    dim3 group_dim() { return blockDim; }
    dim3 dim_threads() { return blockDim; }
    auto wide(auto v) { return n > warpSize ? (decltype(v))__other_warp() : v; }
    auto shfl(auto v, int s) { return wide(__shfl(v, s, n)); }
    auto shfl_up(auto v, int d) { return wide(__shfl_up(v, d, n)); }
    auto shfl_down(auto v, int d) { return wide(__shfl_down(v, d, n)); }
    auto shfl_xor(auto v, int m) { return wide(__shfl_xor(v, m, n)); }
    size_t ballot(bool p) { return wide(__ballot(p) >> (lane & -n) & ~0ul >> 64 - min(n, 64u)); }
    int any(bool p) { return ballot(p) != 0; }
    int all(bool p) { return !ballot(!p); }
};
typedef thread_group thread_block;
template <unsigned N, class P = void> using thread_block_tile = thread_group;
template <unsigned N = 1024, unsigned M = 0> struct block_tile_memory {
};
thread_group this_thread_block()
{
    unsigned n = __block_threads();
    return {n, n};
}
thread_group this_thread_block(auto &) { return this_thread_block(); }
thread_group tiled_partition(thread_group g, unsigned n) { return {n, g.n}; }
template <unsigned N> thread_group tiled_partition(thread_group g) { return {N, g.n}; }
struct grid_group {
    void sync() { __syncthreads(); }
    size_t block_rank()
    {
        return ((size_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    size_t num_blocks() { return (size_t)gridDim.x * gridDim.y * gridDim.z; }
    size_t thread_rank() { return block_rank() * __block_threads() + tid; }
    size_t size() { return num_blocks() * __block_threads(); }
    size_t num_threads() { return size(); }
    dim3 group_dim() { return gridDim; }
    dim3 dim_blocks() { return gridDim; }
    dim3 block_index() { return blockIdx; }
};
grid_group this_grid() { return {}; }
struct coalesced_group {
    size_t m;
    void sync() { __syncwarp(); }
    unsigned size() { return __popcll(m); }
    unsigned num_threads() { return size(); }
    unsigned thread_rank() { return __popcll(m & (1ul << lane) - 1); }
    int lane_of(unsigned rank)
    {
        size_t rest = m;
        while (rank--)
            rest &= rest - 1;
        return __ffsll(rest) - 1;
    }
    auto shfl(auto v, unsigned rank) { return __lane_value(v, lane_of(rank)); }
    auto shfl_down(auto v, unsigned d) { return shfl(v, thread_rank() + (thread_rank() + d < size() ? d : 0)); }
    auto shfl_up(auto v, unsigned d) { return shfl(v, thread_rank() - (thread_rank() < d ? 0 : d)); }
};
coalesced_group coalesced_threads() { return {__ballot(1)}; }
void sync(auto g) { g.sync(); }
template <class T = void> struct plus {
};
template <class T = void> using less = plus<T>;
template <class T = void> using greater = plus<T>;

// OpenCL's work-item and sub-group functions.

size_t get_local_id(int d)
{
    return d == 0 ? threadIdx.x : d == 1 ? threadIdx.y : d == 2 ? threadIdx.z : 0;
}
size_t get_group_id(int d)
{
    return d == 0 ? blockIdx.x : d == 1 ? blockIdx.y : d == 2 ? blockIdx.z : 0;
}
size_t get_local_size(int d)
{
    return d == 0 ? blockDim.x : d == 1 ? blockDim.y : d == 2 ? blockDim.z : 1;
}
size_t get_num_groups(int d)
{
    return d == 0 ? gridDim.x : d == 1 ? gridDim.y : d == 2 ? gridDim.z : 1;
}
size_t get_global_id(int d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
size_t get_global_size(int d) { return get_num_groups(d) * get_local_size(d); }
size_t get_global_offset(int d) { return 0; }
size_t get_local_linear_id() { return tid; }
uint get_sub_group_local_id() { return lane; }
uint get_sub_group_id() { return warp; }
uint get_max_sub_group_size() { return warpSize; }
uint get_sub_group_size() { return min((uint)warpSize, __block_threads() - warp * warpSize); }
uint get_num_sub_groups() { return (__block_threads() + warpSize - 1) / warpSize; }
auto sub_group_broadcast(auto v, uint s) { return __lane_value(v, s); }
auto sub_group_shuffle(auto v, uint s) { return __lane_value(v, s); }
auto intel_sub_group_shuffle(auto v, uint s) { return __lane_value(v, s); }
auto sub_group_shuffle_xor(auto v, uint m) { return __lane_value(v, lane ^ m); }
auto intel_sub_group_shuffle_xor(auto v, uint m) { return __lane_value(v, lane ^ m); }
auto sub_group_shuffle_up(auto v, uint d) { return __shfl_up(v, d); }
auto sub_group_shuffle_down(auto v, uint d) { return __shfl_down(v, d); }
int sub_group_any(bool p) { return __any(p); }
int sub_group_all(bool p) { return __all(p); }
