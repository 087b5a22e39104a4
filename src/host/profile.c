#include "host/profile.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

void tl_profile_free(tl_profile *profile) {
    tl_table_free(&profile->handler_of, NULL);
}

const char *tl_phase_name(tl_phase phase) {
    static const char *const names[TL_PHASES] = {
        [TL_PHASE_INPUT] = "input",     [TL_PHASE_SESSIONS] = "sessions",
        [TL_PHASE_STEPS] = "steps",     [TL_PHASE_COMMANDS] = "commands",
        [TL_PHASE_TIMERS] = "timers",   [TL_PHASE_TICK] = "tick",
        [TL_PHASE_SYSTEMS] = "systems", [TL_PHASE_HISTORY] = "history",
        [TL_PHASE_FRAMES] = "frames",   [TL_PHASE_OUTPUT] = "output",
    };
    return names[phase];
}

// Among them are the periods of 60, 30, 20 and 10 ticks a second.
uint64_t tl_profile_bound(int bucket) {
    static const uint32_t microseconds[TL_PROFILE_BUCKETS] = {
        250, 500, 1000, 2500, 5000, 10000, 16667, 33333, 50000, 100000, 250000, 1000000};
    return (uint64_t)microseconds[bucket] * 1000;
}

static void copy_text(char *to, size_t room, const char *text) {
    size_t size = tl_text_fit(text, room - 1);
    memcpy(to, text, size);
    to[size] = '\0';
    tl_text_make_printable(to);
}

// ---- Ticks

void tl_profile_pause(tl_profile *profile, uint64_t now) {
    if (profile->phase_began != 0) {
        profile->open.phases[profile->phase] += now - profile->phase_began;
    }
    profile->phase_began = 0;
}

void tl_profile_phase(tl_profile *profile, tl_phase phase, uint64_t now) {
    tl_profile_pause(profile, now);
    profile->phase = phase;
    profile->phase_began = now;
}

// Keeps the list in falling order of time.
static void rank(tl_handler_share dearest[TL_PROFILE_DEAREST], tl_handler_share share) {
    for (int place = 0; place < TL_PROFILE_DEAREST; place++) {
        if (share.time > dearest[place].time) {
            tl_handler_share displaced = dearest[place];
            dearest[place] = share;
            share = displaced;
        }
    }
}

static void sum_up_handlers(tl_profile *profile) {
    for (uint32_t i = 0; i < profile->called_count; i++) {
        tl_handler_cost *handler = &profile->handlers[profile->called[i]];
        rank(profile->open.dearest, (tl_handler_share){profile->called[i], handler->time_in_tick});
        profile->open.handlers += handler->time_in_tick;
        handler->time_in_tick = 0;
    }
    profile->called_count = 0;
}

void tl_profile_end_tick(tl_profile *profile, uint64_t tick, uint64_t now) {
    tl_profile_pause(profile, now);
    sum_up_handlers(profile);
    uint64_t whole = 0;
    for (int phase = 0; phase < TL_PHASES; phase++) {
        whole += profile->open.phases[phase];
        profile->phase_times[phase] += profile->open.phases[phase];
    }
    for (int bucket = 0; bucket < TL_PROFILE_BUCKETS; bucket++) {
        if (whole <= tl_profile_bound(bucket)) {
            profile->ticks_within[bucket]++;
            break;
        }
    }
    profile->tick_count++;
    profile->open.tick = tick;
    profile->open.ended = now;
    profile->ticks[tick % TL_PROFILE_TICKS] = profile->open;
    profile->open = (tl_tick_cost){0};
}

const tl_tick_cost *tl_profile_tick(const tl_profile *profile, uint64_t tick) {
    const tl_tick_cost *cost = &profile->ticks[tick % TL_PROFILE_TICKS];
    return cost->tick == tick && cost->ended != 0 ? cost : NULL;
}

void tl_profile_sent(tl_profile *profile, uint64_t tick, uint64_t sending) {
    profile->last_sent = tick;
    profile->sending_time += sending;
    if (tl_profile_tick(profile, tick) != NULL) {
        profile->ticks[tick % TL_PROFILE_TICKS].sending = sending;
    }
}

// ---- Handlers

// Two labels with one hash would be counted as one, which is harmless.
static uint32_t find_handler(tl_profile *profile, tl_label label) {
    uint64_t key = tl_hash_bytes(0, label.type, strlen(label.type));
    key = tl_hash_bytes(key, label.name, strlen(label.name));
    uint32_t index = tl_table_get(&profile->handler_of, key);
    if (index != TL_ABSENT) {
        return index;
    }
    index = TL_MIN(profile->handler_count, (uint32_t)TL_PROFILE_HANDLERS - 1);
    if (index == TL_PROFILE_HANDLERS - 1 || !tl_table_set(&profile->handler_of, NULL, key, index)) {
        index = TL_PROFILE_HANDLERS - 1;
        label = (tl_label){"other", "other"};
    } else {
        profile->handler_count++;
    }
    profile->handlers[index].type = label.type;
    copy_text(profile->handlers[index].name, sizeof profile->handlers[index].name, label.name);
    return index;
}

void tl_profile_begin_handler(tl_profile *profile, tl_label label, uint64_t now) {
    profile->handler = find_handler(profile, label);
    profile->handler_began = now;
}

void tl_profile_end_handler(tl_profile *profile, uint64_t now) {
    tl_handler_cost *handler = &profile->handlers[profile->handler];
    uint64_t time = TL_MAX(now - profile->handler_began, 1U);
    if (handler->time_in_tick == 0) {
        profile->called[profile->called_count++] = profile->handler;
    }
    handler->calls++;
    handler->time += time;
    handler->time_in_tick += time;
    handler->longest = TL_MAX(handler->longest, time);
}

static tl_failure *find_failure(tl_profile *profile, uint64_t likeness) {
    tl_failure *stalest = profile->failures;
    for (uint32_t i = 0; i < profile->failure_count; i++) {
        tl_failure *known = &profile->failures[i];
        if (known->likeness == likeness && known->handler == profile->handler) {
            return known;
        }
        stalest = known->last_tick < stalest->last_tick ? known : stalest;
    }
    tl_failure *fresh = profile->failure_count < TL_PROFILE_FAILURES
                            ? &profile->failures[profile->failure_count++]
                            : stalest;
    *fresh = (tl_failure){.likeness = likeness, .handler = profile->handler};
    return fresh;
}

void tl_profile_failure(tl_profile *profile, uint64_t tick, uint64_t likeness,
                        const char *message) {
    tl_failure *failure = find_failure(profile, likeness);
    failure->first_tick = failure->count++ == 0 ? tick : failure->first_tick;
    failure->last_tick = tick;
    copy_text(failure->message, sizeof failure->message, message);
    profile->handlers[profile->handler].failures++;
}
