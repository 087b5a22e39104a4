// The code for how far a guess missed: a Rice code with a gamma code for a tail, so that an outlier
// costs its logarithm. One code of the tail is kept as an escape.
#ifndef TL_WIRE_MISS_H
#define TL_WIRE_MISS_H

#include "wire/motion.h"

enum {
    TL_UNARY = 3,  // a quotient below this is so many zeros and a one
    TL_ESCAPE = 6, // any other is TL_UNARY zeros, and a count that passes over this

    TL_LIKELY_BITS = 4,                   // of a quotient whose code is looked up
    TL_NO_QUOTIENT = 1 << TL_LIKELY_BITS, // for which that gives an empty code
};

// A guess has a fraction, and a number is sent as its rank among those nearest to the guess.
enum {
    TL_GUESS_BITS = 4,
    TL_GUESS_ONE = 1 << TL_GUESS_BITS,
    TL_LEAN = TL_GUESS_ONE / 4, // what a lean adds to a velocity, or takes from it
};

// What a baseline's age adds to the shift of a value's miss. Under random nudges a miss grows as
// the square root of the age, and as its 3/2 power if it is the velocity that is nudged. One that
// comes of rounding the velocity grows as the age.
static inline int tl_growth_without_velocity(int age) {
    return tl_bit_width((uint64_t)age) / 2;
}

static inline int tl_growth_with_velocity(int age) {
    return tl_growth_without_velocity(age * age * age);
}

static inline int tl_growth_leaning(int age) {
    return tl_growth_without_velocity(age * age / 2);
}

// For an age over 1: what tl_motion_brief gives, or zero for anything unusual.
tl_brief tl_motion_aged_brief(tl_motion_layout layout, const tl_motion *base, int age,
                              const tl_motion *now);

typedef struct tl_miss {
    uint64_t rank;
    int shift;
} tl_miss;

// Once `length` passes TL_WORD_BITS, the word is of no use.
typedef struct tl_code_word {
    uint64_t word;
    int length;
} tl_code_word;

static inline void tl_append(tl_code_word *code, tl_code_word more) {
    code->word |= more.word << (code->length & 63);
    code->length += more.length;
}

// `more` is shorter than a word.
static inline void tl_prepend(tl_code_word *code, tl_code_word more) {
    code->word = code->word << more.length | more.word;
    code->length += more.length;
}

static inline tl_brief tl_brief_of(tl_code_word code) {
    return code.length <= TL_WORD_BITS ? code.word << 8 | (uint64_t)code.length : 0;
}

// As tl_write_count has it.
static inline tl_code_word tl_count_code(uint64_t count) {
    int zeros = tl_bit_width((count + 1) / 2);
    return (tl_code_word){(tl_low_bits(count + 1, zeros) << 1 | 1) << zeros, 2 * zeros + 1};
}

static inline tl_code_word tl_tail_code(uint64_t quotient) {
    tl_code_word code = {0, TL_UNARY};
    tl_append(&code, tl_count_code(quotient - TL_UNARY));
    return code;
}

static inline tl_code_word tl_escape_code(void) {
    return tl_tail_code(TL_ESCAPE);
}

// These are looked up, because real misses make a branch among them unpredictable.
static inline tl_code_word tl_likely_code(uint64_t quotient) {
    static const uint16_t words[TL_NO_QUOTIENT + 1] = {0x1,   0x2,   0x4,   0x8,  0x10, 0x30,
                                                       0x60,  0xA0,  0xE0,  0x40, 0xC0, 0x140,
                                                       0x1C0, 0x240, 0x2C0, 0x340};
    static const uint8_t lengths[TL_NO_QUOTIENT + 1] = {1, 2,  3,  4,  6,  6,  8,  8,
                                                        8, 10, 10, 10, 10, 10, 10, 10};
    return (tl_code_word){words[quotient], lengths[quotient]};
}

static inline tl_code_word tl_quotient_code(uint64_t quotient) {
    return quotient >> TL_LIKELY_BITS == 0 ? tl_likely_code(quotient) : tl_tail_code(quotient + 1);
}

static inline tl_code_word tl_miss_code(tl_miss miss) {
    tl_code_word code = tl_quotient_code(miss.rank >> miss.shift);
    tl_append(&code, (tl_code_word){tl_low_bits(miss.rank, miss.shift), miss.shift});
    return code;
}

static inline void tl_write_miss(tl_writer *writer, tl_miss miss) {
    tl_code_word code = tl_miss_code(miss);
    if (code.length <= TL_WORD_BITS) {
        tl_write(writer, code.word, code.length);
        return;
    }
    tl_write(writer, 0, TL_UNARY);
    tl_write_count(writer, (miss.rank >> miss.shift) + 1 - TL_UNARY);
    tl_write(writer, tl_low_bits(miss.rank, miss.shift), miss.shift);
}

// Passes over an escape, if one is next.
static inline bool tl_read_escape(tl_reader *reader) {
    tl_code_word escape = tl_escape_code();
    return tl_low_bits(tl_peek(reader), escape.length) == escape.word &&
           tl_read(reader, escape.length) != 0;
}

static inline uint64_t tl_read_miss(tl_reader *reader, int shift) {
    uint64_t quotient = (uint64_t)__builtin_ctzll(tl_peek(reader) | TL_BIT(TL_UNARY));
    if (quotient < TL_UNARY) {
        return quotient << shift | tl_read(reader, (int)quotient + 1 + shift) >> (quotient + 1);
    }
    tl_read(reader, TL_UNARY);
    quotient += tl_read_count(reader, TL_BIT(35) >> shift);
    tl_expect(reader, quotient != TL_ESCAPE);
    return (quotient - (quotient > TL_ESCAPE)) << shift | tl_read(reader, shift);
}

#endif
