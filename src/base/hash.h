// Hashes that are the same on every platform. None is meant to withstand an adversary.
#ifndef TL_BASE_HASH_H
#define TL_BASE_HASH_H

#include <tellus/base.h>

uint64_t tl_hash_bytes(uint64_t seed, const void *data, size_t size);

// Folds a word into a running hash, with the finaliser of SplitMix64.
static inline uint64_t tl_hash_word(uint64_t hash, uint64_t word) {
    uint64_t mixed = (hash + 0x9E3779B97F4A7C15U) ^ word;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}

#endif
