#include "world/scene_letter.h"

#include "base/text.h"
#include "world/schema.h"

enum {
    VERSION = 1
};

// ---- Names

tl_status tl_scene_check_name(const char *name, tl_error *error) {
    size_t size = name != NULL ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;
    if (size == 0 || size > TL_MAX_SCENE_NAME || name[size] != '\0') {
        return TL_FAIL(error, TL_INVALID, "a scene's name is 1 to %d of a-z, 0-9, - and _",
                       TL_MAX_SCENE_NAME);
    }
    return TL_OK;
}

tl_scene_name tl_scene_name_of(const char *text) {
    tl_scene_name name = {""};
    memcpy(name.text, text, strlen(text) + 1);
    return name;
}

tl_scene_name tl_read_scene_name(tl_reader *reader) {
    tl_scene_name name = {""};
    tl_read_text(reader, name.text, TL_MAX_SCENE_NAME);
    tl_expect(reader, tl_scene_check_name(name.text, NULL) == TL_OK);
    return name;
}

void tl_reason_copy(char reason[TL_MAX_REASON + 1], const char *text) {
    size_t size = tl_text_fit(text, TL_MAX_REASON);
    size = tl_text_is_valid(text, size) ? size : 0;
    memmove(reason, text, size);
    reason[size] = '\0';
}

// ---- Letters

// What each type holds, in this order.
enum {
    ACCOUNT = 1 << 0,
    MOVE = 1 << 1,
    TICKET = 1 << 2,
    COUNT = 1 << 3,
    SECONDS = 1 << 4,
    PASSING = 1 << 5,
    NAME = 1 << 6,
    REASON = 1 << 7,
    BYTES = 1 << 8,
    SCENE = 1 << 9,
};

static const uint16_t contents[TL_MISSIVE_TYPES] = {
    [TL_MISSIVE_OPEN] = NAME | BYTES,
    [TL_MISSIVE_ASK] = ACCOUNT | MOVE | PASSING | NAME | BYTES,
    [TL_MISSIVE_GRANT] = ACCOUNT | MOVE | TICKET,
    [TL_MISSIVE_DENY] = ACCOUNT | MOVE | REASON,
    [TL_MISSIVE_CANCEL] = ACCOUNT | TICKET,
    [TL_MISSIVE_TRAVEL] = ACCOUNT | MOVE | TICKET | COUNT | SECONDS | PASSING | BYTES,
    [TL_MISSIVE_LANDED] = ACCOUNT | MOVE,
    [TL_MISSIVE_RETURN] = ACCOUNT | MOVE | REASON,
    [TL_MISSIVE_NOTICE] = ACCOUNT | COUNT | SCENE,
    [TL_MISSIVE_HANG_UP] = 0,
    [TL_MISSIVE_MESSAGE] = NAME | BYTES,
    [TL_MISSIVE_CLOSE] = 0,
    [TL_MISSIVE_BAN] = ACCOUNT | COUNT | SECONDS | REASON,
    [TL_MISSIVE_PROBE] = ACCOUNT | COUNT,
    [TL_MISSIVE_DISOWN] = ACCOUNT | COUNT,
};

void tl_missive_write(tl_writer *writer, const tl_missive *letter) {
    unsigned has = contents[letter->type];
    uint64_t words[] = {letter->account, letter->move, letter->ticket, letter->count, 0};
    memcpy(&words[4], &letter->seconds, sizeof letter->seconds);
    tl_write(writer, letter->type, 8);
    TL_EACH_BIT (word, has & (PASSING - 1)) {
        tl_write_64(writer, words[word]);
    }
    if (has & PASSING) {
        tl_write_count(writer, letter->passing);
    }
    if (has & NAME) {
        tl_write_text(writer, letter->name);
    }
    if (has & REASON) {
        tl_write_text(writer, letter->reason);
    }
    if (has & BYTES) {
        tl_write_aligned(writer, letter->bytes);
    }
    if (has & SCENE) {
        tl_write_text(writer, letter->scene.text);
    }
}

static bool makes_sense(const tl_missive *letter) {
    unsigned has = contents[letter->type];
    bool has_name = (has & NAME) && (letter->type != TL_MISSIVE_ASK || letter->name[0] != '\0');
    size_t most = letter->type == TL_MISSIVE_TRAVEL ? TL_MAX_BAGGAGE : TL_MAX_MESSAGE + 1;
    return (letter->account != 0 || !(has & ACCOUNT)) && letter->count <= INT64_MAX &&
           letter->seconds >= 0 && (!has_name || tl_check_name(letter->name, NULL) == TL_OK) &&
           letter->bytes.size <= most &&
           (letter->bytes.size > 0 || !tl_missive_makes_scene(letter));
}

bool tl_missive_read(tl_bytes bytes, tl_missive *letter) {
    tl_reader reader = {.bytes = bytes};
    uint64_t type = tl_read(&reader, 8);
    *letter = (tl_missive){0};
    if (!tl_expect(&reader, type < TL_MISSIVE_TYPES)) {
        return false;
    }
    unsigned has = contents[type];
    uint64_t words[5] = {0};
    TL_EACH_BIT (word, has & (PASSING - 1)) {
        words[word] = tl_read_64(&reader);
    }
    *letter = (tl_missive){(tl_missive_type)type, words[0], words[1], words[2], .count = words[3]};
    memcpy(&letter->seconds, &words[4], sizeof letter->seconds);
    if (has & PASSING) {
        letter->passing = (tl_passing)tl_read_count(&reader, TL_PASSING_ABSENT);
    }
    if (has & NAME) {
        tl_read_text(&reader, letter->name, TL_MAX_NAME);
    }
    if (has & REASON) {
        tl_read_text(&reader, letter->reason, TL_MAX_REASON);
    }
    if (has & BYTES) {
        letter->bytes = tl_read_aligned(&reader);
    }
    if (has & SCENE) {
        letter->scene = tl_read_scene_name(&reader);
    }
    return tl_expect_end(&reader) && makes_sense(letter);
}

