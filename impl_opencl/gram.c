#include "queue.h"

enum { GROUP, PAIRS, SPLITS }; /* positions in the plan's state */
enum { TILES_KERNEL, ADD_KERNEL };

static bool prepare_naive(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    return opencl_kernel(queue,
                         (kernel_request){gram_source, "gram_naive", problem->precision, queue->device->group, NULL},
                         &plan->handle[0], error);
}

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    uint64_t n = piece->problem->size[GS_GRAM_N];
    size_t side = square_side(piece->queue, 16);
    return opencl_launch(piece->queue, piece->plan->handle[0], (launch_shape){{n, n}, {side, side}},
                         ARGUMENTS(BUFFER(piece->array[GS_GRAM_A]), BUFFER(piece->array[GS_GRAM_C]), NUMBER(n),
                                   NUMBER(piece->problem->size[GS_GRAM_K]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(piece->index)),
                         error);
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    uint64_t n = problem->size[GS_GRAM_N], element = gs_element_bytes(problem->precision);
    size_t across = prefers_spans(queue, problem) ? 1 : square_side(queue, 16);
    size_t side = across == 1 ? 32 : across * (n <= 32 || queue->device->local_bytes < 32768 ? 2 : 4);
    uint64_t tiles = gs_divide_up(n, side), pairs = tiles * (tiles + 1) / 2;
    uint64_t groups = (uint64_t)queue->device->about.compute_units * (pairs == 1 ? 4 : 12);
    plan->state[GROUP] = across * across;
    plan->state[PAIRS] = pairs;
    plan->state[SPLITS] = gs_min(gs_max(1, groups / pairs), gs_divide_up(problem->size[GS_GRAM_K], 128));
    plan->scratch_bytes = pairs * plan->state[SPLITS] * side * side * element;

    char options[64];
    (void)snprintf(options, sizeof options, "-DACROSS=%zu -DSIDE=%zu", across, side);
    kernel_request request = {gram_source, "gram_tiles", problem->precision, across * across, options};
    if (!opencl_kernel(queue, request, &plan->handle[TILES_KERNEL], error))
        return false;
    request.name = "gram_add_partials";
    return opencl_kernel(queue, request, &plan->handle[ADD_KERNEL], error) &&
           gs_take_path(plan, "%s, %zu x %zu tiles", across == 1 ? "CPU vectors" : "portable FMA", side, side);
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    const gs_plan *plan = piece->plan;
    uint64_t n = piece->problem->size[GS_GRAM_N], pairs = plan->state[PAIRS], splits = plan->state[SPLITS];
    return opencl_launch(piece->queue, plan->handle[TILES_KERNEL],
                         in_a_row(pairs * splits * plan->state[GROUP], plan->state[GROUP]),
                         ARGUMENTS(BUFFER(piece->array[GS_GRAM_A]), BUFFER(piece->scratch), NUMBER(n),
                                   NUMBER(piece->problem->size[GS_GRAM_K]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(pairs), NUMBER(splits)),
                         error) &&
           opencl_launch(piece->queue, plan->handle[ADD_KERNEL],
                         in_a_row(n * n, gs_min(64, piece->queue->device->group)),
                         ARGUMENTS(BUFFER(piece->scratch), BUFFER(piece->array[GS_GRAM_C]), NUMBER(n), NUMBER(pairs),
                                   NUMBER(splits), NUMBER(piece->index)),
                         error);
}

const gs_kernel gram_kernels[] = {
    {"gram", "naive", prepare_naive, launch_naive},
    {"gram", "tuned", prepare_tuned, launch_tuned},
    {0},
};
