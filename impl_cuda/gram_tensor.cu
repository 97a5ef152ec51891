// tuned gram on FP64 tensor cores (compute capability 9.0 and later, where FP64 is fast). They outrun the FP32 units
// there, so f32 input is widened as it is read. Tiles of 128 x 128 pass through shared memory; the limit is the
// tensor cores' rate.
#include "gram_mma.cuh"

namespace {

constexpr unsigned side = 128;
constexpr unsigned chunks = 8; // of 16 bytes, in one column of a panel
constexpr unsigned panel_chunks = side * chunks;
constexpr unsigned stages = 3, stage_panels = 2;
constexpr unsigned shared_bytes = stages * stage_panels * panel_chunks * 16;

#if __CUDA_ARCH__ >= 900

// Each column permutes its chunks, so that the columns which are read together lie in different banks.
template <typename T> __device__ unsigned place_of(unsigned column, unsigned chunk) {
    return column * chunks + (chunk ^ (sizeof(T) == 8 ? column % 4 * 2 : column % 2 * 4));
}

// Columns [first, first + 8) as this lane needs them, from one half of a panel.
__device__ wide<float> fragment(const wide<float> *panel, unsigned first, unsigned half) {
    unsigned lane = threadIdx.x % 32;
    return panel[first * chunks + place_of<float>(lane / 4, half * 4 + lane % 4)];
}

// Doubles are read one by one: the instruction wants two columns in neighbouring registers, and a wide read would need
// moves that stall the tensor cores.
__device__ wide<double> fragment(const wide<double> *panel, unsigned first, unsigned half) {
    unsigned lane = threadIdx.x % 32, chunk = half * 4 + lane % 4 / 2;
    return {panel[first * chunks + place_of<double>(lane / 4, chunk)].at[lane % 2],
            panel[first * chunks + place_of<double>(lane / 4, chunk + 2)].at[lane % 2]};
}

// Copies panels of 128 columns by 128 bytes. Rows past the end become zero. Columns past n are left as they are, since
// they reach only outputs that nobody reads.
template <typename T, bool aligned> struct column_loader {
    static constexpr unsigned count = wide<T>::count, columns_at_once = gram_threads / chunks;
    const T *start;
    int columns_left;

    __device__ column_loader(const gram_input<T> &input, unsigned tile) {
        uint64_t first = uint64_t{tile} * side + threadIdx.x / chunks;
        start = input.a + first * input.k + threadIdx.x % chunks * count;
        columns_left = static_cast<int>(static_cast<int64_t>(input.n - first));
    }

    __device__ void load(const gram_input<T> &input, uint64_t first_row, wide<T> *to) const {
        uint64_t row = first_row + threadIdx.x % chunks * count;
        const T *from = start + first_row;
        auto address = static_cast<unsigned>(
            __cvta_generic_to_shared(to + place_of<T>(threadIdx.x / chunks, threadIdx.x % chunks)));
#pragma unroll
        for (int column = 0; column < static_cast<int>(side); column += columns_at_once) {
            if (aligned && column < columns_left)
                copy_chunk(address, from, row < input.rows);
#pragma unroll
            for (unsigned e = 0; e < count; e++)
                if (!aligned && column < columns_left)
                    asm volatile(
                        "cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address + e * unsigned{sizeof(T)}),
                        "l"(from + e), "n"(sizeof(T)), "r"(row + e < input.rows ? unsigned{sizeof(T)} : 0)
                        : "memory");
            address += columns_at_once * chunks * 16;
            from += columns_at_once * input.k;
        }
    }
};

// Above the diagonal, a warp takes 64 x 32 outputs.
struct full_tile {
    static constexpr bool diagonal = false;
    block_sums sums[4][4] = {};
    unsigned row = threadIdx.x / 32 % 2 * 64, column = threadIdx.x / 64 * 32;

    template <typename T> __device__ void add(const wide<T> *panel, unsigned half) {
        wide<T> right[4];
#pragma unroll
        for (unsigned j = 0; j < 4; j++)
            right[j] = fragment(panel, side + column + j * 8, half);
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            wide<T> upper = fragment(panel, row + i * 16, half), lower = fragment(panel, row + i * 16 + 8, half);
#pragma unroll
            for (unsigned j = 0; j < 4; j++)
                sums[i][j].add(upper, lower, right[j]);
        }
    }

    __device__ void store(double *tile) const {
#pragma unroll
        for (unsigned i = 0; i < 16; i++)
            sums[i / 4][i % 4].store(tile, row + i / 4 * 16, column + i % 4 * 8, side);
    }
};

// On the diagonal only 72 of the 128 blocks are needed. Two warps share the long band of rows `band` and the short band
// 7 - `band`, taking every other block: 9 each, in place of 16.
template <unsigned band> struct diagonal_tile {
    static constexpr bool diagonal = true;
    static constexpr unsigned short_band = 7 - band;
    block_sums long_sums[8 - band] = {}, short_sums[band + 1] = {};
    unsigned column = threadIdx.x / 128 * 8;

    template <typename T> __device__ void add(const wide<T> *panel, unsigned half) {
        wide<T> left[4] = {fragment(panel, band * 16, half), fragment(panel, band * 16 + 8, half),
                           fragment(panel, short_band * 16, half), fragment(panel, short_band * 16 + 8, half)};
#pragma unroll
        for (unsigned j = band; j < 8; j++) {
            wide<T> right = fragment(panel, j * 16 + column, half);
            long_sums[j - band].add(left[0], left[1], right);
            if (j >= short_band)
                short_sums[j - short_band].add(left[2], left[3], right);
        }
    }

    __device__ void store(double *tile) const {
#pragma unroll
        for (unsigned j = band; j < 8; j++) {
            long_sums[j - band].store(tile, band * 16, j * 16 + column, side);
            if (j >= short_band)
                short_sums[j - short_band].store(tile, short_band * 16, j * 16 + column, side);
        }
    }
};

