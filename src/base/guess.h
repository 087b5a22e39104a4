// Guessing which name was meant by one that is misspelt.
#ifndef TL_BASE_GUESS_H
#define TL_BASE_GUESS_H

#include <tellus/base.h>

typedef struct tl_word_guess {
    const char *word;
    const char *best; // or NULL
    size_t edits;     // from the word to the best, or the most that are allowed while there is none
} tl_word_guess;

tl_word_guess tl_guess_begin(const char *word);

// Ties go to the first in the alphabet, so the order of the offers does not matter.
void tl_guess_offer(tl_word_guess *guess, const char *name);

#endif
