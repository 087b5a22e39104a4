#include "world/journal.h"

#include "world/world.h"

void tl_world_keep_journal(tl_world *world, tl_writer *journal) {
    world->journal = journal;
}

// What each type of entry holds, in this order.
enum {
    PLAYER = 1,
    NUMBERS = 2, // of a command
    WORD = 4,
    FATE = 8,
    NAME = 16,
    BYTES = 32,
};

static const uint8_t contents[TL_ENTRY_TYPES] = {
    [TL_ENTRY_STEP] = 0,
    [TL_ENTRY_COMMAND] = PLAYER | NUMBERS | BYTES,
    [TL_ENTRY_JOIN] = WORD | BYTES,
    [TL_ENTRY_LEAVE] = PLAYER,
    [TL_ENTRY_SESSION] = PLAYER | WORD,
    [TL_ENTRY_STOPPED] = WORD,
    [TL_ENTRY_HASH] = WORD,
    [TL_ENTRY_SAMPLE] = WORD,
    [TL_ENTRY_SCRIPT] = WORD,
    [TL_ENTRY_NOTE] = BYTES,
    [TL_ENTRY_REPLY] = WORD | FATE | BYTES,
    [TL_ENTRY_CALL] = NAME | BYTES,
    [TL_ENTRY_KICK] = PLAYER | BYTES,
    [TL_ENTRY_PARCEL] = BYTES,
    [TL_ENTRY_WISH] = WORD | BYTES,
    [TL_ENTRY_PROBE] = WORD,
};

void tl_world_enter(tl_world *world, tl_journal_entry entry) {
    tl_writer *writer = world->journal;
    world->rules_run = entry.type == TL_ENTRY_STOPPED ? world->rules_run : 0;
    if (writer == NULL) {
        return;
    }
    tl_write_count(writer, entry.type);
    if (contents[entry.type] & PLAYER) {
        tl_write_count(writer, entry.player);
    }
    if (contents[entry.type] & NUMBERS) {
        tl_write_count(writer, entry.sequence);
        tl_write_count(writer, entry.command);
    }
    if (contents[entry.type] & WORD) {
        tl_write_64(writer, entry.word);
    }
    if (contents[entry.type] & FATE) {
        tl_write_count(writer, entry.fate);
    }
    if (contents[entry.type] & NAME) {
        tl_write_text(writer, entry.name);
    }
    if (contents[entry.type] & BYTES) {
        tl_write_aligned(writer, entry.bytes);
    }
}

bool tl_journal_read(tl_reader *reader, tl_journal_entry *entry) {
    if (tl_reader_is_at_end(reader)) {
        return false;
    }
    *entry = (tl_journal_entry){.type = (tl_entry_type)tl_read_count(reader, TL_ENTRY_TYPES - 1)};
    if (contents[entry->type] & PLAYER) {
        entry->player = tl_read_count(reader, UINT64_MAX);
    }
    if (contents[entry->type] & NUMBERS) {
        entry->sequence = (uint32_t)tl_read_count(reader, UINT32_MAX);
        entry->command = (uint16_t)tl_read_count(reader, UINT16_MAX);
    }
    if (contents[entry->type] & WORD) {
        entry->word = tl_read_64(reader);
    }
    if (contents[entry->type] & FATE) {
        entry->fate = (tl_fate)tl_read_count(reader, TL_FATE_OFFLINE);
    }
    if (contents[entry->type] & NAME) {
        tl_read_text(reader, entry->name, TL_MAX_NAME);
    }
    if (contents[entry->type] & BYTES) {
        entry->bytes = tl_read_aligned(reader);
    }
    return !reader->failed;
}

void tl_world_note_stopped(tl_world *world) {
    if (world->in_rule) {
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_STOPPED, .word = world->rules_run - 1});
    }
}

bool tl_world_was_stopped(const tl_world *world) {
    return world->in_rule && tl_table_get(&world->stopped, world->rules_run - 1) != TL_ABSENT;
}
