#include "input/csv.h"

#include "testing.h"

typedef struct {
    bool read;
    csv_summary summary;
    double values[16];
    failure why;
} reading;

static reading read_text(const char *text, const char *columns) {
    reading result = {0};
    FILE *from = tmpfile(), *to = tmpfile();
    assert_true(from && to && fputs(text, from) >= 0);
    rewind(from);
    result.read = csv_read(from, columns, to, &result.summary, &result.why);
    rewind(to);
    assert_true(fread(result.values, sizeof(double), COUNT_OF(result.values), to) < COUNT_OF(result.values));
    assert_true(fclose(from) == 0 && fclose(to) == 0);
    return result;
}

TEST(plain_forms_give_one_table) {
    static const char *const forms[] = {
        "1,2.5\n-3,4e2\n",
        "a,b\n1,2.5\n-3,4e2",
        "\xEF\xBB\xBF\"a\",\"b, \"\"c\"\"\"\r\n1, 2.5\r\n\r\n\"-3\",400\r\n",
        "Date,a,b\n2020-01-31,1,2.5\n2020-02-01,-3,400\n",
        "01/31/2020,1,2.5,\n02/01/2020,-3,400,\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        reading result = read_text(forms[i], NULL);
        assert_true(result.read && result.summary.rows == 2 && result.summary.columns == 2);
        assert_memory_equal(result.values, ((double[]){1, 2.5, -3, 400}), 4 * sizeof(double));
    }
}

TEST(chooses_columns_by_name_or_number) {
    reading result = read_text("Date,Low,High\nx,1,2\ny,,4\n", "high,3");
    assert_true(result.read);
    assert_memory_equal(result.values, ((double[]){2, 2, 4, 4}), 4 * sizeof(double));
    assert_contains(read_text("Date,Low\nx,1\n", "Close").why.text, "Date, Low");
}

TEST(never_misreads_in_silence) {
    static const char *const refusals[][2] = {
        {"", "empty"},
        {"a,b\n", "no row"},
        {"a,b\n1,2\n3,\n", "line 3, column 2 (b)"},
        {"a,b\n1,NA\n3,4\n", "line 3, column 2 (b)"},
        {"1,2\n3,nan\n", "'nan' is not a finite number"},
        {"Date,a\nMay,1\nTotal,1\n", "row of totals"},
        {"1,2\n3\n", "line 2 has 1 cells"},
        {"1,5;2,5\n", "semicolons"},
        {"1\t2\n", "tabs"},
        {"1,2\r3,4\r", "carriage return"},
        {"\"1,2\n", "quote"},
        {"a,b\n\"1,5\",2\n\"2,5\",3\n", "'1,5'"},
        {"a,b\n$15,2\n$16,3\n", "'$15'"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        reading result = read_text(refusals[i][0], NULL);
        assert_false(result.read);
        assert_contains(result.why.text, refusals[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_forms_give_one_table),
        cmocka_unit_test(chooses_columns_by_name_or_number),
        cmocka_unit_test(never_misreads_in_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
