// Which structure stands on which tile. Tiles are kept in square districts, only where something
// stands, and districts in order of plane, y and x.
#include "items/factory.h"

#include <math.h>
#include <string.h>

enum {
    KEY_BITS = 20, // for each of x and y
    KEY_BIAS = 1 << (KEY_BITS - 1),
};

// ---- Geometry

tl_area tl_structure_area(const tl_structure *structure) {
    const tl_structure_type *type = structure->type;
    bool sideways = structure->direction % 2 == 1;
    return (tl_area){structure->x, structure->y, sideways ? type->height : type->width,
                     sideways ? type->width : type->height};
}

tl_offset tl_structure_point(const tl_structure *self, tl_offset at) {
    tl_area area = tl_structure_area(self);
    tl_offset turned = tl_turn(at, self->direction);
    return (tl_offset){area.x * TL_TILE + area.width * TL_HALF_TILE + turned.x,
                       area.y * TL_TILE + area.height * TL_HALF_TILE + turned.y};
}

tl_offset tl_structure_relate(const tl_structure *structure, tl_offset point) {
    tl_offset centre = tl_structure_point(structure, (tl_offset){0});
    return tl_turn((tl_offset){point.x - centre.x, point.y - centre.y},
                   (tl_direction)((4 - structure->direction) % 4));
}

// ---- Districts

static uint64_t key_of(tl_plane plane, int32_t x, int32_t y) {
    uint32_t column = (uint32_t)(tl_divide_down(x, TL_DISTRICT) + KEY_BIAS);
    uint32_t row = (uint32_t)(tl_divide_down(y, TL_DISTRICT) + KEY_BIAS);
    return (uint64_t)plane << 2 * KEY_BITS | (uint64_t)row << KEY_BITS | column;
}

