// What passes between a world and its players: commands in, answers and events out.
#include "world/world.h"

#include "base/error.h"
#include "world/queue.h"
#include "world/result.h"

// ---- Commands

tl_status tl_world_submit(tl_world *world, const tl_command *command, tl_error *error) {
    tl_member *member = NULL;
    const tl_plan *plan = NULL;
    TL_TRY(tl_world_require_member(world, command->entity, &member, error));
    if (command->number < TL_UNTIMELY_INPUT) {
        TL_TRY(tl_schema_require(world->schema, TL_COMMAND, command->number, &plan, error));
    }
    TL_TRY(tl_queue_submit(world->queue, command, error));

    // One that a rule submits is submitted again when that rule is replayed.
    if (!world->in_rule) {
        tl_world_enter(world, (tl_journal_entry){
                                  TL_ENTRY_COMMAND, command->entity, .sequence = command->sequence,
                                  .command = command->number, .bytes = command->payload});
    }
    return TL_OK;
}

uint32_t tl_world_last_sequence(const tl_world *world, tl_player player) {
    return tl_queue_last_sequence(world->queue, player);
}

void tl_claims_write(tl_writer *payload, tl_claims claims) {
    bool saw = claims.seen != TL_SEEN_NOW;
    if ((saw || claims.sent != 0) && tl_write_flag(payload, saw)) {
        tl_write_count(payload, claims.seen);
    }
    if (claims.sent != 0) {
        tl_write_flag(payload, true);
        tl_write_count(payload, claims.sent);
    }
}

static uint64_t read_claim(tl_reader *payload, uint64_t otherwise) {
    return !tl_reader_is_at_end(payload) && tl_read_flag(payload)
               ? tl_read_count(payload, UINT64_MAX)
               : otherwise;
}

tl_status tl_world_submit_row(tl_world *world, tl_player player, uint32_t sequence, int command,
                              const tl_cell *row, tl_claims claims, tl_error *error) {
    const tl_plan *plan = tl_schema_plan(world->schema, TL_COMMAND, command);
    tl_writer_clear(&world->payload);
    tl_row_write(&world->payload, &plan->parts[TL_PART_MESSAGE], row, NULL);
    tl_claims_write(&world->payload, claims);
    if (world->payload.failed) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_command queued = {player, (uint16_t)command, sequence, tl_writer_bytes(&world->payload)};
    return tl_world_submit(world, &queued, error);
}

tl_status tl_world_submit_values(tl_world *world, tl_player player, uint32_t sequence, int command,
                                 const tl_value *args, tl_claims claims, tl_error *error) {
    const tl_plan *plan = NULL;
    tl_cell row[TL_MAX_FIELDS];
    TL_TRY(tl_schema_require(world->schema, TL_COMMAND, command, &plan, error));
    TL_TRY(tl_row_make(&world->pool, plan, args, row, error));
    tl_status status = tl_world_submit_row(world, player, sequence, command, row, claims, error);
    tl_row_release(&world->pool, &plan->parts[TL_PART_MESSAGE], row);
    return status;
}

tl_status tl_player_submit(tl_world *world, tl_player player, uint32_t sequence, int command,
                           const tl_value *args, tl_error *error) {
    return tl_world_submit_values(world, player, sequence, command, args, TL_NO_CLAIMS, error);
}

static tl_status check_args(const tl_world *world, const tl_plan *plan, const tl_value *args,
                            tl_reference_rule rule, tl_error *error) {
    for (int i = 0; args != NULL && i < plan->shape.field_count; i++) {
        const tl_format *format = plan->columns[i].format;
        tl_status status = tl_world_check_references(world, format, args[i], rule, error);
        if (status != TL_OK) {
            tl_error_prefix(error, "%s.%s", plan->shape.name, plan->shape.fields[i].name);
            return status;
        }
    }
    return TL_OK;
}

