// Stands before each of tuned gram's programs. Only the tiles of C's upper triangle are computed, and k is split until
// the device is full. Tiles on the diagonal cost less, so they have fewer splits. Each group leaves a partial tile, and
// a second kernel adds them in a fixed order; where nothing is split, the groups write C themselves.
// The host defines SIDE, of a tile, and PARTIAL, the type of its sums.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define TILE_PARAMETERS                                                                                                \
    global const real *restrict a, global real *c, global PARTIAL *partials, ulong n, ulong k, ulong begin, ulong end, \
        ulong splits, ulong diagonal_splits, ulong add, ulong flags_at
#define NO_FLAGS ULONG_MAX // else `flags_at` is the place in `partials` where gram_bf16.cl says what it declines
#define TASK task_of(c, partials, n, splits, diagonal_splits, add)

// A group's share of the work. Splits take turns of a few rows each, so that all groups move down A together and
// share its rows in the cache.
typedef struct {
    uint low, high; // the tile's first row and column
    uint split, splits;
    uint columns; // of the tile, that C has
    uint n;
    bool whole, add; // its sums go to C; on top of what an earlier piece left there
    global real *c;
    global PARTIAL *partial;
} task;

// The tiles above the diagonal come first, column by column, for each split in turn. Those on it follow.
task task_of(global real *c, global PARTIAL *partials, uint n, uint splits, uint diagonal_splits, bool add) {
    uint tiles = (n + SIDE - 1) / SIDE, above = (ulong)tiles * (tiles - 1) / 2, group = get_group_id(0);
    task work;
    if (group < above * splits) {
        uint pair = group % above, high = max((uint)sqrt(2.0F * pair), 2U) - 1;
        while ((ulong)high * (high + 1) / 2 <= pair)
            high++;
        work.low = (pair - (uint)((ulong)high * (high - 1) / 2)) * SIDE;
        work.high = high * SIDE;
        work.split = group / above;
        work.splits = splits;
    } else {
        work.low = work.high = (group - above * splits) % tiles * SIDE;
        work.split = (group - above * splits) / tiles;
        work.splits = diagonal_splits;
    }
    work.columns = min(n - work.high, (uint)SIDE);
    work.n = n;
    work.whole = splits == 1 && diagonal_splits == 1;
    work.add = add;
    work.c = c + (ulong)work.high * n + work.low;
    work.partial = work.whole ? partials : partials + (ulong)group * SIDE * SIDE;
    return work;
}

// Drops what lies below the diagonal or past n.
void store_sum(const task *work, uint row, uint column, PARTIAL sum) {
    if (column >= work->columns || (work->low == work->high && row > column))
        return;
    global real *to = work->c + (ulong)column * work->n + row;
    if (work->whole)
        *to = work->add ? *to + sum : sum;
    else
        work->partial[column * SIDE + row] = sum;
}

// A group takes GROUP / lanes outputs of one column, and `lanes` work-items share each output's partial sums.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
gram_add_partials(global const PARTIAL *restrict partials, global real *c, ulong n, ulong splits, ulong diagonal_splits,
                  ulong add, ulong lanes) {
    local PARTIAL shares[GROUP];
    uint id = get_local_id(0), outputs = GROUP / (uint)lanes, lane = id / outputs;
    uint i = get_group_id(0) * outputs + id % outputs, j = get_group_id(1), low = i / SIDE, high = j / SIDE;
    uint tiles = ((uint)n + SIDE - 1) / SIDE, above = tiles * (tiles - 1) / 2;
    uint first = low < high ? high * (high - 1) / 2 + low : above * (uint)splits + high;
    uint stride = low < high ? above : tiles, count = i > j ? 0 : low < high ? splits : diagonal_splits;
    PARTIAL sum = 0;
    for (uint split = lane; split < count; split += 8 * lanes) {
        PARTIAL terms[8];
#pragma unroll
        for (uint term = 0; term < 8; term++) {
            uint which = split + term * (uint)lanes;
            terms[term] =
                which < count ? partials[((ulong)(first + which * stride) * SIDE + j % SIDE) * SIDE + i % SIDE] : 0;
        }
        sum += ((terms[0] + terms[1]) + (terms[2] + terms[3])) + ((terms[4] + terms[5]) + (terms[6] + terms[7]));
    }
    shares[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane > 0 || i > j)
        return;
    for (uint other = id + outputs; other < GROUP; other += outputs)
        sum += shares[other];
    c[j * n + i] = add ? c[j * n + i] + sum : sum;
}
