// What a viewer is told first, when its budget will not carry all that is due.
//
// For as long as a slot waits, it builds up urgency: faster the nearer its entity is, and the
// higher that entity's priority. Sending spends it. Every slot builds up some, so none waits for
// ever.
#include "sync/server.h"

enum {
    WHOLE_UNITS = 8,
    OWNED_PRIORITY = 2,
};

// What is at the eye goes 65 times as often as what is at the edge of the view.
#define NEAREST 0.015625F

static uint64_t units_of(const tl_page *page, uint64_t slots) {
    return (uint64_t)__builtin_popcountll(slots) +
           (WHOLE_UNITS - 1) * (uint64_t)__builtin_popcountll(slots & page->fresh);
}

// Emptying a slot costs next to nothing, and counts as near.
static float pace_of(const tl_server *server, const tl_viewer *viewer, const tl_page *page,
                     uint64_t bit) {
    if (page->gone & TL_BIT(bit)) {
        return (float)TL_BIT(TL_MAX_PRIORITY) / NEAREST;
    }
    const tl_record *record = &server->world->records.items[page->slots->tag[bit]];
    float radius = (float)viewer->radius + 1;
    float dx = ((float)record->pose[TL_X] - (float)viewer->eye.x) / radius;
    float dy = ((float)record->pose[TL_Y] - (float)viewer->eye.y) / radius;
    int priority = record->priority + (page->owned & TL_BIT(bit) ? OWNED_PRIORITY : 0);
    return (float)TL_BIT(priority + TL_MAX_PRIORITY) / (TL_MIN(dx * dx + dy * dy, 1) + NEAREST);
}

// ---- The ranking: a heap of the most urgent slots so far, with the least of them on top.

// Floats above zero are in the order of their bits. Of equals, the lower slot comes first.
static uint64_t rank_of(float urgency, uint32_t slot) {
    uint32_t bits = 0;
    memcpy(&bits, &urgency, sizeof bits);
    return (uint64_t)bits << 32 | ~slot;
}

static uint32_t slot_of(uint64_t rank) {
    return ~(uint32_t)rank;
}

static uint64_t units_at(const tl_viewer *viewer, uint64_t rank) {
    return units_of(tl_page_of(&viewer->knowledge, slot_of(rank)), tl_slot_bit(slot_of(rank)));
}

static void push(uint64_t *heap, size_t *count, uint64_t rank) {
    size_t at = (*count)++;
    for (; at > 0 && heap[(at - 1) / 2] > rank; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = rank;
}

static void pop(uint64_t *heap, size_t *count) {
    uint64_t rank = heap[--*count];
    size_t at = 0;
    for (size_t child = 1; child < *count; at = child, child = 2 * at + 1) {
        child += child + 1 < *count && heap[child + 1] < heap[child];
        if (heap[child] >= rank) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

// Keeps the fewest slots that make up the units wanted. There is room for one more than that.
static void consider(tl_clerk *clerk, const tl_viewer *viewer, uint64_t rank, uint64_t wanted,
                     uint64_t *units) {
    uint64_t *heap = clerk->ranking.items;
    if (*units >= wanted && rank < heap[0]) {
        return;
    }
    push(heap, &clerk->ranking.count, rank);
    *units += units_at(viewer, rank);
    while (*units - units_at(viewer, heap[0]) >= wanted) {
        *units -= units_at(viewer, heap[0]);
        pop(heap, &clerk->ranking.count);
    }
}

// Returns the units in the ranking.
static uint64_t rank_due(tl_clerk *clerk, tl_viewer *viewer, uint64_t wanted) {
    uint64_t units = 0;
    for (uint32_t i = 0; i < viewer->knowledge.pages.count; i++) {
        tl_page *page = &viewer->knowledge.pages.items[i];
        TL_EACH_BIT (bit, tl_page_sendable(page)) {
            uint32_t slot = i * TL_PAGE_SLOTS + (uint32_t)bit;
            tl_urgency *urgency = &viewer->urgencies.items[slot];
            urgency->built_up += pace_of(clerk->server, viewer, page, bit);
            if (page->lost & TL_BIT(bit)) {
                *urgency = (tl_urgency){TL_MAX(urgency->built_up, 2 * urgency->spent), 0};
            }
            consider(clerk, viewer, rank_of(urgency->built_up, slot), wanted, &units);
        }
        page->lost = 0;
    }
    return units;
}

// ---- Choosing

bool tl_priority_affords(const tl_viewer *viewer, uint64_t units, double stretch) {
    return (double)units * viewer->costs[false] <= stretch;
}

bool tl_priority_choose(tl_clerk *clerk, tl_viewer *viewer, double bytes, double stretch,
                        tl_choice *choice) {
    const tl_knowledge *knowledge = &viewer->knowledge;
    size_t pages = knowledge->pages.count;
    uint64_t due = 0;
    for (size_t i = 0; i < pages; i++) {
        due += units_of(&knowledge->pages.items[i], tl_page_sendable(&knowledge->pages.items[i]));
    }
    *choice = (tl_choice){.units = due};
    uint64_t wanted = (uint64_t)TL_MAX(bytes / viewer->costs[true], 1);
    if (tl_priority_affords(viewer, due, stretch) || due <= wanted) {
        viewer->urgencies.count = 0;
        return true;
    }
    const tl_allocator *allocator = clerk->server->allocator;
    clerk->ranking.count = 0;
    clerk->chosen.count = 0;
    if (!TL_EXTEND(allocator, &viewer->urgencies, pages * TL_PAGE_SLOTS) ||
        !TL_RESERVE(allocator, &clerk->ranking, (size_t)wanted + 1) ||
        !TL_EXTEND(allocator, &clerk->chosen, pages)) {
        return false;
    }
    uint64_t units = rank_due(clerk, viewer, wanted);
    for (size_t i = 0; i < clerk->ranking.count; i++) {
        uint32_t slot = slot_of(clerk->ranking.items[i]);
        clerk->chosen.items[slot / TL_PAGE_SLOTS] |= tl_slot_bit(slot);
    }
    *choice = (tl_choice){clerk->chosen.items, units, .partial = units < due};
    return true;
}

void tl_priority_spend(tl_viewer *viewer, uint32_t page, uint64_t slots) {
    TL_EACH_BIT (bit, slots) {
        tl_urgency *urgency = &viewer->urgencies.items[(size_t)page * TL_PAGE_SLOTS + bit];
        *urgency = (tl_urgency){.spent = urgency->built_up};
    }
}

// The first full frame after a shortage has old baselines, and says nothing of those that follow.
void tl_priority_learn(tl_viewer *viewer, const tl_choice *choice, size_t bytes) {
    if (choice->units > 0 && (choice->partial || viewer->ticks_short == 0)) {
        float *cost = &viewer->costs[choice->partial];
        *cost = (*cost + TL_MAX((float)bytes / (float)choice->units, 0.25F)) / 2;
    }
    viewer->ticks_short = choice->partial ? TL_MIN(viewer->ticks_short + 1, 1000U) : 0;
}
