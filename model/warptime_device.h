// A card that lasts: its memory, its modules, its L2 and its streams. The stand-in CUDA libraries
// of `warptime run` are built on it.
//
// Work is computed at once, in the order of the calls. When it would happen on the card is a
// separate question, which a timeline answers in microseconds since the device was made. One thread
// at a time may use a device. Addresses are host addresses.
#ifndef WARPTIME_DEVICE_H
#define WARPTIME_DEVICE_H

#include "model/warptime.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Devices

typedef struct wt_device wt_device;

// The request is a JSON object, such as {"gpu": "v100"}.
// Strings: gpu; clock; timer; log, a file to which each operation is appended as a line of JSON.
// An array of strings: set. A whole number: threads. True or false: full, skip_values, explain,
// and html, which also logs each explained launch as sections of a page.
// An object that only `warptime run --save` can fill in: save.
wt_device *wt_device_create(const char *request_json, wt_error *error);
void wt_device_free(wt_device *device);

// With the request's settings. Its limits are config keys: ask wt_gpu_get.
const wt_gpu *wt_device_gpu(const wt_device *device);

// Why the last call on the device failed, in the classes that CUDA's error codes need.
typedef enum wt_failure {
    WT_FAILURE_INVALID_VALUE,
    WT_FAILURE_OUT_OF_MEMORY,
    WT_FAILURE_NOT_FOUND,             // no such kernel or variable
    WT_FAILURE_INVALID_SHAPE,         // of the grid or the block
    WT_FAILURE_OUT_OF_RESOURCES,      // a block fits no SM
    WT_FAILURE_COOPERATIVE_TOO_LARGE, // the blocks are not all resident at once
    WT_FAILURE_UNSUPPORTED,           // code that warptime cannot read or run

    // Faults of a running kernel, which CUDA reports at the next synchronisation and ever after.
    WT_FAILURE_ILLEGAL_ADDRESS,
    WT_FAILURE_MISALIGNED_ADDRESS,
    WT_FAILURE_TRAP,
    WT_FAILURE_ASSERT,
    WT_FAILURE_ENDLESS, // a deadlock, or past the instruction limit
} wt_failure;

wt_failure wt_device_failure(const wt_device *device);

// Adds a warning to the log, unless it is there already. Kernels' faults are logged without it.
void wt_device_warn(wt_device *device, const char *text);

// ---- Memory

typedef enum wt_memory_kind {
    WT_MEMORY_PAGEABLE, // the host's own: any address that the device does not know
    WT_MEMORY_PINNED,   // and mapped: kernels reach it over the bus
    WT_MEMORY_DEVICE,
    WT_MEMORY_ARRAY, // behind a texture or surface; its rows lie end to end
    WT_MEMORY_MANAGED,
} wt_memory_kind;

// Zeroed, and aligned to 512 bytes.
bool wt_device_alloc(wt_device *device, size_t bytes, wt_memory_kind kind, uint64_t *address,
                     wt_error *error);
// Makes a range of the host's own memory pinned.
bool wt_device_register(wt_device *device, uint64_t address, size_t bytes, wt_error *error);
// Undoes either, given the first address. It does not wait: cudaFree synchronises first.
bool wt_device_release(wt_device *device, uint64_t address, wt_error *error);

typedef struct wt_range {
    uint64_t address, bytes;
    wt_memory_kind kind;
} wt_range;

// The allocation or variable around an address. Outside them all: pageable, with no bytes.
wt_range wt_device_find(const wt_device *device, uint64_t address);
uint64_t wt_device_free_bytes(const wt_device *device);

// ---- Streams and time. An event is a time: the one that wt_stream_record returned.

typedef uint32_t wt_stream;

// It waits for every blocking stream, and they wait for it.
enum { WT_LEGACY_STREAM = 0 };

// A stream needs no freeing, and its number is not used again.
bool wt_stream_create(wt_device *device, bool is_non_blocking, wt_stream *stream, wt_error *error);
double wt_stream_record(wt_device *device, wt_stream stream);
void wt_stream_wait(wt_device *device, wt_stream stream, double until_us);

