#include "host/rota.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "host/schedule.h"

#include <uv.h>

#define LONG_TURN (20 * TL_MILLISECOND)

enum {
    CONDITIONS = 3
};

typedef struct hand {
    tl_rota *rota;
    uv_thread_t thread;
    uint64_t busy_since; // or zero
} hand;

// Of the threads that have nothing to do, one watches the clock and the others sleep.
struct tl_rota {
    uv_mutex_t lock;
    uv_cond_t clock;
    uv_cond_t bench;
    uv_cond_t turn_ended;
    TL_ARRAY(tl_job *) heap; // those that are not running; there is room for all
    size_t jobs;
    bool watched;
    bool ending;
    int hand_count;
    hand hands[TL_MAX_ROTA_THREADS];
};

// ---- The heap

static void put(tl_rota *self, size_t place, tl_job *job) {
    self->heap.items[place] = job;
    job->place = place;
}

static void settle(tl_rota *self, size_t place, tl_job *job) {
    tl_job **heap = self->heap.items;
    for (; place > 0 && heap[(place - 1) / 2]->due > job->due; place = (place - 1) / 2) {
        put(self, place, heap[(place - 1) / 2]);
    }
    for (size_t child; (child = 2 * place + 1) < self->heap.count; place = child) {
        child += child + 1 < self->heap.count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due >= job->due) {
            break;
        }
        put(self, place, heap[child]);
    }
    put(self, place, job);
}

static void take_out(tl_rota *self, const tl_job *job) {
    tl_job *last = self->heap.items[--self->heap.count];
    if (last != job) {
        settle(self, job->place, last);
    }
}

static void reschedule(tl_rota *self, size_t place, tl_job *job) {
    settle(self, place, job);
    if (job->place == 0) {
        uv_cond_signal(&self->clock);
    }
}

// ---- The threads, which hold the lock but for turns

static tl_job *await_job(tl_rota *self, uint64_t *now) {
    while (!self->ending) {
        *now = uv_hrtime();
        uint64_t due = self->heap.count > 0 ? self->heap.items[0]->due : TL_NEVER;
        if (due <= *now) {
            return self->heap.items[0];
        }
        if (self->watched) {
            uv_cond_wait(&self->bench, &self->lock);
        } else {
            self->watched = true;
            (void)uv_cond_timedwait(&self->clock, &self->lock, TL_MIN(due - *now, 60 * TL_SECOND));
            self->watched = false;
        }
    }
    return NULL;
}

static void work(void *context) {
    hand *me = context;
    tl_rota *self = me->rota;
    uv_mutex_lock(&self->lock);
    uint64_t now = 0;
    for (tl_job *job; (job = await_job(self, &now)) != NULL;) {
        take_out(self, job);
        job->running = true;
        job->due = TL_NEVER; // unless it is rung meanwhile
        me->busy_since = now;
        if (!self->watched) {
            uv_cond_signal(&self->bench);
        }
        uv_mutex_unlock(&self->lock);
        uint64_t next = job->turn(job->context);
        uv_mutex_lock(&self->lock);
        me->busy_since = 0;
        job->running = false;
        job->due = TL_MIN(job->due, next);
        reschedule(self, self->heap.count++, job);
        uv_cond_broadcast(&self->turn_ended);
    }
    uv_mutex_unlock(&self->lock);
}

static int hire(tl_rota *self) {
    hand *hired = &self->hands[self->hand_count];
    hired->rota = self;
    int status = uv_thread_create(&hired->thread, work, hired);
    self->hand_count += status == 0;
    return status;
}

void tl_rota_staff(tl_rota *rota, int cores) {
    uv_mutex_lock(&rota->lock);
    uint64_t now = uv_hrtime();
    // On a machine that is overloaded, each thread more makes every turn longer.
    uint64_t long_turn = LONG_TURN * (uint64_t)TL_MAX(rota->hand_count - cores + 1, 1);
    int able = 0;
    int idle = 0;
    for (int i = 0; i < rota->hand_count; i++) {
        uint64_t since = rota->hands[i].busy_since;
        idle += since == 0;
        able += since == 0 || now - since < long_turn;
    }
    bool waiting = idle == 0 && rota->heap.count > 0 && rota->heap.items[0]->due < now;
    uv_mutex_unlock(&rota->lock);
    if (waiting && able < cores && rota->hand_count < TL_MAX_ROTA_THREADS) {
        (void)hire(rota); // or else next time
    }
}

int tl_rota_threads(const tl_rota *rota) {
    return rota->hand_count;
}

// ---- Jobs

bool tl_rota_reserve(tl_rota *rota) {
    uv_mutex_lock(&rota->lock);
    bool room = TL_RESERVE(NULL, &rota->heap, rota->jobs + 1);
    uv_mutex_unlock(&rota->lock);
    return room;
}

void tl_rota_add(tl_rota *rota, tl_job *job) {
    uv_mutex_lock(&rota->lock);
    rota->jobs++;
    job->due = uv_hrtime();
    reschedule(rota, rota->heap.count++, job);
    uv_mutex_unlock(&rota->lock);
}

void tl_rota_remove(tl_rota *rota, tl_job *job) {
    uv_mutex_lock(&rota->lock);
    while (job->running) {
        uv_cond_wait(&rota->turn_ended, &rota->lock);
    }
    take_out(rota, job);
    rota->jobs--;
    uv_mutex_unlock(&rota->lock);
}

void tl_rota_ring(tl_rota *rota, tl_job *job) {
    uint64_t now = uv_hrtime();
    uv_mutex_lock(&rota->lock);
    if (now < job->due) {
        job->due = now;
        if (!job->running) {
            reschedule(rota, job->place, job);
        }
    }
    uv_mutex_unlock(&rota->lock);
}

// ---- The whole

static void free_rota(tl_rota *self, size_t conditions) {
    uv_cond_t *all[CONDITIONS] = {&self->clock, &self->bench, &self->turn_ended};
    for (size_t i = 0; i < conditions; i++) {
        uv_cond_destroy(all[i]);
    }
    uv_mutex_destroy(&self->lock);
    tl_free(NULL, (void *)self->heap.items);
    tl_free(NULL, self);
}

tl_rota *tl_rota_create(tl_error *error) {
    tl_rota *self = tl_allocate(NULL, 1, sizeof *self);
    if (self == NULL || uv_mutex_init(&self->lock) != 0) {
        tl_free(NULL, self);
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    uv_cond_t *all[CONDITIONS] = {&self->clock, &self->bench, &self->turn_ended};
    size_t made = 0;
    int status = 0;
    while (made < CONDITIONS && (status = uv_cond_init(all[made])) == 0) {
        made++;
    }
    if (status != 0 || (status = hire(self)) != 0) {
        tl_error_set(error, TL_SYSTEM, "cannot start a thread for scenes: %s", uv_strerror(status));
        free_rota(self, made);
        return NULL;
    }
    return self;
}

void tl_rota_destroy(tl_rota *rota) {
    if (rota == NULL) {
        return;
    }
    uv_mutex_lock(&rota->lock);
    rota->ending = true;
    uv_cond_broadcast(&rota->clock);
    uv_cond_broadcast(&rota->bench);
    uv_mutex_unlock(&rota->lock);
    for (int i = 0; i < rota->hand_count; i++) {
        (void)uv_thread_join(&rota->hands[i].thread);
    }
    free_rota(rota, CONDITIONS);
}
