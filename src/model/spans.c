/* Global memory on targets that take any address: an access may lie across two lines. */
#include "model/rules.h"

enum { MAX_UNIT = 256 };

/* Where accesses start. They are signed, so that offsets on either side of 0 are neighbours. */
struct starts {
    int64_t at[BC_MAX_LANES];
    uint32_t count;
};

/* Each goes after as many as are less. Counting those takes no branches, unlike other sorts. */
BC_VECTORISED static void sort_by_rank(struct starts *starts)
{
    enum { AT_ONCE = 16 };
    const struct starts given = *starts;
    uint8_t equals[BC_MAX_LANES] = {0};
    for (uint32_t first = 0; first < given.count; first += AT_ONCE) {
        uint64_t rank[AT_ONCE] = {0};
        for (uint32_t other = 0; other < given.count; other++)
            for (size_t i = 0; i < AT_ONCE; i++)
                rank[i] += given.at[other] < given.at[first + i];
        for (uint32_t i = 0; i < MIN(AT_ONCE, given.count - first); i++)
            starts->at[rank[i] + equals[rank[i]]++] = given.at[first + i];
    }
}

static void sort_starts(struct starts *starts, const uint64_t *address, uint64_t lanes)
{
    *starts = (struct starts){0};
    uint32_t count = 0;
    bool falls = false;
    int64_t before = INT64_MIN;
    BC_EACH_BIT (lane, lanes) {
        falls |= (int64_t)address[lane] < before;
        before = starts->at[count++] = (int64_t)address[lane];
    }
    starts->count = count;
    if (falls)
        sort_by_rank(starts);
}

/* The aligned pieces of 2^shift bytes that the accesses touch. They may overlap. */
static uint32_t pieces_spanned(const struct starts *starts, uint32_t bytes, uint32_t shift)
{
    uint64_t pieces = 0;
    for (uint32_t i = 0; i < starts->count; i++) {
        const uint64_t start = (uint64_t)starts->at[i];
        const uint64_t own = (((start & bc_ones(shift)) + bytes - 1) >> shift) + 1;
        const uint64_t last = (start + bytes - 1) >> shift << shift;
        const uint64_t last_before =
            i ? ((uint64_t)starts->at[i - 1] + bytes - 1) >> shift << shift : 0;
        pieces += i ? MIN(own, (last - last_before) >> shift) : own;
    }
    return (uint32_t)pieces;
}

static uint32_t units_spanned(const struct bc_cost_model *model, const struct bc_request *request)
{
    uint32_t units = 0;
    for (uint32_t i = 0; i < model->phase_count; i++) {
        struct starts starts;
        sort_starts(&starts, request->address, request->mask & model->phase[i]);
        units += pieces_spanned(&starts, model->kind.bytes, model->unit_shift);
    }
    return units;
}

void bc_measure_spans(const struct bc_cost_model *model, const struct bc_request *request,
                      struct bc_cost *cost)
{
    const uint32_t bytes = model->kind.bytes;
    uint64_t bits = 0;
    BC_EACH_BIT (lane, request->mask)
        bits |= request->address[lane];
    if (!(bits & bc_ones(bc_length(bytes - 1)))) {
        bc_measure_units(model, request, cost);
        return;
    }
    struct starts starts;
    sort_starts(&starts, request->address, request->mask);
    const uint32_t units = model->phase_count == 1
                               ? pieces_spanned(&starts, bytes, model->unit_shift)
                               : units_spanned(model, request);
    const uint64_t needed =
        bc_divide_up((uint64_t)bc_popcount(request->mask) * bytes, bc_bit(model->unit_shift));
    cost->least = cost->counter[BC_COST] = units;
    cost->counter[BC_IDEAL] = (uint32_t)MIN(units, needed);
    cost->counter[BC_BYTES_USED] = pieces_spanned(&starts, bytes, 0);
    cost->counter[BC_BYTES_MOVED] = units << model->unit_shift;
    cost->counter[BC_LINES] = pieces_spanned(&starts, bytes, model->line_shift);
}

/* The first and the last byte of each access, in rising order. Returns how many. */
static uint32_t sorted_ends(const struct bc_cost_model *model, const uint64_t *address,
                            uint64_t lanes, uint64_t ends[2 * BC_MAX_LANES])
{
    const uint64_t reach = model->kind.bytes - 1;
    struct starts starts;
    sort_starts(&starts, address, lanes);
    uint32_t begun = 0;
    for (uint32_t ended = 0; ended < starts.count; ended++) {
        const uint64_t start = (uint64_t)starts.at[ended];
        for (; begun < starts.count && (uint64_t)starts.at[begun] - start <= reach; begun++)
            ends[begun + ended] = (uint64_t)starts.at[begun];
        ends[begun + ended] = start + reach;
    }
    return 2 * starts.count;
}

/* Two neighbouring bytes that are less than a unit apart lie in different units for one run of
 * addends. Summing those runs gives the cost of every addend at once. */
void bc_extreme_addends(const struct bc_cost_model *model, const uint64_t *address, uint64_t lanes,
                        struct bc_addends addends, uint64_t extremes[2])
{
    const uint64_t unit = bc_bit(model->unit_shift);
    uint64_t ends[2 * BC_MAX_LANES];
    int32_t parted[2 * MAX_UNIT + 1] = {0};
    const uint32_t count = sorted_ends(model, address, lanes, ends);
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t start = (0 - ends[i]) & (unit - 1);
        parted[start]++;
        parted[start + MIN(ends[i] - ends[i - 1], unit)]--;
    }
    for (uint64_t addend = 1; addend < 2 * unit; addend++)
        parted[addend] += parted[addend - 1];
    for (uint64_t addend = 0; addend < unit; addend++)
        parted[addend] += parted[addend + unit];
    extremes[0] = extremes[1] = addends.first;
    for (uint64_t addend = addends.first; addend <= addends.last; addend += addends.step) {
        if (parted[addend] < parted[extremes[0]])
            extremes[0] = addend;
        if (parted[addend] > parted[extremes[1]])
            extremes[1] = addend;
    }
}
