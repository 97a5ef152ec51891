/* Delimited text, in one pass. Its form comes from a sample of the first rows, and every later row is held to it. */
#include <ctype.h>

#include "input/csv.h"

enum { FORECAST_VALUES = 1 << 20, TRIAL_BYTES = 128 << 10, TRIAL_LINES = 200 };

typedef enum { ROW_COMPLETE, ROW_MISSING_CELL, ROW_INVALID } row_outcome;

static row_outcome check_width(const csv_reader *csv, failure *error) {
    const row *line = &csv->current;
    const sample *top = &csv->form.top;
    if (sample_fits(top, line))
        return ROW_COMPLETE;
    failure_set(error, "line %zu has %s, but the table has %zu", line->line, label_counted(line->count, "cell").text,
                top->used);
    if (line->count < top->used) {
        APPEND(error->text, ", so column %zu is missing", line->count + 1);
        return ROW_MISSING_CELL;
    }
    APPEND(error->text, "; quote the cells that hold a %s, or give --delimiter",
           delimiter_name(top->dialect.delimiter));
    return ROW_INVALID;
}

static bool has_currency(const char *text) {
    static const char *const signs[] = {"$", "\u20AC", "\u00A3", "\u00A5"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(text, signs[i]) && strpbrk(text, "0123456789"))
            return true;
    return false;
}

/* Says why a cell gave no finite number. */
static void explain_cell(const cell *field, failure *error) {
    label text = cell_label(field);
    size_t digits = strspn(text.text, "+-0123456789.,");
    const char *unit = text.text + digits + strspn(text.text + digits, " ");
    bool has_unit = strcspn(text.text, "0123456789") < digits && *unit && !strpbrk(unit, "0123456789");
    if (has_unit)
        failure_set(error,
                    "'%.40s' has the unit '%.20s'; save the numbers alone, as nvidia-smi's --format=csv,nounits does",
                    text.text, unit);
    else if (has_currency(text.text))
        failure_set(error, "'%.40s' has a currency sign; format the cells as plain numbers, and save again", text.text);
    else if (field->length)
        failure_set(error, "'%.40s' is not a finite number such as -1234.5", text.text);
    else
        failure_set(error, "the cell is empty");
}

static row_outcome read_values(csv_reader *csv, failure *error) {
    for (size_t i = 0; i < csv->chosen.count; i++) {
        size_t column = csv->chosen.items[i];
        const cell *field = row_cell(&csv->current, column);
        double *value = &csv->values[i];
        bool valid = number_plain(field->text, field->length, csv->decimal.mark, value) ||
                     decimal_read(csv, field, value, error);
        if (valid && isfinite(*value))
            continue;
        if (valid && csv->dropped)
            return ROW_MISSING_CELL; /* only the first of the dropped rows needs a message */
        if (valid)
            explain_cell(field, error);
        failure_at(error, "line %zu, %s", csv->current.line, layout_column(&csv->form, column).text);
        return valid ? ROW_MISSING_CELL : ROW_INVALID;
    }
    return ROW_COMPLETE;
}

/* Without one, --missing drop is no advice. */
static bool sample_has_complete_row(const csv_reader *csv) {
    for (size_t i = csv->form.first; i < csv->form.top.count; i++) {
        bool complete = !csv->form.top.rows[i].comment;
        FOR_EACH (column, csv->chosen)
            complete &= kind_at(&csv->form.top.rows[i], *column) == CELL_NUMBER;
        if (complete)
            return true;
    }
    return false;
}

/* Adds the options that would get past a bad row. */
static void advise_options(const csv_reader *csv, row_outcome outcome, failure *error) {
    const layout *form = &csv->form;
    if (outcome == ROW_MISSING_CELL) {
        if (sample_has_complete_row(csv))
            APPEND(error->text, "; " DROP_ADVICE);
        if (!csv->input->choices.columns && csv->chosen.count > 1)
            APPEND(error->text, "; --column picks the columns");
    }
    bool may_be_header = !form->header_rows && sample_fits(&form->top, &form->top.rows[form->first]);
    if (may_be_header && sample_has_complete_row(csv) && csv->current.line == form->top.rows[form->first].line)
        APPEND(error->text, "; if this line names the columns, give --header yes");
}

static bool is_totals_row(const row *line) {
    static const char *const labels[] = {"total", "totals", "total:", "totals:", "grand total", "subtotal", NULL};
    const cell *first = line->cells;
    while (!first->length && first + 1 < line->cells + line->count)
        first++;
    return *first->text > '9' && cell_is(first, labels); /* the first test spares numbers the second */
}

