/* The first rows of delimited text, cut by one delimiter: what its form is told from. */
#pragma once

#include "input/reading.h"
#include "input/row.h"

typedef struct {
    const cell *cells;
    size_t count, used;
    size_t numbers; /* cells that are */
    bool comment;
    uint64_t line, last_line;
    size_t offset; /* of its text */
} sample_row;

static inline cell_kind kind_at(const sample_row *one, size_t column) {
    return column < one->count ? one->cells[column].kind : CELL_EMPTY;
}

typedef struct {
    dialect form;
    sample_row *rows; /* without the empty ones */
    size_t count;
    cell *cells;
    bool broken; /* it ends at a row that cannot be cut */
    failure why_broken;

    size_t width, used;   /* the commonest count of cells in rows with a number, and the most that those use */
    size_t table_rows;    /* rows with a number that have that width */
    size_t numbered_rows; /* rows with a number */
    bool headed;          /* words of that width stand above the first of them */
    bool prose;           /* they have a space after a comma, as "Price, EUR" does, and the rows do not */
    bool all_numbers;     /* they hold nothing else */
} sample;

typedef struct {
    char *text; /* whole lines, and then a line feed */
    size_t length;
    bool whole; /* all that was left of the file */
    uint64_t lines_above;
} excerpt;

/* Copies the text ahead, and reads none of it. The caller frees it, and not before the samples. */
bool excerpt_take(stream *from, excerpt *made, failure *why);

/* `mark` is the decimal mark, or 0. Free the sample also on failure. */
bool sample_cut(const excerpt *from, dialect form, char mark, sample *made, failure *why);
void sample_free(sample *one);
/* Whether the row has the table's cells, give or take empty ones at its end. */
bool sample_fits(const sample *top, const sample_row *one);

/* The sample under the delimiter that the user gave or that the text shows. Fails where it shows two. */
bool delimiter_find(reading *input, const excerpt *from, sample *made, failure *why);
