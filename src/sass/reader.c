/* The binary reader's entry in the table. It recognises no input yet. */
#include "job/reader.h"

static bool recognises(const struct bc_input *input G_GNUC_UNUSED,
                       const struct bankcheck_options *options G_GNUC_UNUSED)
{
    return false;
}

const struct bc_reader bc_binary_reader = {.kinds = (const char *const[]){NULL},
                                           .recognises = recognises};
