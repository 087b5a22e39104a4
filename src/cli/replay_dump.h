// A whole world as JSON, with a line for each thing in it.
#ifndef TL_CLI_REPLAY_DUMP_H
#define TL_CLI_REPLAY_DUMP_H

#include <stdio.h>
#include <tellus/world.h>

// Writes members of an object, each followed by a comma. The caller opens and closes it.
tl_status tl_dump_world(FILE *out, const tl_world *world, tl_error *error);

#endif
