// The files of games that cmake/embedded.cmake builds into the program.
#ifndef TL_CLI_EMBEDDED_H
#define TL_CLI_EMBEDDED_H

#include <tellus/base.h>

typedef struct tl_embedded_file {
    const char *name; // within the game's folder, and at most one folder down
    tl_bytes content;
} tl_embedded_file;

extern const tl_embedded_file tl_starter_files[];
extern const size_t tl_starter_file_count;

extern const tl_embedded_file tl_foundry_files[];
extern const size_t tl_foundry_file_count;

extern const tl_embedded_file tl_match_files[];
extern const size_t tl_match_file_count;

#endif
