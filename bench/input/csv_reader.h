/* The state of reading delimited text, which csv.c (the rows) and csv_columns.c share. */
#pragma once

#include "input/decimal.h"

/* A column that was left out without the user's say, so that numbers in it must not pass unseen. */
typedef struct {
    size_t position;
    uint64_t numbers, words;
    uint64_t number_line, word_line; /* the first of each */
} watched_column;

typedef struct {
    reading *input;
    layout form;
    decimal_state decimal;
    row current;
    uint64_t first_line, next_forecast;

    column_list chosen;
    double *values, *last, *sums; /* one block: the row being read, the last one kept, and the sums of those kept */
    watched_column *watched;
    size_t watched_count;
    char date[40]; /* one without quotes from the first column, if that is left out */

    uint64_t empty_rows, comments, dropped;
    uint64_t totals_rows, lines_below; /* since the last row of data */
    failure why_not_below;
    uint64_t marked_line; /* the first that starts like a comment and was read as a row */
    bool after_empty_row;
} csv_reader;

bool csv_choose_columns(csv_reader *csv, failure *why);
/* Looks at the current row's cells in the columns that are left out. */
bool csv_watch_columns(csv_reader *csv, failure *why);
/* Refuses a column that mixes numbers with text, and says what was read and left out. */
bool csv_conclude(csv_reader *csv, failure *why);
