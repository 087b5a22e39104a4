// Building, removing, rotating and setting up. Each changes only the structure and its tiles, which
// is simple to undo. What follows for its neighbours is worked out when the factory next ticks.
#include "items/line.h"

#include <math.h>
#include <string.h>

// ---- Slots

tl_unit *tl_unit_create(tl_factory *factory, const tl_build *build) {
    const tl_structure_type *type = build->type;
    int pieces = tl_piece_count(type);
    tl_unit *unit = tl_factory_allocate(
        factory, sizeof *unit + (size_t)type->port_count * sizeof(tl_portal) +
                     (size_t)pieces * sizeof(tl_piece) + (size_t)type->stacks * sizeof(tl_stack));
    if (unit == NULL) {
        return NULL;
    }
    unit->pieces = (tl_piece *)(unit->ports + type->port_count);
    unit->self = (tl_structure){.factory = factory,
                                .type = type,
                                .plane = build->plane,
                                .x = build->x,
                                .y = build->y,
                                .direction = build->direction,
                                .setup = build->setup,
                                .stacks = (tl_stack *)(unit->pieces + pieces)};
    for (int i = 0; i < pieces; i++) {
        unit->pieces[i].unit = unit;
    }
    return unit;
}

bool tl_factory_reserve_slot(tl_factory *factory, size_t slot) {
    tl_agenda *agenda = &factory->agenda;
    return tl_factory_reserve(factory, &factory->units, &factory->slot_capacity, slot + 1,
                              sizeof(tl_unit *)) &&
           tl_factory_reserve(factory, &agenda->awake, &agenda->capacity, slot / 64 + 1,
                              sizeof *agenda->awake);
}

// The lowest, so that it follows from what is saved.
static size_t free_slot(tl_factory *factory) {
    while (factory->first_free < factory->slot_count &&
           factory->units[factory->first_free] != NULL) {
        factory->first_free++;
    }
    return factory->first_free;
}

void tl_unit_enter(tl_unit *unit) {
    tl_factory *factory = unit->self.factory;
    factory->units[unit->slot] = unit;
    factory->slot_count = unit->slot < factory->slot_count ? factory->slot_count : unit->slot + 1;
    factory->unit_count++;
    for (int i = 0; i < unit->self.type->port_count; i++) {
        unit->ports[i].slot = unit->slot;
    }
    tl_map_occupy(unit);
}

static void leave(tl_unit *unit) {
    tl_factory *factory = unit->self.factory;
    tl_bell_ring(factory, &unit->more);
    tl_bell_ring(factory, &unit->room);
    for (int i = 0; i < unit->self.type->port_count; i++) {
        if (unit->ports[i].bell != NULL) {
            tl_bell_ring(factory, unit->ports[i].bell);
        }
    }
    tl_map_vacate(unit);
    factory->units[unit->slot] = NULL;
    factory->first_free = unit->slot < factory->first_free ? unit->slot : factory->first_free;
    factory->unit_count--;
}

tl_structure *tl_factory_next(const tl_factory *factory, const tl_structure *previous) {
    size_t slot = previous != NULL ? (size_t)tl_unit_of(previous)->slot + 1 : 0;
    while (slot < factory->slot_count && factory->units[slot] == NULL) {
        slot++;
    }
    return slot < factory->slot_count ? &factory->units[slot]->self : NULL;
}

// ---- Undoing

typedef struct unit_note {
    tl_unit *unit;
} unit_note;

typedef struct state_note {
    tl_unit *unit;
    tl_structure was;
    bool stale;
    tl_stack stacks[TL_MAX_STACKS]; // only those of its type are logged
} state_note;

static void discard(const void *note) {
    tl_unit *unit = ((const unit_note *)note)->unit;
    tl_factory_free(unit->self.factory, unit);
}

static void unbuild(const void *note) {
    leave(((const unit_note *)note)->unit);
    discard(note);
}

static void put_back(const void *note) {
    tl_unit_enter(((const unit_note *)note)->unit);
}

static void restore(const void *note) {
    const state_note *state = note;
    tl_unit *unit = state->unit;
    bool turned = unit->self.direction != state->was.direction;
    if (turned) {
        tl_map_vacate(unit);
    }
    unit->self = state->was;
    unit->stale = state->stale;
    memcpy(unit->self.stacks, state->stacks, (size_t)unit->self.type->stacks * sizeof(tl_stack));
    if (turned) {
        tl_map_occupy(unit);
    }
}

