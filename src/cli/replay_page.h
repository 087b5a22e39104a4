// Text in memory, written as to a file.
#ifndef TL_CLI_REPLAY_PAGE_H
#define TL_CLI_REPLAY_PAGE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// All zero is closed. It must stay where it is while it is open.
typedef struct tl_page {
    FILE *stream;
    char *text;
    size_t size;
} tl_page;

// This and the next are false when memory has run out.
static inline bool tl_page_open(tl_page *page) {
    page->stream = open_memstream(&page->text, &page->size);
    return page->stream != NULL;
}

// Makes `text` a string of all that was written since the last call, which the next write replaces.
static inline bool tl_page_finish(tl_page *page) {
    fputc('\0', page->stream);
    bool whole = fflush(page->stream) == 0 && !ferror(page->stream);
    rewind(page->stream);
    return whole;
}

static inline void tl_page_close(tl_page *page) {
    if (page->stream != NULL) {
        fclose(page->stream);
        free(page->text);
    }
}

#endif
