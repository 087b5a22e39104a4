#include "maps/grid.h"

#include "base/numbers.h"
#include "maps/shape.h"

#include <math.h>
#include <string.h>

enum {
    LOOKUP_WORK = 32,
    REMEMBERED_TILES = 4096, // enough for a large tileset
    CROSSING = 0x80,         // in a cell, above its mark
};

typedef struct canvas {
    const tl_tiled_map *map;
    const tl_map_marks *marks;
    uint8_t *cells;
    double first_column, first_row, columns, rows;
    double tile_width, tile_height;
} canvas;

// It must be on the map.
static uint8_t *cell_at(const canvas *self, double column, double row) {
    return &self->cells[(size_t)((row - self->first_row) * (self->columns + 1) + column -
                                 self->first_column)];
}

static void mark_cell(const canvas *self, double column, double row, uint8_t mark) {
    if (column >= self->first_column && column < self->first_column + self->columns &&
        row >= self->first_row && row < self->first_row + self->rows) {
        *cell_at(self, column, row) = mark;
    }
}

static uint8_t mark_of(const canvas *self, const json_t *part, uint8_t inherited) {
    const char *class = tl_map_text(part, "class");
    self->marks->spend(self->marks->context, LOOKUP_WORK + strlen(class));
    uint8_t mark = *class != '\0' ? self->marks->of_class(self->marks->context, class) : 0;
    const json_t *solid = json_object_get(json_object_get(part, "properties"), "solid");
    return mark != 0 ? mark : json_is_true(solid) ? '#' : json_is_false(solid) ? 0 : inherited;
}

static uint8_t mark_of_layer(const canvas *self, size_t number) {
    const tl_map_layer *layer = &self->map->layers.items[number];
    if (self->marks->of_layers[number] != 0) {
        return self->marks->of_layers[number];
    }
    return mark_of(self, layer->tree,
                   layer->parent > 0 ? mark_of_layer(self, layer->parent - 1) : 0);
}

// ---- Tiles

static void mark_tiles(const canvas *self, const tl_map_layer *layer, uint8_t inherited) {
    struct {
        uint32_t gid;
        uint8_t mark;
    } known[REMEMBERED_TILES] = {0};
    double across = round(tl_map_number(layer->tree, "offset_x") / self->tile_width);
    double down = round(tl_map_number(layer->tree, "offset_y") / self->tile_height);
    self->marks->spend(self->marks->context, layer->pages.count * TL_PAGE_SIDE * TL_PAGE_SIDE);
    for (tl_map_walk walk = {0}; tl_map_next_cell(layer, &walk);) {
        uint32_t gid = walk.gid & TL_GID_TILE;
        size_t at = gid % TL_COUNT_OF(known);
        if (known[at].gid != gid) {
            known[at].gid = gid;
            known[at].mark = mark_of(self, tl_map_find_tile(self->map, gid).tree, inherited);
        }
        if (known[at].mark != 0) {
            mark_cell(self, walk.column + across, walk.row + down, known[at].mark);
        }
    }
}

// ---- Objects

static tl_map_point point_at(const json_t *points, size_t index) {
    const json_t *point = json_array_get(points, index);
    return (tl_map_point){tl_map_number(point, "x"), tl_map_number(point, "y")};
}

// The point is in the object's own frame.
static bool covers(const char *shape, const tl_map_outline *outline, tl_map_point point) {
    tl_map_point least = outline->least;
    tl_map_point most = outline->most;
    if (point.x < least.x || point.x >= most.x || point.y < least.y || point.y >= most.y) {
        return false;
    }
    tl_map_point half = {(most.x - least.x) / 2, (most.y - least.y) / 2};
    tl_map_point off = {fabs(point.x - least.x - half.x), fabs(point.y - least.y - half.y)};
    if (strcmp(shape, "ellipse") == 0) {
        return off.x * off.x / (half.x * half.x) + off.y * off.y / (half.y * half.y) <= 1;
    }
    if (strcmp(shape, "capsule") == 0) {
        double radius = TL_MIN(half.x, half.y);
        off =
            (tl_map_point){TL_MAX(off.x - half.x + radius, 0), TL_MAX(off.y - half.y + radius, 0)};
        return off.x * off.x + off.y * off.y <= radius * radius;
    }
    return true;
}

static void mark_point(const canvas *self, tl_map_point point, uint8_t mark) {
    mark_cell(self, floor(point.x / self->tile_width), floor(point.y / self->tile_height), mark);
}

// In steps that cross at most one edge of a cell each way, so that no body slips through.
static void mark_line(const canvas *self, tl_map_point from, tl_map_point to, uint8_t mark) {
    double steps = 1 + ceil(2 * (fabs(to.x - from.x) / self->tile_width +
                                 fabs(to.y - from.y) / self->tile_height));
    self->marks->spend(self->marks->context, LOOKUP_WORK + 4 * (uint64_t)steps);
    for (uint64_t step = 0; step <= (uint64_t)steps; step++) {
        double share = (double)step / steps;
        mark_point(
            self,
            (tl_map_point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share},
            mark);
    }
}

