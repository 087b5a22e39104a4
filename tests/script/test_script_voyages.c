// Scenes under a host that loses, repeats, delays and reorders parcels, and that crashes.
#include "script/isles.h"
#include "world/scene_parts.h"

enum {
    ACCOUNTS = 9,
    COINS = 100, // of each hero, at first
    ROUNDS = 500,
    CALM = 150, // ticks, in which all must come to rest
};

enum {
    GO,
    PAY,
    OPEN,
    CLOSE
};

static const char *const names[] = {"main", "a", "b", "c", "d"};

typedef struct voyage {
    isles isles;
    tl_random random;
    tl_writer kept[MOST_ISLES]; // a snapshot of each, or nothing
    size_t kept_bits[MOST_ISLES];
    tl_entity heroes[ACCOUNTS + 1]; // as they were when first kept
    uint32_t sequence;
    const char *muted; // the scene whose parcels to main are all being lost
    int arrivals, closings, crashes, probes;
} voyage;

static isle *random_isle(voyage *self) {
    isle *one = &self->isles.all[random_int(&self->random, 0, TL_COUNT_OF(names) - 1)];
    return one->game != NULL ? one : self->isles.all;
}

// Where a client that starts at main is led, or NULL if it must wait.
static tl_world *follow(voyage *self, uint64_t account) {
    const char *name = TL_MAIN_SCENE;
    for (int hops = 0; hops < 8; hops++) {
        const isle *at = find_isle(&self->isles, name);
        tl_world *world = at != NULL ? at->world : self->isles.all[0].world;
        tl_abode abode = tl_scene_locate(world, account, &name);
        if (abode != TL_LIVES_ELSEWHERE) {
            return abode == TL_LIVES_HERE ? world : NULL;
        }
    }
    return NULL;
}

// Or zero.
static tl_player present(const tl_world *world, uint64_t account) {
    const tl_member *member = tl_world_account(world, account);
    return member != NULL && tl_world_member(world, member->id) != NULL ? member->id : 0;
}

static void play(voyage *self) {
    tl_random *random = &self->random;
    uint64_t account = (uint64_t)random_int(random, 1, ACCOUNTS);
    tl_world *world = random_chance(random, 0.8) ? follow(self, account) : random_isle(self)->world;
    if (world == NULL) {
        return;
    }
    int scene = random_int(random, 1, TL_COUNT_OF(names));
    int roll = random_int(random, 1, 100);
    tl_player player = present(world, account);
    if (roll <= 10) {
        (void)tl_scene_wish(world, account, "Ann", names[scene - 1], scene > 1 ? "inn" : "", NULL);
    } else if (player == 0) {
        (void)tl_player_log_in(world, account, "Ann", NULL);
    } else if (roll <= 18) {
        assert_ok(tl_player_leave(world, player, &error));
    } else if (roll <= 20) {
        assert_ok(tl_world_kick_from_outside(world, player, (tl_bytes){0}, &error));
    } else {
        int command = roll <= 55 ? GO : roll <= 92 ? PAY : roll <= 96 ? OPEN : CLOSE;
        tl_value args[] = {tl_bool(random_chance(random, 0.1)), tl_number(scene)};
        assert_ok(tl_player_submit(world, player, ++self->sequence, command, args, &error));
    }
}

// No scene is lost, so check_log fails if main takes an account back.
static void probe_some(voyage *self) {
    for (uint64_t account = 1; account <= ACCOUNTS; account++) {
        if (random_chance(&self->random, 0.1)) {
            self->probes += tl_scene_probe(self->isles.all[0].world, account, NULL) == TL_OK;
        }
    }
}

static void check_log(voyage *self) {
    for (char *rest = self->isles.log.text, *line; (line = strtok_r(rest, "\n", &rest)) != NULL;) {
        require(strstr(line, "on purpose") != NULL, "%s", line);
    }
    self->isles.log.text[0] = '\0';
}

static void note_heroes(voyage *self, const tl_world *world) {
    for (size_t i = 0; i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        tl_entity *hero = &self->heroes[member->account];
        require(*hero == 0 || *hero == member->avatar, "an account has another hero");
        *hero = member->avatar;
    }
}

