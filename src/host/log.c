#include "host/log.h"

#include "base/numbers.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>

enum {
    MAX_LINE = 2048
};

tl_log tl_log_branch(const tl_log *log, const char *source) {
    return (tl_log){
        .stream = log->stream, .json = log->json, .source = source, .scene = log->scene};
}

// The line is printable already. Some readers end a line at U+2028 and U+2029.
static void escape(const char *line, char escaped[2 * MAX_LINE]) {
    for (const char *at = line; *at != '\0'; at++) {
        if (strncmp(at, "\u2028", 3) == 0 || strncmp(at, "\u2029", 3) == 0) {
            escaped = stpcpy(escaped, at[2] == '\xA8' ? "\\u2028" : "\\u2029");
            at += 2;
            continue;
        }
        if (*at == '"' || *at == '\\') {
            *escaped++ = '\\';
        }
        *escaped++ = *at;
    }
    *escaped = '\0';
}

// One call writes all of a line, so those of two threads cannot mingle. A log that cannot be
// written has nowhere to say so, and must not stop the game.
static void write_line(const tl_log *log, const char *level, const char *line) {
    char stamp[32] = "";
    struct timespec now = {0};
    struct tm parts;
    if (timespec_get(&now, TIME_UTC) != 0 && gmtime_r(&now.tv_sec, &parts) != NULL) {
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", &parts);
    }
    tl_progress_wipe(log->progress);
    if (log->json) {
        char message[2 * MAX_LINE];
        escape(line, message);
        char scene[80] = "";
        if (log->scene != NULL) {
            snprintf(scene, sizeof scene, "\"scene\":\"%s\",", log->scene);
        }
        fprintf(
            log->stream,
            "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",\"source\":\"%s\",%s\"message\":\"%s\"}\n",
            stamp, now.tv_nsec / 1000000, level, log->source != NULL ? log->source : "server",
            scene, message);
    } else if (log->scene != NULL) {
        fprintf(log->stream, "%sZ [%s] %s\n", stamp, log->scene, line);
    } else {
        fprintf(log->stream, "%sZ %s\n", stamp, line);
    }
    fflush(log->stream);
}

__attribute__((format(printf, 3, 0))) static void
write_rationed(tl_log *log, const char *level, const char *format, va_list arguments) {
    if (log->spent == TL_LOG_BURST) {
        log->left_out++;
        return;
    }
    log->spent += !log->unrationed;

    char line[MAX_LINE];
    vsnprintf(line, sizeof line, format, arguments);
    tl_text_make_printable(line);
    write_line(log, level, line);
}

void tl_log_line(tl_log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_rationed(log, "info", format, arguments);
    va_end(arguments);
}

void tl_log_warning(tl_log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_rationed(log, "warning", format, arguments);
    va_end(arguments);
}

void tl_log_error(tl_log *log, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_rationed(log, "error", format, arguments);
    va_end(arguments);
}

void tl_log_replenish(tl_log *log) {
    log->spent -= TL_MIN(log->spent, (uint32_t)TL_LOG_LINES_PER_SECOND);
    if (log->left_out > 0) {
        char line[64];
        snprintf(line, sizeof line, "too much to log: %" PRIu64 " left out", log->left_out);
        write_line(log, "warning", line);
        log->left_out = 0;
    }
}
