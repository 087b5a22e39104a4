#include "sync/codes.h"

#include "wire/pen.h"

enum {
    FEWEST_PLACES = 1 << 8,
    MOST_PLACES = 1 << 14,
    MOST_REMEMBERED = 1 << 24, // bytes, at which the arena starts again
};

typedef enum form {
    WHOLE = 1,
    UPDATE,
    BRIEF,
} form;

_Static_assert(TL_MAX_ENTITIES <= 1 << 30, "a key holds a record, a form and an age");

static void forget(tl_codes *codes) {
    memset(codes->places.items, 0, codes->places.count * sizeof(tl_code));
    tl_writer_clear(&codes->arena);
}

bool tl_codes_begin_tick(tl_codes *codes) {
    size_t places = FEWEST_PLACES;
    while (places < MOST_PLACES && places < 2 * codes->made) {
        places *= 2;
    }
    if (!TL_RESERVE_GENTLY(codes->arena.allocator, &codes->places, places)) {
        return false;
    }
    codes->places.count = places;
    codes->shift = __builtin_clzll(places) + 1;
    codes->made = 0;
    forget(codes);
    return true;
}

void tl_codes_free(tl_codes *codes) {
    tl_free(codes->arena.allocator, codes->places.items);
    tl_writer_free(&codes->arena);
}

static uint64_t key_of(uint32_t record, form shape, uint64_t age) {
    return age << 32 | record << 2 | shape;
}

static tl_code *place_of(const tl_codes *codes, uint64_t key) {
    return &codes->places.items[key * 0x9E3779B97F4A7C15U >> codes->shift];
}

// ---- Encoding

TL_ALWAYS_INLINE void encode_whole(const tl_history *history, tl_writer *writer, uint32_t record,
                                   tl_notes *notes) {
    const tl_world *world = history->world;
    const tl_shown *shown = &history->shown.items[record];
    const tl_act *act = tl_history_extras(history, record)->act;
    tl_motion motion = tl_history_motion(history, record);
    tl_write_op(writer, TL_OP_WHOLE);
    tl_note(notes, TL_PIECE_OP, TL_OP_WHOLE);
    tl_write(writer, shown->kind, tl_bit_width(world->stores.count - 1));
    tl_note(notes, TL_PIECE_KIND, 0);
    tl_motion_write(writer, world->schema->axes, NULL, 0, &motion);
    tl_note(notes, TL_PIECE_MOTION, 0);
    tl_row_write(writer, tl_history_part(history, record, TL_TRACK_PUBLIC), shown->public_row.cells,
                 NULL);
    tl_note(notes, TL_PIECE_ROW, TL_TRACK_PUBLIC);
    if (tl_write_flag(writer, act != NULL)) {
        tl_act_write_whole(writer, act, history->tick);
    }
    tl_note(notes, TL_PIECE_ACT, 0);
}

TL_ALWAYS_INLINE void encode_track(tl_writer *writer, const tl_history *history, uint32_t record,
                                   tl_track track, tl_baseline baseline, tl_notes *notes) {
    if (!tl_write_flag(writer, baseline.changed)) {
        tl_note(notes, TL_PIECE_UNCHANGED, track);
        return;
    }
    tl_write_age(writer, baseline.age);
    tl_note(notes, TL_PIECE_BASELINE, track);
    if (track == TL_TRACK_MOTION) {
        tl_motion now = tl_history_motion(history, record);
        tl_motion_write(writer, history->schema->axes, baseline.motion, baseline.age, &now);
        tl_note(notes, TL_PIECE_MOTION, 0);
        return;
    }
    const tl_act *act = tl_history_extras(history, record)->act;
    const tl_part *part = tl_history_part(history, record, track);
    if (track == TL_TRACK_PUBLIC && baseline.act != act) {
        tl_act_write(writer, baseline.act, act, history->tick);
        tl_note(notes, TL_PIECE_ACT, 0);
    }
    if (part->count > 0) {
        tl_row_write_delta(writer, part, baseline.row,
                           tl_history_row(history, record, track)->cells,
                           notes != NULL ? notes->costs : NULL);
        tl_note(notes, TL_PIECE_DELTA, track);
    }
}

