// A device for a whole program. Its allocations keep their physical lines, and L2's contents pass
// from each operation to the next.
#ifndef WARPTIME_MODEL_DEVICE_L2_STATE_H
#define WARPTIME_MODEL_DEVICE_L2_STATE_H

#include "isa/memory/line_log.h"
#include "model/device/device.h"
#include "model/memory/l2_contents.h"

// In place of device_create. Its memory is flat.
bool device_create_lasting(struct device *device, const struct gpu_config *gpu, wt_error *error);
// The same for a device that has its memory already.
bool device_track_l2(struct device *device, const struct gpu_config *gpu, wt_error *error);

// A copy that later work does not change, with the bytes of the allocations that are `wanted`.
bool device_snapshot(struct device *copy, const struct device *device, const bool *wanted,
                     wt_error *error);

// Call these after adding an allocation and before releasing it. The first does nothing twice.
bool device_place(struct device *device, size_t allocation, wt_error *error);
void device_unplace(struct device *device, size_t allocation);

// With local memory's, for one launch.
bool device_copy_placements(const struct device *device, uint64_t local_lines, struct arena *arena,
                            struct placements *placements, wt_error *error);

// L2 after a transfer has used some bytes of an allocation.
void device_use_bytes(struct device *device, uint64_t address, uint64_t bytes, enum visit visit,
                      struct dram_traffic *traffic);
// And after a launch.
void device_use_lines(struct device *device, const struct line_spans *spans);

// How a launch will find the lines that it uses: all of L2's state that its time depends on.
struct l2_outlook {
    double lines;
    double missing_reads, uncopied_reads; // from DRAM; perhaps from the far partition
    double write_backs;                   // of earlier work's dirty lines
    double pinned_lines;
};

// Also marks the lines that the launch itself will push out, which a sample of it could not tell.
struct l2_outlook device_l2_outlook(struct device *device, const struct line_spans *spans);

#endif
