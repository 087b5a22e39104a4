#include "base/guess.h"

#include <string.h>

static bool is_same_letter(char a, char b) {
    return a == b || ((a | 0x20) == (b | 0x20) && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

// Whether `edits` are enough to turn one into the other. An edit adds, drops or changes a letter,
// or swaps two neighbours.
static bool is_within(const char *a, const char *b, size_t edits) {
    while (*a != '\0' && is_same_letter(*a, *b)) {
        a++;
        b++;
    }
    if (*a == '\0' || *b == '\0') {
        return strlen(a) + strlen(b) <= edits;
    }
    if (edits == 0) {
        return false;
    }
    bool swapped = is_same_letter(a[0], b[1]) && is_same_letter(a[1], b[0]);
    return is_within(a + 1, b + 1, edits - 1) || is_within(a + 1, b, edits - 1) ||
           is_within(a, b + 1, edits - 1) || (swapped && is_within(a + 2, b + 2, edits - 1));
}

tl_word_guess tl_guess_begin(const char *word) {
    return (tl_word_guess){.word = word, .edits = strlen(word) < 6 ? 1 : 2};
}

void tl_guess_offer(tl_word_guess *guess, const char *name) {
    for (size_t edits = 0; edits <= guess->edits && strcmp(name, guess->word) != 0; edits++) {
        if (is_within(guess->word, name, edits)) {
            if (guess->best == NULL || edits < guess->edits || strcmp(name, guess->best) < 0) {
                guess->best = name;
                guess->edits = edits;
            }
            return;
        }
    }
}
