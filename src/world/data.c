// Plain data. A write builds its entry apart and then links it in, so it is all or nothing, may
// copy from the table that it changes, and is undone by linking the old entry in again.
#include "world/world.h"

#include "base/error.h"

#include <math.h>

// ---- Tables and entries

static tl_data_table *table_at(const tl_world *world, uint32_t index) {
    return &world->data.tables.items[index];
}

static tl_data handle_of(const tl_world *world, uint32_t index) {
    return (uint64_t)table_at(world, index)->generation << 32 | index;
}

bool tl_data_exists(const tl_world *world, tl_data table) {
    uint32_t index = (uint32_t)table;
    return index < world->data.tables.count && handle_of(world, index) == table &&
           table_at(world, index)->generation % 2 == 1;
}

static tl_entry *entries_of(const tl_world *world, tl_data table) {
    return tl_data_exists(world, table) ? table_at(world, (uint32_t)table)->entries : NULL;
}

// Gives its index, or TL_ABSENT when memory runs out.
static uint32_t add_table(tl_world *world, tl_data_table table) {
    tl_data_heap *heap = &world->data;
    if (heap->spare == 0) {
        if (heap->tables.count == TL_ABSENT ||
            !TL_EXTEND(world->allocator, &heap->tables, heap->tables.count + 1)) {
            return TL_ABSENT;
        }
        heap->spare = (uint32_t)heap->tables.count;
    }
    uint32_t index = heap->spare - 1;
    heap->spare = table_at(world, index)->parent;
    table.generation = table_at(world, index)->generation + 1;
    *table_at(world, index) = table;
    return index;
}

static size_t text_size(tl_datum datum) {
    return datum.tag == TL_DATUM_TEXT ? (size_t)datum.count + 1 : 0;
}

static size_t entry_size(tl_datum key, tl_datum value) {
    return offsetof(tl_entry, text) + text_size(key) + text_size(value);
}

static uint64_t entry_weight(tl_datum key, tl_datum value) {
    return TL_DATA_VALUE_WEIGHT + text_size(key) + text_size(value);
}

static void free_table(tl_world *world, uint32_t index);

// Frees an entry that is in no tree, and what it owns. It may be NULL.
static void free_entry(tl_world *world, tl_entry *entry) {
    if (entry == NULL) {
        return;
    }
    if (entry->value.tag == TL_DATUM_TABLE) {
        free_table(world, (uint32_t)entry->value.table);
    }
    world->data.weight -= entry_weight(entry->key, entry->value);
    tl_pool_give(&world->pool, entry, entry_size(entry->key, entry->value));
}

static void free_tree(tl_world *world, tl_entry *tree) {
    if (tree != NULL) {
        free_tree(world, tree->below[0]);
        free_tree(world, tree->below[1]);
        free_entry(world, tree);
    }
}

static void free_table(tl_world *world, uint32_t index) {
    tl_data_table *table = table_at(world, index);
    free_tree(world, table->entries);
    *table = (tl_data_table){.parent = world->data.spare, .generation = table->generation + 1};
    world->data.spare = index + 1;
}

// ---- Holders

static bool holder_exists(const tl_world *world, tl_holder holder) {
    switch (holder.tag) {
    case TL_HELD_BY_ENTITY:
    case TL_HELD_AS_SEEN:
        return tl_entity_exists(world, holder.id);
    case TL_HELD_BY_PLAYER:
        return tl_world_member(world, holder.id) != NULL ||
               tl_player_account(world, holder.id) != 0;
    case TL_HELD_BY_TIMER:
        return tl_timer_due(world, holder.id) != 0;
    case TL_HELD_BY_REQUEST:
        return tl_errand_find(world, holder.id) != NULL;
    default:
        return true;
    }
}

tl_data tl_data_of(tl_world *world, tl_holder holder, tl_error *error) {
    tl_table *table_of = &world->data.table_of[holder.tag];
    uint32_t index = tl_table_get(table_of, holder.id);
    if (index == TL_ABSENT && tl_table_reserve(table_of, world->allocator, table_of->count + 1)) {
        index = add_table(world, (tl_data_table){.holder = holder});
        if (index != TL_ABSENT) {
            (void)tl_table_set(table_of, world->allocator, holder.id, index);
        }
    }
    if (index == TL_ABSENT) {
        (void)TL_OUT_OF_MEMORY(error);
        return 0;
    }
    return handle_of(world, index);
}

tl_data tl_data_find(const tl_world *world, tl_holder holder) {
    uint32_t index = tl_table_get(&world->data.table_of[holder.tag], holder.id);
    return index != TL_ABSENT ? handle_of(world, index) : 0;
}

