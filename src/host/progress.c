#include "host/progress.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define QUIET_SECONDS 0.3
#define SECONDS_A_DRAWING 0.1

static const char full_bar[] = "####################";
static const char empty_bar[] = "....................";

// The coarse clock takes a few nanoseconds, so a tick that does nothing can still afford it.
static double seconds_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

tl_progress tl_progress_begin(FILE *stream) {
    const char *type = getenv("TERM");
    if (!isatty(fileno(stream)) || (type != NULL && strcmp(type, "dumb") == 0)) {
        return (tl_progress){0};
    }
    const char *delay = getenv("TELLUS_PROGRESS_DELAY");
    char *end = NULL;
    double quiet = delay != NULL ? strtod(delay, &end) : 0;
    return (tl_progress){.terminal = stream,
                         .due = seconds_now() + (end != delay ? quiet : QUIET_SECONDS)};
}

// A job in the background would scribble over the shell's prompt.
static bool is_in_background(FILE *terminal) {
    pid_t foreground = tcgetpgrp(fileno(terminal));
    return foreground > 0 && foreground != getpgrp();
}

// A line that wrapped could not be drawn over.
static int room_in(FILE *terminal) {
    struct winsize size = {0};
    bool known = ioctl(fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (known ? size.ws_col : 80) - 1;
}

static void describe(const char *task, double share, double spent, char *line, size_t size) {
    int width = (int)strlen(full_bar);
    int filled = (int)(share * width);
    char left[32] = "";
    if (spent >= 1 && share > 0) {
        double seconds = spent * (1 - share) / share;
        bool short_wait = seconds < 120;
        snprintf(left, sizeof left, "  %.0f %s left", ceil(short_wait ? seconds : seconds / 60),
                 short_wait ? "s" : "min");
    }
    snprintf(line, size, "%s  [%.*s%.*s] %3d%%%s", task, filled, full_bar, width - filled,
             empty_bar, (int)(share * 100), left);
}

void tl_progress_show(tl_progress *progress, const char *task, uint64_t done, uint64_t total) {
    if (progress == NULL || progress->terminal == NULL) {
        return;
    }
    double now = seconds_now();
    if (progress->task == NULL || strcmp(task, progress->task) != 0) {
        progress->task = task;
        progress->began = now;
    }
    if (now < progress->due) {
        return;
    }
    progress->due = now + SECONDS_A_DRAWING;
    if (is_in_background(progress->terminal)) {
        progress->shown = false;
        return;
    }
    char line[128];
    double spent = now - progress->began;
    if (total == 0) {
        snprintf(line, sizeof line, "%s  %.0f s", task, spent);
    } else {
        describe(task, (double)TL_MIN(done, total) / (double)total, spent, line, sizeof line);
    }
    fprintf(progress->terminal, "\r%.*s\x1B[K", room_in(progress->terminal), line);
    fflush(progress->terminal);
    progress->shown = true;
}

void tl_progress_wipe(tl_progress *progress) {
    if (progress != NULL && progress->shown) {
        fputs("\r\x1B[K", progress->terminal);
        fflush(progress->terminal);
        progress->shown = false;
    }
}
