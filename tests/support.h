/* What the Check programs share. Each defines add_tests; main is in support.c. */
#ifndef BC_TESTS_SUPPORT_H
#define BC_TESTS_SUPPORT_H

#include <check.h>

#include "bankcheck.h"
#include "base/json.h"
#include "base/text.h"

void add_tests(TCase *tests);

/* Options are written as on a command line, in long form: "arch=sm_13 block=32,8 enumerate". */
struct bankcheck_options *options_from(const char *settings);
/* The report on text or on a file, which must succeed. It is held to the schema, and lives until
 * the test ends. */
const json_t *report_on(const char *text, const char *settings);
const json_t *report_on_file(const char *path, const char *settings);
/* The result for one warp of sm_90 instructions that are separated by ';', after R0 has been set to
 * the thread. */
const json_t *result_of_sass(const char *code, const char *settings);
/* The error text of an analysis that must fail. It lives until the test ends. */
const char *error_on(const char *text, const char *settings);
const char *error_on_file(const char *path, const char *settings);
/* A path in the source tree. It lives until the test ends. */
const char *source_path(const char *relative);

/* The member at a path such as "results.0.sites.1.cost"; NULL if there is none. */
const json_t *at(const json_t *json, const char *path);
/* The integer or the string there, which must be one. */
int64_t integer_at(const json_t *json, const char *path);
const char *string_at(const json_t *json, const char *path);
/* Are they equal? If `result` was counted in parts, a warp's equally costly requests are in another
 * order, so its example of a site may be another of those. */
bool equals_enumerated(const json_t *result, const json_t *enumerated);

#define ck_assert_contains(text, part)                                                             \
    do {                                                                                           \
        const char *whole_ = (text);                                                               \
        ck_assert_msg(strstr(whole_, (part)), "'%.600s' lacks '%s'", whole_, (part));              \
    } while (0)

#endif