static tl_status call_rule(tl_world *world, tl_player player, int command, const tl_value *args,
                           tl_error *refusal) {
    tl_savepoint savepoint = tl_world_begin_rule(world);
    const char *reason = world->rules.command(world->rules.context, world, player, command, args);
    if (reason != NULL || world->rule_failed) {
        // Copied first, for the reason may be text that undoing frees.
        bool given = reason != NULL && reason[0] != '\0';
        tl_error_set(refusal, TL_REFUSED, "%s", given ? reason : "refused");
        tl_world_fail(world);
    }
    return tl_world_end_rule(world, savepoint) ? TL_OK : TL_REFUSED;
}

tl_status tl_world_run_command(tl_world *world, const tl_command *command, tl_error *refusal) {
    if (command->number == TL_OUTDATED_COMMAND) {
        return TL_FAIL(refusal, TL_REFUSED, "the game changed while the command was on its way");
    }
    if (command->number == TL_UNTIMELY_INPUT) {
        return TL_FAIL(refusal, TL_REFUSED, "too many inputs: one a tick, and near its own tick");
    }
    if (command->number == TL_HASTY_COMMAND) {
        return TL_FAIL(refusal, TL_REFUSED, "too many commands: over the server's limit a second");
    }
    if (world->has_kicks && tl_world_member(world, command->entity)->kicked) {
        return TL_FAIL(refusal, TL_REFUSED, "the player has been kicked");
    }
    const tl_plan *plan = tl_schema_plan(world->schema, TL_COMMAND, command->number);
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    tl_reader reader = {.bytes = command->payload};
    tl_cell row[TL_MAX_FIELDS];
    tl_value args[TL_MAX_FIELDS];
    TL_TRY(tl_row_read(&reader, &world->pool, part, NULL, row, refusal));
    tl_row_values(part, row, args);

    tl_player player = command->entity;
    tl_status status =
        check_args(world, plan, args, (tl_reference_rule){.sender = player}, refusal);
    if (status == TL_OK && world->rules.command != NULL) {
        uint64_t seen = read_claim(&reader, TL_SEEN_NOW);
        world->claims =
            (tl_claims){plan->manner.rewinds ? seen : TL_SEEN_NOW, read_claim(&reader, 0)};
        status = call_rule(world, player, command->number, args, refusal);
        world->claims = TL_NO_CLAIMS;
    }
    tl_row_release(&world->pool, part, row);
    return status;
}

// Ends what was written to the mail from `start` on. On failure the mail is as it was.
static bool seal(tl_world *world, size_t start, tl_letter *letter) {
    bool written = !world->mail.failed;
    world->mail.failed = false;
    if (!written) {
        tl_writer_rewind(&world->mail, start * 8);
    }
    tl_write_padding(&world->mail);
    *letter = (tl_letter){start, world->mail.bits / 8 - start};
    return written;
}

static void enter_in_ledger(tl_member *member, const tl_answer *answer) {
    tl_ledger *ledger = &member->ledger;
    *ledger =
        (tl_ledger){member->session, ledger->refused << 1 | answer->refused, answer->sequence};
}

