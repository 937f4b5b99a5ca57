"""Seeded kernels that use a tile in awkward ways give the same output before and after their patch.

usage: random_patches.py BANKCHECK COUNT [FIRST_SEED]

The host runs the threads one after another under ASan, for other arguments, instances and #if arms
than the one launch that bankcheck saw."""
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BATCH = 50
HOST = """
#include <cstdio>
#include <cstdlib>
#include <cstring>
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __align__(n) __attribute__((aligned(n)))
static struct { unsigned x, y; } threadIdx;
struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
static void __syncthreads() {}
template <class T> static T atomicAdd(T *p, T v) { return *p += v; }
static unsigned dynamic_bytes;
static float *dynamic_memory;
static void run(void (*kernel)(float *, int), int count, int size) {
    for (int n = 0; n < 4; n++) {
        static float out[1024];
        dynamic_bytes = size * (count + n);
        dynamic_memory = (float *)calloc(count + n, size);
        for (int trip = 0; trip < 2; trip++)
            for (threadIdx.y = 0; threadIdx.y < 8; threadIdx.y++)
                for (threadIdx.x = 0; threadIdx.x < 32; threadIdx.x++) kernel(out, n);
        unsigned hash = 0, word;
        for (float &value : out) memcpy(&word, &value, 4), hash = hash * 31 + word, value = 0;
        printf("%08x ", hash);
        free(dynamic_memory);
    }
}
"""
HELPERS = {
    "by_value": "template <class V> __device__ float by_value(V v) { return v + 1; }",
    "by_reference": "template <class V> __device__ void by_reference(V &v) { v += 2; }",
    "neighbour": "template <class V> __device__ float neighbour(const V &v) { return (&v)[1]; }",
    "one": "template <class V> __device__ float one(const V *p) { return *p; }",
    "pick": "template <class V> __device__ float pick(const V *p, int i) { return p[i]; }",
    "apply": "template <class F, class V> __device__ float apply(F op, V &v) { return op(v); }",
    "Next": "struct Next { template <class V> __device__ float operator()(V &v) { return (&v)[1]; } };",
    "Same": "struct Same { template <class V> __device__ float operator()(const V &v) { return v; } };",
    "VECTOR": "#define VECTOR(v) (reinterpret_cast<float4 *>(&(v))[0])",
    "TWICE": "#define TWICE(v) ((v) + (&(v))[1])",
    "EITHER": "#if ARM\n#define EITHER(v) (&v)[1]\n#else\n#define EITHER(v) v\n#endif",
}
# E is an element, F one that has a next, V one that starts a vector, S the array's start.
USES = [
    "sum += {E};", "{E} += x;", "sum += by_value({E});", "by_reference({E});", "sum += one(&{E});",
    "atomicAdd(&{E}, (T)1);", "{{ T &r = {E}; r += 3; }}", "sum += x & 1 ? {E} : {F};",
    "for (int i = 0; i < 4; i++) sum += {I};", "sum += AT({y}, {x});",
    "for (int i = 0; i < 4; i++) {{ int v = i + y % 4 * 4; sum += {W}; }}",
    "for (int i = 0; i < 4; i++) {{ int v = y % 4 * 4 + i; sum += {W}; v = 5; sum += {W}; }}",
    "for (int i = 0; i < 4; i++) {{ int v = y % 4 * 4 + i; sum += {W}; {{ float a = 1, i = -1e9f; sum += a * i / 1e9f + {W}; }} }}",
    "for (int i = 0; i < 4; i++) {{ int v = y % 4 * 4 + i; sum += {W} + [=]() {{ return {W}; }}(); }}",
    "{{ int v = 0; for (int i = 0; i < 4; i++) {{ v = y % 4 * 4 + i; sum += {W}; }} sum += {W}; }}",
    "sum += neighbour({F});", "sum += (&{F})[1];", "{{ T *p = &{F}; sum += p[1] + *p; }}",
    "{{ auto p = &{F}; p++; *p += 1; }}", "{{ T &r = {F}; sum += (&r)[1]; }}", "sum += *(&{F} + 1);",
    "sum += TWICE({F});", "sum += EITHER({F});", "sum += pick({S}, x * 3 + y);", "sum += pick(&{F}, 1);",
    "sum += ({S})[x * 5 + n];", "atomicAdd({S} + x * 4, (T)1);", "sum += &{E} - {S};", "sum += &{E} < &{F};",
    "sum += neighbour(x & 1 ? {F} : {F});", "{{ T other[4] = {{1, 2}}, *p = {S}; if (x & 2) p = other; sum += p[1]; }}",
    "{{ T *p = {S}; p += 33; p = p + x; sum += *p++; sum += p[0]; }}", "sum += [&](int i) {{ return {I}; }}(2);",
    "sum += ((unsigned char *)&{F})[5] & 1;", "sum += ((unsigned short *){S})[x * 7] & 3;",
    "sum += apply(Next(), {F});", "sum += apply(Same(), {E});", "{{ Same same; sum += same({E}); }}",
    "{{ auto next = [](T &v) {{ return (&v)[1]; }}; sum += next({F}); }}",
    "{{ auto add = [](T &v) {{ v += 2; }}; add({E}); }}",
]
FLOAT_USES = [
    "sum += ((float4 *)&{V})->w;", "sum += VECTOR({V}).z;", "*(float2 *)&{V} = float2{{1, 2}};",
    "sum += reinterpret_cast<const float4 *>({S})[x].y;", "sum += ((float4 &){V}).w;",
    "{{ float4 *v = (float4 *)&{V}; sum += v->y + v[1].x; }}",
]
DYNAMIC = [
    "extern __shared__ {0} t[];", "extern __shared__ char raw[]; {0} *t = reinterpret_cast<{0} *>(raw);",
    "{0} *t = Shared<{0}>();",
]
SHARED = "template <class V> struct Shared { __device__ operator V *() { extern __shared__ int raw[]; return (V *)raw; } };"
SWIZZLE = "__device__ int turned(int i) { return i ^ ((i >> 3) & 4); }"
GUARDS = ["{}", "{}", "if (n == 2) {{ {} }}", "if (0) {{ {} }}", "\n#if ARM\n{}\n#endif", "if (R != 32) {{ {} }}"]


