#include "sync/survey.h"

#include "sync/server.h"

bool tl_survey_player(const tl_server *server, tl_player player, tl_session_survey *survey) {
    const tl_viewer *viewer = tl_server_viewer_of(server, player);
    if (viewer == NULL) {
        return false;
    }
    *survey = (tl_session_survey){
        .connection = viewer->suspended ? 0 : viewer->id,
        .reliable = viewer->options.reliable,
        .short_of_budget = viewer->ticks_short > 0,
        .budget = viewer->budget.rate,
        .in_view = viewer->knowledge.held_count,
        .mismatches = viewer->mismatches,
        .has_eye = viewer->has_eye,
        .eye = viewer->eye,
        .radius = viewer->radius,
    };
    return true;
}

// A migration since the last tick may have removed some.
void tl_survey_view(const tl_server *server, tl_player player,
                    void (*visit)(void *context, const tl_record *record), void *context) {
    const tl_viewer *viewer = tl_server_viewer_of(server, player);
    const tl_world *world = server->world;
    for (size_t i = 0; viewer != NULL && i < viewer->knowledge.pages.count; i++) {
        const tl_page *page = &viewer->knowledge.pages.items[i];
        TL_EACH_BIT (bit, tl_page_held(page)) {
            uint32_t index = page->slots->tag[bit];
            if (index < world->records.count && world->records.items[index].id != 0) {
                visit(context, &world->records.items[index]);
            }
        }
    }
}

bool tl_survey_acknowledged(const tl_server *server, tl_connection connection, tl_fates *fates) {
    const tl_viewer *viewer = tl_server_viewer(server, connection);
    const tl_sent *newest = viewer != NULL ? tl_flight_just_acknowledged(&viewer->flight) : NULL;
    if (newest != NULL) {
        *fates = (tl_fates){newest->tick, viewer->flight.arrived, viewer->flight.lost};
    }
    return newest != NULL;
}

uint64_t tl_survey_mismatches(const tl_server *server) {
    return server->mismatches;
}
