/* The settings of each tuning in a row each, and the contenders of a workload over its sizes. */
#include "features/race/ranking.h"

enum { MOST_ROWS = 40, ROW_PIXELS = 18, MOST_LINES = 24, MOST_TICKS = 16 };

/* The time of each setting that passed, from the best down, with the range of its samples. */
static void plot_ranking(plot_set *plots, const ranking *ranked, size_t number) {
    size_t rows = 0;
    while (rows < gs_min(ranked->count, MOST_ROWS) && has_passed(ranked->items[rows]))
        rows++;
    if (!ranked->is_finished || !record_can_win(ranked->items[0]))
        return;
    const label caption = {"The settings that passed, from the best down"};
    FILE *script = plot_begin(
        plots, (plot){label_of("tuning.%zu.svg", number), caption, 1100, .height = 160 + ROW_PIXELS * (int)rows});
    const record *best = ranked->items[0];
    double least = 1, most = 1;
    put(script, "$settings << END\n");
    for (size_t row = 0; row < rows; row++) {
        timing time = ranked->items[row]->time;
        const double low = quantile(time.samples_s, time.sample_count, 0.25) / best->time.median_s;
        const double high = quantile(time.samples_s, time.sample_count, 0.75) / best->time.median_s;
        put(script, "%g %zu %g %g %d\n", time.median_s / best->time.median_s, row, low, high,
            is_tie(ranked->items[row], best));
        least = fmin(least, low);
        most = fmax(most, high);
    }
    put(script, "END\nset ytics noenhanced font ',10' (");
    for (size_t row = 0; row < rows; row++)
        put_row_name(script, row, record_entrant_name(ranked->items[row]));
    put(script,
        ")\nset tmargin 3\nset label 1 %s at screen 0.5, graph 1 center offset 0, 1.5\n"
        "set xlabel %s\nset xrange [%g:%g]\nset yrange [%g:-1]\nset key top right\n",
        quoted("%s on %s: the best %zu of %zu", data_label(&best->spec, -1).text, best->backend, rows, ranked->count)
            .text,
        quoted("median time over the best's %s, with quartiles", label_seconds(best->time.median_s).text).text,
        0.95 * least, 1.05 * most, (double)rows);
    put(script,
        "plot $settings using 1:($5 > 0 ? $2 : NaN):3:4 with xerrorbars pointtype 7 linecolor '%s' "
        "title 'best, or a tie', "
        "$settings using 1:($5 > 0 ? NaN : $2):3:4 with xerrorbars pointtype 6 linecolor '#777777' notitle\n",
        backend_colour(best->backend));
    plot_finish(plots);
}

/* Whether two rankings differ only in their sizes, and both have a best. */
static bool share_plot(const ranking *a, const ranking *b) {
    const record *left = a->items[0], *right = b->items[0];
    const bool have_bests = a->is_finished && b->is_finished && record_can_win(left) && record_can_win(right);
    return have_bests && left->spec.workload == right->spec.workload && left->spec.precision == right->spec.precision &&
           record_same_target(left, right);
}

/* Puts a record of each contender that has a time at any of the sizes in `lines`, and gives their number. */
static size_t find_lines(const ranking_list *sizes, const record *lines[MOST_LINES]) {
    ranking found = {.items = lines};
    FOR_EACH (ranked, *sizes)
        FOR_EACH (result, *ranked)
            if (record_can_win(*result) && found.count < MOST_LINES && !best_of_contender(&found, *result))
                lines[found.count++] = *result;
    return found.count;
}

static void put_line(FILE *script, const ranking_list *sizes, const record *line, size_t number) {
    put(script, "$line%zu << END\n", number);
    FOR_EACH (ranked, *sizes) {
        const record *result = best_of_contender(ranked, line);
        if (!result || !record_can_win(result)) {
            put(script, "\n"); /* a gap in the line */
            continue;
        }
        const interval ratio = ratio_over(result, ranked->items[0]);
        put(script, "%td %g %g %g\n", ranked - sizes->items, ratio.estimate, ratio.low > 0 ? ratio.low : ratio.estimate,
            fmax(ratio.high, ratio.estimate));
    }
    put(script, "END\n");
}

/* The sizes stand side by side, from little work to much, since any number of axes may change between them. */
static void plot_sizes_of_race(plot_set *plots, const result_set *all, const ranking_list *sizes, size_t number) {
    const record *lines[MOST_LINES], *first = sizes->items[0].items[0];
    const size_t count = find_lines(sizes, lines);
    if (sizes->count < 2 || count < 2)
        return;
    const label caption = {"Each contender's time over the best's, at each size"};
    FILE *script = plot_begin(plots, (plot){label_of("race.%zu.svg", number), caption, 1100, .height = 560});
    for (size_t line = 0; line < count; line++)
        put_line(script, sizes, lines[line], line);
    put(script, "set xtics noenhanced rotate by 30 right font ',10' (");
    for (size_t i = 0; i < sizes->count; i += gs_divide_up(sizes->count, MOST_TICKS))
        put(script, "%s%s %zu", i ? ", " : "", quoted_tick(size_label(sizes->items[i].items[0]).text).text, i);
    put(script,
        ")\nset title %s\nset ylabel 'time over the best, with its 95%% interval'\nset logscale y 2\n"
        "set xrange [-0.5:%g]\nset yrange [0.9:1.1<*]\nset key outside right top\nplot ",
        quoted("%s %s on %s", first->spec.workload->name, precision_names[first->spec.precision],
               target_label(all, first).text)
            .text,
        (double)sizes->count - 0.5);
    for (size_t line = 0; line < count; line++)
        put(script, "%s$line%zu with yerrorlines linewidth 1.5 linetype %zu pointtype %zu title %s", line ? ", " : "",
            line, line + 1, 4 + line % 11, quoted("%s", record_series_name(lines[line])).text);
    put(script, "\n");
    plot_finish(plots);
}

/* Draws the plot over sizes that ends with this ranking, if one does. */
static void plot_sizes_up_to(plot_set *plots, const result_set *all, const ranking_list *found, const ranking *last) {
    for (const ranking *later = last + 1; later < found->items + found->count; later++)
        if (share_plot(last, later))
            return;
    ranking_list sizes = {0};
    bool gathered = true;
    FOR_EACH (ranked, *found)
        if (share_plot(ranked, last))
            gathered &= LIST_ADD(sizes, *ranked);
    if (!gathered)
        plots_run_out_of_memory(plots);
    else if (sizes.count)
        plot_sizes_of_race(plots, all, &sizes, (size_t)(last - found->items) + 1);
    free(sizes.items);
}

void plot_races(plot_set *plots, const report_contents *report) {
    ranking_list found;
    if (!rankings_find(&report->results, &found))
        plots_run_out_of_memory(plots);
    FOR_EACH (ranked, found) {
        if (ranked->is_tuned)
            plot_ranking(plots, ranked, (size_t)(ranked - found.items) + 1);
        plot_sizes_up_to(plots, &report->results, &found, ranked);
    }
    rankings_free(&found);
}
