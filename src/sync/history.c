#include "sync/history.h"

#include "sync/share.h"

enum {
    FETCH_AHEAD = 6, // entities, for each pointer that is followed
    SIFTING_GRAIN = 8192,
};

_Static_assert(TL_MAX_PLANES <= UINT16_MAX + 1, "a plane is shown in 16 bits");

double tl_history_time(const tl_history *history) {
    return (double)history->tick / history->world->schema->settings.tick_rate;
}

bool tl_history_start(tl_history *history, tl_world *world) {
    history->world = world;
    history->schema = world->schema;
    history->tick = world->tick;
    history->oldest = world->tick + 1;
    history->scratch.allocator = world->allocator;
    tl_meter meter = tl_meter_start(TL_METER_SECONDS, tl_history_time(history));
    bool room = TL_EXTEND(world->allocator, &history->extras, 1);
    for (int kind = 0; room && kind < (int)world->stores.count; kind++) {
        room = TL_PUSH(world->allocator, &history->first_meter, (uint32_t)history->meters.count);
        for (int i = 0; room && i <= tl_world_plan(world, kind)->shape.field_count; i++) {
            room = TL_PUSH(world->allocator, &history->meters, meter);
        }
    }
    history->first_event_meter = history->meters.count;
    for (int i = 0; room && i < tl_schema_count(world->schema, TL_EVENT); i++) {
        room = TL_PUSH(world->allocator, &history->meters, meter);
    }
    return room;
}

// The entity's own, which may be written; or NULL when memory runs out.
static tl_extras *own_extras(tl_history *history, uint32_t record) {
    tl_shown *shown = &history->shown.items[record];
    if (shown->extras == 0 && history->spare_extras != 0) {
        shown->extras = history->spare_extras;
        history->spare_extras = history->extras.items[shown->extras].next_spare;
    } else if (shown->extras == 0) {
        if (!TL_PUSH(history->world->allocator, &history->extras, (tl_extras){0})) {
            return NULL;
        }
        shown->extras = (uint32_t)history->extras.count - 1;
    }
    return &history->extras.items[shown->extras];
}

static void clear_shown(tl_history *history, uint32_t record) {
    tl_shown *shown = &history->shown.items[record];
    for (tl_track track = TL_TRACK_PUBLIC; track < TL_TRACK_MOTION; track++) {
        tl_cell *cells = tl_history_row(history, record, track)->cells;
        if (cells != NULL) {
            tl_row_destroy(&history->world->pool, tl_history_part(history, record, track), cells);
        }
    }
    if (shown->extras != 0) {
        tl_extras *extras = &history->extras.items[shown->extras];
        tl_act_release(&history->world->pool, extras->act);
        *extras = (tl_extras){.next_spare = history->spare_extras};
        history->spare_extras = shown->extras;
    }
    *shown = (tl_shown){0};
}

static void clear_log(tl_history *history, tl_log *log) {
    for (size_t i = 0; i < log->rows.count; i++) {
        if (i + 2 * (size_t)FETCH_AHEAD < log->rows.count) {
            tl_prefetch(log->rows.items[i + 2 * (size_t)FETCH_AHEAD].cells, 1);
        }
        tl_row_destroy(&history->world->pool, log->rows.items[i].part, log->rows.items[i].cells);
        tl_act_release(&history->world->pool, log->rows.items[i].act);
    }
    log->rows.count = 0;
}

void tl_history_free(tl_history *history) {
    const tl_allocator *allocator = history->world->allocator;
    for (uint32_t i = 0; i < history->shown.count; i++) {
        clear_shown(history, i);
    }
    for (size_t i = 0; i < TL_COUNT_OF(history->logs); i++) {
        clear_log(history, &history->logs[i]);
        tl_free(allocator, history->logs[i].motions.items);
        tl_free(allocator, history->logs[i].rows.items);
    }
    void *arrays[] = {
        history->shown.items,      history->mover_of.items,   history->bulletins.items,
        history->digests.items,    history->movers.items,     history->remarkable.items,
        history->chunk_news.items, history->newsworthy.items, history->notices.items,
        history->ended.items,      history->meters.items,     history->first_meter.items,
        history->pose_costs.items, history->extras.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(allocator, arrays[i]);
    }
    for (size_t age = 0; age < TL_COUNT_OF(history->briefs); age++) {
        tl_free(allocator, history->briefs[age].items);
    }
    tl_table_free(&history->ended_in, allocator);
    tl_table_free(&history->vacaters, allocator);
    tl_referrers_free(&history->referrers, allocator);
    tl_writer_free(&history->scratch);
}

