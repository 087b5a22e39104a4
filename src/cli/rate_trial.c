#include "cli/rate_trial.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cli/embedded.h"
#include "script/game.h"

#include <string.h>

#define ORE "iron-ore"
#define FUEL "coal"

enum {
    // A steel chest of cable takes the slowest arm four and a half hours to fill.
    MOST_SECONDS = 8 * 3600,
    USUAL_STRUCTURES = 5000, // more than this get less time, in proportion
    MOST_GATES = 10000,      // each is visited at every step, unlike a structure
    SHORTEST_SPELL = 60,     // seconds, in which the slowest machine does something
    SPELLS_SO_FAR = 4,       // spells grow to this share of the time gone, to span slow cycles
};

// ---- The world

static tl_status read_embedded(void *files, const char *path, tl_bytes *source, tl_error *error) {
    (void)files;
    for (size_t i = 0; i < tl_foundry_file_count; i++) {
        if (strcmp(tl_foundry_files[i].name, path) == 0) {
            *source = tl_foundry_files[i].content;
            return TL_OK;
        }
    }
    return TL_FAIL(error, TL_NOT_FOUND, "%s is not built into the program", path);
}

// A tick is one step, and the extent holds any blueprint that can be read.
tl_status tl_trial_open(tl_trial *trial, const tl_catalogue *catalogue, tl_error *error) {
    *trial = (tl_trial){0};
    const tl_settings settings = {
        .tick_rate = TL_FACTORY_RATE, .precision = 0.5, .extent = 3 * TL_MAX_BLUEPRINT_TILES};
    if ((trial->schema = tl_schema_create(&settings, NULL, error)) == NULL ||
        (trial->factory = tl_factory_create(catalogue, trial->schema, NULL, error)) == NULL ||
        (trial->world = tl_world_create(trial->schema, NULL, error)) == NULL) {
        return error->status;
    }
    trial->catalogue = tl_factory_catalogue(trial->factory);
    return tl_factory_attach(trial->factory, trial->world, error);
}

// The game only lends its catalogue. A tick of its own world would be spent mostly in Lua.
tl_status tl_trial_open_foundry(tl_trial *trial, tl_error *error) {
    static const char script[] = "tellus.items.declare(require('catalogue'))";
    const tl_game_options options = {.name = "foundry/main.lua",
                                     .source = {(const uint8_t *)script, sizeof script - 1},
                                     .read = read_embedded};
    *trial = (tl_trial){0};
    tl_game *game = tl_game_create(&options, error);
    tl_status status =
        game != NULL ? tl_trial_open(trial, tl_factory_catalogue(tl_game_factory(game)), error)
                     : error->status;
    tl_game_destroy(game);
    return status;
}

void tl_trial_close(tl_trial *trial) {
    tl_rate_meter_free(&trial->meter);
    tl_free(NULL, trial->inputs.items);
    tl_free(NULL, trial->outputs.items);
    tl_free(NULL, trial->burners.items);
    tl_free(NULL, trial->stores.items);
    tl_ends_free(&trial->ends);
    tl_world_destroy(trial->world);
    tl_factory_destroy(trial->factory);
    tl_schema_destroy(trial->schema);
    *trial = (tl_trial){0};
}

// ---- Building

static bool add_gates(tl_gates *gates, tl_end_list ends, tl_flow *flows, bool enters) {
    if (!TL_EXTEND(NULL, gates, ends.count)) {
        return false;
    }
    for (size_t i = 0; i < ends.count; i++) {
        gates->items[i] = (tl_gate){ends.items[i], .lanes = flows + i * TL_GATE_LANES};
        for (int lane = 0; lane < TL_GATE_LANES; lane++) {
            gates->items[i].lanes[lane].enters = enters;
        }
    }
    return true;
}

static bool add_flows(tl_trial *trial) {
    const tl_ends *ends = &trial->ends;
    size_t first_output = TL_INNER_FLOWS + ends->inputs.count * TL_GATE_LANES;
    if (!TL_EXTEND(NULL, &trial->meter.flows, first_output + ends->outputs.count * TL_GATE_LANES)) {
        return false;
    }
    tl_flow *flows = trial->meter.flows.items;
    flows[TL_FLOW_MADE].enters = true;
    flows[TL_FLOW_STOKED].enters = true;
    return add_gates(&trial->inputs, ends->inputs, flows + TL_INNER_FLOWS, true) &&
           add_gates(&trial->outputs, ends->outputs, flows + first_output, false);
}

static bool note_structure(tl_trial *trial, tl_structure *structure) {
    const tl_structure_type *type = structure->type;
    bool drills = tl_type_is(type, "drill");
    trial->has_machines |= drills || tl_type_is(type, "furnace") || tl_type_is(type, "assembler");
    if (drills && type->power > 0 && !tl_ends_arm_fills(&trial->ends, structure)) {
        return TL_PUSH(NULL, &trial->burners, structure);
    }
    if (tl_type_is(type, "chest") && !tl_ends_arm_empties(&trial->ends, structure)) {
        return TL_PUSH(NULL, &trial->stores, structure);
    }
    return true;
}

