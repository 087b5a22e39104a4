#include "cli/options.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/options_parts.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_MESSAGE = 1024
};

static const tl_provenance typed = {.source = TL_FROM_COMMAND_LINE};

typedef struct parser {
    const tl_usage *usage;
    char **next;
    char **end;
    bool given[TL_MAX_OPTIONS];
    const tl_option *after_secret; // if that was the last thing taken; or NULL
} parser;

static int complain(const tl_usage *usage, char *message) {
    tl_text_make_printable(message);
    fprintf(stderr, "tellus %s: %s (see tellus %s --help)\n", usage->command, message,
            usage->command);
    return TL_EXIT_USAGE;
}

static bool mentions(const char *text, const char *name) {
    for (const char *at = strstr(text, name); at != NULL; at = strstr(at + 1, name)) {
        char next = at[strlen(name)];
        if (next != '-' && !isalnum((unsigned char)next)) {
            return true;
        }
    }
    return false;
}

static void add_provenance(const tl_usage *usage, char message[MAX_MESSAGE]) {
    char said[MAX_MESSAGE];
    snprintf(said, sizeof said, "%s", message);
    for (size_t i = 0; i < usage->option_count; i++) {
        const char *name = usage->options[i].name;
        tl_provenance from = usage->sources->of[i];
        size_t size = strlen(message);
        if (from.source == TL_FROM_FILE && mentions(said, name)) {
            snprintf(message + size, MAX_MESSAGE - size, "; %s is from %s:%u", name,
                     usage->sources->file, from.line);
        } else if (from.source == TL_FROM_ENVIRONMENT && mentions(said, name)) {
            snprintf(message + size, MAX_MESSAGE - size, "; %s is from %s", name,
                     tl_option_spell(name, from.source).text);
        }
    }
}

int tl_usage_error(const tl_usage *usage, const char *format, ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (usage->sources != NULL) {
        add_provenance(usage, message);
    }
    return complain(usage, message);
}

int tl_option_error(const tl_usage *usage, tl_provenance from, const char *format, ...) {
    char message[MAX_MESSAGE] = "";
    if (from.source == TL_FROM_FILE) {
        snprintf(message, sizeof message, "%s:%u: ", usage->sources->file, from.line);
    }
    size_t size = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + size, sizeof message - size, format, arguments);
    va_end(arguments);
    return complain(usage, message);
}

int tl_command_failure(const tl_usage *usage, const char *format, ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tl_text_make_printable(message);
    fprintf(stderr, "tellus %s: %s\n", usage->command, message);
    return TL_EXIT_FAILURE;
}

// ---- Words that have no place. Any may be a secret that the shell has cut or joined wrongly.

void tl_option_cut_value(char *word) {
    word[strcspn(word, "=: \t")] = '\0';
}

static int refuse_rest_of_secret(const parser *self) {
    return tl_option_error(
        self->usage, typed,
        "what follows the value of %s is no option or file; quote a value that has spaces",
        self->after_secret->name);
}

static int refuse_option(const parser *self, char *word) {
    const tl_usage *usage = self->usage;
    tl_option_cut_value(word);
    for (const tl_option *option = usage->options; option < usage->options + usage->option_count;
         option++) {
        if (strcmp(word, option->name) == 0 ||
            (option->secret && strncmp(word, option->name, strlen(option->name)) == 0)) {
            return tl_option_error(usage, typed, "%s and what follows must be separate arguments",
                                   option->name);
        }
    }
    return self->after_secret != NULL && tl_option_guess(usage, word, typed.source) == NULL
               ? refuse_rest_of_secret(self)
               : tl_option_unknown(usage, word, typed);
}

// ---- The command line

// An operand is a path, so one that follows a secret must exist, or it would be quoted as missing.
static int take_operand(parser *self, char *word) {
    const tl_usage *usage = self->usage;
    bool plausible = self->after_secret == NULL || access(word, F_OK) == 0;
    for (size_t i = 0; plausible && i < usage->option_count; i++) {
        if (tl_is_operand(&usage->options[i]) && !self->given[i]) {
            self->given[i] = true;
            self->after_secret = NULL;
            return tl_option_store(usage, &usage->options[i], word, typed);
        }
    }
    if (self->after_secret != NULL) {
        return refuse_rest_of_secret(self);
    }
    size_t size = strlen(word);
    tl_option_cut_value(word);
    return tl_option_error(usage, typed, "unexpected argument '%s%s'", word,
                           strlen(word) < size ? "..." : "");
}

static int take_option(parser *self, char *word) {
    const tl_usage *usage = self->usage;
    size_t name_size = strcspn(word, "=");
    char name[TL_MAX_SPELLING];
    snprintf(name, sizeof name, "%.*s", (int)name_size, word);
    const tl_option *option = tl_option_find(usage, name, typed.source);
    if (option == NULL) {
        return refuse_option(self, name);
    }
    self->after_secret = option->secret ? option : NULL;
    self->given[option - usage->options] = true;

    char *value = word[name_size] == '=' ? word + name_size + 1 : NULL;
    if (value == NULL && option->flag == NULL && self->next != self->end &&
        strncmp(*self->next, "--", 2) != 0) {
        value = *self->next++;
    }
    int status = tl_option_store(usage, option, value, typed);
    if (option->secret && usage->sources != NULL && value != NULL) {
        memset(value, 'x', strlen(value)); // the option has a copy
    }
    return status;
}

static int take_words(parser *self) {
    int status = TL_EXIT_OK;
    bool only_operands = false;
    while (self->next != self->end && status == TL_EXIT_OK) {
        char *word = *self->next++;
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            status = take_operand(self, word);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            status = take_option(self, word);
        }
    }
    return status;
}

// The strongest source comes first, since it may name the file.
static int take_other_sources(const tl_usage *usage) {
    int status = tl_options_read_environment(usage);
    return status == TL_EXIT_OK && usage->sources->file != NULL ? tl_options_read_file(usage)
                                                                : status;
}

static int check_nothing_is_missing(const parser *self) {
    const tl_usage *usage = self->usage;
    for (size_t i = 0; i < usage->option_count; i++) {
        const tl_option *option = &usage->options[i];
        bool given = self->given[i] ||
                     (usage->sources != NULL && usage->sources->of[i].source != TL_FROM_DEFAULT);
        if ((option->required || tl_is_operand(option)) && !given) {
            return tl_usage_error(usage, "%s is missing", option->name);
        }
    }
    return TL_EXIT_OK;
}

static bool asks_for_help(int argc, char **argv) {
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            return true;
        }
    }
    return false;
}

bool tl_options_parse(const tl_usage *usage, int argc, char **argv, int *status) {
    *status = TL_EXIT_OK;
    if (usage->option_count > TL_MAX_OPTIONS) {
        *status = tl_command_failure(usage, "it has more options than TL_MAX_OPTIONS");
        return false;
    }
    if (asks_for_help(argc, argv)) {
        tl_options_print_help(usage);
        return false;
    }
    parser self = {.usage = usage, .next = argv, .end = argv + argc};
    *status = take_words(&self);
    if (*status == TL_EXIT_OK && usage->sources != NULL) {
        *status = take_other_sources(usage);
    }
    if (*status == TL_EXIT_OK) {
        *status = check_nothing_is_missing(&self);
    }
    return *status == TL_EXIT_OK;
}
