// The runtime's copy within the device, for the bandwidth ceiling.
#include "queue.cuh"

namespace {

template <typename T> bool launch(const gs_piece *piece, gs_error *error) {
    return CUDA_CALL(cudaMemcpyAsync, array_of<T>(piece, GS_COPY_TO) + piece->begin,
                     array_of<T>(piece, GS_COPY_FROM) + piece->begin, (piece->end - piece->begin) * sizeof(T),
                     cudaMemcpyDeviceToDevice, piece->queue->stream);
}

} // namespace

const gs_kernel copy_kernels[] = {
    {"copy", "library", nullptr, LAUNCH(launch)},
    {},
};
