// How a scene comes by new rules. Whenever they cannot take over, it goes on under those it has.
#include "host/venue.h"

#include "base/hash.h"
#include "script/bundle.h"

#include <inttypes.h>

// Among those of a cluster, by the names of its kinds and fields. On one machine all rank alike.
static tl_status rank_of(const tl_venue *self, const tl_schema *schema, bool enters, uint64_t *rank,
                         tl_error *error) {
    tl_registry *registry = self->commons->options.scenes.registry;
    *rank = 0;
    if (registry == NULL || registry->rank == NULL) {
        return TL_OK;
    }
    uint64_t hash = 0;
    for (int kind = 0; kind < tl_schema_count(schema, TL_KIND); kind++) {
        const tl_shape *shape = tl_schema_shape(schema, TL_KIND, kind);
        hash = tl_hash_bytes(hash, shape->name, strlen(shape->name) + 1);
        for (int field = 0; field < shape->field_count; field++) {
            hash =
                tl_hash_bytes(hash, shape->fields[field].name, strlen(shape->fields[field].name));
        }
    }
    return registry->rank(registry, hash, enters, rank, error);
}

// A branch of the log has a ration of its own, so nothing crowds out the outcome.

static tl_status note_reload(tl_venue *self, tl_status status, const tl_error *error) {
    if (status != TL_OK) {
        tl_log log = tl_log_branch(self->log, NULL);
        tl_log_error(&log, "not reloaded, the old rules go on: %s", error->message);
    } else if (self->keeper != NULL) {
        tl_keeper_note_reload(self->keeper, *self->game);
    }
    return status;
}

tl_status tl_venue_reload(void *venue, tl_error *error) {
    tl_venue *self = venue;
    const tl_host_options *options = &self->commons->options;
    TL_TRY(note_reload(self, options->reload(options->context, self->game, error), error));
    tl_bytes bundle = tl_game_bundle(*self->game);
    tl_game_options scripts = {0};
    TL_TRY(tl_bundle_open(&bundle, &scripts, error));
    tl_note sharing = {TL_NOTE_SHARING, .detail = tl_game_shared(*self->game).size > 0};
    (void)tl_mailbox_write(&self->mail.outbox, sharing); // or else the next tick says so
    tl_porter_ring(self->commons->porter, &self->mail);
    (void)rank_of(self, self->world->schema, true, &(uint64_t){0},
                  NULL); // or else the next load will
    tl_venue_tell_realm(self,
                        (tl_note){TL_NOTE_RULES, tl_game_has_scenes(*self->game), .body = bundle});
    tl_log log = tl_log_branch(self->log, NULL);
    tl_log_line(&log, "reloaded %s after tick %" PRIu64, scripts.name, tl_world_tick(self->world));
    return TL_OK;
}

void tl_venue_follow_rules(tl_venue *venue, tl_bytes bundle) {
    tl_game_options scripts = {0};
    tl_error error;
    tl_status status = tl_bundle_open(&bundle, &scripts, &error);
    status = status == TL_OK ? tl_game_reload(venue->game, &scripts, &error) : status;
    tl_console_count_reload(venue->console, note_reload(venue, status, &error));
}

// ---- On loading

static bool would_drop(const tl_schema *was, const tl_schema *is) {
    for (int kind = 0; kind < tl_schema_count(was, TL_KIND); kind++) {
        const tl_shape *before = tl_schema_shape(was, TL_KIND, kind);
        const tl_shape *after =
            tl_schema_shape(is, TL_KIND, tl_schema_find(is, TL_KIND, before->name));
        if (after == NULL) {
            return true;
        }
        for (int field = 0; field < before->field_count; field++) {
            if (tl_shape_find(after, before->fields[field].name) < 0) {
                return true;
            }
        }
    }
    return false;
}

// In a rolling upgrade a scene may come back from a server that is further on than this one.
static tl_status is_step_back(const tl_venue *self, const tl_schema *offered, bool *back,
                              tl_error *error) {
    uint64_t ours = 0;
    uint64_t its = 0;
    TL_TRY(rank_of(self, offered, true, &ours, error));
    if (would_drop(self->world->schema, offered)) {
        TL_TRY(rank_of(self, self->world->schema, false, &its, error));
    }
    *back = its > ours;
    return TL_OK;
}

tl_status tl_venue_catch_up(tl_venue *venue, tl_bytes bundle, tl_error *error) {
    bool back = false;
    if (tl_bundles_are_alike(bundle, tl_game_bundle(*venue->game))) {
        return is_step_back(venue, venue->world->schema, &back, error); // which enters it
    }
    tl_game_options scripts = {0};
    TL_TRY(tl_bundle_open(&bundle, &scripts, error));
    tl_game *offered = tl_game_create_blank(&scripts, error);
    if (offered == NULL) {
        return error->status;
    }
    tl_status status = is_step_back(venue, tl_game_world(offered)->schema, &back, error);
    tl_game_destroy(offered);
    if (status == TL_OK && back) {
        tl_log_warning(venue->log, "the scene keeps its own scripts: this server's are older, and "
                                   "would drop kinds or fields");
    } else if (status == TL_OK) {
        tl_venue_follow_rules(venue, bundle);
    }
    return status;
}
