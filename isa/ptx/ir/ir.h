// The lowering's working form: a graph of blocks, whose nodes are operations of op.h on values.
// A value is one word or one predicate. Wider data is a list of words, so packing and unpacking
// cost nothing, as they do after ptxas. By the end a node is one machine instruction.
#ifndef WARPTIME_ISA_PTX_IR_IR_H
#define WARPTIME_ISA_PTX_IR_IR_H

#include "isa/base/arithmetic.h"
#include "isa/program/builder.h"
#include "isa/ptx/ir/target.h"

// A value's index, with the modifiers that an operand may carry on its first word. 0 is no value.
typedef uint32_t ref;
typedef ARRAY(ref) ref_list;

#define REF_NEGATE ((ref)1 << 31) // for a predicate: not
#define REF_ABSOLUTE ((ref)1 << 30)
#define REF_MODIFIERS (REF_NEGATE | REF_ABSOLUTE)
#define REF_ZERO ((ref)1)
#define REF_UNDEFINED ((ref)2)
#define REF_FALSE REF_ZERO
#define REF_TRUE (REF_ZERO | REF_NEGATE)

enum { MOST_WORDS = 4, WORD_BYTES = 4, WORD_BITS = 32, MOST_ADDED_INPUTS = 3 };
enum { INPUTS = 3 * MOST_WORDS + 3 + MOST_ADDED_INPUTS, OUTPUTS = MOST_WORDS + 1 };

struct word_refs {
    ref word[MOST_WORDS]; // low first
};

#define WORDS(...) ((struct word_refs){{__VA_ARGS__}})

enum value_kind { VALUE_LITERAL, VALUE_CONSTANT, VALUE_WORD, VALUE_PREDICATE };

struct value {
    uint8_t kind;             // enum value_kind
    bool is_divergent;        // may differ between a warp's lanes
    bool is_uniform_register; // takes no vector register
    uint32_t bits;            // a literal's; a constant's bank << 16 | offset
    ref replacement;
    uint32_t uses;
    struct node *definition; // in SSA form
};

enum {
    OP_PHI = OPCODES,
    OP_TIMING, // takes time and computes nothing
};

// What keeps a node in its place.
enum effect {
    EFFECT_NONE,
    EFFECT_CONVERGENT, // depends on which lanes are active
    EFFECT_READ,
    EFFECT_WRITE,    // from here on a node stays even if its result is unused
    EFFECT_ORDER,    // no node with an effect moves across it
    EFFECT_BOUNDARY, // no node at all does
};

struct node {
    struct op op; // without its operands
    union {
        struct {
            struct word_refs a, b, c;
            ref p;
            ref guard;
            ref members; // the mask of a shuffle, vote, match or reduction that is .sync
            ref after[MOST_ADDED_INPUTS]; // waited for, but not read
        };
        ref inputs[INPUTS];
    };
    union {
        struct {
            struct word_refs d;
            ref q;
        };
        ref outputs[OUTPUTS];
    };
    ref *arguments; // of a phi: one for each predecessor

    const char *mnemonic;          // chosen by select.c, if the translation has not
    const struct machine_op *kind; // once expanded
    const char *step;              // tells OP_TIMING nodes apart
    const char *refusal;           // for OP_REFUSE
    uint8_t effect;                // enum effect
    uint8_t cache_hint;            // enum cache_hint
    uint8_t join;                  // OP_COMPARE: q = this table of the outcome (a) and p (b)
    bool is_ordered;
    bool may_contract; // a float multiply or add without a rounding mode
    bool keeps_old;    // guarded, and the other lanes still need what its outputs held
    bool may_meet;     // its members may be at another instruction; see emit.c
    bool has_groups;   // and lanes may give different members
    uint8_t stall_cycles;
    bool yields;
    struct basic_block *target; // of OP_JUMP

    const struct ptx_statement *origin;
    struct basic_block *block;
    uint32_t mark; // for the pass at work
};

typedef ARRAY(struct node *) node_list;
typedef ARRAY(struct basic_block *) block_list;

enum { FALLTHROUGH, TAKEN };
enum direction { FORWARD, BACKWARD };

struct basic_block {
    node_list phis;
    node_list nodes;
    ref condition;               // for taking next[TAKEN], or 0
    struct basic_block *next[2]; // none: the thread exits
    uint32_t place_in_next[2];   // among its predecessors
    block_list predecessors;
    const struct ptx_statement *origin; // of its branch
    uint32_t position;                  // in the source, which the layout follows where it can
    bool forbids_unrolling;

    // From flow_analyse. BACKWARD holds post-dominators, in a tree for each way out of the kernel.
    struct {
        uint32_t order; // reverse postorder
        struct basic_block *parent;
        struct basic_block *root;
        struct basic_block *ancestor; // further up, for climbing in few steps
        uint32_t depth;
    } tree[2];
    uint32_t first_dominated, dominated_count;
    struct basic_block *loop;       // the header of the innermost one
    struct basic_block *outer_loop; // of a header
    uint32_t loop_depth;

    bool branch_diverges; // from mark_divergence
    bool may_lack_lanes;  // some of the warp's live lanes may be elsewhere
    ref_list live_in;     // from find_liveness, ascending
    uint32_t mark;
};

