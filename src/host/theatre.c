#include "host/theatre.h"

#include "host/playback.h"
#include "host/schedule.h"
#include "world/mirror.h"
#include "world/world.h"

#include <inttypes.h>
#include <uv.h>

struct tl_theatre {
    tl_archive *archive;
    tl_playback *playback; // NULL after trouble
    tl_mirror *mirror;
    tl_theatre_state state;
    double owed;       // ticks that the speed has asked for and that have not been played
    uint64_t deadline; // of the advance in hand
};

static tl_world *recorded(const tl_theatre *theatre) {
    return tl_game_world(tl_playback_game(theatre->playback));
}

// A migration rewrites fields without marking them.
static void on_entry(void *context, const tl_journal_entry *entry) {
    tl_theatre *theatre = context;
    if (entry->type == TL_ENTRY_SCRIPT) {
        tl_mirror_lose_track(theatre->mirror);
    }
}

static tl_status rewind_to(tl_theatre *theatre, uint64_t tick, tl_error *error) {
    tl_playback_close(theatre->playback);
    tl_playback_options options = {
        .archive = theatre->archive, .from = tick, .entry = on_entry, .context = theatre};
    theatre->playback = tl_playback_open(&options, error);
    return theatre->playback != NULL ? TL_OK : error->status;
}

