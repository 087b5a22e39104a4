// Predicting a game that is written in Lua, by running the files that its server shares.
#ifndef TELLUS_SHARED_H
#define TELLUS_SHARED_H

#include <tellus/predict.h>

TL_BEGIN_API

typedef struct tl_lua_options {
    void *context;

    // Optional. Gets what a script prints, each time that it runs, and its errors: one that keeps
    // coming is logged again only the 10th time, the 100th and so on. A line is printable text.
    void (*log)(void *context, const char *line);

    // Optional, and for tools. Each time that the handler of a command does not get to its end,
    // other than by refusing, this gets the file, the line and the cause. Either it has stopped at
    // something that only the server knows, or else it has `failed` and its guess is undone.
    void (*cut_short)(void *context, int command, bool failed, const char *where);

    // Optional: the processor time used so far, in seconds. With it a handler is also stopped if
    // its steps are far slower than steps should be. Give it if the server is not trusted.
    double (*clock)(void *context);

    uint32_t budget;    // steps of each handler, and a tenth of those for loading; 1,000,000
    uint32_t megabytes; // that the scripts may hold; 32
} tl_lua_options;

// As tl_client_predict. If the server shares nothing, or scripts that fail to load, the client
// plays on without predicting, and tl_client_is_predicting tells why.
tl_status tl_client_predict_lua(tl_client *client, const tl_lua_options *options, tl_error *error);

TL_END_API

#endif
