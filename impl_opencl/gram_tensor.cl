// tuned gram on NVIDIA's tensor cores. Each warp takes a band of 16 rows of the tile. OpenCL allows a group only 48 KiB
// of local memory, so only the right operand passes through it, and a warp reads its left operand straight into
// registers. The limit is the tensor cores' rate. The host defines GROUP as 2 SIDE, and STEPS, which make a turn.
//
// The arithmetic stands before this, in gram_fp64.cl or gram_bf16.cl. Its `make_operand` turns a lane's share of a step
// of 16 columns into VECTORS vectors, and its `add_block` multiplies a block of 16 x 16.

#define BANDS (SIDE / 16)
#define TURN_ROWS (STEPS * STEP_ROWS)
#define OPERAND (STEPS * VECTORS)
// A panel of local memory is [band][vector][lane].
#define OPERAND_BYTES (OPERAND * VECTOR_BYTES)
#define PANEL_BYTES (BANDS * OPERAND_BYTES)

// A warp's way down its 16 columns. Only the last turn can be short, so it is read first, and all others are whole.
typedef struct {
    global const real *from[2];
    real4 rows[STEPS][2];
#ifdef MAY_DECLINE
    column_watch seen[2];
#endif
} reader;

void start_reading(reader *in, global const real *a, uint n, ulong k, uint first_column, ulong last, int rows) {
#pragma unroll
    for (uint i = 0; i < 2; i++) {
        in->from[i] = lane_start(a, n, k, first_column + i * 8);
#ifdef MAY_DECLINE
        in->seen[i] = (column_watch){0, 0, 0};
#endif
#pragma unroll
        for (int step = 0; step < STEPS; step++)
            in->rows[step][i] = read_rows(in->from[i] + last + step * STEP_ROWS, rows - step * STEP_ROWS, 0);
    }
}

// Makes the operand of the turn that was read, and starts to read the next of `more`. Where turns are over too soon for
// memory to answer, it also has the cache fetch one that lies `ahead`.
void take_turn(vector *operand, reader *in, ulong stride, int more, int ahead, bool watched) {
#ifdef MAY_DECLINE
#pragma unroll
    for (uint i = 0; i < 2; i++)
        if (watched && more >= 0)
            watch_turn(in->seen + i, in->rows[0][i], in->rows[1][i]);
#endif
#pragma unroll
    for (uint step = 0; step < STEPS; step++)
        make_operand(operand + step * VECTORS, in->rows[step][0], in->rows[step][1]);
#pragma unroll
    for (uint i = 0; i < 2; i++) {
#pragma unroll
        for (uint step = 0; step < STEPS; step++)
            in->rows[step][i] = read_rows(in->from[i] + step * STEP_ROWS, more > 0 ? STEP_ROWS : 0, in->rows[step][i]);
        if (ahead && more > ahead)
            asm volatile("prefetch.global.L2 [%0];" ::"l"((ulong)(in->from[i] + ahead * stride)));
        in->from[i] += stride;
    }
}

// Keeps the compiler from merging later offsets into an address, so that they stay constants.
uint settled(uint address) {
    asm("" : "+r"(address));
    return address;
}

void write_operand(uint to, const vector *operand) {
    to = settled(to);
#pragma unroll
    for (uint i = 0; i < OPERAND; i++)
        write_vector(to + i * VECTOR_BYTES, operand[i]);
}

void read_left(vector *operand, uint from) {
    from = settled(from);
#pragma unroll
    for (uint i = 0; i < OPERAND; i++)
        operand[i] = read_left_vector(from + i * VECTOR_BYTES);
}

// Unlike OpenCL's barrier, warps may meet PTX's at different places. The branch is never taken, but keeps the assembler
// from moving work to the other side.
void meet_if(bool here) {
    asm volatile("{ .reg .pred p, q; setp.ne.u32 p, %0, 0; setp.eq.u32 q, %1, 0;"
                 "again: @p barrier.sync 0; @q bra.uni again; }" ::"r"((uint)here),
                 "r"((uint)get_num_groups(0))
                 : "memory");
}

// On the diagonal, a band takes half of the blocks, going round from its own. Those that lie below the diagonal are the
// mirror images of those that other bands leave out.
uint blocks_of(uint band, bool diagonal) {
    return diagonal ? BANDS / 2 + (band < BANDS / 2) : BANDS;
}

uint block_at(uint band, bool diagonal, uint which) {
    return diagonal ? (band + which) % BANDS : which;
}

