#include "base/error.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

const char *tl_status_name(tl_status status) {
    static const char *const names[] = {
        [TL_OK] = "ok",         [TL_NO_MEMORY] = "no memory", [TL_INVALID] = "invalid",
        [TL_RANGE] = "range",   [TL_NOT_FOUND] = "not found", [TL_FULL] = "full",
        [TL_STALE] = "stale",   [TL_MALFORMED] = "malformed", [TL_REFUSED] = "refused",
        [TL_SYSTEM] = "system",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

void tl_error_set(tl_error *error, tl_status status, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    // By way of a copy, since an argument may be the old message.
    tl_error made = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    tl_text_make_printable(made.message);
    *error = made;
}

void tl_error_prefix(tl_error *error, const char *format, ...) {
    if (error == NULL) {
        return;
    }
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    tl_error_set(error, error->status, "%s: %s", context, error->message);
}