/* Text below the table, such as its source: no numbers after an empty row, or else a sentence alone on its line. */
static bool is_footnote(const csv_reader *csv) {
    const row *line = &csv->current;
    if (!csv->input->values.rows || cell_classify(line->cells, 0) != CELL_TEXT)
        return false;
    for (size_t i = 1; i < line->used; i++)
        if (cell_classify(&line->cells[i], 0) >= CELL_FORMATTED)
            return false;
    if (csv->after_empty_row || csv->lines_below)
        return true;
    if (line->used > 1 || csv->form.top.used == 1 || !cell_has(line->cells, " "))
        return false;
    /* Among names, "New York" is a row that lacks its values, and "Source: us" is not. */
    return csv->form.columns[0].kind != COLUMN_TEXT || (line->count == 1 && cell_has(line->cells, ":"));
}

/* Whether a line that starts like a comment is data, as "#1 hit,5" is where the first column is text. */
static bool comment_is_data(const csv_reader *csv) {
    const row *line = &csv->current;
    bool blank_after_mark = isblank((unsigned char)line->cells[0].text[-1]);
    if (blank_after_mark || csv->form.columns[0].kind != COLUMN_TEXT || line->count != csv->form.top.width)
        return false;
    FOR_EACH (column, csv->chosen)
        if (cell_classify(row_cell(line, *column), 0) != CELL_NUMBER)
            return false;
    return true;
}

static bool store(csv_reader *csv, failure *error) {
    grid *to = &csv->input->values;
    for (size_t i = 0; i < csv->chosen.count; i++)
        csv->sums[i] += csv->last[i] = csv->values[i];
    if (!grid_append(to, csv->values, error))
        return false;
    if (to->rows * to->columns < (csv->forecasts + 1) * FORECAST_VALUES)
        return true;
    /* Refuses early what is sure not to fit. The margin is for rows that grow longer further down. */
    csv->forecasts++;
    double rows = (double)to->rows / stream_share_read(csv->input->from);
    bool hopeless = rows * (double)to->columns * sizeof(double) >= 1.5 * (double)to->memory;
    if (hopeless && !grid_fits(to, rows, (double)to->columns, error))
        return failure_at(error, "by its size and first rows");
    return true;
}

/* Totals and footnotes are left out if they end the file. If data follows, they were bad rows. */
static size_t trailing_lines(const csv_reader *csv) {
    return csv->lines_below + csv->totals_rows;
}

static bool take_row(csv_reader *csv, failure *error) {
    if (is_totals_row(&csv->current)) {
        if (!trailing_lines(csv))
            failure_set(&csv->trailing_failure, "line %zu is a row of totals within the table; " DROP_ADVICE,
                        csv->current.line);
        csv->totals_rows++;
        return true;
    }
    row_outcome outcome = check_width(csv, error);
    if (outcome == ROW_COMPLETE) {
        if (!csv_watch_columns(csv, error))
            return false;
        outcome = read_values(csv, error);
    }
    bool drop = csv->input->choices.drop;
    if (outcome != ROW_COMPLETE && !drop)
        advise_options(csv, outcome, error);
    if (outcome != ROW_COMPLETE && is_footnote(csv)) {
        if (!trailing_lines(csv))
            csv->trailing_failure = *error;
        csv->lines_below++;
        return true;
    }
    if (trailing_lines(csv) && !drop)
        return FAIL(error, "%s", csv->trailing_failure.text);
    if (outcome == ROW_MISSING_CELL && !csv->dropped)
        csv->first_dropped = *error;
    csv->dropped += trailing_lines(csv);
    csv->lines_below = csv->totals_rows = 0;
    if (outcome == ROW_COMPLETE)
        return store(csv, error);
    csv->dropped++;
    return outcome == ROW_MISSING_CELL && drop;
}

/* Skips a cell that differs from `date` only in its digits, and its delimiter. Returns NULL for any other cell. */
static const char *past_date(const char *at, const char *date, char delimiter) {
    for (; *date; at++, date++) {
        /* Without a branch, since whether two digits are equal cannot be predicted. */
        bool digits = ((unsigned char)(*at - '0') < 10) & ((unsigned char)(*date - '0') < 10);
        if (!(digits | (*at == *date)))
            return NULL;
    }
    return *at == delimiter ? at + 1 : NULL;
}

/* The fast path, for rows of plain numbers that are all wanted, perhaps after a date. It stops at any other row. */
static bool take_plain_rows(csv_reader *csv, failure *error) {
    stream *from = csv->input->from;
    char delimiter = csv->form.top.dialect.delimiter, mark = csv->decimal.mark;
    bool dated = csv->date[0];
    bool all_wanted = !csv->input->choices.columns && csv->chosen.count + dated == csv->form.top.width;
    if (!all_wanted || mark == delimiter || trailing_lines(csv))
        return true;
    for (;;) {
        const char *at = dated ? past_date(from->at, csv->date, delimiter) : from->at;
        if (at)
            at = number_row(at, from->end, delimiter, mark, csv->values, csv->chosen.count);
        if (!at)
            return true;
        from->at += at - from->at;
        csv->current.last_line++;
        csv->after_empty_row = false;
        if (dated)
            csv->form.columns[0].words.count++;
        if (!store(csv, error))
            return false;
    }
}

