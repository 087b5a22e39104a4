// A fact is a hash of one thing that was true of an entity. Each tick adds to a peer's facts all
// that its player may see, and whatever its client holds must be among them.
#include "rig.h"

#include "world/world.h"

#include <math.h>
#include <string.h>

enum {
    POSE = FIELD_COUNT,
    KIND,
    OWNED,
    STEP,
};

static const int reference_fields[] = {TARGET, FRIENDS, RIVALS, PET};

static uint64_t hash_number(uint64_t hash, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return tl_hash_word(hash, bits);
}

uint64_t hash_pose(tl_pose pose) {
    return hash_number(hash_number(hash_number(hash_number(0, pose.x), pose.y), pose.z),
                       pose.facing);
}

uint64_t hash_value(tl_value value, bool with_references) {
    uint64_t hash = value.tag;
    switch (value.tag) {
    case TL_VALUE_NONE:
        return 0;
    case TL_VALUE_ENTITY:
        return with_references ? value.entity : 0;
    case TL_VALUE_TEXT:
        return tl_hash_bytes(hash, value.text, value.count + 1);
    case TL_VALUE_LIST:
    case TL_VALUE_MAP:
        for (uint32_t i = 0; i < value.count; i++) {
            hash += value.tag == TL_VALUE_MAP ? hash_value(tl_value_key(value, i), false) : 0;
            hash = tl_hash_word(hash, hash_value(tl_value_item(value, i), with_references));
        }
        return hash;
    default:
        return hash_number(hash, value.number);
    }
}

uint64_t hash_steps(const tl_animation *queue, uint64_t began) {
    uint64_t hash = tl_hash_word(tl_animation_hash(queue, 0), began);
    return tl_hash_word(hash, (uint64_t)tl_animation_limit(queue));
}

static uint64_t steps_in_world(const tl_world *world, tl_entity entity) {
    uint64_t began = 0;
    const tl_animation *queue = tl_entity_animation(world, entity, &began);
    return hash_steps(queue, began);
}

// Where an entity is, or where the step that it follows will leave it.
static tl_pose end_in_world(const tl_world *world, tl_entity entity) {
    const tl_act *act = tl_cast_act(&world->cast, entity);
    return tl_act_leads(act) ? tl_schema_pose(world->schema, act->to)
                             : tl_entity_pose(world, entity);
}

static uint64_t fact(tl_entity entity, int part, uint64_t hash) {
    return tl_hash_word(tl_hash_word(entity, (uint64_t)part), hash);
}

// A single reference is read as a list of one.
static uint32_t reference_count(tl_value value) {
    return value.tag == TL_VALUE_LIST || value.tag == TL_VALUE_MAP ? value.count : 1;
}

static tl_entity reference_at(tl_value value, uint32_t index) {
    return value.tag == TL_VALUE_ENTITY ? value.entity : tl_value_item(value, index).entity;
}

static uint64_t reference_fact(tl_entity entity, int field, uint32_t index, tl_entity target) {
    return tl_hash_word(fact(entity, field, index), target);
}

// ---- What a player may see.

test_eye oracle_eye(const test_peer *peer) {
    const tl_world *world = peer->rig->world;
    tl_entity avatar = tl_player_avatar(world, peer->player);
    tl_pose pose = tl_entity_pose(world, avatar);
    test_eye from_avatar = {tl_entity_plane(world, avatar), pose.x, pose.y, peer->eye.radius};
    return avatar != 0 ? from_avatar : peer->eye;
}

static bool has_eye(const test_peer *peer) {
    return !peer->options.eyeless || tl_player_avatar(peer->rig->world, peer->player) != 0;
}

static bool eye_reaches(test_eye eye, double precision, tl_plane plane, double x, double y) {
    double dx = round((x - eye.x) / precision);
    double dy = round((y - eye.y) / precision);
    double radius = round(eye.radius / precision);
    return plane == eye.plane && dx * dx + dy * dy <= radius * radius;
}

