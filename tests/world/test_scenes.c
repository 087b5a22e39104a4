#include "support/heap.h"
#include "support/strait.h"
#include "world/scene_parts.h"

#include <stdlib.h>

typedef struct pair {
    tl_world *worlds[2]; // main, and the isle
    tl_allocator library;
    tl_writer bag;
    size_t parcels;
} pair;

static void add_parcel(void *context, tl_bytes parcel) {
    pair *self = context;
    assert_in_range(parcel.size, 1, TL_MAX_PARCEL);
    tl_write_aligned(&self->bag, parcel);
    self->parcels++;
}

static void open_pair(pair *self, const tl_allocator *allocator) {
    *self = (pair){.worlds = {strait_blank(allocator), strait_isle(allocator)}};
    self->bag.allocator = &self->library;
}

static void close_pair(pair *self) {
    sample_world_destroy(self->worlds[0]);
    sample_world_destroy(self->worlds[1]);
    tl_writer_free(&self->bag);
}

static void check_for_memory(tl_status status) {
    require(status == TL_OK || status == TL_NO_MEMORY, "it failed with %s", tl_status_name(status));
}

static void run(pair *self, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (tl_reader reader = {.bytes = tl_writer_bytes(&self->bag)};
             !tl_reader_is_at_end(&reader);) {
            tl_bytes parcel = tl_read_aligned(&reader);
            tl_envelope envelope;
            assert_ok(tl_parcel_read(parcel, &envelope, &error));
            tl_world *to = self->worlds[strcmp(envelope.to, STRAIT_ISLE) == 0];
            check_for_memory(tl_scene_deliver(to, parcel, NULL));
        }
        tl_writer_clear(&self->bag);
        for (int i = 0; i < 2; i++) {
            check_for_memory(tl_world_step(self->worlds[i], NULL));
            tl_scene_collect(self->worlds[i], add_parcel, self);
        }
    }
}

static uint64_t hash_fields(const tl_world *world, tl_entity entity) {
    const tl_record *record = tl_world_record(world, entity);
    const tl_plan *plan = tl_world_plan(world, record->kind);
    uint64_t hash = 0;
    for (int field = 0; field < plan->shape.field_count; field++) {
        hash =
            tl_cell_hash(hash, plan->columns[field].format, *tl_world_cell(world, record, field));
    }
    return hash;
}

static void cross(uint64_t seed) {
    tl_random random = {seed};
    pair self;
    open_pair(&self, NULL);
    tl_world *isle = self.worlds[1];
    assert_int_not_equal(tl_player_join(isle, "first", NULL), 0);
    tl_player player = strait_outfit(self.worlds[0], 5, &random);
    uint64_t fields = hash_fields(self.worlds[0], 1);
    assert_ok(tl_player_move(self.worlds[0], player, STRAIT_ISLE, NULL, &error));
    run(&self, 4);
    assert_int_equal(tl_world_entity_count(self.worlds[0]), 0);
    assert_int_equal(tl_player_avatar(isle, 2), 1);
    assert_int_equal(hash_fields(isle, 1), fields);
    assert_int_equal(tl_entity_owner(isle, 2), 2);
    assert_int_equal(tl_entity_priority(isle, 2), -2);
    assert_int_equal(tl_entity_showing(isle, 2, 0), TL_SHOW_NEVER);
    assert_int_equal(tl_entity_showing(isle, 1, 2), TL_SHOW_ALWAYS);
    assert_int_equal(tl_timer_due(isle, 1), 4 + 2);
    assert_int_equal(tl_data_get(isle, tl_timer_data(isle, 1, NULL), tl_datum_text("rock")).entity,
                     2);
    assert_int_equal(spawn_at(isle, ROCK, 0, 0), (uint64_t)UINT16_MAX << 48 | 1);
    close_pair(&self);
}

TEST(every_sort_of_state_crosses_in_four_ticks) {
    check_seeds(30, cross);
}

TEST(a_main_that_has_been_alone_hashes_as_any_world) {
    tl_world *plain = sample_world(NULL, NULL);
    tl_world *with_rules = strait_blank(NULL);
    tl_savepoint savepoint = tl_undo_begin(with_rules);
    assert_ok(tl_scene_send(with_rules, STRAIT_ISLE, "word", tl_datum_none(), &error));
    assert_int_not_equal(tl_world_hash(with_rules), tl_world_hash(plain));
    tl_undo_roll_back(with_rules, savepoint);
    assert_false(tl_scene_has_state(with_rules));
    assert_int_equal(tl_world_hash(with_rules), tl_world_hash(plain));
    assert_int_equal(tl_world_sample(with_rules), tl_world_sample(plain));
    sample_world_destroy(plain);
    sample_world_destroy(with_rules);
}

