/* Special registers, and what lanes do together. */
#include <string.h>

#include "read/nvidia/emit.h"

enum { LANES = 32, MAX_CLUSTER = 16 };

static bc_ref rank_in_cluster(struct bc_lowering *l)
{
    const uint32_t *shape = l->banks->kernel->cluster;
    bc_ref rank = bc_literal(l->ir, 0);
    if (l->uses_clusters && !shape[0])
        return bc_unknown(
            l->ir, bc_length(MAX_CLUSTER - 1), BC_UNIFORM,
            bc_add_reason(l->program, "the binary does not record the size of its clusters"));
    for (uint32_t axis = 3; shape[0] && axis-- > 0;) {
        const bc_ref size = bc_literal(l->ir, shape[axis]);
        const bc_ref place =
            bc_binary(l->ir, BC_OP_REMAINDER, 32,
                      bc_special(l->ir, (enum bc_special)(BC_BLOCK_X + axis)), size);
        rank = bc_binary(l->ir, BC_OP_ADD, 32, place,
                         bc_binary(l->ir, BC_OP_MULTIPLY, 32, rank, size));
    }
    return rank;
}

/* The lanes below this one, or with `own` up to it. */
static bc_ref lanes_below(struct bc_lowering *l, bool own)
{
    const bc_ref next = bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, bc_literal(l->ir, 1U + own),
                                  bc_special(l->ir, BC_LANE));
    return bc_binary(l->ir, BC_OP_SUBTRACT, 32, next, bc_literal(l->ir, 1));
}

static int position_of(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (!strcmp(name, names[i]))
            return i;
    return -1;
}

static bc_ref special_register(struct bc_lowering *l, const char *name)
{
    static const char *const indices[] = {"SR_TID.X",   "SR_TID.Y",   "SR_TID.Z", "SR_CTAID.X",
                                          "SR_CTAID.Y", "SR_CTAID.Z", NULL};
    static const char *const masks[] = {"SR_LTMASK", "SR_LEMASK", "SR_GEMASK", "SR_GTMASK", NULL};
    const int index = position_of(name, indices);
    const int mask = position_of(name, masks);
    if (index >= 0)
        return bc_special(l->ir, (enum bc_special)(BC_THREAD_X + index));
    if (mask >= 0)
        return mask < 2 ? lanes_below(l, mask) : bc_invert(l->ir, 32, lanes_below(l, mask % 2));
    if (!strcmp(name, "SR_EQMASK"))
        return bc_binary(l->ir, BC_OP_SHIFT_LEFT, 32, bc_literal(l->ir, 1),
                         bc_special(l->ir, BC_LANE));
    if (!strcmp(name, "SR_LANEID"))
        return bc_special(l->ir, BC_LANE);
    if (!strcmp(name, "SRZ") || !strcmp(name, "SR_SWINHI"))
        return bc_literal(l->ir, name[2] == 'Z' ? 0 : BC_SHARED_WINDOW >> 32);
    if (!strcmp(name, "SR_CgaCtaId"))
        return rank_in_cluster(l);
    const bool shared = l->in->operands[0].reg >= BC_UR0 || strstr(name, "CLOCK") ||
                        strstr(name, "TIMER") || strstr(name, "SMID");
    return bc_unknown(l->ir, 32, shared ? BC_UNIFORM : 0,
                      bc_add_reason(l->program, "%s is known only at run time", name));
}

static void read_special(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1) || (l->failed = form.from->kind != BC_OPERAND_SPECIAL))
        return;
    bc_write(l, form.to, 32, special_register(l, form.from->text));
    if (l->variant == 64 && !bc_has_modifier(l->in, "32") && bc_is_wanted(form.to))
        bc_write_register(
            l, form.to->reg + 1U,
            special_register(l, strcmp(form.from->text, "SRZ") ? "SR_CLOCKHI" : "SRZ"));
}

enum shuffle { BY_INDEX, UP, DOWN, BUTTERFLY };

/* The lane to read, and above it a bit that says whether the one asked for was in range. */
static uint64_t source_lane(uint64_t lane, uint64_t b, uint64_t c, uint32_t how)
{
    const int64_t segment = (int64_t)(c >> 8 & (LANES - 1));
    const int64_t own = (int64_t)lane;
    const int64_t step = (int64_t)(b & (LANES - 1));
    const int64_t limit = (own & segment) | ((int64_t)(c & (LANES - 1)) & ~segment);
    const int64_t asked[] = {(own & segment) | (step & ~segment), own - step, own + step,
                             own ^ step};
    const bool in_range = how == UP ? asked[how] >= limit : asked[how] <= limit;
    return in_range ? (uint64_t)asked[how] | LANES : lane;
}

static const struct bc_function source_lane_function = {.name = "source_lane", .lane = source_lane};

