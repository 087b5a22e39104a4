#include "script/scene_ensemble.h"

#include "script/bundle.h"
#include "script/script.h"
#include "world/world.h"

#include <stdio.h>

// Its place is its scene's number.
typedef struct chair {
    tl_game *game; // or NULL
    uint64_t serial;
} chair;

struct tl_ensemble {
    TL_ARRAY(chair) chairs;
    uint64_t births;
    tl_allocator allocator;
    tl_writer bag;             // parcels, each aligned
    tl_ensemble_faults faults; // of the scenes that are no more
    char first_failure[TL_MAX_FAILURE];
};

tl_ensemble *tl_ensemble_create(tl_game *main_game, tl_error *error) {
    tl_ensemble *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || !TL_PUSH(NULL, &self->chairs, (chair){.game = main_game})) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->bag.allocator = &self->allocator;
    self->faults.first_failure = self->first_failure;
    return self;
}

void tl_ensemble_destroy(tl_ensemble *ensemble) {
    if (ensemble == NULL) {
        return;
    }
    for (size_t i = 1; i < ensemble->chairs.count; i++) {
        tl_game_destroy(ensemble->chairs.items[i].game);
    }
    tl_free(NULL, ensemble->chairs.items);
    tl_writer_free(&ensemble->bag);
    tl_free(NULL, ensemble);
}

// ---- Finding

tl_game *tl_ensemble_next(const tl_ensemble *ensemble, size_t *cursor) {
    tl_game *game = NULL;
    while (game == NULL && *cursor < ensemble->chairs.count) {
        game = ensemble->chairs.items[(*cursor)++].game;
    }
    return game;
}

tl_game *tl_ensemble_find(const tl_ensemble *ensemble, const char *scene) {
    size_t cursor = 0;
    tl_game *game = tl_ensemble_next(ensemble, &cursor);
    while (game != NULL && strcmp(tl_scene_describe(game->world).name, scene) != 0) {
        game = tl_ensemble_next(ensemble, &cursor);
    }
    return game;
}

tl_game *tl_ensemble_locate(const tl_ensemble *ensemble, uint64_t account) {
    size_t cursor = 0;
    const char *elsewhere = NULL;
    tl_game *game = tl_ensemble_next(ensemble, &cursor);
    while (game != NULL && tl_scene_locate(game->world, account, &elsewhere) != TL_LIVES_HERE) {
        game = tl_ensemble_next(ensemble, &cursor);
    }
    return game;
}

tl_ensemble_faults tl_ensemble_get_faults(const tl_ensemble *ensemble) {
    tl_ensemble_faults faults = ensemble->faults;
    size_t cursor = 1;
    for (const tl_game *game; (game = tl_ensemble_next(ensemble, &cursor)) != NULL;) {
        faults.first_failure = faults.failures == 0 ? game->first_failure : faults.first_failure;
        faults.failures += game->failures;
    }
    return faults;
}

// ---- Making and ending

static void count_failures(tl_ensemble *self, uint64_t count, const char *first) {
    if (self->faults.failures == 0 && count > 0) {
        (void)snprintf(self->first_failure, sizeof self->first_failure, "%s", first);
    }
    self->faults.failures += count;
}

// Or NULL.
static chair *find_spare_chair(tl_ensemble *self, tl_error *error) {
    size_t number = 1;
    while (number < self->chairs.count && self->chairs.items[number].game != NULL) {
        number++;
    }
    if (number == TL_MAX_ENSEMBLE) {
        tl_error_set(error, TL_FULL, "with no server, at most %d scenes are open", TL_MAX_ENSEMBLE);
        return NULL;
    }
    if (!TL_EXTEND(NULL, &self->chairs, number + 1)) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    return &self->chairs.items[number];
}

static tl_game *make_scene(tl_ensemble *self, const tl_envelope *envelope, tl_error *error) {
    const tl_game *main_game = self->chairs.items[0].game;
    tl_game_options options = {.log = main_game->log,
                               .log_trouble = main_game->log_trouble,
                               .context = main_game->context,
                               .clock = main_game->budget.clock};
    tl_bytes bundle = tl_game_bundle(main_game);
    chair *spare = find_spare_chair(self, error);
    if (spare == NULL || tl_bundle_open(&bundle, &options, error) != TL_OK) {
        return NULL;
    }
    options.scene = (tl_scene_birth){envelope->to,   envelope->type,
                                     ++self->births, (uint16_t)(spare - self->chairs.items),
                                     spare->serial,  envelope->charter};
    spare->game = tl_game_create(&options, error);
    if (spare->game == NULL && error->status == TL_INVALID) {
        tl_script_log_error(main_game, error->message);
        count_failures(self, 1, error->message);
    }
    return spare->game;
}

static void end_closed_scenes(tl_ensemble *self) {
    for (chair *each = self->chairs.items; each < self->chairs.items + self->chairs.count; each++) {
        if (each->game != NULL && tl_scene_describe(each->game->world).closed) {
            uint64_t serial = tl_scene_describe(each->game->world).serial;
            self->faults.unsaved += tl_game_find_unsaved(each->game);
            count_failures(self, each->game->failures, each->game->first_failure);
            tl_game_destroy(each->game);
            *each = (chair){.serial = serial};
        }
    }
}

// ---- A tick

static void put_in_bag(void *context, tl_bytes parcel) {
    tl_ensemble *self = context;
    tl_write_aligned(&self->bag, parcel);
}

static tl_status carry(tl_ensemble *self, tl_bytes parcel, tl_error *error) {
    tl_envelope envelope;
    TL_TRY(tl_parcel_read(parcel, &envelope, error));
    tl_error cause = {.message = "there is no such scene"};
    tl_game *game = tl_ensemble_find(self, envelope.to);
    if (game == NULL && envelope.type[0] != '\0') {
        game = make_scene(self, &envelope, &cause);
    }
    if (game != NULL) {
        return tl_scene_deliver(game->world, parcel, error);
    }
    tl_parcel_bounce(parcel, cause.message, put_in_bag, self);
    return TL_OK;
}

static tl_status empty_bag(tl_ensemble *self, tl_error *error) {
    tl_writer full = self->bag;
    self->bag = (tl_writer){.allocator = &self->allocator};
    tl_status status = TL_OK;
    for (tl_reader reader = {.bytes = tl_writer_bytes(&full)};
         status == TL_OK && !tl_reader_is_at_end(&reader);) {
        status = carry(self, tl_read_aligned(&reader), error);
    }
    tl_writer_free(&full);
    return status;
}

void tl_ensemble_clear_changes(tl_ensemble *ensemble) {
    size_t cursor = 0;
    for (tl_game *game; (game = tl_ensemble_next(ensemble, &cursor)) != NULL;) {
        tl_world_clear_changes(game->world);
    }
}

tl_status tl_ensemble_step(tl_ensemble *ensemble, tl_error *error) {
    end_closed_scenes(ensemble);
    TL_TRY(empty_bag(ensemble, error));
    size_t cursor = 0;
    for (tl_game *game; (game = tl_ensemble_next(ensemble, &cursor)) != NULL;) {
        TL_TRY(tl_world_advance(game->world, error));
        tl_scene_collect(game->world, put_in_bag, ensemble);
    }
    return ensemble->bag.failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
}
