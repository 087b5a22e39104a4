// Players: who is present, who may come back, and where each sees from.
#include "world/world.h"

#include "base/error.h"
#include "base/sort.h"
#include "base/text.h"
#include "world/showing.h"

#include <math.h>
#include <stdlib.h>

tl_member *tl_world_member(const tl_world *world, tl_player player) {
    uint32_t index = tl_table_get(&world->member_of, player);
    return index != TL_ABSENT ? &world->members.items[index] : NULL;
}

tl_status tl_world_require_member(const tl_world *world, tl_player player, tl_member **member,
                                  tl_error *error) {
    *member = tl_world_member(world, player);
    if (*member == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "player %llu is not present",
                       (unsigned long long)player);
    }
    return TL_OK;
}

void tl_world_run_player_rule(tl_world *world, void (*rule)(void *, tl_world *, tl_player),
                              tl_player player) {
    if (rule != NULL) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rule(world->rules.context, world, player);
        tl_world_end_rule(world, savepoint);
    }
}

// ---- Joining and leaving

tl_member *tl_world_account(const tl_world *world, uint64_t account) {
    uint32_t index = tl_table_get(&world->account_of, account);
    if (index == TL_ABSENT) {
        return NULL;
    }
    tl_member *present = tl_world_member(world, world->accounts.items[index].id);
    return present != NULL ? present : &world->accounts.items[index];
}

tl_status tl_member_refuse(const tl_world *world, const tl_member *member, tl_error *error) {
    const char *what = tl_member_is_banned(world, member) ? "banned" : "kicked";
    return TL_FAIL(error, TL_REFUSED, "%s%s%s", what, member->reason[0] != '\0' ? ": " : "",
                   member->reason);
}

static tl_status new_member(tl_world *world, uint64_t account, tl_member *member, tl_error *error) {
    *member = (tl_member){.id = world->last_player + 1, .account = account};
    TL_TRY(tl_world_radius(world, world->schema->settings.view_radius, &member->radius, error));
    if (account != 0) {
        size_t index = world->accounts.count;
        if (!TL_RESERVE(world->allocator, &world->accounts, index + 1) ||
            !tl_table_set(&world->account_of, world->allocator, account, (uint32_t)index)) {
            return TL_OUT_OF_MEMORY(error);
        }
        world->accounts.items[world->accounts.count++] = *member;
    }
    world->last_player = member->id;
    return TL_OK;
}

static tl_status admit(const tl_world *world, uint64_t account, const char *name, tl_error *error) {
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot make a player join");
    }
    TL_TRY(tl_text_check(name, "a player's name", TL_MAX_PLAYER_NAME, error));
    const tl_member *known = tl_world_account(world, account);
    if (known != NULL && tl_member_is_banned(world, known)) {
        return tl_member_refuse(world, known, error);
    }
    if (known != NULL && tl_world_member(world, known->id) != NULL) {
        return TL_FAIL(error, TL_REFUSED, "the account's player is present already");
    }
    return world->scene != NULL ? world->scene_hooks->admit(world, account, error) : TL_OK;
}

tl_status tl_world_add_member(tl_world *world, uint64_t account, const char *name,
                              tl_error *error) {
    const tl_member *known = tl_world_account(world, account);
    size_t index = world->members.count;
    if (!TL_RESERVE(world->allocator, &world->members, index + 1) ||
        !tl_table_reserve(&world->member_of, world->allocator, index + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_member *member = &world->members.items[index];
    if (known != NULL) {
        *member = *known;
    } else {
        TL_TRY(new_member(world, account, member, error));
    }
    memcpy(member->name, name, strlen(name) + 1);
    member->kicked = false;
    (void)tl_table_set(&world->member_of, world->allocator, member->id, (uint32_t)index);
    world->members.count++;
    return TL_OK;
}

static tl_player join(tl_world *world, uint64_t account, const char *name, tl_error *error) {
    name = name != NULL ? name : "guest";
    if (admit(world, account, name, error) != TL_OK ||
        tl_world_add_member(world, account, name, error) != TL_OK) {
        return 0;
    }
    const tl_member *member = &world->members.items[world->members.count - 1];
    tl_player player = member->id;
    tl_bytes given = {(const uint8_t *)member->name, strlen(member->name)};
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_JOIN, .word = account, .bytes = given});
    tl_world_run_player_rule(world, world->rules.join, player);
    return player;
}

