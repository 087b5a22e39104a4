// A blueprint on trial: built in a world of its own, fed and drained.
#ifndef TL_CLI_RATE_TRIAL_H
#define TL_CLI_RATE_TRIAL_H

#include "cli/blueprint.h"
#include "cli/rate_meter.h"
#include "host/progress.h"
#include "items/ends.h"

enum {
    TL_GATE_LANES = 2 // left, then right
};

// An input or an output.
typedef struct tl_gate {
    tl_end end;
    bool open;
    tl_item feed[TL_GATE_LANES]; // an input's; zero for an empty lane
    tl_flow *lanes;
} tl_gate;

typedef TL_ARRAY(tl_gate) tl_gates;

static inline bool tl_gate_is_fed(const tl_gate *gate) {
    return gate->feed[0] != 0 || gate->feed[1] != 0;
}

// The first of a trial's flows. Those of its gates follow.
typedef enum tl_inner_flow {
    TL_FLOW_MADE,
    TL_FLOW_USED,
    TL_FLOW_STOKED,  // coal for the burner drills that no arm fills
    TL_FLOW_EMPTIED, // from chests
    TL_INNER_FLOWS,
} tl_inner_flow;

typedef struct tl_trial {
    tl_schema *schema;
    tl_world *world;
    tl_factory *factory;
    const tl_catalogue *catalogue;

    tl_ends ends;
    tl_gates inputs, outputs;
    bool has_machines;                // drills, furnaces or assemblers
    TL_ARRAY(tl_structure *) burners; // the drills that are stoked
    TL_ARRAY(tl_structure *) stores;  // the chests that no arm takes from
    bool empties_stores;

    tl_rate_meter meter;
    bool steady;
    tl_progress progress; // of a run; the caller may begin it, and must then wipe it
} tl_trial;

// Each makes an empty world. Whether or not it succeeds, call tl_trial_close.
tl_status tl_trial_open(tl_trial *trial, const tl_catalogue *catalogue, tl_error *error);
tl_status tl_trial_open_foundry(tl_trial *trial, tl_error *error); // with foundry's catalogue
void tl_trial_close(tl_trial *trial);

// Builds one blueprint of the trial's catalogue, and finds its gates. They are shut.
tl_status tl_trial_build(tl_trial *trial, const tl_blueprint *blueprint, tl_error *error);

// Runs until the rates are steady or time is up. If they were measured over fewer seconds than
// `least_measure`, it goes on for that many and measures again.
tl_status tl_trial_run(tl_trial *trial, uint32_t least_measure, tl_error *error);

#endif
