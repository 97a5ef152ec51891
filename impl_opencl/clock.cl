// The conditions below as good as never hold, but the compiler cannot know, and must keep the work.

kernel void read_through(global uint *data, ulong count, ulong stride) {
    ulong i = item_along(0);
    if (i < count && data[i * stride] == 0x5EED5EED)
        data[i * stride] = 0;
}

kernel void hold(global uint *sink, ulong spins) {
    uint state = 1;
    for (ulong i = 0; i < spins; i++)
        state = state * state + 0x9E3779B9;
    if (state == 0 && spins == ULONG_MAX)
        *sink = 0;
}
