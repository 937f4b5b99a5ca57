"""Prints a kernel with a wgmma of each kind: types, widths, A in registers, sparsity and swizzles."""

KINDS = [("f32.f16.f16", 16, ", 1, 1", 2), ("f16.f16.f16", 16, ", 1, 1", 4), ("f32.tf32.tf32", 8, ", 1, 1", 2),
         ("f32.e4m3.e4m3", 32, ", 1, 1", 2), ("s32.s8.s8", 32, "", 2), ("s32.b1.b1.and.popc", 256, "", 2)]
# The layout, and the offsets of the leading and the strided dimension in units of 16 bytes.
DESCRIPTORS = [(0, 8, 16), (0, 9, 19), (0, 0, 0), (1, 1, 64), (2, 1, 32), (3, 1, 16)]


def product(types, depth, scales, per_register, columns, has_a, sparse, descriptor, transposed=0):
    count = columns // per_register
    layout, leading, strided = descriptor
    a = f"%{count}" if has_a else f"{{%{count + 1}, %{count + 1}, %{count + 1}, %{count + 1}}}"
    tail = (f", {transposed}" * (1 + has_a)) if "f16.f16" in types else ""
    text = (f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n{columns}k{depth << sparse}.{types} "
            f"{{{', '.join(f'%{k}' for k in range(count))}}}, {a}, %{count}"
            f"{f', %{count + 1}, 0' * sparse}, 1{scales}{tail};")
    kind, name = ("f", "f") if types.startswith("f32") else ("r", "d")
    results = ", ".join(f'"+{kind}"({name}[{k}])' for k in range(count))
    print('    asm volatile("wgmma.fence.sync.aligned;");')
    print(f'    asm volatile("{text}" : {results} : "l"(at + {layout << 62 | strided << 32 | leading << 16}ul), "r"(x));')
    print('    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");')


print('extern "C" __global__ void wgmma(float *out, int x)\n{\n    __shared__ __align__(1024) char tile[40960];')
print("    const unsigned long at = __cvta_generic_to_shared(tile) >> 4;\n    float f[128] = {};\n    int d[128] = {};")
for kind in KINDS:
    for columns in (8, 24, 64, 256):
        for has_a in (True, False):
            for sparse in (0, 1)[:1 + ("b1" not in kind[0])]:
                product(*kind, columns, has_a, sparse, DESCRIPTORS[3])
for descriptor in DESCRIPTORS:
    for transposed in (0, 1):
        product(*KINDS[0], 64, True, 0, descriptor, transposed)
print("    for (int k = 0; k < 128; k++)\n        out[k * 128 + threadIdx.x] = f[k] + d[k];\n}")