tl_data tl_world_data(tl_world *world, tl_error *error) {
    return tl_data_of(world, (tl_holder){TL_HELD_BY_WORLD, 0}, error);
}

tl_data tl_entity_data(tl_world *world, tl_entity entity, tl_error *error) {
    if (tl_world_check_entity(world, entity, error) != TL_OK) {
        return 0;
    }
    return tl_data_of(world, (tl_holder){TL_HELD_BY_ENTITY, entity}, error);
}

tl_data tl_player_data(tl_world *world, tl_player player, tl_error *error) {
    tl_member *member = NULL;
    if (tl_world_require_member(world, player, &member, error) != TL_OK) {
        return 0;
    }
    return tl_data_of(world, (tl_holder){TL_HELD_BY_PLAYER, player}, error);
}

void tl_data_erase(tl_world *world, tl_holder holder, tl_datum key) {
    tl_data_table *table = table_at(world, (uint32_t)tl_data_find(world, holder));
    free_entry(world, tl_tree_take(&table->entries, key));
}

void tl_data_forget(tl_world *world, tl_holder holder) {
    uint32_t index = tl_table_get(&world->data.table_of[holder.tag], holder.id);
    if (index != TL_ABSENT) {
        tl_table_remove(&world->data.table_of[holder.tag], holder.id);
        free_table(world, index);
    }
}

void tl_data_destroy(tl_world *world) {
    for (uint32_t index = 0; index < world->data.tables.count; index++) {
        if (table_at(world, index)->place == NULL) {
            free_tree(world, table_at(world, index)->entries);
        }
    }
    for (int tag = 0; tag < TL_HOLDER_TAGS; tag++) {
        tl_table_free(&world->data.table_of[tag], world->allocator);
    }
    tl_free(world->allocator, world->data.tables.items);
}

// ---- Reading

static bool is_nan(tl_datum datum) {
    return datum.tag == TL_DATUM_FLOAT && isnan(datum.number);
}

static tl_datum normal_key(tl_datum key) {
    bool whole = key.tag == TL_DATUM_FLOAT && key.number >= -0x1p63 && key.number < 0x1p63 &&
                 (double)(int64_t)key.number == key.number;
    return whole ? tl_datum_integer((int64_t)key.number) : key;
}

tl_datum tl_data_get(const tl_world *world, tl_data table, tl_datum key) {
    const tl_entry *entry =
        is_nan(key) ? NULL : tl_tree_find(entries_of(world, table), normal_key(key));
    return entry != NULL ? entry->value : tl_datum_none();
}

bool tl_data_next(const tl_world *world, tl_data table, tl_datum *key, tl_datum *value) {
    const tl_entry *entry = tl_tree_after(entries_of(world, table), normal_key(*key));
    if (entry != NULL) {
        *key = entry->key;
        *value = entry->value;
    }
    return entry != NULL;
}

int64_t tl_data_length(const tl_world *world, tl_data table) {
    const tl_entry *last = tl_tree_last_integer(entries_of(world, table));
    return last != NULL ? TL_MAX(last->key.integer, 0) : 0;
}

// ---- Copying in

typedef struct copier {
    tl_world *world;
    uint32_t values; // so far
    tl_error *error;
} copier;

// Fails with a message that begins with the place.
#define FAIL_AT(copy, index, key, status, ...)                                               \
    (tl_error_set((copy)->error, status, __VA_ARGS__),                                       \
     tl_error_prefix((copy)->error, "%s", tl_data_place_of((copy)->world, index, key).text), \
     (tl_status)(status))

static tl_status check_datum(const copier *copy, uint32_t index, tl_datum key, tl_datum datum) {
    if (datum.tag == TL_DATUM_UNFIT) {
        return FAIL_AT(copy, index, key, TL_INVALID, "%s", datum.text);
    }
    if ((unsigned)datum.tag > TL_DATUM_PAIRS) {
        return FAIL_AT(copy, index, key, TL_INVALID, "there is no tag %d", (int)datum.tag);
    }
    if (datum.tag == TL_DATUM_TEXT && datum.count > TL_MAX_DATA_TEXT) {
        return FAIL_AT(copy, index, key, TL_RANGE, "a string has at most %d bytes, not %u",
                       TL_MAX_DATA_TEXT, datum.count);
    }
    if (datum.tag == TL_DATUM_TABLE && !tl_data_exists(copy->world, datum.table)) {
        return FAIL_AT(copy, index, key, TL_NOT_FOUND, "the table to be copied is gone");
    }
    return TL_OK;
}

