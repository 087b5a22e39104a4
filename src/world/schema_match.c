// Whether two schemas declare the same things, and if not, the first difference in words.
#include "world/schema.h"

#include "base/error.h"

static bool same_name(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static tl_status match_settings(const tl_settings *before, const tl_settings *after,
                                tl_error *error) {
    if (!same_name(before->name, after->name)) {
        return TL_FAIL(error, TL_REFUSED, "name changed from \"%s\" to \"%s\"", before->name,
                       after->name);
    }
    const struct {
        const char *name;
        double before, after;
    } numbers[] = {
        {"tick_rate", before->tick_rate, after->tick_rate},
        {"precision", before->precision, after->precision},
        {"extent", before->extent, after->extent},
        {"facing_bits", before->facing_bits, after->facing_bits},
        {"view_radius", before->view_radius, after->view_radius},
        {"view_margin", before->view_margin, after->view_margin},
        {"cell_size", before->cell_size, after->cell_size},
    };
    for (size_t i = 0; i < TL_COUNT_OF(numbers); i++) {
        if (numbers[i].before != numbers[i].after) {
            return TL_FAIL(error, TL_REFUSED, "%s changed from %.14g to %.14g", numbers[i].name,
                           numbers[i].before, numbers[i].after);
        }
    }
    return TL_OK;
}

// Names what differs, leaving keys and items aside, or gives NULL.
static const char *plain_difference(const tl_type *before, const tl_type *after) {
    if (before->tag != after->tag) {
        return "type";
    }
    if (before->min != after->min || before->max != after->max) {
        return "range";
    }
    if (before->step != after->step) {
        return "step";
    }
    if (before->limit != after->limit) {
        return before->tag == TL_ENUM ? "names" : "limit";
    }
    for (uint32_t i = 0; before->tag == TL_ENUM && i < before->limit; i++) {
        if (!same_name(before->names[i], after->names[i])) {
            return "names";
        }
    }
    if (!same_name(before->kind, after->kind)) {
        return "kind";
    }
    return before->owned != after->owned ? "ownership" : NULL;
}

static const char *field_difference(const tl_plan *before, const tl_plan *after, int field) {
    const tl_type *was = &before->shape.fields[field].type;
    const tl_type *is = &after->shape.fields[field].type;
    const char *difference = plain_difference(was, is);
    if (difference != NULL) {
        return difference;
    }
    if (was->key != NULL && plain_difference(was->key, is->key) != NULL) {
        return "keys";
    }
    if (was->item != NULL && plain_difference(was->item, is->item) != NULL) {
        return "items";
    }
    if (before->shape.fields[field].visibility != after->shape.fields[field].visibility) {
        return "visibility";
    }
    const tl_column *column = &before->columns[field];
    bool same = tl_cell_equal(column->format, column->initial, after->columns[field].initial);
    return same ? NULL : "default";
}

static tl_status match_fields(const tl_plan *before, const tl_plan *after, tl_error *error) {
    const char *shape = before->shape.name;
    for (int i = 0; i < after->shape.field_count; i++) {
        const char *name = after->shape.fields[i].name;
        if (tl_shape_find(&before->shape, name) < 0) {
            return TL_FAIL(error, TL_REFUSED, "%s.%s was added", shape, name);
        }
    }
    for (int i = 0; i < before->shape.field_count; i++) {
        const char *name = before->shape.fields[i].name;
        int number = tl_shape_find(&after->shape, name);
        if (number != i) {
            return TL_FAIL(error, TL_REFUSED, "%s.%s was %s", shape, name,
                           number < 0 ? "removed" : "moved");
        }
        const char *difference = field_difference(before, after, i);
        if (difference != NULL) {
            return TL_FAIL(error, TL_REFUSED, "%s.%s changed its %s", shape, name, difference);
        }
    }
    return TL_OK;
}

// The name of the first shape of `schema` that `other` lacks, or NULL.
static const char *find_lacking(const tl_schema *schema, const tl_schema *other,
                                tl_category category) {
    for (int i = 0; i < tl_schema_count(schema, category); i++) {
        const char *name = tl_schema_shape(schema, category, i)->name;
        if (tl_schema_find(other, category, name) < 0) {
            return name;
        }
    }
    return NULL;
}

static tl_status match_shapes(const tl_schema *before, const tl_schema *after, tl_category category,
                              tl_error *error) {
    static const char *const words[TL_CATEGORIES] = {"kind", "command", "event"};
    const char *added = find_lacking(after, before, category);
    const char *removed = find_lacking(before, after, category);
    if (added != NULL || removed != NULL) {
        return TL_FAIL(error, TL_REFUSED, "the %s %s was %s", words[category],
                       added != NULL ? added : removed, added != NULL ? "added" : "removed");
    }
    for (int i = 0; i < tl_schema_count(before, category); i++) {
        const tl_plan *was = tl_schema_plan(before, category, i);
        const tl_plan *is = tl_schema_plan(after, category, i);
        if (!same_name(was->shape.name, is->shape.name)) {
            return TL_FAIL(error, TL_REFUSED, "the %s %s is now declared before %s",
                           words[category], is->shape.name, was->shape.name);
        }
        TL_TRY(match_fields(was, is, error));
    }
    return TL_OK;
}

tl_status tl_schema_match(const tl_schema *before, const tl_schema *after, tl_error *error) {
    TL_TRY(match_settings(&before->settings, &after->settings, error));
    for (int category = 0; category < TL_CATEGORIES; category++) {
        TL_TRY(match_shapes(before, after, (tl_category)category, error));
    }
    return TL_OK;
}
