// Options from a file:
//
//     # a comment
//     max-connections = 500     # and another
//     data = "/srv/my world"
//     watch
//
// Any line may hold a secret, so a message quotes only a setting's name, or a value that is known
// to be none.
#include "base/memory.h"
#include "base/numbers.h"
#include "cli/commands.h"
#include "cli/options_parts.h"
#include "cli/text_file.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

typedef struct reader {
    const tl_usage *usage;
    tl_provenance at;
    uint32_t lines[TL_MAX_OPTIONS]; // where each option was last seen, or zero
} reader;

// The size of the space that `text` begins with. A web page leaves no-break spaces in what is
// copied.
static size_t space_at(const char *text) {
    if (strncmp(text, "\xC2\xA0", 2) == 0) {
        return 2;
    }
    return text[0] == ' ' || text[0] == '\t';
}

static char *skip_spaces(char *text) {
    while (space_at(text) > 0) {
        text += space_at(text);
    }
    return text;
}

static bool is_at_end(const char *text) {
    return text[0] == '\0' || text[0] == '#' || text[0] == ';';
}

// A comment begins only after a space, so a token may have a # in it.
static void cut_unquoted(char *value) {
    char *end = value;
    while (*end != '\0') {
        char *next = skip_spaces(end);
        if (next != end && is_at_end(next)) {
            break;
        }
        end = next != end ? next : end + 1;
    }
    *end = '\0';
}

// Nothing is escaped within quotes, so a path from Windows stays as it is.
static int cut_value(const reader *self, const char *name, char **value) {
    static const struct {
        const char *opening, *closing;
    } quotes[] = {{"\"", "\""}, {"'", "'"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
    for (size_t i = 0; i < TL_COUNT_OF(quotes); i++) {
        if (strncmp(*value, quotes[i].opening, strlen(quotes[i].opening)) != 0) {
            continue;
        }
        *value += strlen(quotes[i].opening);
        char *end = strstr(*value, quotes[i].closing);
        if (end == NULL) {
            return tl_option_error(self->usage, self->at, "%s has no closing quote", name);
        }
        if (!is_at_end(skip_spaces(end + strlen(quotes[i].closing)))) {
            return tl_option_error(self->usage, self->at, "%s has more after its closing quote",
                                   name);
        }
        *end = '\0';
        return TL_EXIT_OK;
    }
    cut_unquoted(*value);
    return TL_EXIT_OK;
}

// `value` is NULL for a name that stands alone.
static int take_setting(reader *self, const tl_option *option, const char *name, char *value) {
    const tl_usage *usage = self->usage;
    size_t index = (size_t)(option - usage->options);
    if (option->text == &usage->sources->file) {
        return tl_option_error(usage, self->at, "one file of settings cannot name another");
    }
    if (self->lines[index] != 0 && option->texts == NULL) {
        return tl_option_error(usage, self->at, "%s is already set on line %u", name,
                               self->lines[index]);
    }
    self->lines[index] = self->at.line;
    int status = value != NULL ? cut_value(self, name, &value) : TL_EXIT_OK;
    if (status != TL_EXIT_OK || usage->sources->of[index].source > TL_FROM_FILE) {
        return status;
    }
    return tl_option_store(usage, option, value, self->at);
}

// A name may be written as its flag or its variable is.
static tl_spelling plain_name(const char *name) {
    size_t prefix = strlen(TL_VARIABLE_PREFIX);
    return tl_option_spell(strncmp(name, TL_VARIABLE_PREFIX, prefix) == 0 ? name + prefix : name,
                           TL_FROM_FILE);
}

static int take_line(reader *self, char *line) {
    char *word = skip_spaces(line);
    if (is_at_end(word)) {
        return TL_EXIT_OK;
    }
    char *end = word + strspn(word, NAME_LETTERS);
    char *sign = skip_spaces(end);
    char *value = *sign == '=' ? skip_spaces(sign + 1) : NULL;
    if (end == word || (value == NULL && !is_at_end(sign))) {
        return tl_option_error(self->usage, self->at, "expected name = value");
    }
    if (value != NULL && value != sign + 1 && is_at_end(value)) {
        *value = '\0';
    }
    *end = '\0';
    tl_spelling name = plain_name(word);
    const tl_option *option = tl_option_find(self->usage, name.text, TL_FROM_FILE);
    if (option != NULL) {
        return take_setting(self, option, name.text, value);
    }
    // A token that has slipped onto a line of its own looks like a name, and base64 ends in "=".
    bool valued = value != NULL && value[0] != '\0' && value[0] != '=';
    if (valued || tl_option_guess(self->usage, name.text, TL_FROM_FILE) != NULL) {
        return tl_option_unknown(self->usage, name.text, self->at);
    }
    return tl_option_error(self->usage, self->at, "expected name = value");
}

int tl_options_read_file(const tl_usage *usage) {
    const tl_text_rules rules = {1 << 20, "a file of settings has at most 1 MiB",
                                 "it is not a text file"};
    const char *path = usage->sources->file;
    char *text = NULL;
    tl_error error;
    if (tl_text_read_file(path, rules, &text, &error) != TL_OK) {
        return tl_usage_error(usage, "--config: cannot read %s: %s", path, error.message);
    }
    reader self = {.usage = usage, .at.source = TL_FROM_FILE};
    int status = TL_EXIT_OK;
    for (char *line = text; *line != '\0' && status == TL_EXIT_OK;) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        self.at.line++;
        status = take_line(&self, line);
        line = next;
    }
    tl_free(NULL, text);
    return status;
}
