#include "sync/knowledge.h"

#include "base/error.h"
#include "link/flight.h"

_Static_assert(TL_TOLD_MAX_KEYS == TL_MAX_PAGES * TL_PAGE_SLOTS, "every key needs a slot");

_Static_assert(TL_TOLD_MAX_UNSETTLED <= UINT8_MAX && TL_WINDOW_PACKETS < UINT8_MAX,
               "a byte counts the messages in flight");

// The two counts of a slot's outdated messages.
enum {
    OF_KEY,
    OF_VALUE,
};

static const tl_allocator *allocator_of(const tl_knowledge *knowledge) {
    return &knowledge->pool->allocator;
}

static void clear_value(tl_knowledge *knowledge, tl_page *page, uint64_t bit) {
    if (page->values != NULL) {
        tl_blob_release(knowledge->pool, page->values[bit]);
        page->values[bit] = NULL;
    }
}

void tl_knowledge_free(tl_knowledge *knowledge) {
    const tl_allocator *allocator = allocator_of(knowledge);
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        tl_page *page = &knowledge->pages.items[i];
        TL_EACH_BIT (bit, page->used) {
            clear_value(knowledge, page, bit);
        }
        tl_free(allocator, page->values);
        tl_free(allocator, page->slots);
    }
    tl_free(allocator, knowledge->pages.items);
    tl_free(allocator, knowledge->in_flight.items);
    *knowledge = (tl_knowledge){.pool = knowledge->pool};
}

// Sees to it that no message already on its way is taken to have told some slots.
static void outdate(tl_page *page, int which, uint64_t slots) {
    if (page->in_flight == 0) {
        return;
    }
    page->outdated |= slots;
    TL_EACH_BIT (bit, slots) {
        page->slots->at[bit].outdated[which] = (uint8_t)page->in_flight;
    }
}

static void start_over(tl_page *page, uint64_t slots) {
    page->due |= slots;
    outdate(page, OF_KEY, slots);
}

void tl_knowledge_renew(tl_page *page, uint64_t slots) {
    page->fresh |= slots;
    start_over(page, slots);
}

void tl_knowledge_renew_all(tl_knowledge *knowledge) {
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        tl_knowledge_renew(&knowledge->pages.items[i], tl_page_held(&knowledge->pages.items[i]));
    }
}

void tl_knowledge_begin_tick(tl_knowledge *knowledge, uint32_t stamp) {
    tl_page *pages = knowledge->pages.items;
    for (size_t i = 0, count = knowledge->pages.count; i < count; i++) {
        tl_page *page = &pages[i];
        page->known = (page->due | page->freight | page->in_flight) == 0 ? stamp - 1 : page->known;
        page->due |= page->moving;
    }
}

uint32_t tl_knowledge_next_free(tl_knowledge *knowledge) {
    for (; knowledge->first_open < knowledge->pages.count; knowledge->first_open++) {
        uint64_t unused = ~knowledge->pages.items[knowledge->first_open].used;
        if (unused != 0) {
            return knowledge->first_open * TL_PAGE_SLOTS + (uint32_t)__builtin_ctzll(unused);
        }
    }
    return TL_NO_SLOT;
}

static tl_status add_page(tl_knowledge *knowledge, tl_error *error) {
    if (knowledge->pages.count == TL_MAX_PAGES) {
        return TL_FAIL(error, TL_FULL, "a view holds at most %d things", TL_TOLD_MAX_KEYS);
    }
    tl_page page = {.slots = tl_allocate(allocator_of(knowledge), 1, sizeof *page.slots)};
    if (page.slots == NULL || !TL_RESERVE_GENTLY(allocator_of(knowledge), &knowledge->pages,
                                                 knowledge->pages.count + 1)) {
        tl_free(allocator_of(knowledge), page.slots);
        return TL_OUT_OF_MEMORY(error);
    }
    knowledge->pages.items[knowledge->pages.count++] = page;
    return TL_OK;
}

tl_status tl_knowledge_admit(tl_knowledge *knowledge, uint32_t stamp, uint32_t *slot,
                             tl_error *error) {
    *slot = tl_knowledge_next_free(knowledge);
    if (*slot == TL_NO_SLOT) {
        TL_TRY(add_page(knowledge, error));
        *slot = knowledge->first_open * TL_PAGE_SLOTS;
    }
    tl_page *page = tl_page_of(knowledge, *slot);
    page->used |= tl_slot_bit(*slot);
    page->slots->at[*slot % TL_PAGE_SLOTS].born = stamp;
    tl_knowledge_readmit(knowledge, *slot);
    return TL_OK;
}

void tl_knowledge_readmit(tl_knowledge *knowledge, uint32_t slot) {
    tl_page *page = tl_page_of(knowledge, slot);
    page->swept = false;
    page->gone &= ~tl_slot_bit(slot);
    tl_knowledge_renew(page, tl_slot_bit(slot));
    knowledge->held_count++;
}

bool tl_knowledge_set_value(tl_knowledge *knowledge, uint32_t slot, tl_bytes value) {
    tl_page *page = tl_page_of(knowledge, slot);
    uint32_t bit = slot % TL_PAGE_SLOTS;
    if (tl_bytes_equal(tl_page_value(page, bit), value)) {
        return true;
    }
    if (page->values == NULL) {
        page->values = tl_allocate(allocator_of(knowledge), TL_PAGE_SLOTS, sizeof(tl_blob *));
    }
    tl_blob *blob =
        page->values != NULL ? tl_blob_create(knowledge->pool, value.data, value.size) : NULL;
    if (blob == NULL) {
        return false;
    }
    clear_value(knowledge, page, bit);
    page->values[bit] = blob;
    outdate(page, OF_VALUE, TL_BIT(bit));
    page->altered |= TL_BIT(bit);
    page->due |= TL_BIT(bit);
    return true;
}

