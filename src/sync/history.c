#include "sync/history.h"

enum {
    FETCH_AHEAD = 12,
};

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
    bool room = true;
    for (int kind = 0; room && kind < (int)world->stores.count; kind++) {
        room = TL_PUSH(world->allocator, &history->first_meter, (uint32_t)history->meters.count);
        for (int i = 0; room && i <= tl_world_plan(world, kind)->shape.field_count; i++) {
            room = TL_PUSH(world->allocator, &history->meters, meter);
        }
    }
    return room;
}

static const tl_part *part_of(const tl_history *history, const tl_shown *shown, size_t track) {
    return &history->schema->plans[TL_KIND].items[shown->kind]->parts[track];
}

static void clear_shown(tl_history *history, tl_shown *shown) {
    for (size_t track = 0; track < TL_TRACK_MOTION; track++) {
        if (shown->rows[track] != NULL) {
            tl_row_destroy(&history->world->pool, part_of(history, shown, track),
                           shown->rows[track]);
        }
    }
    tl_act_release(&history->world->pool, shown->act);
    *shown = (tl_shown){0};
}

static void clear_log(tl_history *history, tl_log *log) {
    for (size_t i = 0; i < log->rows.count; i++) {
        tl_row_destroy(&history->world->pool, log->rows.items[i].part, log->rows.items[i].cells);
        tl_act_release(&history->world->pool, log->rows.items[i].act);
    }
    log->rows.count = 0;
    log->versions.count = 0;
}

void tl_history_free(tl_history *history) {
    const tl_allocator *allocator = history->world->allocator;
    for (size_t i = 0; i < history->shown.count; i++) {
        clear_shown(history, &history->shown.items[i]);
    }
    for (size_t i = 0; i < TL_COUNT_OF(history->logs); i++) {
        clear_log(history, &history->logs[i]);
        tl_free(allocator, history->logs[i].versions.items);
        tl_free(allocator, history->logs[i].rows.items);
    }
    void *arrays[] = {history->shown.items,    history->briefs.items,     history->digests.items,
                      history->stirring.items, history->chunk_news.items, history->notices.items,
                      history->meters.items,   history->first_meter.items};
    for (size_t i = 0; i < TL_COUNT_OF(arrays); i++) {
        tl_free(allocator, arrays[i]);
    }
    tl_referrers_free(&history->referrers, allocator);
    tl_writer_free(&history->scratch);
}

// ---- Logs

static size_t log_place(uint64_t tick) {
    return (size_t)(tick % (TL_MOTION_MAX_AGE + 1));
}

// The present log takes over the memory of one that is no longer kept.
static void trim_logs(tl_history *history, int depth) {
    tl_log *present = &history->logs[log_place(history->tick)];
    for (; history->tick - history->oldest >= (uint64_t)depth; history->oldest++) {
        tl_log *old = &history->logs[log_place(history->oldest)];
        clear_log(history, old);
        if (old->versions.capacity > present->versions.capacity) {
            tl_log smaller = *present;
            *present = *old;
            *old = smaller;
        }
    }
}

// Gives a track's present version a place in the log, for the caller to fill; or NULL.
static tl_version *retire(tl_history *history, tl_origin *origin) {
    tl_log *log = &history->logs[log_place(history->tick)];
    if (!TL_RESERVE(history->world->allocator, &log->versions, log->versions.count + 1)) {
        return NULL;
    }
    tl_version *version = &log->versions.items[log->versions.count];
    version->origin = *origin;
    *origin = (tl_origin){history->tick, (uint32_t)log->versions.count++};
    return version;
}

tl_baseline tl_history_baseline(const tl_history *history, uint32_t record, tl_track track,
                                uint64_t known) {
    tl_origin origin = history->shown.items[record].origins[track];
    tl_baseline baseline = {.changed = origin.tick > known};
    while (baseline.changed && origin.tick >= history->oldest && origin.previous != TL_ABSENT) {
        const tl_log *log = &history->logs[log_place(origin.tick)];
        const tl_version *version = &log->versions.items[origin.previous];
        if (version->origin.tick <= known) {
            baseline.age = (int)(history->tick - origin.tick) + 1;
            if (track == TL_TRACK_MOTION) {
                baseline.motion = &version->motion;
            } else {
                baseline.row = log->rows.items[version->row].cells;
                baseline.act = log->rows.items[version->row].act;
            }
            break;
        }
        origin = version->origin;
    }
    return baseline;
}

