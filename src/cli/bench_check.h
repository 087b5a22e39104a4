// Compares a client's replica with what it should hold.
#ifndef TL_CLI_BENCH_CHECK_H
#define TL_CLI_BENCH_CHECK_H

#include "base/memory.h"

#include <tellus/client.h>

enum {
    TL_BENCH_FIELD_HP,
    TL_BENCH_FIELD_KIND,
};

// All that can be seen of one entity in a benchmark, in centimetres and 256ths of a turn.
typedef struct tl_sighting {
    int32_t x, y, z;
    uint16_t hp;
    uint8_t facing;
    uint8_t kind;
} tl_sighting;

static inline tl_pose tl_sighting_pose(const tl_sighting *seen) {
    typedef double pair __attribute__((vector_size(16))); // stored as a pose is copied, in halves
    pair flat = (pair){seen->x, seen->y} * 0.01;
    pair rest = (pair){seen->z, seen->facing} * (pair){0.01, 360.0 / 256};
    return (tl_pose){flat[0], flat[1], rest[0], rest[1]};
}

// All zero is ready for use.
typedef struct tl_checker {
    TL_ARRAY(tl_sighting) expected;
    TL_ARRAY(tl_sighting) held;
    uint64_t mismatches;
} tl_checker;

tl_status tl_checker_expect(tl_checker *checker, const tl_sighting *seen, tl_error *error);

// Counts a mismatch for each entity that is expected and not held, or held and not expected, so a
// wrong value counts twice. A client's ids are its own, so entities are matched by their values.
// Afterwards nothing is expected.
tl_status tl_checker_compare(tl_checker *checker, const tl_client *client, tl_error *error);

void tl_checker_free(tl_checker *checker);

// A hash of one entity, and the sum of those over a replica: for a check that must wait.
uint64_t tl_sighting_hash(const tl_sighting *seen);
uint64_t tl_sightings_hash(const tl_client *client);

#endif
