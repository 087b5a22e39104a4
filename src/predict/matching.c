// The server's news, as it is to be told to a game that has heard some of it from guesses.
//
// Nothing on the wire says which command spawned an entity. Once a command has run, each of its
// guessed spawns takes the nearest newcomer of the same kind and ownership, those at the very same
// place first. At worst, then, a player sees one thing glide to where its like has appeared.
#include "predict/forecast.h"

tl_entity tl_forecast_matched(const tl_forecast *self, tl_entity entity) {
    uint32_t index = tl_table_get(&self->pairing_of, entity);
    return index != TL_ABSENT ? self->pairings.items[index].entity : entity;
}

static tl_entity held_or_none(const tl_forecast *self, tl_entity entity) {
    entity = tl_forecast_matched(self, entity);
    return tl_replica_find(&self->client->replica, entity) != NULL ? entity : 0;
}

// A reference can overtake its entity, whose packet was lost. So all that are not held are alike.
bool tl_forecast_agrees(const tl_forecast *self, const tl_format *format, tl_cell guessed,
                        tl_cell truth) {
    tl_cell one = {0};
    tl_cell other = {0};
    bool same = tl_cell_rename(self, format, guessed, held_or_none, &one) &&
                tl_cell_rename(self, format, truth, held_or_none, &other) &&
                tl_cell_equal(format, one, other);
    tl_cell_release(tl_forecast_pool(self), format, one);
    tl_cell_release(tl_forecast_pool(self), format, other);
    return same;
}

void tl_forecast_expire(tl_forecast *self, uint32_t sequence) {
    size_t kept = 0;
    for (size_t i = 0; i < self->echoes.count; i++) {
        tl_echo echo = self->echoes.items[i];
        if (echo.sequence > sequence) {
            self->echoes.items[kept++] = echo;
        } else {
            tl_row_destroy(tl_forecast_pool(self), tl_message_part(self, TL_EVENT, echo.event),
                           echo.row);
        }
    }
    self->echoes.count = kept;

    kept = 0;
    for (size_t i = 0; i < self->pairings.count; i++) {
        tl_pairing pairing = self->pairings.items[i];
        tl_table_remove(&self->pairing_of, pairing.guess);
        if (tl_guess_sequence(pairing.guess) > sequence) {
            (void)tl_table_set(&self->pairing_of, tl_forecast_allocator(self), pairing.guess,
                               (uint32_t)kept);
            self->pairings.items[kept++] = pairing;
        }
    }
    self->pairings.count = kept;
}

// ---- Events

static bool is_same_row(const tl_forecast *self, const tl_part *part, const tl_cell *guessed,
                        const tl_cell *row) {
    bool same = true;
    for (int i = 0; same && i < part->count; i++) {
        same = tl_forecast_agrees(self, part->formats[i], guessed[i], row[i]);
    }
    return same;
}

bool tl_forecast_has_foretold(tl_forecast *self, int event, const tl_cell *row) {
    const tl_part *part = tl_message_part(self, TL_EVENT, event);
    for (size_t i = 0; i < self->echoes.count; i++) {
        tl_echo *echo = &self->echoes.items[i];
        if (echo->event == event && echo->sequence <= self->client->last_run &&
            is_same_row(self, part, echo->row, row)) {
            tl_row_destroy(tl_forecast_pool(self), part, echo->row);
            memmove(echo, echo + 1, (--self->echoes.count - i) * sizeof *echo);
            return true;
        }
    }
    return false;
}

// ---- Spawns

static tl_tiding *find_match(const tl_forecast *self, const tl_guess *guess, size_t first,
                             bool exact) {
    const tl_replica *replica = &self->client->replica;
    tl_pose here = tl_guess_start(replica->schema, guess, NULL);
    tl_tiding *best = NULL;
    double least = INFINITY;
    for (size_t i = first; i < replica->tidings.count && least > 0; i++) {
        tl_tiding *tiding = &replica->tidings.items[i];
        const tl_copy *copy = &replica->copies.items[tiding->slot];
        if (tiding->what != TL_ENTERED || copy->kind != guess->kind ||
            copy->owned != guess->owned) {
            continue;
        }
        tl_pose there = tl_guess_start(replica->schema, NULL, copy);
        double squared =
            (there.x - here.x) * (there.x - here.x) + (there.y - here.y) * (there.y - here.y);
        if (squared < least && (squared == 0 || !exact) &&
            !tl_is_leap(replica->schema, here, there, 1)) {
            best = tiding;
            least = squared;
        }
    }
    return best;
}

// Returns whether the guess was wrong. With no memory to note the pair, the guess lives on until
// the next frame takes it back.
static bool match(tl_forecast *self, tl_guess *guess, tl_tiding *tiding) {
    const tl_client_callbacks *callbacks = &self->client->options.callbacks;
    const tl_allocator *allocator = tl_forecast_allocator(self);
    tl_entity entity = tl_replica_id(&self->client->replica, tiding->slot);
    const tl_copy *copy = tl_replica_find(&self->client->replica, entity);
    size_t index = self->pairings.count;
    if (!TL_RESERVE(allocator, &self->pairings, index + 1) ||
        !tl_table_set(&self->pairing_of, allocator, guess->id, (uint32_t)index)) {
        return false;
    }
    self->pairings.items[self->pairings.count++] = (tl_pairing){guess->id, entity};
    tl_change change = tl_guess_compare(guess, NULL, NULL, copy);
    if (callbacks->match != NULL) {
        tiding->what = tl_change_is_news(change) ? TL_CHANGED : TL_UNSEEN;
        tiding->change = change;
        callbacks->match(callbacks->context, guess->id, entity);
    } else {
        tiding->what = TL_UNSEEN;
        if (callbacks->enter != NULL) {
            callbacks->enter(callbacks->context, entity);
        }
        if (callbacks->leave != NULL) {
            callbacks->leave(callbacks->context, guess->id);
        }
    }
    tl_presences_rename(self, guess, entity);
    guess->removed = guess->gone = true;
    self->has_matched = true;
    return tl_guess_is_refuted(self, guess, NULL, copy, change);
}

static void match_spawns(tl_forecast *self, size_t first) {
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t i = 0; i < self->guesses.list.count; i++) {
            tl_guess *guess = &self->guesses.list.items[i];
            bool due = guess->spawned && !guess->gone &&
                       tl_guess_sequence(guess->id) <= self->client->last_run;
            tl_tiding *tiding = due ? find_match(self, guess, first, exact) : NULL;
            self->was_wrong |= tiding != NULL && match(self, guess, tiding);
        }
    }
}

// ---- Changes

void tl_forecast_edit_news(tl_forecast *self, size_t first) {
    tl_replica *replica = &self->client->replica;
    for (size_t i = first; i < replica->tidings.count; i++) {
        tl_tiding *tiding = &replica->tidings.items[i];
        const tl_guess *guess =
            tl_guesses_find(&self->guesses, tl_replica_id(replica, tiding->slot));
        tl_shadow_touch(self, tiding->slot);
        if (guess == NULL || tiding->what != TL_CHANGED) {
            continue;
        }
        tl_change *change = &tiding->change;
        change->fields &= ~guess->fields;
        change->pose &= !guess->moved && !tl_act_leads(guess->act);
        change->animation &= guess->act == NULL;
        tiding->what = tl_change_is_news(*change) && !guess->gone ? TL_CHANGED : TL_UNSEEN;
    }
    match_spawns(self, first);
}
