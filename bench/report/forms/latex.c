/* LaTeX with booktabs, for pdflatex with no fonts but its own. */
#include <ctype.h>
#include <math.h>

#include "report/forms/form.h"

/* In points: the text of report.tex, of an `article`, and of one of its two columns. */
static const double whole_width = 512, article_width = 345, column_width = 229;
static const double column_gap = 4, longest_word = 60, bold_widening = 1.15;
/* Beyond this many rows a table may break across pages, after every few. */
enum { SHORT_TABLE = 16, ROWS_TOGETHER = 4 };

/* A little more than a character's width in the tables' type, which is Computer Modern at 7 points. */
static double width_of(unsigned char letter) {
    static const struct {
        const char *letters;
        double width;
    } classes[] = {
        {"il.,:;'![]` ", 2.7}, {"fjt()-r", 3.2}, {"MW", 8.1}, {"mw%@#&=+<>", 6.7}, {"aegosczx/0123456789", 4}};
    if (letter >= 0xC4)
        return 36; /* it starts a character that becomes [U+4E2D] */
    if (letter >= 0x80)
        return letter >= 0xC0 ? 8 : 0;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (strchr(classes[i].letters, letter))
            return classes[i].width;
    return isupper(letter) ? 6.7 : 4.5;
}

/* Writes one character beyond ASCII, and returns its length. pdflatex stops at most of them, so only accented Latin
 * letters and the sign for micro stand as themselves. */
static size_t put_wide(FILE *to, const unsigned char *at) {
    size_t length = 2U + (at[0] >= 0xE0) + (at[0] >= 0xF0);
    unsigned code = at[0] & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (at[i] & 0x3FU);
    if (code == 0xB5)
        put(to, "$\\mu$");
    else if (code >= 0xC0 && code <= 0xFF && !strchr("\xD0\xD7\xDE\xF0\xF7\xFE", (int)code))
        put(to, "%.2s", (const char *)at);
    else
        put(to, "{[}U+%04X{]}", code);
    return length;
}

/* Braces keep [ and * from the command before them, and - ` ' from their ligatures. */
static const char *const commands[128] = {
    ['\\'] = "\\textbackslash{}",
    ['$'] = "{\\char36}",
    ['^'] = "\\textasciicircum{}",
    ['~'] = "\\textasciitilde{}",
    ['<'] = "\\textless{}",
    ['>'] = "\\textgreater{}",
    ['|'] = "\\textbar{}",
    ['"'] = "\\texttt{\"}",
    ['{'] = "\\{",
    ['}'] = "\\}",
    ['&'] = "\\&",
    ['#'] = "\\#",
    ['%'] = "\\%",
    ['_'] = "\\_",
    ['['] = "{[}",
    [']'] = "{]}",
    ['*'] = "{*}",
    ['`'] = "{}`",
    ['\''] = "'{}",
    ['-'] = "-{}",
};

/* A word may break where it has become `widest`. The penalty makes TeX try a space or a hyphen first. */
static void put_escaped(FILE *to, const char *text, double widest) {
    double word = 0;
    for (const char *at = text; *at;) {
        word = *at == ' ' ? 0 : word + width_of((unsigned char)*at);
        if (word > widest) {
            put(to, "\\penalty200{}");
            word = width_of((unsigned char)*at);
        }
        if ((unsigned char)*at >= 0x80) {
            at += put_wide(to, (const unsigned char *)at);
            continue;
        }
        bool is_power_of_two = at > text && strncmp(at - 1, "2^", 2) == 0 && strspn(at + 1, "0123456789") == 2;
        if (is_power_of_two) {
            put(to, "\\textsuperscript{%.2s}", at + 1);
            at += 2;
        } else if (!commands[(size_t)*at] || (*at == '-' && at[1] != '-')) {
            (void)putc_unlocked(*at, to);
        } else {
            (void)fputs(commands[(size_t)*at], to);
        }
        at++;
    }
}

static const char preamble[] =
    "% Run pdflatex twice, which aligns the long tables.\n\\documentclass{article}\n"
    "\\usepackage[a4paper,margin=15mm,includefoot]{geometry}\n\\usepackage{booktabs,graphicx,longtable}\n"
    "\\setlength{\\parindent}{0pt}\n\\setlength{\\parskip}{1ex}\n\\raggedright\\raggedbottom\n\\begin{document}\n"
    "{\\LARGE ";

