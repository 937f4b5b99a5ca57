"""Holds bankcheck's counts to a profiler's, instruction by instruction.

usage: measured.py BANKCHECK FOLDER [NAME]...

FOLDER has launches.json, and for each launch NAME.tsv and either NAME.cubin or NAME.sass.xz.
"""
import csv
import json
import lzma
import subprocess
import sys
import time
from pathlib import Path

BARRIERS = ("SYNCS", "ARRIVES")  # they live in shared memory, but are no requests
FREE_CHOICE = ("hardware", "scheduler")  # in the reasons that no launch could settle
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


def site_fault(site, row, launch):
    """What is wrong with a site, or None."""
    measured = int(row[COLUMNS[site["space"]]])
    if not site["exact"]:
        if not launch["data_dependent"] and not any(word in site["reason"] for word in FREE_CHOICE):
            return f"not exact: {site['reason']}"
        low, high = site["per_request"]["min"], site["per_request"]["max"]
        bounds = site.get("bounds", {"min": 0, "max": high * int(row["warp_instructions"])})
        if not (low <= high and bounds["min"] <= measured <= bounds["max"]):
            return f"{measured} is outside {bounds}"
    elif site["requests"] > int(row["warp_instructions"]):
        return f"{site['requests']} requests from {row['warp_instructions']} instructions"
    elif site["cost"] != measured and not follows_other_rule(site, launch):
        return f"{site['cost']}, measured {measured}"
    return None


def follows_other_rule(site, launch):
    """The profiler's source page is itself a model, and for these the hardware's counters differ."""
    return (site["op"].startswith("copy") or (site["space"], site["op"]) == ("global", "atomic")
            or site["pc"] in launch.get("source_page_differs", []))


def faults(result, rows, launch):
    sites = {(int(s["pc"], 16), s["space"]): s for s in result["sites"]}
    skipped = {int(item["pc"], 16) for item in result["not_analysed"]}
    # A warp that has come apart may run the slow copy of a shuffle, with the code around it.
    is_loose = any("scheduler" in site.get("reason", "") for site in result["sites"])
    for pc, row in rows.items():
        for space, column in COLUMNS.items():
            site = sites.get((pc, space))
            if site and (fault := site_fault(site, row, launch)):
                yield f"{pc:04x} {row['opcode']} {space}: {fault}"
            elif not site and int(row[column]) and not is_loose and pc not in skipped and not row["opcode"].startswith(BARRIERS) :
                yield f"{pc:04x} {row['opcode']} {space}: missing, measured {row[column]}"
    for branch in result["branches"]:
        row = rows[int(branch["pc"], 16)]
        got = (branch["executions"], branch["divergent"])
        if branch["kind"] == "switch" and None not in got:  # the profiler counts each further way
            got = (got[0], branch["paths"] - got[0])
        wanted = (int(row["warp_instructions"]), int(row["divergent_branches"]))
        if None not in got and got != wanted:
            yield f"{branch['pc']} {row['opcode']}: executed and divergent {got}, measured {wanted}"


def main(bankcheck, folder, *names):
    folder, failed = Path(folder), False
    for launch in json.loads((folder / "launches.json").read_text()):
        name = launch["name"]
        if names and name not in names:
            continue
        with open(folder / f"{name}.tsv", newline="") as table:
            rows = {int(r["offset"], 16): r for r in csv.DictReader(table, delimiter="\t")}
        cubin = folder / launch.get("cubin", f"{name}.cubin")
        listing = cubin.with_suffix(".sass.xz")
        start = time.monotonic()
        result = analyse(bankcheck, listing if listing.exists() else cubin, launch)
        found = list(faults(result, rows, launch))
        exact = sum(site["exact"] for site in result["sites"])
        print(f"{name}: {exact} of {len(result['sites'])} sites exact, {len(found)} faults, "
              f"{1000 * (time.monotonic() - start):.0f} ms")
        print(*(f"    {fault}\n" for fault in found[:8]), sep="", end="")
        failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
