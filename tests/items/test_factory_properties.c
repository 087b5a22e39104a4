// Factories that are built, rotated, removed and meddled with at random, in rules that may fail.
#include "items/works.h"

#include <math.h>

enum {
    ROUNDS = 40,
    MOST_RIDERS = 512,
};

typedef struct meddler {
    tl_random random;
    int across;             // of the plot, which has four districts' corner near its middle
    int64_t bag[ITEMS + 1]; // all that has come out by hand, less all that has gone in
    tl_player watcher;
} meddler;

static int any_tile(meddler *self) {
    return random_int(&self->random, 0, self->across - 1) - self->across / 2;
}

static tl_direction any_direction(meddler *self) {
    return (tl_direction)random_int(&self->random, TL_NORTH, TL_WEST);
}

static tl_setup any_setup(meddler *self, char letter) {
    tl_random *random = &self->random;
    tl_setup setup = {.exit = random_chance(random, 0.5)};
    if (strchr("+dD", letter) != NULL || random_chance(random, 0.1)) {
        setup.item = (tl_item)random_int(random, ORE, PLATE);
        setup.right_item = (tl_item)random_int(random, 0, PLATE);
    }
    if (strchr("ABC", letter) != NULL) {
        setup.recipe = (tl_recipe)random_int(random, 0, RECIPES);
    }
    if (random_chance(random, 0.3)) {
        setup.input = (tl_side)random_int(random, TL_EITHER, TL_RIGHT);
        setup.output = (tl_side)random_int(random, TL_EITHER, TL_RIGHT);
    }
    return setup;
}

static char any_of(meddler *self, const char *letters) {
    return letters[random_int(&self->random, 0, (int)strlen(letters) - 1)];
}

static void try_building(test_works *works, meddler *self, char letter, tl_offset tile,
                         tl_direction direction) {
    tl_build build = plan_of(works, letter, tile.x, tile.y, direction);
    build.setup = any_setup(self, letter);
    tl_error error = {0};
    require(tl_structure_build(works->factory, &build, &error) != NULL ||
                error.status == TL_REFUSED,
            "%s", error.message);
}

static void pocket(meddler *self, const tl_stock *spill) {
    for (int item = 0; item <= ITEMS; item++) {
        self->bag[item] += spill->counts[item];
    }
}

static void remove_at(test_works *works, meddler *self, tl_offset tile) {
    tl_structure *structure = tl_factory_at(works->factory, 0, tile.x, tile.y);
    tl_stock spill = {0};
    if (structure != NULL) {
        assert_ok(tl_structure_remove(structure, &spill, &error));
    }
    pocket(self, &spill);
}

// Scattered belts seldom join up, so most are laid in runs, from a source or round in a ring.
static void lay_run(test_works *works, meddler *self) {
    tl_offset tile = {any_tile(self), any_tile(self)};
    tl_direction direction = any_direction(self);
    int side = random_chance(&self->random, 0.25) ? random_int(&self->random, 1, 5) : 0;
    char belt = any_of(self, "1123");
    int length = side > 0 ? 4 * side : random_int(&self->random, 3, 14);
    for (int i = 0; i < length; i++) {
        char letter = belt;
        if (side > 0) {
            remove_at(works, self, tile);
            letter = random_chance(&self->random, 0.05) ? '2' : belt;
        } else if (i == 0 || i == length - 1 || random_chance(&self->random, 0.25)) {
            letter = any_of(self, i == 0 ? "+" : i == length - 1 ? "--1" : "ttuusz12");
        }
        try_building(works, self, letter, tile, direction);
        tl_offset step = tl_turn((tl_offset){0, -1}, direction);
        tile = (tl_offset){tile.x + step.x, tile.y + step.y};
        if (side > 0 ? i % side == side - 1 : random_chance(&self->random, 0.15)) {
            direction = (direction + (side > 0 || random_chance(&self->random, 0.5) ? 1 : 3)) % 4;
        }
    }
}

// As a handler of any sort might, at any point of its first tile.
static bool place_anywhere(const tl_structure *structure, meddler *self, tl_item item) {
    const int32_t spots[] = {0, 1, TL_TILE / 4, TL_TILE / 2, TL_TILE - 1};
    tl_offset at = {structure->x * TL_TILE + spots[random_int(&self->random, 0, 4)],
                    structure->y * TL_TILE + spots[random_int(&self->random, 0, 4)]};
    tl_agent by = (tl_agent)random_int(&self->random, TL_BY_HAND, TL_BY_DRILL);
    return tl_factory_place(structure->factory, 0, at, by, item);
}

