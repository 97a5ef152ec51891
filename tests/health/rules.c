/* The judge's rules, each on both sides of its limit. */
#include "features/health/rules.h"
#include "readings.h"

static const card_figures a100 = {
    "NVIDIA A100-SXM4-40GB", "sm_80", DESKTOP, 108, 64, 1024, 16, 1410, 1410, 1555, 400, 1464, 19.35, 9.72, 247.63};
static const card_figures laptop = {
    "NVIDIA RTX 2000 Ada", "sm_89", LAPTOP, 24, 128, 256, 8, 1455, 3105, 256, 35, 230, 0, 0, 14};

static void expect(readings *card, health_verdict verdict, const char *words) {
    if (verdict_on(card) != verdict)
        fail_msg("it is %s: %s", health_verdict_names[card->card.verdict], card->card.summary);
    assert_contains(card->card.summary, words);
}

static void expect_healthy(readings *card) {
    expect(card, HEALTH_HEALTHY, "Every result was right");
}

TEST(every_rule_has_its_statement_and_source) {
    for (const health_rule *rule = health_rules; rule < health_rules + RULE_COUNT; rule++) {
        assert_true(rule->statement && rule->statement[0] && rule->source && rule->source[0]);
        assert_int_equal(rule->advice[0] == '\0', rule->outcome == HEALTH_MEASURED);
    }
}

static readings *on_link(const card_figures *figures, uint32_t generation, uint32_t width) {
    static const double lane_bytes_per_s[] = {0, 0.25e9, 0.5e9, 0.98e9, 1.97e9};
    readings *card = read_card(figures);
    health_check *link = &card->checks[CHECK_LINK];
    link->generation = generation;
    link->width = width;
    link->measured = 0.8 * lane_bytes_per_s[generation] * width;
    return card;
}

TEST(half_the_lanes_pass_and_a_quarter_does_not) {
    readings *card = on_link(&a100, 4, 8);
    expect_healthy(card);
    assert_int_equal(card->checks[CHECK_LINK].outcome, HEALTH_PASS);
    assert_contains(card->checks[CHECK_LINK].detail, "x8 of the chip's x16");
    expect(on_link(&a100, 4, 4), HEALTH_DEGRADED, "a x16 card is running at x4");
}

TEST(a_laptop_is_known_by_its_machine) {
    expect_healthy(on_link(&laptop, 3, 4));
    expect(on_link(&laptop, 4, 2), HEALTH_DEGRADED, "running at x2");
    readings *card = on_link(&laptop, 4, 4);
    card->card.before.laptop = false;
    expect(card, HEALTH_DEGRADED, "running at x4");
}

TEST(a_link_that_trained_down_is_slow) {
    expect(on_link(&a100, 1, 16), HEALTH_DEGRADED, "running at PCIe 1, where the card and its slot both have 4");
    expect(on_link(&a100, 3, 16), HEALTH_DEGRADED, "running at PCIe 3");
    expect(on_link(&laptop, 1, 8), HEALTH_DEGRADED, "running at PCIe 1");
    for (uint32_t generation = 1; generation <= 3; generation++) {
        readings *card = on_link(&a100, generation, 16);
        card->card.before.system_generation = generation;
        expect_healthy(card);
        card = on_link(&a100, generation, 16);
        card->card.before.passed_through = true;
        assert_int_equal(verdict_on(card), generation == 3 ? HEALTH_HEALTHY : HEALTH_DEGRADED);
    }
    /* The driver read an idle link, which the transfers outran. */
    readings *card = read_card(&a100);
    card->checks[CHECK_LINK].generation = 1;
    expect_healthy(card);
}

static readings *with_flags(const char *throttle, double late_share) {
    readings *card = read_card(&a100);
    set_power(card, 390, throttle);
    for (size_t i = 0; i < LOAD_POINTS; i++) {
        card->points[i].temperature_c = 50;
        card->points[i].clock_mhz *= i > LOAD_POINTS / 2 ? late_share : 1;
    }
    return card;
}

