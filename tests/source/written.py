"""written.py BANKCHECK: C++ that generated.py does not make, held to the host's compiler likewise."""
import collections
import sys

from generated import outcomes

Program = collections.namedtuple("Program", "top body")

POINT = "struct P { unsigned x, y = 7, z; }; D unsigned of(const P &p) { return p.x + 100 * p.y + 10000 * p.z; }"
OPERATIONS = """template <class T> struct Sum { D static T of(T a, T b) { return a + b; } };
template <class T> struct Most { D static T of(T a, T b) { return a > b ? a : b; } };"""
DIGITS = """D unsigned digits() { return 1; }
template <class T, class... R> D unsigned digits(T a, R... r) { return a % 10 + 10 * digits(r...); }"""
STEPS = """struct Step { unsigned at, by; D unsigned operator*() const { return at; } D Step &operator++() { at += by; return *this; }
D bool operator!=(const Step &end) const { return at < end.at; } };"""



def long_switch(selector, arms, default):
    """Its cases are out of order and partly negative, and each third falls through."""
    cases = [f"case {arm * 37 % 101 - 50}: {'default:' * (arm == default)} r = r * 3 + {arm}; {'break;' * (arm % 3 > 0)}"
             for arm in range(arms)]
    return "", f"r = 1; switch ({selector}) {{ {' '.join(cases)} }}"


