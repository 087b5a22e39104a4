// Writing a factory's state to its entities. That is done only near players, so a factory that no
// one watches costs replication nothing. Where players are is state, so this is deterministic too.
#include "items/line.h"

#include <math.h>

void tl_unit_mark_stale(tl_unit *unit) {
    if (!unit->stale && unit->self.type->handler->show != NULL) {
        tl_district *district = unit->district;
        district->stale[unit->self.y - district->y] |= UINT32_C(1) << (unit->self.x - district->x);
        district->has_stale = true;
        unit->stale = true;
    }
}

static tl_status show_unit(tl_unit *unit, tl_error *error) {
    const tl_structure *self = &unit->self;
    const tl_handler *handler = self->type->handler;
    tl_value values[TL_MAX_FIELDS + 2 * TL_MAX_STACKS];
    for (int i = 0; i < handler->field_count; i++) {
        values[i] = tl_none();
    }
    handler->show(self, values);
    for (int i = 0; i < handler->field_count; i++) {
        tl_status status =
            values[i].tag != TL_VALUE_NONE
                ? tl_entity_set(self->factory->world, self->entity, i + 1, values[i], error)
                : TL_OK;
        if (status != TL_OK) {
            return status;
        }
    }
    return TL_OK;
}

typedef struct showing {
    tl_factory *factory;
    tl_status status;
    tl_error *error;
    tl_error latest;
} showing;

// What could not be shown for want of memory stays stale. Other failures would only recur.
static bool is_settled(showing *show, tl_status status) {
    if (status != TL_OK && status != TL_NOT_FOUND) {
        show->status = TL_ITEMS_FAIL(show->error, status, "%s", show->latest.message);
    }
    return status != TL_NO_MEMORY;
}

static void show_district(void *context, tl_district_entry *entry) {
    showing *show = context;
    tl_district *district = entry->district;
    if (!district->has_stale) {
        return;
    }
    for (int row = 0; row < TL_DISTRICT; row++) {
        for (uint32_t *bits = &district->stale[row]; *bits != 0; *bits &= *bits - 1) {
            int cell = row * TL_DISTRICT + __builtin_ctz(*bits);
            tl_unit *unit = tl_map_anchored(show->factory, district, cell);
            if (unit != NULL && unit->stale) {
                if (!is_settled(show, show_unit(unit, &show->latest))) {
                    return;
                }
                unit->stale = false;
            }
        }
    }
    for (uint32_t i = 0; i < district->line_count; i++) {
        if (!is_settled(show, tl_line_show(district->lines[i], &show->latest))) {
            return;
        }
    }
    district->has_stale = false;
}

static int32_t tile_near(double place) {
    return (int32_t)floor(fmin(fmax(place, -TL_MAX_TILE), TL_MAX_TILE));
}

// An entity stands up to half a footprint from the tile by which its district knows it.
static void show_view(void *context, tl_view view) {
    showing *show = context;
    double reach = view.reach + TL_MAX_FOOTPRINT / 2.0;
    int32_t x = tile_near(view.x - reach);
    int32_t y = tile_near(view.y - reach);
    tl_area area = {x, y, tile_near(view.x + reach) - x + 1, tile_near(view.y + reach) - y + 1};
    tl_map_visit(show->factory, view.plane, area, show_district, show);
}

tl_status tl_factory_display(tl_factory *factory, tl_error *error) {
    showing show = {factory, .error = error};
    tl_world_visit_views(factory->world, show_view, &show);
    return show.status;
}
