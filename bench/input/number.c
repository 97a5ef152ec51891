#include "input/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    WORD_DIGITS = 19,      /* always fit 64 bits */
    WORD_POWER = 27,       /* 5^27 < 2^63 */
    EXACT_POWER = 22,      /* 10^22 is a double */
    DECIDING_DIGITS = 800, /* no point halfway between two doubles has more */
    MAX_WRITTEN = 400,
};

// clang-format off
static const uint64_t fives[WORD_POWER + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625, 1220703125, 6103515625,
    30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125, 95367431640625, 476837158203125,
    2384185791015625, 11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
    7450580596923828125};
// clang-format on

static bool is_digit(char one) {
    return one >= '0' && one <= '9';
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* digits x 10^power = digits x 5^power x 2^power, with one rounding. */
static double scaled(uint64_t digits, int power) {
    uint64_t five = fives[abs(power)];
    if (!digits || !power)
        return (double)digits;
    if (power > 0)
        return (double)((unsigned __int128)digits * five) * power_of_two(power);
    if (digits >> 53 == 0 && power >= -EXACT_POWER)
        return (double)(int64_t)digits / (double)(int64_t)five * power_of_two(power);
    /* A quotient of 62 or 63 bits, whose last also tells of a remainder, rounds as the exact one does. */
    int up = __builtin_clzll(digits), down = __builtin_clzll(five);
    unsigned __int128 dividend = (unsigned __int128)(digits << up) << 62;
    uint64_t divisor = five << down, quotient = (uint64_t)(dividend / divisor);
    quotient |= (unsigned __int128)quotient * divisor != dividend;
    return (double)(int64_t)quotient * power_of_two(power + down - up - 62);
}

/* strtod sees digits and an exponent alone, which no locale changes. */
static double by_library(const char *at, const char *end, int64_t power) {
    char text[DECIDING_DIGITS + 32];
    size_t count = 0;
    bool more = false;
    for (; at < end; at++) {
        if (!is_digit(*at) || (!count && *at == '0'))
            continue;
        if (count < DECIDING_DIGITS) {
            text[count++] = *at;
        } else {
            more |= *at != '0';
            power++;
        }
    }
    if (more || !count) {
        text[count++] = more ? '1' : '0';
        power--;
    }
    text[count++] = 'e';
    text[count++] = power < 0 ? '-' : '+';
    for (int64_t size = llabs(power) < 9999 ? llabs(power) : 9999, place = 1000; place; place /= 10)
        text[count++] = (char)('0' + size / place % 10);
    text[count] = '\0';
    return strtod(text, NULL);
}

static const char *take_digits(const char *at, const char *end, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; at < end && is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

/* `at` is at an E or a D. Returns where the exponent ends, or NULL. */
static const char *take_exponent(const char *at, const char *end, int64_t *power) {
    bool sign = end - at > 1 && (at[1] == '-' || at[1] == '+'), negative = sign && at[1] == '-';
    if ((*at | ' ') == 'd' && !sign)
        return NULL;
    const char *first = at + 1 + sign;
    int64_t size = 0;
    for (at = first; at < end && is_digit(*at); at++)
        size = size < INT32_MAX ? size * 10 + (*at - '0') : size;
    *power += negative ? -size : size;
    return at > first ? at : NULL;
}

static bool fits_word(const char *at, const char *end, ptrdiff_t digit_count) {
    for (; digit_count > WORD_DIGITS && at < end && (*at < '1' || *at > '9'); at++)
        digit_count -= *at == '0';
    return digit_count <= WORD_DIGITS;
}

/* Returns where the number ends, or NULL. */
__attribute__((always_inline)) static inline const char *take_number(const char *text, const char *end, char mark,
                                                                     double *value) {
    if (text == end)
        return NULL;
    const char *first = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    int64_t power = 0;
    const char *at = take_digits(first, end, &digits);
    ptrdiff_t digit_count = at - first;
    if (at < end && *at == mark && mark) {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &digits);
        power = fraction - at;
        digit_count -= power;
        if (!power && mark == ',') /* 5. is a number, and 5, is part of a list */
            return NULL;
    }
    const char *after = at < end && ((*at | ' ') == 'e' || (*at | ' ') == 'd') ? take_exponent(at, end, &power) : at;
    if (!digit_count || !after)
        return NULL;
    double size = !power && digit_count < WORD_DIGITS                               ? (double)(int64_t)digits
                  : llabs(power) <= WORD_POWER && fits_word(first, at, digit_count) ? scaled(digits, (int)power)
                                                                                    : by_library(first, at, power);
    /* A product, since a branch on the sign of random data is mispredicted half the time. */
    *value = size * (double)(1 - 2 * (*text == '-'));
    return after;
}

bool number_plain(const char *text, size_t length, char mark, double *value) {
    double found = 0;
    if (!length || take_number(text, text + length, mark, &found) != text + length)
        return false;
    *value = found;
    return true;
}

const char *number_row(const char *at, const char *end, char delimiter, char mark, double *values, size_t count) {
    for (size_t i = 0;; at++) {
        at = take_number(at, end, mark, &values[i]);
        if (!at || at == end || isinf(values[i]))
            return NULL;
        if (++i == count)
            break;
        if (*at != delimiter)
            return NULL;
    }
    at += *at == '\r';
    return at < end && *at == '\n' ? at + 1 : NULL;
}

/* The length of the first of `marks` that stands at `at`, or 0. */
static size_t mark_at(const char *at, const char *end, const char *const *marks) {
    for (; at < end && *marks; marks++)
        if (*at == **marks && (size_t)(end - at) >= strlen(*marks) && memcmp(at, *marks, strlen(*marks)) == 0)
            return strlen(*marks);
    return 0;
}

bool number_written(const char *text, size_t length, char mark, double *value) {
    /* In UTF-8, then in Windows-1252: minus and en dash; apostrophes, and no-break, narrow and thin spaces. */
    static const char *const minuses[] = {"-", "\u2212", "\u2013", "\x96", NULL};
    const char *const parts[] = {
        mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009", "\x92", "\xA0", NULL};
    if (number_plain(text, length, mark, value))
        return true;
    if (!length || length > MAX_WRITTEN)
        return false;
    char plain[MAX_WRITTEN + 1];
    const char *end = text + length, *part = NULL;
    size_t minus = mark_at(text, end, minuses), count = 0, group = 0;
    const char *at = text + (minus ? minus : *text == '+');
    plain[count++] = minus ? '-' : '+';
    for (size_t size; at < end; at += size) {
        size = 1;
        if (is_digit(*at)) {
            plain[count++] = *at;
            group++;
            continue;
        }
        if (!(size = mark_at(at, end, parts)))
            break;
        /* Groups of three, or in India of two before the last, all parted alike. */
        bool fitting = part ? (group == 3 || (group == 2 && *at == ',')) && memcmp(part, at, size) == 0
                            : group >= 1 && group <= 3 && plain[1] != '0';
        if (!fitting)
            return false;
        part = at;
        group = 0;
    }
    if (part && group != 3)
        return false;
    memcpy(plain + count, at, (size_t)(end - at));
    return number_plain(plain, count + (size_t)(end - at), mark, value);
}
