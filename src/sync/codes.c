#include "sync/codes.h"

// A form is a track, for a change in it, or one of these.
enum {
    FORM_WHOLE = TL_TRACKS,
    FORM_BRIEF,
};

void tl_codes_clear(tl_codes *codes) {
    codes->made.count = 0;
    tl_writer_clear(&codes->arena);
}

void tl_codes_free(tl_codes *codes) {
    tl_free(codes->arena.allocator, codes->made.items);
    tl_writer_free(&codes->arena);
}

// An entity's link to its codes is never cleared, so it holds only if what it finds points back.
static uint32_t newest_code(const tl_codes *codes, uint32_t record) {
    uint32_t index = codes->history->shown.items[record].code;
    return index < codes->made.count && codes->made.items[index].record == record ? index
                                                                                  : TL_ABSENT;
}

// Fills in the code, if one of its record, form and age has been made.
static bool recall(const tl_codes *codes, tl_code *code) {
    for (uint32_t index = newest_code(codes, code->record); index < codes->made.count;
         index = codes->made.items[index].next) {
        const tl_code *made = &codes->made.items[index];
        if (made->form == code->form && made->age == code->age) {
            *code = *made;
            return true;
        }
    }
    return false;
}

// A code that cannot be remembered is merely made again.
static void remember(tl_codes *codes, tl_code code) {
    code.next = newest_code(codes, code.record);
    if (codes->made.count < TL_ABSENT && TL_PUSH(codes->arena.allocator, &codes->made, code)) {
        codes->history->shown.items[code.record].code = (uint32_t)codes->made.count - 1;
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
        if (tl_write_flag(arena, shown->act != NULL)) {
            tl_act_write_whole(arena, shown->act, codes->history->tick);
        }
        return;
    }
    tl_write_age(arena, baseline.age);
    if (form == TL_TRACK_PUBLIC && baseline.act != shown->act) {
        tl_act_write(arena, baseline.act, shown->act, codes->history->tick);
    }
    if (form == TL_TRACK_MOTION) {
        tl_motion_write(arena, world->schema->axes, baseline.motion, baseline.age,
                        &shown->tracker.motion);
    } else if (parts[form].count > 0) {
        tl_row_write_delta(arena, &parts[form], baseline.row, shown->rows[form], NULL);
    }
}

static void write_code(tl_codes *codes, tl_writer *writer, uint32_t record, int form,
                       tl_baseline baseline) {
    tl_code code = {.record = record, .form = (uint8_t)form, .age = (uint8_t)baseline.age};
    if (!recall(codes, &code)) {
        size_t start = codes->arena.bits;
        encode(codes, record, form, baseline);
        if (codes->arena.failed) {
            writer->failed = true;
            return;
        }
        code.start = start / 8;
        code.bits = (uint32_t)(codes->arena.bits - start);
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
    tl_code code = {.record = record, .form = FORM_BRIEF, .age = (uint8_t)age};
    if (recall(codes, &code)) {
        return code.start;
    }
    const tl_history *history = codes->history;
    const tl_shown *shown = &history->shown.items[record];
    uint64_t known = history->tick - (uint64_t)age;
    tl_baseline baseline = tl_history_baseline(history, record, TL_TRACK_MOTION, known);
    if (baseline.motion != NULL && shown->origins[TL_TRACK_PUBLIC].tick <= known) {
        code.start = tl_motion_brief(history->world->schema->axes, baseline.motion, age,
                                     &shown->tracker.motion);
    }
    remember(codes, code);
    return code.start;
}
