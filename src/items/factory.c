// A factory's life and its tick: link what was edited, take the steps, and show those near players.
#include "items/line.h"

#include <math.h>

enum {
    TILES_PER_WEIGHT = 2 // of lines, which hold about as much to save as an entity does
};

// ---- The tick

static void link_structures(tl_factory *factory, const tl_district *district) {
    for (int cell = 0; cell < TL_DISTRICT * TL_DISTRICT; cell++) {
        tl_unit *unit = tl_map_anchored(factory, district, cell);
        if (unit != NULL) {
            tl_unit_link_ports(unit);
            tl_agenda_wake(factory, unit->slot);
        }
    }
}

static void visit_unlinked(tl_factory *factory, void (*visit)(tl_factory *, const tl_district *)) {
    for (size_t i = 0; i < factory->district_count; i++) {
        if (factory->districts[i].unlinked) {
            visit(factory, factory->districts[i].district);
        }
    }
}

// Works out who borders whom. After a failure it is all tried again on the next tick.
static tl_status link(tl_factory *factory, tl_error *error) {
    for (size_t i = 0; i < factory->district_count; i++) {
        tl_district_entry *entry = &factory->districts[i];
        entry->unlinked |= factory->plain;
        tl_status status = entry->unlinked ? tl_lines_lay(factory, entry->district, error) : TL_OK;
        if (status != TL_OK) {
            return status;
        }
    }
    factory->old_walks = factory->walks;
    visit_unlinked(factory, tl_lines_join);
    visit_unlinked(factory, tl_lines_find_loops);
    visit_unlinked(factory, link_structures);
    tl_map_drop_empty(factory);
    factory->unlinked = false;
    return TL_OK;
}

static tl_status tick(void *context, tl_error *error) {
    tl_factory *factory = context;
    tl_status status = factory->unlinked ? link(factory, error) : TL_OK;
    if (status != TL_OK) {
        return status;
    }
    int steps = TL_FACTORY_RATE / tl_schema_settings(tl_world_schema(factory->world))->tick_rate;
    for (int step = 0; step < steps; step++) {
        tl_agenda_step(factory);
    }
    return tl_factory_display(factory, error);
}

// ---- As a system

static uint64_t weigh(const void *context) {
    const tl_factory *factory = context;
    return factory->unit_count + factory->line_length / TILES_PER_WEIGHT;
}

static uint64_t sample(const void *context) {
    const tl_factory *factory = context;
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = factory->now * odd + weigh(factory);
    for (int item = 1; item <= factory->catalogue.item_count; item++) {
        hash = (hash * odd + factory->made[item]) * odd + factory->used[item];
    }
    return hash;
}

static tl_system system_of(const tl_factory *factory) {
    return (tl_system){.name = "items",
                       .context = (void *)factory,
                       .tick = tick,
                       .save = tl_factory_save,
                       .load = tl_factory_load,
                       .weigh = weigh,
                       .sample = sample};
}

tl_status tl_factory_attach(tl_factory *factory, tl_world *world, tl_error *error) {
    const tl_schema *schema = tl_world_schema(world);
    bool declared = (factory->line_kind = tl_schema_find(schema, TL_KIND, "line")) >= 0;
    for (int i = 0; i < factory->catalogue.type_count; i++) {
        const char *name = factory->catalogue.types[i].handler->name;
        factory->facts[i].kind = tl_schema_find(schema, TL_KIND, name);
        declared &= factory->facts[i].kind >= 0;
    }
    if (!declared) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "the factory was made for another schema");
    }
    tl_system system = system_of(factory);
    tl_status status = tl_world_add_system(world, &system, error);
    factory->world = status == TL_OK ? world : factory->world;
    return status;
}

tl_status tl_factory_inherit(tl_factory *heir, const tl_factory *factory, tl_error *error) {
    tl_system to = system_of(heir);
    tl_system from = system_of(factory);
    heir->plain = factory->plain;
    return tl_system_copy(&to, &from, error);
}

// ---- Life

static tl_status check_settings(const tl_settings *settings, tl_error *error) {
    if (TL_FACTORY_RATE % settings->tick_rate != 0) {
        return TL_ITEMS_FAIL(error, TL_RANGE, "a factory needs a tick_rate that divides %d, not %d",
                             TL_FACTORY_RATE, settings->tick_rate);
    }
    double steps = 0.5 / settings->precision;
    if (steps < 1 || fabs(steps - round(steps)) > 1e-6) {
        return TL_ITEMS_FAIL(error, TL_RANGE,
                             "a factory needs a precision that divides 0.5, not %g",
                             settings->precision);
    }
    if (settings->facing_bits < 2) {
        return TL_ITEMS_FAIL(error, TL_RANGE,
                             "a factory needs facing_bits of 2 or more, for its four directions");
    }
    return TL_OK;
}

tl_factory *tl_factory_create(const tl_catalogue *catalogue, tl_schema *schema,
                              const tl_allocator *allocator, tl_error *error) {
    tl_factory blank = {.allocator = allocator != NULL ? *allocator : (tl_allocator){0}};
    if (check_settings(tl_schema_settings(schema), error) != TL_OK) {
        return NULL;
    }
    tl_factory *factory = tl_factory_allocate(&blank, sizeof *factory);
    if (factory == NULL) {
        (void)TL_ITEMS_NO_MEMORY(error);
        return NULL;
    }
    *factory = blank;
    if (tl_factory_copy_catalogue(factory, catalogue, error) != TL_OK ||
        tl_factory_declare_kinds(factory, schema, error) != TL_OK) {
        tl_factory_destroy(factory);
        return NULL;
    }
    return factory;
}

void tl_factory_destroy(tl_factory *factory) {
    if (factory == NULL) {
        return;
    }
    for (size_t slot = 0; slot < factory->slot_count; slot++) {
        tl_factory_free(factory, factory->units[slot]);
    }
    tl_map_free(factory);
    tl_agenda_free(factory);
    tl_factory_free(factory, factory->units);
    tl_factory_free(factory, factory->facts);
    tl_factory_free(factory, factory->storage);
    tl_factory_free(factory, factory);
}

const tl_catalogue *tl_factory_catalogue(const tl_factory *factory) {
    return &factory->catalogue;
}

void tl_factory_set_plain(tl_factory *factory, bool plain) {
    factory->plain = plain;
    for (uint32_t slot = 0; slot < factory->slot_count; slot++) {
        tl_agenda_wake(factory, slot);
    }
}

uint64_t tl_factory_now(const tl_factory *factory) {
    return factory->now;
}

uint32_t tl_factory_structure_count(const tl_factory *factory) {
    return factory->unit_count;
}

uint64_t tl_factory_made(const tl_factory *factory, tl_item item) {
    return item <= TL_MAX_ITEM_TYPES ? factory->made[item] : 0;
}

uint64_t tl_factory_used(const tl_factory *factory, tl_item item) {
    return item <= TL_MAX_ITEM_TYPES ? factory->used[item] : 0;
}
