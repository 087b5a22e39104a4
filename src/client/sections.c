// Reads a packet's sections into the replica: the one decoder. See link/frame.h.
#include "client/replica.h"

#include "base/error.h"

// The slot in hand, and where its news comes from.
typedef struct decoder {
    tl_replica *replica;
    tl_reader *reader;
    const tl_header *header;
    tl_error *error;
    tl_copy *copy;
    tl_tiding tiding;
} decoder;

static tl_status malformed(const decoder *d, const char *what) {
    return TL_FAIL(d->error, TL_MALFORMED, "malformed frame: %s", what);
}

static uint64_t ticks_ago(const decoder *d, int ticks) {
    return d->header->tick - TL_MIN(d->header->tick, (uint64_t)ticks);
}

// ---- Tracks. `age` is that of the baseline used, or for a whole value the oldest there can be.

static tl_status add_motion(decoder *d, tl_motion motion, int age) {
    tl_timeline *timeline = &d->copy->motion;
    tl_pool *pool = &d->replica->pool;
    uint64_t horizon = ticks_ago(d, TL_MAX(age, d->replica->schema->settings.tick_rate));
    const tl_received *newest = tl_timeline_newest(timeline);
    if (newest != NULL) {
        if (newest->tick >= d->header->tick) {
            return malformed(d, "an entity is told twice in one tick");
        }
        d->tiding.change.pose =
            memcmp(newest->motion.value, motion.value, sizeof motion.value) != 0;

        // What was at rest sets off now, rather than having crept there since it was last told.
        tl_received held = {ticks_ago(d, age < TL_MOTION_MAX_AGE ? age : 1), {newest->motion}};
        if (held.tick > newest->tick && !tl_motion_is_moving(&held.motion) &&
            !tl_timeline_add(timeline, pool, NULL, held, horizon)) {
            return TL_OUT_OF_MEMORY(d->error);
        }
    }
    tl_received version = {d->header->tick, {motion}};
    return tl_timeline_add(timeline, pool, NULL, version, horizon) ? TL_OK
                                                                   : TL_OUT_OF_MEMORY(d->error);
}

// Gives a row that was just read a place of its own, and notes how it differs from the last.
static tl_status keep_row(decoder *d, int name, const tl_cell *row, tl_cell **kept) {
    const tl_part *part = &d->copy->plan->parts[name];
    d->tiding.change.fields |= tl_row_differences(part, tl_copy_row(d->copy, name), row);
    *kept = part->count > 0 ? tl_row_copy(&d->replica->pool, part, row) : NULL;
    tl_row_release(&d->replica->pool, part, row);
    return *kept != NULL || part->count == 0 ? TL_OK : TL_OUT_OF_MEMORY(d->error);
}

// Takes over the row's blobs, and shares the act.
static tl_status add_row(decoder *d, int name, const tl_cell *row, tl_act *act, int age) {
    const tl_part *part = &d->copy->plan->parts[name];
    tl_pool *pool = &d->replica->pool;
    tl_received version = {.tick = d->header->tick};
    TL_TRY(keep_row(d, name, row, &version.row));
    version.act = act;
    if (name == TL_PART_PUBLIC) {
        d->tiding.change.animation = !tl_act_same_steps(tl_copy_act(d->copy), act);
    }
    int kept = act != NULL ? TL_MAX(age, d->replica->schema->settings.tick_rate) : age;
    if (!tl_timeline_add(&d->copy->rows[name], pool, part, version, ticks_ago(d, kept))) {
        tl_row_destroy(pool, part, version.row);
        return TL_OUT_OF_MEMORY(d->error);
    }
    tl_act_retain(act);
    return TL_OK;
}

static tl_status read_act(decoder *d, const tl_act *before, tl_act **act) {
    tl_status status = tl_act_read(d->reader, &d->replica->pool, d->replica->schema, before,
                                   d->header->tick, act, d->error);
    return status == TL_MALFORMED ? malformed(d, "a step is damaged") : status;
}

static tl_status find_baseline(const decoder *d, const tl_timeline *timeline, int age,
                               const tl_received **base) {
    *base = tl_timeline_at(timeline, ticks_ago(d, age));
    return *base != NULL ? TL_OK : malformed(d, "a baseline was never sent");
}

