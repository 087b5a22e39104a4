// Noting where entities are as a tick ends. Only those that have changed or lately moved are looked
// at, and that gives the same trails as looking at all of them would.
#include "rewind/rewind.h"

#include "base/error.h"
#include "base/sort.h"
#include "world/animation.h"
#include "world/between.h"

#include <stdlib.h>

enum {
    SPARE_TRAILS = 64 // of removed entities, before any are swept away
};

// One tick's work.
typedef struct survey {
    tl_rewind *rewind;
    int kinds[TL_MAX_REWOUND_KINDS]; // a migration renumbers them, or takes one away: -1
    size_t sorted;                   // trails; those after them were begun on this tick
} survey;

void tl_memory_free(tl_memory *memory, const tl_allocator *allocator) {
    for (size_t i = 0; i < memory->trails.count; i++) {
        tl_free(allocator, memory->trails.items[i].prints.items);
    }
    tl_free(allocator, memory->trails.items);
    tl_free(allocator, memory->fresh.items);
    tl_table_free(&memory->trail_of, allocator);
    *memory = (tl_memory){0};
}

tl_trail *tl_trail_add(tl_memory *memory, const tl_allocator *allocator, tl_entity entity) {
    size_t index = memory->trails.count;
    if (!TL_RESERVE(allocator, &memory->trails, index + 1) ||
        !tl_table_set(&memory->trail_of, allocator, entity, (uint32_t)index)) {
        return NULL;
    }
    memory->trails.items[memory->trails.count++] = (tl_trail){.entity = entity};
    return &memory->trails.items[index];
}

// For trails that have moved in their array. Replacing takes no memory.
static void index_from(tl_rewind *rewind, size_t first) {
    tl_memory *memory = &rewind->memory;
    for (size_t i = first; i < memory->trails.count; i++) {
        (void)tl_table_set(&memory->trail_of, &rewind->allocator, memory->trails.items[i].entity,
                           (uint32_t)i);
    }
}

static const int32_t *end_of(const tl_trail *trail) {
    size_t count = trail->prints.count;
    return count > 0 ? trail->prints.items[count - 1].pose : trail->start;
}

// Whether the newest step ends anywhere but where it starts.
static bool goes_somewhere(const tl_animation *queue) {
    tl_bytes step = tl_animation_entry(queue, 0).step;
    tl_pair to = tl_pair_find(step, "xyz");
    tl_pair from = tl_pair_find(step, "from");
    if (from.type != TL_STEP_VECTOR) {
        from = tl_pair_find(tl_animation_entry(queue, 1).step, "xyz");
    }
    return memcmp(from.numbers, to.numbers, sizeof to.numbers) != 0;
}

static tl_gait gait_of(const tl_world *world, const tl_record *record) {
    const tl_act *act = tl_cast_act(&world->cast, record->id);
    if (!tl_act_leads(act)) {
        return TL_GAIT_GLIDE;
    }
    bool hops = act->began == world->tick && !(act->ticks > 0) && goes_somewhere(act->queue);
    return hops ? TL_GAIT_HOP : TL_GAIT_STEP;
}

bool tl_trail_follow(const tl_world *world, const tl_trail *trail, const tl_record *record,
                     tl_footprint *print) {
    const tl_schema *schema = world->schema;
    *print = (tl_footprint){.tick = world->tick, .gait = gait_of(world, record)};
    memcpy(print->pose, record->pose, sizeof print->pose);
    return record->plane == trail->plane &&
           !tl_is_leap(schema, tl_schema_pose(schema, end_of(trail)),
                       tl_schema_pose(schema, record->pose), 1);
}

// ---- Adding to trails. Each of these is false when memory runs out.

static void start_over(tl_trail *trail, const tl_record *record) {
    trail->plane = record->plane;
    trail->prints.count = 0;
    memcpy(trail->start, record->pose, sizeof trail->start);
}

static bool extend(tl_rewind *rewind, tl_trail *trail, const tl_record *record) {
    if (record->plane == trail->plane &&
        memcmp(record->pose, end_of(trail), sizeof record->pose) == 0) {
        return true;
    }
    tl_footprint print;
    if (!tl_trail_follow(rewind->world, trail, record, &print)) {
        start_over(trail, record);
        return true;
    }
    return TL_PUSH(&rewind->allocator, &trail->prints, print);
}

// A step moves its entity without marking it as changed.
static bool is_fresh(const tl_world *world, const tl_trail *trail) {
    return trail->prints.count > 0 ||
           tl_act_is_under_way(tl_cast_act(&world->cast, trail->entity), world->tick);
}

static bool look_at(const survey *self, const tl_record *record) {
    tl_rewind *rewind = self->rewind;
    tl_memory *memory = &rewind->memory;
    tl_trail *trail = tl_trail_find(memory, record->id);
    if (trail == NULL) {
        trail = tl_trail_add(memory, &rewind->allocator, record->id);
        if (trail == NULL) {
            return false;
        }
        trail->born = rewind->world->tick;
        start_over(trail, record);
    }
    if (trail->fresh) {
        return true; // its turn is to come
    }
    if (!TL_RESERVE(&rewind->allocator, &memory->fresh, memory->fresh.count + 1) ||
        !extend(rewind, trail, record)) {
        return false;
    }
    trail->fresh = is_fresh(rewind->world, trail);
    if (trail->fresh) {
        memory->fresh.items[memory->fresh.count++] = trail->entity;
    }
    return true;
}

