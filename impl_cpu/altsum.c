/* tuned: each vector lane is an item. A mask column is packed a word of rows at a time, and a prefix scan over the
 * entry and exit words gives the rows on which the item opens or closes. With t = open ? -sum : sum, both events are t
 * = v - t: one masked subtraction a row, with the bits of the plain loop. The limit is one subtraction a step. */
#include "kernels.h"

enum {
    WORD_ROWS = 8 * REAL_BYTES,
    CHAINS = VECTOR_BYTES == 64 ? 8 : 6, /* independent vectors, to cover the subtraction's latency */
    GROUP = CHAINS * LANES,
    MOST_GROUPS = 16, /* that share one pass over the packed mask */
};

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    (void)error;
    uint64_t rows = piece->problem->size[GS_ALTSUM_ROWS], width = piece->problem->size[GS_ALTSUM_WIDTH];
    const real *values = piece->array[GS_ALTSUM_VALUES];
    const unsigned char *mask = piece->array[GS_ALTSUM_MASK];
    const uint32_t *entry = piece->array[GS_ALTSUM_ENTRY], *exit = piece->array[GS_ALTSUM_EXIT];
    unsigned char *out = piece->array[GS_ALTSUM_OUT];
#pragma omp parallel for schedule(dynamic, 16)
    for (uint64_t item = piece->begin; item < piece->end; item++) {
        real sum = 0;
        bool open = false;
        for (uint64_t row = 0; row < rows; row++) {
            if (!open && mask[row * width + entry[item]]) {
                sum -= values[row];
                open = true;
            } else if (open && mask[row * width + exit[item]]) {
                sum += values[row];
                open = false;
            }
        }
        out[item] = sum >= 0;
    }
    return true;
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    (void)queue, (void)error;
    plan->scratch_bytes =
        gs_divide_up(problem->size[GS_ALTSUM_ROWS], WORD_ROWS) * problem->size[GS_ALTSUM_WIDTH] * sizeof(word);
    return gs_take_path(plan, INSTRUCTIONS " packed mask");
}

static void pack_rows(const unsigned char *restrict mask, uint64_t rows, uint64_t width, word *restrict packed) {
    memset(packed, 0, width * sizeof *packed);
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t column = 0; column < width; column++)
            packed[column] |= (word)(mask[row * width + column] != 0) << row;
}

/* A row maps the state s to (keep & s) ^ entry, where keep = ~(entry ^ exit); such maps compose. */
static inline words events_of(words entry, words exit, words *open) {
    words keep = ~(entry ^ exit), after = entry ^ (keep & *open);
#pragma GCC unroll 6
    for (unsigned distance = 1; distance < WORD_ROWS; distance *= 2) {
        after ^= keep & (after << distance);
        keep &= keep << distance;
    }
    words events = after ^ (after << 1 | *open);
    *open = after >> (WORD_ROWS - 1);
    return events;
}

/* value - t in the lanes whose bit `row` is set, and t in the others. */
static inline reals step(reals t, reals value, words events, unsigned row) {
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    return _mm512_mask_sub_pd(t, _mm512_test_epi64_mask((__m512i)events, _mm512_set1_epi64((long long)(1ULL << row))),
                              value, t);
#elif VECTOR_BYTES == 64
    return _mm512_mask_sub_ps(t, _mm512_test_epi32_mask((__m512i)events, _mm512_set1_epi32((int)(1U << row))), value,
                              t);
#elif VECTOR_BYTES == 32 && REAL_BYTES == 8
    return _mm256_blendv_pd(t, value - t, (__m256d)(events << (WORD_ROWS - 1 - row)));
#elif VECTOR_BYTES == 32
    return _mm256_blendv_ps(t, value - t, (__m256)(events << (WORD_ROWS - 1 - row)));
#else
    words chosen = -(events >> row & 1);
    return (reals)((chosen & (words)(value - t)) | (~chosen & (words)t));
#endif
}

typedef struct {
    uint32_t entry[GROUP], exit[GROUP];
    reals t[CHAINS];
    words open[CHAINS];
} group;

static inline void advance(group *items, const word *packed, const real *values) {
    words events[CHAINS];
    reals t[CHAINS];
    for (size_t chain = 0; chain < CHAINS; chain++) {
        words entry = {0}, exit = {0};
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++) {
            entry[lane] = packed[items->entry[chain * LANES + lane]];
            exit[lane] = packed[items->exit[chain * LANES + lane]];
        }
        events[chain] = events_of(entry, exit, &items->open[chain]);
        t[chain] = items->t[chain];
    }
#pragma GCC unroll 64
    for (unsigned row = 0; row < WORD_ROWS; row++) {
        reals value = values[row] - (reals){0};
#pragma GCC unroll 8
        for (size_t chain = 0; chain < CHAINS; chain++)
            t[chain] = step(t[chain], value, events[chain], row);
    }
    for (size_t chain = 0; chain < CHAINS; chain++)
        items->t[chain] = t[chain];
}

static void run_items(const gs_piece *piece, uint64_t begin, uint64_t count) {
    uint64_t rows = piece->problem->size[GS_ALTSUM_ROWS], width = piece->problem->size[GS_ALTSUM_WIDTH];
    _Alignas(64) group groups[MOST_GROUPS];
    memset(groups, 0, sizeof groups);
    for (uint64_t i = 0; i < count; i++) {
        groups[i / GROUP].entry[i % GROUP] = ((const uint32_t *)piece->array[GS_ALTSUM_ENTRY])[begin + i];
        groups[i / GROUP].exit[i % GROUP] = ((const uint32_t *)piece->array[GS_ALTSUM_EXIT])[begin + i];
    }
    for (uint64_t row = 0; row < rows; row += WORD_ROWS) {
        real values[WORD_ROWS] = {0};
        memcpy(values, (const real *)piece->array[GS_ALTSUM_VALUES] + row,
               gs_min(WORD_ROWS, rows - row) * sizeof(real));
        for (uint64_t i = 0; i < count; i += GROUP)
            advance(&groups[i / GROUP], (const word *)piece->scratch + row / WORD_ROWS * width, values);
    }
    for (uint64_t i = 0; i < count; i++) {
        const group *items = &groups[i / GROUP];
        real t = items->t[i % GROUP / LANES][i % LANES];
        ((unsigned char *)piece->array[GS_ALTSUM_OUT])[begin + i] =
            (items->open[i % GROUP / LANES][i % LANES] ? -t : t) >= 0;
    }
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    (void)error;
    uint64_t rows = piece->problem->size[GS_ALTSUM_ROWS], width = piece->problem->size[GS_ALTSUM_WIDTH];
    uint64_t groups = gs_divide_up(piece->end - piece->begin, 4 * (uint64_t)omp_get_max_threads() * GROUP);
    uint64_t task = gs_min(groups, MOST_GROUPS) * GROUP, unpacked = piece->index ? 0 : rows;
#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (uint64_t row = 0; row < unpacked; row += WORD_ROWS)
            pack_rows((const unsigned char *)piece->array[GS_ALTSUM_MASK] + row * width, gs_min(WORD_ROWS, rows - row),
                      width, (word *)piece->scratch + row / WORD_ROWS * width);
#pragma omp for schedule(dynamic) nowait
        for (uint64_t begin = piece->begin; begin < piece->end; begin += task)
            run_items(piece, begin, gs_min(task, piece->end - begin));
    }
    return true;
}

const gs_kernel BUILT(altsum_kernels)[] = {
    {"altsum", "naive", BUILT(prepare_plain), launch_naive},
    {"altsum", "tuned", prepare_tuned, launch_tuned},
    {0},
};
