#include "base/tool.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"

char *bc_find_tool(const char *tool, const char *const *homes)
{
    char *path = g_find_program_in_path(tool);
    for (; !path && *homes; homes++) {
        const char *home = g_getenv(*homes);
        if (!home || !*home)
            continue;
        g_autofree char *candidate = g_build_filename(home, "bin", tool, NULL);
        path = g_find_program_in_path(candidate);
    }
    return path;
}

static void redirect_output(gpointer fd) { dup2(GPOINTER_TO_INT(fd), STDOUT_FILENO); }

/* The output goes to a file. llvm-objdump writes each line by itself, and to wake up for each at
 * the end of a pipe takes longer than the disassembly. */
static char *capture(char **vector, char **complaint, GError **failure)
{
    g_autoptr(bc_scratch) path = NULL;
    const int fd = g_file_open_tmp("bankcheck-XXXXXX", &path, failure);
    if (fd < 0)
        return NULL;
    int status = 0;
    char *output = NULL;
    if (g_spawn_sync(NULL, vector, NULL, G_SPAWN_DEFAULT, redirect_output, GINT_TO_POINTER(fd),
                     NULL, complaint, &status, failure) &&
        g_spawn_check_wait_status(status, failure)) {
        /* A program may not notice that the disk is full. One more byte shows it. */
        if (write(fd, "", 1) == 1)
            g_file_get_contents(path, &output, NULL, failure);
        else
            g_set_error(failure, G_FILE_ERROR, G_FILE_ERROR_NOSPC, "%s: %s", path,
                        g_strerror(errno));
    }
    close(fd);
    return output;
}

static char *run(const char *path, GStrvBuilder *arguments, const char *input, char **complaint,
                 struct bankcheck_error *error)
{
    g_auto(GStrv) rest = g_strv_builder_end(arguments);
    g_autofree char **vector = g_new0(char *, g_strv_length(rest) + 2);
    vector[0] = (char *)path;
    memcpy(vector + 1, rest, g_strv_length(rest) * sizeof *rest);

    g_autoptr(GError) failure = NULL;
    bc_prepare_temporary_files();
    char *output = capture(vector, complaint, &failure);
    if (output)
        return output;

    g_autofree char *tool = g_path_get_basename(path);
    g_autofree char *why = g_strdup(*complaint && **complaint ? *complaint : failure->message);
    g_strdelimit(g_strchomp(why), "\n", ' ');
    bc_fail_at(error, BANKCHECK_SYSTEM, (struct bc_place){.file = input}, "%s failed: %s", tool,
               why);
    return NULL;
}

char *bc_run_tool(const char *path, GStrvBuilder *arguments, const char *input,
                  struct bankcheck_error *error)
{
    g_autofree char *complaint = NULL;
    return run(path, arguments, input, &complaint, error);
}

/* The first error among a compiler's complaints, at its place. nvcc's front end writes "FILE(LINE):
 * ", and the others "FILE:LINE:COLUMN: ". */
static void place_error(const char *compiler, const char *complaint, struct bankcheck_error *error)
{
    g_autoptr(GRegex) pattern = g_regex_new("^(.+?)[(:](\\d+)[):]\\d*:? (?:fatal |catastrophic "
                                            ")?error[^:\n]*: (.*)(?:\n {2}(?! *\\d* \\|)(.*))?",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, complaint, 0, &match))
        return;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    const struct bc_place place = {.file = parts[1], .line = g_ascii_strtoull(parts[2], NULL, 10)};
    bc_fail_at(error, error->status, place, "%s failed: %s", compiler, parts[3]);
    if (parts[4])
        bc_error_quote(error, g_strchug(parts[4]), strlen(g_strchug(parts[4])));
}

bool bc_run_compiler(const char *path, GStrvBuilder *arguments, const char *input,
                     struct bankcheck_error *error)
{
    g_autofree char *compiler = g_path_get_basename(path);
    g_autofree char *complaint = NULL;
    g_autofree char *said = run(path, arguments, input, &complaint, error);
    if (!said && complaint)
        place_error(compiler, complaint, error);
    return said != NULL;
}

bc_scratch *bc_scratch_new(const char *suffix, struct bc_region contents,
                           struct bankcheck_error *error)
{
    g_autofree char *pattern = g_strconcat("bankcheck-XXXXXX", suffix, NULL);
    g_autoptr(bc_scratch) path = NULL;
    g_autoptr(GError) failure = NULL;
    bc_prepare_temporary_files();
    const int fd = g_file_open_tmp(pattern, &path, &failure);
    if (fd >= 0 && g_close(fd, &failure) &&
        g_file_set_contents_full(path, (const char *)contents.bytes, (gssize)contents.size,
                                 G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        return g_steal_pointer(&path);
    bc_fail(error, BANKCHECK_SYSTEM, "%s", failure->message);
    return NULL;
}

void bc_scratch_free(bc_scratch *path)
{
    g_unlink(path);
    g_free(path);
}
