// A factory's saved stream, as if its snapshot's checksums were forged.
//
// Any factory that comes of one can be watched, run, taken apart and saved again.
#include "script.h"

#include "items/works.h"
#include "world/world.h"

enum {
    STREAM,
    OPS,
};

static void write_stream(const test_works *works, tl_writer *writer) {
    tl_system_write(&works->world->systems.items[0], writer);
}

static tl_status read_stream(const test_works *works, tl_bytes stream, tl_error *error) {
    return tl_system_read(&works->world->systems.items[0], &(tl_reader){.bytes = stream}, error);
}

// Its entities are not in the stream, and values may be beyond what they can show.
static void play(test_works *works, int ticks) {
    for (; ticks > 0; ticks--) {
        tl_error error;
        (void)succeeded(tl_world_step(works->world, &error), &error);
    }
}

static void exercise(test_works *works) {
    assert_ok(tl_player_look_from(works->world, tl_player_join(works->world, "Ann", NULL), 0, 0, 0,
                                  &error));
    play(works, 40);
    tl_structure *next = tl_factory_next(works->factory, NULL);
    for (int i = 0; next != NULL; i++) {
        tl_structure *doomed = next;
        next = tl_factory_next(works->factory, next);
        if (i % 3 == 0) {
            assert_ok(tl_structure_remove(doomed, &(tl_stock){0}, &error));
        }
    }
    play(works, 10);

    tl_writer stream = {.allocator = &(tl_allocator){0}};
    write_stream(works, &stream);
    test_works *copy = works_open();
    assert_ok(read_stream(copy, tl_writer_bytes(&stream), &error));
    works_close(copy);
    tl_writer_free(&stream);
}

void fuzz_run(tl_bytes input) {
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        test_works *works = works_open();
        tl_error error;
        if (succeeded(read_stream(works, next.bytes, &error), &error)) {
            exercise(works);
        }
        works_close(works);
    }
}

void fuzz_make_seeds(void) {
    static const char *const layouts[] = {
        "+>1>t>....T>s>1>->\n..............1>1v\n",
        "+>3>3v\n..q^3<\n..c^f^\n",
        "1>1v\n1^1<\na^\n+^\n",
        "D>....1>f>F^..a>A^\n",
    };
    for (size_t i = 0; i < 2 * TL_COUNT_OF(layouts); i++) {
        test_works *works = works_open();
        works_draw(works, -3, -1, layouts[i / 2]);
        works_run(works, i % 2 == 0 ? 300 : 0);
        tl_writer stream = {.allocator = &(tl_allocator){0}};
        write_stream(works, &stream);
        script made = {0};
        script_add(&made, STREAM, stream.data, tl_writer_bytes(&stream).size);
        fuzz_save_seed(&made);
        tl_writer_free(&stream);
        works_close(works);
    }
}
