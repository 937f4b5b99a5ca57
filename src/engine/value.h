/* The value of a register in every lane and at every point of the box:
 *
 *     (lane[i] + the sum of stride[d] * x[d] + lane i's unknown addend) modulo 2^bits
 *
 * Values in registers never change, so paths share them. */
#ifndef BC_ENGINE_VALUE_H
#define BC_ENGINE_VALUE_H

#include "engine/box.h"
#include "ir/ir.h"

#define BC_UNBOUNDED UINT64_MAX
enum { BC_KEPT_NOISES = 512 };

/* How a value follows one unknown parameter. It serves only to word reasons. */
struct bc_param_dependence {
    uint32_t reason; /* the parameter's */
    int64_t scale;   /* the value is this multiple of it; or 0 */
    int64_t slope;   /* neighbouring lanes are this multiple of it apart; or 0 */
    bool uneven;     /* that holds only for the first two */
};

struct bc_value {
    uint32_t references;
    uint32_t bits;
    uint32_t dims;   /* a bit per stride that was not 0 when the value was made */
    uint32_t reason; /* why lanes are unknown */
    bool is_noise;   /* see noise.h */
    bool is_constant;
    bool is_invariant; /* the same object in every box of this warp: see worker.h */
    uint64_t unknown; /* the lanes with an addend; only their entries in `unknown_offset` are set */
    uint64_t epoch;
    struct bc_value *next_spare;
    /* If not NULL, the value is not affine over `dims`: see deferred.h. */
    const struct bc_instruction *deferred;
    struct bc_value *deferred_operand[3];
    uint32_t deferred_length;
    _Alignas(64) uint64_t lane[BC_MAX_LANES];
    int64_t stride[BC_DIMS];
    struct bc_unknown_offset unknown_offset;
    struct bc_param_dependence dependence; /* set only if lanes are unknown */
};

/* A noise beside what it is, which is then found without a look at the value. */
struct bc_kept_noise {
    uint64_t base, span;
    uint64_t kind; /* its reason, width and alignment */
    struct bc_value *value;
};

/* What operations on values need. */
struct bc_domain {
    struct bc_box box;
    uint32_t lanes;
    uint64_t active;     /* the lanes that the operation at hand is for */
    uint32_t deferrable; /* the dimensions over which folding has been given up */
    struct bc_value *spare;
    bool assumed_no_wrap;
    struct bc_kept_noise noise[BC_KEPT_NOISES];
};

/* One lane, leaving the strides aside. A known one has span 0, align 64 and group 0. */
struct bc_lane {
    uint64_t base, span;
    uint32_t align, group;
};

/* Unknown lanes with equal keys have equal addends. */
struct bc_key {
    uint64_t part[3];
};

struct bc_value *bc_value_allocate(void);
void bc_drop_deferred(struct bc_domain *domain, struct bc_value *value);
void bc_domain_clear(struct bc_domain *domain);

/* A known value with no strides, whose lanes are still to be set. */
BC_INLINE struct bc_value *bc_value_new(struct bc_domain *domain, uint32_t bits)
{
    struct bc_value *value = domain->spare ? domain->spare : bc_value_allocate();
    domain->spare = value->next_spare;
    value->references = 1;
    value->bits = bits;
    value->dims = 0;
    value->unknown = 0;
    value->is_noise = value->is_constant = value->is_invariant = false;
    return value;
}

static inline struct bc_value *bc_retain(struct bc_value *value)
{
    if (value)
        value->references++;
    return value;
}

BC_INLINE void bc_release(struct bc_domain *domain, struct bc_value *value)
{
    if (value && --value->references == 0) {
        if (value->deferred)
            bc_drop_deferred(domain, value);
        value->next_spare = domain->spare;
        domain->spare = value;
    }
}

/* Puts a new reference in a register. */
BC_INLINE void bc_replace(struct bc_domain *domain, struct bc_value **slot, struct bc_value *value)
{
    bc_release(domain, *slot);
    *slot = value;
}

static inline bool bc_is_known(const struct bc_domain *domain, const struct bc_value *value)
{
    return !(value->unknown & domain->active);
}

static inline bool bc_is_plain(const struct bc_domain *domain, const struct bc_value *value)
{
    return !(value->dims & domain->box.wide) && bc_is_known(domain, value);
}

