#!/bin/bash
# AMD assembly, which needs no tool: unknown masks, folding, and each kind of memory instruction.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"
listings=$SOURCE_DIR/tests/amd/listings

# Whatever the data, every lane comes to a kernel's last store. The ragged loop has 100,000 trips and
# 1,000 more for each lane, and must fold to finish within the budget.
for target in gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1100-64 gfx1201-64; do
    xz -dc "$listings/unknowns-$target.s.xz" >"$target.s"
    case $target in
    gfx1100 | gfx1201) waves=2000 trips=$((131000 + 163000)) ;;
    *) waves=1000 trips=163000 ;;
    esac
    expect "[[$waves],$((1000 * trips)),[false],\"possible\"]" '.results | INDEX(.kernel) | [
        (map([.sites[] | select(.array == "out" and .exact) | .requests] | .[0]) | unique),
        ([.ragged.sites[] | select(.space == "shared") | .requests] | add),
        ([del(.ragged, .gather)[].sites[] | select(.space == "shared") | .exact] | unique),
        (.gather.sites[] | select(.space == "shared") | .verdict)]' \
        "$target.s" --block 64 --grid 1000 --arg n=100000 --budget 2000000
done

# Folding changes no count.
counts='[.results[] | [.kernel, (.sites[] | [.requests, .cost]), (.branches[] | .divergent)]]'
for target in gfx942 gfx1201; do
    xz -dc "$listings/addresses-$target.s.xz" >all.s
    launch=(all.s --block "32,4" --grid "5,3" --arg n=100 --arg m=7)
    expect "$(report "${launch[@]}" --enumerate | jq -c "$counts")" "$counts" "${launch[@]}"
done

# --data reaches loads, and a what-if says that it is one.
"$PYTHON" -c 'import struct, sys; sys.stdout.buffer.write(struct.pack("64i", *range(0, 512, 8)))' >eighths
expect '[8,true]' '.results[0].sites[1] | [.ways, .exact]' gfx942.s -k gather --block 64 --grid 1 --data data=eighths
expect '["gfx90a","gfx942",true]' '.results[0] | [.arch, .built_for, .what_if]' gfx942.s -k gather -a gfx90a:xnack-

