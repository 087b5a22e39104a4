// A scene's world as it lies in the stream of worlds: a chain of records under one key, each of
// which was stored as the successor of the last. Snapshots and scripts are bales that they cite.
//
//     record    count type   count fence   citation previous   citation shelf   count position
//               count written   aligned body
//     entries   {flag 0   script  |  flag 1   count position   count last_tick
//               u64 time   aligned stretch}, each after a flag 1
//     shelf     count {count position   count tick   u64 id   u64 time   count stored_size
//               citation bale   script   count mark   count written}
//     script    u64 seed   citation bale
//     citation  count sequence   u64 hash
#ifndef TL_CLUSTER_LEDGER_H
#define TL_CLUSTER_LEDGER_H

#include "cluster/bale.h"
#include "store/archive.h"

enum {
    TL_MAX_SHELVED = 128
};

typedef enum tl_ledger_record_type {
    TL_RECORD_ENTRIES,
    TL_RECORD_BULK,  // entries that are too large for a message: its body cites a bale
    TL_RECORD_SHELF, // all the snapshots that there are. A new holder's fence is one of these
} tl_ledger_record_type;

typedef struct tl_ledger_record {
    tl_ledger_record_type type;
    uint64_t fence; // of its writer
    tl_citation previous;
    tl_citation shelf; // the last before it
    uint64_t position; // that the journal has reached with it
    uint64_t written;  // bytes of entries, ever
    tl_bytes body;
} tl_ledger_record;

// A record, by what it says of the journal.
typedef struct tl_mark {
    uint64_t sequence, position, written;
} tl_mark;

// Scripts begin with a seed, which is a scene's own. All scenes share one bale of the rest.
typedef struct tl_ledger_script {
    uint64_t seed;
    tl_citation bale;
} tl_ledger_script;

typedef struct tl_shelved {
    tl_snapshot_info info;
    tl_citation bale;
    tl_ledger_script script;
    tl_mark mark; // that has no later stretch, and so is all of the past that it needs
} tl_shelved;

// Oldest first. With none, the scene has no world.
typedef struct tl_ledger_shelf {
    tl_shelved items[TL_MAX_SHELVED];
    size_t count;
} tl_ledger_shelf;

// Where a ledger ends. All zero is one with no record.
typedef struct tl_ledger_end {
    tl_mark last;
    uint64_t hash; // of that record
    uint64_t fence;
    tl_citation shelf_record;
    tl_ledger_shelf shelf;
} tl_ledger_end;

typedef struct tl_ledger_key {
    char text[TL_MAX_BROKER_KEY];
} tl_ledger_key;

typedef enum tl_ledger_part {
    TL_LEDGER_RECORDS, // "UID.records"
    TL_LEDGER_BALES,   // "UID.bales", but for scripts
    TL_LEDGER_PARTS,
} tl_ledger_part;

tl_ledger_key tl_ledger_key_of(uint64_t uid, tl_ledger_part part);

uint64_t tl_ledger_hash(tl_bytes record);
void tl_ledger_write_citation(tl_writer *writer, tl_citation citation);
void tl_ledger_write_record(tl_writer *writer, const tl_ledger_record *record);
void tl_ledger_write_shelf(tl_writer *body, const tl_ledger_shelf *shelf);
void tl_ledger_write_script(tl_writer *body, tl_ledger_script script);
void tl_ledger_write_stretch(tl_writer *body, tl_stretch stretch);

// Asks the stream's leader.
tl_status tl_ledger_find_end(tl_patience *patience, uint64_t uid, tl_ledger_end *end,
                             tl_error *error);

// Makes a world's folder, with the snapshot at an index of the shelf and all that follows it.
// TL_MALFORMED: something that it needs is damaged. A failure may leave files behind.
tl_status tl_ledger_copy_out(tl_patience *patience, const tl_ledger_end *end, size_t from,
                             const char *folder, tl_error *error);

#endif