// ---- Taking in a tick

// What the poses of a run of entities of one kind have cost, on its way to their meter.
typedef struct pose_cost {
    int kind;
    size_t bits;
    size_t changes;
} pose_cost;

static void meter(tl_history *history, int kind, int field, size_t bits, size_t changes) {
    tl_meter *meters = &history->meters.items[history->first_meter.items[kind]];
    tl_meter_add(&meters[field + 1], tl_history_time(history), (double)bits / 8, (double)changes);
}

static void flush_pose_cost(tl_history *history, pose_cost *cost, int next_kind) {
    if (cost->changes > 0) {
        meter(history, cost->kind, -1, cost->bits, cost->changes);
    }
    *cost = (pose_cost){.kind = next_kind};
}

static tl_chunk_news *news_at(tl_history *history, uint32_t seat) {
    tl_chunk_news *news = &history->chunk_news.items[seat / TL_SEATS];
    if (news->tick != history->tick) {
        *news = (tl_chunk_news){.tick = history->tick};
    }
    return news;
}

static void refresh_digest(tl_history *history, uint32_t index) {
    const tl_shown *shown = &history->shown.items[index];
    history->digests.items[index] =
        tl_digest_public(shown->kind, shown->tracker.motion.value, shown->public_hash);
}

static void announce(tl_history *history, uint32_t index) {
    uint32_t seat = history->world->records.items[index].seat;
    news_at(history, seat)->changed |= TL_BIT(seat % TL_SEATS);
    refresh_digest(history, index);
}

static bool notify(tl_history *history, tl_notice notice) {
    return notice.player == 0 || TL_PUSH(history->world->allocator, &history->notices, notice);
}

// What the tracker follows.
static const int32_t *tracked_pose(const tl_shown *shown, const tl_record *record) {
    static const int32_t nowhere[TL_AXES] = {0};
    return shown->led ? nowhere : record->pose;
}

static void hash_public(const tl_history *history, tl_shown *shown) {
    const tl_part *part = part_of(history, shown, TL_TRACK_PUBLIC);
    shown->public_hash =
        tl_row_hash(part, shown->rows[TL_TRACK_PUBLIC]) + tl_act_digest(shown->act);
}

// For a record whose entity is new, or gone.
static bool show_afresh(tl_history *history, uint32_t index) {
    tl_world *world = history->world;
    const tl_record *record = &world->records.items[index];
    tl_shown *shown = &history->shown.items[index];
    clear_shown(history, shown);
    if (!tl_referrers_update(&history->referrers, world, index)) {
        return false;
    }
    if (record->id == 0) {
        return true;
    }
    shown->act = tl_act_retain(tl_cast_act(&world->cast, record->id));
    shown->led = tl_act_leads(shown->act);
    shown->tracker = tl_tracker_start(world->schema->axes, tracked_pose(shown, record));
    shown->plane = record->plane;
    shown->kind = record->kind;
    shown->owner = record->owner;
    for (size_t track = 0; track < TL_TRACKS; track++) {
        shown->origins[track] = (tl_origin){history->tick, TL_ABSENT};
    }
    for (size_t track = 0; track < TL_TRACK_MOTION; track++) {
        const tl_part *part = part_of(history, shown, track);
        tl_cell row[TL_MAX_FIELDS];
        tl_world_gather(world, record, part, row);
        shown->rows[track] = part->count > 0 ? tl_row_copy(&world->pool, part, row) : NULL;
        if (part->count > 0 && shown->rows[track] == NULL) {
            return false;
        }
    }
    hash_public(history, shown);
    refresh_digest(history, index);
    return true;
}