// Splits take stages in turn, not spans, so that all blocks move down A together and share its rows in the L2 cache.
template <typename Tile, typename T, bool aligned>
__device__ void run_tile(const gram_input<T> &input, gram_task task, wide<T> *shared, double *partial) {
    // A step is one panel of each operand; on the diagonal they are the same one.
    constexpr unsigned depth = chunks * wide<T>::count, step_panels = Tile::diagonal ? 1 : 2;
    constexpr unsigned steps = stage_panels / step_panels;
    const column_loader<T, aligned> left(input, task.low), right(input, task.high);
    const uint64_t first = uint64_t{task.split} * steps * depth, stride = uint64_t{task.splits} * steps * depth;
    auto panel = [&](unsigned stage, unsigned step) {
        return shared + (stage * stage_panels + step * step_panels) * panel_chunks;
    };
    auto load = [&](uint64_t row, unsigned stage, unsigned step) {
        left.load(input, row + step * depth, panel(stage, step));
        if (!Tile::diagonal)
            right.load(input, row + step * depth, panel(stage, step) + panel_chunks);
        if (step + 1 == steps)
            asm volatile("cp.async.commit_group;" ::: "memory");
    };
    for (unsigned stage = 0; stage + 1 < stages; stage++)
        for (unsigned step = 0; step < steps; step++)
            load(first + stage * stride, stage, step);
    Tile tile;
    unsigned stage = 0;
    for (uint64_t row = first; row < input.rows; row += stride) {
        asm volatile("cp.async.wait_group %0;" ::"n"(stages - 2) : "memory");
        asm volatile("barrier.sync 0;" ::: "memory"); // unlike __syncthreads, warps may meet it in different code
#pragma unroll
        for (unsigned step = 0; step < steps; step++) {
            tile.add(panel(stage, step), 0);
            load(row + (stages - 1) * stride, stage ? stage - 1 : stages - 1, step);
            tile.add(panel(stage, step), 1);
        }
        stage = stage + 1 == stages ? 0 : stage + 1;
    }
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    tile.store(partial);
}

#endif

template <typename T, bool aligned>
__global__ void __launch_bounds__(gram_threads, 1)
    gram_tensor(gram_input<T> input, gram_layout layout, double *partials) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ uint4 shared_memory[];
    auto *shared = reinterpret_cast<wide<T> *>(shared_memory);
    gram_task task = task_of(layout, blockIdx.x);
    double *partial = partials + uint64_t{blockIdx.x} * side * side;
    unsigned band = threadIdx.x / 32 % 4;
    if (task.low != task.high)
        run_tile<full_tile, T, aligned>(input, task, shared, partial);
    else if (band == 0)
        run_tile<diagonal_tile<0>, T, aligned>(input, task, shared, partial);
    else if (band == 1)
        run_tile<diagonal_tile<1>, T, aligned>(input, task, shared, partial);
    else if (band == 2)
        run_tile<diagonal_tile<2>, T, aligned>(input, task, shared, partial);
    else
        run_tile<diagonal_tile<3>, T, aligned>(input, task, shared, partial);
#endif
}

} // namespace

template <typename T> bool tensor_prepare(const gs_queue *queue, bool *usable, gs_error *error) {
    int fp64_ratio = 0, shared_limit = 0;
    cudaFuncAttributes built;
    if (!CUDA_CALL(cudaDeviceGetAttribute, &fp64_ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, queue->device) ||
        !CUDA_CALL(cudaDeviceGetAttribute, &shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, queue->device) ||
        !CUDA_CALL(cudaFuncGetAttributes, &built, gram_tensor<T, true>))
        return false;
    *usable = built.ptxVersion >= 90 && fp64_ratio <= 2 && shared_limit >= static_cast<int>(shared_bytes);
    const auto attribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
    return !*usable || (CUDA_CALL(cudaFuncSetAttribute, gram_tensor<T, true>, attribute, shared_bytes) &&
                        CUDA_CALL(cudaFuncSetAttribute, gram_tensor<T, false>, attribute, shared_bytes));
}

template <typename T>
void tensor_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials) {
    auto kernel = is_aligned(input) ? gram_tensor<T, true> : gram_tensor<T, false>;
    kernel<<<layout.blocks(), gram_threads, shared_bytes, stream>>>(input, layout, partials);
}

template bool tensor_prepare<float>(const gs_queue *, bool *, gs_error *);
template bool tensor_prepare<double>(const gs_queue *, bool *, gs_error *);
template void tensor_launch(cudaStream_t, gram_input<float>, gram_layout, double *);
template void tensor_launch(cudaStream_t, gram_input<double>, gram_layout, double *);