// ---- Parcels

void tl_parcel_write_head(tl_writer *writer, const tl_parcel *parcel) {
    tl_write(writer, VERSION, 8);
    tl_write_text(writer, parcel->to.text);
    tl_write_text(writer, parcel->from.text);
    tl_write_64(writer, parcel->writer);
    tl_write_64(writer, parcel->quoted);
    if (tl_write_flag(writer, parcel->is_receipt)) {
        tl_write_64(writer, parcel->line);
        tl_write_64(writer, parcel->had);
        tl_write_64(writer, parcel->refused);
        tl_write_text(writer, parcel->reason);
    }
}

void tl_parcel_write_letter(tl_writer *writer, uint64_t number, tl_bytes letter) {
    tl_write_count(writer, number);
    tl_write_aligned(writer, letter);
}

void tl_parcel_post_receipt(const tl_parcel *receipt, tl_post_callback *post, void *context) {
    uint8_t room[TL_MAX_PARCEL_HEAD] = {0};
    tl_writer writer = {room, .capacity = sizeof room};
    tl_parcel_write_head(&writer, receipt);
    post(context, tl_writer_bytes(&writer));
}

bool tl_parcel_next(tl_reader *letters, uint64_t *number, tl_bytes *letter) {
    if (tl_reader_is_at_end(letters)) {
        return false;
    }
    *number = tl_read_count(letters, INT64_MAX);
    *letter = tl_read_aligned(letters);
    return !letters->failed;
}

static void check_letters(tl_reader *reader) {
    uint64_t last = 0;
    uint64_t number = 0;
    tl_missive letter;
    for (tl_bytes bytes; tl_parcel_next(reader, &number, &bytes); last = number) {
        tl_expect(reader, number > last && tl_missive_read(bytes, &letter));
    }
    tl_expect(reader, last > 0);
}

tl_status tl_parcel_open(tl_bytes bytes, tl_parcel *parcel, tl_error *error) {
    if (bytes.size > TL_MAX_PARCEL) {
        return TL_FAIL(error, TL_MALFORMED, "a parcel has at most %d bytes, not %zu", TL_MAX_PARCEL,
                       bytes.size);
    }
    tl_reader reader = {.bytes = bytes};
    if (tl_read(&reader, 8) != VERSION) {
        return TL_FAIL(error, TL_MALFORMED, "it is no parcel that this version of Tellus reads");
    }
    *parcel = (tl_parcel){.to = tl_read_scene_name(&reader)};
    parcel->from = tl_read_scene_name(&reader);
    parcel->writer = tl_read_64(&reader);
    parcel->quoted = tl_read_64(&reader);
    parcel->is_receipt = tl_read_flag(&reader);
    if (parcel->is_receipt) {
        parcel->line = tl_read_64(&reader);
        parcel->had = tl_read_64(&reader);
        parcel->refused = tl_read_64(&reader);
        tl_read_text(&reader, parcel->reason, TL_MAX_REASON);
    } else {
        parcel->letters = reader;
        check_letters(&reader);
    }
    return tl_expect_end(&reader)
               ? TL_OK
               : TL_FAIL(error, TL_MALFORMED, "the parcel is cut short or damaged");
}

tl_parcel tl_parcel_answer(const tl_parcel *parcel) {
    return (tl_parcel){true, parcel->from, parcel->to, parcel->writer, .quoted = parcel->quoted};
}

static bool next_letter(tl_parcel *parcel, uint64_t *number, tl_missive *letter) {
    tl_bytes bytes;
    return tl_parcel_next(&parcel->letters, number, &bytes) && tl_missive_read(bytes, letter);
}

// Only the first letter can make a scene, so those before one that would are bounced without it.
tl_status tl_parcel_read(tl_bytes parcel, tl_envelope *envelope, tl_error *error) {
    tl_parcel opened;
    TL_TRY(tl_parcel_open(parcel, &opened, error));
    *envelope = (tl_envelope){.is_receipt = opened.is_receipt};
    memcpy(envelope->to, opened.to.text, sizeof envelope->to);
    uint64_t number = 0;
    tl_missive first;
    if (next_letter(&opened, &number, &first) && tl_missive_makes_scene(&first)) {
        memcpy(envelope->type, first.name, sizeof envelope->type);
        envelope->charter = first.bytes;
    }
    return TL_OK;
}

void tl_parcel_bounce(tl_bytes parcel, const char *reason, tl_post_callback *post, void *context) {
    tl_parcel opened;
    if (tl_parcel_open(parcel, &opened, NULL) != TL_OK || opened.is_receipt) {
        return;
    }
    tl_parcel receipt = tl_parcel_answer(&opened);
    tl_reason_copy(receipt.reason, reason != NULL ? reason : "there is no such scene");
    uint64_t number = 0;
    tl_missive letter;
    while (next_letter(&opened, &number, &letter) &&
           (receipt.refused == 0 || !tl_missive_makes_scene(&letter))) {
        receipt.refused = number;
    }
    tl_parcel_post_receipt(&receipt, post, context);
}
