// Gives each symbol a place: values, or bytes of one of the memory spaces.
#include "isa/base/arithmetic.h"
#include "isa/base/demangle.h"
#include "isa/ptx/translate/translate.h"

#include <string.h>

enum {
    SHARED_LIMIT_BYTES = 256 * KIB,
    LOCAL_LIMIT_BYTES = 512 * KIB,
    PARAMETER_LIMIT_BYTES = 32 * KIB,
    ADDRESS_BYTES = 8,
    FUNCTION_SPACING = 16,
};

// Takes the symbol's bytes from `*used_bytes` on, and returns where they start.
static uint32_t take_bytes(struct translator *t, const struct ptx_symbol *symbol,
                           uint32_t *used_bytes, uint32_t limit_bytes, const char *space) {
    const uint64_t start = round_up(*used_bytes, symbol->alignment_bytes);
    if (start + symbol->size_bytes > limit_bytes) {
        t->workspace->line = symbol->line;
        give_up(t->workspace, "'%s' does not fit in the %u KB of %s",
                shown_name_of_text(symbol->name).chars, limit_bytes / KIB, space);
    }
    *used_bytes = (uint32_t)(start + symbol->size_bytes);
    return (uint32_t)start;
}

uint64_t window_of(const struct translator *t, enum space space) {
    static const uint64_t windows[SPACE_GENERIC] = {[SPACE_LOCAL] = LOCAL_WINDOW,
                                                    [SPACE_SHARED] = SHARED_WINDOW,
                                                    [SPACE_CONSTANT] = CONSTANT_WINDOW};
    return windows[space] >> (has_short_addresses(t) ? LOW_WINDOW_SHIFT : 0);
}

uint32_t function_address(const struct ptx_symbol *function) {
    return (function->index + 1) * FUNCTION_SPACING;
}

// ---- The module's variables. All are declared, used or not, so that any may be given contents.

static void put_address(const struct translator *t, uint8_t *bytes, size_t size_bytes,
                        uint64_t offset_bytes, uint64_t address) {
    const unsigned count = has_short_addresses(t) ? WORD_BYTES : ADDRESS_BYTES;
    for (uint64_t i = 0; i < count && offset_bytes + i < size_bytes; i++)
        bytes[offset_bytes + i] = (uint8_t)(address >> 8 * i);
}

static struct contents initial_contents(struct translator *t, const struct ptx_symbol *symbol) {
    const size_t size_bytes = symbol->initial.count;
    uint8_t *bytes = NEW(t->workspace, uint8_t, size_bytes);
    if (size_bytes > 0)
        memcpy(bytes, symbol->initial.items, size_bytes);
    for (size_t i = 0; i < symbol->addresses.count; i++) {
        const struct initial_address *address = &symbol->addresses.items[i];
        uint64_t bits = (uint64_t)address->addend;
        if (address->symbol->kind == SYMBOL_FUNCTION)
            bits += function_address(address->symbol);
        else
            bits += t->module_bindings[address->symbol->index].at +
                    (address->is_generic || t->has_generic_constants ? window_of(t, SPACE_CONSTANT)
                                                                     : 0);
        if (address->symbol->kind != SYMBOL_GLOBAL)
            put_address(t, bytes, size_bytes, address->offset_bytes, bits);
    }
    return (struct contents){bytes, size_bytes};
}

static uint32_t declare_variable(struct translator *t, const struct ptx_symbol *symbol) {
    struct variable variable = {workspace_text(t->workspace, symbol->name),
                                .size_bytes = symbol->size_bytes};
    const struct contents contents = initial_contents(t, symbol);
    if (symbol->kind == SYMBOL_GLOBAL) {
        variable.space = SPACE_GLOBAL;
        variable.initial = contents;
    } else {
        variable.space = SPACE_CONSTANT;
        variable.constant_address = t->module_bindings[symbol->index].at;
        builder_constants(t->ir->builder, VARIABLE_BANK, variable.constant_address & UINT16_MAX,
                          contents.bytes, contents.size_bytes);
    }
    return builder_variable(t->ir->builder, variable);
}

