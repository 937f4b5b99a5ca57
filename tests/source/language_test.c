/* The values that descriptions compute. A value is observed as the offset of an access. */
#include "support.h"

enum { LANES = 32 };

static int64_t offset_in(const json_t *report, int lane)
{
    const json_t *sites = at(report, "results.0.sites");
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        if (strcmp(bc_json_string(site, "array"), "probe") != 0)
            continue;
        ck_assert_msg(json_is_true(at(site, "exact")), "%s", bc_json_string(site, "reason"));
        return json_integer_value(json_array_get(at(site, "worst.addresses"), (size_t)lane));
    }
    ck_abort_msg("no access to probe");
    return 0;
}

static const json_t *run(const char *statements, const char *settings)
{
    g_autofree char *text = g_strdup_printf("char *probe; long r = 0;\n%s\nprobe[r];", statements);
    return report_on(text, settings);
}

#define PROGRAM(name, ...)                                                                         \
    static long name(int tx)                                                                       \
    {                                                                                              \
        long r = 0;                                                                                \
        __VA_ARGS__                                                                                \
        return r;                                                                                  \
    }
#include "programs.inc"
#undef PROGRAM

#define PROGRAM(name, ...) {#name, #__VA_ARGS__, name},
static const struct {
    const char *name, *text;
    long (*compiled)(int tx);
} programs[] = {
#include "programs.inc"
};

START_TEST(c_means_what_the_host_compiler_says)
{
    g_autofree char *block = g_strdup_printf("{ %s }", programs[_i].text);
    const json_t *report = run(block, "");
    for (int lane = 0; lane < LANES; lane++)
        ck_assert_msg(offset_in(report, lane) == programs[_i].compiled(lane), "%s in lane %d: %ld",
                      programs[_i].name, lane, (long)offset_in(report, lane));
}
END_TEST

