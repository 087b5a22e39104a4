// What one scene asks of another, besides a move: messages, opening, closing and bans.
#include "world/scene_parts.h"

#include "world/data_wire.h"

enum {
    MOST_HOPS = 64 // of a ban that follows an account
};

// The tables of messages.
#define BEING_READ ((tl_holder){TL_HELD_BY_MESSAGE, 0})
#define BEING_PACKED ((tl_holder){TL_HELD_BY_MESSAGE, 1})

// ---- Data

// It goes through a table of the world's, so that it is checked as any data is.
static tl_status pack_data(tl_world *world, tl_datum data, tl_writer *writer, tl_error *error) {
    tl_data table = tl_data_of(world, BEING_PACKED, error);
    if (table == 0) {
        return TL_NO_MEMORY;
    }
    size_t start = writer->bits;
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = tl_data_assign(world, table, data, error);
    tl_save_table(world, table, writer);
    tl_undo_roll_back(world, savepoint);
    size_t size = (writer->bits - start) / 8;
    if (status == TL_OK && size > TL_MAX_MESSAGE) {
        return TL_FAIL(error, TL_FULL, "data for another scene has at most %d bytes, not %zu",
                       TL_MAX_MESSAGE, size);
    }
    return status == TL_OK && writer->failed ? TL_OUT_OF_MEMORY(error) : status;
}

tl_data tl_message_data(tl_world *world, const tl_message *message, tl_error *error) {
    tl_data table = tl_data_of(world, BEING_READ, error);
    if (table == 0) {
        return 0;
    }
    tl_reader reader = {.bytes = message->packed};
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = tl_data_assign(world, table, tl_datum_none(), error);
    if (status == TL_OK && message->packed.size > 0) {
        status = tl_load_table(world, table, &reader, error);
    }
    if (status == TL_OK && !tl_expect_end(&reader)) {
        status = TL_FAIL(error, TL_MALFORMED, "the message's data is damaged");
    }
    return tl_undo_end(world, savepoint, status) == TL_OK ? table : 0;
}

// ---- Asking

static tl_status prepare(tl_world *world, const char *scene, tl_error *error) {
    TL_TRY(tl_scene_check_name(scene, error));
    TL_TRY(tl_scene_provide(world, error));
    return tl_scene_check_backlog(world->scene, error);
}

tl_status tl_scene_send(tl_world *world, const char *scene, const char *name, tl_datum data,
                        tl_error *error) {
    TL_TRY(prepare(world, scene, error));
    TL_TRY(tl_check_name(name, error));
    tl_writer writer = {.allocator = world->allocator};
    tl_status status = pack_data(world, data, &writer, error);
    if (status == TL_OK) {
        tl_missive letter = {TL_MISSIVE_MESSAGE, .bytes = tl_writer_bytes(&writer)};
        memcpy(letter.name, name, strlen(name) + 1);
        status = tl_scene_post(world, scene, &letter, error);
    }
    tl_writer_free(&writer);
    return status;
}

tl_status tl_scene_charter(tl_world *world, const char *type, tl_datum data, bool by_client,
                           tl_writer *writer, tl_missive *letter, tl_error *error) {
    TL_TRY(tl_check_name(type, error));
    tl_write(writer, by_client, 8);
    TL_TRY(pack_data(world, data, writer, error));
    memcpy(letter->name, type, strlen(type) + 1);
    letter->bytes = tl_writer_bytes(writer);
    return TL_OK;
}

tl_status tl_scene_open(tl_world *world, const char *scene, const char *type, tl_datum data,
                        tl_error *error) {
    TL_TRY(prepare(world, scene, error));
    tl_writer writer = {.allocator = world->allocator};
    tl_missive letter = {.type = TL_MISSIVE_OPEN};
    tl_status status = tl_scene_charter(world, type, data, false, &writer, &letter, error);
    if (status == TL_OK) {
        status = tl_scene_post(world, scene, &letter, error);
    }
    tl_writer_free(&writer);
    return status;
}

static void undo_closing(tl_world *world, const void *note) {
    world->scene->closing = *(const bool *)note;
}