static void relocate(struct translator *t, const struct ptx_symbol *symbol,
                     const uint32_t *variables) {
    const uint32_t offset_bytes = t->module_bindings[symbol->index].at & UINT16_MAX;
    const bool is_global = symbol->kind == SYMBOL_GLOBAL;
    if (is_global)
        builder_relocation(t->ir->builder,
                           (struct relocation){RELOCATE_BANK, ADDRESS_BANK, offset_bytes,
                                               variables[symbol->index], 0});
    for (size_t i = 0; i < symbol->addresses.count; i++) {
        const struct initial_address *address = &symbol->addresses.items[i];
        if (address->symbol->kind == SYMBOL_GLOBAL)
            builder_relocation(
                t->ir->builder,
                (struct relocation){is_global ? RELOCATE_VARIABLE : RELOCATE_BANK,
                                    is_global ? variables[symbol->index] : VARIABLE_BANK,
                                    address->offset_bytes + (is_global ? 0 : offset_bytes),
                                    variables[address->symbol->index], address->addend});
    }
}

static void lay_out_variables(struct translator *t) {
    const symbol_list symbols = t->module->symbols;
    uint32_t constant_bytes = 0;
    uint32_t address_bytes = ADDRESS_BYTES; // after the grid barrier's
    FOR_EACH (struct ptx_symbol, symbol, symbols) {
        const struct ptx_symbol pointer = {symbol->name, .line = symbol->line,
                                           .alignment_bytes = ADDRESS_BYTES,
                                           .size_bytes = ADDRESS_BYTES};
        struct binding *binding = &t->module_bindings[symbol->index];
        if (symbol->kind == SYMBOL_CONSTANT) {
            binding->home = HOME_CONSTANT;
            binding->at = VARIABLE_BANK << BANK_SHIFT |
                          take_bytes(t, symbol, &constant_bytes, CONSTANT_BANK_BYTES, "constants");
        } else if (symbol->kind == SYMBOL_GLOBAL) {
            binding->home = HOME_GLOBAL;
            binding->at = ADDRESS_BANK << BANK_SHIFT |
                          take_bytes(t, &pointer, &address_bytes, CONSTANT_BANK_BYTES, "addresses");
        }
    }
    uint32_t *variables = NEW(t->workspace, uint32_t, symbols.count);
    FOR_EACH (struct ptx_symbol, symbol, symbols)
        if (t->module_bindings[symbol->index].home != HOME_NONE)
            variables[symbol->index] = declare_variable(t, symbol);
    FOR_EACH (struct ptx_symbol, symbol, symbols)
        if (t->module_bindings[symbol->index].home != HOME_NONE)
            relocate(t, symbol, variables);
}

// The driver gives cooperative groups two words to count blocks in.
struct word_refs address_of_grid_barrier(struct translator *t) {
    struct builder *builder = t->ir->builder;
    const struct variable words = {
        .name = "grid barrier", .space = SPACE_GLOBAL, .size_bytes = 2 * WORD_BYTES};
    if (!t->has_grid_barrier)
        builder_relocation(builder, (struct relocation){RELOCATE_BANK, ADDRESS_BANK, 0,
                                                        builder_variable(builder, words), 0});
    t->has_grid_barrier = true;
    return WORDS(ir_constant(t->ir, ADDRESS_BANK << BANK_SHIFT),
                 ir_constant(t->ir, ADDRESS_BANK << BANK_SHIFT | WORD_BYTES));
}

// The driver binds what a constant pointer points to to a bank. On Hopper it leaves it in global
// memory, which is also the only place to look if the file has no constants of its own.
static void choose_constant_addresses(struct translator *t, const struct ptx_function *kernel) {
    bool has_constants = false;
    FOR_EACH (struct ptx_symbol, symbol, t->module->symbols)
        has_constants |= symbol->kind == SYMBOL_CONSTANT;
    FOR_EACH (struct ptx_symbol, parameter, kernel->parameters)
        t->has_constant_pointers |= parameter->points_to_constants;
    t->has_generic_constants =
        t->has_constant_pointers ? t->ir->target.sm_version >= SM_HOPPER : !has_constants;
}

