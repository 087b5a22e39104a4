// Transactions. Whatever changes a world leaves a note of what was there before, and a transaction
// that fails is undone by reading its notes backwards. A change goes like this:
//
//     if (!tl_undo_reserve(world, sizeof note)) { return TL_OUT_OF_MEMORY(error); }
//     ...all else that can fail, then the change itself...
//     tl_undo_push(world, &action, &note, sizeof note);
//
// The same code serves outside a transaction, where a change is final at once.
#ifndef TL_WORLD_UNDO_H
#define TL_WORLD_UNDO_H

#include "base/memory.h"

#include <tellus/world.h>

// Neither function may fail, allocate or push. So a change frees nothing that undoing it would
// need: the note holds on to that, and `keep` lets it go. Exactly one of the two is called.
typedef struct tl_undo_action {
    // Finds the world as the change left it, though arrays may have moved: note indices.
    void (*undo)(tl_world *world, const void *note);

    // The change is final, and so are later ones. May be NULL.
    void (*keep)(tl_world *world, const void *note);
} tl_undo_action;

// All zero is an empty log.
typedef struct tl_undo_log {
    TL_ARRAY(uint64_t) words; // each note, then its action and its length
    size_t floor;             // no open transaction began beyond this
    uint32_t depth;           // transactions that are open
    bool holds;               // some note may have a `keep`
} tl_undo_log;

// Where a transaction began. It also covers what needs no notes: random draws and events.
typedef struct tl_savepoint {
    size_t words;
    uint64_t random;
    size_t events;
    size_t mail_bits;
} tl_savepoint;

// Makes room for the next note. False when memory runs out.
bool tl_undo_reserve(tl_world *world, size_t size);

// Copies a note, aligned to 8 bytes, into the room reserved. `action` must be static.
void tl_undo_push(tl_world *world, const tl_undo_action *action, const void *note, size_t size);

// The same within a transaction, with a pointer in 8 bytes before the note.
void tl_undo_push_headed(tl_world *world, const tl_undo_action *action, const void *head,
                         const void *note, size_t size);

// Whether one of the last few notes is of this action and starts with these bytes, and will be
// undone whenever the next one is.
bool tl_undo_has_recent(const tl_world *world, const tl_undo_action *action, const void *key,
                        size_t size);

// Transactions nest, which makes several changes all or nothing. Nothing is final until the
// outermost one commits. None of these can fail.
tl_savepoint tl_undo_begin(tl_world *world);
void tl_undo_commit(tl_world *world);
void tl_undo_roll_back(tl_world *world, tl_savepoint savepoint);

// Commits if `status` is TL_OK, and otherwise rolls back. Returns `status`.
tl_status tl_undo_end(tl_world *world, tl_savepoint savepoint, tl_status status);

// The bytes in all that a transaction can pile up: notes, the values and steps that they hold on
// to, their replacements, and mail. Only the difference between two readings means anything.
int64_t tl_undo_weight(const tl_world *world);

#endif
