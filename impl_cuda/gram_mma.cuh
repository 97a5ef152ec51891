// What tuned gram's tensor-core kernels share.
//
// A sum over k may take its terms in any order, so a lane may read 16 consecutive bytes of a column and use them as
// whichever rows the instruction expects of it. Both operands are columns of A, and are read the same way.
#pragma once

#include "gram_tiles.cuh"

#if __CUDA_ARCH__ >= 900

// A 16 x 8 block of C. With group = lane / 4, a lane holds rows group and group + 8 of columns 2 (lane % 4) and the
// next.
struct block_sums {
    double at[4];

    // `upper` and `lower` are this lane's part of columns group and group + 8 of the left operand.
    template <typename T> __device__ void add(const wide<T> &upper, const wide<T> &lower, const wide<T> &right) {
#pragma unroll
        for (unsigned i = 0; i < wide<T>::count; i += 2)
            asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                : "+d"(at[0]), "+d"(at[1]), "+d"(at[2]), "+d"(at[3])
                : "d"(double{upper.at[i]}), "d"(double{lower.at[i]}), "d"(double{upper.at[i + 1]}),
                  "d"(double{lower.at[i + 1]}), "d"(double{right.at[i]}), "d"(double{right.at[i + 1]}));
    }

    __device__ static unsigned offset(unsigned which, unsigned row, unsigned column, unsigned tile_side) {
        unsigned lane = threadIdx.x % 32;
        return (column + lane % 4 * 2 + which % 2) * tile_side + row + lane / 4 + which / 2 * 8;
    }

    __device__ void store(double *tile, unsigned row, unsigned column, unsigned tile_side) const {
        for (unsigned which = 0; which < 4; which++)
            tile[offset(which, row, column, tile_side)] = at[which];
    }
};

// Starts a copy of 16 bytes to shared memory, or of zeros where the source is not `inside` the matrix.
__device__ inline void copy_chunk(unsigned shared_address, const void *from, bool inside) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address), "l"(from), "r"(inside ? 16 : 0)
                 : "memory");
}

#endif