tl_status tl_trial_build(tl_trial *trial, const tl_blueprint *blueprint, tl_error *error) {
    for (size_t i = 0; i < blueprint->builds.count; i++) {
        tl_build build = blueprint->builds.items[i];
        if (tl_type_is(build.type, "drill")) {
            build.setup.item = tl_catalogue_item(trial->catalogue, ORE);
        }
        if (tl_structure_build(trial->factory, &build, error) == NULL) {
            tl_error_prefix(error, "tile %d, %d", build.x, build.y);
            return error->status;
        }
    }
    TL_TRY(tl_world_step(trial->world, error));
    TL_TRY(tl_ends_find(&trial->ends, trial->factory, error));
    size_t gates = trial->ends.inputs.count + trial->ends.outputs.count;
    if (gates > MOST_GATES) {
        return TL_FAIL(error, TL_FULL, "it has %zu inputs and outputs, of at most %d", gates,
                       MOST_GATES);
    }
    bool noted = add_flows(trial);
    for (tl_structure *at = NULL; noted && (at = tl_factory_next(trial->factory, at)) != NULL;) {
        noted = note_structure(trial, at);
    }
    return noted ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// ---- Running. What returns a bool is false when memory runs out.

static bool feed(tl_gate *input) {
    bool counted = true;
    for (int lane = 0; input->open && lane < TL_GATE_LANES; lane++) {
        tl_item item = input->feed[lane];
        if (item != 0 && tl_end_feed(input->end, lane, item)) {
            counted &= tl_flow_add(&input->lanes[lane], item, 1);
        }
    }
    return counted;
}

static bool drain(tl_gate *output) {
    bool counted = true;
    for (int lane = 0; output->open && lane < TL_GATE_LANES; lane++) {
        tl_item item = tl_end_drain(output->end, lane);
        counted &= item == 0 || tl_flow_add(&output->lanes[lane], item, 1);
    }
    return counted;
}

static bool tend_gates(tl_trial *trial) {
    bool counted = true;
    for (size_t i = 0; i < trial->outputs.count; i++) {
        counted &= drain(&trial->outputs.items[i]);
    }
    for (size_t i = 0; i < trial->inputs.count; i++) {
        counted &= feed(&trial->inputs.items[i]);
    }
    return counted;
}

static bool tend_by_hand(tl_trial *trial) {
    tl_flow *flows = trial->meter.flows.items;
    tl_item fuel = tl_catalogue_item(trial->catalogue, FUEL);
    bool counted = true;
    for (size_t i = 0; i < trial->burners.count; i++) {
        uint32_t count = tl_structure_insert(trial->burners.items[i], fuel, TL_MAX_STACK);
        counted &= tl_flow_add(&flows[TL_FLOW_STOKED], fuel, count);
    }
    for (size_t i = 0; trial->empties_stores && i < trial->stores.count; i++) {
        tl_structure *chest = trial->stores.items[i];
        for (int place = 0; place < chest->type->stacks; place++) {
            tl_stack stack = chest->stacks[place];
            uint32_t count = tl_structure_extract(chest, stack.item, stack.count);
            counted &= tl_flow_add(&flows[TL_FLOW_EMPTIED], stack.item, count);
        }
    }
    return counted;
}

static bool catch_up(tl_flow *flow, tl_item item, uint64_t total) {
    return total == 0 || tl_flow_add(flow, item, total - tl_flow_count(flow, item));
}

static tl_status run_second(tl_trial *trial, tl_error *error) {
    bool counted = true;
    for (int step = 0; step < TL_FACTORY_RATE; step++) {
        TL_TRY(tl_world_step(trial->world, error));
        counted &= tend_gates(trial);
    }
    counted &= tend_by_hand(trial);
    tl_flow *flows = trial->meter.flows.items;
    for (tl_item item = 1; item <= (tl_item)trial->catalogue->item_count; item++) {
        counted &= catch_up(&flows[TL_FLOW_MADE], item, tl_factory_made(trial->factory, item));
        counted &= catch_up(&flows[TL_FLOW_USED], item, tl_factory_used(trial->factory, item));
    }
    tl_rate_meter_sample(&trial->meter);
    return counted ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// `end` is the second at which all will be over, or zero if that is not known yet.
static tl_status run_spell(tl_trial *trial, uint32_t seconds, uint64_t end, tl_error *error) {
    tl_rate_meter_begin_spell(&trial->meter, seconds);
    for (; seconds > 0; seconds--) {
        TL_TRY(run_second(trial, error));
        if (end == 0) {
            tl_progress_show(&trial->progress, "Running until it is steady", 0, 0);
        } else {
            tl_progress_show(&trial->progress, "Measuring", trial->meter.seconds, end);
        }
    }
    trial->steady = tl_rate_meter_end_spell(&trial->meter);
    return TL_OK;
}

tl_status tl_trial_run(tl_trial *trial, uint32_t least_measure, tl_error *error) {
    const tl_rate_meter *meter = &trial->meter;
    uint32_t structures = TL_MAX(tl_factory_structure_count(trial->factory), USUAL_STRUCTURES);
    uint32_t limit = MOST_SECONDS * USUAL_STRUCTURES / structures;
    uint32_t spell = 0;
    while (!trial->steady && meter->seconds + SHORTEST_SPELL <= limit) {
        spell = TL_MAX(SHORTEST_SPELL, meter->seconds / SPELLS_SO_FAR);
        spell = TL_MIN(spell, limit - meter->seconds);
        TL_TRY(run_spell(trial, spell, 0, error));
    }
    uint32_t half = (least_measure + 1) / 2; // a rate spans two spells
    uint64_t end = meter->seconds + 2 * (uint64_t)half;
    for (int i = 0; i < 2 && half > spell; i++) {
        TL_TRY(run_spell(trial, half, end, error));
    }
    return TL_OK;
}
