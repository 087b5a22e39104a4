#include "cluster/values.h"

#include <inttypes.h>
#include <jansson.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

tl_id_text tl_id_format(uint64_t id) {
    tl_id_text made;
    snprintf(made.text, sizeof made.text, "%016" PRIx64, id);
    return made;
}

uint64_t tl_id_parse(const char *text) {
    return strspn(text, "0123456789abcdef") == 16 && text[16] == '\0' ? strtoull(text, NULL, 16)
                                                                      : 0;
}

static tl_status pack(tl_value_text *value, tl_error *error, const char *format, ...) {
    va_list members;
    va_start(members, format);
    json_t *object = json_vpack_ex(NULL, 0, format, members);
    va_end(members);
    value->size = json_dumpb(object, value->text, sizeof value->text, JSON_COMPACT);
    json_decref(object);
    return value->size > 0 && value->size <= sizeof value->text ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// The texts lie in what this gives, which must be let go of. NULL if it has another shape.
static json_t *unpack(tl_bytes value, const char *format, ...) {
    json_t *object = json_loadb((const char *)value.data, value.size, 0, NULL);
    va_list members;
    va_start(members, format);
    bool fits = object != NULL && json_vunpack_ex(object, NULL, 0, format, members) == 0;
    va_end(members);
    if (!fits) {
        json_decref(object);
    }
    return fits ? object : NULL;
}

static bool copy_text(char *to, size_t room, const char *text) {
    return (size_t)snprintf(to, room, "%s", text) < room;
}

tl_status tl_beat_write(const tl_beat *beat, tl_value_text *value, tl_error *error) {
    return pack(value, error, "{ss sI sb sb}", "url", beat->url, "most_scenes",
                (json_int_t)beat->most_scenes, "retiring", beat->retiring, "gone", beat->gone);
}

bool tl_beat_read(tl_bytes value, tl_beat *beat) {
    const char *url = "";
    int retiring = 0;
    int gone = 0;
    json_int_t most = 0;
    json_t *object = unpack(value, "{ss sI sb sb}", "url", &url, "most_scenes", &most, "retiring",
                            &retiring, "gone", &gone);
    *beat = (tl_beat){.most_scenes = (uint32_t)most, .retiring = retiring != 0, .gone = gone != 0};
    bool fits = object != NULL && copy_text(beat->url, sizeof beat->url, url);
    json_decref(object);
    return fits;
}

tl_status tl_charter_write(const tl_charter *charter, tl_value_text *value, tl_error *error) {
    char key[2 * TL_KEY_SIZE + 1];
    sodium_bin2hex(key, sizeof key, charter->key.bytes, sizeof charter->key.bytes);
    return pack(value, error, "{si sI ss ss}", "format", charter->format, "spent_serial",
                (json_int_t)charter->spent_serial, "token_key", key, "importer",
                tl_id_format(charter->importer).text);
}

bool tl_charter_read(tl_bytes value, tl_charter *charter) {
    const char *key = "";
    const char *importer = "";
    json_int_t spent = 0;
    *charter = (tl_charter){0};
    json_t *object = unpack(value, "{si sI ss ss}", "format", &charter->format, "spent_serial",
                            &spent, "token_key", &key, "importer", &importer);
    if (object == NULL) {
        return false;
    }
    charter->spent_serial = (uint64_t)spent;
    charter->importer = tl_id_parse(importer);
    bool fits =
        tl_key_parse(&charter->key, (tl_bytes){(const uint8_t *)key, strlen(key)}, NULL) == TL_OK;
    json_decref(object);
    return fits;
}

#define DEED "{ss ss sI sI sI sI sb sb sb ss sI}"

tl_status tl_deed_write(const tl_deed *deed, tl_value_text *value, tl_error *error) {
    const tl_scene_info *scene = &deed->scene;
    return pack(value, error, DEED, "type", scene->type, "uid", tl_id_format(scene->uid).text,
                "number", (json_int_t)scene->number, "serial", (json_int_t)scene->serial, "players",
                (json_int_t)scene->players, "capacity", (json_int_t)scene->capacity, "public",
                scene->is_public, "closed", scene->closed, "awake", deed->awake, "holder",
                deed->holder != 0 ? tl_id_format(deed->holder).text : "", "fence",
                (json_int_t)deed->fence);
}

bool tl_deed_read(tl_bytes value, const char *name, tl_deed *deed) {
    struct {
        const char *type, *uid, *holder;
        json_int_t number, serial, players, capacity, fence;
        int is_public, closed, awake;
    } read = {0};
    json_t *object =
        unpack(value, DEED, "type", &read.type, "uid", &read.uid, "number", &read.number, "serial",
               &read.serial, "players", &read.players, "capacity", &read.capacity, "public",
               &read.is_public, "closed", &read.closed, "awake", &read.awake, "holder",
               &read.holder, "fence", &read.fence);
    if (object == NULL) {
        return false;
    }
    *deed = (tl_deed){
        .scene = {.uid = tl_id_parse(read.uid),
                  .number = (uint16_t)read.number,
                  .serial = (uint64_t)read.serial,
                  .players = (uint32_t)read.players,
                  .capacity = (uint32_t)read.capacity,
                  .is_public = read.is_public != 0,
                  .closed = read.closed != 0},
        .awake = read.awake != 0,
        .holder = tl_id_parse(read.holder),
        .fence = (uint64_t)read.fence,
    };
    bool fits = copy_text(deed->scene.name, sizeof deed->scene.name, name) &&
                copy_text(deed->scene.type, sizeof deed->scene.type, read.type) &&
                deed->scene.number == read.number && read.serial >= 0 && read.fence >= 0;
    json_decref(object);
    return fits;
}

tl_status tl_number_deed_write(const tl_number_deed *deed, tl_value_text *value, tl_error *error) {
    return pack(value, error, "{ss sI}", "owner",
                deed->owner != 0 ? tl_id_format(deed->owner).text : "", "serial",
                (json_int_t)deed->serial);
}

bool tl_number_deed_read(tl_bytes value, tl_number_deed *deed) {
    const char *owner = "";
    json_int_t serial = 0;
    json_t *object = unpack(value, "{ss sI}", "owner", &owner, "serial", &serial);
    if (object == NULL) {
        return false;
    }
    *deed = (tl_number_deed){.owner = tl_id_parse(owner), .serial = (uint64_t)serial};
    json_decref(object);
    return serial >= 0;
}

tl_status tl_sighting_write(const char *url, uint32_t hour, tl_value_text *value, tl_error *error) {
    return pack(value, error, "{ss sI}", "url", url, "hour", (json_int_t)hour);
}

bool tl_sighting_read(tl_bytes value, uint32_t *hour) {
    json_int_t read = -1;
    json_decref(unpack(value, "{sI}", "hour", &read));
    *hour = (uint32_t)read;
    return read >= 0 && read <= INT32_MAX;
}
