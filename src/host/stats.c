#include "host/stats.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIELDS_SHOWN = 5,
    FIELD_TEXT = 2 * TL_MAX_NAME + 48,
};

typedef struct field_cost {
    const char *kind;
    const char *field;
    double bytes;
} field_cost;

// Keeps the table in falling order of cost.
static void rank(field_cost costliest[FIELDS_SHOWN], field_cost cost) {
    for (int place = 0; place < FIELDS_SHOWN; place++) {
        if (cost.bytes > costliest[place].bytes) {
            field_cost displaced = costliest[place];
            costliest[place] = cost;
            cost = displaced;
        }
    }
}

static void find_costliest(field_cost costliest[FIELDS_SHOWN], const tl_server *server,
                           const tl_schema *schema) {
    for (int kind = 0; kind < tl_schema_count(schema, TL_KIND); kind++) {
        const tl_shape *shape = tl_schema_shape(schema, TL_KIND, kind);
        for (int field = TL_FIELD_POSE; field < shape->field_count; field++) {
            const char *name = field == TL_FIELD_POSE ? "(pose)" : shape->fields[field].name;
            double bytes = tl_server_field_rate(server, kind, field).bytes;
            rank(costliest, (field_cost){shape->name, name, bytes});
        }
    }
}

void tl_stats_log(tl_log *log, const tl_server *server, const tl_world *world, size_t players) {
    field_cost costliest[FIELDS_SHOWN] = {0};
    find_costliest(costliest, server, tl_world_schema(world));

    char fields[FIELDS_SHOWN * FIELD_TEXT] = "";
    for (int place = 0; place < FIELDS_SHOWN && costliest[place].kind != NULL; place++) {
        snprintf(fields + strlen(fields), FIELD_TEXT, "%s %s.%s %.1f B/s",
                 place == 0 ? "; costliest:" : ",", costliest[place].kind, costliest[place].field,
                 costliest[place].bytes);
    }
    tl_rate sent = tl_server_rate(server);
    tl_log_line(log,
                "tick %" PRIu64 ", players %zu, entities %" PRIu32
                ", sending %.0f B/s in %.0f packets/s%s",
                tl_world_tick(world), players, tl_world_entity_count(world), sent.bytes,
                sent.messages, fields);
}