// ---- Logs

// The present log takes over the memory of one that is no longer kept.
static void trim_logs(tl_history *history, int depth) {
    tl_log *present = &history->logs[tl_log_place(history->tick)];
    for (; history->tick - history->oldest >= (uint64_t)depth; history->oldest++) {
        tl_log *old = &history->logs[tl_log_place(history->oldest)];
        clear_log(history, old);
        if (old->motions.capacity + old->rows.capacity >
            present->motions.capacity + present->rows.capacity) {
            tl_log smaller = *present;
            *present = *old;
            *old = smaller;
        }
    }
}

static tl_origin motion_origin(const tl_history *history, uint32_t record) {
    const tl_mover *mover = tl_history_mover(history, record);
    return mover != NULL ? mover->origin : history->shown.items[record].motion_origin;
}

tl_baseline tl_history_baseline(const tl_history *history, uint32_t record, tl_track track,
                                uint64_t known) {
    tl_origin origin = track == TL_TRACK_MOTION ? motion_origin(history, record)
                                                : tl_history_row(history, record, track)->origin;
    if (origin.tick <= known) {
        return (tl_baseline){0};
    }
    while (origin.tick >= history->oldest && origin.previous != TL_ABSENT) {
        const tl_log *log = &history->logs[tl_log_place(origin.tick)];
        tl_baseline baseline = {true, .age = (int)(history->tick - origin.tick) + 1};
        if (track == TL_TRACK_MOTION) {
            baseline.motion = &log->motions.items[origin.previous].motion;
            origin = log->motions.items[origin.previous].origin;
        } else {
            const tl_old_row *old = &log->rows.items[origin.previous];
            baseline.row = old->cells;
            baseline.act = old->act;
            origin = old->origin;
        }
        if (origin.tick <= known) {
            return baseline;
        }
    }
    return (tl_baseline){.changed = true};
}

// ---- Taking in a tick

void tl_history_meter(tl_history *history, int kind, int field, uint64_t bits, uint64_t changes) {
    tl_meter *meters = &history->meters.items[history->first_meter.items[kind]];
    tl_meter_add(&meters[field + 1], tl_history_time(history), (double)bits / 8, (double)changes);
}

tl_chunk_news *tl_history_news(tl_history *history, uint32_t seat) {
    tl_chunk_news *news = &history->chunk_news.items[seat / TL_SEATS];
    if ((news->changed | news->rewired | news->vacated) == 0) {
        history->newsworthy.items[history->newsworthy.count++] = seat / TL_SEATS;
    }
    return news;
}

uint64_t tl_history_public_hash(const tl_history *history, uint32_t record) {
    return tl_row_hash(tl_history_part(history, record, TL_TRACK_PUBLIC),
                       history->shown.items[record].public_row.cells) +
           tl_act_digest(tl_history_extras(history, record)->act);
}

tl_bulletin tl_update_bulletin(tl_track track, const tl_writer *change) {
    uint8_t room[3 * sizeof(uint64_t)] = {0};
    tl_writer update = {.data = room, .capacity = sizeof room};
    if (change->failed || change->bits > TL_WORD_BITS) {
        return 0;
    }
    tl_write_op(&update, TL_OP_UPDATE);
    for (int row = 0; row < 2; row++) {
        if (tl_write_flag(&update, row == (track == TL_TRACK_PUBLIC))) {
            tl_write_age(&update, 1);
            tl_write_bits(&update, change->data, change->bits);
        }
    }
    uint64_t word = 0;
    memcpy(&word, room, sizeof word);
    return update.bits <= TL_WORD_BITS ? word << 8 | TL_BULLETIN_UPDATE | update.bits : 0;
}

static void refresh_digest(tl_history *history, uint32_t index) {
    const tl_shown *shown = &history->shown.items[index];
    uint64_t hash = tl_history_public_hash(history, index);
    const int32_t *pose = shown->pose;
    tl_mover *mover = tl_history_mover(history, index);
    if (mover != NULL) {
        mover->public_hash = hash;
        mover->row_age = 0;
        pose = mover->tracker.motion.value;
    }
    history->digests.items[index] = tl_digest_public(shown->kind, pose, hash);
}