static tl_status read_whole_row(decoder *d, int name) {
    const tl_part *part = &d->copy->plan->parts[name];
    tl_pool *pool = &d->replica->pool;
    tl_cell row[TL_MAX_FIELDS];
    tl_act *act = NULL;
    TL_TRY(tl_row_read(d->reader, pool, part, NULL, row, d->error));
    bool has_act = name == TL_PART_PUBLIC && tl_read_flag(d->reader);
    tl_status status = has_act ? read_act(d, NULL, &act) : TL_OK;
    if (status != TL_OK) {
        tl_row_release(pool, part, row);
        return status;
    }
    status = add_row(d, name, row, act, TL_MOTION_MAX_AGE);
    tl_act_release(pool, act);
    return status;
}

static tl_status read_changed_row(decoder *d, int name, bool with_act) {
    const tl_part *part = &d->copy->plan->parts[name];
    tl_pool *pool = &d->replica->pool;
    int age = tl_read_age(d->reader);
    const tl_received *base = NULL;
    TL_TRY(find_baseline(d, &d->copy->rows[name], age, &base));
    tl_act *act = with_act ? NULL : tl_act_retain(base->act);
    tl_status status = with_act ? read_act(d, base->act, &act) : TL_OK;
    tl_cell row[TL_MAX_FIELDS];
    if (status == TL_OK && part->count > 0) {
        status = tl_row_read_delta(d->reader, pool, part, base->row, row, d->error);
    }
    status = status == TL_OK ? add_row(d, name, row, act, age) : status;
    tl_act_release(pool, act);
    return status;
}

static tl_status read_references(decoder *d) {
    tl_moment moment = {d->replica, d->header->tick};
    tl_naming naming = tl_moment_naming(&moment);
    size_t start = d->reader->bits;
    for (int i = 0; i <= d->copy->owned; i++) {
        int name = TL_PART_PUBLIC_REFERENCES + i;
        const tl_part *part = &d->copy->plan->parts[name];
        tl_cell row[TL_MAX_FIELDS];
        tl_cell *kept = NULL;
        if (part->count > 0) {
            TL_TRY(tl_row_read(d->reader, &d->replica->pool, part, &naming, row, d->error));
            TL_TRY(keep_row(d, name, row, &kept));
            tl_row_destroy(&d->replica->pool, part, d->copy->references[i]);
            d->copy->references[i] = kept;
        }
    }
    tl_read(d->reader, (int)((start - d->reader->bits) % 8));
    return TL_OK;
}

// ---- Entities

static void disown(decoder *d) {
    tl_copy *copy = d->copy;
    const tl_part *fields = &copy->plan->parts[TL_PART_PRIVATE];
    const tl_part *references = &copy->plan->parts[TL_PART_PRIVATE_REFERENCES];
    d->tiding.change.fields |=
        tl_row_differences(fields, tl_copy_row(copy, TL_PART_PRIVATE), NULL) |
        tl_row_differences(references, copy->references[1], NULL);
    tl_timeline_free(&copy->rows[TL_PART_PRIVATE], &d->replica->pool, fields);
    tl_row_destroy(&d->replica->pool, references, copy->references[1]);
    copy->references[1] = NULL;
}

static tl_status read_whole(decoder *d) {
    const tl_schema *schema = d->replica->schema;
    size_t kinds = schema->plans[TL_KIND].count;
    int kind = (int)tl_read(d->reader, tl_bit_width(kinds - (kinds > 0)));
    const tl_plan *plan = tl_schema_plan(schema, TL_KIND, kind);
    if (plan == NULL || (d->copy->plan != NULL && d->copy->plan != plan)) {
        return malformed(d, "an entity has a kind that it cannot have");
    }
    if (d->copy->plan == NULL) {
        d->copy->plan = plan;
        d->copy->kind = kind;
        d->replica->count++;
        d->tiding.what = TL_ENTERED;
    }
    TL_TRY(add_motion(d, tl_motion_read(d->reader, schema->axes, NULL, 0), TL_MOTION_MAX_AGE));
    TL_TRY(read_whole_row(d, TL_PART_PUBLIC));
    bool owned = tl_read_flag(d->reader);
    d->tiding.change.ownership = owned != d->copy->owned;
    d->copy->owned = owned;
    if (owned) {
        TL_TRY(read_whole_row(d, TL_PART_PRIVATE));
    } else {
        disown(d);
    }
    return read_references(d);
}

