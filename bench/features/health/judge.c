/* Each check's outcome, with its reason and what to try next, and from those the card's verdict. */
#include <inttypes.h>

#include "features/health/rules.h"

enum { NAMED_FLAWS = 3, LAPTOP_LANES = 8, SMALL_BUS_BITS = 128, BUS_BITS_A_LANE = 16 };

/* A backend warns where its build does not suit the card, as when the toolkit is older than the card. */
static bool doubts_library(const health_subject *subject, const health_check *check) {
    return subject->device->warning[0] && is_library_work(check);
}

static health_rule_name unless_library(const health_subject *subject, const health_check *check,
                                       health_rule_name rule) {
    return doubts_library(subject, check) ? RULE_OLD_LIBRARY : rule;
}

static void name_flaw(health_check *check, const health_flaw *flaw) {
    const unsigned long long bits = strtoull(flaw->bits, NULL, 16);
    if (flaw->alias[0])
        JOIN(check->reason, "; ", "addresses %s and %s alias: the first holds what was written to the second",
             flaw->address, flaw->alias);
    else if (__builtin_popcountll(bits) == 1)
        JOIN(check->reason, "; ", "bit %d at address %s", __builtin_ctzll(bits), flaw->address);
    else
        JOIN(check->reason, "; ", "bits %s at address %s", flaw->bits, flaw->address);
}

static void judge_answers(const health_subject *subject, health_check *check) {
    if (!check->wrong)
        return;
    note_finding(check, unless_library(subject, check, RULE_WRONG_ANSWER),
                 "%" PRIu64 " of %" PRIu64 " words checked %s wrong", check->wrong, check->checked,
                 check->wrong == 1 ? "was" : "were");
    if (check->wrong_hot)
        APPEND(check->reason, ", %" PRIu64 " while the card was hot", check->wrong_hot);
    if (check->wrong_after_pause)
        APPEND(check->reason, ", %" PRIu64 " when read again after a pause", check->wrong_after_pause);
    for (size_t i = 0; i < gs_min(check->flaws.count, NAMED_FLAWS); i++)
        name_flaw(check, &check->flaws.items[i]);
}

/* An error of ECC or a lost device is the card's, whatever was running. */
static void judge_library_failure(const health_subject *subject, health_check *check) {
    const bool did_not_finish = check->outcome == HEALTH_FAIL || check->outcome == HEALTH_NOT_RUN;
    if (!did_not_finish || !doubts_library(subject, check) || text_list_has("ecc,device-lost", check->cause))
        return;
    check->outcome = HEALTH_NOT_RUN;
    note_finding(check, RULE_OLD_LIBRARY, "the library could not do it");
}

/* False where nothing is expected, or the rate does not reach it. */
static bool judge_against_theory(const health_subject *subject, health_check *check) {
    const health_expectation expected = health_expect(subject, check);
    if (!(expected.value > 0))
        return false;
    const double share = check->measured / expected.value;
    check->expected = expected.value;
    FORMAT(check->basis, "%s", expected.basis);
    if (share < expected.doubt)
        note_finding(check, unless_library(subject, check, expected.rule),
                     "%s is %.0f%% of the %s expected, and a sound card reaches %.0f%%",
                     health_figure(check, check->measured).text, 100 * share, health_figure(check, expected.value).text,
                     100 * expected.floor);
    else if (share < expected.floor)
        JOIN(check->detail, "; ", "%.0f%% of the rate in theory, which its settings or surroundings may explain",
             100 * share);
    return share >= expected.floor;
}

static void judge_against_published(const health_subject *subject, health_check *check) {
    check->published = health_published_figure(subject, check);
    if (check->published == 0)
        return;
    const bool is_time = text_equal(check->unit, "s");
    const double speed = is_time ? check->published / check->measured : check->measured / check->published;
    if (speed < limit_of(RULE_PUBLISHED))
        note_finding(check, unless_library(subject, check, RULE_PUBLISHED),
                     "%s is %.0f%% short of the %s of a healthy card of this model",
                     health_figure(check, check->measured).text, 100 * (1 - speed),
                     health_figure(check, check->published).text);
    if (check->expected == 0) {
        check->expected = check->published;
        FORMAT(check->basis, "a published healthy run of this model");
    }
}

void judge_rate(const health_subject *subject, health_check *check, bool with_published) {
    const bool meets_theory = judge_against_theory(subject, check);
    if (with_published)
        judge_against_published(subject, check);
    if (check->outcome == HEALTH_MEASURED && (meets_theory || check->published > 0))
        check->outcome = HEALTH_PASS;
}

static void judge_units(health_check *check) {
    if (check->slowest_share >= limit_of(RULE_MULTIPROCESSOR))
        JOIN(check->detail, "; ", "the slowest multiprocessor did %.0f%% of the median's work",
             100 * check->slowest_share);
    else if (check->slowest_share > 0)
        note_finding(check, RULE_MULTIPROCESSOR, "multiprocessor %u did only %.0f%% of the median's work",
                     check->slowest_unit, 100 * check->slowest_share);
}

