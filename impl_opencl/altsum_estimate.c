#include "altsum_estimate.h"

extern const char altsum_estimate_source[];

/* As in altsum_estimate.cl. */
enum { GROUP = 128, HEADER_BYTES = 16, BLOCK_ROWS = 2048, BLOCK_DIGIT_WORDS = 1536, BLOCK_COLUMN_QUADS = 16 };
enum { SCALE, SLICE, ESTIMATE, KERNELS };

static uint64_t aligned(uint64_t bytes) {
    return gs_divide_up(bytes, 256) * 256;
}

static uint64_t tables_at(const gs_problem *problem, uint64_t at) {
    return aligned(at + HEADER_BYTES + problem->size[GS_ALTSUM_ITEMS] * sizeof(cl_uint));
}

static bool find_kernels(gs_queue *queue, const gs_problem *problem, void *kernels[KERNELS], gs_error *error) {
    static const char *const names[] = {"altsum_scale", "altsum_slice", "altsum_estimate"};
    for (size_t i = 0; i < KERNELS; i++)
        if (!opencl_kernel(queue,
                           (kernel_request){altsum_estimate_source, names[i], problem->precision, GROUP, NULL, NULL},
                           &kernels[i], error))
            return false;
    return true;
}

bool estimate_prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, uint64_t *at, gs_error *error) {
    uint64_t items = problem->size[GS_ALTSUM_ITEMS], rows = problem->size[GS_ALTSUM_ROWS];
    uint64_t width = problem->size[GS_ALTSUM_WIDTH], architecture = queue->device->nvidia_architecture;
    /* Later cards only emulate the instruction. With few items, the exact kernel takes as long for one as for all. */
    bool suits = !problem->portable && architecture >= 80 && architecture < 100 &&
                 items >= gs_max(512 * (uint64_t)queue->device->about.compute_units, width) && items <= INT32_MAX &&
                 rows >= BLOCK_ROWS / 2 && rows <= INT32_MAX;
    *at = suits ? aligned(plan->scratch_bytes) : 0;
    if (!suits)
        return true;
    plan->scratch_bytes = tables_at(problem, *at) + gs_divide_up(rows, BLOCK_ROWS) *
                                                        (BLOCK_DIGIT_WORDS * sizeof(cl_uint) + width * BLOCK_ROWS / 8);
    return find_kernels(queue, problem, (void *[KERNELS]){0}, error);
}

bool estimate_launch(const gs_piece *piece, uint64_t at, gs_error *error) {
    uint64_t rows = piece->problem->size[GS_ALTSUM_ROWS], width = piece->problem->size[GS_ALTSUM_WIDTH];
    uint64_t blocks = gs_divide_up(rows, BLOCK_ROWS), tables = tables_at(piece->problem, at);
    void *kernels[KERNELS], *values = piece->array[GS_ALTSUM_VALUES], *scratch = piece->scratch;
    gs_queue *queue = piece->queue;
    if (!find_kernels(queue, piece->problem, kernels, error))
        return false;
    if (piece->index == 0 &&
        (!opencl_launch(queue, kernels[SCALE], in_a_row(GROUP, GROUP),
                        ARGUMENTS(BUFFER(values), BUFFER(scratch), NUMBER(at), NUMBER(rows)), error) ||
         !opencl_launch(queue, kernels[SLICE],
                        in_a_row(blocks * gs_max(BLOCK_DIGIT_WORDS, BLOCK_COLUMN_QUADS * width), GROUP),
                        ARGUMENTS(BUFFER(values), BUFFER(piece->array[GS_ALTSUM_MASK]), BUFFER(scratch), NUMBER(at),
                                  NUMBER(tables), NUMBER(rows), NUMBER(width)),
                        error)))
        return false;
    const cl_uint none = 0;
    return CL_CALL(clEnqueueFillBuffer, queue->commands, scratch, &none, sizeof none, at, sizeof none, 0, NULL, NULL) &&
           opencl_launch(queue, kernels[ESTIMATE], in_a_row(2 * (piece->end - piece->begin), GROUP),
                         ARGUMENTS(BUFFER(scratch), BUFFER(scratch), BUFFER(piece->array[GS_ALTSUM_ENTRY]),
                                   BUFFER(piece->array[GS_ALTSUM_EXIT]), BUFFER(piece->array[GS_ALTSUM_OUT]),
                                   NUMBER(at), NUMBER(tables), NUMBER(blocks), NUMBER(width), NUMBER(piece->begin),
                                   NUMBER(piece->end)),
                         error);
}