void lay_out_module(struct translator *t, const struct ptx_function *kernel) {
    struct ir *ir = t->ir;
    t->module_bindings = NEW(t->workspace, struct binding, t->module->symbols.count);
    t->shared_bytes = ir->target.reserved_shared_bytes;
    t->dynamic_alignment_bytes = 1;
    t->dynamic_shared_base = ir_value(ir, VALUE_WORD);
    builder_program(ir->builder)->has_short_addresses = has_short_addresses(t);
    choose_constant_addresses(t, kernel);
    lay_out_variables(t);
    for (unsigned special = SPECIAL_BLOCK_SIZE_X; special < SPECIALS; special++)
        builder_launch_value(ir->builder, launch_value_offset(special), special);
    uint32_t parameter_bytes = 0;
    FOR_EACH (struct ptx_symbol, parameter, kernel->parameters) {
        if (parameter->kind != SYMBOL_PARAMETER)
            give_up(t->workspace, "a kernel's parameters must be .param");
        const uint32_t offset_bytes =
            first_parameter_offset_bytes(ir->target.sm_version) +
            take_bytes(t, parameter, &parameter_bytes, PARAMETER_LIMIT_BYTES, "parameters");
        builder_parameter(ir->builder,
                          (struct parameter){.offset_bytes = offset_bytes,
                                             .size_bytes = (uint32_t)parameter->size_bytes,
                                             .is_bound_to_bank = parameter->points_to_constants &&
                                                                 !t->has_generic_constants});
        t->frame->bindings[parameter->index] = (struct binding){HOME_CONSTANT, offset_bytes, NULL};
    }
}

void finish_layout(struct translator *t) {
    struct program *program = builder_program(t->ir->builder);
    const uint32_t dynamic_base = (uint32_t)round_up(t->shared_bytes, t->dynamic_alignment_bytes);
    const ref literal = ir_literal(t->ir, dynamic_base);
    value_of(t->ir, t->dynamic_shared_base)->replacement = literal;
    FOR_EACH (struct ptx_symbol, symbol, t->module->symbols)
        if (t->recursive_calls.count > 0 && symbol->kind <= SYMBOL_LOCAL)
            give_up(t->workspace, "recursion needs '%s' to be declared inside a function",
                    shown_name_of_text(symbol->name).chars);
    program->reserved_shared_bytes = t->ir->target.reserved_shared_bytes;
    program->static_shared_bytes = dynamic_base - program->reserved_shared_bytes;
}

// ---- A function's own symbols, and shared variables, which are placed when first named.

unsigned symbol_words(const struct ptx_symbol *symbol) {
    if (symbol->kind == SYMBOL_REGISTER)
        return type_words(symbol->type) * symbol->vector;
    const uint64_t bytes =
        symbol->size_bytes < LOCAL_LIMIT_BYTES ? symbol->size_bytes : LOCAL_LIMIT_BYTES;
    return (unsigned)((bytes + WORD_BYTES - 1) / WORD_BYTES);
}

// The stack grows down, so a variable is known by the distance to its first byte.
static uint32_t place_on_stack(struct translator *t, const struct ptx_symbol *symbol) {
    struct ptx_symbol padded = *symbol;
    if (padded.alignment_bytes < WORD_BYTES)
        padded.alignment_bytes = WORD_BYTES;
    padded.size_bytes = round_up(symbol->size_bytes, padded.alignment_bytes);
    take_bytes(t, &padded, &t->stack_bytes, LOCAL_LIMIT_BYTES, "local memory");
    if (t->stack_bytes > t->ir->local_bytes)
        t->ir->local_bytes = t->stack_bytes;
    return t->stack_bytes;
}

// A parameter needs memory only if its address is taken.
void lay_out_frame(struct translator *t) {
    if (!t->frame->caller)
        FOR_EACH (struct ptx_symbol, symbol, t->module->symbols)
            if (symbol->kind == SYMBOL_LOCAL)
                t->module_bindings[symbol->index] =
                    (struct binding){HOME_LOCAL, place_on_stack(t, symbol), NULL};
    FOR_EACH (struct ptx_symbol, symbol, t->frame->function->variables) {
        struct binding *binding = &t->frame->bindings[symbol->index];
        if (binding->home == HOME_NONE && (symbol->kind == SYMBOL_LOCAL || symbol->is_addressed))
            *binding = (struct binding){HOME_LOCAL, place_on_stack(t, symbol), NULL};
    }
}

struct binding *binding_of(struct translator *t, const struct ptx_symbol *symbol,
                           uint32_t element) {
    struct binding *binding = (is_module_wide(symbol) ? t->module_bindings : t->frame->bindings) +
                              symbol->index + element;
    if (binding->home != HOME_NONE || symbol->kind == SYMBOL_FUNCTION)
        return binding;
    if (symbol->kind == SYMBOL_LABEL) {
        binding->block = binding->block ? binding->block : ir_block(t->ir);
    } else if (symbol->kind == SYMBOL_SHARED) {
        binding->home = HOME_SHARED;
        if (!symbol->is_external)
            binding->at =
                take_bytes(t, symbol, &t->shared_bytes, SHARED_LIMIT_BYTES, "shared memory");
        else if (symbol->alignment_bytes > t->dynamic_alignment_bytes)
            t->dynamic_alignment_bytes = symbol->alignment_bytes;
    } else {
        *binding = (struct binding){HOME_REGISTERS, (uint32_t)t->ir->values.count, NULL};
        for (unsigned i = 0; i < symbol_words(symbol); i++)
            ir_value(t->ir, symbol->type->bits == 1 ? VALUE_PREDICATE : VALUE_WORD);
    }
    return binding;
}