static void meter_row(tl_history *history, const tl_shown *shown, tl_track track,
                      const tl_cell *row, uint64_t fields) {
    const tl_part *part = part_of(history, shown, track);
    uint32_t costs[TL_MAX_FIELDS];
    tl_writer_clear(&history->scratch);
    tl_row_write_delta(&history->scratch, part, shown->rows[track], row, costs);
    for (int i = 0; i < part->count; i++) {
        if (fields & TL_BIT(part->fields[i])) {
            meter(history, shown->kind, part->fields[i], costs[i], 1);
        }
    }
}

// Has the motion looked at, once all else has been.
static bool stir(tl_history *history, uint32_t index) {
    tl_shown *shown = &history->shown.items[index];
    bool listed = shown->stirring;
    shown->stirring = true;
    return listed || TL_PUSH(history->world->allocator, &history->stirring, index);
}

static bool show_act(tl_history *history, uint32_t index, tl_act *act) {
    tl_shown *shown = &history->shown.items[index];
    tl_writer_clear(&history->scratch);
    tl_act_write(&history->scratch, shown->act, act, history->tick);
    meter(history, shown->kind, -1, history->scratch.bits, 1);
    tl_act_release(&history->world->pool, shown->act);
    shown->act = tl_act_retain(act);
    if (shown->led != act->leads) {
        shown->led = act->leads;
        shown->plane = TL_ABSENT; // which starts the tracker afresh
    }
    return stir(history, index); // a step may have led, and so moved it unmarked, within the tick
}

// Moves a track's row to the log, and shows another.
static bool replace_row(tl_history *history, tl_shown *shown, tl_track track, const tl_cell *row) {
    const tl_part *part = part_of(history, shown, track);
    tl_log *log = &history->logs[log_place(history->tick)];
    tl_version *version = retire(history, &shown->origins[track]);
    tl_old_row old = {part, shown->rows[track], track == TL_TRACK_PUBLIC ? shown->act : NULL};
    if (version == NULL || !TL_PUSH(history->world->allocator, &log->rows, old)) {
        return false;
    }
    tl_act_retain(old.act);
    version->row = (uint32_t)log->rows.count - 1;
    shown->rows[track] = part->count > 0 ? tl_row_copy(&history->world->pool, part, row) : NULL;
    return part->count == 0 || shown->rows[track] != NULL;
}

static bool show_row(tl_history *history, uint32_t index, tl_track track) {
    tl_world *world = history->world;
    const tl_record *record = &world->records.items[index];
    tl_shown *shown = &history->shown.items[index];
    const tl_part *part = part_of(history, shown, track);
    tl_cell row[TL_MAX_FIELDS];
    tl_world_gather(world, record, part, row);
    uint64_t fields = tl_row_differences(part, shown->rows[track], row);
    tl_act *act = track == TL_TRACK_PUBLIC ? tl_cast_act(&world->cast, record->id) : shown->act;
    if (fields == 0 && act == shown->act) {
        return true;
    }
    if (fields != 0) {
        meter_row(history, shown, track, row, fields);
    }
    if (!replace_row(history, shown, track, row) ||
        (act != shown->act && !show_act(history, index, act))) {
        return false;
    }
    if (track == TL_TRACK_PRIVATE) {
        return notify(history, (tl_notice){shown->owner, index, false});
    }
    hash_public(history, shown);
    announce(history, index);
    return true;
}

static bool show_owner(tl_history *history, uint32_t index) {
    tl_player before = history->shown.items[index].owner;
    tl_player after = history->world->records.items[index].owner;
    history->shown.items[index].owner = after;
    return before == after || (notify(history, (tl_notice){before, index, true}) &&
                               notify(history, (tl_notice){after, index, true}));
}

// Everything but the motion, which is left for later by setting the entity stirring.
static bool show_changes(tl_history *history, uint32_t index) {
    const tl_record *record = &history->world->records.items[index];
    int changes = record->changes;
    if (changes & TL_CHANGED_ENTITY) {
        return show_afresh(history, index);
    }
    if (changes & (1 << TL_PART_PUBLIC_REFERENCES | 1 << TL_PART_PRIVATE_REFERENCES)) {
        news_at(history, record->seat)->rewired |= TL_BIT(record->seat % TL_SEATS);
        if (!tl_referrers_update(&history->referrers, history->world, index)) {
            return false;
        }
    }
    return (!(changes & (TL_CHANGED_POSE | TL_CHANGED_SEAT)) || stir(history, index)) &&
           (!(changes & TL_CHANGED_OWNER) || show_owner(history, index)) &&
           (!(changes & 1 << TL_PART_PUBLIC) || show_row(history, index, TL_TRACK_PUBLIC)) &&
           (!(changes & 1 << TL_PART_PRIVATE) || show_row(history, index, TL_TRACK_PRIVATE));
}

