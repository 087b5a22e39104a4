// Finds the header, then the file's decimal mark, then reads the rows and puts them in order.
#include "cli/trace.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "cli/trace_csv.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tellus/server.h>

enum {
    TICK,
    ID,
    X,
    Y,
    Z,
    FACING,
    COLUMN_COUNT,
    REQUIRED_COLUMNS = Z,
    MAX_TITLE_LINES = 1000,
    MAX_QUOTED = 40, // bytes of a cell that an error shows
};

#define NOWHERE SIZE_MAX
#define QUOTE(cell) (int)TL_MIN((cell).size, MAX_QUOTED), (cell).text

static const char *const column_names[COLUMN_COUNT] = {"tick", "id", "x", "y", "z", "facing"};

typedef struct header {
    uint32_t line;
    char separator;
    size_t width;                // in cells
    size_t places[COLUMN_COUNT]; // or NOWHERE
    tl_cell titles[COLUMN_COUNT];
    int found;        // of the required columns
    tl_cell repeated; // the title of a column that comes twice
} header;

typedef struct record {
    uint32_t line;
    tl_cell cells[COLUMN_COUNT];
    bool is_data; // not blank, a comment or the header again
} record;

// ---- The header

static bool is_word(tl_cell cell, const char *word) {
    return cell.size == strlen(word) && strncasecmp(cell.text, word, cell.size) == 0;
}

// A title is a name, which a unit in brackets may follow: "X (m)". A # before it is ignored.
static tl_cell name_in(tl_cell title, tl_cell *unit) {
    size_t start = title.size > 0 && title.text[0] == '#';
    size_t end = start;
    while (end < title.size && title.text[end] != '(' && title.text[end] != '[') {
        end++;
    }
    *unit = (tl_cell){"", 0};
    if (end + 2 <= title.size) {
        *unit = tl_cell_trim((tl_cell){title.text + end + 1, title.size - end - 2});
    }
    return tl_cell_trim((tl_cell){title.text + start, end - start});
}

static void place_column(header *candidate, tl_cell title) {
    tl_cell unit;
    tl_cell name = name_in(title, &unit);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (!is_word(name, column_names[column])) {
            continue;
        }
        if (candidate->places[column] != NOWHERE) {
            candidate->repeated = title;
            return;
        }
        candidate->places[column] = candidate->width;
        candidate->titles[column] = title;
        candidate->found += column < REQUIRED_COLUMNS;
    }
}

static header try_header(tl_csv line, char separator) {
    header candidate = {.line = line.line, .separator = separator};
    for (int column = 0; column < COLUMN_COUNT; column++) {
        candidate.places[column] = NOWHERE;
    }
    line.separator = separator;
    tl_cell title;
    bool ended = false;
    for (; !ended && tl_csv_next_cell(&line, &title, &ended, NULL) == TL_OK; candidate.width++) {
        place_column(&candidate, title);
    }
    return candidate;
}

static bool has_right_unit(const header *head, int column) {
    static const char *const lengths[] = {"", "m", "metres", "meters", "metre", "meter"};
    static const char *const angles[] = {"", "deg", "degree", "degrees", "\xC2\xB0", "\xB0"};
    _Static_assert(sizeof lengths == sizeof angles, "one loop reads either");
    tl_cell unit;
    name_in(head->titles[column], &unit);
    for (size_t i = 0; i < TL_COUNT_OF(lengths); i++) {
        if (is_word(unit, column == FACING ? angles[i] : lengths[i])) {
            return true;
        }
    }
    return false;
}

static tl_status check_header(const header *head, tl_error *error) {
    if (head->repeated.size > 0) {
        return TL_FAIL(error, TL_MALFORMED, "the header has the column '%.*s' twice",
                       QUOTE(head->repeated));
    }
    for (int column = 0; column < COLUMN_COUNT; column++) {
        bool present = head->places[column] != NOWHERE;
        if (!present && column < REQUIRED_COLUMNS) {
            return TL_FAIL(error, TL_MALFORMED,
                           "the header has no column '%s'; it needs tick, id, x and y",
                           column_names[column]);
        }
        if (present && column >= X && !has_right_unit(head, column)) {
            return TL_FAIL(error, TL_MALFORMED, "the column '%.*s' must be in %s",
                           QUOTE(head->titles[column]), column == FACING ? "degrees" : "metres");
        }
    }
    return TL_OK;
}

static tl_status on_line(uint32_t line, tl_status status, tl_error *error) {
    if (status != TL_OK) {
        tl_error_prefix(error, "line %" PRIu32, line);
    }
    return status;
}

// The header is the first line that names every required column, under whichever separator.
static tl_status find_header(tl_csv *csv, header *best, tl_error *error) {
    *best = (header){0};
    while (best->found < REQUIRED_COLUMNS && csv->at < csv->end && csv->line <= MAX_TITLE_LINES) {
        tl_csv line = tl_csv_next_line(csv);
        for (const char *separator = ",;\t|"; *separator != 0; separator++) {
            header candidate = try_header(line, *separator);
            if (candidate.found > best->found) {
                *best = candidate;
            }
        }
    }
    if (best->found == 0) {
        return TL_FAIL(error, TL_MALFORMED,
                       "no header was found; begin the file with tick,id,x,y[,z][,facing]");
    }
    csv->separator = best->separator;
    return on_line(best->line, check_header(best, error), error);
}

