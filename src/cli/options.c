#include "cli/options.h"

#include "base/numbers.h"
#include "base/text.h"
#include "cli/commands.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MESSAGE = 1024,
    MAX_SPELLING = 64,
    HELP_COLUMN = 18,  // or further, if an option needs it
    MAX_SYNOPSIS = 12, // options; of more, the first line shows only what is required
};

typedef struct parser {
    const tl_usage *usage;
    char **next;
    char **end;
    uint64_t given; // bit n: option n has been seen
} parser;

int tl_usage_error(const tl_usage *usage, const char *format, ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tl_text_make_printable(message);
    fprintf(stderr, "tellus %s: %s (see tellus %s --help)\n", usage->command, message,
            usage->command);
    return TL_EXIT_USAGE;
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

static bool is_operand(const tl_option *option) {
    return option->name[0] != '-';
}

// Writes "--port N", "--stats" or "GAME", and returns its width.
static int spell(const tl_option *option, char text[MAX_SPELLING]) {
    bool bare = option->value == NULL;
    return snprintf(text, MAX_SPELLING, "%s%s%s", option->name, bare ? "" : " ",
                    bare ? "" : option->value);
}

static void print_help(const tl_usage *usage) {
    const tl_option *end = usage->options + usage->option_count;
    bool brief = usage->option_count > MAX_SYNOPSIS;
    int column = HELP_COLUMN;
    char spelling[MAX_SPELLING];
    printf("Usage: tellus %s", usage->command);
    for (const tl_option *option = usage->options; option != end; option++) {
        int width = spell(option, spelling);
        column = TL_MAX(column, width + 2);
        if (option->required || is_operand(option)) {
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
    printf("\nExample:\n  %s\n", usage->example);
}

// The C library would also take signs, spaces, hexadecimal, "inf" and "nan".
static bool consists_of(const char *text, const char *characters) {
    return text[strspn(text, characters)] == '\0';
}

static int store_whole(const tl_usage *usage, const tl_option *option, const char *text) {
    uint64_t min = (uint64_t)option->min;
    uint64_t max = option->max == 0 ? UINT64_MAX : (uint64_t)option->max;
    errno = 0;
    uint64_t value = strtoull(text, NULL, 10);
    if (!consists_of(text, "0123456789") || errno != 0 || value < min || value > max) {
        return tl_usage_error(usage,
                              "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                              option->name, min, max, text);
    }
    *option->whole = value;
    return TL_EXIT_OK;
}

static int store_number(const tl_usage *usage, const tl_option *option, const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (!consists_of(text, "0123456789.eE+-") || *end != '\0' || value < option->min ||
        value > option->max) {
        return tl_usage_error(usage, "%s must be a number from %.10g to %.10g, not '%s'",
                              option->name, option->min, option->max, text);
    }
    *option->number = value;
    return TL_EXIT_OK;
}

static int store_another(const tl_usage *usage, const tl_option *option, const char *text) {
    if (option->texts->count == TL_MAX_REPEATS) {
        return tl_usage_error(usage, "%s is given over %d times", option->name, TL_MAX_REPEATS);
    }
    option->texts->items[option->texts->count++] = text;
    return TL_EXIT_OK;
}

static int store(const tl_usage *usage, const tl_option *option, const char *text) {
    if (text == NULL || text[0] == '\0') {
        return tl_usage_error(usage, "%s needs a value", option->name);
    }
    if (option->whole != NULL) {
        return store_whole(usage, option, text);
    }
    if (option->number != NULL) {
        return store_number(usage, option, text);
    }
    if (option->texts != NULL) {
        return store_another(usage, option, text);
    }
    *option->text = text;
    return TL_EXIT_OK;
}

static int take_operand(parser *self, const char *word) {
    const tl_usage *usage = self->usage;
    for (size_t i = 0; i < usage->option_count; i++) {
        if (is_operand(&usage->options[i]) && (self->given & TL_BIT(i)) == 0) {
            self->given |= TL_BIT(i);
            return store(usage, &usage->options[i], word);
        }
    }
    return tl_usage_error(usage, "unexpected argument '%s'", word);
}

static const tl_option *find_option(const tl_usage *usage, const char *name, size_t size) {
    for (size_t i = 0; i < usage->option_count; i++) {
        const tl_option *option = &usage->options[i];
        if (strlen(option->name) == size && memcmp(option->name, name, size) == 0) {
            return option;
        }
    }
    return NULL;
}

static int take_option(parser *self, const char *word) {
    size_t name_size = strcspn(word, "=");
    const tl_option *option = find_option(self->usage, word, name_size);
    if (option == NULL) {
        return tl_usage_error(self->usage, "unknown option '%.*s'", (int)name_size, word);
    }
    self->given |= TL_BIT(option - self->usage->options);

    const char *value = word[name_size] == '=' ? word + name_size + 1 : NULL;
    if (option->flag != NULL) {
        if (value != NULL) {
            return tl_usage_error(self->usage, "%s takes no value", option->name);
        }
        *option->flag = true;
        return TL_EXIT_OK;
    }
    if (value == NULL && self->next != self->end && strncmp(*self->next, "--", 2) != 0) {
        value = *self->next++;
    }
    return store(self->usage, option, value);
}

static int check_nothing_is_missing(const parser *self) {
    for (size_t i = 0; i < self->usage->option_count; i++) {
        const tl_option *option = &self->usage->options[i];
        if ((option->required || is_operand(option)) && (self->given & TL_BIT(i)) == 0) {
            return tl_usage_error(self->usage, "%s is missing", option->name);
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
    if (asks_for_help(argc, argv)) {
        print_help(usage);
        return false;
    }

    parser self = {.usage = usage, .next = argv, .end = argv + argc};
    bool only_operands = false;
    while (self.next != self.end && *status == TL_EXIT_OK) {
        const char *word = *self.next++;
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            *status = take_operand(&self, word);
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            *status = take_option(&self, word);
        }
    }
    if (*status == TL_EXIT_OK) {
        *status = check_nothing_is_missing(&self);
    }
    return *status == TL_EXIT_OK;
}
