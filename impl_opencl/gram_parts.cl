// Stands before each of tuned gram's programs: how tiles are numbered, and the second pass, which adds the partial
// tiles in a fixed order. The host defines SIDE (of a tile), and PARTIAL, their type.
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