// ---- Rows

static tl_status split_record(tl_csv *csv, const header *head, record *row, tl_error *error) {
    size_t filled = 0;
    bool is_comment = false;
    bool ended = false;
    for (size_t place = 0; !ended; place++) {
        tl_cell cell;
        TL_TRY(tl_csv_next_cell(csv, &cell, &ended, error));
        if (cell.size == 0) {
            continue;
        }
        if (place >= head->width) {
            return TL_FAIL(
                error, TL_MALFORMED, "the row has more cells than the header's %zu%s", head->width,
                csv->separator == ',' ? "; decimal commas need quotes or semicolons" : "");
        }
        filled++;
        is_comment = place == 0 && cell.text[0] == '#';
        for (int column = 0; column < COLUMN_COUNT; column++) {
            if (head->places[column] == place) {
                row->cells[column] = cell;
            }
        }
    }
    tl_cell unit;
    bool is_header = row->cells[TICK].size > 0 && is_word(name_in(row->cells[TICK], &unit), "tick");
    row->is_data = filled > 0 && !is_comment && !is_header;
    return TL_OK;
}

// "# words", or a row that is struck out as "#12,...". An id may begin with a hash too, and so does
// a spreadsheet's error, such as #N/A, which must not make its row vanish.
static bool begins_comment(const tl_csv *csv, const header *head) {
    if (csv->end - csv->at < 2 || csv->at[0] != '#' || head->places[ID] == 0) {
        return false;
    }
    char next = csv->at[1];
    return next == ' ' || (head->places[TICK] == 0 && next >= '0' && next <= '9');
}

static tl_status next_record(tl_csv *csv, const header *head, record *row, tl_error *error) {
    *row = (record){.line = csv->line};
    if (begins_comment(csv, head)) {
        tl_csv_next_line(csv);
        return TL_OK;
    }
    return on_line(row->line, split_record(csv, head, row, error), error);
}

// The first coordinate that shows a decimal mark settles it for the file. If none does, a file with
// semicolons and commas has decimal commas; otherwise the result is zero.
static char find_decimal_mark(tl_csv csv, const header *head) {
    bool has_commas = false;
    record row;
    while (csv.at < csv.end && next_record(&csv, head, &row, NULL) == TL_OK) {
        for (int column = X; row.is_data && column < COLUMN_COUNT; column++) {
            tl_cell cell = row.cells[column];
            char mark = tl_cell_decimal_mark(cell);
            if (mark != 0) {
                return mark;
            }
            has_commas = has_commas || (cell.size > 0 && memchr(cell.text, ',', cell.size) != NULL);
        }
    }
    return has_commas && head->separator == ';' ? ',' : 0;
}

static tl_status spell(const record *row, int column, char mark, tl_plain_number *plain,
                       tl_error *error) {
    const char *name = column_names[column];
    tl_cell cell = row->cells[column];
    if (cell.size == 0) {
        return TL_FAIL(error, TL_MALFORMED, "%s is missing", name);
    }
    bool valid = tl_cell_to_plain_number(cell, mark == ',' ? ',' : '.', plain);
    if (!valid && tl_cell_decimal_mark(cell) != 0) {
        return TL_FAIL(error, TL_MALFORMED, "%s is '%.*s', but this file has decimal %s", name,
                       QUOTE(cell), mark == ',' ? "commas" : "points");
    }
    if (!valid) {
        return TL_FAIL(error, TL_MALFORMED, "%s is '%.*s', which is not a number", name,
                       QUOTE(cell));
    }
    if (mark == 0 && column != TICK && memchr(cell.text, ',', cell.size) != NULL) {
        return TL_FAIL(
            error, TL_MALFORMED,
            "%s is '%.*s', whose comma may mark decimals or thousands; use decimal points", name,
            QUOTE(cell));
    }
    return TL_OK;
}

static tl_status read_tick(const record *row, char mark, int64_t *tick, tl_error *error) {
    tl_plain_number plain;
    TL_TRY(spell(row, TICK, mark, &plain, error));
    char *rest = NULL;
    errno = 0;
    *tick = strtoll(plain.text, &rest, 10);
    if (errno == 0 && *rest == 0) {
        return TL_OK;
    }
    double number = strtod(plain.text, NULL);
    if (fabs(number) >= 0x1p53 || number != floor(number)) {
        return TL_FAIL(error, TL_RANGE, "tick is '%.*s', which is %s", QUOTE(row->cells[TICK]),
                       number != floor(number) ? "not a whole number" : "too large");
    }
    *tick = (int64_t)number;
    return TL_OK;
}

