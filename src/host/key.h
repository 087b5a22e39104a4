// The file that holds the key for tokens. No error ever quotes from it.
#ifndef TL_HOST_KEY_H
#define TL_HOST_KEY_H

#include <tellus/token.h>

tl_status tl_key_generate(tl_key *key, tl_error *error);

// Refuses a file that other users can read or write. TL_NOT_FOUND: there is none.
tl_status tl_key_read(tl_key *key, const char *path, tl_error *error);

// Likewise, but first makes the file, with a new key and mode 0600, if there is none.
tl_status tl_key_read_or_create(tl_key *key, const char *path, tl_error *error);

#endif