/* What a C compiler cannot check, with the value in lane 5. */
static const struct {
    const char *text;
    int64_t value;
    const char *settings;
} cases[] = {
    {"#define SQ(x) ((x) * (x))\n#define TWICE(f, x) f(f(x))\nr = TWICE(SQ, tx);", 625, ""},
    {"#define BAD(x) x * 2\nr = BAD(tx + 1);", 7, ""},
    {"#define CAT(a, b) a##b\n#define N 1\nint v12 = 9, vN = 4; r = CAT(v, 12) + CAT(v, N);", 13,
     ""},
    {"#define SUM(a, ...) max(a, ##__VA_ARGS__)\nr = SUM(1, 8, tx);", 8, ""},
    {"int x = 2;\n#define x (x + 1)\nr = x;", 3, ""},
    {"#if defined(A) || B > 2\nr = 1;\n#elif !defined C && 1 << 40\nr = 2;\n#else\nr = 3;\n#endif",
     2, ""},
    {"#if 0\n#if don't\n#error no\n#endif\n#else\nr = 4;\n#endif", 4, ""},
    {"#define PAD 1\nr = PAD + F(2);", 27, "define=PAD=7 'define=F(x)=10*x'"},
    {"#define LONG 1 + \\\n 2\nr = LONG; // a comment \\\n r = 0;", 3, ""},
    {"#pragma pack(push, 2)\nstruct A { char c; int i; };\n#pragma pack(pop)\nstruct B { char c; "
     "int i; };"
     "struct C { char c; int i; } __attribute__((packed)); r = 100 * sizeof(A) + 10 * sizeof(B) + "
     "sizeof(C);",
     685, ""},
    {"template <class T> struct Row { T v[2]; T &operator[](int i) { return v[i]; } };"
     "Row<std::conditional_t<(4 > 3), short, long>> w = {}; w[tx % 2] = 9; r = w[1] + 10 * sizeof "
     "w;",
     49, ""},
    {"r = std::numeric_limits<short>::max() + std::numeric_limits<char>::min() + "
     "std::numeric_limits<uint8_t>::max();",
     32894, ""},
    {"r = 1'000 + 0b101;", 1005, ""},
    {"constexpr int log2(int n) { return n <= 1 ? 0 : 1 + log2(n / 2); }\n"
     "char a[log2(1024)]; r = sizeof a;",
     10, ""},
    {"constexpr long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } r = fib(50);",
     12586269025, ""},
    {"struct P { int a, b; }; constexpr P two(int n) { return {n, 2 * n}; }\n"
     "P x = two(1); x.a += tx; P &&y = two(1); y.b = 9;\n"
     "r = x.a + 10 * two(1).b + 100 * two(2).b + 1000 * two(tx).a + 10000 * y.b;",
     95426, ""},
    {"constexpr int next(int &n) { return ++n; } constexpr int down(int n) { return --n; }\n"
     "int a = 1, b = 1; next(a); next(b); r = a + 10 * b + 100 * down(3) + 1000 * down(3);",
     2222, ""},
    {"template <class T, int N> struct A; template <class U, int M = 3> struct A { U v[M]; };\n"
     "template <class T, int N> struct A; r = sizeof(A<short>);",
     6, ""},
    {"struct P { int v; operator long() const { return (1L << 32) + v; } };\n"
     "P p{tx}; r = tx > 2 ? p : 0;",
     5, ""},
    {"struct P { int v; P(int x) : v(x) {} explicit operator bool() const { return v; } };\n"
     "P p{tx}; r = (tx < 2 ? p : 7).v;",
     7, ""},
    {"struct P { operator short() const { return 0; } }; struct Q { int a; };\n"
     "int f(long) { return 1; } int f(int) { return 2; } int f(Q) { return 3; }\n"
     "r = f(P{});",
     2, ""},
    {"struct P { explicit operator int() const { return 0; } };\n"
     "int f(int) { return 1; } int f(...) { return 2; }\n"
     "r = f(P{});",
     2, ""},
    {"const int K = 1; struct B { virtual int f() = 0; enum { K = 4 }; };\n"
     "struct N : B { using B::f; std::vector<int> v; struct In { short a[K]; }; };\n"
     "r = sizeof(N::In);",
     8, ""},
    {"struct N { struct In { int a; }; N(); ~N(); }; N::N() {} N::~N() {}\n"
     "r = N::In{tx}.a;",
     5, ""},
    {"template <class T> constexpr int bits = sizeof(T) * 8;\n"
     "template <class T, class = void> struct G { static const int v = 1; };\n"
     "template <class T> struct G<T, std::enable_if_t<bits<T> % 16 != 0>> { enum { v = 2 }; };\n"
     "r = 10 * G<char>::v + G<int>::v;",
     21, ""},
    {"template <int A, int B> struct S { enum { v = 1 }; };\n"
     "template <int A> struct S<A, A + 1> { enum { v = 2 }; };\n"
     "r = 10 * S<1, 2>::v + S<1, 3>::v;",
     21, ""},
    {"template <int N> struct A {}; template <int N> int f(A<N>, A<N * 2>) { return N; }\n"
     "r = f(A<2>{}, A<4>{});",
     2, ""},
    {"template <class T, bool = (sizeof(T) > 2)> struct S { enum { v = 1 }; };\n"
     "template <class T> struct S<T, true> { enum { v = 2 }; };\n"
     "r = 10 * S<int>::v + S<char>::v;",
     21, ""},
    {"struct V { V(int) {} }; int abs(V) { return 100; }\n"
     "r = abs(-tx) + abs(V(1));",
     105, ""},
    {"namespace n { long min(long, long) { return 100; } int g(int x) { return min(x, 1); } }\n"
     "r = n::g(tx);",
     100, ""},
    {"namespace n { long abs(long) { return 100; } int g(int x) { using std::abs; return abs(x); } "
     "}\n"
     "r = n::g(-tx);",
     5, ""},
    {"struct V { V(int) {} }; int popcount(V) { return 100; }\n"
     "r = popcount(tx);",
     100, ""},
    {"struct V { int x; }; void swap(V &a, V &) { a.x = 9; } using std::swap;\n"
     "int a = tx, b = 2; swap(a, b); V c{1}, d{2}; swap(c, d); r = b + c.x;",
     14, ""},
    {"int __attribute((aligned(16))) v[2] = {tx}; r = v[0] + sizeof(std::byte) + sizeof(__int128);",
     22, ""},
    {"r = std::is_pointer<int *>::value + 2 * std::is_const_v<int> + 4 * std::is_void_v<void> +\n"
     "8 * std::is_reference_v<int &> + 16 * std::alignment_of_v<short> + sizeof UINT64_C(1);",
     53, ""},
    {"struct P { int p = 9; }; struct B { int v = 1; int f(int x) { return v + x; } };\n"
     "struct D : P, B { using B::f; int f(double) { return 100; } }; D d{}; r = d.f(tx) + d.f(1.);",
     106, ""},
    {"struct B { int f(int); int f(char) { return 20; } }; int B::f(int) { return 1; }\n"
     "struct D : B { int f(int); using B::f; }; int D::f(int) { return 100; }\n"
     "D d{}; r = d.f(tx) + d.f('c') + d.B::f(tx);",
     121, ""},
    {"struct A { int f(int) { return 2; } }; struct B { int f(long) { return 30; } };\n"
     "struct C { int f(char) { return 400; } }; struct D : C, A, B { using A::f, B::f; };\n"
     "D d{}; r = d.f('c') + d.f(1L);",
     32, ""},
    {"struct B { int v = 3; int operator[](int x) { return v + x; } void operator=(int x) { v = x; "
     "} };\n"
     "struct D : B { using B::operator[], B::operator=; int operator[](double) { return 100; } };\n"
     "D d{}; d = 10; r = d[tx];",
     15, ""},
    {"namespace a { int f(int) { return 1; } int g(int) { return 20; } } int g(long) { return 5; "
     "}\n"
     "using a::f, a::g; r = f(tx) + g(tx);",
     21, ""},
    {"struct A { int a; A() : a(4) {} A(int x) : a(x) {} }; struct P { int p = 50; };\n"
     "struct B : P, A { using A::A; int b = a + 1; }; struct D : B { using B::B; int d = b + p; "
     "};\n"
     "D d(tx); D e{}; r = d.d + 100 * e.d;",
     5556, ""},
    {"template <class T> struct B { T v; B(T x, T y = 1) : v(x + y) {} };\n"
     "struct D : B<int> { using Base = B<int>; using Base::Base; D(int) : Base(40, 0) {} };\n"
     "r = D(tx).v + D(tx, 2).v;",
     47, ""},
    {"template <class T> struct B { operator T() { return 7; } };\n"
     "template <class T> struct D : B<int> { operator T() const { return 9; } };\n"
     "D<long> d{}; D<int> e{}; int x = d, y = e; r = 10 * x + y;",
     79, ""},
    {"struct B { template <class T> operator T() const { return sizeof(T); } operator int() const "
     "{ return 1; } };\n"
     "B b{}; int x = b; long y = b; r = x + 10 * y + 100 * (short)b;",
     281, ""},
    {"struct B { explicit operator long() const { return 2; } operator int() const { return 1; } "
     "};\n"
     "B b{}; long x = b, y(b), z{b}; r = x + 10 * y + 100 * z + 1000 * (long)b + 10000 * (short)b;",
     12221, ""},
    {"struct B { explicit operator bool() const { return 0; } operator long() const { return 3; } "
     "};\n"
     "B b{}; bool x = b; r = x + 10 * !b + 100 * (b ? 1 : 2) + 1000 * (int)b;",
     3211, ""},
    {"struct S { int a; }; struct B { explicit operator S() const { return {4}; } };\n"
     "B b{}; S s(b); r = s.a + S(b).a;",
     8, ""},
    {"#include <cudnn.h>\n#if CUDNN_MAJOR < 5\n#error too old\n#endif\nr = tx;", 5, ""},
    {"struct A {}; struct B {}; template <class T> struct S;\n"
     "template <> struct S<A> { using type = short; enum { v = 1 }; };\n"
     "template <> struct S<B> { using type = long; enum { v = 20 }; };\n"
     "template <> struct S<S<A>::type> : S<A> {}; template <> struct S<S<B>::type> : S<B> {};\n"
     "r = S<long>::v + S<S<short>::type>::v;",
     21, ""},
    {"struct S { char text[12]; long n; };\n"
     "struct T { char n; int f() { return sizeof(S::n); } };\n"
     "r = sizeof(S::text) + sizeof(decltype(S::n)) + 100 * T{}.f();",
     820, ""},
    {"template <class T> int f(T x) { return std::forward<T>(x + 1); } r = f(tx);", 6, ""},
    {"r = __builtin_popcount(tx) + 10 * __builtin_ctz(tx + 3) + 100 * __builtin_clz(tx + 1);", 2932,
     ""},
    {"constexpr int up(int n) { int p = 1; while (p < n) p *= 2; return p; }\n"
     "constexpr int n = up(100); char a[n]; r = sizeof a;",
     128, ""},
    {"int f(int x) { if (x < 3) return 1; for (int i = 0;; i++) if (i * i > x) return 10 * i; }\n"
     "r = f(tx) + f(1);",
     31, ""},
    {"void order(int &a, int &b) { if (a > b) { int t = a; a = b; b = t; } }\n"
     "int a = 9, b = tx; order(a, b); r = 10 * a + b;",
     59, ""},
    {"int next(int &n) { return n++; }\nint n = tx; r = next(n); r = 10 * r + next(n);", 56, ""},
    {"int f(int) { return 1; } int f(float) { return 2; } int f(int a, int b, int c = 4) { return "
     "c; }\n"
     "r = f(tx) + 10 * f(1.f) + 100 * f(1, 2);",
     421, ""},
    {"template <class T, int N> int bytes(T (&a)[N]) { return N * sizeof(T); }\n"
     "short s[7]; r = bytes(s);",
     14, ""},
    {"template <int N> struct Log { static constexpr int value = 1 + Log<N / 2>::value; };\n"
     "template <> struct Log<1> { enum { value = 0 }; };\nr = Log<(256 >> 1)>::value;",
     7, ""},
    {"template <class T> T make(int) { return 1; } template <> int make(int) { return 20; }\n"
     "template <> long make(int) { return 300; }\nr = make<short>(0) + make<int>(0) + "
     "make<long>(0);",
     321, ""},
    /* The specialisation is of the first template, and the call takes the second. */
    {"template <class T> int f(T) { return 1; } template <> int f(int *) { return 2; }\n"
     "template <class T> int f(T *) { return 3; }\nint x = 0; r = f(&x);",
     3, ""},
    {"template <class T> struct S { template <class U> int f() { return 1; } };\n"
     "template <> template <> int S<int>::f<char>() { return 20; }\n"
     "S<int> a; S<long> b; r = a.f<char>() + a.f<int>() + b.f<char>();",
     22, ""},
    {"template <class T, int N = 1> int f(T) { return 1; } template <> int f(int) { return 20; }\n"
     "int f(long) { return 300; }\nr = f(0) + f<int, 2>(0) + f<>(0L);",
     22, ""},
    /* Each definition belongs to the namespace or the class that it names, and sees its names. */
    {"namespace a { const int n = 1; int f(); struct S { int g(); }; } const int n = 7;\n"
     "namespace b { const int n = 20; int f(); struct S { int g(); }; }\n"
     "int a::f() { return n; } int b::f() { return n; }\n"
     "int a::S::g() { return 100 * n; } using namespace b; int S::g() { return 4000; }\n"
     "r = a::f() + b::f() + a::S().g() + b::S().g();",
     4121, ""},
    {"struct A { struct I { int g(); }; }; struct B { struct I { int g(); }; };\n"
     "int A::I::g() { return 1; } int B::I::g() { return 20; }\nr = A::I().g() + B::I().g();",
     21, ""},
    {"template <int N, int M> struct S { int g(); }; template <int M> struct S<2, M> { int g(); "
     "};\n"
     "template <> struct S<3, 3> { int g(); }; int S<3, 3>::g() { return 300; }\n"
     "template <int N, int M> int S<N, M>::g() { return N; }\n"
     "template <int M> int S<2, M>::g() { return M; }\n"
     "r = S<1, 5>().g() + S<2, 20>().g() + S<3, 3>().g();",
     321, ""},
    {"struct S { operator int(); operator long(); template <class T> T g() { return 100; } };\n"
     "S::operator int() { return 1; } S::operator long() { return 20; }\n"
     "template <> int S::g() { return 4000; }\n"
     "S s; int a = s; long b = s; r = a + b + s.g<long>() + s.g<int>();",
     4121, ""},
    {"namespace a { template <class T> struct S { enum { v = 1 }; }; } struct H {};\n"
     "template <> struct a::S<int> { enum { v = 20 }; };\n"
     "template <> struct std::numeric_limits<H> { static int max() { return 300; } };\n"
     "namespace std { template <> struct is_floating_point<H> : true_type {}; }\n"
     "r = a::S<int>::v + std::numeric_limits<H>::max() + std::is_floating_point<H>::value;",
     321, ""},
    {"struct S { int operator+(int) { return 1; } }; int operator+(S, long) { return 20; }\n"
     "S s; r = (s + 1) + (s + 1L);",
     21, ""},
    {"struct V { V(float) {} int operator*(float) { return 1; } }; int operator*(V, V) { return 2; "
     "}\n"
     "r = V(1) * 3;",
     1, ""},
    {"enum E : char { e }; int f(int) { return 1; } int f(char) { return 2; }\nr = f(e);", 2, ""},
    {"template <class T> struct B { typedef long X; }; typedef char X;\n"
     "template <class T> struct D : B<T> { int g() { return sizeof(X); } };\nr = D<int>().g();",
     1, ""},
    {"enum side { left, right }; int f(int side) { return side + side::right; }\nr = f(tx);", 6,
     ""},
    {"r = (std::make_unsigned_t<short>)-1 + (std::make_signed_t<unsigned char>)255 +\n"
     "std::is_same_v<std::decay_t<const int &>, int> + sizeof(std::remove_pointer_t<long *const>);",
     65543, ""},
    {"template <int N> int f() { return N; } template <> int f<2>() { return 50; }\nr = f<1>() + "
     "f<2>();",
     51, ""},
    {"template <class T, int N> struct alignas(sizeof(T) * N) Pack { T v[N]; };\n"
     "template <class T, int N> int n(Pack<T, N> &) { return N; }\n"
     "Pack<half, 8> k = {}; r = alignof(Pack<half, 8>) + 100 * n(k);",
     816, ""},
    {"struct Grid { int pitch = 10, base; Grid(int b) : base(b) {}\n"
     "int operator()(int y, int x) const { return base + y * pitch + x; } };\n"
     "Grid g(1000); r = g(tx, 2);",
     1052, ""},
    {"struct A { int a; int get() { return a; } }; struct B : A { int b; };\n"
     "B v = {}; v.a = tx; v.b = 2; r = v.get() + sizeof(B);",
     13, ""},
    {"int2 operator+(int2 a, int2 b) { return {a.x + b.x, a.y * b.y}; }\n"
     "int2 v = make_int2(tx, 3) + make_int2(1, 4); r = v.x + 10 * v.y;",
     126, ""},
    {"int n = 1; auto copy = [=] { return n; }; auto live = [&](int k) { return n * k; };\n"
     "n = tx; r = copy() + live(10);",
     51, ""},
    {"namespace a { const int n = 1; } namespace b { const int n = 20; int f() { return n; } }\n"
     "r = a::n + b::f();",
     21, ""},
    {"enum class Way : char { up = 2, down }; using W = Way; r = int(W::down) + sizeof(W);", 4, ""},
    {"if constexpr (std::is_same_v<float, int>) nonsense(); else r = 6;", 6, ""},
    {"r = ({ int t = tx; t * t; });", 25, ""},
    {"if (int d = tx - 1) r = d;", 4, ""},
    {"{ for (int i = 0; i < 9; i++) { if (i == tx) goto found; r += 2; } r = -1; found: r++; }", 11,
     ""},
    {"r = sizeof(float3) + 100 * alignof(float3) + 1000 * alignof(double2) + 100000 * "
     "sizeof(half2);",
     416412, ""},
    {"r = min(tx, 3) + max(tx, 7u) + abs(tx - 9) + __popc(tx) + __clz(tx) + __ffs(tx * 4);", 48,
     ""},
    {"r = __brev(tx) >> 24; r += (int)__umulhi(tx, 1u << 31) + __mul24(tx, -2);", 152, ""},
    {"r = __shfl_sync(~0u, tx * tx, 3) + 100 * __shfl_xor_sync(~0u, tx, 2);", 709, ""},
    {"r = __shfl_down_sync(~0u, tx, 3, 8) + 100 * __shfl_up_sync(~0u, tx, 2);", 305, ""},
    {"r = __ballot_sync(~0u, tx % 8 == 1) + __any_sync(~0u, tx > 30) + __all_sync(~0u, tx);",
     0x02020203, ""},
    {"int n; r = n * tx + k;", 22, "arg=n=4 arg=k=1+1"},
    {"int n; r = n;", 9, "arg=1=9"},
    {"#pragma bankcheck arg(n = 3, m = 2)\nint n, m; r = n * m;", 14, "arg=n=7"},
    {"__constant__ int t[] = {9, 8, 7, 6, 5, 4}; r = t[tx % 6];", 4, ""},
    {"__constant__ int pitch; r = pitch * tx;", 35, "arg=pitch=7"},
    {"unsigned id; asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(id)); r = id;", 5, ""},
    {"r = tid + 1000 * ty + 10000 * warpSize;", 321005, "block=4,8"},
    /* architectures.md, section 5 */
    {"r = swizzle(3, 3, 3, 64) + 1000 * swizzle(3, 3, 3, 511);", 455072, ""},
    {"for (int i = 4; i < 8; i++) r = 10 * r + swizzle(2, 0, 2, i);", 5476, ""},
    {"r = swizzle(1, 0, -1, 1);", 3, ""},
    {"r = layout(\"(_4,(_2,_3)):(_100,(_1,_10))\", 3, tx);", 321, ""},
    {"r = layout(\"(4,(2,3)):(100,(1,10))\", 4 * tx + 2) + layout(\"_8:_2\", tx);", 231, ""},
    {"r = layout(\"Sw<3,4,3> o smem_ptr[16b](unset) o (_8,_64):(_64,_1)\", tx, 9);", 353, ""},
    {"r = layout(\"Sw<3,3,3> o _0 o (_8,_64):(_64,_1)\", tx, 9);", 353, ""},
};

