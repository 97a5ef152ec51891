/* tuned: BLAS gives each thread a part of C, which starves threads on a tall matrix. Here a task is one tile of the
 * upper triangle over one span of k. It packs its columns into panels, multiplies them in registers, and keeps a
 * partial tile; a second pass adds the partial tiles in a fixed order. The limit is the processors' FMA rate. */
#include "kernels.h"

enum {
    PANEL_VECTORS = VECTOR_BYTES > 16 ? 3 : 2,
    PANEL = PANEL_VECTORS * LANES,        /* rows of C in registers */
    BREADTH = VECTOR_BYTES == 64 ? 8 : 4, /* columns of C in registers */
    DEPTH = 24576 / (PANEL * REAL_BYTES), /* rows of A in a panel, which stays in the first cache */
    LARGEST_TILE = 528,                   /* a multiple of every PANEL */
    SHORTEST_SPAN = 1024,
};

enum { SIDE, TILES, SPLITS, SHORT, LIBRARY }; /* positions in the plan's state */

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    (void)error;
    uint64_t n = piece->problem->size[GS_GRAM_N], k = piece->problem->size[GS_GRAM_K];
    const real *a = piece->array[GS_GRAM_A];
    real *c = piece->array[GS_GRAM_C];
#pragma omp parallel for schedule(dynamic)
    for (uint64_t j = 0; j < n; j++)
        for (uint64_t i = 0; i <= j; i++) {
            real sum = piece->index ? c[j * n + i] : 0;
            for (uint64_t row = piece->begin; row < piece->end; row++)
                sum += a[i * k + row] * a[j * k + row];
            c[j * n + i] = sum;
        }
    return true;
}

static bool launch_library(const gs_piece *piece, gs_error *error) {
    (void)error;
    blasint n = (blasint)piece->problem->size[GS_GRAM_N], k = (blasint)piece->problem->size[GS_GRAM_K];
    blasint rows = (blasint)(piece->end - piece->begin);
    const real *a = (const real *)piece->array[GS_GRAM_A] + piece->begin;
    real beta = piece->index ? 1 : 0, *c = piece->array[GS_GRAM_C];
    if (strcmp(piece->problem->variant, "gemm") == 0)
        BLAS(gemm)(CblasColMajor, CblasTrans, CblasNoTrans, n, n, rows, 1, a, k, a, k, beta, c, n);
    else
        BLAS(syrk)(CblasColMajor, CblasUpper, CblasTrans, n, rows, 1, a, k, beta, c, n);
    return true;
}

static uint64_t pairs_below(uint64_t tile) {
    return tile * (tile + 1) / 2;
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    uint64_t n = problem->size[GS_GRAM_N], threads = (uint64_t)omp_get_max_threads();
    /* This many columns keep every thread busy without splitting k, and OpenBLAS is then at the same limit. */
    plan->state[LIBRARY] = !problem->portable && n >= gs_max(2048, 128 * threads) && n <= INT32_MAX &&
                           problem->size[GS_GRAM_K] <= INT32_MAX;
    if (plan->state[LIBRARY])
        return BUILT(prepare_blas)(queue, problem, plan, error) && gs_take_path(plan, "calls OpenBLAS syrk");
    plan->state[SHORT] = BUILT(gram_is_short)(n, problem->size[GS_GRAM_K]);
    if (plan->state[SHORT])
        return gs_take_path(plan, INSTRUCTIONS " dot-product tiles");
    uint64_t tiles = gs_divide_up(n, LARGEST_TILE), spans = gs_divide_up(problem->size[GS_GRAM_K], SHORTEST_SPAN);
    /* Where k is too short to give every thread its own span, smaller tiles make the tasks. */
    while (spans < threads && pairs_below(tiles) * spans < 2 * threads && n / (tiles + 1) >= PANEL)
        tiles++;
    uint64_t side = gs_divide_up(gs_divide_up(n, tiles), PANEL) * PANEL;
    tiles = gs_divide_up(n, side);
    /* Tiles on the diagonal cost half, so several tasks for each thread even the load out. */
    uint64_t wanted = tiles == 1 ? threads : gs_divide_up(6 * threads, pairs_below(tiles));
    plan->state[SIDE] = side;
    plan->state[TILES] = tiles;
    plan->state[SPLITS] = gs_min(wanted, spans);
    plan->scratch_bytes = (pairs_below(tiles) * plan->state[SPLITS] * side + threads * 2 * DEPTH) * side * sizeof(real);
    return gs_take_path(plan, INSTRUCTIONS " split-k tiles");
}

