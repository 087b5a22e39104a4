// What an operator can do. Each deed is noted in the journal and the log, and is answered for only
// once the journal has been kept that far.
#include "host/console.h"

#include "base/text.h"
#include "host/address.h"

#include <inttypes.h>
#include <stdarg.h>

static tl_status check_room(tl_console *self, tl_error *error) {
    if (self->waiting_count == TL_MAX_WAITING_ACTIONS) {
        return TL_FAIL(error, TL_FULL, "%d actions wait for the disk", TL_MAX_WAITING_ACTIONS);
    }
    return TL_EXTEND(NULL, &self->actions, TL_LISTED_ACTIONS) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

TL_PRINTF(3) static void note(tl_console *self, const tl_order *order, const char *format, ...) {
    tl_world *world = self->options.world;
    tl_listed_action *listed = &self->actions.items[self->action_count++ % TL_LISTED_ACTIONS];
    char *words = listed->words;
    snprintf(words, sizeof listed->words, "an operator at %.64s ",
             tl_address_of(&order->from).host);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words + strlen(words), sizeof listed->words - strlen(words), format, arguments);
    va_end(arguments);
    tl_text_make_printable(words);
    listed->tick = world->tick;
    tl_bytes bytes = {(const uint8_t *)words, strlen(words)};
    tl_world_enter(world, (tl_journal_entry){.type = TL_ENTRY_NOTE, .bytes = bytes});
    tl_log log = tl_log_branch(self->options.log, NULL); // so that nothing crowds it out
    tl_log_line(&log, "%s", words);
}

static tl_waiting_action *await_disk(tl_console *self, const tl_order *order) {
    tl_waiting_action *waiting = &self->waiting[self->waiting_count++];
    *waiting = (tl_waiting_action){order->line, .tick = self->options.world->tick};
    return waiting;
}

// The body is the reason.
tl_status tl_action_kick(tl_console *console, const tl_order *order, tl_error *error) {
    tl_world *world = console->options.world;
    tl_bytes reason = order->body;
    tl_player player = 0;
    TL_TRY(check_room(console, error));
    TL_TRY(tl_order_whole(order, "player", true, &player, error));
    TL_TRY(tl_world_kick_from_outside(world, player, reason, error));
    note(console, order, "kicked player %" PRIu64 " (%s)%s%.*s", player,
         tl_player_name(world, player), reason.size > 0 ? ": " : "", (int)reason.size,
         (const char *)reason.data);
    (void)await_disk(console, order);
    return TL_OK;
}

tl_status tl_action_reload(tl_console *console, const tl_order *order, tl_error *error) {
    TL_TRY(check_room(console, error));
    if (console->options.reload == NULL) {
        return TL_FAIL(error, TL_REFUSED, "this server has no rules to reload");
    }
    tl_error cause;
    if (tl_console_reload(console, &cause) != TL_OK) {
        note(console, order, "failed to reload the rules: %s", cause.message);
        return TL_FAIL(error, TL_INVALID, "%s", cause.message);
    }
    note(console, order, "reloaded the rules");
    (void)await_disk(console, order);
    return TL_OK;
}

tl_status tl_action_save(tl_console *console, const tl_order *order, tl_error *error) {
    tl_keeper *keeper = console->options.keeper;
    TL_TRY(check_room(console, error));
    if (keeper == NULL) {
        return TL_FAIL(error, TL_REFUSED, "the world is not kept; --data DIR keeps it");
    }
    note(console, order, "asked for a snapshot");
    tl_keeper_ask_for_snapshot(keeper);
    tl_waiting_action *waiting = await_disk(console, order);
    waiting->saves = true;
    waiting->missed = tl_keeper_get_progress(keeper).snapshots_missed;
    return TL_OK;
}

// Returns whether it has been answered.
static bool answer_if_kept(tl_console *self, const tl_waiting_action *action,
                           const tl_keeper_progress *progress) {
    bool saved = progress->snapshot_tick > action->tick;
    if (action->saves && !saved && progress->snapshots_missed > action->missed &&
        !progress->snapshot_under_way) {
        tl_error error;
        tl_error_set(&error, TL_FULL, "no snapshot was made; the log says why");
        tl_order_refuse(self->options.outbox, action->line, &error);
        return true;
    }
    if (progress->kept < action->position || (action->saves && !saved)) {
        return false;
    }
    char json[48];
    snprintf(json, sizeof json, "{\"tick\": %" PRIu64 "}\n",
             action->saves ? progress->snapshot_tick : action->tick);
    tl_bytes body = {(const uint8_t *)json, strlen(json)};
    tl_order_answer(self->options.outbox, action->line, 200, TL_JSON, body);
    return true;
}

void tl_actions_end_tick(tl_console *console, uint64_t position) {
    if (console->waiting_count == 0) {
        return;
    }
    tl_keeper *keeper = console->options.keeper;
    tl_keeper_progress progress =
        keeper != NULL ? tl_keeper_get_progress(keeper) : (tl_keeper_progress){0};
    size_t left = 0;
    for (size_t i = 0; i < console->waiting_count; i++) {
        tl_waiting_action action = console->waiting[i];
        action.position = action.position != 0 ? action.position : position;
        if (!answer_if_kept(console, &action, &progress)) {
            console->waiting[left++] = action;
        }
    }
    console->waiting_count = left;
}
