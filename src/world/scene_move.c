// A move, as its source sees it.
//
//   source                                destination
//   ASK        ------------------------>  keeps a seat
//              <------------------------  GRANT, or DENY
//   TRAVEL, or CANCEL  ---------------->  unpacks the baggage, and tells main
//              <------------------------  LANDED, or RETURN
//   tells main
//
// The player is untouched until the GRANT. From then until LANDED the source keeps its baggage.
#include "world/scene_parts.h"

#include "base/text.h"

enum {
    MOST_EVICTIONS = 256, // under way at once
    EVICT_AGAIN_SECONDS = 5,
};

tl_move *tl_move_find(const tl_scene *scene, uint64_t account) {
    size_t at = TL_KEYED_POSITION(&scene->moves, account);
    bool found = at < scene->moves.count && scene->moves.items[at].account == account;
    return found ? &scene->moves.items[at] : NULL;
}

void tl_move_end(tl_world *world, uint64_t account) {
    tl_scene *scene = world->scene;
    size_t at = TL_KEYED_POSITION(&scene->moves, account);
    tl_blob_release(&world->pool, scene->moves.items[at].bytes);
    TL_REMOVE_AT(&scene->moves, at);
}

// Or NULL.
static tl_member *present_member(const tl_world *world, uint64_t account) {
    const tl_member *member = tl_world_account(world, account);
    return member != NULL ? tl_world_member(world, member->id) : NULL;
}

// ---- Asking

static void undo_move(tl_world *world, const void *note) {
    tl_move_end(world, *(const uint64_t *)note);
    world->scene->counter--;
}

