// What every other header shares: statuses, errors and the allocator.
//
// Conventions of the whole API:
// - A function that can fail returns a tl_status, or NULL, and takes a tl_error last, which may be
//   NULL. A failed call changes nothing unless its contract says otherwise.
// - In an options struct, zero means the default. A NULL options pointer means all defaults.
// - Arguments are copied; nothing of the caller's is kept unless the contract says so.
// - An object belongs to one thread at a time unless its contract says otherwise.
// - Destroying NULL does nothing.
#ifndef TELLUS_BASE_H
#define TELLUS_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
#ifdef __cplusplus
#define TL_BEGIN_API extern "C" {
#define TL_END_API }
#else
#define TL_BEGIN_API
#define TL_END_API
#endif
// clang-format on

TL_BEGIN_API

#define TL_VERSION "0.1.0"

// Accounts from here up belong to the guests whom a server names itself.
#define TL_FIRST_GUEST (UINT64_C(1) << 63)

typedef enum tl_status {
    TL_OK = 0,
    TL_NO_MEMORY,
    TL_INVALID,   // an argument makes no sense, or a value has the wrong type
    TL_RANGE,     // a value lies outside what was declared, or is NaN or infinite
    TL_NOT_FOUND, // no such entity, player, name or file
    TL_FULL,      // a stated limit is reached, or an output is too small
    TL_STALE,     // a repeat, or a late arrival
    TL_MALFORMED, // bytes from outside do not follow their format, or are cut short
    TL_REFUSED,   // well formed, but not allowed
    TL_SYSTEM,    // the operating system failed us; never returned by the core
} tl_status;

// The status's name in lower case, such as "not found". The string is static.
const char *tl_status_name(tl_status status);

// Written only on failure. The message is one line of UTF-8 that names the cause.
typedef struct tl_error {
    tl_status status;
    char message[256];
} tl_error;

// To MinGW's GCC, plain `printf` means Microsoft's old one, which has no %zu.
#if defined(__MINGW32__) && !defined(__clang__)
#define TL_PRINTF(format_at) __attribute__((format(gnu_printf, format_at, (format_at) + 1)))
#elif defined(__GNUC__)
#define TL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define TL_PRINTF(format_at)
#endif

// Fills in the error, unless it is NULL. The message comes out as one line of valid UTF-8,
// whatever text went into it.
void tl_error_set(tl_error *error, tl_status status, const char *format, ...) TL_PRINTF(3);

// `resize` acts as realloc does, and frees when `size` is 0. All zero means the C library's.
typedef struct tl_allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void *context;
} tl_allocator;

typedef struct tl_bytes {
    const uint8_t *data;
    size_t size;
} tl_bytes;

// Why a client has stopped for good.
typedef enum tl_ending {
    TL_ENDING_NONE, // it has not, and may try again
    TL_ENDING_FAILED,
    TL_ENDING_KICKED,
    TL_ENDING_BANNED,
    TL_ENDING_REPLACED, // its player has logged in elsewhere
    TL_ENDING_DENIED,   // the scene that it first asked for is full or missing, say
    TL_ENDING_MOVED,    // only in a farewell: its player is in another scene, and it follows
} tl_ending;

TL_END_API

#endif
