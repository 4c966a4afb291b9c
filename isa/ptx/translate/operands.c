// Reading a statement's modifiers, and moving words between its operands and nodes.
#include "isa/ptx/translate/translate.h"

#include <stdio.h>
#include <string.h>

enum { SM_FERMI = 20 };

noreturn void refuse_statement(struct translator *t, const char *cause) {
    give_up(t->workspace, "%.*s %s",
            TEXT_ARGS(text_first(t->statement->opcode, QUOTED_OPCODE_BYTES)), cause);
}

void require_operands(struct translator *t, size_t fewest, size_t most) {
    if (t->statement->operand_count < fewest)
        refuse_statement(t, "has too few operands");
    if (t->statement->operand_count > most)
        refuse_statement(t, "has too many operands");
}

bool take_modifier(struct translator *t, const char *name) {
    const char *const names[] = {name, NULL};
    return take_any_of(t, names) == 0;
}

int take_any_of(struct translator *t, const char *const *names) {
    for (size_t i = 0; i < t->modifier_count; i++)
        for (int choice = 0; t->modifiers[i].length > 0 && names[choice]; choice++)
            if (t->modifiers[i].at[0] == names[choice][0] &&
                text_is(t->modifiers[i], names[choice])) {
                t->modifiers[i].length = 0;
                return choice;
            }
    return NO_CHOICE;
}

unsigned require_any_of(struct translator *t, const char *const *names) {
    const int choice = take_any_of(t, names);
    if (choice == NO_CHOICE)
        refuse_statement(t, "is unsupported");
    return (unsigned)choice;
}

const struct data_type *take_data_type(struct translator *t) {
    for (size_t i = 0; i < t->modifier_count; i++) {
        const struct data_type *type = data_type_named(t->modifiers[i]);
        if (type) {
            t->modifiers[i].length = 0;
            return type;
        }
    }
    refuse_statement(t, "is unsupported: it lacks a known type");
}

void require_arithmetic_type(struct translator *t, const struct data_type *type) {
    if (type->bits < 16 || type->bits > 64 || type->type >= TYPE_TF32)
        refuse_statement(t, "is unsupported for this type");
}

const struct data_type *take_arithmetic_type(struct translator *t) {
    const struct data_type *type = take_data_type(t);
    require_arithmetic_type(t, type);
    return type;
}

const struct data_type *type_called(const char *name) {
    return data_type_named(text_of(name));
}

enum space take_space(struct translator *t) {
    static const char *const names[] = {"global", "local", "shared", "const", NULL};
    static const enum space spaces[] = {SPACE_GLOBAL, SPACE_LOCAL, SPACE_SHARED, SPACE_CONSTANT};
    if (take_modifier(t, "shared::cta") || take_modifier(t, "shared::cluster"))
        return SPACE_SHARED;
    const int choice = take_any_of(t, names);
    return choice == NO_CHOICE ? SPACE_GENERIC : spaces[choice];
}

// Code for sm_1x has no subnormal singles, except in version 1.4's conversions with 64 bits.
static bool flushes_unasked(const struct ptx_module *module, const struct op *op) {
    const bool is_wide = type_bits(op->type) > WORD_BITS || type_bits(op->from) > WORD_BITS;
    return module->sm_version < SM_FERMI && (op->type == TYPE_F32 || op->from == TYPE_F32) &&
           !(is_wide && module->isa_version <= ISA_EXPLICIT);
}

void take_float_modifiers(struct translator *t, struct op *op) {
    static const char *const roundings[] = {"rn", "rz", "rm", "rp", "rna", NULL};
    static const char *const names[] = {"ftz", "sat", "relu", "satfinite", "NaN", NULL};
    static const uint16_t flags[] = {FLAG_FLUSH, FLAG_SATURATE, FLAG_RELU, FLAG_FINITE,
                                     FLAG_KEEP_NAN};
    int choice = take_any_of(t, roundings);
    if (choice != NO_CHOICE)
        op->rounding = (uint8_t)choice;
    while ((choice = take_any_of(t, names)) != NO_CHOICE)
        op->flags |= flags[choice];
    if (flushes_unasked(t->module, op))
        op->flags |= FLAG_FLUSH;
}

enum type working_type(const struct data_type *type) {
    if (type->bits >= WORD_BITS || type_is_float(type->type))
        return type->type;
    return type_is_signed(type->type) ? TYPE_S32 : TYPE_U32;
}

const struct ptx_operand *operand_at(struct translator *t, size_t index) {
    require_operands(t, index + 1, SIZE_MAX);
    return &t->statement->operands[index];
}

