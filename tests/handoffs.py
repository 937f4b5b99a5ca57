"""Random work queues in which a producer warp hands its tickets to two consumers by named barriers.

usage: handoffs.py BANKCHECK KERNELS

Each is run warp by warp on the host under several schedules. A count marked exact must hold in all.
"""
import json
import random
import subprocess
import sys
from collections import Counter

BLOCKS, WARPS, JOBS, SLOTS, SCHEDULES = 4, 3, 21, 3, 12
FREE, FULL = 1, 2

# The first statements come before the loop, and the last after it.
PRODUCER = [], [("draw",), ("sync", FREE), ("store", 0, "j"), ("arrive", FULL), ("leave",)], [("sync", FREE)]
CONSUMER = [("arrive", FREE)], [("sync", FULL), ("load", "j", 0), ("arrive", FREE), ("leave",), ("write", "j")], []


def any_statement(rng):
    value = rng.choice(["j", "j", "v", "2", "j % 3", "j + v"])
    return rng.choice([("store", rng.randrange(SLOTS), value), ("load", "v", rng.randrange(SLOTS)),
                       ("load", "v", rng.randrange(SLOTS)), ("set", value), ("write", value), ("write", "v")])


def vary(rng, role):
    """Adds statements anywhere but to the ticket's slot, so that the queue always ends."""
    before, loop, after = map(list, role)
    for _ in range(rng.randrange(4)):
        statement = any_statement(rng)
        if statement[:2] == ("store", 0):
            continue
        if statement[0] != "write" and rng.randrange(2):
            statement = "if", rng.choice([f"j == {rng.randrange(JOBS)}", "j % 4 == 1"]), statement
        loop.insert(rng.randrange(len(loop) + 1), statement)
    return before, loop, after


def text_of(statement, warp):
    match statement:
        case ("if", condition, inner):
            return f"if ({condition}) {{ {text_of(inner, warp)} }}"
        case ("draw",):
            return "if (lane == 0) j = atomicAdd(c, 1); j = __shfl_sync(~0u, j, 0);"
        case ("sync" | "arrive" as kind, barrier):
            return f'asm volatile("bar.{kind} {barrier}, {32 * WARPS};");'
        case ("store", slot, value):
            return f"__syncwarp(); if (lane == 0) s[{slot}] = {value}; __syncwarp();"
        case ("load", variable, slot):
            return f"{variable} = __shfl_sync(~0u, s[{slot}], 0);"
        case ("set", value):
            return f"v = ({value}) % 64;"
        case ("write", value):
            return f"p{warp}[{value} + lane] = 0;"
    return f"if (j >= {JOBS}) break;"


def source_of(roles):
    """Also returns the line of each statement in a loop."""
    lines = ["__global__ void k(int *c, float *p0, float *p1, float *p2) { __shared__ volatile int s[4];",
             "int lane = threadIdx.x % 32, j = 0, v = 1; if (threadIdx.x < 4) s[lane] = 0; __syncthreads();"]
    places = {}
    for warp, (before, loop, after) in enumerate(roles):
        lines += [f"if (threadIdx.x / 32 == {warp}) {{", *(text_of(s, warp) for s in before), "for (;;) {"]
        for index, statement in enumerate(loop):
            lines.append(text_of(statement, warp))
            places[len(lines)] = warp, index
        lines += ["}", *(text_of(s, warp) for s in after), "}"]
    return "\n".join([*lines, "}\n"]), places


class Launch:
    def __init__(self):
        self.counter, self.sectors = 0, Counter()
        self.shared = [[0] * SLOTS for _ in range(BLOCKS)]
        self.arrivals = Counter()

    def execute(self, block, statement, variables, site):
        """Yields while it waits."""
        def value_of(text):
            return eval(text, {}, variables)

        match statement:
            case ("if", condition, inner) if value_of(condition):
                yield from self.execute(block, inner, variables, site)
            case ("draw",):
                variables["j"], self.counter = self.counter, self.counter + 1
            case ("sync" | "arrive" as kind, barrier):
                phase = self.arrivals[block, barrier] // WARPS
                self.arrivals[block, barrier] += 1
                while kind == "sync" and self.arrivals[block, barrier] // WARPS == phase:
                    yield
            case ("store", slot, value):
                self.shared[block][slot] = value_of(value)
            case ("load", variable, slot):
                variables[variable] = self.shared[block][slot]
            case ("set", value):
                variables["v"] = value_of(value) % 64
            case ("write", value):
                self.sectors[site] += len({(value_of(value) + lane) // 8 for lane in range(32)})
        yield

    def run_warp(self, block, warp, role):
        before, loop, after = role
        variables = {"j": 0, "v": 1}
        for statement in before:
            yield from self.execute(block, statement, variables, None)
        index = 0
        while loop[index] != ("leave",) or variables["j"] < JOBS:
            yield from self.execute(block, loop[index], variables, (warp, index))
            index = (index + 1) % len(loop)
        for statement in after:
            yield from self.execute(block, statement, variables, None)


def run_schedule(rng, roles):
    launch = Launch()
    speeds = {launch.run_warp(block, warp, role): rng.choice([1, 3, 10])
              for block in range(BLOCKS) for warp, role in enumerate(roles)}
    while speeds:
        warp = rng.choice(list(speeds))
        if any(next(warp, True) for _ in range(speeds[warp])):
            del speeds[warp]
    return launch.sectors


def count_exact_sites(bankcheck, seed):
    rng = random.Random(seed)
    roles = [vary(rng, role) for role in (PRODUCER, CONSUMER, CONSUMER)]
    source, places = source_of(roles)
    command = [bankcheck, "-", "-f", "json", "--no-compile", "--grid", str(BLOCKS), "--block", str(32 * WARPS)]
    report = json.loads(subprocess.run(command, input=source, text=True, stdout=subprocess.PIPE, check=True).stdout)
    exact = [site for site in report["results"][0]["sites"] if site["array"].startswith("p") and site["exact"]]
    for _ in range(SCHEDULES if exact else 0):
        sectors = run_schedule(rng, roles)
        for site in exact:
            truth = sectors[places[site["line"]]]
            assert site["cost"] == truth, f"seed {seed}: line {site['line']} took {truth} sectors\n{source}"
    return len(exact)


def main(bankcheck, kernels):
    exact = sum(count_exact_sites(bankcheck, seed) for seed in range(int(kernels)))
    print(f"{exact} exact sites in {kernels} kernels")
    assert exact >= int(kernels), "knowing nothing would be sound too"


if __name__ == "__main__":
    main(*sys.argv[1:])
