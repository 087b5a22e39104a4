// tellus.items where a game's own tests cannot reach: declaring, failing, reloading and saving.
// tests/items/yard has the rest.
#include "harness.h"

#include "store/snapshot.h"

#include <tellus/handler.h>

static tl_game_options options_for(const char *source, transcript *log) {
    return (tl_game_options){.name = "test/main.lua",
                             .source = {(const uint8_t *)source, strlen(source)},
                             .budget = 100000,
                             .log = record_line,
                             .context = log};
}

static void run_ticks(tl_game *game, int ticks) {
    for (; ticks > 0; ticks--) {
        assert_ok(tl_world_step(tl_game_world(game), &error));
    }
}

static uint32_t held_at(tl_game *game, int x, int y, const char *item) {
    tl_factory *factory = tl_game_factory(game);
    tl_stock stock = {0};
    tl_structure_count(tl_factory_at(factory, 0, x, y), &stock);
    return stock.counts[tl_catalogue_item(tl_factory_catalogue(factory), item)];
}

// The first example of a page, and then some more.
static const char *example_of(const char *page, const char *more, source_file *source) {
    read_source(page, source);
    char *start = strstr(source->text, "```lua\n");
    char *end = start != NULL ? strstr(start, "\n```\n") : NULL;
    require(end != NULL, "%s has no example", page);
    memcpy(end + 1, more, strlen(more) + 1);
    return start + strlen("```lua\n");
}

TEST(the_examples_in_the_docs_work) {
    transcript log;
    source_file source;
    tl_game *game = load_game(example_of("docs/factories.md", "", &source), 1, &log);
    run_ticks(game, 600);
    assert_in_range(held_at(game, 3, 0, "plate"), 5, 9);
    tl_game_destroy(game);

    game = load_game(example_of("docs/handlers.md",
                                "tellus.on('start', function()\n"
                                "  for y, type in ipairs { 'bin', 'crusher', 'belt' } do\n"
                                "    tellus.items.build { type = type, x = 0, y = y }\n"
                                "  end\n"
                                "  tellus.items.build { type = 'quarry', x = 0, y = 4, "
                                "item = 'rock' }\n"
                                "end)\n",
                                &source),
                     1, &log);
    run_ticks(game, 20 * 30);
    assert_in_range(held_at(game, 0, 1, "gravel"), 76, 80);
    assert_logged(&log, "");
    tl_game_destroy(game);
}

#define DECLARE(items, recipes, structures)                                               \
    "tellus.items.declare { items = { ore = {}, " items " }, recipes = { " recipes " }, " \
    "structures = { box = { handler = 'chest' }, " structures " } }\n"
#define RECIPE(parts) DECLARE("", "r = { seconds = 1, " parts " }", "")

