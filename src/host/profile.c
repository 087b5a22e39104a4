#include "host/profile.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

void tl_profile_free(tl_profile *profile) {
    tl_table_free(&profile->handler_of, NULL);
    void *arrays[] = {profile->ticks.items, profile->handlers.items, profile->called.items,
                      profile->failures.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(NULL, arrays[i]);
    }
}

bool tl_profile_remember(tl_profile *profile, size_t ticks) {
    if (ticks <= profile->ticks.count) {
        return true;
    }
    tl_tick_cost *longer = tl_allocate(NULL, ticks, sizeof *longer);
    if (longer == NULL) {
        return false;
    }
    for (size_t i = 0; i < profile->ticks.count; i++) {
        if (profile->ticks.items[i].ended != 0) {
            longer[profile->ticks.items[i].tick % ticks] = profile->ticks.items[i];
        }
    }
    tl_free(NULL, profile->ticks.items);
    profile->ticks.items = longer;
    profile->ticks.count = profile->ticks.capacity = ticks;
    return true;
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
    for (uint32_t i = 0; i < profile->called.count; i++) {
        tl_handler_cost *handler = &profile->handlers.items[profile->called.items[i]];
        rank(profile->open.dearest,
             (tl_handler_share){profile->called.items[i], handler->time_in_tick});
        profile->open.handlers += handler->time_in_tick;
        handler->time_in_tick = 0;
    }
    profile->called.count = 0;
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
    profile->ticks.items[tick % profile->ticks.count] = profile->open;
    profile->open = (tl_tick_cost){0};
}

const tl_tick_cost *tl_profile_tick(const tl_profile *profile, uint64_t tick) {
    const tl_tick_cost *cost = &profile->ticks.items[tick % profile->ticks.count];
    return cost->tick == tick && cost->ended != 0 ? cost : NULL;
}

void tl_profile_sent(tl_profile *profile, uint64_t tick, uint64_t sending) {
    profile->last_sent = tick;
    profile->sending_time += sending;
    if (tl_profile_tick(profile, tick) != NULL) {
        profile->ticks.items[tick % profile->ticks.count].sending = sending;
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
    index = (uint32_t)TL_MIN(profile->handlers.count, (size_t)TL_PROFILE_HANDLERS - 1);
    bool is_last = index == TL_PROFILE_HANDLERS - 1;
    if (!TL_RESERVE(NULL, &profile->called, (size_t)index + 1) ||
        !TL_EXTEND(NULL, &profile->handlers, (size_t)index + 1) ||
        (!is_last && !tl_table_set(&profile->handler_of, NULL, key, index))) {
        return TL_ABSENT;
    }
    label = is_last ? (tl_label){"other", "other"} : label;
    profile->handlers.items[index].type = label.type;
    copy_text(profile->handlers.items[index].name, sizeof profile->handlers.items[index].name,
              label.name);
    return index;
}

void tl_profile_begin_handler(tl_profile *profile, tl_label label, uint64_t now) {
    profile->handler = find_handler(profile, label);
    profile->handler_began = now;
}

void tl_profile_end_handler(tl_profile *profile, uint64_t now) {
    if (profile->handler == TL_ABSENT) {
        return;
    }
    tl_handler_cost *handler = &profile->handlers.items[profile->handler];
    uint64_t time = TL_MAX(now - profile->handler_began, 1U);
    if (handler->time_in_tick == 0) {
        profile->called.items[profile->called.count++] = profile->handler;
    }
    handler->calls++;
    handler->time += time;
    handler->time_in_tick += time;
    handler->longest = TL_MAX(handler->longest, time);
}

// NULL when memory runs out.
static tl_failure *find_failure(tl_profile *profile, uint64_t likeness) {
    size_t count = profile->failures.count;
    size_t stalest = 0;
    for (size_t i = 0; i < count; i++) {
        tl_failure *known = &profile->failures.items[i];
        if (known->likeness == likeness && known->handler == profile->handler) {
            return known;
        }
        stalest = known->last_tick < profile->failures.items[stalest].last_tick ? i : stalest;
    }
    size_t index = count < TL_PROFILE_FAILURES ? count : stalest;
    if (!TL_EXTEND(NULL, &profile->failures, index + 1)) {
        return NULL;
    }
    profile->failures.items[index] =
        (tl_failure){.likeness = likeness, .handler = profile->handler};
    return &profile->failures.items[index];
}

void tl_profile_failure(tl_profile *profile, uint64_t tick, uint64_t likeness,
                        const char *message) {
    profile->failure_total++;
    tl_failure *failure =
        profile->handler < profile->handlers.count ? find_failure(profile, likeness) : NULL;
    if (failure == NULL) {
        return;
    }
    failure->first_tick = failure->count++ == 0 ? tick : failure->first_tick;
    failure->last_tick = tick;
    copy_text(failure->message, sizeof failure->message, message);
    profile->handlers.items[profile->handler].failures++;
}
