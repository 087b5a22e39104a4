#include "cli/blueprint_text.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <sodium.h>
#include <string.h>
#include <zlib.h>

#define CUT_SHORT "the blueprint is cut short or damaged: copy all of it again"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="

enum {
    MOST_BRACKETS = 1000000, // each costs far more memory, once parsed, than its one byte
    SLICE = 1 << 16,         // bytes inflated at a time
};

typedef TL_ARRAY(char) buffer;

// ---- Spaces

// The size of the space that a text begins with, or zero. Pages and mail leave wide ones in.
static size_t space_at(const char *text) {
    static const char *const wide[] = {"\u00A0", "\u1680", "\u2028", "\u2029",
                                       "\u202F", "\u205F", "\u3000", "\uFEFF"};
    if ((uint8_t)text[0] < 0x80) {
        return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r');
    }
    for (size_t i = 0; i < TL_COUNT_OF(wide); i++) {
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) {
            return strlen(wide[i]);
        }
    }
    return strncmp(text, "\u2000", 3) >= 0 && strncmp(text, "\u200B", 3) <= 0 ? 3 : 0;
}

static const char *skip_spaces(const char *text) {
    for (size_t size = 0; (size = space_at(text)) > 0;) {
        text += size;
    }
    return text;
}

static size_t size_without_last_spaces(const char *text) {
    const char *end = text;
    for (const char *at = skip_spaces(text); *at != '\0'; at = skip_spaces(end)) {
        end = at + 1;
    }
    return (size_t)(end - text);
}

// ---- A blueprint string

static bool make_buffer(buffer *made, size_t capacity) {
    *made = (buffer){tl_allocate(NULL, capacity + 1, 1), .capacity = capacity};
    return made->items != NULL;
}

static tl_status gather_letters(const char *text, buffer *letters, tl_error *error) {
    if (!make_buffer(letters, strlen(text))) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (text = skip_spaces(text); *text != '\0'; text = skip_spaces(text + 1)) {
        if (strchr(LETTERS, *text) == NULL) {
            int size = 1;
            while (size < 4 && (text[size] & 0xC0) == 0x80) {
                size++;
            }
            return TL_FAIL(error, TL_MALFORMED, TL_NO_BLUEPRINT ": it has a \"%.*s\" in it", size,
                           text);
        }
        letters->items[letters->count++] = *text;
    }
    return TL_OK;
}

// The padding says nothing, and is easily lost in copying.
static tl_status decode(buffer letters, buffer *bytes, tl_error *error) {
    for (int i = 0; i < 2 && letters.count > 0 && letters.items[letters.count - 1] == '='; i++) {
        letters.count--;
    }
    if (!make_buffer(bytes, letters.count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (sodium_base642bin((uint8_t *)bytes->items, bytes->capacity, letters.items, letters.count,
                          NULL, &bytes->count, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0) {
        return TL_FAIL(error, TL_MALFORMED, CUT_SHORT);
    }
    return TL_OK;
}

static tl_status inflate_all(buffer bytes, buffer *json, tl_error *error) {
    z_stream stream = {.next_in = (Bytef *)bytes.items, .avail_in = (uInt)bytes.count};
    int result = inflateInit(&stream);
    while (result == Z_OK && json->count <= TL_MAX_BLUEPRINT_BYTES) {
        if (!TL_RESERVE(NULL, json, json->count + SLICE)) {
            result = Z_MEM_ERROR;
            break;
        }
        stream.next_out = (Bytef *)json->items + json->count;
        stream.avail_out = SLICE;
        result = inflate(&stream, Z_NO_FLUSH);
        json->count = stream.total_out;
    }
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (json->count > TL_MAX_BLUEPRINT_BYTES) {
        return TL_FAIL(error, TL_FULL, TL_LARGE_BLUEPRINT ": it inflates to over %d MiB",
                       TL_MAX_BLUEPRINT_BYTES >> 20);
    }
    return result == Z_STREAM_END && stream.avail_in == 0 ? TL_OK
                                                          : TL_FAIL(error, TL_MALFORMED, CUT_SHORT);
}

// ---- JSON

static tl_status parse(const char *json, size_t size, bool plain, json_t **root, tl_error *error) {
    size_t brackets = 0;
    for (size_t i = 0; i < size; i++) {
        brackets += json[i] == '{' || json[i] == '[';
    }
    if (brackets > MOST_BRACKETS) {
        return TL_FAIL(error, TL_FULL, TL_LARGE_BLUEPRINT ": it has over %d lists and objects",
                       MOST_BRACKETS);
    }
    json_error_t fault;
    *root = json_loadb(json, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &fault);
    if (*root != NULL) {
        return TL_OK;
    }
    if (json_error_code(&fault) == json_error_out_of_memory) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (!plain) {
        return TL_FAIL(error, TL_MALFORMED, TL_NO_BLUEPRINT ": what it holds is not JSON");
    }
    return TL_FAIL(error, TL_MALFORMED, "the blueprint's JSON is cut short or damaged: line %d: %s",
                   fault.line, fault.text);
}

static tl_status unpack_string(const char *text, json_t **root, tl_error *error) {
    buffer letters = {0};
    buffer bytes = {0};
    buffer json = {0};
    tl_status status = gather_letters(text, &letters, error);
    if (status == TL_OK) {
        status = decode(letters, &bytes, error);
    }
    if (status == TL_OK) {
        status = inflate_all(bytes, &json, error);
    }
    if (status == TL_OK) {
        status = parse(json.items, json.count, false, root, error);
    }
    tl_free(NULL, letters.items);
    tl_free(NULL, bytes.items);
    tl_free(NULL, json.items);
    return status;
}

tl_status tl_blueprint_unpack(const char *text, json_t **root, tl_error *error) {
    *root = NULL;
    if (strlen(text) > TL_MAX_BLUEPRINT_BYTES) {
        return TL_FAIL(error, TL_FULL, TL_LONG_BLUEPRINT);
    }
    text = skip_spaces(text);
    switch (text[0]) {
    case '0':
        return unpack_string(text + 1, root, error);
    case '{':
        return parse(text, size_without_last_spaces(text), true, root, error);
    case '\0':
        return TL_FAIL(error, TL_MALFORMED, TL_NO_BLUEPRINT ": it is empty");
    default:
        return TL_FAIL(error, TL_MALFORMED,
                       TL_NO_BLUEPRINT
                       ": a blueprint string begins with \"0\", and JSON with \"{\"");
    }
}
