//   a number   7 bits a byte, least significant first; the top bit says that more follow
//   a name     its size as a number, and its bytes
#include "world/system.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "world/world.h"

struct tl_saver {
    tl_writer *writer; // or NULL, to hash instead
    uint64_t hash;
};

struct tl_loader {
    tl_reader *reader;
};

// ---- The systems of a world

static const tl_system *find(const tl_systems *systems, const char *name) {
    for (int i = 0; i < systems->count; i++) {
        if (strcmp(systems->items[i].name, name) == 0) {
            return &systems->items[i];
        }
    }
    return NULL;
}

void tl_world_remove_system(tl_world *world, const char *name) {
    tl_systems *systems = &world->systems;
    const tl_system *found = find(systems, name);
    if (found != NULL) {
        systems->count--;
        for (ptrdiff_t i = found - systems->items; i < systems->count; i++) {
            systems->items[i] = systems->items[i + 1];
        }
    }
}

tl_status tl_world_add_system(tl_world *world, const tl_system *system, tl_error *error) {
    tl_systems *systems = &world->systems;
    TL_TRY(tl_check_name(system->name, error));
    if ((system->tick == NULL && system->review == NULL) || system->save == NULL ||
        system->load == NULL || system->weigh == NULL || system->sample == NULL) {
        return TL_FAIL(error, TL_INVALID, "the system \"%s\" lacks a function", system->name);
    }
    if (world->undo.depth > 0) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot add a system to its own world");
    }
    tl_world_remove_system(world, system->name);
    if (systems->count == TL_MAX_SYSTEMS) {
        return TL_FAIL(error, TL_FULL, "a world has at most %d systems", TL_MAX_SYSTEMS);
    }
    int place = systems->count++;
    for (; place > 0 && strcmp(systems->items[place - 1].name, system->name) > 0; place--) {
        systems->items[place] = systems->items[place - 1];
    }
    systems->items[place] = *system;
    return TL_OK;
}

tl_status tl_systems_tick(const tl_systems *systems, tl_error *error) {
    tl_status outcome = TL_OK;
    for (int i = 0; i < systems->count; i++) {
        const tl_system *system = &systems->items[i];
        tl_status status = system->tick != NULL ? system->tick(system->context, error) : TL_OK;
        outcome = status != TL_OK ? status : outcome;
    }
    return outcome;
}

tl_status tl_systems_review(const tl_systems *systems, tl_status outcome, tl_error *error) {
    for (int i = 0; i < systems->count; i++) {
        const tl_system *system = &systems->items[i];
        tl_status status = system->review != NULL ? system->review(system->context, error) : TL_OK;
        outcome = status != TL_OK ? status : outcome;
    }
    return outcome;
}

uint64_t tl_systems_hash(const tl_systems *systems, uint64_t hash) {
    tl_saver saver = {.hash = hash};
    for (int i = 0; i < systems->count; i++) {
        tl_save_name(&saver, systems->items[i].name);
        systems->items[i].save(systems->items[i].context, &saver);
    }
    return saver.hash;
}

uint64_t tl_systems_sample(const tl_systems *systems, uint64_t hash) {
    for (int i = 0; i < systems->count; i++) {
        hash = tl_hash_word(hash, systems->items[i].sample(systems->items[i].context));
    }
    return hash;
}

uint64_t tl_systems_weigh(const tl_systems *systems) {
    uint64_t weight = 0;
    for (int i = 0; i < systems->count; i++) {
        weight += systems->items[i].weigh(systems->items[i].context);
    }
    return weight;
}

// ---- Saving and loading

void tl_save_number(tl_saver *saver, uint64_t number) {
    if (saver->writer == NULL) {
        saver->hash = tl_hash_word(saver->hash, number);
        return;
    }
    for (; number >= 0x80; number >>= 7) {
        tl_write(saver->writer, (number & 0x7F) | 0x80, 8);
    }
    tl_write(saver->writer, number, 8);
}

void tl_save_signed(tl_saver *saver, int64_t number) {
    tl_save_number(saver, tl_zigzag(number));
}