// A moving entity gets a version on every tick, even one on which it stands still, because the age
// of a baseline is also the time over which its velocity acts.
static bool show_motion(tl_history *history, uint32_t index, pose_cost *cost) {
    tl_motion_layout axes = history->world->schema->axes;
    tl_shown *shown = &history->shown.items[index];
    const tl_motion *now = &shown->tracker.motion;
    tl_motion before = *now;
    const tl_record *record = &history->world->records.items[index];
    const int32_t *pose = tracked_pose(shown, record);
    if (record->plane != shown->plane) {
        // Its velocity would tell of a place that those who now see it could not.
        shown->tracker = tl_tracker_start(axes, pose);
        shown->plane = record->plane;
    }
    shown->stirring = tl_tracker_step(&shown->tracker, axes, pose);
    if (!tl_motion_is_moving(&before) && memcmp(&before, now, sizeof before) == 0) {
        return true;
    }
    tl_version *version = retire(history, &shown->origins[TL_TRACK_MOTION]);
    if (version == NULL) {
        return false;
    }
    version->motion = before;
    announce(history, index);

    tl_brief brief = tl_motion_brief(axes, &before, 1, now);
    bool nothing_else = shown->origins[TL_TRACK_PUBLIC].tick != history->tick;
    history->briefs.items[index] = nothing_else ? brief : 0;
    tl_writer_clear(&history->scratch);
    if (brief == 0) {
        tl_motion_write(&history->scratch, axes, &before, 1, now);
    }
    if (shown->kind != cost->kind) {
        flush_pose_cost(history, cost, shown->kind);
    }
    cost->bits += (uint8_t)brief + history->scratch.bits;
    cost->changes++;
    return true;
}

static void fetch_ahead(const tl_history *history, const tl_indices *records, size_t place) {
    if (place + FETCH_AHEAD < records->count) {
        uint32_t index = records->items[place + FETCH_AHEAD];
        tl_prefetch(&history->shown.items[index], sizeof(tl_shown));
        tl_prefetch_line(&history->world->records.items[index]);
    }
}

static bool show_motions(tl_history *history) {
    pose_cost cost = {0};
    size_t kept = 0;
    for (size_t i = 0; i < history->stirring.count; i++) {
        fetch_ahead(history, &history->stirring, i);
        uint32_t index = history->stirring.items[i];
        const tl_shown *shown = &history->shown.items[index];
        if (shown->stirring && !show_motion(history, index, &cost)) {
            return false;
        }
        if (shown->stirring) {
            history->stirring.items[kept++] = index;
        }
    }
    history->stirring.count = kept;
    flush_pose_cost(history, &cost, 0);
    return true;
}

static bool take_in(tl_history *history) {
    const tl_world *world = history->world;
    size_t records = world->records.count;
    bool room = TL_EXTEND(world->allocator, &history->shown, records) &&
                TL_EXTEND(world->allocator, &history->briefs, records) &&
                TL_EXTEND(world->allocator, &history->digests, records) &&
                TL_EXTEND(world->allocator, &history->chunk_news, world->grid.chunks.count);
    if (!history->whole) {
        history->stirring.count = 0;
        for (uint32_t index = 0; room && index < records; index++) {
            room = show_afresh(history, index);
        }
        return room;
    }
    for (size_t i = 0; room && i < world->changed.count; i++) {
        fetch_ahead(history, &world->changed, i);
        room = show_changes(history, world->changed.items[i]);
    }
    return room && show_motions(history);
}

bool tl_history_advance(tl_history *history, int depth) {
    history->tick = history->world->tick;
    history->notices.count = 0;
    trim_logs(history, depth);
    history->whole = take_in(history);
    return history->whole;
}
