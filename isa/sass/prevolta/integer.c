// Integer arithmetic before Volta. Kepler multiplies 32 bits at once; Maxwell builds its products
// from XMAD, which multiplies halves.
#include "isa/sass/prevolta/prevolta.h"

enum { HALF_BITS = 16, LOW_HALF = 0xffff, SHIFT_MASK = 31, IMMEDIATE_BITS = 20 };

static slot emit_with(struct decoder *decoder, enum opcode code, slot value, uint32_t number) {
    return emit_binary(decoder, code, TYPE_U32, value, literal(decoder, number));
}

// Whether the instruction can skip the carry chain.
static bool is_plain(const struct decoder *decoder, struct result result) {
    struct modifier_words modifiers = decoder->statement.modifiers;
    return !result.sets_codes && take_choice(&modifiers, "X PO SAT", -1) < 0;
}

// ---- Adding

static void decode_add(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    const struct addend a = take_addend(decoder);
    struct addend b = take_addend(decoder);
    b.is_negated ^= decoder->row->code == OP_SUBTRACT;
    emit_sum(decoder, result, a, b);
}

static slot signed_value(struct decoder *decoder, struct addend addend) {
    return addend.is_negated ? emit_binary(decoder, OP_NEGATE, TYPE_S32, addend.value, SLOT_ZERO)
                             : addend.value;
}

static slot add_carrying(struct decoder *decoder, slot a, slot b, slot *carry) {
    struct op sum = {.code = OP_ADD_CARRY, .a = a, .b = b, .p = *carry};
    sum.q = *carry = builder_temporary_predicate(decoder->builder);
    return emit_value(decoder, sum);
}

// The first two addends' sum keeps its 33rd bit when .RS shifts it.
static slot shifted_sum(struct decoder *decoder, const struct addend *addends, bool is_right) {
    slot carry = SLOT_FALSE;
    slot a = signed_value(decoder, addends[0]);
    slot sum = add_carrying(decoder, a, signed_value(decoder, addends[1]), &carry);
    if (!is_right)
        return emit_with(decoder, OP_SHIFT_LEFT, sum, HALF_BITS);
    return emit_permute(decoder, sum, 0x5432,
                        emit_select(decoder, carry, literal(decoder, 1), SLOT_ZERO));
}

// Two adders in a row, each with a carry in and out.
static void add_three_carrying(struct decoder *decoder, struct result result,
                               struct addend *addends) {
    unsigned negated = 0;
    for (unsigned i = 0; i < 3; i++) {
        negated += addends[i].is_negated;
        if (addends[i].is_negated)
            addends[i].value = emit_inverted(decoder, addends[i].value);
    }
    struct modifier_words modifiers = decoder->statement.modifiers;
    const bool is_extended = take_word(&modifiers, "X");
    slot first = is_extended ? CC_CARRY : negated > 0 ? SLOT_TRUE : SLOT_FALSE;
    slot second = is_extended ? CC_SECOND_CARRY : negated > 1 ? SLOT_TRUE : SLOT_FALSE;
    slot sum = add_carrying(decoder, addends[0].value, addends[1].value, &first);
    emit_move(decoder, result.value, add_carrying(decoder, sum, addends[2].value, &second));
    finish_coded_result(decoder, result);
    take_modifier(decoder, "X");
    if (result.sets_codes) {
        emit_set(decoder, CC_CARRY, emit_logic(decoder, TABLE_A | TABLE_B, first, second, 0));
        emit_set(decoder, CC_SECOND_CARRY,
                 emit_logic(decoder, TABLE_A & TABLE_B, first, second, 0));
    }
}

