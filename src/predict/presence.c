// Where predicted entities are drawn.
//
// Others are drawn a little in the past. One that a guess moves or animates is drawn in the
// present, and stays there when the server agrees, until the past has caught up with all that it
// was seen to do. Whenever news or a new guess would make it jump, the jump is kept as an error
// that fades.
#include "predict/forecast.h"

#define GLIDE_SECONDS 0.15

static tl_presence *presence_of(const tl_forecast *self, tl_entity entity) {
    uint32_t index = tl_table_get(&self->presence_of, entity);
    return index != TL_ABSENT ? &self->presences.items[index] : NULL;
}

static double drawn_now(const tl_forecast *self) {
    return tl_clock_drawn(&self->client->clock, self->client->now);
}

// A command that is sent now runs on the next tick. A move is drawn on its way to that tick, and a
// step as if it had begun already: either way something happens at once.
static double present_at(const tl_forecast *self, double drawn) {
    const tl_clock *clock = &self->client->clock;
    return drawn + clock->delay + clock->ahead - clock->offset;
}

// ---- Looking

static tl_pose along_trail(const tl_forecast *self, const tl_guess *guess, double present) {
    const tl_schema *schema = self->client->schema;
    double age = TL_MIN(TL_MAX((double)self->guesses.tick - present, 0), TL_TRAIL - 1);
    int later = TL_MIN((int)age, TL_TRAIL - 2);
    tl_pose to = tl_schema_pose(schema, guess->trail[later]);
    tl_pose from = tl_schema_pose(schema, guess->trail[later + 1]);
    return tl_is_leap(schema, from, to, 1) ? to : tl_pose_blend(to, from, age - later);
}

static tl_sight in_present(const tl_forecast *self, tl_entity entity, double lag, double drawn) {
    const tl_client *client = self->client;
    const tl_guess *guess = client->overlay->calls->find(client->overlay, entity);
    const tl_copy *copy = tl_replica_find(&client->replica, entity);
    double present = present_at(self, drawn);
    tl_sight sight = {.act = tl_guess_act(guess, copy), .tick = present + 1 - lag};
    if (guess != NULL && guess->moved) {
        sight.pose = along_trail(self, guess, present);
    } else if (tl_act_leads(sight.act)) {
        sight.pose = tl_act_pose_at(client->schema, sight.act, sight.tick);
    } else {
        sight.pose = tl_schema_pose(client->schema, tl_guess_end(guess, copy));
    }
    return sight;
}

static tl_sight without_error(const tl_forecast *self, const tl_presence *presence, double drawn) {
    const tl_copy *copy = tl_replica_find(&self->client->replica, presence->id);
    if (presence->ahead || copy == NULL) {
        return in_present(self, presence->id, presence->lag, drawn);
    }
    return (tl_sight){tl_copy_pose_at(self->client->schema, copy, drawn),
                      tl_copy_act_at(copy, drawn), drawn};
}

static double error_left(const tl_forecast *self, const tl_presence *presence, double drawn) {
    double gone = (drawn - presence->error_tick) / (GLIDE_SECONDS * self->client->clock.rate);
    double left = 1 - TL_MIN(TL_MAX(gone, 0), 1);
    return left * left;
}

static tl_sight with_error(const tl_forecast *self, const tl_presence *presence, double drawn) {
    tl_sight sight = without_error(self, presence, drawn);
    double left = error_left(self, presence, drawn);
    sight.pose.x += presence->error.x * left;
    sight.pose.y += presence->error.y * left;
    sight.pose.z += presence->error.z * left;
    return sight;
}

bool tl_forecast_look(const tl_forecast *self, tl_entity entity, double tick, tl_sight *sight) {
    const tl_presence *presence = presence_of(self, entity);
    const tl_guess *guess = self->overlay.calls->find(&self->overlay, entity);
    bool guessed = guess != NULL && (guess->spawned || guess->moved || guess->act != NULL);
    if (presence != NULL && tick < INFINITY) {
        *sight = with_error(self, presence, tick);
    } else if (guessed || (presence != NULL && presence->ahead)) {
        *sight = in_present(self, entity, 0, tick < INFINITY ? tick : drawn_now(self));
        if (guess != NULL && guess->moved) {
            sight->pose = tl_schema_pose(self->client->schema, guess->trail[0]);
        }
    } else {
        return false;
    }
    return true;
}

// ---- Coming and going

// With no memory for one, an entity is drawn where it is guessed to be, and does not glide.
static tl_presence *add_presence(tl_forecast *self, tl_entity entity, tl_pose was) {
    const tl_allocator *allocator = tl_forecast_allocator(self);
    size_t index = self->presences.count;
    if (!TL_RESERVE(allocator, &self->presences, index + 1) ||
        !tl_table_set(&self->presence_of, allocator, entity, (uint32_t)index)) {
        return NULL;
    }
    self->presences.items[self->presences.count++] = (tl_presence){entity, .was = was};
    return &self->presences.items[index];
}

static void remove_presence(tl_forecast *self, tl_presence *presence) {
    tl_entity id = presence->id;
    tl_act_release(tl_forecast_pool(self), presence->act);
    *presence = self->presences.items[--self->presences.count];
    (void)tl_table_set(&self->presence_of, tl_forecast_allocator(self), presence->id,
                       (uint32_t)(presence - self->presences.items));
    tl_table_remove(&self->presence_of, id);
}

