#include "gram_schedule.h"

enum { GROUP, GROUPS, SPLITS, DIAGONAL_SPLITS, FLAGS_AT }; /* positions in the plan's state */
enum { TILES_KERNEL, ADD_KERNEL, GUARDED_KERNEL };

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

static bool is_split(const gs_plan *plan) {
    return plan->state[SPLITS] > 1 || plan->state[DIAGONAL_SPLITS] > 1;
}

static bool build_path(gs_queue *queue, const gs_problem *problem, const tile_path *path, const char *name,
                       void **kernel, gs_error *error) {
    char options[96];
    (void)snprintf(options, sizeof options, "-DSIDE=%zu -DPARTIAL=%s %s", path->side, path->tensor ? "double" : "real",
                   path->options);
    return opencl_kernel(queue,
                         (kernel_request){path->source, name, problem->precision, path->group, options, path->before},
                         kernel, error);
}

static bool prepare_tuned(gs_queue *queue, const gs_problem *problem, gs_plan *plan, gs_error *error) {
    const gram_schedule chosen = gram_choose_schedule(queue, problem);
    const tile_path *path = &chosen.path;
    plan->state[GROUP] = path->group;
    plan->state[GROUPS] = chosen.groups;
    plan->state[SPLITS] = chosen.splits;
    plan->state[DIAGONAL_SPLITS] = chosen.diagonal_splits;
    if (is_split(plan))
        plan->scratch_bytes = chosen.groups * path->side * path->side *
                              (path->tensor ? sizeof(double) : gs_element_bytes(problem->precision));
    plan->state[FLAGS_AT] = plan->scratch_bytes / sizeof(double);
    plan->vendor_only = path->tensor;
    if (path->guarded)
        plan->scratch_bytes +=
            gs_divide_up(problem->size[GS_GRAM_N], path->side) * chosen.diagonal_splits * sizeof(cl_uint);

    const tile_path plain = path->guarded ? gram_fallback_path(problem, path) : *path;
    return (!path->guarded || build_path(queue, problem, path, "gram_tiles", &plan->handle[GUARDED_KERNEL], error)) &&
           build_path(queue, problem, &plain, "gram_tiles", &plan->handle[TILES_KERNEL], error) &&
           build_path(queue, problem, &plain, "gram_add_partials", &plan->handle[ADD_KERNEL], error) &&
           gs_take_path(plan, "%s, %zu x %zu tiles", path->name, path->side, path->side);
}

static bool add_partials(const gs_piece *piece, gs_error *error) {
    const uint64_t *state = piece->plan->state;
    uint64_t n = piece->problem->size[GS_GRAM_N], group = state[GROUP], lanes = 1;
    /* Up to 16 partial sums for a work-item, while at least eight neighbours read side by side. */
    while (lanes * 16 < gs_max(state[SPLITS], state[DIAGONAL_SPLITS]) && lanes * 8 < group)
        lanes *= 2;
    return opencl_launch(piece->queue, piece->plan->handle[ADD_KERNEL], (launch_shape){{n * lanes, n}, {group, 1}},
                         ARGUMENTS(BUFFER(piece->scratch), BUFFER(piece->array[GS_GRAM_C]), NUMBER(n),
                                   NUMBER(state[SPLITS]), NUMBER(state[DIAGONAL_SPLITS]), NUMBER(piece->index),
                                   NUMBER(lanes)),
                         error);
}

static bool launch_tiles(const gs_piece *piece, void *kernel, uint64_t flags_at, gs_error *error) {
    const uint64_t *state = piece->plan->state, *size = piece->problem->size;
    return opencl_launch(piece->queue, kernel, in_a_row(state[GROUPS] * state[GROUP], state[GROUP]),
                         ARGUMENTS(BUFFER(piece->array[GS_GRAM_A]), BUFFER(piece->array[GS_GRAM_C]),
                                   BUFFER(piece->scratch), NUMBER(size[GS_GRAM_N]), NUMBER(size[GS_GRAM_K]),
                                   NUMBER(piece->begin), NUMBER(piece->end), NUMBER(state[SPLITS]),
                                   NUMBER(state[DIAGONAL_SPLITS]), NUMBER(piece->index), NUMBER(flags_at)),
                         error);
}

/* A tile cannot be computed again once it was added to C, so a run in pieces does without the guarded kernel. */
static bool launch_tuned(const gs_piece *piece, gs_error *error) {
    const gs_plan *plan = piece->plan;
    bool guarded = plan->handle[GUARDED_KERNEL] && piece->end - piece->begin == piece->problem->size[GS_GRAM_K];
    uint64_t flags_at = guarded ? plan->state[FLAGS_AT] : UINT64_MAX;
    return (!guarded || launch_tiles(piece, plan->handle[GUARDED_KERNEL], flags_at, error)) &&
           launch_tiles(piece, plan->handle[TILES_KERNEL], flags_at, error) &&
           (!is_split(plan) || add_partials(piece, error));
}

const gs_kernel gram_kernels[] = {
    {"gram", "naive", prepare_naive, launch_naive},
    {"gram", "tuned", prepare_tuned, launch_tuned},
    {0},
};
