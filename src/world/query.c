// Queries. Their results are sorted, so that no rule can depend on how the grid happens to be laid
// out.
#include "world/world.h"

#include "base/error.h"
#include "base/sort.h"

#include <math.h>

static tl_status check_filter(const tl_world *world, tl_filter filter, tl_error *error) {
    if (filter.one_kind && (size_t)filter.kind >= world->stores.count) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no kind %d", filter.kind);
    }
    return TL_OK;
}

// False when memory runs out.
static bool consider(tl_world *world, tl_filter filter, uint32_t index, int64_t distance) {
    const tl_record *record = &world->records.items[index];
    if (record->id == filter.except || (filter.one_kind && record->kind != filter.kind)) {
        return true;
    }
    tl_match match = {(uint64_t)distance, record->id};
    return TL_PUSH(world->allocator, &world->matches, match);
}

static int compare_matches(const void *a, const void *b) {
    const tl_match *first = a;
    const tl_match *second = b;
    int order = TL_COMPARE(first->distance, second->distance);
    return order != 0 ? order : TL_COMPARE(first->entity, second->entity);
}

static tl_status report(tl_world *world, size_t limit, tl_found *found, tl_error *error) {
    size_t count = TL_MIN(world->matches.count, limit);
    if (!TL_RESERVE(world->allocator, &world->found, count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_sort(world->matches.items, world->matches.count, sizeof(tl_match), compare_matches);
    for (size_t i = 0; i < count; i++) {
        world->found.items[i] = world->matches.items[i].entity;
    }
    *found = (tl_found){world->found.items, (uint32_t)count};
    return TL_OK;
}

tl_status tl_query_all(tl_world *world, tl_filter filter, tl_found *found, tl_error *error) {
    TL_TRY(check_filter(world, filter, error));
    world->matches.count = 0;
    size_t first = filter.one_kind ? (size_t)filter.kind : 0;
    size_t end = filter.one_kind ? first + 1 : world->stores.count;
    for (size_t kind = first; kind < end; kind++) {
        const tl_store *store = world->stores.items[kind];
        for (uint32_t row = 0; row < store->count; row++) {
            if (!consider(world, filter, store->records[row], 0)) {
                return TL_OUT_OF_MEMORY(error);
            }
        }
    }
    return report(world, SIZE_MAX, found, error);
}

static tl_status match_circle(tl_world *world, tl_filter filter, tl_spot centre, int64_t radius,
                              bool by_distance, tl_error *error) {
    tl_circles circles = {centre.x, centre.y, .inner = radius, .outer = radius};
    world->matches.count = 0;
    tl_grid_settle(&world->grid);
    tl_block block = tl_circles_block(&circles, &world->grid, centre.plane);
    bool room = tl_grid_gather(&world->grid, block, &world->chunks);
    for (size_t i = 0; room && i < world->chunks.count; i++) {
        const tl_chunk *chunk = &world->grid.chunks.items[world->chunks.items[i]];
        TL_EACH_BIT (bit, world->circle_test(chunk, &circles).inner) {
            int64_t distance = tl_seat_distance_squared(&circles, chunk, bit);
            room &= consider(world, filter, chunk->entity[bit], by_distance ? distance : 0);
        }
    }
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_query_radius(tl_world *world, tl_filter filter, double x, double y, double radius,
                          tl_found *found, tl_error *error) {
    tl_spot centre = {0};
    int64_t reach = 0;
    TL_TRY(check_filter(world, filter, error));
    TL_TRY(tl_world_spot(world, filter.plane, x, y, &centre, error));
    TL_TRY(tl_world_radius(world, radius, &reach, error));
    TL_TRY(match_circle(world, filter, centre, reach, false, error));
    return report(world, SIZE_MAX, found, error);
}

tl_status tl_query_nearest(tl_world *world, tl_filter filter, double x, double y, double radius,
                           uint32_t limit, tl_found *found, tl_error *error) {
    tl_spot centre = {0};
    int64_t furthest = 0;
    TL_TRY(check_filter(world, filter, error));
    TL_TRY(tl_world_spot(world, filter.plane, x, y, &centre, error));
    TL_TRY(tl_world_radius(world, radius, &furthest, error));

    // Widen the circle until it holds enough. Whatever lies outside it is further than all inside.
    int64_t reach = TL_MIN(furthest, (int64_t)TL_BIT(world->grid.shift) / 8 + 1);
    TL_TRY(match_circle(world, filter, centre, reach, true, error));
    while (world->matches.count < limit && reach < furthest) {
        reach = TL_MIN(furthest, reach * 3);
        TL_TRY(match_circle(world, filter, centre, reach, true, error));
    }
    return report(world, limit, found, error);
}

// A side of a box may be anywhere, even at infinity.
static int64_t quantise_side(const tl_world *world, double side) {
    int64_t steps = 0;
    if (!tl_quantise(world->schema->scale, side, &steps)) {
        return side < 0 ? INT32_MIN : INT32_MAX;
    }
    return steps;
}

tl_status tl_query_box(tl_world *world, tl_filter filter, double min_x, double min_y, double max_x,
                       double max_y, tl_found *found, tl_error *error) {
    TL_TRY(check_filter(world, filter, error));
    TL_TRY(tl_world_check_plane(world, filter.plane, error));
    if (isnan(min_x) || isnan(min_y) || isnan(max_x) || isnan(max_y)) {
        return TL_FAIL(error, TL_RANGE, "a side of the box is NaN");
    }
    tl_box box = {quantise_side(world, min_x), quantise_side(world, min_y),
                  quantise_side(world, max_x), quantise_side(world, max_y)};
    world->matches.count = 0;
    tl_grid_settle(&world->grid);
    bool room = tl_grid_gather(&world->grid, tl_grid_block(&world->grid, filter.plane, box),
                               &world->chunks);
    for (size_t i = 0; room && i < world->chunks.count; i++) {
        const tl_chunk *chunk = &world->grid.chunks.items[world->chunks.items[i]];
        TL_EACH_BIT (bit, chunk->occupied) {
            int32_t x = tl_chunk_x(chunk, bit);
            int32_t y = tl_chunk_y(chunk, bit);
            if (x >= box.min_x && x <= box.max_x && y >= box.min_y && y <= box.max_y) {
                room &= consider(world, filter, chunk->entity[bit], 0);
            }
        }
    }
    return room ? report(world, SIZE_MAX, found, error) : TL_OUT_OF_MEMORY(error);
}
