/* Delimited text, in one pass. Its form comes from a sample of the first rows, and every later row is held to it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/csv_reader.h"
#include "input/number.h"

enum { FORECAST_VALUES = 1 << 20 };

typedef enum { ROW_WHOLE, ROW_LACKING, ROW_WRONG } verdict;

static const cell *cell_at(const row *one, size_t column) {
    static const cell absent = {.text = ""};
    return column < one->count ? &one->cells[column] : &absent;
}

/* Where the table may have been taken to start in the wrong place, says how to set that right. */
static void advise_on_start(const csv_reader *csv, failure *why) {
    const row *at = &csv->current;
    size_t words = 0;
    for (size_t i = 0; i < at->used; i++)
        words += cell_classify(&at->cells[i], 0) == CELL_TEXT;
    if (at->line == csv->first_line && !csv->form.header_rows &&
        sample_fits(&csv->form.top, &csv->form.top.rows[csv->form.first]))
        APPEND(why->text, "; if this line names the columns, give --header yes");
    else if (words == at->used && words >= csv->form.top.used &&
             at->line <= csv->form.top.rows[csv->form.top.count - 1].line)
        APPEND(why->text, "; if the table starts here, give --skip %" PRIu64, at->line - 1);
}

static verdict check_width(const csv_reader *csv, failure *why) {
    const row *at = &csv->current;
    const sample *top = &csv->form.top;
    if (at->used <= top->width && at->count >= top->used)
        return ROW_WHOLE;
    bool lacking = at->count < top->used;
    failure_set(why, "line %" PRIu64 " has %zu %s, but the table has %zu", at->line, at->count,
                at->count == 1 ? "cell" : "cells", top->used);
    if (lacking)
        APPEND(why->text, ", so column %zu is missing; " DROP_ADVICE, at->count + 1);
    else
        APPEND(why->text, "; quote the cells that hold a %s, or give --delimiter", delimiter_name(top->form.delimiter));
    if (at->line == csv->first_line)
        APPEND(why->text, "; if it is not part of the table, give --skip %" PRIu64, at->lines_read);
    return lacking ? ROW_LACKING : ROW_WRONG;
}

static verdict read_values(csv_reader *csv, failure *why) {
    const row *at = &csv->current;
    for (size_t i = 0; i < csv->chosen.count; i++) {
        size_t column = csv->chosen.positions[i];
        const cell *one = cell_at(at, column);
        double *value = &csv->values[i];
        bool read = number_plain(one->text, one->length, csv->decimal.mark, value) ||
                    decimal_read(&csv->decimal, csv->input, one, at->line, csv->form.top.form.delimiter, value, why);
        if (read && isfinite(*value))
            continue;
        if (read && csv->input->how.drop)
            return ROW_LACKING;
        if (read && one->length)
            failure_set(why, "'%.40s' is not a finite number such as -1234.5; " DROP_ADVICE, cell_label(one).text);
        else if (read)
            failure_set(why, "the cell is empty; " DROP_ADVICE);
        if (read && !csv->input->how.columns && csv->chosen.count > 1)
            APPEND(why->text, ", and --column picks the columns");
        failure_at(why, "line %" PRIu64 ", %s", at->line, layout_column(&csv->form, column).text);
        return read ? ROW_LACKING : ROW_WRONG;
    }
    return ROW_WHOLE;
}

static bool is_totals_row(const row *one) {
    static const char *const labels[] = {"total", "totals", "total:", "totals:", "grand total", "subtotal", NULL};
    const cell *first = one->cells;
    while (!first->length && first + 1 < one->cells + one->count)
        first++;
    return first->length >= 5 && *first->text > '9' && cell_is(first, labels);
}

/* Words below the table, such as its source. They must not look like a row that has lost its numbers. */
static bool is_footnote(const csv_reader *csv) {
    const row *at = &csv->current;
    const sample *top = &csv->form.top;
    if (!csv->input->values.rows || cell_classify(at->cells, 0) != CELL_TEXT)
        return false;
    size_t numbers = 0;
    for (size_t i = 0; i < at->used; i++)
        numbers += cell_classify(&at->cells[i], 0) >= CELL_DRESSED;
    if (csv->after_empty_row || csv->lines_below)
        return !numbers;
    bool sentence = at->used == 1 && top->used > 1 && cell_has(at->cells, ' ');
    return sentence && (csv->form.kinds[0] != COLUMN_TEXT || (at->count == 1 && cell_has(at->cells, ':')));
}

/* A row whose first cell is text may start like a comment: "#1 hit,5". */
static bool is_row_after_all(csv_reader *csv) {
    const row *at = &csv->current;
    bool alike = csv->form.kinds[0] == COLUMN_TEXT && at->count == csv->form.top.width &&
                 at->cells[0].text[-1] != ' ' && at->cells[0].text[-1] != '\t';
    for (size_t i = 0; alike && i < csv->chosen.count; i++)
        alike = cell_classify(cell_at(at, csv->chosen.positions[i]), 0) == CELL_NUMBER;
    if (alike && !csv->marked_line)
        csv->marked_line = at->line;
    return alike;
}

