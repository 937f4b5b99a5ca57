#!/usr/bin/env python3
"""generated.py BANKCHECK COUNT [SEED]: holds the source reader to the host's C++ compiler.

Each random program computes a number from the thread index with structs, references, namespaces,
templates, packs, tuples and lambdas, and a kernel stores to that address. All arithmetic is unsigned and each
statement has one effect, so nothing is undefined or unspecified."""

import collections
import json
import os
import random
import subprocess
import sys
import tempfile

BATCH = 100
NUMBERS = ["char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
           "long", "unsigned long", "long long"]
QUALIFIED = ["int", "const int", "int *", "const int *", "int *const", "int **", "char", "signed char",
             "long", "long long", "S", "const S", "S *", "int[3]", "int &"]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = 0
        self.variables, self.objects, self.calls = ["a", "b"], ["s"], []
        self.top = self.namespaces() + self.structs() + self.templates()
        self.body = "unsigned a = t, b = t * 7u + 1u; S s(t);" + self.statements(10, 2)
        self.body += "".join(f"r = r * 31u + {x};" for x in self.variables + [o + ".get()" for o in self.objects])

    def number(self):
        return f"{self.random.randrange(1, 99)}u"

    def some(self, choices):
        chosen = [choice for choice in choices if self.random.random() < 0.6]
        self.random.shuffle(chosen)
        return "".join(chosen)

    def namespaces(self):
        def constant():
            return self.some([f"constexpr unsigned K = {self.number()};"])

        inner = self.pick(["", "using m::K;"]) or constant()
        return (f"constexpr unsigned K = {self.number()}; D unsigned g(long) {{ return 1; }}"
                f"namespace l {{ {constant()} namespace m {{ constexpr unsigned K = {self.number()};"
                f"struct Tag {{}}; D unsigned tagged(Tag) {{ return K; }} D unsigned g(int) {{ return 2; }} }} }}"
                f"namespace n {{ {constant()} namespace m {{ constexpr unsigned K = {self.number()}; }}"
                f"D unsigned f() {{ return K + g(1); }} namespace o {{ {inner}"
                f"D unsigned f() {{ return K * 3u + m::K; }} }} }} namespace alias = {self.pick(['l', 'n'])}::m;"
                + self.some(["D unsigned g(int) { return 3; }"]))

    def structs(self):
        x, y, z = (self.pick(NUMBERS) for _ in range(3))
        initialisers = self.some([f", y(x + {self.number()})", f", Base(v + {self.number()})"])
        return (f"struct Other {{ unsigned w = {self.number()}; D unsigned other() const {{ return w; }} }};"
                f"struct Base {{ unsigned x; D Base(unsigned v = 5) : x(v) {{}} D unsigned base() const {{ return x; }} }};"
                f"struct S : {self.pick(['Other, Base', 'Base, Other'])} {{ unsigned x; {y} y = x * 2u; {z} z[2] = {{1}};"
                f"D S(unsigned v) : x(({x})v){initialisers} {{}}"
                "D unsigned get() const { return x + 3u * y + 5u * z[0] + 7u * z[1] + 11u * base() + other(); }"
                "D unsigned which() { return 1; } D unsigned which() const { return 2; }"
                "D S copy() const { return *this; } D S &add(unsigned v) { x += v; return *this; }"
                "D S &operator+=(unsigned v) { y ^= v; return *this; } D S &operator++() { w += 3; return *this; }"
                "D unsigned &operator[](unsigned i) { return i & 1 ? x : w; } };"
                "struct Pair { unsigned first, second = first + 1; };"
                "D unsigned by_value(S v) { v.x++; return v.get(); } D void by_base(Base &v) { v.x *= 3u; }"
                "D unsigned by_pointer(const Other *v) { return v->w; }"
                "D unsigned &larger(unsigned &p, unsigned &q) { return p > q ? p : q; }")

    def templates(self):
        overloads = [f"D unsigned h({kind}) {{ return {self.number()}; }}" for kind in NUMBERS]
        overloads += [f"template <class T> D unsigned h({kind}) {{ return {self.number()}; }}" for kind in ("T *", "const T *")]
        patterns = [("class T", "T *"), ("class T", "T **"), ("class T", "const T"), ("class T", "const T *"),
                    ("class T, int N", "T[N]"), ("class T", "T &"), ("", "char"), ("", "long"), ("", "S *")]
        special = [f"template <{head}> struct W<{kind}> {{ static constexpr unsigned v = {self.number()}; }};" for head, kind in patterns]
        return ("template <class T> D unsigned h(T) { return sizeof(T); }" + self.some(overloads) +
                "template <class T> struct W { static constexpr unsigned v = 0; };" + self.some(special) +
                "template <class T> D unsigned deduced(T &) { return W<T>::v; }"
                "template <class T> D unsigned forwarded(T &&) { return W<T>::v; }"
                "D unsigned bound(const unsigned &) { return 1; }" +
                self.some(["D unsigned bound(unsigned &) { return 2; }", "D unsigned bound(unsigned &&) { return 3; }"]) +
                "template <class F> D unsigned apply(F f, unsigned v) { return f(v); }" + self.packs())

    def packs(self):
        fold = self.pick(["(h(v) - ...)", "(... - v)", "(3u ^ ... ^ (v * sizeof...(T)))", "(v && ...)", "(... || (v % 4u))"])
        return (f"template <class... T> D unsigned fold({self.pick(['T', 'const T &', 'T &&'])}...v) {{ return {fold}; }}"
                "template <class... T> D void bump(unsigned by, T &...v) { ((v = v * 3u + by++), ...); }"
                "struct Both { unsigned &p; const unsigned &q; D void mix() const { p = p * 5u + q; } };"
                "D std::tuple<unsigned, short> split(unsigned v) { return {v >> 3, v}; }")

    def place(self):
        one, other = self.pick(self.variables), self.pick(self.variables)
        thing = self.pick(self.objects)
        return self.pick([one, one, one, f"{thing}.x", f"{thing}.Base::x", f"{thing}[t]", f"(t & 2 ? {one} : {other})",
                          f"larger({one}, {other})", f"*&{one}"])

    def value(self, depth=2):
        thing, variable = self.pick(self.objects), self.pick(self.variables)
        if depth and self.random.random() < 0.5:
            a, b = self.value(depth - 1), self.value(depth - 1)
            return self.pick([f"({a} {self.pick('+-*^|&')} {b})", f"(t % 3 ? {a} : {b})", f"(unsigned)({self.pick(NUMBERS)}){a}",
                              f"h(({self.pick(NUMBERS)}){a})", f"Pair{{{a}}}.second", f"bound({a})",
                              f"fold({a}, {b})", f"(unsigned)std::get<{self.pick('01')}>(split({a}))"] +
                             [f"apply({call}, {a})" for call in self.calls])
        return self.pick(["t", self.number(), variable, variable, self.place(), "K", "n::f()", "n::o::f()", "alias::K",
                          "tagged(l::m::Tag{})", "g(1)", f"{thing}.get()", f"{thing}.which()", f"((const S &){thing}).which()",
                          f"by_value({thing})", f"by_pointer(&{thing})", f"{thing}.copy().add(t).get()",
                          f"W<{self.pick(QUALIFIED)}>::v", f"h(&{variable})", f"h((const S *)&{thing})",
                          f"deduced({self.pick([thing, f'(const S &){thing}', thing + '.z'])})",
                          f"forwarded({self.pick([thing, 'S(t)', '&' + thing, variable])})", "(unsigned)sizeof(S)"])

    def declaration(self):
        self.names += 1
        name, thing, other = f"v{self.names}", self.pick(self.objects), self.pick(self.objects)
        capture = self.pick(["=", "&", "=, &a", "&, b", f"=, b = {self.value(1)}"])
        kind, text = self.pick([
            (self.variables, f"unsigned {name} = {self.value()};"),
            (self.variables, f"{self.pick(['unsigned &', 'auto &', 'auto &&', 'auto '])}{name} = {self.place()};"),
            (self.objects, f"{self.pick(['S ', 'S &', 'auto ', 'auto &'])}{name} = {self.pick([thing, f't & 4 ? {thing} : {other}'])};"),
            (self.variables, f"auto [{name}, {name}_] = {self.pick(['split(%s)', 'Pair{%s}']) % self.value()};"),
            (self.variables, f"auto [{name}, {name}_] = Both{{{self.place()}, a}};"),
            (self.objects, f"S {name}({self.value()});"),
            (self.calls, f"auto {name} = [{capture}](unsigned v) {{ return v * {self.pick(self.variables)} + {thing}.get(); }};")])
        kind.append(name)
        return text

    def block(self, depth):
        outer = self.variables, self.objects, self.calls
        self.variables, self.objects, self.calls = map(list, outer)
        using = self.pick(["", "", "using l::m::K;", f"const unsigned K = {self.number()};"])
        text = "{" + using + self.statements(3, depth - 1) + "}"
        self.variables, self.objects, self.calls = outer
        return text

    def statement(self, depth):
        roll, thing = self.random.random(), self.pick(self.objects)
        if roll < 0.35:
            return self.declaration()
        if roll < 0.5 and depth:
            head = self.pick([f"if ({self.value(1)} & 1)", "for (int i = 0; i < 2; i++)", "",
                              f"for (auto &e : {thing}.z) if (e += 3, e & 2)", "for (unsigned e : {a, b, t}) if (r += e, e & 1)"])
            return head + self.block(depth)
        return self.pick([f"{self.place()} {self.pick(['=', '+=', '^='])} {self.value()};", f"r += {self.value()};",
                          f"++{self.place()};", f"{thing} += {self.value()};", f"++{thing};", f"by_base({thing});",
                          f"{thing}.add({self.value()});", f"{thing} = {self.pick(self.objects)};", f"{thing}.z[1] = {self.value()};",
                          f"bump({self.value()}, {self.place()}, {self.place()});", f"Both{{{self.place()}, b}}.mix();",
                          f"std::tie(a, {thing}.w) = split({self.value()});"])

    def statements(self, count, depth):
        return "\n".join(self.statement(depth) for _ in range(count))


