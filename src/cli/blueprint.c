// jansson's getters give NULL, zero or false for a value that is absent or of another type, and
// this leans on that.
#include "cli/blueprint.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "base/table.h"
#include "cli/blueprint_text.h"

#include <math.h>
#include <string.h>

#define VERSION_2 0x2p48
#define GRID_SLACK 0.01 // tiles

// An entity, as a message names it.
#define ENTITY "the %s at %.15g, %.15g"
#define DESCRIBE(entity) \
    text_of(entity, "name"), coordinate_of(entity, "x"), coordinate_of(entity, "y")

enum {
    MOST_MODULES = 1000 // of one name in one machine; a count beyond this is taken as 1
};

typedef struct reader {
    const tl_catalogue *catalogue;
    tl_blueprint *page;
    json_t *entities;
    json_t *skipped; // counts by name
    tl_table taken;  // from a tile to the index of the entity on it
    int per_quarter; // what a quarter turn adds to a direction

    // Where the first structure's corner is. Old versions have their grid half a tile off.
    double origin_x, origin_y;
    tl_error *error;
} reader;

// ---- Values

static const char *text_of(const json_t *owner, const char *key) {
    return json_string_value(json_object_get(owner, key));
}

static bool says(const json_t *owner, const char *key, const char *word) {
    const char *text = text_of(owner, key);
    return text != NULL && strcmp(text, word) == 0;
}

