// The cells of a tile layer. Finite or not, it is kept as pages, so what is empty costs nothing.
#include "maps/gids.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    SIDE = TL_PAGE_SIDE,
};

typedef struct area {
    int64_t column, row, columns, rows;
} area;

typedef struct filling {
    tl_reading *reading;
    tl_map_layer *layer;
    tl_table pages; // by key
    area bounds;
    uint32_t known_gid; // the last that was found in a tileset
} filling;

static int64_t corner_of(int64_t cell) {
    return cell - (cell % SIDE + SIDE) % SIDE;
}

// In the order of pages.
static uint64_t key_of(int64_t column, int64_t row) {
    return (uint64_t)(corner_of(row) + INT32_MAX) << 32 | (uint64_t)(corner_of(column) + INT32_MAX);
}

static uint64_t key_of_page(const tl_map_page *page) {
    return key_of(page->column, page->row);
}

static tl_map_page *make_page(filling *self, int64_t column, int64_t row) {
    tl_map_layer *layer = self->layer;
    uint64_t key = key_of(column, row);
    uint32_t index = tl_table_get(&self->pages, key);
    if (index != TL_ABSENT) {
        return &layer->pages.items[index];
    }
    size_t count = layer->pages.count;
    tl_reading_weigh(self->reading, sizeof(tl_map_page));
    if (self->reading->failed ||
        !tl_reading_got(self->reading,
                        TL_EXTEND(NULL, &layer->pages, count + 1) &&
                            tl_table_set(&self->pages, NULL, key, (uint32_t)count))) {
        return NULL;
    }
    tl_map_page *page = &layer->pages.items[count];
    page->column = (int32_t)corner_of(column);
    page->row = (int32_t)corner_of(row);
    return page;
}

static void tally(filling *self, uint32_t gid) {
    self->layer->nonzero++;
    if (gid == self->known_gid || tl_map_find_tile(self->reading->map, gid).tileset != NULL) {
        self->known_gid = gid;
    } else {
        self->layer->strays++;
    }
}

static void store_row(filling *self, const uint32_t *gids, int64_t first, int64_t count,
                      int64_t row) {
    tl_map_page *page = NULL;
    for (int64_t column = first; column < first + count; column++) {
        uint32_t gid = gids[column - first];
        if (gid == 0) {
            continue;
        }
        if (page == NULL || column >= page->column + SIDE) {
            page = make_page(self, column, row);
        }
        if (page == NULL) {
            return;
        }
        tally(self, gid);
        page->gids[(row - page->row) * SIDE + column - page->column] = gid;
    }
}

// Of their bytes, lowest first, which takes their place.
static uint32_t checksum(uint32_t crc, uint32_t *gids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t gid = gids[i];
        uint8_t bytes[] = {(uint8_t)gid, (uint8_t)(gid >> 8), (uint8_t)(gid >> 16),
                           (uint8_t)(gid >> 24)};
        memcpy(&gids[i], bytes, sizeof bytes);
    }
    return (uint32_t)crc32(crc, (const Bytef *)gids, (uInt)(4 * count));
}

static area joined(area a, area b) {
    if (a.columns * a.rows == 0 || b.columns * b.rows == 0) {
        return a.columns * a.rows == 0 ? b : a;
    }
    area both = {.column = TL_MIN(a.column, b.column), .row = TL_MIN(a.row, b.row)};
    both.columns = TL_MAX(a.column + a.columns, b.column + b.columns) - both.column;
    both.rows = TL_MAX(a.row + a.rows, b.row + b.rows) - both.row;
    return both;
}

static void read_area(filling *self, const json_t *source, const json_t *holder, area where) {
    tl_reading *reading = self->reading;
    size_t count = (size_t)(where.columns * where.rows);
    reading->cells += count;
    if (reading->cells > TL_MAX_MAP_CELLS) {
        tl_reading_fail(reading, TL_FULL, "the map has over %d cells in its layers",
                        TL_MAX_MAP_CELLS);
    }
    uint32_t *gids = reading->failed ? NULL : tl_allocate(NULL, count + 1, sizeof *gids);
    if (!tl_reading_got(reading, gids != NULL)) {
        return;
    }
    tl_decode_gids(reading, source, json_object_get(holder, "data"), gids, (size_t)where.columns,
                   (size_t)where.rows);
    for (int64_t down = 0; count > 0 && down < where.rows && !reading->failed; down++) {
        store_row(self, gids + down * where.columns, where.column, where.columns, where.row + down);
    }
    if (!reading->failed) {
        self->layer->cells += (uint32_t)count;
        self->layer->crc32 = checksum(self->layer->crc32, gids, count);
        self->bounds = joined(self->bounds, where);
    }
    tl_free(NULL, gids);
}

