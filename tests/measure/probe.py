"""Measures tile copies and colliding atomics on a GPU, and prints tests/data/sm90-tiles.tsv.

    nvcc -arch=sm_90 -o probe probe.cu && python3 probe.py ./probe

With a second argument, "lines", it prints sm90-lines.tsv: copies whose lines and rows do not line up.
"""
import csv
import random
import subprocess
import sys

OPS = [("copy.ca", 4), ("copy.ca", 8), ("copy.ca", 16), ("copy.cg", 16), ("atomic", 4), ("atomic", 8)]
ALL = 0xFFFFFFFF
rng = random.Random(1)


def tile_row(op):
    size = OPS[op][1]
    width = rng.choice([w for w in (16, 32, 64, 64, 128, 128, 256, 512) if size <= w <= 32 * size])
    layout = rng.choice(["contiguous", "padded", "swizzled"])
    pitch = width + (rng.choice([size, 16, 32]) if layout == "padded" else 0)
    global_pitch = rng.choice([width, 512, 800, 1024, 1440, 2048, 4096, 8192, 8192 + 64])
    start = rng.randrange(64) * 256 + rng.randrange(4) * width
    first = rng.randrange(4) * 32 * size // width
    places = [divmod(lane * size, width) for lane in range(32)]
    shared = [(first + row) * pitch + column for row, column in places]
    if layout == "swizzled":
        shared = [a ^ (a >> 7 & min(width // 16, 8) - 1) << 4 for a in shared]
    edge = (1 << rng.randrange(1, 32)) - 1
    mask, zero_filled = rng.choice([(ALL, 0)] * 4 + [(edge, 0), (ALL, ALL ^ edge), (ALL, ALL), (ALL, 0xCCCCCCCC)])
    return layout, op, mask, zero_filled, shared, [start + row * global_pitch + column for row, column in places]


def atomic_row(op):
    pattern = rng.choice(["distinct", "random", "runs", "cycle"])
    choices = rng.choice([32, 64, 256, 4096])
    group, stride = rng.choice([2, 4, 8, 16, 32]), rng.choice([1, 1, 2, 8, 33])
    index = {
        "distinct": rng.sample(range(choices), 32),
        "random": [rng.randrange(choices) for _ in range(32)],
        "runs": [lane // group * stride for lane in range(32)],
        "cycle": [lane % group * stride for lane in range(32)],
    }[pattern]
    return pattern, op, ALL, 0, [0] * 32, [i * OPS[op][1] for i in index]


def shuffled_row():
    """Whole sectors of a few lines, which go to any pieces of a few rows."""
    run = rng.choice([1, 2, 4, 4])
    pitch = rng.choice([32 * run, 128, 160, 800, 4096])
    start = rng.randrange(256) * 32
    sectors = [start + k // run * pitch + k % run * 32 for k in range(16)]
    pieces = list(range(first := rng.randrange(64), first + rng.choice([16, 16, 16, 24])))
    for at in range(0, len(pieces), width := rng.choice([1, 4, 4, 8, 16])):
        pieces[at:at + width] = rng.sample(pieces[at:at + width], len(pieces[at:at + width]))
    flips = rng.choice([0, ALL, rng.getrandbits(32)])
    shared = [pieces[lane // 2] * 32 + 16 * (lane % 2 ^ flips >> lane // 2 & 1) for lane in range(32)]
    some = sum(3 << 2 * k for k in range(16) if rng.random() < 0.6) or 3
    mask, zero_filled = rng.choice([(ALL, 0), (ALL, 0), (some, 0), (ALL, some), (ALL, rng.getrandbits(32))])
    return "shuffled", 3, mask, zero_filled, shared, [sectors[lane // 2] + lane % 2 * 16 for lane in range(32)]


def run_row(op):
    """Consecutive bytes from any start."""
    size = OPS[op][1]
    start, first = rng.randrange((1 << 23) // size), rng.randrange(256)
    return "run", op, ALL, 0, [(first + k) * size for k in range(32)], [(start + k) * size for k in range(32)]


def count(rows, metric):
    text = "".join(" ".join(map(str, [*row[1:4], *row[4], *row[5]])) + "\n" for row in rows)
    command = ["ncu", "--csv", "--clock-control", "none", "--cache-control", "none", "--metrics", metric, sys.argv[1]]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    table = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    return [int(float(line["Metric Value"].replace(",", ""))) for line in table]


def main():
    if sys.argv[2:] == ["lines"]:
        rows = [shuffled_row() for _ in range(260)] + [run_row(op) for op in (0, 0, 1, 2) for _ in range(60)]
    else:
        rows = [tile_row(op) for op in (0, 1, 2, 3, 3) for _ in range(100)]
        rows += [atomic_row(op) for op in (4, 4, 5) for _ in range(80)]
    idle = [("", op, 0, 0, [0] * 32, [0] * 32) for op in range(len(OPS))]
    wavefronts = count(idle + rows, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum")
    sectors = count(rows, "l1tex__t_sectors_pipe_lsu.sum")
    source_page = count(rows[:500], "memory_l1_wavefronts_shared") + ["-"] * len(rows)
    print("op\tbytes\tmask\tzero_filled\tpattern\twavefronts\tsectors\tsource_page\tshared_addresses\tglobal_addresses")
    for i, (pattern, op, mask, zero_filled, shared, addresses) in enumerate(rows):
        # The compiler puts three idle loads before a copy. The counter does not see .cg copies.
        own = wavefronts[len(idle) + i] - wavefronts[op] - 3 if op < 3 else "-"
        print(*OPS[op], f"{mask:#010x}", f"{zero_filled:#010x}", pattern, own, sectors[i], source_page[i],
              " ".join(map(str, shared)), " ".join(map(str, addresses)), sep="\t")


main()