def kernel(seed):
    """Returns the source, and the instances that the host runs with the type of their elements."""
    rng = random.Random(seed)
    shape = rng.choice(["t[32][32]", "t[R][C]", "t[R * C]", "t[1024]", "t[ROWS][32]", "t[]", "t[]", "t[][32]",
                        "t[32][40]", "t[R][C + 8]", "t[32 * 32]"])
    is_padded, is_swizzled = shape in ("t[32][40]", "t[R][C + 8]"), shape == "t[32 * 32]"
    columns = "C" if "C" in shape else "32"
    element = "T" if rng.random() < 0.3 else "float"
    flat = shape.count("[") == 1

    declaration = rng.choice(DYNAMIC).format(element) if shape == "t[]" else f"__shared__ __align__(16) {element} {shape};"
    declaration = f"extern __shared__ {element} t[][32];" if shape == "t[][32]" else declaration

    def at(row, column):
        if is_swizzled:
            return f"t[turned(({row}) * 32 + {column})]"
        return f"t[({row}) * {columns} + {column}]" if flat else f"t[{row}][{column}]"

    def row():
        return rng.choice(["x % 16", "y", "x / 2", "0", "(x ^ y) & 15"])

    def use():
        plain = rng.random() < 0.5
        text = rng.choice(USES[:12] if plain else USES + (FLOAT_USES if element == "float" else []))
        if not flat and rng.random() < 0.15:
            text = rng.choice(["{{ T *p = t[y]; sum += p[x % 16]; }}", "sum += t[0][x % 16 + 16 * n];",
                               "sum += t[y][x % 16 + 12 * n];", "if (n > 1) t[y][{x} + 32] += x;"])
        return rng.choice(GUARDS).format(text.format(
            E=at(row(), rng.choice(["y", "x % 16", "3"])), F=at(row(), "y"), V=at(row(), "y % 4 * 4"),
            I=at(row(), "y % 4 * 4 + i"), W=at(row(), "v"), S="t" if flat else "(&t[0][0])", x="y", y="x % 16"))

    body = "\n    ".join(use() for _ in range(rng.randint(1, 4)))
    source = "\n".join([
        *(text for name, text in HELPERS.items() if name in body),
        SHARED if "Shared" in declaration else "", SWIZZLE if is_swizzled else "",
        "#if ARM\n#define ROWS 17\n#else\n#define ROWS 32\n#endif",
        f"#define AT(a, b) {at('a', 'b')}",
        "template <int R, int C, class U> __global__ void k(float *out, int n) {",
        f"    typedef {'U' if element == 'T' else 'float'} T;",
        f"    {declaration}",
        "    const int x = threadIdx.x, y = threadIdx.y;\n    float sum = 0;",
        f"    {at('x % 17', 'y + 8 * (n & 1)')} = x + 32 * y;\n    {at('y', f'x % {columns if is_padded else 20}')} += n;",
        f"    __syncthreads();\n    {body}",
        f"    out[y * 32 + x] += sum + {at('x % 16', 'y')} + {at('16', 'x % 20')};\n}}\n"])
    types = {"32, 32, float": "float", "17, 20, double": "double", "19, 28, short": "short"}
    return source, {each: own if element == "T" else "float" for each, own in types.items()}


