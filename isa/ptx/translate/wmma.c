// PTX leaves a wmma fragment's layout open, so here it is a grid of the tiles that mma takes. Its
// words run down a column of tiles, then on to the next column. B is held transposed, so that both
// factors have k along their rows; so is the sum when m is below n.
#include "isa/ptx/translate/fragment.h"

struct matrix_in_memory {
    enum space space;
    struct word_refs base;
    ref stride; // in elements
    const struct data_type *element;
    unsigned rows, columns; // as the fragment sees them
    bool is_transposed;     // its columns are contiguous in memory, not its rows
};

// A lane's own part of an element's position, as laid out in memory.
struct lane_place {
    ref line;
    ref along;
};

static struct word_refs plus_product(struct ir *ir, struct word_refs address, ref count,
                                     uint32_t bytes) {
    const struct node product = {.op = {.code = OP_MULTIPLY_WIDE},
                                 .a = {{count}},
                                 .b = ir_literals(ir, bytes, 1),
                                 .c = {{REF_ZERO, REF_ZERO}}};
    return ir_binary(ir, OP_ADD, TYPE_U64, address, ir_add(ir, product)->d);
}

// `row` and `column` are the fragment's, and the same for every lane.
static struct node element_access(struct ir *ir, const struct matrix_in_memory *matrix,
                                  enum opcode code, struct lane_place place, unsigned row,
                                  unsigned column, unsigned bytes) {
    const uint32_t element_bytes = matrix->element->bits / 8U;
    const unsigned line = matrix->is_transposed ? column : row;
    const ref line_start = ir_word(ir, OP_MULTIPLY, TYPE_U32, place.line, matrix->stride, 0);
    const ref own = ir_word(ir, OP_ADD, TYPE_U32, line_start, place.along, 0);
    struct word_refs address = plus_product(ir, matrix->base, own, element_bytes);
    address = plus_product(ir, address, matrix->stride, line * element_bytes);
    struct node node = access_at(code, matrix->space, address, bytes);
    node.op.immediate = (matrix->is_transposed ? row : column) * element_bytes;
    return node;
}

static struct lane_place place_at(ref row, ref column, bool is_transposed) {
    return is_transposed ? (struct lane_place){column, row} : (struct lane_place){row, column};
}

// The row and first column that a lane holds of a tile, with `run` elements a lane.
static struct lane_place place_in_tile(struct ir *ir, unsigned run, bool is_transposed) {
    const ref lane = ir_special(ir, SPECIAL_LANE);
    const ref row = ir_with_literal(ir, OP_DIVIDE, TYPE_U32, lane, LANES_A_ROW);
    const ref quarter = ir_with_literal(ir, OP_REMAINDER, TYPE_U32, lane, LANES_A_ROW);
    return place_at(row, ir_with_literal(ir, OP_MULTIPLY, TYPE_U32, quarter, run), is_transposed);
}

// Halves in shared memory come by LDSM, for which each lane gives the address of one tile's row.
static void load_shared_tiles(struct ir *ir, const struct matrix_in_memory *matrix,
                              struct fragment *fragment) {
    const unsigned tiles_down = matrix->rows / TILE_ROWS;
    const unsigned count = tiles_down == 1 ? 2 : MOST_WORDS;
    const ref lane = ir_special(ir, SPECIAL_LANE);
    const ref tile = ir_with_literal(ir, OP_DIVIDE, TYPE_U32, lane, TILE_ROWS);
    const ref down = ir_with_literal(ir, OP_REMAINDER, TYPE_U32, tile, tiles_down);
    const ref across = ir_with_literal(ir, OP_DIVIDE, TYPE_U32, tile, tiles_down);
    const ref first_row = ir_with_literal(ir, OP_MULTIPLY, TYPE_U32, down, TILE_ROWS);
    const ref first_column = ir_with_literal(ir, OP_MULTIPLY, TYPE_U32, across, TILE_ROWS);
    const ref own_line = ir_with_literal(ir, OP_REMAINDER, TYPE_U32, lane, TILE_ROWS);
    struct lane_place place = place_at(first_row, first_column, matrix->is_transposed);
    place.line = ir_word(ir, OP_ADD, TYPE_U32, place.line, own_line, 0);
    for (unsigned column = 0; column < matrix->columns; column += count / tiles_down * TILE_ROWS) {
        struct node node =
            element_access(ir, matrix, OP_LOAD_MATRIX, place, 0, column, TILE_ROW_BYTES);
        node.op.mode = (uint8_t)count;
        node.op.flags = matrix->is_transposed ? FLAG_TRANSPOSE : 0;
        fragment_append(fragment, ir_add(ir, node)->d);
    }
}

