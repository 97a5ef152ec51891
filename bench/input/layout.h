/* Where the table starts in delimited text, what names its columns, and what they hold. */
#pragma once

#include "input/sample.h"

typedef enum { COLUMN_BLANK, COLUMN_TEXT, COLUMN_DATE, COLUMN_NUMBER } column_kind;

typedef struct {
    excerpt text;
    sample top;
    column_kind *kinds;         /* one for each of the table's width */
    size_t header, header_rows; /* rows of the sample, as is `first` */
    size_t first;
    bool row_names; /* the header has no cell for the first column, as R writes it */
} layout;

/* Looks ahead in the stream and reads none of it. Free the layout also on failure. */
bool layout_find(reading *input, uint64_t lines_above, layout *made, failure *why);
void layout_free(layout *one);
/* A step of that: sets `first` and the header, given the columns' kinds. `first` may end up past the sample. */
bool layout_find_start(reading *input, layout *one, failure *why);

column_names layout_names(const layout *one);
/* "column 2 (Price)" */
label layout_column(const layout *one, size_t column);