void tl_save_name(tl_saver *saver, const char *name) {
    size_t size = strlen(name);
    tl_save_number(saver, size);
    if (saver->writer != NULL) {
        tl_write_bits(saver->writer, (const uint8_t *)name, 8 * size);
    } else {
        saver->hash = tl_hash_bytes(saver->hash, name, size);
    }
}

bool tl_load_expect(tl_loader *loader, bool rule) {
    return tl_expect(loader->reader, rule);
}

uint64_t tl_load_number(tl_loader *loader, uint64_t most) {
    uint64_t number = 0;
    uint64_t byte = 0x80;
    for (int shift = 0; byte >= 0x80 && tl_load_expect(loader, shift < 64); shift += 7) {
        byte = tl_read(loader->reader, 8);
        number |= (byte & 0x7F) << shift;
    }
    return tl_load_expect(loader, number <= most) ? number : 0;
}

int64_t tl_load_signed(tl_loader *loader, int64_t least, int64_t most) {
    int64_t number = tl_unzigzag(tl_load_number(loader, UINT64_MAX));
    return tl_load_expect(loader, number >= least && number <= most) ? number : least;
}

void tl_load_name(tl_loader *loader, char name[TL_MAX_NAME + 1]) {
    size_t size = (size_t)tl_load_number(loader, TL_MAX_NAME);
    tl_read_bytes(loader->reader, name, size);
    name[tl_load_expect(loader, tl_text_is_valid(name, size)) ? size : 0] = '\0';
}

void tl_system_write(const tl_system *system, tl_writer *writer) {
    system->save(system->context, &(tl_saver){.writer = writer});
}

tl_status tl_system_read(const tl_system *system, tl_reader *reader, tl_error *error) {
    tl_status status = system->load(system->context, &(tl_loader){reader}, error);
    if (reader->failed) {
        return TL_FAIL(error, TL_MALFORMED, "the system \"%s\" is cut short or damaged",
                       system->name);
    }
    return status;
}

tl_status tl_system_copy(const tl_system *to, const tl_system *from, tl_error *error) {
    tl_writer writer = {.allocator = &(tl_allocator){0}};
    tl_system_write(from, &writer);
    tl_reader reader = {.bytes = tl_writer_bytes(&writer)};
    tl_status status = writer.failed ? TL_OUT_OF_MEMORY(error) : tl_system_read(to, &reader, error);
    tl_writer_free(&writer);
    return status;
}

// ---- Undoing. In the log, a system's note follows its remedy.

static void undo_noted(tl_world *world, const void *note) {
    (void)world;
    const tl_remedy *remedy = *(const tl_remedy *const *)note;
    remedy->undo((const uint64_t *)note + 1);
}

static void keep_noted(tl_world *world, const void *note) {
    (void)world;
    const tl_remedy *remedy = *(const tl_remedy *const *)note;
    if (remedy->keep != NULL) {
        remedy->keep((const uint64_t *)note + 1);
    }
}

bool tl_world_in_transaction(const tl_world *world) {
    return world->undo.depth > 0;
}

tl_status tl_world_note(tl_world *world, const tl_remedy *remedy, const void *note, size_t size,
                        tl_error *error) {
    static const tl_undo_action noting = {undo_noted, keep_noted};
    if (!tl_world_in_transaction(world)) {
        return TL_OK;
    }
    if (size > SIZE_MAX / 2 || !tl_undo_reserve(world, sizeof(uint64_t) + size)) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_undo_push_headed(world, &noting, remedy, note, size);
    return TL_OK;
}

// ---- Views

void tl_world_visit_views(const tl_world *world, void (*visit)(void *context, tl_view view),
                          void *context) {
    const tl_schema *schema = world->schema;
    for (size_t i = 0; i < world->members.count; i++) {
        const tl_member *member = &world->members.items[i];
        tl_spot eye;
        if (tl_member_eye(world, member, &eye)) {
            double radius = tl_dequantise(schema->scale, member->radius);
            visit(context, (tl_view){eye.plane, tl_dequantise(schema->scale, eye.x),
                                     tl_dequantise(schema->scale, eye.y),
                                     radius * schema->settings.view_margin});
        }
    }
}
