#include "script/bundle.h"

#include "base/error.h"
#include "script/script.h"

#include <string.h>

// Text is followed by a zero byte, so that it can be used where it lies.
static void write_text(tl_writer *bundle, tl_bytes text) {
    tl_write(bundle, text.size, 32);
    tl_write_bits(bundle, text.data, 8 * text.size);
    tl_write(bundle, 0, 8);
}

static tl_bytes read_text(tl_reader *reader) {
    tl_bytes text = tl_read_in_place(reader, (size_t)tl_read(reader, 32));
    return tl_expect(reader, tl_read(reader, 8) == 0) ? text : tl_read_in_place(reader, 0);
}

void tl_bundle_begin(tl_game *game, const tl_game_options *options) {
    static const tl_allocator library = {0};
    game->bundle.allocator = &library;
    tl_write_64(&game->bundle, options->seed);
    tl_write(&game->bundle, options->budget, 32);
    tl_write(&game->bundle, options->megabytes, 32);
    tl_bundle_add(game, options->name, options->source);
}

void tl_bundle_add(tl_game *game, const char *path, tl_bytes source) {
    write_text(&game->bundle, (tl_bytes){(const uint8_t *)path, strlen(path)});
    write_text(&game->bundle, source);
}

tl_bytes tl_game_bundle(const tl_game *game) {
    return tl_writer_bytes(&game->bundle);
}

static void read_head(tl_reader *reader, tl_game_options *options) {
    options->seed = tl_read_64(reader);
    options->budget = (uint32_t)tl_read(reader, 32);
    options->megabytes = (uint32_t)tl_read(reader, 32);
    options->name = (const char *)read_text(reader).data;
    options->source = read_text(reader);
}

void tl_bundle_visit(tl_bytes bundle,
                     void (*visit)(void *context, const char *path, tl_bytes source),
                     void *context) {
    tl_reader reader = {.bytes = bundle};
    tl_game_options head = {0};
    read_head(&reader, &head);
    visit(context, NULL, head.source);
    while (tl_reader_left(&reader) > 0 && !reader.failed) {
        const char *path = (const char *)read_text(&reader).data;
        visit(context, path, read_text(&reader));
    }
}

static tl_status read_module(void *files, const char *path, tl_bytes *source, tl_error *error) {
    tl_reader reader = {.bytes = *(const tl_bytes *)files};
    read_head(&reader, &(tl_game_options){0});
    while (tl_reader_left(&reader) > 0) {
        const char *name = (const char *)read_text(&reader).data;
        *source = read_text(&reader);
        if (!reader.failed && strcmp(name, path) == 0) {
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_NOT_FOUND, "there is no file %s", path);
}

tl_status tl_bundle_open(const tl_bytes *bundle, tl_game_options *options, tl_error *error) {
    tl_reader reader = {.bytes = *bundle};
    read_head(&reader, options);
    options->read = read_module;
    options->files = (void *)bundle;
    return reader.failed ? TL_FAIL(error, TL_MALFORMED, "the saved scripts are damaged") : TL_OK;
}

tl_game_options tl_bundle_in_place_of(const tl_bytes *bundle, const tl_game_options *options) {
    tl_game_options mixed = *options;
    (void)tl_bundle_open(bundle, &mixed, NULL);
    mixed.budget = options->budget;
    mixed.megabytes = options->megabytes;
    return mixed;
}

bool tl_bundles_are_alike(tl_bytes a, tl_bytes b) {
    const size_t numbers = (64 + 32 + 32) / 8;
    return a.size == b.size && memcmp(a.data + numbers, b.data + numbers, a.size - numbers) == 0;
}
