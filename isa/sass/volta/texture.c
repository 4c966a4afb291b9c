// Textures and surfaces. A handle is in a uniform register from sm_90 on; before, it is a word of a
// constant bank, or with .B among the sources.
#include "isa/sass/volta/tables.h"

enum { WORD_BYTES = 4, PAIR = 2 };

static slot word_of(slot first, unsigned index) {
    return first == SLOT_ZERO ? first : first + index;
}

// Returns its position in `names`.
static unsigned take_name(struct decoder *decoder, const char *names) {
    const struct field *field = take_field(decoder, FIELD_NAME);
    struct text rest = text_of(names);
    for (unsigned index = 0; rest.length > 0; index++)
        if (text_equal(text_take_word(&rest), field->text))
            return index;
    decoder_fail(decoder, "%s does not take '%.*s'", decoder->statement.mnemonic,
                 TEXT_ARGS(field->text));
    return 0;
}

// UR4, 0x0, where Blackwell mostly leaves out the 0; or a bank and a word of it. Otherwise
// SLOT_ZERO.
static slot take_fixed_handle(struct decoder *decoder) {
    if (next_is(decoder, FIELD_REGISTER) && peek_field(decoder, 0)->is_uniform) {
        const slot handle = take_bare_source(decoder, TYPE_U32);
        if (next_is(decoder, FIELD_INTEGER) && take_integer(decoder) != 0)
            refuse_feature(decoder, "texture references");
        return handle;
    }
    if (next_is(decoder, FIELD_SYMBOL) || peek_field(decoder, 1)->kind == FIELD_SYMBOL)
        refuse_feature(decoder, "texture references");
    if (!next_is(decoder, FIELD_INTEGER) || peek_field(decoder, 1)->kind != FIELD_INTEGER)
        return SLOT_ZERO;
    const uint32_t bank = take_integer(decoder);
    const uint32_t word = take_integer(decoder);
    if (bank >= CONSTANT_BANKS || word >= CONSTANT_BANK_BYTES / WORD_BYTES) {
        decoder_fail(decoder, "the handle is outside the constant banks");
        return SLOT_ZERO;
    }
    return CONSTANT(bank, word * WORD_BYTES);
}

// The first two channels go to the second operand, and the others to the first.
struct results {
    slot high, low;
};

static struct results take_results(struct decoder *decoder) {
    if (next_is(decoder, FIELD_PREDICATE))
        refuse_feature(decoder, "sparse textures");
    const slot high = take_result(decoder);
    return (struct results){high, take_result(decoder)};
}

static void finish_lookup(struct decoder *decoder, struct op op, struct results results) {
    op.immediate |=
        next_is(decoder, FIELD_INTEGER) ? take_integer(decoder) & ALL_CHANNELS : ALL_CHANNELS;
    if (decoder->has_failed)
        return;
    const unsigned words = op_widths(&op).d;
    if (words <= PAIR || results.high == word_of(results.low, PAIR)) {
        op.d = results.low;
        emit(decoder, op);
        return;
    }
    const slot channels = emit_value(decoder, op);
    for (unsigned i = 0; i < words; i++)
        emit_move(decoder, word_of(i < PAIR ? results.low : results.high, i % PAIR), channels + i);
}

// The sources in their order: the layer, the coordinates, the handle, the level and the offsets.
// The second register starts after the coordinates, or with .SCR halfway.
struct source_list {
    slot first, second;
    unsigned split, taken;
};

static slot next_source(struct source_list *list) {
    const unsigned index = list->taken++;
    return index < list->split ? word_of(list->first, index)
                               : word_of(list->second, index - list->split);
}

static slot side_by_side(struct decoder *decoder, const slot *words, unsigned count) {
    bool is_run = true;
    for (unsigned i = 0; i < count; i++)
        is_run &= words[i] == word_of(words[0], i);
    return is_run ? words[0] : emit_run(decoder, words, count);
}

