// Text files, in the encodings that people's tools save them in.
#ifndef TL_CLI_TEXT_FILE_H
#define TL_CLI_TEXT_FILE_H

#include <stdio.h>
#include <tellus/base.h>

typedef struct tl_text_rules {
    size_t most;           // bytes
    const char *too_large; // what to say of a file that has more
    const char *not_text;  // and of one that has a zero in it
} tl_text_rules;

// Reads all of a stream, without its byte order mark, and turns UTF-16 into UTF-8. The text ends at
// its only zero byte. Free it with tl_free.
tl_status tl_text_read_stream(FILE *file, tl_text_rules rules, char **text, tl_error *error);
tl_status tl_text_read_file(const char *path, tl_text_rules rules, char **text, tl_error *error);

#endif
