#include "options/axis.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/list.h"
#include "base/text.h"

static const char digits[] = "0123456789";

/* Reads an unsigned decimal number, with a fraction and an exponent if it has them. A long double holds every 64-bit
 * integer exactly. */
static bool read_decimal(const char **at, long double *value) {
    const char *end = *at + strspn(*at, digits);
    if (*end == '.' && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, digits);
    if (end != *at && (*end == 'e' || *end == 'E')) {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        end = isdigit((unsigned char)*exponent) ? exponent + strspn(exponent, digits) : end;
    }
    char number[64];
    if (end == *at || !FORMAT(number, "%.*s", (int)(end - *at), *at))
        return false;
    *value = strtold(number, NULL);
    *at = end;
    return true;
}

static bool read_power(const char **at, long double *value) {
    long double exponent = 1;
    if (!read_decimal(at, value) || (**at == '^' && (++*at, !read_decimal(at, &exponent))))
        return false;
    *value = powl(*value, exponent);
    return true;
}

static bool read_size(const char *at, long double *value) {
    if (!read_power(&at, value))
        return false;
    long double other = 0;
    while (*at == 'x' || *at == 'X') {
        at++;
        if (!read_power(&at, &other))
            return false;
        *value *= other;
    }
    char sign = *at++;
    if (sign != '+' && sign != '-')
        return sign == '\0';
    if (!read_decimal(&at, &other))
        return false;
    *value += sign == '+' ? other : -other;
    return *at == '\0';
}

bool parse_count(const char *text, uint64_t *count, failure *why) {
    long double value = 0;
    if (!read_size(text, &value))
        return FAIL(why, "'%s' is not a size; write it as 1000, 1e6, 2^24 or 700x700x690", text);
    if (!(value <= (long double)INT64_MAX))
        return FAIL(why, "'%s' overflows: a size is at most 2^63 - 1", text);
    if (value < 1 || value != floorl(value))
        return FAIL(why, "'%s' is not a whole number of at least 1", text);
    *count = (uint64_t)value;
    return true;
}

bool parse_bytes(const char *text, uint64_t *bytes, failure *why) {
    static const char prefixes[] = "KMGT";
    const char *at = text;
    long double value = 0;
    bool read = read_decimal(&at, &value);
    const char *prefix = *at ? strchr(prefixes, toupper((unsigned char)*at)) : NULL;
    if (prefix) {
        value = ldexpl(value, 10 * (int)(prefix - prefixes + 1));
        at += 1 + (strcasecmp(at + 1, "iB") == 0);
    }
    if (!read || (*at && strcasecmp(at, "B") != 0) || value < 1 || value > (long double)INT64_MAX)
        return FAIL(why, "'%s' is not an amount of memory; write it as 512M or 4G", text);
    *bytes = (uint64_t)value;
    return true;
}

bool parse_threshold(const char *text, double *share, failure *why) {
    char *end = NULL;
    *share = strtod(text, &end) / 100;
    return (end != text && (!*end || text_equal(end, "%")) && *share >= 0 && isfinite(*share)) ||
           FAIL(why, "--threshold: '%s' is no percentage; give one such as 5 or 2.5%%", text);
}

bool parse_seconds(const char *text, double *seconds, failure *why) {
    const char *at = text;
    long double value = 0;
    if (!read_decimal(&at, &value) || *at || value > 1e9)
        return FAIL(why, "'%s' is not a number of seconds; write it as 2 or 0.05", text);
    *seconds = (double)value;
    return true;
}

static bool parse_value(const axis *which, const char *text, uint64_t *value, failure *why) {
    if (which->kind == AXIS_COUNT)
        return parse_count(text, value, why);
    if (which->kind == AXIS_CHOICE) {
        int choice = text_find(which->choices, text);
        *value = (uint64_t)choice;
        return choice >= 0 || FAIL(why, "'%s' is not one of %s", text, label_names(which->choices).text);
    }
    const char *at = text;
    long double share = 0;
    if (!read_decimal(&at, &share) || *at || share > 1)
        return FAIL(why, "'%s' is not a share from 0 to 1", text);
    *value = (uint64_t)llroundl(share * (long double)SHARE_WHOLE);
    return true;
}

