kernel void particles_naive(global const real *start, global const real *velocity, global const real *dt,
                            global real *position, ulong n, ulong step) {
    ulong particle = item_along(0);
    if (particle >= n)
        return;
    global const real *before = step ? position : start;
    for (ulong i = 3 * particle; i < 3 * particle + 3; i++)
        position[i] = before[i] + dt[step] * velocity[i];
}

kernel void particles_tuned(global const real *start, global const real *velocity, global const real *dt,
                            global real *position, ulong n, ulong step) {
    ulong first = item_along(0) * WIDE;
    global const real *before = step ? position : start;
    if (first + WIDE <= 3 * n)
        *(global wide *)(position + first) =
            *(global const wide *)(before + first) + dt[step] * *(global const wide *)(velocity + first);
    else
        for (ulong i = first; i < 3 * n; i++)
            position[i] = before[i] + dt[step] * velocity[i];
}