static void meddle_with(tl_structure *structure, meddler *self) {
    tl_item item = (tl_item)random_int(&self->random, ORE, GEAR);
    uint32_t count = (uint32_t)random_int(&self->random, 1, 12);
    tl_stock spill = {0};
    tl_error error = {0};
    tl_status status = TL_OK;
    switch (random_int(&self->random, 0, 6)) {
    case 0:
        status = tl_structure_rotate(structure, any_direction(self), &error);
        break;
    case 1:
        status = tl_structure_configure(structure, any_setup(self, structure->type->name[0]),
                                        &spill, &error);
        break;
    case 2:
        self->bag[item] += tl_structure_extract(structure, item, count);
        break;
    case 3:
    case 4:
        self->bag[item] -= place_anywhere(structure, self, item);
        break;
    default:
        self->bag[item] -= tl_structure_insert(structure, item, count);
    }
    require(status == TL_OK || status == TL_REFUSED, "%s", error.message);
    pocket(self, &spill);
}

static void meddle(test_works *works, void *context) {
    meddler *self = context;
    for (int edits = random_int(&self->random, 1, 12); edits > 0; edits--) {
        tl_offset tile = {any_tile(self), any_tile(self)};
        tl_structure *there = tl_factory_at(works->factory, 0, tile.x, tile.y);
        if (random_chance(&self->random, 0.1)) {
            lay_run(works, self);
        } else if (there == NULL) {
            try_building(works, self, any_of(self, "1tsbalfffqqqdDFGECCcc+-"), tile,
                         any_direction(self));
        } else if (random_chance(&self->random, 0.25)) {
            remove_at(works, self, tile);
        } else {
            meddle_with(there, self);
        }
    }
}

static void meddle_and_fail(test_works *works, void *context) {
    meddler doomed = *(meddler *)context;
    doomed.random.state ^= 0x5555;
    meddle(works, &doomed);
    meddle(works, &doomed);
    tl_world_fail(works->world);
}

static meddler meddler_for(uint64_t seed) {
    return (meddler){{seed}, .across = 8 + (int)(seed % 4) * 5};
}

static test_works *open_for(uint64_t seed) {
    test_catalogue catalogue;
    fill_catalogue(&catalogue);
    return works_open_with(&catalogue.whole, seed % 5 == 0 ? 20 : 60);
}

static void watch(test_works *works, meddler *self, bool near) {
    self->watcher = self->watcher != 0 ? self->watcher : tl_player_join(works->world, "eye", NULL);
    assert_ok(tl_player_look_from(works->world, self->watcher, 0, near ? 0 : 5000, 0, &error));
}

// ---- Every item is accounted for

static void check_accounts(const test_works *works, const meddler *self) {
    tl_stock held = works_count(works);
    for (int item = 0; item <= ITEMS; item++) {
        int64_t made = (int64_t)tl_factory_made(works->factory, (tl_item)item);
        int64_t used = (int64_t)tl_factory_used(works->factory, (tl_item)item);
        require(made - used == held.counts[item] + self->bag[item],
                "item %d: made %lld, used %lld, %u held and %lld in the bag", item, (long long)made,
                (long long)used, held.counts[item], (long long)self->bag[item]);
    }
}

static void conserves_items(uint64_t seed) {
    test_works *works = open_for(seed);
    meddler self = meddler_for(seed);
    for (int round = 0; round < ROUNDS; round++) {
        if (round % 3 == 0) { // so that it is saved before its lines are laid
            meddle(works, &self);
        } else {
            works->job = round % 3 == 1 ? meddle : meddle_and_fail;
            works->context = &self;
            works_run(works, 1);
        }
        check_accounts(works, &self);
        if (random_chance(&self.random, 0.3)) {
            works = works_reopen(works);
        }
        works_run(works, random_int(&self.random, 0, 150));
        check_accounts(works, &self);
    }
    require(tl_factory_made(works->factory, ORE) + tl_factory_made(works->factory, COAL) > 0,
            "nothing was ever made");

    for (tl_structure *at; (at = tl_factory_next(works->factory, NULL)) != NULL;) {
        remove_at(works, &self, (tl_offset){at->x, at->y});
    }
    works_run(works, 1);
    check_accounts(works, &self);
    assert_int_equal(tl_world_entity_count(works->world), 0);
    assert_int_equal(works->factory->district_count + works->factory->line_length, 0);
    works_close(works);
}

TEST(every_item_is_accounted_for) {
    check_seeds(60, conserves_items);
}

// ---- Sleeping, saving and failed rules change nothing

static void equals_plain(uint64_t seed) {
    test_works *works[] = {open_for(seed), open_for(seed)};
    meddler meddlers[] = {meddler_for(seed), meddler_for(seed)};
    tl_random random = {~seed};
    tl_factory_set_plain(works[1]->factory, true);
    for (int round = 0; round < ROUNDS; round++) {
        bool near = random_chance(&random, 0.5);
        for (int i = 0; i < 2; i++) {
            watch(works[i], &meddlers[i], near);
            works[i]->job = meddle;
            works[i]->context = &meddlers[i];
            if (round % 4 == 0) {
                run_job(works[i], NULL);
            }
        }
        if (seed % 2 == 0 && works[0]->job == NULL) {
            works[0] = works_reopen(works[0]);
            works[0]->context = &meddlers[0];
        }
        for (int ticks = random_int(&random, 1, 200); ticks > 0; ticks--) {
            if (works[0]->job == NULL && seed % 2 == 0 && random_chance(&random, 0.01)) {
                works[0]->job = meddle_and_fail;
            }
            works_run(works[0], 1);
            works_run(works[1], 1);
            // Hashing moves every lane, so it must not be done on every tick.
            if (ticks == 1 || random_chance(&random, 0.05)) {
                require(tl_world_hash(works[0]->world) == tl_world_hash(works[1]->world),
                        "they differ by tick %d", (int)tl_world_tick(works[0]->world));
            }
        }
    }
    works_close(works[0]);
    works_close(works[1]);
}

