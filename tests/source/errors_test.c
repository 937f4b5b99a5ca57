/* Bad descriptions get a message with their place, and huge ones a refusal. */
#include "support.h"

static const struct {
    const char *text, *settings, *message;
} errors[] = {
    {"float *tile;\n\ttiel[tx];", "",
     "<text>:2:2: error: 'tiel' is not declared; did you mean 'tile'?\n   tiel[tx];\n   ^\n"},
    {"float *p; p[threadidx.x];", "",
     "1:13: error: 'threadidx' is not declared; did you mean 'threadIdx'?"},
    {"__shared__ flaot s[4];", "", "did you mean 'float'?"},
    {"__shared__ float s[SIZE];", "",
     "1:20: error: 'SIZE' is not declared (-D SIZE=... defines it)"},
    {"struct P { int mass; } *p; p->mas;", "", "P has no member 'mas'; did you mean 'mass'?"},
    {"struct N { Text t; struct In { N *next; }; }; float *p; N::In i{}; p[(long)(i.next + 1)];",
     "", "1:12: error: the type 'Text' is not declared"},
    {"struct N { Text t; }; template <int V> struct X { enum { v = V }; };\n"
     "struct M : X<sizeof(N)> {}; float *p; p[M::v];",
     "", "1:12: error: the type 'Text' is not declared"},
    {"int t; struct N { Text t; static int f() { return sizeof t; } }; float *p; p[N::f()];", "",
     "'t' is used outside a member function"},
    {"float *p; p[tx] p[0];", "", "1:17: error: expected ';' before 'p'"},
    {"float *p; p[tx + ];", "", "1:18: error: expected an expression before ']'"},
    {"float *p; p[(tx];", "", "1:16: error: this ']' does not match the '(' at 1:13"},
    {"__global__ void k() {\n", "", "1:21: error: this '{' is never closed"},
    {"float *p; /* p[0];", "", "1:11: error: this comment is never closed"},
    {"template <class T> int f(T) requires (sizeof(T) > 4) { return 1; }\n"
     "template <class T> int f(T) { return 2; } float *p; p[f(1L)];",
     "", "overloads of 'f' with constraints are not supported"},
    {"int f(std::integral auto) { return 1; } template <class T> int f(T) { return 2; }\n"
     "float *p; p[f(1)];",
     "", "overloads of 'f' with constraints are not supported"},
    {"template <class T> struct S {}; template <std::integral T> struct S<T> { T x; };\n"
     "float *p; p[sizeof(S<int>)];",
     "", "a concept as a template's parameter is not supported"},
    {"struct O { template <class T> struct S {}; }; template <> struct O::S<int> { int x; };\n"
     "float *p; p[sizeof(O::S<int>)];",
     "", "a member type that is defined outside its class is not supported"},
    {"struct A { int v; }; struct B { int v; }; struct D : A, B { using B::v; }; D d;", "",
     "a using-declaration that chooses between fields is not supported"},
    {"struct B { template <class T> operator T() { return 2; } operator int() { return 1; } };\n"
     "B b; float *p; p[b * 2];",
     "", "an operand that converts to any type needs a cast"},
    {"struct S { int a; }; struct B { int b; }; B b{}; S s(b);", "", "cannot make S from B"},
    {"struct S { S(int) {} S(std::initializer_list<int>) {} }; S s{1};", "",
     "S has a constructor from an initializer_list"},
    {"int S = 3; struct S { long a; }; __global__ void k(float *p) { p[sizeof(S)]; }", "",
     "'S' names a struct and something else"},
    {"float *p; p[0.5];", "", "an index must be an integer, not double"},
    {"float *p; p[09];", "", "'09' is not a number"},
    {"int n; __shared__ float s[n];", "", "1:27: error: 'n' is not a constant"},
    {"__shared__ float s[4][4]; s[tx];", "", "an access needs all its subscripts"},
    {"__shared__ float s[4][4]; s[ty][0];", "", "1:29: error: the code uses the y index"},
    {"__constant__ int c[4]; c[0] = 1;", "", "constant memory is read-only"},
    {"float *p; ldmatrix_x4(p);", "", "expected an address in shared memory"},
    {"float *p; p[swizzle(3, 0, 1, tx)];", "", "|S| >= B"},
    {"float *p; p[layout(\"(8,8):(1)\", tx)];", "", "shape and stride differ"},
    {"float *p; break;", "", "'break' is outside a loop"},
    {"float *p; { again: p[0]; goto again; }", "", "goto may only jump forward"},
    {"__global__ void k() { __shared__ union { int a[4]; float b; }; a[0]; }", "",
     "an anonymous union in memory is not supported"},
    {"int a; template <class... A> __device__ int f(A... a) { return g(a); } int *p; p[f(1)];", "",
     "the parameter pack 'a' is not expanded"},
    {"template <class... A> __global__ void k(int *p, A... a) { p[sizeof...(a)]; }", "",
     "the elements of this parameter pack are not known"},
    {"__global__ void k(std::tuple<char, int> *p) { std::get<0>(p[tx]) = 0; }", "",
     "the layout of a tuple is not known"},
    {"struct S { std::tuple<char, int> t[2]; }; __global__ void k() { __shared__ S s[4]; }", "",
     "the layout of a tuple is not known"},
    {"int f() { return 1; } int g() { return 2; } int *p; p[(tx ? f : g)()];", "",
     "a function pointer that may vary"},
    {"struct S { int a, b; template <int I> int get() const { return b; } };"
     "__global__ void k(int *p) { auto [x, y] = S{}; p[x]; }",
     "", "a structured binding through get() is not supported"},
    {"struct S { const int &v; S(const int &a, int) : v(a) {} }; int f(int &a) { return a++; }"
     "__global__ void k(int *p) { int a = 0; S s{a, f(a)}; p[s.v]; }",
     "", "a reference member that refers to a temporary"},
    {"typedef int byte __attribute__((mode(QI))); byte *p; p[0];", "", "'mode' is not supported"},
    {"struct S { int a : 3; } *p; p[0];", "", "bit-fields are not supported"},
    {"struct S { struct S s; } *p; p[0];", "", "a member of type S is not supported"},
    {"int f(int a) { return a; } float *p; p[f(1, 2)];", "", "'f' takes 1 arguments, not 2"},
    {"float *p; EACH(i) { p[i]; }", "", "'EACH' is not declared"},
    {"#ifdef GPU\ntypedef short3 point;\n#endif\n__global__ void k(point *p) { p[0]; }", "",
     "'point' is not declared: an #if leaves out line 2"},
    {"template <class T> T f(T a) { return a; } int (*g)(int) = f; int *p; p[g(1u)];", "",
     "needs its template arguments"},
    {"int f() { return 1; } int g() { return 2; } void set(int (*&h)()) { h = g; }"
     "__global__ void k(int *p) { auto h = f; set(h); p[h()]; }",
     "", "a function pointer that may vary"},
    {"struct V { template <class... T> V(T &&...a) {} }; __global__ void k() { V v(1, 2); }", "",
     "a copy or move constructor"},
    {"int *p; { int v[2] = {}; for (auto : v) p[0]; }", "", "expected a name"},
    {"int x = 1;", "", "there is nothing to analyse"},
    {"#if 1\nfloat *p;", "", "1:2: error: this #if has no #endif"},
    {"#error too \"old\"", "", "#error too \"old\""},
    {"#define F(a, b) a\nfloat *p; p[F(1)];", "",
     "2:13: error: the macro 'F' takes 2 arguments, not 1"},
    {"#define AT(i) p[i + oops]\nfloat *p;\n  AT(tx);", "", "3:3: error: 'oops' is not declared"},
    {"#pragma bankcheck blok(32)\nfloat *p; p[0];", "", "did you mean 'block'?"},
    {"#pragma bankcheck arg(m = 1)\nfloat *p; int n; p[n];", "",
     "1:23: error: there is no parameter 'm'"},
    {"float *p; p[0]; // bankcheck: allow(conflict)", "", "did you mean 'conflicts'?"},
    {"template <int N> __global__ void k(int *p) { p[N]; }", "", "needs a value: --arg N=VALUE"},
    {"float *p; int n; p[n];", "arg=n=1.5", "--arg n=1.5: 'n' is int, and needs a whole number"},
    {"float *p; int n; p[n];", "arg=n=5000000000", "out of range"},
    {"float *p; p[0];", "arg=p=4", "takes an offset in bytes, such as +4"},
    {"float *p; int count; p[count];", "arg=cuont=4", "did you mean 'count'?"},
    {"{\"accesses\": [{\"adress\": 0}]}", "",
     "1:26: error: unknown member 'adress'; did you mean 'address'?"},
    {"{\"accesses\": [{\"address\": \"4 * tz +\"}]}", "block=1",
     "1:36: error: expected an expression at the end"},
    {"{\"accesses\": [{\"address\": 0, \"bytes\": 3}]}", "", "an access moves 1, 2, 4"},
    {"{\"accesses\": []}", "", "at least one access"},
    {"int f(int n) { return f(n + tx); } float *p; p[f(0)];", "", "calls are nested over 64 deep"},
    {"template <int N> struct A { enum { v = A<N + 1>::v }; }; float *p; p[A<0>::v];", "",
     "nested over 256 deep"},
    {"char a[1L << 40][1L << 40];", "", "a type is over 2^46 bytes"},
};