// The host's place on the timeline, which calls and waits advance.
double wt_host_time(wt_device *device);
// For an event, or to count time that the program spent outside its calls.
void wt_host_wait(wt_device *device, double until_us);
void wt_host_wait_stream(wt_device *device, wt_stream stream);
void wt_host_wait_device(wt_device *device);

// Operations between these two are the nodes of one launch of a graph. Give each after those that
// it depends on, with the latest of their `end_us` as its `after_us`.
double wt_graph_begin(wt_device *device, wt_stream stream); // gives the graph's start
void wt_graph_end(wt_device *device);

// An operation's place on the timeline.
typedef struct wt_order {
    wt_stream stream;    // a graph's node has the graph's
    bool is_synchronous; // cudaMemcpy, not cudaMemcpyAsync: the host waits as CUDA says it does
    bool may_lag; // `end_us` is not needed. A call that waits for it all the same clears this
    double after_us;
    double end_us; // set by the call
} wt_order;

// ---- Copies and memsets. The kinds of memory follow from the addresses.

typedef struct wt_pitched {
    uint64_t address;
    uint64_t row_pitch_bytes, slice_pitch_bytes; // unused with one row, and with one slice
} wt_pitched;

typedef struct wt_extent {
    uint64_t row_bytes;
    uint64_t rows, slices; // a zero is read as 1
} wt_extent;

bool wt_device_copy(wt_device *device, wt_pitched to, wt_pitched from, wt_extent extent,
                    wt_order *order, wt_error *error);
// Repeats the low 1, 2 or 4 bytes of `value`.
bool wt_device_fill(wt_device *device, wt_pitched to, uint32_t value, unsigned value_bytes,
                    wt_extent extent, wt_order *order, wt_error *error);

// ---- Textures and surfaces

typedef enum wt_channel_kind {
    WT_CHANNEL_SIGNED,
    WT_CHANNEL_UNSIGNED,
    WT_CHANNEL_FLOAT
} wt_channel_kind;

// Texels in memory: row after row, then plane after plane, then level after level.
typedef struct wt_image {
    size_t size; // set this to sizeof(wt_image)
    uint64_t address;
    wt_channel_kind kind;
    uint32_t channel_bytes, channels;
    uint64_t width, height, depth; // 0 for a dimension that it lacks; depth counts layers and faces
    uint32_t levels;               // a zero is read as 1
    bool is_layered, is_cubemap;
    bool is_in_buffer;    // plain memory, 1D or 2D, and not an array
    uint64_t pitch_bytes; // of a 2D one in a buffer
} wt_image;

// Sets the address, which wt_device_copy and wt_device_release take like any other.
bool wt_device_alloc_array(wt_device *device, wt_image *image, wt_error *error);

// One level of an array, as an array of its own.
bool wt_image_level(const wt_image *image, uint32_t index, wt_image *level, wt_error *error);

typedef enum wt_address_mode {
    WT_ADDRESS_WRAP,
    WT_ADDRESS_CLAMP,
    WT_ADDRESS_MIRROR,
    WT_ADDRESS_BORDER
} wt_address_mode;

typedef struct wt_sampler {
    size_t size; // set this to sizeof(wt_sampler)
    wt_address_mode address_modes[3];
    bool is_linear, blends_levels;
    bool is_normalized;  // coordinates run from 0 to 1
    bool reads_as_float; // integers are scaled to [0, 1] or [-1, 1]
    float level_bias, least_level, most_level;
    float border[4];
} wt_sampler;

// Makes a texture object, or with no sampler a surface object. Kernels take the handle.
bool wt_device_add_texture(wt_device *device, const wt_image *image, const wt_sampler *sampler,
                           uint64_t *handle, wt_error *error);
bool wt_device_remove_texture(wt_device *device, uint64_t handle, wt_error *error);

// ---- Tensor maps, for TMA

enum { WT_TENSOR_RANKS = 5, WT_TENSOR_MAP_BYTES = 128 };

