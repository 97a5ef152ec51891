/* The ceiling is the faster of the C library's copy and one with streaming stores, each on all threads. */
#include "kernels.h"

static bool launch_library(const gs_piece *piece, gs_error *error) {
    (void)error;
    uint64_t span = gs_divide_up(piece->end - piece->begin, (uint64_t)omp_get_max_threads());
#pragma omp parallel for schedule(static)
    for (uint64_t at = piece->begin; at < piece->end; at += span)
        memcpy((real *)piece->array[GS_COPY_TO] + at, (const real *)piece->array[GS_COPY_FROM] + at,
               gs_min(span, piece->end - at) * sizeof(real));
    return true;
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    (void)error;
    const real *from = piece->array[GS_COPY_FROM];
    real *to = piece->array[GS_COPY_TO];
    uint64_t whole = piece->end / LANES * LANES;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, streamed_chunk(piece->end - piece->begin)) nowait
        for (uint64_t i = piece->begin; i < whole; i += LANES)
            store_streaming(to + i, read_streaming(from + i));
        finish_streaming();
    }
    memcpy(to + whole, from + whole, (piece->end - whole) * sizeof(real));
    return true;
}

const gs_kernel BUILT(copy_kernels)[] = {
    {"copy", "library", NULL, launch_library},
    {"copy", "tuned", BUILT(prepare_plain), launch_tuned},
    {0},
};
