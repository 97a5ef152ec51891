#include "commands/selection.h"

bool selection_is_given(const selection *chosen) {
    return chosen->workload.wanted || chosen->backend.wanted || chosen->variant.wanted || chosen->precision.wanted ||
           chosen->axes.count;
}

static bool allows_name(chosen_names *names, const char *name) {
    if (!names->wanted)
        return true;
    if (!text_list_has(names->found.text, name))
        JOIN(names->found.text, ",", "%s", name);
    return text_list_has(names->wanted, name);
}

static bool has_size(const uint64_t *sizes, size_t count, uint64_t size) {
    for (size_t i = 0; i < count; i++)
        if (sizes[i] == size)
            return true;
    return false;
}

/* `is_named` says whether the names allow the case, so that its size is one that the user could have chosen. */
static bool allows_size(selection *chosen, size_t index, const bench_case *spec, bool is_named) {
    const char *assignment = chosen->axes.items[index], *values = strchr(assignment, '=');
    const label name = label_of("%.*s", (int)strcspn(assignment, "="), assignment);
    const int position = workload_axis(spec->workload, name.text);
    if (position < 0)
        return true;
    const gs_axis *axis = &spec->workload->axes[position];
    const uint64_t size = spec->size[position];
    chosen_sizes *sizes = &chosen->sizes[index];
    sizes->is_known = true;
    if (axis->kind == GS_AXIS_CHOICE)
        return values && text_list_has(values + 1, axis->choices[size]);
    if (sizes->axis != axis) {
        sizes->axis = axis;
        free(sizes->wanted.values);
        sizes->wanted = (axis_values){0};
        if (!chosen->error.text[0] && !axis_parse(axis, values ? values + 1 : "", &sizes->wanted, &chosen->error))
            failure_at(&chosen->error, "--axis %s", name.text);
    }
    if (is_named && !LIST_ADD(sizes->found, size))
        failure_set(&chosen->error, "out of memory");
    return has_size(sizes->wanted.values, sizes->wanted.count, size);
}

/* Every option sees every case, since each gathers what the results have. */
static bool is_chosen(const bench_case *spec, const char *backend, void *context) {
    selection *chosen = context;
    bool is_named = allows_name(&chosen->workload, spec->workload->name);
    is_named &= allows_name(&chosen->backend, backend);
    is_named &= allows_name(&chosen->variant, spec->variant);
    is_named &= allows_name(&chosen->precision, precision_names[spec->precision]);
    bool kept = is_named;
    for (size_t i = 0; i < chosen->axes.count; i++)
        kept &= allows_size(chosen, i, spec, is_named);
    return kept;
}

static void note_missing_names(const char *kind, const chosen_names *names) {
    const char *list = names->wanted;
    for (label name; text_next_item(&list, ',', name.text, sizeof name.text);)
        if (!text_list_has(names->found.text, name.text))
            notice("note: these results have no %s '%s', only %s", kind, name.text, names->found.text);
}

/* The sizes that were measured just below and just above this one, as in "k=1000 and k=5000". */
static label neighbours_of(const chosen_sizes *sizes, uint64_t size) {
    const uint64_t *below = NULL, *above = NULL;
    FOR_EACH (found, sizes->found) {
        if (*found < size && (!below || *found > *below))
            below = found;
        if (*found > size && (!above || *found < *above))
            above = found;
    }
    label words = {""};
    if (below)
        JOIN(words.text, " and ", "%s=%s", sizes->axis->name, axis_value_label(sizes->axis, *below).text);
    if (above)
        JOIN(words.text, " and ", "%s=%s", sizes->axis->name, axis_value_label(sizes->axis, *above).text);
    return words;
}

/* A range may have thousands of values, so only the first that is missing is named. */
static void note_missing_sizes(const chosen_sizes *sizes) {
    const uint64_t *first = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < sizes->wanted.count; i++) {
        if (has_size(sizes->found.items, sizes->found.count, sizes->wanted.values[i]))
            continue;
        if (!missing++)
            first = &sizes->wanted.values[i];
    }
    if (!first || !sizes->found.count)
        return;
    sentence words = sentence_of("%s=%s was not measured; the nearest: %s", sizes->axis->name,
                                 axis_value_label(sizes->axis, *first).text, neighbours_of(sizes, *first).text);
    if (missing > 1)
        APPEND(words.text, ". In all, %zu of the %zu chosen sizes are missing", missing, sizes->wanted.count);
    notice("note: %s", words.text);
}

static bool check_selection(void *context, failure *error) {
    const selection *chosen = context;
    for (size_t i = 0; i < chosen->axes.count; i++)
        if (!chosen->sizes[i].is_known)
            return FAIL(error, "--axis %s: no workload of these results has that axis", chosen->axes.items[i]);
    *error = chosen->error;
    if (error->text[0])
        return false;
    note_missing_names("workload", &chosen->workload);
    note_missing_names("backend", &chosen->backend);
    note_missing_names("variant", &chosen->variant);
    note_missing_names("precision", &chosen->precision);
    for (size_t i = 0; i < chosen->axes.count; i++)
        note_missing_sizes(&chosen->sizes[i]);
    return true;
}

case_filter selection_filter(selection *chosen) {
    if (!selection_is_given(chosen))
        return (case_filter){0};
    return (case_filter){is_chosen, check_selection, chosen, chosen->axes.count > 0};
}

void selection_free(selection *chosen) {
    for (size_t i = 0; i < chosen->axes.count; i++) {
        free(chosen->sizes[i].wanted.values);
        free(chosen->sizes[i].found.items);
    }
}
