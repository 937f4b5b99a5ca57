"""hosts.py BANKCHECK COUNT writes random host functions with many launches, and runs them with g++.

An argument that bankcheck takes for known must be the one that the launch really gets."""
import json
import pathlib
import random
import subprocess
import sys

NAMES = ["a", "b", "c", "s.x", "s.y"]
FRONT = """struct S { int x, y; };
void bump(int &n) { n += 5; }
int twice(int n) { return 2 * n; }
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.launches = 0

    def value(self):
        pick = self.random.choice
        small = str(self.random.randrange(4))
        return pick([small, small, pick(NAMES), f"{pick(NAMES)} + {small}", "m", "peek()", "kept()",
                     f"twice({pick(NAMES)})"])

    def condition(self):
        pick = self.random.choice
        return f"{pick([*NAMES, 'm', 'm', 'u', '++c'])} {pick(['==', '<', '>'])} {pick('0123')}"

    def block(self, depth):
        shadow = self.random.choice(["", "", "int b = 7; "])
        count = self.random.choice([1, 1, 2, 40 if depth == 1 else 3])
        return "{ " + shadow + "\n".join(self.statement(depth) for _ in range(count)) + " }"

    def launch(self):
        self.launches += 1
        return f"LAUNCH({self.launches}, {self.value()});"

    def statement(self, depth):
        name = self.random.choice(NAMES)
        simple = [lambda: f"{name} = {self.value()};"] * 4 + [self.launch] * 3 + [
            lambda: f"{name} += 1;", lambda: f"bump({name});", lambda: "p[0] = 1;",
            lambda: f"s = S{{{self.value()}, 2}};", lambda: f"if (m == 3) {{ {self.launch()} return; }}"]
        compound = [
            lambda: f"if ({self.condition()}) {self.block(depth + 1)}",
            lambda: " else ".join(f"if ({self.condition()}) {self.block(depth + 1)}" for _ in range(4)),
            lambda: f"for (int i = 0; i < 2; i++) {self.block(depth + 1)}",
            lambda: "switch (m) { " + "".join(
                f"case {i}: {self.block(depth + 1)} break; " for i in range(3)) + "}"]
        return self.random.choice(simple + compound * (depth < 2))()

    def program(self):
        body = "\n".join(self.statement(0) for _ in range(40))
        return (FRONT + "void run(float *p, int m, int u) {\nint a = 1, b = 2; int c = 3; S s = {4, 5};\n"
                + f"auto peek = [&] {{ return a; }};\nauto kept = [=] {{ return b; }};\n{body}\n}}\n"
                + "int main(int argc, char **) { float p[1]; run(p, 1, argc); run(p, 2, argc); }\n")


def really_passed(program):
    pathlib.Path("host.cpp").write_text(
        '#include <cstdio>\n#define LAUNCH(i, n) printf("%d %d %d\\n", i, m, n)\n' + program)
    subprocess.run(["g++", "-w", "host.cpp", "-o", "host"], check=True)
    runs = (subprocess.check_output(["./host", *["x"] * u], text=True) for u in range(3))
    return {tuple(map(int, line.split())) for run in runs for line in run.splitlines()}


def taken_for_passed(bankcheck, program):
    pathlib.Path("host.cu").write_text(
        "__global__ void k(float *p, int i, int m, int n) { p[i + m + n] = 0; }\n"
        "#define LAUNCH(i, n) k<<<1, 1>>>(p, i, m, n)\n" + program)
    report = subprocess.check_output([bankcheck, "--no-compile", "-f", "json", "host.cu"])
    return [result["params"] for result in json.loads(report)["results"]]


def main():
    known = 0
    for seed in range(int(sys.argv[2])):
        program = Writer(seed).program()
        launches = taken_for_passed(sys.argv[1], program)
        for i, m, n in really_passed(program):
            fitting = [params for params in launches if params.get("i") == i
                       and params.get("m", m) == m and params.get("n", n) == n]
            assert fitting, f"seed {seed}: launch {i} gets m = {m}, n = {n}"
            known += all("n" in params for params in fitting)
    print(known, "arguments were known")
    assert known


main()
