// Timers. One that is cancelled, or whose entity is removed, stays in place until that is final.
// So undoing has nothing to put back; and as timers fire between transactions, it never fires.
#include "world/world.h"

#include "base/error.h"

struct tl_alarm {
    uint64_t due;
    tl_timer id;
    tl_entity entity;
    uint32_t period;
    uint32_t position; // in the heap
    uint32_t previous; // among its entity's, or TL_ABSENT
    uint32_t next;     // likewise; or one more than the next spare alarm
    bool cancelled;
    char name[TL_MAX_NAME + 1];
};

static tl_alarm *alarm_at(const tl_timers *timers, uint32_t index) {
    return &timers->alarms.items[index];
}

static tl_alarm *find(const tl_timers *timers, tl_timer timer) {
    uint32_t index = tl_table_get(&timers->alarm_of, timer);
    return index != TL_ABSENT ? alarm_at(timers, index) : NULL;
}

static bool is_running(const tl_world *world, const tl_alarm *alarm) {
    return alarm != NULL && !alarm->cancelled &&
           (alarm->entity == 0 || tl_entity_exists(world, alarm->entity));
}

// ---- The heap

static bool fires_before(const tl_timers *timers, uint32_t first, uint32_t second) {
    const tl_alarm *a = alarm_at(timers, first);
    const tl_alarm *b = alarm_at(timers, second);
    return a->due != b->due ? a->due < b->due : a->id < b->id;
}

static void seat(tl_timers *timers, uint32_t index, uint32_t position) {
    timers->heap.items[position] = index;
    alarm_at(timers, index)->position = position;
}

// Fills a hole in the heap with an alarm, which rises or sinks to where it belongs.
static void settle(tl_timers *timers, uint32_t index, uint32_t hole) {
    const uint32_t *heap = timers->heap.items;
    while (hole > 0 && fires_before(timers, index, heap[(hole - 1) / 2])) {
        seat(timers, heap[(hole - 1) / 2], hole);
        hole = (hole - 1) / 2;
    }
    for (uint32_t child = 2 * hole + 1; child < timers->heap.count; child = 2 * hole + 1) {
        if (child + 1 < timers->heap.count && fires_before(timers, heap[child + 1], heap[child])) {
            child++;
        }
        if (!fires_before(timers, heap[child], index)) {
            break;
        }
        seat(timers, heap[child], hole);
        hole = child;
    }
    seat(timers, index, hole);
}

// ---- Life

static bool make_room(tl_world *world) {
    tl_timers *timers = &world->timers;
    if (timers->spare == 0) {
        if (!TL_EXTEND(world->allocator, &timers->alarms, timers->alarms.count + 1)) {
            return false;
        }
        timers->spare = (uint32_t)timers->alarms.count;
    }
    return TL_RESERVE(world->allocator, &timers->heap, timers->heap.count + 1) &&
           tl_table_reserve(&timers->alarm_of, world->allocator, timers->alarm_of.count + 1) &&
           tl_table_reserve(&timers->first_of, world->allocator, timers->first_of.count + 1) &&
           tl_undo_reserve(world, sizeof(tl_timer));
}

// There is room.
static void add(tl_world *world, const tl_timer_options *options) {
    tl_timers *timers = &world->timers;
    uint32_t index = timers->spare - 1;
    tl_alarm *alarm = alarm_at(timers, index);
    timers->spare = alarm->next;
    *alarm = (tl_alarm){.due = world->tick + options->delay,
                        .id = ++timers->last,
                        .entity = options->entity,
                        .period = options->period,
                        .previous = TL_ABSENT,
                        .next = tl_table_get(&timers->first_of, options->entity)};
    memcpy(alarm->name, options->name, strlen(options->name) + 1);
    if (alarm->next != TL_ABSENT) {
        alarm_at(timers, alarm->next)->previous = index;
    }
    (void)tl_table_set(&timers->first_of, world->allocator, alarm->entity, index);
    (void)tl_table_set(&timers->alarm_of, world->allocator, alarm->id, index);
    timers->heap.count++;
    settle(timers, index, (uint32_t)timers->heap.count - 1);
}

