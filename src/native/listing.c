// The public scenes of a game, as its server lists them:
//
//   {"scenes": [{"name": "duel", "type": "match", "players": 1, "capacity": 2}, ...]}
//
// The library has no parser of JSON to lean on, so this reads just that: records of texts and plain
// values, in the answer's first list. Members that it does not know are passed over.
#include "native/listing.h"

#include "base/error.h"
#include "base/text.h"
#include "native/exchange.h"
#include "native/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

enum {
    MAX_ANSWER = 16 << 20, // bytes; room for as many scenes as there are numbers for
    MAX_TEXT = 255,
};

struct tl_listing {
    tl_exchange *exchange; // NULL once it is over
    tl_error failure;
    tl_listed_scenes scenes;
};

// ---- The answer

static bool take(const char **at, char mark) {
    *at += strspn(*at, SPACE);
    bool found = **at == mark;
    *at += found;
    return found;
}

// After a backslash. A server escapes only ASCII. Gives zero for anything else.
static char take_escape(const char **at) {
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = **at != '\0' ? strchr(letters, **at) : NULL;
    if (letter != NULL) {
        ++*at;
        return meanings[letter - letters];
    }
    if (strncmp(*at, "u00", 3) != 0 || (*at)[3] < '0' || (*at)[3] > '7' || (*at)[4] == '\0') {
        return '\0';
    }
    const char digits[] = {(*at)[3], (*at)[4], '\0'};
    *at += 5;
    return (char)strtol(digits, NULL, 16);
}

static bool take_text(const char **at, char text[MAX_TEXT + 1]) {
    if (!take(at, '"')) {
        return false;
    }
    size_t size = 0;
    while (**at != '"' && **at != '\0' && size < MAX_TEXT) {
        text[size] = *(*at)++;
        if (text[size] == '\\') {
            text[size] = take_escape(at);
        }
        size++;
    }
    text[size] = '\0';
    return **at == '"' && take(at, '"') && tl_text_is_valid(text, size);
}

static bool keep_text(char *to, size_t room, const char *text) {
    return (size_t)snprintf(to, room, "%s", text) < room;
}

static bool take_member(const char **at, tl_listed_scene *scene) {
    char key[MAX_TEXT + 1];
    char text[MAX_TEXT + 1];
    if (!take_text(at, key) || !take(at, ':')) {
        return false;
    }
    *at += strspn(*at, SPACE);
    if (**at == '"') {
        return take_text(at, text) &&
               (strcmp(key, "name") != 0 || keep_text(scene->name, sizeof scene->name, text)) &&
               (strcmp(key, "type") != 0 || keep_text(scene->type, sizeof scene->type, text));
    }
    uint32_t number = (uint32_t)strtoul(*at, NULL, 10);
    scene->players = strcmp(key, "players") == 0 ? number : scene->players;
    scene->capacity = strcmp(key, "capacity") == 0 ? number : scene->capacity;
    size_t size = strspn(*at, "0123456789+-.abcdefghijklmnopqrstuvwxyzE");
    *at += size;
    return size > 0;
}

static bool take_scene(const char **at, tl_listed_scene *scene) {
    bool sound = take(at, '{') && take_member(at, scene);
    while (sound && take(at, ',')) {
        sound = take_member(at, scene);
    }
    return sound && take(at, '}') && scene->name[0] != '\0';
}

tl_status tl_listing_read(const char *text, tl_listed_scenes *scenes, tl_error *error) {
    const char *at = NULL;
    double retry_after = 0;
    TL_TRY(tl_exchange_body(text, "the listing", &at, &retry_after, error));
    char key[MAX_TEXT + 1];
    bool sound = take(&at, '{') && take_text(&at, key) && strcmp(key, "scenes") == 0 &&
                 take(&at, ':') && take(&at, '[');
    while (sound && !take(&at, ']')) {
        tl_listed_scene scene = {0};
        sound = (scenes->count == 0 || take(&at, ',')) && take_scene(&at, &scene);
        if (sound && !TL_PUSH(NULL, scenes, scene)) {
            return TL_OUT_OF_MEMORY(error);
        }
    }
    return sound ? TL_OK : TL_FAIL(error, TL_MALFORMED, "the answer is no list of scenes");
}

// ---- The asking

tl_listing *tl_listing_start(const char *url, const char *type, tl_error *error) {
    tl_url server;
    if (tl_url_parse(&server, url != NULL ? url : "", error) != TL_OK) {
        tl_error_prefix(error, "cannot use the URL '%.100s'", url != NULL ? url : "");
        return NULL;
    }
    if (type != NULL && tl_text_check(type, "a scene's type", TL_MAX_NAME, error) != TL_OK) {
        return NULL;
    }
    char path[sizeof "/tellus/scenes?type=" + 3 * (size_t)TL_MAX_NAME];
    size_t size =
        (size_t)snprintf(path, sizeof path, "/tellus/scenes%s", type != NULL ? "?type=" : "");
    for (const char *at = type; at != NULL && *at != '\0'; at++) {
        size += (size_t)snprintf(path + size, sizeof path - size, "%%%02X", (unsigned char)*at);
    }
    tl_listing *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    tl_exchange_request get = {&server, server.address.host, path, NULL, "list", MAX_ANSWER};
    self->exchange = tl_exchange_start(&get, tl_system_now(), error);
    if (self->exchange == NULL) {
        tl_listing_destroy(self);
        return NULL;
    }
    return self;
}

bool tl_listing_update(tl_listing *listing) {
    tl_exchange_answer answer;
    if (listing->exchange != NULL &&
        tl_exchange_update(listing->exchange, tl_system_now(), &answer)) {
        listing->failure = answer.failure;
        if (answer.failure.status == TL_OK &&
            tl_listing_read(answer.text, &listing->scenes, &listing->failure) != TL_OK) {
            listing->scenes.count = 0;
        }
        tl_exchange_destroy(listing->exchange);
        listing->exchange = NULL;
    }
    return listing->exchange == NULL;
}

const char *tl_listing_failure(const tl_listing *listing) {
    return listing->failure.message;
}

const tl_listed_scene *tl_listing_scene(const tl_listing *listing, uint32_t index) {
    return index < listing->scenes.count ? &listing->scenes.items[index] : NULL;
}

void tl_listing_destroy(tl_listing *listing) {
    if (listing != NULL) {
        tl_exchange_destroy(listing->exchange);
        tl_free(NULL, listing->scenes.items);
        tl_free(NULL, listing);
    }
}
