// A line as its viewers see it: written by the server, and read by a client.
//
// A lane is told as its items with their gaps, and where the last of them was on some tick. That
// stays true while they move and pile up. So what changes in the list is only what got on or off.
#include "items/line.h"

#include <math.h>

enum {
    FIELD_SPEED,
    FIELD_PATH,
    FIELD_LANES, // and then, for each lane:
};

enum {
    LANE_ITEMS,
    LANE_AT,
    LANE_TICK,
    LANE_FLOWS,
    LANE_FIELDS,
};

enum {
    GAPS = 16384,     // an item is its number times this, plus its gap and length
    MOST_SHOWN = 512, // of one lane, which only an edit can crowd further
};

tl_status tl_line_declare(const tl_catalogue *catalogue, tl_schema *schema, tl_error *error) {
    const tl_type parcel = {TL_INT, .max = (catalogue->item_count + 1) * GAPS - 1};
    const tl_type items = {TL_LIST, MOST_SHOWN, .item = &parcel};
    const tl_type at = {TL_INT, .min = -TL_MAX_BELT_SPEED, .max = TL_MAX_LINE_LENGTH};
    const tl_type tick = {TL_INT, .max = UINT32_MAX};
    const tl_field fields[] = {
        {"speed", .type = {TL_INT, .min = 1, .max = TL_MAX_BELT_SPEED}},
        {"path", .type = {TL_STRING, .limit = TL_MAX_PATH}},
        {"left", .type = items},
        {"left_at", .type = at},
        {"left_tick", .type = tick},
        {"left_flows", .type.tag = TL_BOOL},
        {"right", .type = items},
        {"right_at", .type = at},
        {"right_tick", .type = tick},
        {"right_flows", .type.tag = TL_BOOL},
    };
    tl_shape shape = {"line", fields, FIELD_LANES + TL_LANES * LANE_FIELDS};
    return tl_schema_add(schema, TL_KIND, &shape, error);
}

static tl_status set_fields(const tl_line *line, int first, const tl_value *values, int count,
                            tl_error *error) {
    tl_status status = TL_OK;
    for (int i = 0; status == TL_OK && i < count; i++) {
        status = tl_entity_set(line->factory->world, line->entity, first + i, values[i], error);
    }
    return status;
}

tl_status tl_line_spawn(tl_line *line, tl_error *error) {
    tl_world *world = line->factory->world;
    line->entity = tl_entity_spawn(world, line->factory->line_kind, line->district->plane,
                                   tl_pose_at(line->course.middle, line->course.heading), error);
    if (line->entity == 0) {
        return tl_cause_of(error);
    }
    const tl_value values[] = {tl_number(line->speed), tl_text(line->course.path)};
    tl_status status = set_fields(line, FIELD_SPEED, values, FIELD_LANES, error);
    if (status != TL_OK) {
        (void)tl_entity_remove(world, line->entity, NULL);
    }
    return status;
}

static tl_status show_lane(tl_line *line, int side, tl_error *error) {
    const tl_belt_lane *lane = tl_line_lane(line, side);
    int32_t count = lane->count < MOST_SHOWN ? lane->count : MOST_SHOWN;
    const tl_parcel *parcels = lane->parcels + (lane->count - count);
    tl_value items[MOST_SHOWN];
    for (int32_t i = 0; i < count; i++) {
        items[i] = (tl_value){TL_VALUE_NUMBER,
                              .number = parcels[i].item * GAPS + parcels[i].gap + TL_ITEM_LENGTH};
    }
    const tl_value values[LANE_FIELDS] = {
        [LANE_ITEMS] = tl_list(items, (uint32_t)count),
        [LANE_AT] = tl_number(count > 0 ? lane->back : 0),
        [LANE_TICK] = tl_number((uint32_t)tl_world_tick(line->factory->world)),
        [LANE_FLOWS] = tl_bool(line->ways[side].flows),
    };
    return set_fields(line, FIELD_LANES + side * LANE_FIELDS, values, LANE_FIELDS, error);
}

tl_status tl_line_show(tl_line *line, tl_error *error) {
    for (int side = 0; side < TL_LANES; side++) {
        tl_status status = line->ways[side].stale ? show_lane(line, side, error) : TL_OK;
        if (status != TL_OK) {
            return status;
        }
        line->ways[side].stale = false;
    }
    return TL_OK;
}

// ---- The client's side

static double length_of(tl_value path) {
    double length = 0;
    for (uint32_t i = 0; i < path.count; i++) {
        length += path.text[i] == '*' ? 0 : path.text[i] == 'h' ? TL_HALF_TILE : TL_TILE;
    }
    return length;
}

// From an item's front edge to that of the one ahead.
static double spacing_of(tl_value items, uint32_t index) {
    return fmod(tl_value_item(items, index).number, GAPS);
}

uint32_t tl_line_read(const tl_value *fields, tl_side lane, int tick_rate, double tick,
                      tl_rider *riders, uint32_t capacity) {
    const tl_value *told = &fields[FIELD_LANES + (lane == TL_RIGHT ? LANE_FIELDS : 0)];
    tl_value items = told[LANE_ITEMS];
    bool flows = told[LANE_FLOWS].number != 0;
    double speed = fields[FIELD_SPEED].number;
    double length = length_of(fields[FIELD_PATH]);
    double ticks = fmax(remainder(tick - told[LANE_TICK].number, 0x1p32), 0);
    double steps = ticks * TL_FACTORY_RATE / tick_rate;

    double was = told[LANE_AT].number;
    for (uint32_t i = 1; i < items.count; i++) {
        was += spacing_of(items, i);
    }
    double limit = flows ? INFINITY : length;
    double whole_limit = limit; // the same as of the last whole step, at which items leave
    uint32_t count = 0;
    for (uint32_t i = 0; i < items.count; i++) {
        was -= i > 0 ? spacing_of(items, i) : 0;
        double position = fmax(was, fmin(was + speed * steps, limit));
        double whole = fmax(was, fmin(was + speed * floor(steps), whole_limit));
        limit = position - TL_ITEM_LENGTH;
        whole_limit = whole - TL_ITEM_LENGTH;
        if (flows && steps >= 1 && whole > length - speed) {
            continue;
        }
        if (count++ < capacity) {
            riders[count - 1] =
                (tl_rider){(tl_item)(tl_value_item(items, i).number / GAPS), position};
        }
    }
    return count;
}
