// The difference between two animation queues, in packed bits:
//
//   limit   0 as before | 1 limit: 8
//   base    1 the age, in the old queue, of the newest shared step
//           0 0 nothing is shared, and the history starts here | 0 1 the anchor hash: 64
//   fresh   how many steps follow the base
//   count   0 as many as the limit and the old queue allow | 1 count: 8
//   steps   oldest first, each as a delta from the one before. With nothing shared, the first is a
//           delta from the old queue's newest.
//   check   16 bits that depend on the new limit, count and newest hash. A frame, which has its
//           digest, leaves them out.
#include "world/animation.h"

#include "base/hash.h"
#include "base/pool.h"
#include "world/step_delta.h"

enum {
    CHECK_BITS = 16
};

typedef struct plan {
    int limit;
    int count;
    int fresh;
    int base;        // or -1
    uint64_t anchor; // the hash of the step before the fresh ones
} plan;

static int usual_count(const tl_animation *before, const plan *diff) {
    int shared = diff->base >= 0 ? tl_animation_count(before) - diff->base : 0;
    return TL_MIN(diff->fresh + shared, diff->limit);
}

static tl_bytes kept_run(const tl_animation *before, const plan *diff) {
    return tl_animation_run(before, diff->base, diff->count - diff->fresh);
}

static tl_bytes base_step(const tl_animation *before, const plan *diff) {
    return tl_animation_entry(before, TL_MAX(diff->base, 0)).step;
}

static uint64_t check_of(const plan *diff, uint64_t newest) {
    uint64_t sizes = (uint64_t)diff->limit << 8 | (uint64_t)diff->count;
    return tl_low_bits(tl_hash_word(newest, sizes), CHECK_BITS);
}

// ---- Diff

static plan plan_diff(const tl_animation *before, const tl_animation *after) {
    plan diff = {.limit = tl_animation_limit(after), .count = tl_animation_count(after)};
    diff.base = tl_animation_find_shared(before, 0, after);
    if (diff.base >= 0) {
        diff.anchor = tl_animation_hash(before, diff.base);
        diff.fresh = tl_animation_find(after, diff.anchor);

        // The new queue may reach further back than the old.
        tl_bytes wanted = tl_animation_run(after, diff.fresh, TL_MAX_STEPS);
        if (tl_bytes_equal(kept_run(before, &diff), wanted)) {
            return diff;
        }
    }
    diff.base = -1;
    diff.fresh = diff.count;
    diff.anchor = tl_entry_parent(tl_animation_entry(after, diff.count - 1));
    return diff;
}

static void write_plan(tl_writer *writer, const tl_animation *before, const plan *diff) {
    if (tl_write_flag(writer, diff->limit != tl_animation_limit(before))) {
        tl_write(writer, (uint64_t)diff->limit, 8);
    }
    if (tl_write_flag(writer, diff->base >= 0)) {
        tl_write_count(writer, (uint64_t)diff->base);
    } else if (tl_write_flag(writer, diff->anchor != 0)) {
        tl_write_64(writer, diff->anchor);
    }
    tl_write_count(writer, (uint64_t)diff->fresh);
    if (tl_write_flag(writer, diff->count != usual_count(before, diff))) {
        tl_write(writer, (uint64_t)diff->count, 8);
    }
}

static void write_steps(tl_writer *writer, const tl_animation *before, const tl_animation *after,
                        const plan *diff) {
    write_plan(writer, before, diff);
    tl_lexicon lexicon;
    lexicon.count = 0;
    tl_bytes base = base_step(before, diff);
    for (int age = diff->fresh - 1; age >= 0; age--) {
        tl_bytes step = tl_animation_entry(after, age).step;
        tl_write_step_delta(writer, &lexicon, base, step);
        base = step;
    }
}

void tl_animation_write_news(tl_writer *writer, const tl_animation *before,
                             const tl_animation *after, int steps) {
    plan diff = {.limit = tl_animation_limit(after)};
    diff.fresh = before != NULL ? tl_animation_find(after, tl_animation_hash(before, 0)) : -1;
    before = before != NULL ? before : tl_animation_blank();
    if (diff.fresh <= 0) {
        diff.base = -1;
        diff.fresh = TL_MIN(steps, tl_animation_count(after));
        diff.anchor = tl_entry_parent(tl_animation_entry(after, diff.fresh - 1));
    }
    // The receiver keeps what it has, unless that would make a start for a step that has none.
    diff.count = tl_animation_count(after) > 1 ? usual_count(before, &diff) : 1;
    write_steps(writer, before, after, &diff);
}

// No pair doubles in size, even with the bits that drop it again. The rest is for the plan, and
// for dropping every pair of the base.
size_t tl_animation_diff_bound(const tl_animation *after) {
    return 2 * tl_animation_serialise(after).size + 128;
}

tl_status tl_animation_diff(const tl_animation *before, const tl_animation *after, uint8_t *diff,
                            size_t capacity, size_t *size, tl_error *error) {
    tl_writer writer = {.data = diff, .capacity = capacity};
    if (!tl_animation_equal(before, after)) {
        plan planned = plan_diff(before, after);
        write_steps(&writer, before, after, &planned);
        tl_write(&writer, check_of(&planned, tl_animation_hash(after, 0)), CHECK_BITS);
    }
    if (writer.failed) {
        return TL_FAIL(error, TL_FULL, "the diff does not fit in %zu bytes", capacity);
    }
    *size = tl_writer_bytes(&writer).size;
    return TL_OK;
}

