#include "maps/shape.h"

#include "base/maths.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

#define PI 3.14159265358979323846

// The share of a tile object's width and height that lies before its x and y.
static tl_map_point anchor_of(const tl_tiled_map *map, const json_t *object) {
    static const char *const names[3][3] = {{"topleft", "top", "topright"},
                                            {"left", "center", "right"},
                                            {"bottomleft", "bottom", "bottomright"}};
    tl_map_tile tile = tl_map_find_tile(map, (uint32_t)tl_map_number(object, "gid"));
    const char *name = tile.tileset != NULL ? tl_map_text(tile.tileset->tree, "alignment") : "";
    for (int down = 0; down < 3; down++) {
        for (int across = 0; across < 3; across++) {
            if (strcmp(name, names[down][across]) == 0) {
                return (tl_map_point){across / 2.0, down / 2.0};
            }
        }
    }
    return (tl_map_point){0, 1};
}

static void enclose_points(tl_map_outline *outline, const json_t *points) {
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *item = json_array_get(points, i);
        tl_map_point point = {tl_map_number(item, "x"), tl_map_number(item, "y")};
        if (i == 0) {
            outline->least = outline->most = point;
        }
        outline->least.x = TL_MIN(outline->least.x, point.x);
        outline->least.y = TL_MIN(outline->least.y, point.y);
        outline->most.x = TL_MAX(outline->most.x, point.x);
        outline->most.y = TL_MAX(outline->most.y, point.y);
    }
}

// Right angles are exact.
static void turn(tl_map_outline *outline, double degrees) {
    double radians = fmod(degrees, 360) * PI / 180;
    bool square = fmod(degrees, 90) == 0;
    outline->cosine = square ? round(tl_cos(radians)) : tl_cos(radians);
    outline->sine = square ? round(tl_sin(radians)) : tl_sin(radians);
}

// An isometric map's objects lie along its grid, but its offsets and tile objects lie on the
// screen. There a tile object stands upright, and covers only the point that it stands on.
tl_map_outline tl_outline_of(const tl_tiled_map *map, const json_t *layer, const json_t *object) {
    bool isometric = strcmp(tl_map_text(map->tree, "orientation"), "isometric") == 0;
    tl_map_point shift = {tl_map_number(layer, "offset_x"), tl_map_number(layer, "offset_y")};
    if (isometric) {
        double across = shift.x * tl_map_number(map->tree, "tile_height") /
                        tl_map_number(map->tree, "tile_width");
        shift = (tl_map_point){shift.y + across, shift.y - across};
    }
    tl_map_point size = {tl_map_number(object, "width"), tl_map_number(object, "height")};
    tl_map_outline outline = {
        .most = size,
        .origin = {tl_map_number(object, "x") + shift.x, tl_map_number(object, "y") + shift.y}};
    turn(&outline, tl_map_number(object, "rotation"));
    const char *shape = tl_map_text(object, "shape");
    if (strcmp(shape, "point") == 0 || (strcmp(shape, "tile") == 0 && isometric)) {
        outline.most = outline.least;
    } else if (strcmp(shape, "tile") == 0) {
        tl_map_point anchor = anchor_of(map, object);
        outline.least = (tl_map_point){-anchor.x * size.x, -anchor.y * size.y};
        outline.most = (tl_map_point){outline.least.x + size.x, outline.least.y + size.y};
    }
    enclose_points(&outline, json_object_get(object, "points"));
    return outline;
}

tl_map_point tl_outline_to_map(const tl_map_outline *outline, tl_map_point own) {
    return (tl_map_point){outline->origin.x + own.x * outline->cosine - own.y * outline->sine,
                          outline->origin.y + own.x * outline->sine + own.y * outline->cosine};
}

tl_map_point tl_outline_from_map(const tl_map_outline *outline, tl_map_point point) {
    double x = point.x - outline->origin.x;
    double y = point.y - outline->origin.y;
    return (tl_map_point){x * outline->cosine + y * outline->sine,
                          y * outline->cosine - x * outline->sine};
}

tl_map_point tl_outline_centre(const tl_map_outline *outline) {
    return tl_outline_to_map(outline, (tl_map_point){(outline->least.x + outline->most.x) / 2,
                                                     (outline->least.y + outline->most.y) / 2});
}
