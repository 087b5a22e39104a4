// What the readers of options share: the command line's, the environment's and the file's.
#ifndef TL_CLI_OPTIONS_PARTS_H
#define TL_CLI_OPTIONS_PARTS_H

#include "cli/options.h"

#define TL_VARIABLE_PREFIX "TELLUS_"

enum {
    TL_MAX_SPELLING = 64
};

static inline bool tl_is_operand(const tl_option *option) {
    return option->name[0] != '-';
}

typedef struct tl_spelling {
    char text[TL_MAX_SPELLING];
} tl_spelling;

// What a source calls an option: --max-joins, TELLUS_MAX_JOINS or max-joins.
tl_spelling tl_option_spell(const char *name, tl_source source);

// The option that a source calls `name`, or NULL.
const tl_option *tl_option_find(const tl_usage *usage, const char *name, tl_source source);

// The option that is a slip or two away from `name`, or NULL.
const tl_option *tl_option_guess(const tl_usage *usage, const char *name, tl_source source);

// The rest return an exit status, and have reported any mistake.

// Says that there is no such option, and which may have been meant.
int tl_option_unknown(const tl_usage *usage, const char *name, tl_provenance from);

// Checks and stores a value, which is NULL if none was given. A file's text is copied.
int tl_option_store(const tl_usage *usage, const tl_option *option, const char *text,
                    tl_provenance from);

// As tl_usage_error, after the file and the line if there are any.
int tl_option_error(const tl_usage *usage, tl_provenance from, const char *format, ...)
    TL_PRINTF(3);

// Each sets the options that no stronger source has.
int tl_options_read_environment(const tl_usage *usage);
int tl_options_read_file(const tl_usage *usage);

void tl_options_print_help(const tl_usage *usage);

#endif
