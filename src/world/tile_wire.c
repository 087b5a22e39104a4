// Tile grids, and edits to them, as clients are sent them:
//
//   grid    2 × (corner  tiles across)  size  legend  palette  flag "runs"  the tiles, row by row
//   legend  how many types are not plain floor,  each one's byte, flags and cost
//   palette how many different tiles there are,  each one's byte
//   tiles   each one's place in the palette, in as few bits as the last place needs;
//           with runs, that is followed by how many more there are of the same
//   edits   how many,  for each the tiles skipped and its byte
#include "world/tiles.h"

#include "base/error.h"

typedef struct palette {
    uint8_t tiles[TL_TILE_TYPES];
    uint8_t places[TL_TILE_TYPES]; // by tile; only for writing
    size_t count;
} palette;

static int place_bits(const palette *used) {
    return tl_bit_width(used->count - 1);
}

// ---- Writing

static bool is_plain(tl_tile_type type) {
    return !type.solid && !type.opaque && type.cost == 1;
}

static void write_legend(tl_writer *writer, const tl_tile_grid *grid) {
    uint64_t count = 0;
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        count += !is_plain(grid->types[tile]);
    }
    tl_write_count(writer, count);
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        tl_tile_type type = grid->types[tile];
        if (!is_plain(type)) {
            tl_write(writer, type.tile, 8);
            tl_write_flag(writer, type.solid);
            tl_write_flag(writer, type.opaque);
            tl_write_count(writer, type.cost - 1U);
        }
    }
}

static palette write_palette(tl_writer *writer, const tl_tile_grid *grid) {
    bool occurs[TL_TILE_TYPES] = {false};
    for (size_t i = 0, count = tl_tiles_count(grid); i < count; i++) {
        occurs[grid->tiles[i]] = true;
    }
    palette used = {0};
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        if (occurs[tile]) {
            used.places[tile] = (uint8_t)used.count;
            used.tiles[used.count++] = (uint8_t)tile;
        }
    }
    tl_write_count(writer, used.count - 1);
    tl_write_bits(writer, used.tiles, 8 * used.count);
    return used;
}

static void write_tiles(tl_writer *writer, const tl_tile_grid *grid, const palette *used,
                        bool runs) {
    tl_write_flag(writer, runs);
    for (size_t at = 0, count = tl_tiles_count(grid); at < count;) {
        size_t first = at++;
        tl_write(writer, used->places[grid->tiles[first]], place_bits(used));
        while (runs && at < count && grid->tiles[at] == grid->tiles[first]) {
            at++;
        }
        if (runs) {
            tl_write_count(writer, at - first - 1);
        }
    }
}

// Runs are given up if they prove longer, so a tile never takes more than a byte.
void tl_tiles_write_grid(tl_writer *writer, const tl_tile_grid *grid) {
    for (int axis = 0; axis < 2; axis++) {
        tl_write_count(writer, tl_zigzag(grid->corner.at[axis]));
        tl_write_count(writer, (uint64_t)grid->across.at[axis] - 1);
    }
    tl_write_count(writer, (uint64_t)grid->size - 1);
    write_legend(writer, grid);
    palette used = write_palette(writer, grid);
    size_t start = writer->bits;
    write_tiles(writer, grid, &used, true);
    if (!writer->failed &&
        writer->bits - start > 1 + tl_tiles_count(grid) * (size_t)place_bits(&used)) {
        tl_writer_rewind(writer, start);
        write_tiles(writer, grid, &used, false);
    }
}

void tl_tiles_write_edits(tl_writer *writer, const tl_tile_grid *grid, const uint64_t *changes,
                          size_t count) {
    tl_write_count(writer, count);
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)changes[i];
        tl_write_count(writer, index - next);
        tl_write(writer, grid->tiles[index], 8);
        next = index + 1;
    }
}

// ---- Reading

static int read_legend(tl_reader *reader, tl_tile_type legend[TL_TILE_TYPES]) {
    int count = (int)tl_read_count(reader, TL_TILE_TYPES);
    for (int i = 0; i < count; i++) {
        legend[i].tile = (uint8_t)tl_read(reader, 8);
        legend[i].solid = tl_read_flag(reader);
        legend[i].opaque = tl_read_flag(reader);
        legend[i].cost = (uint8_t)(tl_read_count(reader, TL_DEAREST_TILE - 1) + 1);
    }
    return count;
}

static void read_tiles(tl_reader *reader, uint8_t *tiles, size_t count) {
    palette used = {.count = (size_t)tl_read_count(reader, TL_TILE_TYPES - 1) + 1};
    tl_read_bytes(reader, used.tiles, used.count);
    bool runs = tl_read_flag(reader);
    for (size_t at = 0; at < count;) {
        uint64_t place = tl_read(reader, place_bits(&used));
        size_t run = runs ? (size_t)tl_read_count(reader, count - at - 1) + 1 : 1;
        if (!tl_expect(reader, place < used.count)) {
            return;
        }
        memset(tiles + at, used.tiles[place], run);
        at += run;
    }
}

static double read_corner(tl_reader *reader, tl_scale scale) {
    return tl_dequantise(scale, tl_unzigzag(tl_read_count(reader, UINT32_MAX)));
}

tl_status tl_tiles_read_grid(tl_reader *reader, tl_world *world, tl_plane plane, tl_error *error) {
    tl_scale scale = world->schema->scale;
    tl_tile_type legend[TL_TILE_TYPES];
    tl_tiles_options options = {.legend = legend};
    options.x = read_corner(reader, scale);
    int columns = (int)tl_read_count(reader, TL_MAX_TILES_ACROSS - 1) + 1;
    options.y = read_corner(reader, scale);
    int rows = (int)tl_read_count(reader, TL_MAX_TILES_ACROSS - 1) + 1;
    options.size = tl_dequantise(scale, (int64_t)tl_read_count(reader, TL_MAX_COORDINATE) + 1);
    options.legend_count = read_legend(reader, legend);
    if (!tl_expect(reader, columns * rows <= TL_MAX_SHARED_TILES)) {
        return TL_OK;
    }
    TL_TRY(tl_tiles_create(world, plane, columns, rows, NULL, &options, error));
    tl_tile_grid *grid = tl_tiles_grid_of(world, plane);
    read_tiles(reader, grid->tiles, tl_tiles_count(grid));
    return TL_OK;
}

tl_status tl_tiles_read_edits(tl_reader *reader, tl_world *world, tl_plane plane, tl_error *error) {
    const tl_tile_grid *grid = NULL;
    TL_TRY(tl_tiles_require(world, plane, &grid, error));
    size_t count = tl_tiles_count(grid);
    size_t columns = (size_t)grid->across.at[0];
    size_t next = 0;
    for (uint64_t left = tl_read_count(reader, count); left > 0; left--) {
        size_t index = next + (size_t)tl_read_count(reader, count);
        uint8_t tile = (uint8_t)tl_read(reader, 8);
        if (!tl_expect(reader, index < count)) {
            break;
        }
        TL_TRY(tl_tiles_set(world, plane, (int)(index % columns), (int)(index / columns), tile,
                            error));
        next = index + 1;
    }
    return TL_OK;
}
