// Lua's string patterns, matched in steps that are charged to the handler's budget.
#ifndef TL_SCRIPT_PATTERN_H
#define TL_SCRIPT_PATTERN_H

#include "script/script.h"

typedef struct tl_pattern tl_pattern;

// Offsets into the subject.
typedef struct tl_span {
    size_t start;
    size_t end;
} tl_span;

// Pushes the compiled pattern, which points into `text`. Raises if it is malformed.
tl_pattern *tl_pattern_push(lua_State *lua, tl_bytes text);

// Whether it matches just at `start`. If so, `match` is where, and the captures can be read.
bool tl_pattern_match(lua_State *lua, tl_pattern *pattern, tl_bytes subject, size_t start,
                      tl_span *match);

int tl_pattern_capture_count(const tl_pattern *pattern);

// Counts from zero, and pushes a string or a position.
void tl_pattern_push_capture(lua_State *lua, const tl_pattern *pattern, tl_bytes subject,
                             int number);

#endif
