/* Growth and order for arrays kept as a pointer and a count. */
#pragma once

#include <stdlib.h>

/* -1, 0 or 1, as qsort wants it. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns `items` with room for one more than `count`, or NULL with `items` untouched. Capacity is the next power of
 * two, so it need not be stored. */
static inline void *list_grow(void *items, size_t count, size_t item_bytes) {
    if (items && (count & (count - 1)) != 0)
        return items;
    return reallocarray(items, count ? 2 * count : 1, item_bytes);
}
