// The handlers that come with Tellus. None knows of another, but that tracks join up.
#ifndef TL_ITEMS_HANDLERS_H
#define TL_ITEMS_HANDLERS_H

#include "items/factory.h"

extern const tl_handler tl_belt_handler;
extern const tl_handler tl_tunnel_handler;
extern const tl_handler tl_splitter_handler;
extern const tl_handler tl_arm_handler;
extern const tl_handler tl_drill_handler;
extern const tl_handler tl_furnace_handler;
extern const tl_handler tl_assembler_handler;
extern const tl_handler tl_chest_handler;
extern const tl_handler tl_source_handler;
extern const tl_handler tl_sink_handler;

#define TL_FIELDS(array) .fields = (array), .field_count = (int)(sizeof(array) / sizeof *(array))
#define TL_ITEM_ENUM \
    { TL_ENUM, .kind = "item" }

enum {
    TL_LANE_OFFSET = TL_TILE / 4 // from a belt's centre line
};

typedef enum tl_figure {
    TL_SPEED = 1,
    TL_CYCLE = 2,
    TL_REACH = 4,
    TL_POWER = 8,
    TL_CATEGORY = 16,
} tl_figure;

// Fails if a type has a figure that its handler would ignore. `taken` are the others, or-ed
// together.
tl_status tl_type_check_figures(const tl_structure_type *type, int taken, tl_error *error);

// Gives a type the footprint that its handler needs, or fails if it asks for another.
tl_status tl_type_fix_size(tl_structure_type *type, int width, int height, tl_error *error);

// Adds a port for each lane, left first, just beyond the front of a tile that is `across` from the
// centre.
void tl_type_add_lane_ports(tl_structure_type *type, int32_t across);

// Fails unless the type has a belt's speed.
tl_status tl_type_check_belt_speed(const tl_structure_type *type, tl_error *error);

#endif
