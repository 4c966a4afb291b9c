// Branches, calls and exits.
#include "isa/base/demangle.h"
#include "isa/ptx/translate/translate.h"

#include <string.h>

static struct basic_block *target_block(struct translator *t, const struct ptx_operand *operand) {
    if (!operand->symbol || operand->symbol->kind != SYMBOL_LABEL)
        give_up(t->workspace, "'%.*s' is not a label of this function", TEXT_ARGS(operand->name));
    return binding_of(t, operand->symbol, 0)->block;
}

static void translate_branch(struct translator *t) {
    take_modifier(t, "uni");
    require_operands(t, 1, 1);
    const struct ptx_operand *guard = t->statement->guard;
    branch_to(t, guard ? read_predicate(t, guard) : REF_TRUE, target_block(t, operand_at(t, 0)));
}

// A jump table becomes a binary search.
static void search_targets(struct translator *t, ref index, const struct ptx_operand *targets,
                           uint32_t first, uint32_t count) {
    if (count == 1) {
        branch_to(t, REF_TRUE, target_block(t, &targets[first]));
        return;
    }
    struct ir *ir = t->ir;
    struct basic_block *upper = ir_block(ir);
    const uint32_t half = count / 2;
    const struct word_refs middle = ir_literals(ir, first + half, 1);
    branch_to(t, ir_compare(ir, COMPARE_GREATER_EQUAL, TYPE_U32, WORDS(index), middle), upper);
    search_targets(t, index, targets, first, half);
    start_block(t, upper);
    search_targets(t, index, targets, first + half, count - half);
}

static void translate_indexed_branch(struct translator *t) {
    take_modifier(t, "idx");
    take_modifier(t, "uni");
    const struct ptx_symbol *list = operand_at(t, 1)->symbol;
    if (!list || !list->targets || list->targets->count == 0)
        refuse_statement(t, "needs a list of .branchtargets");
    search_targets(t, read_word(t, 0), list->targets->items, 0, (uint32_t)list->targets->count);
}

static void translate_exit(struct translator *t) {
    take_modifier(t, "uni");
    if (t->opcode->code == OP_TRAP)
        ir_add(t->ir, (struct node){.op = {.code = OP_TRAP}});
    branch_to(t, REF_TRUE, t->opcode->code == OP_RETURN ? t->frame->exit : NULL);
}

// ---- Calls.

struct call {
    const struct ptx_operand *results;
    ref_list arguments;
};

static symbol_list only_symbol(const struct ptx_operand *operand) {
    return (symbol_list){(struct ptx_symbol **)&operand->symbol, 1, 1};
}

static bool names_parameter(const struct ptx_operand *operand) {
    return operand->kind == PTX_NAME && operand->symbol &&
           operand->symbol->kind == SYMBOL_PARAMETER;
}

static const struct data_type *passed_type(const struct ptx_operand *operand,
                                           const struct ptx_symbol *formal) {
    if (operand->symbol && operand->symbol->kind == SYMBOL_REGISTER)
        return operand->symbol->type;
    return formal ? formal->type : type_called("b32");
}

static ref_list read_arguments(struct translator *t, const struct ptx_operand *list,
                               const struct ptx_function *callee) {
    ref_list arguments = {0};
    for (size_t i = 0; list && i < list->count; i++) {
        const struct ptx_operand *item = &list->items[i];
        const struct ptx_symbol *formal =
            callee && i < callee->parameters.count ? callee->parameters.items[i] : NULL;
        struct word_refs words = {0};
        ref_list part = {words.word, 0, 0};
        if (names_parameter(item)) {
            part = read_formals(t, only_symbol(item));
        } else {
            words = read_operand(t, item, passed_type(item, formal));
            part.count = word_count(words);
        }
        for (size_t k = 0; k < part.count; k++)
            PUSH(t->workspace, &arguments, part.items[k]);
    }
    return arguments;
}

static void write_call_results(struct translator *t, const struct ptx_operand *list,
                               ref_list words) {
    for (size_t i = 0; list && i < list->count; i++) {
        const struct ptx_operand *item = &list->items[i];
        if (item->kind != PTX_NAME || !item->symbol || item->symbol->kind > SYMBOL_PARAMETER ||
            symbol_words(item->symbol) > words.count || words.count == 0)
            refuse_statement(t, "does not match its function's declaration");
        struct ptx_symbol element = *item->symbol;
        struct ptx_symbol *elements[] = {&element};
        element.index += item->element;
        write_formals(t, (symbol_list){elements, 1, 1}, words);
        words.items += symbol_words(&element);
        words.count -= symbol_words(&element);
    }
}

static ref_list call_system(struct translator *t, const struct ptx_function *callee,
                            ref_list arguments) {
    const enum system_call call = system_call_named(callee->name);
    if (call == SYSTEM_CALLS)
        give_up(t->workspace, "%s is called but not defined here; %s",
                shown_name(callee->name).chars,
                strstr(callee->name, "cuda")
                    ? "device-side launch and the device runtime are unsupported"
                    : "link it in first");
    if (has_short_addresses(t) && call >= SYSTEM_MALLOC)
        give_up(t->workspace, "%s is unsupported with 32-bit addresses; compile with -m64",
                callee->name);
    if (has_short_addresses(t) && call == SYSTEM_ASSERT) {
        ir_add(t->ir, (struct node){.op = {.code = OP_TRAP}});
        return (ref_list){0};
    }
    ref words[] = {REF_ZERO, REF_ZERO, REF_ZERO, REF_ZERO, REF_ZERO, REF_ZERO, REF_ZERO};
    for (size_t i = 0; i < COUNT_OF(words) && i < arguments.count; i++)
        words[i] = arguments.items[i];
    struct node *node =
        ir_add(t->ir, (struct node){.op = {.code = OP_SYSTEM, .mode = (uint8_t)call},
                                    .a = {{words[0], words[1]}},
                                    .b = {{words[2], words[3]}},
                                    .c = call == SYSTEM_ASSERT
                                             ? WORDS(words[4], REF_ZERO, words[5], words[6])
                                             : WORDS(words[4])});
    return (ref_list){node->d.word, word_count(node->d), 0};
}

