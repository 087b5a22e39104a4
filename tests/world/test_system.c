// Native systems, by the example of one that keeps a total.
#include "support/check.h"
#include "support/heap.h"
#include "world/system.h"

#include <math.h>
#include <string.h>

typedef struct till {
    const char *name;
    tl_world *world;
    int64_t total;
    int kept;
    char *diary; // to which it adds its name's first letter on each tick
    bool broken;
} till;

static tl_status tick(void *context, tl_error *error) {
    const till *self = context;
    assert_false(tl_world_in_transaction(self->world));
    self->diary[strlen(self->diary)] = self->name[0];
    if (self->broken) {
        tl_error_set(error, TL_INVALID, "the till is broken");
    }
    return self->broken ? TL_INVALID : TL_OK;
}

static void save(const void *context, tl_saver *saver) {
    tl_save_name(saver, "total");
    tl_save_signed(saver, ((const till *)context)->total);
}

static tl_status load(void *context, tl_loader *loader, tl_error *error) {
    (void)error;
    char name[TL_MAX_NAME + 1];
    tl_load_name(loader, name);
    tl_load_expect(loader, strcmp(name, "total") == 0);
    ((till *)context)->total = tl_load_signed(loader, INT64_MIN, 1000);
    return TL_OK;
}

static uint64_t weigh(const void *context) {
    return (uint64_t)((const till *)context)->total;
}

static tl_system system_of(till *self) {
    return (tl_system){self->name, self, tick, save, load, weigh, weigh, NULL};
}

typedef struct payment {
    till *into;
    int64_t amount;
} payment;

static void refund(const void *note) {
    const payment *paid = note;
    paid->into->total -= paid->amount;
}

static void bank(const void *note) {
    ((const payment *)note)->into->kept++;
}

static const tl_remedy remedy = {refund, bank};

static tl_status pay(till *self, int64_t amount) {
    tl_status status =
        tl_world_note(self->world, &remedy, &(payment){self, amount}, sizeof(payment), NULL);
    self->total += status == TL_OK ? amount : 0;
    return status;
}

typedef struct shop {
    test_heap heap;
    tl_schema *schema;
    till main;
    char diary[64];
    bool fails; // the tick rule, having paid twice
} shop;

static void trade(void *context, tl_world *world) {
    shop *self = context;
    tl_system system = system_of(&self->main);
    assert_fails(TL_REFUSED, "a rule cannot add", tl_world_add_system(world, &system, &error));
    assert_int_equal(pay(&self->main, 5), TL_OK);
    static const char tome[1 << 20] = {0};
    heap_refuse(&self->heap, 0, 1);
    assert_fails(TL_NO_MEMORY, "memory", tl_world_note(world, &remedy, tome, sizeof tome, &error));
    assert_int_equal(pay(&self->main, 7), TL_OK);
    if (self->fails) {
        tl_world_fail(world);
    }
}

static int set_up(void **state) {
    shop *self = *state = test_calloc(1, sizeof *self);
    self->schema =
        tl_schema_create(&(tl_settings){.view_radius = 10, .view_margin = 1.1}, NULL, NULL);
    assert_ok(tl_schema_add(self->schema, TL_KIND, &(tl_shape){.name = "coin"}, &error));
    tl_world_options options = {.rules = {self, .tick = trade},
                                .allocator = heap_allocator(&self->heap)};
    self->main =
        (till){"main", tl_world_create(self->schema, &options, NULL), .diary = self->diary};
    tl_system system = system_of(&self->main);
    return (int)tl_world_add_system(self->main.world, &system, NULL);
}

static int tear_down(void **state) {
    shop *self = *state;
    tl_world_destroy(self->main.world);
    tl_schema_destroy(self->schema);
    test_free(self);
    return 0;
}