static inline bc_wide bc_as_integer(uint64_t x, uint32_t bits, bool is_signed)
{
    return is_signed ? (bc_wide)bc_signed(x, bits) : (bc_wide)(x & bc_ones(bits));
}

static inline bc_wide bc_type_minimum(uint32_t bits, bool is_signed)
{
    return is_signed ? -(bc_wide)bc_bit(bits - 1) : 0;
}

static inline bc_wide bc_type_maximum(uint32_t bits, bool is_signed)
{
    return bc_ones(bits - is_signed);
}

static inline struct bc_lane bc_lane_of(const struct bc_value *value, uint64_t lane)
{
    if (!bc_has(value->unknown, lane))
        return (struct bc_lane){value->lane[lane], 0, 64, 0};
    return (struct bc_lane){value->lane[lane], value->unknown_offset.span[lane],
                            value->unknown_offset.align[lane], value->unknown_offset.group[lane]};
}

struct bc_value *bc_value_uniform(struct bc_domain *domain, uint32_t bits, uint64_t number);
/* The same unknown addend in every lane if `shared`, else a separate one in each. */
struct bc_value *bc_value_unknown(struct bc_domain *domain, uint32_t bits, struct bc_lane each,
                                  bool shared, uint32_t reason);

/* Gives all lanes of a new value what one of them has, with the same addend. */
void bc_broadcast(const struct bc_domain *domain, struct bc_value *value, uint64_t from);

/* A mutable value is one that is still being worked on, and in no register yet. All of its strides
 * are set. */
struct bc_value *bc_mutable_new(struct bc_domain *domain, uint32_t bits);
/* A mutable copy of `value`, cut or zero-extended to `bits`, with only the strides that still
 * apply. */
struct bc_value *bc_mutable_copy(struct bc_domain *domain, const struct bc_value *value,
                                 uint32_t bits);
/* Makes a mutable value fit for a register, and returns it. */
struct bc_value *bc_freeze(const struct bc_domain *domain, struct bc_value *copy);
bool bc_has_strides(const struct bc_domain *domain, const struct bc_value *copy);
/* Shrinks the box until no bounded lane of the mutable value wraps around. */
void bc_keep_in_type(struct bc_domain *domain, const struct bc_value *copy, bool is_signed);
/* Shrinks the box until no lane of a known mutable value changes its sign, and drops its strides.
 */
void bc_keep_only_sign(struct bc_domain *domain, struct bc_value *copy);
void bc_extend(struct bc_domain *domain, struct bc_value *copy, uint32_t bits, bool is_signed);
/* Turns a mutable value's strides into unknown addends, so that the box need not shrink. */
void bc_absorb_strides(struct bc_domain *domain, struct bc_value *copy);

/* Sets a mutable value's lane, all but its group. */
static inline void bc_set_lane(struct bc_value *copy, uint64_t lane, struct bc_lane to)
{
    const uint64_t ones = bc_ones(copy->bits);
    copy->lane[lane] = to.base & ones;
    if (!to.span || to.align >= copy->bits) {
        copy->unknown &= ~bc_bit(lane);
        return;
    }
    copy->unknown |= bc_bit(lane);
    copy->unknown_offset.align[lane] = (uint8_t)to.align;
    copy->unknown_offset.span[lane] =
        (to.span | bc_ones(to.align)) >= ones ? BC_UNBOUNDED : to.span;
}

/* lanes.c: scans of the active lanes. */
struct bc_extremes {
    int64_t least, most;
};
struct bc_extremes bc_extremes_of(const struct bc_domain *domain, const int64_t *lane);
bool bc_all_equal(const struct bc_domain *domain, const uint64_t *lane);

/* Numbers the groups of the unknown lanes from their keys, in order of appearance. */
void bc_regroup(struct bc_value *copy, const struct bc_key *keys);
/* Do the active lanes have the same unknown addends, whatever their groups are called? */
bool bc_same_unknown_offset(const struct bc_domain *domain, const struct bc_value *a,
                            const struct bc_value *b);
/* Is `after` the same as `before` plus one number in every active lane? */
bool bc_differs_by_step(struct bc_domain *domain, const struct bc_value *before,
                        const struct bc_value *after, uint64_t *step);
/* Is the value the same in all active lanes? */
bool bc_is_uniform(const struct bc_domain *domain, const struct bc_value *value);
uint32_t bc_either_reason(const struct bc_value *a, const struct bc_value *b);

#endif
