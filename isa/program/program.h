// The one decoded form of a kernel. Every reader ends here (builder.h); it is immutable once built.
#ifndef WARPTIME_ISA_PROGRAM_PROGRAM_H
#define WARPTIME_ISA_PROGRAM_PROGRAM_H

#include "isa/base/arena.h"
#include "isa/program/instruction.h"
#include "isa/program/op.h"

enum { CONSTANT_BANKS = 32, BANK_SHIFT = 16, CONSTANT_BANK_BYTES = 1 << BANK_SHIFT };
enum { BLOCK_BARRIERS = 16, MAX_TEMPORARIES = 1 << 12 };

enum parameter_kind {
    PARAMETER_UNKNOWN,
    PARAMETER_INTEGER, // in PTX, a pointer too
    PARAMETER_FLOAT,
    PARAMETER_POINTER,
    PARAMETER_ALL, // the kernel's whole list, of which only the size is known
};

struct parameter {
    uint32_t offset_bytes; // in constant bank 0
    uint32_t size_bytes;
    bool is_bound_to_bank; // an OpenCL constant pointer: the kernel sees bank << 16 | offset
    uint8_t kind;          // enum parameter_kind
};

// Initial contents. Bytes past `size_bytes` are zero.
struct contents {
    const uint8_t *bytes;
    size_t size_bytes;
};

// A __device__ variable is an allocation of its own; a __constant__ one names part of a bank.
struct variable {
    const char *name;
    uint8_t space; // SPACE_GLOBAL or SPACE_CONSTANT
    uint64_t size_bytes;
    uint32_t constant_address; // bank << 16 | offset
    struct contents initial;   // of a global one
};

enum relocation_place { RELOCATE_BANK, RELOCATE_VARIABLE, RELOCATE_LITERAL };

// Where a variable's generic address is written, as a pointer, once a launch has given it one.
struct relocation {
    uint8_t place;   // enum relocation_place
    uint32_t holder; // the bank, or the global variable
    uint64_t offset_bytes;
    uint32_t variable;
    int64_t addend;
};

// A word of bank 0 that the driver fills.
struct launch_value {
    uint32_t offset_bytes;
    uint8_t special; // enum special, from SPECIAL_BLOCK_SIZE_X on
};

struct program {
    const char *name;         // as the linker knows it
    unsigned sm_version;      // 35, 52, 90...
    bool is_lowered;          // made from PTX by the built-in lowering
    bool has_short_addresses; // pointers have 32 bits

    struct instruction *instructions; // the entry is instruction 0
    struct annotation *annotations;   // one an instruction
    uint32_t instruction_count;

    struct parameter *parameters;
    uint32_t parameter_count;

    uint32_t registers;           // a thread, as the occupancy rules count them
    uint32_t static_shared_bytes; // without the bytes that the driver reserves
    uint32_t local_bytes;         // a thread: frames of the deepest call chain
    uint32_t barriers;            // named barriers in use
    uint32_t max_block_threads;   // __launch_bounds__, or 0
    uint32_t required_block[3];   // reqntid, or zeros
    uint32_t required_cluster[3]; // __cluster_dims__, or zeros
    bool lacks_ranks;             // its shared addresses have none, and all mean its own block
    bool needs_cluster;           // .explicitcluster: the launch must give a shape if it has none

    // Shared offsets are: the driver's bytes (1024 on sm_90), static bytes, then dynamic bytes.
    uint32_t reserved_shared_bytes;
    bool has_unbounded_stack; // recursion or alloca: the stack gets room beyond `local_bytes`

    struct op *ops;
    uint32_t op_count;
    uint32_t *literals;
    uint32_t literal_count;
    struct contents banks[CONSTANT_BANKS];
    struct variable *variables;
    uint32_t variable_count;
    struct relocation *relocations;
    uint32_t relocation_count;
    struct launch_value *launch_values;
    uint32_t launch_value_count;
    const char **strings; // OP_REFUSE's `immediate` is an index
    uint32_t string_count;

    struct warnings warnings; // what the reader approximated
    struct arena arena;       // strings, and the variables' contents
};

static inline unsigned program_pointer_bytes(const struct program *program) {
    return program->has_short_addresses ? sizeof(uint32_t) : sizeof(uint64_t);
}

void program_free(struct program *program);

// The instruction at a code offset, else the next one (Kepler and Maxwell jump to control words);
// -1 past the end.
int64_t program_instruction_at(const struct program *program, uint64_t code_offset);

// The floating-point add, multiply, special function or matrix product that an instruction is for,
// whatever else a reader spelt it with; NULL if it is none of those.
const struct op *program_arithmetic_of(const struct program *program,
                                       const struct instruction *instruction);

// Whether the executor can trust it: operands, types, jump targets and relocations.
bool program_verify(const struct program *program, wt_error *error);

#endif
