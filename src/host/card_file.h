// The file of a local registry: an SQLite database of cards. Each write is synced.
#ifndef TL_HOST_CARD_FILE_H
#define TL_HOST_CARD_FILE_H

#include "host/registry.h"

#define TL_CARD_FILE "registry.db"

// Set the path, and leave the rest zero. The first write makes the file.
typedef struct tl_card_file {
    char path[PATH_MAX];
    struct sqlite3 *database;
} tl_card_file;

void tl_card_file_close(tl_card_file *file);

// TL_NOT_FOUND: there is no file.
tl_status tl_card_file_read(tl_card_file *file, uint64_t *spent_serial,
                            tl_status (*take)(void *context, const tl_scene_card *card,
                                              tl_error *error),
                            void *context, tl_error *error);

tl_status tl_card_file_put(tl_card_file *file, const tl_scene_card *card, tl_error *error);

// Takes a card out, if a name is given, and notes the spent serial: both or neither.
tl_status tl_card_file_strike(tl_card_file *file, const char *name, uint64_t spent_serial,
                              tl_error *error);

#endif
