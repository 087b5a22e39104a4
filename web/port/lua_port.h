// Comes before each of Lua's own source files, and fits them to a browser.
#ifndef TL_WEB_LUA_PORT_H
#define TL_WEB_LUA_PORT_H

#include "base/maths.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// As in the server's Lua, `a <= b` falls back on __lt.
#define LUA_COMPAT_LT_LE

// There is no setjmp, so an error is a JavaScript exception; see glue_lua.c. LUAI_TRY is used once,
// in luaD_rawrunprotected, whose statement calls `f` with `ud`.
struct lua_State;
void tl_web_try(void (*function)(struct lua_State *, void *), struct lua_State *lua, void *data);
_Noreturn void tl_web_throw(void);
#define LUAI_TRY(lua, jump, statement) tl_web_try(f, lua, ud)
#define LUAI_THROW(lua, jump) tl_web_throw()
#define luai_jmpbuf int
#define l_signalT int

// The sandbox replaces or removes all that would use these, so they need not be downloaded.
#define sin tl_sin
#define cos tl_cos
#define tan tl_tan
#define asin tl_asin
#define acos tl_acos
#define atan2 tl_atan2
#define exp tl_exp
#define log tl_log
#define log2(x) tl_log_base(x, 2)
#define log10(x) tl_log_base(x, 10)
#define pow tl_pow
#define time(result) 0
#define clock() 0
#define lua_writestring(text, size) ((void)0)
#define lua_writeline() ((void)0)
#define lua_writestringerror(format, text) ((void)0)
#undef stdin
#define stdin NULL
#define fopen(path, mode) NULL
#define freopen(path, mode, file) NULL
#define fclose(file) 0
#define fread(data, size, count, file) 0
#define feof(file) 1
#define ferror(file) 1
#define getc(file) EOF

// The locale is always "C".
#define strcoll strcmp

#endif
