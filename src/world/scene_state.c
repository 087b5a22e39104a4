// All that lasts of a scene: saving, loading and hashing it. docs/format.md has the layout.
#include "world/scene_parts.h"

#include "base/hash.h"

bool tl_scene_has_state(const tl_world *world) {
    return world->scene != NULL && (world->scene->uid != 0 || world->scene->counter != 0);
}

size_t tl_scene_weigh(const tl_world *world) {
    return world->scene != NULL ? world->scene->addresses.count : 0;
}

size_t tl_scene_count_letters(const tl_world *world) {
    return world->scene != NULL ? world->scene->letters : 0;
}

void tl_scene_destroy(tl_world *world) {
    tl_scene *scene = world->scene;
    for (size_t i = 0; i < scene->outboxes.count; i++) {
        const tl_outbox *outbox = &scene->outboxes.items[i];
        for (size_t letter = 0; letter < outbox->letters.count; letter++) {
            tl_blob_release(&world->pool, outbox->letters.items[letter].bytes);
        }
        tl_free(world->allocator, outbox->letters.items);
    }
    for (size_t i = 0; i < scene->inbox.count; i++) {
        tl_blob_release(&world->pool, scene->inbox.items[i].bytes);
    }
    for (size_t i = 0; i < scene->moves.count; i++) {
        tl_blob_release(&world->pool, scene->moves.items[i].bytes);
    }
    tl_table_free(&scene->address_of, world->allocator);
    tl_table_free(&scene->holdings.first_of, world->allocator);
    void *blocks[] = {scene->outboxes.items, scene->lines.items,          scene->inbox.items,
                      scene->moves.items,    scene->seats.items,          scene->addresses.items,
                      scene->receipts.items, scene->holdings.links.items, scene};
    for (size_t i = 0; i < TL_COUNT_OF(blocks); i++) {
        tl_free(world->allocator, blocks[i]);
    }
}

// ---- Saving and hashing, which go through the same things

typedef struct sink {
    tl_writer *writer; // or NULL
    uint64_t hash;
} sink;

static void put_word(sink *out, uint64_t word) {
    if (out->writer != NULL) {
        tl_write_64(out->writer, word);
    } else {
        out->hash = tl_hash_word(out->hash, word);
    }
}

static void put_bytes(sink *out, tl_bytes bytes) {
    if (out->writer != NULL) {
        tl_write_aligned(out->writer, bytes);
    } else {
        out->hash = tl_hash_bytes(out->hash, bytes.data, bytes.size);
    }
}

static void put_text(sink *out, const char *text) {
    if (out->writer != NULL) {
        tl_write_text(out->writer, text);
        tl_write_padding(out->writer);
    } else {
        out->hash = tl_hash_bytes(out->hash, text, strlen(text));
    }
}

static void put_words(sink *out, const uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put_word(out, words[i]);
    }
}

