/* tuned gram for many columns. A is transposed into panels one vector wide, which serve as both factors of outer
 * products in registers. The next rows of A are fetched during the arithmetic. The limit is the FMA rate. */
#include "gram.h"

enum {
    HEIGHT = VECTOR_BYTES > 16 ? 3 : 2,                           /* vectors down the block of C in registers */
    BREADTH = VECTOR_BYTES == 64 ? 8 : 4,                         /* its columns */
    BAND_VECTORS = (VECTOR_BYTES == 64 ? 15 : 24) * PACKED_DEPTH, /* of panels that stay in the second cache */
    MOST_BAND_PANELS = 24,
    SMALL_C = 512,       /* columns up to which C stays in a cache, so that a pass over it costs little */
    SHALLOW_DEPTH = 256, /* for those: less of A is read before any is fetched ahead */
    /* At AVX-512's rate the processor's own prefetcher is late for the panels; narrower vectors gain nothing. */
    FETCH_PANELS = VECTOR_BYTES == 64,
    LEFT_AHEAD = 4 * LINE, /* elements, in a panel */
    RIGHT_AHEAD = 16 * LINE,
};

static inline void transpose(reals square[LANES]) {
#pragma GCC unroll 4
    for (size_t lanes = LANES; lanes > 1; lanes /= 2) {
        reals unzipped[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            unzipped[i] = UNZIP(square[2 * i], square[2 * i + 1], 0);
            unzipped[LANES / 2 + i] = UNZIP(square[2 * i], square[2 * i + 1], 1);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < LANES; i++)
            square[i] = unzipped[i];
    }
}

/* panels[panel][row][column in the panel]. Columns past the range repeat its last, and their outputs are not stored. */
static void pack(const gram_task *task, range columns, uint64_t begin, uint64_t rows, real *panels) {
    uint64_t k = task->k, padded = gs_divide_up(columns.end, PACKED_MULTIPLE) * PACKED_MULTIPLE;
    for (uint64_t column = columns.begin; column < padded; column += LANES, panels += PACKED_STRIDE)
        for (uint64_t row = 0; row < rows; row += LANES) {
            reals square[LANES];
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++) {
                const real *from = task->a + gs_min(column + i, columns.end - 1) * k + begin + row;
                square[i] = load_partial(from, gs_min(LANES, rows - row));
            }
            transpose(square);
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                ((reals *)panels)[row + i] = square[i];
        }
}

static inline reals load_if(bool wanted, const real *from, uint64_t count) {
    if (!wanted)
        return (reals){0};
    return load_partial(from, count);
}

typedef struct {
    const real *left, *right; /* in the panels */
    uint64_t rows;            /* of A */
    uint64_t i, j;            /* the first output */
    bool add;
    read_ahead ahead;
    const real *next_right; /* the part of the next right panel to fetch: twice `rows` elements */
} block;

__attribute__((always_inline)) static inline void fetch_panels(const real *left, const real *right, size_t height) {
#pragma GCC unroll 3
    for (size_t i = 0; i < height; i++)
        __builtin_prefetch(left + i * PACKED_STRIDE + LEFT_AHEAD);
    __builtin_prefetch(right + RIGHT_AHEAD);
}

__attribute__((always_inline)) static inline void add_row(reals sums[BREADTH][HEIGHT], const real *left,
                                                          const real *right, size_t height) {
    if (FETCH_PANELS)
        fetch_panels(left, right, height);
#pragma GCC unroll 8
    for (size_t j = 0; j < BREADTH; j++)
#pragma GCC unroll 3
        for (size_t i = 0; i < height; i++)
            sums[j][i] += *(const reals *)(left + i * PACKED_STRIDE) * right[j / LANES * PACKED_STRIDE + j % LANES];
}

__attribute__((always_inline)) static inline void multiply_vectors(const gram_task *task, const block *at,
                                                                   size_t height) {
    const real *left = at->left, *right = at->right;
    uint64_t n = task->n, rows = at->rows, columns = gs_min(BREADTH, n - at->j);
    real *c = task->c + at->j * n + at->i;
    reals sums[BREADTH][HEIGHT] = {{{0}}};
    for (uint64_t line = 0; line < rows; line += LINE) {
        fetch_ahead(at->ahead, line);
        if (FETCH_PANELS)
            fetch_ahead((read_ahead){at->next_right, 2, LINE}, 2 * line);
        for (size_t i = 0; line / LINE < columns && i <= height; i++)
            __builtin_prefetch(c + line / LINE * n + i * LANES - (i == height), 1);
        for (uint64_t row = line, end = gs_min(line + LINE, rows); row < end; row++)
            add_row(sums, left + row * LANES, right + row * LANES, height);
    }
    bool add = at->add, whole = columns == BREADTH && at->i + height * LANES <= at->j + 1;
    uint64_t above = at->j + 1 - at->i; /* outputs of the first column down to the diagonal; it wraps below that */
#pragma GCC unroll 8
    for (size_t j = 0; j < BREADTH; j++)
#pragma GCC unroll 3
        for (size_t i = 0; i < height; i++) {
            real *to = c + j * n + i * LANES;
            int64_t count = (int64_t)(above + j - i * LANES);
            if (whole || (j < columns && count >= LANES))
                *(reals *)to = sums[j][i] + load_if(add, to, LANES);
            else if (j < columns && count > 0)
                store_partial(to, sums[j][i] + load_if(add, to, (uint64_t)count), (uint64_t)count);
        }
}