void tl_presences_clear(tl_forecast *self) {
    while (self->presences.count > 0) {
        remove_presence(self, self->presences.items);
    }
}

void tl_presences_rename(tl_forecast *self, const tl_guess *guess, tl_entity entity) {
    const tl_presence *known = presence_of(self, guess->id);
    tl_presence moved =
        known != NULL ? *known
                      : (tl_presence){.was = tl_schema_pose(self->client->schema, guess->trail[0])};
    tl_presence *presence = add_presence(self, entity, moved.was);
    if (presence != NULL) {
        moved.id = entity;
        moved.act = tl_act_retain(moved.act);
        *presence = moved;
    }
}

// ---- Following a change

void tl_presences_note(tl_forecast *self) {
    for (size_t i = self->presences.count; i-- > 0;) {
        tl_presence *presence = &self->presences.items[i];
        if (tl_client_holds(self->client, presence->id)) {
            presence->was = with_error(self, presence, drawn_now(self)).pose;
        } else {
            remove_presence(self, presence);
        }
    }
}

void tl_presences_shift(tl_forecast *self, double ticks) {
    for (size_t i = 0; i < self->presences.count; i++) {
        self->presences.items[i].error_tick += ticks;
    }
}

static bool stirs(const tl_guess *guess) {
    return guess != NULL && !guess->removed && (guess->moved || guess->act != NULL);
}

static void welcome_stirrers(tl_forecast *self) {
    for (size_t i = 0; i < self->guesses.list.count; i++) {
        const tl_guess *guess = &self->guesses.list.items[i];
        const tl_copy *copy = tl_replica_find(&self->client->replica, guess->id);
        if (stirs(guess) && (guess->spawned || copy != NULL) &&
            presence_of(self, guess->id) == NULL) {
            const tl_schema *schema = self->client->schema;
            add_presence(self, guess->id,
                         copy != NULL ? tl_copy_pose_at(schema, copy, drawn_now(self))
                                      : tl_guess_start(schema, guess, NULL));
        }
    }
}

// A step that the server adds to one that has been seen to end, as at the corner of a path, is
// played from its start. So the entity has waited for it, and trails the present from then on.
// A step that proves to have begun late plays on as it was, and so runs ahead of the present.
static void follow_steps(tl_forecast *self, tl_presence *presence, const tl_guess *guess) {
    const tl_act *act = tl_guess_act(guess, tl_replica_find(&self->client->replica, presence->id));
    const tl_act *shown = presence->act;
    double drawn = drawn_now(self);
    double now = present_at(self, drawn) + 1;
    if (act != NULL && shown != NULL &&
        tl_animation_hash(act->queue, 0) == tl_animation_hash(shown->queue, 0)) {
        presence->lag -= (double)act->began - (double)shown->began;
    } else if (guess != NULL && guess->act != NULL) {
        presence->lag = 0;
    } else if (act != NULL && shown != NULL && tl_animation_count(act->queue) > 1 &&
               tl_animation_hash(act->queue, 1) == tl_animation_hash(shown->queue, 0) &&
               now - presence->lag >= (double)shown->began + shown->ticks) {
        presence->lag = TL_MIN(TL_MAX(now - (double)act->began, 0), now - drawn);
    }
    presence->act = tl_act_retain((tl_act *)act);
    tl_act_release(tl_forecast_pool(self), (tl_act *)shown);
    if (act != NULL) {
        presence->until = TL_MAX(presence->until, (double)act->began + act->ticks);
    }
}

static void absorb_jump(const tl_forecast *self, tl_presence *presence) {
    double drawn = drawn_now(self);
    tl_pose shown = with_error(self, presence, drawn).pose;
    tl_pose was = presence->was;
    double slack = self->client->schema->settings.precision / 16;
    if (fabs(was.x - shown.x) + fabs(was.y - shown.y) + fabs(was.z - shown.z) < slack) {
        return;
    }
    tl_pose pose = without_error(self, presence, drawn).pose;
    bool leaps = tl_is_leap(self->client->schema, was, pose, 1);
    presence->error =
        leaps ? (tl_pose){0} : (tl_pose){was.x - pose.x, was.y - pose.y, was.z - pose.z, 0};
    presence->error_tick = drawn;
}

// Returns whether there is still a use for it.
static bool follow(tl_forecast *self, tl_presence *presence, bool glides) {
    const tl_guess *guess = tl_guesses_find(&self->guesses, presence->id);
    bool was_ahead = presence->ahead;
    if (stirs(guess)) {
        presence->ahead = true;
        presence->until = TL_MAX(presence->until, (double)self->guesses.tick);
    }
    if (presence->ahead) {
        follow_steps(self, presence, guess);
        presence->ahead = stirs(guess) || drawn_now(self) < presence->until + 1;
    }
    if (glides || presence->ahead != was_ahead) {
        absorb_jump(self, presence);
    }
    return presence->ahead || error_left(self, presence, drawn_now(self)) > 0;
}

void tl_presences_follow(tl_forecast *self, bool glides) {
    welcome_stirrers(self);
    for (size_t i = self->presences.count; i-- > 0;) {
        tl_presence *presence = &self->presences.items[i];
        if (!tl_client_holds(self->client, presence->id) || !follow(self, presence, glides)) {
            remove_presence(self, presence);
        }
    }
}
