// A subcommand's arguments, declared in one table from which parsing, --help, environment variables
// and a file of settings all follow.
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include "base/error.h"

enum {
    TL_MAX_OPTIONS = 96,        // in one table
    TL_MAX_REPEATS = 256,       // of one option
    TL_MAX_KEPT_TEXT = 1 << 16, // bytes of secrets and of a file's values, together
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

    bool secret; // its value is in no message, and is wiped from what `ps` shows
} tl_option;

typedef enum tl_source {
    TL_FROM_DEFAULT,
    TL_FROM_FILE,
    TL_FROM_ENVIRONMENT,
    TL_FROM_COMMAND_LINE, // each beats those above it
} tl_source;

typedef struct tl_provenance {
    tl_source source;
    uint32_t line; // of a file
} tl_provenance;

// For a subcommand that also takes each option from the environment, as TELLUS_MAX_JOINS=5, and
// from a file, as `max-joins = 5`. Begin with all zero. The options' texts may point into it.
typedef struct tl_option_sources {
    const char *file; // or NULL; TL_CONFIG_OPTION fills it in
    tl_texts ignored; // TELLUS_ variables that are like no option, as NAME=VALUE
    tl_provenance of[TL_MAX_OPTIONS];
    char kept[TL_MAX_KEPT_TEXT];
    size_t kept_size;
} tl_option_sources;

// clang-format off
#define TL_CONFIG_OPTION(sources) \
    {"--config", "FILE", "Read settings from this file", .text = &(sources).file}
// clang-format on

typedef struct tl_usage {
    const char *command; // "serve"
    const char *summary;
    const char *example; // one command a line, which work in an empty folder
    const tl_option *options;
    size_t option_count;
    tl_option_sources *sources; // or NULL, for the command line alone
} tl_usage;

// Takes `--name VALUE` and `--name=VALUE`, in any order; after `--` come only operands. A switch
// is `--name`, or `--name=false`.
// False means that the subcommand should return `*status` at once, because help was printed or a
// mistake was reported.
bool tl_options_parse(const tl_usage *usage, int argc, char **argv, int *status);

// Ends a word before anything that could be a value, and so a secret, for quoting in a message.
void tl_option_cut_value(char *word);

// Each prints "tellus COMMAND: ..." as one line on standard error, and returns the exit status.
// The first also says where each option that it names was set, if not on the command line.
int tl_usage_error(const tl_usage *usage, const char *format, ...) TL_PRINTF(2);
int tl_command_failure(const tl_usage *usage, const char *format, ...) TL_PRINTF(2);

#endif
