// Animation queues: their storage, their chain of hashes, and making one from another.
#include "world/animation.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

struct tl_animation {
    tl_bytes bytes; // which follow it in the same block
    atomic_size_t references;
    tl_allocator allocator;
};

// Spelt out, so that it needs no making. A test holds it to what tl_animation_clear would store.
static const char blank_bytes[] = "\x0A\1"
                                  "\xCF\xAD\x68\x25\x22\xAA\x7E\x81"
                                  "\x42\0"
                                  "bp\0\1\5\0"
                                  "facing\0\1\2\0\0\0\0\0\0\0\0"
                                  "plane\0\1\5main\0"
                                  "xyz\0\1\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
static const tl_animation blank = {.bytes = {(const uint8_t *)blank_bytes, sizeof blank_bytes - 1}};

const tl_animation *tl_animation_blank(void) {
    return &blank;
}

const tl_animation *tl_animation_retain(const tl_animation *queue) {
    if (queue != NULL && queue != &blank) {
        atomic_fetch_add(&((tl_animation *)queue)->references, 1);
    }
    return queue;
}

void tl_animation_release(const tl_animation *queue) {
    tl_animation *owned = (tl_animation *)queue;
    if (queue != NULL && queue != &blank && atomic_fetch_sub(&owned->references, 1) == 1) {
        tl_free(&owned->allocator, owned);
    }
}

