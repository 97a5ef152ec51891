#include "results/result_set.h"

#include "results/stored_workload.h"

/* A measure of work that is the same in every precision, as a count of bytes is not. */
static double extent_of(const bench_case *spec) {
    const gs_workload *workload = spec->workload;
    if (spec->flop > 0)
        return spec->flop;
    if (spec->work > 0 && !text_equal(workload->work_unit, "B"))
        return spec->work;
    double product = 1;
    for (size_t i = 0; i < workload->axis_count; i++)
        if (workload->axes[i].kind == GS_AXIS_COUNT && !case_axis_is_derived(spec, i))
            product *= (double)spec->size[i];
    return product;
}

int size_order(const bench_case *a, const bench_case *b) {
    for (size_t i = 0; i < GS_MAX_SIZES; i++)
        if (a->size[i] != b->size[i])
            return ORDER(a->size[i], b->size[i]);
    return 0;
}

int case_order(const bench_case *a, const bench_case *b) {
    int by_workload = stored_workload_order(a->workload, b->workload);
    if (by_workload)
        return by_workload;
    int by_sizes = size_order(a, b);
    if (by_sizes)
        return ORDER_BY(ORDER(extent_of(a), extent_of(b)), by_sizes);
    return ORDER_BY(ORDER(a->data, b->data), ORDER(a->seed, b->seed), ORDER(a->precision, b->precision));
}

static int by_target(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    return ORDER_BY(ORDER(a->device_index, b->device_index), strcmp(a->backend, b->backend),
                    strcmp(a->device, b->device));
}

/* An unknown variant comes last. */
static int by_target_and_variant(const record *a, const record *b) {
    int order = by_target(&a, &b);
    if (order || text_equal(a->spec.variant, b->spec.variant))
        return ORDER_BY(order, strcmp(a->kernel.contender, b->kernel.contender));
    const variant_info *first = variant_named(a->spec.variant), *second = variant_named(b->spec.variant);
    return ORDER_BY(ORDER(first, second), strcmp(a->spec.variant, b->spec.variant));
}

static int by_case(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    int order = case_order(&a->spec, &b->spec);
    if (order)
        return order;
    return ORDER_BY(strcmp(a->input.hash, b->input.hash), by_target_and_variant(a, b), ORDER(a, b));
}

static int by_series(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    int order = ORDER_BY(stored_workload_order(a->spec.workload, b->spec.workload), by_target_and_variant(a, b),
                         ORDER(a->spec.precision, b->spec.precision));
    return order ? order : by_case(left, right);
}

bool cases_are_in_line(const bench_case *a, const bench_case *b, int axis) {
    for (int i = 0; i < (int)a->workload->axis_count; i++)
        if (i != axis && a->size[i] != b->size[i] && !((a->derived & b->derived) >> i & 1))
            return false;
    return a->data == b->data;
}

bool same_series(const record *a, const record *b) {
    return a->spec.workload == b->spec.workload && a->spec.precision == b->spec.precision &&
           text_equal(a->spec.variant, b->spec.variant) && record_same_target(a, b) &&
           text_equal(a->kernel.contender, b->kernel.contender);
}

size_t target_position(const result_set *all, const record *result) {
    size_t position = 0;
    while (position < all->targets.count && !record_same_target(all->targets.items[position], result))
        position++;
    return position;
}

/* Both sort the pointers, and then link the records that belong together. False without memory. */
static bool link_series(result_set *all, record **sorted) {
    qsort(sorted, all->records.count, sizeof(record *), by_series);
    for (size_t i = 0; i < all->records.count; i++)
        if (i && same_series(sorted[i - 1], sorted[i]))
            sorted[i - 1]->next_in_series = sorted[i];
        else if (!LIST_ADD(all->series, sorted[i]))
            return false;
    FOR_EACH (first, all->series)
        if (target_position(all, *first) == all->targets.count && !LIST_ADD(all->targets, *first))
            return false;
    LIST_SORT(all->targets, by_target);
    FOR_EACH (target, all->targets)
        all->has_spanning_backend |= backend_spans_devices(all, (*target)->backend);
    return true;
}

static bool link_cases(result_set *all, record **sorted) {
    qsort(sorted, all->records.count, sizeof(record *), by_case);
    for (size_t i = 0; i < all->records.count; i++) {
        const record *result = sorted[i];
        bool same_workload = i && sorted[i - 1]->spec.workload == result->spec.workload;
        if (!same_workload && !LIST_ADD(all->workloads, result))
            return false;
        if (same_workload && case_same_data(&sorted[i - 1]->spec, &result->spec) &&
            text_equal(sorted[i - 1]->input.hash, result->input.hash))
            sorted[i - 1]->next_in_case = result;
        else if (!LIST_ADD(all->cases, result))
            return false;
    }
    return true;
}

static void join_part(stored_part *part, uint32_t first_device, const case_filter *filter) {
    size_t kept = 0;
    for (size_t i = 0; i < part->count; i++)
        if (part->form->join(stored_item(part, i), first_device, filter))
            memmove(stored_item(part, kept++), stored_item(part, i), part->form->bytes);
        else
            fields_free(part->form->fields, stored_item(part, i));
    part->count = kept;
}

