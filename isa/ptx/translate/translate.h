// From statements to nodes. Calls are inlined, a guard becomes a branch around its instruction, and
// each word of a PTX register is a value that may be assigned many times.
#ifndef WARPTIME_ISA_PTX_TRANSLATE_TRANSLATE_H
#define WARPTIME_ISA_PTX_TRANSLATE_TRANSLATE_H

#include "isa/ptx/ir/ir.h"

enum { MOST_MODIFIERS = 16, QUOTED_OPCODE_BYTES = 100, NO_CHOICE = -1 };

enum home { HOME_NONE, HOME_REGISTERS, HOME_LOCAL, HOME_SHARED, HOME_CONSTANT, HOME_GLOBAL };

// Where a symbol lives.
struct binding {
    enum home home;
    uint32_t at; // its first value; bytes below the stack pointer; an offset; its address's place
    struct basic_block *block; // of a label
};

// One inlined copy of a function.
struct frame {
    const struct ptx_function *function;
    struct frame *caller;
    unsigned depth;
    struct binding *bindings; // by symbol index
    struct basic_block *entry;
    struct basic_block *exit; // NULL in the kernel

    // For calls that come back to it; see stack.c.
    ref return_site;
    ARRAY(struct basic_block *) resumptions;
};

struct recursive_call {
    struct basic_block *save, *restore, *rest;
    const struct ptx_statement *origin;
    ref first_result, end_of_results;
};

struct translator {
    struct ir *ir;
    struct workspace *workspace;
    const struct ptx_module *module;
    struct frame *frame;
    struct binding *module_bindings;
    uint32_t positions;
    size_t translated_statements;
    ref carry;
    ref stack_pointer;
    uint32_t stack_bytes; // of the open frames
    ref allocated_bytes;  // by alloca
    ref dynamic_shared_base;
    bool has_grid_barrier;
    bool has_constant_pointers; // among the kernel's parameters, as in OpenCL
    bool has_generic_constants; // an address in .const is a generic one; see layout.c
    struct table checked_opcodes;
    uint32_t shared_bytes;
    uint32_t dynamic_alignment_bytes;
    ARRAY(struct recursive_call) recursive_calls;

    // The statement at hand. A modifier is emptied when taken, and any left over is refused.
    const struct ptx_statement *statement;
    const struct ptx_opcode *opcode;
    struct text modifiers[MOST_MODIFIERS];
    size_t modifier_count;
};

struct ptx_opcode {
    const char *name;
    void (*translate)(struct translator *);
    uint8_t code; // what a shared translation makes of it
    uint8_t mode;
};

// Each table ends with a null name, and their list with NULL.
extern const struct ptx_opcode *const opcode_tables[];
extern const struct ptx_opcode arithmetic_opcodes[], comparison_opcodes[], bit_opcodes[],
    conversion_opcodes[], access_opcodes[], control_opcodes[], warp_opcodes[], matrix_opcodes[],
    wmma_opcodes[], mbarrier_opcodes[], bulk_opcodes[], video_opcodes[], stack_opcodes[],
    texture_opcodes[], warpgroup_opcodes[];

static inline bool has_short_addresses(const struct translator *t) {
    return t->module->address_bits == WORD_BITS;
}

bool translate_packed_pair(struct translator *t); // false unless the type is u16x2 or s16x2

void translate_kernel(struct ir *ir, const struct ptx_module *module,
                      const struct ptx_function *kernel);

// ---- Control (translate.c, control.c, stack.c).

void start_block(struct translator *t, struct basic_block *block); // falls into it
// Ends the current block with a jump, taken if `condition` holds, and starts the next.
void branch_to(struct translator *t, ref condition, struct basic_block *target);
struct frame *frame_open(struct translator *t, const struct ptx_function *function);
void translate_body(struct translator *t);

// Jumps back to `frame`, whose parameters become `arguments`; returns copies of its results.
ref_list call_recursively(struct translator *t, struct frame *frame, ref_list arguments);
void return_to_recursive_calls(struct translator *t, const struct frame *frame);
void save_around_recursive_calls(struct translator *t);

// ---- Symbols (layout.c).

