// The notation of steps. Numbers are read and written here, since the C library's ways depend on
// the locale.
#include "world/step.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SPACES " \t\r\n"

// ---- Values without quotes

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static bool take(const char **at, char letter) {
    bool found = **at == letter;
    *at += found;
    return found;
}

static int take_sign(const char **at) {
    if (take(at, '-')) {
        return -1;
    }
    take(at, '+');
    return 1;
}

// Gathers digits into `whole`, and returns how many there were. Those that are too many to matter
// raise the exponent instead.
static int take_digits(const char **at, double *whole, int *exponent) {
    int count = 0;
    for (; is_digit(**at); (*at)++) {
        if (*whole < 1e18) {
            *whole = *whole * 10 + (**at - '0');
        } else {
            (*exponent)++;
        }
        count++;
    }
    return count;
}

static double shift_point(double number, int places) {
    double power = 1;
    for (int i = 0; i < TL_MIN(TL_MAX(places, -places), 99); i++) {
        power *= 10;
    }
    return places < 0 ? number / power : number * power;
}

static bool take_number(const char **at, double *number) {
    int sign = take_sign(at);
    double whole = 0;
    int exponent = 0;
    int digits = take_digits(at, &whole, &exponent);
    int decimals = take(at, '.') ? take_digits(at, &whole, &exponent) : 0;
    if (digits + decimals == 0) {
        return false;
    }
    if (take(at, 'e') || take(at, 'E')) {
        int direction = take_sign(at);
        double places = 0;
        int excess = 0;
        if (take_digits(at, &places, &excess) == 0) {
            return false;
        }
        exponent += direction * (int)TL_MIN(places, 1e6);
    }
    *number = sign * shift_point(whole, exponent - decimals);
    return true;
}

static bool is_numbers(const char *text, double *numbers, int count) {
    for (int i = 0; i < count; i++) {
        if ((i > 0 && !take(&text, ',')) || !take_number(&text, &numbers[i])) {
            return false;
        }
    }
    return *text == '\0';
}

static tl_step_value bare_value(const char *text) {
    double numbers[3];
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        return tl_step_bool(text[0] == 't');
    }
    if (is_numbers(text, numbers, 1)) {
        return tl_step_number(numbers[0]);
    }
    if (is_numbers(text, numbers, 3)) {
        return tl_step_vector(numbers[0], numbers[1], numbers[2]);
    }
    return strcmp(text, "auto") == 0 ? tl_step_auto() : tl_step_string(text);
}

// ---- Parsing

static bool ends_value(char letter) {
    return letter == '\0' || strchr(SPACES, letter) != NULL;
}

static int hex_digit(char letter) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const char *found = letter != '\0' ? strchr(digits, letter) : NULL;
    return found != NULL ? (int)(found - digits) % 16 : -1;
}

// Reads what follows a backslash, and gives zero if it makes no sense.
static char take_escape(const char **at) {
    const char *text = *at;
    if (take(at, '\\') || take(at, '"')) {
        return text[0];
    }
    if (text[0] != 'x' || hex_digit(text[1]) < 0 || hex_digit(text[2]) < 0) {
        return '\0';
    }
    *at += 3;
    return (char)(hex_digit(text[1]) * 16 + hex_digit(text[2]));
}

// Reads up to the closing quote or, if `quote` is zero, up to a space.
static tl_status take_text(const char **at, char quote, char text[TL_MAX_STEP_SIZE],
                           tl_error *error) {
    size_t size = 0;
    while (quote != '\0' ? !take(at, quote) : !ends_value(**at)) {
        if (**at == '\0') {
            return TL_FAIL(error, TL_MALFORMED, "a quote is never closed");
        }
        char letter = *(*at)++;
        if (quote != '\0' && letter == '\\') {
            letter = take_escape(at);
        }
        if (letter == '\0') {
            return TL_FAIL(error, TL_MALFORMED, "an escape is \\\\, \\\" or \\x01 to \\xff");
        }
        if (size == TL_MAX_STEP_SIZE - 1) {
            return TL_FAIL(error, TL_FULL, "a step has at most %d bytes", TL_MAX_STEP_SIZE);
        }
        text[size++] = letter;
    }
    text[size] = '\0';
    return ends_value(**at) ? TL_OK : TL_FAIL(error, TL_MALFORMED, "a space must follow a quote");
}

