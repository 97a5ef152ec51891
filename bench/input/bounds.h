/* What `--input` refuses to go past. docs/input.md states them. */
#pragma once

enum {
    INPUT_MAX_LINE_BYTES = 64 << 20,
    INPUT_MAX_COLUMNS = 1 << 20, /* of text, and of --column */
    INPUT_MAX_EXPANSION = 100,   /* of gzipped text that expands past INPUT_FREE_EXPANSION_BYTES */
};
#define INPUT_FREE_EXPANSION_BYTES 0x1p31
#define INPUT_MAX_BYTES 0x1p40
