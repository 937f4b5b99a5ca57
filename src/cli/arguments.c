/* The command line. Most options are the library's, and are passed on by name. */
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

static const struct bankcheck_option own_options[] = {
    {"text", 'e', "TEXT", "a description on the command line"},
    {"format", 'f', "json|text|csv|sarif|html", "(default: text on a terminal, else JSON)"},
    {"output", 'o', "FILE", "write here, in one step"},
    {"help", 'h', NULL, "show this help"},
    {"version", 'V', NULL, "show the version"},
};

static const struct bankcheck_option *option_at(size_t index)
{
    return index < G_N_ELEMENTS(own_options)
               ? &own_options[index]
               : bankcheck_option_at(index - G_N_ELEMENTS(own_options));
}

bool cli_fail(struct cli *cli, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cli->error = (struct bankcheck_error){.status = BANKCHECK_USAGE};
    g_vsnprintf(cli->error.message, sizeof cli->error.message, format, args);
    va_end(args);
    return false;
}

/* Sets *value to what is attached to the option: "--name=value" or "-xvalue". */
static const struct bankcheck_option *find_option(struct cli *cli, const char *word,
                                                  const char **value)
{
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word, "=") : 2;
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    struct bc_speller speller = {.word = name};
    *value = word[length] ? word + length + is_long : NULL;
    for (size_t i = 0; option_at(i); i++) {
        const struct bankcheck_option *option = option_at(i);
        if (is_long ? !strcmp(name + 2, option->name) : word[1] == option->letter)
            return option;
        g_autofree char *spelt = g_strconcat("--", option->name, NULL);
        bc_speller_offer(&speller, spelt);
    }
    cli_fail(cli, "unknown option '%s'%s", name, bc_speller_hint(&speller));
    return NULL;
}

static void note_read(struct cli *cli, const char *value)
{
    g_auto(GStrv) parts = g_strsplit_set(value, ",=", -1);
    g_ptr_array_add(cli->read, g_strdup(value));
    for (char **part = parts; *part; part++)
        g_ptr_array_add(cli->read, g_strdup(*part));
}

static bool apply(struct cli *cli, const struct bankcheck_option *option, const char *value)
{
    switch (option->letter) {
    case 'e':
        if (cli->text)
            return cli_fail(cli, "-e is given twice; put all the statements in one");
        cli->text = value;
        return true;
    case 'f': cli->format = value; return true;
    case 'o': cli->output = value; return true;
    case 'h': cli->help = true; return true;
    case 'V': cli->version = true; return true;
    default:
        cli->patch |= !strcmp(option->name, "patch");
        cli->has_width |= !strcmp(option->name, "width");
        if (value && (option->letter == 'a' || strstr(option->argument, "FILE") ||
                      strstr(option->argument, ".json")))
            note_read(cli, value);
        return bankcheck_options_set(cli->options, option->name, value, &cli->error);
    }
}

bool cli_parse(struct cli *cli, int count, char **arguments)
{
    bool options_ended = false;
    for (int i = 1; i < count; i++) {
        char *word = arguments[i];
        if (options_ended || word[0] != '-' || !word[1]) {
            g_ptr_array_add(cli->operands, word);
            continue;
        }
        if (!strcmp(word, "--")) {
            options_ended = true;
            continue;
        }
        const char *value = NULL;
        const struct bankcheck_option *option = find_option(cli, word, &value);
        if (!option)
            return false;
        if (option->argument && !value && i + 1 < count)
            value = arguments[++i];
        if (!value != !option->argument)
            return cli_fail(cli, "--%s takes %s", option->name,
                            value ? "no value" : option->argument);
        if (!apply(cli, option, value))
            return false;
    }
    return true;
}

char *cli_help(void)
{
    enum { HELP_COLUMN = 30 };
    GString *help = g_string_new(
        "Usage: bankcheck [OPTION]... FILE...       analyse descriptions, traces or binaries\n"
        "       bankcheck explain [OPTION]... FILE  the worst request of each faulty site\n"
        "       bankcheck fix [OPTION]... FILE      verified paddings and swizzles\n"
        "       bankcheck list FILE...              the kernels in a file\n"
        "       bankcheck diff OLD.json NEW.json    what changed between two reports\n"
        "       bankcheck merge REPORT.json...      one report from those of shards\n"
        "       bankcheck archs [NAME]              the architectures and their rules\n\n");
    for (size_t i = 0; option_at(i); i++) {
        const struct bankcheck_option *option = option_at(i);
        const char letter[] = {'-', option->letter, ',', '\0'};
        g_autofree char *usage =
            g_strdup_printf("  %3s --%s %s", option->letter ? letter : "", option->name,
                            option->argument ? option->argument : "");
        if (strlen(usage) >= HELP_COLUMN)
            g_string_append_printf(help, "%s\n%*s%s\n", usage, HELP_COLUMN, "", option->help);
        else
            g_string_append_printf(help, "%-*s%s\n", HELP_COLUMN, usage, option->help);
    }
    g_string_append(
        help,
        "\nExit status: 0 analysed, 1 a gate failed, 2 bad usage or input. See bankcheck(1).\n");
    return g_string_free(help, FALSE);
}
