// A pen: a writer's end held in registers, with room made beforehand, for the hottest loops.
#ifndef TL_WIRE_PEN_H
#define TL_WIRE_PEN_H

#include "base/memory.h"
#include "wire/bits.h"

typedef struct tl_pen {
    uint8_t *at;
    uint64_t word; // the bits of that byte so far
    unsigned used;
} tl_pen;

// Sixteen bytes, moved as one where the processor can.
typedef uint64_t tl_word_pair __attribute__((vector_size(16)));

enum {
    TL_PEN_SLACK = 2 * sizeof(tl_word_pair) // bytes that are read or written beyond the bits
};

// Makes room in a writer that grows. False, and it has failed, when memory runs out.
static inline bool tl_writer_reserve(tl_writer *writer, size_t bits) {
    size_t wanted = (writer->bits + bits) / 8 + TL_PEN_SLACK;
    if (wanted > writer->capacity &&
        !tl_grow(writer->allocator, &writer->data, &writer->capacity, wanted, 1)) {
        writer->failed = true;
        return false;
    }
    return true;
}

// The writer must have room for all that the pen will write, and be left alone until it is lifted.
static inline tl_pen tl_pen_lower(const tl_writer *writer) {
    uint8_t *at = writer->data + writer->bits / 8;
    unsigned used = writer->bits % 8;
    return (tl_pen){at, tl_low_bits(*at, (int)used), used};
}

static inline void tl_pen_lift(tl_pen pen, tl_writer *writer) {
    writer->bits = 8 * (size_t)(pen.at - writer->data) + pen.used;
}

// As tl_write.
static inline void tl_pen_write(tl_pen *pen, uint64_t value, unsigned count) {
    pen->word |= value << pen->used;
    memcpy(pen->at, &pen->word, sizeof pen->word);
    pen->used += count;
    pen->at += pen->used / 8;
    pen->word >>= pen->used & TL_WORD_BITS;
    pen->used %= 8;
}

// Appends bits from `start` on of a writer, which may be this one, and which had room reserved when
// they had been written.
static inline void tl_write_copy(tl_writer *writer, const tl_writer *source, size_t start,
                                 size_t bits) {
    if (!tl_writer_reserve(writer, bits)) {
        return;
    }
    uint64_t first = 0;
    memcpy(&first, source->data + start / 8, sizeof first);
    tl_pen pen = tl_pen_lower(writer);
    if (bits <= TL_WORD_BITS) {
        tl_pen_write(&pen, tl_low_bits(first >> start % 8, (int)bits), (unsigned)bits);
        tl_pen_lift(pen, writer);
        return;
    }
    // Once its last byte is full, the rest is whole bytes, each made of two of the source's.
    size_t lead = 8 - pen.used;
    *pen.at = (uint8_t)(pen.word | first >> start % 8 << pen.used);
    const uint8_t *from = source->data + (start + lead) / 8;
    unsigned shift = (start + lead) % 8;
    if (shift == 0) {
        memcpy(pen.at + 1, from, (bits - lead + 7) / 8);
    }
    for (size_t at = 0; shift != 0 && 8 * at < bits - lead; at += sizeof(tl_word_pair)) {
        tl_word_pair these;
        tl_word_pair next;
        memcpy(&these, from + at, sizeof these);
        memcpy(&next, from + at + 1, sizeof next);
        these = these >> shift | next << (8 - shift);
        memcpy(pen.at + 1 + at, &these, sizeof these);
    }
    writer->bits += bits;
    writer->data[writer->bits / 8] &= (uint8_t)(TL_BIT(writer->bits % 8) - 1);
}

#endif
