/* Which of point and comma is a file's decimal mark. The first number that can only have one of them settles it. */
#pragma once

#include "input/layout.h"

typedef struct {
    char mark;      /* 0 until it is settled */
    uint64_t line;  /* that settled it; 0 for --decimal */
    bool wary;      /* 1.234 alone does not settle it, as this kind of file often has thousands points */
    bool thousands; /* a number had marks between them */
} decimal_state;

/* From the sample: its chosen columns first, then the others. */
decimal_state decimal_find(const reading *input, const layout *form, const column_list *chosen);

/* For a cell that `number_plain` does not take. Gives NaN if it is no number, and fails if it has two readings or the
 * other mark. */
bool decimal_read(decimal_state *state, reading *input, const cell *one, uint64_t line, char delimiter, double *value,
                  failure *why);