TEST(a_bad_catalogue_is_refused_by_cause) {
    static const char *const cases[][2] = {
        {"tellus.items.declare { items = { {} } }", "items must be a table by name"},
        {"tellus.items.declare { items = { ore = {} } }", "1 to 1024 structures"},
        {"tellus.items.declare { item = {} }", "did you mean 'items'"},
        {DECLARE("none = {}", "", ""), "the item \"none\": a name has 1 to 63 bytes"},
        {DECLARE("a = { stak = 1 }", "", ""), "main.lua:1: the item \"a\": an item has no option"},
        {DECLARE("a = { stack = 10001 }", "", ""), "stack is from 1 to 10000"},
        {DECLARE("a = { fuel = -5 }", "", ""), "fuel is from 0"},
        {DECLARE("a = { tile = 'x' }, b = { tile = 'x' }", "", ""), "\"a\" has the same tile"},
        {RECIPE("ingredients = { oar = 1 }"), "the recipe \"r\": there is no item 'oar'"},
        {RECIPE("ingredients = { ore = 1 }"), "products must be a table"},
        {RECIPE("ingredients = { ore = 1 }, products = {}"), "it has no products"},
        {RECIPE("ingredients = { ore = 65537 }"), "ore must be at most 10000"},
        {DECLARE("", "", "s = {}"), "the structure \"s\": it has no handler"},
        {DECLARE("", "", "s = { handler = 'pipe' }"), "there is no handler 'pipe'"},
        {DECLARE("", "", "s = { handler = 'belt', speed = 0.5 }"), "speed is a whole number"},
        {DECLARE("", "", "s = { handler = 'arm', cycle = 9, width = 2 }"), "a size of 1 by 1"},
        {DECLARE("", "", "s = { handler = 'chest', height = 10 }"), "from 1 to 9"},
        {DECLARE("", "", "s = { handler = 'arm', cycle = 9, power = 1 }"), "takes no power"},
        {DECLARE("", "", "s = { handler = 'belt', speed = 8, reach = 2 }"), "takes no reach"},
        {DECLARE("", "", "s = { handler = 'furnace', speed = 1, cycle = 2 }"), "takes no cycle"},
        {DECLARE("", "", "s = { handler = 'chest', category = 'c' }"), "takes no category"},
        {DECLARE("", "", "s = { handler = 'source', speed = 2 }"), "takes no speed"},
        {DECLARE("", "", "s = { handler = 'drill', speed = 1 }"), "needs one port"},
        {DECLARE("", "", "s = { handler = 'drill', ports = { { x = 1e99 } } }"), "within 16"},
        {DECLARE("", "", "") DECLARE("", "", ""), "comes once"},
        {"tellus.game { tick_rate = 25 }" DECLARE("", "", ""), "divides 60, not 25"},
        {"tellus.game { facing_bits = 1 }" DECLARE("", "", ""), "facing_bits of 2 or more"},
        {"tellus.kind('chest', {})" DECLARE("", "", ""), "chest"},
        {DECLARE("", "", "") "tellus.items.handler('h', {})", "comes before"},
        {"tellus.items.handler('belt', {})", "already an item handler 'belt'"},
        {"tellus.items.handler('h', { act = 1 })", "act must be a function"},
        {"tellus.items.handler('h', { accept = print })", "without accepts takes nothing"},
        {"tellus.on('start', function() tellus.items.all() end)", "there is no factory"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        transcript log;
        tl_error error;
        require(try_game(cases[i][0], 1, &log, &error) == NULL, "%s loaded", cases[i][0]);
        require(strstr(error.message, cases[i][1]) != NULL, "%s: %s", cases[i][0], error.message);
    }
}

// An arm brings ore from a box at y = 2 to the handler at y = 0, which goes wrong at random.
#define MOODY_CATALOGUE      \
    DECLARE("slag = {}", "", \
            "m = { handler = 'moody', stacks = 2 }, arm = { handler = 'arm', cycle = 10 }")
#define MOODY_START                                                           \
    "tellus.on('start', function()\n"                                         \
    "  tellus.items.build { type = 'm', x = 0, y = 0 }\n"                     \
    "  tellus.items.build { type = 'arm', x = 0, y = 1 }\n"                   \
    "  tellus.items.build { type = 'box', x = 0, y = 2 }:insert('ore', 40)\n" \
    "end)\n"
#define MOODY(trouble)                                                                  \
    "local function mood() if math.random(4) == 1 then " trouble " end end\n"           \
    "tellus.items.handler('moody', {\n"                                                 \
    "  accepts = function() return tellus.tick() % 7 > 0 end,\n"                        \
    "  accept = function() tellus.data.luck = math.random(999) end,\n"                  \
    "  act = function(self) self:produce('slag', self:consume('ore', 1)) mood() end,\n" \
    "})\n" MOODY_CATALOGUE MOODY_START

static tl_game *reopen(tl_game *game, const tl_game_options *options) {
    tl_writer snapshot = {.allocator = &(tl_allocator){0}};
    assert_ok(tl_snapshot_write(tl_game_world(game), &snapshot, &error));
    tl_game_destroy(game);
    game = tl_game_create_blank(options, NULL);
    assert_ok(tl_snapshot_read(tl_game_world(game), tl_writer_bytes(&snapshot), &error));
    tl_writer_free(&snapshot);
    return game;
}

TEST(a_handler_in_lua_is_called_alike_when_plain_and_after_loading) {
    transcript log = {0};
    tl_game_options options = options_for(MOODY("return"), &log);
    tl_game *fast = tl_game_create(&options, NULL);
    tl_game *plain = tl_game_create(&options, NULL);
    tl_game *saved = tl_game_create(&options, NULL);
    tl_factory_set_plain(tl_game_factory(plain), true);
    for (int round = 0; round < 70; round++) {
        run_ticks(fast, 3);
        run_ticks(plain, 3);
        run_ticks(saved, 3);
        saved = reopen(saved, &options);
        uint64_t hash = tl_world_hash(tl_game_world(fast));
        assert_int_equal(tl_world_hash(tl_game_world(plain)), hash);
        assert_int_equal(tl_world_hash(tl_game_world(saved)), hash);
    }
    assert_int_equal(held_at(fast, 0, 0, "slag"), 40);
    assert_logged(&log, "");
    tl_game_destroy(fast);
    tl_game_destroy(plain);
    tl_game_destroy(saved);
}

TEST(a_handler_that_fails_or_never_ends_is_undone_and_loses_nothing) {
    static const char *const cases[][2] = {
        {MOODY("tellus.spawn('ghost', {})"), "no kind 'ghost'"},
        {MOODY("while true do end"), "ran past the budget"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        transcript log = {0};
        tl_game_options options = options_for(cases[i][0], &log);
        tl_game *game = tl_game_create(&options, NULL);
        run_ticks(game, 400);
        require(strstr(log.text, cases[i][1]) != NULL, "%s", log.text);
        assert_true(held_at(game, 0, 0, "slag") < 40);
        assert_int_equal(held_at(game, 0, 0, "slag") + held_at(game, 0, 0, "ore"), 40);
        tl_game_destroy(game);
    }
}

TEST(filling_a_sink_by_hand_spends_the_budget) {
    transcript log = {0};
    tl_error error;
    const char *source =
        "tellus.on('start', function()\n"
        "  tellus.items.build { type = 'pit', x = 0, y = 0 }:insert('ore', 1 << 40)\n"
        "end)\n" DECLARE("", "", "pit = { handler = 'sink' }");
    tl_game_options options = options_for(source, &log);
    assert_null(tl_game_create(&options, &error));
    require(strstr(error.message, "ran past the budget") != NULL, "%s", error.message);
}

// ---- Reloading

#define WORKS(items, speed)                                                         \
    DECLARE(items, "",                                                              \
            "tap = { handler = 'source' }, arm = { handler = 'arm', cycle = 10 }, " \
            "belt = { handler = 'belt', speed = " speed " }")

// A player watches as tin is put in a box, and then goes away while it is taken out.
#define WATCHED                                                                         \
    "tellus.kind('eye', {})\n"                                                          \
    "tellus.on('start', function()\n"                                                   \
    "  tellus.items.build { type = 'box', x = 0, y = 0 }:insert('tin', 1)\n"            \
    "  tellus.items.build { type = 'arm', x = 0, y = 1 }\n"                             \
    "  tellus.items.build { type = 'belt', x = 0, y = 2 }\n"                            \
    "  tellus.items.build { type = 'tap', x = 0, y = 3, item = 'ore' }\n"               \
    "end)\n"                                                                            \
    "tellus.on('join', function(player) player.avatar = tellus.spawn('eye', {}) end)\n" \
    "tellus.command('go', {}, function(player)\n"                                       \
    "  player.avatar.x = 900\n"                                                         \
    "  tellus.items.at { x = 0, y = 0 }:extract('tin', 1)\n"                            \
    "end)\n"

static tl_status reload(tl_game **game, const char *source, tl_error *error) {
    tl_game_options options = options_for(source, NULL);
    return tl_game_reload(game, &options, error);
}

TEST(a_reload_keeps_the_factory_and_may_change_its_catalogue) {
    transcript log;
    tl_game *game = load_game(WORKS("tin = {}", "8") WATCHED, 1, &log);
    tl_world *world = tl_game_world(game);
    tl_player ann = tl_player_join(world, "Ann", NULL);
    run_ticks(game, 100);
    uint64_t hash = tl_world_hash(world);
    uint32_t ore = held_at(game, 0, 0, "ore");
    assert_true(ore > 20);

    assert_ok(reload(&game, WORKS("tin = {}", "8") WATCHED, &error));
    assert_fails(TL_NOT_FOUND, "the item \"tin\" is in use",
                 reload(&game, WORKS("", "8") WATCHED, &error));
    assert_fails(TL_NOT_FOUND, "the structure \"arm\" is in use",
                 reload(&game, DECLARE("tin = {}", "", "") WATCHED, &error));
    assert_fails(TL_INVALID, "tellus.items.declare is gone", reload(&game, WATCHED, &error));
    assert_int_equal(tl_world_hash(world), hash);

    run_command(world, ann, 0, NULL);
    assert_ok(reload(
        &game, WORKS("alum = {}", "16") WATCHED "tellus.migrate(function() error() end)", &error));
    assert_in_range(held_at(game, 0, 0, "ore"), ore, ore + 1);
    run_ticks(game, 100);
    assert_in_range(held_at(game, 0, 0, "ore"), ore + 29, ore + 31);
    assert_logged(&log, "");
    tl_game_destroy(game);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_examples_in_the_docs_work),
        cmocka_unit_test(a_bad_catalogue_is_refused_by_cause),
        cmocka_unit_test(a_handler_in_lua_is_called_alike_when_plain_and_after_loading),
        cmocka_unit_test(a_handler_that_fails_or_never_ends_is_undone_and_loses_nothing),
        cmocka_unit_test(filling_a_sink_by_hand_spends_the_budget),
        cmocka_unit_test(a_reload_keeps_the_factory_and_may_change_its_catalogue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
