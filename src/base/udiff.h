/* Unified diffs of texts that differ in few places. */
#ifndef BC_BASE_UDIFF_H
#define BC_BASE_UDIFF_H

#include <glib.h>

void bc_append_unified_diff(GString *out, const char *name, const char *before, const char *after);

#endif