TEST(the_software_thermal_flag_counts_only_with_a_loss) {
    expect_healthy(with_flags("thermal", 1));
    expect_healthy(with_flags("thermal", 0.9));
    expect_healthy(with_flags("power-cap,thermal", 0.7));
    expect(with_flags("thermal", 0.7), HEALTH_DEGRADED, "heat slowed the card");
    expect(with_flags("hardware-slowdown,thermal,hardware-thermal", 1), HEALTH_DEGRADED, "heat slowed the card");
    readings *slow_throughout = with_flags("thermal", 1);
    scale_clock(slow_throughout, 0.6);
    expect(slow_throughout, HEALTH_DEGRADED, "heat slowed the card");
}

TEST(a_power_cap_is_believed_only_near_the_limit) {
    readings *card = read_card(&a100);
    set_power(card, 150, "power-cap");
    expect(card, HEALTH_DEGRADED, "although the draw reads 150 W of 400");
    assert_null(strstr(card->checks[CHECK_LOAD].detail, "normal"));

    card = read_card(&a100);
    scale_clock(card, 1.09);
    set_power(card, 150, "power-cap");
    expect_healthy(card);

    card = read_card(&a100);
    scale_clock(card, 0.3);
    card->card.before.power_limit_w = 100;
    set_power(card, 99, "power-cap");
    expect_healthy(card);
}

TEST(a_laptop_that_is_stuck_at_210_mhz_is_slow) {
    static const double draws[] = {588, 34, 5, 0};
    expect_healthy(read_card(&laptop));
    for (size_t i = 0; i < COUNT_OF(draws); i++) {
        readings *card = read_card(&laptop);
        scale_clock(card, 210 / card->points[0].clock_mhz);
        set_power(card, draws[i], "power-cap");
        expect(card, HEALTH_DEGRADED, "at 210 of 1455 MHz");
    }
}

TEST(a_frozen_draw_proves_no_cap) {
    readings *card = read_card(&a100);
    scale_clock(card, 1.0 / 3);
    EACH_POINT(point, card) {
        point->power_w = 399;
    }
    expect(card, HEALTH_DEGRADED, "too low for any working power cap");
}

TEST(the_memory_clock_has_a_floor_on_laptops_too) {
    for (int is_stuck = 0; is_stuck <= 1; is_stuck++) {
        readings *card = read_card(&laptop);
        const double share = is_stuck ? 0.1 : 0.6;
        card->checks[CHECK_BANDWIDTH].measured *= share;
        card->checks[CHECK_BANDWIDTH].memory_mhz *= share;
        EACH_POINT(point, card) {
            point->memory_mhz *= share;
        }
        if (is_stuck)
            expect(card, HEALTH_DEGRADED, "the memory's clock stayed at 500 of 5000 MHz");
        else
            expect_healthy(card);
    }
}

TEST(a_virtual_gpu_is_not_blamed_for_its_share) {
    readings *card = on_link(&a100, 1, 1);
    card->card.before.virtual_gpu = true;
    scale_clock(card, 0.1);
    scale_arithmetic(card, 0.25);
    expect(card, HEALTH_HEALTHY, "Few speeds of this card are known, so slow arithmetic");
}

TEST(repairs_fail_as_in_dcgm) {
    readings *card = read_card(&a100);
    card->card.after.remap_pending = true;
    expect(card, HEALTH_FAULTY, "a bad row of memory is still in use");
    assert_contains(card->card.advice, "Reset the card");
    card = read_card(&a100);
    card->card.after.retirement_pending = true;
    expect(card, HEALTH_FAULTY, "a bad page of memory is still in use");
    card = read_card(&a100);
    card->card.after.retired_pages = 63;
    expect(card, HEALTH_FAULTY, "63 pages");
    card = read_card(&a100);
    card->card.after.retired_pages = card->card.after.remapped_rows = 62;
    expect_healthy(card);
}

