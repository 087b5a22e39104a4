#include "cli/replay_pair.h"

typedef struct side {
    tl_pair *pair;
    tl_world *world;
    tl_facts facts; // of the subject in hand
} side;

// A plane is known here by its number in the first world, or by that in the second plus this.
#define ONLY_IN_SECOND TL_MAX_PLANES

struct tl_pair {
    side sides[2];
    bool doubt_all;
    TL_ARRAY(tl_subject) doubted;
    tl_table is_doubted[TL_SUBJECT_TAGS];
    bool out_of_memory;
};

// ---- What may differ

static void doubt(tl_pair *self, tl_subject subject) {
    tl_table *known = &self->is_doubted[subject.tag];
    if (tl_table_get(known, subject.id) == TL_ABSENT) {
        self->out_of_memory |=
            !TL_PUSH(NULL, &self->doubted, subject) || !tl_table_set(known, NULL, subject.id, 0);
    }
}

static void touch(void *context, tl_subject subject) {
    const side *toucher = context;
    const tl_world *first = toucher->pair->sides[0].world;
    if (subject.tag == TL_SUBJECT_PLANE && toucher->world != first) {
        uint32_t plane =
            tl_world_find_plane(first, tl_world_plane_name(toucher->world, (tl_plane)subject.id));
        subject.id = plane != TL_ABSENT ? plane : subject.id + ONLY_IN_SECOND;
    }
    doubt(toucher->pair, subject);
}

static tl_status gather_doubts(side *one, tl_error *error) {
    const tl_world *world = one->world;
    for (tl_subject_tag tag = 0; one->pair->doubt_all && tag < TL_SUBJECT_TAGS; tag++) {
        TL_TRY(tl_subjects_visit(world, tag, touch, one, error));
    }
    for (size_t i = 0; i < world->changed.count; i++) {
        tl_entity entity = world->records.items[world->changed.items[i]].id;
        doubt(one->pair, (tl_subject){TL_SUBJECT_ENTITY, entity});
    }
    return one->pair->out_of_memory ? TL_OUT_OF_MEMORY(error) : TL_OK;
}

static bool counters_differ(const tl_world *a, const tl_world *b) {
    return a->random.state != b->random.state || a->last_entity != b->last_entity ||
           a->timers.last != b->timers.last || a->outside.last != b->outside.last;
}

// ---- Comparing

static bool values_differ(tl_value a, tl_value b) {
    if (a.tag != TL_VALUE_MAP || b.tag != TL_VALUE_MAP || a.count != b.count) {
        return !tl_value_equal(a, b);
    }
    for (uint32_t i = 0; i < a.count; i++) { // by key, since an enum's order may have changed
        if (!tl_value_equal(tl_value_item(a, i), tl_value_find(b, tl_value_key(a, i)))) {
            return true;
        }
    }
    return false;
}

static bool scalars_differ(tl_datum a, tl_datum b) {
    if (a.tag != b.tag || a.tag == TL_DATUM_TEXT || a.tag == TL_DATUM_BOOL) {
        return tl_datum_compare(a, b) != 0;
    }
    return a.integer != b.integer; // the bits, whichever member has them
}

// The keys that lead to a difference, from the inside out.
typedef struct trail {
    tl_datum keys[TL_MAX_DATA_DEPTH + 1];
    int count;
} trail;

static bool data_differ(const tl_pair *self, tl_datum a, tl_datum b, trail *found) {
    if (a.tag != TL_DATUM_TABLE || b.tag != TL_DATUM_TABLE) {
        return scalars_differ(a, b);
    }
    tl_datum keys[2] = {tl_datum_none(), tl_datum_none()};
    tl_datum values[2];
    for (;;) {
        bool in_a = tl_data_next(self->sides[0].world, a.table, &keys[0], &values[0]);
        bool in_b = tl_data_next(self->sides[1].world, b.table, &keys[1], &values[1]);
        if (!in_a && !in_b) {
            return false;
        }
        int order = in_a && in_b ? tl_datum_compare(keys[0], keys[1]) : in_b - in_a;
        if (order != 0 || data_differ(self, values[0], values[1], found)) {
            found->keys[found->count++] = keys[order > 0];
            return true;
        }
    }
}

static bool steps_differ(const tl_act *a, const tl_act *b) {
    if (a == NULL || b == NULL) {
        return a != b;
    }
    return a->began != b->began || a->leads != b->leads ||
           !tl_animation_equal_fast(a->queue, b->queue);
}

static bool tiles_differ(const tl_tile_grid *a, const tl_tile_grid *b, trail *found) {
    if (a == NULL || b == NULL) {
        return a != b;
    }
    if (memcmp(a, b, offsetof(tl_tile_grid, tiles)) != 0) {
        return true;
    }
    int64_t columns = a->across.at[0];
    if (memcmp(a->tiles, b->tiles, (size_t)(columns * a->across.at[1])) == 0) {
        return false;
    }
    int64_t tile = 0;
    while (a->tiles[tile] == b->tiles[tile]) {
        tile++;
    }
    found->keys[found->count++] = tl_datum_integer(tile / columns);
    found->keys[found->count++] = tl_datum_integer(tile % columns);
    return true;
}

