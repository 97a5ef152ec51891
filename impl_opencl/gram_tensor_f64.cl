// tuned f64 gram for NVIDIA cards with fast FP64 tensor cores. The idea is that of the CUDA backend's gram_tensor.cu,
// but OpenCL allows a group only 48 KiB of local memory: one stage of a 128 x 128 tile. So the next stage waits in
// registers. Smaller tiles would leave room for more stages, but in f64 they need more than the L2 cache can deliver.
// The host defines SIDE as 128, GROUP as 256, and ALIGNED as 1 where every column starts on a multiple of 16 bytes.

#define READS (2 * PANEL / GROUP)

// Each column permutes its chunks, so that the columns which are read together lie in different banks.
uint place_of(uint column, uint chunk) {
    return column * CHUNKS + (chunk ^ (column % 4 * 2));
}

// Eight columns as this lane needs them, from one half of a panel. The two values are read one by one, straight into
// the registers where the instruction wants them.
double2 fragment(local const double2 *columns, uint part) {
    uint lane = get_local_id(0) % 32, chunk = part * 4 + lane % 4 / 2;
    local const double *values = (local const double *)columns + lane % 2;
    return (double2)(values[2 * place_of(lane / 4, chunk)], values[2 * place_of(lane / 4, chunk + 2)]);
}

// Rows past the end are zero. As PTX, the read stays ahead of the barrier, and does not sink to where it is used.
double2 read_chunk(global const double *column, ulong row, ulong end) {
    double x = 0, y = 0;
#if ALIGNED
    if (row < end)
        asm volatile("ld.global.nc.v2.f64 {%0,%1}, [%2];" : "=d"(x), "=d"(y) : "l"((ulong)(column + row)) : "memory");
#else
    if (row < end)
        asm volatile("ld.global.nc.f64 %0, [%1];" : "=d"(x) : "l"((ulong)(column + row)) : "memory");
    if (row + 1 < end)
        asm volatile("ld.global.nc.f64 %0, [%1];" : "=d"(y) : "l"((ulong)(column + row + 1)) : "memory");
#endif
    return (double2)(x, y);
}

// A warp's 64 x 32 outputs, as 4 x 4 blocks of 16 x 8.
void add_panels(double sums[16][4], local const double2 *left, local const double2 *right) {
#pragma unroll
    for (uint part = 0; part < 2; part++) {
        double2 y[4];
#pragma unroll
        for (uint j = 0; j < 4; j++)
            y[j] = fragment(right + j * 8 * CHUNKS, part);
#pragma unroll
        for (uint i = 0; i < 4; i++) {
            double2 upper = fragment(left + i * 16 * CHUNKS, part),
                    lower = fragment(left + (i * 16 + 8) * CHUNKS, part);
#pragma unroll
            for (uint j = 0; j < 4; j++)
                multiply_add(sums[i * 4 + j], upper.x, lower.x, upper.y, lower.y, y[j].x, y[j].y);
        }
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gram_tiles(global const double *restrict a,
                                                                          global double *partials, ulong n, ulong k,
                                                                          ulong begin, ulong end, ulong pairs,
                                                                          ulong splits) {
    local double2 panels[2 * PANEL];
    uint2 tile = tile_of(get_group_id(0) % (uint)pairs);
    uint id = get_local_id(0), row = id / 128 * 64, column = (id / 32 + id / 128 * 2) % 4 * 32;
    bool needed = !(tile.x == tile.y && row > column) && (ulong)tile.y * SIDE + column < n;
    ulong stride = splits * DEPTH, first = begin + get_group_id(0) / (uint)pairs * DEPTH, offset = id % CHUNKS * WIDE;
    // Columns past n repeat the last, and reach only outputs that nobody reads.
    global const double *from[READS];
    double2 staged[READS];
#pragma unroll
    for (uint i = 0; i < READS; i++) {
        uint wanted = (i < READS / 2 ? tile.x : tile.y) * SIDE + i % (READS / 2) * (GROUP / CHUNKS) + id / CHUNKS;
        from[i] = a + min(wanted, (uint)n - 1) * k;
        staged[i] = read_chunk(from[i], first + offset, end);
    }
    double sums[16][4] = {{0}};
    for (; first < end; first += stride) {
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (uint i = 0; i < READS; i++)
            panels[i * GROUP + place_of(id / CHUNKS, id % CHUNKS)] = staged[i];
#pragma unroll
        for (uint i = 0; i < READS; i++)
            staged[i] = read_chunk(from[i], first + stride + offset, end);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (needed)
            add_panels(sums, panels + row * CHUNKS, panels + PANEL + column * CHUNKS);
    }
#pragma unroll
    for (uint block = 0; block < 16; block++)
        store_block(sums[block], partials, row + block / 4 * 16, column + block % 4 * 8);
}