static void put_block(document *page, block_kind block, const char *text) {
    static const char *const around[BLOCK_KINDS][2] = {
        [BLOCK_TITLE] = {preamble, "\\par}"},
        [BLOCK_SECTION] = {"\\section*{\\raggedright ", "}"},
        [BLOCK_SUBSECTION] = {"\\subsection*{\\raggedright ", "}"},
        [BLOCK_PARAGRAPH] = {"", ""},
        [BLOCK_ITEM] = {"\\item ", ""},
        [BLOCK_COMMAND] = {"{\\footnotesize\\ttfamily ", "\\par}"},
        [BLOCK_NOTE] = {"{\\scriptsize\\parskip=0pt\\raggedright\\noindent ", "\\par}"},
        [BLOCK_VERDICT] = {"{\\bfseries ", "\\par}"},
        [BLOCK_ALARM] = {"{\\bfseries ", "\\par}"}};
    if (page->caption && block == BLOCK_PARAGRAPH)
        block = BLOCK_NOTE;
    put(page->to, "%s", around[block][0]);
    put_escaped(page->to, text, 2 * longest_word);
    put(page->to, "%s\n", around[block][1]);
}

/* Setting the type lets \caption stand outside a float too. A paper replaces the caption by defining \gpusweepcaption.
 */
static void put_caption(document *page, const char *type) {
    if (!page->caption || page->captioned)
        return;
    put(page->to,
        "{\\small\\raggedright\\expandafter\\def\\csname @captype\\endcsname{%s}%%\n"
        "\\ifdefined\\gpusweepcaption\\caption{\\gpusweepcaption}"
        "\\global\\let\\gpusweepcaption\\gpusweepunset\\else\n\\caption{",
        type);
    put_escaped(page->to, page->caption, 1.5 * longest_word);
    put(page->to, "}\\fi\\label{%.3s:%s}\\par}\\nopagebreak\\smallskip\\nopagebreak\n", type, page->label);
    page->captioned = true;
}

/* LaTeX reads no SVG. The whole report shows a picture wherever its PDF lies beside it. A figure for a paper needs its
 * PDF, so that LaTeX says when it is missing. */
static void put_figure(document *page, const char *file, const char *caption, bool small) {
    (void)caption;
    const int stem = (int)(strlen(file) - strlen(".svg"));
    if (page->whole)
        put(page->to, "\\IfFileExists{%.*s.pdf}", stem, file);
    put(page->to,
        "{\\noindent\\includegraphics[width=%s\\linewidth,height=0.8\\textheight,keepaspectratio]{%.*s.pdf}\\par}{}\n",
        small && page->whole ? "0.45" : "", stem, file);
    put_caption(page, "figure");
}

typedef struct {
    double line, gap; /* the text's width, and that between columns */
    bool grouped;     /* the first column's cells stand in lines of their own, above their rows */
    double widths[MAX_COLUMNS];
    bool wraps[MAX_COLUMNS];
    char columns[24 * MAX_COLUMNS]; /* as tabular takes them */
} table_layout;

static double capped_total(const document *page, const double *least, const double *most, double cap, double *widths) {
    double total = column_gap * (double)(page->columns - 1);
    for (size_t column = 0; column < page->columns; column++) {
        widths[column] = fmax(least[column], fmin(most[column], cap));
        total += widths[column];
    }
    return total;
}

/* The widest columns wrap, as far as the table needs to fit. Words and figures break only if that is not enough. */
static table_layout lay_out(const document *page, size_t rows, bool grouped) {
    table_layout layout = {.grouped = grouped, .line = page->whole ? whole_width : article_width};
    if (page->narrow)
        layout.line = column_width;
    double whole[MAX_COLUMNS] = {0}, word[MAX_COLUMNS] = {0}, none[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < rows * page->columns; i++) {
        size_t column = i % page->columns;
        double width = 0, run = 0;
        if (grouped && !column)
            continue;
        for (const unsigned char *at = (const unsigned char *)page->cells.items[i].text; *at; at++) {
            width += width_of(*at);
            run = *at == ' ' ? 0 : run + width_of(*at);
            word[column] = fmax(word[column], fmin(run, 1.25 * longest_word));
        }
        if (page->cells.items[i].tone == TONE_BEST)
            width *= bold_widening;
        whole[column] = fmax(whole[column], width);
        if (page->right[column] && i >= page->columns && width < longest_word)
            word[column] = fmax(word[column], width);
    }
    bool breaks_words = capped_total(page, word, none, 0, layout.widths) > layout.line;
    const double *least = breaks_words ? none : word;
    const double *most = breaks_words ? word : whole;
    for (int cap = (int)layout.line; cap > 0; cap--)
        if (capped_total(page, least, most, cap, layout.widths) <= layout.line)
            break;
    if (!grouped && layout.widths[0] < whole[0] && (page->narrow || rows > SHORT_TABLE))
        return lay_out(page, rows, true);
    double spare = layout.line - capped_total(page, layout.widths, none, 0, layout.widths);
    layout.gap = floor(fmin(3 * column_gap, column_gap + spare / (double)page->columns));
    for (size_t column = 0; column < page->columns; column++) {
        layout.wraps[column] = rows > SHORT_TABLE || layout.widths[column] < whole[column];
        if (layout.wraps[column])
            APPEND(layout.columns, "p{%.4f\\linewidth}", floor(1e4 * layout.widths[column] / layout.line) / 1e4);
        else
            APPEND(layout.columns, "%c", page->right[column] ? 'r' : 'l');
    }
    return layout;
}

