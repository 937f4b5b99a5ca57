#include "tally/site.h"

#include <string.h>

#define CHECK_ROW(name, text, meaning) {text, meaning},
static const struct {
    const char *name, *meaning;
} checks[] = {BC_CHECKS(CHECK_ROW)};

const char *bc_check_name(enum bc_check check)
{
    return checks[bc_lowest(check) % BC_CHECK_COUNT].name;
}

const char *bc_check_meaning(enum bc_check check)
{
    return checks[bc_lowest(check) % BC_CHECK_COUNT].meaning;
}

uint32_t bc_check_parse(const char *name)
{
    for (uint32_t i = 0; i < BC_CHECK_COUNT; i++)
        if (!strcmp(name, checks[i].name))
            return 1U << i;
    return 0;
}

bool bc_lines_include(const GArray *ranges, struct bc_place place)
{
    const uint64_t line = place.line ? place.line : place.pc;
    for (guint i = 0; i < ranges->len; i += 2)
        if (line >= g_array_index(ranges, uint64_t, i) &&
            line <= g_array_index(ranges, uint64_t, i + 1))
            return true;
    return !ranges->len;
}

int bc_compare_instructions(const char *a, enum bc_space of_a, const char *b, enum bc_space of_b)
{
    const int by_name = strcmp(a, b);
    return by_name ? by_name : strcmp(bc_space_name(of_b), bc_space_name(of_a));
}

struct bc_site bc_site_on(const struct bc_site *site, const struct bc_arch *arch)
{
    struct bc_site adapted = *site;
    if (arch->vendor == BC_AMD && !g_strcmp0(site->inexact, BC_RETRIED_BUT_ON_AMD))
        adapted.inexact = NULL;
    return adapted;
}
