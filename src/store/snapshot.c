// A snapshot as a whole, and its smaller parts: planes, tile grids, timers and native systems.
#include "store/snapshot.h"

#include "base/hash.h"
#include "store/parts.h"
#include "world/tiles.h"

enum {
    SMALL_WORLD = 20000,   // things: entities, timers, accounts and values of data
    BYTES_PER_THING = 256, // of tiles, strings and lists, which cost about as much
    SCENE_MARK = 2,        // a byte, by which this part is told from that of the outside
};

bool tl_world_is_small(const tl_world *world) {
    size_t bytes = world->pool.lent + world->cast.weight;
    for (size_t i = 0; world->tiling != NULL && i < world->tiling->grids.count; i++) {
        const tl_tile_grid *grid = world->tiling->grids.items[i];
        bytes += grid != NULL ? (size_t)(grid->across.at[0] * grid->across.at[1]) : 0;
    }
    return world->record_of.count + world->timers.heap.count + world->accounts.count +
               tl_scene_weigh(world) + tl_systems_weigh(&world->systems) +
               world->data.weight / TL_DATA_VALUE_WEIGHT + bytes / BYTES_PER_THING <=
           SMALL_WORLD;
}

// ---- Planes and their tiles

static void save_grid(const tl_tile_grid *grid, tl_writer *writer) {
    for (int axis = 0; axis < 2; axis++) {
        tl_write_signed(writer, grid->corner.at[axis]);
        tl_write_count(writer, (uint64_t)grid->across.at[axis]);
    }
    tl_write_count(writer, (uint64_t)grid->size);
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        tl_write_flag(writer, grid->types[tile].solid);
        tl_write_flag(writer, grid->types[tile].opaque);
        tl_write(writer, grid->types[tile].cost, 8);
    }
    tl_write_padding(writer);
    tl_write_bits(writer, grid->tiles, 8 * (size_t)(grid->across.at[0] * grid->across.at[1]));
}

static tl_status load_grid(tl_world *world, tl_plane plane, tl_reader *reader, tl_error *error) {
    tl_scale scale = world->schema->scale;
    tl_tile_type legend[TL_TILE_TYPES];
    tl_tiles_options options = {.legend = legend, .legend_count = TL_TILE_TYPES};
    options.x = tl_dequantise(scale, tl_read_signed(reader, TL_MAX_COORDINATE));
    size_t columns = (size_t)tl_read_count(reader, TL_MAX_TILES_ACROSS);
    options.y = tl_dequantise(scale, tl_read_signed(reader, TL_MAX_COORDINATE));
    size_t rows = (size_t)tl_read_count(reader, TL_MAX_TILES_ACROSS);
    options.size = tl_dequantise(scale, (int64_t)tl_read_count(reader, TL_MAX_COORDINATE));
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        legend[tile].tile = (uint8_t)tile;
        legend[tile].solid = tl_read_flag(reader);
        legend[tile].opaque = tl_read_flag(reader);
        legend[tile].cost = (uint8_t)tl_read(reader, 8);
    }
    const uint8_t *tiles = tl_read_in_place(reader, columns * rows).data;
    return reader->failed
               ? TL_OK
               : tl_tiles_create(world, plane, (int)columns, (int)rows, tiles, &options, error);
}

static void save_planes(const tl_world *world, tl_writer *writer) {
    tl_write_count(writer, world->planes.count);
    for (tl_plane plane = 0; plane < world->planes.count; plane++) {
        const tl_tile_grid *grid = NULL;
        tl_write_text(writer, world->planes.items[plane].text);
        if (tl_write_flag(writer, tl_tiles_require(world, plane, &grid, NULL) == TL_OK)) {
            save_grid(grid, writer);
        }
    }
}

static tl_status load_planes(tl_world *world, tl_reader *reader, tl_error *error) {
    uint64_t count = tl_read_count(reader, TL_MAX_PLANES);
    for (tl_plane expected = 0; expected < count && !reader->failed; expected++) {
        char name[TL_MAX_NAME + 1];
        tl_plane plane = 0;
        tl_read_text(reader, name, TL_MAX_NAME);
        TL_TRY(tl_world_plane(world, name, &plane, error));
        if (tl_expect(reader, plane == expected) && tl_read_flag(reader)) {
            TL_TRY(load_grid(world, plane, reader, error));
        }
    }
    return TL_OK;
}

// ---- Timers

static void save_timers(const tl_world *world, tl_writer *writer) {
    tl_write_count(writer, world->timers.last);
    tl_write_count(writer, world->timers.heap.count);
    for (size_t i = 0; i < world->timers.heap.count; i++) {
        tl_timer_call timer = tl_timers_at(world, i);
        tl_write_text(writer, timer.name);
        tl_write_count(writer, timer.timer);
        tl_write_count(writer, timer.entity);
        tl_write_count(writer, tl_timer_due(world, timer.timer) - world->tick);
        tl_write_count(writer, tl_timers_describe(world, timer.timer).period);
        tl_write_padding(writer);
    }
}

static tl_status load_timers(tl_world *world, tl_reader *reader, tl_error *error) {
    tl_timer last = tl_read_count(reader, UINT64_MAX - 1);
    for (uint64_t left = tl_read_count(reader, TL_MAX_TIMERS); left > 0; left--) {
        char name[TL_MAX_NAME + 1];
        tl_read_text(reader, name, TL_MAX_NAME);
        tl_timer id = tl_read_count(reader, UINT64_MAX - 1);
        tl_timer_options options = {.name = name, .entity = tl_read_count(reader, UINT64_MAX)};
        options.delay = (uint32_t)tl_read_count(reader, UINT32_MAX);
        options.period = (uint32_t)tl_read_count(reader, UINT32_MAX);
        tl_read_padding(reader);
        if (!tl_expect(reader, tl_id_is_given(id, last) && tl_timer_due(world, id) == 0)) {
            break;
        }
        world->timers.last = id - 1;
        if (tl_timer_start(world, &options, error) == 0) {
            return error->status;
        }
    }
    world->timers.last = last;
    return TL_OK;
}

