// The step editor. A step is kept encoded, so that hashing or storing it is a copy.
#include "world/step.h"

#include "base/maths.h"
#include "base/numbers.h"
#include "base/text.h"
#include "world/type.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

static const tl_scale thousandths = {.step = 0.001, .per_unit = 1000};

static const tl_pair built_ins[] = {
    {.key = "bp", .persistent = true, .type = TL_STEP_STRING, .text = ""},
    {.key = "facing", .persistent = true, .type = TL_STEP_NUMBER},
    {.key = "plane", .persistent = true, .type = TL_STEP_STRING, .text = "main"},
    {.key = "xyz", .persistent = true, .type = TL_STEP_VECTOR},
};

static const tl_pair *built_in(const char *key) {
    for (size_t i = 0; i < TL_COUNT_OF(built_ins); i++) {
        if (key[0] == built_ins[i].key[0] && strcmp(key, built_ins[i].key) == 0) {
            return &built_ins[i];
        }
    }
    return NULL;
}

static tl_status wrong_type(const tl_pair *pair, tl_step_type expected, tl_error *error) {
    static const char *const names[] = {"nothing", "a boolean", "a number", "a vector",
                                        "a token", "a string",  "auto"};
    return TL_FAIL(error, TL_INVALID, "%s must be %s, not %s", pair->key, names[expected],
                   names[pair->type]);
}

// ---- Values

tl_step_value tl_step_bool(bool truth) {
    return (tl_step_value){.type = TL_STEP_BOOL, .truth = truth};
}

tl_step_value tl_step_number(double number) {
    return (tl_step_value){.type = TL_STEP_NUMBER, .number = number};
}

tl_step_value tl_step_vector(double x, double y, double z) {
    return (tl_step_value){.type = TL_STEP_VECTOR, .vector = {x, y, z}};
}

tl_step_value tl_step_token(const char *text) {
    return (tl_step_value){.type = TL_STEP_TOKEN, .text = text};
}

tl_step_value tl_step_string(const char *text) {
    return (tl_step_value){.type = TL_STEP_STRING, .text = text};
}

tl_step_value tl_step_auto(void) {
    return (tl_step_value){.type = TL_STEP_AUTO};
}

tl_step_value tl_pair_value(const tl_pair *pair) {
    tl_step_value value = {.type = pair->type, .text = pair->text};
    value.truth = pair->type == TL_STEP_BOOL && pair->numbers[0] != 0;
    double *numbers = pair->type == TL_STEP_VECTOR ? value.vector : &value.number;
    for (int i = 0; i < tl_step_type_numbers(pair->type); i++) {
        numbers[i] = tl_dequantise(thousandths, pair->numbers[i]);
    }
    return value;
}

bool tl_pair_same_value(const tl_pair *a, const tl_pair *b) {
    if (a->type != b->type) {
        return false;
    }
    return tl_step_type_is_text(a->type) ? strcmp(a->text, b->text) == 0
                                         : memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0;
}

// ---- Reading an encoding

static bool take_bytes(tl_bytes *rest, void *out, size_t size) {
    if (size > rest->size) {
        return false;
    }
    memcpy(out, rest->data, size);
    *rest = (tl_bytes){rest->data + size, rest->size - size};
    return true;
}

static bool take_text(tl_bytes *rest, const char **text) {
    const uint8_t *end = rest->size > 0 ? memchr(rest->data, 0, rest->size) : NULL;
    if (end == NULL) {
        return false;
    }
    *text = (const char *)rest->data;
    *rest = (tl_bytes){end + 1, rest->size - (size_t)(end + 1 - rest->data)};
    return true;
}

static size_t numbers_size(tl_step_type type) {
    return type == TL_STEP_BOOL ? 1 : (size_t)tl_step_type_numbers(type) * sizeof(int64_t);
}

bool tl_pair_take(tl_bytes *rest, tl_pair *pair) {
    uint8_t marks[2];
    *pair = (tl_pair){0};
    if (!take_text(rest, &pair->key) || !take_bytes(rest, marks, sizeof marks) || marks[0] > 1) {
        return false;
    }
    pair->persistent = marks[0] != 0;
    pair->type = (tl_step_type)marks[1];
    return tl_step_type_is_text(pair->type)
               ? take_text(rest, &pair->text)
               : take_bytes(rest, pair->numbers, numbers_size(pair->type));
}