// A tile of halves moves whole either way round, since the hardware can transpose it. The elements
// of another type move one by one if they are not side by side.
static bool moves_by_element(const struct matrix_in_memory *matrix) {
    return matrix->is_transposed && matrix->element->bits != 16;
}

static struct word_refs turn_tile(struct ir *ir, const struct matrix_in_memory *matrix,
                                  struct word_refs tile) {
    return matrix->is_transposed ? WORDS(ir_word(ir, OP_TRANSPOSE, TYPE_U32, tile.word[0], 0, 0))
                                 : tile;
}

// A lane's `run` elements of the tile at that row and column.
static struct word_refs load_tile(struct ir *ir, const struct matrix_in_memory *matrix,
                                  unsigned row, unsigned column, unsigned run) {
    const unsigned bits = matrix->element->bits;
    const struct lane_place place = place_in_tile(ir, run, moves_by_element(matrix));
    if (!moves_by_element(matrix)) {
        const struct node load =
            element_access(ir, matrix, OP_LOAD, place, row, column, run * bits / 8);
        return turn_tile(ir, matrix, ir_add(ir, load)->d);
    }
    struct word_refs words = {0};
    for (unsigned i = 0; i < run; i++) {
        const struct node load =
            element_access(ir, matrix, OP_LOAD, place, row, column + i, bits / 8);
        const struct word_refs part = ir_add(ir, load)->d;
        if (bits == 8 && i > 0)
            words.word[0] = ir_word(ir, OP_INSERT, TYPE_U32, part.word[0],
                                    ir_literal(ir, bits << 8 | i * bits), words.word[0]);
        else
            for (unsigned k = 0; k < word_count(part); k++)
                words.word[i * word_count(part) + k] = part.word[k];
    }
    return words;
}

static void store_tile(struct ir *ir, const struct matrix_in_memory *matrix, unsigned row,
                       unsigned column, struct word_refs pair) {
    const unsigned bytes = matrix->element->bits / 8U;
    const struct lane_place place = place_in_tile(ir, 2, moves_by_element(matrix));
    if (!moves_by_element(matrix)) {
        struct node store = element_access(ir, matrix, OP_STORE, place, row, column, 2 * bytes);
        store.b = turn_tile(ir, matrix, pair);
        ir_add(ir, store);
        return;
    }
    for (unsigned i = 0; i < 2; i++) {
        struct node store = element_access(ir, matrix, OP_STORE, place, row, column + i, bytes);
        store.b = bytes == WORD_BYTES ? WORDS(pair.word[i])
                                      : WORDS(pair.word[2 * i], pair.word[2 * i + 1]);
        ir_add(ir, store);
    }
}

static struct matrix_size take_wmma_shape(struct translator *t) {
    static const char *const names[] = {"m16n16k16", "m32n8k16", "m8n32k16",
                                        "m16n16k8",  "m8n8k4",   NULL};
    static const struct matrix_size sizes[] = {
        {16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8}, {8, 8, 4}};
    return sizes[require_any_of(t, names)];
}

static unsigned elements_a_lane(const struct data_type *element, bool is_sum) {
    const unsigned bits = element->bits;
    return is_sum ? 2 : bits < WORD_BITS ? WORD_BITS / bits : 1;
}

