/* Drops what feeds no address and no branch, and packs the registers that remain. */
#include <string.h>

#include "base/array.h"
#include "ir/cfg.h"

enum { OPERANDS = 4 };

struct register_state {
    uint32_t bit;   /* in `live`; those that may cross blocks come first */
    uint32_t block; /* where it was first seen, plus 1 */
    bool crosses, is_carried;
    uint32_t from, to; /* the blocks that need it lie in this range of their order, or `to` is 0 */
    uint32_t version;  /* changes at each assignment */
    /* Its later reads are all under this guard (negated for BC_UNLESS), as of that version. */
    bc_ref only_under;
    uint32_t guard_version, scan;
    uint32_t sign_scan; /* the scan in which its later reads all take only its sign, or 0 */
    bc_ref slot;
};

struct slicer {
    struct bc_cfg *cfg;
    struct register_state *state;
    uint32_t registers;
    size_t words;                   /* of the bits that cross blocks */
    uint64_t *live_in;              /* `words` per block */
    struct register_state **of_bit; /* for those bits */
    uint64_t *live;
    uint32_t clock, scan;
    GArray *free_slots;
};

static bc_ref *operand(struct bc_instruction *in, size_t index)
{
    bc_ref *const operands[OPERANDS] = {&in->a, &in->b, &in->c, &in->guard};
    return operands[index];
}

static void extend_range(struct register_state *state, uint32_t order)
{
    if (order == BC_NO_BLOCK)
        return;
    state->from = state->to ? MIN(state->from, order) : order;
    state->to = MAX(state->to, order + 1);
}

static void note_occurrence(const struct slicer *slicer, bc_ref reg, uint32_t block,
                            bool overwrites)
{
    struct register_state *state = &slicer->state[reg];
    extend_range(state, slicer->cfg->blocks[block].order);
    if (!state->block)
        state->crosses = !overwrites;
    else if (state->block != block + 1)
        state->crosses = true;
    state->block = block + 1;
}

static void number_registers(struct slicer *slicer)
{
    const struct bc_cfg *cfg = slicer->cfg;
    for (uint32_t b = 0; b < cfg->block_count; b++) {
        for (uint32_t i = 0; i < cfg->blocks[b].count; i++) {
            struct bc_instruction *in = &cfg->code[cfg->blocks[b].first + i];
            for (size_t k = 0; k < OPERANDS; k++)
                if (*operand(in, k) > 0)
                    note_occurrence(slicer, *operand(in, k), b, false);
            if (in->to > 0)
                note_occurrence(slicer, in->to, b, !in->guard);
        }
    }
    uint32_t next = 0;
    for (uint32_t reg = 1; reg < slicer->registers; reg++)
        if (slicer->state[reg].crosses)
            slicer->state[reg].bit = next++;
    slicer->words = next / 64 + 1;
    next = (uint32_t)slicer->words * 64;
    slicer->of_bit = g_new(struct register_state *, next);
    for (struct register_state *state = slicer->state + 1;
         state < slicer->state + slicer->registers; state++) {
        if (state->crosses)
            slicer->of_bit[state->bit] = state;
        else
            state->bit = next++;
    }
    slicer->live = g_new0(uint64_t, next / 64 + 1);
    slicer->live_in = g_new0(uint64_t, slicer->words * cfg->block_count);
}

static bool is_live(const struct slicer *slicer, bc_ref reg)
{
    const uint32_t bit = slicer->state[reg].bit;
    return bc_has(slicer->live[bit / 64], bit);
}

static bc_ref signed_guard(const struct bc_instruction *in)
{
    return in->guard <= 0 ? 0 : in->flags & BC_UNLESS ? -in->guard : in->guard;
}

static bool only_read_under(const struct slicer *slicer, bc_ref reg,
                            const struct bc_instruction *in)
{
    const struct register_state *state = &slicer->state[reg];
    return state->scan == slicer->scan && state->only_under &&
           state->only_under == signed_guard(in) &&
           state->guard_version == slicer->state[in->guard].version;
}

static bool reads_only_sign(const struct bc_cfg *cfg, const struct bc_instruction *in)
{
    if (in->op != BC_OP_LESS)
        return bc_op_has(in->op, BC_BITWISE) && in->index == BC_ONLY_SIGN;
    return in->flags & BC_SIGNED && in->bits == 32 &&
           ((in->b < 0 && !bc_cfg_constant(cfg, in->b)) ||
            bc_cfg_constant(cfg, in->a) == UINT32_MAX);
}

