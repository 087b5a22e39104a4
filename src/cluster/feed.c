#include "cluster/feed.h"

static void advance(tl_feed *self, uint64_t sequence) {
    uint64_t cursor = atomic_load(&self->cursor);
    while (cursor < sequence && !atomic_compare_exchange_weak(&self->cursor, &cursor, sequence)) {
    }
}

static void on_stored(void *context, const tl_stored *message) {
    tl_feed *self = context;
    uint64_t before = self->pattern[0] == '>' ? message->sequence - 1 : message->previous;
    self->hear(self->context, message);
    if (before <= atomic_load(&self->cursor)) {
        advance(self, message->sequence);
    } else {
        atomic_store(&self->has_gap, true);
    }
}

tl_status tl_feed_listen(tl_feed *feed, tl_error *error) {
    return tl_broker_listen(feed->broker, feed->stream, feed->pattern, on_stored, feed, error);
}

tl_status tl_feed_catch_up(tl_feed *feed, tl_error *error) {
    atomic_store(&feed->has_gap, false);
    for (;;) {
        tl_stored next;
        tl_status status = tl_broker_get_next(feed->broker, feed->stream, feed->pattern,
                                              atomic_load(&feed->cursor), &next, error);
        if (status != TL_OK) {
            return status == TL_NOT_FOUND ? TL_OK : status;
        }
        feed->hear(feed->context, &next);
        advance(feed, next.sequence);
        tl_stored_free(&next);
    }
}

bool tl_feed_may_be_behind(tl_feed *feed) {
    return tl_broker_may_have_next(feed->broker, feed->stream, feed->pattern,
                                   atomic_load(&feed->cursor));
}