static void decode_iadd3(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    struct addend addends[3];
    for (unsigned i = 0; i < COUNT_OF(addends); i++) {
        struct field *field = peek_field(decoder, 0);
        // Only here does the listing show a 20-bit immediate without its sign.
        if (field->kind == FIELD_INTEGER && field->integer >> (IMMEDIATE_BITS - 1) == 1)
            field->integer -= 1 << IMMEDIATE_BITS;
        addends[i] = take_addend(decoder);
        const int half = take_choice(&field->suffixes, "H0 H1", -1);
        if (half >= 0)
            addends[i].value = emit_extract(decoder, addends[i].value, TYPE_U16, (unsigned)half);
    }
    const int shift = take_one_of(decoder, "LS RS", -1);
    if (shift >= 0) {
        const struct addend sum = {shifted_sum(decoder, addends, shift), false};
        emit_sum(decoder, result, sum, addends[2]);
    } else if (is_plain(decoder, result)) {
        struct op sum = {.code = OP_ADD3, .d = result.value};
        sum.a = signed_value(decoder, addends[0]);
        sum.b = signed_value(decoder, addends[1]);
        sum.c = signed_value(decoder, addends[2]);
        emit(decoder, sum);
    } else {
        add_three_carrying(decoder, result, addends);
    }
}

// LEA also tells whether the address that it makes lies outside the shared window.
static void note_window(struct decoder *decoder, struct result result, slot is_outside,
                        bool is_high) {
    slot top = is_high ? result.value
                       : emit_with(decoder, OP_SHIFT_RIGHT, result.value, NARROW_WINDOW_BITS);
    slot wanted =
        literal(decoder, is_high ? 0 : NARROW_WINDOW(SHARED_WINDOW) >> NARROW_WINDOW_BITS);
    slot is_inside = emit_compare(decoder, TYPE_U32, top, COMPARE_EQUAL, wanted);
    if (is_high)
        is_inside = emit_logic(decoder, TABLE_A & TABLE_B, is_inside, CC_IN_SHARED, SLOT_FALSE);
    emit_set(decoder, is_outside, is_inside ^ SLOT_NOT);
    if (result.sets_codes)
        emit_set(decoder, CC_IN_SHARED, is_inside);
}

// ISCADD and LEA: (a << shift) + b. LEA.HI takes the high word of (c:a) << shift.
static void decode_scaled_add(struct decoder *decoder) {
    slot is_outside = maybe_result_predicate(decoder);
    const struct result result = take_coded_result(decoder);
    struct addend a = take_addend(decoder);
    const struct addend b = take_addend(decoder);
    const bool is_high = take_modifier(decoder, "HI");
    slot high = is_high && next_is(decoder, FIELD_REGISTER) ? take_source(decoder, TYPE_U32) : 0;
    const uint32_t shift = next_is(decoder, FIELD_INTEGER) ? take_integer(decoder) & SHIFT_MASK : 0;

    if (!is_high && !a.is_negated && !b.is_negated && is_plain(decoder, result)) {
        struct op sum = {.code = OP_SHIFT_ADD, .d = result.value, .a = a.value, .b = b.value};
        sum.mode = (uint8_t)shift;
        emit(decoder, sum);
    } else {
        struct op funnel = {.code = OP_FUNNEL_LEFT, .flags = FLAG_HIGH, .a = a.value, .c = high};
        funnel.b = literal(decoder, shift);
        a.value = is_high ? emit_value(decoder, funnel)
                          : emit_with(decoder, OP_SHIFT_LEFT, a.value, shift);
        emit_sum(decoder, result, a, b);
    }
    if (is_outside != SLOT_ZERO || (result.sets_codes && decoder->sm_version >= SM_MAXWELL))
        note_window(decoder, result, is_outside, is_high);
}

// ---- Multiplying

static void finish_multiply_add(struct decoder *decoder, struct result result, struct op product,
                                bool is_negated, struct addend c) {
    if (product.code == OP_MULTIPLY && !is_negated && !c.is_negated && is_plain(decoder, result)) {
        product.code = OP_MULTIPLY_ADD;
        product.d = result.value;
        product.c = c.value;
        emit(decoder, product);
        return;
    }
    emit_sum(decoder, result, (struct addend){emit_value(decoder, product), is_negated}, c);
}