static void free_slots(tl_knowledge *knowledge, uint32_t page_number, uint64_t slots) {
    tl_page *page = &knowledge->pages.items[page_number];
    page->used &= ~slots;
    page->gone &= ~slots;
    page->due &= ~slots;
    page->exposed &= ~slots;
    knowledge->first_open = TL_MIN(knowledge->first_open, page_number);
}

void tl_knowledge_drop(tl_knowledge *knowledge, uint32_t slot) {
    tl_page *page = tl_page_of(knowledge, slot);
    uint64_t bit = tl_slot_bit(slot);
    clear_value(knowledge, page, slot % TL_PAGE_SLOTS);
    page->fresh &= ~bit;
    page->altered &= ~bit;
    page->moving &= ~bit;
    page->owned &= ~bit;
    page->refers &= ~bit;
    page->recheck &= ~bit;
    knowledge->held_count--;
    if (page->exposed & bit) {
        page->gone |= bit;
        start_over(page, bit);
    } else {
        free_slots(knowledge, slot / TL_PAGE_SLOTS, bit);
    }
}

void tl_knowledge_doubt(tl_knowledge *knowledge) {
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        tl_page *page = &knowledge->pages.items[i];
        if (page->swept) {
            continue;
        }
        page->fresh = tl_page_held(page);
        page->swept = page->fresh == 0;
        page->gone = ~page->fresh;
        page->used = UINT64_MAX;
        page->exposed = UINT64_MAX;
        start_over(page, UINT64_MAX);
    }
}

void tl_knowledge_ship(tl_page *page, uint64_t bit) {
    page->due &= ~TL_BIT(bit);
    page->fresh &= ~TL_BIT(bit);
    page->altered &= ~TL_BIT(bit);
    page->exposed |= TL_BIT(bit);
}

void tl_knowledge_land(tl_page *page, uint64_t bit, uint32_t stamp) {
    page->slots->at[bit].known = stamp;
    page->behind |= TL_BIT(bit);

    // The roster's stamp is out of date for this slot, so it cannot go with the others.
    page->altered |= page->roster & tl_page_held(page) & TL_BIT(bit);
}

// Finds, for each count, the slots for which the oldest message in flight is outdated.
static void count_down(tl_page *page, uint64_t outdated[2]) {
    TL_EACH_BIT (bit, page->outdated) {
        uint8_t *counts = page->slots->at[bit].outdated;
        for (int which = OF_KEY; which <= OF_VALUE; which++) {
            if (counts[which] > 0) {
                counts[which]--;
                outdated[which] |= TL_BIT(bit);
            }
        }
        page->outdated &= counts[OF_KEY] + counts[OF_VALUE] > 0 ? UINT64_MAX : ~TL_BIT(bit);
    }
}

static void leave_behind(tl_page *page, uint64_t slots) {
    TL_EACH_BIT (bit, slots & ~page->behind) {
        page->slots->at[bit].known = page->known;
    }
    page->behind |= slots;
}

static void settle_particulars(tl_knowledge *knowledge, const tl_mention *mention, bool arrived) {
    tl_page *page = &knowledge->pages.items[mention->page];
    uint64_t outdated[2] = {0};
    count_down(page, outdated);
    if (!arrived) {
        leave_behind(page, mention->slots);
        page->due |= mention->slots & page->used;
        page->lost |= mention->slots;
        return;
    }
    leave_behind(page, mention->withheld);

    // One that a loss has made due stays behind, so that all else that is due has really changed.
    page->behind &= ~mention->slots | page->due;
    TL_EACH_BIT (bit, page->behind & mention->slots) {
        page->slots->at[bit].known = mention->stamp;
    }
    uint64_t told = mention->slots & ~outdated[OF_KEY];
    page->fresh &= ~told;
    page->altered &= ~mention->slots | outdated[OF_VALUE];
    if (page->gone & told) {
        free_slots(knowledge, mention->page, page->gone & told);
    }
}

static inline void settle_mention(tl_knowledge *knowledge, tl_page *page, const tl_mention *mention,
                                  bool arrived) {
    uint64_t unsettled = page->fresh | page->altered | page->gone | page->behind | page->outdated;
    if (!arrived || (unsettled | mention->withheld) != 0) {
        settle_particulars(knowledge, mention, arrived);
    }
    page->in_flight--;
    if (arrived) {
        page->roster = mention->roster;
        page->message = mention->message;
        page->stamp = mention->stamp;
        page->known = mention->stamp;
    }
}

void tl_knowledge_settle(tl_knowledge *knowledge, uint64_t message, bool arrived) {
    tl_mention *mentions = knowledge->in_flight.items;
    tl_page *pages = knowledge->pages.items;
    size_t count = 0;
    for (size_t end = knowledge->in_flight.count; count < end && mentions[count].message <= message;
         count++) {
        const tl_mention *mention = &mentions[count];
        settle_mention(knowledge, &pages[mention->page], mention,
                       arrived && mention->message == message);
    }
    if (count == 0) {
        return;
    }
    if (!arrived && !knowledge->losing) {
        knowledge->first_owed = mentions[0].page;
    }
    knowledge->losing = !arrived;
    knowledge->in_flight.count -= count;
    memmove(mentions, mentions + count, knowledge->in_flight.count * sizeof *mentions);
}