static tl_status check_pair(copier *copy, uint32_t index, tl_datum key, tl_datum value) {
    tl_datum none = tl_datum_none();
    if (is_nan(key)) {
        return FAIL_AT(copy, index, none, TL_RANGE, "a key cannot be NaN");
    }
    if (key.tag < TL_DATUM_INTEGER || key.tag > TL_DATUM_BOOL) {
        return FAIL_AT(copy, index, none, TL_INVALID, "a key is a number, a string or a boolean%s",
                       key.tag == TL_DATUM_ENTITY ? ": for an entity, use its id" : "");
    }
    if (is_nan(value)) {
        return FAIL_AT(copy, index, key, TL_RANGE, "NaN cannot be stored");
    }
    if (++copy->values > TL_MAX_DATA_COPY) {
        return FAIL_AT(copy, index, key, TL_FULL, "one write has at most %d values",
                       TL_MAX_DATA_COPY);
    }
    TL_TRY(check_datum(copy, index, key, key));
    return check_datum(copy, index, key, value);
}

static tl_datum keep_text(tl_datum datum, char *room) {
    if (datum.tag == TL_DATUM_TEXT) {
        memcpy(room, datum.text, datum.count);
        room[datum.count] = '\0';
        datum.text = room;
    }
    return datum;
}

static tl_status copy_tree(copier *copy, uint32_t index, tl_datum contents, tl_entry **tree);

// Gives an entry of table `index` a table of its own.
static tl_status copy_table(copier *copy, uint32_t index, tl_entry *entry, tl_datum contents) {
    tl_world *world = copy->world;
    const tl_data_table *parent = table_at(world, index);
    if (parent->depth == TL_MAX_DATA_DEPTH) {
        return FAIL_AT(copy, index, entry->key, TL_FULL, "tables nest at most %d deep",
                       TL_MAX_DATA_DEPTH);
    }
    tl_data_table table = {
        .place = entry, .holder = parent->holder, .parent = index, .depth = parent->depth + 1};
    uint32_t made = add_table(world, table);
    if (made == TL_ABSENT) {
        return TL_OUT_OF_MEMORY(copy->error);
    }
    entry->value = tl_datum_table(handle_of(world, made));
    tl_entry *tree = NULL;
    TL_TRY(copy_tree(copy, made, contents, &tree));
    table_at(world, made)->entries = tree;
    return TL_OK;
}

// Makes an entry for table `index`, but does not link it in. There is none for a value of none.
static tl_status copy_entry(copier *copy, uint32_t index, tl_datum key, tl_datum value,
                            tl_entry **made) {
    tl_data_heap *heap = &copy->world->data;
    TL_TRY(check_pair(copy, index, key, value));
    if (value.tag == TL_DATUM_NONE) {
        return TL_OK;
    }
    uint64_t weight = entry_weight(key, value);
    if (weight > heap->limit - heap->weight) {
        return FAIL_AT(copy, index, key, TL_FULL, "the world's data is at its limit of %llu bytes",
                       (unsigned long long)heap->limit);
    }
    tl_entry *entry = tl_pool_take(&copy->world->pool, entry_size(key, value));
    if (entry == NULL) {
        return TL_OUT_OF_MEMORY(copy->error);
    }
    heap->weight += weight;
    heap->work += weight;
    bool nested = value.tag == TL_DATUM_TABLE || value.tag == TL_DATUM_PAIRS;
    entry->key = keep_text(key, entry->text);
    entry->value = nested ? tl_datum_none() : keep_text(value, entry->text + text_size(key));
    tl_status status = nested ? copy_table(copy, index, entry, value) : TL_OK;
    if (status != TL_OK) {
        free_entry(copy->world, entry);
        return status;
    }
    *made = entry;
    return TL_OK;
}

static tl_status copy_pair(copier *copy, uint32_t index, tl_datum key, tl_datum value,
                           tl_entry **tree) {
    tl_entry *entry = NULL;
    TL_TRY(copy_entry(copy, index, normal_key(key), value, &entry));
    if (entry != NULL) {
        free_entry(copy->world, tl_tree_put(tree, entry));
    }
    return TL_OK;
}

static tl_status copy_tree(copier *copy, uint32_t index, tl_datum contents, tl_entry **tree) {
    tl_status status = TL_OK;
    if (contents.tag == TL_DATUM_PAIRS) {
        for (size_t i = 0; status == TL_OK && i < contents.count; i++) {
            status = copy_pair(copy, index, contents.pairs[2 * i], contents.pairs[2 * i + 1], tree);
        }
    } else if (contents.tag == TL_DATUM_TABLE) {
        tl_datum key = tl_datum_none();
        tl_datum value;
        while (status == TL_OK && tl_data_next(copy->world, contents.table, &key, &value)) {
            status = copy_pair(copy, index, key, value, tree);
        }
    }
    if (status != TL_OK) {
        free_tree(copy->world, *tree);
    }
    return status;
}

