// Plain data in a snapshot: each holder's table, with the tables within it. It is all in whole
// bytes.
#include "store/parts.h"
#include "world/showing.h"

enum {
    END_OF_HOLDERS = TL_HELD_BY_REQUEST // whose tables are saved with them
};

// Between rules, every table that is no entry's belongs to a holder.
void tl_save_data(const tl_world *world, tl_writer *writer) {
    tl_write_padding(writer);
    for (size_t i = 0; i < world->data.tables.count; i++) {
        const tl_data_table *table = &world->data.tables.items[i];
        if (table->place == NULL && table->entries != NULL &&
            (int)table->holder.tag < END_OF_HOLDERS) {
            tl_write(writer, table->holder.tag, 8);
            tl_write_64(writer, table->holder.id);
            tl_save_table(world, tl_data_find(world, table->holder), writer);
        }
    }
    tl_write(writer, END_OF_HOLDERS, 8);
}

tl_status tl_load_data(tl_world *world, tl_reader *reader, tl_error *error) {
    tl_read_padding(reader);
    for (uint64_t tag = tl_read(reader, 8); tag < END_OF_HOLDERS && !reader->failed;
         tag = tl_read(reader, 8)) {
        tl_data table =
            tl_data_of(world, (tl_holder){(tl_holder_tag)tag, tl_read_64(reader)}, error);
        TL_TRY(table != 0 ? tl_load_table(world, table, reader, error) : TL_NO_MEMORY);
    }
    tl_expect(reader, tl_showings_are_sound(world));
    return TL_OK;
}
