// Stands before each of tuned gram's programs: how tiles are numbered, and the second pass, which adds the partial
// tiles in a fixed order. The host defines SIDE (of a tile), PARTIAL (their type) and TENSOR.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// The row and column of the tile with this number.
uint2 tile_of(uint pair) {
    uint high = max((uint)sqrt(2.0F * pair), 2U) - 2;
    while ((ulong)(high + 1) * (high + 2) / 2 <= pair)
        high++;
    return (uint2)(pair - (uint)((ulong)high * (high + 1) / 2), high);
}

kernel void gram_add_partials(global const PARTIAL *partials, global real *c, ulong n, ulong pairs, ulong splits,
                              ulong add) {
    ulong at = item_along(0), i = at % n, j = at / n;
    if (i > j || j >= n)
        return;
    ulong pair = j / SIDE * (j / SIDE + 1) / 2 + i / SIDE;
    PARTIAL sum = 0;
#pragma unroll 8
    for (ulong split = 0; split < splits; split++)
        sum += partials[((split * pairs + pair) * SIDE + j % SIDE) * SIDE + i % SIDE];
    c[at] = add ? c[at] + sum : sum;
}

#if TENSOR
// For NVIDIA's FP64 tensor cores, through inline PTX. A panel is SIDE columns of A, each as CHUNKS chunks of 16 bytes.
#define CHUNKS 8
#define DEPTH (CHUNKS * WIDE)
#define PANEL (SIDE * CHUNKS)

// A warp adds 8 rows of A to a 16 x 8 block of C.
void multiply_add(double *sums, double a0, double a1, double a2, double a3, double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
}

void store_block(const double *sums, global double *partials, uint row, uint column) {
    uint lane = get_local_id(0) % 32;
    global double *to = partials + ((ulong)get_group_id(0) * SIDE + column + lane % 4 * 2) * SIDE + row + lane / 4;
#pragma unroll
    for (uint i = 0; i < 4; i++)
        to[i % 2 * SIDE + i / 2 * 8] = sums[i];
}
#endif