/* Devices are numbered within a run, and must stay apart across runs. `free_device` is the first number not in use. */
static bool load_folder(result_set *all, const char *folder, const case_filter *filter, uint32_t *free_device,
                        failure *error) {
    if (!LIST_ADD(all->runs, (stored_run){0}))
        return FAIL(error, "out of memory");
    stored_run *run = &all->runs.items[all->runs.count - 1];
    if (!stored_run_load(folder, run, error))
        return false;
    const uint32_t first_device = *free_device;
    FOR_EACH (device, run->info.devices) {
        device->device_index += first_device;
        *free_device = (uint32_t)gs_max(*free_device, device->device_index + 1);
    }
    FOR_EACH (ceiling, run->info.ceilings)
        ceiling->device_index += first_device;
    FOR_EACH (part, run->parts)
        if (part->form->join)
            join_part(part, first_device, filter);
    /* The first run's list is taken over, since a copy would double the memory of a report on one long run. */
    const bool is_first = !all->records.items;
    FOR_EACH (result, run->records) {
        result->device_index += first_device;
        const bool is_first_fault = status_is_fault(result->status) && !result_set_fault_of(all, result);
        if (is_first_fault && !records_add(&all->faults, result, error))
            return false;
        if (filter->keeps && !filter->keeps(&result->spec, result->backend, filter->context)) {
            all->left_out[result->status]++;
            all->is_selection = true;
            continue;
        }
        result->headline |= filter->by_size;
        result->run = (uint32_t)all->runs.count;
        *free_device = (uint32_t)gs_max(*free_device, result->device_index + 1);
        if (is_first)
            run->records.items[all->records.count++] = *result;
        else if (!records_add(&all->records, result, error))
            return false;
    }
    if (is_first)
        all->records.items = run->records.items;
    else
        free(run->records.items);
    run->records = (record_list){0};
    return true;
}

bool result_set_load(const char *const *folders, size_t count, const case_filter *filter, result_set *all,
                     failure *error) {
    *all = (result_set){0};
    uint32_t free_device = 0;
    for (size_t i = 0; i < count; i++)
        if (!load_folder(all, folders[i], filter, &free_device, error))
            return false;
    if (filter->keeps && !filter->check(filter->context, error))
        return false;
    if (filter->keeps && !all->records.count)
        return FAIL(error, "no case of these results is among those that were chosen");
    record **sorted = calloc(all->records.count + 1, sizeof(record *));
    all->by_case = (const record **)sorted;
    for (size_t i = 0; sorted && i < all->records.count; i++)
        sorted[i] = &all->records.items[i];
    if (!sorted || !link_series(all, sorted) || !link_cases(all, sorted))
        return FAIL(error, "out of memory");
    return true;
}

void result_set_free(result_set *all) {
    FOR_EACH (run, all->runs)
        stored_run_free(run);
    free(all->runs.items);
    free(all->targets.items);
    free(all->by_case);
    free(all->workloads.items);
    free(all->cases.items);
    free(all->series.items);
    records_free(&all->records);
    records_free(&all->faults);
}

const record *result_set_fault_of(const result_set *all, const record *result) {
    FOR_EACH (fault, all->faults) {
        const bool is_same_kernel = text_equal(record_entrant_name(fault), record_entrant_name(result));
        if (fault->spec.workload == result->spec.workload && is_same_kernel && record_same_target(fault, result))
            return fault;
    }
    return NULL;
}

label device_label(const char *backend, const char *device, uint32_t device_index) {
    return label_of("%s on %.100s (%u)", backend, device, device_index);
}

label target_label(const result_set *all, const record *result) {
    if (backend_spans_devices(all, result->backend))
        return device_label(result->backend, result->device, result->device_index);
    return label_of("%s", result->backend);
}

bool backend_spans_devices(const result_set *all, const char *backend) {
    size_t count = 0;
    FOR_EACH (target, all->targets)
        count += text_equal((*target)->backend, backend);
    return count > 1;
}

bool result_set_spans_devices(const result_set *all) {
    return all->targets.count > 1 && (all->runs.count > 1 || all->has_spanning_backend);
}

bool result_set_is_sweep(const result_set *all) {
    FOR_EACH (run, all->runs)
        if (run_info_is_sweep(&run->info))
            return true;
    return !all->runs.count;
}

const char *result_set_caches(const result_set *all) {
    bool seen[CACHE_WARM + 1] = {false};
    FOR_EACH (result, all->records)
        seen[result->time.cache] |= status_is_timed(result->status);
    if (seen[CACHE_COLD] && seen[CACHE_WARM])
        return "cold or warm";
    return cache_names[seen[CACHE_WARM] ? CACHE_WARM : CACHE_COLD];
}

const stored_run *run_of(const result_set *all, const record *result) {
    return &all->runs.items[result->run - 1];
}

const run_device *run_device_of(const result_set *all, const record *result) {
    return run_info_device(&run_of(all, result)->info, result->backend, result->device_index);
}

const char *run_name_among(const result_set *all, const stored_run *run) {
    return all->runs.count > 1 ? run_name(run) : "";
}
