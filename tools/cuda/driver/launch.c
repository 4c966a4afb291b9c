// Launching a kernel.
#include "tools/cuda/driver/work.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

bool warptime_is_valid_shape(dim3 grid, dim3 block) {
    const double threads = (double)block.x * block.y * block.z;
    return threads >= 1 && threads <= setting("sm.max_block_threads") &&
           block.z <= MAX_BLOCK_DEPTH && grid.x > 0 && grid.x <= INT_MAX && grid.y > 0 &&
           grid.y <= MAX_GRID_HEIGHT && grid.z > 0 && grid.z <= MAX_GRID_HEIGHT;
}

static dim3 cluster_of(const struct work *work, const struct function *function) {
    const int *required = &function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    if (work->attributes.cluster.x)
        return work->attributes.cluster;
    return (dim3){(unsigned)required[0], (unsigned)required[1], (unsigned)required[2]};
}

static bool divides(unsigned part, unsigned whole) {
    return part > 0 && whole % part == 0;
}

// Many programs never ask whether a launch failed, so the report says it too.
static CUresult check_size(const struct function *function, dim3 grid, dim3 block,
                           unsigned shared_bytes) {
    const int most_bytes = function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
    if (!warptime_is_valid_shape(grid, block))
        warn("a launch of %.200s failed, as on a card: a grid of %ux%ux%u blocks of %ux%ux%u "
             "threads is "
             "empty or too large",
             function->name, grid.x, grid.y, grid.z, block.x, block.y, block.z);
    else if (shared_bytes > (unsigned)most_bytes)
        warn("a launch of %.200s failed, as on a card: it asks for %u bytes of dynamic shared "
             "memory, "
             "and its cudaFuncAttributeMaxDynamicSharedMemorySize is %d",
             function->name, shared_bytes, most_bytes);
    else
        return CUDA_SUCCESS;
    return CUDA_ERROR_INVALID_VALUE;
}

