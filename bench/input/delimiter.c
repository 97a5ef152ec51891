/* The delimiter is the first, in an order from the rarest in text to the commonest, that cuts most rows with a number
 * into the same count of cells. */
#include <inttypes.h>
#include <string.h>

#include "input/sample.h"

enum { TAB, SEMICOLON, PIPE, COMMA, SPACE, NONE, CANDIDATES };
static const char candidates[CANDIDATES] = {'\t', ';', '|', ',', ' ', NO_DELIMITER};

/* Whether cutting at spaces leaves other delimiters within words, as in "31 Jan 2024,Ann". */
static bool leaves_delimiters(const sample *spaced) {
    size_t rows = 0;
    for (const sample_row *one = spaced->rows; one < spaced->rows + spaced->count; one++) {
        bool left = false;
        for (const cell *at = one->cells; one->numbers && at < one->cells + one->used; at++)
            left |= at->kind != CELL_NUMBER && !at->quoted && (cell_has(at, ',') || cell_has(at, ';'));
        rows += left;
    }
    return 2 * rows > spaced->numbered_rows;
}

/* Lines such as 18,63 or 1 234 are one number or two. `*chosen` is kept where the lines are not all like that. */
static bool one_column_or_more(reading *input, const sample *all, size_t *chosen, failure *why) {
    const sample *whole = &all[NONE];
    const sample_row *example = NULL, *above = NULL;
    size_t other = SPACE, numbers = 0;
    bool telling = false; /* nobody writes a column's number as 05, or with a space within it and no quotes */
    for (const sample_row *one = whole->rows; one < whole->rows + whole->count; one++) {
        const cell *line = one->cells;
        above = !numbers && !one->numbers && !one->comment ? one : above;
        numbers += one->numbers;
        bool comma = cell_has(line, ','), space = cell_has(line, ' ');
        if (!one->numbers || line->quoted || !(comma || space))
            continue;
        example = example ? example : one;
        other = comma ? COMMA : other;
        telling |= comma && space;
        for (size_t i = 0; i + 2 < line->length; i++)
            telling |= strchr(", ", line->text[i]) && line->text[i + 1] == '0' && line->text[i + 2] >= '0';
    }
    const sample *cut = &all[other];
    if (!example || numbers < cut->numbered_rows)
        return true;
    bool uneven = cut->table_rows < numbers;
    if (cut->headed && !cut->prose) {
        *chosen = other;
    } else if ((input->how.decimal == ',' && other == COMMA) || (above && uneven && !cut->headed)) {
        *chosen = NONE;
    } else if ((above && !cut->headed) || uneven || telling) {
        return FAIL(why,
                    "line %" PRIu64 ": '%.40s' may be one number or %s; give --delimiter none%s for one column, or "
                    "--delimiter %s",
                    example->line, cell_label(example->cells).text, cut->width == 2 ? "two" : "several",
                    other == COMMA ? " (or --decimal comma)" : "", delimiter_name(candidates[other]));
    } else {
        NOTE(input, "if '%.40s' is one number, give --delimiter none", cell_label(example->cells).text);
    }
    return true;
}

static bool choose(reading *input, const sample *all, size_t *chosen, failure *why) {
    size_t rows[CANDIDATES], most = 0;
    for (size_t i = 0; i < CANDIDATES; i++) {
        rows[i] = i == SPACE && all[i].count && leaves_delimiters(&all[i]) ? 0 : all[i].table_rows;
        most = rows[i] > most ? rows[i] : most;
    }
    for (*chosen = 0; *chosen < NONE && 2 * rows[*chosen] <= most;)
        ++*chosen;
    /* A later one may do better: with 1,5 2,5, or with tabs among spaces or after commas. */
    for (size_t i = *chosen + 1; i < NONE && !all[*chosen].all_numbers && !all[*chosen].headed; i++)
        if (rows[i] >= rows[*chosen] && (all[i].all_numbers || (*chosen == COMMA && all[i].headed)))
            *chosen = i;
    /* A title such as "Prices 2024" over a short column. */
    if (*chosen == SPACE && !all[SPACE].headed && !all[SPACE].all_numbers && rows[NONE] >= rows[SPACE])
        *chosen = NONE;
    if (*chosen >= COMMA && all[NONE].count && !one_column_or_more(input, all, chosen, why))
        return false;
    for (size_t i = *chosen + 1; i < NONE && !all[*chosen].headed; i++) {
        /* "Item 1,5" has two readings. Any other rival needs a header on its side. */
        bool rival = i == SPACE ? *chosen == COMMA && !all[COMMA].all_numbers : all[i].headed;
        if (rival && rows[i] >= rows[*chosen])
            return FAIL(why, "its cells may be parted by %ss or by %ss; give --delimiter",
                        delimiter_name(candidates[*chosen]), delimiter_name(candidates[i]));
    }
    return true;
}

/* Excel's first line, sep=; */
static char declared_delimiter(const excerpt *from) {
    const char *text = from->text;
    bool declared = from->length > 5 && memcmp(text, "sep=", 4) == 0 && (text[5] == '\n' || text[5] == '\r');
    if (!declared || !memchr(candidates, text[4], NONE))
        return '\0';
    return text[4];
}

static bool find(reading *input, const excerpt *from, bool comments, sample *made, failure *why) {
    char given = input->how.delimiter;
    if (!given)
        given = declared_delimiter(from);
    sample all[CANDIDATES] = {0};
    bool found = true;
    for (size_t i = 0; found && i < CANDIDATES; i++)
        if (i == NONE || (given ? candidates[i] == given : memchr(from->text, candidates[i], from->length) != NULL))
            found = sample_cut(from, (dialect){candidates[i], comments}, input->how.decimal, &all[i], why);
    size_t chosen = NONE;
    if (given)
        for (size_t i = 0; i < NONE; i++)
            chosen = candidates[i] == given && all[i].table_rows ? i : chosen;
    found = found && (given || choose(input, all, &chosen, why));
    /* A row that cannot be cut explains more than that no table was found. */
    for (size_t i = 0; found && !all[chosen].table_rows && i < NONE; i++)
        chosen = all[i].broken ? i : chosen;
    *made = all[chosen];
    for (size_t i = 0; i < CANDIDATES; i++)
        if (i != chosen)
            sample_free(&all[i]);
    return found;
}

bool delimiter_find(reading *input, const excerpt *from, sample *made, failure *why) {
    if (!find(input, from, true, made, why))
        return false;
    if (made->table_rows || !made->count || !made->rows[made->count - 1].comment)
        return true;
    /* Where every row starts like a comment, as #ff0000 does, none is one. */
    sample bare = {0};
    bool found = find(input, from, false, &bare, why);
    bool better = found && bare.table_rows && bare.form.delimiter != ' ' && bare.headed;
    sample_free(better ? made : &bare);
    if (better)
        *made = bare;
    return found;
}
