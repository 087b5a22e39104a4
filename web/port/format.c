// The vsnprintf of tellus.wasm, which only words errors and prints steps. The C library's would be
// a twelfth of the download. This knows %s, %c, %d, %u, %x, %X and %g, a precision, zeros to pad
// with, and the lengths l, ll and z. The module with Lua has the real one.
#include "../glue.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_DIGITS = 17,
    NUMERAL_SIZE = 32,
};

// Writes a finite number as %g would, and ends it with a zero.
IMPORT(writeNumeral) void tl_js_write_numeral(double number, int digits, char text[NUMERAL_SIZE]);

typedef struct output {
    char *text;
    size_t capacity;
    size_t length; // goes on counting when it is full
} output;

static void put(output *out, char letter) {
    if (++out->length < out->capacity) {
        out->text[out->length - 1] = letter;
    }
}

// A negative `most` is no limit.
static void put_text(output *out, const char *text, int most) {
    for (int i = 0; i != most && text[i] != '\0'; i++) {
        put(out, text[i]);
    }
}

static void put_whole(output *out, uint64_t number, char conversion, int width) {
    unsigned base = conversion == 'x' || conversion == 'X' ? 16 : 10;
    if (number >= base || width > 1) {
        put_whole(out, number / base, conversion, width - 1);
    }
    unsigned digit = (unsigned)(number % base);
    put(out, (char)(digit < 10 ? '0' + digit : (conversion == 'x' ? 'a' : 'A') + digit - 10));
}

static void put_real(output *out, double number, int precision) {
    char numeral[NUMERAL_SIZE];
    if (isfinite(number)) {
        int digits = precision < 1 ? 6 : precision < MOST_DIGITS ? precision : MOST_DIGITS;
        tl_js_write_numeral(number, digits, numeral);
        put_text(out, numeral, -1);
    } else {
        put_text(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf", -1);
    }
}

static int take_count(const char **at, va_list *arguments) {
    if (**at == '*') {
        (*at)++;
        return va_arg(*arguments, int);
    }
    int count = 0;
    for (; **at >= '0' && **at <= '9'; (*at)++) {
        count = 10 * count + **at - '0';
    }
    return count;
}

// Takes what follows a %, and returns its last letter's place.
static const char *convert(output *out, const char *at, va_list *arguments) {
    at += *at == '0';
    int width = take_count(&at, arguments);
    int precision = -1;
    if (*at == '.') {
        at++;
        precision = take_count(&at, arguments);
    }
    bool wide = at[0] == 'l' && at[1] == 'l';
    at += strspn(at, "lz");
    if (*at == 's') {
        put_text(out, va_arg(*arguments, const char *), precision);
    } else if (*at == 'c') {
        put(out, (char)va_arg(*arguments, int));
    } else if (*at == 'g') {
        put_real(out, va_arg(*arguments, double), precision);
    } else if (*at == 'd') {
        int64_t number = wide ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);
        put_text(out, "-", number < 0);
        put_whole(out, number < 0 ? -(uint64_t)number : (uint64_t)number, *at, width);
    } else if (*at == '%') {
        put(out, '%');
    } else {
        put_whole(out, wide ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned), *at,
                  width);
    }
    return at;
}

int vsnprintf(char *restrict text, size_t capacity, const char *restrict format,
              va_list arguments) {
    output out = {text, capacity, 0};
    va_list rest;
    va_copy(rest, arguments);
    for (const char *at = format; *at != '\0'; at++) {
        if (*at == '%') {
            at = convert(&out, at + 1, &rest);
        } else {
            put(&out, *at);
        }
    }
    va_end(rest);
    if (capacity > 0) {
        text[out.length < capacity ? out.length : capacity - 1] = '\0';
    }
    return (int)out.length;
}
