// Sight, sliding and paths: examples, and random maps against brute force.
#include "support/sample.h"

#include <tellus/tiles.h>

#include <math.h>

static const tl_tile_type legend[] = {
    {.tile = '#', .solid = true, .opaque = true},
    {.tile = '=', .solid = true},  // glass
    {.tile = '*', .opaque = true}, // smoke
    {.tile = '~', .cost = 5},
};

static tl_world *world_of(const char *text) {
    tl_world *world = sample_world(NULL, NULL);
    tl_tiles_options options = {.legend = legend, .legend_count = TL_COUNT_OF(legend)};
    assert_ok(tl_tiles_create_from_text(world, 0, text, &options, &error));
    return world;
}

#define AT(x, y) ((tl_point){x, y})
#define CIRCLE(size) ((tl_body){.radius = (size)})
#define BOX(across, down) ((tl_body){.width = (across), .height = (down)})

#define assert_point(actual, expected_x, expected_y) \
    do {                                             \
        tl_point point = (actual);                   \
        assert_about(point.x, expected_x);           \
        assert_about(point.y, expected_y);           \
    } while (0)

static bool sees(const tl_world *world, tl_point from, tl_point to) {
    tl_line_of_sight sight;
    assert_ok(tl_tiles_sight(world, 0, from, to, &sight, &error));
    return sight.clear;
}

static tl_slide slid(const tl_world *world, tl_body body, tl_point from, tl_point motion) {
    tl_slide slide;
    assert_ok(tl_tiles_slide(world, 0, body, from, motion, &slide, &error));
    return slide;
}

static tl_path path_of(tl_world *world, tl_point from, tl_point to, tl_path_options options) {
    tl_path path;
    assert_ok(tl_tiles_path(world, 0, from, to, &options, &path, &error));
    return path;
}

// ---- Examples

TEST(sight_is_stopped_by_opaque_tiles_and_their_corners) {
    tl_world *world = world_of(".#.=.*.\n"
                               "#......");
    assert_false(sees(world, AT(0.5, 0.5), AT(1.5, 1.5)));
    assert_true(sees(world, AT(2.5, 0.5), AT(4.5, 0.5)));
    assert_false(sees(world, AT(4.5, 0.5), AT(6.5, 0.5)));
    assert_true(sees(world, AT(0, 0), AT(0, 0)));
    assert_false(sees(world, AT(6.5, 0.5), AT(7, 0.5)));
    sample_world_destroy(world);
}

TEST(bodies_stop_at_walls_and_slide_along_them) {
    tl_world *world = world_of("...#..\n"
                               "...#..\n"
                               "...#..\n"
                               "......\n"
                               "......");
    const tl_body bodies[] = {CIRCLE(0.4), BOX(0.8, 0.8)};
    for (int i = 0; i < 2; i++) {
        assert_false(slid(world, bodies[i], AT(1, 1), AT(1.6, 0.07)).blocked);
        assert_true(slid(world, bodies[i], AT(1, 1), AT(1.61, 0)).blocked);
        assert_point(slid(world, bodies[i], AT(1, 1), AT(256, 0)).end, 2.6, 1);
        assert_point(slid(world, bodies[i], AT(2.5, 0.5), AT(3, 2)).end, 2.6, 2.5);
        assert_point(slid(world, bodies[i], AT(1, 1), AT(-9, -7)).end, 0.4, 0.4);
        assert_point(slid(world, bodies[i], AT(2.6, 1), AT(40, 40)).end, 5.6, 4.6);

        // In a wall, the only way is out.
        assert_point(slid(world, bodies[i], AT(2.9, 1.5), AT(2, 0)).end, 2.9, 1.5);
        assert_point(slid(world, bodies[i], AT(2.9, 1.5), AT(-1, 0)).end, 1.9, 1.5);
        assert_point(slid(world, bodies[i], AT(3.5, 1.5), AT(1, 0)).end, 4.5, 1.5);
    }
    // This line passes exactly 0.5 from the corner at 3, 3.
    assert_false(slid(world, CIRCLE(0.5), AT(2.3, 3.1), AT(0.8, 0.6)).blocked);
    assert_true(slid(world, CIRCLE(0.51), AT(2.3, 3.1), AT(0.8, 0.6)).blocked);

    // A corner stops a box, and turns a circle aside.
    assert_point(slid(world, bodies[1], AT(2, 3.2), AT(2, 0)).end, 2.6, 3.2);
    tl_point end = slid(world, bodies[0], AT(2, 3.2), AT(2, 0)).end;
    assert_true(end.x > 3.5 && end.y >= 3.4 && end.y < 3.5);
    sample_world_destroy(world);
}

