#include "cli/bench_check.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

tl_status tl_checker_expect(tl_checker *checker, const tl_sighting *seen, tl_error *error) {
    return TL_PUSH(NULL, &checker->expected, *seen) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_sighting sighting_of(const tl_client *client, tl_entity entity) {
    tl_pose pose = tl_client_pose(client, entity);
    return (tl_sighting){
        .x = (int32_t)lround(pose.x * 100),
        .y = (int32_t)lround(pose.y * 100),
        .z = (int32_t)lround(pose.z * 100),
        .facing = (uint8_t)lround(pose.facing * 256 / 360),
        .hp = (uint16_t)tl_client_get(client, entity, TL_BENCH_FIELD_HP).number,
        .kind = (uint8_t)tl_client_get(client, entity, TL_BENCH_FIELD_KIND).number,
    };
}

static int compare_sightings(const void *a, const void *b) {
    return memcmp(a, b, sizeof(tl_sighting));
}

static size_t count_common(const tl_checker *checker) {
    size_t common = 0;
    size_t expected = 0;
    size_t held = 0;
    while (expected < checker->expected.count && held < checker->held.count) {
        int order =
            compare_sightings(&checker->expected.items[expected], &checker->held.items[held]);
        common += order == 0;
        expected += order <= 0;
        held += order >= 0;
    }
    return common;
}

tl_status tl_checker_compare(tl_checker *checker, const tl_client *client, tl_error *error) {
    checker->held.count = 0;
    for (tl_entity entity = tl_client_next_entity(client, 0); entity != 0;
         entity = tl_client_next_entity(client, entity)) {
        if (!TL_PUSH(NULL, &checker->held, sighting_of(client, entity))) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    tl_sort(checker->held.items, checker->held.count, sizeof(tl_sighting), compare_sightings);
    tl_sort(checker->expected.items, checker->expected.count, sizeof(tl_sighting),
            compare_sightings);
    checker->mismatches +=
        checker->expected.count + checker->held.count - 2 * count_common(checker);
    checker->expected.count = 0;
    return TL_OK;
}

void tl_checker_free(tl_checker *checker) {
    tl_free(NULL, checker->expected.items);
    tl_free(NULL, checker->held.items);
}

uint64_t tl_sighting_hash(const tl_sighting *seen) {
    return tl_hash_bytes(0, seen, sizeof *seen);
}

uint64_t tl_sightings_hash(const tl_client *client) {
    uint64_t sum = 0;
    for (tl_entity entity = 0; (entity = tl_client_next_entity(client, entity)) != 0;) {
        tl_sighting seen = sighting_of(client, entity);
        sum += tl_sighting_hash(&seen);
    }
    return sum;
}