tl_theatre *tl_theatre_open(tl_archive *archive, uint64_t tick, tl_error *error) {
    tl_theatre *theatre = tl_allocate(NULL, 1, sizeof *theatre);
    if (theatre == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    size_t count = 0;
    tl_theatre_state *state = &theatre->state;
    theatre->archive = archive;
    state->first_tick = tl_archive_snapshots(archive, &count)[0].tick;
    state->last_tick = tl_archive_end(archive).last_tick;
    state->speed = 1;
    if (tl_theatre_seek(theatre, tick, error) == TL_OK &&
        rewind_to(theatre, tick, error) == TL_OK) {
        state->tick = recorded(theatre)->tick;
        theatre->mirror = tl_mirror_create(recorded(theatre)->schema, state->last_tick, error);
    }
    if (theatre->mirror == NULL) {
        tl_theatre_close(theatre);
        return NULL;
    }
    return theatre;
}

void tl_theatre_close(tl_theatre *theatre) {
    if (theatre != NULL) {
        tl_mirror_destroy(theatre->mirror);
        tl_playback_close(theatre->playback);
        tl_free(NULL, theatre);
    }
}

tl_world *tl_theatre_world(const tl_theatre *theatre) {
    return tl_mirror_world(theatre->mirror);
}

const tl_theatre_state *tl_theatre_get_state(const tl_theatre *theatre) {
    return &theatre->state;
}

const tl_world *tl_theatre_recorded_world(const tl_theatre *theatre) {
    return theatre->playback != NULL ? recorded(theatre) : NULL;
}

// ---- Advancing

// With none chosen, it stays with a player until that one leaves.
static tl_player whom_to_follow(const tl_theatre_state *state, const tl_world *world) {
    tl_player wanted = state->chosen != 0 ? state->chosen : state->followed;
    if (tl_world_member(world, wanted) != NULL) {
        return wanted;
    }
    tl_player first = 0;
    for (size_t i = 0; state->chosen == 0 && i < world->members.count; i++) {
        tl_player player = world->members.items[i].id;
        first = first == 0 || player < first ? player : first;
    }
    return first;
}

static void aim(tl_theatre *theatre) {
    theatre->state.followed = whom_to_follow(&theatre->state, recorded(theatre));
    tl_mirror_follow(theatre->mirror, theatre->state.followed);
}

static tl_status play_tick(tl_theatre *theatre, tl_error *error) {
    TL_TRY(tl_playback_step(theatre->playback, error));
    aim(theatre);
    return tl_mirror_take_tick(theatre->mirror, recorded(theatre), error);
}

static bool has_time(const tl_theatre *theatre) {
    return uv_hrtime() < theatre->deadline;
}

// What there is no time for is not made up later.
static tl_status play_on(tl_theatre *theatre, tl_error *error) {
    tl_theatre_state *state = &theatre->state;
    uint64_t due = (uint64_t)(theatre->owed + state->speed);
    theatre->owed += state->speed - (double)due;
    for (due = TL_MIN(due, state->last_tick - state->tick); due > 0; due--) {
        TL_TRY(play_tick(theatre, error));
        if (!has_time(theatre)) {
            break;
        }
    }
    if (recorded(theatre)->tick == state->last_tick) {
        tl_theatre_pause(theatre);
    }
    return TL_OK;
}

// A snapshot that was passed over as damaged is not tried again.
static bool is_shorter_from_a_snapshot(const tl_theatre *theatre) {
    uint64_t tick = recorded(theatre)->tick;
    if (tl_playback_get_stats(theatre->playback).damaged_snapshots > 0) {
        return false;
    }
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(theatre->archive, &count);
    for (size_t i = 0; i < count; i++) {
        if (snapshots[i].tick > tick + 1 && snapshots[i].tick <= theatre->state.goal) {
            return true;
        }
    }
    return false;
}

// Spectators keep the last picture until it is over. A seek of one tick on is played, and so has
// its events.
static tl_status seek_on(tl_theatre *theatre, tl_error *error) {
    tl_theatre_state *state = &theatre->state;
    if (theatre->playback == NULL || recorded(theatre)->tick > state->goal ||
        is_shorter_from_a_snapshot(theatre)) {
        tl_mirror_lose_track(theatre->mirror);
        TL_TRY(rewind_to(theatre, state->goal, error));
    }
    if (recorded(theatre)->tick == state->tick && state->tick + 1 == state->goal) {
        TL_TRY(play_tick(theatre, error));
    }
    while (recorded(theatre)->tick < state->goal) {
        tl_mirror_lose_track(theatre->mirror);
        TL_TRY(tl_playback_step(theatre->playback, error));
        if (!has_time(theatre)) {
            break;
        }
    }
    state->seeking = recorded(theatre)->tick < state->goal;
    return TL_OK;
}

static tl_status advance(tl_theatre *theatre, tl_error *error) {
    tl_theatre_state *state = &theatre->state;
    if (state->seeking) {
        TL_TRY(seek_on(theatre, error));
    } else if (state->playing) {
        TL_TRY(play_on(theatre, error));
    }
    if (state->seeking || theatre->playback == NULL) {
        return TL_OK;
    }
    aim(theatre);
    state->tick = recorded(theatre)->tick;
    uint64_t mismatch = tl_playback_get_stats(theatre->playback).first_mismatch;
    if (mismatch != 0 && (state->first_mismatch == 0 || mismatch < state->first_mismatch)) {
        state->first_mismatch = mismatch;
    }
    return tl_mirror_settle(theatre->mirror, recorded(theatre), theatre->owed, error);
}

void tl_theatre_advance(tl_theatre *theatre) {
    uint64_t rate = (uint64_t)tl_theatre_world(theatre)->schema->settings.tick_rate;
    theatre->deadline = uv_hrtime() + TL_SECOND / rate / 2;
    tl_error error;
    if (advance(theatre, &error) != TL_OK) {
        tl_playback_close(theatre->playback);
        theatre->playback = NULL;
        theatre->state.trouble = error;
        theatre->state.seeking = false;
        tl_theatre_pause(theatre);
    }
}

// ---- Controls

static uint64_t bound_for(const tl_theatre_state *state) {
    return state->seeking ? state->goal : state->tick;
}

static void head_for(tl_theatre *theatre, uint64_t tick) {
    theatre->state.goal = tick;
    theatre->state.seeking = true;
    theatre->state.trouble = (tl_error){0};
    theatre->owed = 0;
}

void tl_theatre_pause(tl_theatre *theatre) {
    theatre->state.playing = false;
    theatre->owed = 0;
}

void tl_theatre_play(tl_theatre *theatre) {
    tl_theatre_state *state = &theatre->state;
    if (bound_for(state) == state->last_tick) {
        head_for(theatre, state->first_tick);
    } else if (theatre->playback == NULL) {
        head_for(theatre, bound_for(state));
    }
    state->playing = true;
}

void tl_theatre_follow(tl_theatre *theatre, tl_player player) {
    theatre->state.chosen = player;
}

tl_status tl_theatre_set_speed(tl_theatre *theatre, double speed, tl_error *error) {
    if (!(speed >= TL_MIN_SPEED && speed <= TL_MAX_SPEED)) {
        return TL_FAIL(error, TL_RANGE, "a speed is from %g to %g, not %g", TL_MIN_SPEED,
                       TL_MAX_SPEED, speed);
    }
    theatre->state.speed = speed;
    return TL_OK;
}

tl_status tl_theatre_seek(tl_theatre *theatre, uint64_t tick, tl_error *error) {
    const tl_theatre_state *state = &theatre->state;
    if (tick < state->first_tick || tick > state->last_tick) {
        return TL_FAIL(error, TL_RANGE,
                       "the recording has ticks %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
                       state->first_tick, state->last_tick, tick);
    }
    head_for(theatre, tick);
    return TL_OK;
}

void tl_theatre_step(tl_theatre *theatre, int64_t ticks) {
    const tl_theatre_state *state = &theatre->state;
    uint64_t from = bound_for(state);
    uint64_t distance = ticks < 0 ? 0 - (uint64_t)ticks : (uint64_t)ticks;
    tl_theatre_pause(theatre);
    head_for(theatre, ticks < 0 ? from - TL_MIN(distance, from - state->first_tick)
                                : from + TL_MIN(distance, state->last_tick - from));
}