static bool take_comment(csv_reader *csv, failure *error) {
    const row *line = &csv->current;
    if (csv->input->octave && cell_is(line->cells, WORDS("name:")))
        return FAIL(error, "line %zu starts a second Octave variable; save one at a time", line->line);
    if (!comment_is_data(csv)) {
        csv->comments++;
        return true;
    }
    if (!csv->comment_like_line)
        csv->comment_like_line = line->line;
    return take_row(csv, error);
}

static bool read_rows(csv_reader *csv, failure *error) {
    row *line = &csv->current;
    for (;;) {
        if (!take_plain_rows(csv, error) || !row_next(line, csv->input->from, csv->form.top.dialect, error))
            return false;
        if (!line->count)
            return true;
        bool empty = !line->comment && row_is_empty(line), taken = true;
        if (empty)
            csv->empty_rows++;
        else
            taken = line->comment ? take_comment(csv, error) : take_row(csv, error);
        if (!taken)
            return false;
        csv->after_empty_row = empty;
    }
}

/* By lines, since a preamble need not keep to the rules of quoting. */
static bool skip_lines(csv_reader *csv, failure *error) {
    stream *from = csv->input->from;
    while (csv->current.last_line < csv->input->choices.skip) {
        if (!stream_fill(from, 2, error))
            return false;
        if (!stream_held(from))
            break;
        csv->current.last_line += row_breaks_at(from->at);
        from->at++;
    }
    return true;
}

static bool read_table(csv_reader *csv, failure *error) {
    if (!skip_lines(csv, error) || !layout_find(csv->input, csv->current.last_line, &csv->form, error))
        return false;
    const row *first = &csv->form.top.rows[csv->form.first];
    csv->input->from->at += first->offset;
    csv->current.last_line = first->line - 1;
    if (csv->form.header_rows)
        csv->empty_rows = first->line - first[-1].last_line - 1;
    if (!csv_start_table(csv, error))
        return false;
    decimal_find(csv);
    return read_rows(csv, error) && csv_conclude(csv, error);
}

static void free_reader(csv_reader *csv) {
    sample_free(&csv->form.top);
    free(csv->form.text.text);
    free(csv->form.columns);
    free(csv->current.cells);
    free(csv->chosen.items);
    free(csv->values);
}

/* A preamble may have been taken for the table. Reads the top of the file again from each later line, and advises the
 * first --skip that works, unless that merely passes over a bad row of the same table. */
static void advise_skip(const csv_reader *failed, failure *error) {
    const excerpt *top = &failed->form.text;
    size_t length = gs_min(top->length, TRIAL_BYTES);
    while (length && !strchr("\r\n", top->text[length]))
        length--;
    top->text[length] = '\n';
    size_t first = failed->form.top.rows[failed->form.first].line - 1;
    bool done = failed->current.line >= first + TRIAL_LINES;
    for (size_t skip = first; !done && skip < first + TRIAL_LINES; skip++) {
        stream text = {.at = top->text, .end = top->text + length, .ended = true, .produced = length};
        reading trial = {.from = &text, .choices = failed->input->choices};
        csv_reader csv = {.input = &trial, .current.last_line = top->lines_above};
        failure ignored;
        trial.choices.skip = skip;
        trial.choices.skip_given = true;
        bool read = grid_open(&trial.values, failed->input->values.memory, &ignored) && read_table(&csv, &ignored);
        bool other_width = csv.form.top.width != failed->form.top.width && trial.values.rows > 1;
        if (read && (csv.form.header_rows || other_width || !failed->input->values.rows))
            APPEND(error->text, "; if the table starts below line %zu, give --skip %zu", skip, skip);
        done = read || csv.current.last_line < skip; /* or the text has ended */
        free_reader(&csv);
        grid_close(&trial.values);
    }
}

bool csv_read(reading *input, failure *error) {
    csv_reader csv = {.input = input};
    bool read = read_table(&csv, error);
    if (!read && csv.form.text.text) {
        foreign_explain(&csv.form.text, csv.form.top.table_rows, input->values.rows, error);
        if (csv.form.columns && csv.form.first < csv.form.top.count)
            advise_skip(&csv, error);
    }
    free_reader(&csv);
    return read;
}
