// The steps of a round that only ask for memory, each for what the step after it will read. They
// change no outcome. A viewer whose frames are echoes reads little of the world, and asks for
// little.
#include "sync/server.h"

void tl_fetch_state(const tl_world *world, const tl_viewer *viewer) {
    const tl_knowledge *knowledge = &viewer->knowledge;
    if (!tl_is_coasting(&viewer->coast)) {
        tl_prefetch(knowledge->pages.items, knowledge->pages.count * sizeof(tl_page));
    }
    tl_prefetch(knowledge->in_flight.items, knowledge->in_flight.count * sizeof(tl_mention));
    tl_prefetch(viewer->gaze.watches.items, viewer->gaze.watches.count * sizeof(tl_watch));
    tl_prefetch(viewer->flight.unanswered.items, sizeof(tl_sent));
    tl_prefetch(viewer->leavers.items, viewer->leavers.count * sizeof(tl_leaver));
    if (viewer->member < world->members.count) {
        tl_prefetch(&world->members.items[viewer->member], offsetof(tl_member, name));
    }
    if (viewer->avatar_record < world->records.count) {
        tl_prefetch(&world->records.items[viewer->avatar_record], offsetof(tl_record, seat));
    }
}

tl_status tl_fetch_chunks(tl_turn *turn, tl_error *error) {
    (void)error;
    const tl_server *server = turn->clerk->server;
    const tl_gaze *gaze = &turn->viewer->gaze;
    const tl_chunk *chunks = server->world->grid.chunks.items;
    uint32_t *fetched = turn->clerk->fetched;
    for (size_t i = 0; !turn->viewer->echoed && i < gaze->watches.count; i++) {
        uint32_t chunk = gaze->watches.items[i].chunk;
        if (fetched[chunk % TL_FETCHED_CHUNKS] != chunk) {
            fetched[chunk % TL_FETCHED_CHUNKS] = chunk;
            tl_prefetch(&chunks[chunk], offsetof(tl_chunk, high));
            tl_prefetch_line(&server->history.chunk_news.items[chunk]);
        }
    }
    return TL_OK;
}

tl_status tl_fetch_slots(tl_turn *turn, tl_error *error) {
    (void)error;
    const tl_history *history = &turn->clerk->server->history;
    tl_knowledge *knowledge = &turn->viewer->knowledge;
    for (size_t i = 0; i < turn->departures.count; i++) {
        const tl_departure *departure = &turn->departures.items[i];
        if (departure->id == 0) {
            tl_prefetch_line(&history->shown.items[*tl_tag_of(knowledge, departure->slot)].id);
        }
    }
    if (turn->viewer->echoed) {
        return TL_OK;
    }
    for (size_t i = 0; i < turn->arrivals.count; i++) {
        uint32_t record = turn->arrivals.items[i].record;
        tl_prefetch(history->shown.items[record].public_row.cells, 1);
        tl_prefetch(tl_history_mover(history, record), sizeof(tl_motion));
    }
    uint32_t slot = turn->arrivals.count > 0 ? tl_knowledge_next_free(knowledge) : TL_NO_SLOT;
    if (slot != TL_NO_SLOT) {
        tl_prefetch_line(tl_tag_of(knowledge, slot));
        tl_prefetch_line(&tl_page_of(knowledge, slot)->slots->at[slot % TL_PAGE_SLOTS]);
    }
    bool digest_due = history->tick >= turn->viewer->next_digest;
    for (size_t i = 0; i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        if (digest_due || page->moving != 0) {
            tl_prefetch(page->slots->tag, sizeof page->slots->tag);
        }
    }
    return TL_OK;
}

tl_status tl_fetch_news(tl_turn *turn, tl_error *error) {
    (void)error;
    const tl_history *history = &turn->clerk->server->history;
    const tl_knowledge *knowledge = &turn->viewer->knowledge;
    uint32_t stamp = tl_viewer_stamp(turn->viewer, history->tick);
    bool digest_due = history->tick >= turn->viewer->next_digest;
    for (size_t i = 0; !turn->viewer->echoed && i < knowledge->pages.count; i++) {
        const tl_page *page = &knowledge->pages.items[i];
        const uint32_t *records = page->slots->tag;
        const tl_brief *briefs = tl_history_briefs(history, stamp - page->stamp);
        TL_EACH_BIT (bit, briefs != NULL ? page->moving : 0) {
            tl_prefetch_line(&briefs[records[bit]]);
        }

        // Those that have no bulletin to go by.
        uint64_t slow = page->known + 1 == stamp ? page->behind : ~page->roster | page->behind;
        TL_EACH_BIT (bit, page->due & (slow | page->owned) & ~page->gone) {
            tl_prefetch(&history->shown.items[records[bit]], sizeof(tl_shown));
            tl_prefetch_line(&history->mover_of.items[records[bit]]);
        }
        TL_EACH_BIT (bit, digest_due ? tl_page_held(page) : 0) {
            tl_prefetch_line(&history->digests.items[records[bit]]);
        }
    }
    return TL_OK;
}
