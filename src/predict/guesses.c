// Running the pending commands in the shadow, in one transaction. What they leave changed is copied
// out, the transaction is undone, and whatever then proves to be as it was before is dropped.
#include "predict/forecast.h"

// Where a record stood at the end of some tick.
typedef struct footprint {
    tl_entity twin;
    int age; // of that tick, before the last
    int32_t pose[TL_AXES];
} footprint;

// A record that was changed, and what was in it by then.
typedef struct outcome {
    uint32_t record;
    tl_entity twin; // or zero
    uint32_t guess; // or TL_ABSENT
} outcome;

typedef struct trial {
    tl_forecast *self;
    tl_world *world;
    size_t count; // of commands
    TL_ARRAY(footprint) footprints;
    TL_ARRAY(outcome) outcomes;
} trial;

// ---- Sets of guesses

tl_guess *tl_guesses_find(const tl_guesses *guesses, tl_entity entity) {
    uint32_t index = tl_table_get(&guesses->index, entity);
    return index != TL_ABSENT ? &guesses->list.items[index] : NULL;
}

static void drop_fields(const tl_forecast *self, tl_guess *guess, uint64_t fields) {
    const tl_column *columns = guess->plan->columns;
    TL_EACH_BIT (field, guess->fields & fields) {
        tl_cell_release(tl_forecast_pool(self), columns[field].format, guess->cells[field]);
    }
    guess->fields &= ~fields;
}

static size_t cells_size(const tl_plan *plan) {
    return (size_t)(plan->shape.field_count + 1) * sizeof(tl_cell);
}

void tl_guesses_clear(const tl_forecast *self, tl_guesses *guesses) {
    for (size_t i = 0; i < guesses->list.count; i++) {
        tl_guess *guess = &guesses->list.items[i];
        drop_fields(self, guess, UINT64_MAX);
        tl_pool_give(tl_forecast_pool(self), guess->cells, cells_size(guess->plan));
        tl_act_release(tl_forecast_pool(self), guess->act);
    }
    guesses->list.count = 0;
    tl_table_clear(&guesses->index);
}

static tl_guess *add_guess(tl_forecast *self, tl_entity id, int kind) {
    tl_guesses *guesses = &self->guesses;
    const tl_allocator *allocator = tl_forecast_allocator(self);
    tl_guess guess = {id, tl_world_plan(self->shadow.world, kind), .kind = kind};
    size_t index = guesses->list.count;
    if (!TL_RESERVE(allocator, &guesses->list, index + 1) ||
        !tl_table_reserve(&guesses->index, allocator, index + 1) ||
        (guess.cells = tl_pool_take(tl_forecast_pool(self), cells_size(guess.plan))) == NULL) {
        return NULL;
    }
    (void)tl_table_set(&guesses->index, allocator, id, (uint32_t)index);
    guesses->list.items[guesses->list.count++] = guess;
    return &guesses->list.items[index];
}

const tl_act *tl_guess_act(const tl_guess *guess, const tl_copy *copy) {
    return guess != NULL && guess->act != NULL ? guess->act
           : copy != NULL                      ? tl_copy_act(copy)
                                               : NULL;
}

const int32_t *tl_guess_end(const tl_guess *guess, const tl_copy *copy) {
    if (guess != NULL && tl_act_leads(guess->act)) {
        return guess->act->to;
    }
    return guess != NULL && (guess->moved || guess->spawned) ? guess->trail[0] : tl_copy_end(copy);
}

tl_pose tl_guess_start(const tl_schema *schema, const tl_guess *guess, const tl_copy *copy) {
    const tl_act *act = tl_guess_act(guess, copy);
    return tl_schema_pose(schema, tl_act_leads(act) ? act->from : tl_guess_end(guess, copy));
}

// ---- Running

// The game's id for an entity of the shadow, be it a twin or a spawn of this run.
static tl_entity id_in_game(const tl_forecast *self, tl_entity twin) {
    tl_entity before = self->shadow.last_twin;
    if (twin <= before) {
        return tl_shadow_original(self, twin);
    }
    const tl_pending *command = self->pending.items;
    for (; twin > command->last_spawn; command++) {
        before = command->last_spawn;
    }
    uint64_t ordinal = twin - before - 1;
    return ordinal < TL_MAX_GUESSED_SPAWNS
               ? tl_forecast_matched(self, tl_guess_id(command->sequence, (uint32_t)ordinal))
               : 0;
}

static void write_twin(void *self, tl_writer *writer, tl_entity entity) {
    tl_write_64(writer, tl_shadow_twin(self, entity));
}

static tl_entity read_id(void *self, tl_reader *reader) {
    return id_in_game(self, tl_read_64(reader));
}

