#include "isa/ptx/translate/fragment.h"

static const struct data_type *register_type(const struct data_type *element) {
    return type_called(element->bits == 64 ? "b64" : "b32");
}

static size_t listed_registers(struct translator *t, const struct ptx_operand *operand,
                               const struct data_type *element) {
    const size_t count = operand->kind == PTX_VECTOR ? operand->count : 1;
    if (count == 0 || count * type_words(element) > MOST_FRAGMENT_WORDS)
        refuse_statement(t, "is unsupported: a fragment must have 1 to 16 words");
    return count;
}

struct fragment read_fragment(struct translator *t, size_t index, const struct data_type *element) {
    const struct ptx_operand *operand = operand_at(t, index);
    const size_t count = listed_registers(t, operand, element);
    struct fragment fragment = {0};
    for (size_t i = 0; i < count; i++) {
        const struct word_refs words =
            read_operand(t, item_of(t, operand, i, count), register_type(element));
        for (unsigned k = 0; k < word_count(words); k++)
            fragment.word[fragment.count++] = words.word[k];
    }
    return fragment;
}

void write_fragment(struct translator *t, const struct data_type *element,
                    const struct fragment *fragment) {
    const struct ptx_operand *operand = operand_at(t, 0);
    const size_t count = listed_registers(t, operand, element);
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * type_words(element) % fragment->count;
        const struct word_refs words =
            WORDS(fragment->word[at], element->bits == 64 ? fragment->word[at + 1] : 0);
        write_operand(t, item_of(t, operand, i, count), register_type(element), words);
    }
}

struct word_refs fragment_part(struct translator *t, const struct fragment *fragment,
                               unsigned first, unsigned count) {
    struct word_refs words = {0};
    if (count > MOST_WORDS || first + count > fragment->count)
        refuse_statement(t, "has a fragment of an unsupported or wrong size");
    for (unsigned i = 0; i < count; i++)
        words.word[i] = fragment->word[first + i];
    return words;
}

void fragment_append(struct fragment *fragment, struct word_refs words) {
    for (unsigned i = 0; i < word_count(words) && fragment->count < MOST_FRAGMENT_WORDS; i++)
        fragment->word[fragment->count++] = words.word[i];
}

void take_sync_aligned(struct translator *t) {
    take_modifier(t, "sync");
    take_modifier(t, "aligned");
    ir_add(t->ir,
           (struct node){.op = {.code = OP_WARP_SYNC}, .a = {{ir_literal(t->ir, UINT32_MAX)}}});
}

bool take_column_layout(struct translator *t) {
    static const char *const layouts[] = {"row", "col", NULL};
    return require_any_of(t, layouts);
}

void check_product(struct translator *t, const struct op *op) {
    const bool has_double = op->type == TYPE_F64 || op->from == TYPE_F64 || op->from_c == TYPE_F64;
    if (!op_is_well_formed(op) || (has_double && (op->type != op->from || op->from != op->from_c)))
        refuse_statement(t, "is unsupported for these types");
}