TEST(systems_tick_by_name_and_one_that_fails_stops_no_other) {
    shop *self = *state;
    tl_world *world = self->main.world;
    till others[] = {{"zinc", world, .diary = self->diary},
                     {"brass", world, .diary = self->diary, .broken = true}};
    for (int i = 0; i < 4; i++) { // the second time, each takes its own place
        tl_system system = system_of(&others[i % 2]);
        assert_ok(tl_world_add_system(world, &system, &error));
    }
    assert_fails(TL_INVALID, "the till is broken", tl_world_step(world, &error));
    tl_world_remove_system(world, "brass");
    assert_ok(tl_world_step(world, &error));
    assert_string_equal(self->diary, "bmzmz");
}

TEST(a_system_is_refused_if_it_is_incomplete_or_one_too_many) {
    shop *self = *state;
    char names[TL_MAX_SYSTEMS][2] = {0};
    tl_system system = system_of(&self->main);
    for (int i = 0; i < TL_MAX_SYSTEMS; i++) {
        names[i][0] = (char)('a' + i);
        system.name = names[i];
        assert_int_equal(tl_world_add_system(self->main.world, &system, NULL),
                         i < TL_MAX_SYSTEMS - 1 ? TL_OK : TL_FULL);
    }
    system.load = NULL;
    assert_fails(TL_INVALID, "lacks a function",
                 tl_world_add_system(self->main.world, &system, &error));
}

TEST(notes_are_undone_with_a_failed_rule_or_else_kept) {
    shop *self = *state;
    assert_ok(tl_world_step(self->main.world, &error));
    self->fails = true;
    assert_ok(tl_world_step(self->main.world, &error));
    assert_int_equal(pay(&self->main, 100), TL_OK); // in no rule, so with no note
    assert_int_equal(self->main.total, 112);
    assert_int_equal(self->main.kept, 2);
}

TEST(the_hash_covers_what_is_saved_and_a_copy_checks_it) {
    shop *self = *state;
    uint64_t hash = tl_world_hash(self->main.world);
    self->main.total = INT64_MIN;
    assert_int_not_equal(tl_world_hash(self->main.world), hash);

    till copy = {.name = "copy"};
    tl_system from = system_of(&self->main);
    tl_system to = system_of(&copy);
    assert_ok(tl_system_copy(&to, &from, &error));
    assert_true(copy.total == INT64_MIN);
    self->main.total = 1001;
    assert_fails(TL_MALFORMED, "\"copy\" is cut short or damaged",
                 tl_system_copy(&to, &from, &error));

    static const char endless[] = "\5total\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80";
    for (size_t size = 0; size <= sizeof endless; size++) {
        tl_reader reader = {.bytes = {(const uint8_t *)endless, size}};
        assert_fails(TL_MALFORMED, "damaged", tl_system_read(&to, &reader, &error));
    }
}

static void add_view(void *context, tl_view view) {
    tl_view *sum = context;
    *sum = (tl_view){view.plane, sum->x + view.x, sum->y + view.y, sum->reach + view.reach};
}

TEST(a_view_reaches_to_its_margin_and_a_player_may_have_none) {
    tl_world *world = ((shop *)*state)->main.world;
    assert_int_not_equal(tl_player_join(world, "Ann", NULL), 0);
    assert_ok(tl_player_look_from(world, tl_player_join(world, "Bob", NULL), 0, 3, -4, &error));
    tl_view sum = {0};
    tl_world_visit_views(world, add_view, &sum);
    assert_true(sum.x == 3 && sum.y == -4 && fabs(sum.reach - 11) < 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(systems_tick_by_name_and_one_that_fails_stops_no_other),
        FIXTURE_TEST(a_system_is_refused_if_it_is_incomplete_or_one_too_many),
        FIXTURE_TEST(notes_are_undone_with_a_failed_rule_or_else_kept),
        FIXTURE_TEST(the_hash_covers_what_is_saved_and_a_copy_checks_it),
        FIXTURE_TEST(a_view_reaches_to_its_margin_and_a_player_may_have_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
