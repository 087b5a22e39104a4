#include "cli/rate_report.h"

#include "base/text.h"
#include "host/json.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_SHOWN = 120 // bytes of a label or a name, in a table
};

static const char *const directions[] = {"north", "east", "south", "west"};
static const char *const sides[] = {"either", "left", "right"};

static const struct {
    const char *key, *title;
} inner_flows[TL_INNER_FLOWS] = {
    [TL_FLOW_MADE] = {"made", "Made"},
    [TL_FLOW_USED] = {"used", "Used"},
    [TL_FLOW_STOKED] = {"stoked", "Stoked into burner drills"},
    [TL_FLOW_EMPTIED] = {"emptied", "Emptied from chests"},
};

static const char *item_name(const tl_catalogue *catalogue, tl_item item) {
    return catalogue->items[item - 1].name;
}

// Of one item, or of all for item zero, in some flows together.
static double rate_of(const tl_flow *flows, int count, tl_item item) {
    double rate = 0;
    for (int i = 0; i < count; i++) {
        rate += tl_flow_rate(&flows[i], item);
    }
    return round(rate * 1e4) / 1e4;
}

// The next item after this that has a rate in some flows, or zero.
static tl_item next_moving(const tl_trial *trial, const tl_flow *flows, int count, tl_item item) {
    while (++item <= trial->catalogue->item_count) {
        if (rate_of(flows, count, item) > 0) {
            return item;
        }
    }
    return 0;
}

// ---- What may explain a low rate

static size_t count_unfed(const tl_trial *trial) {
    size_t count = 0;
    for (size_t i = 0; i < trial->inputs.count; i++) {
        count += !tl_gate_is_fed(&trial->inputs.items[i]);
    }
    return count;
}

static size_t count_unfuelled(const tl_trial *trial) {
    size_t count = 0;
    for (const tl_structure *at = NULL; (at = tl_factory_next(trial->factory, at)) != NULL;) {
        count += at->activity == TL_UNFUELLED;
    }
    return count;
}

static size_t count_full_chests(const tl_trial *trial) {
    size_t count = 0;
    for (size_t i = 0; i < trial->stores.count; i++) {
        const tl_structure *chest = trial->stores.items[i];
        count += chest->stacks[chest->type->stacks - 1].count > 0;
    }
    return count;
}

// ---- Tables

static void print_safely(const char *text) {
    char shown[MAX_SHOWN + 1];
    size_t size = tl_text_fit(text, MAX_SHOWN);
    snprintf(shown, sizeof shown, "%.*s", (int)size, text);
    tl_text_make_printable(shown);
    printf("%s%s", shown, text[size] != '\0' ? "..." : "");
}

static void print_heading(const tl_book *book, size_t number) {
    const tl_blueprint *page = &book->pages.items[number];
    if (book->pages.count > 1) {
        printf("Page %zu: ", number);
    }
    print_safely(page->label);
    printf("%s%d by %d tiles, %zu structure%s\n", page->label[0] != '\0' ? ", " : "", page->width,
           page->height, page->builds.count, page->builds.count == 1 ? "" : "s");
}

static void print_gate(const tl_trial *trial, const tl_gate *gate, size_t number) {
    const tl_flow *lanes = gate->lanes;
    printf("%6zu %5d %5d  %-6s", number, gate->end.x, gate->end.y,
           directions[gate->end.structure->direction]);
    if (!gate->open) {
        printf(" %8s\n", "shut");
        return;
    }
    printf(" %8.2f %7.2f %7.2f", rate_of(lanes, TL_GATE_LANES, 0), rate_of(&lanes[0], 1, 0),
           rate_of(&lanes[1], 1, 0));
    tl_item first = next_moving(trial, lanes, TL_GATE_LANES, 0);
    bool mixed = first != 0 && next_moving(trial, lanes, TL_GATE_LANES, first) != 0;
    for (tl_item item = first; item != 0; item = next_moving(trial, lanes, TL_GATE_LANES, item)) {
        printf("%s%s", item == first ? "  " : ", ", item_name(trial->catalogue, item));
        if (mixed) {
            printf(" %.2f", rate_of(lanes, TL_GATE_LANES, item));
        }
    }
    printf("\n");
}

static void print_gates(const tl_trial *trial, const char *title, const tl_gates *gates) {
    if (gates->count == 0) {
        printf("\n%ss: none\n", title);
        return;
    }
    printf("\n%-6s %5s %5s  %-6s %8s %7s %7s\n", title, "x", "y", "way", "items/s", "left",
           "right");
    for (size_t i = 0; i < gates->count; i++) {
        print_gate(trial, &gates->items[i], i);
    }
}

static void print_flow(const tl_trial *trial, const char *title, const tl_flow *flow) {
    tl_item item = next_moving(trial, flow, 1, 0);
    if (item != 0) {
        printf("\n%-26s %8s\n", title, "items/s");
    }
    for (; item != 0; item = next_moving(trial, flow, 1, item)) {
        printf("  %-24s %8.2f\n", item_name(trial->catalogue, item), rate_of(flow, 1, item));
    }
}

static void print_skipped(const tl_blueprint *page) {
    for (size_t i = 0; i < page->skipped.count; i++) {
        printf("%s%6" PRIu64 " ", i == 0 ? "\nSkipped\n" : "", page->skipped.items[i].count);
        print_safely(page->skipped.items[i].name);
        printf("\n");
    }
}

static void print_remark(const char *subject, size_t count, const char *advice) {
    if (count > 0) {
        printf("%s: %zu. %s.\n", subject, count, advice);
    }
}

