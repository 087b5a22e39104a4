// What an operator says of the hosts that a game asks. None of it enters a script or the journal.
#ifndef TL_HOST_DIRECTIONS_H
#define TL_HOST_DIRECTIONS_H

#include <tellus/base.h>

// Texts of the form NAME=VALUE, where the name is a host's. They stay the caller's.
typedef struct tl_host_settings {
    const char *const *items;
    size_t count;
} tl_host_settings;

// All zero is none.
typedef struct tl_directions {
    tl_host_settings urls;    // each stands in for the host's own, and may have a path
    tl_host_settings headers; // "Name: value", each in place of any of that name from the script
    const char *authorities;  // a file of certificates to trust in place of the system's, or NULL
} tl_directions;

// No error quotes a value.
tl_status tl_directions_check_urls(tl_host_settings urls, tl_error *error);
tl_status tl_directions_check_headers(tl_host_settings headers, tl_error *error);

// Whether a file has certificates in PEM, and none that is damaged.
tl_status tl_directions_check_authorities(const char *path, tl_error *error);

// The next value for a host, from `*position` on, which is at first zero; or NULL.
const char *tl_directions_next(tl_host_settings settings, const char *host, size_t *position);

#endif
