// Integer sums, minima and maxima of whole words, or of the halves or bytes in them side by side.
#include "isa/sass/volta/tables.h"

enum { MAX_ELEMENTS = 4 };

struct elements {
    uint8_t type;
    unsigned count;
    slot values[MAX_ELEMENTS];
};

static slot emit_resize(struct decoder *decoder, enum type type, enum type from, slot value) {
    struct op resize = {.code = OP_CONVERT, .type = (uint8_t)type, .from = (uint8_t)from};
    resize.flags = type_bits(type) < type_bits(from) ? FLAG_SATURATE : 0;
    resize.a = value;
    return emit_value(decoder, resize);
}

// `is_exact` widens the elements to 64 bits, where no sum of them wraps.
static void take_elements(struct decoder *decoder, struct elements *elements, bool is_exact) {
    bool is_negated = take_sign(&peek_field(decoder, 0)->is_negated);
    slot word = take_source(decoder, TYPE_U32);
    for (unsigned i = 0; i < elements->count; i++) {
        slot value = elements->count == 1 ? word : emit_extract(decoder, word, elements->type, i);
        if (is_exact)
            value = emit_resize(decoder, TYPE_S64, elements->type, value);
        if (is_negated)
            value =
                emit_binary(decoder, OP_NEGATE, is_exact ? TYPE_S64 : TYPE_S32, value, SLOT_ZERO);
        elements->values[i] = value;
    }
}

static void fold_next_source(struct decoder *decoder, struct elements *sofar, enum opcode code) {
    struct elements next = *sofar;
    take_elements(decoder, &next, false);
    enum type word_type = type_is_signed(sofar->type) ? TYPE_S32 : TYPE_U32;
    for (unsigned i = 0; i < sofar->count; i++) {
        slot value = emit_binary(decoder, code, word_type, sofar->values[i], next.values[i]);
        bool wraps = code == OP_ADD && sofar->count > 1;
        sofar->values[i] = wraps ? emit_extract(decoder, value, sofar->type, 0) : value;
    }
}

static void add_next_source_clamped(struct decoder *decoder, struct elements *sofar) {
    struct elements next = *sofar;
    take_elements(decoder, &next, true);
    for (unsigned i = 0; i < sofar->count; i++) {
        slot sum = emit_binary(decoder, OP_ADD, TYPE_S64, sofar->values[i], next.values[i]);
        sofar->values[i] = emit_resize(decoder, sofar->type, TYPE_S64, sum);
    }
}

static struct elements take_first_elements(struct decoder *decoder, bool is_exact) {
    static const uint8_t types[] = {TYPE_S16, TYPE_U16, TYPE_U16, TYPE_S8, TYPE_U8};
    int packing = take_one_of(decoder, "S16x2 U16x2 16x2 S8x4 U8x4", -1);
    struct elements elements = {.count = 1};
    if (packing < 0) {
        elements.type = take_one_of(decoder, "S32 U32", 0) ? TYPE_U32 : TYPE_S32;
    } else {
        elements.type = types[packing];
        elements.count = 32 / type_bits(elements.type);
    }
    take_elements(decoder, &elements, is_exact);
    return elements;
}

static slot joined(struct decoder *decoder, struct elements elements) {
    const slot *values = elements.values;
    bool clamps = take_modifier(decoder, "RELU");
    for (unsigned i = 0; clamps && i < elements.count; i++)
        elements.values[i] = emit_binary(decoder, OP_MAXIMUM, TYPE_S32, values[i], SLOT_ZERO);
    if (elements.count == MAX_ELEMENTS) {
        elements.values[0] = emit_permute(decoder, values[0], 0x40, values[1]);
        elements.values[1] = emit_permute(decoder, values[2], 0x40, values[3]);
    }
    return elements.count == 1 ? values[0]
                               : emit_permute(decoder, values[0], JOIN_HALVES, values[1]);
}

static void decode_add(struct decoder *decoder) {
    if (decoder->statement.modifiers.count == 0) {
        struct op add = {.code = OP_ADD, .d = take_result(decoder)};
        add.a = take_source(decoder, TYPE_U32);
        add.b = take_source(decoder, TYPE_U32);
        emit(decoder, add);
        return;
    }
    slot result = take_result(decoder);
    bool clamps = take_modifier(decoder, "ISAT");
    struct elements sum = take_first_elements(decoder, clamps);
    if (clamps)
        add_next_source_clamped(decoder, &sum);
    else
        fold_next_source(decoder, &sum, OP_ADD);
    emit_move(decoder, result, joined(decoder, sum));
}

uint8_t volta_extreme_chosen(struct decoder *decoder, unsigned ahead) {
    slot wants_least = predicate_slot(peek_field(decoder, ahead));
    if (slot_kind(wants_least) != KIND_ZERO)
        decoder_fail(decoder, "%s is supported only with PT or !PT", decoder->row->name);
    return wants_least == SLOT_TRUE ? OP_MINIMUM : OP_MAXIMUM;
}

// The row's `code`, if any, first combines two sources of three. Optional predicates say for each
// element whether a was chosen.
static void decode_extreme(struct decoder *decoder) {
    slot result = take_result(decoder);
    slot is_first[2];
    is_first[0] = maybe_result_predicate(decoder);
    is_first[1] = maybe_result_predicate(decoder);
    struct elements least = take_first_elements(decoder, false);
    if (decoder->row->code == OP_ADD)
        fold_next_source(decoder, &least, OP_ADD);
    unsigned sources = decoder->row->code == OP_MINIMUM ? 2 : 1;
    enum opcode code = volta_extreme_chosen(decoder, sources);
    struct elements first = least;
    for (unsigned i = 0; i < sources; i++)
        fold_next_source(decoder, &least, code);
    for (unsigned i = 0; i < least.count && i < COUNT_OF(is_first); i++)
        if (is_first[i] != SLOT_ZERO)
            emit_set(
                decoder, is_first[i],
                emit_compare(decoder, TYPE_U32, first.values[i], COMPARE_EQUAL, least.values[i]));
    take_field(decoder, FIELD_PREDICATE);
    emit_move(decoder, result, joined(decoder, least));
}

// On sm_120 it has 64 bits, and three more predicates that ptxas leaves unused.
static void decode_plain_extreme(struct decoder *decoder) {
    if (!next_is(decoder, FIELD_PREDICATE)) {
        decode_extreme(decoder);
        return;
    }
    bool uses_predicates = take_result_predicate(decoder) != SLOT_ZERO;
    uses_predicates |= take_result_predicate(decoder) != SLOT_ZERO;
    struct op op = {.code = volta_extreme_chosen(decoder, 3)};
    op.type = volta_note_width(decoder, take_type(decoder, TYPE_S32));
    op.d = take_result(decoder);
    op.a = take_source(decoder, op.type);
    op.b = take_source(decoder, op.type);
    take_field(decoder, FIELD_PREDICATE);
    if (take_predicate(decoder) != SLOT_FALSE || uses_predicates)
        decoder_fail(decoder, "%s is supported only without predicates", decoder->row->name);
    emit(decoder, op);
}

const struct mnemonic volta_elements[] = {
    {"IMNMX", decode_plain_extreme, .work = WORK_COMPARE},
    {"VIMNMX", decode_extreme, .work = WORK_COMPARE},
    {"VIMNMX3", decode_extreme, WORK_COMPARE, .code = OP_MINIMUM},
    {"VIADDMNMX", decode_extreme, WORK_COMPARE, .code = OP_ADD},
    {"VIADD", decode_add, .work = WORK_MULTIPLY},
    {0},
};
