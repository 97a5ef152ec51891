/* What two runs have in common, and what they have not. This pairs their devices, cases and limits, says which pairs
 * are not alike, and lists what differs in their machines, builds and settings, also in members that we do not know. */
#include "features/claim/stored.h"
#include "features/compare/comparison.h"
#include "features/soak/stored.h"

/* A device may stand for another, since a new card is one of the things that people compare. */
typedef enum { SAME_UUID, SAME_NAME_AND_INDEX, SAME_NAME, SAME_KIND, LIKENESSES } likeness;

/* Whether both runs' run.json describe the device. */
static bool device_is_described(const device_pair *device) {
    return device->sides[OLD].about && device->sides[NEW].about;
}

/* Whether both runs describe the device, and give it other values for this member of `run_settings`. */
#define SETTING_DIFFERS(device, member)                                                                                \
    (device_is_described(device) &&                                                                                    \
     (device)->sides[OLD].about->settings.member != (device)->sides[NEW].about->settings.member)

static device_pair *device_of(const comparison *both, int side, const char *backend, uint32_t index) {
    FOR_EACH (pair, both->devices)
        if (pair->sides[side].name && pair->sides[side].index == index && text_equal(pair->backend, backend))
            return pair;
    return NULL;
}

static bool add_device(comparison *both, int side, const char *backend, const char *name, uint32_t index, bool is_cpu) {
    if (device_of(both, side, backend, index))
        return true;
    const stored_run *run = &both->runs[side];
    const health_card *checked = health_card_at(health_of(run), index);
    device_pair added = {.backend = backend};
    added.sides[side] = (device_side){name, index, is_cpu, run_info_device(&run->info, backend, index), NULL};
    if (checked && text_equal(checked->backend, backend))
        added.sides[side].health = checked;
    return LIST_ADD(both->devices, added);
}

static bool add_devices(comparison *both, int side) {
    const stored_run *run = &both->runs[side];
    bool added = true;
    FOR_EACH (result, run->records)
        added &= add_device(both, side, result->backend, result->device, result->device_index, record_on_cpu(result));
    FOR_EACH (card, health_of(run)->devices)
        added &= add_device(both, side, card->backend, card->device, card->device_index, false);
    FOR_EACH (limit, limits_of(run)) {
        const run_device *about = run_info_device(&run->info, limit->backend, limit->device_index);
        bool is_cpu = about && about->device.kind == GS_DEVICE_CPU;
        added &= add_device(both, side, limit->backend, limit->device, limit->device_index, is_cpu);
    }
    return added;
}

static const char *uuid_of(const device_pair *device, int side) {
    return device->sides[side].about ? device->sides[side].about->device.uuid : "";
}

static bool are_alike(const device_pair *old, const device_pair *new, likeness test) {
    if (old->sides[NEW].name || new->sides[OLD].name || !text_equal(old->backend, new->backend))
        return false;
    if (test == SAME_UUID)
        return uuid_of(old, OLD)[0] && text_equal(uuid_of(old, OLD), uuid_of(new, NEW));
    if (test == SAME_KIND)
        return old->sides[OLD].is_cpu == new->sides[NEW].is_cpu;
    return text_equal(old->sides[OLD].name, new->sides[NEW].name) &&
           (test == SAME_NAME || old->sides[OLD].index == new->sides[NEW].index);
}

bool device_was_replaced(const device_pair *device) {
    const char *old = uuid_of(device, OLD), *new = uuid_of(device, NEW);
    if (!device->sides[OLD].name || !device->sides[NEW].name)
        return false;
    bool has_other_uuid = old[0] && new[0] && !text_equal(old, new);
    return has_other_uuid || !text_equal(device->sides[OLD].name, device->sides[NEW].name);
}