static tl_status add_move(tl_world *world, tl_move *move, const tl_move_options *options,
                          tl_error *error) {
    static const tl_undo_action asking = {undo_move, NULL};
    tl_scene *scene = world->scene;
    if (!TL_RESERVE(world->allocator, &scene->moves, scene->moves.count + 1) ||
        !tl_undo_reserve(world, sizeof move->account)) {
        return TL_OUT_OF_MEMORY(error);
    }
    move->chooses = options->entities != NULL;
    if (move->chooses && options->entity_count > 0) {
        size_t size = options->entity_count * sizeof(tl_entity);
        move->bytes = tl_blob_create(&world->pool, options->entities, size);
        if (move->bytes == NULL) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    move->id = tl_scene_new_id(scene);
    move->due = world->tick + tl_scene_ticks(world, TL_MOVE_PATIENCE);
    size_t at = TL_KEYED_POSITION(&scene->moves, move->account);
    TL_INSERT_AT(&scene->moves, at, *move);
    tl_undo_push(world, &asking, &move->account, sizeof move->account);
    return TL_OK;
}

static tl_status ask(tl_world *world, tl_move move, const tl_move_options *options,
                     tl_error *error) {
    bool wished = move.cause == TL_MOVE_WISHED;
    move.passing = wished ? TL_PASSING_WISHED : TL_PASSING_PRESENT;
    tl_missive letter = {TL_MISSIVE_ASK, move.account, .passing = move.passing};
    tl_writer charter = {.allocator = world->allocator};
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = add_move(world, &move, options, error);
    if (status == TL_OK && options->type != NULL && options->type[0] != '\0') {
        status =
            tl_scene_charter(world, options->type, options->data, wished, &charter, &letter, error);
    }
    if (status == TL_OK) {
        letter.move = move.id;
        status = tl_scene_post(world, move.to.text, &letter, error);
    }
    tl_writer_free(&charter);
    return tl_undo_end(world, savepoint, status);
}

static tl_status check_move(tl_world *world, uint64_t account, const char *to, tl_error *error) {
    TL_TRY(tl_scene_check_name(to, error));
    TL_TRY(tl_scene_provide(world, error));
    if (strcmp(to, world->scene->name.text) == 0) {
        return TL_FAIL(error, TL_INVALID, "the player is in the scene \"%s\" already", to);
    }
    if (account == 0) {
        return TL_FAIL(error, TL_REFUSED, "a player with no account cannot change scene");
    }
    if (tl_move_find(world->scene, account) != NULL) {
        return TL_FAIL(error, TL_STALE, "the player is on its way to another scene already");
    }
    return tl_scene_check_backlog(world->scene, error);
}

static tl_status check_chosen(const tl_world *world, tl_player player,
                              const tl_move_options *options, tl_error *error) {
    const tl_scene_rules *rules = &world->scene->rules;
    if (options->entity_count > TL_MAX_BAGGAGE / sizeof(tl_entity)) {
        return TL_FAIL(error, TL_FULL, "%zu entities cannot fit in a player's baggage",
                       options->entity_count);
    }
    for (size_t i = 0; options->entities != NULL && i < options->entity_count; i++) {
        TL_TRY(tl_world_check_entity(world, options->entities[i], error));
        const tl_record *record = tl_world_record(world, options->entities[i]);
        const char *kind = tl_world_plan(world, record->kind)->shape.name;
        if (record->owner != 0 && record->owner != player) {
            return TL_FAIL(error, TL_REFUSED, "this %s is another player's", kind);
        }
        if (rules->is_stationary != NULL && rules->is_stationary(rules->context, record->kind)) {
            return TL_FAIL(error, TL_REFUSED, "a %s never leaves its scene", kind);
        }
    }
    return TL_OK;
}

tl_status tl_player_move(tl_world *world, tl_player player, const char *scene,
                         const tl_move_options *options, tl_error *error) {
    tl_move_options given = options != NULL ? *options : (tl_move_options){0};
    tl_member *member = NULL;
    TL_TRY(tl_world_require_member(world, player, &member, error));
    TL_TRY(check_move(world, member->account, scene, error));
    TL_TRY(check_chosen(world, player, &given, error));
    return ask(world, (tl_move){member->account, .to = tl_scene_name_of(scene)}, &given, error);
}

// ---- Wishes. The journal has one as three texts: the player's name, the scene, and the type.

// In seconds, for the scenes that it has made.
static double debt_of(const tl_world *world, uint64_t account) {
    const tl_address *address = tl_address_find(world->scene, account);
    uint64_t rested_at = address != NULL ? TL_MAX(address->rested_at, world->tick) : world->tick;
    return (double)(rested_at - world->tick) / (double)tl_scene_ticks(world, 1);
}

// Here, so that no host begins a scene only for that to refuse.
static tl_status check_making(const tl_world *world, uint64_t account, const char *type,
                              tl_error *error) {
    TL_TRY(tl_check_name(type, error));
    TL_TRY(tl_scene_check_public(world->scene, type, error));
    double wait = debt_of(world, account) - (TL_MOST_MAKINGS - 1) * TL_MAKING_SECONDS;
    if (wait > 0) {
        return TL_FAIL(error, TL_REFUSED, "you have made too many scenes: try again in %.0f s",
                       ceil(wait));
    }
    return TL_OK;
}

static tl_status check_wish(tl_world *world, uint64_t account, const char *to, const char *type,
                            tl_error *error) {
    if (world->undo.depth > 0) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot wish: it moves the player");
    }
    TL_TRY(check_move(world, account, to, error));
    const tl_scene *scene = world->scene;
    const tl_member *member = tl_world_account(world, account);
    if (scene->rules.type_count == 0 && tl_scene_is_main(scene)) {
        return TL_FAIL(error, TL_NOT_FOUND, "this game has no scene but main");
    }
    if (!tl_address_is_here(scene, account)) {
        return TL_FAIL(error, TL_REFUSED, "the account lives in another scene");
    }
    if (member != NULL && tl_member_is_banned(world, member)) {
        return tl_member_refuse(world, member, error);
    }
    if (!scene->type.is_public && !tl_scene_is_main(scene)) {
        return TL_FAIL(error, TL_REFUSED, "only the game can move a player out of this scene");
    }
    bool may_make = type != NULL && type[0] != '\0' && strcmp(to, TL_MAIN_SCENE) != 0;
    return may_make ? check_making(world, account, type, error) : TL_OK;
}