/* Laptops, and small cards with a narrow memory bus, are built with fewer lanes than their chips report. */
static uint64_t lanes_built_with(const health_subject *subject) {
    const card_state *state = subject->state;
    uint64_t lanes = state->card_width;
    if (is_laptop_card(subject))
        lanes = gs_min(lanes, LAPTOP_LANES);
    if (state->memory_bus_bits && state->memory_bus_bits <= SMALL_BUS_BITS)
        lanes = gs_min(lanes, state->memory_bus_bits / BUS_BITS_A_LANE);
    return lanes;
}

static void judge_link_width(const health_subject *subject, health_check *check) {
    const uint32_t chip_width = subject->state->card_width;
    if (check->width <= limit_of(RULE_LINK_WIDTH) * (double)lanes_built_with(subject))
        note_finding(check, RULE_LINK_WIDTH, "a x%u card is running at x%u", chip_width, check->width);
    else if (check->width < chip_width)
        JOIN(check->detail, "; ", "x%u of the chip's x%u, as many cards and slots are built", check->width, chip_width);
}

static void judge_link_generation(const health_subject *subject, health_check *check) {
    const card_state *state = subject->state;
    uint64_t least = state->system_generation;
    if (state->passed_through || is_laptop_card(subject))
        least = gs_min(least, (uint64_t)limit_of(RULE_LINK_GENERATION));
    if (check->generation < least)
        note_finding(check, RULE_LINK_GENERATION,
                     "the link is running at PCIe %u, where the card and its slot both have %u", check->generation,
                     state->system_generation);
    else if (check->generation < state->card_generation)
        JOIN(check->detail, "; ", "an older slot: PCIe %u, where the card could have %u", check->generation,
             state->card_generation);
}

static void judge_link(const health_subject *subject, health_check *check) {
    if (health_expect(subject, check).value == 0 || subject->state->virtual_gpu) {
        JOIN(check->detail, "; ", "the system does not show the real link");
        return;
    }
    judge_link_width(subject, check);
    judge_link_generation(subject, check);
    judge_rate(subject, check, false);
}

/* The memory of which the check must have tested a fair share. A processor's is not this command's to judge. */
static double bytes_to_test(const gs_device *device, const health_check *memory) {
    switch (device->kind) {
    case GS_DEVICE_DISCRETE_GPU:
        return (double)device->memory_bytes;
    case GS_DEVICE_INTEGRATED_GPU:
        return (double)memory->bytes / memory->measured;
    default:
        return 0;
    }
}

static bool tested_too_little(const gs_device *device, const health_check *memory) {
    return memory->outcome == HEALTH_MEASURED &&
           (double)memory->bytes < limit_of(RULE_MEMORY_TESTED) * bytes_to_test(device, memory);
}

static void judge_memory(const health_subject *subject, health_check *check) {
    const label tested = label_bytes((double)check->bytes);
    FORMAT(check->basis, "every bit, in address, inverse and random patterns");
    FORMAT(check->detail, "%s, of %s free", tested.text, label_bytes((double)check->bytes / check->measured).text);
    if (check->hot_bytes)
        APPEND(check->detail, "; %s again under load, and after a pause", label_bytes((double)check->hot_bytes).text);
    if (tested_too_little(subject->device, check))
        note_finding(check, RULE_MEMORY_TESTED, "only %s of %s was tested, which is too little for a verdict",
                     tested.text, label_bytes(bytes_to_test(subject->device, check)).text);
    else
        check->outcome = HEALTH_PASS;
}

static void judge_measured(const health_subject *subject, health_check *check, health_check_kind which) {
    switch (which) {
    case CHECK_MEMORY:
        judge_memory(subject, check);
        break;
    case CHECK_LINK:
        judge_link(subject, check);
        break;
    case CHECK_LOAD:
        judge_load(subject, check);
        break;
    default:
        FOR_EACH (latency, check->latencies)
            JOIN(check->detail, ", ", "%s in %s", label_seconds(latency->seconds).text,
                 label_bytes((double)latency->bytes).text);
        judge_units(check);
        judge_rate(subject, check, true);
    }
}

/* A bit for each check with this outcome. */
static unsigned checks_with(const health_check *checks, health_outcome outcome) {
    unsigned bits = 0;
    for (health_check_kind which = 0; which < CHECK_COUNT; which++)
        bits |= (unsigned)(checks[which].outcome == outcome) << which;
    return bits;
}

static void name_checks(health_card *card, const char *heading, unsigned bits) {
    sentence names = {""};
    for (health_check_kind which = 0; which < CHECK_COUNT; which++)
        if (bits >> which & 1)
            JOIN(names.text, ", ", "%s", health_check_names[which]);
    APPEND(card->summary, "%s", framed(heading, names.text, ".").text);
}

