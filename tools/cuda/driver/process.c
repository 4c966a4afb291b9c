// The process's one device, the lock around it, and the faults of its kernels.
#include "tools/cuda/driver/driver.h"

#include <fenv.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRIVER_VERSION = 13000 };

wt_device *device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned call_depth; // calls make calls
static fenv_t programs_floats;
static bool is_forked;

static struct {
    CUresult code;
    bool is_reported;
} fault;

CUresult enter(enum need need) {
    if (call_depth++ == 0) {
        pthread_mutex_lock(&lock);
        // A program built with -ffast-math flushes denormals, which its kernels may not.
        fegetenv(&programs_floats);
        fesetenv(FE_DFL_ENV);
        host_clock_enter();
    }
    REQUIRE(!is_forked && (device || need == NEEDS_NOTHING), CUDA_ERROR_NOT_INITIALIZED);
    if (need != NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    REQUIRE(current_context(), CUDA_ERROR_INVALID_CONTEXT);
    return fault.is_reported ? fault.code : CUDA_SUCCESS;
}

void leave(const CUresult *entry) {
    (void)entry;
    if (--call_depth == 0) {
        host_clock_leave();
        fesetenv(&programs_floats);
        pthread_mutex_unlock(&lock);
    }
}

// As with a real driver, a child cannot use its parent's device.
static void disown_device(void) {
    is_forked = device != NULL;
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, disown_device);
}

// The last launches may still be being timed. CUDA does not flush printf's buffer at exit, and so
// neither does this.
__attribute__((destructor)) static void finish_work(void) {
    if (is_forked || pthread_mutex_trylock(&lock) != 0)
        return;
    if (device)
        wt_host_wait_device(device);
    char *output = device ? wt_device_take_output(device) : NULL;
    if (output)
        warn("what the last kernels printed is lost, as on a card, since the program ended without "
             "waiting for them; call cudaDeviceSynchronize");
    wt_text_free(output);
    pthread_mutex_unlock(&lock);
}

CUresult cuInit(unsigned flags) {
    static bool has_tried;
    ENTER(NEEDS_NOTHING);
    CHECK(flags == 0);
    const char *request = has_tried ? NULL : getenv("WARPTIME_DEVICE");
    if (request) {
        has_tried = true;
        wt_error error;
        device = wt_device_create(request, &error);
        if (!device)
            fprintf(stderr, "warptime: %s\n", error.message);
    }
    return device ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
    CHECK(version);
    *version = DRIVER_VERSION;
    return CUDA_SUCCESS;
}

void warn(const char *format, ...) {
    char text[sizeof(wt_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    wt_device_warn(device, text);
}

CUresult warptime_unsupported(const char *what) {
    ENTER(NEEDS_NOTHING);
    if (cuInit(0) == CUDA_SUCCESS)
        warn("%s is not supported; the program got cudaErrorNotSupported", what);
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult device_failure(void) {
    switch (wt_device_failure(device)) {
    case WT_FAILURE_INVALID_VALUE:
    case WT_FAILURE_INVALID_SHAPE:
        return CUDA_ERROR_INVALID_VALUE;
    case WT_FAILURE_OUT_OF_MEMORY:
        return CUDA_ERROR_OUT_OF_MEMORY;
    case WT_FAILURE_NOT_FOUND:
        return CUDA_ERROR_NOT_FOUND;
    case WT_FAILURE_OUT_OF_RESOURCES:
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    case WT_FAILURE_COOPERATIVE_TOO_LARGE:
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    case WT_FAILURE_UNSUPPORTED:
        return CUDA_ERROR_NOT_SUPPORTED;
    case WT_FAILURE_ILLEGAL_ADDRESS:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case WT_FAILURE_MISALIGNED_ADDRESS:
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    case WT_FAILURE_TRAP:
        return CUDA_ERROR_LAUNCH_FAILED;
    case WT_FAILURE_ASSERT:
        return CUDA_ERROR_ASSERT;
    case WT_FAILURE_ENDLESS:
        return CUDA_ERROR_LAUNCH_TIMEOUT;
    }
    return CUDA_ERROR_UNKNOWN;
}

CUresult launch_failure(void) {
    if (wt_device_failure(device) < WT_FAILURE_ILLEGAL_ADDRESS)
        return device_failure();
    fault.code = device_failure();
    return CUDA_SUCCESS;
}

CUresult pending_fault(void) {
    return fault.code;
}

void forget_fault(void) {
    fault.code = CUDA_SUCCESS;
    fault.is_reported = false;
}

CUresult warptime_sticky_error(void) {
    ENTER(NEEDS_NOTHING);
    return fault.is_reported ? fault.code : CUDA_SUCCESS;
}

static void show(char *text, FILE *file) {
    if (text) {
        fputs(text, file);
        fflush(file);
    }
    wt_text_free(text);
}

CUresult synchronised(void) {
    show(wt_device_take_output(device), stdout);
    show(wt_device_take_assertions(device), stderr);
    fault.is_reported = fault.code != CUDA_SUCCESS;
    return fault.code;
}

// The report always covers the whole program.
CUresult cuProfilerStart(void) {
    ENTER(NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}
ALIAS(cuProfilerStop, cuProfilerStart);