TEST(a_player_is_not_lost_wherever_memory_runs_out) {
    for (size_t granted = 0;; granted++) {
        test_heap heap = {0};
        tl_allocator allocator = heap_allocator(&heap);
        pair self;
        open_pair(&self, &allocator);
        tl_player player = strait_outfit(self.worlds[0], 5, &(tl_random){1});
        uint64_t fields = hash_fields(self.worlds[0], 1);
        heap_refuse(&heap, granted, 1);
        tl_status asked = tl_player_move(self.worlds[0], player, STRAIT_ISLE, NULL, NULL);
        check_for_memory(asked);
        run(&self, 30);
        const tl_world *home = self.worlds[asked == TL_OK];
        assert_int_equal(hash_fields(home, 1), fields);
        assert_int_equal(tl_world_entity_count(home), 2);
        assert_int_equal(tl_world_entity_count(self.worlds[asked != TL_OK]), 0);
        assert_int_equal(tl_scene_describe(home).players, 1);
        assert_true(tl_scene_describe(self.worlds[asked != TL_OK]).at_rest);
        close_pair(&self);
        assert_int_equal(heap.blocks, 0);
        if (heap.refusals == 0) {
            assert_true(granted > 30);
            break;
        }
    }
}

TEST(a_parcel_that_is_cut_short_changes_nothing) {
    pair self;
    open_pair(&self, NULL);
    assert_ok(tl_scene_wish(self.worlds[0], 5, "Ann", STRAIT_ISLE, STRAIT_ISLE, &error));
    run(&self, 1);
    tl_bytes whole = tl_read_aligned(&(tl_reader){.bytes = tl_writer_bytes(&self.bag)});
    uint64_t hash = tl_world_hash(self.worlds[1]);
    for (size_t size = 0; size < whole.size; size++) {
        uint8_t *part = exact_copy(whole.data, size);
        assert_fails(TL_MALFORMED, "parcel",
                     tl_scene_deliver(self.worlds[1], (tl_bytes){part, size}, &error));
        free(part);
    }
    assert_int_equal(tl_world_hash(self.worlds[1]), hash);
    assert_fails(TL_INVALID, "is for \"isle\"", tl_scene_deliver(self.worlds[0], whole, &error));

    tl_writer journal = {.allocator = &self.library};
    tl_world_keep_journal(self.worlds[1], &journal);
    assert_ok(tl_scene_deliver(self.worlds[1], whole, &error));
    size_t bits = journal.bits;
    assert_ok(tl_scene_deliver(self.worlds[1], whole, &error));
    assert_true(bits > 8 * whole.size && journal.bits == bits);
    tl_writer_free(&journal);
    close_pair(&self);
}

TEST(a_silent_scene_is_asked_ever_more_seldom_and_then_given_up) {
    pair self;
    open_pair(&self, NULL);
    tl_world *world = self.worlds[0];
    const char *elsewhere = NULL;
    assert_ok(tl_scene_wish(world, 5, "Ann", STRAIT_ISLE, NULL, &error));
    assert_gives_nothing(TL_REFUSED, "on its way", tl_player_log_in(world, 5, "Ann", &error));
    while (world->passages.count == 0) {
        assert_int_equal(tl_scene_locate(world, 5, &elsewhere), TL_ON_ITS_WAY);
        assert_ok(tl_world_advance(world, &error));
        tl_scene_collect(world, add_parcel, &self);
    }
    assert_int_equal(tl_world_tick(world), 20 * TL_MOVE_PATIENCE);
    assert_int_equal(self.parcels, 7); // on ticks 1, 11, 31, and then every 40
    assert_string_equal(world->passages.items[0].reason, "the scene did not answer in time");
    run(&self, 5);
    assert_int_equal(tl_scene_locate(world, 5, &elsewhere), TL_LIVES_HERE);
    assert_true(tl_scene_describe(self.worlds[1]).at_rest);
    assert_gives_nothing(TL_REFUSED, "lives in the scene \"main\"",
                         tl_player_log_in(self.worlds[1], 5, "Ann", &error));
    close_pair(&self);
}

