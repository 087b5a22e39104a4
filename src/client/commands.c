// Commands on their way to the server, and the inputs that are made for each tick.
#include "client/client.h"

#include "base/error.h"

#define CATCHING_UP_SECONDS 0.25 // of inputs that are still made after a pause

// Commands beyond the window wait in the channel, unsent.
uint64_t tl_client_command_limit(const tl_client *client) {
    uint64_t first_held = client->stats.commands_answered + TL_COMMAND_WINDOW + 1;
    return first_held <= client->last_command ? tl_client_sending(client, first_held)->start
                                              : UINT64_MAX;
}

// The server acknowledges on the first tick that it can.
void tl_client_time_commands(tl_client *client, uint64_t tick) {
    client->last_timed = TL_MAX(client->last_timed, (uint32_t)client->stats.commands_answered);
    while (client->last_timed < client->last_command) {
        const tl_sending *sending = tl_client_sending(client, client->last_timed + 1);
        if (sending->start >= client->channel.acknowledged) {
            return;
        }
        client->last_timed++;
        if (sending->timed) {
            tl_clock_time_arrival(&client->clock, sending->time, tick);
        }
    }
}

static uint64_t whole_tick(double tick) {
    return tick > 0 && tick < 0x1p62 ? (uint64_t)tick : 0;
}

static uint64_t next_tick(const tl_client *client) {
    return whole_tick(tl_clock_present(&client->clock, client->now)) + 1;
}

static bool has_clock(const tl_client *client) {
    return client->clock.rate > 0;
}

static bool has_room(const tl_client *client, uint32_t most) {
    return client->last_command - client->stats.commands_answered < most &&
           client->last_command < UINT32_MAX;
}

// ---- Sending

static void write_command(tl_client *client, const tl_plan *plan, const tl_order *order,
                          bool held) {
    tl_manner manner = plan->manner;
    tl_writer *message = tl_client_begin_message(client, TL_SAY_COMMAND);
    tl_write_count(message, tl_schema_wire_number(client->schema, TL_COMMAND, order->command));
    if ((manner.predicted || manner.input) && tl_write_flag(message, order->tick != 0)) {
        tl_write(message, tl_low_bits(order->tick, TL_STAMP_BITS), TL_STAMP_BITS);
    }
    if (manner.input) {
        tl_write_flag(message, held);
    }
    if (manner.rewinds && tl_write_flag(message, has_clock(client))) {
        // Nothing is drawn beyond the newest news.
        double drawn = TL_MIN(tl_clock_drawn(&client->clock, client->now),
                              (double)client->receipts.newest.tick);
        uint64_t seen = whole_tick(drawn * TL_SEEN_PARTS + 0.5);
        tl_write(message, tl_low_bits(seen, TL_SEEN_BITS), TL_SEEN_BITS);
    }
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    tl_moment moment = {&client->replica, client->receipts.newest.tick};
    tl_naming naming = tl_moment_naming(&moment);
    if (part->refers) {
        tl_write_count(message, moment.tick);
    }
    tl_row_write(message, part, order->row, &naming);
}

static bool predicts(const tl_client *client, const tl_plan *plan) {
    return plan->manner.predicted && client->overlay != NULL &&
           client->overlay->calls->is_ready(client->overlay);
}

