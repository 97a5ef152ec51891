/* Time and throughput against size, side by side. Failures stand in rows above the data, each at its size and with its
 * kind. */
#include "features/sweep/section.h"
#include "report/paper.h"
#include "report/plots/series.h"

enum { MOST_FAILURE_ROWS = 12, MOST_POINTS = 60, NEIGHBOURS = 64, LONGEST_TICK = 11 };
static const double row_height = 0.052;

typedef struct {
    FILE *script;
    const result_set *all;
    const sweep_view *view;
    bool logarithmic, thinned;
    double tick_gap; /* the least between two ticks, as a share of the panel */
    extent x, time, rate;
    series_list list;
    size_t timed[MOST_SERIES], failure_rows, skipped;
    bool fails[MOST_SERIES];
} drawing;

static double x_at(const sweep_view *view, size_t position) {
    if (view->axis == NO_AXIS)
        return (double)position;
    const bench_case *spec = view->sizes[position].spec;
    return (double)spec->size[view->axis] /
           (spec->workload->axes[view->axis].kind == GS_AXIS_SHARE ? (double)GS_SHARE_WHOLE : 1);
}

/* Across the panel, from 0 to 1. */
static double x_share(const drawing *plan, double x) {
    if (plan->logarithmic)
        return log(x / plan->x.low) / log(plan->x.high / plan->x.low);
    return (x - plan->x.low) / (plan->x.high - plan->x.low);
}

/* Whether a size just above this one has a shorter label, and so makes the better tick. */
static bool has_rounder_neighbour(const drawing *plan, size_t position) {
    const sweep_view *view = plan->view;
    size_t length = strlen(label_count(view->sizes[position].spec->size[view->axis]).text);
    double reach = x_share(plan, x_at(view, position)) + plan->tick_gap;
    for (size_t i = position + 1;
         i < gs_min(view->size_count, position + NEIGHBOURS) && x_share(plan, x_at(view, i)) < reach; i++)
        if (strlen(label_count(view->sizes[i].spec->size[view->axis]).text) < length)
            return true;
    return false;
}

/* Sizes that belong to no sweep stand side by side, each with a line for each axis. */
static void set_categories(drawing *plan) {
    const sweep_view *view = plan->view;
    plan->x = (extent){-0.5, (double)view->size_count - 0.5};
    put(plan->script, "unset logscale x\nset xrange [%.17g:%.17g]\nunset mxtics\nset xtics (", plan->x.low,
        plan->x.high);
    for (size_t i = 0; i < view->size_count; i++) {
        label whole = case_size_label(view->sizes[i].spec, -1);
        char word[64];
        put(plan->script, "%s''", i ? ", " : "");
        for (const char *rest = whole.text; text_next_item(&rest, ' ', word, sizeof word);)
            put(plan->script, ".%s.\"\\n\"", quoted_tick(word).text);
        put(plan->script, " %zu", i);
    }
    put(plan->script, ") font ',10' \n");
}

/* The ticks stand at sizes that were run. */
static void set_x_axis(drawing *plan) {
    const sweep_view *view = plan->view;
    if (view->axis == NO_AXIS) {
        set_categories(plan);
        return;
    }
    const gs_axis *axis = &view->sizes[0].spec->workload->axes[view->axis];
    const double low = x_at(view, 0), high = x_at(view, view->size_count - 1);
    const double factor = pow(high / low, 0.05), margin = (high - low) * 0.05;
    plan->logarithmic = low > 0 && high / low >= 8;
    plan->x = plan->logarithmic ? (extent){low / factor, high * factor} : (extent){low - margin, high + margin};
    put(plan->script, "%sset logscale x\nset xrange [%.17g:%.17g]\nunset mxtics\nset xtics (",
        plan->logarithmic ? "" : "un", plan->x.low, plan->x.high);
    double last_tick = -1;
    for (size_t i = 0; i < view->size_count; i++) {
        double share = x_share(plan, x_at(view, i));
        if (share - last_tick < plan->tick_gap || has_rounder_neighbour(plan, i))
            continue;
        label tick = axis_value_label(axis, view->sizes[i].spec->size[view->axis]);
        if (plan->logarithmic && strlen(tick.text) > LONGEST_TICK)
            tick = rough_count_label(x_at(view, i));
        put(plan->script, "%s%s %.17g", last_tick >= 0 ? ", " : "", quoted_tick(tick.text).text, x_at(view, i));
        last_tick = share;
    }
    put(plan->script, ") font ',10' rotate by 35 right\n");
}

