/* The judge on real cards: sound as their owners measured them, and caught when slowed. readings.c says what is assumed
 * beyond these figures. The first argument is the folder of the baselines that ship.
 *
 * The data sheets' units, boost clocks, bandwidths, power and lanes are from Wikipedia's lists of GPUs, as kept in
 * voidful/gpu-info-api, and from the reports below where those print them. Tensor rates are from PyTorch Lightning's
 * throughput.py and stas00/ml-engineering. The highest clocks of GeForce cards and the GB10 are assumed from their
 * generations, as are the laptops' lanes and the power of the RX 6800M and the RX 5500 XT. The measurements are from:
 *
 *   C  krrishnarraj/clpeak, results/ (now in its history); the A770 from its thread on new hardware
 *   O  ProjectPhysX/OpenCL-Benchmark, README.md; the lesser of reading and writing
 *   D  chsasank/device-benchmarks, README.md
 *   T  zzc0721/torch-performance-test-data, its table of products in PyTorch
 *   F  ProjectPhysX/FluidX3D, README.md; the best share of the peak bandwidth
 *   M  stas00/ml-engineering, compute/accelerator; the best product in bf16
 *   H  huggingface/kernels, the proposed guide to the GB10 */
#include "features/health/baselines.h"
#include "readings.h"

enum { HALF_MEMORY = 1, HALF_ARITHMETIC = 2, THIRD_OF_CLOCK = 4 };

