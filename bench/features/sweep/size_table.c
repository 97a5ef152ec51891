/* A sweep as a table for a paper: a row for each size, and a column for each implementation. */
#include "features/sweep/section.h"
#include "report/forms/caveats.h"
#include "report/paper.h"

/* More implementations go on in further tables below. */
enum { COLUMNS_ON_PAPER = 4, COLUMNS_ON_SCREEN = MAX_COLUMNS - 1 };

typedef struct {
    const result_set *all;
    const sweep_view *view;
    LIST(const record *) series; /* the first record of each that has a case here */
} sweep_table;

/* Under --tune a series has several records of a size, and then this is the fastest. NULL where it has none. */
static const record *record_at(const sweep_table *table, const record *first, size_t row) {
    const record *found = NULL, *result = first;
    do {
        const bool is_better = !found || (record_can_win(result) &&
                                          (!record_can_win(found) || result->time.median_s < found->time.median_s));
        if (is_better && view_position(table->view, &result->spec) == (long)row)
            found = result;
        result = result->next_in_series;
    } while (result);
    return found;
}

static double least_time(const sweep_table *table, size_t row) {
    double least = INFINITY;
    FOR_EACH (first, table->series) {
        const record *result = record_at(table, *first, row);
        if (result && record_can_win(result))
            least = fmin(least, result->time.median_s);
    }
    return least;
}

static label column_name(const result_set *all, const record *first) {
    label name = kernel_name(all, first);
    if (first->kernel.contender[0])
        name = label_of("%s", first->kernel.contender);
    if (backend_spans_devices(all, first->backend))
        return device_label(name.text, first->device, first->device_index);
    return name;
}

static label row_name(const sweep_view *view, size_t row) {
    const bench_case *spec = view->sizes[row].spec;
    if (view->axis == NO_AXIS)
        return case_size_label(spec, -1);
    const gs_axis *axis = &spec->workload->axes[view->axis];
    return axis->kind == GS_AXIS_COUNT ? label_digits(spec->size[view->axis])
                                       : axis_value_label(axis, spec->size[view->axis]);
}

static void put_time(document *page, const record *result, double least_s) {
    if (!result) {
        table_text(page, "-");
        return;
    }
    const bool is_best = record_can_win(result) && result->time.median_s == least_s;
    table_toned(page, time_or_status_label(result).text, is_best ? TONE_BEST : TONE_PLAIN);
}

static void put_columns(document *page, const sweep_table *table, size_t begin, size_t end) {
    const sweep_view *view = table->view;
    table_begin(page, NULL);
    table_column(page, view->axis == NO_AXIS ? "Size" : view->sizes[0].spec->workload->axes[view->axis].name);
    for (size_t i = begin; i < end; i++)
        table_column(page, column_name(table->all, table->series.items[i]).text);
    for (size_t row = 0; row < view->size_count; row++) {
        const double least_s = least_time(table, row);
        table_text(page, row_name(view, row).text);
        for (size_t i = begin; i < end; i++)
            put_time(page, record_at(table, table->series.items[i], row), least_s);
    }
    table_end(page);
}

/* What the records of one series have at the view's sizes. */
typedef struct {
    bool has_skipped, has_others;
} series_contents;

static series_contents contents_of(const sweep_view *view, const record *first) {
    series_contents found = {0};
    for (const record *result = first; result; result = result->next_in_series) {
        if (view_position(view, &result->spec) < 0)
            continue;
        found.has_skipped |= result->status == STATUS_SKIPPED;
        found.has_others |= result->status != STATUS_SKIPPED;
    }
    return found;
}

static bool has_skipped_case(const sweep_table *table) {
    FOR_EACH (first, table->series)
        if (contents_of(table->view, *first).has_skipped)
            return true;
    return false;
}

static void put_note(document *page, const sweep_table *table) {
    caveat_list caveats = {0};
    FOR_EACH (first, table->series) {
        const label name = column_name(table->all, *first);
        for (size_t row = 0; row < table->view->size_count; row++)
            caveats_add(&caveats, table->all, record_at(table, *first, row), name.text);
    }
    sentence note = caveats_in_words(&caveats, "Some times were measured with");
    if (has_skipped_case(table))
        JOIN(note.text, " ", "A skipped case did not fit the run's time.");
    if (note.text[0])
        document_note(page, note.text);
}

static void put_table(document *page, const void *context) {
    const sweep_table *table = context;
    const size_t count = table->series.count, most = page->format == AS_LATEX ? COLUMNS_ON_PAPER : COLUMNS_ON_SCREEN;
    const size_t width = gs_divide_up(count, gs_divide_up(count, most));
    for (size_t begin = 0; begin < count; begin += width)
        put_columns(page, table, begin, gs_min(count, begin + width));
    put_note(page, table);
}

/* The libraries come first, and `naive` last. */
static int by_kind(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    return ORDER_BY(ORDER(a->spec.role == ROLE_NAIVE, b->spec.role == ROLE_NAIVE),
                    ORDER(variant_named(a->spec.variant), variant_named(b->spec.variant)),
                    ORDER(backend_look(a->backend), backend_look(b->backend)), ORDER(a, b));
}

/* A series that was skipped at every size gets no column. */
static bool write_view(const report_contents *report, const sweep_view *view, const char *name, failure *error) {
    sweep_table table = {.all = &report->results, .view = view};
    bool going = true;
    FOR_EACH (first, report->results.series)
        if (going && contents_of(view, *first).has_others)
            going = LIST_ADD(table.series, *first);
    LIST_SORT(table.series, by_kind);
    const label subject = label_of("Times of %s, with the fastest at each size in bold,", view_title(view).text);
    const paper_part part = {name, subject.text, .narrow = true, .write = put_table, .context = &table};
    if (!going)
        failure_set(error, "out of memory");
    else if (table.series.count)
        going = paper_part_write(report, &part, error);
    free((void *)table.series.items);
    return going;
}

/* A search chooses other sizes for each series, so its rows would be mostly empty. They stand only where no size was
 * planned. */
bool sweep_table_write(const report_contents *report, const sweep_view *view, const char *name, failure *error) {
    view_size *sizes = calloc(view->size_count, sizeof *sizes);
    if (!sizes)
        return FAIL(error, "out of memory");
    sweep_view planned = {.axis = view->axis, .sizes = sizes, .precision = view->precision};
    for (size_t i = 0; i < view->size_count; i++)
        if (view_size_is_planned(view, i))
            sizes[planned.size_count++] = view->sizes[i];
    const bool written = write_view(report, planned.size_count ? &planned : view, name, error);
    free(sizes);
    return written;
}
