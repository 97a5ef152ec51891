// altsum as people first write it. This file is built once for each of the claim's arms: the build defines KERNELS (the
// table's name), VARIANT and FLAGS, and puts the kernel in a namespace of its own, ARM.
#include "queue.cuh"

namespace ARM {

constexpr unsigned threads = 256;

template <typename T>
__global__ void altsum_naive(const T *values, const unsigned char *mask, const unsigned *entry, const unsigned *exit,
                             unsigned char *out, uint64_t rows, uint64_t width, uint64_t begin, uint64_t end) {
    uint64_t item = begin + blockIdx.x * uint64_t{threads} + threadIdx.x;
    if (item >= end)
        return;
    unsigned entry_column = entry[item], exit_column = exit[item];
    T sum = 0;
    bool open = false;
    for (uint64_t row = 0; row < rows; row++) {
        if (!open) {
            if (mask[row * width + entry_column]) {
                sum -= values[row];
                open = true;
            }
        } else if (mask[row * width + exit_column]) {
            sum += values[row];
            open = false;
        }
    }
    out[item] = sum >= 0;
}

template <typename T> bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    snprintf(plan->build, sizeof plan->build, "%.127s", FLAGS);
    return check_grid(gs_divide_up(problem->size[GS_ALTSUM_ITEMS], threads), 1, error) &&
           load_kernel(queue, altsum_naive<T>, threads, &plan->granule, error);
}

template <typename T> bool launch(const gs_piece *piece, gs_error *error) {
    altsum_naive<<<blocks_for(piece->end - piece->begin, threads), threads, 0, piece->queue->stream>>>(
        array_of<T>(piece, GS_ALTSUM_VALUES), array_of<unsigned char>(piece, GS_ALTSUM_MASK),
        array_of<unsigned>(piece, GS_ALTSUM_ENTRY), array_of<unsigned>(piece, GS_ALTSUM_EXIT),
        array_of<unsigned char>(piece, GS_ALTSUM_OUT), piece->problem->size[GS_ALTSUM_ROWS],
        piece->problem->size[GS_ALTSUM_WIDTH], piece->begin, piece->end);
    return launched(error);
}

} // namespace ARM

const gs_kernel KERNELS[] = {
    {"altsum", VARIANT, PREPARE(ARM::prepare), LAUNCH(ARM::launch)},
    {},
};