static void seams_do_not_catch(uint64_t seed) {
    tl_random random = {seed};
    tl_world *world = world_of("............\n"
                               "............\n"
                               "############");
    for (int i = 0; i < 40; i++) {
        double half = random_int(&random, 1, 90) / 100.0;
        tl_body body = random_chance(&random, 0.7) ? CIRCLE(half) : BOX(2 * half, 2 * half);
        tl_point from = {random_int(&random, 500, 700) / 100.0, 2 - half};
        from.y -= random_int(&random, 0, 9) / 100.0;
        tl_point motion = {random_int(&random, -400, 400) / 100.0, 0};
        motion.y = random_int(&random, 0, random_chance(&random, 0.5) ? 20 : 400) / 100.0;
        assert_point(slid(world, body, from, motion).end, from.x + motion.x,
                     fmin(from.y + motion.y, 2 - half));
    }
    sample_world_destroy(world);
}

TEST(a_flat_wall_takes_nothing_from_the_motion_along_it) {
    check_seeds(50, seams_do_not_catch);
}

TEST(bad_queries_are_refused) {
    tl_world *world = world_of("..");
    tl_point on = AT(0.5, 0.5);
    tl_slide slide;
    tl_path path;
    assert_fails(TL_INVALID, "either", tl_tiles_slide(world, 0, BOX(1, 0), on, on, &slide, &error));
    assert_fails(TL_RANGE, "a body", tl_tiles_slide(world, 0, CIRCLE(-1), on, on, &slide, &error));
    assert_fails(TL_RANGE, "a body", tl_tiles_slide(world, 0, CIRCLE(NAN), on, on, &slide, &error));
    assert_fails(TL_RANGE, "a body", tl_tiles_slide(world, 0, BOX(1, 17), on, on, &slide, &error));
    assert_fails(TL_RANGE, "at most 256 tiles",
                 tl_tiles_slide(world, 0, CIRCLE(0), on, AT(0, -257), &slide, &error));
    assert_fails(TL_RANGE, "off the tile grid",
                 tl_tiles_slide(world, 0, CIRCLE(0), AT(2, 0), on, &slide, &error));
    assert_fails(TL_RANGE, "the point",
                 tl_tiles_path(world, 0, on, AT(NAN, 0), NULL, &path, &error));
    tl_path_options options = {.limit = TL_MAX_SEARCH + 1};
    assert_fails(TL_RANGE, "limit", tl_tiles_path(world, 0, on, on, &options, &path, &error));
    assert_fails(TL_NOT_FOUND, "\"cave\" has no tile grid",
                 tl_tiles_path(world, plane_named(world, "cave"), on, on, NULL, &path, &error));
    sample_world_destroy(world);
}

TEST(paths_are_plain_or_smooth_and_break_ties_one_way) {
    tl_world *world = world_of(".....\n"
                               ".###.\n"
                               ".....");
    tl_path_options plain = {0};
    tl_path path = path_of(world, AT(0.5, 1.5), AT(4.6, 1.4), plain);
    assert_int_equal(path.count, 6);
    assert_int_equal(path.cost, 6 * 70);
    assert_point(path.points[0], 0.5, 2.5);
    assert_point(path.points[5], 4.6, 1.4);

    tl_path_options smooth = {.body = CIRCLE(0.4), .smooth = true};
    path = path_of(world, AT(0.5, 1.5), AT(4.95, 1.5), smooth);
    assert_int_equal(path.count, 3);
    assert_point(path.points[1], 4.5, 2.5);
    assert_point(path.points[2], 4.5, 1.5); // the goal is too near the edge

    path = path_of(world, AT(0.2, 0.2), AT(0.7, 0.3), plain);
    assert_int_equal(path.count, 1);
    assert_point(path.points[0], 0.7, 0.3);
    assert_int_equal(path_of(world, AT(0.5, 0.5), AT(2, 1), plain).outcome, TL_PATH_UNREACHABLE);
    assert_int_equal(path_of(world, AT(0.5, 0.5), AT(-1, 0), plain).outcome, TL_PATH_UNREACHABLE);
    sample_world_destroy(world);
}

