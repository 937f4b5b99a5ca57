"""Times launches of compiled kernels: binary.py BANKCHECK FOLDER. Times are processor time, with nvdisasm's."""
import json
import lzma
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from architectures import compiled
from measured import launch_options


def milliseconds(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main(bankcheck, folder, scratch):
    own_times, ratios = [], []
    print(f"{'kernel':22} {'on a listing':>12} {'on a cubin':>12} {'nvdisasm':>12} {'ratio':>6}")
    for launch in json.loads((folder / "launches.json").read_text()):
        if launch["name"].startswith("flow"):  # they share one long listing
            continue
        stem = Path(launch.get("cubin", launch["name"])).stem
        listing = scratch / "listing"
        listing.write_bytes(lzma.decompress((folder / f"{stem}.sass.xz").read_bytes()))
        command = [bankcheck, "-j1", "-f", "json", *launch_options(launch)]
        own_times.append(milliseconds([*command, listing]))
        print(f"{launch['name']:22} {own_times[-1]:9.0f} ms", end="")
        if (folder / f"{launch['name']}.cu").exists():
            cubin = compiled(folder, stem, 90, scratch)
            whole, alone = milliseconds([*command, cubin]), milliseconds(["nvdisasm", cubin])
            ratios.append(whole / alone)
            print(f" {whole:9.0f} ms {alone:9.0f} ms {ratios[-1]:6.2f}", end="")
        print(flush=True)
    print(f"own time: median {statistics.median(own_times):.0f} ms, most {max(own_times):.0f} ms; "
          f"against nvdisasm: median {statistics.median(ratios):.2f}, most {max(ratios):.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(sys.argv[1], Path(sys.argv[2]), Path(directory))