static void shuffle(struct bc_lowering *l)
{
    const int how = bc_which_modifier(l->in, "IDX UP DOWN BFLY");
    struct bc_form form;
    if (!bc_take_form(l, &form, 3, 3) || (l->failed = how < 0))
        return;
    /* Operands are read in the lanes that fail the guard too, so none is made under it. */
    const bc_ref guard = l->ir->guard;
    const uint16_t unless = l->ir->unless;
    l->ir->guard = l->ir->unless = 0;
    const bc_ref value = bc_read_integer(l, &form.from[0], 32);
    const bc_ref step = bc_read_integer(l, &form.from[1], 32);
    const bc_ref bounds = bc_read_integer(l, &form.from[2], 32);
    /* Where all lanes may read any lane, an index that they share stays shared though unknown. */
    const bc_ref source =
        how == BY_INDEX && bc_is_constant(l->program, bounds, LANES - 1)
            ? bc_binary(l->ir, BC_OP_OR, 32, bc_widen(l->ir, 32, step, 5, false),
                        bc_literal(l->ir, LANES))
            : bc_apply(l->ir, 32, &source_lane_function, (uint32_t)how,
                       (const bc_ref[]){bc_special(l->ir, BC_LANE), step, bounds});
    l->ir->guard = guard;
    l->ir->unless = unless;
    if (bc_is_wanted(form.flag[0]))
        bc_write(l, form.flag[0], 1,
                 bc_binary(l->ir, BC_OP_LESS, 32, bc_literal(l->ir, LANES - 1), source));
    bc_write(l, form.to, 32,
             bc_compute(l->ir, (struct bc_instruction){
                                   .op = BC_OP_SHUFFLE, .bits = 32, .a = value, .b = source}));
}

bc_ref bc_ballot(struct bc_lowering *l, bc_ref predicate)
{
    return bc_compute(l->ir,
                      (struct bc_instruction){.op = BC_OP_BALLOT, .bits = 32, .a = predicate});
}

bc_ref bc_first(struct bc_lowering *l, bc_ref word)
{
    const bc_ref guard = l->ir->guard;
    const uint16_t unless = l->ir->unless;
    const bc_ref passes = bc_take_guard(l);
    const bc_ref first = bc_compute(
        l->ir, (struct bc_instruction){.op = BC_OP_FIRST, .bits = 32, .a = word, .b = passes});
    l->ir->guard = guard;
    l->ir->unless = unless;
    return first;
}

static bc_ref is_zero(struct bc_lowering *l, bc_ref word)
{
    return bc_binary(l->ir, BC_OP_EQUAL, 32, word, bc_literal(l->ir, 0));
}

bc_ref bc_vote_on_guard(struct bc_lowering *l, bool needs_one)
{
    const bool inverts = (l->ir->unless != 0) == needs_one;
    const bc_ref own = l->ir->guard;
    l->ir->guard = l->ir->unless = 0;
    const bc_ref votes = bc_ballot(l, inverts ? bc_invert(l->ir, 1, own) : own);
    l->ir->guard = is_zero(l, votes);
    l->ir->unless = needs_one ? BC_UNLESS : 0;
    return votes;
}

static uint64_t first_lane(uint64_t lanes, uint64_t b G_GNUC_UNUSED, uint64_t c G_GNUC_UNUSED,
                           uint32_t index G_GNUC_UNUSED)
{
    return bc_lowest(lanes);
}

static const struct bc_function first_lane_function = {.name = "first_lane", .lane = first_lane};

/* The predicate tells the lanes with another value, for which the code goes round again. */
static void take_one_value(struct bc_lowering *l, const struct bc_form *form)
{
    const bc_ref own = bc_read_integer(l, form->from, 32);
    const bc_ref value = bc_first(l, own);
    const bc_ref passes = bc_take_guard(l);
    const bc_ref differs = bc_invert(l->ir, 1, bc_binary(l->ir, BC_OP_EQUAL, 32, own, value));
    const bc_ref old = bc_read_predicate(l, form->flag[0]);
    const bc_ref is_left =
        bc_has_modifier(l->in, "OR") ? bc_binary(l->ir, BC_OP_OR, 1, old, differs) : differs;
    bc_write(l, form->flag[0], 1, bc_select(l->ir, 1, passes, is_left, old));
    bc_write(l, form->to, 32, value);
}

/* R2UR is for values that the lanes share, unless a guard picks the lane to read. */
static void make_uniform(struct bc_lowering *l)
{
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    if (bc_is_wanted(form.flag[0])) {
        take_one_value(l, &form);
        return;
    }
    bc_ref value = bc_read_integer(l, form.from, 32);
    if (l->voters) {
        const bc_ref lane =
            bc_apply(l->ir, 32, &first_lane_function, 0, (const bc_ref[3]){l->voters});
        value = bc_compute(
            l->ir, (struct bc_instruction){.op = BC_OP_SHUFFLE, .bits = 32, .a = value, .b = lane});
    }
    bc_write(l, form.to, 32, value);
}