void lay_out_module(struct translator *t, const struct ptx_function *kernel);
void lay_out_frame(struct translator *t);
void finish_layout(struct translator *t);
struct binding *binding_of(struct translator *t, const struct ptx_symbol *symbol, uint32_t element);
struct word_refs address_of(struct translator *t, const struct ptx_symbol *symbol, uint64_t offset);
struct word_refs address_of_grid_barrier(struct translator *t);
uint64_t window_of(const struct translator *t, enum space space); // 0 for global memory
uint32_t function_address(const struct ptx_symbol *function);
unsigned symbol_words(const struct ptx_symbol *symbol);

// The words of a list of the current frame's parameters or results.
ref_list read_formals(struct translator *t, symbol_list formals);
void write_formals(struct translator *t, symbol_list formals, ref_list words);

// ---- What a statement needs (availability.c).

void check_availability(struct translator *t, struct text name); // before any modifier is taken
void require_sm(struct translator *t, struct text subject, unsigned sm_version);

// ---- Special registers (special.c).

// False if the name is none of them. A predicate's words are the number 0 or 1.
bool read_special(struct translator *t, struct text name, struct word_refs *words);

// ---- Modifiers and operands (operands.c).

noreturn void refuse_statement(struct translator *t, const char *cause);
void require_operands(struct translator *t, size_t fewest, size_t most);

bool take_modifier(struct translator *t, const char *name);
int take_any_of(struct translator *t, const char *const *names); // null-terminated; or NO_CHOICE
unsigned require_any_of(struct translator *t, const char *const *names);
const struct data_type *take_data_type(struct translator *t); // the first one left
const struct data_type *take_arithmetic_type(struct translator *t);
void require_arithmetic_type(struct translator *t, const struct data_type *type);
const struct data_type *type_called(const char *name);
enum space take_space(struct translator *t);
void take_float_modifiers(struct translator *t, struct op *op);

static inline unsigned type_words(const struct data_type *type) {
    return (type->bits + WORD_BITS - 1U) / WORD_BITS;
}

// Arithmetic on narrow integers is done on whole words.
enum type working_type(const struct data_type *type);

const struct ptx_operand *operand_at(struct translator *t, size_t index);
const struct ptx_operand *item_of(struct translator *t, const struct ptx_operand *vector,
                                  size_t index, size_t count);

// The bits of a word above a narrow type are arbitrary, until extended.
struct word_refs read_operand(struct translator *t, const struct ptx_operand *operand,
                              const struct data_type *type);
struct word_refs read_source(struct translator *t, size_t index, const struct data_type *type);
struct word_refs read_extended(struct translator *t, size_t index, const struct data_type *type);
ref read_word(struct translator *t, size_t index);
ref read_predicate(struct translator *t, const struct ptx_operand *operand);
struct word_refs read_vector(struct translator *t, const struct ptx_operand *operand,
                             const struct data_type *type, unsigned count); // packed
ref sign_word(struct ir *ir, ref word, enum type type); // the high word of its extension

void write_operand(struct translator *t, const struct ptx_operand *operand,
                   const struct data_type *type, struct word_refs words);
void write_result(struct translator *t, const struct data_type *type, struct word_refs words);
void write_word(struct translator *t, ref word);
void write_predicate(struct translator *t, const struct ptx_operand *operand, ref predicate);
void write_word_and_predicate(struct translator *t, const struct node *node); // d, or d|p
void write_vector(struct translator *t, const struct ptx_operand *operand,
                  const struct data_type *type, unsigned count, struct word_refs packed);

// ---- Memory (access.c).

struct word_refs read_address(struct translator *t, const struct ptx_operand *operand);
struct node access_at(enum opcode code, enum space space, struct word_refs address, unsigned bytes);

// ---- Barrier objects and clusters (mbarrier.c), and bulk copies (bulk.c).

// For an operation whose shared addresses may lead to other blocks.
static inline uint8_t cluster_space(const struct translator *t) {
    return t->module->uses_ranks ? SPACE_GENERIC : SPACE_SHARED;
}

ref rank_in_address(struct ir *ir, ref address);
void translate_arrival_of_copies(struct translator *t);
void report_stored_bytes(struct translator *t, unsigned bytes); // for st.async and red.async
void translate_cluster_barrier(struct translator *t);
void translate_bulk_copy(struct translator *t);
void translate_map_control(struct translator *t, enum bulk_action action);

#endif