TEST(a_backlog_is_limited_and_goes_in_many_parcels) {
    static char text[TL_MAX_DATA_TEXT];
    pair self;
    open_pair(&self, NULL);
    tl_datum data[] = {tl_datum_integer(1), tl_datum_text_sized(text, sizeof text),
                       tl_datum_integer(2), tl_datum_integer(0)};
    tl_error error;
    while (tl_scene_send(self.worlds[0], STRAIT_ISLE, "word", tl_datum_pairs(data, 2), &error) ==
           TL_OK) {
        data[3].integer++;
    }
    assert_int_equal(error.status, TL_FULL);
    assert_int_equal(data[3].integer, 1024);
    run(&self, 200);
    tl_world *isle = self.worlds[1];
    tl_datum heard = tl_data_get(isle, tl_world_data(isle, NULL), tl_datum_text("heard"));
    assert_int_equal(tl_data_get(isle, heard.table, data[2]).integer, 1023);
    assert_true(tl_scene_describe(self.worlds[0]).at_rest);
    assert_int_equal(isle->scene->lines.count, 0);
    close_pair(&self);
}

TEST(a_player_with_no_account_cannot_move_and_is_kicked_at_closing) {
    tl_world *isle = strait_isle(NULL);
    tl_player player = tl_player_join(isle, "bot", NULL);
    assert_fails(TL_REFUSED, "no account", tl_player_move(isle, player, "main", NULL, &error));
    assert_ok(tl_scene_close(isle, NULL, &error));
    assert_ok(tl_world_step(isle, &error));
    assert_false(tl_scene_describe(isle).closed);
    assert_gives_nothing(TL_REFUSED, "closing", tl_player_join(isle, "bot", &error));
    assert_ok(tl_world_step(isle, &error));
    assert_true(tl_scene_describe(isle).closed);
    sample_world_destroy(isle);
}

static void meddle_with_owners(tl_world *world, tl_random *random) {
    tl_entity entity = 1 + tl_random_below(random, world->last_entity + 1);
    if (!tl_entity_exists(world, entity)) {
        entity = spawn_at(world, ROCK, 0, 0);
    }
    assert_ok(random_chance(random, 0.3)
                  ? tl_entity_remove(world, entity, &error)
                  : tl_entity_set_owner(world, entity, tl_random_below(random, 4), &error));
}

static void list_holdings(uint64_t seed) {
    tl_random random = {seed};
    tl_world *world = strait_blank(NULL);
    for (int i = 0; i < 3; i++) {
        assert_int_not_equal(tl_player_join(world, "Ann", NULL), 0);
    }
    tl_ids ids = {0};
    for (int round = 0; round < 200; round++) {
        tl_savepoint savepoint = tl_undo_begin(world);
        for (int left = random_int(&random, 1, 6); left > 0; left--) {
            meddle_with_owners(world, &random);
        }
        tl_player owner = 1 + tl_random_below(&random, 3);
        assert_ok(tl_holdings_list(world, owner, &ids, &error));
        (void)tl_undo_end(world, savepoint, random_chance(&random, 0.4) ? TL_REFUSED : TL_OK);
        ids.count = 0;
        assert_ok(tl_holdings_list(world, owner, &ids, &error));
        size_t owned = 0;
        for (tl_entity entity = 1; entity <= world->last_entity; entity++) {
            owned += tl_entity_owner(world, entity) == owner;
        }
        assert_int_equal(ids.count, owned);
        for (size_t i = 0; i < ids.count; i++) {
            assert_int_equal(tl_entity_owner(world, ids.items[i]), owner);
        }
    }
    tl_free(NULL, ids.items);
    sample_world_destroy(world);
}

TEST(the_lists_of_what_players_own_follow_every_change_and_undoing) {
    check_seeds(20, list_holdings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sort_of_state_crosses_in_four_ticks),
        cmocka_unit_test(a_main_that_has_been_alone_hashes_as_any_world),
        cmocka_unit_test(a_player_is_not_lost_wherever_memory_runs_out),
        cmocka_unit_test(a_parcel_that_is_cut_short_changes_nothing),
        cmocka_unit_test(a_silent_scene_is_asked_ever_more_seldom_and_then_given_up),
        cmocka_unit_test(a_backlog_is_limited_and_goes_in_many_parcels),
        cmocka_unit_test(a_player_with_no_account_cannot_move_and_is_kicked_at_closing),
        cmocka_unit_test(the_lists_of_what_players_own_follow_every_change_and_undoing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