static const struct {
    card_figures figures;
    unsigned missed; /* the faults that its driver gives no means to find */
} cards[] = {
    /* clang-format off */
    /* Name, architecture, form;  units, cores, tensor, lanes;  boost, highest, GB/s, W;  copy, f32, f64, f16 */
    {{"GeForce RTX 2060", "sm_75", LAPTOP,  30, 64, 256, 8,  1200, 2100, 336, 80,  307, 6.66, 0.225, 0}, 0}, /* C */
    {{"GeForce RTX 2080 Ti", "sm_75", DESKTOP,  68, 64, 256, 16,  1650, 2100, 616, 250,  557, 16.91, 0.53, 58.58}, 0}, /* C, T */
    {{"NVIDIA GeForce RTX 3060", "sm_86", DESKTOP,  28, 128, 256, 16,  1777, 2100, 360, 170,  330, 0, 0, 26}, 0}, /* D */
    {{"NVIDIA GeForce RTX 3060 Laptop GPU", "sm_86", LAPTOP,  30, 128, 256, 8,  1702, 2100, 336, 115,  309, 0, 0, 25.7}, 0}, /* F, T */
    {{"NVIDIA GeForce RTX 3090", "sm_86", DESKTOP,  82, 128, 256, 16,  1695, 2100, 936, 350,  831, 0, 0, 75.48}, 0}, /* D, T */
    {{"NVIDIA GeForce RTX 4060 Ti", "sm_89", DESKTOP,  34, 128, 256, 8,  2540, 3105, 288, 160,  234, 0, 0, 42}, 0}, /* D */
    {{"NVIDIA GeForce RTX 4070 Laptop GPU", "sm_89", LAPTOP,  36, 128, 256, 8,  2175, 3105, 256, 115,  238, 0, 0, 46.3}, 0}, /* F, T */
    {{"NVIDIA GeForce RTX 4090", "sm_89", DESKTOP,  128, 128, 256, 16,  2520, 3105, 1008, 450,  912, 0, 0, 165.94}, 0}, /* D, T */
    {{"NVIDIA GeForce RTX 5060", "sm_120", DESKTOP,  30, 128, 256, 8,  2497, 3090, 448, 145,  420, 21.12, 0.335, 39.63}, 0}, /* C, T */
    {{"NVIDIA GeForce RTX 5070 Ti", "sm_120", DESKTOP,  70, 128, 256, 16,  2452, 3090, 896, 300,  762, 0, 0, 98}, 0}, /* D */
    {{"NVIDIA GeForce RTX 5090", "sm_120", DESKTOP,  170, 128, 256, 16,  2407, 3090, 1792, 575,  1469, 0, 0, 220.9}, 0}, /* F, T */
    {{"Tesla T4", "sm_75", DESKTOP,  40, 64, 512, 16,  1590, 1590, 320, 70,  240, 8.03, 0.256, 25}, 0}, /* D, C */
    {{"NVIDIA L4", "sm_89", DESKTOP,  58, 128, 512, 8,  2040, 2040, 300, 72,  235, 0, 0, 65}, 0}, /* D; on AWS's x8 */
    {{"NVIDIA A100-SXM4-40GB", "sm_80", DESKTOP,  108, 64, 1024, 16,  1410, 1410, 1555, 400,  1464, 19.35, 9.72, 247.63}, 0}, /* C, T */
    {{"NVIDIA B200", "sm_100", DESKTOP,  148, 128, 4096, 16,  1965, 1965, 8000, 1000,  6503, 69.46, 34.29, 1627.64}, 0}, /* O, T */
    {{"NVIDIA B300 SXM6 AC", "sm_103", DESKTOP,  148, 128, 4096, 16,  2032, 2032, 8000, 1100,  6543, 71.45, 1.184, 1769}, 0}, /* O, M */
    {{"NVIDIA GB10", "sm_121", INTEGRATED,  48, 128, 512, 0,  2418, 3003, 273, 0,  218, 0, 0, 92.3}, 0}, /* H */
    {{"AMD Radeon RX 5500 XT", "gfx1012", DESKTOP,  11, 128, 0, 8,  1900, 0, 0, 130,  190, 5.047, 0.324, 0}, HALF_MEMORY}, /* C */
    {{"AMD Radeon RX 6800M", "gfx1031", LAPTOP,  20, 128, 0, 8,  2300, 0, 384, 145,  246, 0, 0, 0}, HALF_MEMORY}, /* F */
    {{"AMD Radeon RX 7700 XT", "gfx1101", DESKTOP,  27, 128, 0, 16,  2226, 0, 432, 245,  270, 17.685, 0.57, 0}, 0}, /* O */
    {{"AMD Radeon RX 7900 XTX", "gfx1100", DESKTOP,  48, 128, 0, 16,  2500, 0, 960, 355,  792, 0, 0, 0}, 0}, /* D */
    {{"AMD Radeon RX 9070 XT", "gfx1201", DESKTOP,  32, 128, 0, 16,  2970, 0, 640, 304,  512, 0, 0, 0}, 0}, /* F */
    {{"AMD Instinct MI100", "gfx908", DESKTOP,  120, 64, 0, 16,  1502, 0, 1228, 300,  987, 22.28, 11.12, 0}, 0}, /* C */
    {{"AMD Instinct MI250X", "gfx90a", DESKTOP,  110, 128, 0, 16,  1700, 0, 1638, 500,  1301, 21.41, 19.93, 0}, 0}, /* C */
    {{"AMD Instinct MI300X VF", "gfx942", DESKTOP,  304, 128, 0, 16,  2100, 0, 5300, 750,  3777, 130.4, 68.23, 0}, 0}, /* C */
    {{"AMD Instinct MI355X", "gfx950", DESKTOP,  256, 128, 0, 16,  2400, 0, 8000, 0,  4903, 138.17, 62.86, 0}, 0}, /* O */
    {{"Intel(R) Arc(TM) A770 Graphics", "xe-12.55", DESKTOP,  512, 8, 0, 16,  2400, 0, 560, 0,  421, 13.02, 0, 0}, 0}, /* C */
    {{"Intel(R) Arc(TM) B580 Graphics", "xe-20.1", DESKTOP,  160, 16, 0, 8,  2850, 0, 456, 0,  397, 14.43, 0.898, 0}, 0}, /* F, O */
    {{"Intel(R) Data Center GPU Max 1100", "xe-12.60", DESKTOP,  448, 16, 0, 16,  1550, 0, 1229, 0,  738, 21.93, 15.93, 0}, 0}, /* O */
    {{"Intel(R) Arc(TM) 140V GPU", "xe-20.4", INTEGRATED,  64, 16, 0, 0,  1950, 0, 137, 0,  99, 0, 0, 0}, /* F */
     HALF_MEMORY | HALF_ARITHMETIC | THIRD_OF_CLOCK},
    /* clang-format on */
};

static const char *baselines_folder;

static void expect(readings *card, health_verdict verdict) {
    if (verdict_on(card) != verdict)
        fail_msg("%s is %s: %s", card->device.name, health_verdict_names[card->card.verdict], card->card.summary);
}

static void expect_caught(readings *card, bool is_missed) {
    expect(card, is_missed ? HEALTH_HEALTHY : HEALTH_DEGRADED);
    if (is_missed)
        assert_contains(card->card.summary, "Few speeds of this card are known");
}

TEST(sound_cards_are_healthy) {
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        readings *card = read_card(&cards[i].figures);
        expect(card, HEALTH_HEALTHY);
        if (!cards[i].missed)
            assert_null(strstr(card->card.summary, "few expectations"));
    }
}

