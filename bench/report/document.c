#include "report/document.h"

#include <stdarg.h>
#include <string.h>

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

enum { LONGEST_TEXT = 4096, TERMINAL_WIDTH = 110 };

#define FORMAT_INTO(text, format)                                                                                      \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        (void)vsnprintf(text, sizeof(text), format, arguments);                                                        \
        va_end(arguments);                                                                                             \
        text_clean(text);                                                                                              \
    } while (0)

static void put_markdown(FILE *to, const char *text) {
    for (const char *at = text; *at; at++) {
        bool opens_block = at == text && at[1] == ' ' && strchr("#+-", *at);
        if (*at == '<' || *at == '&')
            put(to, "%s", *at == '<' ? "&lt;" : "&amp;");
        else
            put(to, "%s%c", opens_block || strchr("\\`*_[]>|~$", *at) ? "\\" : "", *at);
    }
}

static void put_wrapped(FILE *to, const char *text, const char *indent) {
    size_t room = TERMINAL_WIDTH - strlen(indent);
    while (strlen(text) > room) {
        const char *space = memrchr(text, ' ', room + 1);
        space = space ? space : strchr(text, ' ');
        if (!space)
            break;
        put(to, "%.*s\n%s", (int)(space - text), text, indent);
        text = space + 1;
    }
    put(to, "%s", text);
}

static void put_line(document *page, const char *prefix, const char *text) {
    put(page->to, "%s", prefix);
    if (page->format == AS_MARKDOWN)
        put_markdown(page->to, text);
    else
        put_wrapped(page->to, text, prefix[0] ? "  " : "");
    put(page->to, "\n");
}

static void begin_block(document *page) {
    if (page->started)
        put(page->to, "\n");
    page->started = true;
    page->in_list = false;
}

void document_heading(document *page, int level, const char *format, ...) {
    static const char marks[] = "#### ";
    char text[LONGEST_TEXT];
    FORMAT_INTO(text, format);
    begin_block(page);
    put_line(page, page->format == AS_MARKDOWN ? marks + 4 - level : "", text);
    page->started = page->format == AS_MARKDOWN; /* on a terminal, what follows stands right under it */
}

void document_paragraph(document *page, const char *format, ...) {
    char text[LONGEST_TEXT];
    FORMAT_INTO(text, format);
    begin_block(page);
    put_line(page, "", text);
}

void document_item(document *page, const char *format, ...) {
    char text[LONGEST_TEXT];
    FORMAT_INTO(text, format);
    if (!page->in_list)
        begin_block(page);
    page->in_list = true;
    put_line(page, "- ", text);
}

void document_image(document *page, const char *file) {
    if (page->format != AS_MARKDOWN)
        return;
    begin_block(page);
    put(page->to, "![%s](plots/%s)\n", file, file);
}

void table_cell(document *page, const char *format, ...) {
    char text[LONGEST_TEXT];
    FORMAT_INTO(text, format);
    char **cells = list_grow(page->cells, page->count, sizeof *cells);
    if (!cells)
        return;
    page->cells = cells;
    cells[page->count++] = strdup(text);
}

void table_text(document *page, const char *text) {
    table_cell(page, "%s", text);
}

void table_begin(document *page, const char *headers) {
    char header[64];
    page->columns = 0;
    while (page->columns < MAX_COLUMNS && text_next_item(&headers, '|', header, sizeof header)) {
        page->right[page->columns++] = header[0] == '>';
        table_text(page, header + (header[0] == '>'));
    }
}

static const char *cell_at(const document *page, size_t row, size_t column) {
    const char *text = page->cells[row * page->columns + column];
    return text ? text : "";
}

static void put_markdown_table(const document *page, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < page->columns; column++) {
            put(page->to, "| ");
            put_markdown(page->to, cell_at(page, row, column));
            put(page->to, " ");
        }
        put(page->to, "|\n");
        for (size_t column = 0; row == 0 && column < page->columns; column++)
            put(page->to, "| %s %s", page->right[column] ? "--:" : "---", column + 1 == page->columns ? "|\n" : "");
    }
}

static void put_terminal_table(const document *page, size_t rows) {
    int widths[MAX_COLUMNS] = {0};
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < page->columns; column++) {
            int width = (int)strlen(cell_at(page, row, column));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    for (size_t row = 0; row < rows; row++) {
        char line[LONGEST_TEXT] = "";
        for (size_t column = 0; column < page->columns; column++)
            APPEND(line, "%*s  ", page->right[column] ? widths[column] : -widths[column], cell_at(page, row, column));
        int length = (int)strlen(line);
        while (length && line[length - 1] == ' ')
            length--;
        put(page->to, "%.*s\n", length, line);
    }
}

void table_end(document *page) {
    size_t rows = page->count / page->columns;
    if (rows > 1) {
        begin_block(page);
        (page->format == AS_MARKDOWN ? put_markdown_table : put_terminal_table)(page, rows);
    }
    for (size_t i = 0; i < page->count; i++)
        free(page->cells[i]);
    free(page->cells);
    page->cells = NULL;
    page->count = 0;
}