// In the order of CUDA's CUtensorMapDataType.
typedef enum wt_element {
    WT_ELEMENT_U8,
    WT_ELEMENT_U16,
    WT_ELEMENT_U32,
    WT_ELEMENT_S32,
    WT_ELEMENT_U64,
    WT_ELEMENT_S64,
    WT_ELEMENT_F16,
    WT_ELEMENT_F32,
    WT_ELEMENT_F64,
    WT_ELEMENT_BF16,
    WT_ELEMENT_F32_FTZ,
    WT_ELEMENT_TF32,
    WT_ELEMENT_TF32_FTZ
} wt_element;

// The innermost dimension comes first.
typedef struct wt_tensor {
    size_t size; // set this to sizeof(wt_tensor)
    uint64_t address;
    wt_element element;
    uint32_t rank;
    uint64_t sizes[WT_TENSOR_RANKS];
    uint64_t stride_bytes[WT_TENSOR_RANKS];  // the first is unused
    uint32_t box[WT_TENSOR_RANKS];           // for im2col: channels, then pixels
    uint32_t steps[WT_TENSOR_RANKS];         // between the elements that are taken
    uint32_t interleave, swizzle, promotion; // as CUDA numbers them
    bool fills_nan, is_im2col;
    int32_t lower[WT_TENSOR_RANKS - 2], upper[WT_TENSOR_RANKS - 2]; // im2col's corners
} wt_tensor;

// Writes WT_TENSOR_MAP_BYTES, which a kernel takes as a CUtensorMap.
bool wt_tensor_map_encode(const wt_tensor *tensor, void *bytes, wt_error *error);

// ---- Modules. What these return belongs to the device, and lasts as long.

typedef struct wt_loaded_module wt_loaded_module;
typedef struct wt_function wt_function;

// Takes the module over, whatever the outcome. Make it for wt_device_gpu.
wt_loaded_module *wt_device_load(wt_device *device, wt_module *module, wt_error *error);

// A __device__, __constant__ or __managed__ variable, by its linker name. Copies can reach it.
bool wt_device_variable(wt_device *device, wt_loaded_module *module, const char *name,
                        wt_range *range, wt_error *error);

// A kernel by its linker name, decoded when first asked for.
wt_function *wt_device_function(wt_device *device, wt_loaded_module *module, const char *name,
                                wt_error *error);
const wt_kernel *wt_function_kernel(const wt_function *function); // for wt_kernel_describe

// Where a parameter lies among the packed parameters; false past the last.
bool wt_function_parameter(const wt_function *function, size_t index, size_t *offset_bytes,
                           size_t *size_bytes);
// For wt_occupancy_of.
wt_block_needs wt_function_needs(const wt_function *function, const wt_launch *launch);
// The largest block that its registers, its launch bounds and the card allow.
uint32_t wt_function_max_threads(const wt_device *device, const wt_function *function);

// ---- Launches

typedef struct wt_call {
    size_t size;             // set this to sizeof(wt_call)
    wt_launch launch;        // its grid, block, dynamic_shared_bytes and carveout
    void *const *parameters; // a pointer to each, as for cudaLaunchKernel
    uint32_t cluster[3];     // zeros: none, or the kernel's own
    bool is_cooperative;
} wt_call;

// Times a launch and computes its values. The result lasts until the next launch.
const wt_result *wt_device_launch(wt_device *device, wt_function *function, const wt_call *call,
                                  wt_order *order, wt_error *error);

// The same without the result. If the order may lag, it may return once the values are computed,
// and time the launch on another thread. Any call that gives a time or waits for one waits for that
// first, and a launch that then turns out not to be timeable is a warning in the log.
bool wt_device_submit(wt_device *device, wt_function *function, const wt_call *call,
                      wt_order *order, wt_error *error);

// What kernels have printed since the last call, or NULL if nothing. Free it with wt_text_free.
char *wt_device_take_output(wt_device *device);
// The same for the driver's messages of failed assertions, which belong on stderr.
char *wt_device_take_assertions(wt_device *device);

// The size of the heap for malloc in kernels. It fails once a kernel has used the heap.
bool wt_device_set_heap(wt_device *device, uint64_t bytes, wt_error *error);

#ifdef __cplusplus
}
#endif

#endif