/* Which of the emulated limits and the timeout differ, of those that can give one of these statuses; or NULL. */
static const char *device_limits_unlike(const device_pair *device, case_status old, case_status new) {
    bool time = old == STATUS_TIMEOUT || new == STATUS_TIMEOUT;
    if (time && SETTING_DIFFERS(device, watchdog_s))
        return "--watchdog";
    if (time && SETTING_DIFFERS(device, timeout_s))
        return "--timeout";
    if (time && SETTING_DIFFERS(device, slice_s))
        return "--slice";
    bool memory = old == STATUS_OUT_OF_MEMORY || new == STATUS_OUT_OF_MEMORY;
    return memory && SETTING_DIFFERS(device, memory_limit) ? "--memory-limit" : NULL;
}

/* Compares all but the seed, the input, and the kernel's text and setting. */
static int by_case(const case_pair *a, const case_pair *b) {
    const bench_case *left = &LATEST(a)->spec, *right = &LATEST(b)->spec;
    return ORDER_BY(ORDER(a->device, b->device), strcmp(left->workload->name, right->workload->name),
                    strcmp(left->variant, right->variant), strcmp(a->contender, b->contender),
                    ORDER(left->precision, right->precision), ORDER(left->data, right->data), size_order(left, right));
}

static int by_values(const record *a, const record *b) {
    return ORDER_BY(ORDER(a->spec.seed, b->spec.seed), strcmp(a->input.hash, b->input.hash),
                    strcmp(a->kernel.defines, b->kernel.defines), strcmp(a->kernel.shape, b->kernel.shape));
}

/* Of several records of one case, as from `replay --repeat`, the worst counts: a fault, then a limit, then a pass. */
static int by_case_and_severity(const void *left, const void *right) {
    const record *a = LATEST((const case_pair *)left), *b = LATEST((const case_pair *)right);
    return ORDER_BY(by_case(left, right), by_values(a, b),
                    ORDER(status_is_fault(b->status), status_is_fault(a->status)),
                    ORDER(status_is_failure(b->status), status_is_failure(a->status)),
                    ORDER(b->status == STATUS_OK, a->status == STATUS_OK), ORDER((uintptr_t)a, (uintptr_t)b));
}

static bool mark_differs(const case_pair *pair, mark which) {
    return record_has_mark(pair->sides[OLD], which) != record_has_mark(pair->sides[NEW], which);
}

static const char *timing_unlike(const case_pair *pair) {
    const device_pair *device = pair->device;
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    /* Under one --slice, a case that has become slow enough to be sliced must not escape for that. */
    bool one_slice = device_is_described(device) && device->sides[NEW].about->settings.slice_s > 0 &&
                     !SETTING_DIFFERS(device, slice_s);
    bool both_sliced = record_has_mark(old, MARK_SLICED) && record_has_mark(new, MARK_SLICED);
    bool other_path = !text_equal(old->path, new->path);
    if ((mark_differs(pair, MARK_SLICED) && !one_slice) || (both_sliced && SETTING_DIFFERS(device, slice_s)))
        return "--slice";
    if (mark_differs(pair, MARK_VENDOR_ONLY) || (SETTING_DIFFERS(device, portable) && other_path))
        return "portable or vendor-only path";
    if (other_path && device_is_described(device) &&
        !text_equal(device->sides[OLD].about->settings.architecture, device->sides[NEW].about->settings.architecture))
        return "--architecture";
    if (mark_differs(pair, MARK_CONCURRENT))
        return "--concurrent";
    if (old->time.cache != new->time.cache)
        return "--cache";
    return old->time.clock != new->time.clock ? "clock" : NULL;
}

static const char *cases_unlike(const case_pair *pair) {
    const record *old = pair->sides[OLD], *new = pair->sides[NEW];
    if (!text_equal(old->input.hash, new->input.hash))
        return "--input";
    if (old->spec.seed != new->spec.seed)
        return "--seed";
    if (mark_differs(pair, MARK_WATCHDOG))
        return "--watchdog";
    if (mark_differs(pair, MARK_MEMORY_LIMIT))
        return "--memory-limit";
    if (status_is_timed(old->status) && status_is_timed(new->status))
        return timing_unlike(pair);
    return device_limits_unlike(pair->device, old->status, new->status);
}

