// The rota: a pool of threads that gives each of many jobs a turn when it is due, earliest first. A
// job has one turn at a time, on any thread. Times are on the clock of uv_hrtime.
#ifndef TL_HOST_ROTA_H
#define TL_HOST_ROTA_H

#include <tellus/base.h>

#define TL_NEVER UINT64_MAX

enum {
    TL_MAX_ROTA_THREADS = 256
};

typedef struct tl_rota tl_rota;

// The caller fills in the first two members, zeroes the rest, and keeps it in place.
typedef struct tl_job {
    uint64_t (*turn)(void *context); // returns when the next is due
    void *context;

    uint64_t due;
    size_t place;
    bool running;
} tl_job;

// It begins with one thread.
tl_rota *tl_rota_create(tl_error *error);

// Waits for the turns that are under way, and gives no more. It may be NULL.
void tl_rota_destroy(tl_rota *rota);

// Makes room for one more job. False when memory runs out.
bool tl_rota_reserve(tl_rota *rota);

// Its first turn is due at once. Until then, ringing it does nothing.
void tl_rota_add(tl_rota *rota, tl_job *job);

// Waits for its turn to end, if it is having one.
void tl_rota_remove(tl_rota *rota, tl_job *job);

// From any thread: gives it a turn that begins after this call, as soon as may be.
void tl_rota_ring(tl_rota *rota, tl_job *job);

// Call often, from the thread that made it. While jobs wait, it adds threads until `cores` of them
// are not held up in a long turn. So a job that is stuck costs the others no thread.
void tl_rota_staff(tl_rota *rota, int cores);

int tl_rota_threads(const tl_rota *rota);

#endif