/* packed[panel][row][column in the panel], with zeros past the last column. */
static void pack(const real *a, uint64_t k, uint64_t columns, uint64_t rows, real *restrict packed) {
    for (uint64_t column = 0; column < gs_divide_up(columns, PANEL) * PANEL; column++) {
        real *to = packed + column / PANEL * PANEL * DEPTH + column % PANEL;
        for (uint64_t row = 0; column + 2 < columns && row < rows; row += 64 / REAL_BYTES)
            __builtin_prefetch(a + (column + 2) * k + row);
        for (uint64_t row = 0; row < rows; row++)
            to[row * PANEL] = column < columns ? a[column * k + row] : 0;
    }
}

static inline void multiply_block(const real *left, const real *right, uint64_t rows, real *partial, uint64_t side) {
    reals sums[BREADTH][PANEL_VECTORS] = {{{0}}};
    for (uint64_t row = 0; row < rows; row++) {
#pragma GCC unroll 8
        for (size_t j = 0; j < BREADTH; j++)
#pragma GCC unroll 3
            for (size_t i = 0; i < PANEL_VECTORS; i++)
                sums[j][i] += ((const reals *)(left + row * PANEL))[i] * right[row * PANEL + j];
    }
#pragma GCC unroll 8
    for (size_t j = 0; j < BREADTH; j++)
#pragma GCC unroll 3
        for (size_t i = 0; i < PANEL_VECTORS; i++)
            ((reals *)(partial + j * side))[i] += sums[j][i];
}

static void run_task(const gs_piece *piece, uint64_t task, real *partial, real *left) {
    uint64_t n = piece->problem->size[GS_GRAM_N], k = piece->problem->size[GS_GRAM_K];
    uint64_t side = piece->plan->state[SIDE], splits = piece->plan->state[SPLITS], high = 0;
    while (pairs_below(high + 1) <= task / splits)
        high++;
    uint64_t low = task / splits - pairs_below(high), span = gs_divide_up(piece->end - piece->begin, splits);
    uint64_t begin = piece->begin + task % splits * span, end = gs_min(piece->end, begin + span);
    uint64_t lows = gs_min(side, n - low * side), highs = gs_min(side, n - high * side);
    const real *a = piece->array[GS_GRAM_A];
    real *right = low == high ? left : left + side * DEPTH;
    memset(partial, 0, side * side * sizeof *partial);
    for (uint64_t row = begin; row < end; row += DEPTH) {
        uint64_t rows = gs_min(DEPTH, end - row);
        pack(a + low * side * k + row, k, lows, rows, left);
        if (low != high)
            pack(a + high * side * k + row, k, highs, rows, right);
        for (uint64_t i = 0; i < lows; i += PANEL)
            for (uint64_t j = low == high ? i : 0; j < highs; j += BREADTH)
                multiply_block(left + i * DEPTH, right + j / PANEL * PANEL * DEPTH + j % PANEL, rows,
                               partial + j * side + i, side);
    }
}

static void add_partials(const gs_piece *piece, uint64_t j) {
    uint64_t side = piece->plan->state[SIDE], splits = piece->plan->state[SPLITS];
    real *restrict c = (real *)piece->array[GS_GRAM_C] + j * piece->problem->size[GS_GRAM_N];
    if (!piece->index)
        memset(c, 0, (j + 1) * sizeof *c);
    for (uint64_t low = 0; low <= j / side; low++)
        for (uint64_t split = 0; split < splits; split++) {
            uint64_t task = (pairs_below(j / side) + low) * splits + split, count = gs_min(side, j + 1 - low * side);
            const real *partial = (const real *)piece->scratch + (task * side + j % side) * side;
            for (uint64_t i = 0; i < count; i++)
                c[low * side + i] += partial[i];
        }
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    if (piece->plan->state[LIBRARY])
        return launch_library(piece, error);
    if (piece->plan->state[SHORT]) {
        BUILT(gram_launch_short)(piece);
        return true;
    }
    uint64_t side = piece->plan->state[SIDE];
    uint64_t tasks = pairs_below(piece->plan->state[TILES]) * piece->plan->state[SPLITS];
    real *partials = piece->scratch;
#pragma omp parallel if (tasks > 1)
    {
        real *panels = partials + (tasks * side + (uint64_t)omp_get_thread_num() * 2 * DEPTH) * side;
#pragma omp for schedule(dynamic)
        for (uint64_t task = 0; task < tasks; task++)
            run_task(piece, task, partials + task * side * side, panels);
#pragma omp for schedule(static, 4) nowait
        for (uint64_t j = 0; j < piece->problem->size[GS_GRAM_N]; j++)
            add_partials(piece, j);
    }
    return true;
}

const gs_kernel BUILT(gram_kernels)[] = {
    {"gram", "naive", BUILT(prepare_plain), launch_naive},
    {"gram", "library", BUILT(prepare_blas), launch_library},
    {"gram", "gemm", BUILT(prepare_blas), launch_library},
    {"gram", "tuned", prepare_tuned, launch_tuned},
    {0},
};
