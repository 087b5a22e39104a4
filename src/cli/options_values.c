// An option's name and value, whichever source they come from.
#include "base/guess.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options_parts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    LEAST_PART = 4 // letters, of a name that is suggested for containing them
};

tl_spelling tl_option_spell(const char *name, tl_source source) {
    tl_spelling spelling;
    bool variable = source == TL_FROM_ENVIRONMENT;
    if (source == TL_FROM_COMMAND_LINE) {
        snprintf(spelling.text, sizeof spelling.text, "%s", name);
        return spelling;
    }
    snprintf(spelling.text, sizeof spelling.text, "%s%s", variable ? TL_VARIABLE_PREFIX : "",
             name + strspn(name, "-"));
    for (char *letter = spelling.text; *letter != '\0'; letter++) {
        int code = (unsigned char)*letter;
        if (code == '-' || code == '_') {
            *letter = variable ? '_' : '-';
        } else {
            *letter = (char)(variable ? toupper(code) : tolower(code));
        }
    }
    return spelling;
}

const tl_option *tl_option_find(const tl_usage *usage, const char *name, tl_source source) {
    for (size_t i = 0; i < usage->option_count; i++) {
        if (strcmp(tl_option_spell(usage->options[i].name, source).text, name) == 0) {
            return &usage->options[i];
        }
    }
    return NULL;
}

// Names are compared bare, since what they all begin with would make any two seem alike.
static tl_spelling bare(const char *name, tl_source source) {
    size_t prefix = source == TL_FROM_ENVIRONMENT ? strlen(TL_VARIABLE_PREFIX) : 0;
    return tl_option_spell(name + prefix, TL_FROM_FILE);
}

static bool can_be_named(const tl_option *option, tl_source source) {
    return source != TL_FROM_COMMAND_LINE || !tl_is_operand(option);
}

const tl_option *tl_option_guess(const tl_usage *usage, const char *name, tl_source source) {
    tl_spelling word = bare(name, source);
    tl_spelling names[TL_MAX_OPTIONS];
    tl_word_guess guess = tl_guess_begin(word.text);
    for (size_t i = 0; i < usage->option_count; i++) {
        names[i] = tl_option_spell(usage->options[i].name, TL_FROM_FILE);
        if (!can_be_named(&usage->options[i], source)) {
            continue;
        }
        if (strcmp(names[i].text, word.text) == 0) {
            return &usage->options[i]; // but for its case or its dashes
        }
        tl_guess_offer(&guess, names[i].text);
    }
    return guess.best != NULL ? tl_option_find(usage, guess.best, TL_FROM_FILE) : NULL;
}

// For a name that was cut short: "max-conn", or "guests".
static const tl_option *find_by_part(const tl_usage *usage, const char *part, tl_source source) {
    for (size_t i = 0; i < usage->option_count && strlen(part) >= LEAST_PART; i++) {
        const tl_option *option = &usage->options[i];
        if (can_be_named(option, source) && strstr(option->name, part) != NULL) {
            return option;
        }
    }
    return NULL;
}

// For "no-watch".
static const tl_option *find_negated(const tl_usage *usage, const char *word) {
    const tl_option *option =
        strncmp(word, "no-", 3) == 0 ? tl_option_find(usage, word + 3, TL_FROM_FILE) : NULL;
    return option != NULL && option->flag != NULL ? option : NULL;
}

int tl_option_unknown(const tl_usage *usage, const char *name, tl_provenance from) {
    static const char *const nouns[] = {[TL_FROM_FILE] = "setting",
                                        [TL_FROM_ENVIRONMENT] = "variable",
                                        [TL_FROM_COMMAND_LINE] = "option"};
    tl_spelling word = bare(name, from.source);
    const tl_option *negated = find_negated(usage, word.text);
    const tl_option *meant = negated != NULL ? negated : tl_option_guess(usage, name, from.source);
    if (meant == NULL) {
        meant = find_by_part(usage, word.text, from.source);
    }
    if (meant == NULL) {
        return tl_option_error(usage, from, "unknown %s '%s'", nouns[from.source], name);
    }
    return tl_option_error(usage, from, "unknown %s '%s'; did you mean '%s%s'?", nouns[from.source],
                           name, tl_option_spell(meant->name, from.source).text,
                           negated != NULL ? "=false" : "");
}

// A value on its way to an option.
typedef struct offer {
    const tl_usage *usage;
    const tl_option *option;
    const char *text;
    tl_provenance from;
    tl_spelling name;
} offer;