static tl_status take_pair(const char **at, tl_step *step, tl_error *error) {
    size_t key_size = strcspn(*at, "=:" SPACES);
    char key[TL_MAX_STEP_WORD + 2] = {0}; // one too long still shows as such
    memcpy(key, *at, TL_MIN(key_size, sizeof key - 1));
    *at += key_size;
    bool persistent = take(at, '=');
    if (!persistent && !take(at, ':')) {
        return TL_FAIL(error, TL_MALFORMED, "\"%s\" has no value: write key=value or key:value",
                       key);
    }
    if (tl_step_get(step, key).value.type != TL_STEP_NONE) {
        return TL_FAIL(error, TL_MALFORMED, "%s is given twice", key);
    }
    char quote = take(at, '"') ? '"' : take(at, '\'') ? '\'' : '\0';
    char text[TL_MAX_STEP_SIZE];
    tl_status status = take_text(at, quote, text, error);
    if (status != TL_OK) {
        tl_error_prefix(error, "%s", key);
        return status;
    }
    tl_step_value value = quote == '"'    ? tl_step_string(text)
                          : quote == '\'' ? tl_step_token(text)
                                          : bare_value(text);
    TL_TRY(tl_step_set(step, key, value, error));
    return persistent ? tl_step_persist(step, key, error) : TL_OK;
}

tl_status tl_step_parse(tl_step *step, const char *text, tl_error *error) {
    if (text == NULL) {
        return TL_FAIL(error, TL_INVALID, "the text of a step is missing");
    }
    tl_step parsed = {0};
    for (text += strspn(text, SPACES); *text != '\0'; text += strspn(text, SPACES)) {
        TL_TRY(take_pair(&text, &parsed, error));
    }
    *step = parsed;
    return TL_OK;
}

// ---- Printing

void tl_print(tl_printer *printer, const char *format, ...) {
    size_t room = printer->capacity - TL_MIN(printer->length, printer->capacity);
    va_list arguments;
    va_start(arguments, format);
    int size =
        vsnprintf(room > 0 ? printer->text + printer->length : NULL, room, format, arguments);
    va_end(arguments);
    printer->length += (size_t)TL_MAX(size, 0);
}

static void print_number(tl_printer *printer, int64_t thousandths) {
    int64_t size = TL_MAX(thousandths, -thousandths);
    tl_print(printer, "%s%" PRId64, thousandths < 0 ? "-" : "", size / 1000);
    int fraction = (int)(size % 1000);
    if (fraction == 0) {
        return;
    }
    int places = 3;
    for (; fraction % 10 == 0; fraction /= 10) {
        places--;
    }
    tl_print(printer, ".%0*d", places, fraction);
}

static bool is_control(char letter) {
    return (uint8_t)letter < ' ' || letter == 0x7F;
}

static bool needs_quotes(const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        if (is_control(*at) || strchr(" \"'", *at) != NULL) {
            return true;
        }
    }
    return text[0] == '\0' || bare_value(text).type != TL_STEP_STRING;
}

static void print_quoted(tl_printer *printer, const char *text) {
    tl_print(printer, "\"");
    for (; *text != '\0'; text++) {
        if (is_control(*text)) {
            tl_print(printer, "\\x%02x", (unsigned)*text);
        } else {
            tl_print(printer, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
        }
    }
    tl_print(printer, "\"");
}

static void print_value(tl_printer *printer, const tl_pair *pair) {
    if (pair->type == TL_STEP_BOOL) {
        tl_print(printer, "%s", pair->numbers[0] != 0 ? "true" : "false");
    } else if (pair->type == TL_STEP_AUTO) {
        tl_print(printer, "auto");
    } else if (pair->type == TL_STEP_TOKEN) {
        tl_print(printer, "'%s'", pair->text);
    } else if (pair->type == TL_STEP_STRING && needs_quotes(pair->text)) {
        print_quoted(printer, pair->text);
    } else if (pair->type == TL_STEP_STRING) {
        tl_print(printer, "%s", pair->text);
    }
    for (int i = 0; i < tl_step_type_numbers(pair->type); i++) {
        tl_print(printer, "%s", i > 0 ? "," : "");
        print_number(printer, pair->numbers[i]);
    }
}

void tl_print_step(tl_printer *printer, tl_bytes encoding) {
    tl_pair pair;
    for (const char *space = ""; tl_pair_take(&encoding, &pair); space = " ") {
        tl_print(printer, "%s%s%c", space, pair.key, pair.persistent ? '=' : ':');
        print_value(printer, &pair);
    }
}

size_t tl_step_print(const tl_step *step, char *text, size_t capacity) {
    if (capacity > 0) {
        text[0] = '\0';
    }
    tl_printer printer = {text, capacity, 0};
    tl_print_step(&printer, tl_step_encode(step));
    return printer.length;
}
