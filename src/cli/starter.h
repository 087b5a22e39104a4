// The files of games/starter, which cmake/starter.cmake builds into the program.
#ifndef TL_CLI_STARTER_H
#define TL_CLI_STARTER_H

#include <tellus/base.h>

typedef struct tl_starter_file {
    const char *name; // within the game's folder, and at most one folder down
    tl_bytes content;
} tl_starter_file;

extern const tl_starter_file tl_starter_files[];
extern const size_t tl_starter_file_count;

#endif
