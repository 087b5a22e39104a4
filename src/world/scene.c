// A world as a scene: what it is, its share of a tick, and its closing.
#include "world/scene_parts.h"

#include "base/hash.h"

#define SERIAL_BITS 48

uint64_t tl_scene_new_id(tl_scene *scene) {
    uint64_t id = tl_hash_word(tl_hash_word(0, scene->uid), ++scene->counter);
    return id != 0 ? id : 1;
}

size_t tl_keyed_position(const void *items, size_t count, size_t size, uint64_t key) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (*(const uint64_t *)(const void *)((const char *)items + middle * size) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// ---- The tick

static tl_status hear(tl_world *world, const tl_incoming *incoming, tl_error *error) {
    tl_missive letter;
    (void)tl_missive_read(tl_blob_bytes(incoming->bytes), &letter);
    bool is_for_source = false;
    switch (letter.type) {
    case TL_MISSIVE_GRANT:
    case TL_MISSIVE_DENY:
    case TL_MISSIVE_LANDED:
    case TL_MISSIVE_RETURN:
        is_for_source = true;
        break;
    case TL_MISSIVE_ASK:
    case TL_MISSIVE_CANCEL:
    case TL_MISSIVE_TRAVEL:
    case TL_MISSIVE_NOTICE:
        break;
    case TL_MISSIVE_PROBE:
    case TL_MISSIVE_DISOWN:
        return tl_probe_hear(world, incoming, &letter, error);
    default:
        return tl_message_hear(world, incoming, &letter, error);
    }
    return is_for_source != incoming->bounced ? tl_move_hear(world, incoming, &letter, error)
                                              : tl_arrival_hear(world, incoming, &letter, error);
}

// A letter for which memory runs out waits for the next tick, with those after it.
static tl_status read_inbox(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    tl_status status = TL_OK;
    size_t done = 0;
    while (done < scene->inbox.count &&
           (status = hear(world, &scene->inbox.items[done], error)) == TL_OK) {
        tl_blob *bytes = scene->inbox.items[done++].bytes;
        scene->inbox_bytes -= bytes->size;
        tl_blob_release(&world->pool, bytes);
    }
    scene->inbox.count -= done;
    for (size_t i = 0; i < scene->inbox.count; i++) {
        scene->inbox.items[i] = scene->inbox.items[done + i];
    }
    tl_data_forget(world, (tl_holder){TL_HELD_BY_MESSAGE, 0});
    return status;
}

static bool is_empty(const tl_world *world) {
    const tl_scene *scene = world->scene;
    return world->members.count + scene->seats.count + scene->moves.count == 0;
}

static bool is_quiet(const tl_world *world) {
    const tl_scene *scene = world->scene;
    return world->outside.errands.count == 0 &&
           (scene == NULL || scene->outboxes.count + scene->inbox.count == 0);
}

// In ticks. Nobody is coming back to a client's scene that all have wished themselves out of.
static uint64_t most_idle(const tl_world *world) {
    const tl_scene *scene = world->scene;
    bool is_forsaken = scene->by_client && scene->left_by_wish && scene->residents == 0;
    uint64_t usual = scene->type.close_after;
    return is_forsaken ? TL_MIN(usual, tl_scene_ticks(world, 1)) : usual;
}

static tl_status tick(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    TL_TRY(read_inbox(world, error));
    scene->idle = scene->type.close_after > 0 && is_empty(world) ? scene->idle + 1 : 0;
    scene->closing |= scene->idle > most_idle(world);
    TL_TRY(tl_moves_tend(world, error));
    TL_TRY(tl_scene_tend_lines(world, error));
    world->is_over = scene->closing && is_empty(world) && scene->residents == 0;
    scene->closed |= world->is_over && is_quiet(world) && !tl_scene_holds_lines(scene);
    return TL_OK;
}

// ---- What it is

tl_status tl_scene_provide(tl_world *world, tl_error *error) {
    static const tl_scene_hooks hooks = {
        tick,          tl_scene_admit,  tl_scene_pass_ban_on, tl_holdings_note,
        tl_scene_hash, tl_scene_destroy};
    if (world->scene != NULL) {
        return TL_OK;
    }
    world->scene = tl_allocate(world->allocator, 1, sizeof *world->scene);
    if (world->scene == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    *world->scene = (tl_scene){.name = {TL_MAIN_SCENE}, .type = {.name = TL_MAIN_SCENE}};
    world->scene_hooks = &hooks;
    return TL_OK;
}

static const tl_scene_type *find_type(const tl_scene_rules *rules, const char *name) {
    for (size_t i = 0; i < rules->type_count; i++) {
        if (strcmp(rules->types[i].name, name) == 0) {
            return &rules->types[i];
        }
    }
    return NULL;
}

tl_status tl_scene_check_public(const tl_scene *scene, const char *type, tl_error *error) {
    const tl_scene_type *declared = scene != NULL ? find_type(&scene->rules, type) : NULL;
    return declared != NULL && declared->is_public
               ? TL_OK
               : TL_FAIL(error, TL_REFUSED, "there is no public type of scene \"%s\"", type);
}

// A scene whose type has gone from the rules goes on, but no client can find it.
void tl_scene_settle_type(tl_scene *scene) {
    const tl_scene_type *declared = find_type(&scene->rules, scene->type.name);
    tl_scene_type type = declared != NULL ? *declared : (tl_scene_type){.capacity = 0};
    memcpy(type.name, scene->type.name, sizeof type.name);
    scene->type = type;
}

tl_status tl_scene_set_rules(tl_world *world, const tl_scene_rules *rules, tl_error *error) {
    tl_scene_rules given = rules != NULL ? *rules : (tl_scene_rules){0};
    if (world->in_rule) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot replace the rules of its own world");
    }
    if (find_type(&given, TL_MAIN_SCENE) != NULL) {
        return TL_FAIL(error, TL_INVALID, "the type \"main\" is the main scene's alone");
    }
    TL_TRY(tl_scene_provide(world, error));
    world->scene->rules = given;
    tl_scene_settle_type(world->scene);
    return TL_OK;
}

static bool is_by_client(const tl_scene_birth *birth) {
    return birth->charter.size > 0 && birth->charter.data[0] != 0;
}

static tl_status check_birth(const tl_world *world, const tl_scene_birth *birth, tl_error *error) {
    TL_TRY(tl_scene_check_name(birth->name, error));
    TL_TRY(tl_check_name(birth->type, error));
    if (strcmp(birth->name, TL_MAIN_SCENE) == 0 || birth->uid == 0 || birth->number == 0 ||
        birth->first_serial >> SERIAL_BITS != 0) {
        return TL_FAIL(error, TL_INVALID,
                       "a scene needs a name, a uid and a number that are not main's, and a serial "
                       "of 48 bits");
    }
    if (tl_scene_has_state(world) || world->records.count + world->timers.last > 0 ||
        world->last_player > 0) {
        return TL_FAIL(error, TL_REFUSED, "only a new world can begin as a scene");
    }
    if (is_by_client(birth)) {
        return tl_scene_check_public(world->scene, birth->type, error);
    }
    return world->scene != NULL && find_type(&world->scene->rules, birth->type) != NULL
               ? TL_OK
               : TL_FAIL(error, TL_NOT_FOUND, "there is no type of scene \"%s\"", birth->type);
}

// Timers are numbered as entities are, since scripts keep their ids in data that travels.
tl_status tl_scene_begin(tl_world *world, const tl_scene_birth *birth, tl_message *start,
                         tl_error *error) {
    TL_TRY(check_birth(world, birth, error));
    tl_scene *scene = world->scene;
    scene->name = tl_scene_name_of(birth->name);
    memcpy(scene->type.name, birth->type, strlen(birth->type) + 1);
    tl_scene_settle_type(scene);
    scene->uid = birth->uid;
    scene->by_client = is_by_client(birth);
    world->last_entity = (uint64_t)birth->number << SERIAL_BITS | birth->first_serial;
    world->timers.last = world->last_entity;
    world->random.state = tl_hash_word(world->random.state, birth->uid);
    *start = (tl_message){.name = "", .scene = scene->name.text, .by_client = is_by_client(birth)};
    if (birth->charter.size > 0) {
        start->packed = (tl_bytes){birth->charter.data + 1, birth->charter.size - 1};
    }
    return TL_OK;
}

// One that is to close by itself must go on ticking until it has.
tl_scene_info tl_scene_describe(const tl_world *world) {
    const tl_scene *scene = world->scene;
    tl_scene_info info = {
        .name = TL_MAIN_SCENE,
        .type = TL_MAIN_SCENE,
        .number = (uint16_t)(world->last_entity >> SERIAL_BITS),
        .serial = TL_MAX(tl_low_bits(world->last_entity, SERIAL_BITS),
                         tl_low_bits(world->timers.last, SERIAL_BITS)),
        .players = (uint32_t)world->members.count,
        .at_rest = world->members.count == 0 && is_quiet(world),
    };
    if (scene != NULL) {
        memcpy(info.name, scene->name.text, sizeof info.name);
        memcpy(info.type, scene->type.name, sizeof info.type);
        info.uid = scene->uid;
        info.players = tl_scene_players(world);
        info.capacity = scene->type.capacity;
        info.is_public = scene->type.is_public && !scene->closing;
        info.at_rest &= is_empty(world) && !scene->closing && scene->type.close_after == 0;
        info.closed = scene->closed;
    }
    return info;
}
