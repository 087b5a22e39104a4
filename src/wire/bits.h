// Bit streams, least significant bit first. Failure is sticky, so a run of calls needs one check.
#ifndef TL_WIRE_BITS_H
#define TL_WIRE_BITS_H

#include "base/numbers.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are loaded as they lie");

// For the few functions that are worth their size even where the compiler thinks otherwise.
#define TL_ALWAYS_INLINE __attribute__((always_inline)) static inline

enum {
    TL_WORD_BITS = 56 // the most that one read or write moves
};

static inline uint64_t tl_low_bits(uint64_t value, int count) {
    return value & (TL_BIT(count) - 1);
}

// With an allocator it grows, and owns its data; without, it fills the caller's buffer.
// The last byte is always padded with zeros. Up to 8 bytes beyond it may be overwritten.
typedef struct tl_writer {
    uint8_t *data;
    size_t capacity;
    size_t bits;
    const tl_allocator *allocator;
    bool failed;
} tl_writer;

void tl_write_near_end(tl_writer *writer, uint64_t value, int count);

// `value` must fit in `count` bits.
static inline void tl_write(tl_writer *writer, uint64_t value, int count) {
    size_t at = writer->bits / 8;
    if (at + 8 > writer->capacity) {
        tl_write_near_end(writer, value, count);
        return;
    }
    int used = (int)(writer->bits % 8);
    uint64_t word = tl_low_bits(writer->data[at], used) | value << used;
    memcpy(writer->data + at, &word, sizeof word);
    writer->bits += (size_t)count;
}

// Writes the flag and returns it, for `if (tl_write_flag(...))`.
static inline bool tl_write_flag(tl_writer *writer, bool flag) {
    tl_write(writer, flag, 1);
    return flag;
}

void tl_write_64(tl_writer *writer, uint64_t value);

// Elias gamma of value + 1: one bit for 0, three for 1 and 2, five for 3 to 6. Not for 2^64 - 1.
void tl_write_count(tl_writer *writer, uint64_t value);

// A Rice code with `shift` plain bits, whose quotient goes on as a gamma code from 4, so that an
// outlier costs its logarithm.
void tl_write_rice(tl_writer *writer, uint32_t value, int shift);

// The bits of a quotient's gamma code beyond the first, halved. Small ones are looked up, because
// real errors make a branch among them unpredictable, and counting zeros is slow on some
// processors.
static inline int tl_rice_extra(uint32_t quotient) {
    static const uint8_t small[] = {0, 0, 0, 0, 0, 1, 1, 2, 2, 2, 2};
    return quotient < sizeof small ? small[quotient] : tl_bit_width(quotient - 3) - 1;
}

static inline int tl_rice_bits(uint32_t value, int shift) {
    uint32_t quotient = value >> shift;
    return (int)TL_MIN(quotient, 4U) + 2 * tl_rice_extra(quotient) + 1 + shift;
}

// The code itself, which is of use if it has at most 64 bits.
static inline uint64_t tl_rice_code(uint32_t value, int shift) {
    uint32_t quotient = value >> shift;
    int extra = tl_rice_extra(quotient);
    uint64_t rest = tl_low_bits(value, shift) << extra | tl_low_bits(quotient - 3, extra);
    return (rest << 1 | 1) << ((int)TL_MIN(quotient, 4U) + extra);
}

void tl_write_bits(tl_writer *writer, const uint8_t *data, size_t bits);
void tl_write_sized(tl_writer *writer, tl_bytes bytes); // a count, then the bytes
void tl_write_padding(tl_writer *writer);               // to a whole byte

// A count, padding and the bytes, so that a reader can use them where they lie.
void tl_write_aligned(tl_writer *writer, tl_bytes bytes);

void tl_write_text(tl_writer *writer, const char *text); // sized, and without its zero

void tl_writer_rewind(tl_writer *writer, size_t bits);
void tl_writer_clear(tl_writer *writer); // forgets a failure too
void tl_writer_free(tl_writer *writer);

static inline tl_bytes tl_writer_bytes(const tl_writer *writer) {
    return (tl_bytes){writer->data, (writer->bits + 7) / 8};
}

// A read past the end fails and gives zeros.
typedef struct tl_reader {
    tl_bytes bytes;
    size_t bits;
    bool failed;
} tl_reader;

static inline size_t tl_reader_left(const tl_reader *reader) {
    return reader->bytes.size * 8 - reader->bits;
}

// Fails the reader unless the data keeps to a rule. Returns whether all is well so far.
static inline bool tl_expect(tl_reader *reader, bool rule) {
    if (!rule) {
        reader->failed = true;
        reader->bits = reader->bytes.size * 8;
    }
    return !reader->failed;
}

// At least the next TL_WORD_BITS bits, with zeros beyond the end.
static inline uint64_t tl_peek(const tl_reader *reader) {
    size_t at = reader->bits / 8;
    uint64_t word = 0;
    if (at + sizeof word <= reader->bytes.size) {
        memcpy(&word, reader->bytes.data + at, sizeof word);
    } else {
        for (size_t i = at; i < reader->bytes.size; i++) {
            word |= (uint64_t)reader->bytes.data[i] << (i - at) * 8;
        }
    }
    return word >> reader->bits % 8;
}

static inline uint64_t tl_read(tl_reader *reader, int count) {
    if (!tl_expect(reader, (size_t)count <= tl_reader_left(reader))) {
        return 0;
    }
    uint64_t value = tl_low_bits(tl_peek(reader), count);
    reader->bits += (size_t)count;
    return value;
}

static inline bool tl_read_flag(tl_reader *reader) {
    return tl_read(reader, 1) != 0;
}

uint64_t tl_read_64(tl_reader *reader);
uint64_t tl_read_count(tl_reader *reader, uint64_t most); // fails beyond `most`
uint32_t tl_read_rice(tl_reader *reader, int shift);
void tl_read_bytes(tl_reader *reader, void *data, size_t size);

static inline void tl_read_padding(tl_reader *reader) {
    tl_read(reader, (int)(tl_reader_left(reader) % 8));
}

// These pass over padding, and point into the reader's bytes. After a failure there are none.
tl_bytes tl_read_in_place(tl_reader *reader, size_t size);
tl_bytes tl_read_aligned(tl_reader *reader);

// Fails unless it is UTF-8. `text` has room for `most` bytes and a zero.
void tl_read_text(tl_reader *reader, char *text, size_t most);

// Whether only the last byte's padding is left, which no count can be mistaken for.
static inline bool tl_reader_is_at_end(const tl_reader *reader) {
    return tl_reader_left(reader) < 8 && tl_peek(reader) == 0;
}

// Fails unless only the last byte's padding is left. Returns whether all is well.
bool tl_expect_end(tl_reader *reader);

#endif
