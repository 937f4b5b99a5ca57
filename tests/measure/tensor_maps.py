"""Encodes random tensor maps on a GPU, and prints tests/data/sm90-tensor-maps.tsv.

The bytes of a box are those of the driver's documentation: each extent over its stride, rounded up.
"""
import ctypes
import math
import random

from cuda.bindings import driver as cuda

SIZES = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4]  # by CUtensorMapDataType


def encode(rng: random.Random, address: int) -> str | None:
    kind, rank = rng.randrange(len(SIZES)), rng.randint(1, 5)
    box = [16 // SIZES[kind] * rng.randint(1, 8)] + [rng.choice([1, 2, 3, 7, 16, 200]) for _ in range(rank - 1)]
    steps = [rng.choice([1, 1, 1, 2, 3, 8]) for _ in range(rank)]
    interleave = rng.choice([0] * 8 + [1, 2])
    status, encoded = cuda.cuTensorMapEncodeTiled(
        cuda.CUtensorMapDataType(kind), rank, address, [cuda.cuuint64_t(256)] * rank,
        [cuda.cuuint64_t(2048 << 8 * k) for k in range(rank - 1)], [*map(cuda.cuuint32_t, box)],
        [*map(cuda.cuuint32_t, steps)], cuda.CUtensorMapInterleave(interleave),
        cuda.CUtensorMapSwizzle(rng.randrange(4)), cuda.CUtensorMapL2promotion(rng.randrange(4)),
        cuda.CUtensorMapFloatOOBfill(0))
    if int(status):
        return None
    size = SIZES[kind] * box[0] * math.prod(-(-extent // step) for extent, step in zip(box[1:], steps[1:], strict=True))
    fields = [rank, kind, interleave, ",".join(map(str, box)), ",".join(map(str, steps)), size]
    return "\t".join(map(str, [*fields, ctypes.string_at(encoded.getPtr(), 64).hex()]))


def main() -> None:
    cuda.cuInit(0)
    cuda.cuCtxSetCurrent(cuda.cuDevicePrimaryCtxRetain(0)[1])
    rng, address = random.Random(1), int(cuda.cuMemAlloc(1 << 20)[1])
    print("rank\ttype\tinterleave\tbox\tsteps\tbytes\tmap")
    print(*[row for row in (encode(rng, address) for _ in range(400)) if row][:100], sep="\n")


main()
