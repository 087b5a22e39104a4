// A world's folder, as the operating system sees it: its files, its locks and its mark.
#ifndef TL_STORE_ARCHIVE_FOLDER_H
#define TL_STORE_ARCHIVE_FOLDER_H

#include <tellus/base.h>

#define TL_DATABASE_FILE "world.db"
#define TL_LOG_FILE "world.db-wal"
#define TL_DRAFT_FILE "world.db.new"
#define TL_MARK_FILE "world.synced"

typedef struct tl_world_folder {
    char *path;     // absolute; NULL until it is open
    char name[100]; // the end of the path as it was given, for messages
    int file;
    int mark;  // open only to a writer
    int guard; // likewise: the database, for a lock
    bool made; // by this, so that it is removed on closing if it is still empty
} tl_world_folder;

// What lies in a folder at one moment.
typedef struct tl_survey {
    bool has_log;
    bool has_writer;
    uint64_t synced; // the position that the mark vouches for, or 0
    uint64_t stamp;  // changes when the database or its log does
} tl_survey;

// The folder must be closed even if these fail.
tl_status tl_world_folder_open(tl_world_folder *folder, const char *path, tl_error *error);
tl_status tl_world_folder_make(tl_world_folder *folder, const char *path, tl_error *error);
void tl_world_folder_close(tl_world_folder *folder);

// Refuses a folder that is claimed already, or that cannot be written to.
tl_status tl_world_folder_claim(tl_world_folder *folder, tl_error *error);

// TL_NOT_FOUND if there is no trace of a world.
tl_status tl_world_folder_survey(const tl_world_folder *folder, tl_survey *survey, tl_error *error);

// Refuses a folder that has files of some other purpose.
tl_status tl_world_folder_check_bare(const tl_world_folder *folder, tl_error *error);

// Fails if the database or its log has been deleted under a writer, which would not notice.
tl_status tl_world_folder_check_files(const tl_world_folder *folder, tl_error *error);

// Records that the journal is on the disk up to a position. From the first call until the folder
// is let go, surveys find a writer, and no other user of SQLite can fold in the log and delete it.
tl_status tl_world_folder_mark(tl_world_folder *folder, uint64_t synced, tl_error *error);
void tl_world_folder_let_go(tl_world_folder *folder);

// A new database is written as a draft, which becomes the world in one step or is discarded.
tl_status tl_world_folder_begin_draft(const tl_world_folder *folder, tl_error *error);
tl_status tl_world_folder_publish_draft(const tl_world_folder *folder, tl_error *error);
void tl_world_folder_discard_draft(const tl_world_folder *folder);

tl_status tl_world_folder_copy_key(const tl_world_folder *from, const tl_world_folder *to,
                                   tl_error *error);

// Reports an errno, as "cannot <verb> <folder>/<file>: <cause>". The file may be "".
tl_status tl_world_folder_fail(const tl_world_folder *folder, const char *verb, const char *file,
                               int cause, tl_error *error);

#endif
