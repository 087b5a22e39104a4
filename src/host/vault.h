// A vault keeps one scene's world away from the machine that runs it, whose folder is then only a
// working copy. It is the scribe that writes to it.
//
// A vault that is out of reach is waited for. A failure is final: another server has taken the
// scene, or the wait was cut short.
#ifndef TL_HOST_VAULT_H
#define TL_HOST_VAULT_H

#include "store/archive.h"

typedef struct tl_vault tl_vault;

// An implementation begins with this.
struct tl_vault {
    // Comes first. If the vault holds no world, it takes all of this one, or none.
    tl_status (*begin)(tl_vault *self, tl_archive *archive, tl_error *error);

    // These are as an archive's, and what they have written outlives this machine. A snapshot's
    // last step also gives up what is past the retention.
    tl_status (*add_script)(tl_vault *self, tl_bytes script, tl_error *error);
    tl_status (*append)(tl_vault *self, const tl_stretch *stretches, size_t count, tl_error *error);
    tl_status (*add_snapshot)(tl_vault *self, const tl_packed_snapshot *packed,
                              tl_retention retention, bool *done, tl_error *error);

    // Takes one short step of deleting that, and says whether it is done. It does not wait.
    bool (*prune)(tl_vault *self);

    // For any thread. From now on, it is waited for only if it has not been out of reach for long.
    void (*hurry)(tl_vault *self);
};

#endif