#define PUT_WORDS(out, ...) \
    put_words(out, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void put_head(sink *out, const tl_scene *scene) {
    put_text(out, scene->name.text);
    put_text(out, scene->type.name);
    PUT_WORDS(out, scene->uid, scene->counter, scene->idle, scene->evict_at, scene->closing,
              scene->closed, scene->by_client, scene->left_by_wish, scene->outboxes.count,
              scene->lines.count, scene->inbox.count, scene->addresses.count, scene->moves.count,
              scene->seats.count);
}

static void put_post(sink *out, const tl_scene *scene) {
    for (size_t i = 0; i < scene->outboxes.count; i++) {
        const tl_outbox *outbox = &scene->outboxes.items[i];
        put_text(out, outbox->to.text);
        PUT_WORDS(out, outbox->line, outbox->hang_up_at, outbox->must_hang_up,
                  outbox->letters.count);
        for (size_t letter = 0; letter < outbox->letters.count; letter++) {
            put_word(out, outbox->letters.items[letter].number);
            put_bytes(out, tl_blob_bytes(outbox->letters.items[letter].bytes));
        }
    }
    for (size_t i = 0; i < scene->lines.count; i++) {
        const tl_line *line = &scene->lines.items[i];
        PUT_WORDS(out, line->writer, line->id, line->had, line->heard, line->is_held);
    }
    for (size_t i = 0; i < scene->inbox.count; i++) {
        const tl_incoming *incoming = &scene->inbox.items[i];
        put_text(out, incoming->scene.text);
        put_word(out, incoming->bounced);
        put_text(out, incoming->reason);
        put_bytes(out, tl_blob_bytes(incoming->bytes));
    }
}

static void put_accounts(sink *out, const tl_scene *scene) {
    for (size_t i = 0; i < scene->addresses.count; i++) {
        const tl_address *address = &scene->addresses.items[i];
        PUT_WORDS(out, address->account, address->moves, address->rested_at);
        put_text(out, address->scene.text);
    }
    for (size_t i = 0; i < scene->moves.count; i++) {
        const tl_move *move = &scene->moves.items[i];
        PUT_WORDS(out, move->account, move->id, move->ticket, move->due, move->stage, move->cause,
                  move->passing, move->chooses);
        put_text(out, move->to.text);
        put_text(out, move->name);
        put_text(out, move->reason);
        put_bytes(out, tl_blob_bytes(move->bytes));
    }
    for (size_t i = 0; i < scene->seats.count; i++) {
        PUT_WORDS(out, scene->seats.items[i].account, scene->seats.items[i].ticket);
    }
}

static void put_scene(sink *out, const tl_scene *scene, bool whole) {
    put_head(out, scene);
    if (whole) {
        put_post(out, scene);
        put_accounts(out, scene);
    }
}

void tl_scene_save(const tl_world *world, tl_writer *writer) {
    put_scene(&(sink){writer, 0}, world->scene, true);
}

uint64_t tl_scene_hash(const tl_world *world, bool whole) {
    sink out = {0};
    if (tl_scene_has_state(world)) {
        put_scene(&out, world->scene, whole);
    }
    return out.hash;
}

// ---- Loading. Each of these is false when memory runs out.

static uint64_t read_word(tl_reader *reader, uint64_t most) {
    uint64_t word = tl_read_64(reader);
    return tl_expect(reader, word <= most) ? word : 0;
}

static void read_text(tl_reader *reader, char *text, size_t most) {
    tl_read_text(reader, text, most);
    tl_read_padding(reader);
}

static tl_scene_name read_name(tl_reader *reader) {
    tl_scene_name name = tl_read_scene_name(reader);
    tl_read_padding(reader);
    return name;
}

static tl_blob *read_blob(tl_world *world, tl_reader *reader, bool is_letter) {
    tl_bytes bytes = tl_read_aligned(reader);
    tl_missive letter;
    bool is_fit = tl_expect(reader, is_letter ? tl_missive_read(bytes, &letter)
                                              : bytes.size <= TL_MAX_BAGGAGE);
    return tl_blob_create(&world->pool, bytes.data, is_fit ? bytes.size : 0);
}

static bool load_outbox(tl_world *world, tl_reader *reader) {
    tl_scene *scene = world->scene;
    if (!TL_EXTEND(world->allocator, &scene->outboxes, scene->outboxes.count + 1)) {
        return false;
    }
    tl_outbox *outbox = &scene->outboxes.items[scene->outboxes.count - 1];
    outbox->to = read_name(reader);
    outbox->line = tl_read_64(reader);
    outbox->hang_up_at = tl_read_64(reader);
    outbox->must_hang_up = read_word(reader, 1) != 0;
    tl_expect(reader,
              outbox == scene->outboxes.items || strcmp(outbox[-1].to.text, outbox->to.text) < 0);
    uint64_t last = 0;
    for (uint64_t left = tl_read_64(reader); left > 0 && !reader->failed; left--) {
        tl_posted letter = {.number = read_word(reader, scene->counter)};
        if (!TL_RESERVE(world->allocator, &outbox->letters, outbox->letters.count + 1) ||
            (letter.bytes = read_blob(world, reader, true)) == NULL) {
            return false;
        }
        tl_expect(reader, letter.number > last);
        last = letter.number;
        outbox->letters.items[outbox->letters.count++] = letter;
        scene->letters++;
        scene->letter_bytes += letter.bytes->size;
    }
    return true;
}

static bool load_line(tl_world *world, tl_reader *reader) {
    tl_scene *scene = world->scene;
    tl_line line = {.writer = tl_read_64(reader)};
    line.id = tl_read_64(reader);
    line.had = tl_read_64(reader);
    line.heard = read_word(reader, world->tick);
    line.is_held = read_word(reader, 1) != 0;
    tl_expect(reader, TL_KEYED_POSITION(&scene->lines, line.writer) == scene->lines.count);
    return TL_PUSH(world->allocator, &scene->lines, line);
}

static bool load_incoming(tl_world *world, tl_reader *reader) {
    tl_scene *scene = world->scene;
    tl_incoming incoming = {.scene = read_name(reader)};
    incoming.bounced = read_word(reader, 1) != 0;
    read_text(reader, incoming.reason, TL_MAX_REASON);
    if (!TL_RESERVE(world->allocator, &scene->inbox, scene->inbox.count + 1) ||
        (incoming.bytes = read_blob(world, reader, true)) == NULL) {
        return false;
    }
    scene->inbox.items[scene->inbox.count++] = incoming;
    scene->inbox_bytes += incoming.bytes->size;
    return true;
}

static bool load_address(tl_world *world, tl_reader *reader) {
    tl_address address = {.account = tl_read_64(reader)};
    address.moves = tl_read_64(reader);
    address.rested_at = tl_read_64(reader);
    address.scene = read_name(reader);
    if (tl_address_reserve(world, NULL) != TL_OK) {
        return false;
    }
    tl_address_set(world, address);
    return true;
}

static bool load_move(tl_world *world, tl_reader *reader) {
    tl_scene *scene = world->scene;
    tl_move move = {.account = tl_read_64(reader)};
    move.id = tl_read_64(reader);
    move.ticket = tl_read_64(reader);
    move.due = tl_read_64(reader);
    move.stage = (tl_move_stage)read_word(reader, TL_MOVE_RETURNED);
    move.cause = (tl_move_cause)read_word(reader, TL_MOVE_EVICTED);
    move.passing = (tl_passing)read_word(reader, TL_PASSING_ABSENT);
    move.chooses = read_word(reader, 1) != 0;
    move.to = read_name(reader);
    read_text(reader, move.name, TL_MAX_PLAYER_NAME);
    read_text(reader, move.reason, TL_MAX_REASON);
    tl_expect(reader,
              move.account != 0 &&
                  TL_KEYED_POSITION(&scene->moves, move.account) == scene->moves.count &&
                  (move.stage == TL_MOVE_ASKED) == tl_address_is_here(scene, move.account) &&
                  (move.stage == TL_MOVE_ASKED || tl_address_find(scene, move.account) != NULL));
    if (!TL_RESERVE(world->allocator, &scene->moves, scene->moves.count + 1) ||
        (move.bytes = read_blob(world, reader, false)) == NULL) {
        return false;
    }
    scene->moves.items[scene->moves.count++] = move;
    return true;
}

static bool load_seat(tl_world *world, tl_reader *reader) {
    tl_scene *scene = world->scene;
    tl_seat seat = {.account = tl_read_64(reader)};
    seat.ticket = tl_read_64(reader);
    tl_expect(reader, scene->seats.count == 0 ||
                          scene->seats.items[scene->seats.count - 1].account <= seat.account);
    return TL_PUSH(world->allocator, &scene->seats, seat);
}

tl_status tl_scene_load(tl_world *world, tl_reader *reader, tl_error *error) {
    static bool (*const loaders[])(tl_world *, tl_reader *) = {
        load_outbox, load_line, load_incoming, load_address, load_move, load_seat};
    TL_TRY(tl_scene_provide(world, error));
    tl_scene *scene = world->scene;
    scene->name = read_name(reader);
    read_text(reader, scene->type.name, TL_MAX_NAME);
    tl_scene_settle_type(scene);
    scene->uid = tl_read_64(reader);
    scene->counter = read_word(reader, TL_BIT(62));
    scene->idle = read_word(reader, world->tick);
    scene->evict_at = tl_read_64(reader);
    scene->closing = read_word(reader, !tl_scene_is_main(scene)) != 0;
    scene->closed = read_word(reader, scene->closing) != 0;
    scene->by_client = read_word(reader, 1) != 0;
    scene->left_by_wish = read_word(reader, 1) != 0;
    uint64_t counts[TL_COUNT_OF(loaders)];
    for (size_t i = 0; i < TL_COUNT_OF(loaders); i++) {
        counts[i] = tl_read_64(reader);
    }
    for (size_t i = 0; i < TL_COUNT_OF(loaders); i++) {
        for (uint64_t left = counts[i]; left > 0 && !reader->failed; left--) {
            TL_TRY(loaders[i](world, reader) ? TL_OK : TL_OUT_OF_MEMORY(error));
        }
    }
    return TL_OK;
}
