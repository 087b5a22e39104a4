// Told's viewers, and reports as plain lists of keys.
#include "sync/knowledge.h"

#include "base/error.h"
#include "base/sort.h"
#include "base/table.h"

typedef struct listener {
    tl_knowledge knowledge;
    uint64_t viewer;
    uint64_t last_report;
    TL_ARRAY(uint64_t) keys; // by slot; one that is free keeps its last
    tl_table slot_of;        // which goes with those
} listener;

struct tl_told {
    tl_pool pool;
    bool lossy;
    TL_ARRAY(listener *) viewers;
    tl_table viewer_of;

    // The report being made.
    tl_indices given;          // the slot of each fact
    TL_ARRAY(uint64_t) marked; // those again, by page
    TL_ARRAY(tl_fact) news;
    TL_ARRAY(uint64_t) gone;
};

tl_told *tl_told_create(const tl_told_options *options, tl_error *error) {
    tl_told_options given = options != NULL ? *options : (tl_told_options){0};
    tl_told *told = tl_allocate(&given.allocator, 1, sizeof *told);
    if (told == NULL) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    told->pool.allocator = given.allocator;
    told->lossy = given.lossy;
    return told;
}

void tl_told_destroy(tl_told *told) {
    if (told == NULL) {
        return;
    }
    const tl_allocator *allocator = &told->pool.allocator;
    tl_told_forget_all(told);
    tl_table_free(&told->viewer_of, allocator);
    tl_free(allocator, told->viewers.items);
    tl_free(allocator, told->given.items);
    tl_free(allocator, told->marked.items);
    tl_free(allocator, told->news.items);
    tl_free(allocator, told->gone.items);
    tl_free(allocator, told);
}

// ---- Viewers

static listener *find_viewer(const tl_told *told, uint64_t viewer) {
    uint32_t index = tl_table_get(&told->viewer_of, viewer);
    return index != TL_ABSENT ? told->viewers.items[index] : NULL;
}

// NULL when memory runs out.
static listener *add_viewer(tl_told *told, uint64_t viewer) {
    const tl_allocator *allocator = &told->pool.allocator;
    size_t index = told->viewers.count;
    listener *added = tl_allocate(allocator, 1, sizeof *added);
    if (added == NULL || !TL_RESERVE(allocator, &told->viewers, index + 1) ||
        !tl_table_set(&told->viewer_of, allocator, viewer, (uint32_t)index)) {
        tl_free(allocator, added);
        return NULL;
    }
    *added = (listener){{.pool = &told->pool}, .viewer = viewer};
    told->viewers.items[told->viewers.count++] = added;
    return added;
}

void tl_told_forget(tl_told *told, uint64_t viewer) {
    const tl_allocator *allocator = &told->pool.allocator;
    uint32_t index = tl_table_get(&told->viewer_of, viewer);
    if (index == TL_ABSENT) {
        return;
    }
    listener *forgotten = told->viewers.items[index];
    listener *last = told->viewers.items[--told->viewers.count];
    told->viewers.items[index] = last;
    (void)tl_table_set(&told->viewer_of, allocator, last->viewer, index);
    tl_table_remove(&told->viewer_of, viewer);
    tl_knowledge_free(&forgotten->knowledge);
    tl_table_free(&forgotten->slot_of, allocator);
    tl_free(allocator, forgotten->keys.items);
    tl_free(allocator, forgotten);
    tl_pool_free(&told->pool);
}

void tl_told_forget_all(tl_told *told) {
    while (told->viewers.count > 0) {
        tl_told_forget(told, told->viewers.items[0]->viewer);
    }
}

size_t tl_told_key_count(const tl_told *told, uint64_t viewer) {
    const listener *found = find_viewer(told, viewer);
    return found != NULL ? found->knowledge.held_count : 0;
}

size_t tl_told_viewer_count(const tl_told *told) {
    return told->viewers.count;
}

// ---- Keys

static uint32_t held_slot(const listener *to, uint64_t key) {
    uint32_t slot = tl_table_get(&to->slot_of, key);
    bool held = slot != TL_ABSENT &&
                (tl_page_held(tl_page_of(&to->knowledge, slot)) & tl_slot_bit(slot)) != 0;
    return held ? slot : TL_NO_SLOT;
}

