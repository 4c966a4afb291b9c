// Copies and memsets: their bytes, what they leave in L2, and their place on the timeline.
#include "model/runtime/runtime.h"
#include "model/runtime/transfer_time.h"

#include <inttypes.h>
#include <string.h>

static const char *const kind_names[] = {
    [WT_MEMORY_PAGEABLE] = "pageable", [WT_MEMORY_PINNED] = "pinned",
    [WT_MEMORY_DEVICE] = "device",     [WT_MEMORY_ARRAY] = "array",
    [WT_MEMORY_MANAGED] = "managed",
};

static wt_extent completed(wt_extent extent) {
    return (wt_extent){extent.row_bytes, extent.rows ? extent.rows : 1,
                       extent.slices ? extent.slices : 1};
}

static uint64_t row_address(wt_pitched side, wt_extent extent, uint64_t row) {
    return side.address + row / extent.rows * side.slice_pitch_bytes +
           row % extent.rows * side.row_pitch_bytes;
}

// From the first byte to the last. In doubles, which cannot wrap round.
static double reach_bytes(wt_pitched side, wt_extent extent) {
    return (double)(extent.slices - 1) * (double)side.slice_pitch_bytes +
           (double)(extent.rows - 1) * (double)side.row_pitch_bytes + (double)extent.row_bytes;
}

static bool check_side(wt_device *device, wt_pitched side, wt_extent extent, wt_memory_kind *kind,
                       wt_error *error) {
    const wt_range range = wt_device_find(device, side.address);
    *kind = range.kind;
    const double slice_bytes = reach_bytes(side, (wt_extent){extent.row_bytes, extent.rows, 1});
    if ((extent.rows > 1 && side.row_pitch_bytes < extent.row_bytes) ||
        (extent.slices > 1 && (double)side.slice_pitch_bytes < slice_bytes))
        return FAIL_AS(device, WT_FAILURE_INVALID_VALUE, error,
                       "a transfer's pitch is less than what it must step over");
    const bool is_stray =
        range.kind == WT_MEMORY_PAGEABLE &&
        (side.address == 0 || memory_is_reserved(device->card.memory, side.address));
    const double room_bytes = range.kind == WT_MEMORY_PAGEABLE
                                  ? (double)MAX_ALLOCATION_BYTES
                                  : (double)(range.address + range.bytes - side.address);
    if (!is_stray && reach_bytes(side, extent) <= room_bytes)
        return true;
    error_set(error, WT_BAD_INPUT, "a copy or memset of %.0f bytes at 0x%" PRIx64 " failed: %s",
              reach_bytes(side, extent), side.address,
              is_stray ? "no allocation is there" : "it runs past the end of the allocation");
    wt_device_warn(device, error->message);
    return runtime_fail(device, WT_FAILURE_INVALID_VALUE);
}

static void use_row(wt_device *device, wt_memory_kind kind, uint64_t pointer, uint64_t bytes,
                    enum visit visit, struct transfer *transfer) {
    if (is_on_card(kind))
        device_use_bytes(&device->card, memory_address(device->card.memory, pointer), bytes, visit,
                         &transfer->dram);
}

static bool take_no_time(wt_device *device, wt_order *order) {
    order->end_us =
        larger(order->after_us, timeline_ready_us(settled_timeline(device), order->stream));
    return true;
}

static void name_transfer(const struct transfer *transfer, struct logged_operation *logged) {
    if (transfer->is_memset)
        snprintf(logged->name, sizeof logged->name, "%s", operation_kind_names[OPERATION_MEMSET]);
    else
        snprintf(logged->name, sizeof logged->name, "%s>%s", kind_names[transfer->from],
                 kind_names[transfer->to]);
}