static tl_status read_update(decoder *d, bool steps) {
    if (d->copy->plan == NULL) {
        return malformed(d, "an empty slot is updated");
    }
    if (tl_read_flag(d->reader)) {
        int age = tl_read_age(d->reader);
        const tl_received *base = NULL;
        TL_TRY(find_baseline(d, &d->copy->motion, age, &base));
        tl_motion motion = tl_motion_read(d->reader, d->replica->schema->axes, &base->motion, age);
        TL_TRY(add_motion(d, motion, age));
    }
    for (int name = TL_PART_PUBLIC; name <= TL_PART_PUBLIC + d->copy->owned; name++) {
        if (tl_read_flag(d->reader)) {
            TL_TRY(read_changed_row(d, name, steps && name == TL_PART_PUBLIC));
        }
    }
    if (steps && tl_act_leads(tl_copy_act(d->copy))) {
        TL_TRY(add_motion(d, (tl_motion){0}, TL_MOTION_MAX_AGE));
    }
    const tl_part *parts = d->copy->plan->parts;
    bool refers =
        parts[TL_PART_PUBLIC_REFERENCES].refers || parts[TL_PART_PRIVATE_REFERENCES].refers;
    return refers && tl_read_flag(d->reader) ? read_references(d) : TL_OK;
}

// A game goes on reading after a failure, so no entity is left with only some of its fields.
static void take_back(decoder *d) {
    if (d->tiding.what == TL_ENTERED) {
        tl_replica_empty(d->replica, d->tiding.slot, d->header->tick);
    } else if (d->tiding.change.ownership) {
        d->copy->owned = false;
        disown(d);
    }
}

// An act has a say in whether the pose has changed.
static tl_status read_entity(decoder *d, tl_op op) {
    int32_t before[TL_AXES] = {0};
    if (d->copy->motion.count > 0) {
        memcpy(before, tl_copy_end(d->copy), sizeof before);
    }
    tl_status status = op == TL_OP_WHOLE ? read_whole(d) : read_update(d, op == TL_OP_STEP);
    if (status != TL_OK) {
        take_back(d);
        return status;
    }
    d->tiding.change.pose = memcmp(before, tl_copy_end(d->copy), sizeof before) != 0;
    return TL_OK;
}

static tl_status read_steady(decoder *d, int age) {
    const tl_received *base = NULL;
    TL_TRY(find_baseline(d, &d->copy->motion, age, &base));
    tl_motion_layout axes = d->replica->schema->axes;
    return add_motion(d, tl_motion_read_steady(d->reader, axes, &base->motion, age), age);
}

static void begin_slot(decoder *d, uint32_t page, uint64_t bit) {
    uint32_t slot = page * TL_PAGE_SLOTS + (uint32_t)bit;
    d->copy = &d->replica->copies.items[slot];
    d->tiding = (tl_tiding){.what = TL_CHANGED, .slot = slot};
}

// There is room for the tiding. Returns the slot's bit if it is left moving.
static uint64_t end_slot(decoder *d) {
    tl_change change = d->tiding.change;
    if (d->tiding.what != TL_CHANGED || tl_change_is_news(change)) {
        d->replica->tidings.items[d->replica->tidings.count++] = d->tiding;
    }
    const tl_received *newest = tl_timeline_newest(&d->copy->motion);
    bool moving = d->tiding.what != TL_DEPARTED && tl_motion_is_moving(&newest->motion);
    return moving ? TL_BIT(d->tiding.slot % TL_PAGE_SLOTS) : 0;
}

// ---- Sections

// Finds the roster that a packet left, and forgets those that the server can no longer name.
static tl_roster take_roster(const decoder *d, tl_rosters *rosters, uint64_t basis) {
    tl_roster found = {0};
    size_t kept = 0;
    for (size_t i = 0; i < rosters->count; i++) {
        tl_roster roster = rosters->items[i];
        if (roster.packet >= basis && roster.tick >= ticks_ago(d, TL_MOTION_MAX_AGE)) {
            rosters->items[kept++] = roster;
            found = roster.packet == basis ? roster : found;
        }
    }
    rosters->count = kept;
    return found;
}

