// Rules of showing are plain data of the world's own, which is how they are hashed and undone. Each
// is kept twice, in its entity's table and in its player's, so that either can go without a search.
// The player of a rule for everyone is zero.
#include "world/showing.h"

#include "base/error.h"
#include "world/world.h"

static tl_datum key_of(uint64_t id) {
    return tl_datum_integer((int64_t)id);
}

static tl_holder of_entity(tl_entity entity) {
    return (tl_holder){TL_HELD_AS_SEEN, entity};
}

static tl_holder of_player(tl_player player) {
    return (tl_holder){TL_HELD_AS_SEEING, player};
}

tl_showing tl_entity_showing(const tl_world *world, tl_entity entity, tl_player player) {
    tl_data rules = tl_entity_exists(world, entity) ? tl_data_find(world, of_entity(entity)) : 0;
    tl_datum rule = tl_data_get(world, rules, key_of(player));
    return rule.tag == TL_DATUM_INTEGER ? (tl_showing)rule.integer : TL_SHOW_UNSET;
}

tl_showing tl_showing_of(const tl_world *world, tl_entity entity, tl_player player) {
    tl_showing showing = tl_entity_showing(world, entity, player);
    if (showing != TL_SHOW_UNSET) {
        return showing;
    }
    showing = tl_entity_showing(world, entity, 0);
    bool spared = showing == TL_SHOW_NEVER && tl_entity_owner(world, entity) == player;
    return showing == TL_SHOW_UNSET || spared ? TL_SHOW_NEARBY : showing;
}

static tl_status write_rule(tl_world *world, tl_holder holder, uint64_t other, tl_showing showing,
                            tl_error *error) {
    tl_datum rule = showing != TL_SHOW_UNSET ? tl_datum_integer(showing) : tl_datum_none();
    tl_data rules = tl_data_of(world, holder, error);
    return rules != 0 ? tl_data_set(world, rules, key_of(other), rule, error) : TL_NO_MEMORY;
}

tl_status tl_entity_show(tl_world *world, tl_entity entity, tl_player player, tl_showing showing,
                         tl_error *error) {
    tl_member *member = NULL;
    TL_TRY(tl_world_check_entity(world, entity, error));
    if (player != 0) {
        TL_TRY(tl_world_require_member(world, player, &member, error));
    }
    if ((unsigned)showing > TL_SHOW_ALWAYS) {
        return TL_FAIL(error, TL_INVALID, "there is no showing %d", (int)showing);
    }
    if (showing == tl_entity_showing(world, entity, player)) {
        return TL_OK;
    }
    tl_savepoint savepoint = tl_undo_begin(world);
    tl_status status = write_rule(world, of_entity(entity), player, showing, error);
    if (status == TL_OK) {
        status = write_rule(world, of_player(player), entity, showing, error);
    }
    return tl_undo_end(world, savepoint, status);
}

tl_entity tl_showing_next_ruled(const tl_world *world, uint32_t *cursor) {
    const tl_table *tables = &world->data.table_of[TL_HELD_AS_SEEN];
    while (tables->count > 0 && *cursor < tables->capacity) {
        tl_table_entry entry = tables->entries[(*cursor)++];
        if (entry.index != TL_ABSENT && world->data.tables.items[entry.index].entries != NULL) {
            return entry.key;
        }
    }
    return 0;
}

tl_entity tl_showing_next_for(const tl_world *world, tl_player player, tl_entity after) {
    tl_datum key = after != 0 ? key_of(after) : tl_datum_none();
    tl_datum rule;
    bool found = tl_data_next(world, tl_data_find(world, of_player(player)), &key, &rule);
    return found ? (tl_entity)key.integer : 0;
}

static bool are_sound(const tl_world *world, tl_holder holder) {
    bool is_entity = holder.tag == TL_HELD_AS_SEEN;
    tl_datum rule;
    for (tl_datum key = tl_datum_none();
         tl_data_next(world, tl_data_find(world, holder), &key, &rule);) {
        uint64_t other = (uint64_t)key.integer;
        tl_data twins = tl_data_find(world, is_entity ? of_player(other) : of_entity(other));
        if (key.tag != TL_DATUM_INTEGER || rule.tag != TL_DATUM_INTEGER ||
            rule.integer <= TL_SHOW_UNSET || rule.integer > TL_SHOW_ALWAYS ||
            tl_data_get(world, twins, key_of(holder.id)).tag == TL_DATUM_NONE) {
            return false;
        }
    }
    return true;
}

bool tl_showings_are_sound(const tl_world *world) {
    bool sound = true;
    for (size_t i = 0; sound && i < world->data.tables.count; i++) {
        const tl_data_table *table = &world->data.tables.items[i];
        sound = table->holder.tag < TL_HELD_AS_SEEN || are_sound(world, table->holder);
    }
    return sound;
}

void tl_showing_forget(tl_world *world, tl_holder holder) {
    bool is_entity = holder.tag == TL_HELD_BY_ENTITY;
    tl_holder own = is_entity ? of_entity(holder.id) : of_player(holder.id);
    tl_data rules = tl_data_find(world, own);
    tl_datum rule;
    for (tl_datum key = tl_datum_none(); tl_data_next(world, rules, &key, &rule);) {
        uint64_t other = (uint64_t)key.integer;
        tl_data_erase(world, is_entity ? of_player(other) : of_entity(other), key_of(holder.id));
    }
    tl_data_forget(world, own);
}
