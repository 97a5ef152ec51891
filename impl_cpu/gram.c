/* tuned: BLAS gives each thread a part of C, which starves threads on a tall matrix. Here a task is one tile of the
 * upper triangle over one span of k. The first span goes to C and each other to a copy of it; a second pass adds the
 * copies in a fixed order. gram_narrow.c and gram_packed.c compute the tiles. */
#include <math.h>
#include <stdatomic.h>
#include <time.h>

#include "gram.h"

enum { SIDE, SPLITS, THREADS, NARROW }; /* positions in the plan's state */

enum {
    LARGEST_SIDE = 2048,
    MOST_COPY_BYTES = 256 << 20,
    NARROW_COLUMNS = 72,
    UNALIGNED_NARROW_COLUMNS = 40,
    LONG_COLUMN = 2048,
    /* Costs, in the time of one multiply-add of one lane. */
    READ_COST = 4,              /* of an element of A */
    PACK_COST = 16,             /* of the same, where it goes into a panel */
    WRITE_COST = 32,            /* of an element of C or of a copy */
    TASK_COST = 2000 * LANES,   /* of starting a task, with nothing fetched ahead */
    WAKE_COST = 170000 * LANES, /* of the threads */
};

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
    uint64_t n = piece->problem->size[GS_GRAM_N], k = piece->problem->size[GS_GRAM_K], rows = piece->end - piece->begin;
    const real *a = (const real *)piece->array[GS_GRAM_A] + piece->begin;
    real beta = piece->index ? 1 : 0, *c = piece->array[GS_GRAM_C];
    if (strcmp(piece->problem->variant, "gemm") == 0)
        BLAS(gemm)(COLUMN_MAJOR, TRANSPOSED, AS_STORED, n, n, rows, 1, a, k, a, k, beta, c, n);
    else
        BLAS(syrk)(COLUMN_MAJOR, UPPER, TRANSPOSED, n, rows, 1, a, k, beta, c, n);
    return true;
}

/* Dot products read A where it lies. Where its columns do not start on a vector, their loads straddle cache lines, and
 * packing pays sooner. */
static bool is_narrow(uint64_t n, uint64_t k) {
    return k >= 2 * n && n <= (k % LANES && k > LONG_COLUMN ? UNALIGNED_NARROW_COLUMNS : NARROW_COLUMNS);
}

/* The time until the last thread is done. A tile on the diagonal is one unit of work, and any other two. */
static double estimate(uint64_t n, uint64_t k, uint64_t side, uint64_t splits, uint64_t threads) {
    uint64_t tiles = gs_divide_up(n, side), units = tiles * tiles * splits;
    double width = (double)gs_min(side, n), outputs = width * (width + 1) / 2;
    double row = outputs + (is_narrow(n, k) ? READ_COST : PACK_COST) * width;
    double unit = (double)gs_divide_up(k, splits) * row + WRITE_COST * outputs + TASK_COST;
    if (threads == 1)
        return (double)units * unit;
    /* Threads never run quite level, and a smaller last task leaves less to wait for. */
    double rounds = (double)gs_max(gs_divide_up(units, threads), gs_min(tiles, 2)) + 0.2;
    double second_pass = (double)(splits - 1) * (double)(tiles * tiles) * outputs * WRITE_COST;
    return WAKE_COST + rounds * unit + fmin(second_pass, WAKE_COST + second_pass / (double)threads);
}

static uint64_t side_of(uint64_t n, uint64_t tiles) {
    return gs_divide_up(gs_divide_up(n, tiles), PACKED_MULTIPLE) * PACKED_MULTIPLE;
}

static uint64_t panel_elements(const gs_plan *plan, uint64_t n) {
    uint64_t side = plan->state[SIDE];
    return plan->state[NARROW] ? 0 : (side < n ? 2 : 1) * side / LANES * PACKED_STRIDE;
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    (void)queue, (void)error;
    uint64_t n = problem->size[GS_GRAM_N], k = problem->size[GS_GRAM_K], threads = (uint64_t)omp_get_max_threads();
    bool narrow = is_narrow(n, k);
    uint64_t fewest = gs_divide_up(n, LARGEST_SIDE), most = narrow ? 1 : fewest + threads + 8;
    uint64_t most_splits = gs_min(16 * threads, 1 + MOST_COPY_BYTES / REAL_BYTES / n / n);
    plan->state[NARROW] = narrow;
    plan->state[SIDE] = side_of(n, fewest);
    plan->state[SPLITS] = plan->state[THREADS] = 1;
    double best = estimate(n, k, plan->state[SIDE], 1, 1);
    for (uint64_t tiles = fewest; tiles <= most; tiles++)
        for (uint64_t splits = 1; splits <= most_splits; splits++) {
            double time = estimate(n, k, side_of(n, tiles), splits, threads);
            if (time < best) {
                best = time;
                plan->state[SIDE] = side_of(n, tiles);
                plan->state[SPLITS] = splits;
                plan->state[THREADS] = threads;
            }
        }
    plan->scratch_bytes =
        (plan->state[THREADS] * panel_elements(plan, n) + (plan->state[SPLITS] - 1) * n * n) * sizeof(real);
    return gs_take_path(plan, INSTRUCTIONS " %s tiles",
                        narrow                    ? "dot-product"
                        : plan->state[SPLITS] > 1 ? "split-k"
                                                  : "packed");
}

