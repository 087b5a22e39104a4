// What is left of a client after a packet that no sound server sends.
#include "support/rig.h"

static size_t bytes_to_keep;
static bool was_whole;

static void cut_short(test_peer *peer, tl_netsim *link, tl_bytes packet) {
    if (link == peer->down) {
        was_whole = packet.size <= bytes_to_keep;
        packet.size = TL_MIN(packet.size, bytes_to_keep);
    }
    assert_ok(tl_netsim_send(link, packet, peer->rig->now, &error));
}

static void assert_entities_are_whole(const test_peer *peer) {
    uint32_t count = 0;
    for (tl_entity id = 0; (id = tl_client_next_entity(peer->client, id)) != 0; count++) {
        bool owned = tl_client_owns(peer->client, id);
        assert_int_equal(peer_read(peer, id, LABEL).tag, TL_VALUE_TEXT);
        assert_int_equal(peer_read(peer, id, FRIENDS).tag, TL_VALUE_LIST);
        assert_int_equal(peer_read(peer, id, DIARY).tag, owned ? TL_VALUE_TEXT : TL_VALUE_NONE);
    }
    assert_int_equal(count, tl_client_entity_count(peer->client));
}

TEST(a_packet_that_breaks_off_leaves_no_entity_with_only_some_of_its_fields) {
    for (bytes_to_keep = 1; !was_whole; bytes_to_keep++) {
        test_rig *rig = rig_create(NULL);
        test_peer *ann = rig_connect(rig, &(peer_options){.reliable = true});
        tl_entity gift = rig_spawn(rig, THING, 1, 1);
        rig_hold(rig, 1);

        tl_entity newcomer = rig_spawn(rig, THING, 2, 2);
        assert_ok(tl_entity_set_owner(rig->world, gift, ann->player, &error));
        assert_ok(tl_entity_set_owner(rig->world, newcomer, ann->player, &error));
        ann->tamper = cut_short;
        rig_run(rig, 1);
        assert_entities_are_whole(ann);
        assert_in_range(tl_client_entity_count(ann->client), was_whole ? 2 : 1, 2);
        rig_destroy(rig);
    }
}

TEST(a_farewell_with_no_reason_says_so) {
    static const uint8_t farewell[] = {0, 3, 1, 0};
    for (size_t size = 2; size <= sizeof farewell; size++) {
        tl_client *client = tl_client_create(NULL, NULL);
        assert_fails(TL_REFUSED, "did not say why",
                     tl_client_receive(client, (tl_bytes){farewell, size}, 0, &error));
        tl_client_destroy(client);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packet_that_breaks_off_leaves_no_entity_with_only_some_of_its_fields),
        cmocka_unit_test(a_farewell_with_no_reason_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
