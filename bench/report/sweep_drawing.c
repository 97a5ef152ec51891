/* Time and throughput against size, side by side. Colour is the backend; dash and point are the variant. Failures stand
 * in rows above the data, each at its size and with its kind. */
#include <math.h>

#include "base/files.h"
#include "report/sweep_plots.h"

enum { MOST_SERIES = 24, MOST_FAILURE_ROWS = 12 };
static const double row_height = 0.052, tick_gap = 0.075;

typedef struct {
    double low, high;
} extent;

typedef struct {
    FILE *script;
    const findings *all;
    const sweep_view *view;
    bool logarithmic;
    extent x, time, rate;
    struct {
        size_t begin, end; /* in by_series */
        size_t timed;
        bool fails;
    } series[MOST_SERIES];
    size_t series_count, failure_rows, skipped;
    unsigned marks;
} drawing;

static bool is_drawn(const record *result) {
    return status_is_timed(result->status) && result->time.median_s > 0 && result->time.rate > 0;
}

static double shown_rate(const record *result) {
    return result->of.workload->counts_launches ? result->time.launches_per_s : result->time.rate;
}

static double x_at(const sweep_view *view, size_t position) {
    if (view->axis == NO_AXIS)
        return (double)position;
    const bench_case *of = view->sizes[position];
    return (double)of->size[view->axis] / (of->workload->axes[view->axis].kind == AXIS_SHARE ? (double)SHARE_WHOLE : 1);
}

/* Across the panel, from 0 to 1. */
static double x_share(const drawing *plan, double x) {
    if (plan->logarithmic)
        return log(x / plan->x.low) / log(plan->x.high / plan->x.low);
    return (x - plan->x.low) / (plan->x.high - plan->x.low);
}

/* Categories spread their series out, so that equal values do not hide each other. */
static bool x_of(const drawing *plan, size_t series, const record *result, double *x) {
    long position = view_position(plan->view, &result->of);
    if (position < 0)
        return false;
    *x = x_at(plan->view, (size_t)position);
    if (plan->view->axis == NO_AXIS)
        *x += 0.6 * (((double)series + 0.5) / (double)plan->series_count - 0.5);
    return true;
}

bool sweep_has_content(const findings *all, const sweep_view *view) {
    for (size_t i = 0; i < all->records.count; i++) {
        const record *result = &all->records.items[i];
        if ((is_drawn(result) || status_is_failure(result->status)) && view_position(view, &result->of) >= 0)
            return true;
    }
    return false;
}

static void widen(extent *range, double value) {
    *range = (extent){fmin(range->low, value), fmax(range->high, value)};
}

static void survey(drawing *plan) {
    const findings *all = plan->all;
    for (size_t begin = 0, end; begin < all->records.count && plan->series_count < MOST_SERIES; begin = end) {
        size_t timed = 0, failed = 0;
        end = series_end(all, begin);
        for (size_t i = begin; i < end; i++) {
            const record *result = all->by_series[i];
            if (view_position(plan->view, &result->of) < 0)
                continue;
            plan->skipped += result->status == STATUS_SKIPPED;
            failed += status_is_failure(result->status);
            if (!is_drawn(result))
                continue;
            timed++;
            plan->marks |= result->marks;
            widen(&plan->time, result->time.median_s);
            widen(&plan->rate, shown_rate(result));
        }
        if (!timed && !failed)
            continue;
        plan->failure_rows += failed > 0;
        plan->series[plan->series_count].begin = begin;
        plan->series[plan->series_count].end = end;
        plan->series[plan->series_count].timed = timed;
        plan->series[plan->series_count++].fails = failed > 0;
    }
}

/* Whether a size just above this one has a shorter label, and so makes the better tick. */
static bool has_rounder_neighbour(const drawing *plan, size_t position) {
    const sweep_view *view = plan->view;
    size_t length = strlen(label_count(view->sizes[position]->size[view->axis]).text);
    double reach = x_share(plan, x_at(view, position)) + tick_gap;
    for (size_t i = position + 1; i < view->size_count && x_share(plan, x_at(view, i)) < reach; i++)
        if (strlen(label_count(view->sizes[i]->size[view->axis]).text) < length)
            return true;
    return false;
}

