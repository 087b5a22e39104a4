// Whether two schemas, or parts of them, declare the same things.
#include "world/schema.h"

#include "base/error.h"

static bool same_name(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

tl_status tl_settings_match(const tl_settings *before, const tl_settings *after, tl_error *error) {
    if (!same_name(before->name, after->name)) {
        return TL_FAIL(error, TL_REFUSED,
                       "name cannot change from \"%s\" to \"%s\" in a world that exists",
                       before->name, after->name);
    }
    const struct {
        const char *name;
        double before, after;
    } numbers[] = {
        {"tick_rate", before->tick_rate, after->tick_rate},
        {"precision", before->precision, after->precision},
        {"extent", before->extent, after->extent},
        {"facing_bits", before->facing_bits, after->facing_bits},
    };
    for (size_t i = 0; i < TL_COUNT_OF(numbers); i++) {
        if (numbers[i].before != numbers[i].after) {
            return TL_FAIL(error, TL_REFUSED,
                           "%s cannot change from %.14g to %.14g in a world that exists",
                           numbers[i].name, numbers[i].before, numbers[i].after);
        }
    }
    return TL_OK;
}

static bool same_type(const tl_type *a, const tl_type *b) {
    if (a == NULL || b == NULL) {
        return a == b;
    }
    bool same = a->tag == b->tag && a->limit == b->limit && a->min == b->min && a->max == b->max &&
                a->step == b->step && a->owned == b->owned && same_name(a->kind, b->kind);
    for (uint32_t i = 0; same && a->tag == TL_ENUM && i < a->limit; i++) {
        same = same_name(a->names[i], b->names[i]);
    }
    return same && same_type(a->key, b->key) && same_type(a->item, b->item);
}

bool tl_plan_equal(const tl_plan *a, const tl_plan *b) {
    bool same =
        same_name(a->shape.name, b->shape.name) && a->shape.field_count == b->shape.field_count;
    for (int i = 0; same && i < a->shape.field_count; i++) {
        const tl_field *ours = &a->shape.fields[i];
        const tl_field *theirs = &b->shape.fields[i];
        same = same_name(ours->name, theirs->name) && ours->visibility == theirs->visibility &&
               same_type(&ours->type, &theirs->type) &&
               tl_cell_equal(a->columns[i].format, a->columns[i].initial, b->columns[i].initial);
    }
    return same;
}

static bool same_manner(tl_manner a, tl_manner b) {
    return a.number == b.number && a.predicted == b.predicted && a.input == b.input &&
           a.rewinds == b.rewinds;
}

bool tl_schema_equal(const tl_schema *a, const tl_schema *b) {
    bool same = tl_settings_match(&a->settings, &b->settings, NULL) == TL_OK &&
                a->settings.view_radius == b->settings.view_radius &&
                a->settings.view_margin == b->settings.view_margin &&
                a->settings.cell_size == b->settings.cell_size &&
                a->settings.shared_tiles == b->settings.shared_tiles;
    for (int category = 0; same && category < TL_CATEGORIES; category++) {
        same = a->plans[category].count == b->plans[category].count;
        for (size_t i = 0; same && i < a->plans[category].count; i++) {
            const tl_plan *ours = a->plans[category].items[i];
            const tl_plan *theirs = b->plans[category].items[i];
            same = tl_plan_equal(ours, theirs) && same_manner(ours->manner, theirs->manner);
        }
    }
    return same;
}
