/* cmocka, and what the tests share. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/random.h"
#include "base/text.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(found, expected, tolerance)                                                                        \
    do {                                                                                                               \
        if (!(fabs((found) - (expected)) <= (tolerance)))                                                              \
            fail_msg("%.17g is not within %g of %.17g", (double)(found), (double)(tolerance), (double)(expected));     \
    } while (0)

#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        if (!strstr(text, part))                                                                                       \
            fail_msg("'%s' does not contain '%s'", text, part);                                                        \
    } while (0)

/* The next of a seeded series, in [0, bound). */
static inline uint64_t draw(uint64_t *seed, uint64_t bound) {
    return gs_random_below(gs_random((*seed)++, 0), bound);
}