START_TEST(errors_name_their_place_and_cause)
{
    ck_assert_contains(error_on(errors[_i].text, errors[_i].settings), errors[_i].message);
}
END_TEST

/* The text is `before` and `after`, each repeated around `middle`. */
static const struct {
    const char *before, *middle, *after, *message;
} deep[] = {
    {"(", "1", ")", "nested over 256 deep"},      {"- ", "1", "", "nested over 256 deep"},
    {"if (tx) ", ";", "", "nested over"},         {"tx ? 1 : ", "1", "", "nested over"},
    {"(int)", "1", "", "nested over 256 deep"},   {"", "int ", "*", "nested over 256 deep"},
    {"", "int a", "[1]", "nested over 256 deep"}, {"F(", "1", ")", "error: macros a"},
};

START_TEST(deep_nesting_is_refused)
{
    g_autoptr(GString) text = g_string_new("#define F(x) x\n");
    for (int i = 0; i < 20000; i++)
        g_string_append(text, deep[_i].before);
    g_string_append(text, deep[_i].middle);
    for (int i = 0; i < 20000; i++)
        g_string_append(text, deep[_i].after);
    ck_assert_contains(error_on(text->str, ""), deep[_i].message);
}
END_TEST

START_TEST(doubling_macros_and_calls_are_refused)
{
    g_autoptr(GString) text = g_string_new(_i ? "#define f0() tx\n" : "int f0() { return tx; }\n");
    for (int i = 1; i < 40; i++)
        if (_i)
            g_string_append_printf(text, "#define f%d() f%d() + f%d()\n", i, i - 1, i - 1);
        else
            g_string_append_printf(text, "int f%d() { return f%d() + f%d(); }\n", i, i - 1, i - 1);
    g_string_append(text, "float *p; p[f39()];");
    ck_assert_contains(error_on(text->str, ""), "past the limit");
}
END_TEST

/* With some of these lengths, the last token is also the last that there is room for. */
START_TEST(nothing_is_read_past_the_last_token)
{
    g_autoptr(GString) text = g_string_new("__global__ void k(float *p) { p[0] = 0; }");
    for (int i = 0; i < 70; i++)
        ck_assert(at(report_on(g_string_append_c(text, ';')->str, ""), "results.0.sites.0"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, nothing_is_read_past_the_last_token);
    tcase_add_loop_test(tests, errors_name_their_place_and_cause, 0, G_N_ELEMENTS(errors));
    tcase_add_loop_test(tests, deep_nesting_is_refused, 0, G_N_ELEMENTS(deep));
    tcase_add_loop_test(tests, doubling_macros_and_calls_are_refused, 0, 2);
}