TEST(a_sliver_of_the_memory_gives_no_verdict) {
    readings *card = read_card(&a100);
    card->checks[CHECK_MEMORY].bytes = 4 << 20;
    scale_arithmetic(card, 0.3);
    expect(card, HEALTH_INCONCLUSIVE, "only 4.00 MiB of 16.0 GiB was tested");
    card = read_card(&a100);
    card->checks[CHECK_MEMORY].bytes = 4 << 20;
    card->checks[CHECK_MEMORY].wrong = 1;
    expect(card, HEALTH_FAULTY, "Failed: memory.");
}

static readings *with_old_toolkit(void) {
    readings *card = read_card(&a100);
    FORMAT(card->device.warning, "The toolkit is old.");
    return card;
}

TEST(an_old_toolkit_takes_the_blame_for_its_library_alone) {
    expect_healthy(with_old_toolkit());
    readings *card = with_old_toolkit();
    card->checks[CHECK_MATRIX_F16].measured /= 10;
    expect(card, HEALTH_INCONCLUSIVE, "likely cause: The toolkit is old.");
    card = with_old_toolkit();
    card->checks[CHECK_MATRIX_F8].outcome = HEALTH_FAIL;
    expect(card, HEALTH_INCONCLUSIVE, "likely cause: The toolkit is old.");
    card = with_old_toolkit();
    card->checks[CHECK_MATRIX_F8].outcome = HEALTH_FAIL;
    FORMAT(card->checks[CHECK_MATRIX_F8].cause, "ecc");
    expect(card, HEALTH_FAULTY, "Failed: matrix-f8.");
    card = with_old_toolkit();
    scale_arithmetic(card, 0.3);
    expect(card, HEALTH_DEGRADED, "Slow: compute-f32, compute-f64.");
}

/* The card is loaded together with one other, which has this power limit and this much more speed. */
static health_verdict beside(double watts, double speed) {
    readings *card = read_card(&a100);
    card->checks[CHECK_LOAD].cards_loaded = 2;
    health_card other = card->card;
    health_check load = card->checks[CHECK_LOAD];
    other.device_index = load.device_index = 1;
    other.before.power_limit_w = watts;
    load.measured *= speed;
    const health_result run = {.checks = {&load, 1}};
    card->peers.together = (peer_list){&(health_peer){&card->device, &other, &run}, 1};
    const health_verdict verdict = verdict_on(card);
    card->peers.together = (peer_list){0};
    return verdict;
}

TEST(only_like_cards_are_twins) {
    assert_int_equal(beside(400, 1.08), HEALTH_HEALTHY);
    assert_int_equal(beside(400, 1.15), HEALTH_DEGRADED);
    assert_int_equal(beside(500, 1.15), HEALTH_HEALTHY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_has_its_statement_and_source),
        cmocka_unit_test(half_the_lanes_pass_and_a_quarter_does_not),
        cmocka_unit_test(a_laptop_is_known_by_its_machine),
        cmocka_unit_test(a_link_that_trained_down_is_slow),
        cmocka_unit_test(the_software_thermal_flag_counts_only_with_a_loss),
        cmocka_unit_test(a_power_cap_is_believed_only_near_the_limit),
        cmocka_unit_test(a_laptop_that_is_stuck_at_210_mhz_is_slow),
        cmocka_unit_test(a_frozen_draw_proves_no_cap),
        cmocka_unit_test(the_memory_clock_has_a_floor_on_laptops_too),
        cmocka_unit_test(a_virtual_gpu_is_not_blamed_for_its_share),
        cmocka_unit_test(repairs_fail_as_in_dcgm),
        cmocka_unit_test(a_sliver_of_the_memory_gives_no_verdict),
        cmocka_unit_test(an_old_toolkit_takes_the_blame_for_its_library_alone),
        cmocka_unit_test(only_like_cards_are_twins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
