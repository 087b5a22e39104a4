// Making a district's pieces into lines. The result depends only on what stands where, never on the
// order in which it was built, so laying a district that has not changed changes nothing.
#include "items/line.h"

#include <string.h>

enum {
    MOST_PIECES = TL_LINE_TILES + 2 // a line may begin and end with half a tile
};

// The pieces of one line to be.
typedef struct chain {
    tl_piece *pieces[MOST_PIECES];
    tl_piece_shape shapes[MOST_PIECES];
    int count;
    int32_t length, speed;
    tl_course course;
} chain;

typedef struct laying {
    tl_factory *factory;
    tl_district *district;
    tl_line **lines; // as they will be
    size_t count, capacity;
    tl_error *error;
} laying;

static int32_t speed_of(const tl_piece *piece) {
    return (int32_t)piece->unit->self.type->speed;
}

static bool may_share_line(const tl_piece *piece, const tl_piece *other) {
    return other != NULL && other->unit->district == piece->unit->district &&
           speed_of(other) == speed_of(piece);
}

// ---- Chains

static void chart(chain *run) {
    int middle = 0;
    for (int32_t at = 0; at + run->shapes[middle].length <= run->length / 2; middle++) {
        at += run->shapes[middle].length;
    }
    run->course = (tl_course){run->shapes[middle].entry, .heading = run->shapes[0].heading};
    char *letter = run->course.path;
    for (int i = 0; i < run->count; i++) {
        tl_piece_shape shape = run->shapes[i];
        if (i == middle) {
            *letter++ = '*';
        }
        *letter++ = (char)(shape.length < TL_TILE ? 'h' : "slr"[shape.bend]);
        for (int32_t hidden = TL_TILE; hidden < shape.length; hidden += TL_TILE) {
            *letter++ = 'u';
        }
    }
}

// Returns the piece with which the district's next line of this run begins, or NULL.
static tl_piece *follow(tl_piece *first, chain *run) {
    run->count = 0;
    run->length = 0;
    run->speed = speed_of(first);
    tl_piece *piece = first;
    do {
        run->pieces[run->count] = piece;
        run->shapes[run->count] = tl_piece_get_shape(piece);
        run->length += run->shapes[run->count++].length;
        piece = tl_piece_after(piece);
        piece = may_share_line(first, piece) && piece != first && !piece->laid ? piece : NULL;
    } while (piece != NULL && run->length < TL_LINE_TILES * TL_TILE);
    chart(run);
    return piece;
}

static bool is_laid_as(const chain *run, const tl_line *line) {
    bool same = line != NULL && line->length == run->length && line->speed == run->speed &&
                line->course.middle.x == run->course.middle.x &&
                line->course.middle.y == run->course.middle.y &&
                line->course.heading == run->course.heading &&
                strcmp(line->course.path, run->course.path) == 0;
    int32_t start = 0;
    for (int i = 0; same && i < run->count; start += run->shapes[i++].length) {
        const tl_piece *piece = run->pieces[i];
        same =
            piece->line == line && piece->start == start && piece->length == run->shapes[i].length;
    }
    return same;
}

// ---- New lines

// Each item keeps its place on its piece. Those in a tunnel that has shrunk crowd at its end.
static void copy_items(const chain *run, tl_line *line, int side) {
    tl_belt_lane *lane = &line->ways[side].lane;
    int32_t start = run->length;
    for (int i = run->count - 1; i >= 0; i--) {
        const tl_piece *piece = run->pieces[i];
        int32_t length = run->shapes[i].length;
        int32_t end = 0;
        start -= length;
        for (tl_cursor at = tl_piece_items(piece, side, &end); at.index < end;) {
            const tl_belt_lane *old = &piece->line->ways[side].lane;
            tl_item item = old->parcels[at.index].item;
            at = tl_lane_pass(old, at);
            int32_t along = at.ahead - piece->start;
            along = along > length ? length : along < 1 && i > 0 ? 1 : along;
            tl_lane_insert(lane, (tl_cursor){lane->count, lane->back}, start + along, item);
        }
    }
}

static tl_line *make_line(laying *lay, const chain *run) {
    int32_t counts[TL_LANES] = {0};
    for (int i = 0; i < run->count * TL_LANES; i++) {
        int32_t end = 0;
        int32_t first = tl_piece_items(run->pieces[i / TL_LANES], i % TL_LANES, &end).index;
        counts[i % TL_LANES] += end - first;
    }
    tl_line *line = tl_line_create(lay->factory, lay->district, run->length, run->speed, counts);
    if (line == NULL) {
        (void)TL_ITEMS_NO_MEMORY(lay->error);
        return NULL;
    }
    line->course = run->course;
    line->number = UINT32_MAX;
    for (int side = 0; side < TL_LANES; side++) {
        copy_items(run, line, side);
        tl_line_mark_stale(line, side);
    }
    if (tl_line_spawn(line, lay->error) != TL_OK) {
        tl_factory_free(lay->factory, line);
        return NULL;
    }
    return line;
}

static void drop_line(tl_line *line) {
    tl_line_ring(line);
    (void)tl_entity_remove(line->factory->world, line->entity, NULL);
    tl_factory_free(line->factory, line);
}

