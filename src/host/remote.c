#include "host/remote.h"

#include "base/text.h"
#include "world/step.h"
#include "world/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// ---- Orders

// What follows "control/", or NULL if the order is for another.
static const char *operand_of(const char *order, const char *control) {
    size_t size = strlen(control);
    return strncmp(order, control, size) == 0 && order[size] == '/' ? order + size + 1 : NULL;
}

// Of at most 18 digits, so that any fits.
static tl_status read_whole(const char *text, bool may_be_negative, int64_t *number,
                            tl_error *error) {
    const char *digits = text + (may_be_negative && text[0] == '-');
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > 18 || digits[count] != '\0') {
        return TL_FAIL(error, TL_INVALID, "expected a whole number%s, of at most 18 digits",
                       may_be_negative ? "" : " from 0 up");
    }
    *number = strtoll(text, NULL, 10);
    return TL_OK;
}

static tl_status set_speed(tl_theatre *theatre, const char *text, tl_error *error) {
    char *end = NULL;
    double speed = strtod(text, &end);
    if (end == text || *end != '\0') {
        return TL_FAIL(error, TL_INVALID, "expected a number, such as 0.25 or 4");
    }
    return tl_theatre_set_speed(theatre, speed, error);
}

tl_status tl_remote_obey(tl_remote *remote, const char *order, tl_error *error) {
    tl_theatre *theatre = remote->theatre;
    const char *speed = operand_of(order, "speed");
    const char *tick = operand_of(order, "seek");
    const char *ticks = operand_of(order, "step");
    const char *player = operand_of(order, "follow");
    int64_t number = 0;
    if (strcmp(order, "play") == 0) {
        tl_theatre_play(theatre);
    } else if (strcmp(order, "pause") == 0) {
        tl_theatre_pause(theatre);
    } else if (speed != NULL) {
        TL_TRY(set_speed(theatre, speed, error));
    } else if (tick != NULL) {
        TL_TRY(read_whole(tick, false, &number, error));
        TL_TRY(tl_theatre_seek(theatre, (uint64_t)number, error));
    } else if (ticks != NULL) {
        TL_TRY(read_whole(ticks, true, &number, error));
        tl_theatre_step(theatre, number);
    } else if (player != NULL) {
        TL_TRY(read_whole(player, false, &number, error));
        tl_theatre_follow(theatre, (tl_player)number);
    } else if (strcmp(order, TL_REMOTE_STATE) != 0) {
        return TL_FAIL(error, TL_NOT_FOUND,
                       "the controls are play, pause, speed/X, seek/TICK, step/TICKS and "
                       "follow/PLAYER");
    }
    return TL_OK;
}

// ---- The state

static void print_text(tl_printer *json, const char *text) {
    char printable[sizeof(tl_error)];
    (void)snprintf(printable, sizeof printable, "%s", text);
    tl_text_make_printable(printable);
    tl_print(json, "\"");
    for (const char *at = printable; *at != '\0'; at++) {
        tl_print(json, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    tl_print(json, "\"");
}

static void print_optional(tl_printer *json, const char *key, bool given, uint64_t number) {
    if (given) {
        tl_print(json, ", \"%s\": %" PRIu64, key, number);
    } else {
        tl_print(json, ", \"%s\": null", key);
    }
}

// The one who is followed is listed, however many there are.
static void print_players(tl_printer *json, const tl_world *world, tl_player followed) {
    size_t present = world != NULL ? world->members.count : 0;
    const char *separator = "";
    tl_print(json, ", \"present\": %zu, \"players\": [", present);
    for (size_t i = 0; i < present; i++) {
        const tl_member *member = &world->members.items[i];
        if (i < TL_MAX_LISTED_PLAYERS || member->id == followed) {
            tl_print(json, "%s{\"id\": %" PRIu64 ", \"name\": ", separator, member->id);
            print_text(json, member->name);
            tl_print(json, "}");
            separator = ", ";
        }
    }
    tl_print(json, "]");
}

tl_bytes tl_remote_describe(tl_remote *remote) {
    const tl_theatre_state *state = tl_theatre_get_state(remote->theatre);
    const tl_settings *settings = &tl_theatre_world(remote->theatre)->schema->settings;
    tl_printer json = {remote->state, sizeof remote->state, 0};
    tl_print(&json, "{\"game\": ");
    print_text(&json, settings->name);
    tl_print(&json, ", \"tick_rate\": %d, \"first_tick\": %" PRIu64 ", \"last_tick\": %" PRIu64,
             settings->tick_rate, state->first_tick, state->last_tick);
    tl_print(&json, ", \"tick\": %" PRIu64 ", \"playing\": %s, \"speed\": %.14g", state->tick,
             state->playing ? "true" : "false", state->speed);
    print_optional(&json, "seeking", state->seeking, state->goal);
    print_optional(&json, "chosen", state->chosen != 0, state->chosen);
    print_optional(&json, "followed", state->followed != 0, state->followed);
    print_optional(&json, "first_mismatch", state->first_mismatch != 0, state->first_mismatch);
    tl_print(&json, ", \"trouble\": ");
    if (state->trouble.status != TL_OK) {
        print_text(&json, state->trouble.message);
    } else {
        tl_print(&json, "null");
    }
    print_players(&json, tl_theatre_recorded_world(remote->theatre), state->followed);
    tl_print(&json, "}\n");
    return (tl_bytes){(const uint8_t *)remote->state, TL_MIN(json.length, json.capacity - 1)};
}
