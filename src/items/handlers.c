#include "items/handlers.h"

#include "items/line.h"

#include <math.h>
#include <string.h>

const tl_handler *tl_handler_named(const char *name) {
    static const tl_handler *const handlers[] = {&tl_belt_handler,
                                                 &tl_tunnel_handler,
                                                 &tl_splitter_handler,
                                                 &tl_arm_handler,
                                                 &tl_drill_handler,
                                                 &tl_furnace_handler,
                                                 &tl_chest_handler,
                                                 &tl_source_handler,
                                                 &tl_sink_handler,
                                                 &tl_assembler_handler,
                                                 NULL};
    const tl_handler *const *handler = handlers;
    while (*handler != NULL && strcmp((*handler)->name, name) != 0) {
        handler++;
    }
    return *handler;
}

tl_status tl_type_check_figures(const tl_structure_type *type, int taken, tl_error *error) {
    const struct {
        tl_figure figure;
        const char *name;
        bool given;
    } figures[] = {
        {TL_SPEED, "speed", type->speed != 0},
        {TL_CYCLE, "cycle", type->cycle != 0},
        {TL_REACH, "reach", type->reach != 0},
        {TL_POWER, "power", type->power != 0},
        {TL_CATEGORY, "category", type->category != NULL},
    };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        if (figures[i].given && (taken & (int)figures[i].figure) == 0) {
            return TL_ITEMS_FAIL(error, TL_INVALID, "the handler \"%s\" takes no %s",
                                 type->handler->name, figures[i].name);
        }
    }
    return TL_OK;
}

tl_status tl_type_fix_size(tl_structure_type *type, int width, int height, tl_error *error) {
    if ((type->width != 0 && type->width != width) ||
        (type->height != 0 && type->height != height)) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "the handler \"%s\" needs a size of %d by %d",
                             type->handler->name, width, height);
    }
    type->width = width;
    type->height = height;
    type->port_count = 0;
    return TL_OK;
}

void tl_type_add_lane_ports(tl_structure_type *type, int32_t across) {
    type->ports[type->port_count++] = (tl_offset){across - TL_LANE_OFFSET, -TL_HALF_TILE - 1};
    type->ports[type->port_count++] = (tl_offset){across + TL_LANE_OFFSET, -TL_HALF_TILE - 1};
}

tl_status tl_type_check_belt_speed(const tl_structure_type *type, tl_error *error) {
    if (!(type->speed >= 1 && type->speed <= TL_MAX_BELT_SPEED) ||
        type->speed != floor(type->speed)) {
        return TL_ITEMS_FAIL(error, TL_RANGE,
                             "speed is a whole number of positions a step, from 1 to %d, not %g",
                             TL_MAX_BELT_SPEED, type->speed);
    }
    return TL_OK;
}
