// Predicts the time of each kernel that the card can run, with several ways to split k, and takes the least. Times are
// in cycles of a processor.
#include <cmath>
#include <map>

#include "gram_plan.cuh"

namespace {

struct card_rates {
    unsigned processors;
    double bytes;       // from memory, in a cycle
    double products[4]; // by one processor in a cycle, for each of gram_units; 0 where the path has no such units

    double of(gram_units units) const {
        return products[static_cast<int>(units)];
    }
};

bool read_rates(const gs_queue *queue, const gs_problem *problem, int architecture, card_rates *rates,
                gs_error *error) {
    int clock = 0, memory_clock = 0, bus_bits = 0, fp64_ratio = 0;
    if (!CUDA_CALL(cudaDeviceGetAttribute, &clock, cudaDevAttrClockRate, queue->device) ||
        !CUDA_CALL(cudaDeviceGetAttribute, &memory_clock, cudaDevAttrMemoryClockRate, queue->device) ||
        !CUDA_CALL(cudaDeviceGetAttribute, &bus_bits, cudaDevAttrGlobalMemoryBusWidth, queue->device) ||
        !CUDA_CALL(cudaDeviceGetAttribute, &fp64_ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, queue->device))
        return false;
    const bool f64 = problem->precision == GS_F64, tensor = !problem->portable && fp64_ratio <= 2;
    const double fp32 =
        queue->architecture == 60 || (queue->architecture >= 70 && queue->architecture <= 80) ? 64 : 128;
    const double bytes = 2.0 * memory_clock * bus_bits / 8 / clock;
    *rates = {queue->processors,
              bytes > 0 ? bytes : 8.0 * queue->processors, // some integrated cards give no memory clock
              {f64 ? fp32 / std::max(fp64_ratio, 1) : fp32,
               // These cards' FP32 units are at least as fast as their FP64 tensor cores.
               tensor && f64 && (architecture == 80 || architecture == 100) ? 64.0 : 0,
               tensor && architecture == 90 ? 128.0 : 0, tensor && architecture == 90 ? 2048.0 / 6 : 0}};
    return true;
}

// Processors take blocks in order, each as it comes free. Blocks that are all resident at once are dealt in turn.
struct schedule {
    unsigned processors, resident;
    std::map<double, unsigned> free_at = {{0, processors}};
    unsigned count = 0;
    double even = 0, longest = 0, dealt_to_first = 0;

    void add(unsigned blocks, double time) {
        const unsigned waves = std::max(blocks / processors, 1U) - 1;
        dealt_to_first += (blocks_for(count + blocks, processors) - blocks_for(count, processors)) * time;
        count += blocks;
        longest = std::max(longest, blocks ? time : 0);
        even += waves * time;
        for (blocks -= waves * processors; blocks;) {
            const auto first = free_at.begin();
            const unsigned taken = std::min(blocks, first->second);
            free_at[first->first + time] += taken;
            blocks -= taken;
            if (!(first->second -= taken))
                free_at.erase(first);
        }
    }
    double end() const {
        return count <= processors * resident ? dealt_to_first : even + free_at.rbegin()->first;
    }
};

// Where k is short for n, cuBLAS's syrk takes kernels that are up to four times slower. In f32 the border is a
// staircase, and each pair is the least n and k of a step. The bounds are those of CUDA 13.0.
bool is_long_enough_for_syrk(uint64_t n, uint64_t k, bool f64) {
    static constexpr uint64_t steps[][2] = {{0, 380},    {1939, 288}, {1965, 259}, {2127, 200},
                                            {3222, 169}, {3650, 136}, {4770, 113}, {6500, 100}};
    if (f64)
        return n * k >= 320000 || (n > 2048 && k >= 100);
    return std::any_of(std::begin(steps), std::end(steps), [&](auto step) { return n >= step[0] && k >= step[1]; });
}

struct planner {
    uint64_t n, k, element;
    card_rates rates;
    bool overlap; // as gram_launch takes it

    bool is_aligned() const {
        return k % gram_alignment == 0;
    }

