// How tuned gram shares the upper triangle and k among blocks. Each block leaves one partial tile.
#pragma once

#include "queue.cuh"

struct gram_layout {
    unsigned side;            // of a tile
    unsigned tiles;           // along one edge of C
    unsigned splits;          // blocks for each tile above the diagonal
    unsigned diagonal_splits; // blocks for each tile on it

    __host__ __device__ unsigned above() const {
        return tiles * (tiles - 1) / 2;
    }
    __host__ __device__ unsigned blocks() const {
        return above() * splits + tiles * diagonal_splits;
    }
};

struct gram_task {
    unsigned low, high; // the tile's row and column
    unsigned split, splits;
};

// Blocks of one split are neighbours, so that they meet the same rows of A in the cache.
__device__ inline gram_task task_of(gram_layout layout, unsigned block) {
    unsigned above = layout.above();
    if (block >= above * layout.splits) {
        block -= above * layout.splits;
        return {block % layout.tiles, block % layout.tiles, block / layout.tiles, layout.diagonal_splits};
    }
    unsigned pair = block % above, high = static_cast<unsigned>(sqrtf(2.0F * static_cast<float>(pair)));
    while (high * (high + 1) / 2 <= pair)
        high++;
    return {pair - high * (high - 1) / 2, high, block / above, layout.splits};
}

template <typename T> struct gram_input {
    const T *a; // the piece's first row
    uint64_t n, k, rows;
};

// Every column's rows are whole chunks of 16 bytes.
template <typename T> bool is_aligned(const gram_input<T> &input) {
    return (input.k | input.rows) % wide<T>::count == 0 && reinterpret_cast<uintptr_t>(input.a) % 16 == 0;
}

constexpr unsigned gram_threads = 256, small_side = 32;

bool gram_launch_syrk(const gs_piece *piece, gs_error *error);

// The tensor-core kernels: `tensor` for a side of 128, `narrow` for one tile of 32 or 64, and `small` for tiles of 32
// on aligned columns. Partial tiles are double in both precisions.
template <typename T> bool tensor_prepare(const gs_queue *queue, bool *usable, gs_error *error);
template <typename T>
void tensor_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials);
template <typename T>
void narrow_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials);
template <typename T> bool small_prepare(gs_error *error);
template <typename T>
void small_launch(cudaStream_t stream, gram_input<T> input, gram_layout layout, double *partials, T *c, bool add);
