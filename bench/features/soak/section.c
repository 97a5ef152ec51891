/* soak.json in words, and each soak's memory, time a call and temperature against the number of calls. */
#include "features/soak/stored.h"
#include "report/part.h"
#include "report/plots/series.h"

static label soak_label(const soak_outcome *series) {
    const bench_case *spec = &series->spec;
    return label_of("%s %s %s %s", spec->workload->name, series->backend, spec->variant,
                    precision_names[spec->precision]);
}

static void put_panel(FILE *script, const soak_outcome *series, size_t member, const char *title, double unit) {
    extent seen = no_extent;
    put(script, "$readings%zu << END\n", member);
    /* The first call also compiles, and runs the exact passes. */
    for (size_t i = series->points.count > 1; i < series->points.count; i++) {
        const double value = *(const double *)((const char *)&series->points.items[i] + member) / unit;
        if (!(value > 0))
            continue;
        put(script, "%.0f %.9g\n", (double)series->points.items[i].calls, value);
        widen(&seen, value);
    }
    put(script, "END\nset title '%s'\n", title);
    if (seen.low > seen.high) {
        put(script,
            "set label 1 'not reported by this device' at graph 0.5, 0.5 center\nunset ytics\nplot [][0:1] NaN\n"
            "unset label 1\nset ytics nomirror out\n");
        return;
    }
    /* Memory shows a change of a mebibyte or more; a time starts from zero, so that noise looks like noise. */
    const double margin = fmax(1, (seen.high - seen.low) * 0.1);
    extent range = {seen.low - margin, seen.high + margin};
    if (member == offsetof(soak_reading, call_s))
        range = (extent){0, seen.high + seen.high * 0.1};
    put(script, "plot [][%.9g:%.9g] $readings%zu with %s linewidth 1.5 linecolor '%s'\n", range.low, range.high, member,
        series->points.count > 50 ? "lines" : "linespoints pointtype 7 pointsize 0.3", backend_colour(series->backend));
}

static void plot_series(plot_set *plots, const soak_outcome *series, size_t number) {
    const double mebibyte = 1 << 20;
    FILE *script = plot_begin(plots, (plot){label_of("soak-%zu.svg", number), soak_label(series), 1100, .height = 620});
    put(script,
        "unset key\nset xrange [0:%.0f]\nset xlabel 'calls'\nset format x '%%.10g'\nset format y '%%.8g'\n"
        "set lmargin 11\nset rmargin 5\nset multiplot layout 2,2 title %s font ',15'\n",
        fmax(1, (double)series->calls),
        quoted("%s %s %s, %s on %s", series->spec.workload->name, series->spec.variant,
               precision_names[series->spec.precision], series->backend, series->device)
            .text);
    put_panel(script, series, offsetof(soak_reading, device_bytes), "Device memory in use (MiB)", mebibyte);
    put_panel(script, series, offsetof(soak_reading, host_bytes), "Host memory (MiB)", mebibyte);
    put_panel(script, series, offsetof(soak_reading, call_s), "Time a call, with its check (ms)", 1e-3);
    put_panel(script, series, offsetof(soak_reading, temperature_c), "Temperature (C)", 1);
    put(script, "unset multiplot\n");
    plot_finish(plots);
}

static void plot_soaks(plot_set *plots, const report_contents *report) {
    size_t number = 1;
    FOR_EACH (run, report->results.runs)
        if (soak_of(run))
            FOR_EACH (series, soak_of(run)->series)
                plot_series(plots, series, number++);
}

static label growth_label(const memory_growth *memory) {
    if (memory->leak)
        return label_of("LEAK %s a call", label_bytes(memory->bytes_per_call).text);
    if (memory->others)
        return (label){"grew, in another process"};
    return memory->known ? (label){"steady"} : (label){"unknown"};
}

static const char *leak_words(const soak_result *soak) {
    if (soak->leak)
        return "and a leak";
    FOR_EACH (series, soak->series)
        if (series->calls > series->failures)
            return "no leak found";
    return "and no call that could show a leak";
}

static const char *slowdown_words(const soak_result *soak) {
    FOR_EACH (series, soak->series)
        if (series->slowdown)
            return " The calls became slower.";
    return "";
}

static void section_soaks(document *page, const report_contents *report) {
    FOR_EACH (run, report->results.runs) {
        const soak_result *soak = soak_of(run);
        if (!soak)
            continue;
        document_heading(page, 2, "Soak");
        document_paragraph(page, "%s, %s, %s.%s%s", label_counted(soak->calls, "call").text,
                           label_counted(soak->failures, "failure").text, leak_words(soak), slowdown_words(soak),
                           run_is_unfinished(run) ? " The soak did not finish." : "");
        table_begin(page, "Case|>Calls|>Failures|>Rate (95% interval)|Device memory|Host memory|>A call and its check");
        FOR_EACH (series, soak->series) {
            interval rate = series->failure_rate;
            label time = series->call_s > 0 ? label_seconds(series->call_s) : (label){"-"};
            if (series->slowdown)
                APPEND(time.text, ", SLOWED %s", label_ratio(series->drift).text);
            table_text(page, soak_label(series).text);
            table_cell(page, "%" PRIu64, series->calls);
            table_cell(page, "%" PRIu64, series->failures);
            table_cell(page, "%.3g%% (%.3g%% to %.3g%%)", 100 * rate.estimate, 100 * rate.low, 100 * rate.high);
            TABLE_CELLS(page, growth_label(&series->device_memory).text, growth_label(&series->host_memory).text,
                        time.text);
        }
        table_end(page);
    }
    plots_show(page, &report->plots, NULL, "soak-");
}

static void add_verdict(sentence *words, const result_set *all) {
    FOR_EACH (run, all->runs)
        if (soak_of(run))
            APPEND(words->text, "A soak of %s calls had %" PRIu64 " failures, and found %s leak.%s ",
                   label_count(soak_of(run)->calls).text, soak_of(run)->failures, soak_of(run)->leak ? "a" : "no",
                   slowdown_words(soak_of(run)));
}

const report_part soak_report = {
    .sections =
        (const report_section[]){{section_soaks, .on_page = PLACE_FINDINGS + 30, .on_terminal = PLACE_FINDINGS + 30},
                                 {0}},
    .verdict = add_verdict,
    .draw = plot_soaks,
};