// IMUL and IMAD.
static void decode_multiply(struct decoder *decoder) {
    struct op product = {.code = take_modifier(decoder, "HI") ? OP_MULTIPLY_HIGH : OP_MULTIPLY};
    product.type = take_type(decoder, TYPE_S32);
    if (take_type(decoder, TYPE_S32) != product.type && product.code == OP_MULTIPLY_HIGH)
        refuse_feature(decoder, "the high half of a signed times an unsigned number");
    const struct result result = take_coded_result(decoder);
    const struct addend a = take_addend(decoder);
    const struct addend b = take_addend(decoder);
    const bool adds = decoder->row->code == OP_MULTIPLY_ADD;
    const struct addend c = adds ? take_addend(decoder) : (struct addend){0};
    product.a = a.value;
    product.b = b.value;
    finish_multiply_add(decoder, result, product, a.is_negated != b.is_negated, c);
}

static slot take_half(struct decoder *decoder, enum type type, slot *word) {
    struct field *field = peek_field(decoder, 0);
    *word = take_bare_source(decoder, TYPE_U32);
    const bool is_high = take_choice(&field->suffixes, "H0 H1", 0);
    if (type_is_signed(type))
        return emit_extract(decoder, *word, type, is_high);
    return is_high ? emit_with(decoder, OP_SHIFT_RIGHT, *word, HALF_BITS)
                   : emit_with(decoder, OP_AND, *word, LOW_HALF);
}

// A signed product's middle terms are summed as unsigned. This takes back what a negative one adds.
static slot undo_middle_sign(struct decoder *decoder, slot sum, slot word, slot other) {
    slot is_negative = emit_compare(decoder, TYPE_S32, word, COMPARE_LESS, SLOT_ZERO);
    slot low = emit_with(decoder, OP_AND, other, LOW_HALF);
    slot counts = emit_compare(decoder, TYPE_U32, low, COMPARE_NOT_EQUAL, SLOT_ZERO);
    return emit_select(decoder,
                       emit_logic(decoder, TABLE_A & TABLE_B, is_negative, counts, SLOT_FALSE),
                       emit_with(decoder, OP_SUBTRACT, sum, 1U << HALF_BITS), sum);
}

static slot take_xmad_addend(struct decoder *decoder, slot a, slot b) {
    enum { WHOLE = -1, LOW, HIGH, PLUS_B, SIGN_FIX };
    slot c = take_source(decoder, TYPE_U32);
    switch (take_one_of(decoder, "CLO CHI CBCC CSFU", WHOLE)) {
    case LOW:
        return emit_with(decoder, OP_AND, c, LOW_HALF);
    case HIGH:
        return emit_with(decoder, OP_SHIFT_RIGHT, c, HALF_BITS);
    case PLUS_B:
        return emit_value(decoder,
                          (struct op){.code = OP_SHIFT_ADD, .mode = HALF_BITS, .a = b, .b = c});
    case SIGN_FIX:
        return undo_middle_sign(decoder, undo_middle_sign(decoder, c, a, b), b, a);
    default:
        return c;
    }
}

// .PSL shifts the product up a half; .MRG puts b's low half in the result's high half.
static void decode_xmad(struct decoder *decoder) {
    const enum type a_type = take_type(decoder, TYPE_U16);
    const enum type b_type = take_type(decoder, TYPE_U16);
    const struct result result = take_coded_result(decoder);
    slot a = SLOT_ZERO;
    slot b = SLOT_ZERO;
    struct op product = {.code = OP_MULTIPLY};
    product.a = take_half(decoder, a_type, &a);
    product.b = take_half(decoder, b_type, &b);
    if (take_modifier(decoder, "PSL"))
        product.b = emit_with(decoder, OP_SHIFT_LEFT, product.b, HALF_BITS);
    const struct addend c = {take_xmad_addend(decoder, a, b), false};
    if (!take_modifier(decoder, "MRG")) {
        finish_multiply_add(decoder, result, product, false, c);
        return;
    }
    const struct result sum = {builder_temporary(decoder->builder, 1), result.sets_codes};
    finish_multiply_add(decoder, sum, product, false, c);
    struct op merge = {.code = OP_PERMUTE, .d = result.value, .a = sum.value, .c = b};
    merge.b = literal(decoder, JOIN_HALVES);
    emit(decoder, merge);
}

