// Players in a snapshot: those with accounts, those present, and the commands that wait.
#include "store/parts.h"
#include "world/queue.h"

static void save_member(const tl_member *member, tl_writer *writer) {
    tl_write_count(writer, member->id);
    tl_write_64(writer, member->account);
    tl_write_text(writer, member->name);
    tl_write_64(writer, member->avatar);
    tl_write_count(writer, (uint64_t)member->radius);
    if (tl_write_flag(writer, member->has_lookout)) {
        tl_write_count(writer, member->lookout.plane);
        tl_write_signed(writer, member->lookout.x);
        tl_write_signed(writer, member->lookout.y);
    }
    tl_write_flag(writer, member->kicked);
    tl_write_text(writer, member->reason);
    tl_write_padding(writer);
    uint64_t words[] = {member->banned_until, member->session, member->ledger.session,
                        member->ledger.refused, member->ledger.last};
    for (size_t i = 0; i < TL_COUNT_OF(words); i++) {
        tl_write_64(writer, words[i]);
    }
}

static tl_member load_member(const tl_world *world, tl_reader *reader) {
    tl_member member = {.id = tl_read_count(reader, world->last_player)};
    member.account = tl_read_64(reader);
    tl_read_text(reader, member.name, TL_MAX_PLAYER_NAME);
    member.avatar = tl_read_64(reader);
    member.radius = (int64_t)tl_read_count(reader, TL_MAX_RADIUS);
    member.has_lookout = tl_read_flag(reader);
    if (member.has_lookout) {
        member.lookout.plane = (tl_plane)tl_read_count(reader, world->planes.count - 1);
        member.lookout.x = (int32_t)tl_read_signed(reader, TL_MAX_COORDINATE);
        member.lookout.y = (int32_t)tl_read_signed(reader, TL_MAX_COORDINATE);
    }
    member.kicked = tl_read_flag(reader);
    tl_read_text(reader, member.reason, TL_MAX_REASON);
    tl_read_padding(reader);
    member.banned_until = tl_read_64(reader);
    member.session = tl_read_64(reader);
    member.ledger.session = tl_read_64(reader);
    member.ledger.refused = tl_read_64(reader);
    member.ledger.last = (uint32_t)tl_read_64(reader);
    tl_expect(reader, member.id != 0);
    return member;
}

static void save_command(void *writer, const tl_command *command) {
    tl_write_flag(writer, true);
    tl_write_count(writer, command->sequence);
    tl_write_count(writer, command->number);
    tl_write_aligned(writer, command->payload);
}

// Those present keep their order, for it is the order in which the kicked leave.
void tl_save_players(const tl_world *world, tl_writer *writer) {
    tl_write_count(writer, world->last_player);
    tl_write_count(writer, world->accounts.count);
    for (size_t i = 0; i < world->accounts.count; i++) {
        save_member(&world->accounts.items[i], writer);
    }
    tl_write_count(writer, world->members.count);
    for (size_t i = 0; i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        save_member(member, writer);
        tl_queue_visit(world->queue, member->id, save_command, writer);
        tl_write_flag(writer, false);
        tl_write_count(writer, tl_world_last_sequence(world, member->id));
    }
    tl_write_64(writer, *tl_queue_last_picked(world->queue));
}

static tl_status load_commands(tl_world *world, tl_player player, tl_reader *reader,
                               tl_error *error) {
    while (tl_read_flag(reader)) {
        tl_command command = {player, .sequence = (uint32_t)tl_read_count(reader, UINT32_MAX)};
        command.number = (uint16_t)tl_read_count(reader, UINT16_MAX);
        command.payload = tl_read_aligned(reader);
        TL_TRY(tl_world_submit(world, &command, error));
    }
    uint32_t last = (uint32_t)tl_read_count(reader, UINT32_MAX);
    return tl_queue_skip_to(world->queue, player, last) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status load_accounts(tl_world *world, tl_reader *reader, tl_error *error) {
    uint64_t count = tl_read_count(reader, INT32_MAX);
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        tl_member member = load_member(world, reader);
        tl_expect(reader, member.account != 0 && tl_world_account(world, member.account) == NULL &&
                              (i == 0 || member.id > world->accounts.items[i - 1].id));
        if (!TL_PUSH(world->allocator, &world->accounts, member) ||
            !tl_table_set(&world->account_of, world->allocator, member.account, i)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return TL_OK;
}

tl_status tl_load_players(tl_world *world, tl_reader *reader, tl_error *error) {
    world->last_player = tl_read_count(reader, INT64_MAX);
    TL_TRY(load_accounts(world, reader, error));
    uint64_t count = tl_read_count(reader, INT32_MAX);
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        tl_member member = load_member(world, reader);
        tl_expect(reader, tl_world_member(world, member.id) == NULL &&
                              tl_player_account(world, member.id) == member.account);
        if (!TL_PUSH(world->allocator, &world->members, member) ||
            !tl_table_set(&world->member_of, world->allocator, member.id, i)) {
            return TL_OUT_OF_MEMORY(error);
        }
        world->has_kicks |= member.kicked;
        TL_TRY(load_commands(world, member.id, reader, error));
    }
    *tl_queue_last_picked(world->queue) = tl_read_64(reader);
    return TL_OK;
}
