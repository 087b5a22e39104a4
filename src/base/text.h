// Checks on text from outside.
#ifndef TL_BASE_TEXT_H
#define TL_BASE_TEXT_H

#include <tellus/base.h>

// True for well-formed UTF-8 with no zero byte.
bool tl_text_is_valid(const char *text, size_t size);

// Replaces control characters and bytes that are not UTF-8 with '?', so that text is safe in a log.
void tl_text_make_printable(char *text);

#endif