static tl_status post_command(tl_client *client, const tl_plan *plan, tl_order *order, bool held,
                              tl_error *error) {
    write_command(client, plan, order, held);
    size_t size = tl_writer_bytes(&client->message).size;
    if (size > client->max_command) {
        return TL_FAIL(error, TL_RANGE, "%s takes %zu bytes, over the server's limit of %zu",
                       plan->shape.name, size, client->max_command);
    }
    if (client->sendings == NULL) {
        client->sendings =
            tl_allocate(&client->options.allocator, TL_MAX_UNANSWERED_COMMANDS, sizeof(tl_sending));
    }
    if (client->sendings == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    bool timed = order->tick != 0 && has_room(client, TL_COMMAND_WINDOW);
    *tl_client_sending(client, client->last_command + 1) =
        (tl_sending){client->channel.posted, client->now, timed, held};
    TL_TRY(tl_client_post(client, error));
    order->sequence = ++client->last_command;
    if (order->tick != 0) {
        client->input.tick = plan->manner.input ? order->tick : client->input.tick;
        client->channel.insistent = !client->options.reliable;
        if (predicts(client, plan)) {
            client->overlay->calls->predict(client->overlay, order);
        }
    }
    return TL_OK;
}

static tl_status make_row(tl_client *client, int command, const tl_value *args,
                          const tl_plan **plan, tl_cell *row, tl_error *error) {
    TL_TRY(tl_client_check_health(client, error));
    if (client->schema == NULL) {
        return TL_FAIL(error, TL_REFUSED, "the client is not ready: the schema has not arrived");
    }
    TL_TRY(tl_schema_require(client->schema, TL_COMMAND, command, plan, error));
    return tl_row_make(&client->replica.pool, *plan, args, row, error);
}

uint32_t tl_client_send(tl_client *client, int command, const tl_value *args, tl_error *error) {
    const tl_plan *plan = NULL;
    tl_cell row[TL_MAX_FIELDS];
    if (make_row(client, command, args, &plan, row, error) != TL_OK) {
        return 0;
    }
    tl_order order = {.command = command, .row = row};
    if (has_clock(client) && (plan->manner.input || predicts(client, plan))) {
        order.tick = next_tick(client);
    }
    if (has_room(client, TL_MAX_UNANSWERED_COMMANDS)) {
        (void)post_command(client, plan, &order, false, error);
    } else {
        tl_error_set(error, TL_FULL, "%d commands are unanswered", TL_MAX_UNANSWERED_COMMANDS);
    }
    tl_row_release(&client->replica.pool, &plan->parts[TL_PART_MESSAGE], row);
    return order.sequence;
}

// ---- Held inputs

void tl_client_let_go(tl_client *client) {
    tl_held_input *input = &client->input;
    if (input->plan != NULL) {
        tl_row_destroy(&client->replica.pool, &input->plan->parts[TL_PART_MESSAGE], input->row);
        input->plan = NULL;
    }
}

// One that cannot leave now is not made, so none piles up behind a link that has stalled.
static tl_status make_inputs(tl_client *client, uint64_t missed, tl_error *error) {
    tl_held_input *input = &client->input;
    uint64_t next = next_tick(client);
    while (input->plan != NULL && input->tick < next && has_clock(client) &&
           tl_client_is_connected(client) && has_room(client, TL_COMMAND_WINDOW)) {
        uint64_t tick = TL_MAX(input->tick + 1, next - TL_MIN(missed, next - 1));
        tl_order order = {0, input->command, input->row, tick, .repeats = missed > 0};
        TL_TRY(post_command(client, input->plan, &order, true, error));
    }
    return TL_OK;
}

static tl_status copy_input(tl_pool *pool, tl_held_input *input, const tl_cell *row,
                            tl_error *error) {
    if (!input->plan->manner.input) {
        return TL_FAIL(error, TL_INVALID, "%s is no input: send it", input->plan->shape.name);
    }
    input->row = tl_row_copy(pool, &input->plan->parts[TL_PART_MESSAGE], row);
    return input->row != NULL ? TL_OK : TL_OUT_OF_MEMORY(error);
}

tl_status tl_client_hold_input(tl_client *client, int command, const tl_value *args,
                               tl_error *error) {
    if (command == -1) {
        tl_client_let_go(client);
        return TL_OK;
    }
    tl_held_input made = {.command = command, .tick = client->input.tick};
    tl_cell row[TL_MAX_FIELDS];
    TL_TRY(make_row(client, command, args, &made.plan, row, error));
    tl_status status = copy_input(&client->replica.pool, &made, row, error);
    tl_row_release(&client->replica.pool, &made.plan->parts[TL_PART_MESSAGE], row);
    TL_TRY(status);
    tl_client_let_go(client);
    client->input = made;
    status = make_inputs(client, 0, error);
    if (status != TL_OK) {
        tl_client_let_go(client);
    }
    return status;
}

void tl_client_advance(tl_client *client, double now) {
    client->now = now;
    tl_clock_keep(&client->clock, now);
    if (client->input.plan != NULL) {
        (void)make_inputs(client, (uint64_t)(CATCHING_UP_SECONDS * client->clock.rate) + 1, NULL);
    }
}