// Writes nothing if a baseline is no longer kept.
TL_ALWAYS_INLINE void encode_update(const tl_history *history, tl_writer *writer, uint32_t record,
                                    uint64_t known, tl_notes *notes) {
    const tl_act *act = tl_history_extras(history, record)->act;
    tl_baseline motion = tl_history_baseline(history, record, TL_TRACK_MOTION, known);
    tl_baseline row = tl_history_baseline(history, record, TL_TRACK_PUBLIC, known);
    motion.changed &= !tl_act_leads(act);
    if (!tl_baseline_is_lost(motion) && !tl_baseline_is_lost(row)) {
        tl_op op = row.changed && row.act != act ? TL_OP_STEP : TL_OP_UPDATE;
        tl_write_op(writer, op);
        tl_note(notes, TL_PIECE_OP, op);
        encode_track(writer, history, record, TL_TRACK_MOTION, motion, notes);
        encode_track(writer, history, record, TL_TRACK_PUBLIC, row, notes);
    }
}

void tl_write_whole_noting(tl_writer *writer, const tl_history *history, uint32_t record,
                           tl_notes *notes) {
    encode_whole(history, writer, record, notes);
}

bool tl_write_update_noting(tl_writer *writer, const tl_history *history, uint32_t record,
                            uint64_t known, tl_notes *notes) {
    size_t start = writer->bits;
    encode_update(history, writer, record, known, notes);
    return writer->bits > start;
}

void tl_write_track(tl_writer *writer, const tl_history *history, uint32_t record, tl_track track,
                    tl_baseline baseline, tl_notes *notes) {
    encode_track(writer, history, record, track, baseline, notes);
}

// ---- Remembering

// False when memory runs out.
static bool make(tl_codes *codes, tl_code *code, uint32_t record, form shape, uint64_t age) {
    tl_writer *arena = &codes->arena;
    if (arena->failed || arena->bits / 8 > MOST_REMEMBERED) {
        forget(codes);
    }
    size_t start = arena->bits;
    if (shape == WHOLE) {
        encode_whole(codes->history, arena, record, NULL);
    } else {
        encode_update(codes->history, arena, record, codes->history->tick - age, NULL);
    }
    size_t bits = arena->bits - start;
    tl_write_padding(arena);
    if (!tl_writer_reserve(arena, 0) || arena->failed) {
        return false;
    }
    *code = (tl_code){key_of(record, shape, age), .start = (uint32_t)(start / 8),
                      .bits = (uint32_t)bits};
    codes->made++;
    return true;
}

static inline bool write_code(tl_codes *codes, tl_writer *writer, uint32_t record, form shape,
                              uint64_t age) {
    uint64_t key = key_of(record, shape, age);
    tl_code *code = place_of(codes, key);
    if (code->key != key && !make(codes, code, record, shape, age)) {
        writer->failed = true;
        return true;
    }
    tl_write_copy(writer, &codes->arena, 8 * (size_t)code->start, code->bits);
    return code->bits > 0;
}

void tl_codes_write_whole(tl_codes *codes, tl_writer *writer, uint32_t record) {
    (void)write_code(codes, writer, record, WHOLE, 0);
}

bool tl_codes_write_update(tl_codes *codes, tl_writer *writer, uint32_t record, uint64_t known) {
    return write_code(codes, writer, record, UPDATE, codes->history->tick - known);
}

tl_brief tl_codes_brief(tl_codes *codes, uint32_t record, int age) {
    uint64_t key = key_of(record, BRIEF, (uint64_t)age);
    tl_code *code = place_of(codes, key);
    if (code->key != key) {
        *code = (tl_code){key, .brief = tl_history_brief(codes->history, record, age)};
        codes->made++;
    }
    return code->brief;
}
