// What the command line, the environment and a file of settings ask of tellus serve.
#ifndef TL_CLI_SERVE_OPTIONS_H
#define TL_CLI_SERVE_OPTIONS_H

#include "cli/playing.h"
#include "cli/serve_cluster.h"
#include "cli/serve_outside.h"
#include "host/address.h"
#include "host/host.h"

typedef struct tl_serve_options {
    tl_game_choices game;
    tl_saving_choices saving;
    tl_outside_choices outside;
    tl_cluster_options cluster; // its URLs are NULL unless there is one
    tl_address address;
    bool watch;
    bool json_log;
    const char *key_path; // or NULL
    tl_host_options host; // the settings alone; an address that was given no port has zero
    tl_option_sources sources;
} tl_serve_options;

// As tl_options_parse.
bool tl_serve_options_parse(tl_serve_options *asked, int argc, char **argv, int *status);

// The same, whatever is in the environment.
bool tl_serve_flags_parse(tl_serve_options *asked, int argc, char **argv, int *status);

#endif
