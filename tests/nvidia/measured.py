"""Holds bankcheck's counts to a profiler's, instruction by instruction.

usage: measured.py BANKCHECK FOLDER [NAME]...

FOLDER has launches.json, pinned.tsv, and for each launch NAME.tsv and either NAME.cubin or NAME.sass.xz.
"""
import csv
import json
import lzma
import subprocess
import sys
from pathlib import Path

CLAIMED_EXACT = 3066
COLUMNS = {"shared": "shared_wavefronts", "global": "global_sectors", "local": "local_sectors"}


def launch_options(launch):
    options = ["--grid", ",".join(map(str, launch["grid"]))]
    options += ["--block", ",".join(map(str, launch["block"]))]
    options += ["--shared", str(launch["dynamic_shared"]), "--kernel", launch["kernel"]]
    for arg in launch["args"]:
        options += ["--arg", f"{arg['index']}={arg['value']}"]
    return options


def analyse(bankcheck, path, launch, *more):
    packed = path.suffix == ".xz"
    command = [bankcheck, "-f", "json", "-" if packed else str(path), *launch_options(launch), *more]
    text = lzma.decompress(path.read_bytes()) if packed else b""
    output = subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output)["results"][0]


def site_fault(site, row, may_be_inexact):
    """What is wrong with a site, or None."""
    measured = int(row[COLUMNS[site["space"]]])
    executed = int(row["warp_instructions"])
    if site["exact"]:
        if site["requests"] > executed:
            return f"{site['requests']} requests from {executed} instructions"
        return None if site["cost"] == measured else f"{site['cost']}, measured {measured}"
    if not may_be_inexact:
        return f"not exact: {site['reason']}"
    low, high = site["per_request"]["min"], site["per_request"]["max"]
    bounds = site.get("bounds", {"min": 0, "max": high * executed})
    if not (low <= high and bounds["min"] <= measured <= bounds["max"]):
        return f"{measured} is outside {bounds}"
    return None


def site_faults(result, rows, pins):
    sites = {(int(s["pc"], 16), s["space"]): s for s in result["sites"]}
    for pc, row in rows.items():
        for space, column in COLUMNS.items():
            site, label = sites.get((pc, space)), f"{pc:04x}{space[0]}"
            if site and (fault := site_fault(site, row, label in pins["inexact"].split())):
                yield f"{label} {row['opcode']}: {fault}"
            elif not site and int(row[column]) and label not in pins["absent"].split():
                yield f"{label} {row['opcode']}: missing, measured {row[column]}"
    if count_exact(result) < int(pins["exact_sites"]):
        yield f"{count_exact(result)} exact sites, not {pins['exact_sites']}"


def branch_faults(result, rows, pins):
    counted = [b for b in result["branches"] if None not in (b["executions"], b["divergent"])]
    for branch in counted:
        row = rows[int(branch["pc"], 16)]
        got = (branch["executions"], branch["divergent"])
        if branch["kind"] == "switch":  # the profiler counts each further way
            got = (got[0], branch["paths"] - got[0])
        wanted = (int(row["warp_instructions"]), int(row["divergent_branches"]))
        if got != wanted:
            yield f"{branch['pc']} {row['opcode']}: executed and divergent {got}, measured {wanted}"
    if len(counted) < int(pins["counted_branches"]):
        yield f"{len(counted)} counted branches, not {pins['counted_branches']}"


def count_exact(result):
    return sum(site["exact"] for site in result["sites"])


def read_table(path):
    with open(path, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def main(bankcheck, folder, *names):
    folder, failed, exact = Path(folder), False, 0
    pinned = {row["launch"]: row for row in read_table(folder / "pinned.tsv")}
    for launch in json.loads((folder / "launches.json").read_text()):
        name = launch["name"]
        if names and name not in names:
            continue
        rows = {int(row["offset"], 16): row for row in read_table(folder / f"{name}.tsv")}
        cubin = folder / launch.get("cubin", f"{name}.cubin")
        listing = cubin.with_suffix(".sass.xz")
        result = analyse(bankcheck, listing if listing.exists() else cubin, launch)
        faults = [*site_faults(result, rows, pinned[name]), *branch_faults(result, rows, pinned[name])]
        print(f"{name}: {count_exact(result)} of {len(result['sites'])} sites exact, {len(faults)} faults")
        print(*(f"    {fault}\n" for fault in faults[:8]), sep="", end="")
        failed |= bool(faults)
        exact += count_exact(result)
    print(f"{exact} sites exact; docs/binaries.md claims {CLAIMED_EXACT}")
    return failed or (not names and exact < CLAIMED_EXACT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
