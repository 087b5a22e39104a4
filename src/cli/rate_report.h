// What `tellus rate` prints, for people or as JSON. docs/rate.md lists the keys.
#ifndef TL_CLI_RATE_REPORT_H
#define TL_CLI_RATE_REPORT_H

#include "cli/rate_trial.h"

// Of a trial that has run one page of a book.
void tl_rate_print_table(const tl_trial *trial, const tl_book *book, size_t page);
void tl_rate_print_json(const tl_trial *trial, const tl_book *book, size_t page);

// Of all its pages, as they were read.
void tl_book_print_table(const tl_book *book);
void tl_book_print_json(const tl_book *book, const tl_catalogue *catalogue);

#endif
