// Saying where a handler failed, and saying it seldom when it keeps on failing.
#include "script/sandbox.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "world/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LEVELS = 64, // of the stack that are looked at
    MAX_CALLERS = 8,
};

static void append(char *failure, const char *before, const lua_Debug *frame, const char *after) {
    size_t used = strlen(failure);
    snprintf(failure + used, TL_MAX_FAILURE - used, "%s%s:%d%s", before, frame->short_src,
             frame->currentline, after);
}

// Moves `frame` out to the next line of script. A function that calls itself counts once.
static bool find_caller(lua_State *lua, int *level, lua_Debug *frame) {
    lua_Debug caller;
    while (*level < MAX_LEVELS && lua_getstack(lua, (*level)++, &caller)) {
        lua_getinfo(lua, "Sl", &caller);
        if (caller.currentline > 0 &&
            (caller.currentline != frame->currentline || caller.source != frame->source)) {
            *frame = caller;
            return true;
        }
    }
    return false;
}

static bool starts_with_place(const char *message) {
    const char *ending = strstr(message, ".lua:");
    return ending != NULL && ending - message < LUA_IDSIZE && ending[5] >= '1' && ending[5] <= '9';
}

// This takes no memory from Lua, which may have none left.
void tl_script_note_failure(lua_State *lua, const char *message) {
    char *failure = tl_script_game(lua)->failure;
    failure[0] = '\0';
    int level = 0;
    lua_Debug frame = {0};
    if (find_caller(lua, &level, &frame) && !starts_with_place(message) &&
        strncmp(message, frame.short_src, strlen(frame.short_src)) != 0) {
        append(failure, "", &frame, ": ");
    }
    size_t used = strlen(failure);
    snprintf(failure + used, TL_MAX_FAILURE / 2, "%s", message);
    for (int i = 0; i < MAX_CALLERS && find_caller(lua, &level, &frame); i++) {
        append(failure, i == 0 ? "; called from " : ", ", &frame, "");
    }
}

int tl_script_note_error(lua_State *lua) {
    tl_game *game = tl_script_game(lua);
    if (!game->budget.stopped && lua_touserdata(lua, 1) != &game->refusal) {
        tl_script_note_failure(lua, tl_script_push_text(lua, 1));
    }
    return 1;
}

// Failures are alike if they differ only in numbers such as ids. Line numbers do count.
static uint64_t likeness(const char *failure) {
    uint64_t hash = 0;
    bool in_line_number = false;
    for (const char *at = failure; *at != '\0'; at++) {
        bool digit = *at >= '0' && *at <= '9';
        in_line_number = *at == ':' || (in_line_number && digit);
        if (!digit || in_line_number) {
            hash = tl_hash_word(hash, (uint8_t)*at);
        }
    }
    return hash;
}

static uint64_t count_repeat(tl_game *game, uint64_t key) {
    tl_repeat *oldest = game->repeats;
    for (tl_repeat *known = oldest; known < game->repeats + TL_COUNT_OF(game->repeats); known++) {
        if (known->key == key) {
            known->last = game->failures;
            return ++known->count;
        }
        oldest = known->last < oldest->last ? known : oldest;
    }
    *oldest = (tl_repeat){.key = key, .count = 1, .last = game->failures};
    return 1;
}

void tl_script_log_failure(tl_game *game) {
    if (game->failures++ == 0) {
        memcpy(game->first_failure, game->failure, TL_MAX_FAILURE);
    }
    uint64_t key = likeness(game->failure);
    if (game->world != NULL && game->world->observer.failure != NULL) {
        game->world->observer.failure(game->world->observer.context, key, game->failure);
    }
    uint64_t count = count_repeat(game, key);
    uint64_t leading = count;
    while (leading % 10 == 0) {
        leading /= 10;
    }
    if (count == 1) {
        tl_script_log_error(game, game->failure);
    } else if (leading == 1) {
        char line[TL_MAX_FAILURE + 48];
        snprintf(line, sizeof line, "%s (%" PRIu64 " times so far)", game->failure, count);
        tl_script_log_error(game, line);
    }
}