TEST(smoothing_keeps_out_of_dear_ground) {
    tl_world *world = world_of(".~~~.\n"
                               ".....");
    tl_path path = path_of(world, AT(0.5, 0.5), AT(4.5, 0.5), (tl_path_options){.smooth = true});
    assert_in_range(path.count, 2, 4);
    assert_about(path.points[0].y, 1.5);
    sample_world_destroy(world);
}

TEST(a_search_stops_at_its_limit_even_on_the_largest_grid) {
    tl_world *world = sample_world(NULL, NULL);
    assert_ok(tl_tiles_create(world, 0, 4096, 4096, NULL, NULL, &error));
    tl_point from = AT(0.5, 0.5);
    tl_point to = AT(4095.5, 2000.5);
    tl_path path = path_of(world, from, to, (tl_path_options){.smooth = true, .limit = 4095});
    assert_int_equal(path.count, 1);
    assert_in_range(path.work, 4095 * 8, 4095 * 16);
    path = path_of(world, from, to, (tl_path_options){.limit = 4094});
    assert_int_equal(path.outcome, TL_PATH_TOO_FAR);
    assert_int_equal(path.count, 0);
    path = path_of(world, AT(9, 9), AT(4000, 9), (tl_path_options){CIRCLE(8), .limit = 4000});
    assert_int_equal(path.outcome, TL_PATH_TOO_FAR);
    assert_in_range(path.work, 4000 * 64, 4000 * 65);
    sample_world_destroy(world);
}

// ---- Brute force, in a world whose precision is a metre, so that every number is whole.

enum {
    SIDE = 9,
    CORNER = -20, // of the grid, in x and y
};

typedef struct map {
    tl_random random;
    tl_world *world;
    int size;
    uint8_t tiles[SIDE * SIDE];
} map;

static map random_map(uint64_t seed) {
    map made = {.random = {seed}, .world = sample_world(&(tl_settings){.precision = 1}, NULL)};
    made.size = random_int(&made.random, 2, 13);
    double clutter = random_real(&made.random, 0, 0.5);
    for (int i = 0; i < SIDE * SIDE; i++) {
        bool filled = random_chance(&made.random, clutter);
        made.tiles[i] = (uint8_t)(filled ? "##=*~"[random_int(&made.random, 0, 4)] : '.');
    }
    tl_tiles_options options = {CORNER, CORNER, made.size, legend, TL_COUNT_OF(legend)};
    assert_ok(tl_tiles_create(made.world, 0, SIDE, SIDE, made.tiles, &options, &error));
    return made;
}

static tl_point random_point(map *m) {
    int x = random_int(&m->random, 0, SIDE * m->size - 1);
    return AT(CORNER + x, CORNER + random_int(&m->random, 0, SIDE * m->size - 1));
}

static tl_body random_body(map *m) {
    int most = random_chance(&m->random, 0.7) ? m->size / 2 : m->size;
    int half = random_int(&m->random, 1, most);
    int other = random_int(&m->random, 1, most);
    return random_chance(&m->random, 0.5) ? CIRCLE(half) : BOX(2 * half, 2 * other);
}

static bool is_solid(const map *m, int column, int row) {
    if (column < 0 || column >= SIDE || row < 0 || row >= SIDE) {
        return true;
    }
    return m->tiles[row * SIDE + column] == '#' || m->tiles[row * SIDE + column] == '=';
}

