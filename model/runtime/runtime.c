// Making a device, and its calls that only touch the timeline.
#include "model/runtime/runtime.h"

#include "isa/base/parallel.h"
#include "model/workload/launch_text.h"

#include <stdlib.h>

static bool load_card(wt_device *device, struct launch_text card, const json_t *settings,
                      wt_error *error) {
    const size_t count = json_array_size(settings);
    const char **items = (const char **)calloc(count + 1, sizeof *items);
    bool ok = (items || OUT_OF_MEMORY(error)) &&
              (!settings || json_is_array(settings) || FAIL(error, "'set' must be an array"));
    for (size_t i = 0; ok && i < count; i++) {
        items[i] = json_string_value(json_array_get(settings, i));
        ok = items[i] || FAIL(error, "item %zu of 'set' must be a string", i + 1);
    }
    card.settings = (struct string_list){items, count};
    if (ok)
        device->gpu = launch_load_gpu(&card, error);
    free((void *)items);
    return device->gpu != NULL;
}

static bool read_request(wt_device *device, json_t *request, json_error_t *syntax,
                         wt_error *error) {
    struct launch_text card = {0};
    const char *timer_name = NULL, *log_path = NULL;
    json_t *settings = NULL, *save = NULL;
    int threads = 0, full = 0, skips_values = 0, explains = 0, has_page = 0;
    if (!request ||
        json_unpack_ex(request, syntax, JSON_STRICT, "{ss s?s s?s s?s s?o s?i s?b s?b s?b s?b s?o}",
                       "gpu", &card.gpu, "clock", &card.clock, "timer", &timer_name, "log",
                       &log_path, "set", &settings, "threads", &threads, "full", &full,
                       "skip_values", &skips_values, "explain", &explains, "html", &has_page,
                       "save", &save) != 0)
        return FAIL(error, "the device's request: %s; warptime_device.h lists its keys",
                    syntax->text);
    if (threads < 0)
        return FAIL(error, "the device's request: 'threads' is negative; 0 means all cores");
    unsigned timer = WT_TIMER_NVPROF;
    if (!parse_choice("timer", timer_name, timer_names, &timer, error))
        return false;
    device->timer = timer;
    device->options = (wt_options){.full = full, .threads = thread_count((unsigned)threads)};
    device->skips_values = skips_values;
    device->explains = explains || has_page;
    device->has_page = has_page;
    return load_card(device, card, settings, error) &&
           (!log_path || log_open(&device->log, log_path, error)) &&
           (!save || saver_open(&device->saver, save, device->options.threads, error));
}

wt_device *wt_device_create(const char *request_json, wt_error *error) {
    wt_device *device = calloc(1, sizeof *device);
    json_error_t syntax;
    json_t *request = json_loads(request_json, JSON_REJECT_DUPLICATES, &syntax);
    const bool ok =
        (device || OUT_OF_MEMORY(error)) && read_request(device, request, &syntax, error) &&
        device_create_lasting(&device->card, gpu_config_of(device->gpu), error) &&
        (timeline_create(&device->timeline, gpu_config_of(device->gpu)) || OUT_OF_MEMORY(error));
    json_decref(request);
    if (!ok) {
        wt_device_free(device);
        return NULL;
    }
    backlog_create(&device->backlog, &device->timeline, &device->log);
    device->heap.size_bytes = DEFAULT_HEAP_BYTES;
    return device;
}

void wt_device_free(wt_device *device) {
    if (!device)
        return;
    backlog_settle(&device->backlog);
    runtime_free_modules(device);
    device_free(&device->card);
    free(device->ranges.items);
    timeline_free(&device->timeline);
    log_close(&device->log);
    saver_close(&device->saver);
    string_free(&device->output);
    string_free(&device->assertions);
    wt_gpu_free(device->gpu);
    free(device);
}

const wt_gpu *wt_device_gpu(const wt_device *device) {
    return device->gpu;
}

wt_failure wt_device_failure(const wt_device *device) {
    return device->failure;
}

// If the log is full, the next operation says so.
void wt_device_warn(wt_device *device, const char *text) {
    wt_error ignored;
    (void)log_warning(&device->log, text, &ignored);
}

// ---- Streams and time

bool runtime_check_order(wt_device *device, const wt_order *order, wt_error *error) {
    return timeline_has_stream(&device->timeline, order->stream) ||
           FAIL_AS(device, WT_FAILURE_INVALID_VALUE, error,
                   "there is no stream %u; make one with wt_stream_create", order->stream);
}

bool runtime_place(wt_device *device, struct computed operation, wt_order *order, wt_error *error) {
    return backlog_add(&device->backlog, operation, order, error) ||
           runtime_fail(device, WT_FAILURE_OUT_OF_MEMORY);
}

// The calls that cannot fail take any other number for the legacy stream.
static wt_stream known(const wt_device *device, wt_stream stream) {
    return timeline_has_stream(&device->timeline, stream) ? stream : WT_LEGACY_STREAM;
}

bool wt_stream_create(wt_device *device, bool is_non_blocking, wt_stream *stream, wt_error *error) {
    return timeline_add_stream(&device->timeline, is_non_blocking, stream) ||
           OUT_OF_MEMORY(error) || runtime_fail(device, WT_FAILURE_OUT_OF_MEMORY);
}

double wt_stream_record(wt_device *device, wt_stream stream) {
    return timeline_record(settled_timeline(device), known(device, stream));
}

void wt_stream_wait(wt_device *device, wt_stream stream, double until_us) {
    timeline_hold_stream(settled_timeline(device), known(device, stream), until_us);
}

double wt_host_time(wt_device *device) {
    return settled_timeline(device)->host_us;
}

void wt_host_wait(wt_device *device, double until_us) {
    struct timeline *timeline = settled_timeline(device);
    timeline->host_us = larger(timeline->host_us, until_us);
}

void wt_host_wait_stream(wt_device *device, wt_stream stream) {
    struct timeline *timeline = settled_timeline(device);
    timeline_hold_host(timeline, timeline_ready_us(timeline, known(device, stream)));
}

void wt_host_wait_device(wt_device *device) {
    struct timeline *timeline = settled_timeline(device);
    timeline_hold_host(timeline, timeline->idle_us);
}

double wt_graph_begin(wt_device *device, wt_stream stream) {
    struct timeline *timeline = settled_timeline(device);
    timeline_begin_graph(timeline, known(device, stream));
    return timeline->graph.start_us;
}

void wt_graph_end(wt_device *device) {
    timeline_end_graph(settled_timeline(device));
}