/* Gives `pair` the sides that it lacks. */
static void complete(case_pair *pair, const case_pair *other) {
    for (int side = OLD; side < SIDES; side++)
        if (!pair->sides[side])
            pair->sides[side] = other->sides[side];
    if (pair->sides[OLD] && pair->sides[NEW])
        pair->unlike = cases_unlike(pair);
}

/* Each pair starts with one record. Of one case, those with the same values join first, and then two that are left. */
static void pair_cases(comparison *both) {
    LIST_SORT(both->cases, by_case_and_severity);
    case_pair *pairs = both->cases.items;
    size_t kept = 0;
    for (size_t next = 0; next < both->cases.count;) {
        case_pair *first = &pairs[kept];
        pairs[kept++] = pairs[next++];
        for (; next < both->cases.count && by_case(first, &pairs[next]) == 0; next++)
            if (by_values(LATEST(&pairs[kept - 1]), LATEST(&pairs[next])) == 0)
                complete(&pairs[kept - 1], &pairs[next]);
            else
                pairs[kept++] = pairs[next];
        if (&pairs[kept] - first == 2 && !first[0].sides[OLD] != !first[1].sides[OLD] &&
            !first[0].sides[NEW] != !first[1].sides[NEW])
            complete(first, &pairs[--kept]);
    }
    both->cases.count = kept;
}

/* Of the pairs of one case from `first` on, the one whose setting of --tune is the best on this side, or NULL. */
static const case_pair *best_setting(const case_pair *first, const case_pair *end, int side) {
    const case_pair *best = NULL;
    for (const case_pair *pair = first; pair < end && by_case(first, pair) == 0; pair++) {
        const record *result = pair->sides[side];
        if (!result || !result->kernel.setting[0] || !record_can_win(result))
            continue;
        if (!best || result->time.median_s < best->sides[side]->time.median_s)
            best = pair;
    }
    return best;
}

/* A best setting that has slowed down is only screened in the new run. So that this hides no regression, it is also
 * paired with the new best. */
static bool pair_best_settings(comparison *both) {
    for (size_t i = 0, count = both->cases.count; i < count; i++) {
        const case_pair *first = &both->cases.items[i], *end = both->cases.items + count;
        if (i && by_case(first - 1, first) == 0)
            continue;
        const case_pair *old = best_setting(first, end, OLD), *new = best_setting(first, end, NEW);
        if (!old || !new || pair_has_times(old))
            continue;
        case_pair bests = {{old->sides[OLD], new->sides[NEW]}, .device = old->device, .contender = old->contender};
        bests.unlike = cases_unlike(&bests);
        if (!LIST_ADD(both->cases, bests))
            return false;
    }
    return true;
}

static bool same_search(const limit_result *old, const limit_result *new) {
    const bench_case *a = &old->spec, *b = &new->spec;
    if (a->workload != b->workload || old->axis != new->axis)
        return false;
    return case_same_series(a, b) && cases_are_in_line(a, b, old->axis);
}

static const char *limits_unlike(const comparison *both, const limit_pair *pair) {
    const limit_result *old = pair->sides[OLD], *new = pair->sides[NEW];
    if (old->spec.data == GS_DATA_INPUT && !text_equal(named_text_at(&both->runs[OLD].info.identity, "input"),
                                                       named_text_at(&both->runs[NEW].info.identity, "input")))
        return "--input";
    if (old->spec.seed != new->spec.seed)
        return "--seed";
    return device_limits_unlike(pair->device, old->status, new->status);
}

