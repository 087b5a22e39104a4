// Queries, against a search of every entity. Whole metres keep distances exact, and make ties.
#include "base/sort.h"
#include "support/sample.h"

#include <math.h>

enum {
    POPULATION = 300,
    EXTENT = 10000,
};

typedef struct scene {
    tl_world *world;
    tl_random random;
    tl_entity entities[POPULATION];
    int spread;
} scene;

// Near the origin or near an edge of the world.
static double random_coordinate(scene *s) {
    int centre = random_chance(&s->random, 0.6) ? 0 : random_int(&s->random, -1, 1) * EXTENT;
    int coordinate = centre + random_int(&s->random, -s->spread, s->spread);
    return TL_MAX(-EXTENT, TL_MIN(coordinate, EXTENT));
}

static void stir(scene *s, tl_entity *entity) {
    double x = random_coordinate(s);
    double y = random_coordinate(s);
    if (*entity != 0 && random_chance(&s->random, 0.3)) {
        assert_ok(tl_entity_remove(s->world, *entity, &error));
        *entity = 0;
    }
    if (*entity == 0) {
        *entity = spawn_at(s->world, random_int(&s->random, THING, ROCK), x, y);
    } else {
        assert_ok(tl_entity_move(s->world, *entity, (tl_pose){x, y, x, 0}, &error));
    }
    assert_ok(tl_entity_set_plane(s->world, *entity, random_chance(&s->random, 0.2), &error));
}

typedef enum query_sort {
    ALL,
    RADIUS,
    BOX,
    NEAREST,
} query_sort;

typedef struct query {
    query_sort sort;
    tl_filter filter;
    double x, y;
    double reach; // the radius, or half the box's width, which is twice its height
    uint32_t limit;
} query;

static tl_status ask(tl_world *world, query q, tl_found *found, tl_error *error) {
    switch (q.sort) {
    case ALL:
        return tl_query_all(world, q.filter, found, error);
    case RADIUS:
        return tl_query_radius(world, q.filter, q.x, q.y, q.reach, found, error);
    case BOX:
        return tl_query_box(world, q.filter, q.x - q.reach, q.y - q.reach / 2, q.x + q.reach,
                            q.y + q.reach / 2, found, error);
    default:
        return tl_query_nearest(world, q.filter, q.x, q.y, q.reach, q.limit, found, error);
    }
}

// Gives the answer in order: each id in the low 32 bits, under what it is sorted by.
static uint32_t search(const scene *s, query q, uint64_t *answer) {
    uint32_t count = 0;
    for (int i = 0; i < POPULATION; i++) {
        tl_entity entity = s->entities[i];
        double dx = fabs(tl_entity_pose(s->world, entity).x - q.x);
        double dy = fabs(tl_entity_pose(s->world, entity).y - q.y);
        double square = dx * dx + dy * dy;
        bool near =
            q.sort == BOX ? dx <= q.reach && dy <= q.reach / 2 : square <= q.reach * q.reach;
        if ((q.sort == ALL || (near && tl_entity_plane(s->world, entity) == q.filter.plane)) &&
            (!q.filter.one_kind || tl_entity_kind(s->world, entity) == q.filter.kind) &&
            entity != q.filter.except) {
            answer[count++] = (q.sort == NEAREST ? (uint64_t)square << 32 : 0) | entity;
        }
    }
    tl_sort(answer, count, sizeof *answer, tl_compare_keys);
    return q.sort == NEAREST ? TL_MIN(count, q.limit) : count;
}

static query random_query(scene *s) {
    static const double reaches[] = {0, 1, 5, 13, 25, 100, 650, 30000};
    query q = {.sort = (query_sort)random_int(&s->random, ALL, NEAREST)};
    q.filter.plane = random_chance(&s->random, 0.2);
    q.filter.one_kind = random_chance(&s->random, 0.5);
    q.filter.kind = random_int(&s->random, THING, ROCK);
    q.filter.except = s->entities[random_int(&s->random, 0, POPULATION - 1)];
    q.x = random_coordinate(s) + random_int(&s->random, -2, 2);
    q.y = random_coordinate(s);
    q.reach = reaches[tl_random_below(&s->random, TL_COUNT_OF(reaches))];
    q.reach = q.sort == NEAREST && random_chance(&s->random, 0.3) ? INFINITY : q.reach;
    q.limit = random_chance(&s->random, 0.1) ? UINT32_MAX : (uint32_t)random_int(&s->random, 0, 9);
    return q;
}

