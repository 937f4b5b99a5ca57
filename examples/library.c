/* cc library.c $(pkg-config --cflags --libs bankcheck) */
#include <bankcheck.h>
#include <stdio.h>

int main(void)
{
    const char *kernel = "__shared__ float tile[32][32]; tile[tx][ty];";
    struct bankcheck_error error;
    struct bankcheck_options *options = bankcheck_options_new();
    struct bankcheck_report *report = NULL;
    if (bankcheck_options_set(options, "block", "32,8", &error))
        report = bankcheck_analyse_text(options, kernel, &error);
    char *text = report ? bankcheck_render(report, options, "text", &error) : NULL;
    const int failed = puts(text ? text : error.message) < 0 || !text;
    bankcheck_free(text);
    bankcheck_report_free(report);
    bankcheck_options_free(options);
    return failed;
}