const struct ptx_operand *item_of(struct translator *t, const struct ptx_operand *vector,
                                  size_t index, size_t count) {
    if (count == 1 && vector->kind != PTX_VECTOR)
        return vector;
    if (vector->kind == PTX_NAME && vector->symbol && vector->symbol->vector == count &&
        !vector->component) {
        struct ptx_operand *component = NEW(t->workspace, struct ptx_operand, 1);
        *component = *vector;
        component->component = (uint8_t)(index + 1);
        return component;
    }
    if (vector->kind == PTX_NAME && !vector->symbol && count == 4) { // %tid and its like
        struct ptx_operand *component = NEW(t->workspace, struct ptx_operand, 1);
        char *name = NEW(t->workspace, char, vector->name.length + sizeof ".x");
        sprintf(name, "%.*s.%c", TEXT_ARGS(vector->name), "xyzw"[index]);
        *component = (struct ptx_operand){PTX_NAME, .name = text_of(name)};
        return component;
    }
    if (vector->kind != PTX_VECTOR || vector->count != count)
        refuse_statement(t, "has a vector of the wrong length");
    return &vector->items[index];
}

// ---- Registers.

static bool names_register(const struct ptx_operand *operand) {
    return (operand->kind == PTX_NAME || operand->kind == PTX_ADDRESS) && operand->symbol &&
           operand->symbol->kind == SYMBOL_REGISTER;
}

static noreturn void refuse_name(struct translator *t, const struct ptx_operand *operand) {
    if (operand->kind == PTX_NAME && !operand->symbol)
        give_up(t->workspace, "'%.*s' is not declared, nor a supported special register",
                TEXT_ARGS(operand->name));
    refuse_statement(t, "has an operand of the wrong kind");
}

// The first value of a scalar register, or of one component of a vector register.
static ref register_of(struct translator *t, const struct ptx_operand *operand, bool is_predicate) {
    if (!names_register(operand))
        refuse_name(t, operand);
    const struct ptx_symbol *symbol = operand->symbol;
    if ((symbol->type->bits == 1) != is_predicate || operand->component > symbol->vector ||
        (symbol->vector > 1 && !operand->component) || operand->selector.length > 0)
        refuse_name(t, operand);
    const unsigned component = operand->component ? operand->component - 1U : 0;
    return binding_of(t, symbol, operand->element)->at + component * type_words(symbol->type);
}

// ---- Sources.

static struct word_refs resize(struct word_refs words, unsigned count) {
    for (unsigned i = 0; i < MOST_WORDS; i++)
        words.word[i] = i >= count ? 0 : words.word[i] ? words.word[i] : REF_ZERO;
    return words;
}

// The type of each of `count` equal parts of a value.
static const struct data_type *part_type(struct translator *t, const struct data_type *whole,
                                         size_t count) {
    static const char *const names[] = {"b8", "b16", "b32", "b64", "b128"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if ((8U << i) * count == whole->bits)
            return type_called(names[i]);
    refuse_statement(t, "has a vector of the wrong length");
}

struct word_refs read_operand(struct translator *t, const struct ptx_operand *operand,
                              const struct data_type *type) {
    const unsigned count = type_words(type);
    if (type->bits == 1)
        return WORDS(read_predicate(t, operand));
    if (operand->kind == PTX_NUMBER)
        return ir_literals(t->ir, number_as(operand->number, type), count);
    if (operand->kind == PTX_VECTOR)
        return read_vector(t, operand, part_type(t, type, operand->count),
                           (unsigned)operand->count);
    if (operand->kind != PTX_NAME && operand->kind != PTX_ADDRESS)
        refuse_name(t, operand);
    struct word_refs words = {0};
    if (operand->is_negated || (!operand->symbol && !read_special(t, operand->name, &words)))
        refuse_name(t, operand);
    if (!operand->symbol)
        return resize(words, count);
    if (!names_register(operand))
        return resize(address_of(t, operand->symbol, operand->number.bits), count);
    const ref first = register_of(t, operand, false);
    for (unsigned i = 0; i < type_words(operand->symbol->type); i++)
        words.word[i] = first + i;
    words = resize(words, count);
    if (operand->number.bits == 0 || count > 2)
        return words;
    return ir_binary(t->ir, OP_ADD, count == 2 ? TYPE_U64 : TYPE_U32, words,
                     ir_literals(t->ir, operand->number.bits, count));
}

struct word_refs read_source(struct translator *t, size_t index, const struct data_type *type) {
    return read_operand(t, operand_at(t, index), type);
}

static ref extend_word(struct ir *ir, ref word, const struct data_type *type) {
    if (type->bits >= WORD_BITS || type_is_float(type->type))
        return word;
    return ir_word(ir, OP_EXTRACT, working_type(type), word, REF_ZERO, ir_literal(ir, type->bits));
}

ref sign_word(struct ir *ir, ref word, enum type type) {
    return type_is_signed(type) ? ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_S32, word, WORD_BITS - 1)
                                : REF_ZERO;
}

struct word_refs read_extended(struct translator *t, size_t index, const struct data_type *type) {
    struct word_refs words = read_source(t, index, type);
    words.word[0] = extend_word(t->ir, words.word[0], type);
    return words;
}

