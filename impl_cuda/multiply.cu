// tuned: each thread loads and stores 16 bytes at a time. The limit is memory bandwidth.
#include "queue.cuh"

namespace {

constexpr unsigned side = 8, threads = 256;

template <typename T> __global__ void multiply_naive(const T *a, const T *b, T *c, uint64_t count, uint64_t width) {
    uint64_t x = blockIdx.x * uint64_t{side} + threadIdx.x, y = blockIdx.y * uint64_t{side} + threadIdx.y;
    uint64_t i = y * width + x;
    if (x < width && i < count)
        c[i] = a[i] * b[i];
}

// The last few elements go to a warp of their own, one to a thread, so that no warp waits for memory twice.
__host__ __device__ uint64_t first_for_remainder(uint64_t whole_loads) {
    return (whole_loads + 31) / 32 * 32;
}

template <typename T> uint64_t threads_for(uint64_t count) {
    return first_for_remainder(count / wide<T>::count) + count % wide<T>::count;
}

template <typename T>
__global__ void __launch_bounds__(threads)
    multiply_tuned(const T *__restrict__ a, const T *__restrict__ b, T *__restrict__ c, uint64_t count) {
    const uint64_t thread = blockIdx.x * uint64_t{threads} + threadIdx.x, first = thread * wide<T>::count;
    if (first + wide<T>::count > count) {
        const uint64_t whole = count / wide<T>::count, back = thread - first_for_remainder(whole);
        if (back < count % wide<T>::count)
            c[count - 1 - back] = a[count - 1 - back] * b[count - 1 - back];
        return;
    }
    wide<T> left = *reinterpret_cast<const wide<T> *>(a + first), right = *reinterpret_cast<const wide<T> *>(b + first);
    for (unsigned i = 0; i < wide<T>::count; i++)
        left.at[i] *= right.at[i];
    *reinterpret_cast<wide<T> *>(c + first) = left;
}

template <typename T> struct operands {
    const T *a, *b;
    T *c;
    uint64_t count;

    explicit operands(const gs_piece *piece)
        : a(array_of<T>(piece, GS_MULTIPLY_A) + piece->begin), b(array_of<T>(piece, GS_MULTIPLY_B) + piece->begin),
          c(array_of<T>(piece, GS_MULTIPLY_C) + piece->begin), count(piece->end - piece->begin) {
    }
};

template <typename T> bool prepare_naive(gs_queue *queue, const gs_problem *problem, gs_plan *, gs_error *error) {
    uint64_t width = problem->size[GS_MULTIPLY_WIDTH], rows = gs_divide_up(problem->size[GS_MULTIPLY_N], width);
    return check_grid(gs_divide_up(width, side), gs_divide_up(rows, side), error) &&
           load_kernel(queue, multiply_naive<T>, side * side, nullptr, error);
}

template <typename T> bool launch_naive(const gs_piece *piece, gs_error *error) {
    operands<T> x(piece);
    uint64_t width = piece->problem->size[GS_MULTIPLY_WIDTH];
    dim3 grid(blocks_for(width, side), blocks_for(gs_divide_up(x.count, width), side));
    multiply_naive<<<grid, dim3(side, side), 0, piece->queue->stream>>>(x.a, x.b, x.c, x.count, width);
    return launched(error);
}

// cuBLAS has no elementwise product; a diagonal matrix times a one-column matrix is one.
template <typename T> bool launch_library(const gs_piece *piece, gs_error *error) {
    operands<T> x(piece);
    auto n = static_cast<int64_t>(x.count);
    if constexpr (sizeof(T) == 8)
        return BLAS_CALL(cublasDdgmm_64, piece->queue->blas, CUBLAS_SIDE_LEFT, n, 1, x.a, n, x.b, 1, x.c, n);
    else
        return BLAS_CALL(cublasSdgmm_64, piece->queue->blas, CUBLAS_SIDE_LEFT, n, 1, x.a, n, x.b, 1, x.c, n);
}

template <typename T> bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    return check_grid(gs_divide_up(threads_for<T>(problem->size[GS_MULTIPLY_N]), threads), 1, error) &&
           load_kernel(queue, multiply_tuned<T>, threads, nullptr, error) && gs_take_path(plan, "16-byte loads");
}

template <typename T> bool launch_tuned(const gs_piece *piece, gs_error *error) {
    operands<T> x(piece);
    multiply_tuned<<<blocks_for(threads_for<T>(x.count), threads), threads, 0, piece->queue->stream>>>(x.a, x.b, x.c,
                                                                                                       x.count);
    return launched(error);
}

} // namespace

const gs_kernel multiply_kernels[] = {
    {"multiply", "naive", PREPARE(prepare_naive), LAUNCH(launch_naive)},
    {"multiply", "library", prepare_blas, LAUNCH(launch_library)},
    {"multiply", "tuned", PREPARE(prepare_tuned), LAUNCH(launch_tuned)},
    {},
};
