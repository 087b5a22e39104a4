#include "host/census.h"

#include <sodium.h>

static uint64_t key_of(const tl_census *census, const tl_endpoint *address) {
    size_t size = tl_endpoint_ipv4(address) != NULL ? sizeof address->host : 8;
    uint64_t key = 0;
    crypto_shorthash((uint8_t *)&key, address->host, size, census->secret);
    return key;
}

uint32_t tl_census_of(const tl_census *census, const tl_endpoint *address) {
    uint32_t count = tl_table_get(&census->counts, key_of(census, address));
    return count != TL_ABSENT ? count : 0;
}

bool tl_census_add(tl_census *census, const tl_endpoint *address) {
    if (census->counts.capacity == 0) {
        randombytes_buf(census->secret, sizeof census->secret);
    }
    uint32_t count = tl_census_of(census, address) + 1;
    bool added = tl_table_set(&census->counts, NULL, key_of(census, address), count);
    census->total += added;
    return added;
}

void tl_census_remove(tl_census *census, const tl_endpoint *address) {
    uint32_t count = tl_census_of(census, address) - 1;
    if (count == 0) {
        tl_table_remove(&census->counts, key_of(census, address));
    } else {
        (void)tl_table_set(&census->counts, NULL, key_of(census, address), count);
    }
    census->total--;
}

void tl_census_clear(tl_census *census) {
    tl_table_free(&census->counts, NULL);
    *census = (tl_census){0};
}
