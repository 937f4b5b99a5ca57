/* Pointers keep their real values, so whatever a kernel does with them comes out as on the GPU. */
#include "read/nvidia/replay.h"

#include <string.h>

#include "ir/cfg.h"
#include "ir/pointers.h"
#include "read/nvidia/emit.h"

static void forget(struct bc_bank *bank, uint64_t start, uint64_t end)
{
    if (start < MIN(end, bank->size))
        memset(bank->known + start, 0, MIN(end, bank->size) - start);
}

/* Returns whether any contents are left for global memory. */
static bool set_constants(struct bc_banks *banks, const struct bc_relaunch *replay)
{
    struct bc_bank *bank = &banks->bank[BC_USER_BANK];
    bool has_arrays = false;
    if (!replay->keeps_initialisers)
        forget(bank, 0, bank->size);
    for (size_t i = 0; i < replay->launch->memory_count; i++) {
        const struct bc_recorded_memory *memory = &replay->launch->memory[i];
        const struct bc_mark *mark = bc_variable_named(banks->variables, memory->symbol);
        uint64_t end = 0;
        has_arrays |= !mark && replay->contents[i];
        if (!mark)
            continue;
        bc_variable_holding(banks->variables, mark->offset, &end);
        forget(bank, mark->offset, end);
        if (replay->contents[i])
            bc_bank_fill(bank, mark->offset + memory->offset, bc_region_of(replay->contents[i]));
    }
    return has_arrays;
}

static void add_arrays(struct bc_program *program, struct bc_banks *banks,
                       const struct bc_relaunch *replay)
{
    for (size_t i = 0; i < replay->launch->memory_count; i++) {
        const struct bc_recorded_memory *memory = &replay->launch->memory[i];
        if (!replay->contents[i] || bc_variable_named(banks->variables, memory->symbol))
            continue;
        const uint64_t base =
            memory->symbol ? bc_symbol_address(banks, memory->symbol) : memory->address;
        bc_add_image(program, base + memory->offset, replay->contents[i]);
    }
}

struct bc_lowered bc_lower_replay(struct bc_code *code, const struct bc_routine *routine,
                                  const struct bc_compiled *kernel,
                                  const struct bc_relaunch *replay)
{
    struct bc_banks banks;
    bc_banks_init(&banks, kernel);
    banks.is_recorded = true;
    bc_bank_fill(&banks.bank[0], kernel->first_byte, replay->launch->parameters);
    const struct bc_lowered lowered =
        bc_lower(code, routine, &banks, set_constants(&banks, replay));
    add_arrays(lowered.program, &banks, replay);
    bc_banks_clear(&banks);
    if (replay->launch->after_read)
        BC_EACH (struct bc_site, site, lowered.program->sites)
            site->inexact = "a launch follows a read of results that no kernel computed, so on a "
                            "GPU it may differ";
    return lowered;
}

static bc_ref word_at(const struct bc_lowered *trial, const struct bc_compiled *kernel, size_t word)
{
    const size_t offset = kernel->first_byte + 4 * word;
    return GPOINTER_TO_INT(g_hash_table_lookup(trial->unset, GSIZE_TO_POINTER(offset)));
}

static void find_writes(const struct bc_lowered *trial, const struct bc_compiled *kernel,
                        struct bc_parameter_use *use)
{
    struct bc_pointer_query query = {.program = trial->program,
                                     .prologue = trial->prologue,
                                     .first_stack_word = BC_FIRST_STACK_WORD,
                                     .lasting = trial->lasting,
                                     .thorough = true};
    size_t slots[BC_MAX_POINTER_CANDIDATES];
    for (size_t slot = 0; slot < G_N_ELEMENTS(use->is_pointer); slot++) {
        const bc_ref high_word = use->is_pointer[slot] ? word_at(trial, kernel, 2 * slot + 1) : 0;
        if (high_word && query.count == BC_MAX_POINTER_CANDIDATES)
            return;
        if (high_word) {
            slots[query.count] = slot;
            query.candidates[query.count++] = high_word;
        }
    }
    const struct bc_pointer_evidence evidence = bc_infer_pointers(&query);
    for (uint32_t i = 0; i < query.count; i++)
        use->is_written[slots[i]] = bc_has(evidence.written, i);
    use->writes_elsewhere = evidence.written >> query.count;
    /* printf and assert write nothing of the program's. */
    BC_EACH (const struct bc_omission, omission, trial->notes.omissions)
        use->writes_elsewhere |= !g_str_has_prefix(omission->name, "CALL");
    BC_EACH (const struct bc_site, site, trial->program->sites) {
        const uint64_t *terms =
            g_hash_table_lookup(evidence.at_pc, GUINT_TO_POINTER(site->place.pc));
        use->writes_elsewhere |= site->kind.space == BC_GLOBAL && site->kind.op != BC_LOAD &&
                                 !bc_is_copy(site->kind.op) && !(terms && *terms);
    }
    g_hash_table_unref(evidence.at_pc);
}

/* The slice renames registers, so each word is told by a reason of its own. */
static void find_words_that_matter(const struct bc_lowered *trial, const struct bc_compiled *kernel,
                                   struct bc_parameter_use *use)
{
    struct bc_program *program = trial->program;
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    for (size_t word = 0; word < G_N_ELEMENTS(use->matters); word++) {
        const bc_ref reg = word_at(trial, kernel, word);
        use->matters[word] = false;
        for (uint32_t i = 0; reg && i < trial->prologue; i++) {
            struct bc_instruction *in = &g_array_index(program->code, struct bc_instruction, i);
            if (in->op != BC_OP_UNKNOWN || in->to != reg)
                continue;
            in->index = bc_add_reason(program, "word %zu", word);
            g_hash_table_insert(words, GUINT_TO_POINTER(in->index), &use->matters[word]);
        }
    }
    struct bc_cfg cfg;
    bc_cfg_init_for_all_runs(&cfg, program);
    BC_EACH_SLICED (in, &cfg) {
        bool *matters = g_hash_table_lookup(words, GUINT_TO_POINTER(in->index));
        if (matters && in->op == BC_OP_UNKNOWN)
            *matters = true;
    }
    bc_cfg_clear(&cfg);
}

void bc_inspect_parameters(const struct bc_compiled *kernel, const struct bc_object *listing,
                           struct bc_parameter_use *use)
{
    struct bc_code code;
    bc_code_init(&code, listing);
    const struct bc_routine *routine =
        bc_routine_of(&code, bc_object_find(listing, ".text.", kernel->symbol));
    struct bc_banks banks;
    bc_banks_init(&banks, kernel);
    struct bc_lowered trial =
        routine ? bc_lower(&code, routine, &banks, false) : (struct bc_lowered){0};
    if (routine && !trial.incomplete)
        find_writes(&trial, kernel, use);
    /* With known values, more of a stack frame may be followed, and any word may be indexed. */
    if (routine && !trial.incomplete && trial.lasting == BC_FIRST_STACK_WORD &&
        !trial.indexes_parameters)
        find_words_that_matter(&trial, kernel, use);
    bc_lowered_clear(&trial);
    bc_banks_clear(&banks);
    bc_code_clear(&code);
}