// ---- First all that can fail is done, and no piece is changed.

static bool plan_run(laying *lay, tl_piece *piece) {
    while (piece != NULL) {
        chain run;
        piece = follow(piece, &run);
        for (int i = 0; i < run.count; i++) {
            run.pieces[i]->laid = true;
        }
        if (!tl_factory_reserve(lay->factory, &lay->lines, &lay->capacity, lay->count + 1,
                                sizeof(tl_line *))) {
            (void)TL_ITEMS_NO_MEMORY(lay->error);
            return false;
        }
        tl_line *old = run.pieces[0]->line;
        tl_line *line = is_laid_as(&run, old) ? old : make_line(lay, &run);
        if (line == NULL) {
            return false;
        }
        line->first = run.pieces[0];
        line->last = run.pieces[run.count - 1];
        lay->lines[lay->count++] = line;
    }
    return true;
}

typedef enum stage {
    CLEARING,
    OPEN_RUNS,
    LOOPS, // which is all that is left
    STAGES,
} stage;

static bool plan(laying *lay) {
    const int cells = TL_DISTRICT * TL_DISTRICT;
    for (int i = 0; i < STAGES * cells; i++) {
        tl_unit *unit = tl_map_anchored(lay->factory, lay->district, i % cells);
        for (int part = 0; unit != NULL && part < tl_piece_count(unit->self.type); part++) {
            tl_piece *piece = &unit->pieces[part];
            if (i / cells == CLEARING) {
                piece->laid = false;
            } else if (!piece->laid &&
                       (i / cells == LOOPS || !may_share_line(piece, tl_piece_before(piece))) &&
                       !plan_run(lay, piece)) {
                return false;
            }
        }
    }
    return true;
}

// ---- Then the pieces pass to their new lines.

static void adopt_pieces(tl_line *line) {
    int32_t start = 0;
    for (tl_piece *piece = line->first; start < line->length; piece = tl_piece_after(piece)) {
        tl_piece_shape shape = tl_piece_get_shape(piece);
        piece->line = line;
        piece->start = (uint16_t)start;
        piece->length = (uint16_t)shape.length;
        start += shape.length;

        tl_structure *self = &piece->unit->self;
        if (self->type->handler->track->role == TL_TRACK_BELT && self->numbers[0] != shape.bend) {
            self->numbers[0] = shape.bend;
            tl_unit_mark_stale(piece->unit);
        }
    }
    line->factory->line_length += (size_t)line->length / TL_TILE;
}

tl_status tl_lines_lay(tl_factory *factory, tl_district *district, tl_error *error) {
    laying lay = {factory, district, .error = error};
    bool planned = plan(&lay);
    for (size_t i = 0; i < lay.count; i++) {
        tl_line *line = lay.lines[i];
        bool is_new = line->number == UINT32_MAX;
        if (planned && is_new) {
            adopt_pieces(line);
        } else if (planned) {
            district->lines[line->number] = NULL;
        } else if (is_new) {
            drop_line(line);
        }
    }
    if (!planned) {
        tl_factory_free(factory, lay.lines);
        return tl_cause_of(error);
    }
    for (uint32_t i = 0; i < district->line_count; i++) {
        if (district->lines[i] != NULL) {
            factory->line_length -= (size_t)district->lines[i]->length / TL_TILE;
            drop_line(district->lines[i]);
        }
    }
    tl_factory_free(factory, district->lines);
    district->lines = lay.lines;
    district->line_count = (uint32_t)lay.count;
    for (uint32_t i = 0; i < district->line_count; i++) {
        district->lines[i]->number = i;
    }
    return TL_OK;
}

// ---- Across districts

void tl_lines_join(tl_factory *factory, const tl_district *district) {
    for (uint32_t i = 0; i < district->line_count; i++) {
        tl_line *line = district->lines[i];
        const tl_piece *before = tl_piece_before(line->first);
        const tl_piece *after = tl_piece_after(line->last);
        line->actor = line->last->unit->slot;
        line->next = after != NULL ? after->line : NULL;
        const tl_piece *across = tl_piece_across(line->last);
        line->onward = across != NULL ? across->line : line->next;
        if (before != NULL) {
            before->line->next = before->line->onward = line;
            tl_agenda_wake(factory, before->unit->slot);
        }
    }
}

// Going onward either ends, or meets a line that has been walked: in this walk, if there is a loop.
void tl_lines_find_loops(tl_factory *factory, const tl_district *district) {
    for (uint32_t i = 0; i < district->line_count; i++) {
        tl_line *line = district->lines[i];
        uint64_t walk = ++factory->walks;
        size_t count = 0;
        for (; line != NULL && line->walk <= factory->old_walks; line = line->onward) {
            line->walk = walk;
            count++;
        }
        const tl_line *met = line;
        bool closed = false;
        for (line = district->lines[i]; count > 0; count--, line = line->onward) {
            closed |= line == met;
            if (closed || line->closed) {
                tl_agenda_wake(factory, line->actor);
            }
            line->closed = closed;
        }
    }
}