static bool look_at_changes(const survey *self) {
    const tl_world *world = self->rewind->world;
    bool room = true;
    for (size_t i = 0; i < world->changed.count; i++) {
        const tl_record *record = &world->records.items[world->changed.items[i]];
        for (int k = 0; record->id != 0 && k < self->rewind->kind_count; k++) {
            room &= self->kinds[k] != record->kind || look_at(self, record);
        }
    }
    return room;
}

static bool look_at_all(const survey *self) {
    const tl_world *world = self->rewind->world;
    bool room = true;
    for (int k = 0; k < self->rewind->kind_count; k++) {
        const tl_store *store = self->kinds[k] >= 0 ? world->stores.items[self->kinds[k]] : NULL;
        for (uint32_t row = 0; store != NULL && row < store->count; row++) {
            room &= look_at(self, &world->records.items[store->records[row]]);
        }
    }
    return room;
}

// Ids only rise, so the new trails belong last, unless one was once missed for want of memory.
static void sort_new_trails(const survey *self) {
    tl_memory *memory = &self->rewind->memory;
    if (memory->trails.count == self->sorted) {
        return;
    }
    tl_trail *first = memory->trails.items + self->sorted;
    tl_sort(first, memory->trails.count - self->sorted, sizeof *first, tl_compare_keys);
    bool in_order = self->sorted == 0 || first[-1].entity < first->entity;
    if (!in_order) {
        tl_sort(memory->trails.items, memory->trails.count, sizeof *first, tl_compare_keys);
    }
    index_from(self->rewind, in_order ? self->sorted : 0);
}

// ---- Forgetting

static void forget_old_prints(tl_trail *trail, uint64_t oldest) {
    size_t old = 0;
    while (old < trail->prints.count && trail->prints.items[old].tick <= oldest) {
        old++;
    }
    if (old > 0) {
        memcpy(trail->start, trail->prints.items[old - 1].pose, sizeof trail->start);
        trail->prints.count -= old;
        memmove(trail->prints.items, trail->prints.items + old,
                trail->prints.count * sizeof(tl_footprint));
    }
}

int64_t tl_trail_length(const tl_trail *trail) {
    int64_t length = 0;
    const int32_t *from = trail->start;
    for (size_t i = 0; i < trail->prints.count; i++) {
        const int32_t *to = trail->prints.items[i].pose;
        length += llabs((int64_t)to[TL_X] - from[TL_X]) + llabs((int64_t)to[TL_Y] - from[TL_Y]);
        from = to;
    }
    return length;
}

// Extends and trims each fresh trail, and lists only those that stay so.
static bool tend_fresh_trails(tl_rewind *rewind) {
    tl_memory *memory = &rewind->memory;
    bool room = true;
    size_t kept = 0;
    rewind->drift = 0;
    rewind->footprints = 0;
    for (size_t i = 0; i < memory->fresh.count; i++) {
        tl_trail *trail = tl_trail_find(memory, memory->fresh.items[i]);
        const tl_record *record = tl_world_record(rewind->world, trail->entity);
        room &= record == NULL || extend(rewind, trail, record);
        forget_old_prints(trail, memory->oldest);
        trail->fresh = record != NULL && is_fresh(rewind->world, trail);
        if (trail->fresh) {
            memory->fresh.items[kept++] = trail->entity;
            int64_t length = tl_trail_length(trail);
            rewind->drift = TL_MAX(rewind->drift, length);
            rewind->footprints += trail->prints.count;
        } else {
            tl_free(&rewind->allocator, trail->prints.items);
            memset(&trail->prints, 0, sizeof trail->prints);
        }
    }
    memory->fresh.count = kept;
    return room;
}

// In bulk, once they outnumber the rest. None of them is fresh, so none holds memory.
static void sweep_removed(const survey *self) {
    const tl_world *world = self->rewind->world;
    tl_memory *memory = &self->rewind->memory;
    size_t living = 0;
    for (int k = 0; k < self->rewind->kind_count; k++) {
        living += self->kinds[k] >= 0 ? world->stores.items[self->kinds[k]]->count : 0;
    }
    if (memory->trails.count <= 2 * living + SPARE_TRAILS) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < memory->trails.count; i++) {
        if (tl_entity_exists(world, memory->trails.items[i].entity)) {
            memory->trails.items[kept++] = memory->trails.items[i];
        } else {
            tl_table_remove(&memory->trail_of, memory->trails.items[i].entity);
        }
    }
    memory->trails.count = kept;
    index_from(self->rewind, 0);
}

tl_status tl_rewind_note_tick(void *context, tl_error *error) {
    tl_rewind *rewind = context;
    tl_memory *memory = &rewind->memory;
    survey self = {.rewind = rewind, .sorted = memory->trails.count};
    for (int k = 0; k < rewind->kind_count; k++) {
        self.kinds[k] = tl_schema_find(rewind->world->schema, TL_KIND, rewind->kinds[k]);
    }
    uint64_t next = rewind->world->tick + 1;
    memory->oldest = TL_MAX(memory->oldest, next - TL_MIN(next, rewind->window));
    bool room = rewind->in_step ? look_at_changes(&self) : look_at_all(&self);
    sort_new_trails(&self);
    room &= tend_fresh_trails(rewind);
    sweep_removed(&self);
    rewind->in_step = room;
    return room ? TL_OK : TL_OUT_OF_MEMORY(error);
}
