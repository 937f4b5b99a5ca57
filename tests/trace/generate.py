"""generate.py SEED BLOCKS writes one random launch into the current folder, in every format."""
import json
import random
import struct
import sys

# Opcode, our space and operation, and bytes.
PROGRAM = [("LDS.U", "shared load", 4), ("MOV", None, 0), ("LDS.64", "shared load", 8),
           ("STS.128", "shared store", 16), ("LDG.E.S16", "global load", 2), ("FFMA", None, 0),
           ("LDGSTS.E.BYPASS.128", "shared copy.cg", 16), ("STG.E.64", "global store", 8),
           ("LDSM.16.M88.2", "shared ldmatrix.x2", 16), ("ATOMS.ADD", "shared atomic", 4)]
WARPS, TRIPS, FULL = 3, 4, list(range(32))


def addresses(lanes, base, width):
    stride = random.choice([1, 1, 2, -3, 33, None])
    start = random.randrange(200, 300)
    return [base + width * (start + k * stride if stride else random.randrange(1, 600))
            for k in range(len(lanes))]


def run_warp():
    """Each executed instruction as (index, active lanes, an address list per memory operand)."""
    executed = []
    for index, (opcode, kind, width) in list(enumerate(PROGRAM)) * TRIPS:
        lanes = random.choice([FULL, FULL, FULL[4:20], sorted(random.sample(FULL, 9)), []])
        lanes = FULL if "LDSM" in opcode else lanes
        bases = [] if not kind else [0, 0x7F << 40] if "copy" in kind else \
            [0] if "shared" in kind else [0x7F << 40]
        executed.append((index, lanes, [addresses(lanes, base, width) for base in bases]))
    return executed


def accelsim_lines(index, lanes, operands):
    opcode, _, width = PROGRAM[index]
    start = f"{16 * index:04x} {sum(1 << lane for lane in lanes):08x} 1 R4 {opcode} 1 R2"
    for listed in operands or [None]:
        deltas = [b - a for a, b in zip(listed or [], (listed or [])[1:])]
        if listed is None:
            yield f"{start} 0 0 "
        elif not listed:
            yield f"{start} {width} 1 0x0 0 0 "
        elif len(set(deltas)) == 1 and lanes[-1] - lanes[0] == len(deltas):
            yield f"{start} {width} 1 {listed[0]:#x} {deltas[0]} 0 "
        elif index % 4:
            yield f"{start} {width} 2 {listed[0]:#x} {' '.join(map(str, deltas))} 0 "
        else:
            yield f"{start} {width} 0 {' '.join(f'0x{a:016x}' for a in listed)} 0 "


def interleaved(warps, lines_of):
    """The lines of all warps, shuffled but each warp's in order."""
    queues = {key: [line for step in steps for line in lines_of(*key, *step)][::-1]
              for key, steps in warps.items()}
    keys = sorted((key for key, queue in queues.items() for _ in queue),
                  key=lambda key: key[0] // 8 + random.random())
    return "".join(queues[key].pop() + "\n" for key in keys)


def by_lane(lanes, listed, absent):
    return [dict(zip(lanes, listed)).get(lane, absent) for lane in FULL]


def raw_lines(block, warp, *step):
    return [f"{block} 0 0 {warp} {line}" for line in accelsim_lines(*step)]


def nvbit_lines(block, warp, index, lanes, operands):
    return [f"MEMTRACE: CTX 0x0000560000000010 - grid_launch_id 0 - CTA {block},0,0 - warp {warp}"
            f" - {PROGRAM[index][0]} - " + "".join(f"0x{a:016x} " for a in by_lane(lanes, each, 0))
            for each in operands if lanes]


def cutracer_lines(block, warp, index, lanes, operands):
    return [json.dumps({"active_mask": hex(sum(1 << lane for lane in lanes)),
                        "addrs": by_lane(lanes, each, 0), "cta": [block, 0, 0], "opcode_id": index,
                        "pc": hex(16 * index), "type": kind, "warp": block * WARPS + warp},
                       separators=(",", ":"))
            for kind in ("mem_addr_trace", "mem_value_trace") for each in operands]


def our_lines(_block, _warp, index, lanes, operands):
    sides = [" ".join(map(str, by_lane(lanes, each, "-"))) for each in operands]
    return [f"i{index}: {PROGRAM[index][1]} {PROGRAM[index][2]} " + " <- ".join(sides)] * bool(sides)


def our_rows(warps):
    rows = [f"{block},{32 * warp + lane},i{index},{PROGRAM[index][1].replace(' ', ',')},"
            f"{PROGRAM[index][2]},{seq},{address}\n"
            for (block, warp), steps in warps.items()
            for seq, (index, lanes, operands) in enumerate(steps) if len(operands) == 1
            for lane, address in zip(lanes, operands[0])]
    random.shuffle(rows)
    return "block,thread,site,space,op,bytes,seq,address\n" + "".join(rows)


def stored_frame(text):
    """A zstd frame with one uncompressed block."""
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(text)) + \
        struct.pack("<I", len(text) << 3 | 1)[:3] + text.encode()


