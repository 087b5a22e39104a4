#include "world/data_wire.h"

#include "world/world.h"

static void save_datum(const tl_world *world, tl_datum datum, tl_writer *writer) {
    tl_write(writer, datum.tag, 8);
    switch (datum.tag) {
    case TL_DATUM_TEXT:
        tl_write(writer, datum.count, 32);
        tl_write_bits(writer, (const uint8_t *)datum.text, 8 * (size_t)datum.count);
        break;
    case TL_DATUM_BOOL:
        tl_write(writer, datum.truth, 8);
        break;
    case TL_DATUM_TABLE:
        tl_save_table(world, datum.table, writer);
        break;
    default:
        tl_write_64(writer, (uint64_t)datum.integer); // the bits, whichever member has them
    }
}

static void save_pairs(const tl_world *world, const tl_entry *tree, tl_writer *writer) {
    if (tree != NULL) {
        save_pairs(world, tree->below[0], writer);
        save_datum(world, tree->key, writer);
        save_datum(world, tree->value, writer);
        save_pairs(world, tree->below[1], writer);
    }
}

void tl_save_table(const tl_world *world, tl_data table, tl_writer *writer) {
    save_pairs(world, table != 0 ? world->data.tables.items[(uint32_t)table].entries : NULL,
               writer);
    tl_write(writer, TL_DATUM_NONE, 8);
}

// A table comes as an empty one, whose pairs follow.
static tl_datum load_datum(tl_reader *reader) {
    uint64_t tag = tl_read(reader, 8);
    if (!tl_expect(reader, tag <= TL_DATUM_TABLE) || tag == TL_DATUM_NONE) {
        return tl_datum_none();
    }
    if (tag == TL_DATUM_TABLE) {
        return tl_datum_pairs(NULL, 0);
    }
    if (tag == TL_DATUM_BOOL) {
        return tl_datum_bool(tl_read(reader, 8) != 0);
    }
    if (tag != TL_DATUM_TEXT) {
        return (tl_datum){(tl_datum_tag)tag, .integer = (int64_t)tl_read_64(reader)};
    }
    tl_bytes text = tl_read_in_place(reader, (size_t)tl_read(reader, 32));
    return tl_datum_text_sized((const char *)text.data, text.size);
}

// Setting refuses tables that nest too deep, and so ends the recursion.
tl_status tl_load_table(tl_world *world, tl_data table, tl_reader *reader, tl_error *error) {
    for (tl_datum key; (key = load_datum(reader)).tag != TL_DATUM_NONE;) {
        tl_datum value = load_datum(reader);
        TL_TRY(tl_data_set(world, table, key, value, error));
        if (value.tag == TL_DATUM_PAIRS) {
            TL_TRY(tl_load_table(world, tl_data_get(world, table, key).table, reader, error));
        }
    }
    return TL_OK;
}
