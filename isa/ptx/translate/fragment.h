// What mma and wmma share. A fragment is one lane's words of a matrix, which a warp holds in tiles.
#ifndef WARPTIME_ISA_PTX_TRANSLATE_FRAGMENT_H
#define WARPTIME_ISA_PTX_TRANSLATE_FRAGMENT_H

#include "isa/ptx/translate/translate.h"

enum { TILE_ROWS = 8, LANES_A_ROW = 4, MOST_FRAGMENT_WORDS = 16, TILE_ROW_BYTES = 16 };

struct fragment {
    ref word[MOST_FRAGMENT_WORDS];
    unsigned count;
};

struct fragment read_fragment(struct translator *t, size_t index, const struct data_type *element);
// A list longer than the fragment repeats it, as half-precision operands do.
void write_fragment(struct translator *t, const struct data_type *element,
                    const struct fragment *fragment);
struct word_refs fragment_part(struct translator *t, const struct fragment *fragment,
                               unsigned first, unsigned count);
void fragment_append(struct fragment *fragment, struct word_refs words);

void take_sync_aligned(struct translator *t);
bool take_column_layout(struct translator *t); // false for .row
void check_product(struct translator *t, const struct op *op);

#endif
