#include "base/fields.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

json_t *json_of_text(const char *text) {
    char *copy = strdup(text);
    if (!copy)
        return NULL;
    text_clean(copy);
    json_t *value = json_string(copy);
    free(copy);
    return value;
}

json_t *json_of_real(double value) {
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

const char *json_text_at(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static json_t *field_to_json(const field *entry, const void *at) {
    switch (entry->type) {
    case FIELD_TEXT:
        return json_of_text(at);
    case FIELD_REAL:
        return json_of_real(*(const double *)at);
    case FIELD_FIGURE:
        return *(const double *)at == 0 ? json_null() : json_of_real(*(const double *)at);
    case FIELD_U64:
        return json_integer(*(const uint64_t *)at > INT64_MAX ? INT64_MAX : *(const int64_t *)at);
    case FIELD_I64:
        return json_integer(*(const int64_t *)at);
    case FIELD_U32:
        return json_integer(*(const uint32_t *)at);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)at);
    case FIELD_CHOICE:
        for (int i = 0; entry->choices[i]; i++)
            if (i == *(const int *)at)
                return json_string(entry->choices[i]);
        break;
    }
    return json_null();
}

json_t *fields_to_json(const field *table, const void *from) {
    json_t *object = json_object();
    for (const field *entry = table; entry->name; entry++)
        json_object_set_new(object, entry->name, field_to_json(entry, (const char *)from + entry->offset));
    return object;
}

static bool field_from_json(const field *entry, const json_t *value, void *at) {
    static const char *const not_finite[] = {"nan", "inf", "-inf", NULL};
    const char *text = json_string_value(value);
    switch (entry->type) {
    case FIELD_TEXT:
        text_format(at, entry->size, "%s", text ? text : "");
        text_clean(at);
        return text != NULL;
    case FIELD_REAL:
    case FIELD_FIGURE:
        *(double *)at = text ? strtod(text, NULL) : json_number_value(value);
        return json_is_number(value) || text_find(not_finite, text) >= 0;
    case FIELD_U64:
    case FIELD_I64:
        *(int64_t *)at = json_integer_value(value);
        return json_is_integer(value) && (entry->type == FIELD_I64 || json_integer_value(value) >= 0);
    case FIELD_U32:
        *(uint32_t *)at = (uint32_t)json_integer_value(value);
        return json_is_integer(value) && json_integer_value(value) == *(uint32_t *)at;
    case FIELD_BOOL:
        *(bool *)at = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_CHOICE:
        if (text_find(entry->choices, text) < 0)
            return false;
        *(int *)at = text_find(entry->choices, text);
        return true;
    }
    return false;
}

bool fields_from_json(const field *table, const json_t *object, void *to, failure *why) {
    for (const field *entry = table; entry->name; entry++) {
        const json_t *value = json_object_get(object, entry->name);
        if (value && !json_is_null(value) && !field_from_json(entry, value, (char *)to + entry->offset))
            return FAIL(why, "\"%s\" has a value that it cannot have", entry->name);
    }
    return true;
}

json_t *json_read_file(const char *file, failure *why) {
    FILE *stream = fopen(file, "re");
    if (!stream) {
        failure_set(why, "cannot read %s: %s", file, strerror(errno));
        return NULL;
    }
    /* Some editors put a byte-order mark first. */
    int first = getc(stream);
    if (first != 0xEF || getc(stream) != 0xBB || getc(stream) != 0xBF)
        (void)ungetc(first, stream);
    json_error_t error;
    json_t *value = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
    if (!value && ferror(stream))
        failure_set(why, "cannot read %s: %s", file, strerror(errno));
    else if (!value)
        failure_set(why, "%s, line %d: %s", file, error.line, error.text);
    (void)fclose(stream);
    return value;
}

bool json_write_file(const json_t *value, const char *folder, const char *name, failure *why) {
    draft file;
    if (!draft_open(&file, folder, name, why))
        return false;
    if (json_dumpf(value, file.stream, JSON_INDENT(1)) != 0 && !ferror(file.stream)) {
        draft_discard(&file);
        return FAIL(why, "cannot write %s: out of memory", name);
    }
    put(file.stream, "\n");
    return draft_commit(&file, why);
}