static void set_x_axis(drawing *plan) {
    const sweep_view *view = plan->view;
    double low = x_at(view, 0), high = x_at(view, view->size_count - 1), last_tick = -1;
    plan->logarithmic = view->axis != NO_AXIS && low > 0 && high / low >= 8;
    double margin = view->axis == NO_AXIS ? 0.5 : plan->logarithmic ? pow(high / low, 0.05) : (high - low) * 0.05;
    plan->x = plan->logarithmic ? (extent){low / margin, high * margin} : (extent){low - margin, high + margin};
    put(plan->script, "%sset xrange [%.17g:%.17g]\nunset mxtics\nset xtics (",
        plan->logarithmic ? "set logscale x\n" : "", plan->x.low, plan->x.high);
    for (size_t i = 0; i < view->size_count; i++) {
        const bench_case *of = view->sizes[i];
        double share = x_share(plan, x_at(view, i));
        if (view->axis != NO_AXIS && (share - last_tick < tick_gap || has_rounder_neighbour(plan, i)))
            continue;
        put(plan->script, "%s", last_tick >= 0 ? ", " : "");
        if (view->axis == NO_AXIS) {
            /* A line for each axis. */
            label whole = case_size_label(of, -1);
            char word[64];
            put(plan->script, "''");
            for (const char *rest = whole.text; text_next_item(&rest, ' ', word, sizeof word);)
                put(plan->script, ".%s.\"\\n\"", quoted("%s", word).text);
        } else {
            put(plan->script, "%s",
                quoted("%s", axis_value_label(&of->workload->axes[view->axis], of->size[view->axis]).text).text);
        }
        put(plan->script, " %.17g", x_at(view, i));
        last_tick = share;
    }
    put(plan->script, ") font ',10' %s\n", view->axis == NO_AXIS ? "" : "rotate by 35 right");
    if (view->axis != NO_AXIS)
        put(plan->script, "set label 1 %s at graph 0.5, screen 0.085 center\n",
            quoted("%s", view->sizes[0]->workload->axes[view->axis].name).text);
}

static void put_data(const drawing *plan, size_t series) {
    put(plan->script, "$series%zu << END\n", series);
    for (size_t i = plan->series[series].begin; i < plan->series[series].end; i++) {
        const record *result = plan->all->by_series[i];
        double x = 0;
        if (!is_drawn(result) || !x_of(plan, series, result, &x))
            continue;
        put(plan->script, "%.17g %.6g %.6g \"%s \"\n", x, result->time.median_s, shown_rate(result),
            mark_letters(result->marks).text);
    }
    put(plan->script, "END\n");
}

static void mark_failures(const drawing *plan, size_t series, size_t row) {
    const record *first = plan->all->by_series[plan->series[series].begin];
    const char *colour = backend_colour(first->backend);
    double y = 0.975 - row_height * (double)(row % MOST_FAILURE_ROWS);
    extent reach = {INFINITY, -INFINITY};
    const char *kinds[STATUS_COUNT + 1] = {NULL};
    size_t kind_count = 0;
    for (size_t i = plan->series[series].begin; i < plan->series[series].end; i++) {
        const record *result = plan->all->by_series[i];
        double x = 0;
        if (!status_is_failure(result->status) || !x_of(plan, series, result, &x))
            continue;
        if (!kind_count)
            put(plan->script,
                "set arrow from first %.17g, graph 0 to first %.17g, graph %g nohead dashtype 3 linecolor '%s'\n", x, x,
                y, colour);
        put(plan->script, "set label '' at first %.17g, graph %g point pointtype 2 linewidth 2 linecolor '%s' front\n",
            x, y, colour);
        if (text_find(kinds, status_names[result->status]) < 0)
            kinds[kind_count++] = status_names[result->status];
        widen(&reach, x_share(plan, x));
    }
    /* Beside the marks where there is room, and otherwise over them, after the first. */
    bool on_left = reach.low > 0.5;
    double beside = on_left ? reach.low - 0.025 : (reach.high < 0.5 ? reach.high : reach.low) + 0.025;
    put(plan->script, "set label %s at graph %g, graph %g %s font ',10' textcolor '%s' front boxed\n",
        quoted("%s %s: %s", target_label(plan->all, first).text, first->of.variant, label_names(kinds).text).text,
        beside, y, on_left ? "right" : "left", colour);
}

static void put_curves(const drawing *plan, size_t series, int column) {
    static const char *const variants[] = {"tuned", "library", "gemm", "naive", NULL};
    static const char *const styles[] = {"dashtype 1 linewidth 2 pointtype 7", "dashtype 2 pointtype 4",
                                         "dashtype 4 pointtype 12", "dashtype (2,4) linewidth 1.3 pointtype 8",
                                         "dashtype 5 pointtype 10"};
    const record *first = plan->all->by_series[plan->series[series].begin];
    int style = text_find(variants, first->of.variant);
    /* OpenCL often matches CUDA exactly, and is drawn over it. */
    double size = text_equal(first->backend, "cuda") ? 1.1 : 0.65;
    const char *colour = backend_colour(first->backend);
    put(plan->script, ", $series%zu using 1:%d with %s %s pointsize %g linecolor '%s' title %s", series, column,
        plan->view->axis == NO_AXIS ? "points" : "linespoints", styles[style < 0 ? 4 : style], size, colour,
        quoted("%s %s", target_label(plan->all, first).text, first->of.variant).text);
    put(plan->script, ", '' using 1:%d:4 with labels left offset 0.4,0.4 font ',8' textcolor '%s' notitle", column,
        colour);
}

