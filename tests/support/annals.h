// Made-up contents for an archive, in which everything follows from its position.
#ifndef TESTS_ANNALS_H
#define TESTS_ANNALS_H

#include "store/archive.h"
#include "support/scratch.h"

// Stretch p ends at tick 10p and at p seconds. Scripts change at every hundredth.
enum {
    ANNALS_TICKS = 10,
    ANNALS_REIGN = 100,
};

uint64_t annals_script_id(uint64_t position);
tl_archive *annals_create(const char *folder, tl_error *error);
tl_archive *annals_begin(const char *folder);  // must succeed
tl_archive *annals_resume(const char *folder); // claims it, for writing

// One stretch at a time.
tl_status annals_append(tl_archive *archive, uint64_t count, tl_error *error);

// At the journal's end. Its bytes are random, so it takes that much room.
tl_packed_snapshot *annals_pack(const tl_archive *archive, size_t size);
tl_status annals_snapshot(tl_archive *archive, size_t size, tl_error *error);

// To the end, at the time of the last stretch.
tl_status annals_prune(tl_archive *archive, tl_retention retention, tl_error *error);

// Reads everything. It fails the test if anything is read that is not what was written.
tl_status annals_verify(tl_archive *archive, tl_error *error);

// Opens a folder, verifies it, and gives the position of its end.
uint64_t annals_end(const char *folder);

#endif
