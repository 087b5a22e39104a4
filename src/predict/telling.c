// What the game hears when one set of guesses replaces another, in the order of a packet's news:
// enters, changes, events, and last leaves.
#include "predict/forecast.h"

tl_change tl_guess_compare(const tl_guess *was, const tl_copy *old_copy, const tl_guess *is,
                           const tl_copy *copy) {
    const tl_plan *plan = was != NULL ? was->plan : is->plan;
    tl_change change = {0};
    for (int field = 0; field < plan->shape.field_count; field++) {
        const tl_cell *before = tl_guess_cell(was, old_copy, field);
        const tl_cell *after = tl_guess_cell(is, copy, field);
        bool same = before == NULL || after == NULL
                        ? before == after
                        : tl_cell_equal(plan->columns[field].format, *before, *after);
        change.fields |= same ? 0 : TL_BIT(field);
    }
    change.pose =
        memcmp(tl_guess_end(was, old_copy), tl_guess_end(is, copy), TL_AXES * sizeof(int32_t)) != 0;
    change.animation = !tl_act_same_steps(tl_guess_act(was, old_copy), tl_guess_act(is, copy));
    change.ownership = was != NULL && is != NULL && was->spawned && was->owned != is->owned;
    return change;
}

// The server may have added steps since, or have begun this one late.
static bool was_taken(const tl_act *guessed, const tl_act *act) {
    const tl_animation *queue = tl_act_queue(act, NULL);
    bool found = false;
    for (int age = 0; age < tl_animation_count(queue); age++) {
        found |= tl_animation_hash(queue, age) == tl_animation_hash(guessed->queue, 0);
    }
    return found;
}

// A reference to a guessed spawn is right if it now names that one's match. Those of a spawn's own
// fields that are at their initial values may have been left to the server.
static bool is_field_refuted(const tl_forecast *self, const tl_guess *was, int field,
                             const tl_cell *truth) {
    const tl_column *column = &was->plan->columns[field];
    return !(was->spawned && tl_cell_equal(column->format, column->initial, was->cells[field])) &&
           truth != NULL && !tl_forecast_agrees(self, column->format, was->cells[field], *truth);
}

bool tl_guess_is_refuted(const tl_forecast *self, const tl_guess *was, const tl_guess *is,
                         const tl_copy *copy, tl_change change) {
    bool placed = was->moved || (was->spawned && !tl_act_leads(was->act));
    bool wrong = (placed && change.pose) ||
                 (was->act != NULL && !was_taken(was->act, tl_guess_act(is, copy)));
    TL_EACH_BIT (field, change.fields & was->fields) {
        wrong =
            wrong || is_field_refuted(self, was, (int)field, tl_guess_cell(is, copy, (int)field));
    }
    return wrong;
}

// ---- One entity, as the game had it and as it will

typedef struct difference {
    const tl_guess *was, *is; // either may be NULL
    const tl_copy *copy;      // and so may this
    bool was_there, is_there;
} difference;

static bool is_there(const tl_guess *guess, const tl_copy *copy) {
    return guess != NULL ? !guess->removed && (guess->spawned || copy != NULL) : copy != NULL;
}

static difference difference_of(const tl_forecast *self, tl_entity id) {
    difference found = {tl_guesses_find(&self->former, id), tl_guesses_find(&self->guesses, id),
                        .copy = tl_replica_find(&self->client->replica, id)};
    found.was_there = is_there(found.was, found.copy);
    found.is_there = is_there(found.is, found.copy);
    return found;
}

typedef enum stage {
    ENTERS,
    CHANGES,
    LEAVES,
} stage;

// Returns whether the former guess was wrong.
static bool tell_of(tl_forecast *self, tl_entity id, stage now) {
    const tl_client_callbacks *callbacks = &self->client->options.callbacks;
    difference d = difference_of(self, id);
    if (now == ENTERS && d.is_there && !d.was_there) {
        if (callbacks->enter != NULL) {
            callbacks->enter(callbacks->context, id);
        }
        return d.was != NULL;
    }
    if (now == CHANGES && d.is_there && d.was_there) {
        tl_change change = tl_guess_compare(d.was, d.copy, d.is, d.copy);
        if (tl_change_is_news(change) && callbacks->change != NULL) {
            callbacks->change(callbacks->context, id, change);
        }
        return d.was != NULL && tl_guess_is_refuted(self, d.was, d.is, d.copy, change);
    }
    if (now == LEAVES && d.was_there && !d.is_there) {
        if (callbacks->leave != NULL) {
            callbacks->leave(callbacks->context, id);
        }
        ((tl_guess *)(d.is != NULL ? d.is : d.was))->gone = true;
        return d.was != NULL && d.was->spawned;
    }
    return false;
}

static bool tell_stage(tl_forecast *self, stage now) {
    bool wrong = false;
    for (size_t i = 0; i < self->guesses.list.count; i++) {
        wrong |= tell_of(self, self->guesses.list.items[i].id, now);
    }
    for (size_t i = 0; i < self->former.list.count; i++) {
        tl_entity id = self->former.list.items[i].id;
        wrong |= tl_guesses_find(&self->guesses, id) == NULL && tell_of(self, id, now);
    }
    return wrong;
}

static void tell_events(tl_forecast *self) {
    const tl_client_callbacks *callbacks = &self->client->options.callbacks;
    for (size_t i = 0; i < self->echoes.count; i++) {
        tl_echo *echo = &self->echoes.items[i];
        if (!echo->told && callbacks->event != NULL) {
            tl_value args[TL_MAX_FIELDS];
            tl_row_values(tl_message_part(self, TL_EVENT, echo->event), echo->row, args);
            callbacks->event(callbacks->context, echo->event, args);
        }
        echo->told = true;
    }
}

// A run may spawn another kind in the same place as the last did, and that is another entity.
static bool part_namesakes(tl_forecast *self) {
    const tl_client_callbacks *callbacks = &self->client->options.callbacks;
    bool wrong = false;
    for (size_t i = 0; i < self->former.list.count; i++) {
        tl_guess *was = &self->former.list.items[i];
        tl_guess *is = tl_guesses_find(&self->guesses, was->id);
        if (is != NULL && is->kind != was->kind && !was->removed) {
            tl_guess newcomer = *is;
            *is = *was;
            if (callbacks->leave != NULL) {
                callbacks->leave(callbacks->context, was->id);
            }
            *is = newcomer;
            was->removed = wrong = true;
        }
    }
    return wrong;
}

bool tl_forecast_tell(tl_forecast *self) {
    for (size_t i = 0; i < self->guesses.list.count; i++) {
        tl_guess *is = &self->guesses.list.items[i];
        const tl_guess *was = tl_guesses_find(&self->former, is->id);
        is->gone = is->removed && was != NULL && was->gone;
    }
    bool wrong = part_namesakes(self);
    wrong |= tell_stage(self, ENTERS);
    wrong |= tell_stage(self, CHANGES);
    tell_events(self);
    return tell_stage(self, LEAVES) || wrong;
}
