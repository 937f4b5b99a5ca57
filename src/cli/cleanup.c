/* What the command leaves behind when it ends early, by a signal or for want of memory: nothing. */
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/temporary.h"
#include "cli/cli.h"

static const char *volatile unfinished_file;
static const char *volatile temporary_folder;

void cli_remove_file_at_end(const char *path) { unfinished_file = path; }

void cli_remove_folder_at_end(const char *folder) { temporary_folder = folder; }

/* A signal handler cannot read a folder, but it can start a program that does. */
void cli_clean_up(void)
{
    if (unfinished_file)
        unlink(unfinished_file);
    const pid_t child = temporary_folder && rmdir(temporary_folder) ? fork() : -1;
    if (!child) {
        execl("/bin/rm", "rm", "-rf", "--", temporary_folder, (char *)NULL);
        _exit(CLI_ERROR);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    temporary_folder = NULL;
}

void cli_end_by_signal(int signal_number)
{
    cli_clean_up();
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

/* GLib aborts or traps when an allocation fails. */
static void end_by_abort(int signal_number)
{
    static const char message[] = "bankcheck: error: out of memory\n";
    /* NOLINTNEXTLINE(bugprone-signal-handler, cert-sig30-c): POSIX lets a handler read errno */
    if (errno != ENOMEM) {
        cli_end_by_signal(signal_number);
        return;
    }
    cli_clean_up();
    const ssize_t written G_GNUC_UNUSED = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(CLI_ERROR);
}

/* Its default handler needs memory to say that there is none. */
static void log_error(const char *domain, GLogLevelFlags level, const char *message, gpointer data)
{
    if (strstr(message, "failed to allocate")) {
        errno = ENOMEM;
        end_by_abort(SIGABRT);
    }
    g_log_default_handler(domain, level, message, data);
}

void cli_catch_early_ends(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        if (signal(signals[i], cli_end_by_signal) == SIG_IGN)
            (void)signal(signals[i], SIG_IGN);
    (void)signal(SIGABRT, end_by_abort);
    (void)signal(SIGTRAP, end_by_abort);
    g_log_set_default_handler(log_error, NULL);
    /* Jansson would leave out what it has no room for. */
    json_set_alloc_funcs(g_malloc, g_free);
}

/* It is part of the environment, and is changed in place since other threads may be reading that.
 */
static char setting[PATH_MAX] = "TMPDIR=";
static const char own_folder[] = "/bankcheck-XXXXXX";
static bool wants_folder;

static void make_temporary_folder(void)
{
    char *folder = strchr(setting, '=') + 1;
    char *end = strchr(folder, '\0');
    memcpy(end, own_folder, sizeof own_folder);
    if (g_mkdtemp(folder))
        cli_remove_folder_at_end(folder);
    else
        *end = '\0';
}

void bc_prepare_temporary_files(void)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    if (wants_folder)
        make_temporary_folder();
    wants_folder = false;
    g_mutex_unlock(&lock);
}

void cli_gather_temporary_files(void)
{
    const char *parent = g_getenv("TMPDIR");
    const size_t room = sizeof setting - sizeof own_folder;
    wants_folder =
        g_strlcat(setting, parent && *parent ? parent : "/tmp", room) < room && !putenv(setting);
}