static bool store(csv_reader *csv, failure *why) {
    grid *to = &csv->input->values;
    for (size_t i = 0; i < csv->chosen.count; i++)
        csv->sums[i] += csv->last[i] = csv->values[i];
    if (!grid_append(to, csv->values, why))
        return false;
    if (to->rows * to->columns < csv->next_forecast)
        return true;
    /* Refuses early what is sure not to fit. The margin is for rows that grow longer further down. */
    csv->next_forecast += FORECAST_VALUES;
    double rows = (double)to->rows / stream_share_read(csv->input->from);
    return rows * (double)to->columns * sizeof(double) < 1.5 * (double)to->memory ||
           grid_fits(to, rows, (double)to->columns, why) || failure_at(why, "by its size and first rows");
}

/* Totals and footnotes are left out if they end the file. If data follows, they were bad rows. */
static void hold_below(csv_reader *csv, bool totals, const failure *why) {
    if (!csv->lines_below && !csv->totals_rows)
        csv->why_not_below = *why;
    ++*(totals ? &csv->totals_rows : &csv->lines_below);
}

static bool take_row(csv_reader *csv, failure *why) {
    if (is_totals_row(&csv->current)) {
        failure_set(why, "line %" PRIu64 " is a row of totals within the table; " DROP_ADVICE, csv->current.line);
        hold_below(csv, true, why);
        return true;
    }
    verdict found = check_width(csv, why);
    if (found == ROW_WHOLE && csv->watched_count && !csv_watch_columns(csv, why))
        return false;
    found = found == ROW_WHOLE ? read_values(csv, why) : found;
    if (found != ROW_WHOLE && is_footnote(csv)) {
        hold_below(csv, false, why);
        return true;
    }
    if (csv->lines_below || csv->totals_rows) {
        if (!csv->input->how.drop)
            return FAIL(why, "%s", csv->why_not_below.text);
        csv->dropped += csv->lines_below + csv->totals_rows;
        csv->lines_below = csv->totals_rows = 0;
    }
    if (found == ROW_WHOLE)
        return store(csv, why);
    csv->dropped++;
    if (found == ROW_LACKING && csv->input->how.drop)
        return true;
    advise_on_start(csv, why);
    return false;
}

/* Past a cell that is `date` but for its digits, and past its delimiter; or NULL. The stream's last line feed stops it.
 */
static const char *past_date(const char *at, const char *date, char delimiter) {
    for (; *date; at++, date++)
        if (!((*at == *date) | (((unsigned char)(*at - '0') < 10) & ((unsigned char)(*date - '0') < 10))))
            return NULL;
    return *at == delimiter ? at + 1 : NULL;
}

/* A short cut for as long as the rows are numbers that are all wanted, perhaps after a date. `take_row` would read them
 * alike. */
static bool take_plain_rows(csv_reader *csv, failure *why) {
    stream *from = csv->input->from;
    char delimiter = csv->form.top.form.delimiter, mark = csv->decimal.mark;
    bool dated = csv->date[0];
    if (csv->input->how.columns || csv->chosen.count + dated != csv->form.top.width || mark == delimiter ||
        csv->lines_below || csv->totals_rows)
        return true;
    for (;;) {
        const char *at = dated ? past_date(from->at, csv->date, delimiter) : from->at;
        if (!at || !(at = number_row(at, from->end, delimiter, mark, csv->values, csv->chosen.count)))
            return true;
        from->at += at - from->at;
        csv->current.lines_read++;
        csv->after_empty_row = false;
        if (dated)
            csv->watched->words++;
        if (!store(csv, why))
            return false;
    }
}

static bool read_rows(csv_reader *csv, failure *why) {
    row *at = &csv->current;
    while (take_plain_rows(csv, why) && row_next(at, csv->input->from, csv->form.top.form, why)) {
        if (!at->count)
            return true;
        bool empty = !at->comment && row_is_empty(at->cells, at->count, at->used);
        if (empty)
            csv->empty_rows++;
        else if (at->comment && !is_row_after_all(csv))
            csv->comments++;
        else if (!take_row(csv, why))
            return false;
        csv->after_empty_row = empty;
    }
    return false;
}

/* By lines, since a preamble need not keep to the rules of quoting. */
static bool skip_lines(csv_reader *csv, failure *why) {
    stream *from = csv->input->from;
    while (csv->current.lines_read < csv->input->how.skip) {
        if (!stream_fill(from, 2, why))
            return false;
        if (!stream_held(from))
            break;
        char at = *from->at++;
        csv->current.lines_read += at == '\n' || (at == '\r' && (!stream_held(from) || *from->at != '\n'));
    }
    return true;
}

static bool go_to_table(csv_reader *csv, failure *why) {
    if (!skip_lines(csv, why) || !layout_find(csv->input, csv->current.lines_read, &csv->form, why))
        return false;
    const sample_row *first = &csv->form.top.rows[csv->form.first];
    csv->input->from->at += first->offset;
    csv->current.lines_read = first->line - 1;
    csv->first_line = first->line;
    return true;
}

bool csv_read(reading *input, failure *why) {
    csv_reader csv = {.input = input, .next_forecast = FORECAST_VALUES};
    bool read =
        go_to_table(&csv, why) && csv_choose_columns(&csv, why) && read_rows(&csv, why) && csv_conclude(&csv, why);
    layout_free(&csv.form);
    free(csv.current.cells);
    free(csv.chosen.positions);
    free(csv.watched);
    free(csv.values);
    return read;
}
