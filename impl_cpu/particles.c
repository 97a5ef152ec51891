/* A launch is a loop shared among the threads. naive wakes and joins them for each step; tuned keeps them in one
 * parallel region, where each goes on to the next step without waiting for the others. */
#include "kernels.h"

/* Every thread of a parallel region calls this, and gets the same particles each time. */
static void share_step(const gs_piece *piece, uint64_t step) {
    real *position = piece->array[GS_PARTICLES_POSITION];
    const real *before = step ? position : piece->array[GS_PARTICLES_START];
    const real *velocity = piece->array[GS_PARTICLES_VELOCITY];
    real dt = ((const real *)piece->array[GS_PARTICLES_DT])[step];
    uint64_t count = 3 * piece->problem->size[GS_PARTICLES_N];
    uint64_t span = gs_divide_up(count, (uint64_t)omp_get_num_threads() * 16) * 16;
    uint64_t begin = (uint64_t)omp_get_thread_num() * span, end = gs_min(count, begin + span);
#pragma omp simd
    for (uint64_t i = begin; i < end; i++)
        position[i] = before[i] + dt * velocity[i];
}

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    (void)error;
    for (uint64_t step = piece->begin; step < piece->end; step++) {
#pragma omp parallel
        share_step(piece, step);
    }
    return true;
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    (void)error;
#pragma omp parallel
    for (uint64_t step = piece->begin; step < piece->end; step++)
        share_step(piece, step);
    return true;
}

const gs_kernel BUILT(particles_kernels)[] = {
    {"particles", "naive", BUILT(prepare_plain), launch_naive},
    {"particles", "tuned", BUILT(prepare_plain), launch_tuned},
    {0},
};
