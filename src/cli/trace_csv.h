// CSV as spreadsheets write it: its encodings, its cells and its numbers.
#ifndef TL_CLI_TRACE_CSV_H
#define TL_CLI_TRACE_CSV_H

#include <tellus/base.h>

// As tl_text_read_file, for a file of at most 1 GiB.
tl_status tl_csv_read_file(const char *path, char **text, tl_error *error);

// A view into the text, without the quotes and spaces around it.
typedef struct tl_cell {
    const char *text;
    size_t size;
} tl_cell;

typedef struct tl_csv {
    const char *at;
    const char *end;
    char separator;
    uint32_t line; // of `at`
} tl_csv;

// Takes the next cell, and says whether it ends its row. TL_MALFORMED: its quotes are wrong.
tl_status tl_csv_next_cell(tl_csv *csv, tl_cell *cell, bool *ends_row, tl_error *error);

// Takes the rest of the line, whatever is in it, and returns a reader of that alone.
tl_csv tl_csv_next_line(tl_csv *csv);

tl_cell tl_cell_trim(tl_cell cell);

// The decimal mark that a number shows, '.' or ','. Zero if it has none, or if, as in 1,234, the
// mark might as well part thousands.
char tl_cell_decimal_mark(tl_cell cell);

typedef struct tl_plain_number {
    char text[128];
} tl_plain_number;

// Spells a number as strtod reads it. Thousands may be parted by the other mark, by spaces or by
// apostrophes. False if the cell is no such number.
bool tl_cell_to_plain_number(tl_cell cell, char decimal_mark, tl_plain_number *plain);

#endif
