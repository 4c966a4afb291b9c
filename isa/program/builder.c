#include "isa/program/builder.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_OPS = 1 << 24 };

struct builder {
    struct program *program;
    wt_error error; // the first

    struct {
        size_t instructions, annotations, ops, literals, parameters, variables, relocations,
            launch_values, strings;
    } capacity;
    uint8_t *banks[CONSTANT_BANKS];

    // Of the current instruction.
    slot guard;
    uint32_t temporaries;
    uint32_t temporary_predicates;
    bool has_access;

    struct instruction discarded; // handed out after a failure
};

static bool has_failed(const struct builder *builder) {
    return builder->error.status != WT_OK;
}

static bool check_memory(struct builder *builder, bool is_allocated) {
    return !has_failed(builder) && (is_allocated || OUT_OF_MEMORY(&builder->error));
}

static bool check(struct builder *builder, bool holds, const char *complaint) {
    return !has_failed(builder) && (holds || FAIL(&builder->error, "%s", complaint));
}

#define RESERVE(builder, array, count)                                                         \
    check_memory(builder,                                                                      \
                 array_reserve((void *)&(builder)->program->array, &(builder)->capacity.array, \
                               (size_t)(count) + 1, sizeof((builder)->program->array[0])))

static const char *keep_string(struct builder *builder, const char *string) {
    if (!string)
        return NULL;
    const char *copy = arena_text(&builder->program->arena, text_of(string));
    return check_memory(builder, copy != NULL) ? copy : "";
}

struct builder *builder_create(const char *kernel_name, unsigned sm_version, wt_error *error) {
    struct builder *builder = calloc(1, sizeof *builder);
    struct program *program = calloc(1, sizeof *program);
    if (!builder || !program) {
        free(builder);
        free(program);
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    builder->program = program;
    program->name = keep_string(builder, kernel_name);
    program->sm_version = sm_version;
    return builder;
}

void builder_free(struct builder *builder) {
    if (builder)
        program_free(builder->program);
    free(builder);
}

struct program *builder_program(struct builder *builder) {
    return builder->program;
}

struct instruction *builder_instruction(struct builder *builder, uint32_t code_offset, slot guard,
                                        struct annotation annotation) {
    struct program *program = builder->program;
    uint32_t count = program->instruction_count;
    bool rises = count == 0 || program->instructions[count - 1].code_offset < code_offset;
    if (!check(builder, rises, "instruction addresses do not rise") ||
        !check(builder, count < MAX_OPS, "the kernel has over 16 million instructions") ||
        !RESERVE(builder, instructions, count) || !RESERVE(builder, annotations, count))
        return &builder->discarded;

