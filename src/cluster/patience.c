#include "cluster/patience.h"

#include "base/numbers.h"

#include <uv.h>

enum {
    PAUSE = 100 // milliseconds
};

bool tl_try_again(tl_patience *patience, tl_status status) {
    if (status == TL_SYSTEM) {
        uint64_t now = uv_hrtime();
        patience->since = patience->since != 0 ? patience->since : now;
        uint64_t outage = tl_broker_outage(patience->broker, TL_WORLDS);
        if (TL_MAX(now - patience->since, outage) < atomic_load(&patience->limit)) {
            uv_sleep(PAUSE);
            return true;
        }
    }
    patience->since = 0;
    return false;
}