TEST(the_fast_simulation_equals_the_plain_one) {
    check_seeds(60, equals_plain);
}

// ---- What viewers are told stays true

static void check_line(const test_works *works, tl_line *line) {
    tl_value fields[10];
    for (int i = 0; i < 10; i++) {
        fields[i] = tl_entity_get(works->world, line->entity, i);
    }
    for (int side = 0; side < TL_LANES; side++) {
        tl_rider riders[MOST_RIDERS];
        uint32_t count = tl_line_read(fields, side == 0 ? TL_LEFT : TL_RIGHT,
                                      tl_schema_settings(works->schema)->tick_rate,
                                      (double)tl_world_tick(works->world), riders, MOST_RIDERS);
        const tl_belt_lane *lane = tl_line_lane(line, side);
        require(count == (uint32_t)lane->count, "%u items are seen of %d", count, lane->count);
        for (tl_cursor at = {0}; at.index < lane->count; at = tl_lane_pass(lane, at)) {
            require(riders[at.index].item == lane->parcels[at.index].item &&
                        riders[at.index].position == tl_lane_behind(lane, at),
                    "item %d of %d is seen at %g, and is at %d of %d", at.index, lane->count,
                    riders[at.index].position, tl_lane_behind(lane, at), line->length);
        }
    }
}

static void tells_the_truth(uint64_t seed) {
    test_works *works = open_for(seed);
    meddler self = meddler_for(seed);
    for (int round = 0; round < ROUNDS; round++) {
        bool near = round % 4 != 0;
        watch(works, &self, near);
        works->job = meddle;
        works->context = &self;
        for (int ticks = random_int(&self.random, 1, 100); ticks > 0; ticks--) {
            works_run(works, 1);
            for (size_t i = 0; near && i < works->factory->district_count; i++) {
                const tl_district *district = works->factory->districts[i].district;
                for (uint32_t j = 0; j < district->line_count; j++) {
                    check_line(works, district->lines[j]);
                }
            }
        }
    }
    works_close(works);
}

TEST(a_viewer_works_out_where_every_item_is) {
    check_seeds(40, tells_the_truth);
}

// ---- Want of memory

static void build_all(test_works *works, void *context) {
    meddler *self = context;
    for (int i = 0; i < 12; i++) {
        tl_build build = plan_of(works, any_of(self, "111ts+fc"), i - 6, 0, TL_EAST);
        build.setup.item = ORE;
        tl_structure *there = tl_factory_at(works->factory, 0, build.x, build.y);
        tl_stock spill = {0};
        if (there == NULL) {
            tl_structure_build(works->factory, &build, NULL);
        } else if (random_chance(&self->random, 0.2)) {
            (void)tl_structure_remove(there, &spill, NULL);
        }
        pocket(self, &spill);
    }
}

// The bag is no part of the world, so a rule that ran out must put it back by hand.
static void build_all_or_nothing(test_works *works, void *context) {
    meddler before = *(meddler *)context;
    size_t refusals = works->heap.refusals;
    build_all(works, context);
    if (works->heap.refusals > refusals) {
        memcpy(((meddler *)context)->bag, before.bag, sizeof before.bag);
        tl_world_fail(works->world);
    }
}

static void survives_want_of_memory(uint64_t seed) {
    test_works *works = works_open();
    meddler self = meddler_for(seed);
    watch(works, &self, true);
    for (int round = 0; round < 12; round++) {
        works->job = build_all_or_nothing;
        works->context = &self;
        heap_refuse(&works->heap, (size_t)random_int(&self.random, 0, 24), 1 + seed % 3);
        for (int tick = 0; tick < 60; tick++) {
            tl_status status = tl_world_step(works->world, NULL);
            require(status == TL_OK || status == TL_NO_MEMORY, "%s", tl_status_name(status));
        }
        heap_refuse(&works->heap, 0, 0);
        check_accounts(works, &self);
    }
    require(works->heap.refusals > 0, "memory never ran out");
    works_close(works_reopen(works));
}

TEST(running_out_of_memory_loses_nothing) {
    check_seeds(100, survives_want_of_memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_is_accounted_for),
        cmocka_unit_test(the_fast_simulation_equals_the_plain_one),
        cmocka_unit_test(a_viewer_works_out_where_every_item_is),
        cmocka_unit_test(running_out_of_memory_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
