#include "model/request.h"

#include <glib.h>

static const char *const space_names[] = {BC_SPACES(BC_SPELLING)};

#define ACCESS_ROW(name, text, heading, matrices) {text, BC_##heading, matrices},
static const struct {
    const char *name;
    enum bc_heading heading;
    uint32_t matrices;
} accesses[] = {BC_ACCESSES(ACCESS_ROW)};

const char *bc_space_name(enum bc_space space) { return space_names[space]; }
const char *bc_access_name(enum bc_access op) { return accesses[op].name; }
enum bc_heading bc_access_heading(enum bc_access op) { return accesses[op].heading; }
uint32_t bc_access_matrices(enum bc_access op) { return accesses[op].matrices; }

bool bc_space_parse(const char *name, enum bc_space *space)
{
    for (*space = 0; *space < BC_SPACE_COUNT; ++*space)
        if (g_ascii_strcasecmp(name, space_names[*space]) == 0)
            return true;
    return false;
}

bool bc_any_access_parse(const char *name, enum bc_access *op)
{
    for (*op = 0; *op < BC_ACCESS_COUNT; ++*op)
        if (g_ascii_strcasecmp(name, accesses[*op].name) == 0)
            return true;
    return false;
}

bool bc_access_parse(const char *name, enum bc_access *op)
{
    return bc_any_access_parse(name, op) && !bc_is_bulk(*op);
}

const char *bc_kind_fault(struct bc_kind kind)
{
    if (bc_is_bulk(kind.op))
        return kind.bytes || kind.space != BC_SHARED
                   ? "TMA and tensor cores make no request of lanes"
                   : NULL;
    if (kind.bytes != 12 && (!bc_is_power_of_two(kind.bytes) || kind.bytes > 32))
        return "an access moves 1, 2, 4, 8, 12, 16 or 32 bytes per lane";
    if (kind.bytes == 32 && kind.space != BC_GLOBAL)
        return "only global accesses move 32 bytes per lane";
    if (bc_access_matrices(kind.op) && (kind.space != BC_SHARED || kind.bytes != 16))
        return "ldmatrix and stmatrix move 16 bytes of shared memory per lane";
    if (kind.space == BC_CONSTANT && kind.op != BC_LOAD)
        return "constant memory is read-only";
    if (kind.space == BC_LOCAL && kind.op != BC_LOAD && kind.op != BC_STORE)
        return "local memory has only loads and stores";
    if (kind.op == BC_COPY_CG && kind.bytes != 16)
        return "copy.cg moves 16 bytes per lane";
    if (kind.op == BC_COPY_CA && kind.bytes != 4 && kind.bytes != 8 && kind.bytes != 16)
        return "copy.ca moves 4, 8 or 16 bytes per lane";
    return NULL;
}
