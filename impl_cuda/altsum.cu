// tuned altsum: a first kernel packs 32 rows of each mask column into a word. A prefix scan over an item's entry and
// exit words then gives the rows on which it opens or closes. With t = open ? -sum : sum, both events are t = v - t:
// one predicated subtraction a row, with the bits of the plain loop. The limit is one subtraction a step, so
// where it can, altsum_estimate.cu decides most items first, and this kernel takes the rest.
#include "altsum_estimate.cuh"

namespace {

enum { ESTIMATE_AT }; // the position in the plan's state of that pass's offset in the scratch; 0 without it

constexpr unsigned threads = 128, word_rows = 32, most_per_thread = 4;

template <typename T> struct packed_input {
    T *values; // padded to whole words
    unsigned *mask;
    uint64_t words, width;
};

template <typename T>
__global__ void altsum_pack(const T *values, const unsigned char *mask, uint64_t rows, packed_input<T> packed) {
    uint64_t at = blockIdx.x * uint64_t{threads} + threadIdx.x;
    if (at < packed.words * word_rows)
        packed.values[at] = at < rows ? values[at] : 0;
    if (at >= packed.words * packed.width)
        return;
    uint64_t first = at / packed.width * word_rows, column = at % packed.width;
    unsigned bits = 0;
#pragma unroll
    for (unsigned row = 0; row < word_rows; row++)
        if (first + row < rows)
            bits |= unsigned{mask[(first + row) * packed.width + column] != 0} << row;
    packed.mask[at] = bits;
}

// A row maps the state s to (keep & s) ^ entry, where keep = ~(entry ^ exit); such maps compose.
__device__ unsigned events_of(unsigned entry, unsigned exit, unsigned &open) {
    unsigned keep = ~(entry ^ exit), after = entry ^ (keep & open);
#pragma unroll
    for (unsigned distance = 1; distance < word_rows; distance *= 2) {
        after ^= keep & (after << distance);
        keep &= keep << distance;
    }
    unsigned events = after ^ (after * 2 + open);
    open = after >> (word_rows - 1);
    return events;
}

// Only a branch in PTX becomes one predicated instruction. C, or a predicate in PTX, becomes a subtraction and selects.
__device__ void step(double &t, double value, unsigned event) {
    asm("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p bra done; sub.f64 %0, %1, %0; done: }"
        : "+d"(t)
        : "d"(value), "r"(event));
}

__device__ void step(float &t, float value, unsigned event) {
    asm("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p bra done; sub.f32 %0, %1, %0; done: }"
        : "+f"(t)
        : "f"(value), "r"(event));
}

template <typename T, unsigned per_thread>
__global__ void __launch_bounds__(threads)
    altsum_tuned(packed_input<T> packed, const unsigned *entry, const unsigned *exit, unsigned char *out,
                 uint64_t items, unsure_items only) {
    uint64_t first = blockIdx.x * uint64_t{threads * per_thread} + threadIdx.x, end = only.count ? *only.count : items;
    if (first >= end)
        return;
    auto item_at = [&](uint64_t place) { return only.count ? only.positions[place] : place; };
    unsigned entry_column[per_thread], exit_column[per_thread], open[per_thread] = {};
    T t[per_thread] = {};
    for (unsigned i = 0; i < per_thread; i++) {
        uint64_t item = item_at(min(first + i * threads, end - 1));
        entry_column[i] = entry[item];
        exit_column[i] = exit[item];
    }
    const unsigned *mask = packed.mask;
    const auto *values = reinterpret_cast<const wide<T> *>(packed.values);
    for (uint64_t word = 0; word < packed.words; word++, mask += packed.width) {
        unsigned events[per_thread];
#pragma unroll
        for (unsigned i = 0; i < per_thread; i++)
            events[i] = events_of(__ldg(mask + entry_column[i]), __ldg(mask + exit_column[i]), open[i]);
#pragma unroll
        for (unsigned byte = 0; byte < word_rows; byte += 8) {
            wide<T> some[8 / wide<T>::count];
#pragma unroll
            for (wide<T> &part : some)
                part = *values++;
#pragma unroll
            for (unsigned i = 0; i < per_thread; i++)
#pragma unroll
                for (unsigned row = 0; row < 8; row++)
                    step(t[i], some[row / wide<T>::count].at[row % wide<T>::count], events[i] & (1U << (byte + row)));
        }
    }
    for (unsigned i = 0; i < per_thread; i++)
        if (first + i * threads < end)
            out[item_at(first + i * threads)] = (open[i] ? -t[i] : t[i]) >= 0;
}

template <typename T> bool prepare(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    uint64_t words = gs_divide_up(problem->size[GS_ALTSUM_ROWS], word_rows), width = problem->size[GS_ALTSUM_WIDTH];
    uint64_t most_threads = gs_max(words * gs_max(width, word_rows), problem->size[GS_ALTSUM_ITEMS]);
    plan->scratch_bytes = words * (word_rows * sizeof(T) + width * sizeof(unsigned));
    if (!check_grid(gs_divide_up(most_threads, threads), 1, error) ||
        !load_kernel(queue, altsum_tuned<T, most_per_thread>, threads, &plan->granule, error))
        return false;
    plan->granule *= most_per_thread;
    uint64_t estimate_bytes = 0;
    if (!estimate_prepare(queue, problem, &estimate_bytes, error))
        return false;
    if (!estimate_bytes)
        return gs_take_path(plan, "packed mask");
    plan->state[ESTIMATE_AT] = gs_divide_up(plan->scratch_bytes, 256) * 256;
    plan->scratch_bytes = plan->state[ESTIMATE_AT] + estimate_bytes;
    return gs_take_path(plan, "one-bit tensor cores, then packed mask");
}

template <typename T> bool launch(const gs_piece *piece, gs_error *error) {
    uint64_t rows = piece->problem->size[GS_ALTSUM_ROWS], words = gs_divide_up(rows, word_rows);
    T *values = static_cast<T *>(piece->scratch);
    packed_input<T> packed = {values, reinterpret_cast<unsigned *>(values + words * word_rows), words,
                              piece->problem->size[GS_ALTSUM_WIDTH]};
    cudaStream_t stream = piece->queue->stream;
    if (piece->index == 0)
        altsum_pack<<<blocks_for(words * gs_max(packed.width, word_rows), threads), threads, 0, stream>>>(
            array_of<T>(piece, GS_ALTSUM_VALUES), array_of<unsigned char>(piece, GS_ALTSUM_MASK), rows, packed);
    uint64_t items = piece->end - piece->begin;
    uint64_t estimate_at = piece->plan->state[ESTIMATE_AT];
    unsure_items only = {};
    if (estimate_at && !estimate_launch<T>(piece, static_cast<char *>(piece->scratch) + estimate_at, &only, error))
        return false;
    bool fills_card = !estimate_at && items >= piece->plan->granule;
    auto kernel = fills_card ? altsum_tuned<T, most_per_thread> : altsum_tuned<T, 1>;
    kernel<<<blocks_for(items, threads * (fills_card ? most_per_thread : 1)), threads, 0, stream>>>(
        packed, array_of<unsigned>(piece, GS_ALTSUM_ENTRY) + piece->begin,
        array_of<unsigned>(piece, GS_ALTSUM_EXIT) + piece->begin,
        array_of<unsigned char>(piece, GS_ALTSUM_OUT) + piece->begin, items, only);
    return launched(error);
}

} // namespace

const gs_kernel altsum_kernels[] = {
    {"altsum", "tuned", PREPARE(prepare), LAUNCH(launch)},
    {},
};
