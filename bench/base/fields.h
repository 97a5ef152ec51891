/* Structs to JSON and back, driven by one table of their fields. */
#pragma once

#include <jansson.h>
#include <stddef.h>

#include "base/failure.h"

typedef enum {
    FIELD_TEXT,   /* char array */
    FIELD_REAL,   /* double; one that is not finite is "nan", "inf" or "-inf" */
    FIELD_FIGURE, /* double that may be unmeasured: 0 is null */
    FIELD_U64,
    FIELD_I64,
    FIELD_U32,
    FIELD_BOOL,
    FIELD_CHOICE, /* enum, written as its name */
} field_type;

typedef struct {
    const char *name; /* NULL ends a table */
    field_type type;
    size_t offset, size;
    const char *const *choices;
} field;

#define FIELD(owner, member, type)                                                                                     \
    { #member, type, offsetof(owner, member), sizeof(((owner *)0)->member), NULL }
#define FIELD_OF_CHOICES(owner, member, names)                                                                         \
    { #member, FIELD_CHOICE, offsetof(owner, member), sizeof(int), names }
#define FIELDS_END                                                                                                     \
    { NULL, FIELD_TEXT, 0, 0, NULL }

json_t *fields_to_json(const field *table, const void *from);
/* Absent and null members leave the struct as it is; unknown ones are ignored; one of the wrong type is an error. */
bool fields_from_json(const field *table, const json_t *object, void *to, failure *why);

/* A JSON string from any bytes, and a JSON value from any double. */
json_t *json_of_text(const char *text);
json_t *json_of_real(double value);
/* A member's text, or "". */
const char *json_text_at(const json_t *object, const char *name);
double json_number_at(const json_t *object, const char *name);

json_t *json_read_file(const char *file, failure *why);
bool json_write_file(const json_t *value, const char *folder, const char *name, failure *why);