static void decode_lookup(struct decoder *decoder) {
    struct op op = {.code = decoder->row->code};
    const bool is_scalar = take_modifier(decoder, "SCR");
    const struct results results = take_results(decoder);
    struct source_list list = {.first = take_bare_source(decoder, TYPE_U32)};
    if (next_is(decoder, FIELD_REGISTER) && !peek_field(decoder, 0)->is_uniform)
        list.second = take_bare_source(decoder, TYPE_U32);
    op.c = take_fixed_handle(decoder);
    op.mode = (uint8_t)take_name(decoder, "1D 2D 3D CUBE ARRAY_1D ARRAY_2D ARRAY_3D ARRAY_CUBE");

    // A gather's channel comes first, and may be B too.
    if (op.code == OP_GATHER)
        op.immediate = (uint32_t)require_one_of(decoder, "R G B A") << GATHER_SHIFT;
    const bool has_handle = take_modifier(decoder, "B");
    const bool has_level = take_one_of(decoder, "LZ LL", 0) == 1; // sm_120 leaves out .LZ
    const bool has_offsets = take_modifier(decoder, "AOFFI");
    const unsigned coordinates = shape_coordinates(op.mode);
    const unsigned position_words = coordinates + (op.mode >= IMAGE_LAYERED);
    list.split = is_scalar ? (position_words + has_handle + has_level + has_offsets + 1) / 2
                           : position_words;

    slot position[4] = {0};
    if (op.mode >= IMAGE_LAYERED)
        position[coordinates] = next_source(&list);
    for (unsigned axis = 0; axis < coordinates; axis++)
        position[axis] = next_source(&list);
    op.c = has_handle ? next_source(&list) : op.c;
    slot rest[2] = {has_level ? next_source(&list) : SLOT_ZERO};
    rest[1] = has_offsets ? next_source(&list) : SLOT_ZERO;
    op.a = side_by_side(decoder, position, position_words);
    op.b = side_by_side(decoder, rest, COUNT_OF(rest));
    finish_lookup(decoder, op, results);
}

static void decode_query(struct decoder *decoder) {
    const struct results results = take_results(decoder);
    struct op op = {.code = OP_QUERY, .a = take_bare_source(decoder, TYPE_U32)};
    take_name(decoder, "TEX_HEADER_DIMENSION");
    op.c = take_fixed_handle(decoder);
    if (take_modifier(decoder, "B")) {
        op.c = op.a;
        op.a = next_word(op.a);
    }
    finish_lookup(decoder, op, results);
}

static void decode_surface_access(struct decoder *decoder) {
    static const uint8_t sizes_bytes[] = {1, 2, 4, 8, 16};
    static const uint8_t shapes[] = {IMAGE_1D, IMAGE_2D, IMAGE_3D, IMAGE_1D_LAYERED,
                                     IMAGE_2D_LAYERED};
    if (!take_modifier(decoder, "D") || !take_modifier(decoder, "BA"))
        refuse_feature(decoder, "formatted surface accesses");
    struct op op = {.code = decoder->row->code};
    op.mode = shapes[require_one_of(decoder, "1D 2D 3D 1D_ARRAY 2D_ARRAY")];
    op.bytes = sizes_bytes[take_one_of(decoder, "U8 U16 32 64 128", 2)];
    op.immediate = (uint32_t)take_one_of(decoder, "IGN NEAR TRAP", BOUNDARY_CLAMP);
    if (take_one_of(decoder, "GPU SYS", -1) >= 0)
        decoder->instruction->cache_hint = CACHE_BYPASS_L1;
    if (op.code == OP_SURFACE_LOAD)
        op.d = take_result(decoder);
    const uint8_t position = take_field(decoder, FIELD_ADDRESS)->number;
    op.a = position == SASS_RZ ? SLOT_ZERO : REGISTER(position);
    if (op.code == OP_SURFACE_STORE)
        op.b = take_bare_source(decoder, TYPE_U32);
    op.c = take_fixed_handle(decoder);
    if (op.c == SLOT_ZERO)
        op.c = take_bare_source(decoder, TYPE_U32);
    emit(decoder, op);
}

#define LOOKUP_HINTS "NODEP T P EF EL"
#define SURFACE_HINTS "STRONG WEAK CONSTANT CTA SM EF EL LU"

const struct mnemonic volta_texture[] = {
    {"TEX", decode_lookup, .work = WORK_TEXTURE, .code = OP_SAMPLE, .inert = LOOKUP_HINTS},
    {"TLD", decode_lookup, .work = WORK_TEXTURE, .code = OP_FETCH, .inert = LOOKUP_HINTS},
    {"TLD4", decode_lookup, .work = WORK_TEXTURE, .code = OP_GATHER, .inert = LOOKUP_HINTS},
    {"TXQ", decode_query, .work = WORK_TEXTURE, .inert = LOOKUP_HINTS},
    {"SULD", decode_surface_access, .work = WORK_TEXTURE, .code = OP_SURFACE_LOAD,
     .inert = SURFACE_HINTS},
    {"SUST", decode_surface_access, .work = WORK_SURFACE_STORE, .code = OP_SURFACE_STORE,
     .inert = SURFACE_HINTS},
    {0},
};