// ---- Writing

// Of one entry, either of which may be NULL; or of a whole tree.
typedef struct write_note {
    uint32_t index;
    tl_entry *before;
    tl_entry *after;
} write_note;

// For a table that no entry owns.
static bool is_held(const tl_world *world, const tl_data_table *table) {
    uint32_t index = tl_table_get(&world->data.table_of[table->holder.tag], table->holder.id);
    return index != TL_ABSENT && table_at(world, index) == table &&
           holder_exists(world, table->holder);
}

static bool is_in_world(const tl_world *world, const tl_data_table *table) {
    for (; table->place != NULL; table = table_at(world, table->parent)) {
        tl_entry *siblings = table_at(world, table->parent)->entries;
        if (tl_tree_find(siblings, table->place->key) != table->place) {
            return false;
        }
    }
    return is_held(world, table);
}

static void touch_holder(const tl_world *world, tl_holder holder) {
    static const tl_subject_tag subjects[TL_HOLDER_TAGS] = {
        [TL_HELD_BY_WORLD] = TL_SUBJECT_WORLD,     [TL_HELD_BY_ENTITY] = TL_SUBJECT_ENTITY,
        [TL_HELD_BY_PLAYER] = TL_SUBJECT_PLAYER,   [TL_HELD_BY_TIMER] = TL_SUBJECT_TIMER,
        [TL_HELD_AS_SEEN] = TL_SUBJECT_ENTITY,     [TL_HELD_AS_SEEING] = TL_SUBJECT_PLAYER,
        [TL_HELD_BY_REQUEST] = TL_SUBJECT_REQUEST,
    };
    if (holder.tag != TL_HELD_BY_MESSAGE) {
        tl_world_touch(world, subjects[holder.tag], holder.id);
    }
}

static tl_status begin_write(const copier *copy, tl_data table) {
    if (!tl_data_exists(copy->world, table)) {
        return TL_FAIL(copy->error, TL_NOT_FOUND, "this table of data is gone");
    }
    if (!is_in_world(copy->world, table_at(copy->world, (uint32_t)table))) {
        return FAIL_AT(copy, (uint32_t)table, tl_datum_none(), TL_NOT_FOUND,
                       "this table was replaced or removed, so a write to it would be lost");
    }
    touch_holder(copy->world, table_at(copy->world, (uint32_t)table)->holder);
    return tl_undo_reserve(copy->world, sizeof(write_note)) ? TL_OK : TL_OUT_OF_MEMORY(copy->error);
}

static void undo_set(tl_world *world, const void *note) {
    const write_note *write = note;
    tl_entry **tree = &table_at(world, write->index)->entries;
    free_entry(world, write->before != NULL ? tl_tree_put(tree, write->before)
                                            : tl_tree_take(tree, write->after->key));
}

static void keep_set(tl_world *world, const void *note) {
    free_entry(world, ((const write_note *)note)->before);
}

tl_status tl_data_set(tl_world *world, tl_data table, tl_datum key, tl_datum value,
                      tl_error *error) {
    static const tl_undo_action setting = {undo_set, keep_set};
    copier copy = {world, 0, error};
    TL_TRY(begin_write(&copy, table));
    if (value.tag == TL_DATUM_TABLE) {
        tl_datum present = tl_data_get(world, table, key);
        if (present.tag == TL_DATUM_TABLE && present.table == value.table) {
            return TL_OK;
        }
    }
    key = normal_key(key);
    write_note note = {.index = (uint32_t)table};
    TL_TRY(copy_entry(&copy, note.index, key, value, &note.after));
    tl_entry **tree = &table_at(world, note.index)->entries;
    note.before = note.after != NULL ? tl_tree_put(tree, note.after) : tl_tree_take(tree, key);
    if (note.before != NULL || note.after != NULL) {
        tl_undo_push(world, &setting, &note, sizeof note);
    }
    return TL_OK;
}

static void undo_assign(tl_world *world, const void *note) {
    const write_note *write = note;
    free_tree(world, table_at(world, write->index)->entries);
    table_at(world, write->index)->entries = write->before;
}

static void keep_assign(tl_world *world, const void *note) {
    free_tree(world, ((const write_note *)note)->before);
}

