#include "cluster/charter.h"

#define KEY "game"

tl_status tl_charter_get(tl_broker *broker, tl_charter *charter, uint64_t *revision,
                         tl_error *error) {
    tl_stored stored;
    TL_TRY(tl_broker_get_last(broker, TL_DIRECTORY, KEY, &stored, error));
    bool is_sound = tl_charter_read(stored.body, charter);
    *revision = stored.sequence;
    tl_stored_free(&stored);
    if (charter->format > TL_CLUSTER_FORMAT) {
        return TL_FAIL(error, TL_REFUSED, "the cluster has format %d, which needs a newer tellus",
                       charter->format);
    }
    return is_sound ? TL_OK
                    : TL_FAIL(error, TL_MALFORMED, "the directory's key " KEY " makes no sense");
}

tl_status tl_charter_swap(tl_broker *broker, const tl_charter *charter, uint64_t *revision,
                          tl_error *error) {
    tl_value_text value;
    TL_TRY(tl_charter_write(charter, &value, error));
    return tl_broker_swap(broker, TL_DIRECTORY, KEY, tl_value_bytes(&value), revision, error);
}
