"""written.py BANKCHECK: C++ that generated.py does not make, held to the host's compiler likewise."""
import collections
import sys

from generated import outcomes

Program = collections.namedtuple("Program", "top body")

POINT = "struct P { unsigned x, y = 7, z; }; D unsigned of(const P &p) { return p.x + 100 * p.y + 10000 * p.z; }"
OPERATIONS = """template <class T> struct Sum { D static T of(T a, T b) { return a + b; } };
template <class T> struct Most { D static T of(T a, T b) { return a > b ? a : b; } };"""

PROGRAMS = [Program(*pair) for pair in [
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
]]

if __name__ == "__main__":
    faults = [f"{outcome}: {program.body}"
              for program, outcome in zip(PROGRAMS, outcomes(sys.argv[1], PROGRAMS), strict=True) if outcome != "right"]
    sys.exit("\n".join(faults) or None)
