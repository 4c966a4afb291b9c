#include "isa/memory/element.h"

#include "isa/memory/element_codec.h"

static const struct element_type ELEMENT_TYPES[] = {
    {"i8", "i1", 1, 0, true},   {"u8", "u1", 1, 0, false},  {"i16", "i2", 2, 0, true},
    {"u16", "u2", 2, 0, false}, {"i32", "i4", 4, 0, true},  {"u32", "u4", 4, 0, false},
    {"i64", "i8", 8, 0, true},  {"u64", "u8", 8, 0, false}, {"f16", "f2", 2, 10, true},
    {"bf16", "V2", 2, 7, true}, {"f32", "f4", 4, 23, true}, {"f64", "f8", 8, 52, true},
};

const struct element_type *element_type_named(struct text name, wt_error *error) {
    for (size_t i = 0; i < COUNT_OF(ELEMENT_TYPES); i++)
        if (text_is_ignoring_case(name, ELEMENT_TYPES[i].name))
            return &ELEMENT_TYPES[i];
    error_set(error, WT_BAD_INPUT,
              "'%.*s' is not a type; the types are i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64",
              TEXT_ARGS(text_first(name, 40)));
    return NULL;
}

uint64_t element_bits(const struct element_type *type, double value) {
    return bits_of_element(*type, value);
}