// ---- Patch

static plan read_plan(tl_reader *reader, const tl_animation *before) {
    plan diff = {.base = -1};
    diff.limit = tl_read_flag(reader) ? (int)tl_read(reader, 8) : tl_animation_limit(before);
    if (tl_read_flag(reader)) {
        diff.base = (int)tl_read_count(reader, (uint64_t)tl_animation_count(before) - 1);
        diff.anchor = tl_animation_hash(before, diff.base);
    } else if (tl_read_flag(reader)) {
        diff.anchor = tl_read_64(reader);
    }
    diff.fresh = (int)tl_read_count(reader, TL_MAX_STEPS);
    int most = usual_count(before, &diff);
    diff.count = tl_read_flag(reader) ? (int)tl_read(reader, 8) : most;
    tl_expect(reader, diff.count >= 1 && diff.count >= diff.fresh && diff.count <= most);
    return diff;
}

// Reads the fresh steps, and returns the size of the fresh entries. Unless `end` is NULL, it
// also writes them, backwards from there.
static size_t read_steps(tl_reader *reader, const tl_animation *before, const plan *diff,
                         uint8_t *end) {
    tl_lexicon lexicon;
    lexicon.count = 0;
    tl_step steps[2];
    tl_hashed_step entry = {diff->anchor, base_step(before, diff)};
    size_t size = 0;
    for (int i = 0; i < diff->fresh && !reader->failed; i++) {
        tl_read_step_delta(reader, &lexicon, entry.step, &steps[i % 2]);
        entry.step = tl_step_encode(&steps[i % 2]);
        entry.hash = tl_chain_hash(entry.hash, entry.step);
        size += TL_ENTRY_HEADER + entry.step.size;
        if (tl_expect(reader, tl_step_check_complete(entry.step, NULL) == TL_OK) && end != NULL) {
            tl_entry_write(end - size, entry);
        }
    }
    return size;
}

static const tl_animation *damaged(tl_error *error) {
    tl_error_set(error, TL_MALFORMED, "the diff is damaged, or was made for another queue");
    return NULL;
}

static const tl_animation *read_queue(tl_reader *reader, const tl_animation *before,
                                      const plan *diff, const tl_allocator *allocator,
                                      tl_error *error) {
    // A trial run checks the steps, and finds their size, before anything is allocated.
    tl_reader trial = *reader;
    size_t size = read_steps(&trial, before, diff, NULL);
    if (!tl_expect(reader, !trial.failed)) {
        return damaged(error);
    }
    tl_bytes kept = kept_run(before, diff);
    uint8_t *entries = NULL;
    const tl_animation *after =
        tl_animation_make(diff->limit, diff->count, size + kept.size, &entries, allocator, error);
    if (after != NULL) {
        read_steps(reader, before, diff, entries + size);
        memcpy(entries + size, kept.data, kept.size);
    }
    return after;
}

const tl_animation *tl_animation_read_news(tl_reader *reader, const tl_animation *before,
                                           const tl_allocator *allocator, tl_error *error) {
    plan read = read_plan(reader, before);
    return read_queue(reader, before, &read, allocator, error);
}

static void report_step(const tl_patch_sink *sink, const char *verb, tl_hashed_step entry) {
    char line[TL_MAX_STEP_TEXT + 32];
    tl_printer printer = {line, sizeof line, 0};
    tl_print(&printer, "%s ", verb);
    tl_print_entry(&printer, entry);
    sink->line(sink->context, line);
}

static void report(const tl_patch_sink *sink, const tl_animation *before, const tl_animation *after,
                   const plan *diff) {
    if (diff->limit != tl_animation_limit(before)) {
        char line[32];
        tl_print(&(tl_printer){line, sizeof line, 0}, "limit %d", diff->limit);
        sink->line(sink->context, line);
    }
    for (int age = 0; age < tl_animation_count(before); age++) {
        if (age < diff->base) {
            report_step(sink, "undo", tl_animation_entry(before, age));
        } else if (diff->base < 0 || age >= diff->base + diff->count - diff->fresh) {
            report_step(sink, "drop", tl_animation_entry(before, age));
        }
    }
    for (int age = diff->fresh - 1; age >= 0; age--) {
        report_step(sink, "add", tl_animation_entry(after, age));
    }
}

const tl_animation *tl_animation_patch(const tl_animation *before, tl_bytes diff,
                                       const tl_patch_sink *sink, const tl_allocator *allocator,
                                       tl_error *error) {
    if (diff.size == 0) {
        return tl_animation_retain(before);
    }
    tl_reader reader = {.bytes = diff};
    plan read = read_plan(&reader, before);
    const tl_animation *after = read_queue(&reader, before, &read, allocator, error);
    if (after == NULL) {
        return NULL;
    }
    uint64_t check = check_of(&read, tl_animation_hash(after, 0));
    if (tl_read(&reader, CHECK_BITS) != check || !tl_expect_end(&reader)) {
        tl_animation_release(after);
        return damaged(error);
    }
    if (sink != NULL && sink->line != NULL) {
        report(sink, before, after, &read);
    }
    return after;
}
