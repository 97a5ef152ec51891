#include "report/findings.h"

#include "base/list.h"

#include <stdlib.h>

#include "results/store.h"

static int by_workload(const bench_case *a, const bench_case *b) {
    for (size_t i = 0; a->workload != b->workload && workloads[i]; i++)
        if (workloads[i] == a->workload || workloads[i] == b->workload)
            return workloads[i] == a->workload ? -1 : 1;
    return 0;
}

static int by_size(const bench_case *a, const bench_case *b) {
    bench_case left = *a, right = *b;
    left.precision = right.precision = GS_F64;
    double left_work = case_work(&left), right_work = case_work(&right);
    int order = ORDER(left_work, right_work);
    for (size_t i = 0; i < GS_MAX_SIZES; i++)
        order = order ? order : ORDER(a->size[i], b->size[i]);
    order = order ? order : ORDER(a->data, b->data);
    return order ? order : ORDER(a->seed, b->seed);
}

static int by_runner(const record *a, const record *b) {
    const char *const *variants = a->of.workload->variants;
    int order = ORDER(a->device_index, b->device_index);
    order = order ? order : strcmp(a->backend, b->backend);
    order = order ? order
                  : ORDER((unsigned)text_find(variants, a->of.variant), (unsigned)text_find(variants, b->of.variant));
    return order ? order : strcmp(a->of.variant, b->of.variant);
}

static int by_case(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    int order = by_workload(&a->of, &b->of);
    order = order ? order : by_size(&a->of, &b->of);
    order = order ? order : ORDER(a->of.precision, b->of.precision);
    order = order ? order : strcmp(a->input.hash, b->input.hash);
    order = order ? order : by_runner(a, b);
    return order ? order : ORDER(a, b);
}

static int by_series(const void *left, const void *right) {
    const record *a = *(const record *const *)left, *b = *(const record *const *)right;
    int order = by_workload(&a->of, &b->of);
    order = order ? order : by_runner(a, b);
    order = order ? order : ORDER(a->of.precision, b->of.precision);
    order = order ? order : by_size(&a->of, &b->of);
    return order ? order : ORDER(a, b);
}

bool same_series(const record *a, const record *b) {
    return a->of.workload == b->of.workload && a->of.precision == b->of.precision &&
           text_equal(a->of.variant, b->of.variant) && record_same_target(a, b);
}

size_t case_group_end(const findings *all, size_t begin) {
    const record *first = all->by_case[begin];
    size_t end = begin + 1;
    while (end < all->records.count && case_same_data(&all->by_case[end]->of, &first->of) &&
           text_equal(all->by_case[end]->input.hash, first->input.hash))
        end++;
    return end;
}

size_t series_end(const findings *all, size_t begin) {
    size_t end = begin + 1;
    while (end < all->records.count && same_series(all->by_series[begin], all->by_series[end]))
        end++;
    return end;
}

static bool take_limit(json_t *line, void *limits, failure *why) {
    (void)why;
    return json_array_append(limits, line) == 0;
}

static bool add_file(json_t *list, const char *folder, const char *name, failure *why) {
    path file = path_join(folder, name);
    if (!path_exists(file.text))
        return true;
    json_t *value = json_read_file(file.text, why);
    if (value && json_number_at(value, "format") > RESULT_FORMAT) {
        json_decref(value);
        return FAIL(why, "%s has a newer format than this gpusweep, which reads format %d; update it", file.text,
                    RESULT_FORMAT);
    }
    return value && json_array_append_new(list, value) == 0;
}

static bool load_folder(findings *all, const char *folder, failure *why) {
    if (!path_exists(path_join(folder, "results.jsonl").text))
        return FAIL(why, "%s is no results folder: %s", folder,
                    path_exists(folder) ? "it has no results.jsonl" : "it does not exist");
    /* Devices are numbered within a run, and must stay apart across runs. */
    size_t before = all->records.count;
    uint32_t offset = 0;
    for (size_t i = 0; i < before; i++)
        offset = (uint32_t)gs_max(offset, all->records.items[i].device_index + 1);
    if (!add_file(all->runs, folder, "run.json", why) || !records_read(folder, &all->records, why))
        return false;
    json_array_append_new(all->origins,
                          json_pack("{sosI}", "folder", json_of_text(folder), "offset", (json_int_t)offset));
    if (json_array_size(all->runs) < json_array_size(all->origins))
        json_array_append_new(all->runs, json_object());
    for (size_t i = before; i < all->records.count; i++) {
        all->records.items[i].device_index += offset;
        all->records.items[i].run = (uint32_t)json_array_size(all->runs);
    }
    return lines_read(path_join(folder, "limits.jsonl").text, take_limit, all->limits, why) &&
           add_file(all->soaks, folder, "soak.json", why) && add_file(all->claims, folder, "claim.json", why) &&
           add_file(all->replays, folder, "replay.json", why);
}

static void note_shared_backends(findings *all) {
    json_t *first_device = json_object();
    for (size_t i = 0; i < all->records.count; i++) {
        const record *result = &all->records.items[i];
        if (!json_object_get(first_device, result->backend))
            json_object_set_new(first_device, result->backend, json_integer(result->device_index));
        else if (json_number_at(first_device, result->backend) != result->device_index)
            json_object_set_new(all->on_several, result->backend, json_true());
    }
    json_decref(first_device);
}

bool findings_load(const char *const *folders, size_t count, findings *all, failure *why) {
    *all = (findings){.runs = json_array(),
                      .limits = json_array(),
                      .soaks = json_array(),
                      .claims = json_array(),
                      .replays = json_array(),
                      .plots = json_array(),
                      .captions = json_object(),
                      .origins = json_array(),
                      .on_several = json_object()};
    for (size_t i = 0; i < count; i++)
        if (!load_folder(all, folders[i], why))
            return false;
    size_t records = all->records.count, pointer = sizeof(const record *);
    all->by_case = calloc(records + 1, pointer);
    all->by_series = calloc(records + 1, pointer);
    if (!all->by_case || !all->by_series)
        return FAIL(why, "out of memory");
    for (size_t i = 0; i < records; i++)
        all->by_case[i] = all->by_series[i] = &all->records.items[i];
    qsort(all->by_case, records, pointer, by_case);
    qsort(all->by_series, records, pointer, by_series);
    note_shared_backends(all);
    return true;
}

void findings_free(findings *all) {
    json_t *const values[] = {all->runs,  all->limits,     all->soaks,    all->claims, all->replays,
                              all->plots, all->on_several, all->captions, all->origins};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        json_decref(values[i]);
    free(all->by_case);
    free(all->by_series);
    records_free(&all->records);
}

label target_label(const findings *all, const record *result) {
    label name;
    FORMAT(name.text, "%s", result->backend);
    if (json_object_get(all->on_several, result->backend))
        APPEND(name.text, " on %.40s (%u)", result->device, result->device_index);
    return name;
}

const json_t *run_of(const findings *all, const record *result) {
    return json_array_get(all->runs, result->run - 1);
}
