#include "wire/delta.h"

#include "base/error.h"

enum {
    WHOLE = 3 // the selector of a value that is written as it is
};

static bool has_selector(tl_lane lane) {
    return lane.subtractive && lane.width >= TL_DELTA_MIN_WIDTH;
}

int tl_delta_selector_width(tl_lane lane, int selector) {
    if (!has_selector(lane) || selector < 0 || selector > WHOLE) {
        return 0;
    }
    if (selector == WHOLE) {
        return lane.width;
    }
    return 4 << selector < lane.width ? 4 << selector : 0;
}

size_t tl_layout_bits(tl_layout layout) {
    size_t bits = 0;
    for (size_t i = 0; i < layout.count; i++) {
        bits += layout.lanes[i].width;
    }
    return bits;
}

size_t tl_delta_bound(tl_layout layout) {
    size_t bits = layout.count + tl_layout_bits(layout);
    for (size_t i = 0; i < layout.count; i++) {
        bits += has_selector(layout.lanes[i]) ? TL_DELTA_SELECTOR_BITS : 0;
    }
    return bits;
}

static void write_lane(tl_writer *delta, tl_lane lane, uint64_t before, uint64_t after) {
    if (has_selector(lane)) {
        uint64_t difference = tl_zigzag((int64_t)after - (int64_t)before);
        for (int selector = 0; selector < WHOLE; selector++) {
            int width = tl_delta_selector_width(lane, selector);
            if (difference >> width == 0) {
                tl_write(delta, (uint64_t)selector, TL_DELTA_SELECTOR_BITS);
                tl_write(delta, difference, width);
                return;
            }
        }
        tl_write(delta, WHOLE, TL_DELTA_SELECTOR_BITS);
    }
    tl_write(delta, after, lane.width);
}

static uint64_t read_lane(tl_reader *delta, tl_lane lane, uint64_t before) {
    int selector = has_selector(lane) ? (int)tl_read(delta, TL_DELTA_SELECTOR_BITS) : WHOLE;
    if (selector == WHOLE) {
        return tl_read(delta, lane.width);
    }
    int width = tl_delta_selector_width(lane, selector);
    uint64_t after = before + (uint64_t)tl_unzigzag(tl_read(delta, width));
    return tl_expect(delta, width > 0 && after >> lane.width == 0) ? after : 0;
}

void tl_delta_write(tl_writer *delta, tl_layout layout, tl_bytes old_value, tl_bytes new_value,
                    uint8_t *lane_bits) {
    tl_reader olds = {.bytes = old_value};
    tl_reader news = {.bytes = new_value};
    for (size_t i = 0; i < layout.count; i++) {
        int width = layout.lanes[i].width;
        tl_write_flag(delta, tl_read(&olds, width) != tl_read(&news, width));
    }
    olds.bits = 0;
    news.bits = 0;
    for (size_t i = 0; i < layout.count; i++) {
        uint64_t before = tl_read(&olds, layout.lanes[i].width);
        uint64_t after = tl_read(&news, layout.lanes[i].width);
        size_t start = delta->bits;
        if (after != before) {
            write_lane(delta, layout.lanes[i], before, after);
        }
        if (lane_bits != NULL) {
            lane_bits[i] = (uint8_t)(1 + delta->bits - start);
        }
    }
}

void tl_delta_read(tl_reader *delta, tl_layout layout, tl_bytes old_value, tl_writer *new_value) {
    tl_reader olds = {.bytes = old_value};
    tl_reader mask = *delta;
    if (tl_expect(delta, layout.count <= tl_reader_left(delta))) {
        delta->bits += layout.count;
    }
    for (size_t i = 0; i < layout.count; i++) {
        uint64_t value = tl_read(&olds, layout.lanes[i].width);
        if (tl_read_flag(&mask)) {
            value = read_lane(delta, layout.lanes[i], value);
        }
        tl_write(new_value, value, layout.lanes[i].width);
    }
}

// Checks the layout, and that a value of this size can hold it.
static tl_status check(tl_layout layout, size_t value_size, tl_error *error) {
    for (size_t i = 0; i < layout.count; i++) {
        if (layout.lanes[i].width < 1 || layout.lanes[i].width > 32) {
            return TL_FAIL(error, TL_INVALID, "lane %zu is %d bits wide, not 1 to 32", i,
                           layout.lanes[i].width);
        }
    }
    size_t needed = (tl_layout_bits(layout) + 7) / 8;
    if (value_size < needed) {
        return TL_FAIL(error, TL_MALFORMED, "a value has %zu bytes, and its layout needs %zu",
                       value_size, needed);
    }
    return TL_OK;
}

tl_status tl_delta_encode(tl_layout layout, tl_bytes old_value, tl_bytes new_value, uint8_t *delta,
                          size_t capacity, size_t *bits, uint8_t *lane_bits, tl_error *error) {
    TL_TRY(check(layout, TL_MIN(old_value.size, new_value.size), error));
    tl_writer writer = {.data = delta, .capacity = capacity};
    tl_delta_write(&writer, layout, old_value, new_value, lane_bits);
    if (writer.failed) {
        return TL_FAIL(error, TL_FULL, "the delta does not fit in %zu bytes", capacity);
    }
    *bits = writer.bits;
    return TL_OK;
}

tl_status tl_delta_decode(tl_layout layout, tl_bytes old_value, tl_bytes delta, uint8_t *new_value,
                          size_t capacity, size_t *bits, tl_error *error) {
    TL_TRY(check(layout, old_value.size, error));
    size_t needed = (tl_layout_bits(layout) + 7) / 8;
    if (capacity < needed) {
        return TL_FAIL(error, TL_FULL, "the new value needs %zu bytes, not %zu", needed, capacity);
    }
    tl_reader reader = {.bytes = delta};
    tl_writer writer = {.data = new_value, .capacity = needed};
    tl_delta_read(&reader, layout, old_value, &writer);
    if (reader.failed) {
        return TL_FAIL(error, TL_MALFORMED, "the delta is cut short, or does not fit its layout");
    }
    *bits = reader.bits;
    return TL_OK;
}
