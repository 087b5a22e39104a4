#include "cli/replay_pass.h"

#include "base/error.h"
#include "base/text.h"
#include "world/world.h"

#include <inttypes.h>
#include <stdio.h>

// ---- The range

static tl_status check_tick(const char *option, uint64_t tick, uint64_t first, uint64_t last,
                            tl_error *error) {
    if (tick != TL_NO_TICK && (tick < first || tick > last)) {
        return TL_FAIL(error, TL_RANGE,
                       "%s %" PRIu64 " is out of range: the folder holds ticks %" PRIu64
                       " to %" PRIu64,
                       option, tick, first, last);
    }
    return TL_OK;
}

tl_status tl_pass_check_range(const tl_pass_options *options, tl_error *error) {
    size_t count = 0;
    uint64_t first = tl_archive_snapshots(options->archive, &count)->tick;
    uint64_t last = tl_archive_end(options->archive).last_tick;
    TL_TRY(check_tick("--until", options->until, first, last, error));
    return check_tick("--from", options->from, first, last, error);
}

// A snapshot of the very tick to stop at may hold what followed that tick, such as the leaving of
// all at a shutdown. So that the answer is the same from anywhere, an earlier one is better.
static uint64_t latest_start(const tl_pass_options *options) {
    uint64_t from = options->from != TL_NO_TICK ? options->from : 0;
    return from > 0 && from == options->until ? from - 1 : from;
}

tl_snapshot_info tl_pass_start(const tl_pass_options *options) {
    size_t count = 0;
    const tl_snapshot_info *snapshots = tl_archive_snapshots(options->archive, &count);
    while (count > 1 && snapshots[count - 1].tick > latest_start(options)) {
        count--;
    }
    return snapshots[count - 1];
}

// ---- The log

void tl_pass_log(const tl_pass *pass, const tl_world *world, const char *label, const char *line) {
    tl_progress_wipe(pass->options.progress);
    if (world != NULL) {
        fprintf(stderr, "tick %" PRIu64 ": %s%s\n", tl_world_tick(world), label, line);
    } else {
        fprintf(stderr, "loading: %s%s\n", label, line);
    }
}

static void on_line(void *context, const char *line) {
    const tl_pass *self = context;
    if (self->options.log) {
        tl_pass_log(self, self->world, "", line);
    }
}

static void log_entry(const tl_pass *self, const tl_journal_entry *entry) {
    char line[1024];
    const char *text = entry->bytes.size > 0 ? (const char *)entry->bytes.data : "";
    int size = (int)TL_MIN(entry->bytes.size, sizeof line);
    if (entry->type == TL_ENTRY_NOTE) {
        snprintf(line, sizeof line, "%.*s", size, text);
    } else if (entry->type == TL_ENTRY_JOIN) {
        const tl_member *known = tl_world_account(self->world, entry->word);
        tl_player player = known != NULL ? known->id : self->world->last_player + 1;
        snprintf(line, sizeof line, "player %" PRIu64 " joins as %.*s", player, size, text);
    } else if (entry->type == TL_ENTRY_LEAVE) {
        snprintf(line, sizeof line, "player %" PRIu64 " leaves", entry->player);
    } else if (entry->type == TL_ENTRY_REPLY) {
        snprintf(line, sizeof line, "request %" PRIu64 " is settled: %s", entry->word,
                 tl_fate_name(entry->fate));
    } else if (entry->type == TL_ENTRY_CALL) {
        snprintf(line, sizeof line, "a backend sends %s %.*s", entry->name, size, text);
    } else if (entry->type == TL_ENTRY_PARCEL || entry->type == TL_ENTRY_WISH ||
               entry->type == TL_ENTRY_PROBE) {
        tl_scene_tell_entry(entry, line, sizeof line);
    } else {
        return;
    }
    tl_text_make_printable(line);
    tl_pass_log(self, self->world, "* ", line);
}

static void on_entry(void *context, const tl_journal_entry *entry) {
    const tl_pass *self = context;
    if (self->options.log) {
        log_entry(self, entry);
    }
    if (self->options.entry != NULL) {
        self->options.entry(self->options.context, entry);
    }
}

// ---- Running

tl_status tl_pass_open(tl_pass *pass, const tl_pass_options *options, tl_error *error) {
    *pass = (tl_pass){.options = *options};
    tl_playback_options playback = {.archive = options->archive,
                                    .from = latest_start(options),
                                    .other = options->other,
                                    .log = on_line,
                                    .entry = on_entry,
                                    .context = pass,
                                    .progress = options->progress,
                                    .task = "Replaying",
                                    .goal = options->until != TL_NO_TICK ? options->until : 0};
    pass->playback = tl_playback_open(&playback, error);
    if (pass->playback == NULL) {
        return error->status;
    }
    pass->world = tl_game_world(tl_playback_game(pass->playback));
    pass->agreed = tl_world_tick(pass->world);
    if (pass->agreed > options->until) {
        return TL_FAIL(error, TL_MALFORMED, "no whole snapshot is older than tick %" PRIu64 ": %s",
                       pass->agreed, tl_playback_get_stats(pass->playback).damage.message);
    }
    return TL_OK;
}