// Adds to `moving` the slots that it leaves so.
static tl_status read_roster(decoder *d, uint32_t page, uint64_t slots, int age, uint64_t *moving) {
    for (;; slots &= slots - 1) {
        uint64_t done =
            age == 1 ? tl_replica_read_ordinary(d->replica, d->reader, d->header->tick, page, slots)
                     : 0;
        *moving |= done;
        slots &= ~done;
        if (slots == 0) {
            return TL_OK;
        }
        begin_slot(d, page, (uint64_t)__builtin_ctzll(slots));
        TL_TRY(read_steady(d, age));
        *moving |= end_slot(d);
    }
}

static tl_status read_section(decoder *d, uint32_t page, uint64_t basis) {
    tl_replica *replica = d->replica;
    const tl_allocator *allocator = &replica->pool.allocator;
    if (!tl_replica_reach(replica, page * TL_PAGE_SLOTS) ||
        !TL_RESERVE(allocator, &replica->tidings, replica->tidings.count + TL_PAGE_SLOTS)) {
        return TL_OUT_OF_MEMORY(d->error);
    }
    tl_rosters *rosters = &replica->rosters.items[page];
    if (rosters->count > 0 && rosters->items[rosters->count - 1].packet == d->header->number) {
        return malformed(d, "a page is told twice in one packet");
    }
    tl_roster roster = take_roster(d, rosters, basis);
    tl_roster next = {d->header->number, d->header->tick, 0};
    uint64_t exceptions = tl_read_exceptions(d->reader);
    TL_EACH_BIT (bit, exceptions) {
        tl_op op = tl_read_op(d->reader);
        begin_slot(d, page, bit);
        if (op == TL_OP_LEAVE) {
            d->tiding.what = TL_DEPARTED;
        } else if (op != TL_OP_SKIP) {
            TL_TRY(read_entity(d, op));
        }
        next.slots |= op != TL_OP_SKIP ? end_slot(d) : 0;
    }
    int age = (int)(d->header->tick - roster.tick);
    TL_TRY(read_roster(d, page, roster.slots & ~exceptions, age, &next.slots));
    return TL_PUSH(allocator, rosters, next) ? TL_OK : TL_OUT_OF_MEMORY(d->error);
}

tl_status tl_replica_read(tl_replica *replica, tl_reader *reader, const tl_header *header,
                          tl_trailer *trailer, tl_error *error) {
    decoder d = {.replica = replica, .reader = reader, .header = header, .error = error};
    tl_sections sections = {.settled = header->settled, .basis = header->settled};
    replica->tidings.count = 0;
    for (;;) {
        uint32_t page = 0;
        uint64_t number = 0;
        tl_lead lead = tl_read_lead(reader, &sections, &page, &number);
        if (lead != TL_LEAD_END && replica->schema == NULL) {
            return malformed(&d, "it comes before the schema");
        }
        if (lead != TL_LEAD_SECTION) {
            *trailer = lead == TL_LEAD_TRAILER ? tl_read_trailer(reader) : (tl_trailer){0};
            return reader->failed ? malformed(&d, "it is cut short or damaged") : TL_OK;
        }
        TL_TRY(read_section(&d, page, number));
    }
}

tl_status tl_replica_read_freight(tl_replica *replica, tl_reader *reader, tl_error *error) {
    tl_header header = {.tick = tl_read_count(reader, UINT64_MAX)};
    decoder d = {.replica = replica, .reader = reader, .header = &header, .error = error};
    uint32_t slot = tl_read_slot(reader);
    tl_op op = tl_read_op(reader);
    if (!tl_expect(reader, slot != TL_NO_SLOT && op != TL_OP_LEAVE && op != TL_OP_SKIP)) {
        return malformed(&d, "freight is damaged");
    }
    if (!tl_replica_reach(replica, slot) ||
        !TL_RESERVE(&replica->pool.allocator, &replica->tidings, replica->tidings.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    begin_slot(&d, slot / TL_PAGE_SLOTS, slot % TL_PAGE_SLOTS);
    TL_TRY(read_entity(&d, op));
    (void)end_slot(&d);
    return tl_expect_end(reader) ? TL_OK : malformed(&d, "freight is damaged");
}
