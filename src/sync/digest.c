// The digest of all that a viewer should hold. See link/frame.h.
#include "sync/server.h"

static uint64_t personal_digest(const tl_server *server, const tl_page *page, uint64_t bit) {
    uint32_t record = page->slots->tag[bit];
    const tl_part *part = tl_history_part(&server->history, record, TL_TRACK_PRIVATE);
    const tl_cell *row = tl_history_extras(&server->history, record)->private_row.cells;
    bool owned = (page->owned & TL_BIT(bit)) != 0;
    uint64_t private_hash = owned ? tl_row_hash(part, row) : 0;
    return tl_digest_personal(owned, private_hash, tl_page_value(page, bit));
}

// As if nothing on it were the viewer's own, which others with the same page can then use.
static uint64_t public_digest(tl_clerk *clerk, const tl_page *page, uint32_t number) {
    const tl_history *history = &clerk->server->history;
    tl_page_digest *last = &clerk->digests[number % TL_COUNT_OF(clerk->digests)];
    if (last->cast == page->cast && last->tick == history->tick && last->page == number) {
        return last->sum;
    }
    const uint32_t *records = page->slots->tag;
    const uint32_t *digests = history->digests.items;
    uint64_t sum = 0;
    TL_EACH_BIT (bit, tl_page_held(page)) {
        sum += tl_digest_slot(number * TL_PAGE_SLOTS + (uint32_t)bit, digests[records[bit]], 0);
    }
    *last = (tl_page_digest){page->cast, history->tick, number, sum};
    return sum;
}

uint64_t tl_viewer_digest(tl_clerk *clerk, const tl_viewer *viewer) {
    const tl_server *server = clerk->server;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < viewer->knowledge.pages.count; i++) {
        const tl_page *page = &viewer->knowledge.pages.items[i];
        sum += public_digest(clerk, page, i);
        TL_EACH_BIT (bit, page->owned | page->refers) {
            uint32_t slot = i * TL_PAGE_SLOTS + (uint32_t)bit;
            uint32_t digest = server->history.digests.items[page->slots->tag[bit]];
            sum += tl_digest_slot(slot, digest, personal_digest(server, page, bit)) -
                   tl_digest_slot(slot, digest, 0);
        }
    }
    return sum;
}
