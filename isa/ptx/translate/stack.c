// What needs a stack that grows: recursion and alloca.
//
// A call to a function that is already being inlined jumps back to that copy. Around the jump, the
// values still needed afterwards go on the stack; among them is a number that tells the copy's exit
// where to resume.
#include "isa/ptx/ir/flow.h"
#include "isa/ptx/ir/liveness.h"
#include "isa/ptx/translate/translate.h"

static ref_list copies_of(struct ir *ir, ref_list words) {
    ref_list copies = {0};
    for (size_t i = 0; i < words.count; i++) {
        const bool is_predicate = value_of(ir, words.items[i])->kind == VALUE_PREDICATE;
        const ref copy = ir_value(ir, is_predicate ? VALUE_PREDICATE : VALUE_WORD);
        ir_copy(ir, copy, words.items[i]);
        PUSH(ir->workspace, &copies, copy);
    }
    return copies;
}

static struct basic_block *start_new_block(struct translator *t) {
    start_block(t, ir_block(t->ir));
    return t->ir->block;
}

ref_list call_recursively(struct translator *t, struct frame *frame, ref_list arguments) {
    struct ir *ir = t->ir;
    struct frame *caller = t->frame;
    struct recursive_call call = {.origin = t->statement};
    arguments = copies_of(ir, arguments);
    t->frame = frame;
    call.save = start_new_block(t);
    start_new_block(t);
    write_formals(t, frame->function->parameters, arguments);
    ir_copy(ir, frame->return_site, ir_literal(ir, (uint32_t)frame->resumptions.count + 1));
    branch_to(t, REF_TRUE, frame->entry);

    PUSH(t->workspace, &frame->resumptions, ir->block);
    ref_list results = read_formals(t, frame->function->results);
    call.first_result = (ref)ir->values.count;
    results = copies_of(ir, results);
    call.end_of_results = (ref)ir->values.count;
    call.restore = start_new_block(t);
    call.rest = start_new_block(t);
    t->frame = caller;
    PUSH(t->workspace, &t->recursive_calls, call);
    return results;
}

void return_to_recursive_calls(struct translator *t, const struct frame *frame) {
    for (size_t i = 0; i < frame->resumptions.count; i++) {
        const struct word_refs site = ir_literals(t->ir, i + 1, 1);
        branch_to(t, ir_compare(t->ir, COMPARE_EQUAL, TYPE_U32, WORDS(frame->return_site), site),
                  frame->resumptions.items[i]);
    }
}

static void move_stack(struct translator *t, uint32_t bytes) {
    const ref moved = ir_with_literal(t->ir, OP_ADD, TYPE_U32, t->stack_pointer, bytes);
    ir_copy(t->ir, t->stack_pointer, moved);
}

static void save_and_restore(struct translator *t, const struct recursive_call *call, ref value,
                             uint32_t depth_bytes) {
    struct ir *ir = t->ir;
    const bool is_predicate = value_of(ir, value)->kind == VALUE_PREDICATE;
    struct node access = access_at(OP_STORE, SPACE_LOCAL, WORDS(t->stack_pointer), WORD_BYTES);
    access.op.immediate = -depth_bytes;
    struct node load = access;
    load.op.code = OP_LOAD;

    ir->block = call->save;
    access.b = WORDS(is_predicate ? ir_select(ir, value, ir_literal(ir, 1), REF_ZERO) : value);
    ir_add(ir, access);

    ir->block = call->restore;
    ref loaded = ir_add(ir, load)->d.word[0];
    if (is_predicate)
        loaded = ir_compare(ir, COMPARE_NOT_EQUAL, TYPE_U32, WORDS(loaded), WORDS(REF_ZERO));
    ir_copy(ir, value, loaded);
}