/* Names the checks that are the grounds for a verdict. The first gives the reason and the advice. */
static void blame(health_card *card, health_verdict verdict, const char *heading, const health_check *checks,
                  unsigned bits) {
    const health_check *first = &checks[__builtin_ctz(bits)];
    card->verdict = verdict;
    name_checks(card, heading, bits);
    APPEND(card->summary, " In %s, %s.", first->name, first->reason);
    FORMAT(card->advice, "%s", first->advice);
}

static void call_healthy(health_card *card, const health_check *checks) {
    const unsigned passed = checks_with(checks, HEALTH_PASS), measured = checks_with(checks, HEALTH_MEASURED);
    unsigned expected = 0;
    for (health_check_kind which = 0; which < CHECK_COUNT; which++)
        expected |= (unsigned)(checks[which].expected > 0) << which;
    card->verdict = HEALTH_HEALTHY;
    FORMAT(card->summary, "Every result was right. %d of %d checks passed, and none failed.",
           __builtin_popcount(passed), CHECK_COUNT);
    label unproven = {""};
    if (!(passed & 1U << CHECK_BANDWIDTH))
        JOIN(unproven.text, " or ", "memory");
    if (!(passed & (1U << CHECK_COMPUTE_F32 | 1U << CHECK_LOAD)))
        JOIN(unproven.text, " or ", "arithmetic");
    APPEND(card->summary, "%s",
           framed(" Few speeds of this card are known, so slow ", unproven.text, " would not have changed the verdict.")
               .text);
    name_checks(card, " No expected speed is known for ", measured & ~expected);
    name_checks(card, " Short of theory, perhaps for a good reason: ", measured & expected);
    name_checks(card, " The card lacks the hardware for ", checks_with(checks, HEALTH_ABSENT));
    name_checks(card, " Not run: ", checks_with(checks, HEALTH_NOT_RUN));
}

static void conclude(const health_subject *subject, health_card *card, const health_check *checks, unsigned pending) {
    /* Only the load shows whether a power cap explains slow arithmetic. */
    const unsigned arithmetic = (1U << CHECK_LINK) - (1U << CHECK_COMPUTE_F32);
    const unsigned undecided = pending >> CHECK_LOAD & 1 ? arithmetic : 0;
    const unsigned failed = checks_with(checks, HEALTH_FAIL), slow = checks_with(checks, HEALTH_SLOW) & ~undecided;
    unsigned in_doubt = 0;
    for (health_check_kind which = 0; which < CHECK_COUNT; which++)
        in_doubt |= (unsigned)doubts_library(subject, &checks[which]) << which;
    const unsigned missing = checks_with(checks, HEALTH_NOT_RUN) & (NEEDED_CHECKS | pending | in_doubt);
    if (failed) {
        blame(card, HEALTH_FAULTY, "Failed: ", checks, failed);
    } else if (card->after.others[0]) {
        card->verdict = HEALTH_INCONCLUSIVE;
        FORMAT(card->summary, "Another process is computing on the card: %s.", card->after.others);
        FORMAT(card->advice, "Wait for it to end, or stop it, and run gpusweep health again.");
    } else if (slow) {
        blame(card, HEALTH_DEGRADED, "Slow: ", checks, slow);
    } else if (missing) {
        blame(card, HEALTH_INCONCLUSIVE, "Not run: ", checks, missing);
    } else {
        call_healthy(card, checks);
    }
    if (missing & in_doubt & ~pending)
        APPEND(card->summary, " The build is the likely cause: %s", subject->device->warning);
}

static void mark_unfinished(health_check *check) {
    if (check->outcome == HEALTH_FAIL)
        return;
    check->outcome = HEALTH_NOT_RUN;
    FORMAT(check->reason, "the run ended before this check did");
    FORMAT(check->advice, "Run gpusweep health again, and let it finish.");
}

void health_judge(const gs_device *device, const health_peers *peers, health_card *card, health_check *checks,
                  unsigned pending) {
    const health_check *memory = &checks[CHECK_MEMORY];
    const health_subject subject = {.device = device,
                                    .card = card,
                                    .state = &card->before,
                                    .peers = peers,
                                    .load = summarise_load(&card->before, &checks[CHECK_LOAD]),
                                    .cramped = tested_too_little(device, memory) &&
                                               (double)memory->bytes < limit_of(TERM_CRAMPED)};
    for (health_check_kind which = 0; which < CHECK_ERRORS; which++) {
        judge_library_failure(&subject, &checks[which]);
        if (checks[which].outcome == HEALTH_MEASURED)
            judge_measured(&subject, &checks[which], which);
        judge_answers(&subject, &checks[which]);
    }
    if (checks[CHECK_ERRORS].outcome != HEALTH_FAIL)
        judge_errors(card, &checks[CHECK_ERRORS]);
    for (health_check_kind which = 0; which < CHECK_COUNT; which++)
        if (pending >> which & 1)
            mark_unfinished(&checks[which]);
    conclude(&subject, card, checks, pending);
}
