#include "cli/types_writer.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/table.h"
#include "host/json.h"

#include <string.h>

enum {
    MAX_INLINE_ENUM = 48 // columns; a longer one is written once, at the end, under a name
};

typedef struct writer {
    FILE *out;
    tl_category category;
    tl_allocator allocator;
    TL_ARRAY(const tl_type *) long_enums;
    tl_table places; // in that array, by the hash of their members
    bool out_of_memory;
} writer;

// ---- Values

// A member may be any text, and a string of JSON is one of TypeScript too.
static void write_members(FILE *out, const tl_type *type, const char *between) {
    for (uint32_t i = 0; i < type->limit; i++) {
        fputs(i > 0 ? between : "", out);
        tl_json_text(out, type->names[i]);
    }
}

static bool is_inline_enum(const tl_type *type) {
    size_t width = 0;
    for (uint32_t i = 0; type->tag == TL_ENUM && i < type->limit; i++) {
        width += strlen(type->names[i]) + strlen("\"\" | ");
    }
    return type->tag == TL_ENUM && width <= MAX_INLINE_ENUM;
}

static void write_enum(writer *self, const tl_type *type) {
    if (is_inline_enum(type)) {
        write_members(self->out, type, " | ");
        return;
    }
    uint64_t hash = 0;
    for (uint32_t i = 0; i < type->limit; i++) {
        hash = tl_hash_bytes(hash, type->names[i], strlen(type->names[i]));
    }
    uint32_t place = tl_table_get(&self->places, hash);
    if (place == TL_ABSENT) {
        place = (uint32_t)self->long_enums.count;
        self->out_of_memory |= !TL_PUSH(&self->allocator, &self->long_enums, type) ||
                               !tl_table_set(&self->places, &self->allocator, hash, place);
    }
    fprintf(self->out, "Choice%u", place + 1);
}

// A command is refused if an entity in it is missing.
static bool may_be_null(const writer *self, const tl_type *type) {
    return type->tag == TL_ENTITY && self->category != TL_COMMAND;
}

static void write_scalar(writer *self, const tl_type *type) {
    if (type->tag == TL_ENUM) {
        write_enum(self, type);
    } else if (type->tag == TL_ENTITY) {
        fputs(may_be_null(self, type) ? "EntityId | null" : "EntityId", self->out);
    } else {
        fputs(type->tag == TL_BOOL     ? "boolean"
              : type->tag == TL_STRING ? "string"
                                       : "number",
              self->out);
    }
}

static void write_list(writer *self, const tl_type *item) {
    bool is_union = is_inline_enum(item) || may_be_null(self, item);
    fputs(is_union ? "readonly (" : "readonly ", self->out);
    write_scalar(self, item);
    fputs(is_union ? ")[]" : "[]", self->out);
}

static void write_map(writer *self, const tl_type *key, const tl_type *item) {
    bool listed = key->tag == TL_ENUM;
    fputs(listed ? "{ readonly [Key in " : "{ readonly [key: ", self->out);
    write_scalar(self, key);
    fputs(listed ? "]?: " : "]: ", self->out);
    write_scalar(self, item);
    fputs(" }", self->out);
}

// ---- Shapes, whose names and whose fields' names a schema holds to be identifiers

static void write_field(writer *self, const tl_field *field) {
    const tl_type *type = &field->type;
    bool has_default = self->category == TL_COMMAND && type->tag != TL_ENTITY;
    bool private = field->visibility == TL_OWNER_ONLY;
    fprintf(self->out,
            "%s    %s%s: ", private ? "    /** Null unless the entity is owned. */\n" : "",
            field->name, has_default ? "?" : "");
    if (type->tag == TL_LIST) {
        write_list(self, type->item);
    } else if (type->tag == TL_MAP) {
        write_map(self, type->key, type->item);
    } else {
        write_scalar(self, type);
    }
    fputs(private && !may_be_null(self, type) ? " | null;\n" : ";\n", self->out);
}

// With no fields, it must be an error to read one from a kind, or to give one to a command.
static void write_shape(writer *self, const tl_shape *shape) {
    fprintf(self->out, "  %s: ", shape->name);
    int written = 0;
    for (int i = 0; i < shape->field_count; i++) {
        if (shape->fields[i].visibility != TL_SERVER_ONLY) {
            fputs(written++ == 0 ? "{\n" : "", self->out);
            write_field(self, &shape->fields[i]);
        }
    }
    const char *empty =
        self->category == TL_COMMAND ? "Record<string, never>;\n" : "Record<never, never>;\n";
    fputs(written > 0 ? "  };\n" : empty, self->out);
}

static void write_category(writer *self, const tl_schema *schema, tl_category category,
                           const char *name) {
    int count = tl_schema_count(schema, category);
    self->category = category;
    fprintf(self->out, "\nexport type %s = %s", name, count > 0 ? "{\n" : "Record<never, never>");
    for (int i = 0; i < count; i++) {
        write_shape(self, tl_schema_shape(schema, category, i));
    }
    fputs(count > 0 ? "};\n" : ";\n", self->out);
}

tl_status tl_write_types(FILE *out, const tl_schema *schema, tl_error *error) {
    writer self = {.out = out};
    fputs("// Written by `tellus types`. Do not edit it: change the rules, and run that again.\n"
          "\n"
          "/** For `connect<Game>()`. Extend it to add the `results` of commands. */\n"
          "export interface Game {\n"
          "  kinds: Kinds;\n"
          "  commands: Commands;\n"
          "  events: Events;\n"
          "}\n"
          "\n"
          "/** A key of `client.entities`. */\n"
          "export type EntityId = number;\n",
          out);
    write_category(&self, schema, TL_KIND, "Kinds");
    write_category(&self, schema, TL_COMMAND, "Commands");
    write_category(&self, schema, TL_EVENT, "Events");
    for (size_t i = 0; i < self.long_enums.count; i++) {
        fprintf(out, "\ntype Choice%zu =\n  | ", i + 1);
        write_members(out, self.long_enums.items[i], "\n  | ");
        fputs(";\n", out);
    }
    tl_free(&self.allocator, self.long_enums.items);
    tl_table_free(&self.places, &self.allocator);
    return self.out_of_memory ? TL_OUT_OF_MEMORY(error) : TL_OK;
}