/* Under the ticks, at this height of the picture. */
static void name_x_axis(const drawing *plan, double height) {
    const sweep_view *view = plan->view;
    if (view->axis != NO_AXIS)
        put(plan->script, "set label 1001 %s at graph 0.5, screen %g center " COLUMN_FONT "\n",
            quoted("%s", view->sizes[0].spec->workload->axes[view->axis].name).text, height);
}

/* The one card of a report, or NULL where it has none or several. */
static const record *only_card(const result_set *all) {
    const record *card = NULL;
    FOR_EACH (target, all->targets) {
        if (record_on_cpu(*target))
            continue;
        if (card && (*target)->device_index != card->device_index)
            return NULL;
        card = *target;
    }
    return card;
}

/* What was not measured gets no room on the time panel's axes. The size at which the card is full is only written
 * there, and a watchdog's time is drawn where the times come near it. */
static void put_limits(const drawing *plan) {
    const record *card = only_card(plan->all);
    bench_case spec = *plan->view->sizes[0].spec;
    spec.precision = plan->view->precision;
    if (!card || plan->view->axis != case_growth_axis(&spec))
        return;
    const double full = failure_points_computed(plan->all, NULL, &spec, card).size[POINT_MEMORY];
    if (full > 0)
        put(plan->script, "set label %s at graph 0.99, graph 0.04 right font ',10' textcolor '#555555'\n",
            quoted("memory is full (computed) at %s=%s", spec.workload->axes[plan->view->axis].name,
                   rough_count_label(full).text)
                .text);
    const bool is_near = plan->time.low < USUAL_WATCHDOG_S && plan->time.high > USUAL_WATCHDOG_S / 2;
    if (is_near && !spec.workload->counts_launches)
        put(plan->script,
            "set arrow from graph 0, first %g to graph 1, first %g nohead dashtype 2 linecolor '#555555'\n"
            "set label 'a 2 s watchdog' at graph 0.02, first %g offset 0,0.5 font ',10' textcolor '#555555'\n",
            USUAL_WATCHDOG_S, USUAL_WATCHDOG_S, USUAL_WATCHDOG_S);
}

/* Categories spread their series out, so that equal values do not hide each other. */
static bool x_of(const drawing *plan, size_t series, const record *result, double *x) {
    long position = view_position(plan->view, &result->spec);
    if (position < 0)
        return false;
    *x = x_at(plan->view, (size_t)position);
    if (plan->view->axis == NO_AXIS)
        *x += 0.6 * (((double)series + 0.5) / (double)plan->list.count - 0.5);
    return true;
}

static void survey_record(drawing *plan, const record *result) {
    plan->skipped += result->status == STATUS_SKIPPED;
    bool fails = status_is_failure(result->status);
    if (!fails && !record_has_time(result))
        return;
    int place = series_place(&plan->list, result);
    if (place < 0)
        return;
    plan->failure_rows += fails && !plan->fails[place];
    plan->fails[place] |= fails;
    if (!record_has_time(result))
        return;
    plan->timed[place]++;
    plan->thinned |= plan->timed[place] > MOST_POINTS;
    caveats_add(&plan->list.caveats, plan->all, result, series_name(&plan->list, (size_t)place).text);
    widen(&plan->time, result->time.median_s);
    if (shown_rate(result) > 0)
        widen(&plan->rate, shown_rate(result));
}

static drawing survey(const result_set *all, const sweep_view *view, series_list list) {
    drawing plan = {.all = all, .view = view, .time = no_extent, .rate = no_extent, .list = list};
    FOR_EACH (first, all->series)
        for (const record *result = *first; result && result->spec.workload == view->sizes[0].spec->workload;
             result = result->next_in_series)
            if (view_position(view, &result->spec) >= 0)
                survey_record(&plan, result);
    return plan;
}

