/* How large a case can get on its device, and what ends it: first the points that were met, and then those that are
 * only computed. A line is the cases that differ only along `case_growth_axis`. */
#include "features/sweep/section.h"

/* A computed point this close to one that was met is the same point, and rounding must not carry it past. */
static const double same_point = 1.05;
/* A shorter launch is mostly latency, so its time is not proportional to its size. */
static const double shortest_to_scale_s = 1e-4;

/* What one series met along a line. Each is NULL where there is none. */
typedef struct {
    const record *longest; /* its largest case with a time, or else any */
    const record *failed;  /* its smallest case that met a limit or a fault */
    const record *passed;  /* its largest case below that, which ran to its end */
} met_points;

static bool ends_series(const record *result) {
    return status_is_limit(result->status) || status_is_fault(result->status);
}

static met_points points_met(const record *series, const bench_case *line) {
    met_points points = {0};
    for (const record *result = series; result; result = result->next_in_series) {
        if (!cases_are_in_line(line, &result->spec, case_growth_axis(line)) || result->status == STATUS_UNSUPPORTED)
            continue;
        if (!points.longest || record_has_time(result))
            points.longest = result;
        if (points.failed)
            continue;
        if (status_is_timed(result->status))
            points.passed = result;
        else if (ends_series(result))
            points.failed = result;
    }
    return points;
}

static double size_along(const bench_case *spec) {
    return (double)spec->size[case_growth_axis(spec)];
}

/* The size at which the arrays of a case that grows take this many bytes. */
static double size_with_bytes(const bench_case *spec, uint64_t bytes) {
    return floor(size_along(spec) + ((double)bytes - (double)spec->bytes) / spec->growth);
}

/* The size along the line of `spec` from which the failure of `other`, on the same device, may bind it; or infinity. A
 * limit in another precision or shape counts too, and so does the memory that another variant ran out of. */
static double bound_by(const bench_case *spec, const record *other) {
    if (!ends_series(other))
        return INFINITY;
    const bool is_same_variant = text_equal(other->spec.variant, spec->variant);
    double bound = INFINITY;
    if (is_same_variant && cases_are_in_line(spec, &other->spec, case_growth_axis(spec)))
        bound = size_along(&other->spec);
    if (other->status == STATUS_OUT_OF_MEMORY || (other->status == STATUS_SIZE_LIMIT && is_same_variant))
        bound = fmin(bound, size_with_bytes(spec, other->spec.bytes));
    return bound;
}

static double first_limit(const result_set *all, const record *known) {
    double least = INFINITY;
    FOR_EACH (series, all->series) {
        if ((*series)->spec.workload != known->spec.workload || !record_same_target(*series, known))
            continue;
        const record *other = *series;
        do {
            least = fmin(least, bound_by(&known->spec, other));
            other = other->next_in_series;
        } while (other);
    }
    return least;
}

/* Some drivers name a largest allocation, and allow more. */
static bool has_passed_allocation(const result_set *all, const record *known, uint64_t largest) {
    FOR_EACH (other, all->records) {
        if (other->spec.bytes <= largest || !status_is_timed(other->status) || !record_same_target(other, known))
            continue;
        if (size_along(&other->spec) * other->spec.array_growth > (double)largest)
            return true;
    }
    return false;
}

static void keep_first(computed_points *points, point_cause which, double size, const record *by) {
    if (size > 0 && (!points->by[which] || size < points->size[which])) {
        points->size[which] = size;
        points->by[which] = by;
    }
}

static void compute_from(const result_set *all, const record *known, computed_points *points) {
    const bench_case *spec = &known->spec;
    const run_device *entry = run_device_of(all, known);
    /* A watchdog sees the time of one launch. */
    double launch_s = known->time.median_s / (spec->workload->counts_launches ? fmax(1, (double)spec->length) : 1);
    if (!record_on_cpu(known) && record_has_time(known) && launch_s >= shortest_to_scale_s)
        keep_first(points, POINT_WATCHDOG, ceil(size_along(spec) * USUAL_WATCHDOG_S / launch_s), known);
    if (!entry || !entry->device.memory_bytes)
        return;
    uint64_t memory = entry->device.memory_bytes;
    if (entry->settings.memory_limit)
        memory = gs_min(memory, entry->settings.memory_limit);
    const double fitting = size_with_bytes(spec, memory);
    const double in_one_array = floor((double)entry->device.largest_allocation / spec->array_growth);
    keep_first(points, POINT_MEMORY, fitting, known);
    if (in_one_array < fitting && !has_passed_allocation(all, known, entry->device.largest_allocation))
        keep_first(points, POINT_ALLOCATION, in_one_array, known);
}

