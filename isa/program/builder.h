// Readers make a program through a builder. No call but the last can fail: a builder that has run
// out of memory or been given something impossible ignores the rest, and builder_finish reports it.
// Strings and bytes are copied.
#ifndef WARPTIME_ISA_PROGRAM_BUILDER_H
#define WARPTIME_ISA_PROGRAM_BUILDER_H

#include "isa/program/program.h"

struct builder;

struct builder *builder_create(const char *kernel_name, unsigned sm_version, wt_error *error);
void builder_free(struct builder *builder); // gives up

// Frees the builder, whatever the outcome. The program has passed program_verify.
struct program *builder_finish(struct builder *builder, wt_error *error);

// For setting plain fields (registers, sizes), warning, and revising earlier instructions and ops.
struct program *builder_program(struct builder *builder);

// Starts an instruction, which has no scoreboards and no source registers until the caller fills
// them in; the pointer lasts until the next one starts. Code offsets must rise. `guard` is a
// predicate, SLOT_TRUE for none, read once before the instruction's operations.
struct instruction *builder_instruction(struct builder *builder, uint32_t code_offset, slot guard,
                                        struct annotation annotation);

// Adds an operation to the current instruction. A memory operation also fills the instruction's
// `space` and `access_bytes` where they are still zero, and an atomic sets `is_ordered`.
void builder_emit(struct builder *builder, struct op op);

// The current instruction's, to revise. NULL if it has none, as after a failure.
struct op *builder_last_op(struct builder *builder);

// As builder_emit, into a fresh temporary that is returned: builder_value sets d, builder_test sets
// q.
slot builder_value(struct builder *builder, struct op op);
slot builder_test(struct builder *builder, struct op op);

// Makes the current instruction fault, if reached, with "... uses FEATURE, which is unsupported".
void builder_refuse(struct builder *builder, const char *feature);

slot builder_temporary(struct builder *builder, unsigned words);
slot builder_temporary_predicate(struct builder *builder);
slot builder_literal(struct builder *builder, uint32_t bits);
slot builder_literal64(struct builder *builder, uint64_t bits);

void builder_parameter(struct builder *builder, struct parameter parameter);
void builder_launch_value(struct builder *builder, uint32_t offset_bytes, enum special special);

// Writes into a bank. Fixed words of bank 0, such as the windows' bases, go in this way too.
void builder_constants(struct builder *builder, uint32_t bank, uint32_t offset_bytes,
                       const void *bytes, size_t size_bytes);

// Returns the variable's index. A constant one's contents are given through builder_constants.
uint32_t builder_variable(struct builder *builder, struct variable variable);
void builder_relocation(struct builder *builder, struct relocation relocation);

// A 64-bit literal: the variable's generic address plus `addend`.
slot builder_address_of(struct builder *builder, uint32_t variable, int64_t addend);

#endif
