// A step from the inside. Its encoding is its pairs in ascending order of key, each as:
//
//   key, 0 | persistent: 0 or 1 | tl_step_type | value
//
// A boolean is a byte, a number is 8 bytes of signed thousandths, least significant first, and a
// vector is three numbers. A token or string ends in a zero byte, and auto has no value.
#ifndef TL_WORLD_STEP_H
#define TL_WORLD_STEP_H

#include "base/error.h"

#include <tellus/step.h>

#define TL_MAX_THOUSANDTHS INT64_C(1000000000000000)

// A pair as it is stored. It borrows its key and text.
typedef struct tl_pair {
    const char *key;
    bool persistent;
    tl_step_type type;
    int64_t numbers[3]; // a boolean is the first, as 0 or 1
    const char *text;
} tl_pair;

static inline int tl_step_type_numbers(tl_step_type type) {
    return type == TL_STEP_VECTOR ? 3 : type == TL_STEP_NUMBER;
}

static inline bool tl_step_type_is_text(tl_step_type type) {
    return type == TL_STEP_TOKEN || type == TL_STEP_STRING;
}

// Whether text is fit to be a key or a token.
bool tl_is_step_word(const char *text);

// Takes the first pair off an encoding. False at the end, or if the pair is cut short.
bool tl_pair_take(tl_bytes *rest, tl_pair *pair);

// The type is TL_STEP_NONE if there is no such pair.
tl_pair tl_pair_find(tl_bytes encoding, const char *key);
tl_step_value tl_pair_value(const tl_pair *pair);
bool tl_pair_same_value(const tl_pair *a, const tl_pair *b);

// Checks a pair, and adds it or replaces the one with its key. It may borrow from the step.
tl_status tl_step_put(tl_step *step, tl_pair pair, tl_error *error);

// Copies pairs out of an encoding that is known to be sound, and is not the step's own.
void tl_step_load(tl_step *step, tl_bytes encoding, tl_step_pairs which);

// Whether bytes from outside are an encoding.
tl_status tl_step_check(tl_bytes encoding, tl_error *error);

// Whether a sound encoding is fit for a queue.
tl_status tl_step_check_complete(tl_bytes encoding, tl_error *error);

double tl_step_progress_of(tl_bytes encoding, double elapsed);

// Fills a buffer as snprintf does: `length` goes on counting when it is full.
typedef struct tl_printer {
    char *text;
    size_t capacity;
    size_t length;
} tl_printer;

void tl_print(tl_printer *printer, const char *format, ...) TL_PRINTF(2);
void tl_print_step(tl_printer *printer, tl_bytes encoding);

// The facing along a step's way, which starts at its `from` or else where the previous one ends.
tl_pair tl_step_heading(tl_bytes previous, tl_bytes step);

#endif
