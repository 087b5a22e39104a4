// A step: one action of an entity, as pairs of a key and a value. A persistent pair is carried into
// later steps, and a transient one belongs to its step alone.
#ifndef TELLUS_STEP_H
#define TELLUS_STEP_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_MAX_STEP_SIZE = 1024, // bytes in a step's encoding
    TL_MAX_STEP_TEXT = 4096, // bytes that always hold a printed step and its zero
    TL_MAX_STEP_WORD = 63,   // bytes in a key or a token
};

// A plain value that owns nothing: copy it by assignment. All zero is a step with no pairs.
typedef struct tl_step {
    // Private.
    size_t size;
    uint8_t bytes[TL_MAX_STEP_SIZE];
} tl_step;

typedef enum tl_step_type {
    TL_STEP_NONE = 0, // there is no such pair
    TL_STEP_BOOL,
    TL_STEP_NUMBER,
    TL_STEP_VECTOR,
    TL_STEP_TOKEN,  // a symbol, spelt as a key is
    TL_STEP_STRING, // UTF-8
    TL_STEP_AUTO,   // in an update: a value for tl_step_merge to work out
} tl_step_type;

// A view. Text that was read from a step is valid until that step changes.
typedef struct tl_step_value {
    tl_step_type type;
    bool truth;
    double number;
    double vector[3];
    const char *text;
} tl_step_value;

tl_step_value tl_step_bool(bool truth);
tl_step_value tl_step_number(double number);
tl_step_value tl_step_vector(double x, double y, double z);
tl_step_value tl_step_token(const char *text);
tl_step_value tl_step_string(const char *text);
tl_step_value tl_step_auto(void);

typedef struct tl_step_pair {
    const char *key;
    bool persistent;
    tl_step_value value;
} tl_step_pair;

typedef enum tl_step_pairs {
    TL_ALL_PAIRS = 0,
    TL_PERSISTENT_PAIRS,
    TL_TRANSIENT_PAIRS,
} tl_step_pairs;

// ---- Editing. A key is letters, digits and underscores, and does not start with a digit.
// The built-in keys are always persistent: xyz (a vector), facing (a number of degrees), plane and
// bp (strings).

// Numbers lie within plus and minus 10^12, and are rounded to thousandths, ties upwards. A new pair
// is transient, and one that is there stays as it was. Setting none removes the pair.
tl_status tl_step_set(tl_step *step, const char *key, tl_step_value value, tl_error *error);

// Marks a pair persistent. One that is absent is added: a built-in at its default, any other false.
tl_status tl_step_persist(tl_step *step, const char *key, tl_error *error);

// The value's type is TL_STEP_NONE if there is no such pair.
tl_step_pair tl_step_get(const tl_step *step, const char *key);

// Visits the pairs in order of key: start `cursor` at 0, and call until it gives false.
bool tl_step_next(const tl_step *step, size_t *cursor, tl_step_pair *pair);

// Gives each missing built-in the value in `other`, which may be NULL, if that has the right type,
// and else the origin, 0, "main" or "". A built-in that is there with a wrong type is TL_INVALID.
tl_status tl_step_fill_defaults(tl_step *step, const tl_step *other, tl_error *error);

// Lays an update over the persistent pairs of the previous step, which stay persistent and must
// keep their types. An auto facing becomes the heading from the old xyz to the new, or stays as it
// was if x and y do; no other key may be auto. `merged` may be either of the others.
tl_status tl_step_merge(tl_step *merged, const tl_step *previous, const tl_step *update,
                        tl_error *error);

// How far along a step is, from 0 to 1, `elapsed` seconds after its start. A step takes the seconds
// in its pair `duration`, and with none is over at once.
double tl_step_progress(const tl_step *step, double elapsed);

// ---- Bytes and text

// A view into the step. Equal steps have equal encodings, on every platform.
tl_bytes tl_step_encode(const tl_step *step);
tl_status tl_step_decode(tl_step *step, tl_bytes encoding, tl_step_pairs which, tl_error *error);

// Reads notation such as `plane=cellar xyz=8,0,2.5 action:chop`, where = is persistent and : is
// transient. A value is tried as a boolean, a number, a vector, the word auto, and then a string.
// Quotes force a "string" or a 'token'.
tl_status tl_step_parse(tl_step *step, const char *text, tl_error *error);

// Writes notation that parses to an equal step. As snprintf, it returns the whole length.
size_t tl_step_print(const tl_step *step, char *text, size_t capacity);

TL_END_API

#endif