static double coordinate_of(const json_t *entity, const char *axis) {
    const json_t *value = json_object_get(json_object_get(entity, "position"), axis);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

// The game writes an empty list as {}, or leaves it out.
static tl_status list_of(const json_t *owner, const char *key, json_t **list, tl_error *error) {
    *list = json_object_get(owner, key);
    bool sound = *list == NULL || json_is_null(*list) || json_is_array(*list) ||
                 (json_is_object(*list) && json_object_size(*list) == 0);
    for (size_t i = 0; sound && i < json_array_size(*list); i++) {
        sound = json_is_object(json_array_get(*list, i));
    }
    return sound ? TL_OK
                 : TL_FAIL(error, TL_MALFORMED,
                           TL_NO_BLUEPRINT ": its \"%s\" is not a list of objects", key);
}

static tl_status name_of(const json_t *thing, const char **name, tl_error *error) {
    *name = text_of(thing, "name");
    return *name != NULL
               ? TL_OK
               : TL_FAIL(error, TL_MALFORMED, TL_NO_BLUEPRINT ": something in it has no name");
}

// Today's name for an item or a recipe, which from 2.0 may be in an object; or NULL.
static const char *name_in(const json_t *value) {
    static const char *const renamed[][2] = {{"science-pack-1", "automation-science-pack"},
                                             {"science-pack-2", "logistic-science-pack"}};
    const char *name = json_is_object(value) ? text_of(value, "name") : json_string_value(value);
    for (size_t i = 0; name != NULL && i < TL_COUNT_OF(renamed); i++) {
        if (strcmp(name, renamed[i][0]) == 0) {
            return renamed[i][1];
        }
    }
    return name;
}

// ---- What is skipped

static tl_status skip(reader *self, const char *prefix, const char *name, json_int_t count) {
    json_t *joined = json_pack("s+", prefix, name);
    const char *key = json_string_value(joined);
    count += json_integer_value(json_object_get(self->skipped, key));
    int failed = json_object_set_new(self->skipped, key, json_integer(count));
    json_decref(joined);
    return failed ? TL_OUT_OF_MEMORY(self->error) : TL_OK;
}

static tl_status skip_module(reader *self, const char *name, double count) {
    bool sound = count >= 1 && count <= MOST_MODULES && count == floor(count);
    return name != NULL ? skip(self, "", name, sound ? (json_int_t)count : 1) : TL_OK;
}

// They are counts by name until 2.0, and from then a list that has the place of each.
static tl_status skip_modules(reader *self, json_t *modules) {
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(modules, name, entry) {
        TL_TRY(skip_module(self, name, json_number_value(entry)));
    }
    for (size_t i = 0; (entry = json_array_get(modules, i)) != NULL; i++) {
        const json_t *places = json_object_get(json_object_get(entry, "items"), "in_inventory");
        TL_TRY(skip_module(self, name_in(json_object_get(entry, "id")),
                           (double)json_array_size(places)));
    }
    return TL_OK;
}

// Lists what would change the work of a structure that is built without it.
static tl_status skip_extras(reader *self, const json_t *entity) {
    TL_TRY(skip_modules(self, json_object_get(entity, "items")));
    if (json_is_object(json_object_get(entity, "control_behavior"))) {
        TL_TRY(skip(self, "", "circuit condition", 1));
    }
    const char *quality = text_of(entity, "quality");
    return quality != NULL && strcmp(quality, "normal") != 0 ? skip(self, "quality ", quality, 1)
                                                             : TL_OK;
}

static int compare_skipped(const void *a, const void *b) {
    return strcmp(((const tl_skipped *)a)->name, ((const tl_skipped *)b)->name);
}

static tl_status list_skipped(reader *self) {
    tl_blueprint *page = self->page;
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(self->skipped, name, count) {
        tl_skipped skipped = {name, (uint64_t)json_integer_value(count)};
        if (!TL_PUSH(NULL, &page->skipped, skipped)) {
            return TL_OUT_OF_MEMORY(self->error);
        }
    }
    tl_sort(page->skipped.items, page->skipped.count, sizeof(tl_skipped), compare_skipped);
    return TL_OK;
}

// ---- Setups

static tl_side side_of(const json_t *entity, const char *key) {
    return says(entity, key, "left") ? TL_LEFT : says(entity, key, "right") ? TL_RIGHT : TL_EITHER;
}

static tl_status set_up_assembler(reader *self, const json_t *entity, tl_setup *setup) {
    const char *name = name_in(json_object_get(entity, "recipe"));
    setup->recipe = name != NULL ? tl_catalogue_recipe(self->catalogue, name) : 0;
    return name != NULL && setup->recipe == 0 ? skip(self, "recipe ", name, 1) : TL_OK;
}

static tl_status set_up_splitter(reader *self, const json_t *entity, tl_setup *setup) {
    const char *name = name_in(json_object_get(entity, "filter"));
    setup->input = side_of(entity, "input_priority");
    setup->output = side_of(entity, "output_priority");
    setup->item = name != NULL ? tl_catalogue_item(self->catalogue, name) : 0;
    if (name == NULL || setup->item != 0) {
        return TL_OK;
    }
    setup->output = setup->output == TL_RIGHT ? TL_LEFT : TL_RIGHT; // nothing here would pass it
    return skip(self, "filter ", name, 1);
}

static tl_status set_up_arm(reader *self, const json_t *entity, tl_setup *setup) {
    json_t *filters = NULL;
    if (json_is_true(json_object_get(entity, "use_filters"))) {
        TL_TRY(list_of(entity, "filters", &filters, self->error));
    }
    bool usable = json_array_size(filters) == 1 && !says(entity, "filter_mode", "blacklist");
    for (size_t i = 0; i < json_array_size(filters); i++) {
        const char *name = name_in(json_array_get(filters, i));
        setup->item = usable && name != NULL ? tl_catalogue_item(self->catalogue, name) : 0;
        if (name != NULL && setup->item == 0) {
            TL_TRY(skip(self, "filter ", name, 1));
        }
    }
    return TL_OK;
}

static tl_status set_up(reader *self, const json_t *entity, tl_build *build) {
    if (tl_type_is(build->type, "assembler")) {
        return set_up_assembler(self, entity, &build->setup);
    }
    if (tl_type_is(build->type, "splitter")) {
        return set_up_splitter(self, entity, &build->setup);
    }
    if (tl_type_is(build->type, "arm")) {
        return set_up_arm(self, entity, &build->setup);
    }
    build->setup.exit = tl_type_is(build->type, "tunnel") && says(entity, "type", "output");
    return TL_OK;
}

// ---- Places

static int32_t width_of(const tl_build *build) {
    return build->direction % 2 == 0 ? build->type->width : build->type->height;
}

static int32_t height_of(const tl_build *build) {
    return build->direction % 2 == 0 ? build->type->height : build->type->width;
}

static tl_status turn(reader *self, const json_t *entity, tl_build *build) {
    const json_t *direction = json_object_get(entity, "direction");
    if (tl_type_is(build->type, "furnace") || tl_type_is(build->type, "assembler") ||
        tl_type_is(build->type, "chest")) {
        return TL_OK;
    }
    double quarters = json_number_value(direction) / self->per_quarter;
    if ((direction != NULL && !json_is_number(direction)) || quarters < TL_NORTH ||
        quarters > TL_WEST || quarters != floor(quarters)) {
        return TL_FAIL(self->error, TL_MALFORMED,
                       ENTITY " does not face north, east, south or west", DESCRIBE(entity));
    }
    int reversal = tl_type_is(build->type, "arm") ? 2 : 0; // theirs faces where it picks up
    build->direction = (tl_direction)(((int)quarters + reversal) % 4);
    return TL_OK;
}

static tl_status locate(reader *self, const json_t *entity, tl_build *build) {
    double left = coordinate_of(entity, "x") - width_of(build) / 2.0;
    double top = coordinate_of(entity, "y") - height_of(build) / 2.0;
    if (self->page->builds.count == 0) {
        self->origin_x = left;
        self->origin_y = top;
    }
    double across = left - self->origin_x;
    double down = top - self->origin_y;
    build->x = (int32_t)round(across);
    build->y = (int32_t)round(down);
    if (fabs(across - build->x) > GRID_SLACK || fabs(down - build->y) > GRID_SLACK) {
        return TL_FAIL(self->error, TL_MALFORMED, ENTITY " is not on the same grid as the others",
                       DESCRIBE(entity));
    }
    return TL_OK;
}

static tl_status occupy(reader *self, size_t index, const tl_build *build) {
    int32_t width = width_of(build);
    for (int32_t tile = 0; tile < width * height_of(build); tile++) {
        uint64_t key = (uint64_t)(uint32_t)(build->y + tile / width) << 32 |
                       (uint32_t)(build->x + tile % width);
        uint32_t other = tl_table_get(&self->taken, key);
        if (other != TL_ABSENT) {
            return TL_FAIL(self->error, TL_REFUSED, ENTITY " overlaps " ENTITY,
                           DESCRIBE(json_array_get(self->entities, index)),
                           DESCRIBE(json_array_get(self->entities, other)));
        }
        if (!tl_table_set(&self->taken, NULL, key, (uint32_t)index)) {
            return TL_OUT_OF_MEMORY(self->error);
        }
    }
    return TL_OK;
}

static tl_status place(reader *self, size_t index) {
    const json_t *entity = json_array_get(self->entities, index);
    const char *name = NULL;
    TL_TRY(name_of(entity, &name, self->error));
    tl_build build = {.type = tl_catalogue_type(self->catalogue, name)};
    if (build.type == NULL || tl_type_is(build.type, "source") || tl_type_is(build.type, "sink")) {
        return skip(self, "", name, 1);
    }
    if (!(fabs(coordinate_of(entity, "x")) <= TL_MAX_BLUEPRINT_TILES &&
          fabs(coordinate_of(entity, "y")) <= TL_MAX_BLUEPRINT_TILES)) {
        return TL_FAIL(self->error, TL_RANGE,
                       "entity %zu (%s) has no position: x and y must be numbers within %d of 0",
                       index + 1, name, TL_MAX_BLUEPRINT_TILES);
    }
    TL_TRY(turn(self, entity, &build));
    TL_TRY(locate(self, entity, &build));
    TL_TRY(occupy(self, index, &build));
    TL_TRY(skip_extras(self, entity));
    TL_TRY(set_up(self, entity, &build));
    return TL_PUSH(NULL, &self->page->builds, build) ? TL_OK : TL_OUT_OF_MEMORY(self->error);
}

// Moves the builds, the first of which is at 0, 0, so that their least x and y are 0.
static void gather(tl_blueprint *page) {
    int32_t left = 0;
    int32_t top = 0;
    for (size_t i = 0; i < page->builds.count; i++) {
        left = TL_MIN(left, page->builds.items[i].x);
        top = TL_MIN(top, page->builds.items[i].y);
    }
    for (size_t i = 0; i < page->builds.count; i++) {
        tl_build *build = &page->builds.items[i];
        build->x -= left;
        build->y -= top;
        page->width = TL_MAX(page->width, build->x + width_of(build));
        page->height = TL_MAX(page->height, build->y + height_of(build));
    }
}

// ---- Pages

static tl_status read_page(reader *self, const json_t *blueprint) {
    const char *label = text_of(blueprint, "label");
    self->page->label = label != NULL ? label : "";
    self->per_quarter =
        json_number_value(json_object_get(blueprint, "version")) >= VERSION_2 ? 4 : 2;
    TL_TRY(list_of(blueprint, "entities", &self->entities, self->error));
    for (size_t i = 0; i < json_array_size(self->entities); i++) {
        TL_TRY(place(self, i));
    }
    json_t *tiles = NULL;
    TL_TRY(list_of(blueprint, "tiles", &tiles, self->error));
    for (size_t i = 0; i < json_array_size(tiles); i++) {
        const char *name = NULL;
        TL_TRY(name_of(json_array_get(tiles, i), &name, self->error));
        TL_TRY(skip(self, "", name, 1));
    }
    gather(self->page);
    return list_skipped(self);
}

static tl_status add_page(tl_book *book, const json_t *blueprint, const tl_catalogue *catalogue,
                          tl_error *error) {
    json_t *skipped = json_object();
    if (json_array_append_new(book->texts, skipped) != 0 ||
        !TL_EXTEND(NULL, &book->pages, book->pages.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    reader self = {catalogue, &book->pages.items[book->pages.count - 1], .skipped = skipped,
                   .error = error};
    tl_status status = read_page(&self, blueprint);
    tl_table_free(&self.taken, NULL);
    return status;
}

// ---- Books

// Planners, which a book may also hold, are passed over.
static tl_status find_blueprints(const json_t *holder, int depth, json_t *found, tl_error *error) {
    const json_t *book = json_object_get(holder, "blueprint_book");
    if (!json_is_object(book)) {
        json_t *blueprint = json_object_get(holder, "blueprint");
        bool failed = json_is_object(blueprint) && json_array_append(found, blueprint) != 0;
        return failed ? TL_OUT_OF_MEMORY(error) : TL_OK;
    }
    if (depth == TL_MAX_BOOK_DEPTH) {
        return TL_FAIL(error, TL_FULL, TL_LARGE_BLUEPRINT ": its books are over %d deep",
                       TL_MAX_BOOK_DEPTH);
    }
    json_t *entries = NULL;
    TL_TRY(list_of(book, "blueprints", &entries, error));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        TL_TRY(find_blueprints(json_array_get(entries, i), depth + 1, found, error));
    }
    return TL_OK;
}

static tl_status check_size(const json_t *blueprints, tl_error *error) {
    if (json_array_size(blueprints) == 0) {
        return TL_FAIL(error, TL_MALFORMED, TL_NO_BLUEPRINT ", nor a book with one in it");
    }
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(blueprints); i++) {
        json_t *entities = NULL;
        TL_TRY(list_of(json_array_get(blueprints, i), "entities", &entities, error));
        count += json_array_size(entities);
    }
    if (count > TL_MAX_BLUEPRINT_ENTITIES) {
        return TL_FAIL(error, TL_FULL, TL_LARGE_BLUEPRINT ": it has %zu entities, of at most %d",
                       count, TL_MAX_BLUEPRINT_ENTITIES);
    }
    return TL_OK;
}

// `texts` is a list: first all the blueprints, and then what each of them skips.
tl_status tl_book_read(tl_book *book, const char *text, const tl_catalogue *catalogue,
                       tl_error *error) {
    *book = (tl_book){.texts = json_array()};
    if (book->texts == NULL) {
        return TL_OUT_OF_MEMORY(error);
    }
    json_t *root = NULL;
    TL_TRY(tl_blueprint_unpack(text, &root, error));
    tl_status status = find_blueprints(root, 0, book->texts, error);
    json_decref(root);
    TL_TRY(status);
    TL_TRY(check_size(book->texts, error));
    size_t count = json_array_size(book->texts);
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        status = add_page(book, json_array_get(book->texts, i), catalogue, error);
        if (status != TL_OK && count > 1) {
            tl_error_prefix(error, "page %zu", i);
        }
    }
    return status;
}

void tl_book_free(tl_book *book) {
    for (size_t i = 0; i < book->pages.count; i++) {
        tl_free(NULL, book->pages.items[i].builds.items);
        tl_free(NULL, book->pages.items[i].skipped.items);
    }
    tl_free(NULL, book->pages.items);
    json_decref(book->texts);
    *book = (tl_book){0};
}
