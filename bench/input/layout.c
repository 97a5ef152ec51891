#include "input/layout.h"

#include <inttypes.h>
#include <stdlib.h>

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

static bool refuse_without_table(const layout *one, failure *why) {
    const sample *top = &one->top;
    if (top->broken)
        return FAIL(why, "%s", top->why_broken.text);
    if (!top->count && one->text.whole)
        return FAIL(why, "the file is empty%s", one->text.lines_above ? " below the lines of --skip" : "");
    failure_set(why, "the file has no row of numbers such as -1234.5, without currency signs or units");
    if (!one->text.whole)
        APPEND(why->text, ", near its top (give --skip for a longer preamble)");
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
    if (!layout_find_start(input, made, why))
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
