#include "report/forms/document.h"

#include "report/forms/form.h"
#include <ctype.h>

static const document_form *const forms[] = {
    [AS_TERMINAL] = &terminal_form, [AS_MARKDOWN] = &markdown_form, [AS_HTML] = &html_form, [AS_LATEX] = &latex_form};

sentence url_of(const char *file) {
    sentence url = {""};
    for (const unsigned char *at = (const unsigned char *)file + strspn(file, "/"); *at; at++)
        APPEND(url.text, isalnum(*at) || strchr("-._/", *at) ? "%c" : "%%%02X", *at);
    return url;
}

static void end_list(document *page) {
    if (page->in_list && forms[page->format]->list_closing)
        put(page->to, "%s", forms[page->format]->list_closing);
    page->in_list = false;
}

static void end_section(document *page) {
    end_list(page);
    if (page->in_fold)
        put(page->to, "\n</details>\n");
    page->in_fold = false;
}

static void begin_block(document *page) {
    end_list(page);
    if (page->started)
        put(page->to, "\n");
    page->started = true;
}

void document_block(document *page, block_kind block, const char *format, ...) {
    char text[sizeof(sentence)];
    FORMAT_ARGUMENTS(text, format);
    text_clean(text);
    const document_form *form = forms[page->format];
    if (block == BLOCK_SECTION)
        end_section(page);
    if (block != BLOCK_ITEM || !page->in_list) {
        begin_block(page);
        if (block == BLOCK_ITEM && form->list_opening)
            put(page->to, "%s", form->list_opening);
    }
    page->in_list = block == BLOCK_ITEM;
    if (block != BLOCK_SECTION || !page->folds || !form->can_fold) {
        form->block(page, block, text);
        return;
    }
    /* Markdown reads what stands between tags only after an empty line. */
    put(page->to, "<details><summary>\n\n");
    form->block(page, block, text);
    put(page->to, "\n</summary>\n");
    page->in_fold = true;
}

void document_section(document *page, const char *heading) {
    if (!page->caption)
        document_block(page, BLOCK_SECTION, "%s", heading);
}

void document_figure(document *page, const char *file, const char *caption, bool small) {
    if (!forms[page->format]->figure)
        return;
    begin_block(page);
    page->has_table_or_figure = true;
    sentence clean = sentence_of("%s", caption);
    text_clean(clean.text);
    forms[page->format]->figure(page, file, clean.text, small);
}

void table_toned(document *page, const char *text, cell_tone tone) {
    /* A table for a paper, which alone has a caption, spells microseconds properly. */
    const size_t digits = strspn(text, "0123456789.");
    label typeset;
    if (page->caption && digits && text_starts(text + digits, " us")) {
        typeset = label_of("%.*s \u00B5s%s", (int)digits, text, text + digits + strlen(" us"));
        text = typeset.text;
    }
    table_entry cell = {.text = strdup(text), .tone = tone};
    if (cell.text && LIST_ADD(page->cells, cell)) {
        text_clean(cell.text);
        return;
    }
    free(cell.text);
    page->out_of_memory = true;
}

void table_text(document *page, const char *text) {
    table_toned(page, text, TONE_PLAIN);
}

void table_cells(document *page, const char *const *texts) {
    for (; *texts; texts++)
        table_text(page, *texts);
}

void table_link(document *page, const char *text, const char *file) {
    table_text(page, text);
    if (page->out_of_memory)
        return;
    table_entry *cell = &page->cells.items[page->cells.count - 1];
    cell->link = strdup(file);
    page->out_of_memory = !cell->link;
}

void table_begin(document *page, const char *headers) {
    char header[200];
    page->columns = 0;
    while (page->columns < MAX_COLUMNS && text_next_item(&headers, '|', header, sizeof header)) {
        page->right[page->columns++] = header[0] == '>';
        table_text(page, header + (header[0] == '>'));
    }
}

void table_column(document *page, const char *header) {
    if (page->columns == MAX_COLUMNS)
        return;
    page->right[page->columns++] = true;
    table_text(page, header);
}

void table_end(document *page) {
    size_t rows = page->cells.count / page->columns;
    if (rows > 1) {
        begin_block(page);
        page->has_table_or_figure = true;
        forms[page->format]->table(page, rows);
    }
    FOR_EACH (cell, page->cells) {
        free(cell->text);
        free(cell->link);
    }
    free(page->cells.items);
    page->cells = (table_entries){0};
}

bool document_open(document *page, const char *name, failure *error) {
    static const char *const endings[] = {[AS_MARKDOWN] = ".md", [AS_HTML] = ".html", [AS_LATEX] = ".tex"};
    for (document_format format = AS_MARKDOWN; format <= AS_LATEX; format++)
        if (text_ends_with(name, endings[format]))
            page->format = format;
    if (!draft_open(&page->file, page->folder, name, error))
        return false;
    page->to = page->file.stream;
    return true;
}

bool document_close(document *page, failure *error) {
    end_section(page);
    for (const char *const *text = forms[page->format]->closing; page->whole && *text; text++)
        put(page->to, "%s", *text);
    if (!page->out_of_memory)
        return draft_commit(&page->file, error);
    draft_discard(&page->file);
    return FAIL(error, "out of memory while writing %s", page->file.target.text);
}

bool document_write(const char *folder, const char *name, const char *title, document_body *body, const void *context,
                    failure *error) {
    document page = {.folder = folder, .whole = title != NULL};
    if (!document_open(&page, name, error))
        return false;
    if (title)
        document_block(&page, BLOCK_TITLE, "%s", title);
    body(&page, context);
    return document_close(&page, error);
}

bool document_write_both(const char *folder, const char *markdown, const char *html, const char *title,
                         document_body *body, const void *context, failure *error) {
    return document_write(folder, markdown, title, body, context, error) &&
           document_write(folder, html, title, body, context, error);
}

bool stream_store(FILE *from, const char *folder, const char *name, failure *error) {
    draft file;
    if (!folder_make(folder, error) || !draft_open(&file, folder, name, error))
        return false;
    stream_copy(from, file.stream);
    return draft_commit(&file, error);
}