// How far a body is from a tile, which is negative if they overlap.
static double gap_at(const map *m, tl_body body, tl_point at, int column, int row) {
    double half = m->size / 2.0;
    double x = fabs(at.x - (CORNER + column * m->size + half)) - half - body.width / 2;
    double y = fabs(at.y - (CORNER + row * m->size + half)) - half - body.height / 2;
    double outside = sqrt(fmax(x, 0) * fmax(x, 0) + fmax(y, 0) * fmax(y, 0));
    return outside + fmin(fmax(x, y), 0) - body.radius;
}

// The gap is convex along a line, so narrowing by thirds finds its least.
static double least_gap(const map *m, tl_body body, tl_point a, tl_point b, int column, int row) {
    double length = fabs(b.x - a.x) + fabs(b.y - a.y);
    double gaps[2] = {gap_at(m, body, a, column, row)};
    double ends[2] = {0, 1};
    for (int i = 0; i < 64 && gaps[0] - length * (ends[1] - ends[0]) < 0.5; i++) {
        double thirds[2] = {(2 * ends[0] + ends[1]) / 3, (ends[0] + 2 * ends[1]) / 3};
        for (int j = 0; j < 2; j++) {
            tl_point at = AT(a.x + (b.x - a.x) * thirds[j], a.y + (b.y - a.y) * thirds[j]);
            gaps[j] = gap_at(m, body, at, column, row);
        }
        ends[gaps[0] < gaps[1]] = thirds[gaps[0] < gaps[1]];
    }
    return gaps[0];
}

static bool is_free(const map *m, tl_body body, tl_point a, tl_point b) {
    for (int row = -1; row <= SIDE; row++) {
        for (int column = -1; column <= SIDE; column++) {
            if (is_solid(m, column, row) && least_gap(m, body, a, b, column, row) < -1e-7) {
                return false;
            }
        }
    }
    return true;
}

static void sight_agrees(uint64_t seed) {
    map m = random_map(seed);
    for (int i = 0; i < 40; i++) {
        tl_point a = random_point(&m);
        tl_point b = random_point(&m);
        bool clear = true;
        for (int tile = 0; tile < SIDE * SIDE && clear; tile++) {
            bool opaque = m.tiles[tile] == '#' || m.tiles[tile] == '*';
            clear = !opaque || least_gap(&m, CIRCLE(0), a, b, tile % SIDE, tile / SIDE) > 1e-7;
        }
        assert_int_equal(sees(m.world, a, b), clear);
        assert_int_equal(sees(m.world, b, a), clear);
    }
    sample_world_destroy(m.world);
}

TEST(sight_agrees_with_brute_force) {
    check_seeds(100, sight_agrees);
}

static int tile_of(const map *m, tl_point at) {
    return (int)(at.y - CORNER) / m->size * SIDE + (int)(at.x - CORNER) / m->size;
}

static uint64_t move_cost(const map *m, int from, int to, bool four_way) {
    int columns = to % SIDE - from % SIDE;
    int rows = to / SIDE - from / SIDE;
    int squared = columns * columns + rows * rows;
    bool cuts = is_solid(m, to % SIDE, from / SIDE) || is_solid(m, from % SIDE, to / SIDE);
    if (squared == 0 || squared > (four_way || cuts ? 1 : 2) || is_solid(m, to % SIDE, to / SIDE)) {
        return 0;
    }
    return (squared == 1 ? 70U : 99U) * (m->tiles[to] == '~' ? 5U : 1U);
}

// The cheapest way from one tile to each, found by relaxing until nothing changes.
static void find_costs(const map *m, int start, bool four_way, uint64_t *costs) {
    for (int tile = 0; tile < SIDE * SIDE; tile++) {
        costs[tile] = tile == start ? 0 : UINT32_MAX;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < SIDE * SIDE * 9; i++) {
            int from = i / 9;
            int to = from + (i % 9 / 3 - 1) * SIDE + i % 3 - 1;
            uint64_t cost = to >= 0 && to < SIDE * SIDE ? move_cost(m, from, to, four_way) : 0;
            if (cost > 0 && costs[from] + cost < costs[to]) {
                costs[to] = costs[from] + cost;
                changed = true;
            }
        }
    }
}