// Keys ascend and seldom share a first letter, so most are passed over at a glance, or never
// reached.
tl_pair tl_pair_find(tl_bytes encoding, const char *key) {
    tl_pair pair;
    while (encoding.size > 0 && encoding.data[0] <= (uint8_t)key[0] &&
           tl_pair_take(&encoding, &pair)) {
        if (pair.key[0] == key[0] && strcmp(pair.key, key) == 0) {
            return pair;
        }
    }
    return (tl_pair){.key = key};
}

static tl_step_pair view_of(const tl_pair *pair) {
    return (tl_step_pair){pair->key, pair->persistent, tl_pair_value(pair)};
}

tl_step_pair tl_step_get(const tl_step *step, const char *key) {
    tl_pair pair = tl_pair_find(tl_step_encode(step), key != NULL ? key : "");
    return view_of(&pair);
}

bool tl_step_next(const tl_step *step, size_t *cursor, tl_step_pair *pair) {
    size_t start = TL_MIN(*cursor, step->size);
    tl_bytes rest = {step->bytes + start, step->size - start};
    tl_pair stored;
    if (!tl_pair_take(&rest, &stored)) {
        return false;
    }
    *cursor = step->size - rest.size;
    *pair = view_of(&stored);
    return true;
}

double tl_step_progress_of(tl_bytes encoding, double elapsed) {
    tl_pair pair = tl_pair_find(encoding, "duration");
    double duration = tl_pair_value(&pair).number;
    return duration > 0 && elapsed < duration ? TL_MAX(elapsed, 0) / duration : 1;
}

double tl_step_progress(const tl_step *step, double elapsed) {
    return tl_step_progress_of(tl_step_encode(step), elapsed);
}

// ---- Checking

static bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool tl_is_step_word(const char *text) {
    size_t size = 0;
    while (is_word_character(text[size])) {
        size++;
    }
    bool digit_first = text[0] >= '0' && text[0] <= '9';
    return size > 0 && size <= TL_MAX_STEP_WORD && text[size] == '\0' && !digit_first;
}

static tl_status check_word(const char *what, const char *text, tl_error *error) {
    if (text == NULL || !tl_is_step_word(text)) {
        return TL_FAIL(error, TL_INVALID,
                       "the %s \"%.64s\" is not 1 to %d letters, digits and underscores with no "
                       "digit first",
                       what, text != NULL ? text : "", TL_MAX_STEP_WORD);
    }
    return TL_OK;
}

static tl_status out_of_range(const char *key, tl_error *error) {
    return TL_FAIL(error, TL_RANGE, "%s must lie within plus and minus 10^12", key);
}

static tl_status check_pair(const tl_pair *pair, tl_error *error) {
    TL_TRY(check_word("key", pair->key, error));
    if (pair->type < TL_STEP_BOOL || pair->type > TL_STEP_AUTO) {
        return TL_FAIL(error, TL_INVALID, "%s has the unknown type %d", pair->key, (int)pair->type);
    }
    if (pair->type == TL_STEP_BOOL && pair->numbers[0] > 1) {
        return TL_FAIL(error, TL_INVALID, "%s is neither true nor false", pair->key);
    }
    for (int i = 0; i < tl_step_type_numbers(pair->type); i++) {
        if (pair->numbers[i] > TL_MAX_THOUSANDTHS || pair->numbers[i] < -TL_MAX_THOUSANDTHS) {
            return out_of_range(pair->key, error);
        }
    }
    if (pair->type == TL_STEP_STRING &&
        (pair->text == NULL || !tl_text_is_valid(pair->text, strlen(pair->text)))) {
        return TL_FAIL(error, TL_INVALID, "%s is not UTF-8", pair->key);
    }
    return pair->type == TL_STEP_TOKEN ? check_word("token", pair->text, error) : TL_OK;
}

tl_status tl_step_check(tl_bytes encoding, tl_error *error) {
    if (encoding.size > TL_MAX_STEP_SIZE) {
        return TL_FAIL(error, TL_MALFORMED, "a step has at most %d bytes, not %zu",
                       TL_MAX_STEP_SIZE, encoding.size);
    }
    const char *last_key = "";
    while (encoding.size > 0) {
        tl_pair pair;
        tl_error cause;
        if (!tl_pair_take(&encoding, &pair)) {
            return TL_FAIL(error, TL_MALFORMED, "a pair of a step is damaged or cut short");
        }
        if (check_pair(&pair, &cause) != TL_OK) {
            return TL_FAIL(error, TL_MALFORMED, "%s", cause.message);
        }
        if (strcmp(last_key, pair.key) >= 0) {
            return TL_FAIL(error, TL_MALFORMED, "the key %s is out of order", pair.key);
        }
        if (!pair.persistent && built_in(pair.key) != NULL) {
            return TL_FAIL(error, TL_MALFORMED, "%s must be persistent", pair.key);
        }
        last_key = pair.key;
    }
    return TL_OK;
}

