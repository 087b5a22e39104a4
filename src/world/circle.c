#include "world/circle.h"

#include "base/numbers.h"

static tl_within test_portable(const tl_chunk *chunk, const tl_circles *circles) {
    tl_within within = {0};
    TL_EACH_BIT (bit, chunk->occupied) {
        int64_t squared = tl_distance_squared(circles, chunk->x[bit], chunk->y[bit]);
        within.inner |= (uint64_t)(squared <= circles->inner * circles->inner) << bit;
        within.outer |= (uint64_t)(squared <= circles->outer * circles->outer) << bit;
    }
    return within;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i offsets(const int32_t *coordinates, __m256i centre) {
    return _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)coordinates), centre);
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
        __m256i dx = offsets(chunk->x + seat, x);
        __m256i dy = offsets(chunk->y + seat, y);
        __m256i even = even_squares(dx, dy);
        __m256i odd = even_squares(_mm256_srli_epi64(dx, 32), _mm256_srli_epi64(dy, 32));
        outside.inner |= beyond(even, odd, inner) << seat;
        outside.outer |= beyond(even, odd, outer) << seat;
    }
    return (tl_within){chunk->occupied & ~outside.inner, chunk->occupied & ~outside.outer};
}

AVX2 static inline uint64_t above(__m256i squares, __m256i limit) {
    return (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(squares, limit)));
}

// Within 16 bits one instruction squares and adds, and what is further off saturates to beyond.
AVX2 static tl_within test_near(const tl_chunk *chunk, const tl_circles *circles) {
    __m256i x = _mm256_set1_epi32(circles->x);
    __m256i y = _mm256_set1_epi32(circles->y);
    __m256i inner = _mm256_set1_epi32((int32_t)(circles->inner * circles->inner));
    __m256i outer = _mm256_set1_epi32((int32_t)(circles->outer * circles->outer));
    __m256i lowest = _mm256_set1_epi16(-INT16_MAX);
    tl_within outside = {0};
#pragma GCC unroll 4
    for (int seat = 0; seat < TL_SEATS; seat += 16) {
        __m256i dx =
            _mm256_packs_epi32(offsets(chunk->x + seat, x), offsets(chunk->x + seat + 8, x));
        __m256i dy =
            _mm256_packs_epi32(offsets(chunk->y + seat, y), offsets(chunk->y + seat + 8, y));
        __m256i first = _mm256_max_epi16(_mm256_unpacklo_epi16(dx, dy), lowest);
        __m256i second = _mm256_max_epi16(_mm256_unpackhi_epi16(dx, dy), lowest);
        first = _mm256_madd_epi16(first, first);
        second = _mm256_madd_epi16(second, second);
        outside.inner |= (above(first, inner) | above(second, inner) << 8) << seat;
        outside.outer |= (above(first, outer) | above(second, outer) << 8) << seat;
    }
    return (tl_within){chunk->occupied & ~outside.inner, chunk->occupied & ~outside.outer};
}

AVX2 static tl_within test_avx2(const tl_chunk *chunk, const tl_circles *circles) {
    bool near = circles->outer < INT16_MAX && chunk->occupied >> 24 != 0;
    return near ? test_near(chunk, circles) : test_far(chunk, circles);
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
