/* Tells the preamble, the header and the first row of data apart, by how each row compares with the columns. */
#include <inttypes.h>
#include <string.h>

#include "input/layout.h"
#include "input/number.h"

enum { MAX_HEADER_ROWS = 4, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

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
        /* Over a single column, 1;2 is more likely a damaged row than a name. */
        kind = kind == CELL_DATE && one->top.width == 1 ? CELL_DRESSED : kind;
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
        if (data && !like.words && (full || !like.gaps))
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

/* In a single column, a title over the header looks like a header over a bad cell. A digit tells for the latter. */
static void judge_single_header(reading *input, layout *one) {
    const sample_row *lower = &one->top.rows[one->header];
    if (!adjacent(one, one->header) || lower[-1].comment || !compare(one, one->header - 1).heading)
        return;
    label name = cell_label(lower->cells);
    if (strpbrk(name.text, "0123456789") || strstr(name.text, "\xEF\xBC")) /* or a full-width one */
        one->first = one->header--;
    else
        NOTE(input, "'%.40s' on line %" PRIu64 " was taken as the column's name", name.text, lower->line);
}

/* Rows of group names and of units belong to the header. */
static void take_header(reading *input, layout *one, size_t last) {
    one->header = last;
    one->first = last + 1;
    if (one->top.width == 1)
        judge_single_header(input, one);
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

typedef enum { NO_SERIES, COUNTING, COUNTING_FROM_ONE, YEARS, FRACTIONS } series;

/* What all of a row's numbers are. Columns are often named by years in order, and by pandas 0, 1, 2. */
static series series_of(const sample_row *at) {
    size_t count = 0, counting = 0, from_one = 0, years = 0, fractions = 0, rising = 0, falling = 0;
    double before = 0;
    for (const cell *one = at->cells; one < at->cells + at->used; one++) {
        double value = -1;
        if (one->kind != CELL_NUMBER)
            continue;
        fractions += !number_plain(one->text, one->length, 0, &value);
        counting += value == (double)count;
        from_one += value == (double)count + 1;
        years += value >= FIRST_YEAR && value <= LAST_YEAR;
        rising += count && value > before;
        falling += count && value < before;
        before = value;
        count++;
    }
    if (count < 2)
        return NO_SERIES;
    if (years == count && (rising + 1 == count || falling + 1 == count))
        return YEARS;
    return fractions == count  ? FRACTIONS
           : counting == count ? COUNTING
           : from_one == count ? COUNTING_FROM_ONE
                               : NO_SERIES;
}

/* The first row has numbers, which may yet be the columns' names. */
static bool judge_first_row(reading *input, layout *one, failure *why) {
    if (one->first + 1 >= one->top.count)
        return true;
    const sample_row *at = &one->top.rows[one->first];
    series first = series_of(at), next = series_of(at + 1);
    likeness like = compare(one, one->first);
    bool cornered = kind_at(at, 0) == CELL_EMPTY && kind_at(at + 1, 0) != CELL_EMPTY;
    bool labelled = like.fits && (like.words || like.undated || cornered);
    if (labelled && (first == YEARS || (first == COUNTING && (cornered || at->numbers > 2))))
        take_first_row_as_header(one);
    else if (like.fits && (like.undated || (first == YEARS && next != YEARS) ||
                           (first == COUNTING && at->numbers > 2 && next == FRACTIONS)))
        return FAIL(why, "line %" PRIu64 " may be data, or the names of the columns; give --header yes or --header no",
                    at->line);
    else if (first == COUNTING || (first == COUNTING_FROM_ONE && next == FRACTIONS))
        NOTE(input, "if line %" PRIu64 " numbers the columns, give --header yes", at->line);
    return true;
}

/* Words above a table that has no header yet: one in a comment, R's, or one that the rows do not match. */
static bool judge_line_above(reading *input, layout *one, failure *why) {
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
    if (above->comment)
        return true;
    if (one->top.form.delimiter == ' ' || !adjacent(one, one->first)) {
        NOTE(input, "line %" PRIu64 " was taken as a title, as it has %zu cells and the rows have %zu", above->line,
             above->used, one->top.used);
        return true;
    }
    return FAIL(why,
                "line %" PRIu64 " has %zu cells, but line %" PRIu64 " has %zu; quote the cells that hold a %s, or if "
                "line %" PRIu64 " is a title, give --skip %" PRIu64,
                data->line, data->used, above->line, above->used, delimiter_name(one->top.form.delimiter), above->line,
                above->last_line);
}

bool layout_find_start(reading *input, layout *one, failure *why) {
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
        take_header(input, one, heading);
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
    if (!one->header_rows && one->first && (header == HEADER_DETECTED || top->rows[one->first - 1].comment) &&
        !judge_line_above(input, one, why))
        return false;
    if (header == HEADER_YES && !one->header_rows)
        take_first_row_as_header(one);
    return true;
}
