/* The commands. */
#include "config.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#ifdef HAVE_MALLOPT
#include <malloc.h>
#endif

#include "cli/cli.h"

static const char *const *operands_of(const struct cli *cli)
{
    return (const char *const *)cli->operands->pdata;
}

static bool to_terminal(const struct cli *cli) { return !cli->output && isatty(STDOUT_FILENO); }

static const char *format_or(const struct cli *cli, const char *on_terminal)
{
    if (cli->format)
        return cli->format;
    return to_terminal(cli) ? on_terminal : "json";
}

/* Writes and frees what a library call returned. */
static enum cli_status emit(struct cli *cli, char *text)
{
    const bool is_whole = text && cli_write(cli, text, strlen(text));
    bankcheck_free(text);
    return cli_close_output(cli, is_whole) ? CLI_OK : CLI_ERROR;
}

/* Takes over the gate's lines. */
static enum cli_status pass_or_fail(enum cli_status status, char *failures)
{
    const bool fails = status == CLI_OK && failures && *failures;
    if (fails)
        (void)fputs(failures, stderr);
    bankcheck_free(failures);
    return fails ? CLI_GATE_FAILED : status;
}

static void note_file(void *context, const char *path)
{
    g_ptr_array_add(((struct cli *)context)->read, g_strdup(path));
}

static void note_refusals(void *context, const char *lines)
{
    cli_progress_end(&((struct cli *)context)->progress);
    (void)fputs(lines, stderr);
}

static enum cli_status analyse_as(struct cli *cli, const char *format)
{
    if (cli->text && cli->operands->len) {
        cli_fail(cli, "give either -e or files, not both");
        return CLI_ERROR;
    }
    const struct bankcheck_output output = {format, cli_write, note_file, cli, note_refusals};
    cli_progress_start(&cli->progress, cli->options);
    char *failures = cli->text
                         ? bankcheck_analyse_text_to(cli->options, cli->text, &output, &cli->error)
                         : bankcheck_analyse_to(cli->options, operands_of(cli), cli->operands->len,
                                                &output, &cli->error);
    cli_progress_end(&cli->progress);
    return pass_or_fail(cli_close_output(cli, failures != NULL) ? CLI_OK : CLI_ERROR, failures);
}

static enum cli_status analyse(struct cli *cli)
{
    return analyse_as(cli, cli->patch && !cli->format ? "patch" : format_or(cli, "text"));
}

static enum cli_status explain(struct cli *cli)
{
    return analyse_as(cli, !cli->format || !strcmp(cli->format, "text") ? "explain" : cli->format);
}

static enum cli_status fix(struct cli *cli)
{
    return bankcheck_options_set(cli->options, "fix", NULL, &cli->error) ? analyse(cli) : CLI_ERROR;
}

static enum cli_status run_program(struct cli *cli)
{
    if (cli->text) {
        cli_fail(cli, "run takes a program, not -e");
        return CLI_ERROR;
    }
    if (!cli_record(cli))
        return CLI_ERROR;
    const enum cli_status status = analyse(cli);
    /* A wrong option or a missing tool must not cost a long run. */
    if (status == CLI_ERROR && cli->temporary && cli->error.status != BANKCHECK_INPUT) {
        cli_remove_folder_at_end(NULL);
        (void)fprintf(stderr, "bankcheck: the recording is kept in %s\n", cli->temporary);
    }
    return status;
}

static enum cli_status list(struct cli *cli)
{
    return emit(cli, bankcheck_list(cli->options, operands_of(cli), cli->operands->len,
                                    format_or(cli, "text"), &cli->error));
}

static enum cli_status archs(struct cli *cli)
{
    if (cli->operands->len > 1) {
        cli_fail(cli, "archs takes one name at most");
        return CLI_ERROR;
    }
    return emit(cli, bankcheck_archs(cli->operands->len ? operands_of(cli)[0] : NULL,
                                     format_or(cli, "text"), &cli->error));
}

static GPtrArray *load_reports(struct cli *cli)
{
    g_autoptr(GPtrArray) reports =
        g_ptr_array_new_with_free_func((GDestroyNotify)bankcheck_report_free);
    for (guint i = 0; i < cli->operands->len; i++) {
        struct bankcheck_report *report = bankcheck_report_load(operands_of(cli)[i], &cli->error);
        if (!report)
            return NULL;
        g_ptr_array_add(reports, report);
    }
    return g_steal_pointer(&reports);
}

