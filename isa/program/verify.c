// What the executor takes for granted about a program, whatever text it was read from.
#include "isa/base/demangle.h"
#include "isa/program/program.h"

enum { MAX_REGISTER_NUMBER = 1 << 20 };

static bool is_predicate(slot operand) {
    enum slot_kind kind = slot_kind(operand);
    return kind == KIND_ZERO || (kind >= KIND_PREDICATE && kind < SLOT_KINDS &&
                                 slot_number(operand) < MAX_REGISTER_NUMBER);
}

static bool is_value(const struct program *program, slot operand, unsigned words) {
    uint32_t end = slot_number(operand) + words;
    if (words == 0)
        return true;
    if (operand & SLOT_NOT)
        return false;
    switch (slot_kind(operand)) {
    case KIND_ZERO:
        return true;
    case KIND_REGISTER:
    case KIND_UNIFORM:
        return end <= MAX_REGISTER_NUMBER;
    case KIND_TEMPORARY:
        return end <= MAX_TEMPORARIES;
    case KIND_LITERAL:
        return slot_number(operand) < program->literal_count; // missing high words are zero
    case KIND_CONSTANT:
        return end <= CONSTANT_BANKS * (CONSTANT_BANK_BYTES / sizeof(uint32_t));
    default:
        return false;
    }
}

static const char *complaint_about(const struct program *program, const struct op *op) {
    if (!op_is_well_formed(op) || (op->code == OP_REFUSE && op->immediate >= program->string_count))
        return "has a type, size or mode that its operation does not take";
    struct op_widths widths = op_widths(op);
    bool reads_right = op->code == OP_PREDICATE_LOGIC
                           ? is_predicate(op->a) && is_predicate(op->b) && is_predicate(op->c)
                           : is_value(program, op->a, widths.a) &&
                                 is_value(program, op->b, widths.b) &&
                                 is_value(program, op->c, widths.c);
    if (!reads_right || !is_predicate(op->p) || !is_predicate(op->guard))
        return "reads an operand of the wrong kind";
    if (!is_value(program, op->d, widths.d) || slot_kind(op->d) > KIND_TEMPORARY ||
        !is_predicate(op->q) || (op->q & SLOT_NOT && slot_kind(op->q) != KIND_ZERO))
        return "writes an operand of the wrong kind";
    if (op_has_target(op) && (widths.a == 0 || slot_kind(op->a) == KIND_ZERO) &&
        program_instruction_at(program, op->immediate) < 0)
        return "jumps outside the kernel";
    return NULL;
}

static bool check_instructions(const struct program *program, wt_error *error) {
    if (program->instruction_count == 0)
        return FAIL(error, "kernel %s has no instructions", shown_name(program->name).chars);
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        const struct instruction *instruction = &program->instructions[i];
        for (uint32_t k = 0; k < instruction->op_count; k++) {
            const char *complaint =
                complaint_about(program, &program->ops[instruction->first_op + k]);
            if (complaint)
                return FAIL(error, "line %u: `%s` %s", program->annotations[i].listing_line,
                            program->annotations[i].text, complaint);
        }
    }
    return true;
}

static uint64_t holder_bytes(const struct program *program, const struct relocation *relocation) {
    if (relocation->place == RELOCATE_BANK)
        return relocation->holder < CONSTANT_BANKS ? CONSTANT_BANK_BYTES : 0;
    if (relocation->place == RELOCATE_LITERAL)
        return program->literal_count * sizeof *program->literals;
    if (relocation->holder >= program->variable_count ||
        program->variables[relocation->holder].space != SPACE_GLOBAL)
        return 0;
    return program->variables[relocation->holder].size_bytes;
}

static bool check_relocations(const struct program *program, wt_error *error) {
    for (uint32_t i = 0; i < program->relocation_count; i++) {
        const struct relocation *relocation = &program->relocations[i];
        uint64_t room_bytes = holder_bytes(program, relocation);
        if (relocation->variable >= program->variable_count ||
            room_bytes < program_pointer_bytes(program) ||
            relocation->offset_bytes > room_bytes - program_pointer_bytes(program))
            return FAIL(error, "a relocation in kernel %s lies outside its data",
                        shown_name(program->name).chars);
    }
    return true;
}

bool program_verify(const struct program *program, wt_error *error) {
    return check_instructions(program, error) && check_relocations(program, error);
}
