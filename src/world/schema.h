// A schema from the inside: what is worked out from each shape, once, for both ends of the wire.
#ifndef TL_WORLD_SCHEMA_H
#define TL_WORLD_SCHEMA_H

#include "base/error.h"
#include "base/memory.h"
#include "wire/motion.h"
#include "world/type.h"

#include <tellus/delta.h>

enum {
    TL_CATEGORIES = TL_EVENT + 1,
    TL_MAX_COORDINATE = (1 << 30) - 1, // in steps, so that any difference fits in 32 bits
};

// The axes of a quantised pose.
enum {
    TL_X,
    TL_Y,
    TL_Z,
    TL_FACING
};

// A kind's fields travel in parts. The first two are the same for all who may see them, and go as
// deltas; references differ from viewer to viewer. A message is all one part.
typedef enum tl_part_name {
    TL_PART_PUBLIC,
    TL_PART_PRIVATE,
    TL_PART_PUBLIC_REFERENCES,
    TL_PART_PRIVATE_REFERENCES,
    TL_PARTS,
    TL_PART_UNSENT = TL_PARTS,
    TL_PART_MESSAGE = TL_PART_PUBLIC,
} tl_part_name;

// The moment that a command's sender saw is counted in parts of a tick.
#define TL_SEEN_PARTS 16
#define TL_SEEN_NOW UINT64_MAX

typedef struct tl_part {
    const tl_format **formats;
    uint8_t *fields; // the shape's number for each
    int count;
    bool refers;
    tl_layout lanes; // of those that are lanes, in order
} tl_part;

typedef struct tl_column {
    const tl_format *format;
    tl_cell initial;
    uint8_t part;
    uint8_t place; // within the part
} tl_column;

typedef struct tl_plan {
    tl_shape shape;
    tl_column *columns;
    tl_part parts[TL_PARTS];
    tl_manner manner;
} tl_plan;

// For all four axes at once: about how many steps make a unit, and the most that are ordinary.
typedef struct tl_pose_scale {
    double steps[TL_AXES], most[TL_AXES];
    int32_t least[TL_AXES]; // that an axis can hold
} tl_pose_scale;

struct tl_schema {
    tl_settings settings;
    tl_scale scale; // of positions
    int32_t extent; // in steps
    tl_motion_layout axes;
    tl_pose_scale pose_scale;
    TL_ARRAY(tl_plan *) plans[TL_CATEGORIES];
    tl_table names;   // of shapes, and of the members of enums
    tl_table numbers; // that were fixed for the wire
    uint64_t enum_count;
    TL_ARRAY(void *) blocks;
    tl_pool pool;
};

// The number by which a command or event goes on the wire, and the reverse, which may give -1.
uint64_t tl_schema_wire_number(const tl_schema *schema, tl_category category, int number);
int tl_schema_from_wire(const tl_schema *schema, tl_category category, uint64_t wire_number);

static inline const tl_plan *tl_schema_plan(const tl_schema *schema, tl_category category,
                                            int number) {
    bool known = (size_t)category < TL_CATEGORIES && (size_t)number < schema->plans[category].count;
    return known ? schema->plans[category].items[number] : NULL;
}

// As above, with an error if there is none.
tl_status tl_schema_require(const tl_schema *schema, tl_category category, int number,
                            const tl_plan **plan, tl_error *error);

tl_status tl_check_name(const char *name, tl_error *error);

// Between a pose and its steps.
tl_pose_scale tl_pose_scale_of(const tl_schema *schema);
tl_pose tl_schema_pose(const tl_schema *schema, const int32_t axes[TL_AXES]);
tl_status tl_schema_quantise(const tl_schema *schema, double x, double y, double z, double facing,
                             int32_t axes[TL_AXES], tl_error *error);

// In registers, the pose is not copied through memory once more.
static inline tl_status tl_schema_axes(const tl_schema *schema, tl_pose pose, int32_t axes[TL_AXES],
                                       tl_error *error) {
    return tl_schema_quantise(schema, pose.x, pose.y, pose.z, pose.facing, axes, error);
}

// Whether both declare the same things in the same order.
bool tl_schema_equal(const tl_schema *a, const tl_schema *b);
bool tl_plan_equal(const tl_plan *a, const tl_plan *b);

// Names a difference in the settings on which what a world holds depends.
tl_status tl_settings_match(const tl_settings *before, const tl_settings *after, tl_error *error);

// As a client learns it: without server-only fields.
void tl_schema_write(tl_writer *writer, const tl_schema *schema);
tl_schema *tl_schema_read(tl_reader *reader, const tl_allocator *allocator, tl_error *error);

#endif
