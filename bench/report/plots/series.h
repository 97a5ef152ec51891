/* How a backend's variant on a device looks, the same in every plot. Colour and the point's shape both tell the backend
 * or device, and the dash and the point's size and fill both tell the variant. */
#pragma once

#include <math.h>

#include "report/forms/caveats.h"
#include "report/plots/gnuplot.h"

/* More cannot be told apart, and do not fit the key. */
enum { MOST_SERIES = 18, PLOT_WIDTH = 1200, PLOT_HEIGHT = 520 };

typedef struct {
    double low, high;
} extent;

static const extent no_extent = {INFINITY, -INFINITY};

static inline void widen(extent *range, double value) {
    *range = (extent){fmin(range->low, value), fmax(range->high, value)};
}

/* What a plot shows, and what it has to say about that. */
typedef struct {
    const result_set *all;
    const record *firsts[MOST_SERIES];
    size_t count;
    bool by_backend;   /* all variants are one series */
    bool as_in_tables; /* a series is called "our CUDA", and not "cuda tuned" */
    bool only_tuned, overflowed;
    caveat_list caveats; /* of the cases that are drawn */
} series_list;

/* The series' position in the list, to which it is added if new; or -1 where it is left out. */
int series_place(series_list *list, const record *result);
/* After a pass that overflowed, empties the list for a second pass with `tuned` and `user` alone. */
bool series_retry(series_list *list);

const char *series_colour(const result_set *all, const record *result);
label series_name(const series_list *list, size_t series);
/* What follows the data in a plot command. */
sentence series_style(const series_list *list, size_t series, bool lines);

/* Two panels side by side with the key to their right, a title above, and the devices and `note` below. */
int panels_width(const series_list *list);
void panels_begin(FILE *script, const series_list *list, const char *title, const char *note);
void panels_next(FILE *script, const series_list *list);
