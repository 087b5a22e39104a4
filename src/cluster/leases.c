#include "cluster/leases.h"

#include "base/numbers.h"
#include "cluster/ledger.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum {
    ATTEMPTS = 16 // at a key for which others are racing
};

static bool is_main(const char *name) {
    return strcmp(name, TL_MAIN_SCENE) == 0;
}

static tl_status contested(const char *name, tl_error *error) {
    return TL_FAIL(error, TL_SYSTEM, "other servers keep changing the scene %s", name);
}

// ---- Closing

// The number is read afresh, for if the copy had missed its being taken it would never be free.
static tl_status free_number(tl_gazetteer *gazetteer, const tl_scene_info *scene, tl_error *error) {
    uint16_t number =
        scene->number != 0 ? scene->number : tl_gazetteer_find_number(gazetteer, scene->uid);
    if (number == 0) {
        return TL_OK;
    }
    TL_TRY(tl_gazetteer_read_number(gazetteer, number, error));
    tl_number_deed deed = tl_gazetteer_number(gazetteer, number);
    if (deed.owner != scene->uid) {
        return TL_OK;
    }
    deed.owner = 0;
    deed.serial = TL_MAX(deed.serial, scene->serial);
    tl_status status = tl_gazetteer_write_number(gazetteer, number, &deed, error);
    return status == TL_STALE ? TL_OK : status; // another has buried it too
}

tl_status tl_lease_bury(tl_gazetteer *gazetteer, const tl_deed *deed, tl_error *error) {
    for (tl_ledger_part part = 0; part < TL_LEDGER_PARTS; part++) {
        TL_TRY(tl_broker_delete_key(gazetteer->broker, TL_WORLDS,
                                    tl_ledger_key_of(deed->scene.uid, part).text, error));
    }
    TL_TRY(free_number(gazetteer, &deed->scene, error));
    return tl_gazetteer_erase(gazetteer, deed, error);
}

tl_status tl_lease_amend(tl_gazetteer *gazetteer, const tl_scene_info *scene, uint64_t fence,
                         const tl_parting *parting, tl_error *error) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        tl_deed deed;
        if (!tl_gazetteer_find(gazetteer, scene->name, &deed) || deed.scene.uid != scene->uid ||
            deed.fence != fence || deed.holder == 0) {
            return TL_OK;
        }
        if (deed.scene.closed) {
            return tl_lease_bury(gazetteer, &deed, error);
        }
        deed.scene.serial = TL_MAX(deed.scene.serial, scene->serial);
        deed.scene.players = scene->players;
        deed.scene.capacity = scene->capacity;
        deed.scene.is_public = scene->is_public;
        if (parting != NULL) {
            deed.scene.closed = *parting == TL_PARTING_CLOSED && !is_main(scene->name);
            deed.awake = *parting == TL_PARTING_AWAKE || is_main(scene->name);
            deed.holder = deed.scene.closed ? deed.holder : 0;
            deed.scene.players = deed.awake ? deed.scene.players : 0;
        }
        tl_status status = tl_gazetteer_write(gazetteer, &deed, error);
        if (status != TL_STALE) {
            return status == TL_OK && deed.scene.closed ? tl_lease_bury(gazetteer, &deed, error)
                                                        : status;
        }
    }
    return contested(scene->name, error);
}

// ---- Taking

// An earlier holder may have got as far as to take one.
static tl_status take_number(tl_gazetteer *gazetteer, tl_deed *deed, tl_error *error) {
    uint16_t number = deed->fence > 1 ? tl_gazetteer_find_number(gazetteer, deed->scene.uid) : 0;
    tl_number_deed taken = tl_gazetteer_number(gazetteer, number);
    for (int attempt = 0; number == 0; attempt++) {
        number = tl_gazetteer_find_number(gazetteer, 0);
        if (number == 0) {
            TL_TRY(tl_lease_amend(gazetteer, &deed->scene, deed->fence,
                                  &(tl_parting){TL_PARTING_CLOSED}, error));
            return TL_FAIL(error, TL_FULL, "there are %d scenes already", UINT16_MAX + 1);
        }
        taken = tl_gazetteer_number(gazetteer, number);
        bool is_free = taken.owner == 0;
        taken.owner = deed->scene.uid;
        tl_status status =
            is_free ? tl_gazetteer_write_number(gazetteer, number, &taken, error) : TL_STALE;
        if (status == TL_STALE && attempt == ATTEMPTS) {
            return contested(deed->scene.name, error);
        }
        TL_TRY(status == TL_STALE ? TL_OK : status);
        number = status == TL_OK ? number : 0;
    }
    deed->scene.number = number;
    deed->scene.serial = TL_MAX(taken.serial, gazetteer->spent_serial);
    return tl_gazetteer_write(gazetteer, deed, error);
}

