#include "host/facts.h"

#include "base/sort.h"
#include "host/json.h"
#include "world/scene_parts.h"

#include <inttypes.h>
#include <stdlib.h>

// ---- Subjects

const char *tl_subject_word(tl_subject_tag tag) {
    static const char *const words[TL_SUBJECT_TAGS] = {"entity", "player",  "timer",
                                                       "plane",  "request", "world"};
    return words[tag];
}

static const tl_member *find_player(const tl_world *world, tl_player player) {
    const tl_member *present = tl_world_member(world, player);
    return present != NULL ? present : tl_world_account(world, tl_player_account(world, player));
}

bool tl_subject_exists(const tl_world *world, tl_subject subject) {
    switch (subject.tag) {
    case TL_SUBJECT_ENTITY:
        return tl_entity_exists(world, subject.id);
    case TL_SUBJECT_PLAYER:
        return find_player(world, subject.id) != NULL;
    case TL_SUBJECT_TIMER:
        return tl_timer_due(world, subject.id) != 0;
    case TL_SUBJECT_PLANE:
        return subject.id < world->planes.count;
    case TL_SUBJECT_REQUEST:
        return tl_errand_find(world, subject.id) != NULL;
    default:
        return true;
    }
}

typedef TL_ARRAY(uint64_t) id_list;

static bool list_keys(const tl_table *table, id_list *ids) {
    bool listed = true;
    for (uint32_t i = 0; listed && table->count > 0 && i < table->capacity; i++) {
        listed = table->entries[i].index == TL_ABSENT || TL_PUSH(NULL, ids, table->entries[i].key);
    }
    return listed;
}

// For entities, each item stands for a leaf of the directory.
static bool list_ids(const tl_world *world, tl_subject_tag tag, id_list *ids) {
    bool listed = true;
    switch (tag) {
    case TL_SUBJECT_ENTITY:
        return list_keys(&world->record_of.leaf_of, ids);
    case TL_SUBJECT_PLAYER:
        for (size_t i = 0; listed && i < world->accounts.count; i++) {
            tl_player player = world->accounts.items[i].id;
            listed = tl_world_member(world, player) != NULL || TL_PUSH(NULL, ids, player);
        }
        return listed && list_keys(&world->member_of, ids);
    case TL_SUBJECT_TIMER:
        return list_keys(&world->timers.alarm_of, ids);
    case TL_SUBJECT_PLANE:
        for (size_t plane = 0; listed && plane < world->planes.count; plane++) {
            listed = TL_PUSH(NULL, ids, plane);
        }
        return listed;
    case TL_SUBJECT_REQUEST:
        for (size_t i = 0; listed && i < world->outside.errands.count; i++) {
            listed = TL_PUSH(NULL, ids, world->outside.errands.items[i]->id);
        }
        return listed;
    default:
        return TL_PUSH(NULL, ids, 0);
    }
}

