// What stands behind the public wt_device.
#ifndef WARPTIME_MODEL_RUNTIME_RUNTIME_H
#define WARPTIME_MODEL_RUNTIME_RUNTIME_H

#include "model/device/code_history.h"
#include "model/device/l2_state.h"
#include "model/runtime/backlog.h"
#include "model/saved/saver.h"

// What the program asked for. Variables and the heap are allocations that it did not.
struct requested_range {
    wt_range range;
    bool is_requested;
};

struct wt_function {
    struct wt_function *next;
    const wt_module *code;
    wt_kernel *kernel;
    struct globals globals;
    struct timings_so_far timings;
    struct code_fetch fetch;
    bool is_timed_on_old_memory; // so its writes wait in a view meanwhile
    double explained_us;         // its longest launch that was explained
};

struct wt_loaded_module {
    struct wt_loaded_module *next;
    wt_module *code;
    struct module_variables variables;
    struct wt_function *functions;
};

struct wt_device {
    wt_gpu *gpu;
    wt_timer timer;
    wt_options options;
    bool skips_values, explains, has_page;

    struct device card;
    ARRAY(struct requested_range) ranges; // by allocation
    uint64_t used_bytes;                  // of the card's own memory
    uint64_t transfer_count;              // that have changed what kernels can reach
    struct code_history code;
    struct heap heap;
    struct wt_loaded_module *modules;

    struct timeline timeline; // see settled_timeline
    struct backlog backlog;
    struct log log;
    struct saver saver;
    struct string output;     // that kernels have printed
    struct string assertions; // that failed, in the driver's words
    wt_failure failure;
};

// For `return runtime_fail(...)`, once the error is filled.
static inline bool runtime_fail(wt_device *device, wt_failure failure) {
    device->failure = failure;
    return false;
}

#define FAIL_AS(device, failure, error, ...) \
    (error_set(error, WT_BAD_INPUT, __VA_ARGS__), runtime_fail(device, failure))

static inline uint8_t *host_pointer(uint64_t address) {
    return (uint8_t *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

// Checks an operation's stream.
bool runtime_check_order(wt_device *device, const wt_order *order, wt_error *error);
// backlog_add, with a device's way of failing.
bool runtime_place(wt_device *device, struct computed operation, wt_order *order, wt_error *error);

// With every operation so far in its place.
static inline struct timeline *settled_timeline(wt_device *device) {
    backlog_settle(&device->backlog);
    return &device->timeline;
}

void runtime_free_modules(wt_device *device);

#endif
