/* One plot's cases: a sweep along an axis, or the sizes that belong to no sweep. */
#pragma once

#include "report/gnuplot.h"

enum { NO_AXIS = -1 };

typedef struct {
    int axis;                 /* or NO_AXIS: each size is a category */
    const bench_case **sizes; /* from small to large; their precision and variant mean nothing */
    size_t size_count;
    gs_precision precision;
} sweep_view;

/* The position of a case's size in the view, or -1. */
long view_position(const sweep_view *view, const bench_case *of);

/* sweep_drawing.c: writes the script. False where the view has nothing to show. */
bool sweep_has_content(const findings *all, const sweep_view *view);
void sweep_draw(FILE *script, const findings *all, const sweep_view *view);