// The cells from `least` up to `most` hold all of it that is on the map.
static void find_cells(const canvas *self, const tl_map_outline *outline, tl_map_point *least,
                       tl_map_point *most) {
    *least = (tl_map_point){INFINITY, INFINITY};
    *most = (tl_map_point){-INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        tl_map_point own = {corner & 1 ? outline->most.x : outline->least.x,
                            corner & 2 ? outline->most.y : outline->least.y};
        tl_map_point point = tl_outline_to_map(outline, own);
        *least = (tl_map_point){TL_MIN(least->x, point.x), TL_MIN(least->y, point.y)};
        *most = (tl_map_point){TL_MAX(most->x, point.x), TL_MAX(most->y, point.y)};
    }
    least->x = TL_MAX(floor(least->x / self->tile_width), self->first_column);
    least->y = TL_MAX(floor(least->y / self->tile_height), self->first_row);
    most->x = TL_MIN(ceil(most->x / self->tile_width), self->first_column + self->columns);
    most->y = TL_MIN(ceil(most->y / self->tile_height), self->first_row + self->rows);
}

// Part of a row of the map. The two functions that mark one say whether they covered any centre.
typedef struct stretch {
    double y;       // of the centres of its cells
    double column;  // the first
    uint8_t *cells; // from there
    size_t count;
} stretch;

static bool mark_in_shape(const canvas *self, stretch row, const char *shape,
                          const tl_map_outline *outline, uint8_t mark) {
    bool any = false;
    for (size_t i = 0; i < row.count; i++) {
        tl_map_point centre = {(row.column + (double)i + 0.5) * self->tile_width, row.y};
        if (covers(shape, outline, tl_outline_from_map(outline, centre))) {
            row.cells[i] = mark;
            any = true;
        }
    }
    return any;
}

// Each edge that crosses the row is noted in the first cell beyond it, so that the work is the sum
// of the points and the cells, and not their product.
static bool mark_in_polygon(const canvas *self, stretch row, const json_t *points,
                            const tl_map_outline *outline, uint8_t mark) {
    size_t count = json_array_size(points);
    tl_map_point a = tl_outline_to_map(outline, point_at(points, count - 1));
    for (size_t i = 0; i < count; i++) {
        tl_map_point b = tl_outline_to_map(outline, point_at(points, i));
        if ((a.y > row.y) != (b.y > row.y)) {
            double x = a.x + (row.y - a.y) / (b.y - a.y) * (b.x - a.x);
            double beyond = TL_MAX(ceil(x / self->tile_width - 0.5) - row.column, 0);
            if (beyond < (double)row.count) {
                row.cells[(size_t)beyond] ^= CROSSING;
            }
        }
        a = b;
    }
    bool inside = false;
    bool any = false;
    for (size_t i = 0; i < row.count; i++) {
        inside ^= row.cells[i] >= CROSSING;
        row.cells[i] = inside ? mark : row.cells[i] % CROSSING;
        any |= inside;
    }
    return any;
}

// Marks the cells whose centres it covers, and returns whether there were any.
static bool mark_inside(const canvas *self, const json_t *object, const tl_map_outline *outline,
                        uint8_t mark) {
    const char *shape = tl_map_text(object, "shape");
    const json_t *points = json_object_get(object, "points");
    tl_map_point least;
    tl_map_point most;
    find_cells(self, outline, &least, &most);
    bool any = false;
    for (int64_t down = (int64_t)least.y; down < (int64_t)most.y && least.x < most.x; down++) {
        stretch row = {((double)down + 0.5) * self->tile_height, least.x,
                       cell_at(self, least.x, (double)down), (size_t)(most.x - least.x)};
        self->marks->spend(self->marks->context,
                           4 * row.count + LOOKUP_WORK * json_array_size(points));
        any |= points != NULL ? mark_in_polygon(self, row, points, outline, mark)
                              : mark_in_shape(self, row, shape, outline, mark);
    }
    return any;
}

static void mark_object(const canvas *self, const json_t *layer, const json_t *object,
                        uint8_t mark) {
    const json_t *points = json_object_get(object, "points");
    self->marks->spend(self->marks->context, LOOKUP_WORK * (8 + json_array_size(points)));
    tl_map_outline outline = tl_outline_of(self->map, layer, object);
    if (strcmp(tl_map_text(object, "shape"), "polyline") == 0) {
        for (size_t i = 1; i < json_array_size(points); i++) {
            mark_line(self, tl_outline_to_map(&outline, point_at(points, i - 1)),
                      tl_outline_to_map(&outline, point_at(points, i)), mark);
        }
    } else if (!mark_inside(self, object, &outline, mark)) {
        mark_point(self, tl_outline_centre(&outline), mark);
    }
}

void tl_map_write_rows(const tl_tiled_map *map, const tl_map_marks *marks, uint8_t *rows) {
    const json_t *tree = map->tree;
    canvas self = {map,
                   marks,
                   rows,
                   tl_map_number(tree, "first_column"),
                   tl_map_number(tree, "first_row"),
                   tl_map_number(tree, "columns"),
                   tl_map_number(tree, "rows"),
                   tl_map_number(tree, "tile_width"),
                   tl_map_number(tree, "tile_height")};
    size_t columns = (size_t)self.columns;
    for (size_t row = 0; row < (size_t)self.rows; row++) {
        memset(rows + row * (columns + 1), marks->empty, columns);
        rows[row * (columns + 1) + columns] = '\n';
    }
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_map_layer *layer = &map->layers.items[i];
        uint8_t inherited = mark_of_layer(&self, i);
        if (layer->pages.count > 0) {
            mark_tiles(&self, layer, inherited);
        }
        const json_t *objects = json_object_get(layer->tree, "objects");
        for (size_t j = 0; j < json_array_size(objects); j++) {
            uint8_t mark = mark_of(&self, json_array_get(objects, j), inherited);
            if (mark != 0) {
                mark_object(&self, layer->tree, json_array_get(objects, j), mark);
            }
        }
    }
}
