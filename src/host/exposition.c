#include "host/exposition.h"

#include <string.h>

void tl_metric_introduce(FILE *out, const char *name, const char *help) {
    const char *ending = strrchr(name, '_');
    const char *type = strcmp(ending, "_total") == 0 ? "counter" : "gauge";
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_quoted(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\' || *text == '\n') {
            fputc('\\', out);
        }
        fputc(*text == '\n' ? 'n' : *text, out);
    }
    fputc('"', out);
}

void tl_metric_sample(FILE *out, const char *name, const char *const *labels, double value) {
    fputs(name, out);
    for (size_t i = 0; labels != NULL && labels[i] != NULL; i += 2) {
        fprintf(out, "%c%s=", i == 0 ? '{' : ',', labels[i]);
        write_quoted(out, labels[i + 1]);
    }
    fprintf(out, "%s %.15g\n", labels != NULL ? "}" : "", value);
}

void tl_metric(FILE *out, const char *name, const char *help, double value) {
    tl_metric_introduce(out, name, help);
    tl_metric_sample(out, name, NULL, value);
}
