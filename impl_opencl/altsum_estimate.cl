// tuned altsum's first pass on NVIDIA's one-bit tensor cores, through inline PTX. The CUDA backend's altsum_estimate.cu
// explains the method, the layout and the margin. The host defines GROUP as 128.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define RUN_ROWS 16
#define PARTS 4
#define BLOCK_ROWS 2048
#define DIGIT_BYTES 3
#define VALUE_BITS 21
#define BLOCK_DIGIT_WORDS (PARTS * DIGIT_BYTES * 32 * 4)

// This pass's part of the scratch holds the header, the unsure items, and from `tables` on the digits and the mask.
typedef struct {
    uint unsure;
    int shift;
    long margin;
} header;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
altsum_scale(global const real *values, global uchar *scratch, ulong header_at, ulong rows) {
    local ulong largest_bits[GROUP];
    ulong own = 0;
#pragma unroll 16
    for (ulong row = get_local_id(0); row < rows; row += GROUP)
        own = max(own, as_ulong((double)values[row]) << 1 >> 1);
    largest_bits[get_local_id(0)] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0))
        return;
    for (uint i = 1; i < GROUP; i++)
        own = max(own, largest_bits[i]);
    double largest = as_double(own);
    bool usable = largest * rows < 0x1p1022;
    global header *about = (global header *)(scratch + header_at);
    about->shift = usable && largest > 0 ? VALUE_BITS - 1 - ilogb(largest) : 0;
    about->margin = !usable ? LONG_MAX : largest > 0 ? (long)(rows / 2 + (rows * rows >> (52 - VALUE_BITS)) + 2) : -1;
}

ulong first_row(ulong block_part, uint lane) {
    return block_part / PARTS * BLOCK_ROWS + lane % 4 * 32 * RUN_ROWS + block_part % PARTS * 4;
}

uint fixed_point(global const real *values, ulong row, ulong rows, int shift) {
    return row < rows ? convert_int_sat_rte(ldexp((double)values[row], shift)) : 0;
}

kernel void altsum_slice(global const real *values, global const uchar *mask, global uchar *scratch, ulong header_at,
                         ulong tables, ulong rows, ulong width) {
    ulong at = item_along(0), blocks = (rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
    global uint *digits = (global uint *)(scratch + tables);
    if (at < blocks * BLOCK_DIGIT_WORDS) {
        int shift = ((global header *)(scratch + header_at))->shift;
        uint lane = at / 4 % 32, bit = at / 128 % DIGIT_BYTES * 8 + lane / 4, word = 0;
        ulong row = first_row(at / (128 * DIGIT_BYTES), lane) + at % 4;
#pragma unroll 8
        for (uint run = 0; run < 32; run++, row += RUN_ROWS)
            word |= ((fixed_point(values, row + 1, rows, shift) - fixed_point(values, row, rows, shift)) >> bit & 1)
                    << run;
        digits[at] = word;
    }
    if (at >= blocks * PARTS * 4 * width)
        return;
    ulong column = at % width, block_part = at / width / 4;
    uint lane = at / width % 4, words[4] = {0};
    ulong row = first_row(block_part, lane);
#pragma unroll 8
    for (uint run = 0; run < 32; run++, row += RUN_ROWS)
#pragma unroll
        for (uint w = 0; w < 4; w++)
            if (row + w < rows)
                words[w] |= (uint)(mask[(row + w) * width + column] != 0) << run;
    ((global uint4 *)(digits + blocks * BLOCK_DIGIT_WORDS))[(block_part * width + column) * 4 + lane] =
        (uint4)(words[0], words[1], words[2], words[3]);
}

uint compose(uint after, uint keep, uint levels) {
#pragma unroll
    for (uint level = 0; level < levels; level++) {
        after ^= keep & (after << (1 << level));
        keep &= keep << (1 << level);
    }
    return after;
}

// The top bits of the words of this item's four lanes, from bit 0 on.
uint top_bits(uint word) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }" : "=r"(votes) : "r"(word));
    return votes >> ((uint)get_local_id(0) & 28);
}

long from_lane(long value, uint distance) {
    uint low = value, high = value >> 32;
    asm volatile("shfl.sync.bfly.b32 %0, %0, %2, 31, -1; shfl.sync.bfly.b32 %1, %1, %2, 31, -1;"
                 : "+r"(low), "+r"(high)
                 : "r"(distance));
    return as_long((ulong)high << 32 | low);
}