    const char *last_file = count > 0 ? program->annotations[count - 1].source_file : NULL;
    bool same_file =
        last_file && annotation.source_file && strcmp(last_file, annotation.source_file) == 0;
    annotation.source_file = same_file ? last_file : keep_string(builder, annotation.source_file);
    annotation.text = keep_string(builder, annotation.text ? annotation.text : "");
    program->annotations[count] = annotation;
    program->instructions[count] = (struct instruction){
        .write_scoreboard = NO_SCOREBOARD,
        .read_scoreboard = NO_SCOREBOARD,
        .drain_scoreboard = NO_SCOREBOARD,
        .source_registers = {NO_REGISTER, NO_REGISTER, NO_REGISTER},
        .code_offset = code_offset,
        .first_op = program->op_count,
    };
    builder->guard = guard;
    builder->temporaries = 0;
    builder->temporary_predicates = 0;
    builder->has_access = false;
    return &program->instructions[program->instruction_count++];
}

static void append_op(struct builder *builder, struct op op) {
    struct program *program = builder->program;
    if (!check(builder, program->op_count < MAX_OPS, "the kernel has over 16 million operations") ||
        !RESERVE(builder, ops, program->op_count))
        return;
    program->ops[program->op_count++] = op;
    program->instructions[program->instruction_count - 1].op_count++;
}

// An instruction that overwrites its own guard goes on under a copy of it.
static void copy_guard(struct builder *builder) {
    slot copy = builder_temporary_predicate(builder);
    append_op(builder, (struct op){.code = OP_PREDICATE_LOGIC,
                                   .mode = TABLE_A,
                                   .q = copy,
                                   .a = builder->guard,
                                   .guard = SLOT_TRUE});
    builder->guard = copy;
}

static void describe_access(struct instruction *instruction, struct op *op) {
    if (op->code == OP_LOAD_MATRIX || op->code == OP_STORE_MATRIX) {
        op->bytes = 16;
        op->space = op->space == SPACE_NONE ? SPACE_SHARED : op->space;
    }
    if (op->code == OP_COPY || op_is_texture(op))
        op->space = SPACE_GLOBAL;
    if (instruction->space == SPACE_NONE)
        instruction->space = op->space;
    if (instruction->access_bytes == 0)
        instruction->access_bytes = op->bytes;
    if (op->code == OP_ATOMIC)
        instruction->is_ordered = true;
}

void builder_emit(struct builder *builder, struct op op) {
    struct program *program = builder->program;
    if (!check(builder, program->instruction_count > 0, "an operation precedes every instruction"))
        return;
    if (op_is_memory(&op)) {
        check(builder, !builder->has_access, "an instruction makes two memory accesses");
        builder->has_access = true;
        describe_access(&program->instructions[program->instruction_count - 1], &op);
    }
    if (op.code == OP_SYSTEM && op.mode == SYSTEM_PRINT)
        warn(&program->warnings, "printf is timed only roughly, as the same wait for every call");
    if (slot_kind(op.q) != KIND_ZERO && op.q == (builder->guard & ~SLOT_NOT))
        copy_guard(builder);
    op.guard = builder->guard;
    append_op(builder, op);
}

struct op *builder_last_op(struct builder *builder) {
    struct program *program = builder->program;
    return has_failed(builder) || program->instruction_count == 0 ||
                   program->instructions[program->instruction_count - 1].op_count == 0
               ? NULL
               : &program->ops[program->op_count - 1];
}

slot builder_value(struct builder *builder, struct op op) {
    op.d = builder_temporary(builder, op_is_well_formed(&op) ? op_widths(&op).d : 1);
    builder_emit(builder, op);
    return op.d;
}

slot builder_test(struct builder *builder, struct op op) {
    op.q = builder_temporary_predicate(builder);
    builder_emit(builder, op);
    return op.q;
}

void builder_refuse(struct builder *builder, const char *feature) {
    struct program *program = builder->program;
    if (!RESERVE(builder, strings, program->string_count))
        return;
    program->strings[program->string_count] = keep_string(builder, feature);
    builder_emit(builder, (struct op){.code = OP_REFUSE, .immediate = program->string_count++});
}

slot builder_temporary(struct builder *builder, unsigned words) {
    slot first = SLOT(KIND_TEMPORARY, builder->temporaries);
    builder->temporaries += words;
    check(builder, builder->temporaries <= MAX_TEMPORARIES, "an instruction is too complex");
    return first;
}

slot builder_temporary_predicate(struct builder *builder) {
    check(builder, builder->temporary_predicates < MAX_TEMPORARIES,
          "an instruction is too complex");
    return SLOT(KIND_TEMPORARY_PREDICATE, builder->temporary_predicates++);
}

slot builder_literal(struct builder *builder, uint32_t bits) {
    struct program *program = builder->program;
    if (!check(builder, program->literal_count < SLOT_NUMBERS - MAX_OPERAND_WORDS,
               "the kernel has over 16 million immediates") ||
        !RESERVE(builder, literals, program->literal_count))
        return SLOT_ZERO;
    program->literals[program->literal_count] = bits;
    return SLOT(KIND_LITERAL, program->literal_count++);
}

slot builder_literal64(struct builder *builder, uint64_t bits) {
    slot low = builder_literal(builder, (uint32_t)bits);
    builder_literal(builder, (uint32_t)(bits >> 32));
    return low;
}

void builder_parameter(struct builder *builder, struct parameter parameter) {
    struct program *program = builder->program;
    if (check(builder,
              (uint64_t)parameter.offset_bytes + parameter.size_bytes <= CONSTANT_BANK_BYTES,
              "a parameter lies outside its 64 KB constant bank") &&
        RESERVE(builder, parameters, program->parameter_count))
        program->parameters[program->parameter_count++] = parameter;
}

void builder_launch_value(struct builder *builder, uint32_t offset_bytes, enum special special) {
    struct program *program = builder->program;
    if (check(builder, offset_bytes <= CONSTANT_BANK_BYTES - sizeof(uint32_t),
              "a launch value lies outside its 64 KB constant bank") &&
        RESERVE(builder, launch_values, program->launch_value_count))
        program->launch_values[program->launch_value_count++] =
            (struct launch_value){offset_bytes, (uint8_t)special};
}

static bool check_bank_range(struct builder *builder, uint32_t bank, uint64_t offset_bytes,
                             uint64_t size_bytes) {
    return check(builder,
                 bank < CONSTANT_BANKS && size_bytes <= CONSTANT_BANK_BYTES &&
                     offset_bytes <= CONSTANT_BANK_BYTES - size_bytes,
                 "constant data lies outside the 64 KB constant banks");
}

void builder_constants(struct builder *builder, uint32_t bank, uint32_t offset_bytes,
                       const void *bytes, size_t size_bytes) {
    if (size_bytes == 0 || !check_bank_range(builder, bank, offset_bytes, size_bytes))
        return;
    if (!builder->banks[bank])
        builder->banks[bank] = arena_alloc(&builder->program->arena, CONSTANT_BANK_BYTES, 1);
    if (!check_memory(builder, builder->banks[bank] != NULL))
        return;
    memcpy(builder->banks[bank] + offset_bytes, bytes, size_bytes);
    struct contents *contents = &builder->program->banks[bank];
    contents->bytes = builder->banks[bank];
    if (contents->size_bytes < offset_bytes + size_bytes)
        contents->size_bytes = offset_bytes + size_bytes;
}

uint32_t builder_variable(struct builder *builder, struct variable variable) {
    struct program *program = builder->program;
    struct contents *initial = &variable.initial;
    if (variable.space == SPACE_CONSTANT)
        check_bank_range(builder, variable.constant_address >> BANK_SHIFT,
                         variable.constant_address & UINT16_MAX, variable.size_bytes);
    if (!check(builder, initial->size_bytes <= variable.size_bytes,
               "a variable's initial value is larger than the variable") ||
        !RESERVE(builder, variables, program->variable_count))
        return 0;
    variable.name = keep_string(builder, variable.name ? variable.name : "");
    if (initial->size_bytes > 0) {
        initial->bytes = arena_copy(&program->arena, initial->bytes, initial->size_bytes);
        check_memory(builder, initial->bytes != NULL);
    }
    program->variables[program->variable_count] = variable;
    return program->variable_count++;
}

void builder_relocation(struct builder *builder, struct relocation relocation) {
    struct program *program = builder->program;
    if (RESERVE(builder, relocations, program->relocation_count))
        program->relocations[program->relocation_count++] = relocation;
}

slot builder_address_of(struct builder *builder, uint32_t variable, int64_t addend) {
    slot address = builder_literal64(builder, 0);
    builder_relocation(builder, (struct relocation){
                                    .place = RELOCATE_LITERAL,
                                    .offset_bytes = slot_number(address) * sizeof(uint32_t),
                                    .variable = variable,
                                    .addend = addend,
                                });
    return address;
}

struct program *builder_finish(struct builder *builder, wt_error *error) {
    struct program *program = builder->program;
    if (has_failed(builder) || !program_verify(program, &builder->error)) {
        *error = builder->error;
        builder_free(builder);
        return NULL;
    }
    free(builder);
    return program;
}
