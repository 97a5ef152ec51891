/* The kernel tables of one precision and instruction set. */
#include "kernels.h"

const gs_kernel *const BUILT(kernels)[] = {
    BUILT(gram_kernels),
    BUILT(altsum_kernels),
    BUILT(multiply_kernels),
    BUILT(norm_kernels),
    BUILT(particles_kernels),
    BUILT(copy_kernels),
    NULL,
};

bool BUILT(prepare_plain)(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    (void)queue, (void)problem, (void)error;
    return gs_take_path(plan, INSTRUCTIONS);
}

bool BUILT(prepare_blas)(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    (void)queue;
    for (size_t i = 0; sizeof(blasint) == 4 && i < GS_MAX_SIZES; i++)
        if (problem->size[i] > INT32_MAX)
            return gs_fail(error, GS_CAUSE_ARGUMENT_32_BIT, "cblas", 0,
                           "OpenBLAS takes 32-bit sizes, and %llu is past 2^31 - 1",
                           (unsigned long long)problem->size[i]);
    return gs_take_path(plan, "OpenBLAS %s", openblas_get_corename());
}
