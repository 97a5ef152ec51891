#include "report/forms/caveats.h"

/* A mark that says nothing about a time has no words. */
static const char *const caveat_words[CAVEAT_COUNT] = {
    [MARK_SLICED] = "sliced launches",
    [MARK_SAMPLED] = "a sample of the outputs checked",
    [MARK_THROTTLED] = "the card throttled",
    [MARK_WATCHDOG] = "an emulated watchdog",
    [MARK_MEMORY_LIMIT] = "an emulated memory limit",
    [MARK_VENDOR_ONLY] = "instructions that only NVIDIA has",
    [MARK_CONCURRENT] = "other cards at work",
    [MARK_EDGE] = "one sample at the largest sizes",
    [CAVEAT_PORTABLE] = "only portable code (--portable)",
    [CAVEAT_ARCHITECTURE] = "the code for another device (--architecture)",
    [CAVEAT_CALLS_LIBRARY] = "a call of the vendor's library in place of our kernel",
    [CAVEAT_FAULT_ELSEWHERE] = "a kernel that gave a wrong answer or another fault in another case",
};

static unsigned caveats_of(const result_set *all, const record *result) {
    unsigned caveats = 0;
    if (result_set_fault_of(all, result))
        caveats |= 1U << CAVEAT_FAULT_ELSEWHERE;
    if (result->spec.role != ROLE_TUNED)
        return caveats;
    const run_device *device = run_device_of(all, result);
    if (device && device->settings.portable)
        caveats |= 1U << CAVEAT_PORTABLE;
    if (device && device->settings.architecture[0])
        caveats |= 1U << CAVEAT_ARCHITECTURE;
    if (text_starts(result->path, "calls "))
        caveats |= 1U << CAVEAT_CALLS_LIBRARY;
    return caveats;
}

static void add_name(caveat_list *list, unsigned caveat, label name) {
    for (size_t i = 0; i < list->of[caveat].count; i++)
        if (text_equal(list->of[caveat].names[i].text, name.text))
            return;
    if (list->of[caveat].count == MOST_NAMED_IN_CAVEAT)
        list->of[caveat].has_others = true;
    else
        list->of[caveat].names[list->of[caveat].count++] = name;
}

void caveats_add(caveat_list *list, const result_set *all, const record *result, const char *name) {
    if (!result || !record_has_time(result))
        return;
    const unsigned caveats = caveats_of(all, result) | (list->without_marks ? 0 : result->marks);
    for (unsigned caveat = 0; caveat < CAVEAT_COUNT; caveat++) {
        if (!(caveats >> caveat & 1) || !caveat_words[caveat])
            continue;
        label whole = label_of("%s", name);
        /* Under --tune, only some of a kernel's settings may have had the fault. */
        if (caveat == CAVEAT_FAULT_ELSEWHERE && !strstr(name, result->kernel.setting))
            APPEND(whole.text, " with %s", result->kernel.setting);
        add_name(list, caveat, whole);
    }
}

sentence caveats_in_words(const caveat_list *list, const char *opening) {
    sentence words = {""};
    for (unsigned caveat = 0; caveat < CAVEAT_COUNT; caveat++) {
        sentence names = {""};
        for (size_t i = 0; i < list->of[caveat].count; i++)
            JOIN(names.text, ", ", "%s", list->of[caveat].names[i].text);
        if (list->of[caveat].has_others)
            APPEND(names.text, " and others");
        if (names.text[0])
            JOIN(words.text, " ", "%s %s: %s.", opening, caveat_words[caveat], names.text);
    }
    return words;
}

void caveats_put(document *page, const caveat_list *list, const char *opening) {
    const sentence words = caveats_in_words(list, opening);
    if (words.text[0])
        document_note(page, words.text);
}

const char *library_remark(const gs_workload *workload) {
    if (!text_equal(workload->name, "multiply"))
        return "";
    return "BLAS has no elementwise product, so for multiply cuBLAS and the CPU's library use a diagonal matrix. On "
           "the CPU, a plain loop is much faster than that.";
}
