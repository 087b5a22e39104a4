#include "host/inventor.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

typedef struct inventor {
    const tl_client *client; // or else the world and the player
    tl_world *world;
    tl_player player;
    const tl_schema *schema;
    tl_random *random;
} inventor;

static uint32_t up_to(const inventor *self, uint32_t most) {
    return (uint32_t)tl_random_below(self->random, (uint64_t)most + 1);
}

static tl_value invent_number(const inventor *self, const tl_type *type, double step) {
    double steps = fmin(round((type->max - type->min) / step), UINT32_MAX);
    return tl_number(fmin(type->min + step * up_to(self, (uint32_t)steps), type->max));
}

static tl_value invent_text(const inventor *self, const tl_type *type, char *text) {
    static const char *const letters[] = {"a", "e", "i", "o", "k", "l", "m",
                                          "n", "s", "t", " ", "é", "木"};
    size_t wanted = up_to(self, TL_MIN(type->limit, (uint32_t)TL_INVENTED_TEXT));
    size_t size = 0;
    while (size < wanted) {
        const char *letter = letters[up_to(self, TL_COUNT_OF(letters) - 1)];
        if (strlen(letter) <= wanted - size) {
            while (*letter != '\0') {
                text[size++] = *letter++;
            }
        }
    }
    return tl_text_sized(text, size);
}

// Each entity that fits is as likely as any other.
static tl_entity pick_in_replica(const inventor *self, const tl_type *type, int kind) {
    tl_entity chosen = 0;
    uint32_t fitting = 0;
    for (tl_entity entity = 0; (entity = tl_client_next_entity(self->client, entity)) != 0;) {
        bool fits = (type->kind == NULL || tl_client_kind(self->client, entity) == kind) &&
                    (!type->owned || tl_client_owns(self->client, entity));
        if (fits && up_to(self, fitting++) == 0) {
            chosen = entity;
        }
    }
    return chosen;
}

static tl_entity pick_in_world(const inventor *self, const tl_type *type, int kind) {
    tl_world *world = self->world;
    tl_entity avatar = tl_player_avatar(world, self->player);
    tl_pose pose = tl_entity_pose(world, avatar);
    double radius = tl_player_view_radius(world, self->player);
    tl_filter filter = {tl_entity_plane(world, avatar), .one_kind = kind >= 0, .kind = kind};
    tl_found found = {0};
    tl_status status = tl_entity_exists(world, avatar)
                           ? tl_query_radius(world, filter, pose.x, pose.y, radius, &found, NULL)
                           : tl_query_all(world, filter, &found, NULL);
    tl_entity chosen = 0;
    uint32_t fitting = 0;
    for (uint32_t i = 0; status == TL_OK && i < found.count; i++) {
        bool fits = !type->owned || tl_entity_owner(world, found.entities[i]) == self->player;
        if (fits && up_to(self, fitting++) == 0) {
            chosen = found.entities[i];
        }
    }
    return chosen;
}

static tl_value invent_entity(const inventor *self, const tl_type *type) {
    int kind = type->kind != NULL ? tl_schema_find(self->schema, TL_KIND, type->kind) : -1;
    return tl_reference(self->client != NULL ? pick_in_replica(self, type, kind)
                                             : pick_in_world(self, type, kind));
}

// Gives none if nothing fits.
static tl_value invent_single(const inventor *self, const tl_type *type, char *text) {
    switch (type->tag) {
    case TL_BOOL:
        return tl_bool(up_to(self, 1) == 1);
    case TL_INT:
        return invent_number(self, type, 1);
    case TL_FIXED:
        return invent_number(self, type, type->step);
    case TL_ANGLE:
        return tl_number(360.0 * up_to(self, type->limit - 1) / type->limit);
    case TL_ENUM:
        return tl_text(type->names[up_to(self, type->limit - 1)]);
    case TL_STRING:
        return invent_text(self, type, text);
    case TL_ENTITY:
        return invent_entity(self, type);
    default:
        return tl_none();
    }
}

static uint32_t invent_length(const inventor *self, const tl_type *type) {
    return up_to(self, TL_MIN(type->limit, (uint32_t)TL_INVENTED_ITEMS));
}

static tl_value invent_list(const inventor *self, const tl_type *type, tl_value *items,
                            char texts[][TL_INVENTED_TEXT]) {
    uint32_t count = 0;
    for (uint32_t left = invent_length(self, type); left > 0; left--) {
        items[count] = invent_single(self, type->item, texts[count]);
        count += items[count].tag != TL_VALUE_NONE;
    }
    return tl_list(items, count);
}

static tl_value invent_map(const inventor *self, const tl_type *type, tl_value *items,
                           char texts[][TL_INVENTED_TEXT]) {
    uint32_t pairs = 0;
    for (uint32_t left = invent_length(self, type); left > 0; left--) {
        size_t at = (size_t)pairs * 2;
        items[at] = invent_single(self, type->key, texts[at]);
        items[at + 1] = invent_single(self, type->item, texts[at + 1]);
        bool repeated = tl_value_find(tl_map(items, pairs), items[at]).tag != TL_VALUE_NONE;
        pairs += !repeated && items[at + 1].tag != TL_VALUE_NONE;
    }
    return tl_map(items, pairs);
}

static bool fill(const inventor *self, tl_invention *invention) {
    const tl_shape *shape = tl_schema_shape(self->schema, TL_COMMAND, invention->command);
    for (int field = 0; field < shape->field_count; field++) {
        const tl_type *type = &shape->fields[field].type;
        tl_value *value = &invention->args[field];
        if (type->tag == TL_LIST) {
            *value = invent_list(self, type, invention->items[field], invention->texts[field]);
        } else if (type->tag == TL_MAP) {
            *value = invent_map(self, type, invention->items[field], invention->texts[field]);
        } else {
            *value = invent_single(self, type, invention->texts[field][0]);
        }
        if (value->tag == TL_VALUE_NONE) {
            return false;
        }
    }
    return true;
}

static bool invent(inventor self, tl_invention *invention) {
    uint32_t untried = self.schema != NULL ? (uint32_t)tl_schema_count(self.schema, TL_COMMAND) : 0;
    uint16_t commands[TL_MAX_SHAPES];
    for (uint32_t i = 0; i < untried; i++) {
        commands[i] = (uint16_t)i;
    }
    while (untried > 0) {
        untried--;
        uint32_t drawn = up_to(&self, untried);
        invention->command = commands[drawn];
        if (fill(&self, invention)) {
            return true;
        }
        commands[drawn] = commands[untried];
    }
    return false;
}

bool tl_invent_command(const tl_client *client, tl_random *random, tl_invention *invention) {
    inventor self = {.client = client, .schema = tl_client_schema(client), .random = random};
    return invent(self, invention);
}

bool tl_invent_command_in_world(tl_world *world, tl_player player, tl_random *random,
                                tl_invention *invention) {
    inventor self = {NULL, world, player, tl_world_schema(world), random};
    return invent(self, invention);
}
