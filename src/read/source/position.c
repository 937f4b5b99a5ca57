/* Where a thread is: threadIdx and its kin, and the short names tx, bx, tid, lane and warp. */
#include "read/source/parser.h"

enum { GUESSED_ROW = 32 };

struct value spec_special(struct parser *p, enum bc_special special, const struct token *at)
{
    const struct bc_launch *launch = &p->config->launch;
    const uint32_t axis = special % 3;
    const bool of_block =
        special <= BC_THREAD_Z || (special >= BC_BLOCK_DIM_X && special <= BC_BLOCK_DIM_Z);
    const bool is_size = special >= BC_BLOCK_DIM_X;
    /* Merging and aggregation must not take the launch for something that a compiler knows. */
    const bool is_compiled = p->config->item && (spec_knows(p, 0, FACT_HAS_SHARED) ||
                                                 spec_knows(p, 0, FACT_HAS_REDUCTION));
    const bool is_open = special > BC_GRID_DIM_Z || (of_block && p->config->block_is_guessed) ||
                         (is_compiled && (of_block || launch->grid[0]));
    const uint32_t size = is_open ? 0 : (of_block ? launch->block : launch->grid)[axis];
    if (of_block && axis && p->config->block_assumed && !p->config->listing && !p->now.unevaluated)
        SPEC_FAIL(
            p, at,
            "the code uses the %c index, so it needs the block's shape: give --block X,Y%s or "
            "#pragma bankcheck block(...)",
            "xyz"[axis], axis == 2 ? ",Z" : "");
    /* A guessed block gets rows of one warp if the kernel names one. */
    uint32_t *block = p->config->launch.block;
    if (special == BC_THREAD_Y && p->config->block_is_guessed && !p->on_host &&
        block[0] > GUESSED_ROW && block[0] % GUESSED_ROW == 0) {
        block[1] = block[0] / GUESSED_ROW;
        block[0] = GUESSED_ROW;
        p->learnt = true;
    }
    const struct bc_instruction read = {.op = BC_OP_SPECIAL, .bits = 32, .index = special};
    return (struct value){.type = &spec_unsigned,
                          .ref = size == 1 || (size && is_size)
                                     ? bc_constant(p->program, is_size ? size : 0)
                                     : bc_compute(p->ir, read),
                          .runtime = true,
                          .thread_index = special == BC_THREAD_X};
}

static struct value thread_number(struct parser *p, const struct token *at)
{
    const uint32_t *block = p->config->launch.block;
    struct value number = spec_special(p, BC_THREAD_X, at);
    for (uint32_t axis = 1, stride = block[0]; axis < 3; stride *= block[axis++])
        if (block[axis] > 1)
            number.ref = bc_binary(p->ir, BC_OP_ADD, 32, number.ref,
                                   bc_binary(p->ir, BC_OP_MULTIPLY, 32,
                                             spec_special(p, BC_THREAD_X + axis, at).ref,
                                             bc_constant(p->program, stride)));
    return number;
}

/* Of a guessed block it is read from the launch, which shows what depends on the guess. */
struct value spec_block_threads(struct parser *p, const struct token *at)
{
    const uint64_t threads = bc_volume(p->config->launch.block);
    struct value value = spec_number(p, &spec_unsigned, threads);
    if (p->config->block_is_guessed)
        value.ref = bc_binary(p->ir, BC_OP_MULTIPLY, 32, spec_special(p, BC_BLOCK_DIM_X, at).ref,
                              bc_constant(p->program, threads / p->config->launch.block[0]));
    return spec_hide(p, value);
}

static struct value triple(struct parser *p, enum bc_special first, const struct token *name)
{
    const struct token *member = p->now.at + 1;
    if (spec_sees(p, ".") && spec_is_any(member, "x y z")) {
        p->now.at += 2;
        return spec_special(p, first + (uint32_t)(member->text[0] - 'x'), name);
    }
    if (spec_sees(p, "."))
        SPEC_FAIL(p, member, "%s has only x, y and z", name->text);
    const struct value whole =
        spec_fresh(p, spec_vector_of(&p->arena, &spec_unsigned, 3, false), name);
    const bool assumed = p->config->block_assumed;
    p->config->block_assumed = false;
    for (uint32_t axis = 0; axis < 3; axis++)
        spec_initialise(p, spec_part(p, whole, &spec_unsigned, UINT64_C(4) * axis),
                        spec_special(p, first + axis, name));
    p->config->block_assumed = assumed;
    return whole;
}

bool spec_builtin_variable(struct parser *p, const struct token *name, struct value *value)
{
    static const char *const triples[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    static const char *const singles[BC_SPECIAL_COUNT + 1] = {"tx hipThreadIdx_x",
                                                              "ty hipThreadIdx_y",
                                                              "tz hipThreadIdx_z",
                                                              "bx hipBlockIdx_x",
                                                              "by hipBlockIdx_y",
                                                              "bz hipBlockIdx_z",
                                                              "hipBlockDim_x",
                                                              "hipBlockDim_y",
                                                              "hipBlockDim_z",
                                                              "hipGridDim_x",
                                                              "hipGridDim_y",
                                                              "hipGridDim_z",
                                                              "lane",
                                                              "warp",
                                                              "warpSize __AMDGCN_WAVEFRONT_SIZE",
                                                              "tid"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(triples); i++) {
        if (spec_is(name, triples[i])) {
            if (value)
                *value = triple(p, 3 * i, name);
            return true;
        }
    }
    uint32_t special = 0;
    while (special <= BC_SPECIAL_COUNT && !spec_is_any(name, singles[special]))
        special++;
    if (value && special <= BC_SPECIAL_COUNT) {
        *value =
            special == BC_SPECIAL_COUNT ? thread_number(p, name) : spec_special(p, special, name);
        value->type = name->text[0] == 'h' ? &spec_unsigned : &spec_int;
    }
    return special <= BC_SPECIAL_COUNT;
}