tl_status tl_scene_close(tl_world *world, const char *scene, tl_error *error) {
    static const tl_undo_action closing = {undo_closing, NULL};
    TL_TRY(tl_scene_provide(world, error));
    scene = scene != NULL ? scene : world->scene->name.text;
    if (strcmp(scene, TL_MAIN_SCENE) == 0) {
        return TL_FAIL(error, TL_REFUSED, "the main scene is never closed");
    }
    if (strcmp(scene, world->scene->name.text) != 0) {
        TL_TRY(prepare(world, scene, error));
        return tl_scene_post(world, scene, &(tl_missive){.type = TL_MISSIVE_CLOSE}, error);
    }
    if (!tl_undo_reserve(world, sizeof(bool))) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push(world, &closing, &world->scene->closing, sizeof(bool));
    world->scene->closing = true;
    return TL_OK;
}

// ---- Bans, which count only where the account lives

tl_status tl_scene_pass_ban_on(tl_world *world, uint64_t account, double seconds,
                               const char *reason, tl_error *error) {
    if (tl_address_is_here(world->scene, account)) {
        return TL_OK;
    }
    tl_missive letter = {TL_MISSIVE_BAN, account, .seconds = seconds};
    tl_reason_copy(letter.reason, reason);
    TL_TRY(tl_scene_check_backlog(world->scene, error));
    return tl_scene_post(world, tl_address_scene(world->scene, account), &letter, error);
}

static tl_status hear_ban(tl_world *world, const tl_incoming *incoming, tl_missive letter,
                          tl_error *error) {
    const tl_scene *scene = world->scene;
    if (tl_address_is_here(scene, letter.account)) {
        const tl_member *member = tl_world_account(world, letter.account);
        tl_scene_cross(world,
                       (tl_crossing){TL_CROSSING_MESSAGE, incoming->scene.text, .name = "ban"});
        return member != NULL
                   ? tl_player_ban(world, member->id, letter.seconds, letter.reason, error)
                   : TL_OK;
    }
    const char *next = incoming->bounced && !tl_scene_is_main(scene)
                           ? TL_MAIN_SCENE
                           : tl_address_scene(scene, letter.account);
    return ++letter.count < MOST_HOPS ? tl_scene_post(world, next, &letter, error) : TL_OK;
}

// ---- Hearing

static void run_rule(tl_world *world, const tl_incoming *incoming, tl_message message) {
    const tl_scene_rules *rules = &world->scene->rules;
    void (*rule)(void *, tl_world *, const tl_message *) =
        incoming->bounced ? rules->bounce : rules->message;
    message.scene = incoming->scene.text;
    message.reason = incoming->bounced ? incoming->reason : NULL;
    if (rule != NULL) {
        tl_crossing_tag tag = incoming->bounced ? TL_CROSSING_BOUNCE : TL_CROSSING_MESSAGE;
        tl_scene_cross(world, (tl_crossing){tag, message.scene, .name = message.name});
        tl_savepoint savepoint = tl_world_begin_rule(world);
        rule(rules->context, world, &message);
        tl_world_end_rule(world, savepoint);
    }
    tl_data_forget(world, BEING_READ);
}

tl_status tl_message_hear(tl_world *world, const tl_incoming *incoming, const tl_missive *letter,
                          tl_error *error) {
    if (letter->type == TL_MISSIVE_BAN) {
        return hear_ban(world, incoming, *letter, error);
    }
    if (letter->type == TL_MISSIVE_MESSAGE) {
        run_rule(world, incoming, (tl_message){letter->name, .packed = letter->bytes});
    } else if (letter->type == TL_MISSIVE_OPEN && incoming->bounced) {
        tl_bytes data = {letter->bytes.data + 1, letter->bytes.size - 1};
        run_rule(world, incoming, (tl_message){"", .packed = data});
    } else if (letter->type == TL_MISSIVE_CLOSE && !incoming->bounced) {
        world->scene->closing = !tl_scene_is_main(world->scene);
    }
    return TL_OK;
}
