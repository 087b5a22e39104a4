#include "host/tally.h"

#include <sodium.h>

static uint64_t key_of(const tl_tally *tally, const tl_endpoint *address) {
    size_t size = tl_endpoint_ipv4(address) != NULL ? sizeof address->host : 8;
    uint64_t key = 0;
    crypto_shorthash((uint8_t *)&key, address->host, size, tally->secret);
    return key;
}

uint32_t tl_tally_of(const tl_tally *tally, const tl_endpoint *address) {
    uint32_t count = tl_table_get(&tally->counts, key_of(tally, address));
    return count != TL_ABSENT ? count : 0;
}

bool tl_tally_add(tl_tally *tally, const tl_endpoint *address) {
    if (tally->counts.capacity == 0) {
        randombytes_buf(tally->secret, sizeof tally->secret);
    }
    uint32_t count = tl_tally_of(tally, address) + 1;
    bool added = tl_table_set(&tally->counts, NULL, key_of(tally, address), count);
    tally->total += added;
    return added;
}

void tl_tally_remove(tl_tally *tally, const tl_endpoint *address) {
    uint32_t count = tl_tally_of(tally, address) - 1;
    if (count == 0) {
        tl_table_remove(&tally->counts, key_of(tally, address));
    } else {
        (void)tl_table_set(&tally->counts, NULL, key_of(tally, address), count);
    }
    tally->total--;
}

void tl_tally_clear(tl_tally *tally) {
    tl_table_free(&tally->counts, NULL);
    *tally = (tl_tally){0};
}
