// tuned f32 gram for NVIDIA cards with fast FP64 tensor cores, which outrun their FP32 units: values are widened as
// they are read. OpenCL allows a group only 48 KiB of local memory, so tiles are 64 x 64, with four warps and two
// stages, and several groups on a processor hide each other's waits. The limit is the tensor cores' rate. The host
// defines SIDE as 64, GROUP as 128, and ALIGNED as 1 where every column starts on a multiple of 16 bytes.

// Odd columns swap their halves, which keeps the two columns that a quarter warp reads in different banks.
uint place_of(uint column, uint chunk) {
    return column * CHUNKS + (chunk ^ (column % 2 * 4));
}

// `from` is this work-item's chunk of its first column, at `row`. Rows past the end become zero. Columns past n are
// left as they are, since they reach only outputs that nobody reads.
void load_panel(local wide *to, global const real *from, ulong k, int columns_left, ulong row, ulong end) {
    uint address = (uint)(ulong)(to + place_of(get_local_id(0) / CHUNKS, get_local_id(0) % CHUNKS));
#pragma unroll
    for (int column = 0; column < SIDE; column += GROUP / CHUNKS, address += GROUP * 16, from += k * (GROUP / CHUNKS)) {
#if ALIGNED
        if (column < columns_left)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"((ulong)from),
                         "r"(row < end ? 16 : 0)
                         : "memory");
#else
#pragma unroll
        for (uint e = 0; e < WIDE; e++)
            if (column < columns_left)
                asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address + e * REAL_BYTES),
                             "l"((ulong)(from + e)), "n"(REAL_BYTES), "r"(row + e < end ? REAL_BYTES : 0)
                             : "memory");
#endif
    }
}

// A warp's 32 x 32 outputs, as 2 x 4 blocks of 16 x 8.
void add_panels(double sums[8][4], local const wide *left, local const wide *right) {
#pragma unroll
    for (uint part = 0; part < 2; part++) {
        uint lane = get_local_id(0) % 32, place = place_of(lane / 4, part * 4 + lane % 4);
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
#pragma unroll
        for (uint i = 0; i < 8; i++)
            multiply_add(sums[i], x[i / 4 * 2].z, x[i / 4 * 2 + 1].z, x[i / 4 * 2].w, x[i / 4 * 2 + 1].w, y[i % 4].z,
                         y[i % 4].w);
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
        load_panel(panels[stage][0], a + low * k + at, k, (int)(n - low), at, end);
        if (!diagonal)
            load_panel(panels[stage][1], a + high * k + at, k, (int)(n - high), at, end);
        if (turn > 0 && !(diagonal && row > column))
            add_panels(sums, panels[stage ^ 1][0] + row * CHUNKS, panels[stage ^ 1][!diagonal] + column * CHUNKS);
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
#pragma unroll
    for (uint block = 0; block < 8; block++)
        store_block(sums[block], partials, row + block / 4 * 16, column + block % 4 * 8);
}
