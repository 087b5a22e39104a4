// What the fuzz targets share. An input is a script: a run of records, each an op and some bytes.
//
//   record   op 1  size 2  bytes
//
// The mutator knows this, so it changes one packet of a session and leaves the others whole.
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#include "base/memory.h"
#include "support/check.h"

typedef TL_ARRAY(uint8_t) script;

// ---- Each target defines these two.

void fuzz_make_seeds(void); // from real traffic, by fuzz_save_seed
void fuzz_run(tl_bytes input);

// ---- Writing

void script_add(script *self, int op, const void *bytes, size_t size);
void script_add_text(script *self, int op, const char *text);

// Saves the script, and empties it.
void fuzz_save_seed(script *self);

// ---- Reading

// All zero before the first record.
typedef struct script_record {
    int op;
    tl_bytes bytes;   // in a block of exactly its size, so that a sanitizer sees a read beyond it
    const char *text; // the same bytes, and a zero
    void *blocks[2];
} script_record;

// Takes the next record, with an op below `ops`. A walk must go on until this is false.
bool script_next(tl_bytes *input, int ops, script_record *next);

// Takes a little-endian number of `size` bytes off the front, or of as many as there are.
uint64_t take_number(tl_bytes *bytes, size_t size);

// ---- Checking

// A failure must say what it is, in one line that is fit for a log. Returns whether all was well.
bool succeeded(tl_status status, const tl_error *error);

bool same_bytes(tl_bytes a, tl_bytes b);

#endif