// Leaves in each `rest` block's live_in what it needs, counting what later calls will save: for
// that, a call is taken to lead straight to its rest as well. Returns, by value, those that need no
// saving.
static const bool *find_values_to_save(struct translator *t) {
    struct ir *ir = t->ir;
    bool *is_kept_apart = NEW(t->workspace, bool, ir->values.count);
    is_kept_apart[t->stack_pointer] = is_kept_apart[t->allocated_bytes] =
        is_kept_apart[t->dynamic_shared_base] = true;
    flow_analyse(ir);
    for (size_t i = 0; i < t->recursive_calls.count; i++) {
        const struct recursive_call *call = &t->recursive_calls.items[i];
        PUSH(t->workspace, &call->rest->predecessors, call->save);
        for (ref result = call->first_result; result < call->end_of_results; result++)
            is_kept_apart[result] = true;
    }
    find_liveness(ir);
    for (size_t i = 0; i < t->recursive_calls.count; i++)
        t->recursive_calls.items[i].rest->predecessors.count--;
    return is_kept_apart;
}

// Each level takes the kernel's local variables again, below the saved values.
void save_around_recursive_calls(struct translator *t) {
    struct ir *ir = t->ir;
    if (t->recursive_calls.count == 0)
        return;
    builder_program(ir->builder)->has_unbounded_stack = true;
    const bool *is_kept_apart = find_values_to_save(t);
    for (size_t i = 0; i < t->recursive_calls.count; i++) {
        const struct recursive_call *call = &t->recursive_calls.items[i];
        const ref_list live = call->rest->live_in;
        const uint32_t frame_bytes =
            whole_frame_bytes(ir->local_bytes + (uint32_t)live.count * WORD_BYTES);
        ir->origin = call->origin;
        ir->block = call->restore;
        move_stack(t, frame_bytes);
        for (uint32_t k = 0; k < live.count; k++) {
            const ref value = live.items[k];
            if (!is_kept_apart[value])
                save_and_restore(t, call, value, ir->local_bytes + (k + 1) * WORD_BYTES);
        }
        ir->block = call->save;
        move_stack(t, -frame_bytes);
    }
}

// ---- alloca takes memory from the bottom of the stack's room upwards, so that everything else
// stays at a known distance from the top.

enum { ALLOCA_LIMIT_BYTES = 4 * KIB };

static void translate_allocate(struct translator *t) {
    struct ir *ir = t->ir;
    const struct data_type *type = take_data_type(t);
    const uint32_t asked =
        t->statement->operand_count > 2 ? (uint32_t)operand_at(t, 2)->number.bits : 0;
    const uint32_t mask = (asked > STACK_ALIGNMENT_BYTES ? asked : STACK_ALIGNMENT_BYTES) - 1;
    const ref padded = ir_with_literal(ir, OP_ADD, TYPE_U32, t->allocated_bytes, mask);
    const ref start = ir_with_literal(ir, OP_AND, TYPE_U32, padded, ~mask);
    const ref end = ir_word(ir, OP_ADD, TYPE_U32, start, read_word(t, 1), 0);
    struct basic_block *fits = ir_block(ir);
    builder_program(ir->builder)->has_unbounded_stack = true;
    branch_to(t,
              ir_compare(ir, COMPARE_LESS_EQUAL, TYPE_U32, WORDS(end),
                         ir_literals(ir, ALLOCA_LIMIT_BYTES, 1)),
              fits);
    ir_add(ir, (struct node){.op = {.code = OP_REFUSE}, .refusal = "more than 4 KB of alloca"});
    branch_to(t, REF_TRUE, NULL);
    start_block(t, fits);
    ir_copy(ir, t->allocated_bytes, end);
    write_result(t, type, WORDS(start, REF_ZERO));
}

static void translate_save_stack(struct translator *t) {
    write_result(t, take_data_type(t), WORDS(t->allocated_bytes, REF_ZERO));
}

static void translate_restore_stack(struct translator *t) {
    take_data_type(t);
    ir_copy(t->ir, t->allocated_bytes, read_word(t, 0));
}

const struct ptx_opcode stack_opcodes[] = {
    {"alloca", translate_allocate, 0, 0},
    {"stacksave", translate_save_stack, 0, 0},
    {"stackrestore", translate_restore_stack, 0, 0},
    {0},
};
