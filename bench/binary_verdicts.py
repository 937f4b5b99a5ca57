"""The verdicts on a library with no launch given: binary_verdicts.py BANKCHECK FILE [OPTION]..."""
import collections
import csv
import subprocess
import sys

counts = collections.Counter()
with subprocess.Popen([sys.argv[1], "-f", "csv", *sys.argv[2:]], stdout=subprocess.PIPE, text=True) as run:
    for site in csv.DictReader(run.stdout):
        counts[site["space"], site["verdict"]] += 1
for space in sorted({space for space, _ in counts}):
    found = {verdict: counts[space, verdict] for verdict in ("clean", "proven", "possible")}
    total = sum(found.values())
    print(f"{space:9} {total:7} sites:", ", ".join(f"{100 * n / total:.1f}% {v}" for v, n in found.items()))
sys.exit(run.returncode)