bool oracle_reaches(const test_peer *peer, tl_plane plane, double x, double y, double radii) {
    test_eye eye = oracle_eye(peer);
    eye.radius *= radii;
    return has_eye(peer) && eye_reaches(eye, peer->rig->settings->precision, plane, x, y);
}

static bool owns(const test_peer *peer, tl_entity entity) {
    return tl_entity_owner(peer->rig->world, entity) == peer->player;
}

static bool is_within(const test_peer *peer, tl_entity entity, double radii) {
    const tl_world *world = peer->rig->world;
    tl_pose pose = tl_entity_pose(world, entity);
    tl_showing showing = tl_entity_showing(world, entity, peer->player);
    if (showing == TL_SHOW_UNSET) {
        showing = tl_entity_showing(world, entity, 0);
        showing = showing == TL_SHOW_NEVER && owns(peer, entity) ? TL_SHOW_NEARBY : showing;
    }
    if (showing == TL_SHOW_ALWAYS) {
        return has_eye(peer) && oracle_eye(peer).plane == tl_entity_plane(world, entity);
    }
    return tl_entity_exists(world, entity) && showing != TL_SHOW_NEVER &&
           oracle_reaches(peer, tl_entity_plane(world, entity), pose.x, pose.y, radii);
}

static int field_count(int kind) {
    return kind == THING ? FIELD_COUNT : 2;
}

static tl_value visible_value(const test_peer *peer, tl_entity entity, int field) {
    bool visible = field < SECRET || (field > SECRET && owns(peer, entity));
    return visible ? tl_entity_get(peer->rig->world, entity, field) : tl_none();
}

// ---- What it has ever been entitled to.

static void entitle(test_peer *peer, uint64_t to) {
    require(tl_table_set(&peer->entitled, NULL, to, 0), "out of memory");
}

static bool is_entitled(const test_peer *peer, uint64_t to) {
    return tl_table_get(&peer->entitled, to) != TL_ABSENT;
}

static void record_entity(test_peer *peer, tl_entity entity) {
    int kind = tl_entity_kind(peer->rig->world, entity);
    entitle(peer, fact(entity, KIND, (uint64_t)kind));
    entitle(peer, fact(entity, POSE, hash_pose(end_in_world(peer->rig->world, entity))));
    entitle(peer, fact(entity, STEP, steps_in_world(peer->rig->world, entity)));
    entitle(peer, fact(entity, OWNED, owns(peer, entity)));
    for (int field = 0; field < field_count(kind); field++) {
        entitle(peer, fact(entity, field, hash_value(visible_value(peer, entity, field), false)));
    }
    for (size_t i = 0; kind == THING && i < TL_COUNT_OF(reference_fields); i++) {
        int field = reference_fields[i];
        tl_value value = visible_value(peer, entity, field);
        for (uint32_t index = 0; index < reference_count(value); index++) {
            entitle(peer, reference_fact(entity, field, index, reference_at(value, index)));
        }
    }
}

void oracle_record(test_peer *peer) {
    const test_rig *rig = peer->rig;
    for (size_t serial = 1; serial < rig->entities.count; serial++) {
        if (is_within(peer, rig->entities.items[serial], rig->settings->view_margin)) {
            record_entity(peer, rig->entities.items[serial]);
        }
    }
}

#define require_fact(peer, entity, part, hash)                                                     \
    require(is_entitled(peer, fact(entity, part, hash)), "%s was never entitled to part %d of %d", \
            (peer)->name, part, (int)(entity))

void oracle_check(const test_peer *peer, tl_entity id) {
    tl_entity entity = peer_original(peer, id);
    int kind = tl_client_kind(peer->client, id);
    bool owned = tl_client_owns(peer->client, id);
    require_fact(peer, entity, KIND, (uint64_t)kind);
    require_fact(peer, entity, POSE, hash_pose(tl_client_pose_at(peer->client, id, INFINITY)));
    require_fact(peer, entity, STEP, peer_steps(peer, id));
    require_fact(peer, entity, OWNED, owned);
    for (int field = 0; field < field_count(kind); field++) {
        tl_value value = peer_read(peer, id, field);
        require(owned || field < SECRET || value.tag == TL_VALUE_NONE, "a private field shows");
        require_fact(peer, entity, field, hash_value(value, false));
    }
    oracle_check_references(peer, id);
}

