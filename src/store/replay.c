#include "store/replay.h"

#include "base/error.h"
#include "world/world.h"

bool tl_replay_take_outcomes(tl_world *world, tl_reader *reader) {
    if (world != NULL && world->stopped.count > 0) {
        tl_table_free(&world->stopped, world->allocator);
        world->stopped = (tl_table){0};
    }
    tl_journal_entry entry;
    for (tl_reader ahead = *reader;
         tl_journal_read(&ahead, &entry) && entry.type == TL_ENTRY_STOPPED; *reader = ahead) {
        if (world != NULL && !tl_table_set(&world->stopped, world->allocator, entry.word, 0)) {
            return false;
        }
    }
    return true;
}

// A command keeps its bytes, so it can run only where it is declared as it was.
static tl_status submit(tl_world *world, const tl_schema *recorded, const tl_journal_entry *entry,
                        tl_error *error) {
    tl_command command = {entry->player, entry->command, entry->sequence, entry->bytes};
    const tl_plan *was = tl_schema_plan(recorded, TL_COMMAND, entry->command);
    if (was != NULL && recorded != world->schema) {
        command.number = tl_schema_follow_command(world->schema, was);
    }
    return tl_world_submit(world, &command, error);
}

static tl_status join(tl_world *world, const tl_journal_entry *entry, tl_error *error) {
    char name[TL_MAX_PLAYER_NAME + 1] = "";
    memcpy(name, entry->bytes.data, TL_MIN(entry->bytes.size, sizeof name - 1));
    tl_player player = entry->word != 0 ? tl_player_log_in(world, entry->word, name, error)
                                        : tl_player_join(world, name, error);
    return player != 0 ? TL_OK : error->status;
}

static tl_status check(uint64_t hash, const tl_journal_entry *entry, tl_error *error) {
    return hash == entry->word ? TL_OK : TL_FAIL(error, TL_STALE, "the world's hash differs");
}

static tl_status apply(tl_world *world, const tl_schema *recorded, const tl_journal_entry *entry,
                       tl_error *error) {
    switch (entry->type) {
    case TL_ENTRY_STEP:
        return tl_world_advance(world, error);
    case TL_ENTRY_COMMAND:
        return submit(world, recorded, entry, error);
    case TL_ENTRY_JOIN:
        return join(world, entry, error);
    case TL_ENTRY_LEAVE:
        return tl_player_leave(world, entry->player, error);
    case TL_ENTRY_KICK:
        return tl_world_kick_from_outside(world, entry->player, entry->bytes, error);
    case TL_ENTRY_SESSION:
        return tl_world_begin_session(world, entry->player, entry->word, error);
    case TL_ENTRY_REPLY:
        return tl_request_settle(world, entry->word, entry->fate, entry->bytes, error);
    case TL_ENTRY_CALL:
        return tl_world_call(world, &(tl_call){entry->name, entry->bytes}, 0, error);
    case TL_ENTRY_PARCEL:
        return tl_scene_deliver(world, entry->bytes, error);
    case TL_ENTRY_WISH:
        return tl_scene_wish_again(world, entry->word, entry->bytes, error);
    case TL_ENTRY_PROBE:
        return tl_scene_probe(world, entry->word, error);
    case TL_ENTRY_HASH:
        return check(tl_world_hash(world), entry, error);
    case TL_ENTRY_SAMPLE:
        return check(tl_world_sample(world), entry, error);
    default:
        return TL_OK;
    }
}

tl_status tl_replay_apply(tl_world *world, const tl_schema *recorded, const tl_journal_entry *entry,
                          tl_error *error) {
    tl_error cause;
    tl_status status = apply(world, recorded, entry, &cause);
    if (status == TL_OK) {
        return TL_OK;
    }
    return TL_FAIL(error, status == TL_NO_MEMORY ? status : TL_STALE, "%s", cause.message);
}
