#include "input_testing.h"

TEST(files_as_people_save_them_give_one_table) {
    static const char *const forms[] = {
        "1,2.5\n-3,4e3\n",
        "a,b\n1,2.5\n-3,4e3",
        "\xEF\xBB\xBF\"a\",\"b, \"\"c\"\"\"\r\n1, 2.5\r\n\r\n\"-3\",4000\r\n",
        "a,b\r1,2.5\r-3,4000\r",
        "a,b\r\r\n1,2.5\r\r\n-3,4000\n\x1A",
        "Date,a,b\n2020-01-31,1,2.5\n2020-02-01,-3,4000\n",
        "01/31/2020,1,2.5,\n02/01/2020,-3,4000,\n",
        "31 Jan 2020,1,2.5\n1 Feb 2020,-3,4000\n",
        "31.01.2020;1;2,5\n01.02.2020;-3;4.000\n",
        "a;b\n1;2.5\n-3;4000\n",
        "a;b;\n1;2,5;\n-3;4 000\n;;\n;;\n",
        "a;b\n1;2,5\n\u22123;4\u00A0000,0\n",
        "a;b\n1;2,5\n\2263;4\240000\n",
        "a;b\n1;2.5\n-3;4'000\n",
        "a,b\n1,2.5\n-3,\"4,000\"\n",
        "a,b\n1,\"2,5\"\n-3,4000\n",
        "a\tb\n1\t2.5\n-3\t4,000\n",
        "1\t2,5\n-3\t4000\n",
        "  a     b\n  1   2.5\n -3  4000  \n",
        "1 2,5\n-3 4000,0\n",
        "1 \t2.5\n-3 4.0D+03\n",
        "| a | b |\n|---|---|\n| 1 | 2.5 |\n| -3 | 4000 |\n",
        "sep=;\na;b\n1;2,5\n-3;4000\n",
        "Prices, daily; 2020\n\na,b\n1,2.5\n-3,4000\n",
        "Prices 2020\n1,2.5\n-3,4000\n",
        "\"Big\" prices,,\n,,\nname,a,b\nx,1,2.5\ny,-3,4000\n",
        "Source,Us,\nRows,2,\nDate,a,b\n2020-01-31,1,2.5\n2020-02-01,-3,4000\n",
        "Station: 12\nYear: 2020\nHeight: 5\na;b\n1;2,5\n-3;4000\n",
        "# made in 2020, \"by us\n% 5 6\n1 2.5\n# 7 8\n-3 4000\n",
        "```csv\na,b\n1,2.5\n-3,4000\n```\n",
        "Group,Group\na,b\nm,kg\n1,2.5\n-3,4000\n",
        "note,a,b\n\"two\nlines, 5,6\",1,2.5\n5\" disk,-3,4000\n",
        "tags,a,b\nx;y,1,2.5\n\"y;5;6\",-3,4000\n",
        "name,a,b\nx,1,2.5\ny,-3,4000\nTotal,-2,4002.5\n",
        "a,b\n1,2.5\n-3,4000\n\nSource: us, and others, too\n",
        "a,empty,b\n1,,2.5\n-3,NA,4000\n",
        "\"a\",\"b\"\n\"1\",1,2.5\n\"2\",-3,4000\n",
        "Date,2019,2020\n2020-01-31,1,2.5\n2020-02-01,-3,4000\n",
        "colour,a,b\n#ff0000,1,2.5\n#aa00ff,-3,4000\n",
        "a,b\n1,\t2.5\n-3,\t4000\n",
        "Exported,today\nCount,2\n\na,b\n1,2.5\n-3,4000\n",
        "2020-01-31, 1, 2.5\n2020-02-01, -3, 4000\n",
        "#,b\n1,2.5\n-3,4000\n",
    };
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        outcome result = read_text(forms[i], (input_options){0});
        wrong += !outcome_is(&result, &(example){forms[i], "1 2.5/-3 4000", "", DETECTED});
    }
    assert_int_equal(wrong, 0);
}

