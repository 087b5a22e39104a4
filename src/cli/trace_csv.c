#include "cli/trace_csv.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cli/text_file.h"

#include <string.h>

// Steps over `word` if the cell begins with it.
static bool skip(tl_cell *cell, const char *word) {
    size_t size = strlen(word);
    if (cell->size < size || memcmp(cell->text, word, size) != 0) {
        return false;
    }
    cell->text += size;
    cell->size -= size;
    return true;
}

// ---- The file

tl_status tl_csv_read_file(const char *path, char **text, tl_error *error) {
    const tl_text_rules rules = {1 << 30, "the file is over the limit of 1 GiB",
                                 "the file is not text; unpack it, or save it as CSV"};
    return tl_text_read_file(path, rules, text, error);
}

// ---- Cells

#define NO_BREAK_SPACE "\xC2\xA0"
#define NARROW_SPACE "\xE2\x80\xAF"

static bool drop_end(tl_cell *cell, const char *word) {
    size_t size = strlen(word);
    if (cell->size < size || memcmp(cell->text + cell->size - size, word, size) != 0) {
        return false;
    }
    cell->size -= size;
    return true;
}

tl_cell tl_cell_trim(tl_cell cell) {
    while (skip(&cell, " ") || skip(&cell, "\t") || skip(&cell, NO_BREAK_SPACE) ||
           drop_end(&cell, " ") || drop_end(&cell, "\t") || drop_end(&cell, NO_BREAK_SPACE)) {
    }
    return cell;
}

static bool at_line_end(const tl_csv *csv) {
    return csv->at == csv->end || *csv->at == '\n' || *csv->at == '\r';
}

static bool at_char(const tl_csv *csv, char wanted) {
    return csv->at < csv->end && *csv->at == wanted;
}

// Steps over one character, or over CR LF.
static void advance(tl_csv *csv) {
    if (csv->at == csv->end) {
        return;
    }
    csv->line += at_line_end(csv);
    if (*csv->at++ == '\r' && at_char(csv, '\n')) {
        csv->at++;
    }
}

static tl_cell take_bare(tl_csv *csv) {
    const char *start = csv->at;
    while (!at_line_end(csv) && *csv->at != csv->separator) {
        csv->at++;
    }
    return tl_cell_trim((tl_cell){start, (size_t)(csv->at - start)});
}

// A doubled quote stays doubled in the cell.
static tl_status take_quoted(tl_csv *csv, tl_cell *cell, tl_error *error) {
    const char *start = csv->at + 1;
    while (at_char(csv, '"')) {
        do {
            advance(csv);
        } while (csv->at < csv->end && *csv->at != '"');
        if (csv->at == csv->end) {
            return TL_FAIL(error, TL_MALFORMED, "a quote is never closed");
        }
        csv->at++;
    }
    *cell = tl_cell_trim((tl_cell){start, (size_t)(csv->at - 1 - start)});
    if (take_bare(csv).size > 0) {
        return TL_FAIL(error, TL_MALFORMED, "a quoted cell has more text after its closing quote");
    }
    return TL_OK;
}

tl_status tl_csv_next_cell(tl_csv *csv, tl_cell *cell, bool *ends_row, tl_error *error) {
    while (at_char(csv, ' ')) {
        csv->at++;
    }
    if (at_char(csv, '"')) {
        TL_TRY(take_quoted(csv, cell, error));
    } else {
        *cell = take_bare(csv);
    }
    *ends_row = at_line_end(csv);
    advance(csv);
    return TL_OK;
}

tl_csv tl_csv_next_line(tl_csv *csv) {
    tl_csv line = *csv;
    while (!at_line_end(csv)) {
        csv->at++;
    }
    line.end = csv->at;
    advance(csv);
    return line;
}

// ---- Numbers

#define MINUS_SIGN "\xE2\x88\x92"
#define RIGHT_QUOTE "\xE2\x80\x99"

// The plain spelling is never longer than the cell, so it has room once that is checked.
typedef struct speller {
    tl_cell rest;
    char *out;
} speller;

static size_t copy_digits(speller *number) {
    size_t count = 0;
    for (; number->rest.size > 0 && *number->rest.text >= '0' && *number->rest.text <= '9';
         count++) {
        *number->out++ = *number->rest.text++;
        number->rest.size--;
    }
    return count;
}

static void copy_sign(speller *number) {
    if (skip(&number->rest, "-") || skip(&number->rest, MINUS_SIGN)) {
        *number->out++ = '-';
    } else {
        skip(&number->rest, "+");
    }
}

static bool skip_thousands_mark(tl_cell *rest, char decimal_mark) {
    return skip(rest, decimal_mark == '.' ? "," : ".") || skip(rest, " ") || skip(rest, "'") ||
           skip(rest, NO_BREAK_SPACE) || skip(rest, NARROW_SPACE) || skip(rest, RIGHT_QUOTE);
}

// False if there is no digit, or if the thousands are parted in the wrong places.
static bool copy_mantissa(speller *number, char decimal_mark) {
    const char *first = number->out;
    size_t digits = copy_digits(number);
    bool may_be_grouped = digits >= 1 && digits <= 3 && *first != '0';
    while (may_be_grouped && skip_thousands_mark(&number->rest, decimal_mark)) {
        if (copy_digits(number) != 3) {
            return false;
        }
    }
    if (skip(&number->rest, decimal_mark == '.' ? "." : ",")) {
        *number->out++ = '.';
        digits += copy_digits(number);
    }
    return digits > 0;
}

bool tl_cell_to_plain_number(tl_cell cell, char decimal_mark, tl_plain_number *plain) {
    if (cell.size >= sizeof plain->text) {
        return false;
    }
    speller number = {cell, plain->text};
    copy_sign(&number);
    bool valid = copy_mantissa(&number, decimal_mark);
    if (valid && (skip(&number.rest, "e") || skip(&number.rest, "E"))) {
        *number.out++ = 'e';
        copy_sign(&number);
        valid = copy_digits(&number) > 0;
    }
    *number.out = 0;
    return valid && number.rest.size == 0;
}

char tl_cell_decimal_mark(tl_cell cell) {
    tl_plain_number plain;
    bool with_point = tl_cell_to_plain_number(cell, '.', &plain);
    bool with_comma = tl_cell_to_plain_number(cell, ',', &plain);
    if (with_point == with_comma) {
        return 0;
    }
    return with_point ? '.' : ',';
}
