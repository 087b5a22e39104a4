// tellus replay --game: other scripts beside the recorded ones, up to the first difference.
#ifndef TL_CLI_REPLAY_COMPARE_H
#define TL_CLI_REPLAY_COMPARE_H

#include "cli/replay_pass.h"

// Opens and runs the pass, and prints all that there is to say. A difference is a failure.
tl_status tl_replay_compare(tl_pass *pass, tl_pass_options options, const char *game,
                            tl_error *error);

#endif
