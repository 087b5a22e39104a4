// What has entered a scene, for people who read a journal.
#include "world/scene_letter.h"

#include <inttypes.h>
#include <stdio.h>

static void tell_letters(tl_parcel *parcel, char *line, size_t size) {
    static const char *const words[TL_MISSIVE_TYPES] = {
        [TL_MISSIVE_OPEN] = "open",       [TL_MISSIVE_ASK] = "ask",
        [TL_MISSIVE_GRANT] = "grant",     [TL_MISSIVE_DENY] = "deny",
        [TL_MISSIVE_CANCEL] = "cancel",   [TL_MISSIVE_TRAVEL] = "travel",
        [TL_MISSIVE_LANDED] = "landed",   [TL_MISSIVE_RETURN] = "return",
        [TL_MISSIVE_NOTICE] = "notice",   [TL_MISSIVE_HANG_UP] = "hang up",
        [TL_MISSIVE_MESSAGE] = "message", [TL_MISSIVE_CLOSE] = "close",
        [TL_MISSIVE_BAN] = "ban",         [TL_MISSIVE_PROBE] = "probe",
        [TL_MISSIVE_DISOWN] = "disown",
    };
    (void)snprintf(line, size, "a parcel from %s", parcel->from.text);
    const char *before = ":";
    uint64_t number = 0;
    tl_missive letter;
    for (tl_bytes bytes;
         tl_parcel_next(&parcel->letters, &number, &bytes) && tl_missive_read(bytes, &letter);
         before = ",") {
        size_t used = strlen(line);
        (void)snprintf(line + used, size - used, "%s %s%s%s", before, words[letter.type],
                       letter.name[0] != '\0' ? " " : "", letter.name);
        used = strlen(line);
        if (letter.account != 0) {
            (void)snprintf(line + used, size - used, " for account %" PRIu64, letter.account);
        }
    }
}

void tl_scene_tell_entry(const tl_journal_entry *entry, char *line, size_t size) {
    tl_wish wish;
    tl_parcel parcel;
    if (entry->type == TL_ENTRY_PROBE) {
        (void)snprintf(line, size, "the address of account %" PRIu64 " is probed", entry->word);
    } else if (entry->type == TL_ENTRY_WISH && tl_wish_read(entry->bytes, &wish)) {
        (void)snprintf(line, size, "account %" PRIu64 " wishes for %s as %s", entry->word,
                       wish.scene.text, wish.player_name);
    } else if (entry->type == TL_ENTRY_WISH ||
               tl_parcel_open(entry->bytes, &parcel, NULL) != TL_OK) {
        (void)snprintf(line, size, "something damaged from another scene");
    } else if (!parcel.is_receipt) {
        tell_letters(&parcel, line, size);
    } else if (parcel.refused != 0) {
        (void)snprintf(line, size, "a parcel to %s bounces: %s", parcel.from.text, parcel.reason);
    } else {
        (void)snprintf(line, size, "a receipt from %s", parcel.from.text);
    }
}