static bool is_heard(const tl_forecast *self, const tl_emitted *event) {
    const tl_world *world = self->shadow.world;
    const tl_member *member = tl_world_member(world, self->shadow.player);
    tl_spot eye;
    if (event->audience != TL_TO_NEARBY) {
        return true;
    }
    tl_circles about = {event->spot.x, event->spot.y, .inner = member->radius};
    return tl_member_eye(world, member, &eye) && eye.plane == event->spot.plane &&
           tl_distance_squared(&about, eye.x, eye.y) <= member->radius * member->radius;
}

static bool note_event(tl_forecast *self, uint32_t sequence, const tl_emitted *event) {
    const tl_part *part = tl_message_part(self, TL_EVENT, event->event);
    tl_pool *pool = tl_forecast_pool(self);
    tl_reader args = {.bytes = tl_world_letter(self->shadow.world, event->args)};
    tl_cell row[TL_MAX_FIELDS];
    if (!TL_RESERVE(tl_forecast_allocator(self), &self->echoes, self->echoes.count + 1) ||
        tl_row_read(&args, pool, part, &(tl_naming){self, .read = read_id}, row, NULL) != TL_OK) {
        return false;
    }
    tl_echo echo = {sequence, event->event, .row = tl_row_copy(pool, part, row)};
    tl_row_release(pool, part, row);
    if (echo.row != NULL) {
        self->echoes.items[self->echoes.count++] = echo;
    }
    return echo.row != NULL;
}

// The server has named the avatar, but has yet to send it. A rule would take it that there is none.
static bool awaits_avatar(const tl_forecast *self) {
    return self->client->avatar != 0 &&
           tl_world_member(self->shadow.world, self->shadow.player)->avatar == 0;
}

static bool run_command(tl_forecast *self, tl_pending *command) {
    tl_world *world = self->shadow.world;
    tl_writer_clear(&world->payload);
    tl_row_write(&world->payload, tl_message_part(self, TL_COMMAND, command->command), command->row,
                 &(tl_naming){self, .write = write_twin});
    tl_claims_write(&world->payload, (tl_claims){TL_SEEN_NOW, command->tick});
    if (world->payload.failed) {
        return false;
    }
    tl_command queued = {self->shadow.player, (uint16_t)command->command, command->sequence,
                         tl_writer_bytes(&world->payload)};
    size_t first_event = world->events.count;
    tl_error refusal;
    world->reply = &(tl_letter){0};
    bool ran = !awaits_avatar(self) && tl_world_run_command(world, &queued, &refusal) == TL_OK;
    world->reply = NULL;
    command->last_spawn = world->last_entity;
    self->client->stats.predictions += !command->has_run;
    command->has_run = true;

    // Once the server has run it, its own events may have been told.
    bool emits = ran && !command->has_emitted && command->sequence > self->client->last_run;
    command->has_emitted |= ran;
    for (size_t i = first_event; emits && i < world->events.count; i++) {
        const tl_emitted *event = &world->events.items[i];
        if (is_heard(self, event) && !note_event(self, command->sequence, event)) {
            return false;
        }
    }
    return true;
}

// As tl_cast_advance, which keeps a list that cannot be undone.
static bool move_walkers(tl_world *world) {
    for (size_t i = 0; i < world->cast.walkers.count; i++) {
        tl_record *record = tl_world_record(world, world->cast.walkers.items[i]);
        const tl_act *act = record != NULL ? tl_cast_act(&world->cast, record->id) : NULL;
        int32_t pose[TL_AXES];
        if (tl_act_leads(act)) {
            tl_act_pose(act, world->tick, pose);
            if (tl_world_put(world, record, record->plane, pose, 0, NULL) != TL_OK) {
                return false;
            }
        }
    }
    return true;
}

static bool take_footprints(trial *run, int age) {
    for (size_t i = 0; i < run->world->changed.count; i++) {
        const tl_record *record = &run->world->records.items[run->world->changed.items[i]];
        footprint print = {record->id, .age = age};
        memcpy(print.pose, record->pose, sizeof print.pose);
        if ((record->changes & TL_CHANGED_POSE) &&
            !TL_PUSH(tl_forecast_allocator(run->self), &run->footprints, print)) {
            return false;
        }
    }
    return true;
}

// A command whose tick has passed is late, and will run on the server's next.
static bool run_commands(trial *run) {
    tl_world *world = run->world;
    uint64_t base = world->tick;
    int age = TL_TRAIL - 1;
    bool room = true;
    for (size_t i = 0; room && i < run->count; i++) {
        tl_pending *command = &run->self->pending.items[i];
        for (; room && age > 0 && command->tick + (uint64_t)age > run->self->guesses.tick; age--) {
            room = take_footprints(run, age);
        }
        uint64_t tick = TL_MAX(command->tick, base + 1);
        if (tick > world->tick) {
            world->tick = tick;
            room = room && move_walkers(world);
        }
        room = room && run_command(run->self, command);
    }
    world->tick = base;
    return room;
}

// ---- What they did