    bool suits(const gram_kernel &kernel, bool has_tensor_cores) const {
        const uint64_t most_tiles = 1U << 15; // along an edge, for blocks to be counted in 32 bits
        if (rates.of(kernel.units) == 0 || n > most_tiles * kernel.side)
            return false;
        if (kernel.units == gram_units::bf16) // over fewer rows, Sgemm's error can be below the split's
            return has_tensor_cores && k >= 4096;
        // FMA units gain little on tensor cores but in tiles too small for those, and in f32 they round more.
        return kernel.units != gram_units::fma || !has_tensor_cores || kernel.side < 16;
    }

    double predict(const gram_kernel &kernel, unsigned resident, gram_layout layout) const {
        // Over the time of A and C at the memory's full rate; then for the second pass, its bytes and its longest sum.
        const double memory_cost = 1.12, pass_cycles = 5000, partial_cost = 1.18, split_cycles = 8;
        const gram_costs &costs = kernel.costs;
        const double row =
            kernel.side * kernel.side / rates.of(kernel.units) * costs.row * (is_aligned() ? 1 : costs.unaligned);
        auto block = [&](unsigned splits, unsigned depth) {
            return costs.block + static_cast<double>(gs_divide_up(gs_divide_up(k, depth), splits) * depth) * row;
        };
        schedule blocks = {rates.processors, resident};
        blocks.add(layout.whole, block(1, kernel.depth));
        blocks.add(layout.shared() * layout.splits, block(layout.splits, kernel.depth));
        blocks.add(layout.tiles * layout.diagonal_splits,
                   block(layout.diagonal_splits, kernel.diagonal_depth) * costs.diagonal);
        const double busy = std::max(blocks.end(), blocks.longest * costs.alone);
        // Blocks of different tiles drift apart, and then read some of A twice.
        const double reread = layout.tiles > 1 ? 1.25 : 1;
        const double memory = static_cast<double>(n * (k + n / 2) * element) / rates.bytes * memory_cost * reread;
        const double time = costs.start + pow(pow(busy, 4) + pow(memory, 4), 0.25); // the two overlap, but not wholly
        if (!layout.has_partials())
            return time;
        const auto partial_bytes =
            static_cast<double>(gram_scratch_bytes(kernel, layout) * gs_min(n, kernel.side) / kernel.side);
        // Without overlap, the second pass and its blocks start only after the first has ended.
        const double summed_tiles = layout.shared() + layout.tiles, wait_cycles = 2200, output_cycles = 0.92;
        const double late = wait_cycles + summed_tiles * kernel.side * kernel.side * output_cycles / rates.processors;
        return time + (overlap ? 0 : late) + pass_cycles + partial_bytes / rates.bytes * partial_cost +
               std::max(layout.splits, layout.diagonal_splits) * split_cycles;
    }

    // Deals at most `blocks` to the tiles after the whole ones, so that the longest is shortest.
    gram_layout balance(const gram_kernel &kernel, gram_layout layout, unsigned blocks) const {
        const double diagonal = kernel.costs.diagonal;
        const unsigned shared = layout.shared();
        // The bf16 kernel judges a column by its rounds, and needs enough of them.
        const uint64_t most = gs_max(1, kernel.units == gram_units::bf16 ? k / (8 * kernel.depth)
                                                                         : gs_divide_up(k, kernel.diagonal_depth));
        double least = INFINITY;
        for (unsigned splits = 1;
             splits <= (shared ? gs_divide_up(k, kernel.depth) : 1) && shared * splits + layout.tiles <= blocks;
             splits++) {
            uint64_t diagonal_splits = gs_min(most, (blocks - shared * splits) / layout.tiles);
            if (shared)
                diagonal_splits = gs_min(diagonal_splits, static_cast<uint64_t>(ceil(1.1 * diagonal * splits)));
            const double longest = std::max(shared ? 1.0 / splits : 0, diagonal / static_cast<double>(diagonal_splits));
            if (longest < least) {
                least = longest;
                layout.splits = splits;
                layout.diagonal_splits = static_cast<unsigned>(diagonal_splits);
            }
        }
        if (layout.splits == 1)
            layout.whole = layout.above();
        return layout;
    }

