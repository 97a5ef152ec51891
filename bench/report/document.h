/* Headings, paragraphs and tables, written as Markdown or for a terminal. Whatever text goes in stays text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum { AS_TERMINAL, AS_MARKDOWN } document_format;

enum { MAX_COLUMNS = 16 };

typedef struct {
    FILE *to;
    document_format format;
    bool started, in_list;
    /* The table being gathered */
    size_t columns, count;
    bool right[MAX_COLUMNS];
    char **cells;
} document;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

PRINTF_LIKE(3) void document_heading(document *page, int level, const char *format, ...);
PRINTF_LIKE(2) void document_paragraph(document *page, const char *format, ...);
PRINTF_LIKE(2) void document_item(document *page, const char *format, ...);
/* `file` is a name of our own making. A terminal leaves it out. */
void document_image(document *page, const char *file);

/* `headers` is separated by '|'; one that starts with '>' is aligned to the right. A table without rows is left out. */
void table_begin(document *page, const char *headers);
PRINTF_LIKE(2) void table_cell(document *page, const char *format, ...);
void table_text(document *page, const char *text);
void table_end(document *page);
