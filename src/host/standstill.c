#include "host/standstill.h"

#include "base/error.h"
#include "store/archive_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <uv.h>

enum {
    PATIENCE_MILLISECONDS = 30000
};

static tl_status open_lock(tl_standstill *self, bool may_make, tl_error *error) {
    if (self->is_open) {
        return TL_OK;
    }
    char path[PATH_MAX + sizeof "/scenes"];
    snprintf(path, sizeof path, "%s/scenes", self->folder);
    tl_world_folder scenes;
    tl_status status =
        (may_make ? tl_world_folder_make : tl_world_folder_open)(&scenes, path, error);
    if (status == TL_OK) {
        self->file = fcntl(scenes.file, F_DUPFD_CLOEXEC, 0);
        self->is_open = self->file >= 0;
        status = self->is_open ? TL_OK : tl_world_folder_fail(&scenes, "open", "", errno, error);
        scenes.made = false; // so that it stays
    }
    tl_world_folder_close(&scenes);
    return status;
}

static tl_status try_lock(const tl_standstill *self, int manner, tl_error *error) {
    if (flock(self->file, manner | LOCK_NB) == 0) {
        return TL_OK;
    }
    return errno == EWOULDBLOCK
               ? TL_FAIL(error, TL_STALE, "%s has %s/scenes locked",
                         manner == LOCK_SH ? "a backup" : "a paused server, or another backup,",
                         self->folder)
               : TL_FAIL(error, TL_SYSTEM, "cannot lock %s/scenes: %s", self->folder,
                         strerror(errno));
}

tl_status tl_standstill_forbid(tl_standstill *standstill, tl_error *error) {
    if (standstill->folder == NULL) {
        return TL_OK;
    }
    TL_TRY(open_lock(standstill, true, error));
    return try_lock(standstill, LOCK_SH, error);
}

tl_status tl_standstill_impose(tl_standstill *standstill, tl_error *error) {
    TL_TRY(open_lock(standstill, false, error));
    tl_status status = try_lock(standstill, LOCK_EX, error);
    for (int waited = 0; status == TL_STALE && waited < PATIENCE_MILLISECONDS; waited++) {
        uv_sleep(1);
        status = try_lock(standstill, LOCK_EX, error);
    }
    return status;
}

void tl_standstill_release(tl_standstill *standstill) {
    if (standstill->is_open) {
        (void)flock(standstill->file, LOCK_UN);
    }
}

void tl_standstill_close(tl_standstill *standstill) {
    if (standstill->is_open) {
        close(standstill->file);
        standstill->is_open = false;
    }
}
