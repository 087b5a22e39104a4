#include "host/crew.h"

#include "base/error.h"
#include "base/memory.h"

#include <uv.h>

typedef struct hand {
    tl_crew *crew;
    uv_thread_t thread;
    uv_sem_t called;
} hand;

// The semaphores order all else: a task is set before its hands are called.
struct tl_crew {
    tl_task *task; // NULL sends them home
    void *job;
    uv_sem_t finished;
    int count;
    hand hands[TL_MAX_WORKERS]; // the first is the caller, and is not used
};

static void serve(void *argument) {
    hand *self = argument;
    tl_crew *crew = self->crew;
    for (uv_sem_wait(&self->called); crew->task != NULL; uv_sem_wait(&self->called)) {
        crew->task(crew->job, (int)(self - crew->hands));
        uv_sem_post(&crew->finished);
    }
}

static void call(tl_crew *crew, tl_task *task, void *job) {
    crew->task = task;
    crew->job = job;
    for (int i = 1; i < crew->count; i++) {
        uv_sem_post(&crew->hands[i].called);
    }
}

static void run(void *context, tl_task *task, void *job) {
    tl_crew *crew = context;
    call(crew, task, job);
    task(job, 0);
    for (int i = 1; i < crew->count; i++) {
        uv_sem_wait(&crew->finished);
    }
}

// Returns libuv's status.
static int hire(tl_crew *crew) {
    hand *hired = &crew->hands[crew->count];
    hired->crew = crew;
    int status = uv_sem_init(&hired->called, 0);
    if (status != 0) {
        return status;
    }
    status = uv_thread_create(&hired->thread, serve, hired);
    if (status != 0) {
        uv_sem_destroy(&hired->called);
        return status;
    }
    crew->count++;
    return 0;
}

tl_crew *tl_crew_create(int count, tl_error *error) {
    if (count < 1 || count > TL_MAX_WORKERS) {
        tl_error_set(error, TL_RANGE, "a server has 1 to %d threads, not %d", TL_MAX_WORKERS,
                     count);
        return NULL;
    }
    tl_crew *crew = tl_allocate(NULL, 1, sizeof *crew);
    if (crew == NULL || uv_sem_init(&crew->finished, 0) != 0) {
        tl_free(NULL, crew);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    crew->count = 1;
    while (crew->count < count) {
        int status = hire(crew);
        if (status != 0) {
            tl_error_set(error, TL_SYSTEM, "cannot start a thread: %s", uv_strerror(status));
            tl_crew_destroy(crew);
            return NULL;
        }
    }
    return crew;
}

void tl_crew_destroy(tl_crew *crew) {
    if (crew == NULL) {
        return;
    }
    call(crew, NULL, NULL);
    for (int i = 1; i < crew->count; i++) {
        uv_thread_join(&crew->hands[i].thread);
        uv_sem_destroy(&crew->hands[i].called);
    }
    uv_sem_destroy(&crew->finished);
    tl_free(NULL, crew);
}

tl_workers tl_crew_workers(tl_crew *crew) {
    return (tl_workers){crew->count, run, crew};
}

int tl_count_cores(void) {
#if UV_VERSION_HEX >= 0x012C00
    return (int)uv_available_parallelism();
#else
    return 2;
#endif
}
