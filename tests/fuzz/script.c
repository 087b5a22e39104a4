// libFuzzer's entry points, and the scripts that it mutates.
#include "script.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEEDS_FLAG "--seeds="

enum {
    HEAD = 3,
    MAX_RECORD = UINT16_MAX,
};

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static const char *seed_folder;
static int seeds_saved;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    // Outside of a test, cmocka would exit without saying which assertion failed.
    require(setenv("CMOCKA_TEST_ABORT", "1", 1) == 0, "out of memory");
    for (int i = 1; i < *count; i++) {
        if (strncmp((*arguments)[i], SEEDS_FLAG, strlen(SEEDS_FLAG)) == 0) {
            seed_folder = (*arguments)[i] + strlen(SEEDS_FLAG);
            fuzz_make_seeds();
            exit(EXIT_SUCCESS);
        }
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run((tl_bytes){data, size});
    return 0;
}

// ---- Writing

static void append(script *self, const void *bytes, size_t size) {
    require(TL_RESERVE(NULL, self, self->count + size), "out of memory");
    if (size > 0) {
        memcpy(self->items + self->count, bytes, size);
        self->count += size;
    }
}

void script_add(script *self, int op, const void *bytes, size_t size) {
    require(size <= MAX_RECORD, "a record of %zu bytes", size);
    append(self, (uint8_t[]){(uint8_t)op, (uint8_t)size, (uint8_t)(size >> 8)}, HEAD);
    append(self, bytes, size);
}

void script_add_text(script *self, int op, const char *text) {
    script_add(self, op, text, strlen(text));
}

void fuzz_save_seed(script *self) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/seed-%03d", seed_folder, ++seeds_saved);
    FILE *file = fopen(path, "wb");
    require(file != NULL && fwrite(self->items, 1, self->count, file) == self->count &&
                fclose(file) == 0,
            "cannot write %s", path);
    free(self->items);
    *self = (script){0};
}

// ---- Reading

static tl_bytes take_bytes(tl_bytes *bytes, size_t size) {
    tl_bytes front = {bytes->data, TL_MIN(size, bytes->size)};
    if (front.size > 0) {
        *bytes = (tl_bytes){bytes->data + front.size, bytes->size - front.size};
    }
    return front;
}

uint64_t take_number(tl_bytes *bytes, size_t size) {
    tl_bytes front = take_bytes(bytes, size);
    uint64_t number = 0;
    for (size_t i = 0; i < front.size; i++) {
        number |= (uint64_t)front.data[i] << 8 * i;
    }
    return number;
}

static tl_bytes take_record(tl_bytes *input, int *op) {
    *op = (int)take_number(input, 1);
    return take_bytes(input, (size_t)take_number(input, 2));
}

bool script_next(tl_bytes *input, int ops, script_record *next) {
    free(next->blocks[0]);
    free(next->blocks[1]);
    *next = (script_record){0};
    if (input->size == 0) {
        return false;
    }
    int op = 0;
    tl_bytes bytes = take_record(input, &op);
    uint8_t *copy = exact_copy(bytes.data, bytes.size);
    char *text = calloc(bytes.size + 1, 1);
    require(text != NULL, "out of memory");
    memcpy(text, copy, bytes.size);
    *next = (script_record){op % ops, {copy, bytes.size}, text, {copy, text}};
    return true;
}

// ---- Mutating

// Most formats are streams of bits, in which a longer or shorter code moves all that follows it.
static size_t shift_bits(uint8_t *bytes, size_t size, tl_random *random) {
    size_t at = (size_t)tl_random_below(random, size);
    int count = random_int(random, 1, 7);
    unsigned kept = (1U << random_int(random, 0, 7)) - 1;
    unsigned first = bytes[at];
    bool insert = random_chance(random, 0.5);
    unsigned carry = (unsigned)random_int(random, 0, (1 << count) - 1);
    bytes[size] = 0;
    for (size_t i = at; i < size + insert; i++) {
        unsigned word = insert ? (unsigned)bytes[i] << count | carry
                               : (unsigned)(bytes[i + 1] << 8 | bytes[i]) >> count;
        bytes[i] = (uint8_t)word;
        carry = word >> 8;
    }
    bytes[at] = (uint8_t)((first & kept) | (bytes[at] & ~kept));
    return size + (bytes[size] != 0);
}

static void add_mutant(script *out, int op, tl_bytes bytes, tl_random *random) {
    static uint8_t room[MAX_RECORD];
    size_t size = TL_MIN(bytes.size, sizeof room - 1);
    memcpy(room, bytes.data, size);
    if (size > 0 && random_chance(random, 0.2)) {
        size = shift_bits(room, size, random);
    } else if (size > 0 && random_chance(random, 0.3)) {
        room[tl_random_below(random, size)] ^= (uint8_t)(1 << random_int(random, 0, 7));
    } else {
        size = LLVMFuzzerMutate(room, size, TL_MIN(2 * size + 16, sizeof room));
    }
    script_add(out, op, room, size);
}

static size_t count_records(tl_bytes input) {
    size_t count = 0;
    for (int op = 0; input.size > 0; count++) {
        take_record(&input, &op);
    }
    return count;
}

static tl_bytes find_record(tl_bytes input, size_t index, int *op) {
    for (; index > 0; index--) {
        take_record(&input, op);
    }
    return take_record(&input, op);
}

static void mutate_record(script *out, tl_bytes whole, int op, tl_bytes bytes, tl_random *random) {
    int choice = random_int(random, 0, 15);
    if (choice == 0) {
        return;
    }
    if (choice > 4) {
        add_mutant(out, op, bytes, random);
        return;
    }
    int other_op = 0;
    tl_bytes other = find_record(whole, tl_random_below(random, count_records(whole)), &other_op);
    if (choice <= 2) {
        script_add(out, other_op, other.data, other.size);
    } else {
        other.size = choice == 3 ? other.size : 0;
        add_mutant(out, random_int(random, 0, UINT8_MAX), other, random);
    }
    script_add(out, op, bytes.data, bytes.size);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    tl_random random = {seed};
    tl_bytes whole = {data, size};
    size_t count = count_records(whole);
    if (count == 0) {
        return LLVMFuzzerMutate(data, size, most);
    }
    size_t chosen = (size_t)tl_random_below(&random, count);
    count = random_chance(&random, 0.05) ? chosen + 1 : count; // short scripts run faster
    script out = {0};
    tl_bytes rest = whole;
    for (size_t i = 0; i < count; i++) {
        int op = 0;
        tl_bytes bytes = take_record(&rest, &op);
        if (i == chosen) {
            mutate_record(&out, whole, op, bytes, &random);
        } else {
            script_add(&out, op, bytes.data, bytes.size);
        }
    }
    if (out.count > 0) {
        size = TL_MIN(out.count, most);
        memcpy(data, out.items, size);
    }
    free(out.items);
    return size;
}

// ---- Checking

bool succeeded(tl_status status, const tl_error *error) {
    if (status != TL_OK) {
        tl_error printable = *error;
        tl_text_make_printable(printable.message);
        assert_int_equal(error->status, status);
        assert_string_equal(error->message, printable.message);
        require(error->message[0] != '\0', "a failure gives no reason");
    }
    return status == TL_OK;
}

bool same_bytes(tl_bytes a, tl_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}
