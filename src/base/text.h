// Checks on text from outside.
#ifndef TL_BASE_TEXT_H
#define TL_BASE_TEXT_H

#include <tellus/base.h>

// True for well-formed UTF-8 with no zero byte.
bool tl_text_is_valid(const char *text, size_t size);

// Fails unless the text is valid and short enough. `what` names it: "a player's name".
tl_status tl_text_check(const char *text, const char *what, int most, tl_error *error);

// How much of a text fits in `most` bytes, without ending within a character.
size_t tl_text_fit(const char *text, size_t most);

// Replaces control characters and bytes that are not UTF-8 with '?', so that text is safe in a log.
void tl_text_make_printable(char *text);

#endif
