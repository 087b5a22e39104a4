// A subcommand's arguments, declared in one table from which parsing and --help both follow.
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include "base/error.h"

enum {
    TL_MAX_OPTIONS = 64,  // in one table
    TL_MAX_REPEATS = 256, // of one option
};

// Each value of an option that may be given more than once.
typedef struct tl_texts {
    const char *items[TL_MAX_REPEATS];
    size_t count;
} tl_texts;

// Set exactly one of `flag`, `text`, `texts`, `whole` and `number`. What it points to is the
// default.
typedef struct tl_option {
    const char *name;  // "--port"; or, with no dashes, an operand such as "GAME"
    const char *value; // what --help calls the value: "N"
    const char *help;
    bool required; // an operand always is

    bool *flag;
    const char **text; // never empty
    tl_texts *texts;
    uint64_t *whole;
    double *number;
    double min, max; // inclusive; for `whole`, a `max` of zero allows all 64 bits
} tl_option;

typedef struct tl_usage {
    const char *command; // "serve"
    const char *summary;
    const char *example;
    const tl_option *options;
    size_t option_count;
} tl_usage;

// Takes `--name VALUE` and `--name=VALUE`, in any order; after `--` come only operands.
// False means that the subcommand should return `*status` at once, because help was printed or a
// mistake was reported.
bool tl_options_parse(const tl_usage *usage, int argc, char **argv, int *status);

// Each prints "tellus COMMAND: ..." as one line on standard error, and returns the exit status.
int tl_usage_error(const tl_usage *usage, const char *format, ...) TL_PRINTF(2);
int tl_command_failure(const tl_usage *usage, const char *format, ...) TL_PRINTF(2);

#endif