static void put_row(const document *page, const table_layout *layout, size_t row) {
    const char *group = cell_at(page, row, 0)->text;
    if (layout->grouped && (row <= 1 || !text_equal(group, cell_at(page, row - 1, 0)->text))) {
        double width = column_gap * (double)(page->columns - 1);
        for (size_t column = 0; column < page->columns; column++)
            width += layout->widths[column];
        put(page->to, "\\multicolumn{%zu}{@{}p{%.3f\\linewidth}@{}}{\\rule{0pt}{9pt}\\raggedright ", page->columns,
            floor(1e3 * width / layout->line) / 1e3);
        put_escaped(page->to, group, 2 * longest_word);
        put(page->to, "} \\tabularnewline\n");
    }
    for (size_t column = layout->grouped; column < page->columns; column++) {
        if (column)
            put(page->to, " & ");
        if (layout->wraps[column])
            put(page->to, "\\ragged%s ", page->right[column] ? "left" : "right");
        const table_entry *cell = cell_at(page, row, column);
        put(page->to, "%s", cell->tone == TONE_BEST ? "\\textbf{" : "");
        put_escaped(page->to, cell->text, layout->widths[column] + 0.01);
        put(page->to, "%s", cell->tone == TONE_BEST ? "}" : "");
    }
}

/* A long table is a longtable, with its header on every page, where that package is loaded and can work. Elsewhere it
 * is a stack of short tabulars of the same widths. */
static const char long_opening[] =
    "\\def\\gsbegin{\\noindent\\begin{tabular}{@{}%s@{}}}\\def\\gshead{}\\def\\gsend{\\end{tabular}}\n"
    "\\def\\gsbreak{\\tabularnewline\\gsend\\par\\nointerlineskip\\gsbegin}\n"
    "\\ifnum0\\ifdefined\\longtable1\\fi\\ifinner0\\fi\\csname if@twocolumn\\endcsname0\\fi=1\n\\LTleft=0pt "
    "\\LTpre=0pt \\LTpost=0pt \\def\\gsbegin{\\addtocounter{table}{-1}\\begin{longtable}{@{}%s@{}}"
    "}\\def\\gshead{\\endhead}\\def\\gsend{\\end{longtable}}\\def\\gsbreak{\\tabularnewline}\n\\fi\n\\gsbegin\n";

/* A part for a paper needs booktabs alone, and may stand in a float or in the text. */
static void put_table(document *page, size_t rows) {
    table_layout layout = lay_out(page, rows, false);
    bool is_long = rows > SHORT_TABLE;
    /* A box keeps a short table with its caption. A long one starts a new page where little is left of this one. */
    bool boxed = page->caption && !is_long;
    if (boxed)
        put(page->to, "\\noindent\\begin{minipage}{\\linewidth}\n");
    else if (page->caption)
        put(page->to,
            "\\par\\ifinner\\else\\penalty0 \\ifdim\\dimexpr\\pagegoal-\\pagetotal<130pt \\newpage\\fi\\fi\n");
    put_caption(page, "table");
    put(page->to, "{\\fontsize{7}{8.5}\\selectfont\\tabcolsep=%gpt \\parskip=0pt\n", layout.gap / 2);
    if (is_long)
        put(page->to, long_opening, layout.columns, layout.columns);
    else
        put(page->to, "\\noindent\\begin{tabular}{@{}%s@{}}", layout.columns);
    put(page->to, "\\toprule\n");
    for (size_t row = 0; row < rows; row++) {
        put_row(page, &layout, row);
        bool may_break = is_long && row && row % ROWS_TOGETHER == 0 && row + 1 < rows;
        put(page->to, " %s\n", may_break ? "\\gsbreak" : "\\tabularnewline");
        if (row == 0)
            put(page->to, "\\midrule%s\n", is_long ? "\\gshead" : "");
    }
    put(page->to, "\\bottomrule\n%s\\par}%s\\vspace{3pt}\n", is_long ? "\\gsend" : "\\end{tabular}",
        boxed ? "\\end{minipage}\\par" : "");
}

const document_form latex_form = {.list_opening = "\\begin{itemize}\n",
                                  .list_closing = "\\end{itemize}\n",
                                  .closing = {"\\end{document}\n"},
                                  .block = put_block,
                                  .figure = put_figure,
                                  .table = put_table};