def host_addresses(programs, folder):
    source = "#include <array>\n#include <cstdio>\n#include <tuple>\n#define D\n" + "".join(
        f"namespace p{i} {{ {p.top}\nunsigned k(unsigned t) {{ unsigned r = 0; {p.body} return r & 0xffffff; }} }}\n"
        for i, p in enumerate(programs))
    source += "int main() {" + "".join(
        f'for (unsigned t = 0; t < 32; t++) printf("%u ", p{i}::k(t)); puts("");' for i in range(len(programs))) + "}"
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++17", "-w", "-x", "c++", "-", "-o", f"{folder}/host"],
                   input=source, text=True, check=True)
    return [list(map(int, line.split())) for line in subprocess.check_output(f"{folder}/host", text=True).splitlines()]


def kernel(index, program):
    return (f"namespace p{index} {{ {program.top}\n__global__ void k(char *out) {{ unsigned t = threadIdx.x, r = 0;\n"
            f"{program.body}\nout[r & 0xffffff] = 0; }} }}\n")


def judge(result, wanted):
    if result.get("refused") or result.get("incomplete"):
        return "refused"
    (store,) = (site for site in result["sites"] if site["space"] == "global")
    if store["exact"]:
        return "right" if store["worst"]["addresses"] == wanted else "wrong"
    bounds = store["per_request"]
    return "inexact" if bounds["min"] <= len({address // 32 for address in wanted}) <= bounds["max"] else "wrong"


def outcomes(bankcheck, programs):
    source = "#define D __device__\n" + "".join(kernel(i, p) for i, p in enumerate(programs))
    report = subprocess.run([bankcheck, "-f", "json", "-j1", "--no-compile", "--block", "32", "--grid", "1", "-"],
                            input=source, text=True, stdout=subprocess.PIPE, check=True)
    with tempfile.TemporaryDirectory() as folder:
        wanted = host_addresses(programs, folder)
    return [judge(*pair) for pair in zip(json.loads(report.stdout)["results"], wanted, strict=True)]


def main(bankcheck, count, seed="0"):
    tally = collections.Counter(right=0, wrong=0)
    end = int(seed) + int(count)
    for first in range(int(seed), end, BATCH):
        programs = [Program(i) for i in range(first, min(first + BATCH, end))]
        for i, outcome in enumerate(outcomes(bankcheck, programs)):
            tally[outcome] += 1
            if outcome == "wrong":
                print(f"// seed {first + i} is wrong\n{kernel(i, programs[i])}", flush=True)
    print(json.dumps(tally))
    # A reader that refused everything would never be wrong.
    return tally["wrong"] > 0 or tally["right"] < 0.6 * int(count)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
