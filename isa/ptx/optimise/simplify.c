// Clean-up in SSA form: each node is folded, then replaced by an equal one that dominates it, and
// what nothing needs is dropped.
#include "isa/ptx/ir/flow.h"
#include "isa/ptx/optimise/optimise.h"

#include <string.h>

enum { MOST_ROUNDS = 12, MOST_FOLDS_A_NODE = 8 };

// Open addressing; a node that no longer dominates gives its place to the next equal one.
struct known_nodes {
    struct node **places;
    size_t capacity;
    size_t count;
};

static bool ops_equal(const struct op *a, const struct op *b) {
    return memcmp(a, b, offsetof(struct op, bytes) + sizeof a->bytes) == 0 &&
           a->flags == b->flags && a->immediate == b->immediate;
}

static bool nodes_equal(const struct node *a, const struct node *b) {
    return memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0 && ops_equal(&a->op, &b->op) &&
           a->mnemonic == b->mnemonic && a->step == b->step && a->join == b->join &&
           a->may_contract == b->may_contract && !a->q == !b->q;
}

static struct node *find_or_note(struct known_nodes *known, struct node *node) {
    size_t hash = node->op.code + (size_t)node->op.mode * OPCODES + node->op.immediate;
    for (unsigned i = 0; i < INPUTS; i++)
        hash = (hash + node->inputs[i]) * GOLDEN_RATIO_64;
    if (2 * known->count >= known->capacity)
        return NULL;
    for (hash >>= 32;; hash++) {
        struct node **place = &known->places[hash % known->capacity];
        if (*place && !nodes_equal(*place, node))
            continue;
        if (*place && dominates((*place)->block, node->block))
            return *place;
        known->count += !*place;
        *place = node;
        return NULL;
    }
}

static bool is_replaced(const struct ir *ir, const struct node *node) {
    return value_of(ir, node->d.word[0] ? node->d.word[0] : node->q)->replacement != 0;
}

static bool simplify_phis(struct ir *ir, struct basic_block *block) {
    const size_t count = block->phis.count;
    block->phis.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct node *phi = block->phis.items[i];
        ref only = 0;
        bool chooses = false;
        for (size_t k = 0; k < block->predecessors.count; k++) {
            const ref argument = ir_resolve(ir, phi->arguments[k]);
            chooses |= only && argument != only && argument != phi->d.word[0];
            only = argument != phi->d.word[0] ? argument : only;
        }
        if (chooses)
            block->phis.items[block->phis.count++] = phi;
        else
            value_of(ir, phi->d.word[0])->replacement = only ? only : REF_UNDEFINED;
    }
    return block->phis.count < count;
}

static bool simplify_node(struct ir *ir, struct node *node, struct known_nodes *known, bool folds) {
    bool changed = false;
    ir->origin = node->origin;
    for (unsigned i = 0; i < INPUTS; i++)
        node->inputs[i] = ir_resolve(ir, node->inputs[i]);
    for (unsigned i = 0; folds && i < MOST_FOLDS_A_NODE && fold_node(ir, node); i++) {
        changed = true;
        if (is_replaced(ir, node))
            return true;
    }
    const struct node *equal =
        node->effect == EFFECT_NONE && !node->guard ? find_or_note(known, node) : NULL;
    if (!equal) {
        ir_append(ir, node);
        return changed;
    }
    for (unsigned i = 0; i < OUTPUTS; i++)
        if (node->outputs[i])
            value_of(ir, node->outputs[i])->replacement = equal->outputs[i];
    return true;
}

static bool fold_branch(struct ir *ir, struct basic_block *block) {
    block->condition = ir_resolve(ir, block->condition);
    if (!block->condition || is_register(ir, block->condition))
        return false;
    const bool is_taken = block->condition & REF_NEGATE;
    ir_unlink(block, is_taken ? FALLTHROUGH : TAKEN);
    if (is_taken)
        ir_move_edge(block, TAKEN, block, FALLTHROUGH);
    block->condition = 0;
    return true;
}

