#include "input/csv.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/text.h"

typedef struct {
    char *text;
    size_t capacity;
    char **cells;
    size_t count;
    uint64_t number; /* of its line, from 1 */
} row;

typedef struct {
    FILE *from;
    uint64_t lines, first_data_line;
    row first, current;
    bool header;
    size_t *chosen; /* positions of the columns to keep */
    size_t chosen_count;
    bool *watched; /* columns left out as text without the user's say, which must stay text */
} reader;

static bool number_from(const char *cell, double *value) {
    /* strtod alone would also take hexadecimal, "nan" and "inf". */
    if (!cell[0] || cell[strspn(cell, "0123456789+-.eE")])
        return false;
    char *end = NULL;
    *value = strtod(cell, &end);
    return !*end && isfinite(*value);
}

static bool is_number(const char *cell) {
    double value;
    return number_from(cell, &value);
}

/* Such as 1,5 or $15 or 1 234: leaving that column out as text would be a misreading. Dates have two equal marks. */
static bool is_dressed_number(const char *cell) {
    const char *digits = cell + strcspn(cell, "0123456789"), *dot = strchr(cell, '.');
    size_t length = strspn(digits, "0123456789.,' ");
    bool date = dot && dot != strrchr(cell, '.') && strspn(dot + 1, "0123456789") <= 2;
    for (const char *at = cell; *at; at++)
        if ((at < digits || at >= digits + length) && (isalnum((unsigned char)*at) || strchr("/:_#", *at)))
            return false;
    return length > 0 && !date;
}

/* Cuts the cell at `*at` out of its line, and moves `*at` to the next cell or to NULL. */
static bool cut_cell(char **at, char **cell, failure *why) {
    char *read = *at + strspn(*at, " "), *end = NULL;
    *cell = read;
    if (*read == '"') {
        end = read++;
        for (; *read != '"' || read[1] == '"'; read += *read == '"' ? 2 : 1) {
            if (!*read)
                return FAIL(why, "a quote is not closed");
            *end++ = *read;
        }
        read += 1 + strspn(read + 1, " ");
    } else {
        read += strcspn(read, ",;\t");
        for (end = read; end > *cell && end[-1] == ' ';)
            end--;
    }
    if (*read == ';' || *read == '\t')
        return FAIL(why, "cells are separated by %s; save the file with commas and decimal points",
                    *read == ';' ? "semicolons" : "tabs");
    if (*read && *read != ',')
        return FAIL(why, "text follows a closing quote");
    *at = *read ? read + 1 : NULL;
    *end = '\0';
    return true;
}

/* Reads the next row that is not empty. At the end of the file its count is 0. */
static bool next_row(reader *csv, row *into, failure *why) {
    into->count = 0;
    for (ssize_t length; (length = getline(&into->text, &into->capacity, csv->from)) > 0;) {
        into->number = ++csv->lines;
        char *at = into->text;
        if (strlen(at) != (size_t)length)
            return FAIL(why, "this is not plain text (it may be compressed, binary or UTF-16); save it as UTF-8 CSV");
        while (length && (at[length - 1] == '\n' || at[length - 1] == '\r'))
            at[--length] = '\0';
        if (strchr(at, '\r'))
            return FAIL(why, "lines end with a carriage return alone; save the file with LF or CRLF endings");
        if (into->number == 1 && strncmp(at, "\xEF\xBB\xBF", 3) == 0)
            at += 3;
        if (!at[strspn(at, " ,")])
            continue;
        while (at) {
            char **cells = list_grow(into->cells, into->count, sizeof *cells);
            if (!cells)
                return FAIL(why, "out of memory");
            into->cells = cells;
            if (!cut_cell(&at, &cells[into->count++], why))
                return failure_at(why, "line %" PRIu64, into->number);
        }
        if (into->count != csv->first.count)
            return FAIL(why, "line %" PRIu64 " has %zu cells, but line %" PRIu64 " has %zu", into->number, into->count,
                        csv->first.number, csv->first.count);
        return true;
    }
    return !ferror(csv->from) || FAIL(why, "cannot read it: %s", strerror(errno));
}

static label column_name(const reader *csv, size_t column) {
    label name;
    if (csv->header && csv->first.cells[column][0])
        FORMAT(name.text, "column %zu (%s)", column + 1, csv->first.cells[column]);
    else
        FORMAT(name.text, "column %zu", column + 1);
    return name;
}

static bool is_header(const row *first) {
    for (size_t i = 0; i < first->count; i++)
        if (is_number(first->cells[i]) || is_dressed_number(first->cells[i]))
            return false;
    return true;
}

