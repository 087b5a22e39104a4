#include "cli/rate_gates.h"

#include "base/guess.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_ITEM "iron-plate"
#define NONE "none"

enum {
    MAX_ENTRY = 200 // bytes
};

// A walk over the entries of all the lists that one option was given.
typedef struct entries {
    const tl_texts *lists;
    size_t next_list;
    const char *rest; // of the present list, or NULL
    char entry[MAX_ENTRY];
} entries;

// An entry that is too long is cut, and then means nothing.
static bool next_entry(entries *walk) {
    if (walk->rest == NULL && walk->next_list == walk->lists->count) {
        return false;
    }
    const char *start = walk->rest != NULL ? walk->rest : walk->lists->items[walk->next_list++];
    size_t size = strcspn(start, ",");
    snprintf(walk->entry, sizeof walk->entry, "%.*s", (int)size, start);
    walk->rest = start[size] == ',' ? start + size + 1 : NULL;
    return true;
}

static char *trim(char *text) {
    text += strspn(text, " ");
    for (size_t size = strlen(text); size > 0 && text[size - 1] == ' '; size--) {
        text[size - 1] = '\0';
    }
    return text;
}

// Ends a text at a mark, and returns what followed; or NULL.
static char *split(char *text, char mark) {
    char *at = strchr(text, mark);
    if (at == NULL) {
        return NULL;
    }
    *at = '\0';
    return at + 1;
}

static tl_status find_gate(const tl_gates *gates, const char *sort, const char *number,
                           tl_gate **gate, tl_error *error) {
    if (number[0] == '\0' || number[strspn(number, "0123456789")] != '\0') {
        return TL_FAIL(error, TL_INVALID, "'%s' is not the number of an %s", number, sort);
    }
    unsigned long long index = strtoull(number, NULL, 10);
    if (index >= gates->count) {
        return TL_FAIL(error, TL_RANGE, "there is no %s %s: the blueprint has %zu, counted from 0",
                       sort, number, gates->count);
    }
    *gate = &gates->items[index];
    return TL_OK;
}

static tl_status open_listed(tl_gates *gates, const char *sort, const tl_texts *lists,
                             tl_error *error) {
    for (size_t i = 0; i < gates->count; i++) {
        gates->items[i].open = lists->count == 0;
    }
    for (entries walk = {.lists = lists}; next_entry(&walk);) {
        const char *number = trim(walk.entry);
        if (strcmp(number, NONE) != 0) {
            tl_gate *gate = NULL;
            TL_TRY(find_gate(gates, sort, number, &gate, error));
            gate->open = true;
        }
    }
    return TL_OK;
}

// ---- Feeds

static tl_status find_item(const tl_catalogue *catalogue, const char *name, tl_item *item,
                           tl_error *error) {
    *item = tl_catalogue_item(catalogue, name);
    if (*item != 0 || name[0] == '\0' || strcmp(name, NONE) == 0) {
        return TL_OK;
    }
    tl_word_guess guess = tl_guess_begin(name);
    for (int i = 0; i < catalogue->item_count; i++) {
        tl_guess_offer(&guess, catalogue->items[i].name);
    }
    if (guess.best != NULL) {
        return TL_FAIL(error, TL_NOT_FOUND, "there is no item '%s'; did you mean %s?", name,
                       guess.best);
    }
    return TL_FAIL(error, TL_NOT_FOUND, "there is no item '%s'; a feed is like 0=iron-ore/coal",
                   name);
}

// `others` stands for the inputs that are not named.
static tl_status take_feed(tl_trial *trial, char *entry, tl_gate *others, tl_error *error) {
    tl_gate *gate = others;
    char *left = split(entry, '=');
    if (left != NULL) {
        TL_TRY(find_gate(&trial->inputs, "input", trim(entry), &gate, error));
    }
    if (tl_gate_is_fed(gate)) {
        return TL_FAIL(error, TL_INVALID,
                       "an input has two feeds; one for each lane is like "
                       "0=iron-ore/coal");
    }
    left = left != NULL ? left : entry;
    char *right = split(left, '/');
    TL_TRY(find_item(trial->catalogue, trim(left), &gate->feed[0], error));
    TL_TRY(find_item(trial->catalogue, trim(right != NULL ? right : left), &gate->feed[1], error));
    return tl_gate_is_fed(gate) ? TL_OK : TL_FAIL(error, TL_INVALID, "a feed names no item");
}

static tl_status set_feeds(tl_trial *trial, const tl_texts *lists, tl_error *error) {
    tl_gate others = {0};
    for (entries walk = {.lists = lists}; next_entry(&walk);) {
        TL_TRY(take_feed(trial, walk.entry, &others, error));
    }
    if (!tl_gate_is_fed(&others) && !trial->has_machines) {
        others.feed[0] = others.feed[1] = tl_catalogue_item(trial->catalogue, USUAL_ITEM);
    }
    for (size_t i = 0; i < trial->inputs.count; i++) {
        tl_gate *input = &trial->inputs.items[i];
        if (!tl_gate_is_fed(input)) {
            memcpy(input->feed, others.feed, sizeof input->feed);
        }
        input->open &= tl_gate_is_fed(input);
    }
    return TL_OK;
}

static tl_status blame(const char *option, tl_status status, tl_error *error) {
    if (status != TL_OK) {
        tl_error_prefix(error, "%s", option);
    }
    return status;
}

tl_status tl_trial_open_gates(tl_trial *trial, const tl_gate_choices *choices, tl_error *error) {
    TL_TRY(blame("--inputs", open_listed(&trial->inputs, "input", &choices->inputs, error), error));
    TL_TRY(blame("--outputs", open_listed(&trial->outputs, "output", &choices->outputs, error),
                 error));
    return blame("--feed", set_feeds(trial, &choices->feeds, error), error);
}
