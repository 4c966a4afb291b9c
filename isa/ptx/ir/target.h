// What the lowering knows of a GPU: the little that ptxas's choices depend on.
#ifndef WARPTIME_ISA_PTX_IR_TARGET_H
#define WARPTIME_ISA_PTX_IR_TARGET_H

#include "isa/program/generation.h"
#include "isa/ptx/parse/syntax.h"

enum pairing {
    PAIRS_NEVER,
    PAIRS_ALU_WITH_OTHER, // an ALU instruction, then a memory, SFU or branch one
    PAIRS_INDEPENDENT,
};

struct target {
    unsigned sm_version;
    unsigned alu_cycles;        // until a dependent instruction in the same pipe
    unsigned cross_pipe_cycles; // until one in another pipe
    unsigned guard_cycles;      // from a comparison to an instruction that it guards
    unsigned fp64_cycles;       // 0 where FP64 is a shared unit behind a scoreboard
    unsigned branch_cycles; // stalls after a branch, a barrier and a memory access before another
    unsigned barrier_cycles;
    unsigned access_cycles;
    enum pairing pairing;
    unsigned instruction_bytes;
    unsigned reserved_shared_bytes;
    unsigned reserved_registers; // the stack pointer, and what the hardware keeps
    unsigned register_cap;       // by the architecture, the caller and the kernel's directives
    bool is_cap_requested;       // ptxas then uses all that the cap allows
};

struct target target_for(unsigned sm_version, unsigned max_registers,
                         const struct ptx_function *kernel);

// The most registers that a thread may have without losing warps that `needed` would keep.
unsigned target_register_step(const struct target *target, unsigned needed);

#endif
