// Commands by name. Arguments gather in a draft, and are matched to the schema when it is sent.
#include "native/native.h"

#include "base/error.h"

#include <string.h>

enum {
    MAX_DRAFT = 32 * TL_MAX_SHAPE_SIZE // bytes of names and text, for a game that never sends
};

void tl_draft_free(tl_draft *draft) {
    tl_free(NULL, draft->arguments.items);
    tl_free(NULL, draft->text.items);
    tl_free(NULL, draft->values.items);
}

static tl_status keep_text(tl_draft *draft, const char *text, size_t *offset, tl_error *error) {
    if (text == NULL) {
        return TL_FAIL(error, TL_INVALID, "a field's name or text is NULL");
    }
    size_t size = strlen(text) + 1;
    if (size > MAX_DRAFT - draft->text.count) {
        return TL_FAIL(error, TL_FULL, "the arguments have over %d bytes", MAX_DRAFT);
    }
    if (!TL_RESERVE(NULL, &draft->text, draft->text.count + size)) {
        return TL_OUT_OF_MEMORY(error);
    }
    *offset = draft->text.count;
    memcpy(draft->text.items + *offset, text, size);
    draft->text.count += size;
    return TL_OK;
}

static tl_status add(tl_draft *draft, const char *field, tl_value value, tl_error *error) {
    tl_argument argument = {.value = value};
    TL_TRY(keep_text(draft, field, &argument.field, error));
    if (value.tag == TL_VALUE_TEXT) {
        TL_TRY(keep_text(draft, value.text, &argument.text, error));
    }
    return TL_PUSH(NULL, &draft->arguments, argument) ? TL_OK : TL_OUT_OF_MEMORY(error);
}

// The first failure waits for tl_native_send to report it.
static void put(tl_draft *draft, const char *field, tl_value value) {
    if (draft->failure.status == TL_OK) {
        (void)add(draft, field, value, &draft->failure);
    }
}

void tl_native_put_number(tl_native *native, const char *field, double number) {
    put(&native->draft, field, tl_number(number));
}

void tl_native_put_text(tl_native *native, const char *field, const char *text) {
    put(&native->draft, field, (tl_value){.tag = TL_VALUE_TEXT, .text = text});
}

void tl_native_put_entity(tl_native *native, const char *field, tl_entity entity) {
    put(&native->draft, field, tl_reference(entity));
}

// The type of what is put under a field's name for the nth time.
static const tl_type *type_of_nth(const tl_type *type, uint32_t nth) {
    if (type->tag == TL_MAP && nth % 2 == 0) {
        return type->key;
    }
    return type->tag == TL_MAP || type->tag == TL_LIST ? type->item : type;
}

static tl_value value_of(const tl_draft *draft, const tl_argument *argument, const tl_type *type) {
    tl_value value = argument->value;
    if (value.tag == TL_VALUE_TEXT) {
        return tl_text(draft->text.items + argument->text);
    }
    bool truth = value.tag == TL_VALUE_NUMBER && (value.number == 0 || value.number == 1);
    return type->tag == TL_BOOL && truth ? tl_bool(value.number == 1) : value;
}

static tl_status gather(tl_draft *draft, const tl_field *field, tl_value *value, tl_error *error) {
    tl_value *items = draft->values.items + draft->values.count;
    uint32_t count = 0;
    for (size_t i = 0; i < draft->arguments.count; i++) {
        const tl_argument *argument = &draft->arguments.items[i];
        if (strcmp(draft->text.items + argument->field, field->name) == 0) {
            items[count] = value_of(draft, argument, type_of_nth(&field->type, count));
            count++;
        }
    }
    draft->values.count += count;
    if (count == 0) {
        *value = tl_none();
    } else if (field->type.tag == TL_LIST) {
        *value = tl_list(items, count);
    } else if (field->type.tag == TL_MAP && count % 2 == 0) {
        *value = tl_map(items, count / 2);
    } else if (field->type.tag == TL_MAP) {
        return TL_FAIL(error, TL_INVALID, "the last key of %s has no item", field->name);
    } else if (count == 1) {
        *value = items[0];
    } else {
        return TL_FAIL(error, TL_INVALID, "%s was put more than once", field->name);
    }
    return TL_OK;
}

static tl_status arrange(tl_draft *draft, const tl_shape *shape, tl_value *args, tl_error *error) {
    for (size_t i = 0; i < draft->arguments.count; i++) {
        const char *field = draft->text.items + draft->arguments.items[i].field;
        if (tl_shape_find(shape, field) < 0) {
            return TL_FAIL(error, TL_NOT_FOUND, "%s has no field '%s'", shape->name, field);
        }
    }
    if (!TL_RESERVE(NULL, &draft->values, draft->arguments.count + 1)) {
        return TL_OUT_OF_MEMORY(error);
    }
    for (int i = 0; i < shape->field_count; i++) {
        TL_TRY(gather(draft, &shape->fields[i], &args[i], error));
    }
    return TL_OK;
}

// A command on its way to the client. It has taken the draft with it, since a prediction may call
// the listener, which may start another.
typedef struct order {
    tl_draft draft;
    int command;
    tl_value args[TL_MAX_FIELDS];
} order;

// Free the order's draft, even after a failure.
static tl_status prepare(tl_native *self, const char *name, order *made, tl_error *error) {
    const tl_schema *schema = tl_client_schema(self->client);
    tl_draft *draft = &made->draft;
    *draft = self->draft;
    self->draft = (tl_draft){0};
    if (self->state == TL_NATIVE_ENDED) {
        return TL_FAIL(error, TL_REFUSED, "the connection has ended: %s", self->reason.message);
    }
    if (schema == NULL) {
        return TL_FAIL(error, TL_REFUSED, "the client is not ready: the schema has not arrived");
    }
    if (draft->failure.status != TL_OK) {
        return TL_FAIL(error, draft->failure.status, "%s", draft->failure.message);
    }
    made->command = tl_schema_find(schema, TL_COMMAND, name);
    if (made->command < 0) {
        return TL_FAIL(error, TL_NOT_FOUND, "the game has no command '%s'", name);
    }
    return arrange(draft, tl_schema_shape(schema, TL_COMMAND, made->command), made->args, error);
}

uint32_t tl_native_send(tl_native *native, const char *command, tl_error *error) {
    order made;
    uint32_t sequence = 0;
    if (prepare(native, command != NULL ? command : "", &made, error) == TL_OK) {
        sequence = tl_client_send(native->client, made.command, made.args, error);
    }
    tl_draft_free(&made.draft);
    return sequence;
}

tl_status tl_native_hold_input(tl_native *native, const char *command, tl_error *error) {
    if (command == NULL) {
        return tl_client_hold_input(native->client, -1, NULL, error);
    }
    order made;
    tl_status status = prepare(native, command, &made, error);
    if (status == TL_OK) {
        status = tl_client_hold_input(native->client, made.command, made.args, error);
    }
    tl_draft_free(&made.draft);
    return status;
}
