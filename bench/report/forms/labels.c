#include "report/forms/labels.h"

#include <math.h>

#include "base/random.h"

static const char *const backend_titles[] = {"CUDA", "OpenCL", "CPU", "Vulkan"};

unsigned backend_look(const char *backend) {
    int known = text_find((const char *const[]){"cuda", "opencl", "cpu", "vulkan", NULL}, backend);
    if (known >= 0)
        return (unsigned)known;
    return (unsigned)(COUNT_OF(backend_titles) + hash_bytes(0, backend, strlen(backend)) % 3);
}

const char *backend_title(const char *backend) {
    unsigned look = backend_look(backend);
    return look < COUNT_OF(backend_titles) ? backend_titles[look] : backend;
}

static int digits_for(const timing *time, double value) {
    if (time->sample_count < 2)
        return 2;
    double error = timing_error(time) * value;
    if (!(error > 0))
        return 3;
    return (int)fmin(3, fmax(1, floor(log10(value)) - floor(log10(error)) + 1));
}

static double rounded(double value, int digits) {
    double unit = pow(10, floor(log10(value)) + 1 - digits);
    return unit > 0 && isfinite(unit) ? round(value / unit) * unit : value;
}

/* Takes the zeros that rounding left off a label of three digits: "1.30 ms" becomes "1.3 ms". */
static label shortened(label figure, int digits) {
    size_t end = strspn(figure.text, "0123456789."), kept = end;
    if (!memchr(figure.text, '.', end))
        return figure;
    for (; digits < 3 && figure.text[kept - 1] == '0'; digits++)
        kept--;
    kept -= figure.text[kept - 1] == '.';
    memmove(figure.text + kept, figure.text + end, strlen(figure.text + end) + 1);
    return figure;
}

label size_label(const record *result) {
    label size = case_size_label(&result->spec, -1);
    if (result->input.hash[0])
        APPEND(size.text, ":%.6s", result->input.hash);
    return size;
}

label data_label(const bench_case *spec, int except) {
    label text = label_of("%s %s", spec->workload->name, precision_names[spec->precision]);
    JOIN(text.text, " ", "%s", case_size_label(spec, except).text);
    return text;
}

label first_words(const char *message) {
    enum { LONGEST = 100 };
    if (strlen(message) <= LONGEST)
        return label_of("%s", message);
    int length = LONGEST;
    while (length > 0 && message[length] != ' ')
        length--;
    return label_of("%.*s ...", length, message);
}

label interval_label(interval ratio, const char *unit, const char *between) {
    if (!(ratio.estimate > 0))
        return (label){""};
    int decimals = (ratio.estimate < 10) + (ratio.estimate < 100);
    return label_of("%.*f%s (%.*f%s%.*f)", decimals, ratio.estimate, unit, decimals, ratio.low, between, decimals,
                    ratio.high);
}

label library_label(const record *result) {
    const char *library = text_or(result->path, result->spec.variant);
    return label_of("%.*s", (int)strcspn(library, " ,"), library);
}

/* A run lists a device's libraries as "cudart 13.0; cuBLAS 13.1.0". Unless one is called a BLAS, it is the first. */
static label listed_blas(const char *libraries) {
    label item, chosen = {""};
    while (!strcasestr(chosen.text, "blas") && text_next_item(&libraries, ';', item.text, sizeof item.text))
        if (!chosen.text[0] || strcasestr(item.text, "blas"))
            chosen = label_of("%s", text_trim(item.text));
    chosen.text[strcspn(chosen.text, " ,")] = '\0';
    return chosen;
}

label library_name(const result_set *all, const record *result) {
    if (result->path[0])
        return library_label(result);
    FOR_EACH (other, all->records)
        if (other->path[0] && record_same_target(other, result) &&
            text_equal(other->spec.variant, result->spec.variant))
            return library_label(other);
    const run_device *entry = run_device_of(all, result);
    const label listed = listed_blas(entry ? entry->device.libraries : "");
    return listed.text[0] ? listed : label_of("%s's library", backend_title(result->backend));
}

bool is_main_variant(const record *result) {
    return text_list_has("library,tuned", result->spec.variant);
}