# kernel PROCESSOR INSTRUCTION...: writes k.s. s[4:5] is the pointer p, s6 the integer n, and v1 is 4 * v0.
kernel() {
    local processor=$1
    shift
    cat >k.s <<EOF
.amdgcn_target "amdgcn-amd-amdhsa--$processor"
k:
s_load_dwordx4 s[4:7], s[0:1], 0x0
v_lshlrev_b32_e32 v1, 2, v0
$(printf '%s\n' "$@")
s_endpgm
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - {.symbol: k.kd, .kernarg_segment_size: 16, .wavefront_size: 64, .args: [
     {.name: p, .offset: 0, .size: 8, .value_kind: global_buffer},
     {.name: n, .offset: 8, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata
EOF
}
sites() { expect "$1" "[.results[0].sites[] | $2]" k.s --block 64 --grid 1 "${@:3}"; }

kernel gfx942 'ds_read2st64_b32 v[2:3], v1 offset0:1 offset1:3' 'ds_write_b8 v0, v2 offset:7'
sites '[[256,"inferred"],[768,"inferred"],[7,"inferred"]]' '[.worst.addresses[0], .rule]'

# A chain of 100 else-ifs nests as deep. Lanes 21 to 31 get through, and hit 11 words of one bank.
nested=()
for depth in $(seq 0 99); do
    nested=("v_cmp_lt_u32_e32 vcc_lo, $((depth % 21)), v0" "s_and_saveexec_b32 s$depth, vcc_lo"
        "${nested[@]:-ds_store_b32 v1, v0}" "s_or_b32 exec_lo, exec_lo, s$depth")
done
kernel gfx1100 'v_lshlrev_b32_e32 v1, 7, v0' "${nested[@]}"
sed -i 's/wavefront_size: 64/wavefront_size: 32/' k.s
expect '[[1,11]]' '[.results[0].sites[] | [.requests, .cost]]' k.s --block 32 --grid 1

# A buffer of n bytes: 40 lanes are inside 160, and only the scalar offset would take any out.
descriptor=('s_and_b32 s5, s5, 0xffff' 's_mov_b32 s7, 0x27000')
kernel gfx942 "${descriptor[@]}" 'buffer_load_dword v2, v1, s[4:7], 0 offen' 'buffer_store_dword v2, v1, s[4:7], 64 offen'
sites '[[160,true],[null,false]]' '[.bytes_used, .exact]' --arg n=160
kernel gfx942 "${descriptor[@]}" 's_or_b32 s5, s5, 0x200000' 'buffer_load_dword v2, v0, s[4:7], 0 idxen offset:4'
sites '[[4,36,40]]' '.worst.addresses[:2] + [.bytes_used]' --arg n=10

# A base that steps by an unknown number of lines keeps its stride of 32 bytes.
kernel gfx942 "${descriptor[@]}" 's_or_b32 s5, s5, 0x200000' 's_lshl_b32 s8, s6, 7' 's_mov_b32 s6, 64' \
    'again: s_add_u32 s4, s8, s4' 's_addc_u32 s5, 0, s5' 'buffer_load_dword v2, v0, s[4:7], 0 idxen' \
    's_cmp_eq_u32 s4, 0' 's_cbranch_scc0 again'
sites '[{"min":16,"max":16}]' '.per_request'

# A loop of one block stops at the budget too. This generator comes to 0 after 2^32 - 1 trips.
kernel gfx942 's_mov_b32 s8, 1' 'again: s_mul_i32 s8, s8, 5' 's_add_u32 s8, s8, 1' 'ds_read_b32 v2, v1' \
    's_cmp_eq_u32 s8, 0' 's_cbranch_scc0 again'
sites '[[null,true]]' '[.requests, (.reason | test("over the budget"))]' --budget 10000

kernel gfx950 's_mov_b32 m0, 0x400' 'v_lshlrev_b32_e32 v1, 5, v0' 'global_load_lds_dwordx4 v1, s[4:5]'
sites '[["global",0,32],["shared",1024,1040]]' '[.space] + .worst.addresses[:2]'

# Global accesses need no alignment: 1,024 bytes from byte 4 lie in nine lines.
kernel gfx942 'v_lshlrev_b32_e32 v1, 4, v0' 'global_load_dwordx4 v[2:5], v1, s[4:5] offset:4'
expect '[9,[]]' '.results[0] | [.sites[0].cost, .diagnostics]' k.s --block 64 --grid 1

# Hand-written code sets EXEC as it likes, and skips vector instructions.
kernel gfx942 's_bfm_b64 exec, s6, 0' 'global_store_dword v1, v0, s[4:5]' 's_mov_b64 exec, -1' \
    's_setvskip s6, 0' 'ds_write_b32 v1, v0' 's_setvskip 0, 0' 'ds_read_b32 v2, v1'
sites '[["global_store_dword",20],["ds_read_b32",null]]' '[.name, .bytes_used]' --arg n=5
sites '[false,false,true]' '.exact'

kernel gfx942 'v_mov_b32_e32 v2, 400' 'v_mov_b32_dpp v2, v1 row_shr:2 row_mask:0xf bank_mask:0xf' 'ds_read_b32 v3, v2' \
    'v_mov_b32_dpp v2, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xe' 'ds_read_b32 v3, v2'
sites '[[400,400,0,4,8,12],[400,400,0,4,20,16]]' '.worst.addresses[:6]'

kernel gfx942 'v_invented_b32 v2, v0' 'ds_read_b32 v3, v2' 'ds_read_b32 v3, v1' 'image_load v2, v0, s[8:15]'
sites '["v_invented_b32 on line 5 is not modelled",null]' '.reason'
expect '["image_load"]' '[.results[0].not_analysed[].name]' k.s
kernel gfx942 's_swappc_b64 s[30:31], s[4:5]' 'ds_read_b32 v3, v1'
expect '[false,"s_swappc_b64"]' '.results[0] | [.exact, .not_analysed[0].name]' k.s --block 64 --grid 1

# AMD's gfx950-gluon-tutorials, experiments/lds_throughput_validation: rows of 1,024 bytes and a
# padding n, and the conflicts that it states.
kernel gfx950 'v_and_b32_e32 v1, 15, v0' 's_addk_i32 s6, 0x400' 'v_mul_lo_u32 v1, v1, s6' 'v_and_b32_e32 v2, 48, v0' \
    'v_lshl_add_u32 v1, v2, 1, v1' 'ds_read_b128 v[2:5], v1'
expect '[2,2,2,4,8]' '[.results[].sites[0].ways]' k.s --block 64 --sweep n=16,32,64,128,256
expect '["misaligned"]' '[.results[0].diagnostics[].code]' k.s --block 64 --arg n=4

# In source code, atomics are exact where the target has an instruction for them, as clang and nvcc show.
atomics='__shared__ float f[64]; __shared__ unsigned long long u[64];
    atomicAdd(&f[tx], 1.f); atomicOr(&u[tx], 1ull); atomicExch(&u[tx], 1ull);'
expect '[[true,true,true],[false,false,true]]' '[.results[] | [.sites[].exact]]' -e "$atomics" -a gfx90a,sm_90 --block 64 --grid 1

sed 's/$/\r/' k.s >crlf.s
expect '4' '.results[0].sites[0].ways' crlf.s --block 64 --arg n=128
tr '\n' '\r' <k.s >cr.s
expect '4' '.results[0].sites[0].ways' cr.s --block 64 --arg n=128
sed 's/^s_addk_i32/\x1b[32m&\x1b[0m/' k.s >coloured.s
expect_status 2 'coloured.s:6: error: this is no instruction' coloured.s
head -n -3 k.s >cut.s
expect_status 2 'the metadata that ends here is damaged' cut.s
kernel gfx942 '.rept 4'
expect_status 2 'k.s:5: error: macros and conditions are not expanded' k.s
kernel gfx1250
expect_status 2 'the code is for gfx1250, which is not modelled' k.s
printf '\nk.co:\tfile format elf64-amdgpu\n' >dump.txt
expect_status 2 "llvm-objdump's text lacks" dump.txt
