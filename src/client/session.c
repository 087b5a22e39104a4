// A client's session: begun, resumed over a new transport, or begun afresh. See link/greeting.h.
#include "client/client.h"

#include "base/error.h"

#define GREETING_INTERVAL 0.1 // seconds

// Even a reliable transport can bring commands that the server has no room for yet.
void tl_client_reset_link(tl_client *client) {
    tl_channel_free(&client->channel);
    client->channel = (tl_channel){.allocator = &client->options.allocator,
                                   .least_patience = client->options.reliable ? 2 : 0.05,
                                   .most = TL_MAX_SERVER_MESSAGE};
    memset(&client->receipts, 0, sizeof client->receipts);
    client->packets_unacknowledged = 0;
    client->bytes_unacknowledged = 0;
    client->acks_to_repeat = 0;
    client->clock = (tl_clock){.fixed_delay = client->options.delay};
    client->input.tick = 0;
}

tl_ending tl_client_ending(const tl_client *client) {
    bool failed_by_itself = client->failure.status != TL_OK && !client->heard_farewell;
    return failed_by_itself ? TL_ENDING_FAILED : client->ending;
}

tl_status tl_client_reconnect(tl_client *client, tl_error *error) {
    if (tl_client_ending(client) == TL_ENDING_NONE) {
        client->failure = (tl_error){0};
        client->heard_farewell = false;
        tl_client_choose_way(client);
    }
    client->admitted = false;
    client->greeted = false;
    return tl_client_check_health(client, error);
}

bool tl_client_is_connected(const tl_client *client) {
    return client->admitted && client->failure.status == TL_OK;
}

bool tl_client_write_greeting(tl_client *client, double now) {
    if (client->greeted &&
        (client->options.reliable || now - client->greeted_at < GREETING_INTERVAL)) {
        return false;
    }
    client->first_greeted_at = client->greeted ? client->first_greeted_at : now;
    client->greeted = true;
    client->greeted_at = now;
    client->greeting.received = client->channel.received;
    client->greeting.tick = client->receipts.newest.tick;
    tl_write_greeting(&client->packet, &client->greeting);
    return true;
}

tl_status tl_client_take_farewell(tl_client *client, tl_reader *reader, tl_error *error) {
    client->heard_farewell = true;
    client->ending = tl_read_farewell(reader, error);
    if (client->ending != TL_ENDING_MOVED) {
        return TL_REFUSED;
    }
    tl_redirect redirect;
    if (!tl_parse_redirect(error->message, &redirect)) {
        client->ending = TL_ENDING_FAILED;
        return TL_FAIL(error, TL_MALFORMED, "malformed %s", "redirect");
    }
    client->ending = TL_ENDING_NONE;
    tl_client_follow(client, &redirect);
    return TL_REFUSED;
}

static tl_status resume(tl_client *client, const tl_admission *admission, tl_reader *reader,
                        tl_error *error) {
    if (!tl_expect(reader, admission->session == client->greeting.session &&
                               tl_channel_resume(&client->channel, admission->received))) {
        return TL_OK;
    }
    // Even a slot that it has never heard of may be named by a message that is sent again.
    if (admission->pages > 0 &&
        !tl_replica_reach(&client->replica, admission->pages * TL_PAGE_SLOTS - 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    uint64_t kept = 0;
    for (uint32_t slot = 0; admission->sifts && slot < client->replica.copies.count; slot++) {
        if (slot % TL_PAGE_SLOTS == 0) {
            kept = slot / TL_PAGE_SLOTS < admission->pages ? tl_read_64(reader) : 0;
        }
        if (!(kept & TL_BIT(slot % TL_PAGE_SLOTS))) {
            tl_client_empty_slot(client, slot, admission->tick);
        }
    }
    client->stats.resumptions++;
    return TL_OK;
}

// NULL if the command ran. `number` counts from the start of its session.
static const char *fate_of(const tl_admission *admission, uint64_t number, bool sent) {
    if (!sent || (admission->known && number > admission->last_command)) {
        return "the connection was lost, and the command did not run";
    }
    uint64_t back = admission->last_command - number;
    if (!admission->known || back >= TL_COMMAND_WINDOW) {
        return "the connection was lost, and the command may have run";
    }
    return admission->refused & TL_BIT(back) ? "refused; the reason was lost with the connection"
                                             : NULL;
}

// What the player did long ago is not done now, so unanswered commands are answered and no more.
static void begin_afresh(tl_client *client, const tl_admission *admission) {
    tl_client_drop_schema(client, false);
    tl_schema_destroy(client->schema);
    client->schema = NULL;
    client->replica.schema = NULL;
    client->plane[0] = '\0';
    while (client->stats.commands_answered < client->last_command) {
        uint64_t sequence = client->stats.commands_answered + 1;
        bool sent = tl_client_sending(client, sequence)->start < client->channel.sent;
        const char *fate = client->departed
                               ? "the player changed scene, and the command did not run"
                               : fate_of(admission, sequence - client->earlier_commands, sent);
        tl_client_tell_answer(client, fate, tl_none());
    }
    client->departed = false;
    client->greeting.wish = (tl_wish){0};
    client->earlier_commands = client->last_command;
    client->greeting.session = admission->session;
    client->stats.sessions++;
    tl_client_reset_link(client);
}

tl_status tl_client_take_admission(tl_client *client, tl_reader *reader, tl_error *error) {
    tl_admission admission = tl_read_admission(reader);
    if (reader->failed) {
        return TL_OK;
    }
    client->admitted = true;
    client->way.lost = false;
    client->way.hops = 0;
    client->last_timed = client->last_command; // for they have waited on no usual link
    if (admission.resumed) {
        return resume(client, &admission, reader, error);
    }
    // What one scene says of a session that was another's is nonsense.
    admission.known &= strcmp(client->greeting.scene, client->scene) == 0;
    begin_afresh(client, &admission);
    return TL_OK;
}