static ref_list inline_call(struct translator *t, const struct ptx_function *callee,
                            ref_list arguments) {
    const struct ptx_statement *statement = t->statement;
    const uint32_t stack_bytes = t->stack_bytes;
    struct frame *frame = frame_open(t, callee);
    lay_out_frame(t);
    frame->entry = ir_block(t->ir);
    frame->exit = ir_block(t->ir);
    frame->return_site = ir_value(t->ir, VALUE_WORD);
    ir_copy(t->ir, frame->return_site, REF_ZERO);
    write_formals(t, callee->parameters, arguments);
    start_block(t, frame->entry);
    const ref allocated_bytes = ir_word(t->ir, OP_MOVE, TYPE_U32, t->allocated_bytes, 0, 0);
    translate_body(t);
    t->statement = t->ir->origin = statement;
    t->workspace->line = statement->line;
    start_block(t, frame->exit);
    ir_copy(t->ir, t->allocated_bytes, allocated_bytes);
    return_to_recursive_calls(t, frame);
    const ref_list results = read_formals(t, callee->results);
    t->frame = frame->caller;
    t->stack_bytes = stack_bytes;
    return results;
}

static void call_function(struct translator *t, const struct ptx_function *callee,
                          struct call call) {
    if (callee->is_kernel)
        refuse_statement(t, "names a kernel; device-side launch is unsupported");
    struct frame *frame = t->frame;
    while (frame && frame->function != callee)
        frame = frame->caller;
    const ref_list results = !callee->has_body ? call_system(t, callee, call.arguments)
                             : frame           ? call_recursively(t, frame, call.arguments)
                                               : inline_call(t, callee, call.arguments);
    write_call_results(t, call.results, results);
}

static size_t total_words(symbol_list formals) {
    size_t count = 0;
    FOR_EACH (struct ptx_symbol, formal, formals)
        count += symbol_words(formal);
    return count;
}

static bool fits_call(const struct ptx_symbol *symbol, struct call call) {
    const struct ptx_function *function = symbol->function;
    if (symbol->kind != SYMBOL_FUNCTION || !symbol->is_addressed || !function->has_body ||
        function->is_kernel)
        return false;
    size_t result_words = 0;
    for (size_t i = 0; call.results && i < call.results->count; i++)
        if (call.results->items[i].symbol && call.results->items[i].symbol->type)
            result_words += symbol_words(call.results->items[i].symbol);
    return total_words(function->parameters) == call.arguments.count &&
           total_words(function->results) == result_words;
}

// Tries each function whose address is taken and whose signature fits.
static void call_indirectly(struct translator *t, struct word_refs address, struct call call) {
    struct ir *ir = t->ir;
    struct basic_block *done = ir_block(ir);
    FOR_EACH (struct ptx_symbol, symbol, t->module->symbols) {
        if (!fits_call(symbol, call))
            continue;
        struct basic_block *other = ir_block(ir);
        const struct word_refs wanted = ir_literals(ir, function_address(symbol), 1);
        branch_to(t, ir_compare(ir, COMPARE_NOT_EQUAL, TYPE_U32, address, wanted), other);
        call_function(t, symbol->function, call);
        branch_to(t, REF_TRUE, done);
        start_block(t, other);
    }
    ir_add(ir, (struct node){.op = {.code = OP_REFUSE},
                             .refusal = "a pointer to no function of this file"});
    branch_to(t, REF_TRUE, NULL);
    start_block(t, done);
}

static void translate_call(struct translator *t) {
    take_modifier(t, "uni");
    const struct ptx_statement *statement = t->statement;
    const size_t at = operand_at(t, 0)->kind == PTX_LIST;
    const struct ptx_operand *callee = operand_at(t, at);
    const bool is_direct = callee->symbol && callee->symbol->kind == SYMBOL_FUNCTION;
    const bool has_arguments =
        statement->operand_count > at + 1 && statement->operands[at + 1].kind == PTX_LIST;
    const struct call call = {at ? operand_at(t, 0) : NULL,
                              read_arguments(t, has_arguments ? operand_at(t, at + 1) : NULL,
                                             is_direct ? callee->symbol->function : NULL)};
    if (is_direct)
        call_function(t, callee->symbol->function, call);
    else
        call_indirectly(t, WORDS(read_word(t, at)), call);
}

// Hints to a profiler, or to the launch of another kernel.
static void translate_nothing(struct translator *t) {
    t->modifier_count = 0;
}

const struct ptx_opcode control_opcodes[] = {
    {"bra", translate_branch, OP_JUMP, 0},
    {"brx", translate_indexed_branch, 0, 0},
    {"ret", translate_exit, OP_RETURN, 0},
    {"exit", translate_exit, OP_EXIT, 0},
    {"trap", translate_exit, OP_TRAP, 0},
    {"brkpt", translate_exit, OP_TRAP, 0},
    {"call", translate_call, 0, 0},
    {"pmevent", translate_nothing, 0, 0},
    {"griddepcontrol", translate_nothing, 0, 0},
    {0},
};
