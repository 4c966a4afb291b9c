// The state that libcuda holds for its process, and what its files share.
//
// One lock guards it all: a call takes it with ENTER. Work is computed inside the call that submits
// it, and the device's timeline says when it would have run. A launch may be timed after its call.
#ifndef WARPTIME_TOOLS_CUDA_DRIVER_DRIVER_H
#define WARPTIME_TOOLS_CUDA_DRIVER_DRIVER_H

#include "model/warptime_device.h"
#include "tools/cuda/abi/driver_api.h"
#include "tools/cuda/driver/objects.h"

// ---- The process (process.c)

extern wt_device *device; // NULL until cuInit

enum need { NEEDS_NOTHING, NEEDS_DEVICE, NEEDS_CONTEXT };

// Holds the lock until the function returns, which it does at once if the need is not met.
// A context is of no use after a sticky error.
#define ENTER(need)                                                     \
    __attribute__((cleanup(leave))) const CUresult entry = enter(need); \
    TRY(entry)
CUresult enter(enum need need);
void leave(const CUresult *entry);

// Adds a warning to the report, once.
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The code for the device's last failure.
CUresult device_failure(void);
// The same for a launch, but a kernel's fault waits for the next synchronisation.
CUresult launch_failure(void);
// After a fault, the device does no more work until its context is destroyed.
CUresult pending_fault(void);
void forget_fault(void);
// The host has waited: prints what kernels printed, and reports a fault.
CUresult synchronised(void);

// ---- The host's clocks (host_clock.c)

void host_clock_enter(void);
void host_clock_leave(void);

// ---- The card (properties.c)

enum {
    WARP_THREADS = 32,
    MAX_BLOCK_DEPTH = 64,
    MAX_GRID_HEIGHT = 65535,
    PITCH_ALIGNMENT_BYTES = 512,
    TEXTURE_PITCH_ALIGNMENT_BYTES = 32,
    FIRST_COOPERATIVE_SM = 60,
    FIRST_CLUSTER_SM = 90,
};

double setting(const char *key);
uint32_t shared_bytes_per_sm(void);

static inline CUresult check_device(CUdevice ordinal) {
    return ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

// ---- Contexts (context.c). They share the device, and each owns what was made in it.

struct context {
    struct object object;
    unsigned flags;
    int cache_preference;
    size_t limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
};

struct context *current_context(void); // or NULL

// ---- Memory (memory.c, pools.c, copy.c)

struct allocation {
    struct object object; // its handle is its address
    wt_range range;
    uint64_t id;
    unsigned host_flags;
    bool is_registered;
    CUmemoryPool pool;

    // A graph's allocation keeps its address for as long as a node or the program refers to it.
    bool is_of_graph, is_live;
    size_t node_count;
};

CUresult allocate(size_t bytes, wt_memory_kind kind, struct allocation **made);
struct allocation *allocation_at(CUdeviceptr address);
// Frees an allocation of any kind. A graph's fails if it is not live.
CUresult deallocate(struct allocation *allocation);
void pool_count_release(const struct allocation *allocation);
void pools_trim(void);
// Whether both ends of a range can be read.
bool is_host_memory(CUdeviceptr address, size_t bytes);

// ---- Code (image.c, module.c, function.c)

// The options of a load or a link that have an effect.
struct jit_options {
    uint32_t max_registers;
    char *error_log;
    size_t error_log_bytes;
};

CUresult jit_options_read(struct jit_options *jit, unsigned count, const int *keys, void **values);
// An image is a fat binary or its wrapper, a cubin, or the text of PTX or of a listing.
CUresult compile_image(const void *image, const struct jit_options *jit, wt_module **code);
CUresult compile_file(const char *path, const struct jit_options *jit, wt_module **code);
// How a linked image passes on its cap on registers: PTX that starts with this, and a number.
#define MAX_REGISTERS_COMMENT "// max_registers "

struct function {
    struct object object; // its owner is its module
    wt_function *decoded; // NULL until its first use
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
    int cache_preference;
    char name[];
};

// Compiles and decodes it if need be.
CUresult find_function(CUfunction handle, struct function **found);
void function_describe(struct function *function);
// With the carveout that it prefers, unless `carveout_percent` is given.
wt_launch function_launch(const struct function *function, const int *carveout_percent);
// Variables of registered modules start afresh when the device is reset.
void modules_reset(void);

#endif
