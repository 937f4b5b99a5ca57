# shellcheck shell=bash
# One source file means different accesses on different targets.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
kernels=$SOURCE_DIR/tests/source/targets.cu
launch=(--block 32 --grid 1)

# Targets that are analysed together get what each gets alone.
targets=(sm_75 sm_80 sm_90 sm_100 sm_120 sm_89 gfx942)
each='[.results[] | [.kernel, .arch, [.sites[] | [.space, .op, .bytes, .cost]]]]'
wanted=$(for target in "${targets[@]}"; do
    report --no-compile -a "$target" "$kernels" "${launch[@]}" | jq -c "$each"
done | jq -cs 'add | sort')
expect "$wanted" "$each | sort" --no-compile -a "$(IFS=, && echo "${targets[*]}")" "$kernels" "${launch[@]}"

# HIP's amd_warp_functions.h and amd_hip_vector_types.h, and CUDA's device_functions.h and vector_types.h.
expect '[32,64,32]' '[.results[].sites[0].worst.addresses[0]]' -a sm_90,gfx942,sm_80 --block 64 \
    -e '__global__ void k(char *p) { p[__popcll(__activemask())] = 0; }'
expect '[4,8]' '[.results[].sites[0].worst.addresses[0]]' -a sm_90,gfx1100 --lanes 32 --block 32 \
    -e '__global__ void k(char *p) { p[sizeof __activemask()] = 0; }'
expect '[48,64,48]' '[.results[].execution.shared_bytes]' -a sm_90,gfx942,sm_80 --block 1 \
    -e '__global__ void k() { struct S { char c; double4 v; }; __shared__ char p[sizeof(S)]; p[0] = 0; }'

command -v nvcc >/dev/null || exit 77
accesses='[.results[] | [(.kernel | sub("\\(.*"; "")), ([.sites[] | [.space, .op, .bytes]] | unique),
    [.totals.global[].cost], [.totals.shared[]?.cost]]] | sort'
for target in sm_75 sm_90 sm_100; do
    expect "$(report --compile -a $target "$kernels" "${launch[@]}" | jq -c "$accesses")" "$accesses" \
        --no-compile -a $target "$kernels" "${launch[@]}"
done
# A suffix holds for the target that has it, and for no other.
for reader in --compile --no-compile; do
    expect '[13,1,11,9]' '[.results[].sites[0].cost]' $reader -a sm90a,sm_100,sm_103f,sm_120f \
        "$kernels" -k asks_for_its_target "${launch[@]}"
done
