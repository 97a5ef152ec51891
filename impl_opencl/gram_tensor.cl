// tuned gram for NVIDIA cards with fast FP64 tensor cores, through inline PTX. The idea is that of the CUDA backend's
// gram_tensor.cu, but OpenCL allows a group only 48 KiB of local memory. So tiles are 64 x 64, with four warps and two
// stages, and several groups on a processor hide each other's waits. The limit is the L2 cache's bandwidth.
// The host defines SIDE as 64, and ALIGNED as 1 where every column starts on a multiple of 16 bytes.

#define CHUNKS 8 // of 16 bytes, in one column of a panel
#define DEPTH (CHUNKS * WIDE)
#define PANEL (SIDE * CHUNKS)

// Odd columns swap their halves, which keeps the two columns that a quarter warp reads in different banks.
uint place_of(uint column, uint chunk) {
    return column * CHUNKS + (chunk ^ (column % 2 * 4));
}

// `from` is this work-item's chunk of its first column. What lies outside the matrix becomes zero.
void load_panel(local wide *to, global const real *a, global const real *from, ulong k, int columns_left, uint rows) {
    uint address = (uint)(ulong)(to + place_of(get_local_id(0) / CHUNKS, get_local_id(0) % CHUNKS));
#pragma unroll
    for (int column = 0; column < SIDE; column += GROUP / CHUNKS, address += GROUP * 16, from += k * (GROUP / CHUNKS)) {
        uint valid = column < columns_left ? rows : 0;
#if ALIGNED
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"((ulong)(valid ? from : a)),
                     "r"(valid * REAL_BYTES)
                     : "memory");
#else
#pragma unroll
        for (uint e = 0; e < WIDE; e++)
            asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address + e * REAL_BYTES),
                         "l"((ulong)(e < valid ? from + e : a)), "n"(REAL_BYTES), "r"(e < valid ? REAL_BYTES : 0)
                         : "memory");
#endif
    }
}

void multiply_add(double *sums, double a0, double a1, double a2, double a3, double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a0), "d"(a1), "d"(a2), "d"(a3), "d"(b0), "d"(b1));
}

// A warp's 32 x 32 outputs, as 2 x 4 blocks of 16 x 8.
void add_panels(double sums[8][4], local const wide *left, local const wide *right) {
    uint lane = get_local_id(0) % 32;
#pragma unroll
    for (uint part = 0; part < 2; part++) {
        uint place = place_of(lane / 4, part * 4 + lane % 4);
        wide x[4], y[4];
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            x[i] = left[i * 8 * CHUNKS + place];
            y[i] = right[i * 8 * CHUNKS + place];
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

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gram_tiles(global const real *a, global double *partials,
                                                                          ulong n, ulong k, ulong begin, ulong end,
                                                                          ulong pairs, ulong splits) {
    local wide panels[2][2][PANEL];
    uint2 tile = tile_of(get_group_id(0) % (uint)pairs);
    // Warps swap roles from group to group, so that the one which idles on the diagonal is not always on one scheduler.
    uint id = get_local_id(0), role = (id / 32 + get_group_id(0) / (uint)pairs) % 4, row = role % 2 * 32,
         column = role / 2 * 32;
    bool diagonal = tile.x == tile.y;
    ulong low = (ulong)tile.x * SIDE + id / CHUNKS, high = (ulong)tile.y * SIDE + id / CHUNKS;
    ulong stride = splits * DEPTH, first = begin + get_group_id(0) / (uint)pairs * DEPTH;
    double sums[8][4] = {{0}};
    // Each turn starts the copy of one stage, and multiplies the one before.
    for (ulong next = first, turn = 0; next < end + stride; next += stride, turn++) {
        asm volatile("cp.async.wait_all;" ::: "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        uint stage = turn % 2;
        ulong at = next + id % CHUNKS * WIDE;
        uint rows = at < end ? (uint)min((ulong)WIDE, end - at) : 0;
        load_panel(panels[stage][0], a, a + low * k + at, k, (int)(n - low), rows);
        if (!diagonal)
            load_panel(panels[stage][1], a, a + high * k + at, k, (int)(n - high), rows);
        if (turn > 0 && !(diagonal && row > column))
            add_panels(sums, panels[stage ^ 1][0] + row * CHUNKS, panels[stage ^ 1][!diagonal] + column * CHUNKS);
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    global double *partial =
        partials + (ulong)get_group_id(0) * SIDE * SIDE + (column + id % 4 * 2) * SIDE + row + id % 32 / 4;
#pragma unroll
    for (uint i = 0; i < 32; i++)
        partial[(i / 4 % 4 * 8 + i % 2) * SIDE + i / 16 * 16 + i % 4 / 2 * 8] = sums[i / 4][i % 4];
}