    // From no split at all to three waves of split tiles, which are all tiles or those that a last wave would hold.
    std::vector<gram_layout> layouts(const gram_kernel &kernel, unsigned resident) const {
        const unsigned processors = rates.processors, wave = processors * resident;
        const gram_layout unsplit = {blocks_for(n, kernel.side), 0, 1, 1};
        std::vector<gram_layout> all;
        for (unsigned whole : {0U, unsplit.above() / wave * wave})
            for (unsigned blocks :
                 {0U, 8U, processors / 4, processors / 2, processors, 2 * processors, wave, 2 * wave, 3 * wave})
                all.push_back(balance(kernel, {unsplit.tiles, whole, 1, 1}, blocks));
        return all;
    }

    // cuBLAS's syrk does not split k. It is near the units' rate where its tiles fill the card and k is long enough.
    double predict_library() const {
        const bool f64 = element == 8;
        const uint64_t side = 64, across = gs_divide_up(n, side), tiles = across * (across + 1) / 2;
        const double tensor = f64 ? std::max(rates.of(gram_units::fp64_m8), rates.of(gram_units::fp64_m16)) : 0;
        const double full_rate_row = side * side / std::max(rates.of(gram_units::fma), tensor);
        // With too few tiles it halves them, and is fast if the columns of A are whole cache lines, and those of C
        // even.
        if (f64 && k >= 448 && k % 16 == 0 && 2 * tiles <= rates.processors && 3 * tiles >= rates.processors)
            return 11500 + static_cast<double>(k) * full_rate_row * (n % 2 ? 1.1 : 0.66);
        if (static_cast<double>(tiles) < (f64 ? 1.1 : 3.7) * rates.processors || !is_long_enough_for_syrk(n, k, f64))
            return INFINITY;
        const double row = full_rate_row * (f64 && is_aligned() ? 1.1 : 1.4);
        const double start = 8000, block_rows = 40;
        return start +
               static_cast<double>(gs_divide_up(tiles, rates.processors)) * (static_cast<double>(k) + block_rows) * row;
    }
};

} // namespace

bool gram_choose(const gs_queue *queue, const gs_problem *problem, gram_plan *plan, gs_error *error) {
    planner model = {
        problem->size[GS_GRAM_N], problem->size[GS_GRAM_K], gs_element_bytes(problem->precision), {}, false};
    int architecture = 0;
    cudaFuncAttributes built;
    if (!choose_architecture(queue, problem, &architecture, error) ||
        !read_rates(queue, problem, architecture, &model.rates, error) ||
        !CUDA_CALL(cudaFuncGetAttributes, &built, gram_all_kernels().back().aligned))
        return false;
    model.overlap = !problem->portable && std::min(architecture, built.ptxVersion) >= 90;
    *plan = {nullptr, {}, model.overlap};
    // cuBLAS takes this card's own units, whichever path was asked for. In f32 those are the portable ones.
    const bool own_units = problem->precision == GS_F32 || queue->architecture < 80 ||
                           (architecture == queue->architecture && !problem->portable);
    double least = own_units ? model.predict_library() : INFINITY;
    bool has_tensor_cores = false;
    for (const gram_kernel &kernel : gram_all_kernels()) {
        int resident = 0;
        if (kernel.precision == problem->precision && model.suits(kernel, has_tensor_cores) &&
            !gram_count_resident(queue, kernel, &resident, error))
            return false;
        if (!resident)
            continue;
        has_tensor_cores |= kernel.units != gram_units::fma;
        for (gram_layout layout : model.layouts(kernel, static_cast<unsigned>(resident)))
            if (const double time = model.predict(kernel, static_cast<unsigned>(resident), layout); time < least) {
                least = time;
                plan->kernel = &kernel;
                plan->layout = layout;
            }
    }
    const bool named = problem->architecture && strncmp(problem->architecture, "sm_", 3) == 0;
    if (named && !has_tensor_cores && model.rates.of(gram_units::fp64_m8) + model.rates.of(gram_units::fp64_m16) > 0)
        return gs_fail(error, GS_CAUSE_UNSUPPORTED, "--architecture", 0,
                       "this build has no sm_%d path for this card. Build with GPUSWEEP_CUDA_ARCHITECTURES=%d.",
                       architecture, queue->architecture);
    return true;
}