static bool notify(tl_history *history, tl_player player, uint32_t record, bool ownership) {
    tl_notice notice = {player, record, .ownership = ownership};
    return player == 0 || TL_PUSH(history->world->allocator, &history->notices, notice);
}

static bool note_end(tl_history *history, uint32_t index) {
    const tl_allocator *allocator = history->world->allocator;
    tl_ended ended = {history->shown.items[index].id, index};
    return ended.id == 0 ||
           (TL_PUSH(allocator, &history->ended, ended) &&
            tl_table_set(&history->ended_in, allocator, index, (uint32_t)history->ended.count - 1));
}

// Shows a copy of a row, from this tick on.
static bool copy_row(tl_history *history, uint32_t index, tl_track track, const tl_cell *row,
                     uint32_t previous) {
    const tl_part *part = tl_history_part(history, index, track);
    tl_cell *cells = part->count > 0 ? tl_row_copy(&history->world->pool, part, row) : NULL;
    *tl_history_row(history, index, track) = (tl_shown_row){cells, {history->tick, previous}};
    return part->count == 0 || cells != NULL;
}

static bool show_first_row(tl_history *history, uint32_t index, tl_track track) {
    tl_cell row[TL_MAX_FIELDS];
    tl_world_gather(history->world, &history->world->records.items[index],
                    tl_history_part(history, index, track), row);
    return copy_row(history, index, track, row, TL_ABSENT);
}

// For a record whose entity is new, or gone.
static bool show_afresh(tl_history *history, uint32_t index) {
    tl_world *world = history->world;
    const tl_record *record = &world->records.items[index];
    tl_shown *shown = &history->shown.items[index];
    tl_movers_remove(history, index);
    clear_shown(history, index);
    if (!tl_referrers_update(&history->referrers, world, index)) {
        return false;
    }
    if (record->id == 0) {
        return true;
    }
    *shown = (tl_shown){record->id, .motion_origin = {history->tick, TL_ABSENT},
                        .kind = record->kind, .plane = (uint16_t)record->plane};
    tl_act *act = tl_cast_act(&world->cast, record->id);
    if (!tl_act_leads(act)) {
        memcpy(shown->pose, record->pose, sizeof shown->pose);
    }
    if (act != NULL || record->owner != 0 ||
        tl_history_part(history, index, TL_TRACK_PRIVATE)->count > 0) {
        tl_extras *extras = own_extras(history, index);
        if (extras == NULL || !show_first_row(history, index, TL_TRACK_PRIVATE)) {
            return false;
        }
        extras->act = tl_act_retain(act);
        extras->owner = record->owner;
    }
    if (!show_first_row(history, index, TL_TRACK_PUBLIC)) {
        return false;
    }
    refresh_digest(history, index);
    return true;
}

// Leaves the change in the scratch.
static void meter_row(tl_history *history, uint32_t index, tl_track track, const tl_cell *row,
                      uint64_t fields) {
    const tl_part *part = tl_history_part(history, index, track);
    const tl_cell *before = tl_history_row(history, index, track)->cells;
    uint32_t costs[TL_MAX_FIELDS];
    tl_writer_clear(&history->scratch);
    tl_row_write_delta(&history->scratch, part, before, row, costs);
    for (int i = 0; i < part->count; i++) {
        if (fields & TL_BIT(part->fields[i])) {
            tl_history_meter(history, history->shown.items[index].kind, part->fields[i], costs[i],
                             1);
        }
    }
}

// A step may have led, and so moved it unmarked, within the tick. So its motion is looked at too.
static bool show_act(tl_history *history, uint32_t index, tl_act *act) {
    tl_extras *extras = own_extras(history, index);
    tl_mover *mover = tl_movers_add(history, index);
    if (extras == NULL || mover == NULL) {
        return false;
    }
    tl_writer_clear(&history->scratch);
    tl_act_write(&history->scratch, extras->act, act, history->tick);
    tl_history_meter(history, mover->kind, TL_FIELD_POSE, history->scratch.bits, 1);
    tl_act_release(&history->world->pool, extras->act);
    extras->act = tl_act_retain(act);
    if (mover->led != act->leads) {
        mover->led = act->leads;
        mover->plane = TL_ABSENT;
    }
    return true;
}

