// The options of the subcommands that can keep their world in a folder.
#ifndef TL_CLI_SAVING_H
#define TL_CLI_SAVING_H

#include "host/keeper.h"

typedef struct tl_saving_choices {
    const char *folder; // or NULL
    double snapshot_seconds;
    double keep_days;
    uint64_t keep_megabytes;
    bool sync;
} tl_saving_choices;

// clang-format off
#define TL_SAVING_DEFAULTS {.snapshot_seconds = 60, .keep_days = 7, .keep_megabytes = 4096}

// The rows of a table of options that fill in the choices, but for `sync`.
#define TL_SAVING_OPTIONS(choices)                                                              \
    {"--data", "DIR", "Keep the world in this folder, and go on with the one that is there",    \
     .text = &(choices).folder},                                                                \
    {"--snapshot-every", "S", "Seconds between snapshots, while anyone plays (60)",             \
     .number = &(choices).snapshot_seconds, .min = 0.01, .max = 86400},                         \
    {"--keep-days", "D", "How far back the world can be replayed or restored (7)",              \
     .number = &(choices).keep_days, .min = 0, .max = 36500},                                   \
    {"--keep-mb", "MB", "The most that its past may take on disk (4096)",                       \
     .whole = &(choices).keep_megabytes, .min = 1, .max = 1e9}
// clang-format on

static inline tl_keeper_options tl_options_for_keeper(const tl_saving_choices *choices,
                                                      const char *purpose, tl_log *log) {
    return (tl_keeper_options){
        .folder = choices->folder,
        .purpose = purpose,
        .log = log,
        .snapshot_seconds = choices->snapshot_seconds,
        .retention = {(uint64_t)(choices->keep_days * 86400), choices->keep_megabytes << 20},
        .always_sync = choices->sync,
    };
}

#endif
