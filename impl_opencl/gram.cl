// tuned: only the tiles of the upper triangle, with k split until the device is full. Each group leaves a partial tile,
// and a second kernel adds them in a fixed order. The limit is the device's FMA rate.
// The host defines ACROSS (a group is ACROSS x ACROSS work-items) and SIDE (of a tile).

#ifndef SIDE

kernel void gram_naive(global const real *a, global real *c, ulong n, ulong k, ulong begin, ulong end, ulong add) {
    ulong i = item_along(0), j = item_along(1);
    if (i > j || j >= n)
        return;
    real sum = add ? c[j * n + i] : 0;
    for (ulong row = begin; row < end; row++)
        sum += a[i * k + row] * a[j * k + row];
    c[j * n + i] = sum;
}

#else

#define PER_ITEM (SIDE / ACROSS)
#define DEPTH 16

#if ACROSS > 1

// For GPUs: a group stages DEPTH rows of its columns in local memory, and splits take such stages in turn.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gram_tiles(global const real *a, global real *partials,
                                                                          ulong n, ulong k, ulong begin, ulong end,
                                                                          ulong pairs, ulong splits) {
    local real left[DEPTH][SIDE + 1], right[DEPTH][SIDE + 1];
    uint2 tile = tile_of(get_group_id(0) % pairs);
    uint id = get_local_id(0), x = id % ACROSS, y = id / ACROSS;
    real sums[PER_ITEM][PER_ITEM] = {{0}};
    for (ulong first = begin + get_group_id(0) / pairs * DEPTH; first < end; first += splits * DEPTH) {
#pragma unroll
        for (uint part = 0; part < DEPTH * SIDE / GROUP; part++) {
            uint row = (part * GROUP + id) % DEPTH, column = (part * GROUP + id) / DEPTH;
            ulong i = (ulong)tile.x * SIDE + column, j = (ulong)tile.y * SIDE + column;
            left[row][column] = first + row < end && i < n ? a[i * k + first + row] : 0;
            right[row][column] = first + row < end && j < n ? a[j * k + first + row] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
        for (uint row = 0; row < DEPTH; row++)
#pragma unroll
            for (uint j = 0; j < PER_ITEM; j++)
#pragma unroll
                for (uint i = 0; i < PER_ITEM; i++)
                    sums[j][i] += left[row][x + i * ACROSS] * right[row][y + j * ACROSS];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    global real *partial = partials + (ulong)get_group_id(0) * SIDE * SIDE;
#pragma unroll
    for (uint j = 0; j < PER_ITEM; j++)
#pragma unroll
        for (uint i = 0; i < PER_ITEM; i++)
            partial[(y + j * ACROSS) * SIDE + x + i * ACROSS] = sums[j][i];
}

#else

#if REAL_BYTES == 8
#define LANES 4
#define load_lanes vload4
typedef double4 lanes;
#define add_lanes(v) (((v).s0 + (v).s1) + ((v).s2 + (v).s3))
#else
#define LANES 8
#define load_lanes vload8
typedef float8 lanes;
#define add_lanes(v) ((((v).s0 + (v).s1) + ((v).s2 + (v).s3)) + (((v).s4 + (v).s5) + ((v).s6 + (v).s7)))
#endif
#define SPAN 512

// 4 x 2 dot products over rows [begin, end), with vectors along k. Columns past n repeat the last, and are never used.
void add_block(global const real *a, global real *partial, ulong n, ulong k, ulong low, ulong high, ulong begin,
               ulong end) {
    global const real *left[4], *right[2];
#pragma unroll
    for (uint i = 0; i < 4; i++) {
        left[i] = a + min(low + i, n - 1) * k;
        right[i % 2] = a + min(high + i % 2, n - 1) * k;
    }
    lanes sums[8] = {0};
    ulong row = begin;
    for (; row + LANES <= end; row += LANES)
#pragma unroll
        for (uint i = 0; i < 8; i++)
            sums[i] += load_lanes(0, left[i % 4] + row) * load_lanes(0, right[i / 4] + row);
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        real sum = add_lanes(sums[i]);
        for (ulong rest = row; rest < end; rest++)
            sum += left[i % 4][rest] * right[i / 4][rest];
        partial[i / 4 * SIDE + i % 4] += sum;
    }
}

// For CPUs: one work-item takes a whole tile, a span of rows at a time so that its columns stay in the cache.
kernel void gram_tiles(global const real *a, global real *partials, ulong n, ulong k, ulong begin, ulong end,
                       ulong pairs, ulong splits) {
    uint2 tile = tile_of(get_group_id(0) % pairs);
    ulong low = (ulong)tile.x * SIDE, high = (ulong)tile.y * SIDE;
    global real *partial = partials + (ulong)get_group_id(0) * SIDE * SIDE;
    for (uint i = 0; i < SIDE * SIDE; i++)
        partial[i] = 0;
    for (ulong first = begin + get_group_id(0) / pairs * SPAN; first < end; first += splits * SPAN)
        for (uint i = 0; i < SIDE && low + i < n; i += 4)
            for (uint j = low == high ? i : 0; j < SIDE && high + j < n; j += 2)
                add_block(a, partial + j * SIDE + i, n, k, low + i, high + j, first, min(first + SPAN, end));
}

#endif

#endif
