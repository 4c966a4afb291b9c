// The matrix products that one warp gives the tensor cores.
#include "isa/sass/volta/tables.h"

static struct op take_shape(struct decoder *decoder) {
    if (take_modifier(decoder, "SP"))
        refuse_feature(decoder, "sparse matrix products");
    if (take_modifier(decoder, "SF"))
        refuse_feature(decoder, "block-scaled matrix products");
    int shape = take_one_of(decoder, "8x8x4 8x8x16 8x8x32 16x8x4 16x8x8 16x8x16", -1);
    if (shape < 0)
        shape = require_one_of(decoder, "884 8816 8832 1684 1688 16816 16832 16864");
    return (struct op){.code = OP_MATRIX, .mode = (uint8_t)shape};
}

static slot take_factor(struct decoder *decoder, struct op *product, const char *usual_layout,
                        const char *other_layout, uint16_t other_flag) {
    struct modifier_words *suffixes = &peek_field(decoder, 0)->suffixes;
    if (!take_word(suffixes, usual_layout) && take_word(suffixes, other_layout))
        product->flags |= other_flag;
    return take_bare_source(decoder, TYPE_U32);
}

// Only a fragment of doubles can be negated.
static slot apply_negation(struct decoder *decoder, struct field *field, slot fragment,
                           unsigned words) {
    if (!take_sign(&field->is_negated) || fragment == SLOT_ZERO)
        return fragment;
    slot negated = builder_temporary(decoder->builder, words);
    for (unsigned word = 0; word < words; word += 2)
        emit(decoder,
             (struct op){
                 .code = OP_NEGATE, .type = TYPE_F64, .d = negated + word, .a = fragment + word});
    return negated;
}

static void finish_product(struct decoder *decoder, struct op product) {
    product.d = take_result(decoder);
    product.a = take_factor(decoder, &product, "ROW", "COL", FLAG_A_BY_COLUMN);
    product.b = take_factor(decoder, &product, "COL", "ROW", FLAG_B_BY_ROW);
    product.c = take_bare_source(decoder, TYPE_U32);
    if (product.type == TYPE_F64 && op_is_well_formed(&product)) {
        struct op_widths widths = op_widths(&product);
        product.a = apply_negation(decoder, &decoder->statement.fields[1], product.a, widths.a);
        product.b = apply_negation(decoder, &decoder->statement.fields[2], product.b, widths.b);
    }
    emit(decoder, product);
    decoder->instruction->tensor_fmas = matrix_tensor_fmas(&product);
}

static void decode_half_product(struct decoder *decoder) {
    struct op product = take_shape(decoder);
    product.type = product.from_c = take_type(decoder, TYPE_F32);
    product.from = TYPE_F16;
    if (product.mode == SHAPE_8X8X4) {
        product.from_c = take_type(decoder, product.type);
        product.immediate = (uint32_t)require_one_of(decoder, "STEP0 STEP1 STEP2 STEP3");
    } else {
        product.from = take_type(decoder, TYPE_F16);
    }
    product.from_b = product.from;
    finish_product(decoder, product);
}

static void decode_integer_product(struct decoder *decoder) {
    struct op product = take_shape(decoder);
    product.type = product.from_c = TYPE_S32;
    product.from = take_type(decoder, TYPE_S8);
    product.from_b = take_type(decoder, TYPE_S8);
    product.flags = take_modifier(decoder, "SAT") ? FLAG_SATURATE : 0;
    finish_product(decoder, product);
}

static void decode_eight_bit_float_product(struct decoder *decoder) {
    struct op product = take_shape(decoder);
    product.type = product.from_c = take_type(decoder, TYPE_F32);
    product.from = take_type(decoder, TYPE_E4M3);
    product.from_b = take_type(decoder, TYPE_E4M3);
    finish_product(decoder, product);
}

static void decode_double_product(struct decoder *decoder) {
    struct op product = take_shape(decoder);
    product.type = product.from = product.from_b = product.from_c = TYPE_F64;
    product.rounding = take_rounding(decoder);
    finish_product(decoder, product);
}

const struct mnemonic volta_tensor[] = {
    {"HMMA", decode_half_product, .work = WORK_TENSOR},
    {"IMMA", decode_integer_product, .work = WORK_TENSOR},
    {"QMMA", decode_eight_bit_float_product, .work = WORK_TENSOR},
    {"DMMA", decode_double_product, .work = WORK_TENSOR},
    {0},
};