tl_status tl_scene_wish(tl_world *world, uint64_t account, const char *player_name,
                        const char *scene, const char *type, tl_error *error) {
    player_name = player_name != NULL ? player_name : "guest";
    TL_TRY(tl_text_check(player_name, "a player's name", TL_MAX_PLAYER_NAME, error));
    TL_TRY(check_wish(world, account, scene, type, error));
    tl_move move = {account, .cause = TL_MOVE_WISHED, .to = tl_scene_name_of(scene)};
    memcpy(move.name, player_name, strlen(player_name) + 1);
    TL_TRY(ask(world, move, &(tl_move_options){.type = type}, error));

    uint8_t room[TL_MAX_PLAYER_NAME + TL_MAX_SCENE_NAME + TL_MAX_NAME + 16] = {0};
    tl_writer wish = {room, .capacity = sizeof room};
    tl_write_text(&wish, player_name);
    tl_write_text(&wish, scene);
    tl_write_text(&wish, type != NULL ? type : "");
    tl_world_enter(
        world, (tl_journal_entry){TL_ENTRY_WISH, .word = account, .bytes = tl_writer_bytes(&wish)});
    return TL_OK;
}

bool tl_wish_read(tl_bytes bytes, tl_wish *wish) {
    tl_reader reader = {.bytes = bytes};
    tl_read_text(&reader, wish->player_name, TL_MAX_PLAYER_NAME);
    wish->scene = tl_read_scene_name(&reader);
    tl_read_text(&reader, wish->type, TL_MAX_NAME);
    return tl_expect_end(&reader);
}

tl_status tl_scene_wish_again(tl_world *world, uint64_t account, tl_bytes wish, tl_error *error) {
    tl_wish asked;
    if (!tl_wish_read(wish, &asked)) {
        return TL_FAIL(error, TL_MALFORMED, "the wish is damaged");
    }
    return tl_scene_wish(world, account, asked.player_name, asked.scene.text, asked.type, error);
}

// ---- Staying

// The move has ended, and there is room for a passage.
static void tell_why(tl_world *world, const tl_move *move, const char *reason) {
    tl_scene *scene = world->scene;
    const tl_member *member = present_member(world, move->account);
    if (move->cause == TL_MOVE_EVICTED) {
        scene->evict_at = world->tick + tl_scene_ticks(world, EVICT_AGAIN_SECONDS);
    }
    if (move->cause == TL_MOVE_WISHED) {
        tl_passage_note(world, TL_PASSAGE_DENIED, move->account, move->to.text, reason);
    } else if (member != NULL && scene->rules.stay != NULL) {
        tl_scene_cross(world, (tl_crossing){TL_CROSSING_STAY, move->to.text, .player = member->id});
        tl_savepoint savepoint = tl_world_begin_rule(world);
        scene->rules.stay(scene->rules.context, world, member->id, move->to.text, reason);
        tl_world_end_rule(world, savepoint);
    }
}

static tl_status call_off(tl_world *world, tl_move move, const char *reason, tl_error *error) {
    TL_TRY(tl_passage_reserve(world, error));
    tl_move_end(world, move.account);
    tell_why(world, &move, reason);
    return TL_OK;
}

// A world that is too full to take the baggage back keeps it, and tries again each second.
static tl_status take_back(tl_world *world, tl_move *returned, tl_error *error) {
    TL_TRY(tl_passage_reserve(world, error));
    returned->stage = TL_MOVE_RETURNED;
    returned->due = world->tick + tl_scene_ticks(world, 1);
    tl_move move = *returned;
    tl_scene_cross(world, (tl_crossing){TL_CROSSING_ARRIVAL, .scene = move.to.text});
    tl_status status =
        tl_baggage_unpack(world, move.account, tl_blob_bytes(move.bytes), true, NULL);
    if (status != TL_OK) {
        return status == TL_NO_MEMORY ? TL_OUT_OF_MEMORY(error) : TL_OK;
    }
    tl_address address = *tl_address_find(world->scene, move.account);
    address.scene = world->scene->name;
    tl_address_set(world, address);
    tl_move_end(world, move.account);
    if (move.passing == TL_PASSING_PRESENT) {
        tl_arrival_announce(world, move.account, move.passing, move.to.text);
    } else {
        tl_world_remove_member(world, present_member(world, move.account));
    }
    tell_why(world, &move, move.reason);
    return TL_OK;
}

// ---- Departing

static void bid_farewell(tl_world *world, const tl_move *move, tl_player player) {
    const tl_scene_rules *rules = &world->scene->rules;
    if (move->cause == TL_MOVE_WISHED) {
        tl_world_run_player_rule(world, world->rules.leave, player);
    } else if (rules->depart != NULL) {
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rules->depart(rules->context, world, player, move->to.text);
        tl_world_end_rule(world, savepoint);
    }
}