__attribute__((always_inline)) void add_band(block_sums *sums, const vector *left, uint panel, uint band,
                                             bool diagonal) {
    uint from[BANDS];
#pragma unroll
    for (uint j = 0; j < BANDS; j++)
        from[j] = panel + block_at(band, diagonal, j) * OPERAND_BYTES;
#pragma unroll
    for (uint j = 0; j < BANDS / 2; j++)
        add_block(sums + j, left, from[j]);
    if (!diagonal) {
#pragma unroll
        for (uint j = BANDS / 2; j < BANDS; j++)
            add_block(sums + j, left, from[j]);
    } else if (blocks_of(band, true) > BANDS / 2) {
        add_block(sums + BANDS / 2, left, from[BANDS / 2]);
    }
}

// Each of a processor's four schedulers has an early warp and a late one. Between two barriers the early one makes
// operands and then multiplies, and the late one does the reverse, so that the tensor cores always have work.
// Returns whether this lane declines its columns.
__attribute__((always_inline)) bool add_turns(block_sums *sums, uint panels, const task *work, global const real *a,
                                              ulong k, ulong rows, uint band, bool diagonal) {
    const ulong stride = (ulong)work->splits * TURN_ROWS;
    const bool early = (band < BANDS / 2) == FIRST_BANDS_EARLY;
    int turns = (rows + stride - 1) / stride;
    const ulong last = (turns - 1) * stride;
    uint panel = panels + lane_id() * 16;
    const uint both = 2 * panel + PANEL_BYTES, own = band * OPERAND_BYTES;
    reader lows, highs;
    vector left[OPERAND], right[OPERAND];
    start_reading(&highs, a, work->n, k, work->high + band * 16, last, rows_for_lane(rows - last));
    if (!diagonal)
        start_reading(&lows, a, work->n, k, work->low + band * 16, last, rows_for_lane(rows - last));
    if (early) {
        take_turn(right, &highs, stride, turns - 1, 0, diagonal);
        write_operand(panel + own, right);
    }
#pragma unroll 1
    for (; turns > 0; turns--, panel = settled(both - panel)) {
        meet_if(early);
        take_turn(right, &highs, stride, turns - 1 - early, diagonal ? 2 : 0, diagonal);
        write_operand((early ? both - panel : panel) + own, right);
        if (!diagonal)
            take_turn(left, &lows, stride, turns - 1, 0, false);
        meet_if(!early);
        if (diagonal)
            read_left(left, panel + own);
        add_band(sums, left, panel, band, diagonal);
    }
#ifdef MAY_DECLINE
    return diagonal && declines(highs.seen) + declines(highs.seen + 1) > 0; // the whole warp asks about both
#else
    return false;
#endif
}

bool any_in_group(bool here) {
    uint any = here;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.or.pred p, 1, p; selp.u32 %0, 1, 0, p; }"
                 : "+r"(any)::"memory");
    return any;
}

// `declined` has a row of flags for each split of the diagonal, with one for each tile.
bool is_declined(const task *work, global const uint *declined, uint tiles, uint diagonal_splits) {
    uint found = 0;
    for (uint split = get_local_id(0); split < diagonal_splits; split += GROUP)
        found |= declined[split * tiles + work->low / SIDE] | declined[split * tiles + work->high / SIDE];
    return any_in_group(found);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void gram_tiles(TILE_PARAMETERS) {
    local vector panels[2 * PANEL_BYTES / 16];
    const task work = TASK;
    const bool diagonal = work.low == work.high;
    const ulong first = begin + (ulong)work.split * TURN_ROWS;
    const uint tiles = (work.n + SIDE - 1) / SIDE;
    global uint *declined = (global uint *)(partials + flags_at);
#if !defined(MAY_DECLINE) && REAL_BYTES == 4 && SIDE == 128
    if (flags_at != NO_FLAGS && !is_declined(&work, declined, tiles, diagonal_splits))
        return;
#endif
    uint band = get_local_id(0) / 32;
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(band)); // tells the compiler that a warp's lanes agree
    block_sums sums[BANDS] = {0};
    bool declining = false;
    if (first < end && diagonal)
        declining = add_turns(sums, (uint)(ulong)panels, &work, a + first, k, end - first, band, true);
    else if (first < end)
        add_turns(sums, (uint)(ulong)panels, &work, a + first, k, end - first, band, false);
#ifdef MAY_DECLINE
    declining = any_in_group(declining);
    if (diagonal && get_local_id(0) == 0)
        declined[work.split * tiles + work.low / SIDE] = declining;
#endif
#pragma unroll
    for (uint j = 0; j < 2 * BANDS; j++)
        if (j / 2 < blocks_of(band, diagonal))
            store_block(&work, total_of(sums + j / 2, j % 2), band * 16,
                        block_at(band, diagonal, j / 2) * 16 + j % 2 * 8);
}
