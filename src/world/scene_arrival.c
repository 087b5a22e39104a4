// A move, as its destination sees it. scene_move.c has the whole exchange.
#include "world/scene_parts.h"

// ---- Passages

// A player that is returned arrives, and may be told why.
tl_status tl_passage_reserve(tl_world *world, tl_error *error) {
    return TL_RESERVE(world->allocator, &world->passages, world->passages.count + 2)
               ? TL_OK
               : TL_OUT_OF_MEMORY(error);
}

void tl_passage_note(tl_world *world, tl_passage_tag what, uint64_t account, const char *scene,
                     const char *reason) {
    const tl_member *member = tl_world_account(world, account);
    tl_passage *passage = &world->passages.items[world->passages.count++];
    *passage = (tl_passage){what, account, .player = member != NULL ? member->id : 0};
    memcpy(passage->scene, scene, strlen(scene) + 1);
    tl_reason_copy(passage->reason, reason);
}

// One who is absent arrives and leaves at once, so that the rules can put its entities in place.
void tl_arrival_announce(tl_world *world, uint64_t account, tl_passing passing, const char *from) {
    const tl_scene_rules *rules = &world->scene->rules;
    tl_player player = tl_world_account(world, account)->id;
    tl_scene_cross(world, (tl_crossing){TL_CROSSING_ARRIVAL, from, .player = player});
    if (passing == TL_PASSING_WISHED) {
        tl_world_run_player_rule(world, world->rules.join, player);
    } else if (rules->arrive != NULL) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rules->arrive(rules->context, world, player, from);
        tl_world_end_rule(world, savepoint);
    }
    if (passing == TL_PASSING_ABSENT) {
        tl_world_run_player_rule(world, world->rules.leave, player);
        tl_world_remove_member(world, tl_world_member(world, player));
    } else {
        tl_passage_note(world, TL_PASSAGE_ARRIVED, account, from, "");
    }
}

// ---- Seats

// Or their count. An account may have several, if it has asked again before one was cancelled.
static size_t find_seat(const tl_scene *scene, const tl_missive *letter) {
    for (size_t at = TL_KEYED_POSITION(&scene->seats, letter->account);
         at < scene->seats.count && scene->seats.items[at].account == letter->account; at++) {
        if (scene->seats.items[at].ticket == letter->ticket) {
            return at;
        }
    }
    return scene->seats.count;
}

static void free_seat(tl_scene *scene, const tl_missive *letter) {
    size_t at = find_seat(scene, letter);
    if (at < scene->seats.count) {
        TL_REMOVE_AT(&scene->seats, at);
    }
}

// Or NULL.
static const char *reason_to_deny(const tl_world *world, const tl_missive *ask) {
    const tl_scene *scene = world->scene;
    if (ask->passing == TL_PASSING_WISHED && !scene->type.is_public && !tl_scene_is_main(scene)) {
        return "the scene is not public";
    }
    if (ask->name[0] != '\0' && strcmp(ask->name, scene->type.name) != 0) {
        return "the scene is of another type";
    }
    if (scene->closing) {
        return "the scene is closing";
    }
    return tl_scene_is_full(world) ? "the scene is full" : NULL;
}