static void note_read(struct slicer *slicer, bc_ref reg, const struct bc_instruction *in)
{
    struct register_state *state = &slicer->state[reg];
    const bool was_only_sign = !is_live(slicer, reg) || state->sign_scan == slicer->scan;
    state->sign_scan =
        was_only_sign && reg != in->guard && reads_only_sign(slicer->cfg, in) ? slicer->scan : 0;
    const bool guarded = signed_guard(in) && reg != in->guard && in->op != BC_OP_SHUFFLE &&
                         (!is_live(slicer, reg) || only_read_under(slicer, reg, in));
    state->only_under = guarded ? signed_guard(in) : 0;
    state->guard_version = guarded ? slicer->state[in->guard].version : 0;
    state->scan = slicer->scan;
    slicer->live[state->bit / 64] |= bc_bit(state->bit);
}

/* One step backwards. Returns whether the instruction is needed. */
static bool step_back(struct slicer *slicer, struct bc_instruction *in)
{
    if (bc_op_has(in->op, BC_WRITES)) {
        if (in->to <= 0 || !is_live(slicer, in->to))
            return false;
        struct register_state *state = &slicer->state[in->to];
        if (in->to != in->guard && only_read_under(slicer, in->to, in))
            in->flags |= BC_DROPS_OLD;
        if (bc_op_has(in->op, BC_BITWISE))
            in->index = in->bits == 32 && state->sign_scan == slicer->scan ? BC_ONLY_SIGN : 0;
        if (!in->guard || in->flags & BC_DROPS_OLD)
            slicer->live[state->bit / 64] &= ~bc_bit(state->bit);
        state->version = ++slicer->clock;
    }
    for (size_t k = 0; k < OPERANDS; k++)
        if (*operand(in, k) > 0)
            note_read(slicer, *operand(in, k), in);
    return true;
}

/* Machine code often has a warp's sync between a guarded instruction and the use of its result. */
static bool continues_scan(const struct bc_cfg *cfg, const struct bc_basic_block *block)
{
    return block->count && cfg->code[block->first + block->count - 1].op == BC_OP_SYNC &&
           cfg->blocks[block->next].order == block->order + 1;
}

/* Blocks are scanned in the reverse of their order. */
static void load_live_out(struct slicer *slicer, const struct bc_basic_block *block)
{
    const uint32_t successors[] = {block->next, block->target};
    memset(slicer->live, 0, slicer->words * sizeof *slicer->live);
    slicer->scan += !continues_scan(slicer->cfg, block);
    for (size_t k = 0; k < G_N_ELEMENTS(successors); k++)
        for (size_t word = 0; successors[k] != BC_NO_BLOCK && word < slicer->words; word++)
            slicer->live[word] |= slicer->live_in[successors[k] * slicer->words + word];
}

static void find_liveness(struct slicer *slicer)
{
    const struct bc_cfg *cfg = slicer->cfg;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t order = cfg->reachable; order-- > 0;) {
            const struct bc_basic_block *block = &cfg->blocks[cfg->by_order[order]];
            uint64_t *live_in = &slicer->live_in[cfg->by_order[order] * slicer->words];
            load_live_out(slicer, block);
            for (uint32_t i = block->count; i-- > 0;) {
                /* Flags that hold in this pass need not hold in the last. */
                struct bc_instruction copy = cfg->code[block->first + i];
                step_back(slicer, &copy);
            }
            for (size_t word = 0; word < slicer->words; word++) {
                changed |= (slicer->live[word] & ~live_in[word]) != 0;
                live_in[word] |= slicer->live[word];
            }
        }
    }
}

#define EACH_LIVE_IN(state, slicer, block)                                                         \
    for (size_t word_ = 0; word_ < (slicer)->words; word_++)                                       \
        BC_EACH_BIT (bit_, (slicer)->live_in[(block) * (slicer)->words + word_])                   \
            for (struct register_state * (state) = (slicer)->of_bit[word_ * 64 + bit_]; (state);   \
                 (state) = NULL)

static gint compare_starts(gconstpointer a, gconstpointer b)
{
    return BC_COMPARE((*(struct register_state *const *)a)->from,
                      (*(struct register_state *const *)b)->from);
}

/* Gives a slot to each register that is live into some block. Those whose ranges of blocks do not
 * overlap share one, since each fork and merge of paths takes a step per slot. */
