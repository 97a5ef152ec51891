/* Tells the preamble, the header and the first row of data apart, by how each row compares with the columns. */
#include "input/csv.h"

enum { MAX_HEADER_ROWS = 4, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

/* How a row compares with what the columns hold. */
typedef struct {
    size_t numbers, words, gaps; /* in the columns of numbers */
    size_t dates, non_dates;     /* in the columns of dates: dates, and words */
    size_t empty;                /* in the columns that hold anything, but for the first */
    size_t values;               /* numbers and dates */
    bool fits;
    bool heading; /* it fits, and has words and no values */
} row_match;

static row_match compare(const layout *form, size_t index) {
    const row *line = &form->top.rows[index];
    /* seen[what the column holds][what this row's cell holds] */
    size_t seen[COLUMN_NUMBER + 1][CELL_NUMBER + 1] = {0};
    row_match match = {.fits = sample_fits(&form->top, line)};
    for (size_t column = 0; column < gs_min(form->top.width, line->count); column++) {
        cell_kind kind = kind_at(line, column);
        /* In a table of one column, a line such as 1;2 counts as a bad number and not as a name. */
        if (kind == CELL_DATE && form->top.width == 1)
            kind = CELL_FORMATTED;
        seen[form->columns[column].kind][kind]++;
        match.empty += column && kind == CELL_EMPTY && form->columns[column].kind != COLUMN_BLANK;
    }
    match.numbers = seen[COLUMN_NUMBER][CELL_NUMBER] + seen[COLUMN_NUMBER][CELL_FORMATTED];
    match.words = seen[COLUMN_NUMBER][CELL_TEXT] + seen[COLUMN_NUMBER][CELL_DATE];
    match.gaps = seen[COLUMN_NUMBER][CELL_EMPTY] + seen[COLUMN_NUMBER][CELL_MISSING];
    match.dates = seen[COLUMN_DATE][CELL_DATE];
    match.non_dates = seen[COLUMN_DATE][CELL_TEXT];
    match.values = match.numbers + match.dates;
    match.heading = match.fits && match.words && !match.values;
    return match;
}

/* Whether the row has the table's width, and only gaps where the numbers should be. */
static bool has_only_gaps(row_match match) {
    return match.fits && match.gaps && match.values + match.words == 0;
}

/* Where a table without a header may start. A row of numbers with the wrong width counts, so that it is reported
 * instead of being passed over as a preamble. */
static bool may_be_data(const layout *form, size_t index) {
    row_match match = compare(form, index);
    const row *line = &form->top.rows[index];
    if (line->comment)
        return false;
    if (!match.fits)
        return match.numbers && match.words + match.non_dates == 0;
    bool padded_title = line->used == 1 && kind_at(line, 0) == CELL_TEXT;
    return match.values || (has_only_gaps(match) && !padded_title);
}

/* Whether the row stands right below the one before it, with no empty line between them. */
static bool adjacent(const layout *form, size_t lower) {
    return lower && form->top.rows[lower - 1].last_line + 1 == form->top.rows[lower].line;
}

/* A line of a header of several lines. Beside a word over the dates, its names may be numbers, such as years. */
static bool is_level(const layout *form, size_t index) {
    row_match match = compare(form, index);
    const row *line = &form->top.rows[index];
    if (line->comment || line->used < 2 || !match.fits)
        return false;
    return match.heading || (match.non_dates && !match.dates);
}

/* Under two or more lines of column names, pandas writes a line with the index's name alone: "Date,,". */
static bool names_index(const layout *form, size_t index) {
    const row *line = &form->top.rows[index];
    if (index < 2 || !has_only_gaps(compare(form, index)))
        return false;
    if (kind_at(line, 0) != CELL_TEXT || line->used >= form->top.used)
        return false;
    bool unbroken = form->columns[0].kind == COLUMN_DATE || (adjacent(form, index) && adjacent(form, index - 1));
    return unbroken && is_level(form, index - 1) && is_level(form, index - 2);
}

/* Returns the last row of names above the first row of data, or the number of rows if there is none. */
static size_t find_heading(const layout *form) {
    size_t found = form->top.count;
    bool names_all = false; /* that row names every column, so a row of data with gaps ends the search too */
    for (size_t i = 0; i < form->top.count; i++) {
        if (form->top.rows[i].comment)
            continue;
        row_match match = compare(form, i);
        bool data = match.fits && match.values && match.words + match.non_dates == 0;
        if (data && (names_all || !match.gaps))
            break;
        bool prose = !match.fits && !match.values;
        if (match.heading || names_index(form, i)) {
            found = i;
            names_all = !match.empty;
        } else if (prose && found < i && !adjacent(form, found + 1)) {
            /* More text follows after a blank line, so that row was a title with as many words as there are columns. */
            found = form->top.count;
            names_all = false;
        }
    }
    return found;
}

/* Two lines of text over one column are a title and a name, or a name and a bad cell. The lower line counts as a cell
 * if it has a digit. */
static void split_title_from_name(reading *input, layout *form) {
    const row *lower = &form->top.rows[form->header];
    if (!adjacent(form, form->header) || lower[-1].comment || !compare(form, form->header - 1).heading)
        return;
    label name = cell_label(lower->cells);
    if (strpbrk(name.text, "0123456789") || strstr(name.text, "\xEF\xBC")) /* the first bytes of full-width digits */
        form->first = form->header--;
    else
        NOTE(input, "'%.40s' on line %zu was taken as the column's name", name.text, lower->line);
}

/* Under a complete header, a line such as "ann,oops" may be data with a bad cell, so it is read as data. */
static bool may_be_bad_row(const layout *form, size_t index) {
    row_match match = compare(form, index);
    bool complete =
        match.empty + compare(form, index - 1).empty == 0 && kind_at(&form->top.rows[index], 0) != CELL_EMPTY;
    return complete && match.words == 1 && !match.non_dates;
}

/* `last` is the header's last row. The rows of group names and of units above it belong to the header too. */
static void take_header(reading *input, layout *form, size_t last) {
    form->header = last;
    form->first = last + 1;
    bool levels = names_index(form, last);
    if (levels && form->columns[0].kind != COLUMN_DATE)
        NOTE(input, "line %zu has no values, and was taken as part of the header", form->top.rows[last].line);
    if (form->top.width == 1)
        split_title_from_name(input, form);
    for (; last - form->header + 1 < MAX_HEADER_ROWS && adjacent(form, form->header); form->header--) {
        size_t above = form->header - 1;
        if (!is_level(form, above) || !(levels || compare(form, above).heading))
            break;
        if (!levels && may_be_bad_row(form, form->header))
            form->first = form->header;
    }
    form->header_rows = form->first - form->header;
}

static void take_row_as_header(layout *form, size_t index) {
    form->header = index;
    form->header_rows = 1;
    form->first = index + 1;
}

typedef enum { NO_SERIES, COUNTING, COUNTING_FROM_ONE, YEARS, WHOLE, FRACTIONS } series;

/* The pattern that all of a row's numbers follow. Years in order, and pandas' 0, 1, 2, are often column names. */
static series series_of(const row *line) {
    size_t count = 0, rising = 0, falling = 0, following[FRACTIONS + 1] = {0};
    double before = NAN;
    for (const cell *field = line->cells; field < line->cells + line->used; field++) {
        double value = -1;
        if (field->kind != CELL_NUMBER)
            continue;
        following[number_plain(field->text, field->length, 0, &value) ? WHOLE : FRACTIONS]++;
        following[COUNTING] += value == (double)count;
        following[COUNTING_FROM_ONE] += value == (double)count + 1;
        following[YEARS] += value >= FIRST_YEAR && value <= LAST_YEAR;
        rising += value > before;
        falling += value < before;
        before = value;
        count++;
    }
    if (gs_max(rising, falling) + 1 < count)
        following[YEARS] = 0;
    for (series pattern = COUNTING; count >= 2 && pattern <= FRACTIONS; pattern++)
        if (following[pattern] == count)
            return pattern;
    return NO_SERIES;
}

/* pandas writes this above a series that has no name. */
static bool is_lone_zero(const row *line) {
    return line->used == 1 && line->cells[0].length == 1 && line->cells[0].text[0] == '0';
}

/* Decides whether a first row of numbers is data or the columns' names, or asks for --header. */
static bool classify_first_row(reading *input, layout *form, failure *error) {
    if (form->first + 1 >= form->top.count)
        return true;
    const row *line = &form->top.rows[form->first];
    series first = series_of(line), next = series_of(line + 1);
    row_match match = compare(form, form->first);
    bool empty_corner = kind_at(line, 0) == CELL_EMPTY && kind_at(line + 1, 0) != CELL_EMPTY;
    bool has_label = match.words + match.non_dates > 0 || empty_corner;
    bool like_names = false, doubtful = false; /* the first holds beside a label, and the second without one */
    if (first == YEARS) {
        like_names = true;
        doubtful = next != YEARS;
    } else if (first == COUNTING) {
        like_names = empty_corner || line->numbers > 2;
        doubtful = line->numbers > 2 && next == FRACTIONS;
    }
    if (match.fits && has_label && like_names)
        take_row_as_header(form, form->first);
    else if (match.fits && (match.non_dates || doubtful))
        return FAIL(error, "line %zu may be data, or the names of the columns; give --header yes or --header no",
                    line->line);
    else if (first == COUNTING || is_lone_zero(line) || (first == COUNTING_FROM_ONE && next == FRACTIONS))
        NOTE(input, "if line %zu numbers the columns, give --header yes", line->line);
    else if (first == WHOLE && next == FRACTIONS)
        NOTE(input, "if line %zu names the columns, give --header yes", line->line);
    return true;
}

/* No header was found, but the line above the data may be one: in a comment, one cell short as R writes it, or with
 * the wrong number of cells. */
static bool classify_line_above(reading *input, layout *form, failure *error) {
    const row *above = &form->top.rows[form->first - 1], *data = above + 1;
    for (size_t column = 0; column < above->used; column++)
        if (kind_at(above, column) >= CELL_FORMATTED)
            return true;
    if (!sample_fits(&form->top, data))
        return true;
    if (above->comment) {
        form->header = form->first - 1;
        form->header_rows = above->used == form->top.used;
        return true;
    }
    if (above->used < 2 || input->choices.header == HEADER_YES)
        return true;
    form->short_header = above->used + 1 == form->top.used && above->cells[0].quoted && data->cells[0].quoted;
    if (form->short_header) {
        take_row_as_header(form, form->first - 1);
        return true;
    }
    if (form->top.dialect.delimiter == ' ' || !adjacent(form, form->first)) {
        NOTE(input, "line %zu was taken as a title, as it has %zu cells and the rows have %zu", above->line,
             above->used, form->top.used);
        return true;
    }
    return FAIL(error, "line %zu has %zu cells, but line %zu has %zu; quote the cells that hold a %s", data->line,
                data->used, above->line, above->used, delimiter_name(form->top.dialect.delimiter));
}

/* For a table with no row of words above it. It starts at or below the row `from`. */
static bool find_start_of_data(reading *input, layout *form, size_t from, failure *error) {
    char header = input->choices.header;
    form->first = from;
    while (form->first < form->top.count && !may_be_data(form, form->first))
        form->first++;
    if (form->first == form->top.count || header == HEADER_NO)
        return true;
    if (header == HEADER_DETECTED && !classify_first_row(input, form, error))
        return false;
    if (!form->header_rows && form->first && !classify_line_above(input, form, error))
        return false;
    if (header == HEADER_YES && !form->header_rows)
        take_row_as_header(form, form->first);
    return true;
}

/* Sets `first` and the header, given the columns' kinds. `first` may end up past the sample. */
static bool find_start(reading *input, layout *form, failure *error) {
    const sample *top = &form->top;
    char header = input->choices.header;
    if (input->choices.skip_given && header != HEADER_DETECTED) {
        while (top->rows[form->first].comment)
            form->first++;
        if (header == HEADER_YES)
            take_row_as_header(form, form->first);
        return true;
    }
    size_t heading = find_heading(form);
    if (heading == top->count)
        return find_start_of_data(input, form, 0, error);
    /* A title that a spreadsheet has padded with delimiters is no header. */
    if (top->rows[heading].used == 1 && top->used > 1 && !names_index(form, heading))
        return find_start_of_data(input, form, heading + 1, error);
    take_header(input, form, heading);
    if (header == HEADER_NO) {
        form->first = form->header;
        form->header_rows = 0;
    }
    return true;
}

/* A column holds what most of its cells hold, in the rows from `first` on that have a number. */
static void classify_columns(layout *form, size_t first) {
    const sample *top = &form->top;
    for (size_t column = 0; column < top->width; column++) {
        size_t seen[CELL_NUMBER + 1] = {0};
        for (size_t i = first; i < top->count; i++)
            if (top->rows[i].numbers && sample_fits(top, &top->rows[i]))
                seen[kind_at(&top->rows[i], column)]++;
        size_t numbers = seen[CELL_NUMBER] + seen[CELL_FORMATTED], words = seen[CELL_TEXT] + seen[CELL_DATE];
        if (numbers + words == 0)
            form->columns[column].kind = COLUMN_BLANK;
        else if (numbers >= words)
            form->columns[column].kind = COLUMN_NUMBER;
        else
            form->columns[column].kind = seen[CELL_DATE] >= seen[CELL_TEXT] ? COLUMN_DATE : COLUMN_TEXT;
    }
}

/* As in R's write.csv: the first column has no name and is quoted, while the numbers beside it are not. */
static bool has_quoted_row_names(const layout *form) {
    const sample *top = &form->top;
    if (!form->header_rows || layout_name(form, 0).text[0])
        return false;
    size_t numbers = 0, quoted_numbers = 0;
    for (const row *line = top->rows + form->first; line < top->rows + top->count; line++) {
        if (!line->numbers)
            continue;
        if (!line->cells[0].quoted)
            return false;
        for (size_t i = 1; i < top->width; i++)
            if (form->columns[i].kind == COLUMN_NUMBER && kind_at(line, i) == CELL_NUMBER) {
                numbers++;
                quoted_numbers += line->cells[i].quoted;
            }
    }
    return numbers && !quoted_numbers;
}

static bool refuse_without_table(const layout *form, failure *error) {
    const sample *top = &form->top;
    if (top->broken.text[0])
        return FAIL(error, "%s", top->broken.text);
    if (!top->count && form->text.whole)
        return FAIL(error, "the file is empty%s", form->text.lines_above ? " below the lines of --skip" : "");
    failure_set(error, "the file has no row of numbers such as -1234.5, without currency signs or units");
    if (!form->text.whole)
        APPEND(error->text, ", near its top (give --skip for a longer preamble)");
    if (top->count)
        APPEND(error->text, "; line %zu starts with '%.60s'", top->rows[top->count - 1].line,
               cell_label(top->rows[top->count - 1].cells).text);
    return false;
}

bool layout_find(reading *input, size_t lines_above, layout *form, failure *error) {
    *form = (layout){.text.lines_above = lines_above};
    const sample *top = &form->top;
    if (!excerpt_take(input->from, &form->text, error) || !foreign_refuse_text(input, &form->text, error) ||
        !delimiter_find(input, &form->text, &form->top, error))
        return false;
    if (!top->table_rows)
        return refuse_without_table(form, error);
    form->columns = calloc(top->width, sizeof *form->columns);
    if (!form->columns)
        return FAIL(error, "out of memory");
    /* A first estimate of the columns, from the lower half of the rows, where there is no preamble. */
    size_t half = top->count;
    for (size_t rows = 0; 2 * rows < top->table_rows; half--)
        rows += has_numbers_and_width(&top->rows[half - 1], top->width);
    classify_columns(form, half);
    if (!find_start(input, form, error))
        return false;
    if (form->first >= top->count)
        return refuse_without_table(form, error);
    classify_columns(form, form->first);
    form->row_names = form->short_header || has_quoted_row_names(form);
    return true;
}
