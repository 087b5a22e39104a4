// What the two buckets hold. Each value is a JSON object, so that NATS's own tools can show it.
// Reading is false for one that makes no sense.
#ifndef TL_CLUSTER_VALUES_H
#define TL_CLUSTER_VALUES_H

#include "base/error.h"
#include "host/registry.h"

#include <tellus/token.h>

#include <string.h>

enum {
    TL_CLUSTER_FORMAT = 1 // of these, and of the stream of worlds
};

typedef struct tl_value_text {
    char text[2048];
    size_t size;
} tl_value_text;

static inline tl_bytes tl_value_bytes(const tl_value_text *value) {
    return (tl_bytes){(const uint8_t *)value->text, value->size};
}

// Servers and scenes have ids of 16 hexadecimal digits. Parsing gives zero for anything else.
typedef struct tl_id_text {
    char text[17];
} tl_id_text;

tl_id_text tl_id_format(uint64_t id);
uint64_t tl_id_parse(const char *text);

// Under a server's id, among the servers.
typedef struct tl_beat {
    char url[TL_MAX_SERVER_URL + 1];
    uint32_t most_scenes;
    bool retiring, gone;
} tl_beat;

tl_status tl_beat_write(const tl_beat *beat, tl_value_text *value, tl_error *error);
bool tl_beat_read(tl_bytes value, tl_beat *beat);

// "game", in the directory.
typedef struct tl_charter {
    int format;
    tl_key key;            // of tokens
    uint64_t spent_serial; // of the world that was imported: every new scene's start after it
    uint64_t importer;     // while an import is unfinished; else zero
} tl_charter;

tl_status tl_charter_write(const tl_charter *charter, tl_value_text *value, tl_error *error);
bool tl_charter_read(tl_bytes value, tl_charter *charter);

// "scene.NAME".
typedef struct tl_deed {
    tl_scene_info scene;
    bool awake;
    uint64_t holder; // a server, or zero
    uint64_t fence;  // zero until it is first claimed

    // These are not in the value.
    uint64_t revision; // zero if there is none yet
    uint64_t seen_at;  // when this server learnt of it, on the clock of uv_hrtime
} tl_deed;

// Main's number is zero. Any other is given one by the first server to claim it.
static inline bool tl_deed_lacks_number(const tl_deed *deed) {
    return deed->scene.number == 0 && strcmp(deed->scene.name, TL_MAIN_SCENE) != 0;
}

tl_status tl_deed_write(const tl_deed *deed, tl_value_text *value, tl_error *error);
bool tl_deed_read(tl_bytes value, const char *name, tl_deed *deed);

// "number.N".
typedef struct tl_number_deed {
    uint64_t owner;    // a scene's uid, or zero if it is free
    uint64_t serial;   // the last that its earlier owners gave an entity
    uint64_t revision; // not in the value
} tl_number_deed;

tl_status tl_number_deed_write(const tl_number_deed *deed, tl_value_text *value, tl_error *error);
bool tl_number_deed_read(tl_bytes value, tl_number_deed *deed);

// "origin.HASH". Hours count from 1970.
tl_status tl_sighting_write(const char *url, uint32_t hour, tl_value_text *value, tl_error *error);
bool tl_sighting_read(tl_bytes value, uint32_t *hour);

#endif
