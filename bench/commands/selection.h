/* The cases that the options of `report` choose among stored results. */
#pragma once

#include "commands/command.h"
#include "plan/axis.h"
#include "results/stored.h"

/* One of --workload, --backend, --variant and --precision. */
typedef struct {
    const char *wanted; /* a comma list; NULL allows everything */
    sentence found;     /* the names that the results have, as a comma list */
} chosen_names;

/* One --axis. */
typedef struct {
    bool is_known;        /* some workload has the axis */
    const gs_axis *axis;  /* the latest such axis whose values are numbers */
    axis_values wanted;   /* as that axis reads them */
    LIST(uint64_t) found; /* the sizes of the cases that the names allow */
} chosen_sizes;

typedef struct {
    chosen_names workload, backend, variant, precision;
    word_list axes;
    chosen_sizes sizes[MAX_WORDS]; /* of each of `axes` */
    failure error;                 /* of values that could not be read */
} selection;

bool selection_is_given(const selection *chosen);
/* The filter also notes each name and size that was asked for, and that the results lack. */
case_filter selection_filter(selection *chosen);
void selection_free(selection *chosen);