void tl_rate_print_table(const tl_trial *trial, const tl_book *book, size_t page) {
    size_t full_chests = count_full_chests(trial);
    print_heading(book, page);
    print_gates(trial, "Input", &trial->inputs);
    print_gates(trial, "Output", &trial->outputs);
    for (int i = 0; i < TL_INNER_FLOWS; i++) {
        print_flow(trial, inner_flows[i].title, &trial->meter.flows.items[i]);
    }
    print_skipped(&book->pages.items[page]);
    printf("\n%s after %" PRIu32 " seconds of play.\n", trial->steady ? "Steady" : "NOT steady",
           trial->meter.seconds);
    print_remark("Inputs shut for want of a feed", count_unfed(trial),
                 "Give one with --feed, as in --feed 0=iron-ore/coal");
    print_remark("Machines out of fuel", count_unfuelled(trial), "They get only what is fed");
    print_remark("Chests that have filled up", full_chests, "Keep them empty with --empty-chests");
    print_remark("Chests that may still be filling",
                 trial->steady || trial->empties_stores ? 0 : trial->stores.count - full_chests,
                 "Keep them empty with --empty-chests");
    print_remark("Other pages", book->pages.count - 1,
                 "See them with --list, and choose one with --page");
}

void tl_book_print_table(const tl_book *book) {
    for (size_t i = 0; i < book->pages.count; i++) {
        print_heading(book, i);
    }
}

// ---- JSON

// These two write a member that is not its object's first.
static void write_text(const char *key, const char *text) {
    tl_json_member(stdout, 1, key);
    tl_json_text(stdout, text);
}

static void write_number(const char *key, double number) {
    tl_json_member(stdout, 1, key);
    tl_json_number(stdout, number);
}

static void write_items(const tl_trial *trial, const char *key, const tl_flow *flows, int count) {
    printf(", \"%s\": {", key);
    size_t written = 0;
    for (tl_item item = 0; (item = next_moving(trial, flows, count, item)) != 0;) {
        tl_json_member(stdout, written++, item_name(trial->catalogue, item));
        tl_json_number(stdout, rate_of(flows, count, item));
    }
    printf("}");
}

static void write_gates(const tl_trial *trial, const char *key, const tl_gates *gates) {
    printf(", \"%s\": [", key);
    for (size_t i = 0; i < gates->count; i++) {
        const tl_gate *gate = &gates->items[i];
        tl_json_item(stdout, i);
        printf("{\"x\": %d, \"y\": %d, \"open\": %s", gate->end.x, gate->end.y,
               gate->open ? "true" : "false");
        write_text("direction", directions[gate->end.structure->direction]);
        write_number("per_second", rate_of(gate->lanes, TL_GATE_LANES, 0));
        write_items(trial, "items", gate->lanes, TL_GATE_LANES);
        write_items(trial, "left", &gate->lanes[0], 1);
        write_items(trial, "right", &gate->lanes[1], 1);
        printf("}");
    }
    printf("]");
}

// Leaves the object open.
static void begin_page(const tl_blueprint *page) {
    printf("{\"width\": %d, \"height\": %d", page->width, page->height);
    write_text("label", page->label);
    printf(", \"skipped\": {");
    for (size_t i = 0; i < page->skipped.count; i++) {
        tl_json_member(stdout, i, page->skipped.items[i].name);
        printf("%" PRIu64, page->skipped.items[i].count);
    }
    printf("}");
}

void tl_rate_print_json(const tl_trial *trial, const tl_book *book, size_t page) {
    begin_page(&book->pages.items[page]);
    printf(", \"page\": %zu, \"pages\": %zu", page, book->pages.count);
    write_gates(trial, "inputs", &trial->inputs);
    write_gates(trial, "outputs", &trial->outputs);
    for (int i = 0; i < TL_INNER_FLOWS; i++) {
        write_items(trial, inner_flows[i].key, &trial->meter.flows.items[i], 1);
    }
    printf(", \"unfuelled\": %zu, \"full_chests\": %zu", count_unfuelled(trial),
           count_full_chests(trial));
    printf(", \"steady\": %s, \"seconds\": %" PRIu32 "}\n", trial->steady ? "true" : "false",
           trial->meter.seconds);
}

// As tellus.items.build takes it.
static void write_placement(const tl_build *build, const tl_catalogue *catalogue) {
    tl_setup setup = build->setup;
    printf("{\"x\": %d, \"y\": %d", build->x, build->y);
    write_text("type", build->type->name);
    write_text("direction", directions[build->direction]);
    if (tl_type_is(build->type, "tunnel")) {
        printf(", \"exit\": %s", setup.exit ? "true" : "false");
    }
    if (setup.recipe != 0) {
        write_text("recipe", catalogue->recipes[setup.recipe - 1].name);
    }
    if (setup.item != 0) {
        write_text("item", item_name(catalogue, setup.item));
    }
    if (setup.input != TL_EITHER) {
        write_text("input", sides[setup.input]);
    }
    if (setup.output != TL_EITHER) {
        write_text("output", sides[setup.output]);
    }
    printf("}");
}

void tl_book_print_json(const tl_book *book, const tl_catalogue *catalogue) {
    printf("{\"pages\": [");
    for (size_t i = 0; i < book->pages.count; i++) {
        const tl_blueprint *page = &book->pages.items[i];
        tl_json_item(stdout, i);
        begin_page(page);
        printf(", \"placements\": [");
        for (size_t j = 0; j < page->builds.count; j++) {
            tl_json_item(stdout, j);
            write_placement(&page->builds.items[j], catalogue);
        }
        printf("]}");
    }
    printf("]}\n");
}
