#include "host/json.h"

#include "base/text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_EXACT (INT64_C(1) << 53) // beyond which a double skips integers

// ---- Text

static void write_hexadecimal(FILE *out, const uint8_t *bytes, size_t size) {
    fputs("{\"$bytes\": \"", out);
    for (size_t i = 0; i < size; i++) {
        fprintf(out, "%02x", bytes[i]);
    }
    fputs("\"}", out);
}

static void write_string(FILE *out, const uint8_t *bytes, size_t size) {
    putc_unlocked('"', out);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '"' || bytes[i] == '\\') {
            fprintf(out, "\\%c", bytes[i]);
        } else if (bytes[i] < 0x20 || bytes[i] == 0x7F) {
            fprintf(out, "\\u%04x", bytes[i]);
        } else if (bytes[i] == 0xC2 && bytes[i + 1] < 0xA0) { // the controls from U+0080
            fprintf(out, "\\u%04x", bytes[++i]);
        } else {
            putc_unlocked(bytes[i], out);
        }
    }
    putc_unlocked('"', out);
}

void tl_json_bytes(FILE *out, const char *text, size_t size) {
    if (tl_text_is_valid(text, size)) {
        write_string(out, (const uint8_t *)text, size);
    } else {
        write_hexadecimal(out, (const uint8_t *)text, size);
    }
}

void tl_json_text(FILE *out, const char *text) {
    tl_json_bytes(out, text, strlen(text));
}

void tl_json_item(FILE *out, size_t index) {
    if (index > 0) {
        fputs(", ", out);
    }
}

void tl_json_member(FILE *out, size_t index, const char *name) {
    tl_json_item(out, index);
    tl_json_text(out, name);
    fputs(": ", out);
}

// ---- Numbers

static bool is_whole(double number) {
    return fabs(number) < 1e15 && (double)(int64_t)number == number;
}

void tl_json_number(FILE *out, double number) {
    if (!isfinite(number)) {
        fprintf(out, "{\"$number\": \"%s\"}", isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    if (is_whole(number)) {
        fprintf(out, "%" PRId64, (int64_t)number);
        return;
    }
    char text[32];
    int digits = DBL_DIG;
    do {
        snprintf(text, sizeof text, "%.*g", digits, number);
    } while (digits++ < DBL_DECIMAL_DIG && strtod(text, NULL) != number);
    fputs(text, out);
}

void tl_json_id(FILE *out, uint64_t id) {
    if (id == 0) {
        fputs("null", out);
    } else if (id < MAX_EXACT) {
        fprintf(out, "%" PRIu64, id);
    } else {
        fprintf(out, "\"%" PRIu64 "\"", id);
    }
}

// ---- Fields

static void write_map(FILE *out, tl_value map) {
    fputs("{", out);
    for (uint32_t i = 0; i < map.count; i++) {
        tl_value key = tl_value_key(map, i);
        const char *quote = key.tag == TL_VALUE_NUMBER ? "\"" : "";
        tl_json_item(out, i);
        fputs(quote, out);
        tl_json_value(out, key);
        fprintf(out, "%s: ", quote);
        tl_json_value(out, tl_value_item(map, i));
    }
    fputs("}", out);
}

void tl_json_value(FILE *out, tl_value value) {
    switch (value.tag) {
    case TL_VALUE_NONE:
        fputs("null", out);
        break;
    case TL_VALUE_BOOL:
        fputs(value.number != 0 ? "true" : "false", out);
        break;
    case TL_VALUE_NUMBER:
        tl_json_number(out, value.number);
        break;
    case TL_VALUE_TEXT:
        tl_json_bytes(out, value.text, value.count);
        break;
    case TL_VALUE_ENTITY:
        tl_json_id(out, value.entity);
        break;
    case TL_VALUE_LIST:
        fputs("[", out);
        for (uint32_t i = 0; i < value.count; i++) {
            tl_json_item(out, i);
            tl_json_value(out, tl_value_item(value, i));
        }
        fputs("]", out);
        break;
    case TL_VALUE_MAP:
        write_map(out, value);
        break;
    }
}

// ---- Data

typedef enum table_form {
    AS_OBJECT,
    AS_LIST,
    AS_PAIRS,
} table_form;

static table_form form_of(const tl_world *world, tl_data table) {
    bool named = true;
    bool counted = true;
    tl_datum key = tl_datum_none();
    tl_datum value;
    for (int64_t index = 1; tl_data_next(world, table, &key, &value); index++) {
        named &=
            key.tag == TL_DATUM_TEXT && key.text[0] != '$' && tl_text_is_valid(key.text, key.count);
        counted &= key.tag == TL_DATUM_INTEGER && key.integer == index;
    }
    return named ? AS_OBJECT : counted ? AS_LIST : AS_PAIRS;
}

static void write_table(FILE *out, const tl_world *world, tl_data table) {
    static const struct {
        const char *open, *before, *between, *after, *close;
    } marks[] = {
        [AS_OBJECT] = {"{", "", ": ", "", "}"},
        [AS_LIST] = {"[", "", NULL, "", "]"},
        [AS_PAIRS] = {"{\"$pairs\": [", "[", ", ", "]", "]}"},
    };
    table_form form = form_of(world, table);
    fputs(marks[form].open, out);
    tl_datum key = tl_datum_none();
    tl_datum value;
    for (size_t i = 0; !ferror(out) && tl_data_next(world, table, &key, &value); i++) {
        tl_json_item(out, i);
        if (form != AS_LIST) {
            fputs(marks[form].before, out);
            tl_json_datum(out, world, key);
            fputs(marks[form].between, out);
        }
        tl_json_datum(out, world, value);
        fputs(marks[form].after, out);
    }
    fputs(marks[form].close, out);
}

void tl_json_datum(FILE *out, const tl_world *world, tl_datum datum) {
    switch (datum.tag) {
    case TL_DATUM_INTEGER:
        if (datum.integer > -MAX_EXACT && datum.integer < MAX_EXACT) {
            fprintf(out, "%" PRId64, datum.integer);
        } else {
            fprintf(out, "{\"$integer\": \"%" PRId64 "\"}", datum.integer);
        }
        break;
    case TL_DATUM_FLOAT:
        if (is_whole(datum.number)) {
            fprintf(out, "%.1f", datum.number); // as Lua tells it from an integer
        } else {
            tl_json_number(out, datum.number);
        }
        break;
    case TL_DATUM_TEXT:
        tl_json_bytes(out, datum.text, datum.count);
        break;
    case TL_DATUM_BOOL:
        fputs(datum.truth ? "true" : "false", out);
        break;
    case TL_DATUM_ENTITY:
        fputs("{\"$entity\": ", out);
        tl_json_id(out, datum.entity);
        fputs("}", out);
        break;
    case TL_DATUM_TABLE:
        write_table(out, world, datum.table);
        break;
    default:
        fputs("null", out);
    }
}
