#include "cluster/workroom.h"

#include "base/error.h"
#include "host/scrap.h"
#include "store/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static tl_status cannot_make(const char *path, tl_error *error) {
    return TL_FAIL(error, TL_REFUSED, "cannot make %s: %s", path, strerror(errno));
}

static tl_status guard(tl_workroom *self, const char *folder, tl_error *error) {
    if (tl_archive_check_vacant(folder, error) == TL_REFUSED) {
        return TL_FAIL(error, TL_REFUSED,
                       "%s holds a world, which a cluster would not use: move it in with tellus "
                       "import, and name another folder for working copies",
                       folder);
    }
    (void)mkdir(folder, 0700);
    self->guard = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->guard < 0) {
        return cannot_make(folder, error);
    }
    if (flock(self->guard, LOCK_EX | LOCK_NB) != 0) {
        close(self->guard);
        return TL_FAIL(error, TL_REFUSED, "%s is in use by another server", folder);
    }
    return TL_OK;
}

tl_status tl_workroom_open(tl_workroom *workroom, const char *folder, tl_error *error) {
    tl_workroom made = {.guard = -1};
    const char *temporary = getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp";
    if ((size_t)snprintf(made.path, sizeof made.path, "%s/%s", folder != NULL ? folder : temporary,
                         folder != NULL ? "working-copies" : "tellus-XXXXXX") >= sizeof made.path) {
        return TL_FAIL(error, TL_RANGE, "the path of the folder for working copies is too long");
    }
    if (folder != NULL) {
        TL_TRY(guard(&made, folder, error));
        tl_scrap_folder(made.path);
    }
    if (folder != NULL ? mkdir(made.path, 0700) != 0 : mkdtemp(made.path) == NULL) {
        tl_status status = cannot_make(made.path, error);
        if (made.guard >= 0) {
            close(made.guard);
        }
        return status;
    }
    *workroom = made;
    return TL_OK;
}

void tl_workroom_close(tl_workroom *workroom) {
    if (workroom->path[0] == '\0') {
        return;
    }
    tl_scrap_folder(workroom->path);
    if (workroom->guard >= 0) {
        close(workroom->guard);
    }
}

void tl_workroom_name(const tl_workroom *workroom, const tl_scene_card *card,
                      char folder[PATH_MAX]) {
    snprintf(folder, PATH_MAX, "%s/%s.%" PRIu64, workroom->path, card->scene.name, card->fence);
}
