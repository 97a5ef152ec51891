#include "input/cell.h"

#include <iconv.h>
#include <string.h>
#include <strings.h>

#include "input/number.h"

bool cell_is(const cell *one, const char *const *words) {
    for (; one->length && *words; words++)
        if ((*one->text | ' ') == (**words | ' ') && strlen(*words) == one->length &&
            strncasecmp(one->text, *words, one->length) == 0)
            return true;
    return false;
}

bool cell_has(const cell *one, char character) {
    return memchr(one->text, character, one->length) != NULL;
}

static bool is_missing(const cell *one) {
    static const char *const words[] = {"na",     "n/a",    "n.a.", "<na>",     "nan",       "-nan",      "+nan",
                                        "nat",    "null",   "none", "missing",  "\\n",       "-",         "--",
                                        "\u2013", "\u2014", "?",    ".",        "..",        "#n/a",      "#nv",
                                        "inf",    "-inf",   "+inf", "infinity", "-infinity", "+infinity", NULL};
    char last = one->text[one->length - 1];
    bool spreadsheet_error = *one->text == '#' && (last == '!' || last == '?') && !cell_has(one, ' ');
    return spreadsheet_error || cell_is(one, words);
}

typedef struct {
    size_t groups, second_group; /* runs of digits, and the length of the second */
    size_t letters, points;
    bool exponent, wide; /* it has an E or a D; it has more than ASCII */
    bool broken;         /* something that no plain number has stands between its digits */
} spelling;

static spelling spelling_of(const cell *one) {
    spelling seen = {0};
    bool in_digits = false, breaking = false;
    for (size_t i = 0; i < one->length; i++) {
        unsigned char at = (unsigned char)one->text[i], lower = at | ' ';
        bool digit = at >= '0' && at <= '9';
        if (digit) {
            seen.groups += !in_digits;
            seen.second_group += seen.groups == 2;
            seen.broken |= breaking;
        } else {
            seen.points += at == '.';
            seen.exponent |= lower == 'e' || lower == 'd';
            seen.wide |= at >= 0x80;
            seen.letters += (lower >= 'a' && lower <= 'z') || at == '/' || at == ':' || at == '_' || at == '#';
            /* In UTF-8, 0xC2 and 0xE2 start currency signs and spaces; the other leading bytes start letters. */
            seen.letters += at >= 0xC3 && at != 0xE2;
            breaking |= seen.groups && at != '.' && at != ',' && at != '\'' && at != ' ';
        }
        in_digits = digit;
    }
    return seen;
}

cell_kind cell_classify(const cell *one, char mark) {
    if (!one->length)
        return CELL_EMPTY;
    spelling seen = spelling_of(one);
    bool dotted_date = seen.points > 1 && seen.second_group <= 2 && !cell_has(one, ',');
    bool may_be_number =
        seen.groups && seen.letters == seen.exponent && !dotted_date && (!seen.broken || seen.exponent || seen.wide);
    double value;
    if (may_be_number && ((mark != ',' && number_written(one->text, one->length, '.', &value)) ||
                          (mark != '.' && number_written(one->text, one->length, ',', &value))))
        return CELL_NUMBER;
    if (seen.groups && !seen.letters && !seen.broken && !dotted_date)
        return CELL_DRESSED;
    if (seen.groups > 1 && *one->text >= '0' && *one->text <= '9')
        return CELL_DATE;
    return is_missing(one) ? CELL_MISSING : CELL_TEXT;
}

char cell_decimal_mark(const cell *one) {
    double value;
    bool point = number_written(one->text, one->length, '.', &value);
    if (point == number_written(one->text, one->length, ',', &value))
        return '\0';
    return point ? '.' : ',';
}

/* False where `text` is not in that encoding. What does not fit is cut off. */
static bool convert(const char *encoding, label text, label *to) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    *to = (label){""};
    char *from = text.text, *at = to->text;
    size_t left = strlen(from), room = sizeof to->text - 1;
    bool whole = iconv(converter, &from, &left, &at, &room) != (size_t)-1;
    iconv_close(converter);
    return whole || room < 4;
}

label cell_label(const cell *one) {
    label raw = {""}, converted;
    bool ascii = true;
    for (size_t i = 0, count = 0; i < one->length && count + 1 < sizeof raw.text; i++) {
        raw.text[count++] = one->text[i];
        ascii &= (unsigned char)one->text[i] < 0x80;
        i += one->quoted && one->text[i] == '"';
    }
    label clean = raw;
    text_clean(clean.text);
    if (ascii || text_equal(clean.text, raw.text) ||
        !(convert("UTF-8", raw, &converted) || convert("WINDOWS-1252", raw, &converted)))
        return clean;
    text_clean(converted.text);
    return converted;
}
