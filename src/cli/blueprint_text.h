// From what a player pastes to the JSON in it. A blueprint string is "0" + base64(zlib(JSON)).
#ifndef TL_CLI_BLUEPRINT_TEXT_H
#define TL_CLI_BLUEPRINT_TEXT_H

#include <jansson.h>
#include <tellus/base.h>

#define TL_NO_BLUEPRINT "this is not a blueprint"
#define TL_LARGE_BLUEPRINT "the blueprint is too large"
#define TL_LONG_BLUEPRINT TL_LARGE_BLUEPRINT ": it is over 16 MiB"

enum {
    TL_MAX_BLUEPRINT_BYTES = 16 << 20 // of the text, and of the JSON once inflated
};

// Takes a blueprint string, however it is wrapped or spaced, or plain JSON. Every number in the
// result is a real. Free it with json_decref.
tl_status tl_blueprint_unpack(const char *text, json_t **root, tl_error *error);

#endif