def patched(bankcheck, folder, source, shared):
    (folder / "k.cu").write_text(source)
    arguments = [word for value in ("R=32", "C=32", "U=float", "n=1") for word in ("--arg", value)]
    done = subprocess.run(
        [bankcheck, "fix", "--patch", "--no-compile", "k.cu", "--block", "32,8", "--grid", "1", "--shared",
         str(shared), *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), source + done.stderr
    assert done.stdout or done.returncode, "neither a patch nor a refusal for\n" + source
    if not done.stdout:
        return None
    subprocess.run(["patch", "-s", "-p0"], cwd=folder, input=done.stdout, text=True, check=True)
    return (folder / "k.cu").read_text()


def for_host(name, source):
    source = re.sub(r"asm\(.*dynamic_smem_size.*", "bytes = dynamic_bytes;", source)
    source = re.sub(r"extern __shared__ (\w+) (\w+)\[\];", r"\1 *const \2 = (\1 *)dynamic_memory;", source)
    source = re.sub(r"extern __shared__ (\w+) t\[\]\[32\];", r"\1 (*const t)[32] = (\1 (*)[32])dynamic_memory;", source)
    macros = set(re.findall(r"#define (\w+)", source))
    return f"namespace {name} {{\n{source}}}\n" + "".join(f"#undef {macro}\n" for macro in macros)


def compare(folder, pairs):
    text, calls = HOST, ""
    for seed, (versions, instances) in pairs.items():
        for side, source in enumerate(versions):
            text += for_host(f"s{seed}_{side}", source)
            calls += "".join(f"run(s{seed}_{side}::k<{each}>, 532, sizeof({element}));"
                             for each, element in instances.items()) + 'puts("");\n'
    (folder / "host.cc").write_text(text + f"int main() {{\n{calls}}}\n")
    for arm in (0, 1):
        subprocess.run(["c++", "-w", "-fsanitize=address", f"-DARM={arm}", "host.cc", "-o", "host"], cwd=folder, check=True)
        lines = subprocess.run([folder / "host"], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
        for (seed, (versions, _)), before, after in zip(pairs.items(), lines[::2], lines[1::2], strict=True):
            assert before == after, f"seed {seed} changes its output:\n{versions[1]}"


def main(bankcheck, count, first=0):
    seeds = range(int(first), int(first) + int(count))
    made = 0
    with tempfile.TemporaryDirectory() as name:
        for start in range(0, len(seeds), BATCH):
            pairs = {}
            for seed in seeds[start:start + BATCH]:
                source, instances = kernel(seed)
                if new := patched(bankcheck, Path(name), source, 4096 + seed % 2 * 4):
                    pairs[seed] = ((source, new), instances)
            compare(Path(name), pairs)
            made += len(pairs)
    print(f"{made} of {len(seeds)} kernels were patched, and give the same output")
    assert made > len(seeds) // 3, "too many were refused for this to test much"


if __name__ == "__main__":
    main(*sys.argv[1:])
