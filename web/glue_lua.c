// What tellus-lua.wasm has beyond tellus.wasm: prediction by shared scripts, and Lua's errors.
#include "glue.h"

#include <tellus/predict.h>
#include <tellus/shared.h>

#include <lua.h>

// ---- Errors, which are JavaScript exceptions; see port/lua_port.h

typedef struct attempt {
    void (*function)(lua_State *lua, void *data);
    lua_State *lua;
    void *data;
} attempt;

IMPORT(attempt) void tl_js_attempt(const attempt *call); // makes it, and catches a raise
IMPORT(raise) _Noreturn void tl_js_raise(void);

EXPORT(makeAttempt) void tl_web_make_attempt(const attempt *call) {
    call->function(call->lua, call->data);
}

// An exception leaves C's stack pointer where it was thrown. Since `call` lies on that stack, this
// function has a frame there, and it puts the pointer back as it returns.
__attribute__((noinline)) void tl_web_try(void (*function)(lua_State *, void *), lua_State *lua,
                                          void *data) {
    attempt call = {function, lua, data};
    tl_js_attempt(&call);
}

_Noreturn void tl_web_throw(void) {
    tl_js_raise();
}

// ---- Prediction

IMPORT(log) void tl_js_log(bool stop);

static void on_log(void *context, const char *line) {
    (void)context;
    tl_web_push_string(line);
    tl_js_log(false);
}

// A failure has been logged already.
static void on_cut_short(void *context, int command, bool failed, const char *where) {
    (void)context;
    (void)command;
    if (!failed) {
        tl_web_push_string(where);
        tl_js_log(true);
    }
}

EXPORT(predict) bool tl_web_predict(const tl_web_session *self, bool wanted, tl_error *error) {
    tl_lua_options options = {.log = on_log, .cut_short = on_cut_short};
    return (wanted ? tl_client_predict_lua(self->client, &options, error)
                   : tl_client_predict(self->client, NULL, error)) == TL_OK;
}

// One command, or with -1, any.
EXPORT(isPredicting) bool tl_web_is_predicting(const tl_web_session *self, int command) {
    const tl_schema *schema = tl_client_schema(self->client);
    return tl_client_is_predicting(self->client, NULL) &&
           (command < 0 ||
            (schema != NULL && tl_schema_manner(schema, TL_COMMAND, command).predicted));
}
