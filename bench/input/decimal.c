#include "input/decimal.h"

#include <inttypes.h>
#include <math.h>

#include "input/number.h"

static void look_at_column(const layout *form, size_t column, decimal_state *state) {
    const sample *top = &form->top;
    bool pointed = false, whole = false;
    for (size_t i = form->first; i < top->count && !state->mark; i++) {
        const sample_row *at = &top->rows[i];
        if (at->comment || column >= at->count || at->cells[column].kind != CELL_NUMBER || !sample_fits(top, at))
            continue;
        bool point = cell_has(&at->cells[column], '.');
        *(point ? &pointed : &whole) = true;
        if (point || cell_has(&at->cells[column], ','))
            state->mark = cell_decimal_mark(&at->cells[column]);
        state->line = at->line;
    }
    /* 1.234 over 987 is how a spreadsheet shows counts; a program that prints three decimals writes 987.000. */
    state->wary |= pointed && whole && top->form.delimiter == '\t';
}

decimal_state decimal_find(const reading *input, const layout *form, const column_list *chosen) {
    decimal_state state = {.mark = input->how.decimal, .wary = form->top.form.delimiter == ';'};
    for (size_t i = 0; i < chosen->count && !state.mark; i++)
        look_at_column(form, chosen->positions[i], &state);
    for (size_t i = 0; input->how.columns && i < form->top.width && !state.mark; i++)
        if (form->kinds[i] == COLUMN_NUMBER)
            look_at_column(form, i, &state);
    return state;
}

static bool settle(decimal_state *state, reading *input, const cell *one, uint64_t line, char delimiter, failure *why) {
    double with_point = 0, with_comma = 0;
    state->line = line;
    state->mark = cell_decimal_mark(one);
    if (state->mark || !number_written(one->text, one->length, '.', &with_point) ||
        !number_written(one->text, one->length, ',', &with_comma) || with_point == with_comma)
        return true;
    if (state->wary || cell_has(one, ','))
        return FAIL(why, "'%.40s' is %.17g with --decimal %s and a thousand times less with --decimal %s; give one",
                    cell_label(one).text, cell_has(one, ',') ? with_point : with_comma,
                    cell_has(one, ',') ? "point" : "comma", cell_has(one, ',') ? "comma" : "point");
    state->mark = '.';
    if (delimiter != ',' || one->quoted)
        NOTE(input, "if the point in '%.40s' marks thousands, give --decimal comma", cell_label(one).text);
    return true;
}

bool decimal_read(decimal_state *state, reading *input, const cell *one, uint64_t line, char delimiter, double *value,
                  failure *why) {
    if (!state->mark && !settle(state, input, one, line, delimiter, why))
        return false;
    bool comma = state->mark == ',';
    if (number_written(one->text, one->length, comma ? ',' : '.', value)) {
        state->thousands |= cell_has(one, comma ? '.' : ',') || cell_has(one, ' ');
        return true;
    }
    *value = NAN;
    if (!cell_decimal_mark(one))
        return true;
    /* Not even --missing drop passes over this: it would keep just the rows whose numbers are whole. */
    if (!state->line)
        return FAIL(why, "'%.40s' does not go with --decimal %s", cell_label(one).text, comma ? "comma" : "point");
    return FAIL(why,
                "'%.40s' has a decimal %s, but line %" PRIu64
                " was read with a decimal %s; correct one, or give --decimal",
                cell_label(one).text, comma ? "point" : "comma", state->line, comma ? "comma" : "point");
}