static tl_status begin_assign(const copier *copy, tl_data table, tl_datum contents) {
    TL_TRY(begin_write(copy, table));
    TL_TRY(check_datum(copy, (uint32_t)table, tl_datum_none(), contents));
    if (contents.tag != TL_DATUM_NONE && contents.tag < TL_DATUM_TABLE) {
        return FAIL_AT(copy, (uint32_t)table, tl_datum_none(), TL_INVALID, "expected a table");
    }
    return TL_OK;
}

tl_status tl_data_assign(tl_world *world, tl_data table, tl_datum contents, tl_error *error) {
    static const tl_undo_action assigning = {undo_assign, keep_assign};
    copier copy = {world, 0, error};
    write_note note = {.index = (uint32_t)table};
    TL_TRY(begin_assign(&copy, table, contents));
    if (contents.tag == TL_DATUM_TABLE && contents.table == table) {
        return TL_OK;
    }
    TL_TRY(copy_tree(&copy, note.index, contents, &note.after));
    note.before = table_at(world, note.index)->entries;
    table_at(world, note.index)->entries = note.after;
    tl_undo_push(world, &assigning, &note, sizeof note);
    return TL_OK;
}

typedef struct replace_note {
    uint32_t before;
    uint32_t after;
} replace_note;

_Static_assert(sizeof(replace_note) <= sizeof(write_note), "begin_write makes room for it");

// The holder has a table already, so this allocates nothing.
static void hand_to_holder(tl_world *world, uint32_t index) {
    tl_holder holder = table_at(world, index)->holder;
    (void)tl_table_set(&world->data.table_of[holder.tag], world->allocator, holder.id, index);
}

static void undo_replace(tl_world *world, const void *note) {
    const replace_note *tables = note;
    hand_to_holder(world, tables->before);
    free_table(world, tables->after);
}

static void keep_replace(tl_world *world, const void *note) {
    free_table(world, ((const replace_note *)note)->before);
}

tl_status tl_data_replace(tl_world *world, tl_data table, tl_datum contents, tl_error *error) {
    static const tl_undo_action replacing = {undo_replace, keep_replace};
    copier copy = {world, 0, error};
    replace_note note = {.before = (uint32_t)table};
    TL_TRY(begin_assign(&copy, table, contents));
    if (contents.tag == TL_DATUM_TABLE && contents.table == table) {
        return TL_OK;
    }
    note.after = add_table(world, (tl_data_table){.holder = table_at(world, note.before)->holder});
    if (note.after == TL_ABSENT) {
        return TL_OUT_OF_MEMORY(error);
    }
    tl_entry *tree = NULL;
    tl_status status = copy_tree(&copy, note.after, contents, &tree);
    if (status != TL_OK) {
        free_table(world, note.after);
        return status;
    }
    table_at(world, note.after)->entries = tree;
    hand_to_holder(world, note.after);
    tl_undo_push(world, &replacing, &note, sizeof note);
    return TL_OK;
}

// ---- The hash

static uint64_t hash_tree(const tl_world *world, uint64_t hash, const tl_entry *tree);

static uint64_t hash_datum(const tl_world *world, uint64_t hash, tl_datum datum) {
    hash = tl_hash_word(hash, datum.tag);
    switch (datum.tag) {
    case TL_DATUM_TEXT:
        return tl_hash_bytes(hash, datum.text, datum.count);
    case TL_DATUM_BOOL:
        return tl_hash_word(hash, datum.truth);
    case TL_DATUM_TABLE:
        return tl_hash_word(hash, hash_tree(world, 0, entries_of(world, datum.table)));
    default:
        return tl_hash_word(hash, (uint64_t)datum.integer); // the bits, whichever member has them
    }
}

// In order of key, since the shape of a tree is no state.
static uint64_t hash_tree(const tl_world *world, uint64_t hash, const tl_entry *tree) {
    if (tree == NULL) {
        return hash;
    }
    hash = hash_datum(world, hash_tree(world, hash, tree->below[0]), tree->key);
    return hash_tree(world, hash_datum(world, hash, tree->value), tree->below[1]);
}

uint64_t tl_data_hash(const tl_world *world) {
    uint64_t sum = 0;
    for (uint32_t index = 0; index < world->data.tables.count; index++) {
        const tl_data_table *table = table_at(world, index);
        bool is_state = table->place == NULL && table->holder.tag != TL_HELD_BY_MESSAGE &&
                        table->holder.tag != TL_HELD_AS_SEEING; // an index
        if (is_state && table->entries != NULL && is_held(world, table)) {
            uint64_t holder = tl_hash_word(tl_hash_word(0, table->holder.tag), table->holder.id);
            sum += hash_tree(world, holder, table->entries);
        }
    }
    return sum;
}