TEST(half_the_memory_speed_is_caught) {
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        readings *card = read_card(&cards[i].figures);
        card->checks[CHECK_BANDWIDTH].measured /= 2;
        expect_caught(card, cards[i].missed & HALF_MEMORY);
    }
}

TEST(half_the_arithmetic_rate_is_caught) {
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        readings *card = read_card(&cards[i].figures);
        scale_arithmetic(card, 0.5);
        expect_caught(card, cards[i].missed & HALF_ARITHMETIC);
    }
}

/* Such a card draws less. NVIDIA's driver may give no reason, or blame the power cap. */
TEST(a_third_of_the_clock_is_caught) {
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        for (int blames_cap = 0; blames_cap <= text_starts(cards[i].figures.architecture, "sm_"); blames_cap++) {
            readings *card = read_card(&cards[i].figures);
            scale_clock(card, 1.0 / 3);
            set_power(card, 0.4 * cards[i].figures.watts, blames_cap ? "power-cap" : "");
            expect_caught(card, cards[i].missed & THIRD_OF_CLOCK);
        }
}

TEST(a_sixteenth_of_the_matrix_rate_is_caught) {
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        if (cards[i].figures.f16 == 0)
            continue;
        readings *card = read_card(&cards[i].figures);
        card->checks[CHECK_MATRIX_F16].measured /= 16;
        expect(card, HEALTH_DEGRADED);
    }
}

/* A published run's readings, as they were before it was judged. Its load is cut to `points`, if it has more. */
static readings *reread(const health_peer *published, size_t points) {
    static readings card;
    card = (readings){.device = *published->device, .card = *published->card};
    card.card.summary[0] = '\0';
    for (health_check_kind which = 0; which < CHECK_COUNT; which++) {
        health_check *check = &card.checks[which];
        *check = *health_check_at(published->run, card.card.device_index, health_check_names[which]);
        if (check->outcome > HEALTH_MEASURED)
            check->outcome = HEALTH_MEASURED;
        check->expected = check->published = 0;
        check->detail[0] = '\0';
        check->points.count = gs_min(check->points.count, points);
    }
    return &card;
}

TEST(the_published_hopper_cards_are_healthy) {
    health_baselines baselines = baselines_read(baselines_folder);
    size_t hoppers = 0;
    FOR_EACH (published, baselines.cards) {
        if (!text_equal(published->card->before.architecture, "sm_90") || published->card->verdict != HEALTH_HEALTHY)
            continue;
        hoppers++;
        readings *card = reread(published, SIZE_MAX);
        card->peers.published = baselines.cards;
        expect(card, HEALTH_HEALTHY);
        assert_string_equal(card->card.summary, "Every result was right. 14 of 14 checks passed, and none failed.");
        /* In a short load the power reading is still rising, and the first clocks are stale. */
        for (size_t points = 1; points < 100; points++) {
            card = reread(published, points);
            card->card.before.reports_throttling = true;
            expect(card, HEALTH_HEALTHY);
        }
    }
    assert_true(hoppers >= 2);
    baselines_free(&baselines);
}

TEST(a_librarys_rates_are_compared_only_within_its_version) {
    health_baselines baselines = baselines_read(baselines_folder);
    bool has_h200 = false;
    FOR_EACH (published, baselines.cards) {
        if (!text_equal(published->device->name, "NVIDIA H200"))
            continue;
        has_h200 = true;
        for (int is_same = 0; is_same <= 1; is_same++) {
            readings *card = reread(published, SIZE_MAX);
            card->peers.published = baselines.cards;
            if (!is_same)
                FORMAT(card->device.libraries, "cudart 12.0; cuBLAS 12.0.1");
            card->checks[CHECK_MATRIX_TF32].measured *= 0.85;
            card->checks[CHECK_LOAD].measured *= 0.85;
            expect(card, is_same ? HEALTH_DEGRADED : HEALTH_HEALTHY);
            assert_true(card->checks[CHECK_BANDWIDTH].published > 0);
        }
    }
    assert_true(has_h200);
    baselines_free(&baselines);
}

int main(int count, char **arguments) {
    baselines_folder = arguments[count - 1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_cards_are_healthy),
        cmocka_unit_test(half_the_memory_speed_is_caught),
        cmocka_unit_test(half_the_arithmetic_rate_is_caught),
        cmocka_unit_test(a_third_of_the_clock_is_caught),
        cmocka_unit_test(a_sixteenth_of_the_matrix_rate_is_caught),
        cmocka_unit_test(the_published_hopper_cards_are_healthy),
        cmocka_unit_test(a_librarys_rates_are_compared_only_within_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
