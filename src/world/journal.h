// The journal: all that enters a world from outside, as it happens. Given the same entries, the
// same world and rules do the same again. docs/format.md has the layout.
#ifndef TL_WORLD_JOURNAL_H
#define TL_WORLD_JOURNAL_H

#include "wire/bits.h"

#include <tellus/outside.h>
#include <tellus/queue.h>

// These numbers are in files.
typedef enum tl_entry_type {
    TL_ENTRY_STEP,
    TL_ENTRY_COMMAND, // as it was submitted
    TL_ENTRY_JOIN,
    TL_ENTRY_LEAVE,
    TL_ENTRY_SESSION, // a player's client has begun one
    TL_ENTRY_STOPPED, // an outcome of the entry before: one of its rules ran into a limit
    TL_ENTRY_HASH,    // of the whole world
    TL_ENTRY_SAMPLE,  // a hash of some of it
    TL_ENTRY_SCRIPT,  // other scripts took over, or the same ones started again
    TL_ENTRY_NOTE,    // what an operator did, for people to read
    TL_ENTRY_REPLY,   // a request is settled
    TL_ENTRY_CALL,    // from outside, as it was queued
    TL_ENTRY_KICK,    // by an operator
    TL_ENTRY_PARCEL,  // from another scene
    TL_ENTRY_WISH,    // of an account, for another scene
    TL_ENTRY_PROBE,   // of an account's address, from which its client keeps coming back
    TL_ENTRY_TYPES,
} tl_entry_type;

// What a type does not use is zero.
typedef struct tl_journal_entry {
    tl_entry_type type;
    tl_player player;
    uint64_t word; // an account, a session, a hash, a script's id, a request, or which rule, from 0
    uint32_t sequence;
    uint16_t command;
    tl_bytes bytes; // a command's arguments, a player's name, a note, a parcel, and so on
    tl_fate fate;
    char name[TL_MAX_NAME + 1]; // of a call
} tl_journal_entry;

// From now on the world adds its entries to the writer, until it is given NULL. The writer is the
// caller's, who may take and clear what it holds between ticks, and must see whether it has failed.
void tl_world_keep_journal(tl_world *world, tl_writer *journal);

// For the entries that a world does not add by itself: hashes, scripts and notes. It may have no
// journal.
void tl_world_enter(tl_world *world, tl_journal_entry entry);

// As tl_player_kick, but between ticks, and so into the journal.
tl_status tl_world_kick_from_outside(tl_world *world, tl_player player, tl_bytes reason,
                                     tl_error *error);

// False at the end, or if the reader fails. The entry's bytes lie in the reader's.
bool tl_journal_read(tl_reader *reader, tl_journal_entry *entry);

// For a world that is too large to hash whole: its counters, and about a thousand of its entities.
uint64_t tl_world_sample(const tl_world *world);

// A rule says that it is failing for a cause that a replay might not meet, such as time or memory.
void tl_world_note_stopped(tl_world *world);

// In a replay, whether the running rule was stopped the first time, and so must fail at once.
bool tl_world_was_stopped(const tl_world *world);

#endif