void oracle_check_references(const test_peer *peer, tl_entity id) {
    tl_entity entity = peer_original(peer, id);
    bool is_thing = tl_client_kind(peer->client, id) == THING;
    for (size_t i = 0; is_thing && i < TL_COUNT_OF(reference_fields); i++) {
        int field = reference_fields[i];
        tl_value value = peer_read(peer, id, field);
        for (uint32_t index = 0; index < reference_count(value); index++) {
            tl_entity target = peer_original(peer, reference_at(value, index));
            require(target == 0 || is_entitled(peer, reference_fact(entity, field, index, target)),
                    "for %s, field %d of %d wrongly refers to %d", peer->name, field, (int)entity,
                    (int)target);
        }
    }
}

// ---- What it should hold now. `ids` gives the client's place in the mirror for a world's id.

static tl_entity id_of(const test_peer *peer, const tl_table *ids, tl_entity entity) {
    uint32_t index = tl_table_get(ids, entity);
    return index != TL_ABSENT ? peer->mirror.items[index].id : 0;
}

static const char *entity_difference(const test_peer *peer, const tl_table *ids, tl_entity entity) {
    const test_rig *rig = peer->rig;
    tl_entity id = id_of(peer, ids, entity);
    if (id == 0) {
        return is_within(peer, entity, 1) ? "an entity in view is missing" : NULL;
    }
    if (!is_within(peer, entity, rig->settings->view_margin)) {
        return "an entity out of view is held";
    }
    if (hash_pose(tl_client_pose_at(peer->client, id, (double)tl_world_tick(rig->world))) !=
        hash_pose(tl_entity_pose(rig->world, entity))) {
        return "a pose differs";
    }
    if (peer_steps(peer, id) != steps_in_world(rig->world, entity)) {
        return "a step differs";
    }
    if (tl_client_owns(peer->client, id) != owns(peer, entity)) {
        return "ownership differs";
    }
    for (int field = 0; field < field_count(tl_entity_kind(rig->world, entity)); field++) {
        tl_value held = peer_read(peer, id, field);
        tl_value actual = visible_value(peer, entity, field);
        if (hash_value(held, false) != hash_value(actual, false)) {
            return "a field differs";
        }
        for (uint32_t index = 0; field != SCORES && index < reference_count(actual); index++) {
            if (reference_at(held, index) != id_of(peer, ids, reference_at(actual, index))) {
                return "a reference differs";
            }
        }
    }
    return NULL;
}

const char *oracle_difference(const test_peer *peer) {
    const test_rig *rig = peer->rig;
    if (tl_client_schema(peer->client) == NULL) {
        return "the schema has not arrived";
    }
    const char *plane =
        has_eye(peer) ? tl_world_plane_name(rig->world, oracle_eye(peer).plane) : "";
    if (strcmp(tl_client_plane(peer->client), plane) != 0) {
        return "the plane differs";
    }
    tl_table ids = {0};
    for (uint32_t i = 0; i < peer->mirror.count; i++) {
        assert_true(tl_table_set(&ids, NULL, peer_original(peer, peer->mirror.items[i].id), i));
    }
    const char *wrong = ids.count != peer->mirror.count ? "an entity is held twice" : NULL;
    for (size_t serial = 1; wrong == NULL && serial < rig->entities.count; serial++) {
        wrong = entity_difference(peer, &ids, rig->entities.items[serial]);
    }
    tl_entity avatar = id_of(peer, &ids, tl_player_avatar(rig->world, peer->player));
    tl_table_free(&ids, NULL);
    return wrong == NULL && tl_client_avatar(peer->client) != avatar ? "the avatar differs" : wrong;
}
