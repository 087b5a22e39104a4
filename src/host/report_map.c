// What the dashboard shows of entities: where they are, who sees them, and all about one.
#include "host/console.h"

#include "host/facts.h"
#include "host/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_DOTS = 3000 // of a plane, and as many again of a view; beyond that, a sample
};

typedef struct plotter {
    FILE *out;
    const tl_world *world;
    uint32_t stride; // one in so many is plotted
    size_t written;
} plotter;

static void write_length(const plotter *self, const char *before, int64_t steps) {
    fprintf(self->out, "%s%.12g", before, tl_dequantise(self->world->schema->scale, steps));
}

static void plot(plotter *self, const tl_record *record) {
    tl_json_item(self->out, self->written++);
    fputs("[", self->out);
    tl_json_id(self->out, record->id);
    fprintf(self->out, ", %d", record->kind);
    write_length(self, ", ", record->pose[TL_X]);
    write_length(self, ", ", record->pose[TL_Y]);
    fputs("]", self->out);
}

// The same entities are picked from one time to the next, so that the map does not sparkle.
static bool is_picked(const plotter *self, uint64_t number) {
    return self->stride == 1 || tl_hash_word(0, number) % self->stride == 0;
}

static uint32_t stride_for(uint64_t count) {
    uint32_t stride = 1;
    while (count > (uint64_t)stride * MAX_DOTS) {
        stride *= 2;
    }
    return stride;
}

// ---- A plane

static tl_status read_box(const tl_world *world, const tl_order *order, tl_box *box,
                          tl_error *error) {
    const char *text = tl_order_text(order, "box");
    int64_t sides[4] = {INT32_MIN, INT32_MIN, INT32_MAX, INT32_MAX};
    for (int i = 0; text != NULL && i < 4; i++) {
        char *end = NULL;
        double side = strtod(text, &end);
        if (end == text || *end != (i < 3 ? ',' : '\0') ||
            !tl_quantise(world->schema->scale, side, &sides[i])) {
            return TL_FAIL(error, TL_INVALID, "a box is the least x and y, then the greatest");
        }
        text = end + 1;
    }
    *box = (tl_box){sides[0], sides[1], sides[2], sides[3]};
    return TL_OK;
}

// The box is rounded outwards, to the cells of the world's grid.
static tl_status plot_plane(plotter *self, tl_plane plane, tl_box box, tl_error *error) {
    const tl_grid *grid = &self->world->grid;
    tl_indices chunks = {0};
    bool room = tl_grid_gather(grid, tl_grid_block(grid, plane, box), &chunks);
    uint64_t count = 0;
    for (size_t i = 0; i < chunks.count; i++) {
        count += (uint64_t)__builtin_popcountll(grid->chunks.items[chunks.items[i]].occupied);
    }
    self->stride = stride_for(count);
    fprintf(self->out, ", \"count\": %" PRIu64 ", \"entities\": [", count);
    for (size_t i = 0; i < chunks.count; i++) {
        const tl_chunk *chunk = &grid->chunks.items[chunks.items[i]];
        TL_EACH_BIT (bit, chunk->occupied) {
            if (is_picked(self, (uint64_t)chunks.items[i] * TL_SEATS + bit)) {
                plot(self, &self->world->records.items[chunk->entity[bit]]);
            }
        }
    }
    fputs("]", self->out);
    tl_free(grid->allocator, chunks.items);
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static void write_names(FILE *out, const tl_world *world) {
    fputs(", \"planes\": [", out);
    for (size_t plane = 0; plane < world->planes.count; plane++) {
        tl_json_item(out, plane);
        tl_json_text(out, world->planes.items[plane].text);
    }
    fputs("], \"kinds\": [", out);
    for (size_t kind = 0; kind < world->stores.count; kind++) {
        tl_json_item(out, kind);
        tl_json_text(out, tl_world_plan(world, (int)kind)->shape.name);
    }
    fputs("]", out);
}

// ---- A view

static void plot_seen(void *context, const tl_record *record) {
    if (is_picked(context, record->id)) {
        plot(context, record);
    }
}

static void plot_view(plotter *self, const tl_server *server, tl_player player,
                      const tl_session_survey *survey) {
    fputs(", \"view\": {\"eye\": ", self->out);
    if (survey->has_eye) {
        write_length(self, "[", survey->eye.x);
        write_length(self, ", ", survey->eye.y);
    }
    write_length(self, survey->has_eye ? "], \"radius\": " : "null, \"radius\": ", survey->radius);
    fprintf(self->out, ", \"count\": %" PRIu32 ", \"entities\": [", survey->in_view);
    self->stride = stride_for(survey->in_view);
    tl_survey_view(server, player, plot_seen, self);
    fputs("]}", self->out);
}

tl_status tl_report_map(tl_console *console, const tl_order *order, FILE *out, tl_error *error) {
    const tl_world *world = console->options.world;
    uint64_t plane = 0;
    tl_player player = 0;
    tl_box box;
    TL_TRY(tl_order_whole(order, "plane", false, &plane, error));
    TL_TRY(tl_order_whole(order, "player", false, &player, error));
    TL_TRY(read_box(world, order, &box, error));
    tl_session_survey survey;
    bool has_view = tl_survey_player(console->options.server, player, &survey);
    plane = has_view && survey.has_eye ? survey.eye.plane : plane;
    if (plane >= world->planes.count) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no plane %" PRIu64, plane);
    }
    fprintf(out, "{\"tick\": %" PRIu64 ", \"plane\": %" PRIu64, world->tick, plane);
    write_names(out, world);
    TL_TRY(plot_plane(&(plotter){out, world, 1, 0}, (tl_plane)plane, box, error));
    if (has_view) {
        plot_view(&(plotter){out, world, 1, 0}, console->options.server, player, &survey);
    }
    fputs("}\n", out);
    return TL_OK;
}

// ---- One subject, of the sort that the path names

tl_status tl_report_subject(tl_console *console, const tl_order *order, FILE *out,
                            tl_error *error) {
    tl_subject subject = {TL_SUBJECT_ENTITY, 0};
    while (strcmp(tl_subject_word(subject.tag), order->path) != 0) {
        subject.tag++;
    }
    TL_TRY(tl_order_whole(order, "id", true, &subject.id, error));
    if (!tl_subject_exists(console->options.world, subject)) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no %s %" PRIu64, order->path, subject.id);
    }
    tl_subject_write(out, console->options.world, subject);
    fputs("\n", out);
    return TL_OK;
}
