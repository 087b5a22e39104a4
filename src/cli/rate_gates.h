// What --inputs, --outputs and --feed say of a trial's gates.
#ifndef TL_CLI_RATE_GATES_H
#define TL_CLI_RATE_GATES_H

#include "cli/options.h"
#include "cli/rate_trial.h"

// Each value is a list, parted by commas.
typedef struct tl_gate_choices {
    tl_texts inputs, outputs; // "0", or "none"
    tl_texts feeds;           // "0=iron-ore/coal"; with no number, for every other input
} tl_gate_choices;

// Opens gates, and says what each input gets. A failure is the user's mistake.
tl_status tl_trial_open_gates(tl_trial *trial, const tl_gate_choices *choices, tl_error *error);

#endif
