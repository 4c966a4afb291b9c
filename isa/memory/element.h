// The types of scalars and buffer elements, and their conversions to and from bits.
#ifndef WARPTIME_ISA_MEMORY_ELEMENT_H
#define WARPTIME_ISA_MEMORY_ELEMENT_H

#include "isa/base/text.h"

struct element_type {
    const char *name;
    const char *numpy_code; // as in a .npy header, without the byte order
    unsigned size_bytes;
    unsigned fraction_bits; // 0 for integers
    bool is_signed;
};

const struct element_type *element_type_named(struct text name, wt_error *error);

static inline uint64_t element_mask(const struct element_type *type) {
    return UINT64_MAX >> (64 - 8 * type->size_bytes);
}

// Floats round to nearest; integers are floored, then wrap. `value` must be in [-2^63, 2^64] for
// integers.
uint64_t element_bits(const struct element_type *type, double value);

#endif
