// tuned gram's CUDA kernels one by one, whichever the planner prefers on this card, and the error of the bf16 split,
// OpenCL's too.
//
//   test_cuda_gram [TEST-PATTERN]
#include <cmath>
#include <csetjmp>
#include <dlfcn.h>
#include <random>

#include "gram_plan.cuh"

extern "C" {
#include <cmocka.h>
}

namespace {

gs_queue queue;
gs_error last_error;

void expect(bool done) {
    if (!done)
        fail_msg("%s: %s", last_error.call, last_error.message);
}

// Device memory of the exact size, so that compute-sanitizer sees any stray access. It starts as NaN.
template <typename T> struct device_array {
    T *at = nullptr;
    size_t count;

    explicit device_array(size_t size) : count(size) {
        assert_int_equal(cudaMalloc(&at, count * sizeof(T)), cudaSuccess);
        assert_true(!count || cudaMemset(at, 0xFF, count * sizeof(T)) == cudaSuccess);
    }
    explicit device_array(const std::vector<T> &values) : device_array(values.size()) {
        assert_int_equal(cudaMemcpy(at, values.data(), count * sizeof(T), cudaMemcpyHostToDevice), cudaSuccess);
    }
    device_array(const device_array &) = delete;
    ~device_array() {
        cudaFree(at);
    }
    std::vector<T> read() const {
        std::vector<T> values(count);
        assert_int_equal(cudaMemcpy(values.data(), at, count * sizeof(T), cudaMemcpyDeviceToHost), cudaSuccess);
        return values;
    }
};

struct product {
    double value, magnitude;
};

template <typename T> __global__ void plain_products(const T *a, uint64_t k, product *c) {
    product sum = {};
    for (uint64_t row = threadIdx.x; row < k && blockIdx.x <= blockIdx.y; row += 32) {
        double term = double{a[blockIdx.x * k + row]} * a[blockIdx.y * k + row];
        sum = {sum.value + term, sum.magnitude + fabs(term)};
    }
    for (unsigned distance = 1; distance < 32; distance *= 2)
        sum = {sum.value + __shfl_xor_sync(~0U, sum.value, distance),
               sum.magnitude + __shfl_xor_sync(~0U, sum.magnitude, distance)};
    if (threadIdx.x == 0)
        c[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

template <typename T> struct matrix {
    unsigned n;
    uint64_t k;
    device_array<T> a;
    std::vector<product> reference;

    matrix(unsigned columns, const std::vector<T> &values) : n(columns), k(values.size() / n), a(values) {
        device_array<product> c(n * n);
        plain_products<<<dim3(n, n), 32>>>(a.at, k, c.at);
        reference = c.read();
    }

    // Runs rows [0, cut) and then the rest. `declined` gets whether the bf16 kernel left any tile to the FP64 one.
    std::vector<T> gram(const gram_plan &plan, uint64_t cut, bool *declined = nullptr) const {
        device_array<T> c(n * n);
        device_array<unsigned> scratch(gram_scratch_bytes(*plan.kernel, plan.layout) / sizeof(unsigned));
        expect(gram_load(*plan.kernel, &last_error));
        for (auto [begin, end] : {std::pair<uint64_t, uint64_t>{0, cut}, {cut, k}})
            expect(begin == end ||
                   gram_launch(*plan.kernel,
                               {a.at + begin, c.at, scratch.at, nullptr, k, end - begin, n, plan.layout, begin > 0},
                               plan.overlap, nullptr, &last_error));
        if (declined) {
            const std::vector<unsigned> words = scratch.read();
            *declined = std::count(words.end() - plan.layout.tiles * plan.layout.diagonal_splits, words.end(), 1U) > 0;
        }
        return c.read();
    }
};

gram_plan plan_for(uint64_t n, uint64_t k, gs_precision precision, const char *architecture = nullptr) {
    const gs_problem problem = {"gram", "tuned", precision, {n, k}, false, architecture};
    gram_plan plan;
    expect(gram_choose(&queue, &problem, &plan, &last_error));
    return plan;
}

template <typename T> void expect_exact(const gram_kernel &kernel, unsigned n, uint64_t k) {
    std::mt19937 random(n);
    std::vector<T> values(n * k);
    for (T &value : values)
        value = static_cast<T>(static_cast<int>(random() % 31) - 15);
    const matrix<T> input(n, values);
    const unsigned tiles = blocks_for(n, kernel.side), above = tiles * (tiles - 1) / 2;
    const bool overlap = plan_for(n, k, kernel.precision).overlap;
    for (gram_layout layout :
         {gram_layout{tiles, above, 1, 1}, {tiles, above / 2, 3, tiles == 1 ? 70U : 2U}, {tiles, 0, 2, 1}})
        for (uint64_t cut : {k, k / 64 * 32}) {
            const std::vector<T> c = input.gram({&kernel, layout, overlap}, cut);
            for (unsigned at = 0; at < n * n; at++)
                if (at % n > at / n ? !std::isnan(c[at]) : c[at] != input.reference[at].value)
                    fail_msg("units %d, side %u, %u x %lu, %u splits, cut at %lu: output %u is %g",
                             static_cast<int>(kernel.units), kernel.side, n, k, layout.splits, cut, at, double{c[at]});
        }
}

void every_kernel_is_exact_in_every_layout(void **) {
    unsigned tried = 0;
    for (const gram_kernel &kernel : gram_all_kernels()) {
        int resident = 0;
        if (kernel.units == gram_units::bf16 && queue.architecture != 90)
            continue;
        expect(gram_count_resident(&queue, kernel, &resident, &last_error));
        // The rings go round in the long ones.
        const uint64_t side = kernel.side, rows = 9 * kernel.diagonal_depth;
        const uint64_t shapes[][2] = {
            {1, 1}, {side - 1, rows + 1}, {side + 1, rows + 4}, {2 * side + 3, rows - 1}, {2 * side, 36}};
        for (const auto &shape : shapes)
            if (resident)
                (kernel.precision == GS_F64 ? expect_exact<double>
                                            : expect_exact<float>)(kernel, static_cast<unsigned>(shape[0]), shape[1]);
        tried += resident > 0;
    }
    assert_true(tried >= gram_fma_kernels().size());
}

// As the checks measure it: over the sum of the terms' magnitudes. Infinite where an output is wrongly not finite.
double largest_error(const matrix<float> &input, const std::vector<float> &c) {
    double largest = 0;
    for (unsigned j = 0; j < input.n; j++)
        for (unsigned at = j * input.n; at <= j * input.n + j; at++) {
            const product exact = input.reference[at];
            const auto rounded = static_cast<float>(exact.value);
            if (std::isnan(rounded) ? std::isnan(c[at])
                                    : c[at] == rounded && (std::isinf(rounded) || exact.magnitude == 0))
                continue;
            const double error = fabs(c[at] - exact.value) / exact.magnitude;
            largest = std::max(largest, std::isnan(error) ? INFINITY : error);
        }
    return largest;
}

struct element {
    double u, v; // uniform in (-1, 1)
    uint64_t row;
    unsigned column;
};

enum class outcome { kept, declined, either };

const struct {
    const char *name;
    outcome split;
    double (*value)(element);
} patterns[] = {
    {"uniform", outcome::kept, [](element x) { return x.u; }},
    {"positive", outcome::kept, [](element x) { return fabs(x.u); }},
    {"far from zero", outcome::kept, [](element x) { return 1000 + x.u; }},
    {"constant", outcome::kept, [](element) { return 0.1; }},
    {"columns of many scales", outcome::kept,
     [](element x) { return ldexp(x.u + 2, static_cast<int>(x.column % 83) - 44); }},
    {"values of many scales", outcome::either, [](element x) { return ldexp(x.u, static_cast<int>(x.v * 15)); }},
    {"two scales", outcome::either, [](element x) { return fabs(x.u) * (x.row % 16 ? 1 : 100); }},
    {"sparse", outcome::either, [](element x) { return x.v > 0.98 ? x.u : 0; }},
    {"heavy tails", outcome::declined, [](element x) { return 1 / x.u; }},
    {"one row", outcome::declined, [](element x) { return x.row == 77 ? x.u : 0; }},
    {"one outlying row", outcome::declined, [](element x) { return fabs(x.u) * (x.row == 77 ? 1000 : 1); }},
    {"one tiny value", outcome::declined, [](element x) { return x.row == 77 && x.column == 130 ? 1e-30 : x.u; }},
    {"products underflow", outcome::declined, [](element x) { return x.u * 1e-21; }},
    {"subnormal by huge", outcome::declined, [](element x) { return x.u * (x.column % 2 ? 1e-41 : 1e36); }},
    {"sums near overflow", outcome::declined, [](element x) { return x.u * 1e17; }},
    {"the largest value", outcome::declined,
     [](element x) { return x.row == 77 && x.column == 130 ? 0x1.FFFFFEp127 : x.u; }},
    {"infinity", outcome::declined, [](element x) { return x.row == 77 && x.column == 130 ? INFINITY : x.u; }},
    {"NaN", outcome::declined, [](element x) { return x.row == 77 && x.column == 130 ? NAN : x.u; }},
};

// The OpenCL backend on the same card, where it was built and finds it.
struct opencl_card {
    const gs_backend *backend = nullptr;
    gs_queue *queue = nullptr;

    opencl_card() {
        void *module = dlopen(OPENCL_MODULE, RTLD_NOW);
        uint32_t count = 0;
        cudaDeviceProp card;
        assert_int_equal(cudaGetDeviceProperties(&card, 0), cudaSuccess);
        backend = module ? reinterpret_cast<decltype(&gpusweep_backend)>(dlsym(module, "gpusweep_backend"))() : nullptr;
        for (uint32_t index = 0; backend && !queue && backend->count_devices(&count, &last_error) && index < count;
             index++)
            if (gs_device device = {};
                backend->describe(index, &device, &last_error) && !strcmp(device.name, card.name))
                expect(backend->open(index, &queue, &last_error));
    }

    // Empty where this shape does not take the split.
    std::vector<float> split_gram(const std::vector<float> &a, unsigned n) const {
        const gs_problem problem = {"gram", "tuned", GS_F32, {n, a.size() / n}, false, nullptr};
        gs_plan plan = {};
        if (queue)
            expect(backend->find(&problem)->prepare(queue, &problem, &plan, &last_error));
        if (!strstr(plan.path, "bf16"))
            return {};
        std::vector<float> c(n * n);
        const uint64_t bytes[] = {a.size() * sizeof(float), c.size() * sizeof(float), plan.scratch_bytes};
        gs_buffer buffers[3];
        for (size_t i = 0; i < 3; i++)
            expect(backend->allocate(queue, bytes[i], nullptr, &buffers[i], &last_error));
        const gs_piece piece = {queue,           &problem, &plan,        {buffers[0].data, buffers[1].data},
                                buffers[2].data, 0,        a.size() / n, 0};
        expect(backend->upload(queue, &buffers[0], GS_GUARD_BYTES, a.data(), bytes[0], &last_error) &&
               backend->find(&problem)->launch(&piece, &last_error) &&
               backend->download(queue, &buffers[1], GS_GUARD_BYTES, c.data(), bytes[1], &last_error));
        for (gs_buffer &buffer : buffers)
            expect(backend->release(queue, &buffer, &last_error));
        return c;
    }
};

void compare_with_sgemm(const opencl_card &opencl, unsigned n, uint64_t k) {
    const gram_plan plan = plan_for(n, k, GS_F32);
    if (!plan.kernel || plan.kernel->units == gram_units::fma)
        return;
    std::mt19937_64 random(k);
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::vector<double> draws(n * k + 1);
    std::generate(draws.begin(), draws.end(), [&] { return uniform(random); });
    std::vector<float> values(n * k);
    for (const auto &pattern : patterns) {
        for (unsigned column = 0; column < n; column++)
            for (uint64_t row = 0, at = column * k; row < k; row++, at++)
                values[at] = static_cast<float>(pattern.value({draws[at], draws[at + 1], row, column}));
        const matrix<float> input(n, values);
        device_array<float> theirs(n * n);
        const float alpha = 1, beta = 0;
        const auto rows = static_cast<int64_t>(k);
        assert_int_equal(cublasSgemm_64(queue.blas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, rows, &alpha, input.a.at, rows,
                                        input.a.at, rows, &beta, theirs.at, n),
                         CUBLAS_STATUS_SUCCESS);
        const bool split = plan.kernel->units == gram_units::bf16;
        bool declined = false;
        const double error = largest_error(input, input.gram(plan, k, split ? &declined : nullptr));
        const double their_error = largest_error(input, theirs.read());
        print_message("%u x %lu, %s: %s %.3g, Sgemm %.3g units of 2^-24\n", n, k, pattern.name,
                      split && !declined ? "split" : "FP64", error * 0x1p24, their_error * 0x1p24);
        assert_true(std::isfinite(error) && error <= their_error);
        assert_true(!split || pattern.split == outcome::either || declined == (pattern.split == outcome::declined));
        if (const std::vector<float> c = opencl.split_gram(values, n); !c.empty()) {
            print_message("  in OpenCL %.3g\n", largest_error(input, c) * 0x1p24);
            assert_true(largest_error(input, c) <= their_error);
        }
    }
}

void tensor_cores_err_no_more_than_sgemm(void **) {
    const opencl_card opencl;
    for (auto [n, k] : {std::pair{500U, 100U}, {500, 2000}, {500, 12000}, {250, 30001}, {900, 4097}, {1900, 4100}})
        compare_with_sgemm(opencl, n, k);
}

// At these, Ssyrk takes about twice as long as Sgemm on an H100.
void syrk_is_not_called_where_it_is_slow(void **) {
    for (auto [n, k] : {std::pair<uint64_t, uint64_t>{1927, 372}, {2973, 197}, {3646, 142}, {4397, 132}, {4755, 133}})
        for (const char *architecture : {static_cast<const char *>(nullptr), "sm_50"})
            assert_non_null(plan_for(n, k, GS_F32, architecture).kernel);
}

void an_architecture_gets_its_own_path_or_is_refused(void **) {
    const gram_plan own = plan_for(500, 150000, GS_F64);
    assert_ptr_equal(plan_for(500, 150000, GS_F64, "gfx90a").kernel, own.kernel);
    if (own.kernel->units != gram_units::fma) {
        assert_true(plan_for(500, 150000, GS_F64, "sm_80").kernel->units == gram_units::fp64_m8);
        assert_true(plan_for(500, 150000, GS_F32, "sm_80").kernel->units == gram_units::fma);
    }
    assert_true(plan_for(500, 150000, GS_F64, "sm_50").kernel->units == gram_units::fma);
    for (const char *name : {"sm_", "sm_85", "sm_80x", "sm_9000", queue.architecture < 121 ? "sm_121" : "sm_1"}) {
        const gs_problem problem = {"gram", "tuned", GS_F64, {500, 150000}, false, name};
        gram_plan plan;
        assert_false(gram_choose(&queue, &problem, &plan, &last_error));
        assert_int_equal(last_error.cause, GS_CAUSE_UNSUPPORTED);
    }
}

} // namespace

int main(int count, char **arguments) {
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_is_exact_in_every_layout),
        cmocka_unit_test(tensor_cores_err_no_more_than_sgemm),
        cmocka_unit_test(syrk_is_not_called_where_it_is_slow),
        cmocka_unit_test(an_architecture_gets_its_own_path_or_is_refused),
    };
    cudaDeviceProp about;
    if (cudaGetDeviceProperties(&about, 0) != cudaSuccess) {
        print_message("skipped: no GPU for cuda\n");
        return 77;
    }
    queue.processors = static_cast<unsigned>(about.multiProcessorCount);
    queue.architecture = 10 * about.major + about.minor;
    if (cublasCreate(&queue.blas) != CUBLAS_STATUS_SUCCESS)
        return 1;
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