static void mark_failures(const drawing *plan, size_t series, size_t row) {
    const char *colour = series_colour(plan->all, plan->list.firsts[series]);
    double y = 0.975 - row_height * (double)(row % MOST_FAILURE_ROWS), last = -1;
    extent reach = no_extent;
    const char *statuses[STATUS_COUNT + 1] = {NULL};
    size_t status_count = 0;
    for (const record *result = plan->list.firsts[series]; result; result = result->next_in_series) {
        double x = 0;
        if (!status_is_failure(result->status) || !x_of(plan, series, result, &x))
            continue;
        if (!status_count)
            put(plan->script,
                "set arrow from first %.17g, graph 0 to first %.17g, graph %g nohead dashtype 3 linecolor '%s'\n", x, x,
                y, colour);
        double share = x_share(plan, x);
        if (fabs(share - last) >= 1.0 / MOST_POINTS) {
            put(plan->script,
                "set label '' at first %.17g, graph %g point pointtype 2 linewidth 2 linecolor '%s' front\n", x, y,
                colour);
            last = share;
        }
        if (text_find(statuses, status_names[result->status]) < 0)
            statuses[status_count++] = status_names[result->status];
        widen(&reach, share);
    }
    /* Beside the marks where there is room, and otherwise over them, after the first. */
    bool on_left = reach.low > 0.5;
    double beside = on_left ? reach.low - 0.025 : reach.low + 0.025;
    if (reach.high < 0.5)
        beside = reach.high + 0.025;
    put(plan->script, "set label %s at graph %g, graph %g %s font ',10' textcolor '%s' front boxed\n",
        quoted("%s: %s", series_name(&plan->list, series).text, label_names(statuses).text).text, beside, y,
        on_left ? "right" : "left", colour);
}

static bool has_planned_size_between(const sweep_view *view, long first, long last) {
    for (long position = first + 1; position < last; position++)
        if (view_size_is_planned(view, (size_t)position))
            return true;
    return false;
}

/* An empty line ends the curve wherever the series has no time: at its own case that failed or was skipped, and at a
 * size that was planned for others. Of a long series, only points that lie apart are drawn. */
static void put_points(const drawing *plan, size_t series, bool rate) {
    const double gap = plan->timed[series] > MOST_POINTS ? 1.0 / MOST_POINTS : 0;
    double x = 0, last_drawn = -1;
    long last_timed = -1;
    put(plan->script, "$series%zu << END\n", series);
    for (const record *result = plan->list.firsts[series]; result; result = result->next_in_series) {
        if (!x_of(plan, series, result, &x))
            continue;
        const long position = view_position(plan->view, &result->spec);
        /* Under --tune, another setting may have the time for this size. */
        const bool lacks_time = !record_has_time(result) && !result->kernel.setting[0];
        if (lacks_time || has_planned_size_between(plan->view, last_timed, position))
            put(plan->script, "\n");
        if (!record_has_time(result))
            continue;
        last_timed = position;
        if (fabs(x_share(plan, x) - last_drawn) < gap)
            continue;
        put(plan->script, "%.17g %.6g\n", x, rate ? shown_rate(result) : result->time.median_s);
        last_drawn = x_share(plan, x);
    }
    put(plan->script, "END\n");
}

static void put_panel(const drawing *plan, const char *title, bool rate, const char *unit) {
    const extent range = rate ? plan->rate : plan->time;
    for (size_t series = 0, row = 0; series < plan->list.count; series++)
        if (plan->fails[series])
            mark_failures(plan, series, row++);
    put(plan->script, "set title '%s' offset 0,-0.5\n", title);
    for (size_t series = 0; series < plan->list.count; series++)
        put_points(plan, series, rate);
    bool empty = range.low > range.high;
    double low = 0, high = 1;
    if (!empty) {
        low = floor(log10(range.low / 1.1));
        high = ceil(log10(range.high * 1.1));
    }
    double reserved = row_height * (double)gs_min(plan->failure_rows, MOST_FAILURE_ROWS);
    put(plan->script, "set yrange [%g:%g]\nset ytics (", 0.999 * pow(10, low),
        1.001 * pow(10, low + (high - low) / (1 - reserved)));
    /* With few decades, 2 and 5 get labels too. */
    static const int steps[] = {1, 2, 5};
    for (int decade = (int)low; !empty && decade <= (int)high; decade++)
        for (size_t i = 0; i < (high - low <= 2 && decade < (int)high ? COUNT_OF(steps) : 1); i++) {
            double value = steps[i] * pow(10, decade);
            put(plan->script, "%sgprintf('%%.0s %%c', %g).%s %g", decade > (int)low || i ? ", " : "", value * 1.0001,
                quoted_tick(unit).text, value);
        }
    put(plan->script, ") font ',10'\nplot NaN notitle");
    for (size_t series = 0; series < plan->list.count; series++)
        if (plan->timed[series] && !empty)
            put(plan->script, ", $series%zu %s", series,
                series_style(&plan->list, series, plan->view->axis != NO_AXIS).text);
    put(plan->script, "\n");
}