TEST(says_what_it_left_out) {
    static const example examples[] = {
        {"Title\n\nDate;Price\n2020-01-01;1,5\n\n# no\n2020-01-02;2\nTotal;3,5\nSource: us\n", "1.5/2",
         "with a header, semicolons, decimal commas; left out: column 1 (Date), 2 lines above the table, 1 empty row, "
         "1 comment, 1 row of totals, 1 line below the table",
         DETECTED},
        {"a,b\n,\n1,2\n,\n3,4\n", "1 2/3 4", "left out: 2 empty rows", DETECTED},
        {"a\n\n1\n2\n", "1/2", "left out: 1 empty row", DETECTED},
        {"a,b,c\n1,,2\n", "1 2", "column 2 (b) with no values", DETECTED},
        {"a,b,c,d,e,f,g,1\n", "1", "column 5, 2 more columns", DETECTED},
        {",a\n0,5\n1,6\n", "0 5/1 6", "--column 2- leaves it out", DETECTED},
        {",0,1\n0,5,6\n1,7,8\n", "5 6/7 8", "with a header", {.columns = "2-"}},
        {"a,b\n1,2\n3,4\n5,6\n9,12\n", "1 2/3 4/5 6/9 12", "the last row equals the sum", DETECTED},
        {"Date,a\n43832,1\n", "43832 1", "column 1 (Date) holds numbers", DETECTED},
        {"Title\nPrice\n1\n", "1", "'Price' on line 2 was taken as", DETECTED},
        {"gene,1,2\nx,0.5,1.5\n", "1 2/0.5 1.5", "give --header yes", DETECTED},
        {"Date Price\n20 May 1987 18.5\n", "20 1987 18.5", "line 1 was taken as a title", DETECTED},
        {"0,1,2\n3,4,5\n", "0 1 2/3 4 5", "give --header yes", DETECTED},
        {"18,63\n18,45\n", "18 63/18 45", "give --delimiter none", DETECTED},
        {"1.234\n2.345\n", "1.234/2.345", "give --decimal comma", DETECTED},
        {"song,n\nx,1\n#1 hit,2\n# y,3\n", "1/2", "line 3 starts like a comment", DETECTED},
        {"film,n\na,1\nb,1\nc,1\nd,1\ne,1\nf,1\ng,1\nh,1\ni,1\nj,1\n1917,2\n", "1/1/1/1/1/1/1/1/1/1/2", "(film)",
         DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(two_readings_name_the_option_that_settles_them) {
    static const example examples[] = {
        {"a,b\n\"1,234\",5\n", "refused", "line 2, column 1 (a): '1,234' is 1234 with --decimal point", DETECTED},
        {"a,b\n\"1,234\",5\n", "1234 5", "thousands marks", {.decimal = "point"}},
        {"a,b\n\"1,234\",5\n", "1.234 5", "decimal commas", {.decimal = "comma"}},
        {"a;b\n1.234;5\n", "refused", "'1.234' is 1234 with --decimal comma", DETECTED},
        {"a;b\n1.234;5\n", "1.234 5", "", {.decimal = "point"}},
        {"a;b\n1.234;5\n0.125;6\n", "1.234 5/0.125 6", "", DETECTED},
        {"a;b\n1.234;5\n1.234.567;6\n", "1234 5/1234567 6", "", DETECTED},
        {"a;b\n1.234;5,5\n", "1234", "", {.columns = "a"}},
        {"a\tb\n1.234\t5\n987\t6\n", "refused", "--decimal", DETECTED},
        {"a;b\n1,5;2.5\n", "refused", "has a decimal point, but line 2", {.missing = "drop"}},
        {"a;b\n1;2.5\n", "refused", "does not go with --decimal comma", {.decimal = "comma"}},
        {"Price\n18,63\n18,45\n", "refused", "--decimal comma", DETECTED},
        {"Price\n18,63\n18,45\n", "18.63/18.45", "", {.decimal = "comma"}},
        {"Price\n18,63\n18,45\n", "18.63/18.45", "", {.delimiter = "none"}},
        {"Price\n18,63\n18,45\n", "18 63/18 45", "", {.delimiter = "comma"}},
        {"Price\n18,63\n19\n", "18.63/19", "", DETECTED},
        {"Price\n1,234.5\n987.5\n", "1234.5/987.5", "", DETECTED},
        {"18,05\n18,45\n", "refused", "may be one number or two", DETECTED},
        {"1,2\n3\n", "refused", "may be one number or two", DETECTED},
        {"Item 1,5\nItem 2,5\n", "refused", "by commas or by spaces; give --delimiter", DETECTED},
        {"1 000\n2 500\n", "refused", "--delimiter space", DETECTED},
        {"id,tags\n1,3;4\n2,5;6\n", "refused", "give --delimiter", DETECTED},
        {"id,tags\n1,3;4\n2,5;6\n", "1/2", "", {.delimiter = ","}},
        {"Land,2019,2020\nx,1,2\n", "refused", "--header yes or --header no", DETECTED},
        {"Land,2019,2020\nx,1,2\n", "2", "", {.header = "yes", .columns = "2020"}},
        {"Land,2019,2020\nx,1,2\n", "2019 2020/1 2", "", {.header = "no"}},
        {"0,1,2\n0.5,1.5,2.5\n", "refused", "--header yes", DETECTED},
        {"x,10,20\n1,2,3\n4,5,6\n", "refused", "--header yes", DETECTED},
        {"0\n1.5\n2.5\n", "0/1.5/2.5", "numbers the columns, give --header yes", DETECTED},
        {"name,400,450\na,0.1,0.2\n", "400 450/0.1 0.2", "names the columns, give --header yes", DETECTED},
        {"2 3\n1 2 3\n4 5 6\n", "refused", "--skip 1", DETECTED},
        {"2 3\n1 2 3\n4 5 6\n", "1 2 3/4 5 6", "1 line above", {.skip = "1"}},
        {"a,b\n1,5,2,5\n3,5,4,5\n", "refused", "line 2 has 4 cells, but line 1 has 2", DETECTED},
        {"Station,12\nname,v\nx,1\n", "refused", "--skip 1", DETECTED},
        {"\"open\n5,6\n1,2.5\n", "1 2.5", "", {.skip = "1", .header = "yes"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(a_missing_cell_is_an_error_or_drops_its_row) {
    static const char *const rows[] = {"3,",     "3,NA",  "3,nan",   "3,-inf", "3,1e999",   "3,#DIV/0!", "3,abc",
                                       "3,0x10", "3,$15", "3,(4.5)", "3,4.5-", "3,about 4", "3,\"\"",    "3"};
    for (size_t i = 0; i < 3 * COUNT_OF(rows); i++) {
        size_t place = i % 3;
        label text, where;
        FORMAT(text.text, "a,b\n%s%s\n%s", (const char *[]){"", "1,2\n", "1,2\n5,6\n"}[place], rows[i / 3],
               (const char *[]){"1,2\n5,6\n", "5,6\n", ""}[place]);
        FORMAT(where.text, "line %zu%s", place + 2, rows[i / 3][1] ? ", column 2 (b)" : " has 1 cell");
        example examples[] = {{text.text, "refused", where.text, DETECTED},
                              {text.text, "refused", "--missing drop", {.missing = "error"}},
                              {text.text, "1 2/5 6", "1 row with a missing cell", {.missing = "drop"}}};
        check_examples(examples, COUNT_OF(examples));
    }
}

TEST(numbers_may_stand_in_single_quotes) {
    static const example examples[] = {
        {"0.25,'0'\n-2,'1'\n", "0.25 0/-2 1", "", DETECTED},
        {"'a';'b'\n'1,5';'-2'\n'3';'4e1'\n", "1.5 -2/3 40", "with a header", DETECTED},
        {"1,'cat'\n2,'dog'\n", "1/2", "column 2", DETECTED},
        {"a,b\n1,'2\n", "refused", "", DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(a_refusal_names_a_unit_and_advises_only_what_leaves_rows) {
    static const example examples[] = {
        {"a,b\n1,300.00 W\n2,5.00 W\n", "refused", "has the unit 'W'", {.columns = "b"}},
        {"a,b\n1,300.00 W\n2,5.00 W\n", "refused", "has the unit 'W'", {.columns = "b", .missing = "drop"}},
        {"a,b\n1,16MiB\n2,8MiB\n", "refused", "has the unit 'MiB'", {.columns = "2"}},
        {"1,90%\n2,95%\n", "refused", "has the unit '%'", DETECTED},
        {"1,$15\n2,$16\n", "refused", "'$15'", DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        outcome result = read_text(examples[i].text, examples[i].options);
        assert_null(strstr(result.said, "--missing"));
        assert_null(strstr(result.said, "--header"));
    }
}

TEST(never_misreads_in_silence) {
    static const example examples[] = {
        {"", "refused", "empty", DETECTED},
        {"a,b\n", "refused", "no row", DETECTED},
        {"Date,Name\n31 Jan 2024,Ann\n", "refused", "no row", DETECTED},
        {"a,b\n1,\n,2\n", "refused", "no row is left", {.missing = "drop"}},
        {"a,b\n#N/A,1\n2,3\n", "refused", "line 2, column 1 (a)", DETECTED},
        {"a\n1\n\"\"\n2\n", "refused", "line 3, column 1 (a)", DETECTED},
        {"Price\nabout 18\n19\n", "refused", "line 2, column 1 (Price)", DETECTED},
        {"Date,v\n2020-01-01,1\n2020-01-02,2\n2020-01-03,1e999\n", "refused", "line 4, column 2", DETECTED},
        {"1.5,2.5\n3.5\n4.5\n5.5\n", "refused", "line 1", DETECTED},
        {"1.5;2.5\n3.5\n4.5\n5.5\n", "refused", "line 1", DETECTED},
        {"name,v\nann,oops\nbob,2\n", "refused", "line 2, column 2 (v)", DETECTED},
        {"name,v\nann,1\nNew York,\n", "refused", "line 3, column 2 (v)", DETECTED},
        {"Date,v\n2020-01-01,oops\n2020-01-02,2\n", "refused", "line 2, column 2 (v)", DETECTED},
        {"Date,v\n2020-01-01,1\n2020-01-0", "refused", "line 3 has 1 cell", DETECTED},
        {"a,b\n1,x\n2,y\n3,4\n", "refused", "line 2, column 2 (b): text, where line 4", DETECTED},
        {"a,b\n$15,2\n$16,3\n", "refused", "'$15'", DETECTED},
        {"a,b\n15 \u20AC,2\n16 \u20AC,3\n", "refused", "line 2, column 1", DETECTED},
        {"a,b\n1,2\n3,4\n1,234.5,6\n", "refused", "line 4 has 3 cells", {.missing = "drop"}},
        {"a,b\n1,2\na,b\n3,4\n", "refused", "line 3, column 1 (a)", DETECTED},
        {"a,b\n1,2\n\nSecond table\nc,d\n3,4\n", "refused", "line 4", DETECTED},
        {"n,a\nx,1\nSubtotal,1\ny,2\n", "refused", "line 3 is a row of totals", DETECTED},
        {"n,a\n\"x\ny\",1\nz,\n", "refused", "line 4, column 2", DETECTED},
        {"\"1,2\n", "refused", "line 1: a quote is not closed", DETECTED},
        {"n,a\nw,0\n\"x,1\ny,2\n\"z,3\n", "refused", "line 3: a quote is not closed", DETECTED},
        {"a;b\n1.5;12,34,5\n", "refused", "'12,34,5'", DETECTED},
        {"1\n", "refused", "--delimiter 'colon' is not one of", {.delimiter = "colon"}},
        {"1\n", "refused", "--decimal", {.decimal = "dot"}},
        {"1\n", "refused", "--header", {.header = "1"}},
        {"1\n", "refused", "--missing", {.missing = "zero"}},
        {"1\n", "refused", "--skip '-1'", {.skip = "-1"}},
        {"1\n", "refused", "below the lines of --skip", {.skip = "5"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(chooses_columns_by_name_or_number) {
    static const example examples[] = {
        {"Date,Low,High\nx,1,2\ny,,4\n", "2 2/4 4", "", {.columns = "high, 3"}},
        {"1,2,3,4.5\n", "3 4.5 1 2", "", {.columns = "3-,1-2"}},
        {"Date,Low\nx,1\n", "refused", "Date, Low", {.columns = "Close"}},
        {"a,b\n1,2\n", "refused", "from 1 to 2", {.columns = "0"}},
        {"a,A\n1,2\n", "2", "", {.columns = "A"}},
        {"a,a\n1,2\n", "refused", "columns 1 and 2 are both named", {.columns = "a"}},
        {"\"x, \"\"y\"\"\",b\n1,2\n", "1", "", {.columns = "x, \"y\""}},
        {"# x y\n1 2\n", "2", "", {.columns = "y"}},
        {"a,b\nm,kg\n1,2\n", "2", "header of 2 lines", {.columns = "b"}},
        {"\"a\",\"b\"\n\"r\",1,2\n", "1", "", {.columns = "a"}},
        {"a;H\xF6he \x80\n1;2\n", "2", "", {.columns = "H\u00D6HE \u20AC"}},
    };
    check_examples(examples, COUNT_OF(examples));
}

#define OCTAVE(type) "# Created by Octave 8.4.0\n# name: A\n# type: " type "\n"

TEST(other_formats_do_not_pass_for_tables) {
    static const example examples[] = {
        {"3 3 2\n1 1 3\n2 2 4\n", "refused", "Matrix Market file lacks", {.file = "a.mtx"}},
        {"% a\r\n2 1\r\n3\r\n4\r\n", "refused", "Matrix Market file lacks", {.file = "A.MTX.gz"}},
        {"3 3 2\n1 1 3\n2 2 4\n", "3 3 2/1 1 3/2 2 4", "", {.file = "a.mtx", .header = "no"}},
        {"3 3 2\n1 1 3\n2 2 4\n", "3 3 2/1 1 3/2 2 4", "line 1 is Matrix Market's size line", {.file = "a.txt"}},
        {"1.5 2\n3 4\n", "1.5 2/3 4", "", {.file = "a.mtx"}},
        {OCTAVE("sparse matrix") "# nnz: 1\n# rows: 3\n# columns: 3\n1 1 3\n", "refused", "Octave", DETECTED},
        {OCTAVE("diagonal matrix") "# rows: 2\n# columns: 2\n1\n2\n", "refused", "Octave", DETECTED},
        {OCTAVE("int32 matrix") "# ndims: 2\n 1 2\n 3\n 4\n", "refused", "Octave", DETECTED},
        {OCTAVE("matrix") "# ndims: 3\n 1 1 2\n 3\n 4\n", "refused", "Octave", DETECTED},
        {OCTAVE("double_range") "# base, limit, increment\n1 9 1\n", "refused", "Octave", DETECTED},
        {OCTAVE("scalar") "1\n\n\n" OCTAVE("scalar") "2\n", "refused", "several variables", DETECTED},
        {OCTAVE("matrix") "# rows: 2\n# columns: 2\n 1 2\n 3 4\n\n\n", "1 2/3 4", "", DETECTED},
        {"# name: Brent\n# type: daily prices\n1,2\n# name: more\n3,4\n", "1 2/3 4", "", DETECTED},
        {"+1 1:0.5 3:2\n-1 2:1.5 3:-1\n", "refused", "LIBSVM", DETECTED},
        {"# a\r\n0\r\n1,2 3:1\r\n", "refused", "LIBSVM", DETECTED},
        {"3 qid:1 1:1 2:0 # a\n2 qid:1 1:0 2:1 # b\n", "refused", "LIBSVM", DETECTED},
        {"1 1:25 2:30\n0 1:2 2:7\n", "refused", "LIBSVM", DETECTED},
        {"7 10:30\n8 11:45\n", "7/8", "column 2", DETECTED},
        {"goals score\n3 2:1\n1 0:1\n", "3/1", "column 2 (score)", DETECTED},
        {"[\n1,\n2,\n3\n]\n", "refused", "JSON", DETECTED},
        {"[Run 1]\n1.5,2\n3,4\n", "1.5 2/3 4", "", DETECTED},
        {"P2\n2 2\n9\n1 2\n3 4\n", "refused", "Netpbm", DETECTED},
        {"c a graph\np edge 3 2\ne 1 2\ne 2 3\n", "refused", "DIMACS", DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(headers_and_row_names_of_pandas_and_r) {
    static const example examples[] = {
        {"Price,Close,High\nTicker,A,A\nDate,,\n2024-01-02,1,2\n", "1 2", "header of 3 lines", DETECTED},
        {"Price,Close,High\nTicker,A,A\nDate,,\n2024-01-02,1,2\n", "2", "", {.columns = "high"}},
        {"Price;Close\nTicker;A\nDate;\n2024-01-02;1,5\n2024-01-03;2\n", "1.5/2", "header of 3 lines", DETECTED},
        {"kind,a,b\nyear,2019,2020\nDate,,\n2024-01-02,1,2\n2024-01-03,3,4\n", "1 2/3 4", "of 3 lines", DETECTED},
        {",a,a\n,x,y\n,u,v\nname,,\nann,1,2\nbob,3,4\n", "1 2/3 4", "line 4 has no values", DETECTED},
        {",,a,b\n,,x,y\nDate,Ticker,,\n2024-01-02,A,1,2\n", "1 2", "header of 3 lines", DETECTED},
        {"name,a,b\nann,,\nbob,3,4\n", "refused", "line 2, column 2 (a)", DETECTED},
        {"Date,a,b\n,m,kg\n2024-01-01,,\n2024-01-02,3,4\n", "refused", "line 3, column 2", DETECTED},
        {"\"\",\"x\"\n\"1\",1.5\n\"7\",3\n", "1.5/3", "column 1 (row names)", DETECTED},
        {"\"\";\"x\";\"f\"\n\"1\";1,5;\"a\"\n\"2\";3;\"b\"\n", "1.5/3", "column 1 (row names)", DETECTED},
        {"\"\",\"x\"\n\"1\",1.5\n\"7\",3\n", "1 1.5/7 3", "", {.columns = "1,x"}},
        {"\"\",\"x\"\n\"1\",\"1.5\"\n\"7\",\"3\"\n", "1 1.5/7 3", "--column 2-", DETECTED},
        {"\"id\",\"x\"\n\"1\",1.5\n\"7\",3\n", "1 1.5/7 3", "", DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
}

TEST(fortran_drops_the_e_of_a_long_exponent) {
    static const example examples[] = {
        {" -4.25+114 2.0E+00\n .5-100 1.0D+00\n", "-4.25e+114 2/5e-101 1", "no header", DETECTED},
        {"a,b\n1,1.2500-114\n2,2.5000-115\n", "1 1.25e-114/2 2.5e-115", "", DETECTED},
        {"%%MatrixMarket matrix array real general\n1 1\n2.5-114\n", "2.5e-114", "", DETECTED},
        {"a,range\n1,1.5-100\n2,2.5-200\n", "1/2", "column 2 (range)", DETECTED},
        {"a,b\n1,2.5\n2,1.5-100\n3,4\n", "refused", "'1.5-100'", DETECTED},
        {"a,b\n1,2E+00\n2,1.5000-14\n3,4\n", "refused", "'1.5000-14'", DETECTED},
    };
    check_examples(examples, COUNT_OF(examples));
}

/* Each is read rightly at once, or with the --skip that its refusal advises. */
TEST(a_preamble_with_numbers_is_passed_over) {
    static const char *const preambles[] = {
        "Values\n B0 -0.26 0.23\n B1 1.00 0.0004\n\n Residual 34 26.6 0.78\n\n",
        "Data: 1 Response\n b1 = 500 250\n b2 = 1 5\n b3 = 2 6\n b4 = 3 7\n b5 = 4 8\n\nObservations: 3\n\n",
        "Fit\n 1 2 3\n 4 5 6\n 7 8 9\n 1 2 3\n\n", "Run,7,of,9\nGain,1,to,2\n", "3 2 1\n"};
    static const char *const headers[] = {"Data:  x  y\n", "x y\n", ""};
    for (size_t i = 0; i < COUNT_OF(preambles) * COUNT_OF(headers); i++) {
        char text[400];
        FORMAT(text, "%s%s 1.5 2\n 3 -4.25\n 0.5 6\n", preambles[i / COUNT_OF(headers)],
               headers[i % COUNT_OF(headers)]);
        outcome result = read_text(text, (input_options){0});
        const char *advice = strstr(result.said, "--skip ");
        if (!result.read && advice && i % COUNT_OF(headers) > 0)
            result = read_text(text, (input_options){.skip = advice + strlen("--skip ")});
        assert_true(outcome_is(&result, &(example){text, "1.5 2/3 -4.25/0.5 6", "above the table", DETECTED}));
    }
    assert_null(strstr(read_text("a,b\n1,2\n3,NA\n5,6\n7,8\n", (input_options){0}).said, "--skip"));
}

/* More rows than the form is told from, and then `last`. */
static outcome read_long(const char *header, const char *each, const char *last, input_options options) {
    static char text[1 << 16];
    char *at = stpcpy(text, header);
    for (int i = 0; i < 3000; i++)
        at = stpcpy(at, each);
    stpcpy(at, last);
    return read_text(text, options);
}

TEST(rows_far_down_are_held_to_the_form) {
    input_options detected = {0};
    assert_contains(read_long("a;b\n", "1;2\n", "3;4,5\n", detected).said, "decimal commas");
    assert_contains(read_long("a;b\n", "1;2\n", "3;4,500\n", detected).said, "line 3002, column 2 (b): '4,500' is");
    assert_contains(read_long("a\tb\n", "1.234\t2\n", "3\t4,5\n", detected).said, "has a decimal comma, but line 2");
    assert_contains(read_long("a,b,c\n", "1,,2\n", "3,4,5\n", detected).said, "line 2, column 2 (b)");
    assert_contains(
        read_long(OCTAVE("matrix") "# rows: 3000\n", "1.25 2.25\n", OCTAVE("matrix") "3 4\n", detected).said,
        "second Octave variable");
    outcome late = read_long("a,b,c\n", "1,,2\n", "3,4,5\n", (input_options){.missing = "drop"});
    assert_true(outcome_is(&late, &(example){"", "3 4 5", "3000 rows with a missing cell", DETECTED}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_one_table),
        cmocka_unit_test(says_what_it_left_out),
        cmocka_unit_test(two_readings_name_the_option_that_settles_them),
        cmocka_unit_test(a_missing_cell_is_an_error_or_drops_its_row),
        cmocka_unit_test(numbers_may_stand_in_single_quotes),
        cmocka_unit_test(a_refusal_names_a_unit_and_advises_only_what_leaves_rows),
        cmocka_unit_test(never_misreads_in_silence),
        cmocka_unit_test(chooses_columns_by_name_or_number),
        cmocka_unit_test(other_formats_do_not_pass_for_tables),
        cmocka_unit_test(headers_and_row_names_of_pandas_and_r),
        cmocka_unit_test(fortran_drops_the_e_of_a_long_exponent),
        cmocka_unit_test(a_preamble_with_numbers_is_passed_over),
        cmocka_unit_test(rows_far_down_are_held_to_the_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