// ---- Bits

static void finish_logic(struct decoder *decoder, struct result result, slot flag,
                         struct op logic) {
    static const uint8_t tests[] = {0, COMPARE_ORDERED, COMPARE_EQUAL, COMPARE_NOT_EQUAL};
    const uint8_t test = tests[take_one_of(decoder, "F T Z NZ", 0)];
    logic.d = result.value;
    emit(decoder, logic);
    if (flag != SLOT_ZERO)
        emit(decoder, (struct op){.code = OP_COMPARE, .mode = test, .q = flag, .a = result.value});
    finish_coded_result(decoder, result);
}

static void decode_lop(struct decoder *decoder) {
    static const uint8_t codes[] = {OP_AND, OP_OR, OP_XOR, OP_MOVE};
    struct op logic = {.code = codes[require_one_of(decoder, "AND OR XOR PASS_B")]};
    slot flag = maybe_result_predicate(decoder);
    const struct result result = take_coded_result(decoder);
    logic.a = take_source(decoder, TYPE_U32);
    *(logic.code == OP_MOVE ? &logic.a : &logic.b) = take_source(decoder, TYPE_U32);
    finish_logic(decoder, result, flag, logic);
}

static void decode_lop3(struct decoder *decoder) {
    struct op logic = {.code = OP_LOGIC};
    slot flag = maybe_result_predicate(decoder);
    const struct result result = take_coded_result(decoder);
    logic.a = take_source(decoder, TYPE_U32);
    logic.b = take_source(decoder, TYPE_U32);
    logic.c = take_source(decoder, TYPE_U32);
    logic.mode = (uint8_t)take_integer(decoder);
    finish_logic(decoder, result, flag, logic);
}

// SHL, SHR and BFE. BFE's second operand holds a position and, a byte up, a length.
static void decode_shift(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    struct op shift = {.code = decoder->row->code, .d = result.value};
    shift.type = take_type(decoder, decoder->row->type);
    shift.a = take_source(decoder, TYPE_U32);
    shift.b = take_source(decoder, TYPE_U32);
    if (take_modifier(decoder, "BREV"))
        shift.a = emit_binary(decoder, OP_REVERSE_BITS, TYPE_U32, shift.a, SLOT_ZERO);
    if (take_modifier(decoder, "W"))
        shift.b = emit_with(decoder, OP_AND, shift.b, SHIFT_MASK);
    if (shift.code == OP_EXTRACT)
        shift.c = emit_with(decoder, OP_SHIFT_RIGHT, shift.b, 8);
    emit(decoder, shift);
    finish_coded_result(decoder, result);
}

static void decode_bfi(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    struct op insert = {.code = OP_INSERT, .d = result.value};
    insert.a = take_source(decoder, TYPE_U32);
    insert.b = take_source(decoder, TYPE_U32);
    insert.c = take_source(decoder, TYPE_U32);
    emit(decoder, insert);
    finish_coded_result(decoder, result);
}