__attribute__((noinline)) static void multiply_block(const gram_task *task, const block *at, uint64_t height) {
    if (height >= HEIGHT)
        multiply_vectors(task, at, HEIGHT);
    else if (height == 2)
        multiply_vectors(task, at, 2);
    else
        multiply_vectors(task, at, 1);
}

/* Multiplies a band's panels by those of the task's right columns. Each block fetches `share` of the `unfetched`
 * columns of A from `next_row` on. */
static void multiply_band(const gram_task *task, block at, range band, const real *band_panels,
                          const real *right_panels, range unfetched[2], uint64_t share, uint64_t next_row) {
    range right = task->right;
    uint64_t fetched = 0; /* elements of the next right panel, which may come from beyond the second cache */
    for (at.j = gs_max(band.begin, right.begin); at.j < right.end; at.j += BREADTH) {
        const real *panel = right_panels + (at.j - right.begin) / LANES * PACKED_STRIDE;
        uint64_t end = gs_min(band.end, at.j + BREADTH);
        at.right = panel + at.j % LANES;
        fetched = at.j % LANES ? fetched : 0;
        for (uint64_t height = 0, i = band.begin; i < end; i += height * LANES, fetched += 2 * at.rows) {
            /* Four vectors go as two pairs, since a block of one is slow. */
            uint64_t remaining = gs_divide_up(end - i, LANES);
            height = remaining == 4 ? 2 : gs_min(HEIGHT, remaining);
            at.i = i;
            at.left = band_panels + (i - band.begin) / LANES * PACKED_STRIDE;
            at.ahead = take_ahead(task, &unfetched[unfetched[0].begin == task->left.end], share, next_row);
            at.next_right =
                fetched < at.rows * LANES && at.j + LANES < right.end ? panel + PACKED_STRIDE + fetched : panel;
            multiply_block(task, &at, height);
        }
    }
}

void BUILT(gram_packed)(const gram_task *task, real *panels) {
    range left = task->left, right = task->right;
    bool diagonal = left.begin == right.begin;
    real *right_panels = diagonal ? panels : panels + (left.end - left.begin) / LANES * PACKED_STRIDE;
    /* Columns fetched in each block, so that the blocks of a step fetch them all. */
    uint64_t share =
        gs_divide_up((uint64_t)2 * HEIGHT * LANES * BREADTH, right.end - right.begin + (uint64_t)HEIGHT * LANES);
    /* Steps of equal depth: each costs a pass over C, however few rows it has. */
    uint64_t rows = task->rows.end - task->rows.begin;
    uint64_t steps = task->n <= SMALL_C ? gs_divide_up(rows, SHALLOW_DEPTH) : gs_divide_up(rows, PACKED_DEPTH);
    uint64_t depth = gs_divide_up(rows, steps * LINE) * LINE;
    uint64_t width = gs_min(MOST_BAND_PANELS, BAND_VECTORS / depth / HEIGHT * HEIGHT) * LANES;
    for (uint64_t row = task->rows.begin; row < task->rows.end; row += depth) {
        block at = {.rows = gs_min(depth, task->rows.end - row), .add = task->add || row > task->rows.begin};
        range unfetched[2] = {left, diagonal ? (range){0, 0} : right};
        if (!diagonal)
            pack(task, right, row, at.rows, right_panels);
        /* From the last band up: on the diagonal, a band's right factors are then packed already. */
        for (uint64_t bands = gs_divide_up(left.end - left.begin, width); bands-- > 0;) {
            range band = {left.begin + bands * width, gs_min(left.begin + (bands + 1) * width, left.end)};
            real *band_panels = diagonal ? panels + bands * (width / LANES) * PACKED_STRIDE : panels;
            pack(task, band, row, at.rows, band_panels);
            multiply_band(task, at, band, band_panels, right_panels, unfetched, bands ? 0 : share, row + depth);
        }
    }
}
