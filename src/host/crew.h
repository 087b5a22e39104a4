// Threads that wait to share a server's tick.
#ifndef TL_HOST_CREW_H
#define TL_HOST_CREW_H

#include <tellus/server.h>

typedef struct tl_crew tl_crew;

// `count` is 1 to TL_MAX_WORKERS, and includes the thread that ticks: so one starts no thread.
tl_crew *tl_crew_create(int count, tl_error *error);
void tl_crew_destroy(tl_crew *crew);

// For the options of a server, which the crew must outlive. It serves one caller at a time.
tl_workers tl_crew_workers(tl_crew *crew);

int tl_count_cores(void); // that this process may use

#endif
