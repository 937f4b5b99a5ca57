"""Checks `fix --patch` on a GPU, with CuPy and Nsight Compute. In a copy of this folder:

    python3 patched.py prepare BANKCHECK    # needs no GPU; writes patched.cu and predicted.json
    python3 patched.py measure
"""
import csv
import json
import subprocess
import sys

N = 4096
LAUNCHES = {
    "transpose32": ((128, 128), (32, 8)),
    "transpose_double": ((128, 128), (32, 32)),
    "transpose16": ((256, 256), (16, 16)),
    "vector_tile": ((16384,), (256,)),
}
VERSIONS = ("tiles.cu", "patched.cu")


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def prepare(bankcheck):
    with open("launches.json", "w") as file:
        json.dump([dict(kernel=k, grid=g, block=b, args=dict(n=N)) for k, (g, b) in LAUNCHES.items()], file)
    fix = (bankcheck, "fix", "--launches", "launches.json", VERSIONS[0])
    output_of("patch", "-p0", "-o", VERSIONS[1], input=output_of(*fix, "--patch", "--no-compile"))
    with open("predicted.json", "w") as file:
        json.dump({r["kernel"]: r["fixes"][0]["candidates"][0] for r in json.loads(output_of(*fix))["results"]}, file)


def launch_all(repeats):
    import cupy

    source = cupy.random.default_rng(1).random(2 * N * N, dtype=cupy.float32)
    for kernel, (grid, block) in LAUNCHES.items():
        outputs, times = [], []
        for version in VERSIONS:
            function = cupy.RawModule(code=open(version).read(), backend="nvcc").get_function(kernel)
            outputs.append(cupy.zeros_like(source))
            events = [cupy.cuda.Event() for _ in range(repeats + 1)]
            events[0].record()
            for event in events[1:]:
                function(grid, block, (outputs[-1], source, cupy.int32(N)))
                event.record()
            events[-1].synchronize()
            times.append(1000 * min(map(cupy.cuda.get_elapsed_time, events, events[1:])))
        assert outputs[0].any() and cupy.array_equal(*outputs), kernel
        yield times


def counts(metric):
    command = ("ncu", "--csv", "--clock-control", "none", "-k", "regex:transpose|vector_tile", "--metrics", metric)
    rows = csv.DictReader(line for line in output_of(*command, sys.executable, __file__, "once").splitlines() if line.startswith('"'))
    values = [int(float(row["Metric Value"].replace(",", ""))) for row in rows]
    return list(zip(values[::2], values[1::2]))


def measure():
    predicted = json.load(open("predicted.json"))
    metrics = ["memory_l1_wavefronts_shared"] + [f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum" for op in ("ld", "st")]
    for kernel, times, page, loads, stores in zip(LAUNCHES, list(launch_all(50)), *map(counts, metrics)):
        fix = predicted[kernel]
        print(kernel, fix["code"], "predicted", (fix["cost_before"], fix["cost_after"]), "source page", page,
              "counters", (loads[0] + stores[0], loads[1] + stores[1]), "microseconds", [round(t, 1) for t in times])


{"prepare": prepare, "measure": measure, "once": lambda: list(launch_all(1))}[sys.argv[1]](*sys.argv[2:])
