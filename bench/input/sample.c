#include "input/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "input/bounds.h"

/* A sample has SAMPLE_ROWS rows that are no comments, from at most SAMPLE_BYTES and a few lines more. */
enum { SAMPLE_ROWS = 2000, SAMPLE_BYTES = 1 << 20, EXTRA_LINES = 4, MAX_COMMENTS = 20000 };

bool excerpt_take(stream *from, excerpt *made, failure *why) {
    size_t length = SAMPLE_BYTES, line_start = length;
    for (int lines = 0; lines < EXTRA_LINES && length <= 2 * (size_t)INPUT_MAX_LINE_BYTES; length++) {
        if (length + 1 >= stream_held(from) && !stream_fill(from, length + 2, why))
            return false;
        if (length >= stream_held(from) || !from->at[length])
            break;
        if (from->at[length] == '\n' || (from->at[length] == '\r' && from->at[length + 1] != '\n')) {
            lines++;
            line_start = length + 1;
        }
        if (length > line_start + INPUT_MAX_LINE_BYTES)
            return FAIL(why, "a line is longer than the limit of %d MiB", INPUT_MAX_LINE_BYTES >> 20);
    }
    made->whole = length >= stream_held(from) && from->ended;
    made->length = length < stream_held(from) ? length : stream_held(from);
    made->text = malloc(made->length + 1);
    if (!made->text)
        return FAIL(why, "out of memory");
    memcpy(made->text, from->at, made->length);
    made->text[made->length] = '\n';
    return true;
}

static bool keep(sample *to, const row *cut, size_t offset, size_t *cell_count, char mark, failure *why) {
    sample_row *rows = list_grow(to->rows, to->count, sizeof *rows);
    if (!rows)
        return FAIL(why, "out of memory");
    to->rows = rows;
    sample_row *kept = &rows[to->count++];
    *kept = (sample_row){NULL, cut->count, cut->used, 0, cut->comment, cut->line, cut->lines_read, offset};
    for (size_t i = 0; i < cut->count; i++) {
        cell *cells = list_grow(to->cells, *cell_count, sizeof *cells);
        if (!cells)
            return FAIL(why, "out of memory");
        to->cells = cells;
        cell *added = &cells[(*cell_count)++];
        *added = cut->cells[i];
        added->kind = (uint8_t)cell_classify(added, mark);
        kept->numbers += added->kind == CELL_NUMBER && !cut->comment;
    }
    return true;
}

bool sample_fits(const sample *top, const sample_row *one) {
    return one->used <= top->width && one->count >= top->used;
}

static void find_width(sample *one) {
    size_t narrowest = one->form.delimiter == NO_DELIMITER ? 1 : 2;
    for (size_t i = 0; i < one->count; i++) {
        const sample_row *first = &one->rows[i];
        one->numbered_rows += first->numbers > 0;
        if (!first->numbers || first->count == one->width || first->count < narrowest)
            continue;
        size_t alike = 0;
        for (size_t j = i; j < one->count; j++)
            alike += one->rows[j].numbers && one->rows[j].count == first->count;
        /* Of two as common, the lower is the table and the upper its preamble. */
        if (alike >= one->table_rows) {
            one->table_rows = alike;
            one->width = first->count;
        }
    }
}

static bool space_before(const cell *one) {
    return one->text[-1 - one->quoted] == ' ';
}

static void describe(sample *one) {
    find_width(one);
    size_t first = one->count;
    one->all_numbers = true;
    for (size_t i = one->count; i--;) {
        const sample_row *at = &one->rows[i];
        if (!at->numbers || at->count != one->width)
            continue;
        first = i;
        one->used = at->used > one->used ? at->used : one->used;
        one->all_numbers &= at->numbers == at->used;
    }
    size_t top = first;
    while (top && first < one->count && (one->rows[top - 1].comment || one->rows[top - 1].numbers))
        top--;
    if (!top || first == one->count)
        return;
    const sample_row *above = &one->rows[top - 1];
    bool cuts_quotes = false;
    for (size_t i = 0; i < above->used; i++)
        cuts_quotes |= !above->cells[i].quoted && cell_has(&above->cells[i], '"');
    if (above->used < 2 || !sample_fits(one, above) || cuts_quotes)
        return;
    one->prose =
        one->form.delimiter == ',' && space_before(&above->cells[1]) && !space_before(&one->rows[first].cells[1]);
    one->headed = !one->prose || above->last_line + 1 == one->rows[top].line;
}

bool sample_cut(const excerpt *from, dialect form, char mark, sample *made, failure *why) {
    *made = (sample){.form = form};
    row cut = {.lines_read = from->lines_above};
    size_t cell_count = 0, comments = 0;
    bool kept = true;
    const char *at = from->text, *end = at + from->length;
    while (kept && at < end && made->count - comments < SAMPLE_ROWS && comments < MAX_COMMENTS) {
        size_t offset = (size_t)(at - from->text);
        row_status status = row_cut(&cut, &at, end, from->whole, form, &made->why_broken);
        made->broken = status == ROW_BAD;
        if (status != ROW_CUT)
            break;
        if (!row_is_empty(cut.cells, cut.count, cut.used)) {
            comments += cut.comment;
            kept = keep(made, &cut, offset, &cell_count, mark, why);
        }
    }
    free(cut.cells);
    if (!kept)
        return false;
    for (size_t i = 0, first = 0; i < made->count; first += made->rows[i++].count)
        made->rows[i].cells = made->cells + first;
    describe(made);
    return true;
}

void sample_free(sample *one) {
    free(one->rows);
    free(one->cells);
    *one = (sample){0};
}