static area size_of(tl_reading *reading, const json_t *source) {
    area where = {0};
    where.columns = tl_get_whole(reading, source, "width", 0, TL_MAX_MAP_REACH);
    where.rows = tl_get_whole(reading, source, "height", 0, TL_MAX_MAP_REACH);
    return where;
}

static void read_chunks(filling *self, const json_t *source, const json_t *chunks) {
    tl_reading *reading = self->reading;
    const char *name = tl_map_text(self->layer->tree, "name");
    for (size_t i = 0; i < json_array_size(chunks) && !reading->failed; i++) {
        tl_whereabouts before = tl_reading_enter(reading, "layer '%.36s', chunk %zu", name, i + 1);
        const json_t *chunk = tl_get_item(reading, chunks, i);
        area where = size_of(reading, chunk);
        where.column = tl_get_whole(reading, chunk, "x", -TL_MAX_MAP_REACH, TL_MAX_MAP_REACH);
        where.row = tl_get_whole(reading, chunk, "y", -TL_MAX_MAP_REACH, TL_MAX_MAP_REACH);
        read_area(self, source, chunk, where);
        reading->at = before;
    }
}

static int compare_pages(const void *a, const void *b) {
    return TL_COMPARE(key_of_page(a), key_of_page(b));
}

static void sort_pages(tl_map_layer *layer) {
    tl_map_page *pages = layer->pages.items;
    for (size_t i = 1; i < layer->pages.count; i++) {
        if (compare_pages(&pages[i - 1], &pages[i]) > 0) {
            qsort(pages, layer->pages.count, sizeof *pages, compare_pages); // no two are equal
            return;
        }
    }
}

// An empty layer of an infinite map has no chunks, and its size means nothing.
static bool is_chunked(tl_reading *self, const json_t *source) {
    const json_t *data = json_object_get(source, "data");
    const char *text = tl_map_text(source, "data");
    bool blank = !json_is_array(data) && text[strspn(text, " \t\r\n")] == '\0';
    return json_object_get(source, "chunks") != NULL ||
           (blank && tl_map_flag(self->map->tree, "infinite"));
}

void tl_read_cells(tl_reading *reading, tl_map_layer *layer, const json_t *source) {
    filling self = {.reading = reading, .layer = layer};
    if (is_chunked(reading, source)) {
        read_chunks(&self, source, tl_get(reading, source, "chunks", JSON_ARRAY));
    } else {
        read_area(&self, source, source, size_of(reading, source));
    }
    tl_table_free(&self.pages, NULL);
    sort_pages(layer);
    tl_put(reading, layer->tree, "first_column", json_integer(self.bounds.column));
    tl_put(reading, layer->tree, "first_row", json_integer(self.bounds.row));
    tl_put(reading, layer->tree, "columns", json_integer(self.bounds.columns));
    tl_put(reading, layer->tree, "rows", json_integer(self.bounds.rows));
}

// ---- Looking

uint32_t tl_map_gid(const tl_map_layer *layer, int64_t column, int64_t row) {
    if (TL_MAX(column, row) > 2 * TL_MAX_MAP_REACH || TL_MIN(column, row) < -TL_MAX_MAP_REACH) {
        return 0;
    }
    uint64_t key = key_of(column, row);
    for (size_t low = 0, high = layer->pages.count; low < high;) {
        size_t middle = (low + high) / 2;
        const tl_map_page *page = &layer->pages.items[middle];
        if (key_of_page(page) == key) {
            return page->gids[(row - page->row) * SIDE + column - page->column];
        }
        if (key_of_page(page) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return 0;
}

// To the same row of the next page; or else to the band's next row, or the next band.
static void leave_page(const tl_map_layer *layer, tl_map_walk *walk) {
    const tl_map_page *pages = layer->pages.items;
    walk->across = 0;
    if (++walk->page < layer->pages.count && pages[walk->page].row == pages[walk->band].row) {
        return;
    }
    walk->down = (walk->down + 1) % SIDE;
    walk->band = walk->down == 0 ? walk->page : walk->band;
    walk->page = walk->band;
}

bool tl_map_next_cell(const tl_map_layer *layer, tl_map_walk *walk) {
    for (; walk->page < layer->pages.count; leave_page(layer, walk)) {
        const tl_map_page *page = &layer->pages.items[walk->page];
        while (walk->across < SIDE) {
            walk->column = page->column + walk->across;
            walk->gid = page->gids[walk->down * SIDE + walk->across++];
            if (walk->gid != 0) {
                walk->row = page->row + walk->down;
                return true;
            }
        }
    }
    return false;
}
