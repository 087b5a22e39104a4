#include "sync/coast.h"

static bool is_calm(const tl_page *page) {
    return (page->due | page->fresh | page->gone | page->altered | page->behind | page->outdated |
            page->freight | (page->roster ^ page->moving)) == 0;
}

// Whether each message mentions every page that has movers, in order, and just those slots.
static bool is_all_routine(const tl_knowledge *knowledge, uint32_t pages) {
    const tl_mention *mentions = knowledge->in_flight.items;
    bool routine = knowledge->in_flight.count % pages == 0;
    for (size_t i = 0; routine && i < knowledge->in_flight.count; i++) {
        uint64_t moving = knowledge->pages.items[mentions[i].page].moving;
        bool follows = i > 0 && mentions[i].message == mentions[i - 1].message;
        routine = moving != 0 && mentions[i].slots == moving && mentions[i].roster == moving &&
                  mentions[i].withheld == 0 && follows == (i % pages != 0);
    }
    return routine;
}

void tl_coast_begin(tl_coast *coast, tl_knowledge *knowledge, uint64_t basis) {
    tl_coast begun = {.message = basis};
    for (uint32_t number = 0; number < knowledge->pages.count; number++) {
        const tl_page *page = &knowledge->pages.items[number];
        if (!is_calm(page) || (page->moving != 0 && page->message != basis)) {
            return;
        }
        if (page->moving != 0) {
            begun.view = tl_hash_word(tl_hash_word(begun.view + number, page->cast), page->moving);
            begun.stamp = page->stamp;
            begun.movers += (uint32_t)__builtin_popcountll(page->moving);
            begun.pages++;
        }
        TL_EACH_BIT (bit, page->moving & page->owned) {
            if (begun.owned_count == TL_COAST_OWNED) {
                return;
            }
            begun.owned[begun.owned_count++] = page->slots->tag[bit];
        }
    }
    if (begun.pages == 0 || !is_all_routine(knowledge, begun.pages)) {
        return;
    }
    knowledge->in_flight.count /= begun.pages;
    for (size_t i = 0; i < knowledge->in_flight.count; i++) {
        knowledge->in_flight.items[i] = knowledge->in_flight.items[i * begun.pages];
    }
    *coast = begun;
}

// There is always room to write each mention out for every page, so that ending cannot fail.
bool tl_coast_send(tl_coast *coast, tl_knowledge *knowledge, uint64_t message) {
    size_t count = knowledge->in_flight.count + 1;
    if (!TL_RESERVE(&knowledge->pool->allocator, &knowledge->in_flight, count * coast->pages)) {
        return false;
    }
    knowledge->in_flight.items[knowledge->in_flight.count++] =
        (tl_mention){message, .stamp = coast->owed};
    coast->owed = 0;
    return true;
}

void tl_coast_settle(tl_coast *coast, tl_knowledge *knowledge, uint64_t message, bool arrived) {
    tl_mention *mentions = knowledge->in_flight.items;
    if (knowledge->in_flight.count == 0 || mentions[0].message > message) {
        return;
    }
    if (!tl_is_coasting(coast) || !arrived || mentions[0].message != message) {
        tl_coast_end(coast, knowledge);
        tl_knowledge_settle(knowledge, message, arrived);
        return;
    }
    coast->message = message;
    coast->stamp = mentions[0].stamp;
    knowledge->losing = false;
    memmove(mentions, mentions + 1, --knowledge->in_flight.count * sizeof *mentions);
}

// Last first, so that no mention is overwritten before it is read.
static void write_out_mentions(const tl_coast *coast, tl_knowledge *knowledge) {
    tl_mention *mentions = knowledge->in_flight.items;
    size_t messages = knowledge->in_flight.count;
    size_t end = knowledge->in_flight.count *= coast->pages;
    while (messages > 0) {
        tl_mention sent = mentions[--messages];
        for (uint32_t number = (uint32_t)knowledge->pages.count; number-- > 0;) {
            uint64_t moving = knowledge->pages.items[number].moving;
            if (moving != 0) {
                mentions[--end] = (tl_mention){sent.message, moving, moving, 0, number, sent.stamp};
            }
        }
    }
}

void tl_coast_end(tl_coast *coast, tl_knowledge *knowledge) {
    if (!tl_is_coasting(coast)) {
        return;
    }
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        tl_page *page = &knowledge->pages.items[i];
        if (page->moving != 0) {
            page->message = coast->message;
            page->stamp = coast->stamp;
            page->known = coast->stamp;
            page->in_flight = (uint32_t)knowledge->in_flight.count;
        }
    }
    write_out_mentions(coast, knowledge);
    if (coast->owed != 0) {
        tl_knowledge_begin_tick(knowledge, coast->owed);
    }
    *coast = (tl_coast){0};
}