START_TEST(cuda_means_what_its_manuals_say)
{
    ck_assert_int_eq(offset_in(run(cases[_i].text, cases[_i].settings), 5), cases[_i].value);
}
END_TEST

/* The TMA modes: the order of the 16-byte chunks in one 128-byte line (architectures.md 5). */
static const struct {
    const char *swizzle;
    int line;
    const char *chunks;
} modes[] = {{"1, 4, 3", 1, "10325476"}, {"2, 4, 3", 1, "10325476"}, {"2, 4, 3", 3, "32107654"},
             {"3, 4, 3", 1, "10325476"}, {"3, 4, 3", 7, "76543210"}, {"2, 5, 2", 1, "23016745"},
             {"1, 6, 1", 1, "45670123"}};

START_TEST(tma_modes_are_swizzles)
{
    g_autofree char *text = g_strdup_printf("r = swizzle(%s, 128 * %d + 16 * tx) / 16 %% 8;",
                                            modes[_i].swizzle, modes[_i].line);
    const json_t *report = run(text, "block=8");
    for (int chunk = 0; chunk < 8; chunk++)
        ck_assert_int_eq(offset_in(report, chunk), modes[_i].chunks[chunk] - '0');
}
END_TEST

/* Triton's swizzled layouts: the source element that is stored at each position. */
static const struct {
    const char *settings, *swizzle;
    int source[LANES];
} tritons[] = {
    {"arg=vec=1 arg=per=1 arg=phases=4 arg=W=4 block=16",
     "2, 0, 2",
     {0, 1, 2, 3, 5, 4, 7, 6, 10, 11, 8, 9, 15, 14, 13, 12}},
    {"arg=vec=1 arg=per=2 arg=phases=4 arg=W=4 block=16",
     "2, 0, 3",
     {0, 1, 2, 3, 4, 5, 6, 7, 9, 8, 11, 10, 13, 12, 15, 14}},
    {"arg=vec=1 arg=per=1 arg=phases=2 arg=W=4 block=16",
     "1, 0, 2",
     {0, 1, 2, 3, 5, 4, 7, 6, 8, 9, 10, 11, 13, 12, 15, 14}},
    {"arg=vec=2 arg=per=1 arg=phases=4 arg=W=8 block=32",
     "2, 1, 2",
     {0,  1,  2,  3,  4,  5,  6,  7,  10, 11, 8,  9,  14, 15, 12, 13,
      20, 21, 22, 23, 16, 17, 18, 19, 30, 31, 28, 29, 26, 27, 24, 25}},
};

START_TEST(triton_layouts_are_swizzles)
{
    g_autofree char *text = g_strdup_printf(
        "int row = tx / W; r = row * W + (tx %% W ^ row / per %% phases * vec %% W);"
        "r += 100 * swizzle(%s, tx);",
        tritons[_i].swizzle);
    const json_t *report = run(text, tritons[_i].settings);
    for (int lane = 0; lane < integer_at(report, "results.0.block.0"); lane++)
        ck_assert_int_eq(offset_in(report, lane), INT64_C(101) * tritons[_i].source[lane]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, c_means_what_the_host_compiler_says, 0, G_N_ELEMENTS(programs));
    tcase_add_loop_test(tests, cuda_means_what_its_manuals_say, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, tma_modes_are_swizzles, 0, G_N_ELEMENTS(modes));
    tcase_add_loop_test(tests, triton_layouts_are_swizzles, 0, G_N_ELEMENTS(tritons));
}