bool tl_structure_touch(tl_structure *self) {
    static const tl_remedy remedy = {restore, NULL};
    if (!tl_world_in_transaction(self->factory->world)) {
        return true;
    }
    size_t size = (size_t)self->type->stacks * sizeof(tl_stack);
    state_note note;
    note.unit = tl_unit_of(self);
    note.was = *self;
    note.stale = note.unit->stale;
    memcpy(note.stacks, self->stacks, size);
    return tl_factory_note(self->factory, &remedy, &note, offsetof(state_note, stacks) + size);
}

// ---- Checks

static tl_status check_editable(const tl_factory *factory, tl_error *error) {
    bool moving = factory->stepping || factory->meeting;
    if (factory->world == NULL || moving) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "structures cannot be edited while %s",
                             moving ? "items are moving" : "the factory has no world");
    }
    return TL_OK;
}

static tl_status check_place(tl_unit *unit, tl_error *error) {
    const tl_structure *self = &unit->self;
    const tl_world *world = self->factory->world;
    if ((unsigned)self->direction > TL_WEST || tl_world_plane_name(world, self->plane) == NULL) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "there is no such direction or plane");
    }
    tl_area area = tl_structure_area(self);
    double edge = fmin(tl_schema_settings(tl_world_schema(world))->extent, TL_MAX_TILE);
    if (area.x < -edge || area.y < -edge || area.x > edge - area.width ||
        area.y > edge - area.height) {
        return TL_ITEMS_FAIL(error, TL_REFUSED, "that is beyond the edge of the world");
    }
    return tl_map_prepare(unit, error);
}

static tl_status check_setup(tl_structure *self, tl_error *error) {
    const tl_catalogue *catalogue = &self->factory->catalogue;
    const tl_setup *setup = &self->setup;
    if (setup->recipe > catalogue->recipe_count || setup->item > catalogue->item_count ||
        setup->right_item > catalogue->item_count || (unsigned)setup->input > TL_RIGHT ||
        (unsigned)setup->output > TL_RIGHT) {
        return TL_ITEMS_FAIL(error, TL_INVALID, "there is no such recipe, item or side");
    }
    const tl_handler *handler = self->type->handler;
    return handler->set_up != NULL ? handler->set_up(self, error) : TL_OK;
}

// ---- Edits

static tl_pose pose_of(const tl_structure *self) {
    return tl_pose_at(tl_structure_point(self, (tl_offset){0}), self->direction);
}

static tl_status raise_unit(tl_unit *unit, tl_error *error) {
    static const tl_remedy remedy = {unbuild, NULL};
    tl_structure *self = &unit->self;
    tl_factory *factory = self->factory;
    tl_status status = check_place(unit, error);
    if (status != TL_OK || (status = check_setup(self, error)) != TL_OK) {
        return status;
    }
    unit->slot = (uint32_t)free_slot(factory);
    if (!tl_factory_reserve_slot(factory, unit->slot)) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    int type = tl_type_number(factory, self->type);
    self->entity = tl_entity_spawn(factory->world, factory->facts[type].kind, self->plane,
                                   pose_of(self), error);
    if (self->entity == 0) {
        return tl_cause_of(error);
    }
    // These need memory only for notes, and so only in a rule, whose failure takes the entity away.
    if (tl_entity_set(factory->world, self->entity, 0, tl_number(type), NULL) != TL_OK ||
        !tl_factory_note(factory, &remedy, &(unit_note){unit}, sizeof(unit_note))) {
        tl_world_fail(factory->world);
        return TL_ITEMS_NO_MEMORY(error);
    }
    tl_unit_enter(unit);
    tl_unit_mark_stale(unit);
    return TL_OK;
}

