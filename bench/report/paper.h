/* The parts for a paper, in the folder `tables`: each is a table or a plot, with a caption and a label. */
#pragma once

#include "report/part.h"

/* A plot whose name starts so is drawn for one column of a paper. It gets a part here, and none in the report. */
#define COLUMN_PLOT "column-"
/* Such a plot's text has over 7 points in a column of `article`. */
#define COLUMN_FONT "font ',10'"

static inline bool wants_column_plots(const plot_set *plots) {
    return plots->exports & (EXPORT_LATEX | EXPORT_PDF | EXPORT_PNG);
}

/* From the top, such a plot has a panel, the ticks and the name of its x axis, and the key. The heights are in pixels.
 */
typedef struct {
    FILE *script;
    double height, key_height;
} column_plot;

/* Begins one, and places its key and the bottom of its panel. `about` has a name without prefix or ending, a caption
 * and perhaps a method and caveats. */
column_plot column_plot_begin(plot_set *plots, plot about, double axis_height, size_t key_rows);

typedef struct {
    const char *name;    /* of its files, without an ending, and of its label */
    const char *subject; /* with which its caption starts; the machines follow */
    const char *method;  /* the sentence after those, without its full stop; NULL for that of ordinary samples */
    const char *caveats; /* further sentences for a figure, which has no note under it; or NULL */
    bool narrow;         /* it fills one of two columns */
    bool is_figure;
    document_body *write;
    const void *context; /* for `write` */
} paper_part;

/* Writes NAME.tex, and for a table NAME.md, as far as the report's exports ask for those. A part that turns out
 * to have no table or figure gets no file. */
bool paper_part_write(const report_contents *report, const paper_part *part, failure *error);
/* The same for a table that is a section of the report. */
bool paper_section_write(const report_contents *report, paper_part part, section_writer *write, failure *error);
/* The parts of all features, and the report's own. */
bool paper_write(const report_contents *report, failure *error);
