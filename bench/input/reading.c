#include "input/reading.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEAD_BYTES = 1024 };

#define BYTES(text) text, sizeof(text) - 1

static bool has_at(const stream *from, size_t offset, const char *bytes, size_t count) {
    return stream_held(from) >= offset + count && memcmp(from->at + offset, bytes, count) == 0;
}

static bool refuse_other_formats(const stream *from, failure *why) {
    static const struct {
        size_t offset;
        const char *bytes;
        size_t count;
        const char *name;
    } others[] = {
        {0, BYTES("PK\3\4"), "a zip archive (as .xlsx, .ods and .npz are)"},
        {0, BYTES("\xD0\xCF\x11\xE0"), "an .xls workbook"},
        {0, BYTES("\x1F\x8B"), "gzipped twice"},
        {4, BYTES("1AY&SY"), "compressed with bzip2"},
        {1, BYTES("7zXZ\0"), "compressed with xz"},
        {0, BYTES("\x28\xB5\x2F\xFD"), "compressed with zstd"},
        {0, BYTES("PAR1\x15"), "a Parquet file"},
        {0, BYTES("\x89HDF"), "an HDF5 file"},
        {10, BYTES(" MAT-file"), "a MATLAB file"},
        {0, BYTES("%PDF-"), "a PDF document"},
        {257, BYTES("ustar\0"), "a tar archive"},
        {257, BYTES("ustar  \0"), "a tar archive"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (has_at(from, others[i].offset, others[i].bytes, others[i].count))
            return FAIL(why, "this is %s; --input reads delimited text, .npy and Matrix Market, plain or gzipped",
                        others[i].name);
    return true;
}

/* By its byte-order mark, or by the zero bytes of its first two characters. */
static const char *wide_encoding(const stream *from) {
    if (has_at(from, 0, BYTES("\xFF\xFE\0\0")))
        return "UTF-32LE";
    if (has_at(from, 0, BYTES("\0\0\xFE\xFF")))
        return "UTF-32BE";
    const char *at = from->at;
    bool long_enough = stream_held(from) >= 4;
    if (has_at(from, 0, BYTES("\xFF\xFE")) || (long_enough && at[0] && !at[1] && at[2] && !at[3]))
        return "UTF-16LE";
    if (has_at(from, 0, BYTES("\xFE\xFF")) || (long_enough && !at[0] && at[1] && !at[2] && at[3]))
        return "UTF-16BE";
    return NULL;
}

static bool read_by_content(reading *input, failure *why) {
    if (!stream_fill(input->from, HEAD_BYTES, why))
        return false;
    if (has_at(input->from, 0, BYTES("\x1F\x8B")) &&
        !(stream_inflate(&input->from, why) && stream_fill(input->from, HEAD_BYTES, why)))
        return false;
    if (has_at(input->from, 0, BYTES("\x93NUMPY")))
        return npy_read(input, why);
    if (!refuse_other_formats(input->from, why))
        return false;
    const char *encoding = wide_encoding(input->from);
    if (encoding && !(stream_convert(&input->from, encoding, why) && stream_fill(input->from, HEAD_BYTES, why)))
        return false;
    while (has_at(input->from, 0, BYTES("\xEF\xBB\xBF")))
        input->from->at += 3;
    /* Anywhere near the top: under a stray line, the entries would pass for a table of three columns. */
    char head[HEAD_BYTES];
    FORMAT(head, "%.*s", (int)stream_held(input->from), input->from->at);
    return strcasestr(head, "%MatrixMarket") ? matrix_market_read(input, why) : csv_read(input, why);
}

bool reading_run(reading *made, int descriptor, const input_options *given, uint64_t memory, failure *why) {
    *made = (reading){0};
    bool read = choices_parse(given, &made->how, why) && grid_open(&made->values, memory, why) &&
                stream_open(&made->from, descriptor, why) && read_by_content(made, why);
    stream_close(made->from);
    made->from = NULL;
    return read && (made->values.rows || FAIL(why, "no row is left; left out: %s", made->left_out));
}

void reading_leave_out(reading *input, uint64_t count, const char *noun, const char *rest) {
    if (count)
        APPEND(input->left_out, "%s%s %s%s%s%s", input->left_out[0] ? ", " : "", label_count(count).text, noun,
               count == 1 ? "" : "s", *rest ? " " : "", rest);
}

/* Copies the rows that are whole in the `chosen` columns, or in all where there is no list, to `kept` if given. */
static bool keep_whole_rows(reading *input, const column_list *chosen, grid *kept, double *gathered, failure *why) {
    const grid *all = &input->values;
    for (uint64_t i = 0; i < all->rows; i++) {
        const double *values = all->values + i * all->columns;
        bool whole = true;
        for (uint64_t j = 0; whole && j < (chosen->count ? chosen->count : all->columns); j++) {
            uint64_t column = chosen->count ? chosen->positions[j] : j;
            whole = isfinite(values[column]);
            if (!whole && !input->how.drop)
                return FAIL(why, "row %" PRIu64 ", column %" PRIu64 ": %s is not a finite number; " DROP_ADVICE, i + 1,
                            column + 1, isnan(values[column]) ? "NaN" : "infinity");
            if (chosen->count)
                gathered[j] = values[column];
        }
        if (whole && kept && !grid_append(kept, chosen->count ? gathered : values, why))
            return false;
    }
    return true;
}

bool reading_select(reading *input, failure *why) {
    grid *all = &input->values, kept = {0};
    column_list chosen = {0};
    if (!input->how.columns && !input->how.drop)
        return keep_whole_rows(input, &chosen, NULL, NULL, why);
    double *gathered = NULL;
    bool done =
        (!input->how.columns || columns_choose(input->how.columns, all->columns, (column_names){0}, &chosen, why)) &&
        grid_open(&kept, all->memory - all->rows * all->columns * sizeof(double), why) &&
        ((gathered = calloc(chosen.count + 1, sizeof *gathered)) || FAIL(why, "out of memory"));
    kept.columns = chosen.count ? chosen.count : all->columns;
    done = done && keep_whole_rows(input, &chosen, &kept, gathered, why);
    reading_leave_out(input, all->rows - kept.rows, "row", "with a missing cell");
    grid_close(all);
    *all = kept;
    free(gathered);
    free(chosen.positions);
    return done;
}
