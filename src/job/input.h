/* Opening an input and finding its reader. */
#ifndef BC_JOB_INPUT_H
#define BC_JOB_INPUT_H

#include "job/reader.h"

/* `path` must outlive the input, which is to be cleared even if this fails. */
bool bc_input_open(struct bc_input *input, const char *path, struct bankcheck_error *error);
void bc_input_from_text(struct bc_input *input, const char *name, const char *text);
void bc_input_clear(struct bc_input *input);
const struct bc_reader *bc_input_reader(const struct bc_input *input,
                                        const struct bankcheck_options *options,
                                        struct bankcheck_error *error);

#endif
