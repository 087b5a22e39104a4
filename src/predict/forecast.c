// A predictor's life, and when the commands that are on their way are run again.
//
// The shadow may take in the replica only when that is known to reflect some commands and no
// others. A whole frame with no loss before it says so. Until one comes the guesses stand on the
// old state, so a lost packet neither repeats a command's effect nor takes it back.
#include "predict/forecast.h"

#include "base/error.h"

#define PATIENCE_SECONDS 1.0 // for such a frame, which a link that is short of budget never brings
#define ECHO_SECONDS 2.0     // for the events of held inputs, of which the last get no answer

static tl_forecast *forecast_of(const tl_overlay *overlay) {
    return (tl_forecast *)overlay;
}

static bool is_ready(const tl_overlay *overlay) {
    return forecast_of(overlay)->shadow.world != NULL;
}

// ---- Pending commands

static void drop_pending(tl_forecast *self, uint32_t last) {
    size_t kept = 0;
    for (size_t i = 0; i < self->pending.count; i++) {
        tl_pending command = self->pending.items[i];
        if (command.sequence > last) {
            self->pending.items[kept++] = command;
        } else {
            tl_row_destroy(tl_forecast_pool(self),
                           tl_message_part(self, TL_COMMAND, command.command), command.row);
        }
    }
    self->pending.count = kept;
}

static size_t count_run(const tl_forecast *self) {
    size_t count = 0;
    while (count < self->pending.count && self->pending.items[count].has_run) {
        count++;
    }
    return count;
}

// Runs the first of the pending commands, and tells the game what has changed. With no memory for
// that, there are no guesses. Returns whether the last ones were wrong.
static bool guess_again(tl_forecast *self, size_t count, bool rebases, bool glides) {
    tl_guesses spare = self->former;
    self->former = self->guesses;
    self->guesses = spare;
    if (count > 0 && !((!rebases || tl_shadow_update(self)) && tl_guesses_make(self, count))) {
        tl_guesses_clear(self, &self->guesses);
        drop_pending(self, UINT32_MAX);
    }
    self->rebased_at = rebases ? self->client->now : self->rebased_at;
    tl_presences_follow(self, glides);
    bool wrong = tl_forecast_tell(self);
    tl_guesses_clear(self, &self->former);
    return wrong;
}

// Callbacks may send more.
static void run_new_commands(tl_forecast *self, bool glides) {
    for (size_t done = 0; (done = count_run(self)) < self->pending.count; glides = true) {
        tl_presences_note(self);
        (void)guess_again(self, self->pending.count, done == 0, glides);
    }
}

static void predict(tl_overlay *overlay, const tl_order *order) {
    tl_forecast *self = forecast_of(overlay);
    const tl_part *part = tl_message_part(self, TL_COMMAND, order->command);
    if (self->pending.count == TL_MAX_PREDICTED ||
        !TL_RESERVE(tl_forecast_allocator(self), &self->pending, self->pending.count + 1)) {
        return;
    }
    tl_cell *row = tl_row_copy(tl_forecast_pool(self), part, order->row);
    if (row == NULL) {
        return;
    }
    self->pending.items[self->pending.count++] =
        (tl_pending){order->sequence, order->command, row, .tick = order->tick};
    if (!self->busy) {
        self->busy = true;
        run_new_commands(self, !order->repeats);
        self->busy = false;
    }
}

// ---- The predictor's world

static void end_world(tl_forecast *self) {
    if (self->shadow.world != NULL && self->predictor.end != NULL) {
        self->predictor.end(self->predictor.context);
    }
    tl_shadow_destroy(self);
    tl_blob_release(tl_forecast_pool(self), self->shared);
    self->shared = NULL;
    self->has_begun = false;
}

// Returns whether there was anything new to begin with.
static bool begin_world(tl_forecast *self) {
    const tl_predictor *predictor = &self->predictor;
    const tl_client *client = self->client;
    if (client->schema == NULL || (self->has_begun && self->shared == client->shared)) {
        return false;
    }
    end_world(self);
    self->has_begun = true;
    self->shared = tl_blob_retain(client->shared);
    tl_status status = tl_shadow_create(self, &self->failure);
    if (status == TL_OK && predictor->begin != NULL) {
        status = predictor->begin(predictor->context, self->shadow.world,
                                  tl_blob_bytes(self->shared), &self->failure);
    }
    self->failure.status = status;
    if (status != TL_OK) {
        tl_shadow_destroy(self);
        drop_pending(self, UINT32_MAX);
    }
    return true;
}

static void forget(tl_overlay *overlay) {
    tl_forecast *self = forecast_of(overlay);
    end_world(self); // first, so that what callbacks send is not predicted
    drop_pending(self, UINT32_MAX);
    (void)guess_again(self, 0, false, false);
    tl_forecast_expire(self, UINT32_MAX);
    tl_presences_clear(self);
}

// ---- Packets

static void begin_packet(tl_overlay *overlay) {
    tl_forecast *self = forecast_of(overlay);
    self->busy = true;
    self->has_matched = self->was_wrong = false;
    self->offset = self->client->clock.offset;
    tl_presences_note(self);
}

// It is shorter once room for more commands begins to run out.
static bool is_out_of_patience(const tl_forecast *self) {
    double part = self->pending.count < TL_MAX_PREDICTED / 2 ? 1 : 0.5;
    return self->client->now - self->rebased_at > part * PATIENCE_SECONDS;
}