static void put_panel(const drawing *plan, int column, extent range, const char *unit) {
    bool empty = range.low > range.high;
    double low = empty ? 0 : floor(log10(range.low / 1.1)), high = empty ? 1 : ceil(log10(range.high * 1.1));
    double reserved = row_height * (double)gs_min(plan->failure_rows, MOST_FAILURE_ROWS);
    put(plan->script, "set yrange [%g:%g]\nset ytics (", 0.999 * pow(10, low),
        1.001 * pow(10, low + (high - low) / (1 - reserved)));
    /* With few decades, 2 and 5 get labels too. */
    static const int steps[] = {1, 2, 5};
    for (int decade = (int)low; !empty && decade <= (int)high; decade++)
        for (size_t i = 0; i < (high - low <= 2 && decade < (int)high ? COUNT_OF(steps) : 1); i++) {
            double value = steps[i] * pow(10, decade);
            put(plan->script, "%sgprintf('%%.0s %%c%s', %g) %g", decade > (int)low || i ? ", " : "", unit,
                value * 1.0001, value);
        }
    put(plan->script, ") font ',10'\nplot NaN notitle");
    for (size_t series = 0; series < plan->series_count; series++)
        if (plan->series[series].timed)
            put_curves(plan, series, column);
    put(plan->script, "\n");
}

static void put_caption(const drawing *plan) {
    char caption[480] = "";
    for (size_t series = 0; series < plan->series_count; series++) {
        const record *first = plan->all->by_series[plan->series[series].begin];
        if (!series || !record_same_target(first, plan->all->by_series[plan->series[series - 1].begin]))
            APPEND(caption, "%s%s: %.48s", series ? "; " : "", first->backend, first->device);
    }
    put(plan->script, "set label 2 %s at screen 0.01, 0.045 font ',9' textcolor '#555555'\n",
        quoted("%s", caption).text);
    FORMAT(caption, "Medians from cold caches. %s", mark_legend(plan->marks).text);
    if (plan->skipped)
        APPEND(caption, "Skipped for time: %zu.", plan->skipped);
    put(plan->script, "set label 3 %s at screen 0.01, 0.018 font ',9' textcolor '#555555'\n",
        quoted("%s", caption).text);
}

void sweep_draw(FILE *script, const findings *all, const sweep_view *view) {
    const extent none = {INFINITY, -INFINITY};
    const workload *kind = view->sizes[0]->workload;
    drawing plan = {.script = script, .all = all, .view = view, .time = none, .rate = none};
    survey(&plan);
    set_x_axis(&plan);
    put_caption(&plan);
    label fixed = view->axis == NO_AXIS ? (label){""} : case_size_label(view->sizes[0], view->axis);
    put(script, "set label 4 %s at screen 0.5, 0.965 center font ',15'\n",
        quoted("%s %s%s%s", kind->name, precision_names[view->precision], fixed.text[0] ? ", " : "", fixed.text).text);
    /* After the numbered labels, since these take the lowest free numbers. */
    for (size_t series = 0, row = 0; series < plan.series_count; series++) {
        put_data(&plan, series);
        if (plan.series[series].fails)
            mark_failures(&plan, series, row++);
    }
    put(script, "set style textbox opaque noborder margins 0,0\nset multiplot\nset logscale y\nset tmargin at screen "
                "0.87\nset bmargin at screen 0.22\n"
                "set lmargin at screen 0.06\nset rmargin at screen 0.41\nset title 'Time' offset 0,-0.5\nunset key\n");
    put_panel(&plan, 2, plan.time, "s");
    put(script,
        "unset label 2\nunset label 3\nunset label 4\nset lmargin at screen 0.505\nset rmargin at screen 0.855\n"
        "set title 'Throughput'\nset key at screen 0.86, 0.87 left top Left reverse font ',11' spacing 1.2\n");
    label unit;
    FORMAT(unit.text, "%s/s", kind->counts_launches ? "launch" : kind->work_unit);
    put_panel(&plan, 3, plan.rate, unit.text);
    put(script, "unset multiplot\n");
}
