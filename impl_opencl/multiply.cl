kernel void multiply_naive(global const real *a, global const real *b, global real *c, ulong begin, ulong end,
                           ulong width) {
    ulong x = item_along(0), i = begin + item_along(1) * width + x;
    if (x < width && i < end)
        c[i] = a[i] * b[i];
}

// Each work-item loads and stores 16 bytes at a time. The last few elements go to the work-items from `remainder_item`
// on, one to each, so that no warp waits for memory twice. The limit is memory bandwidth.
kernel void multiply_tuned(global const real *restrict a, global const real *restrict b, global real *restrict c,
                           ulong begin, ulong end, ulong remainder_item) {
    ulong first = begin + item_along(0) * WIDE, back = item_along(0) - remainder_item;
    if (first + WIDE <= end)
        *(global wide *)(c + first) = *(global const wide *)(a + first) * *(global const wide *)(b + first);
    else if (back < (end - begin) % WIDE)
        c[end - 1 - back] = a[end - 1 - back] * b[end - 1 - back];
}