computed_points failure_points_computed(const result_set *all, const record *const *series, const bench_case *spec,
                                        const record *machine) {
    computed_points points = {0};
    if (all->is_selection || spec->workload->axes[case_growth_axis(spec)].kind != GS_AXIS_COUNT)
        return points;
    double met = INFINITY;
    FOR_EACH (each, all->series) {
        const bool is_alike = (*each)->spec.workload == spec->workload && (*each)->spec.precision == spec->precision;
        if (!is_alike || (*each)->device_index != machine->device_index || (series && series != each))
            continue;
        const record *known = points_met(*each, spec).longest;
        if (!known || !(known->spec.growth > 0))
            continue;
        compute_from(all, known, &points);
        met = fmin(met, first_limit(all, known));
    }
    for (point_cause which = 0; which < POINT_CAUSES; which++)
        if (same_point * points.size[which] >= met)
            points.size[which] = 0;
    return points;
}

/* "k=150,000" */
static label position_label(const record *result) {
    const int axis = case_growth_axis(&result->spec);
    const gs_axis *along = &result->spec.workload->axes[axis];
    return label_of("%s=%s", along->name, axis_value_label(along, result->spec.size[axis]).text);
}

static void put_met_row(document *page, const result_set *all, const record *series, const bench_case *line) {
    const met_points points = points_met(series, line);
    const record *passed = points.passed, *failed = points.failed;
    if (!points.longest)
        return;
    table_text(page, data_label(line, case_growth_axis(line)).text);
    label kernel = kernel_name(all, points.longest);
    if (backend_spans_devices(all, series->backend))
        APPEND(kernel.text, " on device %u", series->device_index);
    table_text(page, kernel.text);
    if (passed) {
        table_cell(page, "%s%s", position_label(passed).text, passed->status == STATUS_OK ? "" : " (imprecise)");
        table_text(page, label_bytes((double)passed->spec.bytes).text);
    } else {
        TABLE_CELLS(page, "none", "-");
    }
    if (!failed) {
        table_toned(page, "none that was run", TONE_QUIET);
        return;
    }
    const bool is_fault = status_is_fault(failed->status);
    const label why = label_of("%s%s %s %s", status_names[failed->status], framed(" (", failed->error.cause, ")").text,
                               is_fault ? "at" : "from", position_label(failed).text);
    table_toned(page, why.text, is_fault ? TONE_FAULT : TONE_PLAIN);
}

/* A series has a row for the line that was searched for its failure points, and one for the first line on which it met
 * a limit by itself. The terminal leaves the latter to its list of limits. */
static void add_met_rows(document *page, const result_set *all) {
    FOR_EACH (series, all->series) {
        const bench_case *searched = NULL, *limited = NULL;
        for (const record *result = *series; result; result = result->next_in_series)
            if (record_has_mark(result, MARK_EDGE))
                searched = &result->spec;
            else if (!limited && status_is_limit(result->status) && !result->kernel.setting[0])
                limited = &result->spec;
        if (searched)
            put_met_row(page, all, *series, searched);
        if (!limited || page->format == AS_TERMINAL)
            continue;
        if (!searched || !cases_are_in_line(searched, limited, case_growth_axis(limited)))
            put_met_row(page, all, *series, limited);
    }
}

/* Two featured sizes may differ only along the axis, and then only the first gets a row. */
static bool is_shown(const headlines *found, const headline_row *row) {
    int axis = case_growth_axis(row->spec);
    for (const headline_row *earlier = found->rows.items; row->featured && earlier < row; earlier++) {
        if (!earlier->featured || earlier->machine != row->machine || earlier->spec->workload != row->spec->workload)
            continue;
        if (text_equal(data_label(earlier->spec, axis).text, data_label(row->spec, axis).text))
            return false;
    }
    return row->featured;
}