static tl_deed draft(tl_scene_claim claim) {
    tl_deed deed = {0};
    snprintf(deed.scene.name, sizeof deed.scene.name, "%s", claim.name);
    snprintf(deed.scene.type, sizeof deed.scene.type, "%s",
             is_main(claim.name) ? TL_MAIN_SCENE : claim.type);
    while (deed.scene.uid == 0 && !is_main(claim.name)) {
        randombytes_buf(&deed.scene.uid, sizeof deed.scene.uid);
    }
    return deed;
}

// Gives the deed as it is, or a draft. Only the leader is believed that there is no such scene.
static tl_status look_up(tl_gazetteer *gazetteer, tl_scene_claim claim, bool may_guess,
                         tl_deed *deed, tl_error *error) {
    bool may_enter = claim.type != NULL || is_main(claim.name);
    bool is_known = tl_gazetteer_find(gazetteer, claim.name, deed);
    if (is_known && !deed->scene.closed) {
        return TL_OK;
    }
    tl_status status = !is_known && may_enter && may_guess
                           ? TL_NOT_FOUND
                           : tl_gazetteer_read(gazetteer, claim.name, deed, error);
    if (status == TL_OK && deed->scene.closed) {
        TL_TRY(may_enter ? tl_lease_bury(gazetteer, deed, error) : TL_OK);
        status = TL_FAIL(error, TL_NOT_FOUND, "there is no scene named %s", claim.name);
    }
    if (status == TL_NOT_FOUND && may_enter) {
        *deed = draft(claim);
        return TL_OK;
    }
    return status;
}

// To load it before the parcel that founds it has come would be to find it vacant, and close it.
static bool awaits_founding(const tl_deed *deed) {
    return deed->fence == 0 && deed->holder != 0 && tl_deed_lacks_number(deed) &&
           uv_hrtime() < deed->seen_at + TL_HEIR_GRACE;
}

// A server that is named for a scene raises the fence itself, when it claims it.
tl_status tl_lease_take(tl_gazetteer *gazetteer, tl_roster *roster, tl_scene_claim claim,
                        tl_deed *deed, tl_error *error) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        TL_TRY(look_up(gazetteer, claim, attempt == 0 && !claim.is_full, deed, error));
        bool is_ours = deed->holder == roster->id;
        if (!is_ours && deed->holder != 0 &&
            tl_roster_look_up(roster, deed->holder, NULL) < TL_GONE) {
            return TL_FAIL(error, TL_STALE, "another server has the scene %s", claim.name);
        }
        if (claim.type == NULL && awaits_founding(deed)) {
            return TL_FAIL(error, TL_SYSTEM, "the scene %s is being made", claim.name);
        }
        bool is_draft = deed->holder == 0 && tl_deed_lacks_number(deed);
        deed->holder =
            claim.may_delegate && !is_ours ? tl_roster_choose(roster, claim.is_full) : roster->id;
        is_ours = deed->holder == roster->id;
        if (is_ours && is_draft && claim.is_full) {
            return TL_FAIL(error, TL_NOT_FOUND, "there is no scene named %s", claim.name);
        }
        deed->fence += is_ours || deed->fence > 0; // so that what its last holder writes is refused
        deed->awake = true;
        tl_status status = tl_gazetteer_write(gazetteer, deed, error);
        if (status == TL_OK && is_ours && tl_deed_lacks_number(deed)) {
            status = take_number(gazetteer, deed, error);
        }
        if (status != TL_STALE && (status != TL_OK || is_ours)) {
            return status;
        }
    }
    return contested(claim.name, error);
}
