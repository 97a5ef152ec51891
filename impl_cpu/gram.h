/* What tuned gram's scheduler shares with its two ways of computing a tile. */
#pragma once

#include "kernels.h"

/* C[i, j] for i in `left`, j in `right` and i <= j, summed over the `rows` of A. */
typedef struct {
    uint64_t begin, end;
} range;

typedef struct {
    const real *a;
    real *c;
    uint64_t n, k;
    range rows, left, right;
    bool add; /* to what C holds */
} gram_task;

enum {
    PACKED_DEPTH = VECTOR_BYTES == 64 ? 512 : 256, /* most rows of A in a panel */
    PACKED_STRIDE = (PACKED_DEPTH + 1) * LANES,    /* between panels; the spare vector staggers their cache sets */
    PACKED_MULTIPLE = LANES > 4 ? LANES : 4,       /* of a tile's side */
    LINE = 64 / REAL_BYTES,                        /* elements in a cache line */
};

/* The task covers all of C. */
void BUILT(gram_narrow)(const gram_task *task);
/* `panels` has room for the panels of `left` and, where that differs, of `right`. */
void BUILT(gram_packed)(const gram_task *task, real *panels);

/* Columns of A to fetch into the second cache during a block's arithmetic, for the next step along k. */
typedef struct {
    const real *first;
    uint64_t count, stride;
} read_ahead;

/* Takes up to `count` columns off the front of `columns`. */
static inline read_ahead take_ahead(const gram_task *task, range *columns, uint64_t count, uint64_t row) {
    count = row < task->rows.end ? gs_min(count, columns->end - columns->begin) : 0;
    read_ahead ahead = {count ? task->a + columns->begin * task->k + row : task->a, count, task->k};
    columns->begin += count;
    return ahead;
}

static inline void fetch_ahead(read_ahead ahead, uint64_t row) {
    for (uint64_t column = 0; column < ahead.count; column++)
        __builtin_prefetch(ahead.first + column * ahead.stride + row, 0, 2);
}

/* The first `count` elements, then zeros. */
static inline reals load_partial(const real *from, uint64_t count) {
    if (count == LANES)
        return *(const reals *)from;
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    return (reals)_mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif VECTOR_BYTES == 64
    return (reals)_mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#else
    reals vector = {0};
    memcpy(&vector, from, count * sizeof *from);
    return vector;
#endif
}

static inline void store_partial(real *to, reals vector, uint64_t count) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), (__m512d)vector);
#elif VECTOR_BYTES == 64
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), (__m512)vector);
#else
    memcpy(to, &vector, count * sizeof *to);
#endif
}

#if VECTOR_BYTES / REAL_BYTES == 2
#define EVERY_OTHER(i) (i), (i) + 2
#elif VECTOR_BYTES / REAL_BYTES == 4
#define EVERY_OTHER(i) (i), (i) + 2, (i) + 4, (i) + 6
#elif VECTOR_BYTES / REAL_BYTES == 8
#define EVERY_OTHER(i) (i), (i) + 2, (i) + 4, (i) + 6, (i) + 8, (i) + 10, (i) + 12, (i) + 14
#else
#define EVERY_OTHER(i)                                                                                                 \
    (i), (i) + 2, (i) + 4, (i) + 6, (i) + 8, (i) + 10, (i) + 12, (i) + 14, (i) + 16, (i) + 18, (i) + 20, (i) + 22,     \
        (i) + 24, (i) + 26, (i) + 28, (i) + 30
#endif

/* The even (0) or odd (1) lanes of `a`, then those of `b`. */
#ifdef __clang__
#define UNZIP(a, b, parity) __builtin_shufflevector(a, b, EVERY_OTHER(parity))
#else
#define UNZIP(a, b, parity) __builtin_shuffle(a, b, (words){EVERY_OTHER(parity)})
#endif
