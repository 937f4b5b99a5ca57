#include "read/trace/forms.h"

static bool read_space(struct bc_chunk *chunk, struct bc_span text, const char *where,
                       enum bc_space *space)
{
    g_autofree char *word = bc_span_copy(text);
    struct bc_speller speller = {.word = word};
    if (bc_space_parse(word, space))
        return true;
    for (enum bc_space other = 0; other < BC_SPACE_COUNT; other++)
        bc_speller_offer(&speller, bc_space_name(other));
    return bc_chunk_reject(chunk, where, "unknown space '%.*s'%s", BC_SHOWN(text),
                           bc_speller_hint(&speller));
}

static bool read_op(struct bc_chunk *chunk, struct bc_span text, const char *where,
                    enum bc_access *op)
{
    g_autofree char *word = bc_span_copy(text);
    struct bc_speller speller = {.word = word};
    if (bc_access_parse(word, op))
        return true;
    for (enum bc_access other = 0; !bc_is_bulk(other); other++)
        bc_speller_offer(&speller, bc_access_name(other));
    return bc_chunk_reject(chunk, where, "unknown operation '%.*s'%s", BC_SHOWN(text),
                           bc_speller_hint(&speller));
}

bool bc_read_kind(struct bc_chunk *chunk, struct bc_kind_text text, bool in_line,
                  struct bc_kind *kind)
{
    if (!bc_span_empty(text.space) &&
        !read_space(chunk, text.space, in_line ? text.space.at : NULL, &kind->space))
        return false;
    if (!bc_span_empty(text.op) && !read_op(chunk, text.op, in_line ? text.op.at : NULL, &kind->op))
        return false;
    uint64_t bytes = bc_access_matrices(kind->op) || kind->op == BC_COPY_CG ? 16 : kind->bytes;
    if (!bc_span_empty(text.bytes) && !bc_number(text.bytes, &bytes))
        return bc_chunk_reject(chunk, in_line ? text.bytes.at : NULL,
                               "'%.*s' is no number of bytes", BC_SHOWN(text.bytes));
    kind->bytes = (uint32_t)MIN(bytes, UINT32_MAX);
    return !bc_kind_fault(*kind) || bc_chunk_reject(chunk, NULL, "%s", bc_kind_fault(*kind));
}

char *bc_site_name(struct bc_span label, struct bc_kind kind)
{
    if (!bc_span_empty(label))
        return bc_span_copy(label);
    return g_strdup_printf("%s %s %u", bc_space_name(kind.space), bc_access_name(kind.op),
                           kind.bytes);
}

void bc_form_start(struct bc_trace_file *file)
{
    const struct bc_read_options *options = file->traces->job->options;
    const struct bc_traced_launch launch = {.shape = options->launch,
                                            .shared_bytes = options->shared};
    file->kernel = bc_traces_launch(file, &launch);
}
