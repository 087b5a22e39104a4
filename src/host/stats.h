// Where a server's bytes go, as a line for the log.
#ifndef TL_HOST_STATS_H
#define TL_HOST_STATS_H

#include "host/log.h"

#include <tellus/server.h>

void tl_stats_log(tl_log *log, const tl_server *server, const tl_world *world, size_t players);

#endif
