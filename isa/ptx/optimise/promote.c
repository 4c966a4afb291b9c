// Moves the stack frame to registers. ptxas moves all of it or none, and only if no address in it
// gets away. An access at a known place becomes a move, and one with an index a comparison and a
// selection for each word that it might mean.
#include "isa/base/arithmetic.h"
#include "isa/ptx/optimise/known.h"
#include "isa/ptx/optimise/optimise.h"

// As ptxas 12.9 chooses: it pays this many selections for each access that goes away, and counts
// those in a loop several times.
enum { SELECTIONS_AN_ACCESS = 7, MOST_SELECTIONS = 256, LOOP_WEIGHT = 4 };
enum { BYTE_BITS = 8, DEEPEST_WEIGHED_LOOP = 8 };

struct frame {
    struct ir *ir;
    ref stack_top;
    uint32_t top_bytes; // the frame is taken to end at this address, and to start near 0
    ref *known;         // on that supposition
    bool *is_address;   // by value: it is computed from the stack's top
    uint32_t cell_bytes;
    ref first_cell;
    uint64_t accesses, indexed_accesses; // weighed
    uint64_t indexed_nodes;
};

static uint32_t bottom_of(const struct frame *frame) {
    return frame->top_bytes - frame->ir->local_bytes;
}

static bool is_local_access(const struct node *node) {
    return node->op.code < OPCODES && op_is_memory(&node->op) && node->op.space == SPACE_LOCAL;
}

static bool reads_address(const struct frame *frame, const struct node *node, unsigned first) {
    for (size_t i = 0; node->arguments && i < node->block->predecessors.count; i++)
        if (frame->is_address[bare(node->arguments[i])])
            return true;
    for (unsigned i = first; i < INPUTS; i++)
        if (frame->is_address[bare(node->inputs[i])])
            return true;
    return false;
}

static bool spread_addresses(const struct frame *frame, node_list nodes) {
    bool has_spread = false;
    FOR_NODES (node, nodes) {
        if (!node->d.word[0] || frame->is_address[node->d.word[0]] || is_local_access(node) ||
            !reads_address(frame, node, 0))
            continue;
        for (unsigned i = 0; i < word_count(node->d); i++)
            frame->is_address[node->d.word[i]] = true;
        has_spread = true;
    }
    return has_spread;
}

static void find_addresses(const struct frame *frame) {
    frame->is_address[frame->stack_top] = true;
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        FOR_BLOCKS (block, frame->ir->blocks) {
            has_spread |= spread_addresses(frame, block->phis);
            has_spread |= spread_addresses(frame, block->nodes);
        }
    }
}

// False if it has an index.
static bool find_place(const struct frame *frame, const struct node *access, uint32_t *address) {
    const ref base = known_literal(frame->ir, frame->known, access->a.word[0]);
    *address = value_of(frame->ir, base)->bits + access->op.immediate;
    return base != 0;
}

// As in an insertion sort, which ptxas leaves in memory.
static bool is_chosen_by_branch(const struct ir *ir, struct word_refs address) {
    const struct node *phi = ir_producer(ir, address, OP_PHI);
    return phi && phi->block->loop != phi->block;
}

// False if the access must stay. One that would fault does, so that it is still reported.
static bool note_access(struct frame *frame, const struct node *node) {
    const uint32_t depth = node->block->loop_depth;
    const uint32_t bytes = node->op.bytes;
    uint64_t weight = 1;
    for (uint32_t i = 0; i < depth && i < DEEPEST_WEIGHED_LOOP; i++)
        weight *= LOOP_WEIGHT;
    if ((node->op.code != OP_LOAD && node->op.code != OP_STORE) || node->is_ordered ||
        !frame->is_address[bare(node->a.word[0])] || reads_address(frame, node, MOST_WORDS))
        return false;
    frame->accesses += weight;
    frame->cell_bytes = bytes < frame->cell_bytes ? bytes : frame->cell_bytes;
    uint32_t address = 0;
    if (find_place(frame, node, &address))
        return address % bytes == 0 && address >= bottom_of(frame) &&
               (uint64_t)address + bytes <= frame->top_bytes;
    frame->indexed_accesses += weight;
    frame->indexed_nodes++;
    return bytes == WORD_BYTES && !is_chosen_by_branch(frame->ir, node->a);
}

static bool note_accesses(struct frame *frame) {
    FOR_BLOCKS (block, frame->ir->blocks)
        FOR_NODES (node, block->nodes) {
            const bool only_computes = node->op.code <= OP_PREDICATE_LOGIC;
            know_outputs(frame->ir, frame->known, node);
            if (is_local_access(node) ? !note_access(frame, node)
                                      : !only_computes && reads_address(frame, node, 0))
                return false;
        }
    return true;
}

