// A delta goes through the pairs of its base, and then lists those that are new:
//
//   1 if the step faces along its way; its facing then counts as kept, and is worked out last
//   for each pair of the base:  0 kept | 1 0 value | 1 1 dropped
//   count of new pairs, then for each:  key as text | persistent: 1 | type - 1: 3 | value
//
//   boolean  1 bit
//   numbers  zeros: 2 | for each: class: 3 | zig-zagged difference / 10^zeros, in the class's width
//   text     1 index of a known word | 0 1 length, 6 bits a letter | 0 0 length, bytes
//
// A difference is from the base's value. A new vector's is from the base's xyz, and a new number's
// from 0. A pair that changes its type or persistence is dropped, and listed as new.
#include "world/step_delta.h"

#include "base/numbers.h"

static const char *const common_words[] = {"action", "duration", "from", "bp",
                                           "facing", "plane",    "xyz",  "main"};
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

// Chosen for walks: 14 bits hold 81 m in centimetres, and 20 hold any turn in thousandths.
static const int widths[] = {0, 6, 10, 14, 17, 20, 28, 52};
static const int64_t powers[] = {1, 10, 100, 1000};

// ---- Text

static size_t word_count(const tl_lexicon *lexicon) {
    return TL_COUNT_OF(common_words) + lexicon->count;
}

static const char *word_at(const tl_lexicon *lexicon, size_t index) {
    size_t common = TL_COUNT_OF(common_words);
    return index < common ? common_words[index] : lexicon->words[index - common];
}

static void learn(tl_lexicon *lexicon, const char *text, size_t size) {
    if (size > 0 && size <= TL_MAX_STEP_WORD && lexicon->count < TL_LEXICON_WORDS) {
        memcpy(lexicon->words[lexicon->count++], text, size + 1);
    }
}

static void write_text(tl_writer *writer, tl_lexicon *lexicon, const char *text) {
    size_t index = 0;
    while (index < word_count(lexicon) && strcmp(word_at(lexicon, index), text) != 0) {
        index++;
    }
    if (tl_write_flag(writer, index < word_count(lexicon))) {
        tl_write_count(writer, index);
        return;
    }
    size_t size = strlen(text);
    if (tl_write_flag(writer, strspn(text, letters) == size)) {
        tl_write_count(writer, size);
        for (size_t i = 0; i < size; i++) {
            tl_write(writer, (uint64_t)(strchr(letters, text[i]) - letters), 6);
        }
    } else {
        tl_write_sized(writer, (tl_bytes){(const uint8_t *)text, size});
    }
    learn(lexicon, text, size);
}

// The result is in the lexicon or in `buffer`.
static const char *read_text(tl_reader *reader, tl_lexicon *lexicon,
                             char buffer[TL_MAX_STEP_SIZE]) {
    if (tl_read_flag(reader)) {
        return word_at(lexicon, (size_t)tl_read_count(reader, word_count(lexicon) - 1));
    }
    bool plain = tl_read_flag(reader);
    size_t size = (size_t)tl_read_count(reader, TL_MAX_STEP_SIZE - 1);
    if (plain) {
        for (size_t i = 0; i < size; i++) {
            buffer[i] = letters[tl_read(reader, 6)];
        }
    } else {
        tl_read_bytes(reader, buffer, size);
    }
    buffer[size] = '\0';
    tl_expect(reader, strlen(buffer) == size);
    learn(lexicon, buffer, size);
    return buffer;
}

// ---- Values

static void write_numbers(tl_writer *writer, const int64_t *base, const int64_t *numbers,
                          int count) {
    size_t zeros = TL_COUNT_OF(powers) - 1;
    for (int i = 0; i < count; i++) {
        while (zeros > 0 && (numbers[i] - base[i]) % powers[zeros] != 0) {
            zeros--;
        }
    }
    tl_write(writer, zeros, 2);
    for (int i = 0; i < count; i++) {
        uint64_t code = tl_zigzag((numbers[i] - base[i]) / powers[zeros]);
        size_t width = 0;
        while (width < TL_COUNT_OF(widths) - 1 && widths[width] < tl_bit_width(code)) {
            width++;
        }
        tl_write(writer, width, 3);
        tl_write(writer, code, widths[width]);
    }
}

static void write_value(tl_writer *writer, tl_lexicon *lexicon, const tl_pair *base,
                        const tl_pair *pair) {
    if (pair->type == TL_STEP_BOOL) {
        tl_write_flag(writer, pair->numbers[0] != 0);
    } else if (tl_step_type_is_text(pair->type)) {
        write_text(writer, lexicon, pair->text);
    } else {
        write_numbers(writer, base->numbers, pair->numbers, tl_step_type_numbers(pair->type));
    }
}

