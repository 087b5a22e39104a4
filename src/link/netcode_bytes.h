// The fields of netcode's fixed layouts: whole bytes, least significant first. Each function moves
// a cursor on, and the caller has seen to it that there is room.
#ifndef TL_LINK_NETCODE_BYTES_H
#define TL_LINK_NETCODE_BYTES_H

#include <tellus/base.h>

#include <string.h>

static inline void tl_put_number(uint8_t **at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        *(*at)++ = (uint8_t)(value >> 8 * i);
    }
}

static inline uint64_t tl_take_number(const uint8_t **at, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)(*at)[i] << 8 * i;
    }
    *at += size;
    return value;
}

static inline void tl_put_bytes(uint8_t **at, const void *bytes, size_t size) {
    memcpy(*at, bytes, size);
    *at += size;
}

static inline void tl_take_bytes(const uint8_t **at, void *bytes, size_t size) {
    memcpy(bytes, *at, size);
    *at += size;
}

#endif