static bool is_worth_it(const struct frame *frame, bool allows_indices) {
    const uint32_t cells = frame->ir->local_bytes / frame->cell_bytes;
    if (cells > frame->ir->target.register_cap)
        return false;
    return frame->indexed_nodes == 0 ||
           (allows_indices && frame->cell_bytes == WORD_BYTES &&
            frame->indexed_nodes * cells <= MOST_SELECTIONS &&
            frame->indexed_accesses * cells <= frame->accesses * SELECTIONS_AN_ACCESS);
}

// ---- Rewriting, out of SSA form: a cell is one value, which every store assigns.

static ref cell_at(const struct frame *frame, uint32_t address) {
    return frame->first_cell + address / frame->cell_bytes;
}

static void load_cells(const struct frame *frame, const struct node *load, uint32_t address) {
    struct ir *ir = frame->ir;
    const uint32_t cell_bits = frame->cell_bytes * BYTE_BITS;
    for (uint32_t at = 0; at < load->op.bytes; at += frame->cell_bytes) {
        const ref word = load->d.word[at / WORD_BYTES];
        const ref cell = cell_at(frame, address + at);
        const uint32_t field = cell_bits << BYTE_BITS | at % WORD_BYTES * BYTE_BITS;
        ir_copy(ir, word,
                at % WORD_BYTES
                    ? ir_word(ir, OP_INSERT, TYPE_U32, cell, ir_literal(ir, field), word)
                    : cell);
    }
    if (load->op.bytes < WORD_BYTES)
        ir_copy(ir, load->d.word[0],
                ir_word(ir, OP_EXTRACT, type_is_signed(load->op.type) ? TYPE_S32 : TYPE_U32,
                        load->d.word[0], REF_ZERO, ir_literal(ir, load->op.bytes * BYTE_BITS)));
}

// A narrow cell's high bits may hold anything.
static void store_cells(const struct frame *frame, const struct node *store, uint32_t address) {
    for (uint32_t at = 0; at < store->op.bytes; at += frame->cell_bytes)
        ir_copy(frame->ir, cell_at(frame, address + at),
                ir_with_literal(frame->ir, OP_SHIFT_RIGHT, TYPE_U32, store->b.word[at / WORD_BYTES],
                                at % WORD_BYTES * BYTE_BITS));
}

static void select_cells(const struct frame *frame, const struct node *access) {
    struct ir *ir = frame->ir;
    const uint32_t first = bottom_of(frame) / WORD_BYTES * WORD_BYTES;
    ref loaded = 0;
    for (uint32_t address = first; address < frame->top_bytes; address += WORD_BYTES) {
        const ref cell = cell_at(frame, address);
        const ref is_meant = ir_compare(ir, COMPARE_EQUAL, TYPE_U32, WORDS(access->a.word[0]),
                                        ir_literals(ir, address - access->op.immediate, 1));
        if (access->op.code == OP_STORE)
            ir_copy(ir, cell, ir_select(ir, is_meant, access->b.word[0], cell));
        else
            loaded = loaded ? ir_select(ir, is_meant, cell, loaded) : cell;
    }
    if (loaded)
        ir_copy(ir, access->d.word[0], loaded);
}

static void rewrite_block(const struct frame *frame, struct basic_block *block) {
    struct ir *ir = frame->ir;
    const node_list nodes = ir_rewrite(ir, block);
    FOR_NODES (node, nodes) {
        for (unsigned i = 0; i < INPUTS; i++)
            if (node->inputs[i] == frame->stack_top)
                node->inputs[i] = frame->known[frame->stack_top];
        ir->origin = node->origin;
        uint32_t address = 0;
        if (!is_local_access(node))
            ir_append(ir, node);
        else if (!find_place(frame, node, &address))
            select_cells(frame, node);
        else
            (node->op.code == OP_LOAD ? load_cells : store_cells)(frame, node, address);
    }
}

bool promote_frame(struct ir *ir, bool allows_indices) {
    if (ir->local_bytes == 0 || builder_program(ir->builder)->has_unbounded_stack)
        return false;
    struct frame frame = {
        .ir = ir,
        .stack_top = ir_launch_value(ir, SPECIAL_STACK_TOP),
        .top_bytes = whole_frame_bytes(ir->local_bytes),
        .cell_bytes = WORD_BYTES,
    };
    frame.known = NEW(ir->workspace, ref, ir->values.count);
    frame.is_address = NEW(ir->workspace, bool, ir->values.count);
    frame.known[frame.stack_top] = ir_literal(ir, frame.top_bytes);
    find_addresses(&frame);
    if (!note_accesses(&frame) || !is_worth_it(&frame, allows_indices))
        return false;

    dissolve_phis(ir);
    frame.first_cell = (ref)ir->values.count;
    for (uint32_t address = 0; address < frame.top_bytes; address += frame.cell_bytes)
        ir_value(ir, VALUE_WORD);
    FOR_BLOCKS (block, ir->blocks)
        rewrite_block(&frame, block);
    ir->local_bytes = 0;
    return true;
}
