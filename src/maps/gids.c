// Each decoder fills in at most `room` gids or bytes, and returns how many the data has. If that is
// too many to find out, it returns TOO_MANY.
#include "maps/gids.h"

#include <math.h>
#include <sodium.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define SPACES " \t\r\n"
#define TOO_MANY SIZE_MAX

static void refuse_gid(tl_reading *self, size_t index) {
    tl_reading_fail(self, TL_MALFORMED, "tile %zu is not a whole number of 32 bits", index + 1);
}

static size_t decode_list(tl_reading *self, const json_t *list, uint32_t *gids, size_t room) {
    for (size_t i = 0; i < json_array_size(list) && i < room; i++) {
        const json_t *item = json_array_get(list, i);
        double gid = json_is_number(item) ? json_number_value(item) : -1;
        if (gid < 0 || gid > UINT32_MAX || gid != floor(gid)) {
            refuse_gid(self, i);
            break;
        }
        gids[i] = (uint32_t)gid;
    }
    return json_array_size(list);
}

static size_t decode_csv(tl_reading *self, const char *text, uint32_t *gids, size_t room) {
    size_t count = 0;
    for (text += strspn(text, SPACES); *text != '\0'; count++) {
        const char *first = text;
        uint64_t gid = 0;
        for (; *text >= '0' && *text <= '9' && gid <= UINT32_MAX; text++) {
            gid = 10 * gid + (uint64_t)(*text - '0');
        }
        bool sound = text > first && gid <= UINT32_MAX;
        text += strspn(text, SPACES);
        if (!sound || (*text != ',' && *text != '\0')) {
            refuse_gid(self, count);
            break;
        }
        text += *text == ',';
        text += strspn(text, SPACES);
        if (count < room) {
            gids[count] = (uint32_t)gid;
        }
    }
    return count;
}

static void refuse_packing(tl_reading *self, const char *compression) {
    tl_reading_fail(self, TL_MALFORMED, "its %s data is cut short or damaged", compression);
}

// Like Tiled, it takes zlib and gzip under either name.
static size_t inflate_bytes(tl_reading *self, const char *name, tl_bytes packed, uint8_t *bytes,
                            size_t room) {
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    uint8_t spare = 0;
    int result = inflateInit2(&stream, MAX_WBITS + 32);
    for (int pass = 0; pass < 2 && result == Z_OK; pass++) {
        stream.next_out = pass == 0 && room > 0 ? bytes : &spare;
        stream.avail_out = pass == 0 && room > 0 ? (uInt)room : 1;
        result = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    if (stream.total_out > room) {
        return TOO_MANY;
    }
    if (tl_reading_got(self, result != Z_MEM_ERROR) &&
        (result != Z_STREAM_END || stream.avail_in > 0)) {
        refuse_packing(self, name);
    }
    return stream.total_out;
}

static size_t unpack(tl_reading *self, const char *compression, tl_bytes packed, uint8_t *bytes,
                     size_t room) {
    if (*compression == '\0') {
        memcpy(bytes, packed.data, packed.size < room ? packed.size : room);
        return packed.size;
    }
    if (strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0) {
        return inflate_bytes(self, compression, packed, bytes, room);
    }
    if (strcmp(compression, "zstd") != 0) {
        tl_reading_fail(self, TL_MALFORMED, "its compression is '%.32s', not zlib, gzip or zstd",
                        compression);
        return 0;
    }
    size_t size = ZSTD_decompress(bytes, room, packed.data, packed.size);
    ZSTD_ErrorCode fault = ZSTD_getErrorCode(size);
    if (fault != ZSTD_error_no_error && fault != ZSTD_error_dstSize_tooSmall &&
        tl_reading_got(self, fault != ZSTD_error_memory_allocation)) {
        refuse_packing(self, compression);
    }
    return fault == ZSTD_error_no_error ? size : TOO_MANY;
}

static size_t decode_base64(tl_reading *self, const char *compression, const char *text,
                            uint32_t *gids, size_t room) {
    size_t letters = strlen(text);
    uint8_t *packed = tl_allocate(NULL, letters + 1, 1);
    size_t size = 0;
    if (!tl_reading_got(self, packed != NULL)) {
        return 0;
    }
    if (sodium_base642bin(packed, letters, text, letters, SPACES, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0) {
        refuse_packing(self, "base64");
    } else {
        size = unpack(self, compression, (tl_bytes){packed, size}, (uint8_t *)gids, 4 * room);
    }
    tl_free(NULL, packed);
    if (size == TOO_MANY) {
        return TOO_MANY;
    }
    if (size % 4 != 0) {
        tl_reading_fail(self, TL_MALFORMED, "it has %zu bytes of tiles, which take 4 each", size);
    }
    for (size_t i = 0; i < room; i++) {
        const uint8_t *bytes = (const uint8_t *)&gids[i];
        gids[i] = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
                  (uint32_t)bytes[3] << 24;
    }
    return size / 4;
}

void tl_decode_gids(tl_reading *self, const json_t *layer, const json_t *data, uint32_t *gids,
                    size_t columns, size_t rows) {
    const char *encoding = tl_get_text(self, layer, "encoding");
    const char *text = json_is_string(data) ? json_string_value(data) : "";
    size_t room = columns * rows;
    size_t count = 0;
    if (json_is_array(data)) {
        count = decode_list(self, data, gids, room);
    } else if (*encoding == '\0' || strcmp(encoding, "csv") == 0) {
        count = decode_csv(self, text, gids, room);
    } else if (strcmp(encoding, "base64") == 0) {
        count = decode_base64(self, tl_get_text(self, layer, "compression"), text, gids, room);
    } else {
        tl_reading_fail(self, TL_MALFORMED, "its encoding is '%.32s', not csv or base64", encoding);
    }
    if (count == TOO_MANY) {
        tl_reading_fail(self, TL_MALFORMED, "it has more than the %zu tiles that %zu by %zu takes",
                        room, columns, rows);
    } else if (count != room) {
        tl_reading_fail(self, TL_MALFORMED, "it has %zu tiles, but %zu by %zu takes %zu", count,
                        columns, rows, room);
    }
}