tl_status tl_world_run_commands(tl_world *world, tl_error *error) {
    // Room for the answers comes first, so that no command runs and goes unanswered.
    uint64_t pending = tl_queue_get_stats(world->queue).pending;
    size_t most = (size_t)TL_MIN(pending, world->commands_per_tick);
    if (most == 0) {
        return TL_OK;
    }
    if (!TL_RESERVE(world->allocator, &world->answers, world->answers.count + most)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_batch batch = {0};
    TL_TRY(tl_queue_drain_fair(world->queue, most, &batch, error));
    for (size_t i = 0; i < batch.count; i++) {
        const tl_command *command = &batch.commands[i];
        tl_error refusal;
        tl_answer answer = {.player = command->entity, .sequence = command->sequence};
        world->reply = &answer.said;
        answer.refused = tl_world_run_command(world, command, &refusal) != TL_OK;
        world->reply = NULL;
        if (answer.refused) {
            size_t start = world->mail.bits / 8;
            tl_write_bits(&world->mail, (uint8_t *)refusal.message, 8 * strlen(refusal.message));
            (void)seal(world, start, &answer.said); // with no memory, it goes without its reason
        }
        enter_in_ledger(tl_world_member(world, answer.player), &answer);
        world->answers.items[world->answers.count++] = answer;
    }
    return TL_OK;
}

tl_status tl_world_reply(tl_world *world, tl_value result, tl_error *error) {
    if (world->reply == NULL) {
        return TL_FAIL(error, TL_REFUSED, "only a command's rule can reply");
    }
    TL_TRY(tl_result_check(result, error));
    tl_letter letter;
    size_t start = world->mail.bits / 8;
    if (result.tag != TL_VALUE_NONE) {
        tl_result_write(&world->mail, result, NULL);
    }
    if (!seal(world, start, &letter)) {
        return TL_OUT_OF_MEMORY(error);
    }
    *world->reply = letter;
    return TL_OK;
}

double tl_world_seen_tick(const tl_world *world) {
    return TL_MIN((double)world->claims.seen / TL_SEEN_PARTS, (double)world->tick);
}

uint64_t tl_world_sent_tick(const tl_world *world) {
    return world->claims.sent != 0 ? TL_MIN(world->claims.sent, world->tick) : world->tick;
}

// ---- For predictors

bool tl_world_is_predicted(const tl_world *world) {
    return world->predicted;
}

tl_status tl_world_share(tl_world *world, tl_bytes shared, tl_error *error) {
    if (shared.size > TL_MAX_SHARED) {
        return TL_FAIL(error, TL_RANGE, "at most %d bytes can be shared with clients, not %zu",
                       TL_MAX_SHARED, shared.size);
    }
    if (tl_bytes_equal(shared, tl_blob_bytes(world->shared))) {
        return TL_OK;
    }
    tl_blob *copy = tl_blob_create(&world->pool, shared.data, shared.size);
    if (copy == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_blob_release(&world->pool, world->shared);
    world->shared = copy;
    world->sharings++;
    return TL_OK;
}

// ---- Events

static tl_status address(const tl_world *world, tl_audience audience, tl_emitted *emitted,
                         tl_error *error) {
    tl_member *member = NULL;
    emitted->audience = audience.tag;
    emitted->player = audience.player;
    switch (audience.tag) {
    case TL_TO_ALL:
        return TL_OK;
    case TL_TO_PLAYER:
        return tl_world_require_member(world, audience.player, &member, error);
    case TL_TO_NEARBY:
        return tl_world_spot(world, audience.plane, audience.x, audience.y, &emitted->spot, error);
    default:
        return TL_FAIL(error, TL_INVALID, "there is no audience %d", (int)audience.tag);
    }
}

tl_status tl_world_emit(tl_world *world, tl_audience audience, int event, const tl_value *args,
                        tl_error *error) {
    const tl_plan *plan = NULL;
    tl_emitted emitted = {.event = event};
    TL_TRY(tl_schema_require(world->schema, TL_EVENT, event, &plan, error));
    TL_TRY(address(world, audience, &emitted, error));
    TL_TRY(check_args(world, plan, args, (tl_reference_rule){.allow_removed = true}, error));
    if (world->events.count == TL_MAX_EVENTS) {
        return TL_FAIL(error, TL_FULL, "a tick has at most %d events", TL_MAX_EVENTS);
    }
    if (!TL_RESERVE(world->allocator, &world->events, world->events.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_cell row[TL_MAX_FIELDS];
    TL_TRY(tl_row_make(&world->pool, plan, args, row, error));
    size_t start = world->mail.bits / 8;
    tl_row_write(&world->mail, &plan->parts[TL_PART_MESSAGE], row, NULL);
    tl_row_release(&world->pool, &plan->parts[TL_PART_MESSAGE], row);
    if (!seal(world, start, &emitted.args)) {
        return TL_OUT_OF_MEMORY(error);
    }
    world->events.items[world->events.count++] = emitted;
    return TL_OK;
}