void find_states(global const uint4 *restrict entry, global const uint4 *restrict exit, ulong stride, uint *open,
                 uint *states) {
    uint from_open[RUN_ROWS], closed_now = 0, open_now = ~0U;
#pragma unroll
    for (uint part = 0; part < PARTS; part++) {
        uint4 in = entry[part * stride], out = exit[part * stride];
        const uint opens[] = {in.x, in.y, in.z, in.w}, closes[] = {out.x, out.y, out.z, out.w};
#pragma unroll
        for (uint w = 0; w < 4; w++) {
            states[part * 4 + w] = closed_now = (closed_now & ~closes[w]) | (~closed_now & opens[w]);
            from_open[part * 4 + w] = open_now = (open_now & ~closes[w]) | (~open_now & opens[w]);
        }
    }
    uint keep = closed_now ^ open_now, after = compose(closed_now, keep, 5), kept = keep & ~(keep + 1);
    uint lanes_keep = top_bits(kept);
    uint lanes_start = compose(top_bits(after) ^ (lanes_keep & *open), lanes_keep, 2) * 2 + *open;
    uint start = lanes_start >> (uint)get_local_id(0) % 4 & 1, starts = (after ^ kept * start) * 2 + start;
    *open = lanes_start >> 4 & 1;
#pragma unroll
    for (uint w = 0; w < RUN_ROWS; w++)
        states[w] = (starts & from_open[w]) | (~starts & states[w]);
}

void count_rows(int *counts, const uint *upper, const uint *lower, uint b0, uint b1) {
    asm volatile("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                 "{%0,%1,%2,%3};"
                 : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
                 : "r"(upper[0]), "r"(lower[0]), "r"(upper[1]), "r"(lower[1]), "r"(b0), "r"(b1));
}

// `prepared` is the scratch too, for the part that this kernel only reads.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
altsum_estimate(global const uchar *restrict prepared, global uchar *restrict scratch, global const uint *entry,
                global const uint *exit, global uchar *out, ulong header_at, ulong tables, ulong blocks, ulong width,
                ulong begin, ulong end) {
    uint id = get_local_id(0), lane = id % 32, items = end - begin, open[2] = {0};
    uint first = (uint)get_group_id(0) * (GROUP / 2) + id / 32 * 16 + lane / 4;
    global const uint4 *digits = (global const uint4 *)(prepared + tables);
    global const uint4 *mask = digits + blocks * (BLOCK_DIGIT_WORDS / 4) + lane % 4;
    ulong entry_at[2], exit_at[2], stride = 4 * width;
#pragma unroll
    for (uint i = 0; i < 2; i++) {
        entry_at[i] = (ulong)entry[begin + min(first + 8 * i, items - 1)] * 4;
        exit_at[i] = (ulong)exit[begin + min(first + 8 * i, items - 1)] * 4;
    }
    int counts[DIGIT_BYTES][4] = {{0}};
    for (ulong block = 0; block < blocks; block++, mask += PARTS * stride) {
        uint states[2][RUN_ROWS];
#pragma unroll
        for (uint i = 0; i < 2; i++)
            find_states(mask + entry_at[i], mask + exit_at[i], stride, &open[i], states[i]);
#pragma unroll
        for (uint w = 0; w < RUN_ROWS; w += 4)
#pragma unroll
            for (uint byte = 0; byte < DIGIT_BYTES; byte++, digits += 32) {
                uint4 bits = digits[lane];
                count_rows(counts[byte], states[0] + w, states[1] + w, bits.x, bits.y);
                count_rows(counts[byte], states[0] + w + 2, states[1] + w + 2, bits.z, bits.w);
            }
    }
    global header *about = (global header *)(scratch + header_at);
    long sums[2] = {0};
#pragma unroll
    for (uint i = 0; i < 2; i++) {
#pragma unroll
        for (uint which = 0; which < 2 * DIGIT_BYTES; which++) {
            uint bit = which / 2 * 8 + lane % 4 * 2 + which % 2;
            sums[i] += counts[which / 2][2 * i + which % 2] * (bit == 8 * DIGIT_BYTES - 1 ? -(1L << bit) : 1L << bit);
        }
        sums[i] += from_lane(sums[i], 1);
        sums[i] += from_lane(sums[i], 2);
    }
    uint item = first + lane % 2 * 8;
    long sum = lane % 2 ? sums[1] : sums[0];
    if (lane % 4 >= 2 || item >= items)
        return;
    if ((long)abs(sum) > about->margin)
        out[begin + item] = sum >= 0;
    else
        ((global uint *)(about + 1))[atomic_inc(&about->unsure)] = item;
}