/* The old run's limits are added first. */
static bool add_limit(comparison *both, int side, const limit_result *limit) {
    limit_pair alone = {.device = device_of(both, side, limit->backend, limit->device_index)};
    alone.sides[side] = limit;
    FOR_EACH (pair, both->limits)
        if (side == NEW && !pair->sides[NEW] && pair->device == alone.device && same_search(pair->sides[OLD], limit)) {
            pair->sides[NEW] = limit;
            pair->unlike = limits_unlike(both, pair);
            return true;
        }
    return LIST_ADD(both->limits, alone);
}

static bool same_value(const json_t *a, const json_t *b) {
    /* A setting that an earlier version lacked was off. */
    const bool is_off = json_is_false(b) || (json_is_string(b) && !json_string_length(b));
    if (json_is_null(a) && is_off)
        return true;
    if (json_is_number(a) && json_is_number(b))
        return json_number_value(a) == json_number_value(b);
    return json_equal(a, b);
}

/* Adds one unless the values are equal or it is listed already, and releases them. */
static void add_values(json_t *found, const char *subject, const char *name, json_t *old, json_t *new) {
    const label what = label_of("%s", joined(subject, " ", name).text);
    json_t *added = json_pack("{so so? so?}", "what", json_of_text(what.text), "old", old, "new", new);
    bool needless = same_value(json_object_get(added, "old"), json_object_get(added, "new"));
    for (size_t i = 0; i < json_array_size(found); i++)
        needless |= json_equal(json_array_get(found, i), added);
    if (!needless)
        json_array_append(found, added);
    json_decref(added);
}

static void add_texts(json_t *found, const char *subject, const char *name, const char *old, const char *new) {
    if (!text_equal(old, new))
        add_values(found, subject, name, json_of_text(old), json_of_text(new));
}

static void add_counts(json_t *found, const char *subject, const char *name, uint64_t old, uint64_t new) {
    add_values(found, subject, name, json_integer((json_int_t)old), json_integer((json_int_t) new));
}

static void add_member(json_t *found, const char *subject, const char *name, const json_t *old, const json_t *new) {
    add_values(found, subject, name, json_incref(json_object_get(old, name)), json_incref(json_object_get(new, name)));
}

static void add_named(json_t *found, const char *subject, const char *names, const json_t *old, const json_t *new) {
    if (!old || !new)
        return;
    for (label name; text_next_item(&names, ',', name.text, sizeof name.text);)
        add_member(found, subject, name.text, old, new);
}

/* Every member of the objects called `part`. */
static void add_all(json_t *found, const char *subject, const char *part, const json_t *old, const json_t *new) {
    json_t *before = json_object_get(old, part), *after = json_object_get(new, part);
    if (!after)
        return;
    json_t *names = json_copy(before);
    json_object_update(names, after);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        add_member(found, subject, json_object_iter_key(at), before, after);
    json_decref(names);
}

static void add_settings(const comparison *both, const device_pair *device) {
    const json_t *stored[SIDES];
    for (int side = OLD; side < SIDES; side++) {
        const run_info *info = &both->runs[side].info;
        size_t position = (size_t)(device->sides[side].about - info->devices.items);
        stored[side] = json_array_get(json_object_get(info->source, "devices"), position);
    }
    static const char names[] =
        "name,driver,kernel_driver,libraries,build,watchdog,compute_units,memory_bytes,clock_hz,warning";
    const run_device *old = device->sides[OLD].about, *new = device->sides[NEW].about;
    add_named(both->differences, new->backend, names, stored[OLD], stored[NEW]);
    /* A published run has no UUID, which does not make it another card. */
    if (old->device.uuid[0] && new->device.uuid[0])
        add_texts(both->differences, new->backend, "uuid", old->device.uuid, new->device.uuid);
    add_all(both->differences, new->backend, "settings", stored[OLD], stored[NEW]);
    add_counts(both->differences, new->backend, "other_processes", old->other_processes.count,
               new->other_processes.count);
}

