// The mirror is kept as a renderer would keep its scene: it reads only what a callback points to.
#include "rig.h"

#include <math.h>
#include <stdio.h>

enum {
    POSE = FIELD_COUNT,
    OWNED,
    STEP,
    PARTS,
};

// A client's schema lacks the server-only field.
static int client_field(int field) {
    return field == SECRET ? -1 : field - (field > SECRET);
}

tl_value peer_read(const test_peer *peer, tl_entity id, int field) {
    return tl_client_get(peer->client, id, client_field(field));
}

tl_entity peer_original(const test_peer *peer, tl_entity id) {
    size_t serial = (size_t)peer_read(peer, id, SERIAL).number;
    require(serial < peer->rig->entities.count, "%s holds an entity that never was", peer->name);
    return peer->rig->entities.items[serial];
}

tl_entity peer_find(const test_peer *peer, tl_entity entity) {
    tl_entity id = tl_client_next_entity(peer->client, 0);
    while (id != 0 && peer_original(peer, id) != entity) {
        id = tl_client_next_entity(peer->client, id);
    }
    return id;
}

tl_value peer_get(const test_peer *peer, tl_entity entity, int field) {
    return peer_read(peer, peer_find(peer, entity), field);
}

uint64_t peer_steps(const test_peer *peer, tl_entity id) {
    uint64_t began = 0;
    const tl_animation *queue = tl_client_animation(peer->client, id, INFINITY, &began);
    return hash_steps(queue, began);
}

static uint64_t read_part(const test_peer *peer, tl_entity id, int part) {
    if (part == POSE) {
        return hash_pose(tl_client_pose_at(peer->client, id, INFINITY));
    }
    if (part == STEP) {
        return peer_steps(peer, id);
    }
    return part == OWNED ? tl_client_owns(peer->client, id)
                         : hash_value(peer_read(peer, id, part), true);
}

static reflection reflect(const test_peer *peer, tl_entity id) {
    reflection image = {.id = id};
    bool is_rock = tl_client_kind(peer->client, id) == ROCK;
    for (int part = 0; part < PARTS; part++) {
        image.parts[part] = is_rock && part > HP && part < POSE ? 0 : read_part(peer, id, part);
    }
    return image;
}

static reflection *reflection_of(const test_peer *peer, tl_entity id) {
    uint32_t index = tl_table_get(&peer->mirror_index, id);
    require(index < peer->mirror.count, "%s was not told that an entity entered", peer->name);
    return &peer->mirror.items[index];
}

// An id that has left stays in the index, past the mirror's end, so that its return is noticed.
enum {
    LEFT = INT32_MAX
};

static void on_enter(void *context, tl_entity id) {
    test_peer *peer = context;
    reflection image = reflect(peer, id);
    peer->enters++;
    if (peer->tamper != NULL) {
        return;
    }
    assert_in_range(id, 1, TL_BIT(53) - 1);
    require(tl_table_get(&peer->mirror_index, id) == TL_ABSENT, "an id entered twice");
    oracle_check(peer, id);
    assert_true(tl_table_set(&peer->mirror_index, NULL, id, (uint32_t)peer->mirror.count));
    require(TL_PUSH(NULL, &peer->mirror, image), "out of memory");
}

static void on_change(void *context, tl_entity id, tl_change change) {
    test_peer *peer = context;
    reflection now = reflect(peer, id);
    peer->changes++;
    if (peer->tamper != NULL) {
        return;
    }
    assert_true(change.fields != 0 || change.pose || change.animation || change.ownership);
    oracle_check(peer, id);
    reflection *image = reflection_of(peer, id);
    for (int part = 0; part < PARTS; part++) {
        bool said = part == POSE    ? change.pose
                    : part == OWNED ? change.ownership
                    : part == STEP  ? change.animation
                                    : part != SECRET && (change.fields >> client_field(part) & 1);
        // A private reference that comes with ownership is new, though it may still read as none.
        bool differs =
            image->parts[part] != now.parts[part] || (said && part == PET && change.ownership);
        require(said == differs, "%s was told that part %d %s", peer->name, part,
                said ? "changed, and it did not" : "is the same, and it is not");
    }
    *image = now;
}

static void on_leave(void *context, tl_entity id) {
    test_peer *peer = context;
    reflection last = reflect(peer, id);
    peer->leaves++;
    if (peer->tamper != NULL) {
        return;
    }
    reflection *image = reflection_of(peer, id);
    assert_int_equal(image->parts[SERIAL], last.parts[SERIAL]);
    *image = peer->mirror.items[--peer->mirror.count];
    assert_true(
        tl_table_set(&peer->mirror_index, NULL, image->id, (uint32_t)(image - peer->mirror.items)));
    assert_true(tl_table_set(&peer->mirror_index, NULL, id, LEFT));
}

static void on_event(void *context, int event, const tl_value *args) {
    test_peer *peer = context;
    if (peer->tamper != NULL) {
        return;
    }
    if (event == CHAT) {
        peer->chat_hash = tl_hash_word(peer->chat_hash, hash_value(args[0], false));
        return;
    }
    require(peer->hits_heard < peer->hits_due.count, "%s heard a hit too many", peer->name);
    assert_int_equal(args[0].number, peer->hits_due.items[peer->hits_heard++]);
    peer->victim = args[1].entity;
    if (tl_client_holds(peer->client, peer->victim)) {
        assert_value(peer_read(peer, peer->victim, SERIAL), args[2]);
    }
}

static void on_answer(void *context, uint32_t sequence, const char *refusal, tl_value result) {
    test_peer *peer = context;
    (void)snprintf(peer->refusal, sizeof peer->refusal, "%s", refusal != NULL ? refusal : "");
    if (peer->tamper != NULL) {
        return;
    }
    assert_int_equal(sequence, ++peer->commands_answered);
    if (peer->counts_sent == peer->commands_sent && tl_client_schema(peer->client) == NULL) {
        bool ran = sequence <= peer->last_count;
        peer->counts_given_up += !ran;
        assert_string_equal(peer->refusal,
                            !ran ? "the connection was lost, and the command did not run"
                            : sequence % 5 == 0 ? "refused; the reason was lost with the connection"
                                                : "");
    } else if (peer->counts_sent == peer->commands_sent) {
        assert_true(sequence <= peer->last_count);
        assert_string_equal(peer->refusal, sequence % 5 == 0 ? "not fives" : "");
        bool replied =
            sequence % 5 == 1 && (peer->rig->heap.refusals == 0 || result.tag != TL_VALUE_NONE);
        assert_value(result, replied ? tl_number(sequence) : tl_none());
    }
}

tl_client_callbacks mirror_callbacks(test_peer *peer) {
    return (tl_client_callbacks){peer,     NULL,     on_enter,           on_change,
                                 on_leave, on_event, .answer = on_answer};
}

void mirror_check(const test_peer *peer) {
    size_t count = 0;
    for (tl_entity id = tl_client_next_entity(peer->client, 0); id != 0;
         id = tl_client_next_entity(peer->client, id)) {
        reflection now = reflect(peer, id);
        const reflection *image = reflection_of(peer, id);
        for (int part = 0; part < PARTS; part++) {
            require(image->parts[part] == now.parts[part], "for %s, part %d changed unannounced",
                    peer->name, part);
        }
        oracle_check_references(peer, id);
        count++;
    }
    assert_int_equal(count, peer->mirror.count);
    assert_int_equal(count, tl_client_entity_count(peer->client));
}