struct ir {
    struct workspace *workspace;
    struct builder *builder;
    struct target target;
    ARRAY(struct value) values;
    struct table interned;
    block_list blocks; // in reverse postorder after flow_analyse; the entry is first
    size_t node_count;

    // New nodes go to the end of `block` and come from `origin`.
    struct basic_block *block;
    const struct ptx_statement *origin;

    uint32_t local_bytes;
    unsigned launch_registers; // if setmaxnreg has raised the target's cap: what it was
    unsigned wanted_registers; // that scheduling may take even at a cost in occupancy
};

// The constant banks of __constant__ variables, and of the addresses of the others.
enum { VARIABLE_BANK = 3, ADDRESS_BANK = 4 };
enum { STACK_ALIGNMENT_BYTES = 16 };

static inline uint32_t whole_frame_bytes(uint32_t used_bytes) {
    return (uint32_t)round_up(used_bytes, STACK_ALIGNMENT_BYTES);
}

static inline uint32_t launch_value_offset(enum special special) {
    return (uint32_t)(special - SPECIAL_BLOCK_SIZE_X) * WORD_BYTES;
}

// ---- Values.

static inline ref bare(ref operand) {
    return operand & ~REF_MODIFIERS;
}

static inline struct value *value_of(const struct ir *ir, ref operand) {
    return &ir->values.items[bare(operand)];
}

static inline bool is_register(const struct ir *ir, ref operand) {
    return value_of(ir, operand)->kind >= VALUE_WORD;
}

static inline bool is_literal(const struct ir *ir, ref operand) {
    return operand && !(operand & REF_MODIFIERS) && value_of(ir, operand)->kind == VALUE_LITERAL;
}

static inline unsigned word_count(struct word_refs words) {
    unsigned count = 0;
    while (count < MOST_WORDS && words.word[count])
        count++;
    return count;
}

ref ir_value(struct ir *ir, enum value_kind kind);
ref ir_literal(struct ir *ir, uint32_t bits);
struct word_refs ir_literals(struct ir *ir, uint64_t bits, unsigned count);
ref ir_constant(struct ir *ir, uint32_t address);
ref ir_launch_value(struct ir *ir, enum special special);
ref ir_resolve(const struct ir *ir, ref operand); // follows replacements
bool ir_literal_bits(const struct ir *ir, struct word_refs words, uint64_t *bits);
bool words_equal(struct word_refs a, struct word_refs b);

// The node whose whole result is exactly `words`, if it has this code.
struct node *ir_producer(const struct ir *ir, struct word_refs words, unsigned code);

// ---- Nodes. Each is appended to the current block.

// Gives the node fresh outputs where it has none, and the effect that its operation implies.
struct node *ir_add(struct ir *ir, struct node node);
void ir_append(struct ir *ir, struct node *node);
struct word_refs ir_binary(struct ir *ir, enum opcode code, enum type type, struct word_refs a,
                           struct word_refs b);
ref ir_word(struct ir *ir, enum opcode code, enum type type, ref a, ref b, ref c);
ref ir_with_literal(struct ir *ir, enum opcode code, enum type type, ref a, uint32_t bits);
ref ir_select(struct ir *ir, ref condition, ref if_true, ref if_false);
ref ir_compare(struct ir *ir, unsigned comparison, enum type type, struct word_refs a,
               struct word_refs b);
ref ir_predicate_logic(struct ir *ir, unsigned table, ref a, ref b);
ref ir_special(struct ir *ir, enum special special);
struct node *ir_copy(struct ir *ir, ref destination, ref source);
struct node *ir_timing(struct ir *ir, const char *mnemonic, enum effect effect);

static inline enum type node_source_type(const struct node *node) {
    return node->op.code == OP_CONVERT ? node->op.from : node->op.type;
}

static inline bool node_is_far_load(const struct node *node) {
    return node->op.code == OP_LOAD && node->op.flags & FLAG_WIDE_ADDRESS;
}

bool node_is_copy(const struct node *node);
bool node_is_removable(const struct node *node);

// Empties the block and makes it current, for a pass that puts its nodes back one by one.
node_list ir_rewrite(struct ir *ir, struct basic_block *block);

// ---- Blocks.

struct basic_block *ir_block(struct ir *ir);
void ir_link(struct ir *ir, struct basic_block *from, unsigned edge, struct basic_block *to);
void ir_unlink(struct basic_block *from, unsigned edge); // drops the phis' arguments too
// The edge leaves from elsewhere, and keeps its target and its phis' arguments.
void ir_move_edge(struct basic_block *from, unsigned edge, struct basic_block *new_from,
                  unsigned new_edge);
struct node *ir_phi(struct ir *ir, struct basic_block *block, enum value_kind kind);

static inline bool block_only_exits(const struct basic_block *block) {
    return block->nodes.count == 0 && !block->next[FALLTHROUGH];
}

// Loops over a list that does not grow meanwhile. `break` and `continue` work as usual.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH(type, name, list)                                               \
    for (type **name##_at = (list).items,                                        \
              **name##_end = name##_at ? name##_at + (list).count : NULL, *name; \
         name##_at != name##_end && ((name) = *name##_at); name##_at++)
// NOLINTEND(bugprone-macro-parentheses)
#define FOR_BLOCKS(name, list) FOR_EACH (struct basic_block, name, list)
#define FOR_NODES(name, list) FOR_EACH (struct node, name, list)

#endif