static void check_replay(voyage *self, const isle *one) {
    tl_game *again =
        rebuild(&self->isles, tl_writer_bytes(&one->birth), tl_writer_bytes(&one->journal));
    assert_int_equal(tl_world_hash(tl_game_world(again)), tl_world_hash(one->world));
    tl_game_destroy(again);
}

static void tick_and_keep(voyage *self, isle *one) {
    size_t number = (size_t)(one - self->isles.all);
    tick_isle(&self->isles, one);
    check_log(self);
    note_heroes(self, one->world);
    tl_scene_info info = tl_scene_describe(one->world);
    require(info.capacity == 0 || info.players <= info.capacity, "%s is over its capacity",
            info.name);
    for (size_t i = 0; i < one->world->passages.count; i++) {
        self->arrivals += one->world->passages.items[i].what == TL_PASSAGE_ARRIVED;
    }
    assert_ok(tl_snapshot_write(one->world, &self->kept[number], &error));
    self->kept_bits[number] = one->journal.bits;
    if (info.closed && random_chance(&self->random, 0.5)) {
        check_replay(self, one);
        sink_isle(one);
        tl_writer_clear(&self->kept[number]);
        self->kept_bits[number] = 0;
        self->closings++;
    }
}

// What it was given since its last tick is lost, and so is a tick that was never kept.
static void crash(voyage *self, isle *one) {
    size_t number = (size_t)(one - self->isles.all);
    assert_ok(tl_world_step(one->world, &error));
    check_log(self);
    const tl_writer *kept = self->kept[number].bits > 0 ? &self->kept[number] : &one->birth;
    tl_game_destroy(one->game);
    one->game = rebuild(&self->isles, tl_writer_bytes(kept), (tl_bytes){0});
    one->world = tl_game_world(one->game);
    tl_writer_rewind(&one->journal, self->kept_bits[number]);
    tl_world_keep_journal(one->world, &one->journal);
    tl_game_options options = isle_options(&self->isles, self->isles.source);
    assert_ok(tl_game_take_over(&one->game, &options, &error));
    self->crashes++;
}

static bool is_muted(const voyage *self, size_t index) {
    const packet *each = &self->isles.bag.items[index];
    tl_parcel parcel;
    assert_ok(tl_parcel_open((tl_bytes){each->data, each->size}, &parcel, &error));
    return strcmp(parcel.to.text, TL_MAIN_SCENE) == 0 && strcmp(parcel.from.text, self->muted) == 0;
}

// A parcel that stays in the bag comes again, perhaps when its scenes have long been replaced.
static void carry_badly(voyage *self) {
    tl_random *random = &self->random;
    for (size_t turns = self->isles.bag.count; turns > 0; turns--) {
        size_t count = self->isles.bag.count;
        size_t index = count - 1 - tl_random_below(random, TL_MIN(count, 12U));
        index = random_chance(random, 0.05) ? tl_random_below(random, count) : index;
        if (random_chance(random, 0.8) && !is_muted(self, index)) {
            carry(&self->isles, index);
        }
        if (random_chance(random, 0.7) || self->isles.bag.count > 60) {
            lose(&self->isles, index);
        }
        if (turns + 10 < count) {
            break;
        }
    }
}

static void tick_some(voyage *self, double share) {
    for (isle *each = self->isles.all; each < self->isles.all + MOST_ISLES; each++) {
        if (each->game != NULL && random_chance(&self->random, share)) {
            tick_and_keep(self, each);
        }
    }
}

