// What each instruction of a program costs on a card, worked out once before a run.
#ifndef WARPTIME_MODEL_SM_TIMING_H
#define WARPTIME_MODEL_SM_TIMING_H

#include "isa/program/program.h"
#include "model/config/gpu.h"
#include "model/parts/counters.h"

// Each scheduler has one of each. The last three are its queues to units that the SM shares.
enum pipe {
    PIPE_NONE,
    PIPE_FP32,
    PIPE_INTEGER,
    PIPE_SHIFT,
    PIPE_MULTIPLY,
    PIPE_FP16,
    PIPE_FP64,
    PIPE_SFU,
    PIPE_TENSOR,
    PIPE_UNIFORM,
    PIPE_BRANCH,
    PIPE_CONSTANT,
    PIPE_SHARED,
    PIPE_GLOBAL,
    PIPES,
    FIRST_QUEUE = PIPE_CONSTANT,
};

struct timing {
    struct instruction_counters *counters;
    double interval_cycles; // for which it occupies its pipe
    float latency_cycles;   // to its result, where that takes a scoreboard
    float unit_cycles;      // for which it occupies the SM's shared unit, if it is no access
    uint32_t constant_address;
    uint32_t code_offset;
    uint16_t wait_mask;
    uint8_t work, pipe;
    uint8_t stall_cycles;
    uint8_t read_lag_cycles; // by which its operand reads may run late
    uint8_t halt_cycles;     // for which it stops its whole scheduler
    uint8_t write_scoreboard, read_scoreboard;
    uint8_t backlog_cycles; // how much earlier work its pipe may still hold when it issues
    uint8_t bank_reads[2][MAX_REGISTER_BANKS]; // [1]: straight after the instruction before it
    uint8_t closed_stall;                      // what waiting for its pipe is called
    bool yields;
    bool is_simple; // a pipe and a stall count say it all
    bool is_plain;  // is simple, and the next instruction is neither paired with it nor fetched
    bool is_return;
    bool reads_operand_cache;
    bool reads_a_from_shared; // a warpgroup product
    bool needs_fetch[2];      // [1]: after a jump
};

enum { CODE_LINE_BYTES = 128 };

struct timings {
    struct timing *items;
    uint32_t code_bytes;
    uint16_t drained_scoreboards; // those that some instruction waits on by count
};

bool timings_create(struct timings *timings, struct arena *arena, const struct gpu_config *gpu,
                    const struct program *program, struct instruction_counters *counters);

// Without this, all the code is taken to be at hand.
void timings_add_fetch(struct timings *timings, const struct program *program);

const char *pipe_name(enum pipe pipe);

#endif
