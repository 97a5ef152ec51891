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

cell_kind cell_classify(const cell *one, char mark) {
    if (!one->length)
        return CELL_EMPTY;
    size_t groups = 0, points = 0, letters = 0, breaks = 0, second_group = 0;
    bool in_digits = false, broken = false;
    for (size_t i = 0; i < one->length; i++) {
        char at = one->text[i];
        bool digit = at >= '0' && at <= '9';
        groups += digit && !in_digits;
        breaks += digit && broken;
        second_group += digit && groups == 2;
        points += at == '.';
        letters += ((at | ' ') >= 'a' && (at | ' ') <= 'z') || at == '/' || at == ':' || at == '_' || at == '#';
        /* Bytes from 0xC3 to 0xE1 and from 0xE3 start the letters of other scripts, and not currency signs. */
        letters += (unsigned char)at >= 0xC3 && (unsigned char)at != 0xE2;
        broken = groups && !digit && (broken || (at != '.' && at != ',' && at != '\'' && at != ' '));
        in_digits = digit;
    }
    if (!groups)
        return is_missing(one) ? CELL_MISSING : CELL_TEXT;
    double value;
    if (letters <= 1 && ((mark != ',' && number_written(one->text, one->length, '.', &value)) ||
                         (mark != '.' && number_written(one->text, one->length, ',', &value))))
        return CELL_NUMBER;
    if (!letters && !breaks && !(points > 1 && second_group <= 2))
        return CELL_DRESSED;
    if (groups > 1 && *one->text >= '0' && *one->text <= '9')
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