static bool facts_differ(const tl_pair *self, const tl_fact *a, const tl_fact *b, trail *found) {
    switch (a->tag) {
    case TL_FACT_VALUE:
        return values_differ(a->value, b->value);
    case TL_FACT_DATUM:
        return data_differ(self, a->datum, b->datum, found);
    case TL_FACT_SHOWING:
        return data_differ(self, a->datum, b->datum, &(trail){.count = 0});
    case TL_FACT_STEPS:
        return steps_differ(a->act, b->act);
    case TL_FACT_TILES:
        return tiles_differ(a->grid, b->grid, found);
    default:
        return a->id != b->id;
    }
}

// The fact of the second side that matches one of the first, or NULL.
static const tl_fact *counterpart(const tl_pair *self, int index) {
    const tl_facts *first = &self->sides[0].facts;
    const tl_facts *second = &self->sides[1].facts;
    if (index < first->first_field) {
        return &second->items[index];
    }
    int fields = second->count - second->first_field;
    for (int i = 0; i < fields; i++) { // starting where it most likely is
        const tl_fact *fact =
            &second->items[second->first_field + (index - first->first_field + i) % fields];
        if (strcmp(fact->name, first->items[index].name) == 0) {
            return fact;
        }
    }
    return NULL;
}

// Names the subject. A plane that a failed rule made is gone again, and has no name.
static void point_at(const tl_pair *self, tl_subject subject, tl_where *where) {
    where->subject = subject;
    where->plane[0] = '\0';
    where->name[0] = '\0';
    where->key_count = 0;
    where->text_size = 0;
    if (subject.tag == TL_SUBJECT_PLANE) {
        const tl_world *world = self->sides[subject.id >= ONLY_IN_SECOND].world;
        const char *name = tl_world_plane_name(world, (tl_plane)(subject.id % ONLY_IN_SECOND));
        snprintf(where->plane, sizeof where->plane, "%s", name != NULL ? name : "");
    }
}

static bool subjects_differ(tl_pair *self, tl_where *where) {
    side *a = &self->sides[0];
    side *b = &self->sides[1];
    bool in_a = tl_facts_read(a->world, tl_where_subject(where, a->world), &a->facts);
    bool in_b = tl_facts_read(b->world, tl_where_subject(where, b->world), &b->facts);
    if (in_a != in_b) {
        return true;
    }
    trail found;
    found.count = 0;
    for (int i = 0; i < a->facts.count; i++) {
        const tl_fact *other = counterpart(self, i);
        if (other != NULL && facts_differ(self, &a->facts.items[i], other, &found)) {
            snprintf(where->name, sizeof where->name, "%s", other->name);
            where->built_in = i < a->facts.first_field;
            while (found.count > 0 && tl_where_add_key(where, found.keys[found.count - 1])) {
                found.count--;
            }
            return true;
        }
    }
    return false;
}

// ---- The whole

tl_pair *tl_pair_create(tl_world *first, tl_world *second, tl_error *error) {
    tl_pair *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->doubt_all = true;
    for (int i = 0; i < 2; i++) {
        self->sides[i].pair = self;
        self->sides[i].world = i == 0 ? first : second;
        self->sides[i].world->witness = (tl_witness){touch, &self->sides[i], NULL};
    }
    return self;
}

void tl_pair_destroy(tl_pair *pair) {
    if (pair == NULL) {
        return;
    }
    for (int i = 0; i < 2; i++) {
        pair->sides[i].world->witness = (tl_witness){0};
    }
    for (int tag = 0; tag < TL_SUBJECT_TAGS; tag++) {
        tl_table_free(&pair->is_doubted[tag], NULL);
    }
    tl_free(NULL, pair->doubted.items);
    tl_free(NULL, pair);
}

void tl_pair_doubt_all(tl_pair *pair) {
    pair->doubt_all = true;
}

static bool comes_before(tl_subject a, tl_subject b) {
    return a.tag != b.tag ? a.tag < b.tag : a.id < b.id;
}

tl_status tl_pair_compare(tl_pair *pair, tl_difference *difference, tl_error *error) {
    if (counters_differ(pair->sides[0].world, pair->sides[1].world)) {
        doubt(pair, (tl_subject){.tag = TL_SUBJECT_WORLD});
    }
    TL_TRY(gather_doubts(&pair->sides[0], error));
    TL_TRY(gather_doubts(&pair->sides[1], error));
    *difference = (tl_difference){.compared = pair->doubted.count};
    tl_where where = {0};
    for (size_t i = 0; i < pair->doubted.count; i++) {
        tl_subject subject = pair->doubted.items[i];
        tl_table_remove(&pair->is_doubted[subject.tag], subject.id);
        point_at(pair, subject, &where);
        if (subjects_differ(pair, &where) &&
            (difference->subjects++ == 0 || comes_before(subject, difference->where.subject))) {
            difference->where = where;
        }
    }
    pair->doubted.count = 0;
    pair->doubt_all = false;
    return TL_OK;
}
