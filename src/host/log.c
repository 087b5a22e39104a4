#include "host/log.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>

enum {
    MAX_LINE = 2048
};

// A log that cannot be written has nowhere to say so, and must not stop the game.
static void write_line(const tl_log *log, const char *line) {
    char stamp[32] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (gmtime_r(&now, &parts) != NULL) {
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &parts);
    }
    fprintf(log->stream, "%s %s\n", stamp, line);
    fflush(log->stream);
}

void tl_log_line(tl_log *log, const char *format, ...) {
    if (log->spent == TL_LOG_BURST) {
        log->left_out++;
        return;
    }
    log->spent += !log->unrationed;

    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tl_text_make_printable(line);
    write_line(log, line);
}

void tl_log_replenish(tl_log *log) {
    log->spent -= TL_MIN(log->spent, (uint32_t)TL_LOG_LINES_PER_SECOND);
    if (log->left_out > 0) {
        char line[64];
        snprintf(line, sizeof line, "too much to log: %" PRIu64 " left out", log->left_out);
        write_line(log, line);
        log->left_out = 0;
    }
}