// The alarm may be NULL.
static void discard(tl_world *world, tl_alarm *alarm) {
    if (alarm == NULL) {
        return;
    }
    tl_timers *timers = &world->timers;
    if (alarm->next != TL_ABSENT) {
        alarm_at(timers, alarm->next)->previous = alarm->previous;
    }
    if (alarm->previous != TL_ABSENT) {
        alarm_at(timers, alarm->previous)->next = alarm->next;
    } else if (alarm->next != TL_ABSENT) {
        (void)tl_table_set(&timers->first_of, world->allocator, alarm->entity, alarm->next);
    } else {
        tl_table_remove(&timers->first_of, alarm->entity);
    }
    if (alarm->position != --timers->heap.count) {
        settle(timers, timers->heap.items[timers->heap.count], alarm->position);
    }
    tl_table_remove(&timers->alarm_of, alarm->id);
    tl_data_forget(world, (tl_holder){TL_HELD_BY_TIMER, alarm->id});
    alarm->next = timers->spare;
    timers->spare = (uint32_t)(alarm - timers->alarms.items) + 1;
}

// Each note here is a timer's id.
static tl_alarm *noted(const tl_world *world, const void *note) {
    return find(&world->timers, *(const tl_timer *)note);
}

static void undo_start(tl_world *world, const void *note) {
    discard(world, noted(world, note));
    world->timers.last--;
}

static tl_status start(tl_world *world, const tl_timer_options *options, tl_error *error) {
    static const tl_undo_action starting = {undo_start, NULL};
    TL_TRY(tl_check_name(options->name, error));
    if (world->rules.timer == NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "the world has no timer rule to run \"%s\"",
                       options->name);
    }
    if (options->delay == 0) {
        return TL_FAIL(error, TL_RANGE, "a timer's delay is at least 1 tick");
    }
    if (options->entity != 0) {
        TL_TRY(tl_world_check_entity(world, options->entity, error));
    }
    if (world->timers.heap.count == TL_MAX_TIMERS) {
        return TL_FAIL(error, TL_FULL, "a world has at most %d timers", TL_MAX_TIMERS);
    }
    if (!make_room(world)) {
        return TL_OUT_OF_MEMORY(error);
    }
    add(world, options);
    tl_world_touch(world, TL_SUBJECT_TIMER, world->timers.last);
    tl_undo_push(world, &starting, &world->timers.last, sizeof(tl_timer));
    if (options->data.tag == TL_DATUM_NONE) {
        return TL_OK;
    }
    tl_data table = tl_timer_data(world, world->timers.last, error);
    return table != 0 ? tl_data_assign(world, table, options->data, error) : TL_NO_MEMORY;
}

tl_timer tl_timer_start(tl_world *world, const tl_timer_options *options, tl_error *error) {
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = start(world, options != NULL ? options : &(tl_timer_options){0}, error);
    return tl_undo_end(world, savepoint, status) == TL_OK ? world->timers.last : 0;
}

static tl_status check_running(const tl_world *world, tl_timer timer, tl_error *error) {
    if (tl_timer_due(world, timer) == 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "timer %llu does not exist, or has ended",
                       (unsigned long long)timer);
    }
    return TL_OK;
}

static void undo_cancel(tl_world *world, const void *note) {
    noted(world, note)->cancelled = false;
}

static void keep_cancel(tl_world *world, const void *note) {
    discard(world, noted(world, note)); // its entity may have taken it along already
}

tl_status tl_timer_cancel(tl_world *world, tl_timer timer, tl_error *error) {
    static const tl_undo_action cancelling = {undo_cancel, keep_cancel};
    TL_TRY(check_running(world, timer, error));
    if (!tl_undo_reserve(world, sizeof timer)) {
        return TL_OUT_OF_MEMORY(error);
    }
    find(&world->timers, timer)->cancelled = true;
    tl_world_touch(world, TL_SUBJECT_TIMER, timer);
    tl_undo_push(world, &cancelling, &timer, sizeof timer);
    return TL_OK;
}