tl_status tl_step_check_complete(tl_bytes encoding, tl_error *error) {
    tl_pair pair;
    tl_pair found[TL_COUNT_OF(built_ins)] = {0};
    for (tl_bytes rest = encoding; tl_pair_take(&rest, &pair);) {
        if (pair.type == TL_STEP_AUTO) {
            return TL_FAIL(error, TL_INVALID, "%s is still auto: merge the step first", pair.key);
        }
        const tl_pair *standard = built_in(pair.key);
        if (standard != NULL) {
            found[standard - built_ins] = pair;
        }
    }
    for (size_t i = 0; i < TL_COUNT_OF(built_ins); i++) {
        if (found[i].type == TL_STEP_NONE) {
            return TL_FAIL(error, TL_INVALID, "the step has no %s: merge it or fill in defaults",
                           built_ins[i].key);
        }
        if (found[i].type != built_ins[i].type) {
            return wrong_type(&found[i], built_ins[i].type, error);
        }
    }
    pair = tl_pair_find(encoding, "duration");
    if (pair.type != TL_STEP_NONE && pair.type != TL_STEP_NUMBER) {
        return wrong_type(&pair, TL_STEP_NUMBER, error);
    }
    return pair.numbers[0] < 0 ? TL_FAIL(error, TL_RANGE, "duration must be 0 or more") : TL_OK;
}

// ---- Editing

// The bytes that a key's pair takes, or the empty place where it belongs.
typedef struct span {
    size_t start, end;
} span;

static span span_of(const tl_step *step, const char *key) {
    tl_bytes rest = tl_step_encode(step);
    size_t start = 0;
    tl_pair pair;
    while (tl_pair_take(&rest, &pair)) {
        int order = strcmp(pair.key, key);
        if (order >= 0) {
            return (span){start, order == 0 ? step->size - rest.size : start};
        }
        start = step->size - rest.size;
    }
    return (span){start, start};
}

static void resize_span(tl_step *step, span old, size_t size) {
    memmove(step->bytes + old.start + size, step->bytes + old.end, step->size - old.end);
    step->size = step->size - (old.end - old.start) + size;
}

tl_status tl_step_put(tl_step *step, tl_pair pair, tl_error *error) {
    TL_TRY(check_pair(&pair, error));
    bool is_text = tl_step_type_is_text(pair.type);
    size_t key_size = strlen(pair.key) + 1;
    size_t value_size = is_text ? strlen(pair.text) + 1 : numbers_size(pair.type);
    size_t size = key_size + 2 + value_size;
    span old = span_of(step, pair.key);
    if (size > TL_MAX_STEP_SIZE - (step->size - (old.end - old.start))) {
        return TL_FAIL(error, TL_FULL, "%s does not fit: a step has at most %d bytes", pair.key,
                       TL_MAX_STEP_SIZE);
    }
    uint8_t encoded[TL_MAX_STEP_SIZE];
    memcpy(encoded, pair.key, key_size);
    encoded[key_size] = pair.persistent || built_in(pair.key) != NULL;
    encoded[key_size + 1] = (uint8_t)pair.type;
    memcpy(encoded + key_size + 2, is_text ? (const void *)pair.text : pair.numbers, value_size);
    resize_span(step, old, size);
    memcpy(step->bytes + old.start, encoded, size);
    return TL_OK;
}

tl_status tl_step_set(tl_step *step, const char *key, tl_step_value value, tl_error *error) {
    TL_TRY(check_word("key", key, error));
    if (value.type == TL_STEP_NONE) {
        resize_span(step, span_of(step, key), 0);
        return TL_OK;
    }
    tl_pair pair = {.key = key, .type = value.type, .numbers = {value.truth}, .text = value.text};
    pair.persistent = tl_pair_find(tl_step_encode(step), key).persistent;
    const double *numbers = value.type == TL_STEP_VECTOR ? value.vector : &value.number;
    for (int i = 0; i < tl_step_type_numbers(value.type); i++) {
        if (!tl_quantise(thousandths, numbers[i], &pair.numbers[i])) {
            return out_of_range(key, error);
        }
    }
    return tl_step_put(step, pair, error);
}

tl_status tl_step_persist(tl_step *step, const char *key, tl_error *error) {
    TL_TRY(check_word("key", key, error));
    tl_pair pair = tl_pair_find(tl_step_encode(step), key);
    if (pair.type == TL_STEP_NONE) {
        const tl_pair *standard = built_in(key);
        pair = standard != NULL ? *standard : (tl_pair){.key = key, .type = TL_STEP_BOOL};
    }
    pair.persistent = true;
    return tl_step_put(step, pair, error);
}

