// Streams, and the host functions that they call.
#include "tools/cuda/driver/work.h"

enum { GREATEST_PRIORITY = -5 };

static struct stream legacy_stream = {.number = WT_LEGACY_STREAM};
static _Thread_local bool is_default_per_thread;
static _Thread_local CUstream threads_stream;

void warptime_set_default_per_thread(bool is_per_thread) {
    is_default_per_thread = is_per_thread;
}

bool warptime_is_default_per_thread(void) {
    return is_default_per_thread;
}

CUresult find_stream(CUstream handle, struct stream **found) {
    if (!handle)
        handle = is_default_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle == CU_STREAM_PER_THREAD) {
        if (!object_find(STREAM, threads_stream))
            TRY(cuStreamCreate(&threads_stream, 0));
        handle = threads_stream;
    }
    *found = handle == CU_STREAM_LEGACY ? &legacy_stream : object_find(STREAM, handle);
    return *found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult use_stream(CUstream handle, struct stream **found) {
    TRY(find_stream(handle, found));
    return *found == &legacy_stream ? refuse_legacy_stream() : refuse_invalidated(&(*found)->point);
}

CUresult use_uncaptured_stream(CUstream handle, struct stream **found) {
    TRY(find_stream(handle, found));
    TRY(refuse_in_capture(&(*found)->point, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    return use_stream(handle, found);
}

CUresult submit(CUstream handle, const struct work *work, bool is_synchronous) {
    struct stream *stream;
    TRY((is_synchronous ? use_uncaptured_stream : use_stream)(handle, &stream));
    if (is_captured(&stream->point))
        return capture_work(stream, work);
    TRY(work_check(work));
    wt_order order = {.stream = stream->number, .is_synchronous = is_synchronous, .may_lag = true};
    return work_perform(work, &order);
}

static void finish_stream(void *stream) {
    capture_leave(stream);
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    ENTER(NEEDS_CONTEXT);
    CHECK(handle && flags <= CU_STREAM_NON_BLOCKING);
    wt_stream number;
    wt_error error;
    if (!wt_stream_create(device, flags & CU_STREAM_NON_BLOCKING, &number, &error))
        return device_failure();
    struct stream *stream = object_new(STREAM, sizeof *stream, current_context(), NULL);
    REQUIRE(stream, CUDA_ERROR_OUT_OF_MEMORY);
    stream->object.finish = finish_stream;
    stream->number = number;
    stream->flags = flags;
    if (priority < 0) {
        stream->priority = priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
        warn("streams' priorities are not modelled: work takes the SMs in the order of its calls");
    }
    *handle = stream->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags) {
    return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy_v2(CUstream handle) {
    ENTER(NEEDS_CONTEXT);
    FIND(stream, stream, STREAM, handle);
    object_free(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
    ENTER(NEEDS_CONTEXT);
    struct stream *stream;
    TRY(use_uncaptured_stream(handle, &stream));
    TRY(refuse_unsafe_call());
    wt_host_wait_stream(device, stream->number);
    pools_trim();
    return synchronised();
}

// The work is computed already, so a program that polls is taken to have polled until the end.
ALIAS(cuStreamQuery, cuStreamSynchronize);

// ---- Queries

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER(NEEDS_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define STREAM_QUERY(name, type, value, find)   \
    CUresult name(CUstream handle, type *out) { \
        ENTER(NEEDS_CONTEXT);                   \
        struct stream *stream;                  \
        TRY(find(handle, &stream));             \
        CHECK(out);                             \
        *out = (value);                         \
        return CUDA_SUCCESS;                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

static CUcontext context_of(const struct stream *stream) {
    const struct context *context = stream->object.owner ? stream->object.owner : current_context();
    return context->object.handle;
}

STREAM_QUERY(cuStreamGetFlags, unsigned, stream->flags, use_uncaptured_stream)
STREAM_QUERY(cuStreamGetPriority, int, stream->priority, find_stream)
STREAM_QUERY(cuStreamGetId, uint64_t, stream->number, find_stream)
STREAM_QUERY(cuStreamGetDevice, CUdevice, 0, find_stream)
STREAM_QUERY(cuStreamGetCtx, CUcontext, context_of(stream), find_stream)

CUresult cuStreamSetAttribute(CUstream handle, int id, const void *value) {
    ENTER(NEEDS_CONTEXT);
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    struct launch_attributes unused = {0}; // a stream's attributes are all hints
    return launch_attribute_read(&unused, id, value);
}

// ---- Host functions. They are called at once, by the thread that adds them.

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    ENTER(NEEDS_CONTEXT);
    const struct work work = {.params = {CU_GRAPH_NODE_TYPE_HOST, .host = {function, data}}};
    return submit(stream, &work, false);
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void *data,
                             unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    CHECK(callback && flags == 0);
    struct stream *stream;
    TRY(use_uncaptured_stream(handle, &stream));
    callback(handle, synchronised(), data);
    return CUDA_SUCCESS;
}
