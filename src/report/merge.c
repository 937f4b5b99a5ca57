/* `bankcheck merge`. */
#include "report/result.h"

struct bankcheck_report *bankcheck_merge(const struct bankcheck_report *const *shards G_GNUC_UNUSED,
                                         size_t count G_GNUC_UNUSED, struct bankcheck_error *error)
{
    bc_fail(error, BANKCHECK_USAGE, "merging is not implemented yet");
    return NULL;
}
