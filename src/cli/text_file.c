#include "cli/text_file.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    CHUNK_SIZE = 1 << 16
};

typedef TL_ARRAY(char) buffer;

static tl_status read_bytes(FILE *file, tl_text_rules rules, buffer *bytes, tl_error *error) {
    struct stat status;
    bool too_large = fstat(fileno(file), &status) == 0 && status.st_size > (off_t)rules.most;
    while (!too_large) {
        if (!TL_RESERVE(NULL, bytes, bytes->count + CHUNK_SIZE + 1)) {
            return TL_OUT_OF_MEMORY(error);
        }
        size_t size = fread(bytes->items + bytes->count, 1, CHUNK_SIZE, file);
        bytes->count += size;
        too_large = bytes->count > rules.most;
        if (size < CHUNK_SIZE && !too_large) {
            return ferror(file) ? TL_FAIL(error, TL_SYSTEM, "%s", strerror(errno)) : TL_OK;
        }
    }
    return TL_FAIL(error, TL_FULL, "%s", rules.too_large);
}

static size_t write_utf8(uint32_t code, uint8_t *out) {
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6) {
        out[i] = (uint8_t)(0x80 | (code & 0x3F));
    }
    out[0] = (uint8_t)(size > 1 ? 0xFF00U >> size | code : code);
    return size;
}

static uint32_t unit_at(const buffer *bytes, size_t at, bool big_endian) {
    const uint8_t *pair = (const uint8_t *)bytes->items + at;
    return at < bytes->count ? (uint32_t)pair[!big_endian] << 8 | pair[big_endian] : 0;
}

// Half of a surrogate pair that stands alone is encoded as it is, which keeps names apart.
static tl_status convert_utf16(buffer *bytes, bool big_endian, tl_error *error) {
    if (bytes->count % 2 != 0) {
        return TL_FAIL(error, TL_MALFORMED, "the file ends in the middle of a UTF-16 character");
    }
    uint8_t *converted = tl_allocate(NULL, bytes->count / 2 * 3 + 1, 1);
    if (converted == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    size_t size = 0;
    for (size_t at = 0; at < bytes->count; at += 2) {
        uint32_t code = unit_at(bytes, at, big_endian);
        uint32_t next = unit_at(bytes, at + 2, big_endian);
        if ((code & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        size += write_utf8(code, converted + size);
    }
    tl_free(NULL, bytes->items);
    *bytes = (buffer){(char *)converted, size, size + 1};
    return TL_OK;
}

static bool begins_with(const buffer *bytes, const char *mark) {
    return bytes->count >= strlen(mark) && memcmp(bytes->items, mark, strlen(mark)) == 0;
}

static tl_status decode(buffer *bytes, tl_text_rules rules, tl_error *error) {
    bool big_endian = begins_with(bytes, "\xFE\xFF");
    if (big_endian || begins_with(bytes, "\xFF\xFE")) {
        TL_TRY(convert_utf16(bytes, big_endian, error));
    }
    if (memchr(bytes->items, 0, bytes->count) != NULL) {
        return TL_FAIL(error, TL_MALFORMED, "%s", rules.not_text);
    }
    size_t start = begins_with(bytes, "\xEF\xBB\xBF") ? 3 : 0;
    size_t size = bytes->count - start;
    if (size > 0 && bytes->items[bytes->count - 1] == '\x1A') {
        size--; // the end-of-file mark that some Windows tools append
    }
    memmove(bytes->items, bytes->items + start, size);
    bytes->items[size] = 0;
    return TL_OK;
}

tl_status tl_text_read_stream(FILE *file, tl_text_rules rules, char **text, tl_error *error) {
    buffer bytes = {0};
    tl_status status = read_bytes(file, rules, &bytes, error);
    if (status == TL_OK) {
        status = decode(&bytes, rules, error);
    }
    if (status != TL_OK) {
        tl_free(NULL, bytes.items);
    }
    *text = status == TL_OK ? bytes.items : NULL;
    return status;
}

tl_status tl_text_read_file(const char *path, tl_text_rules rules, char **text, tl_error *error) {
    *text = NULL;
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        return TL_FAIL(error, TL_SYSTEM, "%s", strerror(errno));
    }
    tl_status status = tl_text_read_stream(file, rules, text, error);
    fclose(file);
    return status;
}
