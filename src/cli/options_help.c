#include "base/numbers.h"
#include "cli/options_parts.h"

#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 18,  // or further, if an option needs it
    MAX_SYNOPSIS = 12, // options; of more, the first line shows only what is required
};

// Writes "--port N", "--stats" or "GAME", and returns its width.
static int spell(const tl_option *option, char text[TL_MAX_SPELLING]) {
    bool bare = option->value == NULL;
    return snprintf(text, TL_MAX_SPELLING, "%s%s%s", option->name, bare ? "" : " ",
                    bare ? "" : option->value);
}

static void print_example(const char *example) {
    printf("\nExample:\n");
    while (*example != '\0') {
        size_t size = strcspn(example, "\n");
        printf("  %.*s\n", (int)size, example);
        example += size + (example[size] == '\n');
    }
}

void tl_options_print_help(const tl_usage *usage) {
    const tl_option *end = usage->options + usage->option_count;
    bool brief = usage->option_count > MAX_SYNOPSIS;
    int column = HELP_COLUMN;
    char spelling[TL_MAX_SPELLING];
    printf("Usage: tellus %s", usage->command);
    for (const tl_option *option = usage->options; option != end; option++) {
        int width = spell(option, spelling);
        column = TL_MAX(column, width + 2);
        if (option->required || tl_is_operand(option)) {
            printf(" %s", spelling);
        } else if (!brief) {
            printf(" [%s]", spelling);
        }
    }
    printf("%s\n\n%s\n\n", brief ? " [OPTIONS]" : "", usage->summary);
    for (const tl_option *option = usage->options; option != end; option++) {
        spell(option, spelling);
        printf("  %-*s%s\n", column, spelling, option->help);
    }
    if (usage->sources != NULL && tl_option_find(usage, "--config", TL_FROM_COMMAND_LINE) == NULL) {
        printf("\nEach can also be set in the environment, as TELLUS_CLUSTER_NAME=test.\n");
    } else if (usage->sources != NULL) {
        printf(
            "\nEach can also be set in the environment, as TELLUS_PORT=8080, or in the file, as\n"
            "port = 8080. A flag beats the environment, which beats the file.\n");
    }
    print_example(usage->example);
}