tl_player tl_player_join(tl_world *world, const char *name, tl_error *error) {
    return join(world, 0, name, error);
}

tl_player tl_player_log_in(tl_world *world, uint64_t account, const char *name, tl_error *error) {
    if (account == 0) {
        tl_error_set(error, TL_INVALID, "an account is any number but zero");
        return 0;
    }
    return join(world, account, name, error);
}

void tl_world_remove_member(tl_world *world, tl_member *member) {
    tl_player player = member->id;
    tl_queue_forget(world->queue, player);
    if (member->account != 0) {
        world->accounts.items[tl_table_get(&world->account_of, member->account)] = *member;
    } else {
        tl_data_forget(world, (tl_holder){TL_HELD_BY_PLAYER, player});
        tl_showing_forget(world, (tl_holder){TL_HELD_BY_PLAYER, player});
    }
    *member = world->members.items[--world->members.count];
    uint32_t index = (uint32_t)(member - world->members.items);
    (void)tl_table_set(&world->member_of, world->allocator, member->id, index);
    tl_table_remove(&world->member_of, player);
}

static void leave(tl_world *world, tl_member *member) {
    tl_world_run_player_rule(world, world->rules.leave, member->id);
    tl_world_remove_member(world, member);
}

tl_status tl_player_leave(tl_world *world, tl_player player, tl_error *error) {
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot make a player leave");
    }
    tl_member *member = NULL;
    TL_TRY(tl_world_require_member(world, player, &member, error));
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_LEAVE, .player = player});
    leave(world, member);
    return TL_OK;
}

tl_status tl_world_begin_session(tl_world *world, tl_player player, uint64_t session,
                                 tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(tl_world_require_member(world, player, &member, error));
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_SESSION, player, .word = session});
    tl_queue_forget(world->queue, player);
    member->session = session;
    return TL_OK;
}

// A leave rule may kick another, who has been passed already. With no memory to note why a player
// left, it still leaves.
void tl_world_dismiss(tl_world *world) {
    while (world->has_kicks) {
        world->has_kicks = false;
        for (size_t i = world->members.count; i > 0; i--) {
            tl_member *member = &world->members.items[i - 1];
            if (member->kicked) {
                (void)TL_PUSH(world->allocator, &world->dismissed, *member);
                leave(world, member);
            }
        }
    }
}

// ---- Reading and changing

// A player who is present, or else who has an account.
static tl_member *find_anywhere(const tl_world *world, tl_player player) {
    tl_member *present = tl_world_member(world, player);
    if (present != NULL || world->accounts.count == 0) {
        return present;
    }
    return bsearch(&player, world->accounts.items, world->accounts.count, sizeof(tl_member),
                   tl_compare_keys);
}

uint64_t tl_player_account(const tl_world *world, tl_player player) {
    const tl_member *member = find_anywhere(world, player);
    return member != NULL ? member->account : 0;
}

const char *tl_player_name(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL ? member->name : NULL;
}

tl_entity tl_player_avatar(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL && tl_entity_exists(world, member->avatar) ? member->avatar : 0;
}

static void restore_member(tl_world *world, const void *note) {
    const tl_member *before = note;
    *find_anywhere(world, before->id) = *before;
}

