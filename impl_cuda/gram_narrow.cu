// tuned gram on tensor cores for n up to 64, where all of C is one tile and the limit is memory bandwidth.
#include "gram_mma.cuh"

namespace {

#if __CUDA_ARCH__ >= 900
template <typename T, bool aligned>
__device__ wide<T> read_rows(const gram_input<T> &input, uint64_t column, uint64_t row) {
    const T *from = input.a + column * input.k + row;
    wide<T> values;
    // A warp takes only 128 bytes of a column at a time; the hint makes memory deliver whole runs all the same.
    uint4 bits = {};
    if (aligned && column < input.n && row < input.rows)
        asm("ld.global.nc.L2::256B.v4.u32 {%0,%1,%2,%3}, [%4];"
            : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
            : "l"(from));
    memcpy(&values, &bits, sizeof values);
    for (unsigned e = 0; !aligned && e < wide<T>::count; e++)
        values.at[e] = column < input.n && row + e < input.rows ? from[e] : 0;
    return values;
}
#endif

// For n up to 8 * groups: a warp holds all of C, and reads its own rows of A straight into registers.
template <typename T, bool aligned, unsigned groups>
__global__ void __launch_bounds__(gram_threads, 8 / groups)
    gram_narrow(gram_input<T> input, gram_layout, double *partials) {
#if __CUDA_ARCH__ >= 900
    constexpr unsigned narrow = 8 * groups, warps = gram_threads / 32, loads = 8 / groups, depth = 4 * wide<T>::count;
    __shared__ double tile[narrow * narrow];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    block_sums sums[groups / 2][groups] = {};
    for (uint64_t row = (uint64_t{blockIdx.x} * warps + warp) * loads * depth; row < input.rows;
         row += uint64_t{gridDim.x} * warps * loads * depth) {
        wide<T> columns[loads][groups];
#pragma unroll
        for (unsigned j = 0; j < groups; j++)
#pragma unroll
            for (unsigned load = 0; load < loads; load++)
                columns[load][j] =
                    read_rows<T, aligned>(input, j * 8 + lane / 4, row + (lane % 4 * loads + load) * wide<T>::count);
#pragma unroll
        for (unsigned load = 0; load < loads; load++)
#pragma unroll
            for (unsigned i = 0; i < groups / 2; i++)
#pragma unroll
                for (unsigned j = 2 * i; j < groups; j++)
                    sums[i][j].add(columns[load][2 * i], columns[load][2 * i + 1], columns[load][j]);
    }
    cudaTriggerProgrammaticLaunchCompletion();
    for (unsigned i = threadIdx.x; i < narrow * narrow; i += gram_threads)
        tile[i] = 0;
    for (unsigned turn = 0; turn < warps; turn++) {
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < groups / 2; i++)
#pragma unroll
            for (unsigned j = 2 * i; j < groups; j++)
                for (unsigned which = 0; which < 4 && turn == warp; which++)
                    tile[block_sums::offset(which, i * 16, j * 8, narrow)] += sums[i][j].at[which];
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < narrow * narrow; i += gram_threads)
        partials[uint64_t{blockIdx.x} * narrow * narrow + i] = tile[i];
#endif
}

template <typename T, bool aligned> auto kernel_for(unsigned side) {
    return side == 32 ? gram_narrow<T, aligned, 4> : gram_narrow<T, aligned, 8>;
}

} // namespace

template <typename T>
void narrow_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials) {
    auto kernel = is_aligned(input) ? kernel_for<T, true>(layout.side) : kernel_for<T, false>(layout.side);
    kernel<<<layout.blocks(), gram_threads, 0, stream>>>(input, layout, partials);
}

template void narrow_launch(cudaStream_t, gram_input<float>, gram_layout, double *);
template void narrow_launch(cudaStream_t, gram_input<double>, gram_layout, double *);