// Moves a track's row to the log, and shows another.
static bool replace_row(tl_history *history, uint32_t index, tl_track track, const tl_cell *row) {
    const tl_shown_row *shown = tl_history_row(history, index, track);
    tl_log *log = &history->logs[tl_log_place(history->tick)];
    tl_old_row old = {shown->origin, tl_history_part(history, index, track), shown->cells,
                      track == TL_TRACK_PUBLIC ? tl_history_extras(history, index)->act : NULL};
    if (!TL_PUSH(history->world->allocator, &log->rows, old)) {
        return false;
    }
    tl_act_retain(old.act);
    return copy_row(history, index, track, row, (uint32_t)log->rows.count - 1);
}

static bool show_row(tl_history *history, uint32_t index, tl_track track) {
    tl_world *world = history->world;
    const tl_record *record = &world->records.items[index];
    const tl_part *part = tl_history_part(history, index, track);
    tl_cell row[TL_MAX_FIELDS];
    tl_world_gather(world, record, part, row);
    uint64_t fields = tl_row_differences(part, tl_history_row(history, index, track)->cells, row);
    tl_act *act = track == TL_TRACK_PUBLIC ? tl_cast_act(&world->cast, record->id) : NULL;
    bool acts = track == TL_TRACK_PUBLIC && act != tl_history_extras(history, index)->act;
    if (fields == 0 && !acts) {
        return true;
    }
    if (fields != 0) {
        meter_row(history, index, track, row, fields);
    }
    if (track == TL_TRACK_PRIVATE) {
        return replace_row(history, index, track, row) &&
               notify(history, record->owner, index, false);
    }
    history->bulletins.items[index] = acts ? 0 : tl_update_bulletin(track, &history->scratch);
    if (!replace_row(history, index, track, row) || (acts && !show_act(history, index, act))) {
        return false;
    }
    refresh_digest(history, index);
    if (!tl_history_is_moving(history, index)) {
        tl_history_news(history, record->seat)->changed |= TL_BIT(record->seat % TL_SEATS);
    }
    return true;
}

static bool show_owner(tl_history *history, uint32_t index) {
    tl_extras *extras = own_extras(history, index);
    if (extras == NULL) {
        return false;
    }
    tl_player before = extras->owner;
    extras->owner = history->world->records.items[index].owner;
    return before == extras->owner ||
           (notify(history, before, index, true) && notify(history, extras->owner, index, true));
}

// To be told who has left a seat spares each of its viewers three waits for memory.
static bool show_move(tl_history *history, uint32_t index) {
    tl_mover *mover = tl_movers_add(history, index);
    uint32_t seat = history->world->records.items[index].seat;
    if (mover == NULL) {
        return false;
    }
    if (mover->seat != TL_ABSENT && mover->seat != seat) {
        if (!tl_table_set(&history->vacaters, history->world->allocator, mover->seat, index)) {
            return false;
        }
        tl_history_news(history, mover->seat)->vacated |= TL_BIT(mover->seat % TL_SEATS);
    }
    mover->seat = seat;
    return true;
}

// Everything but the motion, which is left for later by making the entity a mover.
static bool show_changes(tl_history *history, uint32_t index) {
    const tl_record *record = &history->world->records.items[index];
    int changes = record->changes;
    if (changes & TL_CHANGED_ENTITY) {
        return note_end(history, index) && show_afresh(history, index);
    }
    if (changes & (1 << TL_PART_PUBLIC_REFERENCES | 1 << TL_PART_PRIVATE_REFERENCES)) {
        tl_history_news(history, record->seat)->rewired |= TL_BIT(record->seat % TL_SEATS);
        if (!tl_referrers_update(&history->referrers, history->world, index)) {
            return false;
        }
    }
    return (!(changes & (TL_CHANGED_POSE | TL_CHANGED_SEAT)) || show_move(history, index)) &&
           (!(changes & TL_CHANGED_OWNER) || show_owner(history, index)) &&
           (!(changes & 1 << TL_PART_PUBLIC) || show_row(history, index, TL_TRACK_PUBLIC)) &&
           (!(changes & 1 << TL_PART_PRIVATE) || show_row(history, index, TL_TRACK_PRIVATE));
}

