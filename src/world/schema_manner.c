// How commands and events travel, and the numbers by which they go.
#include "world/schema.h"

#include "base/error.h"

static uint64_t key_of(tl_category category, uint64_t wire_number) {
    return wire_number * TL_CATEGORIES + category;
}

tl_manner tl_schema_manner(const tl_schema *schema, tl_category category, int number) {
    const tl_plan *plan = tl_schema_plan(schema, category, number);
    return plan != NULL ? plan->manner : (tl_manner){0};
}

uint64_t tl_schema_wire_number(const tl_schema *schema, tl_category category, int number) {
    uint16_t fixed = tl_schema_manner(schema, category, number).number;
    return fixed != 0 ? fixed : (uint64_t)number;
}

int tl_schema_from_wire(const tl_schema *schema, tl_category category, uint64_t wire_number) {
    uint32_t fixer = tl_table_get(&schema->numbers, key_of(category, wire_number));
    uint64_t number = fixer != TL_ABSENT ? fixer : wire_number;
    return number < schema->plans[category].count &&
                   tl_schema_wire_number(schema, category, (int)number) == wire_number
               ? (int)number
               : -1;
}

static tl_status check_manner(const tl_schema *schema, tl_category category, int number,
                              tl_manner manner, tl_error *error) {
    if (category != TL_COMMAND && (manner.predicted || manner.input || manner.rewinds)) {
        return TL_FAIL(error, TL_INVALID, "only a command is predicted, is an input or rewinds");
    }
    if (category == TL_KIND && manner.number != 0) {
        return TL_FAIL(error, TL_INVALID, "only a command or an event has a number to fix");
    }
    uint64_t wire_number = manner.number != 0 ? manner.number : (uint64_t)number;
    int holder = tl_schema_from_wire(schema, category, wire_number);
    if (holder >= 0 && holder != number) {
        return TL_FAIL(error, TL_INVALID, "\"%s\" goes by the number 0x%04X already",
                       tl_schema_shape(schema, category, holder)->name, (unsigned)wire_number);
    }
    return TL_OK;
}

tl_status tl_schema_set_manner(tl_schema *schema, tl_category category, int number,
                               tl_manner manner, tl_error *error) {
    const tl_plan *plan = NULL;
    TL_TRY(tl_schema_require(schema, category, number, &plan, error));
    TL_TRY(check_manner(schema, category, number, manner, error));
    if (manner.number != 0 && !tl_table_set(&schema->numbers, &schema->pool.allocator,
                                            key_of(category, manner.number), (uint32_t)number)) {
        return TL_OUT_OF_MEMORY(error);
    }
    if (plan->manner.number != 0 && plan->manner.number != manner.number) {
        tl_table_remove(&schema->numbers, key_of(category, plan->manner.number));
    }
    schema->plans[category].items[number]->manner = manner;
    return TL_OK;
}