static void queries_agree_with_search(uint64_t seed) {
    static const int spreads[] = {6, 40, 400, EXTENT};
    scene s = {.random = {seed}, .spread = spreads[seed % 4]};
    s.world = sample_world(&(tl_settings){.view_radius = seed % 3 == 0 ? 4 : 100}, NULL);
    plane_named(s.world, "cellar");
    for (int i = 0; i < POPULATION; i++) {
        stir(&s, &s.entities[i]);
    }
    for (int round = 0; round < 300; round++) {
        stir(&s, &s.entities[random_int(&s.random, 0, POPULATION - 1)]);
        assert_ok(round % 10 == 0 ? tl_world_step(s.world, &error) : TL_OK);
        query q = random_query(&s);
        uint64_t answer[POPULATION];
        tl_found found = {0};
        assert_ok(ask(s.world, q, &found, &error));
        assert_int_equal(found.count, search(&s, q, answer));
        for (uint32_t i = 0; i < found.count; i++) {
            assert_int_equal(found.entities[i], answer[i] & UINT32_MAX);
        }
    }
    sample_world_destroy(s.world);
}

TEST(every_query_agrees_with_a_search_of_every_entity) {
    check_seeds(12, queries_agree_with_search);
}

TEST(edges_are_included_to_the_centimetre) {
    tl_world *world = sample_world(NULL, NULL);
    tl_entity rock = spawn_at(world, ROCK, 0, 0);
    tl_filter any = {0};
    tl_found found = {0};
    for (int centimetres = 1; centimetres < 300; centimetres++) {
        double x = -centimetres / 100.0;
        move_to(world, rock, x, 0);
        assert_ok(tl_query_radius(world, any, 0, 0, -x, &found, &error));
        require(found.count == 1, "a radius of %g misses its edge", -x);
        assert_ok(tl_query_box(world, any, x, 0, x, 0, &found, &error));
        require(found.count == 1, "a box at %g misses its edge", x);
        assert_ok(tl_query_radius(world, any, 0, 0, (centimetres - 1) / 100.0, &found, &error));
        assert_int_equal(found.count, 0);
    }
    sample_world_destroy(world);
}

TEST(a_query_may_lie_far_outside_the_world_but_must_be_of_numbers) {
    tl_world *world = sample_world(NULL, NULL);
    spawn_at(world, ROCK, EXTENT, EXTENT);
    tl_filter any = {0};
    tl_found found = {0};
    assert_ok(tl_query_box(world, any, -1e300, -1e300, 1e300, 1e300, &found, &error));
    assert_int_equal(found.count, 1);
    assert_ok(tl_query_radius(world, any, 1e7, EXTENT, 100, &found, &error));
    assert_int_equal(found.count, 0);
    assert_ok(tl_query_nearest(world, any, -1e7, -1e7, INFINITY, 1, &found, &error));
    assert_int_equal(found.count, 1);

    assert_fails(TL_RANGE, "point", tl_query_radius(world, any, 1e12, 0, 1, &found, &error));
    assert_fails(TL_RANGE, "", tl_query_radius(world, any, NAN, 0, 1, &found, &error));
    assert_fails(TL_RANGE, "radius", tl_query_radius(world, any, 0, 0, -1, &found, &error));
    assert_fails(TL_RANGE, "", tl_query_box(world, any, 0, 0, 1, NAN, &found, &error));
    assert_fails(TL_RANGE, "radius", tl_query_nearest(world, any, 0, 0, NAN, 1, &found, &error));
    assert_fails(TL_NOT_FOUND, "plane",
                 tl_query_radius(world, (tl_filter){.plane = 1}, 0, 0, 1, &found, &error));
    assert_fails(TL_NOT_FOUND, "kind",
                 tl_query_all(world, (tl_filter){.one_kind = true, .kind = 2}, &found, &error));
    sample_world_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_query_agrees_with_a_search_of_every_entity),
        cmocka_unit_test(edges_are_included_to_the_centimetre),
        cmocka_unit_test(a_query_may_lie_far_outside_the_world_but_must_be_of_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