// All that can fail of a departure. The caller releases what it puts in `escrow`.
static tl_status send_off(tl_world *world, const tl_move *move, uint64_t count, tl_ids *packed,
                          tl_blob **escrow, tl_error *error) {
    const tl_member *member = present_member(world, move->account);
    tl_player player = member != NULL ? member->id : 0;
    tl_scene_cross(world, (tl_crossing){TL_CROSSING_DEPARTURE, move->to.text, .player = player});
    if (player != 0) {
        bid_farewell(world, move, player);
    }
    tl_writer baggage = {.allocator = world->allocator};
    tl_status status = tl_baggage_pack(world, move, &baggage, packed, error);
    tl_missive letter = {TL_MISSIVE_TRAVEL,
                         move->account,
                         move->id,
                         move->ticket,
                         count,
                         debt_of(world, move->account),
                         .passing = move->passing,
                         .bytes = tl_writer_bytes(&baggage)};
    if (status == TL_OK) {
        *escrow = tl_blob_create(&world->pool, letter.bytes.data, letter.bytes.size);
        status = *escrow != NULL ? tl_scene_post(world, move->to.text, &letter, error)
                                 : TL_OUT_OF_MEMORY(error);
    }
    tl_writer_free(&baggage);
    return status;
}

// The account keeps its player here, for what it still owns and for when it comes back.
static void clear_out(tl_world *world, uint64_t account, const tl_ids *packed) {
    for (size_t i = 0; i < packed->count; i++) {
        (void)tl_entity_remove(world, packed->items[i], NULL);
    }
    tl_member *member = tl_world_account(world, account);
    if (member == NULL) {
        return;
    }
    tl_world_touch(world, TL_SUBJECT_PLAYER, member->id);
    tl_data_forget(world, (tl_holder){TL_HELD_BY_PLAYER, member->id});
    *member = (tl_member){.id = member->id,
                          .radius = member->radius,
                          .account = account,
                          .session = member->session,
                          .ledger = member->ledger};
    if (tl_world_member(world, member->id) != NULL) {
        tl_world_remove_member(world, member);
    }
}

// If the player cannot be packed, what its farewell did is undone.
static tl_status depart(tl_world *world, tl_move move, tl_error *error) {
    TL_TRY(tl_address_reserve(world, error));
    TL_TRY(tl_passage_reserve(world, error));
    const tl_address *address = tl_address_find(world->scene, move.account);
    uint64_t count = address != NULL ? address->moves + 1 : 1;
    uint64_t rested_at = address != NULL ? address->rested_at : 0;
    tl_ids packed = {0};
    tl_blob *escrow = NULL;
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = send_off(world, &move, count, &packed, &escrow, error);
    if (tl_undo_end(world, savepoint, status) == TL_OK) {
        clear_out(world, move.account, &packed);
        tl_address_set(world, (tl_address){move.account, count, move.to, .rested_at = rested_at});
        world->scene->left_by_wish = move.cause == TL_MOVE_WISHED;
        tl_passage_note(world, TL_PASSAGE_DEPARTED, move.account, move.to.text, "");
        tl_blob *chosen = move.bytes;
        move.stage = TL_MOVE_SENT;
        move.bytes = escrow;
        *tl_move_find(world->scene, move.account) = move;
        escrow = chosen;
    }
    tl_blob_release(&world->pool, escrow);
    tl_free(world->allocator, packed.items);
    return status;
}

static tl_status decline(tl_world *world, const char *scene, const tl_missive *grant,
                         tl_error *error) {
    tl_missive letter = {TL_MISSIVE_CANCEL, grant->account, .ticket = grant->ticket};
    return tl_scene_post(world, scene, &letter, error);
}

