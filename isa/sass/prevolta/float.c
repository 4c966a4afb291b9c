// Floating point before Volta: mostly the later instructions under other spellings.
#include "isa/sass/prevolta/prevolta.h"
#include "isa/sass/volta/tables.h"

static void decode_arithmetic(struct decoder *decoder) {
    decode_as(decoder, "FADD");
}

// .MRG_H0 and .MRG_H1 write one half and keep the other.
static void decode_half_arithmetic(struct decoder *decoder) {
    static const uint32_t selectors[] = {0x7610, 0x3254};
    const int half = take_one_of(decoder, "MRG_H0 MRG_H1", -1);
    slot result = REGISTER(peek_field(decoder, 0)->number);
    slot before = half < 0 ? SLOT_ZERO : emit_binary(decoder, OP_MOVE, TYPE_U32, result, SLOT_ZERO);
    decode_as(decoder, "HADD2");
    if (half >= 0)
        emit_move(decoder, result, emit_permute(decoder, result, selectors[half], before));
}

static void decode_dmnmx(struct decoder *decoder) {
    volta_decode_extreme(decoder, TYPE_F64);
}

// Between equal types F2F may round to a whole number.
static void decode_f2f(struct decoder *decoder) {
    struct modifier_words modifiers = decoder->statement.modifiers;
    if (take_choice(&modifiers, "ROUND TRUNC FLOOR CEIL", -1) < 0) {
        decode_as(decoder, "F2F");
        return;
    }
    take_type(decoder, TYPE_F32);
    decode_as(decoder, "FRND");
}

// Range reduction, which comes before MUFU. Sines take whole turns; EX2 takes its argument as it
// is.
static void decode_rro(struct decoder *decoder) {
    const bool is_angle = require_one_of(decoder, "EX2 SINCOS");
    struct op reduce = {.code = is_angle ? OP_MULTIPLY : OP_MOVE, .type = TYPE_F32};
    reduce.d = take_result(decoder);
    reduce.a = take_source(decoder, TYPE_F32);
    reduce.b = is_angle ? literal(decoder, TURNS_A_RADIAN_F32) : SLOT_ZERO;
    emit(decoder, reduce);
}

static void decode_fchk(struct decoder *decoder) {
    decode_as(decoder, "FCHK");
}

const struct mnemonic prevolta_float[] = {
    {"FFMA32I", decode_arithmetic, WORK_FP32, OP_MULTIPLY_ADD, TYPE_F32, NULL},
    {"FADD32I", decode_arithmetic, WORK_FP32, OP_ADD, TYPE_F32, NULL},
    {"FMUL32I", decode_arithmetic, WORK_FP32, OP_MULTIPLY, TYPE_F32, NULL},
    {"DMNMX", decode_dmnmx, WORK_FP64, 0, 0, NULL},
    {"HFMA2", decode_half_arithmetic, WORK_FP16, OP_MULTIPLY_ADD, 0, NULL},
    {"HFMA2_32I", decode_half_arithmetic, WORK_FP16, OP_MULTIPLY_ADD, 0, NULL},
    {"HADD2", decode_half_arithmetic, WORK_FP16, OP_ADD, 0, NULL},
    {"HADD2_32I", decode_half_arithmetic, WORK_FP16, OP_ADD, 0, NULL},
    {"HMUL2", decode_half_arithmetic, WORK_FP16, OP_MULTIPLY, 0, NULL},
    {"HMUL2_32I", decode_half_arithmetic, WORK_FP16, OP_MULTIPLY, 0, NULL},
    {"F2F", decode_f2f, WORK_CONVERT, 0, TYPE_F32, NULL},
    {"RRO", decode_rro, WORK_SHIFT, 0, 0, NULL},
    {"FCHK", decode_fchk, WORK_SFU, 0, 0, "DIVIDE"},
    {0},
};
