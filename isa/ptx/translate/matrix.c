// mma, ldmatrix, stmatrix and movmatrix, which the hardware has as they are.
#include "isa/ptx/translate/fragment.h"

// The larger shapes on doubles are rows of 8x8x4 products. `fragments` are those of d, a, b and c.
static void multiply_doubles(struct translator *t, struct node node, struct fragment *fragments) {
    const struct matrix_size size = matrix_size(node.op.mode);
    const unsigned tiles_down = size.m / TILE_ROWS;
    node.op.mode = SHAPE_8X8X4;
    for (unsigned row = 0; row < tiles_down; row++) {
        node.c = fragment_part(t, &fragments[3], row * MOST_WORDS, MOST_WORDS);
        for (unsigned step = 0; step < size.k / LANES_A_ROW; step++) {
            node.a = fragment_part(t, &fragments[1], 2 * (step * tiles_down + row), 2);
            node.b = fragment_part(t, &fragments[2], 2 * step, 2);
            node.c = ir_add(t->ir, node)->d;
        }
        fragment_append(&fragments[0], node.c);
    }
}

// Volta's shape is made in steps, each for two words of the sum.
static void multiply_in_steps(struct translator *t, struct node node, struct fragment *fragments) {
    const struct op_widths widths = op_widths(&node.op);
    const bool has_steps = node.op.mode == SHAPE_8X8X4;
    if (widths.d > MOST_WORDS || (has_steps && node.op.type != node.op.from_c))
        refuse_statement(t, "is unsupported for these types");
    node.a = fragment_part(t, &fragments[1], 0, widths.a);
    node.b = fragment_part(t, &fragments[2], 0, widths.b);
    for (; node.op.immediate < (has_steps ? type_bits(node.op.type) / 8 : 1); node.op.immediate++) {
        node.c = fragment_part(t, &fragments[3], node.op.immediate * widths.c, widths.c);
        fragment_append(&fragments[0], ir_add(t->ir, node)->d);
    }
}

static void translate_product(struct translator *t) {
    static const char *const shapes[] = {"m8n8k4",   "m8n8k16",  "m8n8k32",  "m16n8k4", "m16n8k8",
                                         "m16n8k16", "m16n8k32", "m16n8k64", NULL};
    take_sync_aligned(t);
    struct node node = {.op = {.code = OP_MATRIX, .mode = (uint8_t)require_any_of(t, shapes)}};
    node.op.flags = take_column_layout(t) ? FLAG_A_BY_COLUMN : 0;
    node.op.flags |= take_column_layout(t) ? 0 : FLAG_B_BY_ROW;
    node.op.flags |= take_modifier(t, "satfinite") ? FLAG_SATURATE : 0;
    take_modifier(t, "rn");
    const struct data_type *types[4]; // of d, a, b and c
    struct fragment fragments[COUNT_OF(types)] = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        types[i] = take_data_type(t);
        if (i > 0)
            fragments[i] = read_fragment(t, i, types[i]);
    }
    node.op.type = types[0]->type;
    node.op.from = types[1]->type;
    node.op.from_b = types[2]->type;
    node.op.from_c = types[3]->type;
    check_product(t, &node.op);
    (node.op.from == TYPE_F64 ? multiply_doubles : multiply_in_steps)(t, node, fragments);
    write_fragment(t, types[0], &fragments[0]);
}

static void translate_tile_access(struct translator *t) {
    static const char *const counts[] = {"x1", "x2", "x4", NULL};
    const enum opcode code = t->opcode->code;
    take_sync_aligned(t);
    take_modifier(t, "m8n8");
    take_modifier(t, "b16");
    take_space(t);
    const unsigned count = 1U << require_any_of(t, counts);
    const struct word_refs address = read_address(t, operand_at(t, code == OP_LOAD_MATRIX));
    struct node node = access_at(code, SPACE_SHARED, address, TILE_ROW_BYTES);
    node.op.mode = (uint8_t)count;
    node.op.flags = take_modifier(t, "trans") ? FLAG_TRANSPOSE : 0;
    if (code == OP_STORE_MATRIX)
        node.b = read_vector(t, operand_at(t, 1), type_called("b32"), count);
    const struct word_refs loaded = ir_add(t->ir, node)->d;
    if (code == OP_LOAD_MATRIX)
        write_vector(t, operand_at(t, 0), type_called("b32"), count, loaded);
}

static void translate_transpose(struct translator *t) {
    take_sync_aligned(t);
    take_modifier(t, "m8n8");
    take_modifier(t, "trans");
    take_modifier(t, "b16");
    write_word(t, ir_word(t->ir, OP_TRANSPOSE, TYPE_U32, read_word(t, 1), 0, 0));
}

const struct ptx_opcode matrix_opcodes[] = {
    {"mma", translate_product, 0, 0},
    {"ldmatrix", translate_tile_access, OP_LOAD_MATRIX, 0},
    {"stmatrix", translate_tile_access, OP_STORE_MATRIX, 0},
    {"movmatrix", translate_transpose, 0, 0},
    {0},
};