static void slides_agree(uint64_t seed) {
    map m = random_map(seed);
    tl_body body = random_body(&m);
    tl_point at = random_point(&m);
    for (int tries = 0; tries < 20 && !is_free(&m, body, at, at); tries++) {
        at = random_point(&m);
    }
    uint64_t costs[SIDE * SIDE];
    find_costs(&m, tile_of(&m, at), true, costs);
    for (int i = is_free(&m, body, at, at) ? 0 : 30; i < 30; i++) {
        int reach = random_chance(&m.random, 0.2) ? 20 * m.size : m.size;
        tl_point motion = {random_int(&m.random, -reach, reach), 0};
        motion.y = random_chance(&m.random, 0.8) ? random_int(&m.random, -reach, reach) : 0;
        tl_point wanted = AT(at.x + motion.x, at.y + motion.y);
        tl_slide slide = slid(m.world, body, at, motion);
        assert_int_equal(slide.blocked, !is_free(&m, body, at, wanted));
        assert_true(slide.blocked || (slide.end.x == wanted.x && slide.end.y == wanted.y));
        assert_true(is_free(&m, body, slide.end, slide.end));
        assert_true(costs[tile_of(&m, slide.end)] < UINT32_MAX); // it is in the same room
        assert_true(hypot(slide.end.x - at.x, slide.end.y - at.y) <= hypot(motion.x, motion.y) + 1);
        at = slide.end;
    }
    sample_world_destroy(m.world);
}

TEST(no_slide_enters_or_passes_a_wall) {
    check_seeds(150, slides_agree);
}

static void assert_walkable(const map *m, tl_path_options options, tl_point at, tl_path path) {
    uint64_t cost = 0;
    for (uint32_t i = 0; i < path.count; i++) {
        assert_true(is_free(m, options.body, at, path.points[i]));
        cost += move_cost(m, tile_of(m, at), tile_of(m, path.points[i]), options.four_way);
        at = path.points[i];
    }
    assert_true(options.smooth || cost == path.cost);
}

static void paths_agree(uint64_t seed) {
    map m = random_map(seed);
    for (int i = 0; i < 12; i++) {
        tl_path_options options = {.body = random_body(&m)};
        options.four_way = random_chance(&m.random, 0.3);
        options.smooth = random_chance(&m.random, 0.5);
        tl_point from = random_point(&m);
        tl_point to = random_point(&m);
        if (!is_free(&m, options.body, from, from)) {
            continue;
        }
        uint64_t costs[SIDE * SIDE];
        find_costs(&m, tile_of(&m, from), options.four_way, costs);
        uint64_t least = costs[tile_of(&m, to)];
        tl_path path = path_of(m.world, from, to, options);
        tl_body body = options.body;
        if (fmax(2 * body.radius, fmax(body.width, body.height)) <= m.size) {
            assert_int_equal(path.outcome == TL_PATH_FOUND ? path.cost : UINT32_MAX, least);
        }
        if (path.outcome == TL_PATH_FOUND) {
            assert_true(path.cost >= least);
            assert_int_equal(tile_of(&m, path.points[path.count - 1]), tile_of(&m, to));
            assert_walkable(&m, options, from, path);
        }
    }
    sample_world_destroy(m.world);
}

TEST(paths_are_cheapest_and_every_leg_is_clear) {
    check_seeds(200, paths_agree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sight_is_stopped_by_opaque_tiles_and_their_corners),
        cmocka_unit_test(bodies_stop_at_walls_and_slide_along_them),
        cmocka_unit_test(a_flat_wall_takes_nothing_from_the_motion_along_it),
        cmocka_unit_test(bad_queries_are_refused),
        cmocka_unit_test(paths_are_plain_or_smooth_and_break_ties_one_way),
        cmocka_unit_test(smoothing_keeps_out_of_dear_ground),
        cmocka_unit_test(a_search_stops_at_its_limit_even_on_the_largest_grid),
        cmocka_unit_test(sight_agrees_with_brute_force),
        cmocka_unit_test(no_slide_enters_or_passes_a_wall),
        cmocka_unit_test(paths_are_cheapest_and_every_leg_is_clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