uint64_t tl_timer_due(const tl_world *world, tl_timer timer) {
    const tl_alarm *alarm = find(&world->timers, timer);
    return is_running(world, alarm) ? alarm->due : 0;
}

tl_data tl_timer_data(tl_world *world, tl_timer timer, tl_error *error) {
    if (check_running(world, timer, error) != TL_OK) {
        return 0;
    }
    return tl_data_of(world, (tl_holder){TL_HELD_BY_TIMER, timer}, error);
}

void tl_timers_forget(tl_world *world, tl_entity entity) {
    const tl_timers *timers = &world->timers;
    uint32_t index = tl_table_get(&timers->first_of, entity);
    while (index != TL_ABSENT) {
        tl_alarm *alarm = alarm_at(timers, index);
        index = alarm->next;
        discard(world, alarm);
    }
}

// ---- The whole

void tl_timers_fire(tl_world *world) {
    tl_timers *timers = &world->timers;
    while (timers->heap.count > 0 && alarm_at(timers, timers->heap.items[0])->due <= world->tick) {
        uint32_t index = timers->heap.items[0];
        tl_alarm firing = *alarm_at(timers, index); // a copy, for the rule may move the array
        tl_savepoint savepoint = tl_world_begin_rule(world);
        if (!world->is_over) {
            world->rules.timer(world->rules.context, world,
                               &(tl_timer_call){firing.id, firing.name, firing.entity});
        }
        tl_world_end_rule(world, savepoint);

        // Outside the transaction, or a rule that fails would be called for ever.
        tl_alarm *alarm = find(timers, firing.id);
        if (alarm != NULL && alarm->period > 0) {
            alarm->due += alarm->period;
            settle(timers, index, alarm->position);
        } else {
            discard(world, alarm);
        }
    }
}

tl_timer_call tl_timers_at(const tl_world *world, size_t index) {
    const tl_timers *timers = &world->timers;
    if (index >= timers->heap.count) {
        return (tl_timer_call){0};
    }
    const tl_alarm *alarm = alarm_at(timers, timers->heap.items[index]);
    return (tl_timer_call){alarm->id, alarm->name, alarm->entity};
}

tl_timer tl_timers_next_of(const tl_world *world, tl_entity entity, tl_timer after) {
    const tl_timers *timers = &world->timers;
    uint32_t index =
        after != 0 ? find(timers, after)->next : tl_table_get(&timers->first_of, entity);
    while (index != TL_ABSENT && !is_running(world, alarm_at(timers, index))) {
        index = alarm_at(timers, index)->next;
    }
    return index != TL_ABSENT ? alarm_at(timers, index)->id : 0;
}

tl_timer_options tl_timers_describe(const tl_world *world, tl_timer timer) {
    const tl_alarm *alarm = find(&world->timers, timer);
    return (tl_timer_options){
        .name = alarm->name, .period = alarm->period, .entity = alarm->entity};
}

void tl_timers_destroy(tl_world *world) {
    tl_free(world->allocator, world->timers.alarms.items);
    tl_free(world->allocator, world->timers.heap.items);
    tl_table_free(&world->timers.alarm_of, world->allocator);
    tl_table_free(&world->timers.first_of, world->allocator);
}

uint64_t tl_timers_hash(const tl_world *world) {
    const tl_timers *timers = &world->timers;
    uint64_t sum = timers->last;
    for (size_t i = 0; i < timers->heap.count; i++) {
        const tl_alarm *alarm = alarm_at(timers, timers->heap.items[i]);
        if (is_running(world, alarm)) {
            uint64_t words[] = {alarm->id, alarm->due, alarm->entity, alarm->period};
            uint64_t hash = tl_hash_bytes(0, words, sizeof words);
            sum += tl_hash_bytes(hash, alarm->name, strlen(alarm->name));
        }
    }
    return sum;
}