static int refuse(const offer *self, const char *wanted) {
    if (self->option->secret) {
        return tl_option_error(self->usage, self->from, "%s must be %s", self->name.text, wanted);
    }
    return tl_option_error(self->usage, self->from, "%s must be %s, not '%s'", self->name.text,
                           wanted, self->text);
}

static int store_flag(const offer *self) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < TL_COUNT_OF(words); i++) {
        if (strcasecmp(self->text, words[i]) == 0) {
            *self->option->flag = i % 2 == 1;
            return TL_EXIT_OK;
        }
    }
    return refuse(self, "true or false");
}

// The C library would also take signs, spaces, hexadecimal, "inf" and "nan".
static bool consists_of(const char *text, const char *characters) {
    return text[strspn(text, characters)] == '\0';
}

static int store_whole(const offer *self) {
    const tl_option *option = self->option;
    uint64_t min = (uint64_t)option->min;
    uint64_t max = option->max == 0 ? UINT64_MAX : (uint64_t)option->max;
    errno = 0;
    uint64_t value = strtoull(self->text, NULL, 10);
    if (!consists_of(self->text, "0123456789") || errno != 0 || value < min || value > max) {
        char wanted[80];
        snprintf(wanted, sizeof wanted, "a whole number from %" PRIu64 " to %" PRIu64, min, max);
        return refuse(self, wanted);
    }
    *option->whole = value;
    return TL_EXIT_OK;
}

static int store_number(const offer *self) {
    const tl_option *option = self->option;
    char *end = NULL;
    double value = strtod(self->text, &end);
    if (!consists_of(self->text, "0123456789.eE+-") || *end != '\0' || value < option->min ||
        value > option->max) {
        char wanted[80];
        snprintf(wanted, sizeof wanted, "a number from %.10g to %.10g", option->min, option->max);
        return refuse(self, wanted);
    }
    *option->number = value;
    return TL_EXIT_OK;
}

// Returns the copy, or NULL if there is no room.
static const char *keep(tl_option_sources *sources, const char *text) {
    size_t size = strlen(text) + 1;
    if (size > sizeof sources->kept - sources->kept_size) {
        return NULL;
    }
    sources->kept_size += size;
    return memcpy(sources->kept + sources->kept_size - size, text, size);
}

static int store_text(const offer *self) {
    const tl_option *option = self->option;
    tl_option_sources *sources = self->usage->sources;
    bool fleeting = sources != NULL && (option->secret || self->from.source == TL_FROM_FILE);
    const char *text = fleeting ? keep(sources, self->text) : self->text;
    if (text == NULL) {
        return tl_option_error(self->usage, self->from,
                               "%s is too long: the settings may have %d bytes in all",
                               self->name.text, TL_MAX_KEPT_TEXT);
    }
    if (option->texts == NULL) {
        *option->text = text;
    } else if (option->texts->count < TL_MAX_REPEATS) {
        option->texts->items[option->texts->count++] = text;
    } else {
        return tl_option_error(self->usage, self->from, "%s is given over %d times",
                               self->name.text, TL_MAX_REPEATS);
    }
    return TL_EXIT_OK;
}

// As when several arguments have been quoted as one. Other messages would show such a value.
static const tl_option *find_secret_within(const tl_usage *usage, const char *text) {
    for (size_t i = 0; i < usage->option_count; i++) {
        const tl_option *option = &usage->options[i];
        if (option->secret &&
            (strstr(text, option->name) != NULL ||
             strstr(text, tl_option_spell(option->name, TL_FROM_ENVIRONMENT).text) != NULL)) {
            return option;
        }
    }
    return NULL;
}

int tl_option_store(const tl_usage *usage, const tl_option *option, const char *text,
                    tl_provenance from) {
    if (text == NULL && option->flag != NULL) {
        text = "true";
    }
    offer self = {usage, option, text, from, tl_option_spell(option->name, from.source)};
    if (text == NULL || text[0] == '\0') {
        return tl_option_error(usage, from, "%s needs a value", self.name.text);
    }
    const tl_option *swallowed = find_secret_within(usage, text);
    if (swallowed != NULL) {
        return tl_option_error(usage, from, "%s has %s within its value; give each separately",
                               self.name.text, swallowed->name);
    }
    if (usage->sources != NULL) {
        usage->sources->of[option - usage->options] = from;
    }
    if (option->flag != NULL) {
        return store_flag(&self);
    }
    if (option->whole != NULL) {
        return store_whole(&self);
    }
    return option->number != NULL ? store_number(&self) : store_text(&self);
}