const tl_animation *tl_animation_make(int limit, int count, size_t size, uint8_t **entries,
                                      const tl_allocator *allocator, tl_error *error) {
    tl_animation *queue = tl_allocate(allocator, 1, sizeof *queue + TL_QUEUE_HEADER + size);
    if (queue == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    uint8_t *bytes = (uint8_t *)(queue + 1);
    bytes[0] = (uint8_t)limit;
    bytes[1] = (uint8_t)count;
    *entries = bytes + TL_QUEUE_HEADER;
    queue->bytes = (tl_bytes){bytes, TL_QUEUE_HEADER + size};
    queue->allocator = allocator != NULL ? *allocator : (tl_allocator){0};
    atomic_init(&queue->references, 1);
    return queue;
}

// ---- The chain

#define CHAIN_FACTOR UINT64_C(0x9E3779B97F4A7C15)
#define CHAIN_INVERSE UINT64_C(0xF1DE83E19937733D)
_Static_assert((CHAIN_FACTOR * CHAIN_INVERSE) == 1, "the chain must run backwards");

uint64_t tl_chain_hash(uint64_t parent, tl_bytes step) {
    uint64_t mixed = parent * CHAIN_FACTOR;
    return (mixed ^ mixed >> 32) + tl_hash_bytes(0, step.data, step.size);
}

uint64_t tl_entry_parent(tl_hashed_step entry) {
    uint64_t mixed = entry.hash - tl_hash_bytes(0, entry.step.data, entry.step.size);
    return (mixed ^ mixed >> 32) * CHAIN_INVERSE;
}

// ---- Entries

bool tl_entry_take(tl_bytes *run, tl_hashed_step *entry) {
    if (run->size < TL_ENTRY_HEADER) {
        return false;
    }
    size_t size = (size_t)run->data[8] | (size_t)run->data[9] << 8;
    if (size > run->size - TL_ENTRY_HEADER) {
        return false;
    }
    memcpy(&entry->hash, run->data, sizeof entry->hash);
    entry->step = (tl_bytes){run->data + TL_ENTRY_HEADER, size};
    *run = (tl_bytes){entry->step.data + size, run->size - TL_ENTRY_HEADER - size};
    return true;
}

void tl_entry_write(uint8_t *at, tl_hashed_step entry) {
    memcpy(at, &entry.hash, sizeof entry.hash);
    at[8] = (uint8_t)entry.step.size;
    at[9] = (uint8_t)(entry.step.size >> 8);
    memcpy(at + TL_ENTRY_HEADER, entry.step.data, entry.step.size);
}

static tl_bytes entries_of(tl_bytes queue) {
    return (tl_bytes){queue.data + TL_QUEUE_HEADER, queue.size - TL_QUEUE_HEADER};
}

static tl_bytes skip_entries(tl_bytes run, int count) {
    tl_hashed_step entry;
    while (count > 0 && tl_entry_take(&run, &entry)) {
        count--;
    }
    return run;
}

tl_bytes tl_animation_run(const tl_animation *queue, int age, int count) {
    tl_bytes run = skip_entries(entries_of(queue->bytes), age);
    return (tl_bytes){run.data, run.size - skip_entries(run, count).size};
}

tl_hashed_step tl_animation_entry(const tl_animation *queue, int age) {
    tl_bytes run = tl_animation_run(queue, age, age >= 0);
    tl_hashed_step entry = {0};
    (void)tl_entry_take(&run, &entry);
    return entry;
}

int tl_animation_find(const tl_animation *queue, uint64_t hash) {
    tl_bytes run = entries_of(queue->bytes);
    tl_hashed_step entry = {0};
    int age = 0;
    for (; tl_entry_take(&run, &entry); age++) {
        if (entry.hash == hash) {
            return age;
        }
    }
    return tl_entry_parent(entry) == hash ? age : -1;
}

int tl_animation_find_shared(const tl_animation *old, int age, const tl_animation *queue) {
    tl_hashed_step entry;
    for (tl_bytes run = tl_animation_run(old, age, TL_MAX_STEPS); tl_entry_take(&run, &entry);) {
        if (tl_animation_find(queue, entry.hash) >= 0) {
            return age;
        }
        age++;
    }
    return -1;
}

// ---- Reading

int tl_animation_limit(const tl_animation *queue) {
    return queue->bytes.data[0];
}

int tl_animation_count(const tl_animation *queue) {
    return queue->bytes.data[1];
}

uint64_t tl_animation_hash(const tl_animation *queue, int age) {
    return tl_animation_entry(queue, age).hash;
}

bool tl_animation_step(const tl_animation *queue, int age, tl_step_pairs which, tl_step *step) {
    if (age < 0 || age >= tl_animation_count(queue)) {
        return false;
    }
    tl_step_load(step, tl_animation_entry(queue, age).step, which);
    return true;
}

static tl_step_value value_in(tl_bytes step, const char *key) {
    tl_pair pair = tl_pair_find(step, key);
    return tl_pair_value(&pair);
}

tl_animation_place tl_animation_destination(const tl_animation *queue) {
    tl_bytes step = tl_animation_entry(queue, 0).step;
    tl_step_value xyz = value_in(step, "xyz");
    tl_pose pose = {xyz.vector[0], xyz.vector[1], xyz.vector[2], value_in(step, "facing").number};
    return (tl_animation_place){pose, value_in(step, "plane").text};
}

static bool same_pair(tl_bytes step, tl_bytes other, const char *key) {
    tl_pair pair = tl_pair_find(step, key);
    tl_pair other_pair = tl_pair_find(other, key);
    return tl_pair_same_value(&pair, &other_pair);
}

tl_animation_place tl_animation_place_at(const tl_animation *queue, double elapsed) {
    tl_animation_place place = tl_animation_destination(queue);
    tl_bytes step = tl_animation_entry(queue, 0).step;
    tl_bytes previous = tl_animation_entry(queue, 1).step;
    tl_step_value from = value_in(step, "from");
    if (from.type != TL_STEP_VECTOR && same_pair(step, previous, "plane")) {
        from = value_in(previous, "xyz");
    }
    double progress = tl_step_progress_of(step, elapsed);
    if (from.type == TL_STEP_VECTOR && progress < 1) {
        place.pose.x = from.vector[0] + (place.pose.x - from.vector[0]) * progress;
        place.pose.y = from.vector[1] + (place.pose.y - from.vector[1]) * progress;
        place.pose.z = from.vector[2] + (place.pose.z - from.vector[2]) * progress;
    }
    return place;
}

bool tl_animation_equal(const tl_animation *a, const tl_animation *b) {
    return tl_bytes_equal(a->bytes, b->bytes);
}

bool tl_animation_equal_fast(const tl_animation *a, const tl_animation *b) {
    return memcmp(a->bytes.data, b->bytes.data, TL_QUEUE_HEADER + sizeof(uint64_t)) == 0;
}

void tl_print_entry(tl_printer *printer, tl_hashed_step entry) {
    tl_print(printer, "%016" PRIx64 " ", entry.hash);
    tl_print_step(printer, entry.step);
}

size_t tl_animation_print(const tl_animation *queue, char *text, size_t capacity) {
    tl_printer printer = {text, capacity, 0};
    tl_print(&printer, "limit %d, count %d\n", tl_animation_limit(queue),
             tl_animation_count(queue));
    tl_hashed_step entry;
    for (tl_bytes run = entries_of(queue->bytes); tl_entry_take(&run, &entry);) {
        tl_print_entry(&printer, entry);
        tl_print(&printer, "\n");
    }
    return printer.length;
}

// ---- Making one queue from another

static const tl_animation *copy_run(int limit, int count, tl_bytes run,
                                    const tl_allocator *allocator, tl_error *error) {
    uint8_t *entries = NULL;
    const tl_animation *made =
        tl_animation_make(limit, count, run.size, &entries, allocator, error);
    if (made != NULL) {
        memcpy(entries, run.data, run.size);
    }
    return made;
}

// Puts a step with the given parent in place of the queue's `replaced` newest ones.
static const tl_animation *push(const tl_animation *queue, int replaced, uint64_t parent,
                                tl_bytes step, const tl_allocator *allocator, tl_error *error) {
    if (tl_step_check_complete(step, error) != TL_OK) {
        return NULL;
    }
    int limit = tl_animation_limit(queue);
    int kept = TL_MIN(tl_animation_count(queue) - replaced, limit - 1);
    tl_bytes run = tl_animation_run(queue, replaced, kept);
    size_t size = TL_ENTRY_HEADER + step.size;
    uint8_t *entries = NULL;
    const tl_animation *made =
        tl_animation_make(limit, kept + 1, size + run.size, &entries, allocator, error);
    if (made != NULL) {
        tl_entry_write(entries, (tl_hashed_step){tl_chain_hash(parent, step), step});
        memcpy(entries + size, run.data, run.size);
    }
    return made;
}

const tl_animation *tl_animation_clear(const tl_animation *queue, const tl_step *step,
                                       const tl_allocator *allocator, tl_error *error) {
    if (step == NULL && tl_animation_limit(queue) == TL_DEFAULT_STEPS) {
        return &blank;
    }
    size_t headers = TL_QUEUE_HEADER + TL_ENTRY_HEADER;
    tl_bytes standard = {(const uint8_t *)blank_bytes + headers, sizeof blank_bytes - 1 - headers};
    tl_bytes first = step != NULL ? tl_step_encode(step) : standard;
    return push(queue, tl_animation_count(queue), 0, first, allocator, error);
}

const tl_animation *tl_animation_set_limit(const tl_animation *queue, int limit,
                                           const tl_allocator *allocator, tl_error *error) {
    if (limit < 1 || limit > TL_MAX_STEPS) {
        tl_error_set(error, TL_RANGE, "a queue holds 1 to %d steps, not %d", TL_MAX_STEPS, limit);
        return NULL;
    }
    int count = TL_MIN(tl_animation_count(queue), limit);
    return copy_run(limit, count, tl_animation_run(queue, 0, count), allocator, error);
}

const tl_animation *tl_animation_add(const tl_animation *queue, const tl_step *step,
                                     const tl_allocator *allocator, tl_error *error) {
    return push(queue, 0, tl_animation_hash(queue, 0), tl_step_encode(step), allocator, error);
}

const tl_animation *tl_animation_replace(const tl_animation *queue, const tl_step *step,
                                         const tl_allocator *allocator, tl_error *error) {
    uint64_t parent = tl_entry_parent(tl_animation_entry(queue, 0));
    return push(queue, 1, parent, tl_step_encode(step), allocator, error);
}

static tl_status next_step(const tl_animation *queue, const tl_step *update,
                           tl_animation_place here, tl_step *step, tl_error *error) {
    tl_bytes newest = tl_animation_entry(queue, 0).step;
    tl_pose pose = here.pose;
    tl_step previous;
    tl_step_load(&previous, newest, TL_PERSISTENT_PAIRS);
    TL_TRY(tl_step_set(&previous, "xyz", tl_step_vector(pose.x, pose.y, pose.z), error));
    TL_TRY(tl_step_set(&previous, "facing", tl_step_number(pose.facing), error));
    TL_TRY(tl_step_set(&previous, "plane", tl_step_string(here.plane), error));
    TL_TRY(tl_step_merge(step, &previous, update, error));

    // The queue cannot tell where this step starts if the last ends elsewhere, or is to be dropped.
    tl_bytes start = tl_step_encode(&previous);
    bool told = same_pair(start, newest, "xyz") && same_pair(start, newest, "plane") &&
                tl_animation_limit(queue) > 1;
    bool given = tl_step_get(step, "from").value.type != TL_STEP_NONE;
    bool stays = same_pair(start, tl_step_encode(step), "plane");
    if (told || given || tl_step_progress(step, 0) == 1) {
        return TL_OK;
    }
    // A step to another plane is at its end at once.
    bool seems_to_stay = same_pair(newest, tl_step_encode(step), "plane");
    tl_step_value from = value_in(stays ? start : tl_step_encode(step), "xyz");
    return stays || seems_to_stay ? tl_step_set(step, "from", from, error) : TL_OK;
}

const tl_animation *tl_animation_animate_from(const tl_animation *queue, const tl_step *update,
                                              tl_animation_place here,
                                              const tl_allocator *allocator, tl_error *error) {
    tl_step step;
    if (next_step(queue, update, here, &step, error) != TL_OK) {
        return NULL;
    }
    return tl_animation_add(queue, &step, allocator, error);
}

const tl_animation *tl_animation_animate(const tl_animation *queue, const tl_step *update,
                                         double elapsed, const tl_allocator *allocator,
                                         tl_error *error) {
    tl_animation_place here = tl_animation_place_at(queue, elapsed);
    return tl_animation_animate_from(queue, update, here, allocator, error);
}

// ---- Bytes

tl_bytes tl_animation_serialise(const tl_animation *queue) {
    return queue->bytes;
}

static tl_status check_queue(tl_bytes bytes, tl_error *error) {
    if (bytes.size < TL_QUEUE_HEADER || bytes.data[1] == 0 || bytes.data[1] > bytes.data[0]) {
        return TL_FAIL(error, TL_MALFORMED, "a queue starts with a limit and a count from 1 to it");
    }
    tl_bytes run = entries_of(bytes);
    uint64_t expected = 0;
    for (int age = 0; age < bytes.data[1]; age++) {
        tl_hashed_step entry;
        tl_error cause;
        if (!tl_entry_take(&run, &entry)) {
            return TL_FAIL(error, TL_MALFORMED, "step %d of the queue is cut short", age);
        }
        if (tl_step_check(entry.step, &cause) != TL_OK ||
            tl_step_check_complete(entry.step, &cause) != TL_OK) {
            return TL_FAIL(error, TL_MALFORMED, "step %d of the queue: %s", age, cause.message);
        }
        if (age > 0 && entry.hash != expected) {
            return TL_FAIL(error, TL_MALFORMED, "step %d of the queue has a wrong hash", age - 1);
        }
        expected = tl_entry_parent(entry);
    }
    return run.size == 0 ? TL_OK : TL_FAIL(error, TL_MALFORMED, "bytes follow the queue's end");
}

const tl_animation *tl_animation_deserialise(tl_bytes bytes, const tl_allocator *allocator,
                                             tl_error *error) {
    if (tl_bytes_equal(bytes, blank.bytes)) {
        return &blank;
    }
    if (check_queue(bytes, error) != TL_OK) {
        return NULL;
    }
    return copy_run(bytes.data[0], bytes.data[1], entries_of(bytes), allocator, error);
}