// The place of the first district whose key is no less.
static size_t search(const tl_factory *factory, uint64_t key) {
    size_t low = 0;
    size_t high = factory->district_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (factory->districts[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tl_district *find(const tl_factory *factory, tl_plane plane, int32_t x, int32_t y) {
    uint64_t key = key_of(plane, x, y);
    size_t place = search(factory, key);
    bool found = place < factory->district_count && factory->districts[place].key == key;
    return found ? factory->districts[place].district : NULL;
}

tl_district *tl_map_district(tl_factory *factory, tl_plane plane, int32_t x, int32_t y) {
    tl_district *district = find(factory, plane, x, y);
    if (district != NULL ||
        !tl_factory_reserve(factory, &factory->districts, &factory->district_capacity,
                            factory->district_count + 1, sizeof *factory->districts) ||
        (district = tl_factory_allocate(factory, sizeof *district)) == NULL) {
        return district;
    }
    district->plane = plane;
    district->x = tl_divide_down(x, TL_DISTRICT) * TL_DISTRICT;
    district->y = tl_divide_down(y, TL_DISTRICT) * TL_DISTRICT;

    uint64_t key = key_of(plane, x, y);
    size_t place = search(factory, key);
    tl_district_entry *entry = &factory->districts[place];
    memmove(entry + 1, entry, (factory->district_count++ - place) * sizeof *entry);
    *entry = (tl_district_entry){key, district, .unlinked = true};
    factory->unlinked = true;
    return district;
}

void tl_map_visit(tl_factory *factory, tl_plane plane, tl_area area,
                  void (*visit)(void *context, tl_district_entry *entry), void *context) {
    const uint64_t row = UINT64_C(1) << KEY_BITS;
    uint64_t first = key_of(plane, area.x, area.y);
    uint64_t last = key_of(plane, area.x + area.width - 1, area.y + area.height - 1);
    size_t place = search(factory, first);
    while (place < factory->district_count && factory->districts[place].key <= last) {
        uint64_t column = factory->districts[place].key % row;
        uint64_t start = factory->districts[place].key - column + first % row;
        if (column < first % row) {
            place = search(factory, start);
        } else if (column > last % row) {
            place = search(factory, start + row);
        } else {
            visit(context, &factory->districts[place++]);
        }
    }
}

static void free_district(tl_factory *factory, tl_district *district) {
    for (uint32_t i = 0; i < district->line_count; i++) {
        tl_factory_free(factory, district->lines[i]);
    }
    tl_factory_free(factory, district->lines);
    tl_factory_free(factory, district);
}

void tl_map_drop_empty(tl_factory *factory) {
    size_t kept = 0;
    for (size_t i = 0; i < factory->district_count; i++) {
        tl_district_entry entry = factory->districts[i];
        if (entry.unlinked && entry.district->occupied == 0) {
            free_district(factory, entry.district);
        } else {
            factory->districts[kept++] = (tl_district_entry){entry.key, entry.district, false};
        }
    }
    factory->district_count = kept;
}

void tl_map_free(tl_factory *factory) {
    for (size_t i = 0; i < factory->district_count; i++) {
        free_district(factory, factory->districts[i].district);
    }
    tl_factory_free(factory, factory->districts);
}

// ---- Tiles

static int cell_of(const tl_district *district, int32_t x, int32_t y) {
    return (y - district->y) * TL_DISTRICT + (x - district->x);
}

static tl_unit *unit_in(const tl_factory *factory, const tl_district *district, int cell) {
    return district->cells[cell] != 0 ? factory->units[district->cells[cell] - 1] : NULL;
}

tl_structure *tl_factory_at(const tl_factory *factory, tl_plane plane, int32_t x, int32_t y) {
    bool mapped = plane < TL_MAX_PLANES && x >= -TL_MAX_TILE && x < TL_MAX_TILE &&
                  y >= -TL_MAX_TILE && y < TL_MAX_TILE;
    const tl_district *district = mapped ? find(factory, plane, x, y) : NULL;
    tl_unit *unit = district != NULL ? unit_in(factory, district, cell_of(district, x, y)) : NULL;
    return unit != NULL ? &unit->self : NULL;
}

tl_unit *tl_map_near(const tl_unit *near, int32_t x, int32_t y) {
    const tl_district *district = near->district;
    if ((uint32_t)(x - district->x) < TL_DISTRICT && (uint32_t)(y - district->y) < TL_DISTRICT) {
        return unit_in(near->self.factory, district, cell_of(district, x, y));
    }
    return tl_unit_of(tl_factory_at(near->self.factory, near->self.plane, x, y));
}

tl_unit *tl_map_anchored(const tl_factory *factory, const tl_district *district, int cell) {
    tl_unit *unit = unit_in(factory, district, cell);
    bool anchored = unit != NULL && unit->district == district &&
                    cell_of(district, unit->self.x, unit->self.y) == cell;
    return anchored ? unit : NULL;
}

// An entity stands at its structure's centre, which is on one of its tiles.
tl_structure *tl_factory_find(const tl_factory *factory, tl_entity entity) {
    tl_pose pose = tl_entity_pose(factory->world, entity);
    if (!(fabs(pose.x) < TL_MAX_TILE && fabs(pose.y) < TL_MAX_TILE)) {
        return NULL;
    }
    tl_structure *found = tl_factory_at(factory, tl_entity_plane(factory->world, entity),
                                        (int32_t)floor(pose.x), (int32_t)floor(pose.y));
    return found != NULL && found->entity == entity ? found : NULL;
}

tl_status tl_map_prepare(tl_unit *unit, tl_error *error) {
    tl_factory *factory = unit->self.factory;
    tl_area area = tl_structure_area(&unit->self);
    for (int i = 0; i < area.width * area.height; i++) {
        int32_t x = area.x + i % area.width;
        int32_t y = area.y + i / area.width;
        const tl_district *district = tl_map_district(factory, unit->self.plane, x, y);
        if (district == NULL) {
            return TL_ITEMS_NO_MEMORY(error);
        }
        const tl_unit *other = unit_in(factory, district, cell_of(district, x, y));
        if (other != NULL && other != unit) {
            return TL_ITEMS_FAIL(error, TL_REFUSED, "the tile %d, %d is occupied", x, y);
        }
    }
    unit->district = find(factory, unit->self.plane, area.x, area.y);
    return TL_OK;
}

static void unlink_district(void *context, tl_district_entry *entry) {
    (void)context;
    entry->unlinked = true;
}

static void fill(tl_unit *unit, uint32_t content) {
    tl_factory *factory = unit->self.factory;
    tl_area area = tl_structure_area(&unit->self);
    for (int i = 0; i < area.width * area.height; i++) {
        int32_t x = area.x + i % area.width;
        int32_t y = area.y + i / area.width;
        tl_district *district = find(factory, unit->self.plane, x, y);
        district->cells[cell_of(district, x, y)] = content;
        district->occupied = content != 0 ? district->occupied + 1 : district->occupied - 1;
    }
    int32_t far = factory->influence;
    tl_area near = {area.x - far, area.y - far, area.width + 2 * far, area.height + 2 * far};
    tl_map_visit(factory, unit->self.plane, near, unlink_district, NULL);
    factory->unlinked = true;
}

void tl_map_occupy(tl_unit *unit) {
    fill(unit, unit->slot + 1);
}

void tl_map_vacate(tl_unit *unit) {
    fill(unit, 0);
}
