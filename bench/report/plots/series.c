#include "report/plots/series.h"

enum { PANEL_WIDTH = 420 };

/* From Okabe and Ito's palette, which readers with colour blindness can tell apart. */
static const char *const colours[] = {"#009e73", "#d55e00", "#0072b2", "#cc79a7", "#e69f00", "#56b4e9", "#333333"};
/* gnuplot's open circle, triangle, square, diamond, inverted triangle and pentagon. The next type is the filled one. */
static const int shapes[] = {6, 8, 4, 12, 10, 14};

static size_t look_of(const result_set *all, const record *result) {
    return all->has_spanning_backend ? target_position(all, result) : backend_look(result->backend);
}

const char *backend_colour(const char *backend) {
    return colours[backend_look(backend)];
}

const char *series_colour(const result_set *all, const record *result) {
    return colours[look_of(all, result) % COUNT_OF(colours)];
}

label series_name(const series_list *list, size_t series) {
    const record *first = list->firsts[series];
    label name = target_label(list->all, first);
    if (list->by_backend)
        return name;
    const bool is_titled = first->spec.role == ROLE_LIBRARY || (list->as_in_tables && !first->kernel.contender[0]);
    if (is_titled && !backend_spans_devices(list->all, first->backend))
        return kernel_name(list->all, first);
    APPEND(name.text, " %s", record_series_name(first));
    return name;
}

sentence series_style(const series_list *list, size_t series, bool lines) {
    const record *result = list->firsts[series];
    static const char *const variant_names[] = {"tuned", "library", "gemm", "naive", "cub", "emulated", NULL};
    static const struct {
        const char *dash;
        double width, size;
        bool filled;
    } styles[] = {{"1", 2, 0.9, true},         {"(10,6)", 1.2, 1, false},           {"(10,5,2,5)", 1.2, 0.6, false},
                  {"(2,4)", 1.3, 0.45, true},  {"(6,3,2,3,2,3)", 1.2, 0.75, false}, {"(4,3)", 1.2, 1.15, false},
                  {"(14,5)", 2.4, 1.35, false}};
    size_t variant = 0, look = look_of(list->all, result);
    while (!list->by_backend && variant_names[variant] && !text_equal(variant_names[variant], result->spec.variant))
        variant++;
    /* The second backend on a card often matches the first exactly, and is drawn over it. */
    double scale = look == 0 ? 1.25 : 0.8;
    if (list->by_backend)
        scale = 1;
    /* The contenders of a race share their backend and their variant, so they differ in shape and dash. */
    if (!list->by_backend && result->kernel.contender[0]) {
        look = series;
        variant = series % COUNT_OF(styles);
    }
    label manner = lines ? label_of("linespoints dashtype %s", styles[variant].dash) : (label){"points"};
    return sentence_of("with %s linewidth %g pointtype %d pointsize %g linecolor '%s' title %s", manner.text,
                       styles[variant].width, shapes[look % COUNT_OF(shapes)] + styles[variant].filled,
                       scale * styles[variant].size, series_colour(list->all, result),
                       quoted("%s", series_name(list, series).text).text);
}

int series_place(series_list *list, const record *result) {
    for (size_t i = 0; i < list->count; i++)
        if (record_same_target(list->firsts[i], result) &&
            (list->by_backend || text_equal(record_series_name(list->firsts[i]), record_series_name(result))))
            return (int)i;
    if (list->only_tuned && result->spec.role != ROLE_TUNED && result->spec.role != ROLE_USER)
        return -1;
    list->overflowed |= list->count == MOST_SERIES;
    if (list->count == MOST_SERIES)
        return -1;
    list->firsts[list->count] = result;
    return (int)list->count++;
}

bool series_retry(series_list *list) {
    bool has_tuned = false;
    for (size_t i = 0; i < list->count; i++)
        has_tuned |= list->firsts[i]->spec.role == ROLE_TUNED;
    if (!list->overflowed || list->only_tuned || !has_tuned)
        return false;
    *list = (series_list){.all = list->all, .by_backend = list->by_backend, .only_tuned = true};
    return true;
}

/* The SVG terminal knows no font's widths, so long names get their room by count. */
int panels_width(const series_list *list) {
    const size_t fitting = 15, pixels_a_letter = 7;
    size_t longest = fitting;
    for (size_t i = 0; i < list->count; i++)
        longest = gs_max(longest, strlen(series_name(list, i).text));
    return PLOT_WIDTH + (int)((longest - fitting) * pixels_a_letter);
}

static void put_margins(FILE *script, const series_list *list, double left) {
    put(script, "set lmargin at screen %g\nset rmargin at screen %g\n", left / panels_width(list),
        (left + PANEL_WIDTH) / panels_width(list));
}

static void put_footnote(FILE *script, int number, double height, const char *text) {
    put(script, "set label %d %s at screen 0.01, %g font ',10' textcolor '#555555'\n", number,
        quoted("%.479s", text).text, height);
}

void panels_begin(FILE *script, const series_list *list, const char *title, const char *note) {
    char devices[480] = "DEVICES: ";
    for (size_t i = 0; i < list->count; i++) {
        const record *first = list->firsts[i];
        if (!backend_spans_devices(list->all, first->backend) &&
            (!i || !record_same_target(first, list->firsts[i - 1])))
            APPEND(devices, "%s: %s. ", first->backend, first->device);
    }
    if (list->only_tuned)
        APPEND(devices, "Only the tuned variants are drawn; the tables have the others. ");
    if (list->overflowed)
        APPEND(devices, "More series did not fit.");
    put_footnote(script, 1005, 0.019, framed("MARKS: ", caveats_in_words(&list->caveats, "With").text, "").text);
    put_footnote(script, 1002, 0.075, devices);
    put_footnote(script, 1003, 0.047, sentence_of("METHOD: %s", note).text);
    put(script, "set label 1004 %s at screen %g, 0.96 center font ',15'\n", quoted("%s", title).text,
        550.0 / panels_width(list));
    put(script, "set multiplot\nset logscale y\nset tmargin at screen 0.87\nset bmargin at screen 0.245\nunset key\n");
    put_margins(script, list, 88);
}

void panels_next(FILE *script, const series_list *list) {
    put(script,
        "unset label\nunset arrow\n"
        "set key at screen %g, 0.87 left top Left reverse font ',11' spacing 1.2\n",
        1034.0 / panels_width(list));
    put_margins(script, list, 610);
}
