// The reader of blueprints, and what `tellus rate` then does with one.
//
// What is read lies within its stated size and can be built, every input has a tile of its own, and
// JSON reads the same when it is packed.
#include "script.h"

#include "cli/rate_trial.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    TEXT,
    JSON, // read as it is, and packed
    OPS,
};

static char *pack(const char *json) {
    uLongf size = compressBound(strlen(json));
    uint8_t *bytes = malloc(size);
    require(bytes != NULL && compress(bytes, &size, (const Bytef *)json, strlen(json)) == Z_OK,
            "cannot compress");
    size_t letters = sodium_base64_ENCODED_LEN(size, sodium_base64_VARIANT_ORIGINAL);
    char *text = malloc(1 + letters);
    require(text != NULL, "out of memory");
    text[0] = '0';
    sodium_bin2base64(text + 1, letters, bytes, size, sodium_base64_VARIANT_ORIGINAL);
    free(bytes);
    return text;
}

static void check_gates(const tl_gates *gates, const tl_blueprint *page) {
    int64_t last = -1;
    for (size_t i = 0; i < gates->count; i++) {
        tl_end end = gates->items[i].end;
        assert_in_range(end.x, 0, page->width - 1);
        assert_in_range(end.y, 0, page->height - 1);
        int64_t tile = (int64_t)end.y * page->width + end.x;
        require(tile > last, "gates are out of order");
        last = tile;
    }
}

// The one thing that the reader leaves to the factory is a recipe for the wrong machine.
static void build(tl_trial *trial, const tl_blueprint *page) {
    tl_error error = {0};
    if (succeeded(tl_trial_build(trial, page, &error), &error)) {
        check_gates(&trial->inputs, page);
        check_gates(&trial->outputs, page);
    } else {
        require(strstr(error.message, "cannot make") != NULL, "%s", error.message);
    }
}

// Spaces that JSON does not have may stand around a text, but not in a packed one.
static void compare_packed(const char *json, const tl_book *book, const tl_catalogue *catalogue) {
    if (json[0] != '{' || json[strlen(json) - 1] != '}') {
        return;
    }
    char *text = pack(json);
    tl_book packed;
    assert_ok(tl_book_read(&packed, text, catalogue, &error));
    assert_int_equal(packed.pages.count, book->pages.count);
    for (size_t i = 0; i < book->pages.count; i++) {
        assert_string_equal(packed.pages.items[i].label, book->pages.items[i].label);
        assert_int_equal(packed.pages.items[i].builds.count, book->pages.items[i].builds.count);
        assert_int_equal(packed.pages.items[i].skipped.count, book->pages.items[i].skipped.count);
    }
    tl_book_free(&packed);
    free(text);
}

// Loading the catalogue takes far longer than a refusal, and so does making a world. The first is
// done once, and a world is kept until something is built in it.
void fuzz_run(tl_bytes input) {
    static tl_trial foundry;
    static tl_trial trial;
    if (foundry.world == NULL) {
        assert_ok(tl_trial_open_foundry(&foundry, &error));
    }
    for (script_record next = {0}; script_next(&input, OPS, &next);) {
        if (trial.world == NULL) {
            assert_ok(tl_trial_open(&trial, foundry.catalogue, &error));
        }
        tl_book book;
        tl_error fault = {0};
        if (succeeded(tl_book_read(&book, next.text, trial.catalogue, &fault), &fault)) {
            if (next.op == JSON) {
                compare_packed(next.text, &book, trial.catalogue);
            }
            build(&trial, &book.pages.items[book.pages.count - 1]);
            tl_trial_close(&trial);
        }
        tl_book_free(&book);
    }
}

void fuzz_make_seeds(void) {
    static const char *const samples[] = {
        "{'blueprint':{'label':'Old','version':64424509440,'tiles':[{'name':'concrete'}],"
        "'entities':[{'name':'transport-belt','position':{'x':0,'y':0},'direction':2},"
        "{'name':'splitter','position':{'x':1,'y':0.5},'direction':2,'filter':'coal'},"
        "{'name':'underground-belt','position':{'x':2,'y':0},'direction':2,'type':'input'},"
        "{'name':'underground-belt','position':{'x':4,'y':0},'direction':2,'type':'output'},"
        "{'name':'transport-belt','position':{'x':4,'y':1}},"
        "{'name':'burner-mining-drill','position':{'x':4.5,'y':2.5}},{'name':'pipe'}]}}",

        "{'blueprint_book':{'blueprints':[{'upgrade_planner':{}},{'blueprint':{'entities':{}}},"
        "{'blueprint':{'version':562949953421312,'entities':["
        "{'name':'assembling-machine-2','position':{'x':1.5,'y':1.5},'recipe':'science-pack-1',"
        "'quality':'rare','items':[{'id':{'name':'module'},'items':{'in_inventory':[{}]}}]},"
        "{'name':'inserter','position':{'x':3.5,'y':1.5},'direction':4,'use_filters':true,"
        "'filters':[{'name':'stone'}],'control_behavior':{},'items':{'coal':2}},"
        "{'name':'splitter','position':{'x':5,'y':1.5},'output_priority':'left',"
        "'filter':{'name':'rail'}},{'name':'iron-chest','position':{'x':4.5,'y':0.5}}]}}]}}",
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        char *json = strdup(samples[i]);
        require(json != NULL, "out of memory");
        for (char *quote = json; (quote = strchr(quote, '\'')) != NULL;) {
            *quote = '"';
        }
        char *text = pack(json);
        script seed = {0};
        script_add_text(&seed, JSON, json);
        fuzz_save_seed(&seed);
        script_add_text(&seed, TEXT, text);
        fuzz_save_seed(&seed);
        free(text);
        free(json);
    }
}
