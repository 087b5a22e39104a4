// The boundary of the WebAssembly module. Only numbers and pointers cross to web/src, which
// therefore knows the layout of no struct.
#ifndef TL_WEB_GLUE_H
#define TL_WEB_GLUE_H

#include <tellus/client.h>

#define IMPORT(name) __attribute__((import_module("tellus"), import_name(#name)))
#define EXPORT(name) __attribute__((export_name(#name)))

enum {
    TL_WEB_MOVES = 1024
};

typedef struct tl_web_session {
    tl_client *client;
    double pose[4];

    // The slots of entities that have only moved, which wait to cross to JavaScript together.
    int32_t moves[TL_WEB_MOVES];
    uint32_t move_count;
    bool receiving;
} tl_web_session;

// JavaScript builds values on a stack. A list or a record takes its parts off the top.
IMPORT(pushNone) void tl_js_push_none(void);
IMPORT(pushBool) void tl_js_push_bool(bool truth);
IMPORT(pushNumber) void tl_js_push_number(double number);
IMPORT(pushHash) void tl_js_push_hash(uint64_t hash);
IMPORT(pushText) void tl_js_push_text(const char *text, size_t size);
IMPORT(pushBytes) void tl_js_push_bytes(const uint8_t *data, size_t size);
IMPORT(pushList) void tl_js_push_list(uint32_t count);
IMPORT(pushRecord) void tl_js_push_record(uint32_t pairs);

void tl_web_push_string(const char *text); // NULL is none

// As [bytes, limit, [hash...]].
void tl_web_push_queue(const tl_animation *queue);

#endif
