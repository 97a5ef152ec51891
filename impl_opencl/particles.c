/* tuned: still one launch a step, but queued without waiting. The limit is the rate at which the driver takes launches.
 */
#include "queue.h"

/* A driver keeps every queued launch in memory, so even tuned waits now and then. */
enum { LONGEST_QUEUE = 4096 };

static bool is_tuned(const gs_problem *problem) {
    return strcmp(problem->variant, "tuned") == 0;
}

static bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    kernel_request request = {particles_source,
                              is_tuned(problem) ? "particles_tuned" : "particles_naive",
                              problem->precision,
                              queue->device->group,
                              NULL,
                              NULL};
    return opencl_kernel(queue, request, &plan->handle[0], error) &&
           (!is_tuned(problem) || gs_take_path(plan, "queued launches"));
}

static bool launch(const gs_piece *piece, gs_error *error) {
    bool tuned = is_tuned(piece->problem);
    uint64_t n = piece->problem->size[GS_PARTICLES_N];
    uint64_t items = tuned ? gs_divide_up(3 * n * gs_element_bytes(piece->problem->precision), 16) : n;
    for (uint64_t step = piece->begin; step < piece->end; step++) {
        if (!opencl_launch(piece->queue, piece->plan->handle[0], in_a_row(items, piece->queue->device->group),
                           ARGUMENTS(BUFFER(piece->array[GS_PARTICLES_START]),
                                     BUFFER(piece->array[GS_PARTICLES_VELOCITY]), BUFFER(piece->array[GS_PARTICLES_DT]),
                                     BUFFER(piece->array[GS_PARTICLES_POSITION]), NUMBER(n), NUMBER(step)),
                           error))
            return false;
        if ((!tuned || (step + 1) % LONGEST_QUEUE == 0) && !CL_CALL(clFinish, piece->queue->commands))
            return false;
    }
    return true;
}

const gs_kernel particles_kernels[] = {
    {"particles", "naive", prepare, launch},
    {"particles", "tuned", prepare, launch},
    {0},
};
