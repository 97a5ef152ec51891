#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool text_format(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}

bool text_append(char *text, size_t size, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size - used;
}

/* The length of the well-formed multi-byte character at `at`, or 0. C1 controls count as ill-formed. */
static size_t sequence_length(const unsigned char *at) {
    static const uint32_t smallest[] = {0, 0, 0xA0, 0x800, 0x10000};
    size_t length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    if (at[0] < 0xC2 || at[0] > 0xF4)
        return 0;
    uint32_t code = at[0] & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    return code < smallest[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : length;
}

void text_clean(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at;) {
        size_t length = *at < 0x80 ? 1 : sequence_length(at);
        if (*at < ' ' || *at == 0x7F)
            *at = ' ';
        else if (length == 0)
            *at = '?';
        at += length ? length : 1;
    }
}

bool text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

int text_find(const char *const *names, const char *name) {
    for (int i = 0; name && names[i]; i++)
        if (text_equal(names[i], name))
            return i;
    return -1;
}

bool text_next_item(const char **list, char separator, char *item, size_t size) {
    if (!*list)
        return false;
    const char *end = strchrnul(*list, separator);
    text_format(item, size, "%.*s", (int)(end - *list), *list);
    *list = *end ? end + 1 : NULL;
    return true;
}

bool text_list_has(const char *comma_list, const char *name) {
    char item[256];
    while (text_next_item(&comma_list, ',', item, sizeof item))
        if (text_equal(item, name))
            return true;
    return false;
}

label label_count(uint64_t count) {
    label result = {""};
    if (count >= (1U << 16) && (count & (count - 1)) == 0) {
        FORMAT(result.text, "2^%d", __builtin_ctzll(count));
        return result;
    }
    char digits[24];
    FORMAT(digits, "%" PRIu64, count);
    for (size_t i = 0, length = strlen(digits); i < length; i++)
        APPEND(result.text, "%s%c", i && length > 4 && (length - i) % 3 == 0 ? "," : "", digits[i]);
    return result;
}

/* Three significant digits, and no exponent. */
static label three_digits(double value, const char *gap, const char *prefix, const char *unit) {
    label result;
    double size = fabs(value);
    FORMAT(result.text, "%.*f%s%s%s", size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2, value, gap, prefix, unit);
    return result;
}

label label_bytes(double bytes) {
    static const char *const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    size_t prefix = 0;
    for (; fabs(bytes) >= 1024 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        bytes /= 1024;
    return three_digits(bytes, " ", prefixes[prefix], "B");
}

label label_seconds(double seconds) {
    static const char *const prefixes[] = {"", "m", "u", "n"};
    size_t prefix = 0;
    for (; seconds > 0 && seconds < 0.9995 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        seconds *= 1000;
    return three_digits(seconds, " ", prefixes[prefix], "s");
}

label label_rate(double per_second, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    size_t prefix = 0;
    for (; per_second >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        per_second /= 1000;
    label result = three_digits(per_second, " ", prefixes[prefix], unit);
    APPEND(result.text, "/s");
    return result;
}

label label_ratio(double ratio) {
    return three_digits(ratio, "", "", "x");
}

label label_names(const char *const *names) {
    label result = {""};
    for (size_t i = 0; names[i]; i++)
        APPEND(result.text, "%s%s", i ? ", " : "", names[i]);
    return result;
}