static void add_copies(real *restrict c, const real *restrict copies, uint64_t n, uint64_t count) {
#pragma omp parallel for schedule(dynamic, 8) if (count * n * n / 2 > 2 * WAKE_COST / WRITE_COST)
    for (uint64_t j = 0; j < n; j++)
        for (uint64_t copy = 0; copy < count; copy++)
            for (uint64_t i = 0; i <= j; i++)
                c[j * n + i] += copies[(copy * n + j) * n + i];
}

static void run_task(const gs_plan *plan, const gram_task *task, real *panels) {
    if (plan->state[NARROW])
        BUILT(gram_narrow)(task);
    else
        BUILT(gram_packed)(task, panels);
}

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A thread that is early at OpenMP's barrier sleeps, and waking it takes as long as a small product. So the calling
 * thread first polls for the others, briefly. */
static void await_team(atomic_int *finished) {
    int others = omp_get_num_threads() - 1;
    if (omp_get_thread_num() > 0) {
        ++*finished;
        return;
    }
    for (double deadline = now_s() + 200e-6; *finished < others && now_s() < deadline;) {
    }
}

/* Cuts `whole` into tasks for the threads. */
__attribute__((noinline)) static void run_tasks(const gs_plan *plan, const gram_task *whole, real *panels) {
    uint64_t n = whole->n, side = plan->state[SIDE], threads = plan->state[THREADS], tiles = gs_divide_up(n, side);
    uint64_t begin = whole->rows.begin, rows = whole->rows.end - begin;
    uint64_t span = gs_divide_up(gs_divide_up(rows, plan->state[SPLITS]), LINE) * LINE,
             splits = gs_divide_up(rows, span);
    real *copies = panels + threads * panel_elements(plan, n);
    atomic_int finished = 0;
#pragma omp parallel num_threads((int)threads)
    {
        /* By distance from the diagonal, whose tiles cost half and so come last. */
#pragma omp for schedule(dynamic) nowait
        for (uint64_t index = 0; index < tiles * tiles * splits; index++) {
            uint64_t split = index % splits, low = index / splits % tiles,
                     high = low + tiles - 1 - index / splits / tiles;
            if (high >= tiles)
                continue;
            gram_task task = *whole;
            task.c = split ? copies + (split - 1) * n * n : whole->c;
            task.add = whole->add && !split;
            task.rows = (range){begin + split * span, begin + gs_min((split + 1) * span, rows)};
            task.left = (range){low * side, gs_min((low + 1) * side, n)};
            task.right = (range){high * side, gs_min((high + 1) * side, n)};
            run_task(plan, &task, panels + (uint64_t)omp_get_thread_num() * panel_elements(plan, n));
        }
        await_team(&finished);
    }
    if (splits > 1)
        add_copies(whole->c, copies, n, splits - 1);
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    (void)error;
    const gs_plan *plan = piece->plan;
    uint64_t n = piece->problem->size[GS_GRAM_N];
    gram_task whole = {.a = piece->array[GS_GRAM_A],
                       .c = piece->array[GS_GRAM_C],
                       .n = n,
                       .k = piece->problem->size[GS_GRAM_K],
                       .rows = {piece->begin, piece->end},
                       .left = {0, n},
                       .right = {0, n},
                       .add = piece->index > 0};
    /* Even a team of one thread costs more than the smallest products. */
    if (plan->state[THREADS] == 1 && n <= plan->state[SIDE])
        run_task(plan, &whole, piece->scratch);
    else
        run_tasks(plan, &whole, piece->scratch);
    return true;
}

const gs_kernel BUILT(gram_kernels)[] = {
    {"gram", "naive", BUILT(prepare_plain), launch_naive},
    {"gram", "library", blas_prepare, launch_library},
    {"gram", "gemm", blas_prepare, launch_library},
    {"gram", "tuned", prepare_tuned, launch_tuned},
    {0},
};