static void find_differences(comparison *both) {
    const stored_run *old = &both->runs[OLD], *new = &both->runs[NEW];
    const json_t *old_info = old->info.source, *new_info = new->info.source;
    json_t *found = both->differences;
    add_named(found, "gpusweep", "version,revision,build", old_info, new_info);
    add_named(found, "hash of the", "input", json_object_get(old_info, "identity"),
              json_object_get(new_info, "identity"));
    add_all(found, "machine", "machine", old_info, new_info);
    add_all(found, "", "environment", old_info, new_info);
    FOR_EACH (pair, both->cases) {
        const record *before = pair->sides[OLD], *after = pair->sides[NEW];
        if (!before || !after)
            continue;
        if (pair_has_times(pair) && before->time.method != after->time.method) {
            both->method_changed = true;
            add_counts(found, "timing", "method", before->time.method, after->time.method);
        }
        const label kernel = label_of("%s", joined("kernel", " ", pair->contender).text);
        add_texts(found, kernel.text, "--define", before->kernel.defines, after->kernel.defines);
        add_texts(found, kernel.text, "launch shape", before->kernel.shape, after->kernel.shape);
        add_texts(found, "hash of the", kernel.text, before->kernel.hash, after->kernel.hash);
        if (before->kernel.entry[0] && after->kernel.entry[0])
            add_texts(found, kernel.text, "entry point", before->kernel.entry, after->kernel.entry);
    }
    FOR_EACH (device, both->devices)
        if (device_is_described(device))
            add_settings(both, device);
    if (soak_of(old) && soak_of(new)) {
        add_counts(found, "soak", "failures", soak_of(old)->failures, soak_of(new)->failures);
        add_values(found, "soak", "leak", json_boolean(soak_of(old)->leak), json_boolean(soak_of(new)->leak));
    }
    if (claim_of(old) && claim_of(new)) {
        add_texts(found, "claim", "verdict", claim_of(old)->verdict, claim_of(new)->verdict);
        add_texts(found, "claim", "second_verdict", claim_of(old)->second_verdict, claim_of(new)->second_verdict);
    }
}

/* A kernel that ran alone is paired with the contender of its file and entry point in the other run's race. */
static const char *contender_of(const record *result, const record_list *other_run) {
    const kernel_identity *own = &result->kernel;
    if (own->contender[0] || !own->name[0])
        return own->contender;
    FOR_EACH (other, *other_run) {
        const bool same_entry = !own->entry[0] || text_equal(own->entry, other->kernel.entry);
        const bool same_workload = text_equal(result->spec.workload->name, other->spec.workload->name);
        if (same_workload && same_entry && text_equal(own->name, other->kernel.name))
            return other->kernel.contender;
    }
    return "";
}

bool comparison_match(comparison *both) {
    if (!add_devices(both, OLD) || !add_devices(both, NEW))
        return false;
    for (likeness test = 0; test < LIKENESSES; test++)
        for (size_t old = 0; old < both->devices.count; old++)
            for (size_t new = old + 1; new < both->devices.count; new ++) {
                device_pair *devices = both->devices.items;
                if (!are_alike(&devices[old], &devices[new], test))
                    continue;
                devices[old].sides[NEW] = devices[new].sides[NEW];
                both->devices.count--;
                memmove(&devices[new], &devices[new + 1], (both->devices.count - new) * sizeof *devices);
            }
    bool added = true;
    for (int side = OLD; side < SIDES; side++) {
        FOR_EACH (result, both->runs[side].records) {
            case_pair alone = {.device = device_of(both, side, result->backend, result->device_index),
                               .contender = contender_of(result, &both->runs[!side].records)};
            alone.sides[side] = result;
            added &= LIST_ADD(both->cases, alone);
        }
        FOR_EACH (limit, limits_of(&both->runs[side]))
            added &= add_limit(both, side, limit);
    }
    pair_cases(both);
    find_differences(both);
    return added && pair_best_settings(both);
}