tl_structure *tl_structure_build(tl_factory *factory, const tl_build *build, tl_error *error) {
    const tl_catalogue *catalogue = &factory->catalogue;
    if (check_editable(factory, error) != TL_OK) {
        return NULL;
    }
    if ((uintptr_t)build->type - (uintptr_t)catalogue->types >=
        (size_t)catalogue->type_count * sizeof *build->type) {
        tl_error_set(error, TL_INVALID, "the type is not one of this factory's catalogue");
        return NULL;
    }
    if (factory->unit_count == TL_MAX_STRUCTURES) {
        tl_error_set(error, TL_FULL, "a factory has at most %d structures", TL_MAX_STRUCTURES);
        return NULL;
    }
    tl_unit *unit = tl_unit_create(factory, build);
    if (unit == NULL) {
        (void)TL_ITEMS_NO_MEMORY(error);
        return NULL;
    }
    if (raise_unit(unit, error) != TL_OK) {
        tl_factory_free(factory, unit);
        return NULL;
    }
    return &unit->self;
}

static void count_stacks(const tl_structure *structure, tl_stock *stock) {
    for (int i = 0; i < structure->type->stacks; i++) {
        stock->counts[structure->stacks[i].item] += structure->stacks[i].count;
    }
}

void tl_structure_count(const tl_structure *structure, tl_stock *stock) {
    count_stacks(structure, stock);
    for (int i = 0; i < tl_piece_count(structure->type); i++) {
        tl_piece_count_items(&tl_unit_of(structure)->pieces[i], stock);
    }
}

tl_status tl_structure_remove(tl_structure *structure, tl_stock *spill, tl_error *error) {
    static const tl_remedy remedy = {put_back, discard};
    tl_factory *factory = structure->factory;
    tl_world *world = factory->world;
    unit_note note = {tl_unit_of(structure)};
    tl_status status = check_editable(factory, error);
    if (status != TL_OK) {
        return status;
    }
    bool noted = true;
    for (int i = 0; noted && i < tl_piece_count(structure->type); i++) {
        noted = tl_piece_clear(&note.unit->pieces[i], spill);
    }
    if (!noted || tl_entity_remove(world, structure->entity, NULL) == TL_NO_MEMORY ||
        !tl_factory_note(factory, &remedy, &note, sizeof note)) {
        tl_world_fail(world);
        return TL_ITEMS_NO_MEMORY(error);
    }
    count_stacks(structure, spill);
    leave(note.unit);
    if (!tl_world_in_transaction(world)) {
        discard(&note);
    }
    return TL_OK;
}

tl_status tl_structure_rotate(tl_structure *structure, tl_direction direction, tl_error *error) {
    tl_unit *unit = tl_unit_of(structure);
    tl_status status = check_editable(structure->factory, error);
    if (status != TL_OK) {
        return status;
    }
    tl_direction was = structure->direction;
    structure->direction = direction;
    status = check_place(unit, error);
    tl_pose pose = status == TL_OK ? pose_of(structure) : (tl_pose){0};
    structure->direction = was;
    if (status == TL_OK && !tl_structure_touch(structure)) {
        status = TL_ITEMS_NO_MEMORY(error);
    }
    if (status != TL_OK || (status = tl_entity_move(structure->factory->world, structure->entity,
                                                    pose, error)) != TL_OK) {
        return status;
    }
    tl_map_vacate(unit);
    structure->direction = direction;
    tl_map_occupy(unit);
    return TL_OK;
}

tl_status tl_structure_configure(tl_structure *structure, tl_setup setup, tl_stock *spill,
                                 tl_error *error) {
    tl_status status = check_editable(structure->factory, error);
    if (status != TL_OK) {
        return status;
    }
    if (!tl_structure_touch(structure)) {
        return TL_ITEMS_NO_MEMORY(error);
    }
    tl_setup was = structure->setup;
    structure->setup = setup;
    if ((status = check_setup(structure, error)) != TL_OK) {
        structure->setup = was;
        return status;
    }
    if (structure->setup.recipe != was.recipe) {
        count_stacks(structure, spill);
        memset(structure->stacks, 0, (size_t)structure->type->stacks * sizeof(tl_stack));
        structure->activity = TL_IDLE;
    }
    if (structure->setup.exit != was.exit) { // which matters to its neighbours as building does
        tl_map_vacate(tl_unit_of(structure));
        tl_map_occupy(tl_unit_of(structure));
    }
    tl_structure_announce(structure, TL_HAS_MORE | TL_HAS_ROOM | TL_LOOKS_NEW | TL_HAS_WORK);
    return TL_OK;
}
