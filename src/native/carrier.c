#include "native/carrier.h"

#include "base/error.h"

tl_status tl_detour_open(tl_detour *detour, const tl_conditions *conditions, uint64_t seed,
                         tl_error *error) {
    detour->up = tl_netsim_create(seed, NULL, error);
    detour->down = tl_netsim_create(~seed, NULL, error);
    if (detour->up == NULL || detour->down == NULL) {
        return TL_NO_MEMORY;
    }
    TL_TRY(tl_netsim_set(detour->up, conditions, error));
    return tl_netsim_set(detour->down, conditions, error);
}

void tl_detour_close(tl_detour *detour) {
    tl_netsim_destroy(detour->up);
    tl_netsim_destroy(detour->down);
    *detour = (tl_detour){0};
}
