#include "host/scrap.h"

#include <ftw.h>
#include <stdio.h>

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place) {
    (void)facts;
    (void)type;
    (void)place;
    (void)remove(path);
    return 0;
}

void tl_scrap_folder(const char *folder) {
    (void)nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