// The word into which the bits move: the high one for a left shift.
static void decode_shf(struct decoder *decoder) {
    const bool is_right = require_one_of(decoder, "L R");
    struct op funnel = {.code = is_right ? OP_FUNNEL_RIGHT : OP_FUNNEL_LEFT};
    funnel.type = take_type(decoder, TYPE_U32);
    funnel.flags = take_modifier(decoder, "HI") || !is_right ? FLAG_HIGH : 0;
    funnel.flags |= take_modifier(decoder, "W") ? FLAG_WRAP : 0;
    funnel.d = take_result(decoder);
    funnel.a = take_source(decoder, TYPE_U32);
    funnel.b = take_source(decoder, TYPE_U32);
    funnel.c = take_source(decoder, TYPE_U32);
    emit(decoder, funnel);
}

static void decode_move(struct decoder *decoder) {
    decode_as(decoder, "MOV");
}

// ptxas tests a value's sign with I2I RZ.CC.
static void decode_i2i(struct decoder *decoder) {
    const struct result result = take_coded_result(decoder);
    struct op convert = {.code = OP_CONVERT, .d = result.value};
    convert.type = take_type(decoder, TYPE_S32);
    convert.from = take_type(decoder, TYPE_S32);
    convert.flags = take_float_flags(decoder);
    convert.a = take_element(decoder, convert.from);
    emit(decoder, convert);
    finish_coded_result(decoder, result);
}

// Kepler's has a mask as a second source.
static void decode_popc(struct decoder *decoder) {
    struct op count = {.code = OP_COUNT_BITS, .d = take_result(decoder)};
    count.a = take_source(decoder, TYPE_U32);
    if (!next_is(decoder, FIELD_NONE))
        count.a = emit_binary(decoder, OP_AND, TYPE_U32, count.a, take_source(decoder, TYPE_U32));
    emit(decoder, count);
}

const struct mnemonic prevolta_integer[] = {
    {"IADD", decode_add, WORK_INTEGER, OP_ADD, 0, NULL},
    {"IADD32I", decode_add, WORK_INTEGER, OP_ADD, 0, NULL},
    {"ISUB", decode_add, WORK_INTEGER, OP_SUBTRACT, 0, NULL},
    {"IADD3", decode_iadd3, WORK_INTEGER, 0, 0, NULL},
    {"ISCADD", decode_scaled_add, WORK_SHIFT, 0, 0, NULL},
    {"ISCADD32I", decode_scaled_add, WORK_SHIFT, 0, 0, NULL},
    {"LEA", decode_scaled_add, WORK_SHIFT, 0, 0, "LO"},
    {"IMUL", decode_multiply, WORK_MULTIPLY, OP_MULTIPLY, 0, NULL},
    {"IMUL32I", decode_multiply, WORK_MULTIPLY, OP_MULTIPLY, 0, NULL},
    {"IMAD", decode_multiply, WORK_MULTIPLY, OP_MULTIPLY_ADD, 0, NULL},
    {"IMAD32I", decode_multiply, WORK_MULTIPLY, OP_MULTIPLY_ADD, 0, NULL},
    {"XMAD", decode_xmad, WORK_INTEGER, 0, 0, NULL},
    {"LOP", decode_lop, WORK_INTEGER, 0, 0, NULL},
    {"LOP32I", decode_lop, WORK_INTEGER, 0, 0, NULL},
    {"LOP3", decode_lop3, WORK_INTEGER, 0, 0, "LUT"},
    {"SHL", decode_shift, WORK_SHIFT, OP_SHIFT_LEFT, TYPE_U32, NULL},
    {"SHR", decode_shift, WORK_SHIFT, OP_SHIFT_RIGHT, TYPE_S32, NULL},
    {"BFE", decode_shift, WORK_SHIFT, OP_EXTRACT, TYPE_S32, NULL},
    {"SHF", decode_shf, WORK_SHIFT, 0, 0, NULL},
    {"MOV32I", decode_move, WORK_INTEGER, 0, 0, NULL},
    {"I2I", decode_i2i, WORK_CONVERT, 0, 0, NULL},
    {"BFI", decode_bfi, WORK_SHIFT, 0, 0, NULL},
    {"POPC", decode_popc, WORK_SFU, 0, 0, NULL},
    {0},
};