static bool simplify_once(struct ir *ir, bool folds) {
    struct known_nodes known = {.capacity = 1};
    FOR_BLOCKS (block, ir->blocks)
        known.capacity += 2 * block->nodes.count;
    known.places = NEW(ir->workspace, struct node *, known.capacity);
    bool changed = false;
    bool has_new_flow = false;
    FOR_BLOCKS (block, ir->blocks) {
        changed |= simplify_phis(ir, block);
        const node_list nodes = ir_rewrite(ir, block);
        FOR_NODES (node, nodes)
            changed |= simplify_node(ir, node, &known, folds);
        has_new_flow |= fold_branch(ir, block);
    }
    if (has_new_flow)
        flow_merge_blocks(ir);
    return changed || has_new_flow;
}

// ---- Dead code.

// Whether the low word of a 64-bit result depends on low words alone, so that the node can shrink
// to 32 bits when the high word is unused. Shared-memory addresses are the usual case.
static bool may_narrow(const struct node *node) {
    const unsigned code = node->op.code;
    if (code == OP_MULTIPLY_WIDE)
        return !node->kind;
    return !node->kind && node->op.type == TYPE_U64 &&
           (code == OP_ADD || code == OP_SUBTRACT || code == OP_MULTIPLY || code == OP_SHIFT_LEFT);
}

static void narrow(struct node *node) {
    node->a.word[1] = node->b.word[1] = node->c.word[1] = node->d.word[1] = 0;
    node->op.type = TYPE_U32;
    if (node->op.code == OP_MULTIPLY_WIDE && node->c.word[0] == REF_ZERO)
        node->c.word[0] = 0;
    if (node->op.code == OP_MULTIPLY_WIDE)
        node->op.code = node->c.word[0] ? OP_MULTIPLY_ADD : OP_MULTIPLY;
}

static void need(struct ir *ir, ref_list *pending, ref *operand) {
    *operand = ir_resolve(ir, *operand);
    if (is_register(ir, *operand) && value_of(ir, *operand)->uses++ == 0)
        PUSH(ir->workspace, pending, bare(*operand));
}

enum { UNNEEDED, LOW_WORD_NEEDED, ALL_NEEDED };

static void need_node(struct ir *ir, ref_list *pending, struct node *node, uint32_t extent) {
    for (size_t i = 0; node->arguments && !node->mark && i < node->block->predecessors.count; i++)
        need(ir, pending, &node->arguments[i]);
    for (unsigned i = 0; i < INPUTS; i++) {
        const uint32_t needed_from = i % MOST_WORDS == 0 ? LOW_WORD_NEEDED : ALL_NEEDED;
        if (node->inputs[i] && node->mark < needed_from && needed_from <= extent)
            need(ir, pending, &node->inputs[i]);
    }
    node->mark = extent > node->mark ? extent : node->mark;
}

static bool keep_needed(node_list *nodes) {
    bool has_narrowed = false;
    size_t kept = 0;
    FOR_NODES (node, *nodes) {
        has_narrowed |= node->mark == LOW_WORD_NEEDED;
        if (node->mark == LOW_WORD_NEEDED)
            narrow(node);
        if (node->mark != UNNEEDED)
            nodes->items[kept++] = node;
    }
    nodes->count = kept;
    return has_narrowed;
}

static bool prune(struct ir *ir) {
    ref_list pending = {0};
    for (size_t i = 0; i < ir->values.count; i++)
        ir->values.items[i].uses = 0;
    FOR_BLOCKS (block, ir->blocks) {
        FOR_NODES (phi, block->phis)
            phi->mark = UNNEEDED;
        FOR_NODES (node, block->nodes) {
            node->mark = UNNEEDED;
            if (!node_is_removable(node))
                need_node(ir, &pending, node, ALL_NEEDED);
        }
        need(ir, &pending, &block->condition);
    }
    while (pending.count > 0) {
        const ref value = pending.items[--pending.count];
        struct node *node = value_of(ir, value)->definition;
        const bool is_low_word = value == node->d.word[0] && may_narrow(node);
        need_node(ir, &pending, node, is_low_word ? LOW_WORD_NEEDED : ALL_NEEDED);
    }
    bool has_narrowed = false;
    FOR_BLOCKS (block, ir->blocks) {
        keep_needed(&block->phis);
        has_narrowed |= keep_needed(&block->nodes);
    }
    return has_narrowed;
}

void share_and_prune(struct ir *ir) {
    simplify_once(ir, false);
    prune(ir);
}

void simplify(struct ir *ir) {
    bool changed = true;
    for (unsigned round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = simplify_once(ir, true);
        changed |= prune(ir);
    }
}