static bool copy_out(tl_forecast *self, const tl_record *record, tl_guess *guess) {
    const tl_world *world = self->shadow.world;
    guess->spawned = record->id > self->shadow.last_twin;
    guess->owned = record->owner != 0;
    guess->act = tl_act_retain(tl_cast_act(&world->cast, record->id));
    guess->moved = (record->changes & TL_CHANGED_POSE) != 0 && !tl_act_leads(guess->act);
    memcpy(guess->trail[0], record->pose, sizeof record->pose);
    for (int field = 0; field < guess->plan->shape.field_count; field++) {
        bool hidden = guess->plan->shape.fields[field].visibility != TL_PUBLIC && !guess->owned;
        if (!hidden && !tl_cell_rename(self, guess->plan->columns[field].format,
                                       *tl_world_cell(world, record, field), id_in_game,
                                       &guess->cells[field])) {
            return false;
        }
        guess->fields |= hidden ? 0 : TL_BIT(field);
    }
    return true;
}

// Nothing is known of another plane, so there is no guess for what goes there. Nor is there for a
// spawn that the server's has replaced.
static bool collect(trial *run, uint32_t index) {
    tl_forecast *self = run->self;
    const tl_record *record = &run->world->records.items[index];
    if ((record->changes & ~TL_CHANGED_SEAT) == 0) {
        return true;
    }
    tl_entity id = record->id != 0 ? id_in_game(self, record->id) : 0;
    bool replaced = record->id > self->shadow.last_twin && tl_replica_slot(id) < TL_GUESS_SLOT;
    outcome seen = {index, record->id, TL_ABSENT};
    if (id != 0 && !replaced && record->plane == self->shadow.plane) {
        seen.guess = (uint32_t)self->guesses.list.count;
        tl_guess *guess = add_guess(self, id, record->kind);
        if (guess == NULL || !copy_out(self, record, guess)) {
            return false;
        }
    }
    return TL_PUSH(tl_forecast_allocator(self), &run->outcomes, seen);
}

static void lay_trail(const trial *run, tl_guess *guess, tl_entity twin, const int32_t *start) {
    for (int age = 1; age < TL_TRAIL; age++) {
        memcpy(guess->trail[age], start, sizeof guess->trail[age]);
    }
    for (size_t i = 0; i < run->footprints.count; i++) {
        const footprint *print = &run->footprints.items[i];
        if (print->twin == twin) {
            memcpy(guess->trail[print->age], print->pose, sizeof print->pose);
        }
    }
}

// With the transaction undone, keeps only what differs from the record.
static bool trim(const trial *run, tl_guess *guess, const tl_record *record) {
    const tl_forecast *self = run->self;
    TL_EACH_BIT (field, guess->fields) {
        const tl_format *format = guess->plan->columns[field].format;
        tl_cell before;
        if (!tl_cell_rename(self, format, *tl_world_cell(run->world, record, (int)field),
                            tl_shadow_original, &before)) {
            return false;
        }
        drop_fields(self, guess,
                    tl_cell_equal(format, before, guess->cells[field]) ? TL_BIT(field) : 0);
        tl_cell_release(tl_forecast_pool(self), format, before);
    }
    const tl_act *act = tl_cast_act(&run->world->cast, record->id);
    bool halted = tl_act_leads(act) && !tl_act_leads(guess->act);
    guess->moved |= halted;
    if (guess->act == act) {
        tl_act_release(tl_forecast_pool(self), guess->act);
        guess->act = NULL;
    }
    return true;
}

static bool settle(const trial *run, outcome seen) {
    tl_forecast *self = run->self;
    const tl_record *record = &run->world->records.items[seen.record];
    tl_guess *guess = seen.guess != TL_ABSENT ? &self->guesses.list.items[seen.guess] : NULL;
    if (guess != NULL) {
        lay_trail(run, guess, seen.twin, guess->spawned ? guess->trail[0] : record->pose);
    }
    if (record->id == 0 || record->id == seen.twin) {
        return guess == NULL || guess->spawned || trim(run, guess, record);
    }
    guess = add_guess(self, tl_shadow_original(self, record->id), record->kind);
    if (guess != NULL) {
        guess->removed = true;
    }
    return guess != NULL;
}

bool tl_guesses_make(tl_forecast *self, size_t count) {
    trial run = {self, self->shadow.world, .count = count};
    self->shadow.last_twin = run.world->last_entity;
    self->guesses.tick = 0;
    for (size_t i = 0; i < count; i++) {
        self->guesses.tick = TL_MAX(self->guesses.tick, self->pending.items[i].tick);
    }
    tl_savepoint savepoint = tl_undo_begin(run.world);
    bool room = run_commands(&run);
    for (size_t i = 0; room && i < run.world->changed.count; i++) {
        room = collect(&run, run.world->changed.items[i]);
    }
    tl_undo_roll_back(run.world, savepoint);
    for (size_t i = 0; room && i < run.outcomes.count; i++) {
        room = settle(&run, run.outcomes.items[i]);
    }
    tl_free(tl_forecast_allocator(self), run.footprints.items);
    tl_free(tl_forecast_allocator(self), run.outcomes.items);
    return room;
}
