// Who acts when. In each step, those who are awake act in the order of their slots, just as all do
// in the plain simulation. A structure is woken by its alarm, or by a bell on which it waits.
#include "items/scout.h"

// ---- Bells

void tl_bell_ring(tl_factory *factory, tl_bell *bell) {
    for (tl_portal *port = bell->first; port != NULL; port = port->next) {
        port->bell = NULL;
        tl_agenda_wake(factory, port->slot);
    }
    bell->first = NULL;
}

// The sure way off a bell is to ring it, which does no harm.
void tl_bell_await(tl_factory *factory, tl_bell *bell, tl_portal *port) {
    if (port == NULL || port->bell == bell || !factory->stepping || factory->plain) {
        return;
    }
    if (port->bell != NULL) {
        tl_bell_ring(factory, port->bell);
    }
    port->bell = bell;
    port->next = bell->first;
    bell->first = port;
}

void tl_structure_announce(tl_structure *self, int tidings) {
    tl_unit *unit = tl_unit_of(self);
    if (tidings & TL_HAS_MORE) {
        tl_bell_ring(self->factory, &unit->more);
    }
    if (tidings & TL_HAS_ROOM) {
        tl_bell_ring(self->factory, &unit->room);
    }
    if (tidings & TL_LOOKS_NEW) {
        tl_unit_mark_stale(unit);
    }
    if (tidings & TL_HAS_WORK) {
        tl_agenda_wake(self->factory, unit->slot);
    }
}

void tl_structure_expect(tl_structure *self, uint64_t step) {
    tl_factory_expect(self->factory, step);
}

// ---- Alarms

// With no memory for an alarm, a structure stays awake instead.
void tl_agenda_set(tl_factory *factory, uint32_t slot, uint64_t step) {
    uint64_t latest = factory->now + TL_AGENDA_STEPS;
    tl_slots *due = &factory->agenda.due[(step < latest ? step : latest) % TL_AGENDA_STEPS];
    if (step > factory->now && !factory->plain &&
        (due->count < due->capacity ||
         tl_factory_reserve(factory, &due->items, &due->capacity, due->count + 1, sizeof slot))) {
        due->items[due->count++] = slot;
    } else {
        tl_agenda_wake(factory, slot);
    }
}

static void let_act(tl_factory *factory, tl_unit *unit) {
    if (unit == NULL || unit->self.type->handler->act == NULL) {
        return;
    }
    factory->expected = TL_NEVER;
    tl_factory_expect(factory, unit->self.type->handler->act(&unit->self));
    uint64_t due = factory->expected;

    // An alarm that is set for no later will do, since the structure is then asked again.
    bool is_set = unit->alarm > factory->now && unit->alarm <= due;
    if (due != TL_NEVER && !is_set && !factory->plain) {
        tl_agenda_set(factory, unit->slot, due);
        uint64_t latest = factory->now + TL_AGENDA_STEPS;
        unit->alarm = due < latest ? due : latest;
    }
}

// Those whom one wakes may lie further on in the same word.
static void let_word_act(tl_factory *factory, size_t word, tl_scout *scout) {
    uint64_t *awake = &factory->agenda.awake[word];
    for (uint64_t later = UINT64_MAX; (*awake & later) != 0;) {
        int bit = __builtin_ctzll(*awake & later);
        *awake &= ~(UINT64_C(1) << bit);
        later = UINT64_MAX << bit << 1;
        uint32_t slot = (uint32_t)word * 64 + (uint32_t)bit;
        tl_scout_keep_ahead(scout, slot);
        let_act(factory, factory->units[slot]);
    }
}

void tl_agenda_step(tl_factory *factory) {
    tl_slots *due = &factory->agenda.due[++factory->now % TL_AGENDA_STEPS];
    for (; due->count > 0; due->count--) {
        tl_agenda_wake(factory, due->items[due->count - 1]);
    }
    factory->stepping = true;
    if (factory->plain) {
        for (size_t slot = 0; slot < factory->slot_count; slot++) {
            let_act(factory, factory->units[slot]);
        }
    } else {
        tl_scout scout = tl_scout_start(factory);
        for (size_t word = 0; word * 64 < factory->slot_count; word++) {
            let_word_act(factory, word, &scout);
        }
    }
    factory->stepping = false;
}

void tl_agenda_free(tl_factory *factory) {
    for (int i = 0; i < TL_AGENDA_STEPS; i++) {
        tl_factory_free(factory, factory->agenda.due[i].items);
    }
    tl_factory_free(factory, factory->agenda.awake);
}