label kernel_name(const result_set *all, const record *result) {
    static const char *const owners[ROLE_COUNT] = {[ROLE_TUNED] = "our", [ROLE_USER] = "your"};
    const char *variant = result->spec.variant;
    if (result->spec.role != ROLE_LIBRARY)
        return label_of("%s %s", text_or(owners[result->spec.role], variant), backend_title(result->backend));
    label name = library_name(all, result);
    if (!is_main_variant(result) && strcasecmp(name.text, variant) != 0)
        APPEND(name.text, " %s", variant);
    return name;
}

label time_label(const record *result) {
    if (record_time_flaw(result))
        return (label){"not used"};
    if (record_has_mark(result, MARK_SCREENED))
        return (label){"only screened"};
    int digits = digits_for(&result->time, result->time.median_s);
    return shortened(label_seconds(rounded(result->time.median_s, digits)), digits);
}

label rough_seconds_label(double seconds) {
    return seconds > 0 ? shortened(label_seconds(rounded(seconds, 2)), 2) : (label){""};
}

label rough_ratio_label(double ratio) {
    return label_of("%.*fx", (int)fmax(0, 1 - floor(log10(rounded(ratio, 2)))), rounded(ratio, 2));
}

label rough_count_label(double count) {
    static const char *const words[] = {"million", "billion", "trillion"};
    double value = rounded(count, 2);
    int group = (int)floor(log10(value) / 3) - 2;
    if (group < 0)
        return label_count((uint64_t)llround(value));
    if (group < (int)COUNT_OF(words))
        return label_of("%g %s", value / pow(1000, group + 2), words[group]);
    return label_of("%.2g", value);
}

double shown_rate(const record *result) {
    return result->spec.workload->counts_launches ? result->time.launches_per_s : result->time.rate;
}

const char *shown_unit(const gs_workload *workload) {
    return workload->counts_launches ? "launch" : workload->work_unit;
}

label rate_label(const record *result) {
    if (!record_has_time(result) || !(result->time.rate > 0))
        return (label){""};
    int digits = digits_for(&result->time, shown_rate(result));
    return shortened(label_rate(rounded(shown_rate(result), digits), shown_unit(result->spec.workload)), digits);
}

label share_label(const record *result) {
    double percent = 100 * result->time.share_of_ceiling;
    if (!(percent > 0) || !record_has_time(result))
        return (label){""};
    int decimals = percent < 9.95;
    if (percent < 0.095)
        decimals = 3;
    return label_of("%.*f%%", decimals, rounded(percent, digits_for(&result->time, percent)));
}

label speed_up_label(const record *slow, const record *fast) {
    double ratio = slow->time.median_s / fast->time.median_s;
    int digits = (int)fmin(digits_for(&slow->time, ratio), digits_for(&fast->time, ratio));
    return shortened(label_ratio(rounded(ratio, digits)), digits);
}

static const char letters[MARK_COUNT] = {'S', 'C', 'T', 'W', 'M', '!', 0, 'V', 'N'};

label mark_legend(unsigned marks) {
    label text = {""};
    for (mark which = 0; which < MARK_COUNT; which++)
        if (letters[which] && marks >> which & 1)
            APPEND(text.text, "%c: %s. ", letters[which],
                   which == MARK_SAMPLED ? "checked by sample" : mark_names[which]);
    return text;
}

label time_or_status_label(const record *result) {
    return result->status == STATUS_OK ? time_label(result) : label_of("%s", status_names[result->status]);
}

label outcome_label(const record *result) {
    label text = time_or_status_label(result);
    label marks = {""};
    for (mark which = 0; which < MARK_COUNT; which++)
        if (letters[which] && record_has_mark(result, which))
            APPEND(marks.text, "%c", letters[which]);
    JOIN(text.text, " ", "%s", marks.text);
    if (record_can_win(result) && result->time.portable_s > 0)
        APPEND(text.text, " (portable: %s)", label_seconds(result->time.portable_s).text);
    return text;
}

cell_tone status_tone(case_status status) {
    if (status_is_fault(status))
        return TONE_FAULT;
    if (status_is_failure(status))
        return TONE_LIMIT;
    return status == STATUS_OK ? TONE_PLAIN : TONE_QUIET;
}

void table_result(document *page, const record *result, label (*label_it)(const record *result)) {
    if (result)
        table_toned(page, label_it(result).text, status_tone(result->status));
    else
        table_toned(page, "-", TONE_QUIET);
}
