// tuned: a first kernel packs 32 rows of each mask column into a word. A prefix scan over an item's entry and exit
// words then gives the rows on which it opens or closes. With t = open ? -sum : sum, both events are t = v - t: one
// conditional subtraction a row, with the bits of the plain loop. The limit is one subtraction a step. The host defines
// PER_ITEM, the items that a work-item carries, and PTX as 1 for NVIDIA's compiler.

#ifndef PER_ITEM

kernel void altsum_naive(global const real *values, global const uchar *mask, global const uint *entry,
                         global const uint *exit, global uchar *out, ulong rows, ulong width, ulong begin, ulong end) {
    ulong item = begin + item_along(0);
    if (item >= end)
        return;
    uint entry_column = entry[item], exit_column = exit[item];
    real sum = 0;
    bool open = false;
    for (ulong row = 0; row < rows; row++) {
        if (!open) {
            if (mask[row * width + entry_column]) {
                sum -= values[row];
                open = true;
            }
        } else if (mask[row * width + exit_column]) {
            sum += values[row];
            open = false;
        }
    }
    out[item] = sum >= 0;
}

#else

#if PTX
// Only a branch in PTX becomes one predicated instruction. OpenCL C becomes a subtraction and selects.
real step_row(real t, real value, uint event) {
#if REAL_BYTES == 8
    asm("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p bra done; sub.f64 %0, %1, %0; done: }"
        : "+d"(t)
        : "d"(value), "r"(event));
#else
    asm("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p bra done; sub.f32 %0, %1, %0; done: }"
        : "+f"(t)
        : "f"(value), "r"(event));
#endif
    return t;
}
#else
real step_row(real t, real value, uint event) {
    return event ? value - t : t;
}
#endif

// The scratch holds the values, padded to whole words, and then the packed mask.
kernel void altsum_pack(global const real *values, global const uchar *mask, global real *scratch, ulong rows,
                        ulong width) {
    ulong at = item_along(0), words = (rows + 31) / 32;
    if (at < words * 32)
        scratch[at] = at < rows ? values[at] : 0;
    if (at >= words * width)
        return;
    ulong first = at / width * 32, column = at % width;
    uint bits = 0;
    for (uint row = 0; row < 32; row++)
        if (first + row < rows)
            bits |= (uint)(mask[(first + row) * width + column] != 0) << row;
    ((global uint *)(scratch + words * 32))[at] = bits;
}

// A row maps the state s to (keep & s) ^ entry, where keep = ~(entry ^ exit); such maps compose.
uint events_of(uint entry, uint exit, uint *open) {
    uint keep = ~(entry ^ exit), after = entry ^ (keep & *open);
#pragma unroll
    for (uint level = 0; level < 5; level++) {
        after ^= keep & (after << (1 << level));
        keep &= keep << (1 << level);
    }
    uint events = after ^ (after * 2 + *open);
    *open = after >> 31;
    return events;
}

// With `unsure_at`, it takes only the items that altsum_estimate.cl has listed there.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
altsum_tuned(global const real *restrict scratch, global const uint *entry, global const uint *exit, global uchar *out,
             ulong words, ulong width, ulong begin, ulong items, ulong unsure_at) {
    global const uint *unsure = (global const uint *)scratch + unsure_at / 4;
    ulong first = (ulong)get_group_id(0) * GROUP * PER_ITEM + get_local_id(0), end = unsure_at ? unsure[0] : items;
    if (first >= end)
        return;
    uint entry_column[PER_ITEM], exit_column[PER_ITEM], open[PER_ITEM];
    real t[PER_ITEM];
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        ulong place = min(first + i * GROUP, end - 1), item = begin + (unsure_at ? unsure[4 + place] : place);
        entry_column[i] = entry[item];
        exit_column[i] = exit[item];
        open[i] = 0;
        t[i] = 0;
    }
    global const uint *mask = (global const uint *)(scratch + words * 32);
    global const real4 *values = (global const real4 *)scratch;
    for (ulong word = 0; word < words; word++, mask += width) {
        uint events[PER_ITEM];
#pragma unroll
        for (uint i = 0; i < PER_ITEM; i++)
            events[i] = events_of(mask[entry_column[i]], mask[exit_column[i]], &open[i]);
#pragma unroll
        for (uint byte = 0; byte < 32; byte += 8, values += 2) {
            real4 a = values[0], b = values[1];
            real some[8] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
            for (uint i = 0; i < PER_ITEM; i++)
#pragma unroll
                for (uint row = 0; row < 8; row++)
                    t[i] = step_row(t[i], some[row], events[i] & (1U << (byte + row)));
        }
    }
#pragma unroll
    for (uint i = 0; i < PER_ITEM; i++) {
        ulong place = first + i * GROUP;
        if (place < end)
            out[begin + (unsure_at ? unsure[4 + place] : place)] = (open[i] ? -t[i] : t[i]) >= 0;
    }
}

#endif
