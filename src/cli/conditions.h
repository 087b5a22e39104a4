// The options that simulate a bad link.
#ifndef TL_CLI_CONDITIONS_H
#define TL_CLI_CONDITIONS_H

#include <tellus/netsim.h>

// In the units of the command line.
typedef struct tl_link_choices {
    double rtt; // milliseconds
    double jitter;
    double loss;
    double duplication;
    double reordering;
    double bandwidth; // kilobits a second
} tl_link_choices;

// The rows of a table of options that fill in the choices.
// clang-format off
#define TL_LINK_OPTIONS(choices)                                                          \
    {"--rtt", "MS", "Simulate this round-trip time", .number = &(choices).rtt,            \
     .max = 2000},                                                                        \
    {"--jitter", "MS", "Delay each packet by up to this much more",                       \
     .number = &(choices).jitter, .max = 2000},                                           \
    {"--loss", "F", "Lose this share of UDP packets each way",                            \
     .number = &(choices).loss, .max = 0.9},                                              \
    {"--duplication", "F", "Deliver this share of UDP packets twice",                     \
     .number = &(choices).duplication, .max = 1},                                         \
    {"--reordering", "F", "Let others overtake this share of UDP packets",                \
     .number = &(choices).reordering, .max = 1},                                          \
    {"--bandwidth", "KBIT", "Narrow each UDP link to this many kilobits a second",        \
     .number = &(choices).bandwidth, .min = 8, .max = 1e7}
// clang-format on

// For one direction.
static inline tl_conditions tl_link_conditions(const tl_link_choices *choices) {
    return (tl_conditions){
        .delay = choices->rtt / 2000,
        .jitter = choices->jitter / 1000,
        .loss = choices->loss,
        .duplication = choices->duplication,
        .reordering = choices->reordering,
        .bandwidth = choices->bandwidth * 1000 / 8,
    };
}

#endif
