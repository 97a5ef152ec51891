/* Drawing plots with gnuplot. Data travels inside the script, so no name of a user's becomes a file name. */
#pragma once

#include "report/forms/labels.h"
#include "results/result_set.h"

enum { EXPORT_LATEX = 1, EXPORT_PNG = 2, EXPORT_PDF = 4, EXPORT_BENCHMARK = 8, EXPORT_MARKDOWN = 16 };

typedef struct {
    label name, caption; /* the name is of our own making, and ends in .svg */
    int width, height;
    const char *method; /* for its caption in a paper; NULL: that of ordinary samples */
    sentence caveats;   /* for the end of that caption */
} plot;

/* The plots of one report. Like a stream, it remembers a failure, so that drawing has nothing to check. */
typedef struct {
    path folder;      /* that they are written to */
    unsigned exports; /* the report's EXPORT_ bits */
    LIST(plot) drawn;
    bool lacks_gnuplot, failed;
    /* These are valid within `plots_draw`. */
    path program;
    plot current;
    FILE *script;
    failure *error;
} plot_set;

/* Calls `draw`, unless gnuplot is missing. Free `drawn.items` afterwards. */
bool plots_draw(plot_set *plots, void (*draw)(plot_set *plots, const void *context), const void *context,
                failure *error);
/* Starts a plot, and gives the stream for its script. */
FILE *plot_begin(plot_set *plots, plot figure);
/* Runs gnuplot, writes the picture and its exports, and adds the plot to the set. */
void plot_finish(plot_set *plots);
void plots_run_out_of_memory(plot_set *plots);

bool plots_have(const plot_set *plots, const char *name);
/* Shows the plots whose names start with `prefix`, under a heading unless that is NULL. */
void plots_show(document *page, const plot_set *plots, const char *heading, const char *prefix);

/* Any text as a gnuplot string that runs nothing. */
PRINTF_LIKE(1) sentence quoted(const char *format, ...);
/* The same for the label of a tick, which gnuplot takes for a format. */
sentence quoted_tick(const char *text);
/* Names one row on the y axis, within "set ytics (...)". */
void put_row_name(FILE *script, size_t row, const char *name);
/* The same in every plot. */
const char *backend_colour(const char *backend);