void tl_pass_close(tl_pass *pass) {
    pass->world = NULL;
    tl_playback_close(pass->playback);
    pass->playback = NULL;
}

bool tl_pass_step(tl_pass *pass) {
    if (pass->ended || tl_world_tick(pass->world) >= pass->options.until) {
        tl_progress_wipe(pass->options.progress);
        return false;
    }
    tl_error error;
    tl_status status = tl_playback_step(pass->playback, &error);
    tl_playback_stats stats = tl_playback_get_stats(pass->playback);
    if (stats.mismatches == 0 && stats.verified > pass->verified) {
        pass->agreed = tl_world_tick(pass->world);
    }
    pass->verified = stats.verified;
    pass->ended = status != TL_OK;
    if (status != TL_OK && status != TL_NOT_FOUND) {
        tl_error_prefix(&error, "stopped after tick %" PRIu64, tl_world_tick(pass->world));
        pass->failure = error;
        tl_progress_wipe(pass->options.progress);
        return false;
    }
    return true;
}

// ---- The verdict

// An idle world records few hashes. The first that comes later vouches for these ticks too.
static void run_on_to_a_hash(tl_pass *self) {
    if (tl_world_tick(self->world) < self->options.until) {
        return;
    }
    self->options.until = TL_NO_TICK;
    self->options.log = false;
    self->options.entry = NULL;
    while (self->verified + tl_playback_get_stats(self->playback).mismatches == 0 &&
           tl_pass_step(self)) {
    }
}

typedef struct verdict {
    uint64_t tick;
    uint64_t hash;
    tl_playback_stats stats;
    bool verified;
} verdict;

static void print_json(const verdict *found) {
    printf("\"tick\": %" PRIu64 ", \"hash\": \"%016" PRIx64 "\", \"verified\": %s, "
           "\"from\": %" PRIu64 ", \"hashes_agreed\": %" PRIu64 ", \"mismatches\": %" PRIu64
           ", \"first_mismatch\": ",
           found->tick, found->hash, found->verified ? "true" : "false", found->stats.start.tick,
           found->stats.verified, found->stats.mismatches);
    if (found->stats.mismatches > 0) {
        printf("%" PRIu64 "}\n", found->stats.first_mismatch);
    } else {
        printf("null}\n");
    }
}

static void print_text(const tl_pass *self, const verdict *found) {
    const tl_playback_stats *stats = &found->stats;
    printf("from      %" PRIu64 "\ntick      %" PRIu64 "\nhash      %016" PRIx64 "\nverified  ",
           stats->start.tick, found->tick, found->hash);
    if (found->verified) {
        printf("yes, by %" PRIu64 " hash%s, up to tick %" PRIu64 "\n", stats->verified,
               stats->verified == 1 ? "" : "es", self->agreed);
    } else if (stats->mismatches > 0) {
        printf("no: %" PRIu64 " agreed, and %" PRIu64 " did not\n", stats->verified,
               stats->mismatches);
    } else if (self->failure.status != TL_OK) {
        printf("no: the replay stopped early\n");
    } else {
        printf("no: no hash was recorded in these ticks\n");
    }
}

tl_status tl_pass_conclude(tl_pass *pass, tl_error *error) {
    verdict found = {.tick = tl_world_tick(pass->world), .hash = tl_world_hash(pass->world)};
    uint64_t wanted = tl_pass_start(&pass->options).tick;
    *pass->options.progress = (tl_progress){0}; // a report may be in the middle of a line
    run_on_to_a_hash(pass);
    tl_playback_stats stats = tl_playback_get_stats(pass->playback);
    found.stats = stats;
    found.verified = stats.verified > 0 && stats.mismatches == 0 && pass->failure.status == TL_OK;
    if (pass->options.json) {
        print_json(&found);
    } else {
        print_text(pass, &found);
    }
    fflush(stdout);
    if (stats.mismatches > 0) {
        return TL_FAIL(error, TL_STALE,
                       "the replay does not match the record at tick %" PRIu64
                       "; it last did at tick %" PRIu64,
                       stats.first_mismatch, pass->agreed);
    }
    if (pass->failure.status != TL_OK) {
        return TL_FAIL(error, pass->failure.status, "%s", pass->failure.message);
    }
    if (stats.start.tick > wanted) {
        return TL_FAIL(error, TL_MALFORMED, "nothing before tick %" PRIu64 " can be replayed: %s",
                       stats.start.tick, stats.damage.message);
    }
    if (stats.damaged_snapshots > 0) {
        fprintf(stderr, "tellus replay: began at an earlier snapshot: %s\n", stats.damage.message);
    }
    return TL_OK;
}

void tl_pass_explain(const tl_pass *pass) {
    if (pass->playback == NULL || tl_playback_get_stats(pass->playback).mismatches == 0) {
        return;
    }
    bool unsaved = tl_game_find_unsaved(tl_playback_game(pass->playback)) > 0;
    fprintf(stderr,
            "Likely causes:\n"
            "- A handler keeps state in a Lua variable, which no snapshot holds.%s\n"
            "- The record was made by a Tellus or a Lua that works something out differently.\n"
            "  This is Tellus " TL_VERSION ".\n",
            unsaved ? " These scripts do: --log\n  names the variables." : "");
}
