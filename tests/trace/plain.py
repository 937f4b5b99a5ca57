"""A plain, slow reader of Accel-Sim and NVBit traces, with sm_90's rules as first written down.

plain.py TRACE... reads bankcheck's report on standard input, and fails if its totals differ."""
import collections
import json
import lzma
import re
import sys

KINDS = {"LDS": "shared load", "STS": "shared store", "LDSM": "shared load",
         "STSM": "shared store", "ATOMS": "shared atomic", "LDG": "global load",
         "STG": "global store", "ATOMG": "global atomic", "RED": "global atomic",
         "LDL": "local load", "STL": "local store", "LDGSTS": "global copy"}
WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}


def wavefronts(lanes, width, name):
    phase = 32 if width <= 4 else 128 // width
    if name == "LDS" and width > 4 and any(
            all(lanes.get(lane ^ bit, address) == address for lane, address in lanes.items())
            for bit in (1, 2)):
        phase *= 2
    total = 0
    for first in range(0, 32, phase):
        words = [word for lane, address in lanes.items() if first <= lane < first + phase
                 for word in range(address // 4, (address + width + 3) // 4)]
        banks = collections.Counter(w % 32 for w in (words if name == "ATOMS" else set(words)))
        total += max(banks.values(), default=0)
    return total


def add(totals, opcode, lanes):
    """Counts a request; `lanes` maps each active lane to its address."""
    name, *modifiers = opcode.split(".")
    if name not in KINDS or not lanes:
        return
    width = max([WIDTHS.get(modifier, 0) for modifier in modifiers] + [0]) or 4
    if name in ("LDSM", "STSM"):
        width, rows = 16, {"2": 16, "4": 32}.get(modifiers[-1], 8)
        lanes = {lane: address for lane, address in lanes.items() if lane < rows}
    total = totals.setdefault(KINDS[name], {"requests": 0, "cost": 0})
    total["requests"] += 1
    if KINDS[name].startswith("shared"):
        total["cost"] += wavefronts(lanes, width, name)
    elif name in ("LDG", "STG"):
        total["cost"] += len({address // 32 for address in lanes.values()})
    else:
        total["cost"] = None  # the models' own tests cover these


def read_accelsim(text, totals):
    is_old = "-nvbit version = 1.4\n" in text
    for line in text.splitlines():
        found = re.match(r"[0-9a-f ]*?\b([0-9a-f]{8}) (\d+) ([A-Z].*)", line)
        if not found or not int(found[1], 16):
            continue
        active = [lane for lane in range(32) if int(found[1], 16) >> lane & 1]
        opcode, sources, *words = found[3].split()[int(found[2]):]
        if opcode.split(".")[0] not in KINDS:
            continue
        _, mode, base, *rest = words[int(sources):]
        addresses = [int(base, 16)]
        for k in range(1, len(rest) + 1 if is_old and mode != "1" else len(active)):
            addresses.append(int(rest[k - 1], 16) if mode == "0" else
                             addresses[-1] + int(rest[0 if mode == "1" else k - 1]))
        if len(addresses) > len(active):
            addresses = [addresses[lane] for lane in active]
        if opcode.startswith("LDGSTS") and addresses[0] < 1 << 32:
            continue
        add(totals, opcode, dict(zip(active, addresses)))


def read_nvbit(text, totals):
    for opcode, numbers in re.findall(r" - ([A-Z][\w.]*) - ((?:0x[0-9a-f]{16} ){32})", text):
        lanes = {lane: int(n, 16) for lane, n in enumerate(numbers.split()) if int(n, 16)}
        if not opcode.startswith("LDGSTS") or max(lanes.values(), default=0) >> 32:
            add(totals, opcode, lanes or {0: 0})


def check(totals, report):
    """An inexact site must have bounds, and the plain figure must lie within their sum."""
    got = collections.defaultdict(lambda: [0, 0, 0])
    for site in (site for result in report["results"] for site in result["sites"]):
        heading = re.sub(r"[._].*", "", site["op"]).replace("ldmatrix", "load")
        bounds = site.get("bounds") or {"min": site["cost"], "max": site["cost"]}
        sums = got[site["space"] + " " + heading.replace("stmatrix", "store")]
        for i, figure in enumerate((site["requests"], bounds["min"], bounds["max"])):
            sums[i] += figure
    got.pop("shared copy", None)
    assert totals and set(got) == set(totals), (sorted(got), sorted(totals))
    for kind, total in totals.items():
        requests, least, most = got[kind]
        assert requests == total["requests"], (kind, got[kind], total)
        assert total["cost"] is None or least <= total["cost"] <= most, (kind, got[kind], total)


def main():
    totals = {}
    for path in sys.argv[1:]:
        with (lzma.open if path.endswith(".xz") else open)(path, "rb") as file:
            text = file.read().decode("latin-1")
        (read_accelsim if text.startswith("-kernel") else read_nvbit)(text, totals)
    check(totals, json.load(sys.stdin))


if __name__ == "__main__":
    main()