static void access_fragment(struct translator *t, bool stores) {
    static const char *const roles[] = {"a", "b", "c", "d", NULL};
    enum { A, B };
    struct ir *ir = t->ir;
    const unsigned role = require_any_of(t, roles);
    const struct matrix_size size = take_wmma_shape(t);
    const bool is_sum = role > B;
    const bool has_n_rows = role == B || (is_sum && size.m < size.n);
    const unsigned sum_columns = has_n_rows ? size.m : size.n;
    struct matrix_in_memory matrix = {take_space(t),
                                      read_address(t, operand_at(t, !stores)),
                                      .element = take_data_type(t),
                                      .rows = has_n_rows ? size.n : size.m,
                                      .columns = is_sum ? sum_columns : size.k,
                                      .is_transposed = take_column_layout(t) != has_n_rows};
    matrix.stride = t->statement->operand_count > 2
                        ? read_word(t, 2)
                        : ir_literal(ir, matrix.is_transposed ? matrix.rows : matrix.columns);
    const unsigned bits = matrix.element->bits;
    const unsigned total_words = matrix.rows * matrix.columns * bits / WORD_BITS / WARP_LANES;
    if (bits < (is_sum ? 16 : 8) || bits > 64 || total_words == 0 ||
        total_words > MOST_FRAGMENT_WORDS || (stores && !is_sum))
        refuse_statement(t, "is unsupported for this type");
    const unsigned run = elements_a_lane(matrix.element, is_sum);
    const unsigned tile_words = run * bits / WORD_BITS;
    struct fragment fragment = stores ? read_fragment(t, 1, matrix.element) : (struct fragment){0};
    if (!is_sum && bits == 16 && matrix.space == SPACE_SHARED && ir->target.sm_version >= SM_TURING)
        load_shared_tiles(ir, &matrix, &fragment);
    else
        for (unsigned column = 0, at = 0; column < matrix.columns; column += run * LANES_A_ROW)
            for (unsigned row = 0; row < matrix.rows; row += TILE_ROWS, at += tile_words)
                if (stores)
                    store_tile(ir, &matrix, row, column,
                               fragment_part(t, &fragment, at, tile_words));
                else
                    fragment_append(&fragment, load_tile(ir, &matrix, row, column, run));
    if (!stores)
        write_fragment(t, matrix.element, &fragment);
}

// The words of a factor that one mma takes: `count` tiles down from `first`, in every column.
static struct word_refs factor_part(struct translator *t, const struct fragment *factor,
                                    unsigned tiles_down, unsigned first, unsigned count,
                                    unsigned width) {
    struct word_refs words = {0};
    for (unsigned i = 0; i < width && i < MOST_WORDS; i++)
        words.word[i] =
            fragment_part(t, factor, i / count * tiles_down + first + i % count, 1).word[0];
    return words;
}

static void multiply_fragments(struct translator *t) {
    const struct matrix_size size = take_wmma_shape(t);
    take_column_layout(t);
    take_column_layout(t);
    take_modifier(t, "rn");
    const bool saturates = take_modifier(t, "satfinite");
    const struct data_type *types[4] = {take_data_type(t)}; // of d, a, b and c
    types[1] = take_data_type(t);
    // Products of halves name only d and c.
    const bool is_half = types[1]->type == TYPE_F16 || types[1]->type == TYPE_F32;
    types[2] = is_half ? type_called("f16") : take_data_type(t);
    types[3] = is_half ? types[1] : take_data_type(t);
    types[1] = is_half ? types[2] : types[1];
    const size_t left = size.m < size.n ? 2 : 1;
    const struct fragment a = read_fragment(t, left, types[left]);
    const struct fragment b = read_fragment(t, 3 - left, types[3 - left]);
    const struct fragment c = read_fragment(t, 3, types[3]);
    struct node node = {.op = {.code = OP_MATRIX,
                               .type = types[0]->type,
                               .from = types[left]->type,
                               .from_b = types[3 - left]->type,
                               .from_c = types[3]->type,
                               .mode = size.k == 16  ? SHAPE_16X8X16
                                       : size.k == 8 ? SHAPE_16X8X8
                                                     : SHAPE_8X8X4,
                               .flags = saturates && !is_half ? FLAG_SATURATE : 0}};
    check_product(t, &node.op);
    const struct op_widths widths = op_widths(&node.op);
    const unsigned a_tiles = (left == 1 ? size.m : size.n) / TILE_ROWS;
    const unsigned b_tiles = (left == 1 ? size.n : size.m) / TILE_ROWS;
    const unsigned tiles_at_once = a_tiles > 1 ? 2 : 1;
    struct fragment sum = {0};
    for (unsigned column = 0, at = 0; column < b_tiles; column++)
        for (unsigned row = 0; row < a_tiles; row += tiles_at_once, at += widths.c) {
            node.a = factor_part(t, &a, a_tiles, row, tiles_at_once, widths.a);
            node.b = factor_part(t, &b, b_tiles, column, 1, widths.b);
            node.c = fragment_part(t, &c, at, widths.c);
            fragment_append(&sum, ir_add(t->ir, node)->d);
        }
    write_fragment(t, types[0], &sum);
}

static void translate_wmma(struct translator *t) {
    static const char *const actions[] = {"load", "store", "mma", NULL};
    enum { STORE = 1, MULTIPLY };
    take_sync_aligned(t);
    const unsigned action = require_any_of(t, actions);
    if (action == MULTIPLY)
        multiply_fragments(t);
    else
        access_fragment(t, action == STORE);
}

const struct ptx_opcode wmma_opcodes[] = {
    {"wmma", translate_wmma, 0, 0},
    {0},
};