// For a key that is not held. If it is only just gone, it keeps its slot.
static tl_status admit(tl_told *told, listener *to, uint64_t key, uint32_t *slot, tl_error *error) {
    const tl_allocator *allocator = &told->pool.allocator;
    *slot = tl_table_get(&to->slot_of, key);
    if (*slot != TL_ABSENT && (tl_page_of(&to->knowledge, *slot)->gone & tl_slot_bit(*slot))) {
        tl_knowledge_readmit(&to->knowledge, *slot);
        return TL_OK;
    }
    size_t pages = to->knowledge.pages.count + 1;
    if (!TL_EXTEND(allocator, &to->keys, pages * TL_PAGE_SLOTS) ||
        !TL_EXTEND(allocator, &told->marked, pages) ||
        !tl_table_reserve(&to->slot_of, allocator, (size_t)to->slot_of.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    TL_TRY(tl_knowledge_admit(&to->knowledge, 0, slot, error));
    if (tl_table_get(&to->slot_of, to->keys.items[*slot]) == *slot) {
        tl_table_remove(&to->slot_of, to->keys.items[*slot]);
    }
    to->keys.items[*slot] = key;
    (void)tl_table_set(&to->slot_of, allocator, key, *slot);
    return TL_OK;
}

// ---- Reports. While one is made, the slots of the facts that were given are marked.

static bool is_marked(const tl_told *told, uint32_t slot) {
    return (told->marked.items[slot / TL_PAGE_SLOTS] & tl_slot_bit(slot)) != 0;
}

static tl_status take_fact(tl_told *told, listener *to, const tl_fact *fact, tl_error *error) {
    if (fact->value.size > TL_TOLD_MAX_VALUE) {
        return TL_FAIL(error, TL_RANGE, "the value of key %llu is over %d bytes",
                       (unsigned long long)fact->key, TL_TOLD_MAX_VALUE);
    }
    uint32_t slot = held_slot(to, fact->key);
    bool admitted = slot == TL_NO_SLOT;
    if (admitted) {
        TL_TRY(admit(told, to, fact->key, &slot, error));
    } else if (is_marked(told, slot)) {
        return TL_FAIL(error, TL_INVALID, "key %llu is given twice", (unsigned long long)fact->key);
    }
    if (!tl_knowledge_set_value(&to->knowledge, slot, fact->value)) {
        if (admitted) {
            tl_knowledge_drop(&to->knowledge, slot);
        }
        return TL_OUT_OF_MEMORY(error);
    }
    told->marked.items[slot / TL_PAGE_SLOTS] |= tl_slot_bit(slot);
    told->given.items[told->given.count++] = slot;
    return TL_OK;
}

static tl_status take_facts(tl_told *told, uint64_t viewer, const tl_fact *facts, size_t count,
                            listener **to, tl_error *error) {
    if (count > TL_TOLD_MAX_KEYS) {
        return TL_FAIL(error, TL_FULL, "a view holds at most %d things", TL_TOLD_MAX_KEYS);
    }
    *to = find_viewer(told, viewer);
    *to = *to != NULL ? *to : add_viewer(told, viewer);
    told->marked.count = 0;
    told->given.count = 0;
    if (*to == NULL || !TL_RESERVE(&told->pool.allocator, &told->given, count) ||
        !TL_EXTEND(&told->pool.allocator, &told->marked, (*to)->knowledge.pages.count)) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        TL_TRY(take_fact(told, *to, &facts[i], error));
    }
    return TL_OK;
}

static bool reserve_report(tl_told *told, tl_knowledge *knowledge) {
    size_t news = 0;
    size_t gone = 0;
    size_t mentions = knowledge->in_flight.count;
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        news += (size_t)__builtin_popcountll(page->due & ~page->gone);
        gone += (size_t)__builtin_popcountll(page->due & page->gone);
        mentions += page->due != 0;
    }
    const tl_allocator *allocator = &told->pool.allocator;
    return TL_RESERVE(allocator, &told->news, news) && TL_RESERVE(allocator, &told->gone, gone) &&
           TL_RESERVE(allocator, &knowledge->in_flight, mentions);
}