// A built-in as a step has it, or its default if the step has none of the right type.
static tl_pair built_in_of(tl_bytes encoding, const tl_pair *standard) {
    tl_pair pair = tl_pair_find(encoding, standard->key);
    return pair.type == standard->type ? pair : *standard;
}

tl_status tl_step_fill_defaults(tl_step *step, const tl_step *other, tl_error *error) {
    tl_bytes source = other != NULL ? tl_step_encode(other) : (tl_bytes){0};
    tl_step filled = *step;
    for (size_t i = 0; i < TL_COUNT_OF(built_ins); i++) {
        tl_pair pair = tl_pair_find(tl_step_encode(step), built_ins[i].key);
        if (pair.type == TL_STEP_NONE) {
            TL_TRY(tl_step_put(&filled, built_in_of(source, &built_ins[i]), error));
        } else if (pair.type != built_ins[i].type) {
            return wrong_type(&pair, built_ins[i].type, error);
        }
    }
    *step = filled;
    return TL_OK;
}

// The previous step's facing, if there is no way to go.
static tl_pair facing_along(tl_bytes previous, tl_pair from, tl_pair to) {
    tl_pair facing = built_in_of(previous, built_in("facing"));
    int64_t dx = to.numbers[0] - from.numbers[0];
    int64_t dy = to.numbers[1] - from.numbers[1];
    if (dx != 0 || dy != 0) {
        const int64_t turn = 360000;
        double degrees = tl_atan2((double)dy, (double)dx) * (180 / 3.14159265358979323846);
        (void)tl_quantise(thousandths, degrees, &facing.numbers[0]);
        facing.numbers[0] = (facing.numbers[0] + turn) % turn;
    }
    return facing;
}

static tl_pair auto_facing(tl_bytes previous, tl_bytes update) {
    tl_pair from = built_in_of(previous, built_in("xyz"));
    return facing_along(previous, from, built_in_of(update, &from));
}

tl_pair tl_step_heading(tl_bytes previous, tl_bytes step) {
    tl_pair end = built_in_of(previous, built_in("xyz"));
    tl_pair from = tl_pair_find(step, "from");
    return facing_along(previous, from.type == TL_STEP_VECTOR ? from : end,
                        built_in_of(step, &end));
}

tl_status tl_step_merge(tl_step *merged, const tl_step *previous, const tl_step *update,
                        tl_error *error) {
    tl_step result;
    tl_step_load(&result, tl_step_encode(previous), TL_PERSISTENT_PAIRS);
    tl_pair pair;
    for (tl_bytes rest = tl_step_encode(update); tl_pair_take(&rest, &pair);) {
        if (pair.type == TL_STEP_AUTO && strcmp(pair.key, "facing") != 0) {
            return TL_FAIL(error, TL_INVALID, "%s cannot be auto: only facing can", pair.key);
        }
        if (pair.type == TL_STEP_AUTO) {
            pair = auto_facing(tl_step_encode(previous), tl_step_encode(update));
        }
        tl_pair carried = tl_pair_find(tl_step_encode(&result), pair.key);
        if (carried.persistent && carried.type != pair.type) {
            return wrong_type(&pair, carried.type, error);
        }
        pair.persistent = pair.persistent || carried.persistent;
        TL_TRY(tl_step_put(&result, pair, error));
    }
    *merged = result;
    return TL_OK;
}

// ---- Bytes

tl_bytes tl_step_encode(const tl_step *step) {
    return (tl_bytes){step->bytes, step->size};
}

void tl_step_load(tl_step *step, tl_bytes encoding, tl_step_pairs which) {
    step->size = 0;
    tl_pair pair;
    for (tl_bytes rest = encoding; tl_pair_take(&rest, &pair); encoding = rest) {
        if (which == TL_ALL_PAIRS || pair.persistent == (which == TL_PERSISTENT_PAIRS)) {
            memcpy(step->bytes + step->size, encoding.data, encoding.size - rest.size);
            step->size += encoding.size - rest.size;
        }
    }
}

tl_status tl_step_decode(tl_step *step, tl_bytes encoding, tl_step_pairs which, tl_error *error) {
    TL_TRY(tl_step_check(encoding, error));
    tl_step decoded; // the encoding may be the step's own
    tl_step_load(&decoded, encoding, which);
    *step = decoded;
    return TL_OK;
}
