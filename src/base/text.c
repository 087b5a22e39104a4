#include "base/text.h"

#include "base/error.h"

#include <string.h>

// Decodes the first character and returns its length, or 0 if it is not well formed.
static size_t decode(const char *text, size_t size, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (*code < 0x80) {
        return 1;
    }
    size_t length = (size_t)__builtin_clz(~(*code << 24));
    if (length < 2 || length > 4 || length > size) {
        return 0;
    }
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[length] && *code <= 0x10FFFF && !surrogate ? length : 0;
}

bool tl_text_is_valid(const char *text, size_t size) {
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = decode(text + at, size - at, &code);
        if (length == 0 || code == 0) {
            return false;
        }
        at += length;
    }
    return true;
}

void tl_text_make_printable(char *text) {
    size_t size = strlen(text);
    for (size_t at = 0; at < size;) {
        uint32_t code = 0;
        size_t length = decode(text + at, size - at, &code);
        if (length == 0 || code < 0x20 || (code >= 0x7F && code < 0xA0)) {
            text[at] = '?';
            length = 1;
        }
        at += length;
    }
}

tl_status tl_text_check(const char *text, const char *what, int most, tl_error *error) {
    size_t size = strlen(text);
    if (size > (size_t)most || !tl_text_is_valid(text, size)) {
        return TL_FAIL(error, TL_INVALID, "%s is UTF-8 of at most %d bytes", what, most);
    }
    return TL_OK;
}

size_t tl_text_fit(const char *text, size_t most) {
    size_t size = 0;
    while (size < most && text[size] != '\0') {
        size++;
    }
    while (size > 0 && ((uint8_t)text[size] & 0xC0) == 0x80) {
        size--;
    }
    return size;
}
