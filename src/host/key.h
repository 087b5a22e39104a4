// The file that holds the key for tokens. No error ever quotes from it.
#ifndef TL_HOST_KEY_H
#define TL_HOST_KEY_H

#include <tellus/token.h>

tl_status tl_key_generate(tl_key *key, tl_error *error);

// Refuses a file that other users can read or write. TL_NOT_FOUND: there is none.
tl_status tl_key_read(tl_key *key, const char *path, tl_error *error);

// Makes the file, with mode 0600, unless there is one. It appears whole or not at all, and of two
// servers that start at once, one's key stands.
tl_status tl_key_write(const tl_key *key, const char *path, tl_error *error);

// Reads it, but first writes a new key if there is none.
tl_status tl_key_read_or_create(tl_key *key, const char *path, tl_error *error);

#endif