static tl_status take_seat(tl_world *world, tl_move move, const tl_missive *grant,
                           tl_error *error) {
    const tl_member *known = tl_world_account(world, move.account);
    const tl_member *member = present_member(world, move.account);
    bool is_barred =
        (known != NULL && tl_member_is_banned(world, known)) || (member != NULL && member->kicked);
    tl_error cause;
    tl_status status = TL_OK;
    if (move.cause != TL_MOVE_EVICTED && is_barred) {
        status = tl_member_refuse(world, known, &cause);
    } else if (move.cause == TL_MOVE_ORDERED && member == NULL) {
        status = TL_FAIL(&cause, TL_REFUSED, "the player has left");
    } else {
        move.ticket = grant->ticket;
        move.passing =
            move.cause == TL_MOVE_EVICTED && member == NULL ? TL_PASSING_ABSENT : move.passing;
        status = depart(world, move, &cause);
    }
    if (status == TL_OK || status == TL_NO_MEMORY) {
        return status == TL_OK ? TL_OK : TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(decline(world, move.to.text, grant, error));
    return call_off(world, move, cause.message, error);
}

// The destination tells main too, but only this letter keeps the source from closing until main
// knows. scene_probe.c depends on that.
static tl_status finish(tl_world *world, const tl_move *move, tl_error *error) {
    if (!tl_scene_is_main(world->scene) && strcmp(move->to.text, TL_MAIN_SCENE) != 0) {
        tl_missive notice = {TL_MISSIVE_NOTICE, move->account, .scene = move->to,
                             .count = tl_address_find(world->scene, move->account)->moves};
        TL_TRY(tl_scene_post(world, TL_MAIN_SCENE, &notice, error));
    }
    tl_move_end(world, move->account);
    return TL_OK;
}

// ---- The whole

tl_status tl_move_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                       tl_error *error) {
    tl_move *move = tl_move_find(world->scene, letter->account);
    bool is_its = move != NULL && move->id == letter->move &&
                  strcmp(move->to.text, incoming->scene.text) == 0;
    bool is_asked = is_its && move->stage == TL_MOVE_ASKED;
    bool is_sent = is_its && move->stage == TL_MOVE_SENT;
    const char *reason = incoming->bounced ? incoming->reason : letter->reason;
    switch (letter->type) {
    case TL_MISSIVE_GRANT:
        if (is_asked) {
            return take_seat(world, *move, letter, error);
        }
        return is_its && move->ticket == letter->ticket
                   ? TL_OK
                   : decline(world, incoming->scene.text, letter, error);
    case TL_MISSIVE_ASK:
    case TL_MISSIVE_DENY:
        return is_asked ? call_off(world, *move, reason, error) : TL_OK;
    case TL_MISSIVE_TRAVEL:
    case TL_MISSIVE_RETURN:
        if (is_sent) {
            tl_reason_copy(move->reason, reason);
        }
        return is_sent ? take_back(world, move, error) : TL_OK;
    case TL_MISSIVE_LANDED:
        return is_sent ? finish(world, move, error) : TL_OK;
    default:
        return TL_OK;
    }
}

static size_t count_present_accounts(const tl_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < world->members.count; i++) {
        count += world->members.items[i].account != 0;
    }
    return count;
}

// A scene that is closing sends everyone to main. One that is full sends those who are absent,
// since they could not come back in.
static tl_status evict(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    for (size_t i = 0; scene->closing && i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        if (member->account == 0) {
            TL_TRY(tl_player_kick(world, member->id, "the scene has closed", error));
        }
    }
    bool must = scene->closing ||
                (tl_scene_is_full(world) && scene->residents > count_present_accounts(world));
    if (!must || world->tick < scene->evict_at) {
        return TL_OK;
    }
    for (size_t i = 0; i < scene->addresses.count && scene->moves.count < MOST_EVICTIONS; i++) {
        uint64_t account = scene->addresses.items[i].account;
        if (tl_address_is_here(scene, account) && tl_move_find(scene, account) == NULL &&
            (scene->closing || present_member(world, account) == NULL)) {
            tl_move move = {account, .cause = TL_MOVE_EVICTED, .to = {TL_MAIN_SCENE}};
            TL_TRY(ask(world, move, &(tl_move_options){0}, error));
        }
    }
    return TL_OK;
}

// Rules may add moves meanwhile, so this goes by account. Main always answers in the end.
tl_status tl_moves_tend(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    for (size_t at = 0; at < scene->moves.count;) {
        tl_move *move = &scene->moves.items[at];
        uint64_t account = move->account;
        if (world->tick < move->due || move->stage == TL_MOVE_SENT ||
            (move->stage == TL_MOVE_ASKED && move->cause == TL_MOVE_EVICTED)) {
            at++;
            continue;
        }
        TL_TRY(move->stage == TL_MOVE_RETURNED
                   ? take_back(world, move, error)
                   : call_off(world, *move, "the scene did not answer in time", error));
        at = TL_KEYED_POSITION(&scene->moves, account);
    }
    return evict(world, error);
}