static bool choose(reader *csv, size_t column, failure *why) {
    size_t *chosen = list_grow(csv->chosen, csv->chosen_count, sizeof *chosen);
    if (!chosen)
        return FAIL(why, "out of memory");
    csv->chosen = chosen;
    chosen[csv->chosen_count++] = column;
    return true;
}

static bool choose_named(reader *csv, const char *name, failure *why) {
    for (size_t i = 0; csv->header && i < csv->first.count; i++)
        if (text_equal(csv->first.cells[i], name))
            return choose(csv, i, why);
    for (size_t i = 0; csv->header && i < csv->first.count; i++)
        if (strcasecmp(csv->first.cells[i], name) == 0)
            return choose(csv, i, why);
    char *end = NULL;
    unsigned long long number = strtoull(name, &end, 10);
    if (!*end && number >= 1 && number <= csv->first.count)
        return choose(csv, number - 1, why);
    failure_set(why, "no column '%s'; give a number from 1 to %zu%s", name, csv->first.count,
                csv->header ? ", or one of:" : " (the file has no header)");
    for (size_t i = 0; csv->header && i < csv->first.count; i++)
        APPEND(why->text, "%s %s", i ? "," : "", csv->first.cells[i]);
    return false;
}

static bool choose_columns(reader *csv, const row *data, const char *columns, csv_summary *summary, failure *why) {
    csv->watched = calloc(data->count, sizeof *csv->watched);
    if (!csv->watched)
        return FAIL(why, "out of memory");
    char name[256];
    for (const char *list = columns; text_next_item(&list, ',', name, sizeof name);)
        if (!choose_named(csv, name, why))
            return false;
    for (size_t i = 0; !columns && i < data->count; i++) {
        csv->watched[i] = !is_number(data->cells[i]) && !is_dressed_number(data->cells[i]);
        if (csv->watched[i])
            APPEND(summary->left_out, "%s%s", summary->left_out[0] ? ", " : "", column_name(csv, i).text);
        else if (!choose(csv, i, why))
            return false;
    }
    return csv->chosen_count ||
           FAIL(why,
                "line %" PRIu64 " has no number; expected cells separated by commas, under one header line at most",
                data->number);
}

static bool emit(const reader *csv, const row *data, FILE *to, failure *why) {
    for (size_t i = 0; i < data->count; i++) {
        if (csv->watched[i] && is_number(data->cells[i]))
            return FAIL(why,
                        "line %" PRIu64 ", %s: a number, where line %" PRIu64
                        " has text or nothing; correct the column, or name the others with --column",
                        data->number, column_name(csv, i).text, csv->first_data_line);
        if (i == 0 && strcasecmp(data->cells[i], "total") == 0)
            return FAIL(why, "line %" PRIu64 " is a row of totals, and would count as data; remove it", data->number);
    }
    for (size_t i = 0; i < csv->chosen_count; i++) {
        const char *cell = data->cells[csv->chosen[i]];
        double value;
        if (!number_from(cell, &value))
            return FAIL(why, "line %" PRIu64 ", %s: '%.40s' is not a finite number such as -1234.5", data->number,
                        column_name(csv, csv->chosen[i]).text, cell);
        if (fwrite(&value, sizeof value, 1, to) != 1)
            return FAIL(why, "no memory for it: %s", strerror(errno));
    }
    return true;
}

static bool read_rows(reader *csv, const char *columns, FILE *to, csv_summary *summary, failure *why) {
    if (!next_row(csv, &csv->first, why))
        return false;
    if (!csv->first.count)
        return FAIL(why, "the file is empty");
    summary->header = csv->header = is_header(&csv->first);
    if (csv->header && !next_row(csv, &csv->current, why))
        return false;
    const row *data = csv->header ? &csv->current : &csv->first;
    if (!data->count)
        return FAIL(why, "the file has no row of numbers");
    if (!choose_columns(csv, data, columns, summary, why))
        return false;
    csv->first_data_line = data->number;
    summary->columns = csv->chosen_count;
    for (; data->count; data = &csv->current, summary->rows++)
        if (!emit(csv, data, to, why) || !next_row(csv, &csv->current, why))
            return false;
    return true;
}

bool csv_read(FILE *from, const char *columns, FILE *to, csv_summary *summary, failure *why) {
    reader csv = {.from = from};
    bool read = read_rows(&csv, columns, to, summary, why);
    free(csv.first.text);
    free(csv.first.cells);
    free(csv.current.text);
    free(csv.current.cells);
    free(csv.chosen);
    free(csv.watched);
    return read;
}
