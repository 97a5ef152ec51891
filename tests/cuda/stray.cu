// The CUDA backend under the name "stray", whose naive multiply writes to an address that it does not own.
#include <dlfcn.h>

#include "queue.cuh"

__global__ void write_far_away(char *buffer) {
    buffer[uint64_t{1} << 40] = 1;
}

namespace {

const gs_backend *real;

bool launch(const gs_piece *piece, gs_error *) {
    write_far_away<<<1, 1, 0, piece->queue->stream>>>(array_of<char>(piece, GS_MULTIPLY_C));
    return true;
}

const gs_kernel *find(const gs_problem *problem) {
    static const gs_kernel table[] = {{"multiply", "naive", nullptr, launch}, {}};
    static const gs_kernel *const tables[] = {table, nullptr};
    const gs_kernel *stray = gs_find_in(tables, problem);
    return stray ? stray : real->find(problem);
}

} // namespace

const gs_backend *gpusweep_backend(void) {
    static gs_backend backend;
    void *module = dlopen(CUDA_MODULE, RTLD_NOW);
    if (!module)
        return nullptr;
    real = reinterpret_cast<const gs_backend *(*)()>(dlsym(module, "gpusweep_backend"))();
    backend = *real;
    backend.name = "stray";
    backend.find = find;
    return &backend;
}