ref read_word(struct translator *t, size_t index) {
    return read_source(t, index, type_called("b32")).word[0];
}

ref read_predicate(struct translator *t, const struct ptx_operand *operand) {
    if (operand->kind == PTX_NUMBER)
        return operand->number.bits ? REF_TRUE : REF_FALSE;
    struct word_refs special = {0};
    if (!operand->symbol && read_special(t, operand->name, &special))
        return ir_compare(t->ir, operand->is_negated ? COMPARE_EQUAL : COMPARE_NOT_EQUAL, TYPE_U32,
                          WORDS(special.word[0]), WORDS(REF_ZERO));
    return register_of(t, operand, true) ^ (operand->is_negated ? REF_NEGATE : 0);
}

static void check_vector(struct translator *t, const struct data_type *type, unsigned count) {
    if (type->bits < 8 || type->bits * count > MOST_WORDS * WORD_BITS)
        refuse_statement(t, "is unsupported: data must be 1 to 16 bytes wide");
}

struct word_refs read_vector(struct translator *t, const struct ptx_operand *operand,
                             const struct data_type *type, unsigned count) {
    struct ir *ir = t->ir;
    struct word_refs packed = {0};
    check_vector(t, type, count);
    for (unsigned i = 0; i < count; i++) {
        const struct ptx_operand *item = item_of(t, operand, i, count);
        if (item->kind == PTX_VECTOR && count == 1 && item->count == 1)
            refuse_name(t, item);
        const struct word_refs part = read_operand(t, item, type);
        const unsigned bit = i * type->bits % WORD_BITS;
        ref *word = &packed.word[i * type->bits / WORD_BITS];
        if (bit == 0)
            memcpy(word, part.word, type_words(type) * sizeof(ref));
        else if (type->bits == 16)
            *word =
                ir_word(ir, OP_PERMUTE, TYPE_U32, *word, ir_literal(ir, JOIN_HALVES), part.word[0]);
        else
            *word = ir_word(ir, OP_INSERT, TYPE_U32, part.word[0],
                            ir_literal(ir, (uint32_t)type->bits << 8 | bit), *word);
    }
    return packed;
}

// ---- Results.

void write_operand(struct translator *t, const struct ptx_operand *operand,
                   const struct data_type *type, struct word_refs words) {
    if (operand->kind == PTX_SINK)
        return;
    if (operand->kind == PTX_VECTOR) {
        write_vector(t, operand, part_type(t, type, operand->count), (unsigned)operand->count,
                     words);
        return;
    }
    const ref first = register_of(t, operand, type->bits == 1);
    const struct data_type *holder = operand->symbol->type;
    if (holder->bits > type->bits)
        words.word[0] = extend_word(t->ir, words.word[0], type);
    if (type_words(holder) == 2 && !words.word[1])
        words.word[1] = sign_word(t->ir, words.word[0], type->type);
    words = resize(words, type_words(holder));
    for (unsigned i = 0; i < type_words(holder); i++)
        ir_copy(t->ir, first + i, words.word[i]);
}

void write_result(struct translator *t, const struct data_type *type, struct word_refs words) {
    write_operand(t, operand_at(t, 0), type, words);
}

void write_word(struct translator *t, ref word) {
    write_result(t, type_called("b32"), WORDS(word));
}

void write_predicate(struct translator *t, const struct ptx_operand *operand, ref predicate) {
    write_operand(t, operand, type_called("pred"), WORDS(predicate));
}

void write_word_and_predicate(struct translator *t, const struct node *node) {
    const struct ptx_operand *result = operand_at(t, 0);
    write_operand(t, result->kind == PTX_PAIR ? &result->items[0] : result, type_called("b32"),
                  node->d);
    if (result->kind == PTX_PAIR)
        write_predicate(t, &result->items[1], node->q);
}

void write_vector(struct translator *t, const struct ptx_operand *operand,
                  const struct data_type *type, unsigned count, struct word_refs packed) {
    struct ir *ir = t->ir;
    check_vector(t, type, count);
    // Fresh copies, since the sources may be among the destinations.
    for (unsigned i = 0; count > 1 && i < word_count(packed); i++)
        packed.word[i] = ir_word(ir, OP_MOVE, TYPE_U32, packed.word[i], 0, 0);
    for (unsigned i = 0; i < count; i++) {
        const unsigned bit = i * type->bits % WORD_BITS;
        struct word_refs part = {0};
        memcpy(part.word, &packed.word[i * type->bits / WORD_BITS], type_words(type) * sizeof(ref));
        if (bit > 0)
            part.word[0] = ir_with_literal(ir, OP_SHIFT_RIGHT, TYPE_U32, part.word[0], bit);
        write_operand(t, item_of(t, operand, i, count), type, part);
    }
}