/* The time alone, for one column of a paper. The key stands below, and the caption has the title and the method. */
static void draw_for_column(plot_set *plots, const drawing *whole, const char *name) {
    enum { AXIS_HEIGHT = 62, LONGEST_SHORT_NAME = 17 };
    drawing plan = survey(whole->all, whole->view,
                          (series_list){.all = whole->all, .as_in_tables = true, .only_tuned = whole->list.only_tuned});
    size_t timed = 0, key_columns = 2;
    for (size_t series = 0; series < plan.list.count; series++) {
        timed += plan.timed[series] > 0;
        if (strlen(series_name(&plan.list, series).text) > LONGEST_SHORT_NAME)
            key_columns = 1;
    }
    const size_t key_rows = gs_divide_up(timed, key_columns);
    const plot about = {label_of("%s", name), .caption = label_of("Times of %s,", view_title(plan.view).text),
                        .caveats = caveats_in_words(&plan.list.caveats, "Some times were measured with")};
    const column_plot column = column_plot_begin(plots, about, AXIS_HEIGHT, key_rows);
    plan.script = column.script;
    plan.tick_gap = 0.12;
    plan.failure_rows = 0;
    memset(plan.fails, 0, sizeof plan.fails);
    put(plan.script,
        "set micro\nset logscale y\nset lmargin at screen 0.17\nset rmargin at screen 0.98\n"
        "set tmargin at screen 0.98\nset key vertical maxrows %zu samplen 3 " COLUMN_FONT "\n",
        key_rows);
    set_x_axis(&plan);
    name_x_axis(&plan, (column.key_height + 6) / column.height);
    put_panel(&plan, "", false, "s");
    plot_finish(plots);
}

void sweep_draw(plot_set *plots, const result_set *all, const sweep_view *view, const char *name) {
    drawing plan = survey(all, view, (series_list){.all = all});
    if (series_retry(&plan.list))
        plan = survey(all, view, plan.list);
    if (!plan.list.count)
        return;
    if (wants_column_plots(plots) && view->axis != NO_AXIS && plan.time.low <= plan.time.high)
        draw_for_column(plots, &plan, name);
    const bench_case *first = view->sizes[0].spec;
    const label title = view_title(view),
                subject = label_of("%s %s", first->workload->name, precision_names[view->precision]);
    label caption = label_of("%s at single sizes", subject.text);
    if (view->axis != NO_AXIS)
        caption = label_of("%s along %s%s", subject.text, first->workload->axes[view->axis].name,
                           title.text + strlen(subject.text));
    plan.tick_gap = 0.075;
    plan.script =
        plot_begin(plots, (plot){label_of("%s.svg", name), caption, panels_width(&plan.list), .height = PLOT_HEIGHT});
    label note = label_of("Medians from %s caches.", result_set_caches(all));
    if (plan.thinned)
        APPEND(note.text, " Of sizes that lie close together, one is drawn.");
    if (plan.skipped)
        APPEND(note.text, " Skipped for time: %zu.", plan.skipped);
    panels_begin(plan.script, &plan.list, title.text, note.text);
    put(plan.script, "set style textbox opaque noborder margins 0,0\n");
    set_x_axis(&plan);
    name_x_axis(&plan, 0.125);
    put_limits(&plan);
    put_panel(&plan, "Time", false, "s");
    panels_next(plan.script, &plan.list);
    set_x_axis(&plan);
    name_x_axis(&plan, 0.125);
    put_panel(&plan, "Throughput", true, label_of("%s/s", shown_unit(plan.view->sizes[0].spec->workload)).text);
    put(plan.script, "unset multiplot\n");
    plot_finish(plots);
}