PROGRAMS = [Program(*pair) for pair in [
    *(long_switch(selector, arms, default) for selector in ("(int)t * 3 - 47", "(long)t - 9", "24")
      for arms, default in ((17, None), (70, 33), (101, 0))),
    # Braced lists as arguments.
    (POINT, "r = of({t, 2, 3}) + of({t}) + of({});"),
    (POINT, "P p{t, 1, 2}; r = of({p});"),
    (POINT + "struct L { P a; unsigned n[2]; }; D unsigned g(L l) { return of(l.a) + l.n[0] * l.n[1]; }",
     "r = g({{t, 1}, {t, 3}});"),
    ("struct C { unsigned v; D C(unsigned a, unsigned b) : v(a * b) {} }; D unsigned f(C c) { return c.v; }",
     "r = f({t, 3});"),
    (POINT + "D unsigned of(unsigned n) { return 5 * n; }", "r = of({t}) + of({t, 1});"),
    (POINT + "template <class T> D unsigned g(T a, T b) { return of(a) + 2 * of(b); }", "r = g(P{1}, {t, t});"),
    (POINT, "unsigned n = t; r = of({n++, n++, n});"),
    # Designated initialisers.
    (POINT, "P p = {.x = t, .z = 2}; r = of(p) + of(P{.y = t});"),
    (POINT + "struct L { unsigned n[2]; P a; };", "L l{.n = {t}, .a = {.z = 1},}; r = of(l.a) + l.n[0] + l.n[1];"),
    ("union U { char c; unsigned u; };", "U u = {.u = 300 + t}; r = u.u;"),
    # Templates as arguments of templates.
    (OPERATIONS + "template <template <class> class Op, class T> D T f(T a) { return Op<T>::of(a, 9); }",
     "r = f<Sum>(t) + 100 * f<Most, unsigned>(t);"),
    (OPERATIONS + """template <class T, template <class U> typename Op = Sum> struct R { D T f(T a) { return Op<T>::of(a, 9); } };
     template <template <class> class Op> D unsigned g(unsigned a) { return R<unsigned, Op>().f(a); }""",
     "r = R<unsigned>().f(t) + 100 * g<Most>(t);"),
    (OPERATIONS + """namespace b { template <class T> struct Sum { D static T of(T a, T) { return 2 * a; } }; }
     template <template <class> class Op> struct K { enum { v = 1 }; };
     template <> struct K<Sum> { enum { v = 2 }; };""",
     "r = t * (K<Sum>::v + 10 * K<Most>::v + 100 * K<b::Sum>::v);"),
    # Deduction through an alias.
    ("""template <class T, int N, int M = 2> struct V { T v[N]; }; template <class T, int N> using A = V<T, N, 3>;
     template <class T> using B = A<T *, 4>; template <class T, int N> D unsigned f(A<T, N>) { return N * sizeof(T); }
     template <class T> D unsigned g(const B<T> &) { return sizeof(T); }""",
     "r = t * (f(V<short, 5, 3>{}) + 100 * g(V<int *, 4, 3>{}));"),
    # Parameter packs.
    (DIGITS, "r = digits(t, 3, (char)4, t / 2) + digits();"),
    (DIGITS + "template <class... T> D unsigned f(const T &...a) { return digits(a + sizeof(T)..., sizeof...(a)); }",
     "r = f(t, 'a', 5L) + f();"),
    (DIGITS + "template <class... T> D unsigned f(T... a) { return digits(digits(a...) / 7 + a...); }", "r = f(t, 2, 3);"),
    ("template <class... T> D void f(T &&...a) { ((a += 3), ...); }", "unsigned a = t, b = 1; f(a, b, a); r = 100 * a + b;"),
    ("template <class... T> D void f(T... a) { ((a += 3), ...); }", "unsigned a = t; f(a, a); r = a;"),
    ("""D unsigned h(unsigned &) { return 1; } D unsigned h(unsigned &&) { return 2; }
     template <class... T> D unsigned f(T &&...a) { unsigned n = 0; ((n = 10 * n + h(std::forward<T>(a))), ...); return n; }""",
     "r = t + 32 * f(t, t + 1, std::move(t), t);"),
    ("""template <class... T> D unsigned f(T...) { return 1; } template <class A, class... T> D unsigned f(A, T...) { return 2; }
     template <class A, class B, class... T> D unsigned f(A, B, T...) { return 3; }
     template <class A, class B, class C> D unsigned f(A, B, C) { return 4; }""",
     "r = t * (f() + 10 * f(1) + 100 * f(1, 2) + 1000 * f(1, 2, 3) + 10000 * f(1, 2, 3, 4));"),
    ("""template <class... T> struct K { enum { v = 1 }; }; template <class A> struct K<A> { enum { v = 2 }; };
     template <class A, class B, class... T> struct K<A, B, T...> { enum { v = 3 + sizeof...(T) }; };
     template <class A, class... T> struct K<A *, A, A, T...> { enum { v = 9 }; };""",
     "r = t * (K<>::v + 10 * K<int>::v + 100 * K<int, int>::v + 1000 * K<int *, char, int, int>::v + 10000 * K<int *, int, int>::v);"),
    ("""template <int... N> struct Shape { static constexpr int size = (N * ... * 1); int stride[sizeof...(N)] = {2 * N...}; };
     template <int A, int... N> D int f(Shape<A, N...> s) { return A + 10 * Shape<N...>::size + 1000 * s.stride[1]; }""",
     "r = t + f(Shape<2, 3, 4>{});"),
    ("""template <size_t... I> D unsigned f(const unsigned *v, std::index_sequence<I...>) { return ((v[I] << I) + ...); }
     template <int... I> D unsigned g(std::integer_sequence<int, I...> s) { return (s.size() + ... + I); }""",
     "unsigned v[] = {t, 5, t, 9}; r = f(v, std::make_index_sequence<3>{}) + 1000 * g(std::make_integer_sequence<int, 5>());"),
    ("template <class... T> D unsigned f(T... a) { unsigned v[] = {7, 2 * a..., 9}; return v[1] + 100 * v[3] + 10000 * sizeof v; }",
     "r = f(t, 4u);"),
    ("", "auto f = [&](unsigned k, auto... a) { return k * (a + ...) + sizeof...(a); }; r = f(3, t, 2u, t);"),
    ("""template <class... T> struct Sizes { D static unsigned of(T... a) { return ((a * sizeof(T)) + ...); } };
     template <class... T, class F> D unsigned each(F f) { return (f(T(300)) + ...); }""",
     "r = Sizes<char, long>::of(t + 256, 2) + each<unsigned char, int>([](unsigned v) { return v; });"),
    # Folds: grouping, short circuits, and none.
    ("""template <class... T> D unsigned f(T... a) { return (a - ...) + 3 * (... - a) + 5 * (900 - ... - a) + 7 * (a - ... - 9); }
     template <class... T> D unsigned g(T... a) { return (4096u >> ... >> a) + (... << a); }""",
     "r = f(t, 2u, 40u) + g(t % 4, 2u);"),
    ("""template <class... T> D unsigned f(unsigned t, T... a) { unsigned n = 0; bool b = ((++n, t > a) && ...); return 2 * n + b; }
     template <class... T> D unsigned g(unsigned t, T... a) { unsigned n = 0; bool b = (... || (++n, t < a)); return 2 * n + b; }""",
     "r = f(t, 3, 9, 20) + 10 * g(t, 3, 9, 20) + 100 * f(t) + 1000 * g(t);"),
    ("template <class... T> constexpr bool all = (std::is_integral<T>::value && ...);",
     "r = t * (all<int, char> + 2 * all<int, float> + 4 * all<>);"),
    # Range-based for.
    ("", "unsigned v[4] = {t, 1, 2, t}; for (auto &x : v) x += 3; for (unsigned x : v) { r = 7 * r + x; x = 0; } r += v[0];"),
    ("", "unsigned v[2][3] = {{t, 1, 2}, {3, t, 5}}; for (const auto &row : v) for (auto x : row) { if (x == 3) continue; if (x > 9) break; r = 5 * r + x; }"),
    ("", "for (unsigned s : {1u, 2u, t}) r = 40 * r + s;"),
    (STEPS + "struct Range { unsigned a, b; D Step begin() const { return {a, 7}; } D Step end() const { return {b, 0}; } };",
     "for (auto i : Range{t, 40}) r = 3 * r + i;"),
    (STEPS + "namespace n { struct R { unsigned n; }; D Step begin(R) { return {0, 5}; } D Step end(R r) { return {r.n, 0}; } }",
     "n::R all{t}; for (unsigned i : all) r += i;"),
    # Structured bindings.
    (POINT, "P p{t, 1, 2}; auto [a, b, c] = p; auto &[x, y, z] = p; a += 5; y = t; r = of(p) + a * b * c;"),
    (POINT, "unsigned v[2] = {t, 1}; const auto &[a, b] = v; v[1] = 9; P all[2] = {{t}, {3, t}}; for (auto [x, y, z] : all) r += x * y; r += a * b;"),
    # Reference members.
    ("struct R { unsigned &v; const unsigned &w; D void add() const { v += w; } };",
     "unsigned a = t, b = 1; R x{a, b}; R y = x; b = 5; x.add(); y.v *= 2; auto [p, q] = y; ++p; r = a + sizeof(R);"),
    ("struct R { unsigned &v; const unsigned &w; D R(unsigned &a, const unsigned &b) : v(a), w{b} {} };",
     "unsigned v[2] = {t, 1}, b = 2; R x(v[1], b); R y{b, t}; y.v += y.w; x.v += x.w; r = v[1];"),
    # Pairs, tuples and arrays.
    ("D std::tuple<unsigned, char, long> f(unsigned t) { if (t & 1) return std::make_tuple(t, 300, 7); return {1, 2, t}; }",
     "auto x = f(t); auto [a, b, c] = x; std::get<0>(x) += 9; r = a + 100 * b + 10000 * c + std::get<0>(x);"),
    ("D std::pair<unsigned, unsigned> f(unsigned t) { return {t / 5, t % 5}; }",
     """unsigned a, b; std::tie(a, b) = f(t); std::tie(a, b) = std::make_tuple(b, a); auto [q, m] = f(t + 1);
     r = a + 10 * b + 100 * q + 1000 * m + 10000 * std::get<1>(std::make_pair(1, t));"""),
    ("", "unsigned a = t, b = 1, c = 2, d = 3; auto x = std::tie(a, b); x = std::tie(c, d); c = 50; std::get<1>(x) += t; r = a + 100 * b;"),
    ("""template <class T, size_t N> D T sum(const std::array<T, N> &v) { T n = 0; for (T x : v) n = 3 * n + x; return n; }
     template <class... T> D auto list(T... a) { return std::array<unsigned, sizeof...(T)>{a...}; }""",
     """std::array<unsigned, 3> v = {t, 2}; v[2] = v.size(); auto [a, b] = list(t, 4u); std::array<unsigned, 2> w; w.fill(t);
     r = sum(v) + 1000 * a * b + sum(w) + sum<unsigned, 2>({1, t});"""),
    ("", """unsigned a = t, b = 9, c; auto x = std::tie(a), y = std::tie(b); std::swap(y, x);
     std::tie(std::ignore, c) = std::make_tuple(1, t); r = a + 100 * b + 10000 * c;"""),
    # decltype, and lambdas that are templates.
    ("struct R { unsigned &x; };", "unsigned a = 1; R p{a}; decltype(p.x) y = p.x; y = t; auto [b] = p; decltype(b) z = b; z += 2; r = a;"),
    ("template <class F, int... I> D void each(F f, std::integer_sequence<int, I...>) { (f(std::integral_constant<int, I>{}), ...); }",
     "each([&](auto i) { char v[decltype(i)::value + 1]; r = r * 9 + t * sizeof v; }, std::make_integer_sequence<int, 3>{});"),
    ("", """auto f = [&]<size_t... I>(std::index_sequence<I...>) { return ((t << I) + ...); };
     auto g = [&]<int N>() { return N * t; }; r = f(std::make_index_sequence<3>{}) + 1000 * g.template operator()<5>();"""),
    ("""struct A { unsigned v; D A &operator<<(unsigned x) { v += x; return *this; } };
     template <class... T> D void f(A &o, T... a) { (o << ... << (a * o.v)); }""", "A a{t}; f(a, 1, 2); r = a.v;"),
    ("struct Rows { unsigned (&a)[2][2]; unsigned (*b)[2]; };",
     "unsigned v[2][2] = {{1, 2}, {3, t}}; Rows x{v, v + 1}; x.a[1][0] = 7; r = x.b[0][0] + 10 * x.b[0][1];"),
    # Functions as values.
    ("struct S { int (*p[4])(); };", "r = t * sizeof(S);"),
    ("""D unsigned f(unsigned v) { return v + 1; } template <int N> D unsigned g(unsigned v) { return v * N; }
     typedef unsigned (*op)(unsigned); constexpr op choose(int n) { switch (n) { case 0: return f; default: return g<5>; } }
     template <class F> D unsigned twice(F h, unsigned v) { return h(h(v)); } D unsigned once(op h, unsigned v) { return (*h)(v); }""",
     "constexpr op a = choose(1); r = twice(f, t) + 40 * once(&g<3>, t) + 4000 * a(t);"),
]]

if __name__ == "__main__":
    faults = [f"{outcome}: {program.body}"
              for program, outcome in zip(PROGRAMS, outcomes(sys.argv[1], PROGRAMS), strict=True) if outcome != "right"]
    sys.exit("\n".join(faults) or None)