static tl_status answer(tl_world *world, const char *from, const tl_missive *ask, tl_error *error) {
    tl_scene *scene = world->scene;
    tl_missive letter = {TL_MISSIVE_DENY, ask->account, .move = ask->move};
    const char *reason = reason_to_deny(world, ask);
    if (reason != NULL) {
        tl_reason_copy(letter.reason, reason);
        return tl_scene_post(world, from, &letter, error);
    }
    if (!TL_RESERVE(world->allocator, &scene->seats, scene->seats.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    letter.type = TL_MISSIVE_GRANT;
    letter.ticket = tl_scene_new_id(scene);
    TL_TRY(tl_scene_post(world, from, &letter, error));
    size_t at = TL_KEYED_POSITION(&scene->seats, ask->account);
    TL_INSERT_AT(&scene->seats, at, ((tl_seat){ask->account, letter.ticket}));
    return TL_OK;
}

// ---- Landing

// Main takes an account that it has never heard of for its own, but has nothing of it to lose.
static bool lives_here(const tl_world *world, uint64_t account) {
    const tl_move *move = tl_move_find(world->scene, account);
    return (move != NULL && move->stage != TL_MOVE_SENT) ||
           (tl_address_is_here(world->scene, account) && tl_world_account(world, account) != NULL);
}

static tl_status post_good_news(tl_world *world, const char *from, const tl_missive *travel,
                                tl_error *error) {
    tl_missive landed = {TL_MISSIVE_LANDED, travel->account, .move = travel->move};
    tl_missive notice = {TL_MISSIVE_NOTICE, travel->account, .count = travel->count,
                         .scene = world->scene->name};
    TL_TRY(tl_scene_post(world, from, &landed, error));
    bool main_knows = tl_scene_is_main(world->scene) || strcmp(from, TL_MAIN_SCENE) == 0;
    return main_knows ? TL_OK : tl_scene_post(world, TL_MAIN_SCENE, &notice, error);
}

// A repeat finds no seat. Its RETURN then follows the LANDED of the first, and is ignored.
static tl_status let_in(tl_world *world, const char *from, const tl_missive *travel,
                        tl_error *error) {
    if (find_seat(world->scene, travel) == world->scene->seats.count) {
        return TL_FAIL(error, TL_NOT_FOUND, "the scene has kept no seat");
    }
    if (lives_here(world, travel->account)) {
        return TL_FAIL(error, TL_REFUSED, "the account lives in that scene already");
    }
    TL_TRY(tl_address_reserve(world, error));
    TL_TRY(tl_passage_reserve(world, error));
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = post_good_news(world, from, travel, error);
    if (status == TL_OK) {
        status = tl_baggage_unpack(world, travel->account, travel->bytes, false, error);
    }
    return tl_undo_end(world, savepoint, status);
}

// The first to land in a scene that a wish made pays for it.
static tl_address address_on_landing(const tl_world *world, const tl_missive *travel) {
    const tl_scene *scene = world->scene;
    bool has_made = scene->by_client && scene->addresses.count == 0;
    double debt = TL_MIN(travel->seconds, TL_MOST_MAKINGS * TL_MAKING_SECONDS) +
                  (has_made ? TL_MAKING_SECONDS : 0);
    uint64_t ticks = (uint64_t)(debt * (double)tl_scene_ticks(world, 1));
    return (tl_address){travel->account, travel->count, scene->name,
                        .rested_at = world->tick + ticks};
}

static tl_status land(tl_world *world, const char *from, const tl_missive *travel,
                      tl_error *error) {
    tl_scene *scene = world->scene;
    tl_scene_cross(world, (tl_crossing){TL_CROSSING_ARRIVAL, .scene = from});
    tl_error cause;
    tl_status status = let_in(world, from, travel, &cause);
    if (status == TL_NO_MEMORY) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (status != TL_OK) {
        tl_missive letter = {TL_MISSIVE_RETURN, travel->account, .move = travel->move};
        tl_reason_copy(letter.reason, cause.message);
        TL_TRY(tl_scene_post(world, from, &letter, error));
        free_seat(scene, travel);
        return TL_OK;
    }
    free_seat(scene, travel);
    if (tl_move_find(scene, travel->account) != NULL) { // it is back before word of its landing
        tl_move_end(world, travel->account);
    }
    tl_address_set(world, address_on_landing(world, travel));
    tl_arrival_announce(world, travel->account, travel->passing, from);
    return TL_OK;
}

static tl_status note_address(tl_world *world, tl_address news, tl_error *error) {
    const tl_scene *scene = world->scene;
    const tl_address *known = tl_address_find(scene, news.account);
    if (known != NULL && known->moves < news.moves && !tl_address_is_here(scene, news.account) &&
        strcmp(news.scene.text, scene->name.text) != 0) {
        TL_TRY(tl_address_reserve(world, error));
        tl_address_set(world, news);
    }
    return TL_OK;
}

tl_status tl_arrival_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                          tl_error *error) {
    switch (letter->type) {
    case TL_MISSIVE_ASK:
        return answer(world, incoming->scene.text, letter, error);
    case TL_MISSIVE_TRAVEL:
        return land(world, incoming->scene.text, letter, error);
    case TL_MISSIVE_NOTICE:
        return note_address(
            world, (tl_address){letter->account, letter->count, .scene = letter->scene}, error);
    case TL_MISSIVE_GRANT:
    case TL_MISSIVE_CANCEL:
        free_seat(world->scene, letter);
        return TL_OK;
    default:
        return TL_OK;
    }
}