// What the registers and the SMs allow is for the device to say, when the kernel runs.
CUresult kernel_check(const struct work *work) {
    const CUDA_KERNEL_NODE_PARAMS_v1 *kernel = &work->params.kernel.v1;
    struct function *function;
    TRY(find_function(kernel->func, &function));
    const dim3 grid = {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ};
    const dim3 block = {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ};
    TRY(check_size(function, grid, block, kernel->sharedMemBytes));
    CHECK(!(kernel->kernelParams && kernel->extra));
    const double sm = setting("chip.sm_version");
    if (work->attributes.is_cooperative && sm < FIRST_COOPERATIVE_SM)
        return warptime_unsupported("a cooperative launch on a card before sm_60");
    const dim3 cluster = cluster_of(work, function);
    if (cluster.x && sm < FIRST_CLUSTER_SM)
        return warptime_unsupported("a cluster on a card before sm_90");
    REQUIRE(!cluster.x || (divides(cluster.x, grid.x) && divides(cluster.y, grid.y) &&
                           divides(cluster.z, grid.z)),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
    const bool may_be_large =
        function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED];
    REQUIRE((double)cluster.x * cluster.y * cluster.z <=
                (may_be_large ? setting("cluster.max_blocks") : PORTABLE_CLUSTER_BLOCKS),
            CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return CUDA_SUCCESS;
}

// Parameters come as a pointer to each, or packed in a buffer that `extra` names.
static const void *parameter_at(const CUDA_KERNEL_NODE_PARAMS_v1 *kernel, size_t index,
                                size_t offset, size_t bytes) {
    if (kernel->kernelParams)
        return kernel->kernelParams[index];
    const char *buffer = NULL;
    const size_t *buffer_bytes = NULL;
    for (void **option = kernel->extra; option && option[0]; option += 2)
        if (option[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = option[1];
        else if (option[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            buffer_bytes = option[1];
    return buffer && buffer_bytes && offset + bytes <= *buffer_bytes ? buffer + offset : NULL;
}

CUresult kernel_parameters(const struct work *work, void ***copy) {
    const CUDA_KERNEL_NODE_PARAMS_v1 *kernel = &work->params.kernel.v1;
    struct function *function;
    TRY(find_function(kernel->func, &function));
    size_t count = 0, packed_bytes = 0, offset, bytes;
    for (; wt_function_parameter(function->decoded, count, &offset, &bytes); count++) {
        CHECK(parameter_at(kernel, count, offset, bytes));
        packed_bytes = offset + bytes;
    }
    void **pointers = malloc((count + 1) * sizeof *pointers + packed_bytes);
    REQUIRE(pointers, CUDA_ERROR_OUT_OF_MEMORY);
    char *packed = (char *)&pointers[count + 1];
    for (size_t i = 0; wt_function_parameter(function->decoded, i, &offset, &bytes); i++)
        pointers[i] = memcpy(packed + offset, parameter_at(kernel, i, offset, bytes), bytes);
    *copy = pointers;
    return CUDA_SUCCESS;
}

CUresult kernel_perform(const struct work *work, wt_order *order) {
    const CUDA_KERNEL_NODE_PARAMS_v1 *kernel = &work->params.kernel.v1;
    const struct launch_attributes *attributes = &work->attributes;
    struct function *function;
    TRY(find_function(kernel->func, &function));
    void **parameters;
    TRY(kernel_parameters(work, &parameters));
    const wt_launch preferred =
        function_launch(function, attributes->has_carveout ? &attributes->carveout_percent : NULL);
    const dim3 cluster = cluster_of(work, function);
    const wt_call call = {
        .size = sizeof call,
        .launch = {.grid = {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                   .block = {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ},
                   .dynamic_shared_bytes = kernel->sharedMemBytes,
                   .has_carveout = preferred.has_carveout,
                   .carveout_bytes = preferred.carveout_bytes},
        .parameters = parameters,
        .cluster = {cluster.x, cluster.y, cluster.z},
        .is_cooperative = attributes->is_cooperative};
    wt_error error;
    const bool has_run = wt_device_submit(device, function->decoded, &call, order, &error);
    free(parameters);
    return has_run ? CUDA_SUCCESS : launch_failure();
}

CUresult launch_attribute_read(struct launch_attributes *attributes, int id, const void *value) {
    const union launch_attribute_value *given = value;
    CHECK(given);
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
        break;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        attributes->is_cooperative = given->cooperative;
        break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        attributes->cluster = given->clusterDim;
        break;
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        attributes->has_carveout = given->sharedMemCarveout <= 100;
        attributes->carveout_percent = (int)given->sharedMemCarveout;
        break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
        if (given->programmaticStreamSerializationAllowed)
            warn("programmatic dependent launch is not modelled: a kernel waits for the whole of "
                 "the one before");
        break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return warptime_unsupported("a launch attribute that records an event or names a node");
    default:
        warn("the hint with cudaLaunchAttributeID %d is not modelled, and changes no time", id);
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
    ENTER(NEEDS_CONTEXT);
    CHECK(config && (config->attrs || config->numAttrs == 0));
    struct work work = {
        .params = {CU_GRAPH_NODE_TYPE_KERNEL,
                   .kernel.v1 = {function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                 config->blockDimX, config->blockDimY, config->blockDimZ,
                                 config->sharedMemBytes, parameters, extra}}};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(launch_attribute_read(&work.attributes, config->attrs[i].id, &config->attrs[i].value));
    return submit(config->hStream, &work, false);
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction handle,
                                      const CUlaunchConfig *config) {
    ENTER(NEEDS_CONTEXT);
    CHECK(clusters && config && (config->attrs || config->numAttrs == 0));
    struct function *function;
    TRY(find_function(handle, &function));
    struct work work = {0};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(launch_attribute_read(&work.attributes, config->attrs[i].id, &config->attrs[i].value));
    const dim3 shape = cluster_of(&work, function);
    wt_launch launch = function_launch(function, NULL);
    launch.block[0] = config->blockDimX * config->blockDimY * config->blockDimZ;
    launch.dynamic_shared_bytes = config->sharedMemBytes;
    const wt_block_needs needs = wt_function_needs(function->decoded, &launch);
    REQUIRE(shape.x, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    *clusters =
        (int)wt_resident_clusters(wt_device_gpu(device), &needs, shape.x * shape.y * shape.z);
    return CUDA_SUCCESS;
}

// PyCUDA calls this before each launch. Only cuLaunchGrid, which is refused, would use the shape.
CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
    TRY(cuFuncLoad(function));
    CHECK(warptime_is_valid_shape((dim3){1, 1, 1}, (dim3){(unsigned)x, (unsigned)y, (unsigned)z}));
    return CUDA_SUCCESS;
}

// NOLINTBEGIN(readability-function-size): CUDA's signatures

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra) {
    const CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x, block_y,
                                   block_z, shared_bytes, stream, NULL,    0};
    return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **parameters) {
    const CUlaunchAttribute together = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    const CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x,   block_y,
                                   block_z, shared_bytes, stream, &together, 1};
    return cuLaunchKernelEx(&config, function, parameters, NULL);
}

// NOLINTEND(readability-function-size)