// The last command of which no more is to be heard. An answer comes after its command's events.
static uint32_t last_finished(const tl_forecast *self) {
    const tl_client *client = self->client;
    uint32_t answered = (uint32_t)client->stats.commands_answered;
    if (self->pending.count > 0) {
        return TL_MIN(answered, self->pending.items[0].sequence - 1);
    }
    return client->now - self->guessed_at > ECHO_SECONDS ? client->last_run : answered;
}

static void end_packet(tl_overlay *overlay) {
    tl_forecast *self = forecast_of(overlay);
    tl_client *client = self->client;
    tl_presences_shift(self, client->clock.offset - self->offset);
    self->guessed_at = self->pending.count > 0 ? client->now : self->guessed_at;
    bool rebases = begin_world(self) || client->caught_up || is_out_of_patience(self);
    if (rebases) {
        drop_pending(self, client->last_run);
    }
    if (rebases || self->has_matched) {
        self->was_wrong |= guess_again(self, count_run(self), rebases, true);
    } else {
        tl_presences_follow(self, true);
    }
    client->stats.corrections += self->was_wrong;
    run_new_commands(self, true);
    tl_forecast_expire(self, last_finished(self));
    self->busy = false;
}

static void edit_news(tl_overlay *overlay, size_t first) {
    tl_forecast_edit_news(forecast_of(overlay), first);
}

static void touch(tl_overlay *overlay, uint32_t slot) {
    tl_shadow_touch(forecast_of(overlay), slot);
}

static bool has_foretold(tl_overlay *overlay, int event, const tl_cell *row) {
    return tl_forecast_has_foretold(forecast_of(overlay), event, row);
}

// ---- Reading

// A spawn that is no longer guessed can be read until the game has been told that it leaves.
static const tl_guess *find(const tl_overlay *overlay, tl_entity entity) {
    const tl_forecast *self = forecast_of(overlay);
    const tl_guess *guess = tl_guesses_find(&self->guesses, entity);
    if (guess == NULL) {
        guess = tl_guesses_find(&self->former, entity);
        return guess != NULL && guess->spawned ? guess : NULL;
    }
    return guess->spawned || tl_replica_find(&self->client->replica, entity) != NULL ? guess : NULL;
}

static tl_entity next(const tl_overlay *overlay, tl_entity previous) {
    const tl_guesses *guesses = &forecast_of(overlay)->guesses;
    const tl_guess *last = tl_guesses_find(guesses, previous);
    size_t i = last != NULL && last->spawned ? (size_t)(last - guesses->list.items) + 1 : 0;
    for (; i < guesses->list.count; i++) {
        if (guesses->list.items[i].spawned && !guesses->list.items[i].gone) {
            return guesses->list.items[i].id;
        }
    }
    return 0;
}

static bool look(const tl_overlay *overlay, tl_entity entity, double tick, tl_sight *sight) {
    return tl_forecast_look(forecast_of(overlay), entity, tick, sight);
}

// ---- Life

static void release(const tl_predictor *predictor) {
    if (predictor != NULL && predictor->release != NULL) {
        predictor->release(predictor->context);
    }
}

static void destroy(tl_overlay *overlay) {
    tl_forecast *self = forecast_of(overlay);
    const tl_allocator *allocator = tl_forecast_allocator(self);
    end_world(self);
    release(&self->predictor);
    drop_pending(self, UINT32_MAX);
    tl_forecast_expire(self, UINT32_MAX);
    tl_presences_clear(self);
    tl_guesses_clear(self, &self->guesses);
    void *arrays[] = {self->pending.items,      self->echoes.items,      self->pairings.items,
                      self->guesses.list.items, self->former.list.items, self->presences.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(allocator, arrays[i]);
    }
    tl_table_free(&self->guesses.index, allocator);
    tl_table_free(&self->former.index, allocator);
    tl_table_free(&self->pairing_of, allocator);
    tl_table_free(&self->presence_of, allocator);
    self->client->overlay = NULL;
    tl_free(allocator, self);
}

static tl_status attach(tl_client *client, const tl_predictor *predictor, tl_error *error) {
    static const tl_overlay_calls calls = {destroy,      forget,     is_ready,  predict,
                                           begin_packet, end_packet, edit_news, touch,
                                           has_foretold, find,       next,      look};
    if (predictor->command == NULL || client->options.blind) {
        return TL_FAIL(error, TL_INVALID,
                       "predicting needs a command rule, and a client that is not blind");
    }
    tl_forecast *self = tl_allocate(&client->options.allocator, 1, sizeof *self);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    *self = (tl_forecast){{&calls}, client, .predictor = *predictor};
    client->overlay = &self->overlay;
    (void)begin_world(self);
    return TL_OK;
}

tl_status tl_client_predict(tl_client *client, const tl_predictor *predictor, tl_error *error) {
    tl_status status = TL_OK;
    if (client->overlay != NULL && forecast_of(client->overlay)->busy) {
        status = TL_FAIL(error, TL_REFUSED, "a callback cannot change how its client predicts");
    } else if (client->overlay != NULL) {
        forecast_of(client->overlay)->busy = true;
        forget(client->overlay);
        destroy(client->overlay);
    }
    if (status == TL_OK && predictor != NULL) {
        status = attach(client, predictor, error);
    }
    if (status != TL_OK) {
        release(predictor);
    }
    return status;
}

bool tl_client_is_predicting(const tl_client *client, tl_error *why) {
    if (why != NULL) {
        *why = client->overlay != NULL ? forecast_of(client->overlay)->failure : (tl_error){0};
    }
    return client->overlay != NULL && is_ready(client->overlay);
}