static void list_news(tl_told *told, const listener *to, size_t number, uint64_t slots) {
    const tl_page *page = &to->knowledge.pages.items[number];
    TL_EACH_BIT (bit, page->due & slots) {
        told->news.items[told->news.count++] =
            (tl_fact){to->keys.items[number * TL_PAGE_SLOTS + bit], tl_page_value(page, bit)};
    }
}

static tl_status make_report(tl_told *told, listener *to, tl_report *report, tl_error *error) {
    tl_knowledge *knowledge = &to->knowledge;
    uint64_t number = to->last_report + 1;
    if (number > TL_TOLD_MAX_UNSETTLED) {
        tl_knowledge_settle(knowledge, number - TL_TOLD_MAX_UNSETTLED, false);
    }
    if (!reserve_report(told, knowledge)) {
        return TL_OUT_OF_MEMORY(error);
    }
    told->news.count = 0;
    told->gone.count = 0;
    for (size_t i = 0; knowledge->pages.count > 0 && i < told->given.count; i++) {
        uint32_t slot = told->given.items[i];
        list_news(told, to, slot / TL_PAGE_SLOTS, tl_slot_bit(slot));
    }
    size_t given = told->news.count;
    for (uint32_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        list_news(told, to, i, ~told->marked.items[i] & ~page->gone);
        TL_EACH_BIT (bit, page->due & page->gone) {
            told->gone.items[told->gone.count++] = to->keys.items[(size_t)i * TL_PAGE_SLOTS + bit];
        }
        if (page->due != 0) {
            (void)tl_knowledge_send(knowledge, (tl_mention){number, page->due, .page = i});
            to->last_report = number;
        }
    }
    if (told->news.count > given) {
        tl_sort(told->news.items + given, told->news.count - given, sizeof(tl_fact),
                tl_compare_keys);
    }
    tl_sort(told->gone.items, told->gone.count, sizeof(uint64_t), tl_compare_keys);
    if (!told->lossy) {
        tl_knowledge_settle(knowledge, number, true);
    }
    *report = (tl_report){to->last_report == number ? number : 0, told->news.items,
                          told->news.count, told->gone.items, told->gone.count};
    return TL_OK;
}

tl_status tl_told_diff(tl_told *told, uint64_t viewer, const tl_fact *facts, size_t count,
                       tl_report *report, tl_error *error) {
    listener *to = NULL;
    TL_TRY(take_facts(told, viewer, facts, count, &to, error));
    tl_knowledge *knowledge = &to->knowledge;
    for (uint32_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        TL_EACH_BIT (bit, tl_page_held(page) & ~told->marked.items[i]) {
            tl_knowledge_drop(knowledge, i * TL_PAGE_SLOTS + (uint32_t)bit);
        }
    }
    return make_report(told, to, report, error);
}

tl_status tl_told_update(tl_told *told, uint64_t viewer, const tl_fact *facts, size_t count,
                         const uint64_t *gone, size_t gone_count, tl_report *report,
                         tl_error *error) {
    listener *to = NULL;
    TL_TRY(take_facts(told, viewer, facts, count, &to, error));
    tl_knowledge *knowledge = &to->knowledge;
    for (size_t i = 0; i < gone_count; i++) {
        uint32_t slot = held_slot(to, gone[i]);
        if (slot == TL_NO_SLOT) {
            continue;
        }
        if (is_marked(told, slot)) {
            return TL_FAIL(error, TL_INVALID, "key %llu is given, and also gone",
                           (unsigned long long)gone[i]);
        }
        tl_knowledge_drop(knowledge, slot);
    }
    return make_report(told, to, report, error);
}

void tl_told_settle(tl_told *told, uint64_t viewer, uint64_t number, bool arrived) {
    listener *to = find_viewer(told, viewer);
    if (to != NULL && number <= to->last_report) {
        tl_knowledge_settle(&to->knowledge, number, arrived);
    }
}
