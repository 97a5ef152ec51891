/* Headings, paragraphs and tables, for a terminal or as Markdown, HTML or LaTeX. Whatever text goes in stays text. */
#pragma once

#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

typedef enum { AS_TERMINAL, AS_MARKDOWN, AS_HTML, AS_LATEX } document_format;

enum { MAX_COLUMNS = 16 };

/* A heading's value is its level. */
typedef enum {
    BLOCK_TITLE = 1,
    BLOCK_SECTION,
    BLOCK_SUBSECTION,
    BLOCK_PARAGRAPH,
    BLOCK_ITEM,
    BLOCK_COMMAND, /* to copy */
    BLOCK_NOTE,    /* in small print, under a table */
    BLOCK_VERDICT, /* a paragraph that stands out */
    BLOCK_ALARM,   /* a verdict that is bad */
    BLOCK_KINDS
} block_kind;

typedef enum { TONE_PLAIN, TONE_QUIET, TONE_LIMIT, TONE_FAULT, TONE_BEST /* in bold */ } cell_tone;

typedef struct {
    char *text, *link;
    cell_tone tone;
} table_entry;

typedef LIST(table_entry) table_entries;

typedef struct {
    FILE *to;
    draft file; /* unless it goes to a terminal */
    document_format format;
    const char *folder;  /* that its pictures are in or under */
    bool whole;          /* a file of its own, and no part of another */
    const char *caption; /* of the first table or figure in a part for a paper; clean text */
    const char *label;   /* by which the paper refers to it; of our own making */
    bool narrow;         /* that part fills one of two columns */
    bool folds;          /* a section that begins now shows only its heading, until the reader opens it */
    bool started, captioned, has_table_or_figure, in_list, in_fold, out_of_memory;
    /* The table being gathered */
    size_t columns;
    bool right[MAX_COLUMNS];
    table_entries cells;
} document;

typedef void document_body(document *page, const void *context);

/* Writes FOLDER/NAME whole or not at all, in the format that its ending names: .md, .html or .tex. An HTML page holds
 * its style, script and pictures. Without a title the file is a bare part, to be included in another. */
bool document_write(const char *folder, const char *name, const char *title, document_body *body, const void *context,
                    failure *error);
/* The same document as Markdown and as HTML, under these two names. */
bool document_write_both(const char *folder, const char *markdown, const char *html, const char *title,
                         document_body *body, const void *context, failure *error);
/* The steps of `document_write`, for a page whose `folder` is set. */
bool document_open(document *page, const char *name, failure *error);
bool document_close(document *page, failure *error);

/* Writes the rest of a stream to FOLDER/NAME, whole or not at all. The folder is made if it is new. */
bool stream_store(FILE *from, const char *folder, const char *name, failure *error);

PRINTF_LIKE(3) void document_block(document *page, block_kind block, const char *format, ...);
#define document_heading(page, level, ...) document_block(page, (block_kind)(level), __VA_ARGS__)
#define document_paragraph(page, ...) document_block(page, BLOCK_PARAGRAPH, __VA_ARGS__)
#define document_item(page, ...) document_block(page, BLOCK_ITEM, __VA_ARGS__)
#define document_note(page, text) document_block(page, BLOCK_NOTE, "%s", text)
#define document_command(page, text) document_block(page, BLOCK_COMMAND, "%s", text)
#define document_verdict(page, is_bad, text) document_block(page, (is_bad) ? BLOCK_ALARM : BLOCK_VERDICT, "%s", text)
/* A heading of level 2, which a part for a paper leaves out. */
void document_section(document *page, const char *heading);
/* `file` is an SVG of our own making, within the document's folder. A page keeps a small one as part of its text, and a
 * terminal leaves it out. */
void document_figure(document *page, const char *file, const char *caption, bool small);

/* `headers` is separated by '|'; one that starts with '>' is aligned to the right. With NULL, `table_column` adds them
 * all. A table without rows is left out. */
void table_begin(document *page, const char *headers);
/* Before any cell: one more column, aligned to the right, under a header that may be any text. */
void table_column(document *page, const char *header);
#define table_cell(page, ...) table_text(page, sentence_of(__VA_ARGS__).text)
/* Adds a cell for each text. */
#define TABLE_CELLS(page, ...) table_cells(page, (const char *const[]){__VA_ARGS__, NULL})
void table_cells(document *page, const char *const *texts);
void table_text(document *page, const char *text);
/* `file` is relative to the document's folder. */
void table_link(document *page, const char *text, const char *file);
/* Adds a cell that is set apart, where the format can. */
void table_toned(document *page, const char *text, cell_tone tone);
void table_end(document *page);
