#include "world/undo.h"

#include "world/world.h"

enum {
    RECENT_NOTES = 16
};

// Follows each note, since the log is read from its end.
typedef struct trailer {
    const tl_undo_action *action;
    size_t start; // of the note
} trailer;

static size_t words_in(size_t size) {
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

bool tl_undo_reserve(tl_world *world, size_t size) {
    tl_undo_log *log = &world->undo;
    size_t wanted = log->words.count + words_in(size) + words_in(sizeof(trailer));
    return log->depth == 0 || TL_RESERVE(world->allocator, &log->words, wanted);
}

static inline void append(tl_undo_log *log, trailer end, const void *note, size_t size) {
    memcpy(log->words.items + log->words.count, note, size);
    log->words.count += words_in(size);
    memcpy(log->words.items + log->words.count, &end, sizeof end);
    log->words.count += words_in(sizeof end);
    log->holds |= end.action->keep != NULL;
}

void tl_undo_push(tl_world *world, const tl_undo_action *action, const void *note, size_t size) {
    tl_undo_log *log = &world->undo;
    if (log->depth == 0) {
        if (action->keep != NULL) {
            action->keep(world, note);
        }
        return;
    }
    append(log, (trailer){action, log->words.count}, note, size);
}

void tl_undo_push_headed(tl_world *world, const tl_undo_action *action, const void *head,
                         const void *note, size_t size) {
    tl_undo_log *log = &world->undo;
    trailer end = {action, log->words.count++};
    memcpy(log->words.items + end.start, &head, sizeof head);
    append(log, end, note, size);
}

static trailer pop(tl_undo_log *log) {
    trailer end;
    memcpy(&end, log->words.items + log->words.count - words_in(sizeof end), sizeof end);
    log->words.count = end.start;
    return end;
}

bool tl_undo_has_recent(const tl_world *world, const tl_undo_action *action, const void *key,
                        size_t size) {
    tl_undo_log log = world->undo;
    for (int i = 0; i < RECENT_NOTES && log.words.count > log.floor; i++) {
        trailer end = pop(&log);
        if (end.action == action && memcmp(log.words.items + end.start, key, size) == 0) {
            return true;
        }
    }
    return false;
}

tl_savepoint tl_undo_begin(tl_world *world) {
    world->undo.floor = world->undo.words.count;
    world->undo.depth++;
    return (tl_savepoint){world->undo.words.count, world->random.state, world->events.count,
                          world->mail.bits};
}

void tl_undo_commit(tl_world *world) {
    tl_undo_log *log = &world->undo;
    if (--log->depth > 0) {
        return;
    }
    while (log->holds && log->words.count > 0) {
        trailer end = pop(log);
        if (end.action->keep != NULL) {
            end.action->keep(world, log->words.items + end.start);
        }
    }
    log->words.count = 0;
    log->holds = false;
}

void tl_undo_roll_back(tl_world *world, tl_savepoint savepoint) {
    tl_undo_log *log = &world->undo;
    while (log->words.count > savepoint.words) {
        trailer end = pop(log);
        end.action->undo(world, log->words.items + end.start);
    }
    world->random.state = savepoint.random;
    world->events.count = savepoint.events;
    tl_writer_rewind(&world->mail, savepoint.mail_bits);
    log->floor = savepoint.words;
    log->depth--;
}

tl_status tl_undo_end(tl_world *world, tl_savepoint savepoint, tl_status status) {
    if (status == TL_OK) {
        tl_undo_commit(world);
    } else {
        tl_undo_roll_back(world, savepoint);
    }
    return status;
}

int64_t tl_undo_weight(const tl_world *world) {
    size_t notes = world->undo.words.count * sizeof(uint64_t);
    size_t mail = world->mail.bits / 8 + world->events.count * sizeof *world->events.items;
    return (int64_t)(notes + mail + tl_pool_lent(&world->pool) + world->cast.weight);
}
