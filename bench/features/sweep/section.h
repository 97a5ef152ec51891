/* The sweep's tables and plots, which section.c puts in their places. */
#pragma once

#include "report/part.h"

/* backend_table.c: a machine's featured cases, in a table of the libraries and then one of our kernels. Each has a
 * column for each backend, and the speed-ups. With `explains`, the note under them says how to read them. */
void put_backends(document *page, const headlines *found, const record *machine, bool explains);
section_writer section_fastest;
/* backend_match.c */
section_writer section_backend_match, section_libraries;

#define USUAL_WATCHDOG_S 2.0

typedef enum {
    POINT_MEMORY,     /* computed from the arrays alone */
    POINT_ALLOCATION, /* of one array, where the driver allows less than the memory */
    POINT_WATCHDOG,   /* computed as if time were proportional to size; none on a CPU */
    POINT_CAUSES,
} point_cause;

/* Where a case would stop running as it grows along `case_growth_axis`, while its other sizes stay. */
typedef struct {
    double size[POINT_CAUSES];      /* 0: it is not known, or a limit that was met comes first */
    const record *by[POINT_CAUSES]; /* a case of the series that reaches it first */
} computed_points;

/* failure_points.c: the points of `spec` on the device of `machine`, for one of `all->series`, or with NULL for all.
 * A selection has none, since it may have left out the limits that were met and the longest times. */
computed_points failure_points_computed(const result_set *all, const record *const *series, const bench_case *spec,
                                        const record *machine);
section_writer section_failure_points, section_failure_points_by_variant;

/* headline_plot.c: its panels stand in `columns` columns. */
void plot_headlines(plot_set *plots, const headlines *found, size_t columns);
/* scatter_plots.c */
void plot_rooflines(plot_set *plots, const result_set *all);
void plot_errors(plot_set *plots, const result_set *all);

enum { NO_AXIS = -1 };

/* A size that a workload has records of. The masks have a bit for each precision. */
typedef struct {
    const bench_case *spec; /* its precision and variant mean nothing */
    unsigned recorded;
    unsigned planned; /* for all series alike, and not chosen for some by a search */
    uint64_t key;     /* size_plots.c keeps these three while it looks for sweeps */
    bool plotted, probe;
} view_size;

/* One plot's cases: a sweep along an axis, or the sizes that belong to no sweep. */
typedef struct {
    int axis;               /* or NO_AXIS: each size is a category */
    const view_size *sizes; /* from small to large */
    size_t size_count;
    gs_precision precision;
} sweep_view;

static inline bool view_size_is_planned(const sweep_view *view, size_t position) {
    return view->sizes[position].planned >> view->precision & 1;
}

/* size_plots.c */
void plot_sizes(plot_set *plots, const result_set *all);
bool write_sweep_tables(const report_contents *report, failure *error);
/* "gram f64, n=500" */
label view_title(const sweep_view *view);
/* The position of a case's size in the view, or -1. */
long view_position(const sweep_view *view, const bench_case *spec);
/* size_drawing.c: draws nothing where the view has nothing to show. */
void sweep_draw(plot_set *plots, const result_set *all, const sweep_view *view, const char *name);
/* size_table.c */
bool sweep_table_write(const report_contents *report, const sweep_view *view, const char *name, failure *error);
