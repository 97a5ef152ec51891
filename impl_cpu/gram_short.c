/* tuned gram for a short k, where packing, partial tiles and a second pass would cost more than they save. Columns of A
 * are contiguous, so each output is a dot product, and a block of them runs in vectors along k, straight from A. The
 * limit is the second cache's bandwidth. */
#include "kernels.h"

enum {
    LOWS = VECTOR_BYTES == 64 ? 6 : 4,  /* rows of C in registers */
    HIGHS = VECTOR_BYTES == 64 ? 4 : 3, /* columns of C in registers */
    SIDE = 36,                          /* of a task's tile; a multiple of both */
    DEPTH = 8192 / REAL_BYTES,          /* rows of A between additions to C */
};

/* Splitting k would leave threads short spans, A fits a shared cache, and there is a tile for each thread. */
bool BUILT(gram_is_short)(uint64_t n, uint64_t k) {
    uint64_t threads = (uint64_t)omp_get_max_threads(), tiles = gs_divide_up(n, SIDE);
    return k >= (uint64_t)16 * LANES && k <= 512 * threads && n <= (32U << 20) / REAL_BYTES / k &&
           tiles * (tiles + 1) / 2 >= threads;
}

static inline real sum_of_lanes(reals vector) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    return _mm512_reduce_add_pd((__m512d)vector);
#elif VECTOR_BYTES == 64
    return _mm512_reduce_add_ps((__m512)vector);
#else
    real sum = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        sum += vector[lane];
    return sum;
#endif
}

/* Outputs from (low, high) on, over `rows` rows from `a` on. Columns past n repeat the last, and are not stored. */
static void multiply_block(const gs_piece *piece, const real *a, uint64_t rows, uint64_t low, uint64_t high, bool add) {
    uint64_t n = piece->problem->size[GS_GRAM_N], k = piece->problem->size[GS_GRAM_K], whole = rows / LANES * LANES;
    const real *left[LOWS], *right[HIGHS];
    for (size_t i = 0; i < LOWS; i++)
        left[i] = a + gs_min(low + i, n - 1) * k;
    for (size_t j = 0; j < HIGHS; j++)
        right[j] = a + gs_min(high + j, n - 1) * k;
    reals sums[HIGHS][LOWS] = {{{0}}};
    for (uint64_t row = 0; row < whole; row += LANES) {
#pragma GCC unroll 6
        for (size_t i = 0; i < LOWS; i++)
#pragma GCC unroll 4
            for (size_t j = 0; j < HIGHS; j++)
                sums[j][i] += *(const reals *)(left[i] + row) * *(const reals *)(right[j] + row);
    }
    real totals[HIGHS][LOWS];
#pragma GCC unroll 4
    for (size_t j = 0; j < HIGHS; j++)
#pragma GCC unroll 6
        for (size_t i = 0; i < LOWS; i++)
            totals[j][i] = sum_of_lanes(sums[j][i]);
    for (uint64_t row = whole; row < rows; row++)
        for (size_t j = 0; j < HIGHS; j++)
            for (size_t i = 0; i < LOWS; i++)
                totals[j][i] += left[i][row] * right[j][row];
    real *c = piece->array[GS_GRAM_C];
    for (size_t j = 0; j < HIGHS && high + j < n; j++)
        for (size_t i = 0; i < LOWS && low + i <= high + j; i++) {
            real *to = c + (high + j) * n + low + i;
            *to = add ? *to + totals[j][i] : totals[j][i];
        }
}

static void run_tile(const gs_piece *piece, uint64_t low, uint64_t high) {
    uint64_t end = gs_min(high + SIDE, piece->problem->size[GS_GRAM_N]);
    for (uint64_t row = piece->begin; row < piece->end; row += DEPTH)
        for (uint64_t i = low; i < low + SIDE; i += LOWS)
            for (uint64_t j = gs_max(high, i / HIGHS * HIGHS); j < end; j += HIGHS)
                multiply_block(piece, (const real *)piece->array[GS_GRAM_A] + row, gs_min(DEPTH, piece->end - row), i,
                               j, piece->index || row > piece->begin);
}

void BUILT(gram_launch_short)(const gs_piece *piece) {
    uint64_t tiles = gs_divide_up(piece->problem->size[GS_GRAM_N], SIDE);
    /* By distance from the diagonal, whose tiles cost half and so come last. */
#pragma omp parallel for schedule(dynamic) if (tiles > 1)
    for (uint64_t task = 0; task < tiles * tiles; task++) {
        uint64_t distance = tiles - 1 - task / tiles, low = task % tiles;
        if (low + distance < tiles)
            run_tile(piece, low * SIDE, (low + distance) * SIDE);
    }
}
