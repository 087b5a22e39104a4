// Several scenes of one script with no host: parcels wait in a bag until a test carries them.
#ifndef TESTS_SCRIPT_ISLES_H
#define TESTS_SCRIPT_ISLES_H

#include "script/harness.h"
#include "store/replay.h"
#include "store/snapshot.h"
#include "world/world.h"

#include <stdlib.h>

enum {
    MOST_ISLES = 8
};

typedef struct packet {
    uint8_t *data;
    size_t size;
} packet;

typedef struct isle {
    tl_game *game; // or NULL
    tl_world *world;
    tl_writer journal;
    tl_writer birth; // a snapshot, at the journal's start
    uint64_t serial; // that its number has reached
} isle;

typedef struct isles {
    const char *source;
    tl_allocator allocator;
    isle all[MOST_ISLES]; // by number
    uint64_t births;
    TL_ARRAY(packet) bag;
    transcript log;
} isles;

static inline tl_game_options isle_options(isles *self, const char *source) {
    return (tl_game_options){.name = "main.lua",
                             .source = {(const uint8_t *)source, strlen(source)},
                             .seed = 1,
                             .log = record_line,
                             .context = &self->log};
}

static inline isle *find_isle(isles *self, const char *name) {
    for (isle *each = self->all; each < self->all + MOST_ISLES; each++) {
        if (each->game != NULL && strcmp(tl_scene_describe(each->world).name, name) == 0) {
            return each;
        }
    }
    return NULL;
}

static inline tl_world *world_of(isles *self, const char *name) {
    isle *found = find_isle(self, name);
    require(found != NULL, "there is no scene %s", name);
    return found->world;
}

// The envelope is NULL for main.
static inline isle *raise_isle(isles *self, const tl_envelope *envelope, tl_error *error) {
    isle *made = self->all;
    while (made->game != NULL) {
        require(++made < self->all + MOST_ISLES, "too many scenes");
    }
    tl_game_options options = isle_options(self, self->source);
    if (envelope != NULL) {
        options.scene = (tl_scene_birth){envelope->to,   envelope->type,
                                         ++self->births, (uint16_t)((made - self->all) * 9000),
                                         made->serial,   envelope->charter};
    }
    made->game = tl_game_create(&options, error);
    if (made->game == NULL) {
        return NULL;
    }
    made->world = tl_game_world(made->game);
    made->journal = made->birth = (tl_writer){.allocator = &self->allocator};
    require(tl_snapshot_write(made->world, &made->birth, NULL) == TL_OK, "no snapshot");
    tl_world_keep_journal(made->world, &made->journal);
    return made;
}

static inline void open_isles(isles *self, const char *source) {
    *self = (isles){.source = source};
    tl_error error;
    require(raise_isle(self, NULL, &error) != NULL, "%s", error.message);
}

static inline void sink_isle(isle *gone) {
    uint64_t serial = tl_scene_describe(gone->world).serial;
    tl_game_destroy(gone->game);
    tl_writer_free(&gone->journal);
    tl_writer_free(&gone->birth);
    *gone = (isle){.serial = serial};
}

static inline void close_isles(isles *self) {
    for (isle *each = self->all; each < self->all + MOST_ISLES; each++) {
        if (each->game != NULL) {
            sink_isle(each);
        }
    }
    for (size_t i = 0; i < self->bag.count; i++) {
        free(self->bag.items[i].data);
    }
    tl_free(NULL, self->bag.items);
}

// A game that a snapshot and then a journal lead to.
static inline tl_game *rebuild(isles *self, tl_bytes snapshot, tl_bytes journal) {
    tl_game_options options = isle_options(self, self->source);
    options.log = NULL;
    tl_game *game = tl_game_create_blank(&options, NULL);
    assert_non_null(game);
    tl_world *world = tl_game_world(game);
    assert_ok(tl_snapshot_read(world, snapshot, &error));
    tl_reader reader = {.bytes = journal};
    for (tl_journal_entry entry; tl_journal_read(&reader, &entry);) {
        assert_ok(tl_replay_apply(world, world->schema, &entry, &error));
        tl_world_clear_changes(world);
    }
    assert_false(reader.failed);
    return game;
}

static inline void bag_parcel(void *context, tl_bytes parcel) {
    isles *self = context;
    packet copy = {exact_copy(parcel.data, parcel.size), parcel.size};
    require(TL_PUSH(NULL, &self->bag, copy), "out of memory");
}

// As a host would. It stays in the bag.
static inline void carry(isles *self, size_t index) {
    tl_bytes parcel = {self->bag.items[index].data, self->bag.items[index].size};
    tl_envelope envelope;
    assert_ok(tl_parcel_read(parcel, &envelope, &error));
    isle *to = find_isle(self, envelope.to);
    tl_error cause = {.message = "there is no such scene"};
    if (to == NULL && envelope.type[0] != '\0') {
        to = raise_isle(self, &envelope, &cause);
    }
    if (to != NULL) {
        assert_ok(tl_scene_deliver(to->world, parcel, &error));
    } else {
        tl_parcel_bounce(parcel, cause.message, bag_parcel, self);
    }
}

static inline void lose(isles *self, size_t index) {
    free(self->bag.items[index].data);
    self->bag.count--;
    memmove(self->bag.items + index, self->bag.items + index + 1,
            (self->bag.count - index) * sizeof(packet));
}

// Its changes are left until its next tick.
static inline void tick_isle(isles *self, isle *one) {
    tl_world_clear_changes(one->world);
    assert_ok(tl_world_advance(one->world, &error));
    tl_scene_collect(one->world, bag_parcel, self);
}

// With a host that never fails.
static inline void run_isles(isles *self, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        for (; self->bag.count > 0; lose(self, 0)) {
            carry(self, 0);
        }
        for (isle *each = self->all; each < self->all + MOST_ISLES; each++) {
            if (each->game != NULL && tl_scene_describe(each->world).closed) {
                sink_isle(each);
            } else if (each->game != NULL) {
                tick_isle(self, each);
            }
        }
    }
}

#endif
