#include "queue.h"

static bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    bool tuned = strcmp(problem->variant, "tuned") == 0;
    kernel_request request = {multiply_source,
                              tuned ? "multiply_tuned" : "multiply_naive",
                              problem->precision,
                              queue->device->group,
                              NULL,
                              NULL};
    return opencl_kernel(queue, request, &plan->handle[0], error) && (!tuned || gs_take_path(plan, "16-byte loads"));
}

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    uint64_t width = piece->problem->size[GS_MULTIPLY_WIDTH];
    size_t side = square_side(piece->queue, 8);
    return opencl_launch(piece->queue, piece->plan->handle[0],
                         (launch_shape){{width, gs_divide_up(piece->end - piece->begin, width)}, {side, side}},
                         ARGUMENTS(BUFFER(piece->array[GS_MULTIPLY_A]), BUFFER(piece->array[GS_MULTIPLY_B]),
                                   BUFFER(piece->array[GS_MULTIPLY_C]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(width)),
                         error);
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    uint64_t per_item = 16 / gs_element_bytes(piece->problem->precision), count = piece->end - piece->begin;
    uint64_t widest_warp = 64, remainder_item = gs_divide_up(count / per_item, widest_warp) * widest_warp;
    return opencl_launch(piece->queue, piece->plan->handle[0],
                         in_a_row(remainder_item + count % per_item, piece->queue->device->group),
                         ARGUMENTS(BUFFER(piece->array[GS_MULTIPLY_A]), BUFFER(piece->array[GS_MULTIPLY_B]),
                                   BUFFER(piece->array[GS_MULTIPLY_C]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(remainder_item)),
                         error);
}

const gs_kernel multiply_kernels[] = {
    {"multiply", "naive", prepare, launch_naive},
    {"multiply", "tuned", prepare, launch_tuned},
    {0},
};