static tl_status note_member(tl_world *world, const tl_member *member, tl_error *error) {
    static const tl_undo_action changing = {restore_member, NULL};
    if (!tl_undo_reserve(world, sizeof *member)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_world_touch(world, TL_SUBJECT_PLAYER, member->id);
    tl_undo_push(world, &changing, member, sizeof *member);
    return TL_OK;
}

// Finds a member that is about to be changed.
static tl_status open_member(tl_world *world, tl_player player, tl_member **member,
                             tl_error *error) {
    TL_TRY(tl_world_require_member(world, player, member, error));
    return note_member(world, *member, error);
}

static tl_status send_away(tl_world *world, tl_member *member, const char *reason,
                           tl_error *error) {
    reason = reason != NULL ? reason : "";
    TL_TRY(tl_text_check(reason, "a reason", TL_MAX_REASON, error));
    TL_TRY(note_member(world, member, error));
    memcpy(member->reason, reason, strlen(reason) + 1);
    member->kicked = true;
    world->has_kicks = true;
    return TL_OK;
}

tl_status tl_player_kick(tl_world *world, tl_player player, const char *reason, tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(tl_world_require_member(world, player, &member, error));
    return send_away(world, member, reason, error);
}

tl_status tl_world_kick_from_outside(tl_world *world, tl_player player, tl_bytes reason,
                                     tl_error *error) {
    char text[TL_MAX_REASON + 1] = "";
    if (reason.size > TL_MAX_REASON || !tl_text_is_valid((const char *)reason.data, reason.size)) {
        return TL_FAIL(error, TL_INVALID, "a reason is UTF-8 of at most %d bytes", TL_MAX_REASON);
    }
    if (reason.size > 0) {
        memcpy(text, reason.data, reason.size);
    }
    TL_TRY(tl_player_kick(world, player, text, error));
    tl_world_enter(world, (tl_journal_entry){TL_ENTRY_KICK, player, .bytes = reason});
    return TL_OK;
}

tl_status tl_player_ban(tl_world *world, tl_player player, double seconds, const char *reason,
                        tl_error *error) {
    tl_member *member = find_anywhere(world, player);
    if (member == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "player %llu is not present, and has no account",
                       (unsigned long long)player);
    }
    if (!(seconds >= 0)) {
        return TL_FAIL(error, TL_RANGE, "a ban lasts zero seconds or more, not %g", seconds);
    }
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status =
        seconds > 0 ? send_away(world, member, reason, error) : note_member(world, member, error);
    if (status == TL_OK && world->scene != NULL && member->account != 0) {
        status = world->scene_hooks->ban(world, member->account, seconds, member->reason, error);
    }
    TL_TRY(tl_undo_end(world, savepoint, status));
    double ticks = ceil(seconds * world->schema->settings.tick_rate);
    member->banned_until = ticks < 0x1p62 ? world->tick + (uint64_t)ticks : UINT64_MAX;
    return TL_OK;
}

tl_status tl_player_set_avatar(tl_world *world, tl_player player, tl_entity avatar,
                               tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    if (avatar != 0 && !tl_entity_exists(world, avatar)) {
        return TL_FAIL(error, TL_NOT_FOUND, "the avatar does not exist, or was removed");
    }
    member->avatar = avatar;
    return TL_OK;
}

tl_status tl_player_look_from(tl_world *world, tl_player player, tl_plane plane, double x, double y,
                              tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    TL_TRY(tl_world_spot(world, plane, x, y, &member->lookout, error));
    member->has_lookout = true;
    return TL_OK;
}

double tl_player_view_radius(const tl_world *world, tl_player player) {
    const tl_member *member = tl_world_member(world, player);
    return member != NULL ? tl_dequantise(world->schema->scale, member->radius) : 0;
}

tl_status tl_player_set_view_radius(tl_world *world, tl_player player, double radius,
                                    tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(open_member(world, player, &member, error));
    return tl_world_radius(world, radius, &member->radius, error);
}

bool tl_member_eye(const tl_world *world, const tl_member *member, tl_spot *eye) {
    const tl_record *avatar = tl_world_record(world, member->avatar);
    *eye = avatar != NULL ? tl_record_spot(avatar) : member->lookout;
    return avatar != NULL || member->has_lookout;
}
