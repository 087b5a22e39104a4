// Memory runs out at each point of a busy run in turn. Nothing may crash or leak, no client may be
// told anything wrong, and those still connected must come right.
#include "support/rig.h"

enum {
    SERVER = -1
};

// Starves the server, or the first peer. Gives false if the run never asked for so much.
static bool survives(int starved, size_t granted, size_t refused) {
    test_rig *rig = rig_create(&(rig_options){.seed = 5});
    heap_refuse(&rig->heap, granted, starved == SERVER ? refused : 0);
    rig_connect(rig, &(peer_options){{.delay = 0.06, .loss = 0.1}, .packet_size = 200});
    rig_connect(rig, &(peer_options){.reliable = true});
    test_heap *heap = starved == SERVER ? &rig->heap : &rig->peers.items[starved]->heap;
    if (starved != SERVER) {
        heap_refuse(heap, granted, refused);
    }
    for (int tick = 0; tick < 25; tick++) {
        rig_churn(rig, 12, 40);
        rig_run(rig, 1);
    }
    heap_refuse(heap, 0, 0);
    rig_settle(rig);
    bool reached = heap->refusals > 0;
    for (size_t i = 0; i < rig->peers.count; i++) {
        const test_peer *peer = rig->peers.items[i];
        require(peer_is_connected(peer) || reached, "%s was lost for no reason", peer->name);
        assert_true(peer->failed.status == TL_OK || peer->failed.status == TL_NO_MEMORY);
    }
    rig_destroy(rig);
    return reached;
}

static void starve_at_every_point(int starved, size_t refused) {
    size_t granted = 0;
    while (survives(starved, granted, refused)) {
        granted++;
    }
    assert_true(granted > 30);
}

TEST(the_server_survives_one_refusal_anywhere) {
    starve_at_every_point(SERVER, 1);
}

TEST(the_server_survives_a_run_of_refusals_anywhere) {
    starve_at_every_point(SERVER, 12);
}

TEST(a_client_survives_a_refusal_or_says_that_it_has_failed) {
    starve_at_every_point(0, 1);
    starve_at_every_point(1, 1);
}

TEST(creating_fails_cleanly_at_any_point) {
    tl_schema *schema = sample_schema(NULL);
    test_heap heap = {.refusals = 1};
    tl_allocator allocator = heap_allocator(&heap);
    for (size_t granted = 0; heap.refusals > 0; granted++) {
        heap = (test_heap){.refuse_after = granted, .refuse_count = 1};
        tl_error error = {0};
        tl_world *world =
            tl_world_create(schema, &(tl_world_options){.allocator = allocator}, &error);
        tl_server *server = world != NULL ? tl_server_create(world, NULL, &error) : NULL;
        tl_client *client = tl_client_create(&(tl_client_options){.allocator = allocator}, &error);
        assert_int_equal(error.status, server != NULL && client != NULL ? TL_OK : TL_NO_MEMORY);
        tl_client_destroy(client);
        tl_server_destroy(server);
        tl_world_destroy(world);
        assert_int_equal(heap.blocks, 0);
    }
    tl_schema_destroy(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_server_survives_one_refusal_anywhere),
        cmocka_unit_test(the_server_survives_a_run_of_refusals_anywhere),
        cmocka_unit_test(a_client_survives_a_refusal_or_says_that_it_has_failed),
        cmocka_unit_test(creating_fails_cleanly_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