static void check_accounts(voyage *self) {
    tl_world *main_world = self->isles.all[0].world;
    tl_data shared = tl_world_data(main_world, NULL);
    double coins = (double)tl_data_get(main_world, shared, tl_datum_text("chest")).integer;
    size_t heroes = 0;
    for (uint64_t account = 1; account <= ACCOUNTS; account++) {
        tl_world *home = follow(self, account);
        require(home != NULL, "account %d cannot be found", (int)account);
        for (const isle *each = self->isles.all; each < self->isles.all + MOST_ISLES; each++) {
            const char *elsewhere = NULL;
            require(each->game == NULL || each->world == home ||
                        tl_scene_locate(each->world, account, &elsewhere) == TL_LIVES_ELSEWHERE,
                    "account %d lives in two scenes", (int)account);
        }
        const tl_member *member = tl_world_account(home, account);
        tl_entity hero = member != NULL ? member->avatar : 0;
        require(self->heroes[account] == 0 || hero == self->heroes[account], "a hero is lost");
        if (hero != 0) {
            tl_data own = tl_data_find(home, (tl_holder){TL_HELD_BY_PLAYER, member->id});
            tl_timer pulse = (tl_timer)tl_data_get(home, own, tl_datum_text("pulse")).integer;
            assert_int_not_equal(tl_timer_due(home, pulse), 0);
            assert_int_equal(tl_timers_describe(home, pulse).entity,
                             tl_entity_get(home, hero, 1).entity);
            coins += tl_entity_get(home, hero, 0).number;
            heroes++;
        }
    }
    assert_int_equal(coins, heroes * COINS);
    size_t entities = 0;
    for (const isle *each = self->isles.all; each < self->isles.all + MOST_ISLES; each++) {
        entities += each->game != NULL ? tl_world_entity_count(each->world) - 1 : 0;
    }
    assert_int_equal(entities, 2 * heroes);
}

static void check_rest(voyage *self) {
    for (const isle *each = self->isles.all; each < self->isles.all + MOST_ISLES; each++) {
        if (each->game != NULL) {
            const tl_scene *scene = each->world->scene;
            assert_int_equal(scene->outboxes.count + scene->moves.count + scene->seats.count, 0);
            assert_int_equal(scene->lines.count + scene->letters + scene->letter_bytes, 0);
            assert_false(scene->closing);
            check_replay(self, each);
        }
    }
}

static void run_calmly(voyage *self, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (; self->isles.bag.count > 0; lose(&self->isles, 0)) {
            carry(&self->isles, 0);
        }
        tick_some(self, 1);
    }
}

// Those who lived in it start again in main, and nobody else is touched.
static void lose_a_scene(voyage *self) {
    isle *lost = random_isle(self);
    tl_world *main_world = self->isles.all[0].world;
    const tl_world *homes[ACCOUNTS + 1] = {0};
    for (uint64_t account = 1; account <= ACCOUNTS; account++) {
        const tl_world *home = follow(self, account);
        homes[account] = home == lost->world ? main_world : home;
        (void)tl_scene_probe(main_world, account, NULL);
    }
    if (lost->world != main_world) {
        sink_isle(lost);
    }
    run_isles(&self->isles, 2);
    for (uint64_t account = 1; account <= ACCOUNTS; account++) {
        assert_ptr_equal(follow(self, account), homes[account]);
    }
    check_replay(self, self->isles.all);
}

static void sail(uint64_t seed) {
    source_file source;
    voyage self = {.random = {seed}};
    open_isles(&self.isles, read_source("tests/script/voyages.lua", &source));
    for (int i = 0; i < MOST_ISLES; i++) {
        self.kept[i].allocator = &self.isles.allocator;
    }
    for (int round = 0; round < ROUNDS; round++) {
        play(&self);
        play(&self);
        probe_some(&self);
        if (round % 50 == 0) {
            self.muted = names[random_int(&self.random, 0, TL_COUNT_OF(names) - 1)];
        }
        carry_badly(&self);
        if (random_chance(&self.random, 0.04)) {
            crash(&self, random_isle(&self));
        }
        tick_some(&self, 0.8);
    }
    run_calmly(&self, CALM);
    check_accounts(&self);
    check_rest(&self);
    lose_a_scene(&self);
    require(self.arrivals >= 10 && self.closings > 0 && self.crashes > 0 && self.probes > 0,
            "too little happened: %d arrivals, %d closings", self.arrivals, self.closings);
    for (int i = 0; i < MOST_ISLES; i++) {
        tl_writer_free(&self.kept[i]);
    }
    close_isles(&self.isles);
}

TEST(nothing_is_lost_or_doubled_whatever_the_host_does) {
    check_seeds(10, sail);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_lost_or_doubled_whatever_the_host_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