static void assign_carried(struct slicer *slicer)
{
    struct bc_cfg *cfg = slicer->cfg;
    g_autoptr(GPtrArray) carried = g_ptr_array_new();
    for (size_t b = 0; b < cfg->block_count; b++) {
        EACH_LIVE_IN (state, slicer, b) {
            extend_range(state, cfg->blocks[b].order);
            if (!state->is_carried)
                g_ptr_array_add(carried, state);
            state->is_carried = true;
        }
    }
    g_ptr_array_sort(carried, compare_starts);
    g_autofree uint32_t *taken_until = g_new0(uint32_t, carried->len + 1);
    cfg->carried = 1;
    BC_EACH_POINTER (struct register_state, state, carried) {
        uint32_t slot = 1;
        while (taken_until[slot] > state->from)
            slot++;
        taken_until[slot] = state->to;
        state->slot = (bc_ref)slot;
        cfg->carried = MAX(cfg->carried, slot + 1);
    }
    cfg->registers = cfg->carried;
}

static void record_live_slots(const struct slicer *slicer)
{
    struct bc_cfg *cfg = slicer->cfg;
    const size_t words = cfg->carried / 64 + 1;
    cfg->live_bits = g_new0(uint64_t, words * cfg->block_count);
    for (size_t b = 0; b < cfg->block_count; b++) {
        uint64_t *live = cfg->blocks[b].live = &cfg->live_bits[b * words];
        EACH_LIVE_IN (state, slicer, b)
            live[state->slot / 64] |= bc_bit((uint64_t)state->slot);
    }
}

static bc_ref slot_of(struct slicer *slicer, bc_ref reg)
{
    struct register_state *state = &slicer->state[reg];
    GArray *spare = slicer->free_slots;
    if (!state->slot && spare->len) {
        state->slot = g_array_index(spare, bc_ref, spare->len - 1);
        g_array_set_size(spare, spare->len - 1);
    } else if (!state->slot) {
        state->slot = (bc_ref)slicer->cfg->registers++;
    }
    return state->slot;
}

/* Walking backwards, a scratch slot is taken at its last read and freed at its assignment. */
static void rename_registers(struct slicer *slicer, struct bc_instruction *in)
{
    const bc_ref to = bc_op_has(in->op, BC_WRITES) ? in->to : 0;
    if (to)
        in->to = slot_of(slicer, to);
    for (size_t k = 0; k < OPERANDS; k++)
        if (*operand(in, k) > 0)
            *operand(in, k) = slot_of(slicer, *operand(in, k));
    if (to && (uint32_t)in->to >= slicer->cfg->carried && !is_live(slicer, to)) {
        g_array_append_val(slicer->free_slots, in->to);
        slicer->state[to].slot = 0;
    }
}

static void slice_block(struct slicer *slicer, struct bc_basic_block *block)
{
    struct bc_instruction *code = slicer->cfg->code;
    const uint32_t end = block->first + block->count;
    uint32_t kept = end;
    load_live_out(slicer, block);
    for (uint32_t i = end; i-- > block->first;) {
        if (!step_back(slicer, &code[i]))
            continue;
        rename_registers(slicer, &code[i]);
        code[--kept] = code[i];
    }
    block->first = kept;
    block->count = end - kept;
}

/* Unreachable blocks become empty. */
static void close_gaps(struct bc_cfg *cfg)
{
    cfg->length = 0;
    for (struct bc_basic_block *block = cfg->blocks; block < cfg->blocks + cfg->block_count;
         block++) {
        if (block->order == BC_NO_BLOCK)
            block->count = 0;
        memmove(cfg->code + cfg->length, cfg->code + block->first,
                block->count * sizeof *cfg->code);
        block->first = cfg->length;
        cfg->length += block->count;
    }
    cfg->code = g_renew(struct bc_instruction, cfg->code, cfg->length);
}

void bc_cfg_slice(struct bc_cfg *cfg)
{
    const uint32_t registers = cfg->registers;
    struct slicer slicer = {.cfg = cfg,
                            .state = g_new0(struct register_state, registers),
                            .registers = registers,
                            .free_slots = g_array_new(FALSE, FALSE, sizeof(bc_ref))};
    number_registers(&slicer);
    find_liveness(&slicer);
    assign_carried(&slicer);
    record_live_slots(&slicer);
    for (uint32_t order = cfg->reachable; order-- > 0;)
        slice_block(&slicer, &cfg->blocks[cfg->by_order[order]]);
    close_gaps(cfg);
    g_free(slicer.state);
    g_free(slicer.of_bit);
    g_free(slicer.live);
    g_free(slicer.live_in);
    g_array_unref(slicer.free_slots);
}
