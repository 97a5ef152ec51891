// tuned gram for NVIDIA cards with fast FP64 tensor cores, through inline PTX. The idea is that of the CUDA backend's
// gram_tensor.cu, but OpenCL allows a group only 48 KiB of local memory: one stage of a 128 x 128 tile. So the next
// stage waits in registers. Smaller tiles would leave room for more stages, but need more than the L2 cache can
// deliver. The limit is the tensor cores' rate, less two barriers a stage. The host defines SIDE as 128, GROUP as 512,
// and ALIGNED as 1 where every column starts on a multiple of 16 bytes.

#define CHUNKS 8 // of 16 bytes, in one column of a panel
#define DEPTH (CHUNKS * WIDE)
#define PANEL (SIDE * CHUNKS)

// Each column permutes its chunks, so that the columns which are read together lie in different banks.
uint place_of(uint column, uint chunk) {
    return column * CHUNKS + (chunk ^ (WIDE == 2 ? column % 4 * 2 : column % 2 * 4));
}

// Eight columns as this lane needs them, from one half of a panel. Doubles are read one by one, straight into the
// registers where the instruction wants them.
wide fragment(local const wide *columns, uint part) {
    uint lane = get_local_id(0) % 32;
#if WIDE == 2
    uint chunk = part * 4 + lane % 4 / 2;
    local const real *values = (local const real *)columns + lane % 2;
    return (wide)(values[2 * place_of(lane / 4, chunk)], values[2 * place_of(lane / 4, chunk + 2)]);
#else
    return columns[place_of(lane / 4, part * 4 + lane % 4)];
#endif
}

// This work-item's chunk of a column, from `row` on. Rows past the end are zero.
wide read_chunk(global const real *column, ulong row, ulong end) {
#if ALIGNED
    return row < end ? *(global const wide *)(column + row) : (wide)0;
#else
    real values[4] = {0};
#pragma unroll
    for (uint i = 0; i < WIDE; i++)
        values[i] = row + i < end ? column[row + i] : 0;
#if WIDE == 2
    return (wide)(values[0], values[1]);
#else
    return (wide)(values[0], values[1], values[2], values[3]);
#endif
#endif
}

void multiply_add(double *sums, double a0, double a1, double a2, double a3, double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
}

// A warp's 32 x 32 outputs, as 2 x 4 blocks of 16 x 8.
void add_panels(double sums[8][4], local const wide *left, local const wide *right) {
#pragma unroll
    for (uint part = 0; part < 2; part++) {
        wide x[4], y[4];
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            x[i] = fragment(left + i * 8 * CHUNKS, part);
            y[i] = fragment(right + i * 8 * CHUNKS, part);
        }
#pragma unroll
        for (uint i = 0; i < 8; i++)
            multiply_add(sums[i], x[i / 4 * 2].x, x[i / 4 * 2 + 1].x, x[i / 4 * 2].y, x[i / 4 * 2 + 1].y, y[i % 4].x,
                         y[i % 4].y);
#if WIDE == 4
#pragma unroll
        for (uint i = 0; i < 8; i++)
            multiply_add(sums[i], x[i / 4 * 2].z, x[i / 4 * 2 + 1].z, x[i / 4 * 2].w, x[i / 4 * 2 + 1].w, y[i % 4].z,
                         y[i % 4].w);
#endif
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gram_tiles(global const real *restrict a,
                                                                          global double *partials, ulong n, ulong k,
                                                                          ulong begin, ulong end, ulong pairs,
                                                                          ulong splits) {
    local wide panels[2 * PANEL];
    uint2 tile = tile_of(get_group_id(0) % (uint)pairs);
    // Warps four apart share a scheduler; this order spreads those that idle below the diagonal over all four.
    uint id = get_local_id(0), row = id / 128 * 32, column = (id / 32 + id / 128 * 2) % 4 * 32;
    bool diagonal = tile.x == tile.y;
    bool needed = !(diagonal && row > column) && (ulong)tile.y * SIDE + column < n;
    // Columns past n repeat the last, and reach only outputs that nobody reads.
    uint columns[4];
    wide staged[4];
    ulong stride = splits * DEPTH, first = begin + get_group_id(0) / (uint)pairs * DEPTH, offset = id % CHUNKS * WIDE;
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        columns[i] = min((i < 2 ? tile.x : tile.y) * SIDE + i % 2 * (SIDE / 2) + id / CHUNKS, (uint)n - 1);
        staged[i] = read_chunk(a + columns[i] * k, first + offset, end);
    }
    double sums[8][4] = {{0}};
    for (; first < end; first += stride) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint i = 0; i < 4; i++)
            if (i < 2 || !diagonal)
                panels[i * GROUP + place_of(id / CHUNKS, id % CHUNKS)] = staged[i];
#pragma unroll
        for (uint i = 0; i < 4; i++)
            if (i < 2 || !diagonal)
                staged[i] = read_chunk(a + columns[i] * k, first + stride + offset, end);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (needed)
            add_panels(sums, panels + row * CHUNKS, panels + (diagonal ? 0 : PANEL) + column * CHUNKS);
    }
    global double *partial =
        partials + (ulong)get_group_id(0) * SIDE * SIDE + (column + id % 4 * 2) * SIDE + row + id % 32 / 4;
#pragma unroll
    for (uint i = 0; i < 32; i++)
        partial[(i / 4 % 4 * 8 + i % 2) * SIDE + i / 16 * 16 + i % 4 / 2 * 8] = sums[i / 4][i % 4];
}