static enum cli_status diff(struct cli *cli)
{
    if (cli->operands->len != 2) {
        cli_fail(cli, "diff takes two reports: OLD.json NEW.json");
        return CLI_ERROR;
    }
    g_autoptr(GPtrArray) reports = load_reports(cli);
    bool worse = false;
    if (!reports ||
        emit(cli, bankcheck_diff(reports->pdata[0], reports->pdata[1], format_or(cli, "text"),
                                 &worse, &cli->error)) != CLI_OK)
        return CLI_ERROR;
    return worse ? CLI_GATE_FAILED : CLI_OK;
}

static enum cli_status merge(struct cli *cli)
{
    g_autoptr(GPtrArray) reports = load_reports(cli);
    if (!reports)
        return CLI_ERROR;
    struct bankcheck_report *report = bankcheck_merge(
        (const struct bankcheck_report *const *)reports->pdata, reports->len, &cli->error);
    char *failures = report ? bankcheck_gate(report, cli->options, &cli->error) : NULL;
    char *text = failures
                     ? bankcheck_render(report, cli->options, format_or(cli, "text"), &cli->error)
                     : NULL;
    bankcheck_report_free(report);
    return pass_or_fail(emit(cli, text), failures);
}

static void fit_terminal(struct cli *cli)
{
    const char *no_colour = g_getenv("NO_COLOR");
    struct winsize size = {0};
    if (!to_terminal(cli))
        return;
    if ((!no_colour || !*no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        bankcheck_options_set(cli->options, "color", NULL, &cli->error);
    if (!cli->has_width && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col) {
        g_autofree char *columns = g_strdup_printf("%u", size.ws_col);
        bankcheck_options_set(cli->options, "width", columns, &cli->error);
    }
}

static enum cli_status run(struct cli *cli)
{
    static const struct {
        const char *name;
        enum cli_status (*run)(struct cli *cli);
    } commands[] = {{"explain", explain}, {"fix", fix},     {"list", list},      {"diff", diff},
                    {"merge", merge},     {"archs", archs}, {"run", run_program}};
    if (cli->help)
        return emit(cli, cli_help());
    if (cli->version)
        return emit(cli, g_strdup_printf("bankcheck %s\n", bankcheck_version()));
    enum cli_status (*command)(struct cli * cli) = analyse;
    for (size_t i = 0; cli->operands->len && command == analyse && i < G_N_ELEMENTS(commands); i++)
        if (!strcmp(operands_of(cli)[0], commands[i].name))
            command = commands[i].run;
    if (command == run_program && !cli_names_program(cli))
        command = analyse;
    if (command != analyse)
        g_ptr_array_remove_index(cli->operands, 0);
    if (command != run_program && (cli->gpu || cli->keep || cli->with_data)) {
        cli_fail(cli, "--gpu, --keep and --with-data are for 'bankcheck run'");
        return CLI_ERROR;
    }
    if (command != run_program)
        cli_gather_temporary_files();
    fit_terminal(cli);
    return cli_check_output(cli) ? command(cli) : CLI_ERROR;
}

/* Once it has freed a large array, glibc would keep the next ones in its threads' heaps, and there
 * each leaves a hole as it grows. */
static void map_large_arrays(void)
{
#ifdef HAVE_MALLOPT
    (void)mallopt(M_MMAP_THRESHOLD, 1 << 20);
    (void)mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
}

int main(int argc, char **argv)
{
    map_large_arrays();
    struct cli cli = {.options = bankcheck_options_new(),
                      .operands = g_ptr_array_new(),
                      .read = g_ptr_array_new_with_free_func(g_free)};
    /* Both become errors of the write, which cli_write handles. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    cli_catch_early_ends();
    const enum cli_status status = cli_parse(&cli, argc, argv) ? run(&cli) : CLI_ERROR;
    if (status == CLI_ERROR) {
        g_autofree char *message = bankcheck_error_text(&cli.error);
        (void)fprintf(stderr, "%s%s", message, argc == 1 ? "Try 'bankcheck --help'.\n" : "");
    }
    cli_clean_up();
    g_free(cli.temporary);
    bankcheck_options_free(cli.options);
    g_ptr_array_unref(cli.operands);
    g_ptr_array_unref(cli.read);
    return (int)status;
}
