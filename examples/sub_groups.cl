// On Intel the compiler picks 8, 16 or 32 lanes, and the verdict can depend on the pick: 8 lanes
// two words apart fit in the 16 banks, and 16 do not.
// Try: bankcheck examples/sub_groups.cl -a xe-lp
__attribute__((reqd_work_group_size(64, 1, 1))) __kernel void pairs(__global float *out)
{
    __local float staged[128];
    const size_t i = get_local_id(0);
    staged[2 * i] = get_sub_group_local_id();
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = staged[i];
}
