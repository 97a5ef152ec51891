/* Comma-separated text, with or without a header. Date and text columns are left out. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/failure.h"

typedef struct {
    uint64_t rows, columns;
    bool header;
    char left_out[200]; /* names of columns */
} csv_summary;

/* Writes the chosen columns to `to` as row-major doubles. */
bool csv_read(FILE *from, const char *columns, FILE *to, csv_summary *summary, failure *why);