static bool add_value(axis_values *list, uint64_t value, failure *why) {
    if (list->count == MAX_AXIS_VALUES)
        return FAIL(why, "that is more than %d values", MAX_AXIS_VALUES);
    uint64_t *values = list_grow(list->values, list->count, sizeof *values);
    if (!values)
        return FAIL(why, "out of memory");
    list->values = values;
    values[list->count++] = value;
    return true;
}

/* Reads LOW:HIGH, and leaves `*rest` at what follows a second colon, or NULL. */
static bool read_bounds(const axis *which, const char **rest, uint64_t *low, uint64_t *high, failure *why) {
    char low_text[128], high_text[128];
    if (which->kind == AXIS_CHOICE)
        return FAIL(why, "it has no range; its values are %s", label_names(which->choices).text);
    if (!text_next_item(rest, ':', low_text, sizeof low_text) ||
        !text_next_item(rest, ':', high_text, sizeof high_text))
        return FAIL(why, "expected a range, LOW:HIGH");
    return parse_value(which, low_text, low, why) && parse_value(which, high_text, high, why) &&
           (*low <= *high || FAIL(why, "the range runs backwards, from %s to %s", low_text, high_text));
}

bool axis_parse_bounds(const axis *which, const char *text, uint64_t *low, uint64_t *high, failure *why) {
    return read_bounds(which, &text, low, high, why) && (!text || FAIL(why, "expected LOW:HIGH, without a step"));
}

static bool add_range(const axis *which, const char *text, axis_values *list, failure *why) {
    uint64_t low = 0, high = 0, step = 0;
    const char *rest = text;
    if (!read_bounds(which, &rest, &low, &high, why))
        return false;
    if (!rest)
        return FAIL(why, "the range '%s' needs a step, as in %s:1000 or %s:x2", text, text, text);
    bool geometric = rest[0] == 'x';
    if (!(geometric ? parse_count(rest + 1, &step, why) : parse_value(which, rest, &step, why)))
        return false;
    if (geometric ? step == 1 || low == 0 : step == 0)
        return FAIL(why, "the range '%s' never advances", text);
    for (uint64_t value = low; value <= high; value = geometric ? size_product(value, step) : value + step)
        if (!add_value(list, value, why))
            return false;
    return true;
}

static bool has_thousands_marks(const char *text) {
    size_t leading = strspn(text, digits);
    const char *at = text + leading;
    while (*at == ',' && strspn(at + 1, digits) == 3)
        at += 4;
    return leading >= 1 && leading <= 3 && at > text + leading && !*at;
}

bool axis_parse(const axis *which, const char *text, axis_values *list, failure *why) {
    *list = (axis_values){.looks_grouped = which->kind == AXIS_COUNT && has_thousands_marks(text)};
    if (list->looks_grouped && strstr(text, ",0")) {
        failure_set(why, "a comma separates values; write '%s' as ", text);
        for (const char *at = text; *at; at++)
            APPEND(why->text, "%.*s", *at != ',', at);
        return false;
    }
    char item[256];
    while (text_next_item(&text, ',', item, sizeof item)) {
        uint64_t value = 0;
        if (strlen(item) >= 128)
            return FAIL(why, "a value is too long");
        if (which->kind == AXIS_COUNT && item[0] == '0' && isdigit((unsigned char)item[1]))
            return FAIL(why, "'%s' starts with a zero; a comma separates values, so write 150,000 as 150000", item);
        if (!(strchr(item, ':') ? add_range(which, item, list, why)
                                : parse_value(which, item, &value, why) && add_value(list, value, why)))
            return false;
    }
    return true;
}
