// tellus rate: runs a blueprint with no server, and reports its steady items a second.
#include "base/numbers.h"
#include "cli/blueprint_text.h"
#include "cli/commands.h"
#include "cli/rate_gates.h"
#include "cli/rate_report.h"
#include "cli/text_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct choices {
    const char *path;
    tl_gate_choices gates;
    double seconds;
    uint64_t page;
    bool empty_chests, list, json;
} choices;

static tl_status read_book(const char *path, const tl_catalogue *catalogue, tl_book *book,
                           tl_error *error) {
    const tl_text_rules rules = {TL_MAX_BLUEPRINT_BYTES, TL_LONG_BLUEPRINT,
                                 TL_NO_BLUEPRINT ": it is not text"};
    char *text = NULL;
    TL_TRY(strcmp(path, "-") == 0 ? tl_text_read_stream(stdin, rules, &text, error)
                                  : tl_text_read_file(path, rules, &text, error));
    tl_status status = tl_book_read(book, text, catalogue, error);
    tl_free(NULL, text);
    return status;
}

static int rate_page(const tl_usage *usage, const choices *chosen, tl_trial *trial,
                     const tl_book *book) {
    tl_error error;
    if (chosen->page >= book->pages.count) {
        return tl_usage_error(
            usage, "--page: there is no page %" PRIu64 ": the file has %zu, counted from 0",
            chosen->page, book->pages.count);
    }
    if (tl_trial_build(trial, &book->pages.items[chosen->page], &error) != TL_OK) {
        return tl_command_failure(usage, "%s: %s", chosen->path, error.message);
    }
    if (tl_trial_open_gates(trial, &chosen->gates, &error) != TL_OK) {
        return tl_usage_error(usage, "%s", error.message);
    }
    trial->empties_stores = chosen->empty_chests;
    trial->progress = tl_progress_begin(stderr);
    tl_status status = tl_trial_run(trial, (uint32_t)ceil(chosen->seconds), &error);
    tl_progress_wipe(&trial->progress);
    if (status != TL_OK) {
        return tl_command_failure(usage, "%s", error.message);
    }
    (chosen->json ? tl_rate_print_json : tl_rate_print_table)(trial, book, chosen->page);
    return TL_EXIT_OK;
}

static int rate_file(const tl_usage *usage, const choices *chosen, tl_trial *trial) {
    tl_book book = {0};
    tl_error error;
    int status = TL_EXIT_OK;
    if (read_book(chosen->path, trial->catalogue, &book, &error) != TL_OK) {
        status = tl_command_failure(usage, "%s: %s", chosen->path, error.message);
    } else if (!chosen->list) {
        status = rate_page(usage, chosen, trial, &book);
    } else if (chosen->json) {
        tl_book_print_json(&book, trial->catalogue);
    } else {
        tl_book_print_table(&book);
    }
    tl_book_free(&book);
    return status;
}

int tl_cli_rate(int argc, char **argv) {
    choices chosen = {0};
    const tl_option options[] = {
        {"FILE", NULL, "A blueprint or a book, as a string or JSON; - is standard input",
         .text = &chosen.path},
        {"--feed", "LIST", "What inputs get, left lane first: 0=iron-ore/coal,1=stone",
         .texts = &chosen.gates.feeds},
        {"--inputs", "LIST", "Leave only these inputs open: 0,2", .texts = &chosen.gates.inputs},
        {"--outputs", "LIST", "Leave only these outputs open: 1,3", .texts = &chosen.gates.outputs},
        {"--empty-chests", NULL, "Keep empty the chests that no arm takes from",
         .flag = &chosen.empty_chests},
        {"--seconds", "S", "Once steady, measure over at least this much play",
         .number = &chosen.seconds, .min = 1, .max = 86400},
        {"--page", "N", "Which blueprint of a book, from 0", .whole = &chosen.page},
        {"--list", NULL, "Only list the pages", .flag = &chosen.list},
        {"--json", NULL, "Print one JSON object", .flag = &chosen.json},
    };
    const tl_usage usage = {
        .command = "rate",
        .summary = "Runs a Factorio blueprint until it is steady, and reports its items a second.",
        .example = "echo "
                   "'{\"blueprint\":{\"entities\":[{\"name\":\"transport-belt\",\"position\":{"
                   "\"x\":0,\"y\":0}}]}}' > belt.json\n"
                   "tellus rate belt.json --feed 0=iron-ore/coal",
        .options = options,
        .option_count = TL_COUNT_OF(options),
    };
    int status = TL_EXIT_OK;
    if (!tl_options_parse(&usage, argc, argv, &status)) {
        return status;
    }
    tl_trial trial;
    tl_error error;
    status = tl_trial_open_foundry(&trial, &error) == TL_OK
                 ? rate_file(&usage, &chosen, &trial)
                 : tl_command_failure(&usage, "%s", error.message);
    tl_trial_close(&trial);
    return status;
}
