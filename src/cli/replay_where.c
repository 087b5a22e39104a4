#include "cli/replay_where.h"

#include "host/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define LETTERS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

bool tl_where_add_key(tl_where *where, tl_datum key) {
    size_t size = key.tag == TL_DATUM_TEXT ? (size_t)key.count + 1 : 0;
    if (where->key_count == TL_COUNT_OF(where->keys) ||
        size > sizeof where->text - where->text_size) {
        return false;
    }
    if (key.tag == TL_DATUM_TEXT) {
        memcpy(where->text + where->text_size, key.text, key.count);
        where->text[where->text_size + key.count] = '\0';
        key.integer = (int64_t)where->text_size;
        where->text_size += size;
    }
    where->keys[where->key_count++] = key;
    return true;
}

static tl_datum key_at(const tl_where *where, int index) {
    tl_datum key = where->keys[index];
    return key.tag == TL_DATUM_TEXT ? tl_datum_text_sized(where->text + key.integer, key.count)
                                    : key;
}

// ---- Spelling. Each of these moves `*at` past what it takes.

static bool take(const char **at, const char *word) {
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

static size_t word_size(const char *text) {
    return strspn(text, DIGITS) == 0 ? strspn(text, LETTERS DIGITS) : 0;
}

static bool take_name(const char **at, char name[TL_MAX_NAME + 1]) {
    size_t size = word_size(*at);
    if (size == 0 || size > TL_MAX_NAME) {
        return false;
    }
    memcpy(name, *at, size);
    *at += size;
    return true;
}

static bool take_id(const char **at, uint64_t *id) {
    size_t size = strspn(*at, DIGITS);
    errno = 0;
    *id = strtoull(*at, NULL, 10);
    *at += size;
    return size > 0 && errno == 0;
}

static bool take_subject(const char **at, tl_where *where) {
    tl_subject *subject = &where->subject;
    while (subject->tag < TL_SUBJECT_TAGS && !take(at, tl_subject_word(subject->tag))) {
        subject->tag++;
    }
    switch (subject->tag) {
    case TL_SUBJECT_TAGS:
        subject->tag = TL_SUBJECT_ENTITY;
        return take_id(at, &subject->id);
    case TL_SUBJECT_WORLD:
        return true;
    case TL_SUBJECT_PLANE:
        return take(at, ":") && take_name(at, where->plane);
    default:
        return take(at, ":") && take_id(at, &subject->id);
    }
}

static tl_datum take_text(const char **at, size_t size) {
    *at += size;
    return tl_datum_text_sized(*at - size, size);
}

static bool take_key(const char **at, tl_datum *key) {
    if (take(at, ".")) {
        *key = take_text(at, word_size(*at));
        return key->count > 0;
    }
    if (take(at, "[\"")) {
        *key = take_text(at, strcspn(*at, "\""));
        return take(at, "\"]");
    }
    bool negative = take(at, "[-");
    uint64_t size = 0;
    if (!(negative || take(at, "[")) || !take_id(at, &size) || size > INT64_MAX) {
        return false;
    }
    *key = tl_datum_integer(negative ? -(int64_t)size : (int64_t)size);
    return take(at, "]");
}

tl_status tl_where_parse(tl_where *where, const char *text, tl_error *error) {
    *where = (tl_where){0};
    const char *at = text;
    bool fit = take_subject(&at, where) &&
               (*at == '\0' || (take(&at, ".") && take_name(&at, where->name)));
    while (fit && *at != '\0') {
        tl_datum key;
        fit = take_key(&at, &key) && tl_where_add_key(where, key);
    }
    if (!fit) {
        return TL_FAIL(error, TL_INVALID,
                       "expected an entity's id and a field, as in 12.hp, 12.data.quests[2] or "
                       "player:3.data, not '%s'",
                       text);
    }
    return TL_OK;
}

void tl_where_write(FILE *out, const tl_where *where) {
    tl_subject subject = where->subject;
    if (subject.tag == TL_SUBJECT_ENTITY) {
        fprintf(out, "%" PRIu64, subject.id);
    } else if (subject.tag == TL_SUBJECT_PLANE) {
        fprintf(out, "plane:%s", where->plane);
    } else if (subject.tag == TL_SUBJECT_WORLD) {
        fputs("world", out);
    } else {
        fprintf(out, "%s:%" PRIu64, tl_subject_word(subject.tag), subject.id);
    }
    if (where->name[0] != '\0') {
        fprintf(out, ".%s", where->name);
    }
    for (int i = 0; i < where->key_count; i++) {
        tl_datum key = key_at(where, i);
        if (key.tag == TL_DATUM_TEXT && key.count > 0 && word_size(key.text) == key.count) {
            fprintf(out, ".%s", key.text);
        } else {
            fputs("[", out);
            tl_json_datum(out, NULL, key);
            fputs("]", out);
        }
    }
}

// ---- Finding

tl_subject tl_where_subject(const tl_where *where, const tl_world *world) {
    tl_subject subject = where->subject;
    if (subject.tag == TL_SUBJECT_PLANE) {
        subject.id = tl_world_find_plane(world, where->plane);
    }
    return subject;
}

// A list counts from 1, as in Lua.
static tl_value look_up(tl_value value, tl_datum key) {
    if (key.tag == TL_DATUM_TEXT) {
        return tl_value_find(value, tl_text_sized(key.text, key.count));
    }
    if (value.tag == TL_VALUE_LIST && key.integer >= 1 && key.integer <= value.count) {
        return tl_value_item(value, (uint32_t)key.integer - 1);
    }
    return tl_value_find(value, tl_number((double)key.integer));
}

static tl_value find_tile(const tl_where *where, const tl_tile_grid *grid) {
    const tl_datum *keys = where->keys;
    if (grid == NULL || where->key_count != 2 || keys[0].tag != TL_DATUM_INTEGER ||
        keys[1].tag != TL_DATUM_INTEGER || !tl_tiles_have(grid, keys[0].integer, keys[1].integer)) {
        return tl_none();
    }
    const uint8_t *row = grid->tiles + keys[1].integer * grid->across.at[0];
    return tl_text_sized((const char *)row + keys[0].integer, 1);
}

static tl_fact follow_keys(const tl_where *where, const tl_world *world, tl_fact fact) {
    if (fact.tag == TL_FACT_TILES && where->key_count > 0) {
        return (tl_fact){fact.name, TL_FACT_VALUE, .value = find_tile(where, fact.grid)};
    }
    for (int i = 0; i < where->key_count; i++) {
        if (fact.tag == TL_FACT_DATUM && fact.datum.tag == TL_DATUM_TABLE) {
            fact.datum = tl_data_get(world, fact.datum.table, key_at(where, i));
        } else if (fact.tag == TL_FACT_VALUE) {
            fact.value = look_up(fact.value, key_at(where, i));
        } else {
            fact = (tl_fact){fact.name, TL_FACT_VALUE, .value = tl_none()};
        }
    }
    return fact;
}

bool tl_where_find(const tl_where *where, const tl_world *world, const tl_facts *facts,
                   tl_fact *found) {
    // From the end, for a field takes the place of a member with its name. A subject itself is
    // known by its first fact: its kind or its name.
    for (int i = (where->built_in ? facts->first_field : facts->count) - 1; i >= 0; i--) {
        if (where->name[0] == '\0' ? i == 0 : strcmp(where->name, facts->items[i].name) == 0) {
            *found = follow_keys(where, world, facts->items[i]);
            return true;
        }
    }
    return false;
}
