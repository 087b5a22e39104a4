#include "cli/bench_partner.h"

#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>

typedef cpu_set_t cores;

static void read_cores(cores *allowed) {
    (void)sched_getaffinity(0, sizeof *allowed, allowed);
}

static void use_cores(const cores *allowed) {
    (void)sched_setaffinity(0, sizeof *allowed, allowed);
}

// The partner gets the first, which tends to take the machine's interrupts.
static void take_place(const cores *allowed, bool partner) {
    for (size_t i = 0; i < CPU_SETSIZE; i++) {
        size_t core = partner ? i : CPU_SETSIZE - 1 - i;
        if (CPU_ISSET(core, allowed)) {
            cores one = {0};
            CPU_SET(core, &one);
            use_cores(&one);
            break;
        }
    }
    if (partner) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
}
#else
typedef int cores;

#define read_cores(allowed) (void)(allowed)
#define use_cores(allowed) (void)(allowed)
#define take_place(allowed, partner) (void)(allowed)
#endif

// It is itself in the shared memory, but the partner writes only `outcome` and the board.
struct tl_partner {
    size_t size;
    cores allowed;
    pid_t process;
    bool ended;
    tl_error outcome;
    alignas(64) uint8_t board[];
};

tl_partner *tl_partner_start(tl_partner_work *work, const void *context, size_t board_size,
                             tl_error *error) {
    size_t size = sizeof(tl_partner) + board_size;
    tl_partner *self = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED) {
        (void)TL_OUT_OF_MEMORY(error);
        return NULL;
    }
    self->size = size;
    read_cores(&self->allowed);
    tl_error_set(&self->outcome, TL_SYSTEM, "the clients' process was killed");
    pid_t process = fork();
    if (process < 0) {
        tl_error_set(error, TL_SYSTEM, "cannot start a process: %s", strerror(errno));
        (void)munmap(self, size);
        return NULL;
    }
    take_place(&self->allowed, process == 0);
    if (process == 0) {
        tl_error outcome = {0};
        outcome.status = work(context, self->board, &outcome);
        self->outcome = outcome;
        _exit(0);
    }
    self->process = process;
    return self;
}

static void reap(tl_partner *self, int options) {
    while (!self->ended) {
        pid_t found = waitpid(self->process, NULL, options);
        if (found == 0) {
            return;
        }
        self->ended = found > 0 || errno != EINTR;
    }
}

void tl_partner_destroy(tl_partner *partner) {
    if (partner == NULL) {
        return;
    }
    if (!partner->ended) {
        (void)kill(partner->process, SIGKILL);
        reap(partner, 0);
    }
    use_cores(&partner->allowed);
    (void)munmap(partner, partner->size);
}

void *tl_partner_board(const tl_partner *partner) {
    return (void *)partner->board;
}

bool tl_partner_has_ended(tl_partner *partner) {
    reap(partner, WNOHANG);
    return partner->ended;
}

tl_status tl_partner_wait(tl_partner *partner, tl_error *error) {
    reap(partner, 0);
    const tl_error *outcome = &partner->outcome;
    return outcome->status == TL_OK ? TL_OK
                                    : TL_FAIL(error, outcome->status, "%s", outcome->message);
}