tl_status tl_subjects_visit(const tl_world *world, tl_subject_tag tag,
                            void (*visit)(void *context, tl_subject subject), void *context,
                            tl_error *error) {
    id_list ids = {0};
    bool listed = list_ids(world, tag, &ids);
    tl_sort(ids.items, ids.count, sizeof *ids.items, tl_compare_keys);
    uint64_t span = tag == TL_SUBJECT_ENTITY ? TL_LEAF_KEYS : 1;
    for (size_t i = 0; listed && i < ids.count * span; i++) {
        tl_subject subject = {tag, ids.items[i / span] * span + i % span};
        if (tl_subject_exists(world, subject)) {
            visit(context, subject);
        }
    }
    tl_free(NULL, ids.items);
    return listed ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// ---- Reading

static void add(tl_facts *facts, tl_fact fact) {
    facts->items[facts->count++] = fact;
}

static void add_value(tl_facts *facts, const char *name, tl_value value) {
    add(facts, (tl_fact){name, TL_FACT_VALUE, .value = value});
}

static void add_id(tl_facts *facts, const char *name, uint64_t id) {
    add(facts, (tl_fact){name, TL_FACT_ID, .id = id});
}

static void add_data(tl_facts *facts, const tl_world *world, tl_holder holder) {
    tl_datum table = tl_datum_table(tl_data_find(world, holder));
    add(facts, (tl_fact){"data", TL_FACT_DATUM, .datum = table});
}

static void read_entity(const tl_world *world, tl_entity entity, tl_facts *facts) {
    const tl_record *record = tl_world_record(world, entity);
    const tl_plan *plan = tl_world_plan(world, record->kind);
    tl_pose pose = tl_schema_pose(world->schema, record->pose);
    tl_data showing = tl_data_find(world, (tl_holder){TL_HELD_AS_SEEN, entity});
    add_value(facts, "kind", tl_text(plan->shape.name));
    add_value(facts, "plane", tl_text(tl_world_plane_name(world, record->plane)));
    add_value(facts, "x", tl_number(pose.x));
    add_value(facts, "y", tl_number(pose.y));
    add_value(facts, "z", tl_number(pose.z));
    add_value(facts, "facing", tl_number(pose.facing));
    add_id(facts, "owner", record->owner);
    add_value(facts, "priority", tl_number(record->priority));
    add(facts, (tl_fact){"showing", TL_FACT_SHOWING, .datum = tl_datum_table(showing)});
    add(facts, (tl_fact){"steps", TL_FACT_STEPS, .act = tl_cast_act(&world->cast, entity)});
    add_data(facts, world, (tl_holder){TL_HELD_BY_ENTITY, entity});
    facts->first_field = facts->count;
    for (int field = 0; field < plan->shape.field_count; field++) {
        tl_cell cell = *tl_world_cell(world, record, field);
        add_value(facts, plan->shape.fields[field].name,
                  tl_cell_value(plan->columns[field].format, cell));
    }
}

static double metres(const tl_world *world, int64_t steps) {
    return tl_dequantise(world->schema->scale, steps);
}

static void read_lookout(const tl_world *world, const tl_member *member, tl_facts *facts) {
    tl_spot spot = member->lookout;
    bool has = member->has_lookout;
    add_value(facts, "lookout_plane",
              has ? tl_text(tl_world_plane_name(world, spot.plane)) : tl_none());
    add_value(facts, "lookout_x", has ? tl_number(metres(world, spot.x)) : tl_none());
    add_value(facts, "lookout_y", has ? tl_number(metres(world, spot.y)) : tl_none());
}

static void read_player(const tl_world *world, tl_player player, tl_facts *facts) {
    const tl_member *member = find_player(world, player);
    bool banned = tl_member_is_banned(world, member);
    add_value(facts, "name", tl_text(member->name));
    add(facts, (tl_fact){"account", TL_FACT_DIGITS, .id = member->account});
    add_value(facts, "present", tl_bool(tl_world_member(world, player) != NULL));
    add_id(facts, "avatar", member->avatar);
    add_value(facts, "view_radius", tl_number(metres(world, member->radius)));
    read_lookout(world, member, facts);
    add_value(facts, "kicked", tl_bool(member->kicked));
    add_id(facts, "banned_until", banned ? member->banned_until : 0);
    add_value(facts, "reason", banned || member->kicked ? tl_text(member->reason) : tl_none());
    add_data(facts, world, (tl_holder){TL_HELD_BY_PLAYER, player});
    if (member->account != 0 && tl_scene_has_state(world)) {
        add_value(facts, "lives_in", tl_text(tl_address_scene(world->scene, member->account)));
    }
}

static void read_timer(const tl_world *world, tl_timer timer, tl_facts *facts) {
    tl_timer_options options = tl_timers_describe(world, timer);
    add_value(facts, "name", tl_text(options.name));
    add_id(facts, "entity", options.entity);
    add_id(facts, "due", tl_timer_due(world, timer));
    add_id(facts, "period", options.period);
    add_data(facts, world, (tl_holder){TL_HELD_BY_TIMER, timer});
}

static void read_plane(const tl_world *world, tl_plane plane, tl_facts *facts) {
    const tl_tile_grid *grid = NULL;
    (void)tl_tiles_require(world, plane, &grid, NULL);
    add_value(facts, "name", tl_text(tl_world_plane_name(world, plane)));
    add(facts, (tl_fact){"tiles", TL_FACT_TILES, .grid = grid});
}

static void read_request(const tl_world *world, tl_request_id request, tl_facts *facts) {
    const tl_errand *errand = tl_errand_find(world, request);
    tl_bytes bytes = tl_blob_bytes(errand->message);
    tl_datum message = tl_datum_text_sized((const char *)bytes.data, bytes.size);
    add_value(facts, "name", tl_text(errand->name));
    add_value(facts, "to", tl_text(errand->to));
    add(facts, (tl_fact){"message", TL_FACT_DATUM, .datum = message});
    add_id(facts, "due", errand->due);
    add_data(facts, world, (tl_holder){TL_HELD_BY_REQUEST, request});
}

// Only once it has had to do with another.
static void read_scene(const tl_world *world, tl_facts *facts) {
    const tl_scene *scene = world->scene;
    add_value(facts, "scene", tl_text(scene->name.text));
    add_value(facts, "scene_type", tl_text(scene->type.name));
    add(facts, (tl_fact){"scene_uid", TL_FACT_DIGITS, .id = scene->uid});
    add_value(facts, "closing", tl_bool(scene->closing));
    add_id(facts, "letters", scene->letters);
    add_id(facts, "moves", scene->moves.count);
    add_id(facts, "seats", scene->seats.count);
    add(facts, (tl_fact){"post", TL_FACT_DIGITS, .id = tl_scene_hash(world, false)});
}

static void read_world(const tl_world *world, tl_facts *facts) {
    add_data(facts, world, (tl_holder){TL_HELD_BY_WORLD, 0});
    add(facts, (tl_fact){"random", TL_FACT_DIGITS, .id = world->random.state});
    add_id(facts, "last_entity", world->last_entity);
    add_id(facts, "last_timer", world->timers.last);
    add_id(facts, "last_request", world->outside.last);
    if (tl_scene_has_state(world)) {
        read_scene(world, facts);
    }
    if (world->systems.count > 0) {
        add(facts,
            (tl_fact){"systems", TL_FACT_DIGITS, .id = tl_systems_sample(&world->systems, 0)});
    }
}

bool tl_facts_read(const tl_world *world, tl_subject subject, tl_facts *facts) {
    facts->count = 0;
    facts->first_field = 0;
    if (!tl_subject_exists(world, subject)) {
        return false;
    }
    switch (subject.tag) {
    case TL_SUBJECT_ENTITY:
        read_entity(world, subject.id, facts);
        return true;
    case TL_SUBJECT_PLAYER:
        read_player(world, subject.id, facts);
        break;
    case TL_SUBJECT_TIMER:
        read_timer(world, subject.id, facts);
        break;
    case TL_SUBJECT_PLANE:
        read_plane(world, (tl_plane)subject.id, facts);
        break;
    case TL_SUBJECT_REQUEST:
        read_request(world, subject.id, facts);
        break;
    default:
        read_world(world, facts);
    }
    facts->first_field = facts->count;
    return true;
}

// ---- Writing

static void write_showing(FILE *out, const tl_world *world, tl_data rules) {
    static const char *const words[] = {
        [TL_SHOW_NEARBY] = "nearby", [TL_SHOW_NEVER] = "never", [TL_SHOW_ALWAYS] = "always"};
    fputs("{", out);
    tl_datum player = tl_datum_none();
    tl_datum rule;
    for (size_t i = 0; tl_data_next(world, rules, &player, &rule); i++) {
        char name[24];
        snprintf(name, sizeof name, "%" PRIu64, (uint64_t)player.integer);
        tl_json_member(out, i, player.integer != 0 ? name : "all");
        tl_json_text(out, words[rule.integer]);
    }
    fputs("}", out);
}

static void write_steps(FILE *out, const tl_act *act) {
    fprintf(out, "{\"began\": %" PRIu64 ", \"leads\": %s, \"limit\": %d, \"queue\": [", act->began,
            act->leads ? "true" : "false", tl_animation_limit(act->queue));
    int count = tl_animation_count(act->queue);
    tl_step step;
    for (int i = 0; tl_animation_step(act->queue, count - 1 - i, TL_ALL_PAIRS, &step); i++) {
        char text[TL_MAX_STEP_TEXT];
        size_t size = tl_step_print(&step, text, sizeof text);
        tl_json_item(out, (size_t)i);
        tl_json_bytes(out, text, size);
    }
    fputs("]}", out);
}

static void write_legend(FILE *out, const tl_tile_grid *grid) {
    size_t count = 0;
    for (int tile = 0; tile < TL_TILE_TYPES; tile++) {
        tl_tile_type type = grid->types[tile];
        if (type.solid || type.opaque || type.cost > 1) {
            tl_json_item(out, count++);
            fputs("{\"tile\": ", out);
            tl_json_bytes(out, &(char){(char)tile}, 1);
            fprintf(out, ", \"solid\": %s, \"opaque\": %s, \"cost\": %d}",
                    type.solid ? "true" : "false", type.opaque ? "true" : "false", type.cost);
        }
    }
}

static void write_tiles(FILE *out, const tl_world *world, const tl_tile_grid *grid) {
    fputs("{\"x\": ", out);
    tl_json_number(out, metres(world, grid->corner.at[0]));
    fputs(", \"y\": ", out);
    tl_json_number(out, metres(world, grid->corner.at[1]));
    fputs(", \"size\": ", out);
    tl_json_number(out, metres(world, grid->size));
    fputs(", \"legend\": [", out);
    write_legend(out, grid);
    fputs("], \"rows\": [", out);
    size_t columns = (size_t)grid->across.at[0];
    for (size_t row = 0; row < (size_t)grid->across.at[1] && !ferror(out); row++) {
        tl_json_item(out, row);
        tl_json_bytes(out, (const char *)grid->tiles + row * columns, columns);
    }
    fputs("]}", out);
}

void tl_fact_write(FILE *out, const tl_world *world, const tl_fact *fact) {
    if (fact->tag == TL_FACT_VALUE) {
        tl_json_value(out, fact->value);
    } else if (fact->tag == TL_FACT_DATUM) {
        tl_json_datum(out, world, fact->datum);
    } else if (fact->tag == TL_FACT_SHOWING) {
        write_showing(out, world, fact->datum.table);
    } else if (fact->tag == TL_FACT_ID) {
        tl_json_id(out, fact->id);
    } else if (fact->tag == TL_FACT_DIGITS && fact->id != 0) {
        fprintf(out, "\"%" PRIu64 "\"", fact->id);
    } else if (fact->tag == TL_FACT_STEPS && fact->act != NULL) {
        write_steps(out, fact->act);
    } else if (fact->tag == TL_FACT_TILES && fact->grid != NULL) {
        write_tiles(out, world, fact->grid);
    } else {
        fputs("null", out);
    }
}

static void write_facts(FILE *out, const tl_world *world, const tl_fact *facts, int count) {
    for (int i = 0; i < count; i++) {
        tl_json_member(out, (size_t)i, facts[i].name);
        tl_fact_write(out, world, &facts[i]);
    }
}

void tl_subject_write(FILE *out, const tl_world *world, tl_subject subject) {
    tl_facts facts;
    (void)tl_facts_read(world, subject, &facts);
    fputs("{", out);
    if (subject.tag != TL_SUBJECT_PLANE && subject.tag != TL_SUBJECT_WORLD) {
        fputs("\"id\": ", out);
        tl_json_id(out, subject.id);
        fputs(", ", out);
    }
    write_facts(out, world, facts.items, facts.first_field);
    if (subject.tag == TL_SUBJECT_ENTITY) {
        fputs(", \"fields\": {", out);
        write_facts(out, world, facts.items + facts.first_field, facts.count - facts.first_field);
        fputs("}", out);
    }
    fputs("}", out);
}