struct word_refs address_of(struct translator *t, const struct ptx_symbol *symbol,
                            uint64_t offset) {
    struct ir *ir = t->ir;
    if (symbol->kind == SYMBOL_FUNCTION)
        return WORDS(ir_literal(ir, function_address(symbol)), REF_ZERO);
    const struct binding *binding = binding_of(t, symbol, 0);
    if (binding->home <= HOME_REGISTERS)
        refuse_statement(t, "has an operand of the wrong kind");
    if (!symbol->type)
        give_up(t->workspace, "'%s' is a texture or surface reference; only objects are supported",
                shown_name_of_text(symbol->name).chars);
    if (symbol->is_external && binding->home != HOME_SHARED)
        give_up(t->workspace, "'%s' is defined in another file; link the two first",
                shown_name_of_text(symbol->name).chars);
    if (binding->home == HOME_GLOBAL) {
        const struct word_refs base =
            WORDS(ir_constant(ir, binding->at), ir_constant(ir, binding->at + WORD_BYTES));
        return ir_binary(ir, OP_ADD, TYPE_U64, base, ir_literals(ir, offset, 2));
    }
    if (symbol->kind == SYMBOL_CONSTANT && t->has_generic_constants)
        return ir_literals(ir, window_of(t, SPACE_CONSTANT) + binding->at + offset, 2);
    const bool is_local = binding->home == HOME_LOCAL;
    const ref base = is_local              ? t->stack_pointer
                     : symbol->is_external ? t->dynamic_shared_base
                                           : REF_ZERO;
    const uint32_t distance = (uint32_t)offset + (is_local ? -binding->at : binding->at);
    const ref address = ir_with_literal(ir, OP_ADD, TYPE_U32, base, distance);
    if (binding->home != HOME_SHARED || !t->module->uses_ranks)
        return WORDS(address, REF_ZERO);
    return WORDS(ir_word(ir, OP_MULTIPLY_ADD, TYPE_U32, ir_special(ir, SPECIAL_CLUSTER_RANK),
                         ir_literal(ir, RANK_BYTES), address),
                 REF_ZERO);
}

// ---- Parameters and results of device functions.

static struct node access_word(struct translator *t, enum opcode code,
                               const struct ptx_symbol *symbol, unsigned word) {
    return access_at(code, SPACE_LOCAL, address_of(t, symbol, word * WORD_BYTES), WORD_BYTES);
}

ref_list read_formals(struct translator *t, symbol_list formals) {
    ref_list words = {0};
    FOR_EACH (struct ptx_symbol, formal, formals) {
        const struct binding *binding = binding_of(t, formal, 0);
        for (unsigned i = 0; i < symbol_words(formal); i++) {
            ref word = binding->at + i;
            if (binding->home == HOME_LOCAL)
                word = ir_add(t->ir, access_word(t, OP_LOAD, formal, i))->d.word[0];
            else if (binding->home == HOME_CONSTANT)
                word = ir_constant(t->ir, binding->at + i * WORD_BYTES);
            PUSH(t->workspace, &words, word);
        }
    }
    return words;
}

void write_formals(struct translator *t, symbol_list formals, ref_list words) {
    size_t taken = 0;
    FOR_EACH (struct ptx_symbol, formal, formals) {
        const struct binding *binding = binding_of(t, formal, 0);
        for (unsigned i = 0; i < symbol_words(formal); i++, taken++) {
            const bool wants_predicate = formal->type->bits == 1;
            if (taken == words.count || binding->home == HOME_CONSTANT ||
                (is_register(t->ir, words.items[taken]) &&
                 (value_of(t->ir, words.items[taken])->kind == VALUE_PREDICATE) != wants_predicate))
                refuse_statement(t, "does not match its function's declaration");
            if (binding->home == HOME_REGISTERS) {
                ir_copy(t->ir, binding->at + i, words.items[taken]);
                continue;
            }
            struct node store = access_word(t, OP_STORE, formal, i);
            store.b = WORDS(words.items[taken]);
            ir_add(t->ir, store);
        }
    }
}
