// Native systems: parts of a game, written in C, that keep state of their own shape beside a
// world's entities. The world ticks, hashes and saves them with the rest, and undoes them with a
// failed rule.
#ifndef TELLUS_SYSTEM_H
#define TELLUS_SYSTEM_H

#include <tellus/world.h>

TL_BEGIN_API

enum {
    TL_MAX_SYSTEMS = 16 // in one world
};

// Streams of numbers and names. A failure sticks, and the world reports it.
typedef struct tl_saver tl_saver;
typedef struct tl_loader tl_loader;

typedef struct tl_system {
    const char *name; // under which it is saved; it must last as long as the system
    void *context;

    // Runs last in each tick, in order of name, and in no transaction: what it does is final at
    // once. It may call what a rule may. A system that has `review` may do without.
    tl_status (*tick)(void *context, tl_error *error);

    // Writes all the state that lasts. This is also what the world's hash covers, so systems that
    // will behave alike must write alike.
    void (*save)(const void *context, tl_saver *saver);

    // Reads that into a system that is new, once the world has its entities. After a failure the
    // system is fit only to be destroyed.
    tl_status (*load)(void *context, tl_loader *loader, tl_error *error);

    // For a world too large to hash or save within a tick. Both must be quick: about how many
    // entities the state weighs, and a hash of some of it.
    uint64_t (*weigh)(const void *context);
    uint64_t (*sample)(const void *context);

    // Optional: runs when the tick is quite over, so the world is as its viewers will be told. It
    // must not change the world.
    tl_status (*review)(void *context, tl_error *error);
} tl_system;

// Adds a system between ticks, in place of any of its name. The context must outlive its use.
tl_status tl_world_add_system(tl_world *world, const tl_system *system, tl_error *error);
void tl_world_remove_system(tl_world *world, const char *name);

// Has one system load what another saves, as when a game is reloaded.
tl_status tl_system_copy(const tl_system *to, const tl_system *from, tl_error *error);

void tl_save_number(tl_saver *saver, uint64_t number);
void tl_save_signed(tl_saver *saver, int64_t number);
void tl_save_name(tl_saver *saver, const char *name); // at most TL_MAX_NAME bytes

// A number out of range fails the loader. From then on each gives the least that it may, or "".
uint64_t tl_load_number(tl_loader *loader, uint64_t most);
int64_t tl_load_signed(tl_loader *loader, int64_t least, int64_t most);
void tl_load_name(tl_loader *loader, char name[TL_MAX_NAME + 1]);

// Fails the loader unless what was read keeps to a rule. Returns whether all is well so far.
bool tl_load_expect(tl_loader *loader, bool rule);

// ---- Undoing a system's own changes.

// Exactly one of the two is called, with the world's copy of the note, aligned to 8 bytes. Neither
// may fail or change the world. So a change frees nothing that undoing it needs: `keep` does that.
typedef struct tl_remedy {
    void (*undo)(const void *note); // later changes have been undone already
    void (*keep)(const void *note); // the change is final; may be NULL
} tl_remedy;

// Whether a change made now may yet be undone, and so needs a note.
bool tl_world_in_transaction(const tl_world *world);

// Call it when all else that can fail has been done, and make the change only if it succeeds.
// `remedy` must be static. Outside a transaction this does nothing, and neither is called.
tl_status tl_world_note(tl_world *world, const tl_remedy *remedy, const void *note, size_t size,
                        tl_error *error);

// ---- For a system that writes to entities only where someone may look.

// Nothing farther from the point than `reach` is seen by distance.
typedef struct tl_view {
    tl_plane plane;
    double x, y;
    double reach;
} tl_view;

// Visits the view of each player who has one. Their order is no state, so let it decide nothing.
void tl_world_visit_views(const tl_world *world, void (*visit)(void *context, tl_view view),
                          void *context);

TL_END_API

#endif
