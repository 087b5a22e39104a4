// A client's predictor that is a game's shared Lua.
#include <tellus/shared.h>

#include "base/error.h"
#include "base/memory.h"
#include "script/guess.h"

typedef struct lua_predictor {
    tl_lua_options options;

    // Or NULL. It is kept until after its world has gone, whose notes for undoing lead to it.
    tl_guesser *guesser;
} lua_predictor;

static tl_status begin(void *context, tl_world *world, tl_bytes shared, tl_error *error) {
    lua_predictor *self = context;
    tl_guesser_destroy(self->guesser);
    self->guesser = NULL;
    if (shared.size == 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "the server shares no scripts");
    }
    const tl_lua_options *given = &self->options;
    tl_game_options options = {.budget = given->budget,
                               .megabytes = given->megabytes,
                               .log = given->log,
                               .context = given->context,
                               .clock = given->clock};
    tl_error cause;
    self->guesser = tl_guesser_create(world, shared, &options, &cause);
    if (self->guesser != NULL) {
        return TL_OK;
    }
    if (given->log != NULL) {
        given->log(given->context, cause.message);
    }
    return TL_FAIL(error, cause.status, "%s", cause.message);
}

static const char *run_command(void *context, tl_world *world, tl_player player, int command,
                               const tl_value *args) {
    (void)world;
    const lua_predictor *self = context;
    const char *message = NULL;
    tl_guess_outcome outcome = tl_guesser_run(self->guesser, player, command, args, &message);
    if (self->options.cut_short != NULL &&
        (outcome == TL_GUESS_STOPPED || outcome == TL_GUESS_FAILED)) {
        self->options.cut_short(self->options.context, command, outcome == TL_GUESS_FAILED,
                                message);
    }
    return outcome == TL_GUESS_STOPPED ? NULL : message;
}

static void release(void *context) {
    lua_predictor *self = context;
    tl_guesser_destroy(self->guesser);
    tl_free(NULL, self);
}

tl_status tl_client_predict_lua(tl_client *client, const tl_lua_options *options, tl_error *error) {
    lua_predictor *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    self->options = options != NULL ? *options : (tl_lua_options){0};
    tl_predictor predictor = {self, .begin = begin, .command = run_command, .release = release};
    return tl_client_predict(client, &predictor, error);
}
