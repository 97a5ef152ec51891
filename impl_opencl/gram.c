#include "queue.h"

enum { GROUP, PAIRS, SPLITS }; /* positions in the plan's state */
enum { TILES_KERNEL, ADD_KERNEL };

static bool prepare_naive(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    return opencl_kernel(
        queue, (kernel_request){gram_source, "gram_naive", problem->precision, queue->device->group, NULL, NULL},
        &plan->handle[0], error);
}

static bool launch_naive(const gs_piece *piece, gs_error *error) {
    uint64_t n = piece->problem->size[GS_GRAM_N];
    size_t side = square_side(piece->queue, 16);
    return opencl_launch(piece->queue, piece->plan->handle[0], (launch_shape){{n, n}, {side, side}},
                         ARGUMENTS(BUFFER(piece->array[GS_GRAM_A]), BUFFER(piece->array[GS_GRAM_C]), NUMBER(n),
                                   NUMBER(piece->problem->size[GS_GRAM_K]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(piece->index)),
                         error);
}

/* Later architectures with the same instruction have slow FP64. */
static bool has_fast_tensor_cores(const opencl_device *device) {
    return device->nvidia_architecture == 90 || device->nvidia_architecture == 100;
}

/* The fewest splits that keep whole waves of groups nearly full. */
static uint64_t choose_splits(uint64_t pairs, uint64_t k, uint64_t slots) {
    uint64_t most = gs_divide_up(k, 128), best = 1;
    double best_use = 0;
    for (uint64_t splits = 1; splits <= most && best_use < 0.95 && pairs * (splits - 1) < 4 * slots; splits++) {
        double use = (double)(pairs * splits) / (double)(gs_divide_up(pairs * splits, slots) * slots);
        best = use > best_use ? splits : best;
        best_use = use > best_use ? use : best_use;
    }
    return best;
}

typedef struct {
    const char *name, *source;
    bool tensor;
    size_t side, group, across;
    uint64_t groups_a_unit; /* that keep a compute unit busy */
} tile_path;

static tile_path choose_path(const gs_queue *queue, const gs_problem *problem) {
    static const char tensor_name[] = "NVIDIA-only FP64 tensor cores";
    uint64_t n = problem->size[GS_GRAM_N];
    if (!problem->portable && n > 32 && has_fast_tensor_cores(queue->device))
        return problem->precision == GS_F64 ? (tile_path){tensor_name, gram_tensor_f64_source, true, 128, 256, 0, 1}
                                            : (tile_path){tensor_name, gram_tensor_f32_source, true, 64, 128, 0, 4};
    size_t across = prefers_spans(queue, problem) ? 1 : square_side(queue, 16);
    size_t side = across == 1 ? 32 : across * (n <= 32 || queue->device->local_bytes < 32768 ? 2 : 4);
    return (tile_path){across == 1 ? "CPU vectors" : "portable FMA",
                       gram_source,
                       false,
                       side,
                       across * across,
                       across,
                       n <= side ? 4 : 12};
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    uint64_t k = problem->size[GS_GRAM_K], element = gs_element_bytes(problem->precision);
    tile_path path = choose_path(queue, problem);
    uint64_t tiles = gs_divide_up(problem->size[GS_GRAM_N], path.side), pairs = tiles * (tiles + 1) / 2;
    plan->state[GROUP] = path.group;
    plan->state[PAIRS] = pairs;
    plan->state[SPLITS] = choose_splits(pairs, k, path.groups_a_unit * queue->device->about.compute_units);
    plan->scratch_bytes =
        pairs * plan->state[SPLITS] * path.side * path.side * (path.tensor ? sizeof(double) : element);
    plan->vendor_only = path.tensor;

    char options[128];
    (void)snprintf(options, sizeof options, "-DSIDE=%zu -DPARTIAL=%s -DTENSOR=%d -DACROSS=%zu -DALIGNED=%d", path.side,
                   path.tensor ? "double" : "real", path.tensor, path.across, path.tensor && k * element % 16 == 0);
    kernel_request request = {path.source, "gram_tiles", problem->precision, path.group, options, gram_parts_source};
    if (!opencl_kernel(queue, request, &plan->handle[TILES_KERNEL], error))
        return false;
    request.name = "gram_add_partials";
    return opencl_kernel(queue, request, &plan->handle[ADD_KERNEL], error) &&
           gs_take_path(plan, "%s, %zu x %zu tiles", path.name, path.side, path.side);
}

static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    const gs_plan *plan = piece->plan;
    uint64_t n = piece->problem->size[GS_GRAM_N], pairs = plan->state[PAIRS], splits = plan->state[SPLITS];
    return opencl_launch(piece->queue, plan->handle[TILES_KERNEL],
                         in_a_row(pairs * splits * plan->state[GROUP], plan->state[GROUP]),
                         ARGUMENTS(BUFFER(piece->array[GS_GRAM_A]), BUFFER(piece->scratch), NUMBER(n),
                                   NUMBER(piece->problem->size[GS_GRAM_K]), NUMBER(piece->begin), NUMBER(piece->end),
                                   NUMBER(pairs), NUMBER(splits)),
                         error) &&
           opencl_launch(piece->queue, plan->handle[ADD_KERNEL],
                         in_a_row(n * n, gs_min(64, piece->queue->device->group)),
                         ARGUMENTS(BUFFER(piece->scratch), BUFFER(piece->array[GS_GRAM_C]), NUMBER(n), NUMBER(pairs),
                                   NUMBER(splits), NUMBER(piece->index)),
                         error);
}

const gs_kernel gram_kernels[] = {
    {"gram", "naive", prepare_naive, launch_naive},
    {"gram", "tuned", prepare_tuned, launch_tuned},
    {0},
};
