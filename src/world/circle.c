#include "world/circle.h"

#include "base/numbers.h"

static tl_within test_portable(const tl_chunk *chunk, const tl_circles *circles) {
    tl_within within = {0};
    TL_EACH_BIT (bit, chunk->occupied) {
        int64_t squared = tl_seat_distance_squared(circles, chunk, bit);
        within.inner |= (uint64_t)(squared <= circles->inner * circles->inner) << bit;
        within.outer |= (uint64_t)(squared <= circles->outer * circles->outer) << bit;
    }
    return within;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i load(const uint32_t *words) {
    return _mm256_loadu_si256((const __m256i *)words);
}

// The squared lengths of the even lanes, in 64 bits each.
AVX2 static inline __m256i even_squares(__m256i dx, __m256i dy) {
    return _mm256_add_epi64(_mm256_mul_epi32(dx, dx), _mm256_mul_epi32(dy, dy));
}

// A bit for each of eight lanes that is beyond the limit, taken from the differences' signs.
AVX2 static inline uint64_t beyond(__m256i even, __m256i odd, __m256i limit) {
    __m256i even_signs = _mm256_srli_epi64(_mm256_sub_epi64(limit, even), 32);
    __m256i signs = _mm256_blend_epi32(even_signs, _mm256_sub_epi64(limit, odd), 0xAA);
    return (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(signs));
}

AVX2 static tl_within test_far(const tl_chunk *chunk, const tl_circles *circles) {
    __m256i x = _mm256_set1_epi32(circles->x);
    __m256i y = _mm256_set1_epi32(circles->y);
    __m256i inner = _mm256_set1_epi64x(circles->inner * circles->inner);
    __m256i outer = _mm256_set1_epi64x(circles->outer * circles->outer);
    tl_within outside = {0};
    for (int seat = 0, end = tl_bit_width(chunk->occupied); seat < end; seat += 8) {
        __m256i low = load(chunk->low + seat);
        __m256i high = load(chunk->high + seat);
        __m256i dx =
            _mm256_sub_epi32(_mm256_blend_epi16(low, _mm256_slli_epi32(high, 16), 0xAA), x);
        __m256i dy =
            _mm256_sub_epi32(_mm256_blend_epi16(_mm256_srli_epi32(low, 16), high, 0xAA), y);
        __m256i even = even_squares(dx, dy);
        __m256i odd = even_squares(_mm256_srli_epi64(dx, 32), _mm256_srli_epi64(dy, 32));
        outside.inner |= beyond(even, odd, inner) << seat;
        outside.outer |= beyond(even, odd, outer) << seat;
    }
    return (tl_within){chunk->occupied & ~outside.inner, chunk->occupied & ~outside.outer};
}

// A bit for each of 32 squares that is above the limit. Packing shuffles them, in fours.
AVX2 static inline uint64_t above(const __m256i squares[4], __m256i limit) {
    __m256i first = _mm256_packs_epi32(_mm256_cmpgt_epi32(squares[0], limit),
                                       _mm256_cmpgt_epi32(squares[1], limit));
    __m256i second = _mm256_packs_epi32(_mm256_cmpgt_epi32(squares[2], limit),
                                        _mm256_cmpgt_epi32(squares[3], limit));
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(first, second),
                                                _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

// Of 32 seats. The low halves give the whole of each offset, and one instruction squares and adds
// two.
AVX2 static inline tl_within test_half(const uint32_t *low, const tl_circles *circles) {
    __m256i centre = _mm256_set1_epi32((int32_t)tl_low_halves(circles->x, circles->y));
    __m256i squares[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        __m256i offsets = _mm256_sub_epi16(centre, load(low + 8 * i));
        squares[i] = _mm256_madd_epi16(offsets, offsets);
    }
    uint64_t inner = above(squares, _mm256_set1_epi32((int32_t)(circles->inner * circles->inner)));
    if (circles->outer == circles->inner) {
        return (tl_within){inner, inner};
    }
    return (tl_within){
        inner, above(squares, _mm256_set1_epi32((int32_t)(circles->outer * circles->outer)))};
}

AVX2 static tl_within test_near(const tl_chunk *chunk, const tl_circles *circles) {
    tl_within outside = test_half(chunk->low, circles);
    if (chunk->occupied >> 32 != 0) {
        tl_within rest = test_half(chunk->low + 32, circles);
        outside = (tl_within){outside.inner | rest.inner << 32, outside.outer | rest.outer << 32};
    }
    return (tl_within){chunk->occupied & ~outside.inner, chunk->occupied & ~outside.outer};
}

AVX2 static tl_within test_avx2(const tl_chunk *chunk, const tl_circles *circles) {
    return circles->narrow ? test_near(chunk, circles) : test_far(chunk, circles);
}

tl_circle_test *tl_choose_circle_test(bool portable) {
    return !portable && __builtin_cpu_supports("avx2") ? test_avx2 : test_portable;
}

#else

tl_circle_test *tl_choose_circle_test(bool portable) {
    (void)portable;
    return test_portable;
}

#endif