static label point_label(const computed_points *points, point_cause which, bool names_series) {
    const double size = points->size[which], memory = points->size[POINT_MEMORY];
    if (which == POINT_WATCHDOG && memory > 0 && size > memory)
        return (label){"memory ends first"};
    if (size == 0)
        return (label){"-"};
    label text = rough_count_label(size);
    if (names_series && which == POINT_ALLOCATION)
        APPEND(text.text, ", %s", backend_title(points->by[which]->backend));
    if (names_series && which == POINT_WATCHDOG)
        APPEND(text.text, ", %s", points->by[which]->spec.variant);
    return text;
}

/* For one series, or with NULL for whichever reaches each point first. Without a point there is no row. */
static void put_computed_row(document *page, const report_contents *report, const headline_row *row,
                             const record *const *series) {
    const computed_points points = failure_points_computed(&report->results, series, row->spec, row->machine);
    if (!(points.size[POINT_MEMORY] + points.size[POINT_ALLOCATION] + points.size[POINT_WATCHDOG] > 0))
        return;
    const int axis = case_growth_axis(row->spec);
    TABLE_CELLS(page, headline_label(&report->headlines, row, axis).text, row->spec->workload->axes[axis].name);
    if (series)
        table_text(page, kernel_name(&report->results, *series).text);
    for (point_cause which = 0; which < POINT_CAUSES; which++)
        table_text(page, point_label(&points, which, !series).text);
}

static bool table_has_rows(const document *page) {
    return page->cells.count > page->columns;
}

void section_failure_points(document *page, const report_contents *report) {
    table_begin(page, "Met by running|Kernel|>Largest that passed|>Its arrays|First that failed");
    add_met_rows(page, &report->results);
    const bool has_met = table_has_rows(page);
    if (has_met)
        document_section(page, "Failure points");
    table_end(page);

    table_begin(page, "Only computed|Axis|>Largest that fits|>One array's limit|>A 2 s watchdog ends");
    FOR_EACH (row, report->headlines.rows)
        if (is_shown(&report->headlines, row))
            put_computed_row(page, report, row, NULL);
    const bool has_computed = table_has_rows(page);
    if (has_computed && !has_met)
        document_section(page, "Failure points");
    table_end(page);
    if (has_computed)
        document_note(page, "Computed from the arrays and the measured times, and left out where a limit that was met "
                            "comes first. A library, or a size that is passed in 32 bits, may end it sooner. A card "
                            "that drives a display ends a launch after about 2 s; the slowest variant is named.");
}

static sentence device_limits(const report_contents *report) {
    sentence note = {""};
    FOR_EACH (machine, report->headlines.machines)
        FOR_EACH (entry, run_of(&report->results, *machine)->info.devices) {
            const gs_device *device = &entry->device;
            if (entry->device_index != (*machine)->device_index || !device->memory_bytes)
                continue;
            sentence own = sentence_of("%s: %s of memory, %s promised in one array", backend_title(entry->backend),
                                       label_bytes((double)device->memory_bytes).text,
                                       label_bytes((double)device->largest_allocation).text);
            if (device->largest_grid_y)
                APPEND(own.text, ", a grid of at most %s blocks along y", label_count(device->largest_grid_y).text);
            if (!strstr(note.text, own.text))
                JOIN(note.text, " ", "%s.", own.text);
        }
    return note;
}

void section_failure_points_by_variant(document *page, const report_contents *report) {
    table_begin(page, "Case|Axis|Kernel|>Largest that fits|>One array's limit|>A 2 s watchdog ends");
    FOR_EACH (row, report->headlines.rows)
        if (!record_on_cpu(row->machine) && is_shown(&report->headlines, row))
            FOR_EACH (series, report->results.series)
                put_computed_row(page, report, row, series);
    const bool has_rows = table_has_rows(page);
    if (has_rows)
        document_section(page, "Computed failure points of each kernel");
    table_end(page);
    const sentence note = device_limits(report);
    if (has_rows && note.text[0])
        document_note(page, note.text);
}
