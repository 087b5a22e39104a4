// Reporting failure.
#ifndef TL_BASE_ERROR_H
#define TL_BASE_ERROR_H

#include <tellus/base.h>

// Puts "<context>: " before the message that is already there.
void tl_error_prefix(tl_error *error, const char *format, ...) TL_PRINTF(2);

// `return TL_FAIL(error, TL_RANGE, "...")`. A macro, so that analysers see the status.
#define TL_FAIL(error, status, ...) (tl_error_set(error, status, __VA_ARGS__), (tl_status)(status))
#define TL_OUT_OF_MEMORY(error) TL_FAIL(error, TL_NO_MEMORY, "out of memory")

// Returns from the calling function if `call` fails.
#define TL_TRY(call)              \
    do {                          \
        tl_status tried = (call); \
        if (tried != TL_OK) {     \
            return tried;         \
        }                         \
    } while (0)

#endif
