#include "input/layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "input/number.h"

enum { MAX_HEADER_ROWS = 4, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

static cell_kind kind_at(const sample_row *one, size_t column) {
    return column < one->count ? one->cells[column].kind : CELL_EMPTY;
}

/* A column holds what most of its cells hold, in the rows from `first` on that have a number. */
static void survey(layout *one, size_t first) {
    const sample *top = &one->top;
    for (size_t column = 0; column < top->width; column++) {
        size_t seen[CELL_NUMBER + 1] = {0};
        for (const sample_row *at = top->rows + first; at < top->rows + top->count; at++)
            seen[kind_at(at, column)] += at->numbers && sample_fits(top, at);
        size_t numbers = seen[CELL_NUMBER] + seen[CELL_DRESSED], words = seen[CELL_TEXT] + seen[CELL_DATE];
        one->kinds[column] = numbers && numbers >= words          ? COLUMN_NUMBER
                             : !words                             ? COLUMN_BLANK
                             : seen[CELL_DATE] >= seen[CELL_TEXT] ? COLUMN_DATE
                                                                  : COLUMN_TEXT;
    }
}

/* How a row compares with what the columns hold. */
typedef struct {
    size_t numbers, words, gaps; /* in the columns of numbers */
    size_t dates, undated;       /* in the columns of dates: dates, and words */
    size_t empty;                /* in the columns that hold anything, but for the first */
    bool fits, heading;
} likeness;

static likeness compare(const layout *one, size_t index) {
    const sample_row *at = &one->top.rows[index];
    likeness like = {.fits = sample_fits(&one->top, at)};
    for (size_t column = 0; column < one->top.width && column < at->count; column++) {
        cell_kind kind = kind_at(at, column);
        like.empty += column && kind == CELL_EMPTY && one->kinds[column] != COLUMN_BLANK;
        if (one->kinds[column] == COLUMN_NUMBER)
            ++*(kind >= CELL_DRESSED ? &like.numbers : kind >= CELL_TEXT ? &like.words : &like.gaps);
        like.dates += one->kinds[column] == COLUMN_DATE && kind == CELL_DATE;
        like.undated += one->kinds[column] == COLUMN_DATE && kind == CELL_TEXT;
    }
    like.heading = like.fits && like.words && !like.numbers && !like.dates;
    return like;
}

/* Without a header, a row that is too short or too long may still be meant as data, and must then be an error. */
static bool may_be_data(const layout *one, size_t index) {
    likeness like = compare(one, index);
    const sample_row *at = &one->top.rows[index];
    if (at->comment)
        return false;
    if (!like.fits)
        return like.numbers && !like.words && !like.undated;
    bool padded_title = at->used == 1 && kind_at(at, 0) == CELL_TEXT;
    return like.numbers || like.dates || (like.gaps && !like.words && !padded_title);
}

static bool adjacent(const layout *one, size_t lower) {
    return lower && one->top.rows[lower - 1].last_line + 1 == one->top.rows[lower].line;
}

/* The last row of words above the data, or the count of rows. A preamble may have numbers, but no whole row of them. */
static size_t find_heading(const layout *one) {
    size_t found = one->top.count;
    bool full = false;
    for (size_t i = 0; i < one->top.count; i++) {
        if (one->top.rows[i].comment)
            continue;
        likeness like = compare(one, i);
        bool data = like.fits && (like.numbers || like.dates) && !like.undated;
        if (data && (full || (!like.words && !like.gaps)))
            break;
        if (like.heading) {
            found = i;
            full = !like.empty;
        } else if (found < i && !like.fits && !like.numbers && !like.dates && !adjacent(one, found + 1)) {
            /* It was a title that happens to fit, and the preamble goes on. */
            found = one->top.count;
            full = false;
        }
    }
    return found;
}

/* Rows of group names and of units belong to the header. */
static void take_header(layout *one, size_t last) {
    one->header = last;
    one->first = last + 1;
    while (last - one->header + 1 < MAX_HEADER_ROWS && adjacent(one, one->header) && one->top.width > 1) {
        likeness above = compare(one, one->header - 1), below = compare(one, one->header);
        if (!above.heading || one->top.rows[one->header - 1].comment || one->top.rows[one->header - 1].used < 2)
            break;
        /* A name and one word, under a full header, is as likely a row with a bad cell. */
        bool named = kind_at(&one->top.rows[one->header], 0) != CELL_EMPTY;
        if (below.words == 1 && !below.undated && !below.empty && !above.empty && named)
            one->first = one->header;
        one->header--;
    }
    one->header_rows = one->first - one->header;
}

static void take_first_row_as_header(layout *one) {
    one->header = one->first++;
    one->header_rows = 1;
}

typedef enum { NO_SERIES, COUNTING, YEARS, FRACTIONS } series;

/* What a row's numbers are, from the column `from` on: 0, 1, 2 as pandas names columns, or years in order. */
static series series_of(const layout *one, size_t index, size_t from) {
    const sample_row *at = &one->top.rows[index];
    size_t count = 0, counting = 0, years = 0, rising = 0, falling = 0;
    double value = 0, before = 0;
    for (size_t column = from; column < at->used && column < one->top.width; column++, before = value) {
        if (at->cells[column].kind != CELL_NUMBER)
            continue;
        if (!number_plain(at->cells[column].text, at->cells[column].length, 0, &value))
            return FRACTIONS;
        counting += value == (double)count;
        years += value >= FIRST_YEAR && value <= LAST_YEAR;
        rising += count && value > before;
        falling += count && value < before;
        count++;
    }
    bool ordered = rising + 1 == count || falling + 1 == count;
    return count < 2 ? NO_SERIES : counting == count ? COUNTING : years == count && ordered ? YEARS : NO_SERIES;
}

/* The first row has numbers, which may yet be the columns' names. */
static bool judge_first_row(reading *input, layout *one, failure *why) {
    if (one->first + 1 >= one->top.count)
        return true;
    const sample_row *at = &one->top.rows[one->first];
    series first = series_of(one, one->first, 0), next = series_of(one, one->first + 1, 0);
    likeness like = compare(one, one->first);
    bool cornered = kind_at(at, 0) == CELL_EMPTY && kind_at(at + 1, 0) != CELL_EMPTY;
    bool labelled = like.fits && (like.words || like.undated || cornered);
    if (labelled && (first == YEARS || (first == COUNTING && (cornered || at->numbers > 2))))
        take_first_row_as_header(one);
    else if (like.fits && (like.undated || (first == YEARS && next != YEARS) ||
                           (first == COUNTING && at->numbers > 2 && next == FRACTIONS)))
        return FAIL(why, "line %" PRIu64 " may be data, or the names of the columns; give --header yes or --header no",
                    at->line);
    else if (first == COUNTING)
        NOTE(input, "if line %" PRIu64 " numbers the columns, give --header yes", at->line);
    return true;
}

/* Words directly above a table that has no header yet: one in a comment, R's, or one that the rows do not match. */
static bool judge_line_above(layout *one, failure *why) {
    const sample_row *above = &one->top.rows[one->first - 1], *data = above + 1;
    bool words = above->used > 1 || above->comment;
    for (size_t column = 0; column < above->used; column++)
        words &= kind_at(above, column) < CELL_DRESSED;
    if (!words || !sample_fits(&one->top, data))
        return true;
    one->row_names =
        !above->comment && above->used + 1 == one->top.used && above->cells[0].quoted && data->cells[0].quoted;
    if (one->row_names || (above->comment && above->used == one->top.used)) {
        one->header = one->first - 1;
        one->header_rows = 1;
        return true;
    }
    return above->comment || one->top.form.delimiter == ' ' ||
           FAIL(why,
                "line %" PRIu64 " has %zu cells, but line %" PRIu64 " has %zu; quote the cells that hold a %s, or if "
                "line %" PRIu64 " is a title, give --skip %" PRIu64,
                data->line, data->used, above->line, above->used, delimiter_name(one->top.form.delimiter), above->line,
                above->last_line);
}

static bool find_start(reading *input, layout *one, failure *why) {
    const sample *top = &one->top;
    header_choice header = input->how.header;
    if (input->how.skip_given && header != HEADER_DETECTED) {
        while (top->rows[one->first].comment)
            one->first++;
        if (header == HEADER_YES)
            take_first_row_as_header(one);
        return true;
    }
    size_t heading = find_heading(one);
    bool found = heading < top->count;
    /* A title that a spreadsheet has padded with delimiters is no header. */
    if (found && (top->rows[heading].used > 1 || top->used == 1)) {
        take_header(one, heading);
        if (header == HEADER_NO) {
            one->first = one->header;
            one->header_rows = 0;
        }
        return true;
    }
    for (one->first = found ? heading + 1 : 0; one->first < top->count && !may_be_data(one, one->first);)
        one->first++;
    if (one->first == top->count || header == HEADER_NO)
        return true;
    if (header == HEADER_DETECTED && !judge_first_row(input, one, why))
        return false;
    if (!one->header_rows && adjacent(one, one->first) &&
        (header == HEADER_DETECTED || top->rows[one->first - 1].comment) && !judge_line_above(one, why))
        return false;
    if (header == HEADER_YES && !one->header_rows)
        take_first_row_as_header(one);
    return true;
}

static bool refuse_without_table(const layout *one, failure *why) {
    const sample *top = &one->top;
    if (top->broken)
        return FAIL(why, "%s", top->why_broken.text);
    if (!top->count && one->text.whole)
        return FAIL(why, "the file is empty%s", one->text.lines_above ? " below the lines of --skip" : "");
    failure_set(why, "the file has no row of numbers such as -1234.5");
    if (!one->text.whole)
        APPEND(why->text, " near its top (give --skip for a longer preamble)");
    const sample_row *last = top->count ? &top->rows[top->count - 1] : NULL;
    if (last)
        APPEND(why->text, "; line %" PRIu64 " starts with '%.60s'", last->line, cell_label(last->cells).text);
    return false;
}

bool layout_find(reading *input, uint64_t lines_above, layout *made, failure *why) {
    *made = (layout){.text.lines_above = lines_above};
    const sample *top = &made->top;
    if (!excerpt_take(input->from, &made->text, why) || !delimiter_find(input, &made->text, &made->top, why))
        return false;
    if (!top->table_rows)
        return refuse_without_table(made, why);
    made->kinds = calloc(top->width, sizeof *made->kinds);
    if (!made->kinds)
        return FAIL(why, "out of memory");
    /* The lower half of the rows is clear of the preamble. */
    size_t half = top->count;
    for (size_t rows = 0; 2 * rows < top->table_rows; half--)
        rows += top->rows[half - 1].numbers && top->rows[half - 1].count == top->width;
    survey(made, half);
    if (!find_start(input, made, why))
        return false;
    if (made->first >= top->count)
        return refuse_without_table(made, why);
    survey(made, made->first);
    return true;
}

void layout_free(layout *one) {
    sample_free(&one->top);
    free(one->text.text);
    free(one->kinds);
}

static label name_at(const void *owner, size_t line, size_t column) {
    const layout *one = owner;
    const sample_row *names = &one->top.rows[one->header + line];
    column -= one->row_names;
    return column < names->count ? cell_label(&names->cells[column]) : (label){""};
}

column_names layout_names(const layout *one) {
    return (column_names){one->header_rows, name_at, one};
}

label layout_column(const layout *one, size_t column) {
    label names = {""}, whole;
    for (size_t line = 0; line < one->header_rows; line++) {
        label name = name_at(one, line, column);
        APPEND(names.text, "%s%s", names.text[0] && name.text[0] ? " / " : "", name.text);
    }
    FORMAT(whole.text, names.text[0] ? "column %zu (%.80s)" : "column %zu", column + 1, names.text);
    return whole;
}
