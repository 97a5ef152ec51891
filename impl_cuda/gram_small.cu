// tuned gram on tensor cores in tiles of 32 x 32, for a matrix that is too narrow or too short to fill the card with
// large ones. Rows pass through a ring in shared memory, and each warp takes some of them for the whole tile. Where k
// is not split, a block writes C itself. The limit is the bandwidth of memory for one tile, and of the L2 cache for
// more.
#include "gram_mma.cuh"

namespace {

constexpr unsigned side = small_side, chunks = 32; // of 16 bytes, in one column of a stage
constexpr unsigned pitch = chunks + 4;             // puts the columns which are read together in different banks
constexpr unsigned diagonal_stages = 4, full_stages = 3;
constexpr unsigned diagonal_bytes = diagonal_stages * side * pitch * 16,
                   shared_bytes = full_stages * 2 * side * pitch * 16;

#if __CUDA_ARCH__ >= 900

constexpr unsigned groups = side / 8, warps = gram_threads / 32, tile_pitch = side + 4;
static_assert(chunks == 4 * warps && warps * side * tile_pitch * sizeof(double) <= diagonal_bytes);

// Leaves each warp's tile in shared memory. Columns past n are never loaded, and reach only outputs that nobody reads.
template <typename T, bool diagonal>
__device__ void run_tile(const gram_input<T> &input, gram_task task, uint4 *shared) {
    constexpr unsigned columns = diagonal ? side : 2 * side, depth = chunks * wide<T>::count;
    constexpr unsigned stages = diagonal ? diagonal_stages : full_stages;
    auto *ring = reinterpret_cast<wide<T> *>(shared);
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const uint64_t first = uint64_t{task.split} * depth, stride = uint64_t{task.splits} * depth;
    auto load = [&](uint64_t row, unsigned stage) {
        row += lane * wide<T>::count;
#pragma unroll
        for (unsigned i = 0; i < columns; i += warps) {
            uint64_t column = (i < side ? task.low : task.high) * side + i % side + warp;
            auto to = __cvta_generic_to_shared(ring + (stage * columns + i + warp) * pitch + lane);
            if (column < input.n)
                copy_chunk(static_cast<unsigned>(to), input.a + column * input.k + row, row < input.rows);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    for (unsigned stage = 0; stage + 1 < stages; stage++)
        load(first + stage * stride, stage);
    cudaTriggerProgrammaticLaunchCompletion();
    block_sums sums[groups / 2][groups] = {};
    unsigned stage = 0;
    for (uint64_t row = first; row < input.rows; row += stride) {
        asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
        __syncthreads();
        load(row + (stages - 1) * stride, stage ? stage - 1 : stages - 1);
        wide<T> parts[columns / 8];
#pragma unroll
        for (unsigned j = 0; j < columns / 8; j++)
            parts[j] = ring[(stage * columns + j * 8 + lane / 4) * pitch + warp * 4 + lane % 4];
#pragma unroll
        for (unsigned i = 0; i < groups / 2; i++)
#pragma unroll
            for (unsigned j = diagonal ? 2 * i : 0; j < groups; j++)
                sums[i][j].add(parts[2 * i], parts[2 * i + 1], parts[diagonal ? j : groups + j]);
        stage = stage + 1 == stages ? 0 : stage + 1;
    }
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < groups / 2; i++)
#pragma unroll
        for (unsigned j = diagonal ? 2 * i : 0; j < groups; j++)
            sums[i][j].store(reinterpret_cast<double *>(shared) + warp * side * tile_pitch, i * 16, j * 8, tile_pitch);
    __syncthreads();
}

#endif

// With a `single` tile, the first reads start about a microsecond sooner.
template <typename T, bool single>
__global__ void __launch_bounds__(gram_threads, 2)
    gram_small(gram_input<T> input, gram_layout layout, double *partials, T *c, bool add) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ uint4 shared_memory[];
    // Diagonal tiles cost half. Some go first and the rest last, so that these are the ones that share a processor.
    unsigned early = layout.tiles / 2;
    unsigned block = single ? blockIdx.x : blockIdx.x + (blockIdx.x < early ? gridDim.x : 0) - early;
    gram_task task = single ? gram_task{0, 0, block, gridDim.x} : task_of(layout, block);
    if (task.low == task.high)
        run_tile<T, true>(input, task, shared_memory);
    else
        run_tile<T, false>(input, task, shared_memory);
    const auto *tiles = reinterpret_cast<const double *>(shared_memory);
    for (unsigned row = threadIdx.x % side, column = threadIdx.x / side; column < side; column += warps) {
        uint64_t i = task.low * side + row, j = task.high * side + column;
        if (i > j || j >= input.n)
            continue;
        double sum = 0;
        for (unsigned warp = 0; warp < warps; warp++)
            sum += tiles[(warp * side + column) * tile_pitch + row];
        if (task.splits > 1)
            partials[(uint64_t{block} * side + column) * side + row] = sum;
        else
            c[j * input.n + i] = static_cast<T>(add ? c[j * input.n + i] + sum : sum);
    }
#endif
}

} // namespace

template <typename T> bool small_prepare(gs_error *error) {
    const auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
    return CUDA_CALL(cudaFuncSetAttribute, (gram_small<T, true>), attribute, diagonal_bytes) &&
           CUDA_CALL(cudaFuncSetAttribute, (gram_small<T, false>), attribute, shared_bytes);
}

template <typename T>
void small_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials, T *c, bool add) {
    auto kernel = layout.tiles == 1 ? gram_small<T, true> : gram_small<T, false>;
    kernel<<<layout.blocks(), gram_threads, layout.tiles == 1 ? diagonal_bytes : shared_bytes, stream>>>(
        input, layout, partials, c, add);
}

template bool small_prepare<float>(gs_error *);
template bool small_prepare<double>(gs_error *);
template void small_launch(cudaStream_t, gram_input<float>, gram_layout, double *, float *, bool);
template void small_launch(cudaStream_t, gram_input<double>, gram_layout, double *, double *, bool);
