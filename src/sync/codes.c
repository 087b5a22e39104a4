#include "sync/codes.h"

// A form is a track, for a change in it, or one of these.
enum {
    FORM_WHOLE = TL_TRACKS,
    FORM_BRIEF,
};

void tl_codes_clear(tl_codes *codes) {
    // A surge of joins can leave the table far larger than a usual tick needs.
    if (codes->made.count < codes->code_of.capacity / 32) {
        for (size_t i = 0; i < codes->made.count; i++) {
            tl_table_remove(&codes->code_of, codes->made.items[i].key);
        }
    }
    tl_table_clear(&codes->code_of);
    codes->made.count = 0;
    tl_writer_clear(&codes->arena);
}

void tl_codes_free(tl_codes *codes) {
    tl_free(codes->arena.allocator, codes->made.items);
    tl_table_free(&codes->code_of, codes->arena.allocator);
    tl_writer_free(&codes->arena);
}

static uint64_t key_of(uint32_t record, int form, int age) {
    return (uint64_t)record << 16 | (uint64_t)form << 8 | (uint64_t)age;
}

static const tl_code *find(const tl_codes *codes, uint64_t key) {
    uint32_t index = tl_table_get(&codes->code_of, key);
    return index != TL_ABSENT ? &codes->made.items[index] : NULL;
}

// A code that cannot be remembered is merely made again.
static void remember(tl_codes *codes, tl_code code) {
    const tl_allocator *allocator = codes->arena.allocator;
    if (TL_PUSH(allocator, &codes->made, code)) {
        (void)tl_table_set(&codes->code_of, allocator, code.key, (uint32_t)codes->made.count - 1);
    }
}

static void encode(tl_codes *codes, uint32_t record, int form, tl_baseline baseline) {
    const tl_world *world = codes->history->world;
    const tl_shown *shown = &codes->history->shown.items[record];
    const tl_part *parts = tl_world_plan(world, shown->kind)->parts;
    tl_writer *arena = &codes->arena;
    if (form == FORM_WHOLE) {
        tl_write(arena, shown->kind, tl_bit_width(world->stores.count - 1));
        tl_motion_write(arena, world->schema->axes, NULL, 0, &shown->tracker.motion);
        tl_row_write(arena, &parts[TL_PART_PUBLIC], shown->rows[TL_TRACK_PUBLIC], NULL);
        return;
    }
    tl_write_age(arena, baseline.age);
    if (form == TL_TRACK_MOTION) {
        tl_motion_write(arena, world->schema->axes, baseline.motion, baseline.age,
                        &shown->tracker.motion);
    } else {
        tl_row_write_delta(arena, &parts[form], baseline.row, shown->rows[form], NULL);
    }
}

static void write_code(tl_codes *codes, tl_writer *writer, uint32_t record, int form,
                       tl_baseline baseline) {
    tl_code code = {.key = key_of(record, form, baseline.age)};
    const tl_code *found = find(codes, code.key);
    if (found != NULL) {
        code = *found;
    } else {
        size_t start = codes->arena.bits;
        encode(codes, record, form, baseline);
        if (codes->arena.failed) {
            writer->failed = true;
            return;
        }
        code.start = start / 8;
        code.bits = codes->arena.bits - start;
        tl_write_padding(&codes->arena);
        remember(codes, code);
    }
    tl_write_bits(writer, codes->arena.data + code.start, code.bits);
}

void tl_codes_write_whole(tl_codes *codes, tl_writer *writer, uint32_t record) {
    write_code(codes, writer, record, FORM_WHOLE, (tl_baseline){0});
}

void tl_codes_write_change(tl_codes *codes, tl_writer *writer, uint32_t record, tl_track track,
                           tl_baseline baseline) {
    write_code(codes, writer, record, (int)track, baseline);
}

tl_brief tl_codes_brief(tl_codes *codes, uint32_t record, int age) {
    tl_code code = {.key = key_of(record, FORM_BRIEF, age)};
    const tl_code *found = find(codes, code.key);
    if (found != NULL) {
        return found->start;
    }
    const tl_history *history = codes->history;
    const tl_shown *shown = &history->shown.items[record];
    uint64_t known = history->tick - (uint64_t)age;
    tl_baseline baseline = tl_history_baseline(history, record, TL_TRACK_MOTION, known);
    if (baseline.motion != NULL && shown->origins[TL_TRACK_PUBLIC].tick <= known) {
        code.start =
            tl_brief_of(history->world->schema->axes, baseline.motion, age, &shown->tracker.motion);
    }
    remember(codes, code);
    return code.start;
}