/* VOTE [ballot,] verdict, predicate */
static void vote(struct bc_lowering *l)
{
    if (!bc_expect_operands(l, 2, 3))
        return;
    const struct bc_operand *last = &l->in->operands[l->in->count - 1];
    const bc_ref predicate = bc_read_predicate(l, last);
    const bc_ref ayes = bc_ballot(l, predicate);
    const bc_ref none = is_zero(l, ayes);
    const bc_ref all = is_zero(l, bc_ballot(l, bc_invert(l->ir, 1, predicate)));
    bc_write(l, last - 1, 1,
             bc_has_modifier(l->in, "ALL")   ? all
             : bc_has_modifier(l->in, "ANY") ? bc_invert(l->ir, 1, none)
                                             : bc_binary(l->ir, BC_OP_OR, 1, all, none));
    if (l->in->count == 3)
        bc_write(l, l->in->operands, 32, last->reg == BC_PT ? bc_if_converged(l, 32, ayes) : ayes);
}

/* ELECT leader, its lane, predicate: the lowest lane is the leader. */
static void elect(struct bc_lowering *l)
{
    const struct bc_operand *operands = l->in->operands;
    if (!bc_expect_operands(l, 3, 3))
        return;
    const bc_ref stands = bc_read_predicate(l, &operands[2]);
    const bc_ref standing = bc_ballot(l, stands);
    const bc_ref is_first =
        is_zero(l, bc_binary(l->ir, BC_OP_AND, 32, standing, lanes_below(l, false)));
    bc_write(l, operands, 1, bc_binary(l->ir, BC_OP_AND, 1, stands, is_first));
    if (operands[1].kind == BC_OPERAND_REGISTER)
        bc_clobber(l, operands[1].reg, 1, bc_unknown_reason(l, "picks a lane"));
}

enum gathering { ALL_OF, ANY_OF, PARITY, SUM, LEAST, MOST, PEERS, UNANIMITY, SIGNED_ORDER = 8 };

static uint64_t gathered(const uint64_t *values, uint64_t own, uint64_t active, uint32_t how)
{
    const uint64_t sign = how & SIGNED_ORDER ? bc_bit(31) : 0;
    uint64_t all[PEERS + 1] = {[ALL_OF] = UINT64_MAX, [LEAST] = own, [MOST] = own};
    BC_EACH_BIT (lane, active) {
        const uint64_t x = values[lane];
        all[ALL_OF] &= x;
        all[ANY_OF] |= x;
        all[PARITY] ^= x;
        all[SUM] += x;
        all[LEAST] = MIN(all[LEAST] ^ sign, x ^ sign) ^ sign;
        all[MOST] = MAX(all[MOST] ^ sign, x ^ sign) ^ sign;
        all[PEERS] |= x == own ? bc_bit(lane) : 0;
    }
    how %= SIGNED_ORDER;
    return how != UNANIMITY ? all[how] : all[PEERS] == active ? active : 0;
}

static void gather(uint64_t *out, const uint64_t *a, const uint64_t *b G_GNUC_UNUSED,
                   uint64_t active, uint32_t how)
{
    BC_EACH_BIT (lane, active)
        out[lane] = gathered(a, a[lane], active, how);
}

static const struct bc_function gather_function = {.name = "gather", .warp = gather};

/* REDUX and MATCH */
static void collective(struct bc_lowering *l)
{
    const int how = MAX(bc_which_modifier(l->in, "AND OR XOR SUM MIN MAX ANY ALL"), 0);
    struct bc_form form;
    if (!bc_take_form(l, &form, 1, 1))
        return;
    const bc_ref value = bc_compute(
        l->ir, (struct bc_instruction){
                   .op = BC_OP_COLLECTIVE,
                   .bits = 32,
                   .flags = how == PEERS ? 0 : BC_UNIFORM,
                   .a = bc_read_integer(l, form.from, bc_has_modifier(l->in, "U64") ? 64 : 32),
                   .index = (uint32_t)how | (bc_has_modifier(l->in, "S32") ? SIGNED_ORDER : 0U),
                   .function = &gather_function});
    if (bc_is_wanted(form.flag[0]))
        bc_write(l, form.flag[0], 1, bc_invert(l->ir, 1, is_zero(l, value)));
    bc_write(l, form.to, 32, value);
}

const struct bc_opcode_row bc_warp_opcodes[] = {
    {"S2R S2UR", read_special, "", 32},
    {"CS2R CS2UR", read_special, "32 64", 64},
    {"SHFL", shuffle, "IDX UP DOWN BFLY", 0},
    {"VOTE VOTEU", vote, "ANY ALL EQ", 0},
    {"R2UR", make_uniform, "BROADCAST OR", 0},
    {"ELECT", elect, "", 0},
    {"REDUX CREDUX", collective, "AND OR XOR SUM MIN MAX S32 U32", 0},
    {"MATCH", collective, "ANY ALL U64", 0},
    {0},
};
