// What a world holds, as JSON on one line. What JSON cannot say is an object with one key that
// starts with a dollar; docs/replay.md lists them. The caller checks the stream at the end.
#ifndef TL_HOST_JSON_H
#define TL_HOST_JSON_H

#include <stdio.h>
#include <tellus/data.h>

// The text may be any bytes. No control character comes out as it is, so a terminal may show it.
void tl_json_bytes(FILE *out, const char *text, size_t size);
void tl_json_text(FILE *out, const char *text);

void tl_json_number(FILE *out, double number);

// Null for zero, and a string of digits where a double would not hold it.
void tl_json_id(FILE *out, uint64_t id);

void tl_json_value(FILE *out, tl_value value);
void tl_json_datum(FILE *out, const tl_world *world, tl_datum datum);

// Writes what comes before an item of a list, or before the value of a member.
void tl_json_item(FILE *out, size_t index);
void tl_json_member(FILE *out, size_t index, const char *name);

#endif