def tracez(header, blocks):
    data, index = bytearray(header.encode() + struct.pack("<BII", 0, 0, 16)), b""
    for block, warps in enumerate(blocks):
        index += struct.pack("<11I", block, *[0] * 9, len(warps))
        for lines in warps:
            chunks = [lines[i:i + 16] for i in range(0, len(lines), 16)]
            index += struct.pack(f"<IIQ{len(chunks)}I", len(lines), len(chunks), len(data),
                                 *map(len, chunks))
            data += struct.pack("<II", len(lines), len(chunks))
            for frame in (stored_frame("\n".join(chunk)) for chunk in chunks):
                data += struct.pack("<I", len(frame)) + frame
    return data + struct.pack("<I", len(blocks)) + index + struct.pack("<Q", len(data))


def grouped(blocks):
    return "".join(
        f"#BEGIN_TB\n\nthread block = {block},0,0\n" + "".join(
            f"\nwarp = {warp}\ninsts = {len(lines)}\n" + "".join(line + "\n" for line in lines)
            for warp, lines in enumerate(warps)) + "\n#END_TB\n\n"
        for block, warps in enumerate(blocks))


def main():
    random.seed(sys.argv[1])
    count = int(sys.argv[2])
    warps = {(block, warp): run_warp() for block in range(count) for warp in range(WARPS)}
    blocks = [[[line for step in warps[block, warp] for line in accelsim_lines(*step)]
               for warp in range(WARPS)] for block in range(count)]
    header = (f"-kernel name = _Z1kPf\n-kernel id = 1\n-grid dim = ({count},1,1)\n"
              f"-block dim = ({32 * WARPS},1,1)\n-binary version = 90\n-nvbit version = 1.7.4\n"
              "-accelsim tracer version = 5\n\n#traces format = PC mask\n\n")
    launch = ("MEMTRACE: CTX 0x0000560000000010 - LAUNCH - Kernel pc 0x0 - Kernel name k(float*) - "
              f"grid launch id 0 - grid size {count},1,1 - block size {32 * WARPS},1,1\n")
    metadata = {"block": [32 * WARPS, 1, 1], "grid": [count, 1, 1], "mangled_name": "_Z1kPf",
                "instructions": {i: {"sass": f"@!P0 {step[0]} R0, [R2] ;"}
                                 for i, step in enumerate(PROGRAM)},
                "sm_family": 90, "type": "kernel_metadata"}
    files = {"k.trace": header + interleaved(warps, raw_lines),
             "k.traceg": header + grouped(blocks),
             "k.tracez": tracez(header, blocks),
             "k.log": launch + interleaved(warps, nvbit_lines),
             "k.ndjson": json.dumps(metadata) + "\n" + interleaved(warps, cutracer_lines),
             "k.txt": interleaved(warps, our_lines),
             "k.csv": our_rows(warps)}
    for name, content in files.items():
        with open(name, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)


main()