// ---- Native systems

static void save_systems(const tl_world *world, tl_writer *writer) {
    for (int i = 0; i < world->systems.count; i++) {
        tl_write_text(writer, world->systems.items[i].name);
        tl_write_padding(writer);
        tl_system_write(&world->systems.items[i], writer);
    }
}

static tl_status load_systems(tl_world *world, tl_reader *reader, tl_error *error) {
    for (int i = 0; i < world->systems.count && !reader->failed; i++) {
        const tl_system *system = &world->systems.items[i];
        char name[TL_MAX_NAME + 1] = "";
        if (!tl_reader_is_at_end(reader)) {
            tl_read_text(reader, name, TL_MAX_NAME);
            tl_read_padding(reader);
        }
        if (strcmp(name, system->name) != 0) {
            return TL_FAIL(error, TL_MALFORMED, "it lacks the system \"%s\"", system->name);
        }
        TL_TRY(tl_system_read(system, reader, error));
    }
    return TL_OK;
}

// ---- The scene, which a main that has been alone leaves out

static void save_scene(const tl_world *world, tl_writer *writer) {
    if (tl_scene_has_state(world)) {
        tl_write(writer, SCENE_MARK, 8);
        tl_scene_save(world, writer);
    }
}

static tl_status load_scene(tl_world *world, tl_reader *reader, tl_error *error) {
    if (tl_low_bits(tl_peek(reader), 8) != SCENE_MARK) {
        return TL_OK;
    }
    tl_read(reader, 8);
    return tl_scene_load(world, reader, error);
}

// ---- The whole

static uint64_t hash_format(uint64_t hash, const tl_format *format) {
    if (format == NULL) {
        return hash;
    }
    uint64_t words[] = {format->type.tag, format->type.limit, (uint64_t)format->lowest,
                        format->top};
    hash = tl_hash_bytes(hash, words, sizeof words);
    return hash_format(hash_format(hash, format->key), format->item);
}

// Of all that decides how entities and commands are laid out.
static uint64_t hash_schema(const tl_schema *schema) {
    uint64_t hash = 0;
    for (int category = TL_KIND; category <= TL_COMMAND; category++) {
        for (size_t i = 0; i < schema->plans[category].count; i++) {
            const tl_plan *plan = schema->plans[category].items[i];
            hash = tl_hash_bytes(hash, plan->shape.name, strlen(plan->shape.name));
            for (int field = 0; field < plan->shape.field_count; field++) {
                const char *name = plan->shape.fields[field].name;
                hash = tl_hash_bytes(hash, name, strlen(name));
                hash = hash_format(hash, plan->columns[field].format);
            }
        }
    }
    return hash;
}

// Checksums guard the bytes. This guards against their being misread, for which a sample will do.
static uint64_t hash_of(const tl_world *world, bool whole) {
    return whole ? tl_world_hash(world) : tl_world_sample(world);
}

tl_status tl_snapshot_write(const tl_world *world, tl_writer *snapshot, tl_error *error) {
    tl_writer_clear(snapshot);
    tl_write_64(snapshot, hash_schema(world->schema));
    bool whole = tl_world_is_small(world);
    tl_write(snapshot, whole, 8);
    tl_write_64(snapshot, hash_of(world, whole));
    tl_write_64(snapshot, world->tick);
    tl_write_64(snapshot, world->random.state);
    save_planes(world, snapshot);
    tl_save_players(world, snapshot);
    tl_save_entities(world, snapshot);
    save_timers(world, snapshot);
    tl_save_data(world, snapshot);
    save_systems(world, snapshot);
    save_scene(world, snapshot);
    tl_save_outside(world, snapshot);
    return snapshot->failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

static tl_status load(tl_world *world, tl_reader *reader, tl_error *error) {
    if (tl_read_64(reader) != hash_schema(world->schema) && !reader->failed) {
        return TL_FAIL(error, TL_MALFORMED, "its scripts now declare other kinds or commands");
    }
    bool whole = tl_read(reader, 8) != 0;
    uint64_t hash = tl_read_64(reader);
    world->tick = tl_read_64(reader);
    world->random.state = tl_read_64(reader);
    tl_expect(reader, world->tick <= INT64_MAX);
    TL_TRY(load_planes(world, reader, error));
    TL_TRY(tl_load_players(world, reader, error));
    TL_TRY(tl_load_entities(world, reader, error));
    TL_TRY(load_timers(world, reader, error));
    TL_TRY(tl_load_data(world, reader, error));
    TL_TRY(load_systems(world, reader, error));
    TL_TRY(load_scene(world, reader, error));
    TL_TRY(tl_load_outside(world, reader, error));
    tl_world_clear_changes(world);
    if (tl_expect_end(reader) && hash_of(world, whole) != hash) {
        return TL_FAIL(error, TL_MALFORMED, "it does not give the world that was saved");
    }
    return TL_OK;
}

tl_status tl_snapshot_read(tl_world *world, tl_bytes snapshot, tl_error *error) {
    tl_reader reader = {.bytes = snapshot};
    tl_error cause;
    tl_status status = load(world, &reader, &cause);
    if (status == TL_NO_MEMORY) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (status != TL_OK || reader.failed) {
        return TL_FAIL(error, TL_MALFORMED, "the snapshot cannot be read: %s",
                       reader.failed ? "it is cut short or damaged" : cause.message);
    }
    return TL_OK;
}