// Gives centimetres, or 256ths of a turn, with ties rounded upwards.
static tl_status read_measure(const record *row, int column, char mark, int32_t *measure,
                              tl_error *error) {
    tl_plain_number plain;
    TL_TRY(spell(row, column, mark, &plain, error));
    double number = strtod(plain.text, NULL);
    if (fabs(number) > TL_TRACE_MAX_METRES) {
        return TL_FAIL(error, TL_RANGE, "%s is '%.*s', beyond the limit of %d either way",
                       column_names[column], QUOTE(row->cells[column]), TL_TRACE_MAX_METRES);
    }
    *measure = column == FACING ? (int32_t)floor(number * 256 / 360 + 0.5) & 255
                                : (int32_t)floor(number * 100 + 0.5);
    return TL_OK;
}

static tl_status add_row(tl_trace *trace, const header *head, const record *row, char mark,
                         tl_error *error) {
    tl_cell id = row->cells[ID];
    tl_trace_row added = {.id = id.text, .id_size = (uint32_t)id.size, .line = row->line};
    TL_TRY(read_tick(row, mark, &added.tick, error));
    if (id.size == 0) {
        return TL_FAIL(error, TL_MALFORMED, "id is missing");
    }
    int32_t *measures[COLUMN_COUNT] = {[X] = &added.x, &added.y, &added.z, &added.facing};
    for (int column = X; column < COLUMN_COUNT; column++) {
        if (head->places[column] != NOWHERE) {
            TL_TRY(read_measure(row, column, mark, measures[column], error));
        }
    }
    return TL_PUSH(NULL, &trace->rows, added) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

static tl_status read_rows(tl_trace *trace, tl_csv csv, const header *head, tl_error *error) {
    char mark = find_decimal_mark(csv, head);
    while (csv.at < csv.end) {
        record row;
        TL_TRY(next_record(&csv, head, &row, error));
        if (row.is_data) {
            TL_TRY(on_line(row.line, add_row(trace, head, &row, mark, error), error));
        }
    }
    if (trace->rows.count == 0) {
        return TL_FAIL(error, TL_MALFORMED, "there are no rows below the header on line %" PRIu32,
                       head->line);
    }
    return TL_OK;
}

// ---- Order

int tl_trace_compare_ids(const tl_trace_row *a, const tl_trace_row *b) {
    return a->id_size != b->id_size ? TL_COMPARE(a->id_size, b->id_size)
                                    : memcmp(a->id, b->id, a->id_size);
}

static int compare_rows(const void *first, const void *second) {
    const tl_trace_row *a = first;
    const tl_trace_row *b = second;
    if (a->tick != b->tick) {
        return TL_COMPARE(a->tick, b->tick);
    }
    int order = tl_trace_compare_ids(a, b);
    return order != 0 ? order : TL_COMPARE(a->line, b->line);
}

static tl_status check_repeat(const tl_trace_row *first, const tl_trace_row *again,
                              tl_error *error) {
    if (first->x == again->x && first->y == again->y && first->z == again->z &&
        first->facing == again->facing) {
        return TL_OK;
    }
    tl_cell id = {again->id, again->id_size};
    return TL_FAIL(error, TL_MALFORMED,
                   "id '%.*s' already has other values for tick %" PRId64 ", on line %" PRIu32,
                   QUOTE(id), again->tick, first->line);
}

// A row that only repeats another is dropped.
static tl_status order_rows(tl_trace *trace, tl_error *error) {
    tl_trace_row *rows = trace->rows.items;
    tl_sort(rows, trace->rows.count, sizeof *rows, compare_rows);
    size_t kept = 1;
    size_t tick_start = 0;
    for (size_t i = 1; i < trace->rows.count; i++) {
        const tl_trace_row *previous = &rows[kept - 1];
        if (rows[i].tick != previous->tick) {
            trace->gaps += rows[i].tick - 1 != previous->tick;
            tick_start = kept;
        } else if (tl_trace_compare_ids(&rows[i], previous) == 0) {
            TL_TRY(on_line(rows[i].line, check_repeat(previous, &rows[i], error), error));
            continue;
        }
        if (kept - tick_start == TL_MAX_VIEW) {
            return TL_FAIL(error, TL_FULL, "tick %" PRId64 " has over %d ids, which is the limit",
                           rows[i].tick, TL_MAX_VIEW);
        }
        rows[kept++] = rows[i];
    }
    trace->rows.count = kept;
    return TL_OK;
}

tl_status tl_trace_load(tl_trace *trace, const char *path, tl_error *error) {
    *trace = (tl_trace){0};
    TL_TRY(tl_csv_read_file(path, &trace->text, error));
    if (trace->text[0] == 0) {
        return TL_FAIL(error, TL_MALFORMED, "the file is empty");
    }
    tl_csv csv = {.at = trace->text, .end = trace->text + strlen(trace->text), .line = 1};
    header head;
    TL_TRY(find_header(&csv, &head, error));
    TL_TRY(read_rows(trace, csv, &head, error));
    return order_rows(trace, error);
}

void tl_trace_free(tl_trace *trace) {
    tl_free(NULL, trace->rows.items);
    tl_free(NULL, trace->text);
}
