"""repetitive.py SEED writes a launch whose warps mostly do the same, as real ones do.

Each file comes twice. In the twin, whose name starts with "odd", no line is like another, so the
reader can take no short cut."""
import itertools
import random
import sys

OPCODES = ["LDS", "STS.64", "LDG.E", "STG.E.128", "LDL", "LDG.E.U8"] + ["FFMA", "IMAD.WIDE"] * 4
WIDTHS = {"STS.64": 8, "STG.E.128": 16, "LDG.E.U8": 1}
FULL = (1 << 32) - 1
STEPS = 180


def sometimes(usual, *others):
    return random.choice(others) if random.random() < 0.1 else usual


def instruction(pc):
    """Returns a function that gives the words of one execution."""
    opcode = random.choice(OPCODES)
    width = WIDTHS.get(opcode, 4)
    sources = random.choice([1, 2, 3, 10, 20])
    front = ["1", "R4", opcode, str(sources), *[f"R{100 + i}" for i in range(sources)]]
    masks = [random.choice([FULL, FULL, 0xFFFF]), 0, 1 << 7, random.getrandbits(32)]
    origin = 0x7F << 40 if "G." in opcode else 0
    reach = 10 ** random.randrange(1, 11 if origin else 3)
    lists = [[width * random.randrange(-reach, reach) for _ in range(31)] for _ in range(2)]

    def execute():
        mask = sometimes(*masks)
        start = [f"{pc:04x}", f"{mask:08x}", *front]
        if opcode in OPCODES[-2:]:
            return [*start, "0", sometimes("0", "0", "17") if pc % 3 else "0"]
        base = origin + width * sometimes(3200, random.randrange(3200, 9000), 3200 + 128)
        if pc % 32 and mask in (FULL, 0xFFFF, 0):
            return [*start, str(width), "1", hex(base), str(width * sometimes(1, 2, 32)), "0"]
        deltas = sometimes(*lists)[:max(f"{mask:b}".count("1") - 1, 0)]
        return [*start, str(width), "2", hex(base), *map(str, deltas), "0"]
    return execute


def strided(pc):
    """Like instruction, but its requests are evenly spaced and seldom repeat."""
    opcode = OPCODES[pc // 16 % 6]
    width = WIDTHS.get(opcode, 4)
    origin = 0x7F << 40 if "G." in opcode else 0

    def execute():
        mask = random.choice([FULL, 0xFFFF0, 0xF0F, 1 << random.randrange(32)])
        base = hex(origin + width * random.randrange(1200, 9000))
        stride = str(width * random.randrange(-3, 34))
        addresses = ["2", base] if not mask & (mask - 1) and pc % 32 else ["1", base, stride]
        return [f"{pc:04x}", f"{mask:08x}", "0", opcode, "0", str(width), *addresses, "0"]
    return execute


def accelsim(warps, spell):
    """The grouped file, the raw one, and the grouped one with a prefix as in version 1.2."""
    header = ("-kernel name = k\n-block dim = (64,1,1)\n-binary version = 90\n"
              "-accelsim tracer version = 5\n\n")
    grouped, old = ("".join(
        f"#BEGIN_TB\nthread block = {block},0,0\nwarp = {warp}\ninsts = {len(lines)}\n"
        + "".join(prefix.format(block, warp) + spell(line) for line in lines) + "#END_TB\n"
        for (block, warp), lines in warps.items()) for prefix in ("", "{} 0 0 {} "))
    raw = "".join(f"{block} 0 0 {warp} " + spell(lines[step]) for step in range(STEPS)
                  for (block, warp), lines in warps.items())
    return header + grouped, header + raw, header + old


def table(order, is_odd):
    rng = random.Random(1)
    rows = [{"block": block, "site": site, "seq": seq,
             "thread": hex(thread) if block == 3 else thread,
             "address": rng.choice([str, hex])(4 * rng.randrange(10 ** rng.randrange(1, 5)))}
            for block in range(12) for seq in range(2) for site in ("a", "a" * 20, "b", "b" * 70)
            for thread in range(120) if rng.random() < 0.97]
    return ",".join(order) + ",note\n" + "".join(
        ",".join(str(row[column]) for column in order) + f",{number * is_odd}\n"
        for number, row in enumerate(rows))


def main():
    random.seed(sys.argv[1])
    # The second half is a called function, whose PCs are those of the first.
    program = [instruction(16 * (step % 50)) for step in range(60)] * 2
    program += [strided(0x1000 + 16 * step) for step in range(6)] * 10
    places = random.sample(list(itertools.product(range(40), range(2))), 80)
    warps = {place: [execute() for execute in program] for place in places}
    numbers = itertools.count()
    files = {}
    files["k.traceg"], files["k.trace"], files["l.traceg"] = accelsim(
        warps, lambda words: " ".join(words) + " \n")
    files["odd.k.traceg"], files["odd.k.trace"], files["odd.l.traceg"] = accelsim(
        warps, lambda words: " ".join(words[:4]) + "  " + "  ".join(words[4:]) + f" {next(numbers)} \n")
    for name, order in (("k.csv", ["block", "thread", "site", "seq", "address"]),
                        ("l.csv", ["address", "thread", "seq", "block", "site"])):
        files[name], files["odd." + name] = table(order, False), table(order, True)
    for name, content in files.items():
        with open(name, "w", encoding="ascii") as file:
            file.write(content)


main()
