/* Global memory on compute capability 1.x: uncached transactions of 32, 64 or 128 bytes. */
#include "model/rules.h"

/* 1.0 and 1.1: lane k must read element k of an aligned run, or every lane goes alone. */
static uint32_t strict(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes,
                       struct bc_transaction *out)
{
    const uint64_t bytes = model->kind.bytes;
    const uint64_t size = bc_popcount(model->phase[0]);
    const uint64_t first = bc_lowest(lanes) & 63;
    const uint64_t base = address[first] - (first & (size - 1)) * bytes;
    const uint64_t piece = MIN(size * bytes, 128);
    uint64_t astray = (bytes < 4) | (base & (piece - 1));
    uint32_t count = 0;
    BC_EACH_BIT (lane, lanes) {
        astray |= address[lane] ^ (base + (lane & (size - 1)) * bytes);
        out[count++] = (struct bc_transaction){address[lane] & ~UINT64_C(31), 32};
    }
    if (astray)
        return count;
    count = 0;
    for (uint64_t at = 0; at < size * bytes; at += piece)
        out[count++] = (struct bc_transaction){base + at, (uint32_t)piece};
    return count;
}

/* 1.2 and 1.3: one transaction per segment, halved while the lanes keep to one half. */
static uint32_t segments(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes,
                         struct bc_transaction *out)
{
    const uint64_t segment = MIN(32 * model->kind.bytes, 128);
    uint32_t count = 0;
    uint64_t seen[4] = {0}; /* a filter that spares most lanes the search */
    BC_EACH_BIT (lane, lanes) {
        const uint64_t hash = (address[lane] & ~(segment - 1)) * BC_MIXER >> 56;
        uint32_t at = bc_has(seen[hash >> 6], hash) ? 0 : count;
        seen[hash >> 6] |= bc_bit(hash);
        while (at < count && (out[at].address ^ address[lane]) >= segment)
            at++;
        if (at == count) {
            out[count++] = (struct bc_transaction){address[lane] & ~UINT64_C(31), 32};
            continue;
        }
        const uint32_t reach = 1U << bc_length(out[at].address ^ address[lane]);
        out[at].bytes = MAX(out[at].bytes, reach);
        out[at].address &= ~(out[at].bytes - UINT64_C(1));
    }
    return count;
}

uint32_t bc_transactions_of(const struct bc_cost_model *model, const uint64_t *address,
                            uint64_t lanes, struct bc_transaction out[BC_MAX_LANES])
{
    if (!lanes)
        return 0;
    return (model->protocol == BC_STRICT ? strict : segments)(model, address, lanes, out);
}

void bc_measure_transactions(const struct bc_cost_model *model, const struct bc_request *request,
                             struct bc_cost *cost)
{
    bc_measure_units(model, request, cost);
    cost->counter[BC_COST] = cost->counter[BC_IDEAL] = cost->counter[BC_BYTES_MOVED] = 0;
    const uint32_t needed = (bc_popcount(model->phase[0]) * model->kind.bytes + 127) / 128;
    for (uint32_t i = 0; i < model->phase_count; i++) {
        const uint64_t lanes = request->mask & model->phase[i];
        struct bc_transaction issued[BC_MAX_LANES];
        const uint32_t count = bc_transactions_of(model, request->address, lanes, issued);
        uint32_t by_size = 0;
        for (uint32_t k = 0; k < count; k++)
            by_size += 1U << 8 * (issued[k].bytes >> 6);
        for (uint32_t size = 0; size < 3; size++) {
            cost->counter[BC_TRANSACTIONS_32 + size] += by_size >> 8 * size & 0xff;
            cost->counter[BC_BYTES_MOVED] += (by_size >> 8 * size & 0xff) * (32U << size);
        }
        cost->counter[BC_COST] += count;
        cost->counter[BC_IDEAL] += MIN(count, needed);
        /* The guide does not say whether idle lanes are left out of an uncoalesced request. */
        cost->inferred |=
            model->protocol == BC_STRICT && by_size & 0xff && lanes != model->phase[i];
    }
    cost->least = cost->counter[BC_COST];
}
