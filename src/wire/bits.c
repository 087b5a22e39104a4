#include "wire/bits.h"

#include "base/memory.h"
#include "base/text.h"

void tl_write_near_end(tl_writer *writer, uint64_t value, int count) {
    size_t at = writer->bits / 8;
    if (writer->allocator != NULL && !writer->failed) {
        (void)tl_grow(writer->allocator, &writer->data, &writer->capacity, at + 64, 1);
    }
    size_t end = (writer->bits + (size_t)count + 7) / 8;
    if (end > writer->capacity) {
        writer->failed = true;
        return;
    }
    int used = (int)(writer->bits % 8);
    uint64_t word = (used > 0 ? tl_low_bits(writer->data[at], used) : 0) | value << used;
    for (; at < end; at++, word >>= 8) {
        writer->data[at] = (uint8_t)word;
    }
    writer->bits += (size_t)count;
}

// For up to 64 bits.
static void write_wide(tl_writer *writer, uint64_t value, int count) {
    tl_write(writer, tl_low_bits(value, TL_MIN(count, 32)), TL_MIN(count, 32));
    if (count > 32) {
        tl_write(writer, tl_low_bits(value >> 32, count - 32), count - 32);
    }
}

static uint64_t read_wide(tl_reader *reader, int count) {
    uint64_t low = tl_read(reader, TL_MIN(count, 32));
    return count > 32 ? low | tl_read(reader, count - 32) << 32 : low;
}

void tl_write_64(tl_writer *writer, uint64_t value) {
    write_wide(writer, value, 64);
}

uint64_t tl_read_64(tl_reader *reader) {
    return read_wide(reader, 64);
}

// As many zeros as value + 1 has bits below its highest, a one, then those bits.
void tl_write_count(tl_writer *writer, uint64_t value) {
    int zeros = 63 - __builtin_clzll(value + 1);
    if (2 * zeros < TL_WORD_BITS) {
        tl_write(writer, (tl_low_bits(value + 1, zeros) << 1 | 1) << zeros, 2 * zeros + 1);
    } else {
        write_wide(writer, TL_BIT(zeros), zeros + 1);
        write_wide(writer, value + 1, zeros);
    }
}

// Reads up to and including the next one, and returns the number of zeros, which is below 64.
static int read_zeros(tl_reader *reader) {
    int zeros = 0;
    if ((uint32_t)tl_peek(reader) == 0) {
        tl_read(reader, 32);
        zeros = 32;
    }
    uint32_t word = (uint32_t)tl_peek(reader);
    if (!tl_expect(reader, word != 0)) {
        return 0;
    }
    reader->bits += (size_t)__builtin_ctz(word) + 1;
    return zeros + __builtin_ctz(word);
}

uint64_t tl_read_count(tl_reader *reader, uint64_t most) {
    int zeros = read_zeros(reader);
    uint64_t value = (TL_BIT(zeros) | read_wide(reader, zeros)) - 1;
    return tl_expect(reader, value <= most) ? value : 0;
}

void tl_write_rice(tl_writer *writer, uint32_t value, int shift) {
    int bits = tl_rice_bits(value, shift);
    if (bits <= TL_WORD_BITS) {
        tl_write(writer, tl_rice_code(value, shift), bits);
    } else {
        tl_write(writer, 0, 4);
        tl_write_count(writer, (value >> shift) - 4);
        tl_write(writer, tl_low_bits(value, shift), shift);
    }
}

uint32_t tl_read_rice(tl_reader *reader, int shift) {
    uint64_t quotient = (uint64_t)__builtin_ctzll(tl_peek(reader) | TL_BIT(4));
    if (quotient < 4) {
        tl_read(reader, (int)quotient + 1);
    } else {
        tl_read(reader, 4);
        quotient += tl_read_count(reader, UINT32_MAX);
    }
    tl_expect(reader, quotient <= UINT32_MAX >> shift);
    return (uint32_t)(quotient << shift | tl_read(reader, shift));
}

void tl_write_bits(tl_writer *writer, const uint8_t *data, size_t bits) {
    tl_reader source = {.bytes = {data, (bits + 7) / 8}};
    for (; source.bits < bits; source.bits += TL_WORD_BITS) {
        int count = (int)TL_MIN(bits - source.bits, (size_t)TL_WORD_BITS);
        tl_write(writer, tl_low_bits(tl_peek(&source), count), count);
    }
}

void tl_write_sized(tl_writer *writer, tl_bytes bytes) {
    tl_write_count(writer, bytes.size);
    tl_write_bits(writer, bytes.data, bytes.size * 8);
}

void tl_read_bytes(tl_reader *reader, void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)data)[i] = (uint8_t)tl_read(reader, 8);
    }
}

void tl_write_padding(tl_writer *writer) {
    writer->bits = (writer->bits + 7) / 8 * 8;
}

void tl_writer_rewind(tl_writer *writer, size_t bits) {
    writer->bits = bits;
    if (bits % 8 != 0) {
        writer->data[bits / 8] = (uint8_t)tl_low_bits(writer->data[bits / 8], (int)(bits % 8));
    }
}

void tl_writer_clear(tl_writer *writer) {
    writer->bits = 0;
    writer->failed = false;
}

void tl_writer_free(tl_writer *writer) {
    tl_free(writer->allocator, writer->data);
    *writer = (tl_writer){.allocator = writer->allocator};
}

bool tl_expect_end(tl_reader *reader) {
    return tl_expect(reader, tl_reader_is_at_end(reader));
}

void tl_write_aligned(tl_writer *writer, tl_bytes bytes) {
    tl_write_count(writer, bytes.size);
    tl_write_padding(writer);
    tl_write_bits(writer, bytes.data, 8 * bytes.size);
}

tl_bytes tl_read_in_place(tl_reader *reader, size_t size) {
    tl_read_padding(reader);
    if (!tl_expect(reader, size <= tl_reader_left(reader) / 8) || size == 0) {
        return (tl_bytes){(const uint8_t *)"", 0};
    }
    reader->bits += 8 * size;
    return (tl_bytes){reader->bytes.data + reader->bits / 8 - size, size};
}

tl_bytes tl_read_aligned(tl_reader *reader) {
    return tl_read_in_place(reader, (size_t)tl_read_count(reader, reader->bytes.size));
}

void tl_write_text(tl_writer *writer, const char *text) {
    tl_write_sized(writer, (tl_bytes){(const uint8_t *)text, strlen(text)});
}

void tl_read_text(tl_reader *reader, char *text, size_t most) {
    size_t size = (size_t)tl_read_count(reader, most);
    tl_read_bytes(reader, text, size);
    text[tl_expect(reader, tl_text_is_valid(text, size)) ? size : 0] = '\0';
}
