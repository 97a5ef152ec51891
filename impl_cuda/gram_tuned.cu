// tuned gram: cuBLAS's syrk does not split k, so a tall matrix leaves most of the card idle, and its gemm computes both
// triangles. This computes the upper tiles only, splits k until the card is full, and adds the partial tiles in a fixed
// order. gram_tensor.cu, gram_small.cu and gram_narrow.cu have the fast paths; the one here needs only FMA units, whose
// rate is its limit.
#include <cmath>

#include "gram_tiles.cuh"

namespace {

enum { SIDE, TILES, SPLITS, DIAGONAL_SPLITS, TENSOR, LIBRARY, SMALL }; // positions in the plan's state

constexpr unsigned depth = 16, threads_across = 16;

template <typename T, unsigned per_thread>
__global__ void __launch_bounds__(gram_threads) gram_fma(gram_input<T> input, gram_layout layout, T *partials) {
    constexpr unsigned side = threads_across * per_thread;
    __shared__ T left[depth][side + 1], right[depth][side + 1];
    gram_task task = task_of(layout, blockIdx.x);
    unsigned x = threadIdx.x % threads_across, y = threadIdx.x / threads_across;
    T sums[per_thread][per_thread] = {};
    for (uint64_t first = uint64_t{task.split} * depth; first < input.rows; first += uint64_t{task.splits} * depth) {
        for (unsigned column = y; column < side; column += threads_across) {
            uint64_t row = first + x, i = uint64_t{task.low} * side + column, j = uint64_t{task.high} * side + column;
            left[x][column] = row < input.rows && i < input.n ? input.a[i * input.k + row] : 0;
            right[x][column] = row < input.rows && j < input.n ? input.a[j * input.k + row] : 0;
        }
        __syncthreads();
#pragma unroll
        for (unsigned row = 0; row < depth; row++)
            for (unsigned j = 0; j < per_thread; j++)
                for (unsigned i = 0; i < per_thread; i++)
                    sums[j][i] += left[row][x + i * threads_across] * right[row][y + j * threads_across];
        __syncthreads();
    }
    T *partial = partials + uint64_t{blockIdx.x} * side * side;
    for (unsigned j = 0; j < per_thread; j++)
        for (unsigned i = 0; i < per_thread; i++)
            partial[(y + j * threads_across) * side + x + i * threads_across] = sums[j][i];
}

// Block x takes column x of C. The threads along y share an output's splits.
template <typename T, typename Partial>
__global__ void gram_add_partials(const Partial *partials, gram_layout layout, T *c, uint64_t n, bool add) {
    constexpr unsigned at_once = 16; // reads in flight
    __shared__ Partial shares[gram_threads];
    unsigned j = blockIdx.x, i = blockIdx.y * blockDim.x + threadIdx.x;
    if (blockIdx.y * blockDim.x > j)
        return;
    unsigned low = i / layout.side, high = j / layout.side;
    bool diagonal = low == high;
    unsigned first = diagonal ? layout.above() * layout.splits + low : high * (high - 1) / 2 + low;
    unsigned stride = diagonal ? layout.tiles : layout.above();
    unsigned splits = i > j ? 0 : diagonal ? layout.diagonal_splits : layout.splits;
    Partial sum = 0;
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    const Partial *from = partials + (uint64_t{first} * layout.side + j % layout.side) * layout.side + i % layout.side;
    for (unsigned split = threadIdx.y; split < splits; split += at_once * blockDim.y) {
        Partial parts[at_once];
#pragma unroll
        for (unsigned part = 0, which = split; part < at_once; part++, which += blockDim.y)
            parts[part] = which < splits ? from[uint64_t{which * stride} * layout.side * layout.side] : 0;
        for (Partial part : parts)
            sum += part;
    }
    shares[threadIdx.y * blockDim.x + threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y || i > j)
        return;
    for (unsigned y = 1; y < blockDim.y; y++)
        sum += shares[y * blockDim.x + threadIdx.x];
    c[j * n + i] = static_cast<T>(add ? c[j * n + i] + sum : sum);
}

// The same for one small tile, whose many splits a warp adds for each output.
template <typename T, typename Partial>
__global__ void gram_add_small_tile(const Partial *partials, gram_layout layout, T *c, uint64_t n, bool add) {
    constexpr unsigned at_once = 5; // reads in flight
    unsigned at = (blockIdx.x * gram_threads + threadIdx.x) / 32, i = at % small_side, j = at / small_side;
    if (i > j || j >= n)
        return;
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    Partial sum = 0;
    for (unsigned split = threadIdx.x % 32; split < layout.diagonal_splits; split += at_once * 32) {
        Partial parts[at_once];
#pragma unroll
        for (unsigned part = 0, which = split; part < at_once; part++, which += 32)
            parts[part] = which < layout.diagonal_splits ? partials[which * small_side * small_side + at] : 0;
        for (Partial part : parts)
            sum += part;
    }
    for (unsigned distance = 1; distance < 32; distance *= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        c[j * n + i] = static_cast<T>(add ? c[j * n + i] + sum : sum);
}

// Minimises waves times the longest block. `diagonal_cost` is a diagonal tile's work over a full one's.
gram_layout choose_splits(gram_layout layout, uint64_t k, unsigned slots, double diagonal_cost) {
    const double overhead_rows = 96; // filling the pipeline, and writing and adding the partial tile
    gram_layout best = layout;
    double least = INFINITY;
    for (layout.splits = 1; layout.splits <= 2 * slots; layout.splits++)
        for (double extra = 0; extra <= 1; extra++) {
            layout.diagonal_splits = static_cast<unsigned>(fmax(1, floor(layout.splits * diagonal_cost) + extra));
            if (layout.splits > 1 && uint64_t{layout.above()} * layout.splits > 8 * slots)
                return best;
            double longest = fmax(layout.above() ? 1.0 / layout.splits : 0, diagonal_cost / layout.diagonal_splits);
            double time = static_cast<double>(gs_divide_up(layout.blocks(), slots)) *
                          (longest * static_cast<double>(k) + overhead_rows);
            if (time < least * 0.999 && uint64_t{layout.diagonal_splits - 1} * 64 <= k) {
                least = time;
                best = layout;
            }
        }
    return best;
}

// Small tiles read more of A, and spare the large ones' partial tiles. Pieces begin at multiples of 32 rows, so where
// the whole is aligned, each of them is.
template <typename T> bool suits_small_tiles(uint64_t n, uint64_t k, unsigned processors) {
    const uint64_t most_rows_each = 2500; // of a tile, for each processor
    uint64_t tiles = gs_divide_up(n, small_side);
    return k % wide<T>::count == 0 && (tiles == 1 || k <= most_rows_each * processors / (tiles * (tiles + 1) / 2));
}

// A block for each processor, but k is split only where that saves more than the second pass costs.
gram_layout split_small_tiles(uint64_t n, uint64_t k, unsigned processors) {
    const uint64_t least_rows_saved = 400;
    gram_layout layout = {small_side, blocks_for(n, small_side), 1, 1};
    uint64_t splits = gs_min(processors / layout.blocks(), k / 64);
    if (splits > 1 && k - k / splits > least_rows_saved)
        layout.splits = layout.diagonal_splits = static_cast<unsigned>(splits);
    return layout;
}

template <typename T> bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    uint64_t n = problem->size[GS_GRAM_N], k = problem->size[GS_GRAM_K], resident = 0;
    bool tensor = false;
    if (!check_grid(n, gs_divide_up(n, 16), error) || (!problem->portable && !tensor_prepare<T>(queue, &tensor, error)))
        return false;
    // This many columns fill the card without splitting k, and cuBLAS is then at the limit of the same units.
    plan->state[LIBRARY] = !problem->portable && n >= 3072 && (!tensor || sizeof(T) == 8);
    if (plan->state[LIBRARY])
        return prepare_blas(queue, problem, plan, error) && gs_take_path(plan, "calls cuBLAS syrk");
    bool small = tensor && suits_small_tiles<T>(n, k, queue->processors);
    if (small && !small_prepare<T>(error))
        return false;
    unsigned side = n <= 32 || small ? 32 : n <= 64 || !tensor ? 64 : 128;
    if (!load_kernel(queue, side == 32 ? gram_fma<T, 2> : gram_fma<T, 4>, gram_threads, &resident, error))
        return false;
    unsigned slots = tensor ? queue->processors * (side == 32 ? 2 : 1) : blocks_for(resident, gram_threads);
    gram_layout layout = small ? split_small_tiles(n, k, queue->processors)
                               : choose_splits({side, blocks_for(n, side), 1, 1}, k, slots, side == 128 ? 9.0 / 16 : 1);
    plan->state[SIDE] = layout.side;
    plan->state[TILES] = layout.tiles;
    plan->state[SPLITS] = layout.splits;
    plan->state[DIAGONAL_SPLITS] = layout.diagonal_splits;
    plan->state[TENSOR] = tensor;
    plan->state[SMALL] = small;
    plan->scratch_bytes = uint64_t{layout.blocks()} * side * side * (tensor ? sizeof(double) : sizeof(T));
    return gs_take_path(plan, "%s, %u x %u tiles", tensor ? "FP64 tensor cores" : "portable FMA", side, side);
}

template <typename T, typename Partial> bool add_partials(const gs_piece *piece, gram_layout layout, gs_error *error) {
    uint64_t n = piece->problem->size[GS_GRAM_N];
    // Only a small C has too few outputs to fill the card with a thread each.
    unsigned sharing = n <= 64 ? 32 : n <= 128 ? 16 : n <= 256 ? 4 : 1;
    // After a tensor kernel this one may be set up while that one still runs, and waits for it on the device.
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t shape = {dim3(static_cast<unsigned>(n), blocks_for(n, gram_threads / sharing)),
                                dim3(gram_threads / sharing, sharing),
                                0,
                                piece->queue->stream,
                                &early,
                                piece->plan->state[TENSOR] ? 1U : 0U};
    if (n <= small_side) {
        shape.gridDim = small_side * small_side * 32 / gram_threads;
        shape.blockDim = gram_threads;
    }
    auto kernel = n <= small_side ? gram_add_small_tile<T, Partial> : gram_add_partials<T, Partial>;
    return launched(error) &&
           CUDA_CALL(cudaLaunchKernelEx, &shape, kernel, static_cast<const Partial *>(piece->scratch), layout,
                     array_of<T>(piece, GS_GRAM_C), n, piece->index > 0);
}

template <typename T> bool launch(const gs_piece *piece, gs_error *error) {
    const uint64_t *state = piece->plan->state;
    if (state[LIBRARY])
        return gram_launch_syrk(piece, error);
    gram_layout layout = {static_cast<unsigned>(state[SIDE]), static_cast<unsigned>(state[TILES]),
                          static_cast<unsigned>(state[SPLITS]), static_cast<unsigned>(state[DIAGONAL_SPLITS])};
    gram_input<T> input = {array_of<T>(piece, GS_GRAM_A) + piece->begin, piece->problem->size[GS_GRAM_N],
                           piece->problem->size[GS_GRAM_K], piece->end - piece->begin};
    if (state[SMALL]) {
        small_launch(piece->queue->stream, input, layout, static_cast<double *>(piece->scratch),
                     array_of<T>(piece, GS_GRAM_C), piece->index > 0);
        return layout.splits > 1 ? add_partials<T, double>(piece, layout, error) : launched(error);
    }
    if (state[TENSOR]) {
        (layout.side <= 64 ? narrow_launch<T> : tensor_launch<T>)(piece->queue->stream, input, layout,
                                                                  static_cast<double *>(piece->scratch));
        return add_partials<T, double>(piece, layout, error);
    }
    auto kernel = layout.side == 32 ? gram_fma<T, 2> : gram_fma<T, 4>;
    kernel<<<layout.blocks(), gram_threads, 0, piece->queue->stream>>>(input, layout, static_cast<T *>(piece->scratch));
    return add_partials<T, T>(piece, layout, error);
}

} // namespace

const gs_kernel gram_tuned_kernels[] = {
    {"gram", "tuned", PREPARE(prepare), LAUNCH(launch)},
    {},
};