// Most changes are movers moving on, which is expected of them. Those are cleared at once.
static void sift_some(void *job, int worker, size_t first, size_t end) {
    (void)worker;
    const tl_history *history = job;
    uint32_t *changed = history->world->changed.items;
    tl_record *records = history->world->records.items;
    for (size_t i = first; i < end; i++) {
        tl_record *record = &records[changed[i]];
        if (record->changes == TL_CHANGED_POSE && history->mover_of.items[changed[i]] != 0) {
            record->changes = 0;
            changed[i] = TL_ABSENT;
        }
    }
}

static void sift_changes(tl_history *history, const tl_workers *workers) {
    tl_indices *changed = &history->world->changed;
    tl_share_out(workers, changed->count, SIFTING_GRAIN, sift_some, history);
    size_t kept = 0;
    for (size_t i = 0, count = changed->count; i < count; i++) {
        changed->items[kept] = changed->items[i];
        kept += changed->items[i] != TL_ABSENT;
    }
    changed->count = kept;
}

static void fetch_ahead(const tl_history *history, const uint32_t *changed, size_t left) {
    const tl_world *world = history->world;
    if (left > 2 * (size_t)FETCH_AHEAD) {
        uint32_t index = changed[2 * (size_t)FETCH_AHEAD];
        tl_prefetch(&history->shown.items[index], sizeof(tl_shown));
        tl_prefetch(&world->records.items[index], sizeof(tl_record));
        tl_prefetch_line(&history->mover_of.items[index]);
        tl_prefetch_line(&history->digests.items[index]);
        tl_prefetch_line(&history->bulletins.items[index]);
    }
    if (left > FETCH_AHEAD) {
        uint32_t index = changed[FETCH_AHEAD];
        const tl_record *record = &world->records.items[index];
        tl_prefetch(history->shown.items[index].public_row.cells, 1);
        tl_prefetch(tl_history_mover(history, index), sizeof(tl_mover));
        if (record->id != 0 && (record->changes & 1 << TL_PART_PUBLIC)) {
            const tl_part *part = &tl_world_plan(world, record->kind)->parts[TL_PART_PUBLIC];
            for (int i = 0; i < part->count; i++) {
                tl_prefetch_line(tl_world_cell(world, record, part->fields[i]));
            }
        }
    }
}

static bool take_in(tl_history *history, const tl_workers *workers) {
    const tl_world *world = history->world;
    size_t records = world->records.count;
    bool room = TL_EXTEND(world->allocator, &history->shown, records) &&
                TL_EXTEND(world->allocator, &history->mover_of, records) &&
                TL_EXTEND(world->allocator, &history->bulletins, records) &&
                TL_EXTEND(world->allocator, &history->digests, records) &&
                TL_EXTEND(world->allocator, &history->chunk_news, world->grid.chunks.count) &&
                TL_RESERVE(world->allocator, &history->newsworthy, world->grid.chunks.count);
    if (!room || !history->whole) {
        for (uint32_t index = 0; room && index < records; index++) {
            room = show_afresh(history, index);
        }
        return room;
    }
    for (size_t i = 0; room && i < world->changed.count; i++) {
        fetch_ahead(history, world->changed.items + i, world->changed.count - i);
        room = show_changes(history, world->changed.items[i]);
    }
    return room && tl_movers_step(history, workers);
}

static void forget_news(tl_history *history) {
    for (size_t i = 0; i < history->newsworthy.count; i++) {
        uint32_t chunk = history->newsworthy.items[i];
        TL_EACH_BIT (bit, history->chunk_news.items[chunk].vacated) {
            tl_table_remove(&history->vacaters, (uint64_t)chunk * TL_SEATS + bit);
        }
        history->chunk_news.items[chunk] = (tl_chunk_news){0};
    }
    for (size_t i = 0; i < history->ended.count; i++) {
        tl_table_remove(&history->ended_in, history->ended.items[i].record);
    }
    history->newsworthy.count = 0;
    history->ended.count = 0;
    history->notices.count = 0;
}

bool tl_history_advance(tl_history *history, int depth, const tl_workers *workers) {
    history->tick = history->world->tick;
    forget_news(history);
    if (history->whole) {
        sift_changes(history, workers);
    }
    trim_logs(history, depth);
    history->whole = take_in(history, workers);
    return history->whole;
}