// `pair` comes with the numbers to which the differences are added.
static void read_value(tl_reader *reader, tl_lexicon *lexicon, tl_pair pair, tl_step *step) {
    char text[TL_MAX_STEP_SIZE];
    if (pair.type == TL_STEP_BOOL) {
        pair.numbers[0] = tl_read_flag(reader);
    } else if (tl_step_type_is_text(pair.type)) {
        pair.text = read_text(reader, lexicon, text);
    } else {
        int64_t power = powers[tl_read(reader, 2)];
        for (int i = 0; i < tl_step_type_numbers(pair.type); i++) {
            int width = widths[tl_read(reader, 3)];
            pair.numbers[i] += tl_unzigzag(tl_read(reader, width)) * power; // below 2^62
        }
    }
    tl_expect(reader, tl_step_put(step, pair, NULL) == TL_OK);
}

// ---- Steps

static bool same_sort(const tl_pair *a, const tl_pair *b) {
    return a->type == b->type && a->persistent == b->persistent;
}

static bool is_new(tl_bytes base, const tl_pair *pair) {
    tl_pair old = tl_pair_find(base, pair->key);
    return !same_sort(&old, pair);
}

static tl_pair guess_new(tl_bytes base, tl_step_type type) {
    return type == TL_STEP_VECTOR ? tl_pair_find(base, "xyz") : (tl_pair){0};
}

void tl_write_step_delta(tl_writer *writer, tl_lexicon *lexicon, tl_bytes base, tl_bytes step) {
    tl_pair old;
    tl_pair pair = tl_pair_find(step, "facing");
    tl_pair heading = tl_step_heading(base, step);
    bool faces_its_way = same_sort(&pair, &heading) && tl_pair_same_value(&pair, &heading);
    tl_write_flag(writer, faces_its_way);
    for (tl_bytes rest = base; tl_pair_take(&rest, &old);) {
        pair = faces_its_way && strcmp(old.key, "facing") == 0 ? old : tl_pair_find(step, old.key);
        bool dropped = !same_sort(&old, &pair);
        if (tl_write_flag(writer, dropped || !tl_pair_same_value(&old, &pair)) &&
            !tl_write_flag(writer, dropped)) {
            write_value(writer, lexicon, &old, &pair);
        }
    }
    uint64_t count = 0;
    for (tl_bytes rest = step; tl_pair_take(&rest, &pair);) {
        count += is_new(base, &pair);
    }
    tl_write_count(writer, count);
    for (tl_bytes rest = step; tl_pair_take(&rest, &pair);) {
        if (is_new(base, &pair)) {
            tl_pair guess = guess_new(base, pair.type);
            write_text(writer, lexicon, pair.key);
            tl_write_flag(writer, pair.persistent);
            tl_write(writer, pair.type - TL_STEP_BOOL, 3);
            write_value(writer, lexicon, &guess, &pair);
        }
    }
}

static void read_new_pair(tl_reader *reader, tl_lexicon *lexicon, tl_bytes base, tl_step *step) {
    char buffer[TL_MAX_STEP_SIZE];
    const char *key = read_text(reader, lexicon, buffer);
    bool persistent = tl_read_flag(reader);
    tl_step_type type = (tl_step_type)(TL_STEP_BOOL + tl_read(reader, 3));
    tl_pair pair = guess_new(base, type);
    pair.key = key;
    pair.persistent = persistent;
    pair.type = type;
    if (tl_expect(reader, tl_pair_find(tl_step_encode(step), key).type == TL_STEP_NONE)) {
        read_value(reader, lexicon, pair, step);
    }
}

void tl_read_step_delta(tl_reader *reader, tl_lexicon *lexicon, tl_bytes base, tl_step *step) {
    bool faces_its_way = tl_read_flag(reader);
    step->size = 0;
    tl_pair old;
    for (tl_bytes rest = base; !reader->failed && tl_pair_take(&rest, &old);) {
        if (!tl_read_flag(reader)) {
            tl_expect(reader, tl_step_put(step, old, NULL) == TL_OK);
        } else if (!tl_read_flag(reader)) {
            read_value(reader, lexicon, old, step);
        }
    }
    uint64_t count = tl_read_count(reader, TL_MAX_STEP_SIZE);
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        read_new_pair(reader, lexicon, base, step);
    }
    if (faces_its_way && !reader->failed) {
        tl_pair heading = tl_step_heading(base, tl_step_encode(step));
        tl_expect(reader, tl_step_put(step, heading, NULL) == TL_OK);
    }
}