static bool place_transfer(wt_device *device, const struct transfer *transfer, wt_order *order,
                           wt_error *error) {
    struct timeline *timeline = &device->timeline;
    const bool is_node = timeline->graph.is_open;
    device->transfer_count += transfer->to != WT_MEMORY_PAGEABLE;
    if (order->is_synchronous && !is_node && transfer->from == WT_MEMORY_PAGEABLE)
        wt_host_wait_stream(device, order->stream);
    if (!is_on_card(transfer->to) && !is_on_card(transfer->from)) // the host's own work
        return take_no_time(device, order);
    struct computed operation = {.logged = {transfer->is_memset ? OPERATION_MEMSET : OPERATION_COPY,
                                            .bytes = transfer->bytes},
                                 .demand = transfer_demand(timeline->gpu, transfer)};
    name_transfer(transfer, &operation.logged);
    const bool holds_host = !is_node && transfer_holds_host(transfer, order->is_synchronous);
    order->may_lag &= !holds_host;
    if (!runtime_place(device, operation, order, error))
        return false;
    if (holds_host)
        timeline_hold_host(timeline, order->end_us);
    return true;
}

bool wt_device_copy(wt_device *device, wt_pitched to, wt_pitched from, wt_extent extent,
                    wt_order *order, wt_error *error) {
    extent = completed(extent);
    struct transfer transfer = {.bytes = extent.row_bytes * extent.rows * extent.slices};
    if (!runtime_check_order(device, order, error))
        return false;
    if (extent.row_bytes == 0)
        return take_no_time(device, order);
    if (!check_side(device, to, extent, &transfer.to, error) ||
        !check_side(device, from, extent, &transfer.from, error))
        return false;
    const enum visit read = is_on_card(transfer.to) ? VISIT_READ : VISIT_DOWNLOAD;
    const enum visit written = is_on_card(transfer.from)
                                   ? VISIT_WRITE
                                   : upload_visit(gpu_config_of(device->gpu), transfer.bytes);
    for (uint64_t row = 0; row < extent.rows * extent.slices; row++) {
        const uint64_t target = row_address(to, extent, row);
        const uint64_t source = row_address(from, extent, row);
        memmove(host_pointer(target), host_pointer(source), extent.row_bytes);
        // Piece by piece, so that L2 ends with the last of both.
        for (uint64_t done = 0; done < extent.row_bytes; done += SPAN_BYTES) {
            const uint64_t left = extent.row_bytes - done;
            const uint64_t bytes = left < SPAN_BYTES ? left : SPAN_BYTES;
            use_row(device, transfer.from, source + done, bytes, read, &transfer);
            use_row(device, transfer.to, target + done, bytes, written, &transfer);
        }
    }
    return place_transfer(device, &transfer, order, error);
}

static void fill_row(uint8_t *row, uint64_t bytes, uint32_t value, unsigned value_bytes) {
    memcpy(row, &value, value_bytes);
    for (uint64_t done = value_bytes; done < bytes; done *= 2)
        memcpy(row + done, row, done < bytes - done ? done : bytes - done);
}

bool wt_device_fill(wt_device *device, wt_pitched to, uint32_t value, unsigned value_bytes,
                    wt_extent extent, wt_order *order, wt_error *error) {
    extent = completed(extent);
    struct transfer transfer = {.is_memset = true,
                                .bytes = extent.row_bytes * extent.rows * extent.slices};
    if (!runtime_check_order(device, order, error))
        return false;
    if ((value_bytes != 1 && value_bytes != 2 && value_bytes != 4) ||
        extent.row_bytes % value_bytes != 0)
        return FAIL_AS(device, WT_FAILURE_INVALID_VALUE, error,
                       "a memset's value has 1, 2 or 4 bytes, and its rows hold whole values");
    if (extent.row_bytes == 0)
        return take_no_time(device, order);
    if (!check_side(device, to, extent, &transfer.to, error))
        return false;
    if (transfer.to == WT_MEMORY_PAGEABLE)
        return FAIL_AS(device, WT_FAILURE_INVALID_VALUE, error,
                       "a memset at 0x%" PRIx64 " failed: the card does not know that memory",
                       to.address);
    transfer.from = WT_MEMORY_DEVICE;
    for (uint64_t row = 0; row < extent.rows * extent.slices; row++) {
        const uint64_t target = row_address(to, extent, row);
        fill_row(host_pointer(target), extent.row_bytes, value, value_bytes);
        use_row(device, transfer.to, target, extent.row_bytes, VISIT_WRITE, &transfer);
    }
    return place_transfer(device, &transfer, order, error);
}
