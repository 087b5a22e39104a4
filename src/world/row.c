//   whole   each cell, in order
//   delta   the lanes, through the delta codec; then for each sequence: flag "changed" [edits]
#include "world/row.h"

#include "base/error.h"
#include "wire/delta.h"

enum {
    LANES_SIZE = TL_MAX_FIELDS * 4 + 8
};

static void release_first(tl_pool *pool, const tl_part *part, const tl_cell *row, int count) {
    for (int i = 0; i < count; i++) {
        tl_cell_release(pool, part->formats[i], row[i]);
    }
}

void tl_row_release(tl_pool *pool, const tl_part *part, const tl_cell *row) {
    release_first(pool, part, row, part->count);
}

tl_status tl_row_make(tl_pool *pool, const tl_plan *plan, const tl_value *values, tl_cell *row,
                      tl_error *error) {
    const tl_part *part = &plan->parts[TL_PART_MESSAGE];
    for (int i = 0; i < part->count; i++) {
        const tl_field *field = &plan->shape.fields[i];
        bool given = values != NULL && values[i].tag != TL_VALUE_NONE;
        tl_value value = given ? values[i] : field->initial;
        tl_status status = tl_cell_make(pool, part->formats[i], value, &row[i], error);
        if (status != TL_OK) {
            release_first(pool, part, row, i);
            tl_error_prefix(error, "%s.%s", plan->shape.name, field->name);
            return status;
        }
    }
    return TL_OK;
}

void tl_row_values(const tl_part *part, const tl_cell *row, tl_value *values) {
    for (int i = 0; i < part->count; i++) {
        values[i] = tl_cell_value(part->formats[i], row[i]);
    }
}

tl_cell *tl_row_copy(tl_pool *pool, const tl_part *part, const tl_cell *row) {
    tl_cell *copy = tl_pool_take(pool, (size_t)part->count * sizeof *copy);
    for (int i = 0; copy != NULL && i < part->count; i++) {
        copy[i] = tl_cell_retain(part->formats[i], row[i]);
    }
    return copy;
}

void tl_row_destroy(tl_pool *pool, const tl_part *part, tl_cell *copy) {
    if (copy != NULL) {
        tl_row_release(pool, part, copy);
        tl_pool_give(pool, copy, (size_t)part->count * sizeof *copy);
    }
}

uint64_t tl_row_differences(const tl_part *part, const tl_cell *a, const tl_cell *b) {
    uint64_t fields = 0;
    for (int i = 0; i < part->count; i++) {
        if (a == NULL || b == NULL ? a != b : !tl_cell_equal(part->formats[i], a[i], b[i])) {
            fields |= TL_BIT(part->fields[i]);
        }
    }
    return fields;
}

uint64_t tl_row_hash(const tl_part *part, const tl_cell *row) {
    uint64_t hash = 0;
    for (int i = 0; i < part->count; i++) {
        hash = tl_cell_hash(hash, part->formats[i], row[i]);
    }
    return hash;
}

void tl_row_write(tl_writer *writer, const tl_part *part, const tl_cell *row,
                  const tl_naming *naming) {
    for (int i = 0; i < part->count; i++) {
        tl_cell_write(writer, part->formats[i], row[i], naming);
    }
}

// Ends the reading of a row, of which `count` cells were started.
static tl_status finish(const tl_reader *reader, tl_pool *pool, const tl_part *part,
                        const tl_cell *row, int count, bool enough_memory, tl_error *error) {
    if (enough_memory && !reader->failed) {
        return TL_OK;
    }
    release_first(pool, part, row, count);
    if (!enough_memory) {
        return TL_OUT_OF_MEMORY(error);
    }
    return TL_FAIL(error, TL_MALFORMED, "a field is cut short, or is not as it was declared");
}

tl_status tl_row_read(tl_reader *reader, tl_pool *pool, const tl_part *part,
                      const tl_naming *naming, tl_cell *row, tl_error *error) {
    bool enough_memory = true;
    int count = 0;
    for (; enough_memory && count < part->count; count++) {
        enough_memory = tl_cell_read(reader, pool, part->formats[count], naming, &row[count]);
    }
    return finish(reader, pool, part, row, count, enough_memory, error);
}

static tl_bytes pack_lanes(const tl_part *part, const tl_cell *row, uint8_t packed[LANES_SIZE]) {
    tl_writer writer = {.data = packed, .capacity = LANES_SIZE};
    for (int i = 0; i < part->count; i++) {
        if (part->formats[i]->stride == 0) {
            tl_write(&writer, row[i].word, part->formats[i]->bits);
        }
    }
    return tl_writer_bytes(&writer);
}

void tl_row_write_delta(tl_writer *writer, const tl_part *part, const tl_cell *before,
                        const tl_cell *after, uint32_t *costs) {
    uint8_t old_lanes[LANES_SIZE] = {0};
    uint8_t new_lanes[LANES_SIZE] = {0};
    uint8_t lane_bits[TL_MAX_FIELDS] = {0};
    tl_delta_write(writer, part->lanes, pack_lanes(part, before, old_lanes),
                   pack_lanes(part, after, new_lanes), lane_bits);
    for (int i = 0, lane = 0; i < part->count; i++) {
        const tl_format *format = part->formats[i];
        size_t start = writer->bits;
        if (format->stride > 0 &&
            tl_write_flag(writer, !tl_cell_equal(format, before[i], after[i]))) {
            tl_edits_write(writer, format, before[i].blob, after[i].blob);
        }
        if (costs != NULL) {
            costs[i] = format->stride > 0 ? (uint32_t)(writer->bits - start) : lane_bits[lane++];
        }
    }
}

tl_status tl_row_read_delta(tl_reader *reader, tl_pool *pool, const tl_part *part,
                            const tl_cell *before, tl_cell *row, tl_error *error) {
    uint8_t old_lanes[LANES_SIZE] = {0};
    uint8_t new_lanes[LANES_SIZE] = {0};
    tl_writer decoded = {.data = new_lanes, .capacity = LANES_SIZE};
    tl_delta_read(reader, part->lanes, pack_lanes(part, before, old_lanes), &decoded);
    tl_reader lanes = {.bytes = tl_writer_bytes(&decoded)};
    bool enough_memory = true;
    int count = 0;
    for (; enough_memory && count < part->count; count++) {
        const tl_format *format = part->formats[count];
        if (format->stride == 0) {
            enough_memory = tl_cell_read(&lanes, pool, format, NULL, &row[count]);
        } else if (tl_read_flag(reader)) {
            enough_memory = tl_edits_read(reader, pool, format, before[count].blob, &row[count]);
        } else {
            row[count] = tl_cell_retain(format, before[count]);
        }
    }
    tl_expect(reader, !lanes.failed);
    return finish(reader, pool, part, row, count, enough_memory, error);
}
