#include "rewind/rewind.h"

#include "base/error.h"

#include <math.h>

static tl_status check_options(const tl_rewind_options *options, tl_error *error) {
    if (options == NULL || options->kinds == NULL || options->kind_count < 1 ||
        options->kind_count > TL_MAX_REWOUND_KINDS) {
        return TL_FAIL(error, TL_RANGE, "rewinding takes 1 to %d kinds", TL_MAX_REWOUND_KINDS);
    }
    if (!(options->seconds >= 0 && options->seconds <= TL_MAX_REWIND_SECONDS)) {
        return TL_FAIL(error, TL_RANGE, "rewinding goes back up to %d seconds, not %.14g",
                       TL_MAX_REWIND_SECONDS, options->seconds);
    }
    for (int i = 0; i < options->kind_count; i++) {
        TL_TRY(tl_check_name(options->kinds[i], error));
        for (int earlier = 0; earlier < i; earlier++) {
            if (strcmp(options->kinds[earlier], options->kinds[i]) == 0) {
                return TL_FAIL(error, TL_INVALID, "the kind \"%s\" is listed twice",
                               options->kinds[i]);
            }
        }
    }
    return TL_OK;
}

tl_rewind *tl_rewind_create(const tl_rewind_options *options, tl_error *error) {
    if (check_options(options, error) != TL_OK) {
        return NULL;
    }
    tl_rewind *rewind = tl_allocate(&options->allocator, 1, sizeof *rewind);
    if (rewind == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    rewind->allocator = options->allocator;
    rewind->seconds = options->seconds > 0 ? options->seconds : 0.5;
    rewind->kind_count = options->kind_count;
    for (int i = 0; i < options->kind_count; i++) {
        memcpy(rewind->kinds[i], options->kinds[i], strlen(options->kinds[i]) + 1);
    }
    return rewind;
}

void tl_rewind_destroy(tl_rewind *rewind) {
    if (rewind != NULL) {
        tl_memory_free(&rewind->memory, &rewind->allocator);
        tl_free(&rewind->allocator, rewind);
    }
}

tl_status tl_rewind_attach(tl_rewind *rewind, tl_world *world, tl_error *error) {
    if (rewind->world != NULL) {
        return TL_FAIL(error, TL_REFUSED, "it is attached to a world already");
    }
    for (int i = 0; i < rewind->kind_count; i++) {
        if (tl_schema_find(world->schema, TL_KIND, rewind->kinds[i]) < 0) {
            return TL_FAIL(error, TL_NOT_FOUND, "there is no kind \"%s\" to rewind",
                           rewind->kinds[i]);
        }
    }
    tl_system system = {.name = "rewind",
                        .context = rewind,
                        .save = tl_rewind_save,
                        .load = tl_rewind_load,
                        .weigh = tl_rewind_weigh,
                        .sample = tl_rewind_sample,
                        .review = tl_rewind_note_tick};
    TL_TRY(tl_world_add_system(world, &system, error));
    double ticks = rewind->seconds * world->schema->settings.tick_rate;
    rewind->window = (uint64_t)TL_MAX(ceil(ticks - 1e-9), 1); // 0.1 * 30 is a little over 3
    rewind->world = world;
    rewind->memory.oldest = world->tick + 1;
    return TL_OK;
}

static bool lists(const tl_rewind *rewind, const char *kind) {
    bool found = false;
    for (int i = 0; !found && i < rewind->kind_count; i++) {
        found = strcmp(rewind->kinds[i], kind) == 0;
    }
    return found;
}

bool tl_rewind_keeps(const tl_rewind *rewind, int kind) {
    const tl_shape *shape = tl_schema_shape(rewind->world->schema, TL_KIND, kind);
    return shape != NULL && lists(rewind, shape->name);
}

void tl_rewind_inherit(tl_rewind *heir, tl_rewind *former) {
    bool alike = heir->world != NULL && heir->world == former->world &&
                 heir->kind_count == former->kind_count &&
                 memcmp(&heir->allocator, &former->allocator, sizeof heir->allocator) == 0;
    for (int i = 0; alike && i < heir->kind_count; i++) {
        alike = lists(former, heir->kinds[i]);
    }
    if (alike) {
        tl_memory blank = heir->memory;
        heir->memory = former->memory;
        heir->drift = former->drift;
        heir->footprints = former->footprints;
        former->memory = blank;
    }
}
