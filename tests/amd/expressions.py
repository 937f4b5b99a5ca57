"""Random integer expressions and control flow, compiled for AMD processors and for the host.

usage: expressions.py BANKCHECK SEED COUNT PROCESSOR... [-- OPTION...]
Each kernel stores to the byte that its expression gives, so the report shows each lane's value.
"""

import json
import random
import subprocess
import sys

TYPES = ["int", "unsigned", "short", "unsigned short", "signed char", "unsigned char", "long long", "U64"]
HELPERS = """
typedef unsigned long long U64;
template <class T> constexpr T quotient(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; }
template <class T> constexpr T rest(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; }
template <class T> constexpr T least(T a, T b) { return a < b ? a : b; }
template <class T> constexpr T most(T a, T b) { return a < b ? b : a; }
template <class T> constexpr T sum(T a, T b) { return (T)((U64)a + (U64)b); }
template <class T> constexpr T difference(T a, T b) { return (T)((U64)a - (U64)b); }
template <class T> constexpr T product(T a, T b) { return (T)((U64)a * (U64)b); }
template <class T> constexpr T left(T a, T b) { return (T)((U64)a << (b & (8 * sizeof(T) - 1))); }
template <class T> constexpr T right(T a, T b) { return (T)(a >> (b & (8 * sizeof(T) - 1))); }
template <class T> constexpr T above(T a, T b) { return a > b ? difference(a, b) : 0; }
template <class T> constexpr T high(T a, T b) { return (T)((U64)a * (U64)b >> 4 * sizeof(T)); }
"""
FUNCTIONS = ["quotient", "rest", "least", "most", "sum", "difference", "product", "left", "right", "above", "high"]
BITS = ["__builtin_popcount(%s)", "__builtin_clz((%s) | 1)", "__builtin_ctz((%s) | 1 << 30)", "__builtin_bswap32(%s)"]
A, B = 1234567, -89


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["t", "t", "(t * 2654435761u)", "a", "b", str(rng.randrange(40)), hex(rng.getrandbits(31))])
    kind = rng.choice(TYPES + TYPES[:2])
    x, y = (f"({kind})({expression(rng, rng.randrange(depth - 1, depth) if rng.random() < 0.8 else 0)})" for _ in "xy")
    form = rng.random()
    if form < 0.6:
        return f"{rng.choice(FUNCTIONS)}<{kind}>({x}, {y})"
    if form < 0.82:
        return f"({x} {rng.choice('&|^')} {rng.choice(['', '~'])}{y})"
    if form < 0.94:
        return f"({x} {rng.choice(['<', '<=', '==', '!=', '>'])} {y} ? {expression(rng, depth - 1)} : {x})"
    return rng.choice(BITS) % f"(unsigned){x}"


def condition(rng):
    value = rng.choice(["t", "v", "v >> 7", "t + u", "u", "u + a"])
    return f"({value}) % {rng.choice([2, 3, 4, 5])} {rng.choice(['==', '!=', '>'])} {rng.randrange(2)}"


def statements(rng, depth, in_loop):
    """Branches and loops, on conditions that the lanes share (u) or do not (t and v)."""
    form = rng.random()
    step = f'asm volatile(""); v = v * {rng.randrange(3, 99)} + {rng.choice("tua")};'
    if depth == 0:
        jumps = ["break;", "continue;", "return v;"] if in_loop else ["return v;"]
        return step + (f"if ({condition(rng)}) {rng.choice(jumps)}" if form < 0.4 else "")
    if form < 0.4:
        bound = rng.choice(["t % 5", "a % 4", "(t + a) % 3 + 1"])
        body = statements(rng, depth - 1, True)
        return f"for (int i = 0; i < {bound}; i++) {{ const unsigned u = i * {depth} + b; {body} {step} }}"
    first, second = (statements(rng, depth - 1, in_loop) for _ in "ab")
    return f"if ({condition(rng)}) {{ {first} }} {'else' if form < 0.75 else ''} {{ {second} }}"


def function_body(rng):
    if rng.random() < 0.3:
        return f"const unsigned u = b; unsigned v = t; {statements(rng, rng.randrange(2, 5), False)} return v;"
    return f"U64 v = {expression(rng, rng.randrange(1, 4))}; return v ^ v >> 32;"


def write_sources(expressions):
    functions = HELPERS + "".join(
        f"DEVICE unsigned f{i}(int t, int a, int b) {{ {text} }}\n" for i, text in enumerate(expressions)
    )
    indices = range(len(expressions))
    kernel = 'extern "C" __global__ void k%d(char *p, int a, int b) { p[f%d(threadIdx.x, a, b)] = 0; }\n'
    with open("expressions.hip", "w") as device:
        device.write("#define DEVICE static __device__\n" + functions + "".join(kernel % (i, i) for i in indices))
    loops = "".join(f'for (int t = 0; t < 32; t++) printf("%u ", f{i}(t, {A}, {B})); puts("");\n' for i in indices)
    with open("host.cpp", "w") as host:
        host.write(f"#include <stdio.h>\n#define DEVICE\n{functions}int main() {{\n{loops}}}\n")


def main():
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    bankcheck, seed, count, *processors = sys.argv[1:own]
    rng = random.Random(int(seed))
    expressions = [function_body(rng) for _ in range(int(count))]
    write_sources(expressions)
    subprocess.run(["g++", "-w", "host.cpp", "-o", "host"], check=True)
    values = [list(map(int, line.split())) for line in subprocess.check_output("./host", text=True).splitlines()]
    options = f"-f json --block 32 --grid 1 --arg a={A} --arg b={B} -a {','.join(processors)}".split()
    options += sys.argv[own + 1 :]
    results = json.loads(subprocess.check_output([bankcheck, "--compile", "expressions.hip", *options]))["results"]
    results = [result for result in results if result["sites"]]
    assert len(results) == len(expressions) * len(processors)
    wrong = 0
    for result in results:
        index = int(result["kernel"][1:])
        site = result["sites"][0]
        if not site["exact"] or site["worst"]["addresses"][:32] != values[index]:
            wrong += 1
            print(result["arch"], result["kernel"], site.get("reason", "WRONG"), expressions[index][:150])
    print(f"{len(results) - wrong} of {len(results)} agree")
    return wrong != 0


sys.exit(main())
