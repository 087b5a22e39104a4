// Told: what each viewer already knows, so that only news is sent.
#ifndef TELLUS_TOLD_H
#define TELLUS_TOLD_H

#include <tellus/base.h>

TL_BEGIN_API

enum {
    TL_TOLD_MAX_KEYS = 1 << 20,  // of one viewer
    TL_TOLD_MAX_VALUE = 1 << 20, // bytes
    TL_TOLD_MAX_UNSETTLED = 255, // reports to one viewer; beyond it the oldest counts as lost
};

typedef struct tl_told tl_told;

typedef struct tl_told_options {
    // Reports may be lost, so each counts as told only when acknowledged. The receiver must ignore
    // a report that is older than one it has applied.
    bool lossy;
    tl_allocator allocator;
} tl_told_options;

tl_told *tl_told_create(const tl_told_options *options, tl_error *error);
void tl_told_destroy(tl_told *told);

// Values are compared by their bytes, and may be empty.
typedef struct tl_fact {
    uint64_t key;
    tl_bytes value;
} tl_fact;

// Told's own memory, valid until the next call that is not a count.
typedef struct tl_report {
    uint64_t number;     // rises by one with each report to the viewer that is not empty; else 0
    const tl_fact *news; // new or different, in the order given; then any that were lost, by key
    size_t news_count;
    const uint64_t *gone; // ascending
    size_t gone_count;
} tl_report;

// Takes all that a viewer sees now, and reports what it has to be told. A key given twice is an
// error. After any error, what was taken in so far appears in the next report.
tl_status tl_told_diff(tl_told *told, uint64_t viewer, const tl_fact *facts, size_t count,
                       tl_report *report, tl_error *error);

// The same, for a caller who knows what may have changed and what is gone. Other keys stay.
tl_status tl_told_update(tl_told *told, uint64_t viewer, const tl_fact *facts, size_t count,
                         const uint64_t *gone, size_t gone_count, tl_report *report,
                         tl_error *error);

// Says whether a report arrived. Earlier ones that are not yet settled count as lost, and the keys
// of a lost report are reported again as they then stand. Settling one twice does nothing.
void tl_told_settle(tl_told *told, uint64_t viewer, uint64_t number, bool arrived);

// Frees a viewer's memory, or every viewer's. All is then news again.
void tl_told_forget(tl_told *told, uint64_t viewer);
void tl_told_forget_all(tl_told *told);

size_t tl_told_key_count(const tl_told *told, uint64_t viewer);
size_t tl_told_viewer_count(const tl_told *told);

TL_END_API

#endif
