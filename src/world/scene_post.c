// Getting letters across a host that loses, repeats and reorders parcels.
//
// A parcel starts with the oldest letter that has had no receipt, and its reader takes letters only
// in order, so one number says what it has had. It keeps that in a line, which it names in each
// receipt.
//
// A line must be forgotten some day, and a scene may be replaced by another of its name; after
// either an old parcel would pass for new. The letters of a move carry ids that make this harmless,
// and go at once. Those that must be had once are taken only from a parcel that quotes the line,
// which is then held, and keeps its scene from closing, until the writer has all its receipts and
// hangs up. So when a writer hears that its line is gone, it knows that none of the letters that
// wait was taken, and that none will be.
#include "world/scene_parts.h"

enum {
    HANG_UP_SECONDS = 1,
    LINE_SECONDS = 10,  // for which one that is not held is remembered
    MOST_DOUBLINGS = 2, // of the half second between repeats
    MOST_LINES = 1 << 17,
    MOST_RECEIPTS = 1 << 17,
};

// ---- Writing

static size_t outbox_position(const tl_scene *scene, const char *to) {
    size_t low = 0;
    for (size_t high = scene->outboxes.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(scene->outboxes.items[middle].to.text, to) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static tl_outbox *find_outbox(const tl_scene *scene, const char *to) {
    size_t at = outbox_position(scene, to);
    bool found = at < scene->outboxes.count && strcmp(scene->outboxes.items[at].to.text, to) == 0;
    return found ? &scene->outboxes.items[at] : NULL;
}

static void drop_if_done(tl_world *world, const tl_outbox *outbox) {
    tl_scene *scene = world->scene;
    if (outbox->letters.count == 0 && !outbox->must_hang_up) {
        size_t at = (size_t)(outbox - scene->outboxes.items);
        tl_free(world->allocator, outbox->letters.items);
        TL_REMOVE_AT(&scene->outboxes, at);
    }
}

static void discount(tl_scene *scene, const tl_blob *letter) {
    scene->letters--;
    scene->letter_bytes -= letter->size;
}

typedef struct post_note {
    tl_scene_name to;
    bool must_hang_up;
} post_note;

static void undo_post(tl_world *world, const void *note) {
    const post_note *was = note;
    tl_outbox *outbox = find_outbox(world->scene, was->to.text);
    tl_posted letter = outbox->letters.items[--outbox->letters.count];
    discount(world->scene, letter.bytes);
    tl_blob_release(&world->pool, letter.bytes);
    world->scene->counter--;
    outbox->must_hang_up = was->must_hang_up;
    drop_if_done(world, outbox);
}

// With room for one more letter, or NULL.
static tl_outbox *provide_outbox(tl_world *world, const char *to) {
    tl_scene *scene = world->scene;
    tl_outbox *outbox = find_outbox(scene, to);
    if (outbox != NULL) {
        size_t wanted = outbox->letters.count + 1;
        return TL_RESERVE(world->allocator, &outbox->letters, wanted) ? outbox : NULL;
    }
    tl_outbox made = {.to = tl_scene_name_of(to)};
    if (!TL_RESERVE(world->allocator, &scene->outboxes, scene->outboxes.count + 1) ||
        !TL_RESERVE(world->allocator, &made.letters, 1)) {
        return NULL;
    }
    size_t at = outbox_position(scene, to);
    TL_INSERT_AT(&scene->outboxes, at, made);
    return &scene->outboxes.items[at];
}

static tl_blob *seal(tl_world *world, const tl_missive *letter) {
    tl_writer writer = {.allocator = world->allocator};
    tl_missive_write(&writer, letter);
    tl_bytes bytes = tl_writer_bytes(&writer);
    tl_blob *blob = writer.failed ? NULL : tl_blob_create(&world->pool, bytes.data, bytes.size);
    tl_writer_free(&writer);
    return blob;
}

tl_status tl_scene_post(tl_world *world, const char *to, const tl_missive *letter,
                        tl_error *error) {
    static const tl_undo_action posting = {undo_post, NULL};
    tl_scene *scene = world->scene;
    post_note note = {.to = tl_scene_name_of(to)};
    tl_blob *bytes = tl_undo_reserve(world, sizeof note) ? seal(world, letter) : NULL;
    tl_outbox *outbox = bytes != NULL ? provide_outbox(world, note.to.text) : NULL;
    if (outbox == NULL) {
        tl_blob_release(&world->pool, bytes);
        return TL_OUT_OF_MEMORY(error);
    }
    note.must_hang_up = outbox->must_hang_up;
    outbox->must_hang_up |= tl_missive_needs_line(letter->type);
    outbox->letters.items[outbox->letters.count++] = (tl_posted){++scene->counter, bytes};
    scene->letters++;
    scene->letter_bytes += bytes->size;
    tl_undo_push(world, &posting, &note, sizeof note);
    return TL_OK;
}

tl_status tl_scene_check_backlog(const tl_scene *scene, tl_error *error) {
    if (scene->letters >= TL_MAX_LETTERS || scene->letter_bytes >= TL_MAX_LETTER_BYTES) {
        return TL_FAIL(error, TL_FULL,
                       "at most %d letters to other scenes can wait at once, with %d MiB in all",
                       TL_MAX_LETTERS, TL_MAX_LETTER_BYTES >> 20);
    }
    return scene->closed ? TL_FAIL(error, TL_REFUSED, "the scene has closed") : TL_OK;
}

// ---- Sending

// Once a parcel has gone unanswered, new letters wait for the next repeat.
static bool is_due(const tl_world *world, const tl_outbox *outbox) {
    if (outbox->letters.count == 0) {
        return false;
    }
    bool has_news = outbox->letters.items[outbox->letters.count - 1].number > outbox->sent;
    return world->tick >= outbox->repeat_at ||
           (has_news && outbox->repeats == 0 && !outbox->overflows);
}

// Returns the number of the last letter that fits.
static uint64_t wrap(const tl_scene *scene, const tl_outbox *outbox, tl_writer *writer) {
    tl_parcel head = {.to = outbox->to, scene->name, scene->uid, .quoted = outbox->line};
    tl_parcel_write_head(writer, &head);
    uint64_t last = 0;
    for (size_t i = 0; i < outbox->letters.count; i++) {
        tl_bytes letter = tl_blob_bytes(outbox->letters.items[i].bytes);
        if (writer->bits / 8 + letter.size + TL_LETTER_MARGIN > TL_MAX_PARCEL) {
            break;
        }
        last = outbox->letters.items[i].number;
        tl_parcel_write_letter(writer, last, letter);
    }
    return last;
}

// With no memory for the parcel, it goes on a later tick.
static void dispatch(tl_world *world, tl_outbox *outbox, tl_post_callback *post, void *context) {
    tl_writer writer = {.allocator = world->allocator};
    uint64_t last = wrap(world->scene, outbox, &writer);
    if (!writer.failed) {
        bool is_first = outbox->sent < outbox->letters.items[0].number;
        if (is_first || world->tick >= outbox->repeat_at) {
            outbox->repeats = is_first ? 0 : TL_MIN(outbox->repeats + 1, MOST_DOUBLINGS);
            outbox->repeat_at =
                world->tick + (((tl_scene_ticks(world, 1) + 1) / 2) << outbox->repeats);
        }
        outbox->sent = last;
        outbox->overflows = last < outbox->letters.items[outbox->letters.count - 1].number;
        post(context, tl_writer_bytes(&writer));
    }
    tl_writer_free(&writer);
}

void tl_scene_collect(tl_world *world, tl_post_callback *post, void *context) {
    tl_scene *scene = world->scene;
    if (scene == NULL) {
        return;
    }
    for (size_t i = 0; i < scene->receipts.count; i++) {
        tl_parcel_post_receipt(&scene->receipts.items[i], post, context);
    }
    scene->receipts.count = 0;
    for (size_t i = 0; i < scene->outboxes.count; i++) {
        if (is_due(world, &scene->outboxes.items[i])) {
            dispatch(world, &scene->outboxes.items[i], post, context);
        }
    }
}

// ---- Receipts

// Drops the oldest letters, and puts those that were refused in the inbox, which has room.
// The line is kept a while for more messages, unless the addressee is closing.
static void settle_letters(tl_world *world, tl_outbox *outbox, size_t done,
                           const tl_parcel *receipt) {
    tl_scene *scene = world->scene;
    tl_incoming back = {.scene = outbox->to, .bounced = true};
    tl_reason_copy(back.reason, receipt->reason);
    for (size_t i = 0; i < done; i++) {
        back.bytes = outbox->letters.items[i].bytes;
        discount(scene, back.bytes);
        bool was_had = outbox->letters.items[i].number <= receipt->had;
        tl_missive_type type = tl_missive_type_of(tl_blob_bytes(back.bytes));
        if (!was_had || type == TL_MISSIVE_CLOSE) {
            outbox->hang_up_at = 0;
        } else if (tl_missive_needs_line(type)) {
            outbox->hang_up_at = world->tick + tl_scene_ticks(world, HANG_UP_SECONDS);
        }
        if (was_had) {
            tl_blob_release(&world->pool, back.bytes);
        } else {
            scene->inbox.items[scene->inbox.count++] = back;
            scene->inbox_bytes += back.bytes->size;
        }
    }
    outbox->letters.count -= done;
    for (size_t i = 0; i < outbox->letters.count; i++) {
        outbox->letters.items[i] = outbox->letters.items[done + i];
    }
}

// What has been had stays so. The rest of a receipt holds only for the line that it answers.
static tl_status take_receipt(tl_world *world, const tl_parcel *receipt, bool *changed,
                              tl_error *error) {
    tl_scene *scene = world->scene;
    tl_outbox *outbox = find_outbox(scene, receipt->from.text);
    if (outbox == NULL || receipt->writer != scene->uid) {
        return TL_OK;
    }
    bool is_current = receipt->quoted == outbox->line;
    uint64_t last = TL_MAX(receipt->had, is_current ? receipt->refused : 0);
    size_t done = TL_KEYED_POSITION(&outbox->letters, TL_MIN(last, scene->counter) + 1);
    if (!TL_RESERVE(world->allocator, &scene->inbox, scene->inbox.count + done)) {
        return TL_OUT_OF_MEMORY(error);
    }
    settle_letters(world, outbox, done, receipt);
    bool rebinds = is_current && receipt->line != outbox->line;
    outbox->line = rebinds ? receipt->line : outbox->line;
    *changed = rebinds || done > 0;
    if (*changed) {
        outbox->sent = rebinds || last > receipt->had || outbox->overflows ? 0 : outbox->sent;
        outbox->repeat_at = world->tick + (tl_scene_ticks(world, 1) + 1) / 2 + 1;
        outbox->repeats = 0;
        outbox->overflows = false;
    }
    drop_if_done(world, outbox);
    return TL_OK;
}

// ---- Letters

// What a parcel does, worked out before anything changes.
typedef struct intake {
    tl_line line;
    bool hangs_up;
    size_t taken; // which lie in the inbox, past its end
    size_t bytes;
    tl_parcel receipt;
} intake;

static bool stage(tl_world *world, intake *self, const tl_parcel *parcel, tl_bytes letter) {
    tl_scene *scene = world->scene;
    size_t at = scene->inbox.count + self->taken;
    if (!TL_RESERVE(world->allocator, &scene->inbox, at + 1)) {
        return false;
    }
    tl_blob *copy = tl_blob_create(&world->pool, letter.data, letter.size);
    scene->inbox.items[at] = (tl_incoming){copy, .scene = parcel->from};
    self->taken += copy != NULL;
    self->bytes += letter.size;
    return copy != NULL;
}

// False if memory runs out.
static bool sort_letters(tl_world *world, const tl_parcel *parcel, intake *self) {
    tl_reader letters = parcel->letters;
    uint64_t number = 0;
    for (tl_bytes letter; !self->hangs_up && tl_parcel_next(&letters, &number, &letter);) {
        tl_missive_type type = tl_missive_type_of(letter);
        if (number <= self->line.had) {
            continue;
        }
        if (world->scene->closing && tl_missive_is_new_business(type)) {
            self->receipt.refused = number;
            tl_reason_copy(self->receipt.reason, "the scene is closing");
            continue;
        }
        if (self->receipt.refused != 0 ||
            (tl_missive_needs_line(type) && parcel->quoted != self->line.id)) {
            break;
        }
        self->hangs_up = type == TL_MISSIVE_HANG_UP;
        if (!self->hangs_up && !stage(world, self, parcel, letter)) {
            return false;
        }
        self->line.had = number;
        self->line.heard = world->tick;
        self->line.is_held |= tl_missive_needs_line(type);
    }
    return true;
}

static tl_status take_letters(tl_world *world, const tl_parcel *parcel, bool *changed,
                              tl_error *error) {
    tl_scene *scene = world->scene;
    size_t at = TL_KEYED_POSITION(&scene->lines, parcel->writer);
    bool is_new = at == scene->lines.count || scene->lines.items[at].writer != parcel->writer;
    if (scene->inbox_bytes >= TL_MAX_LETTER_BYTES || scene->inbox.count >= TL_MAX_LETTERS ||
        (is_new && scene->lines.count == MOST_LINES)) {
        return TL_OK; // as if it were lost, so that it comes again
    }
    uint64_t counter = scene->counter;
    intake self = {.receipt = tl_parcel_answer(parcel)};
    self.line = is_new ? (tl_line){parcel->writer, tl_scene_new_id(scene), .heard = world->tick}
                       : scene->lines.items[at];
    if (!TL_RESERVE(world->allocator, &scene->lines, scene->lines.count + 1) ||
        !sort_letters(world, parcel, &self)) {
        for (size_t i = 0; i < self.taken; i++) {
            tl_blob_release(&world->pool, scene->inbox.items[scene->inbox.count + i].bytes);
        }
        scene->counter = counter;
        return TL_OUT_OF_MEMORY(error);
    }
    *changed = is_new || self.taken > 0 || self.hangs_up;
    scene->inbox.count += self.taken;
    scene->inbox_bytes += self.bytes;
    if (is_new) {
        TL_INSERT_AT(&scene->lines, at, self.line);
    }
    scene->lines.items[at] = self.line;
    if (self.hangs_up) {
        TL_REMOVE_AT(&scene->lines, at);
    }
    self.receipt.line = self.hangs_up ? 0 : self.line.id;
    self.receipt.had = self.line.had;
    if (scene->receipts.count < MOST_RECEIPTS) { // nobody collects them in a replay
        (void)TL_PUSH(world->allocator, &scene->receipts, self.receipt);
    }
    return TL_OK;
}

// A scene that has closed answers nothing, so the writer tries again once it has been deleted.
tl_status tl_scene_deliver(tl_world *world, tl_bytes parcel, tl_error *error) {
    if (world->undo.depth > 0) {
        return TL_FAIL(error, TL_REFUSED, "a rule cannot deliver to its own world");
    }
    tl_parcel opened;
    TL_TRY(tl_parcel_open(parcel, &opened, error));
    TL_TRY(tl_scene_provide(world, error));
    if (strcmp(opened.to.text, world->scene->name.text) != 0) {
        return TL_FAIL(error, TL_INVALID, "the parcel is for \"%s\", and this is \"%s\"",
                       opened.to.text, world->scene->name.text);
    }
    bool changed = false;
    if (!world->scene->closed) {
        TL_TRY(opened.is_receipt ? take_receipt(world, &opened, &changed, error)
                                 : take_letters(world, &opened, &changed, error));
    }
    if (changed) {
        tl_world_enter(world, (tl_journal_entry){TL_ENTRY_PARCEL, .bytes = parcel});
    }
    return TL_OK;
}

// ---- Lines

tl_status tl_scene_tend_lines(tl_world *world, tl_error *error) {
    tl_scene *scene = world->scene;
    for (size_t i = 0; i < scene->outboxes.count; i++) {
        tl_outbox *outbox = &scene->outboxes.items[i];
        if (outbox->letters.count == 0 && (scene->closing || world->tick >= outbox->hang_up_at)) {
            tl_missive letter = {.type = TL_MISSIVE_HANG_UP};
            TL_TRY(tl_scene_post(world, outbox->to.text, &letter, error));
            outbox->must_hang_up = false;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < scene->lines.count; i++) {
        tl_line line = scene->lines.items[i];
        if (line.is_held || world->tick < line.heard + tl_scene_ticks(world, LINE_SECONDS)) {
            scene->lines.items[kept++] = line;
        }
    }
    scene->lines.count = kept;
    return TL_OK;
}

bool tl_scene_holds_lines(const tl_scene *scene) {
    for (size_t i = 0; i < scene->lines.count; i++) {
        if (scene->lines.items[i].is_held) {
            return true;
        }
    }
    return false;
}
