// The other servers to which a client can turn, should this one fail.
#include "sync/server.h"

void tl_fallbacks_update(tl_server *server) {
    const tl_server_options *options = &server->options;
    tl_fallbacks *known = &server->fallbacks;
    uint64_t tick = server->world->tick;
    if (options->fallbacks == NULL || server->viewers.count == 0 || tick < known->next_tick) {
        return;
    }
    known->next_tick = tick + (uint64_t)tl_server_tick_rate(server);
    const char *rest = options->fallbacks(options->context);
    tl_server_list list = {0};
    while (rest != NULL && *rest != '\0' && list.count < TL_MAX_FALLBACKS) {
        size_t size = strcspn(rest, " ");
        if (tl_is_server_url(rest, size)) {
            memcpy(list.urls[list.count++], rest, size);
        }
        rest += size + (rest[size] == ' ');
    }
    if (list.count != known->list.count ||
        memcmp(list.urls, known->list.urls, sizeof list.urls) != 0) {
        known->list = list;
        known->edition++;
    }
}

tl_status tl_post_fallbacks(tl_clerk *clerk, tl_viewer *viewer, tl_error *error) {
    const tl_fallbacks *known = &clerk->server->fallbacks;
    if (viewer->fallbacks == known->edition) {
        return TL_OK;
    }
    viewer->fallbacks = known->edition;
    tl_writer *message = tl_post_begin(clerk, TL_SAY_FALLBACKS);
    tl_write_count(message, known->list.count);
    for (uint32_t i = 0; i < known->list.count; i++) {
        tl_write_text(message, known->list.urls[i]);
    }
    return tl_post_written(clerk->server, viewer, message, error);
}
