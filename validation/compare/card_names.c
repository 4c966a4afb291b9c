// From the driver's name for a device to one of our cards. Near relatives, such as the GTX 980 Ti,
// get no card rather than the wrong one.
#include "model/config/gpu.h"
#include "validation/compare/pairing.h"

#include <math.h>
#include <string.h>

// A name that ends in '*' stands for any that starts so. The first match counts.
static const struct {
    const char *device, *card;
} DEVICES[] = {
    {"GT 640", "gt640"},
    {"GTX 950", "gtx950"},
    {"GTX 960", "gtx960"},
    {"GTX 970", "gtx970"},
    {"GTX 980", "gtx980"},
    {"GTX TITAN", "gtx-titan"},
    {"GTX TITAN X", "titan-x"},
    {"GTX 1060 6GB", "gtx1060"},
    {"K20", "k20"},
    {"K20c", "k20"},
    {"K20m", "k20"},
    {"K40*", "k40"},
    {"V100-SXM2*", "v100-sxm2"},
    {"V100-PCIE*", "v100"},
    {"T4", "t4"},
    {"A100-SXM4-40GB", "a100-sxm4-40gb"},
    {"A100-SXM4-80GB", "a100-sxm4-80gb"},
    {"A100-PCIE-40GB", "a100-pcie-40gb"},
    {"A100*", "a100"},
    {"GTX 1650", "gtx1650"},
    {"RTX 2060", "rtx2060"},
    {"RTX 2080 Ti", "rtx2080ti"},
    {"TITAN RTX", "titan-rtx"},
    {"RTX 3060", "rtx3060"},
    {"RTX 3060 Ti", "rtx3060ti"},
    {"RTX 3070", "rtx3070"},
    {"RTX 3070 Ti", "rtx3070ti"},
    {"RTX 3080", "rtx3080"},
    {"RTX 4060", "rtx4060"},
    {"RTX 4080", "rtx4080"},
    {"RTX A4000", "rtx-a4000"},
    {"RTX A6000", "rtx-a6000"},
    {"RTX 4070", "rtx4070"},
    {"L4", "l4"},
    {"L40S", "l40s"},
    {"RTX 3090", "rtx3090"},
    {"RTX 4090", "rtx4090"},
    {"H100 80GB HBM3", "h100-sxm"},
    {"H100 SXM*", "h100-sxm"},
    {"H100 PCIe", "h100-pcie"},
    {"H200", "h200"},
    {"B200", "b200"},
    {"RTX 5090", "rtx5090"},
};

// Fifteen characters are kept, of which the last may be a space. A whole name ends in " (0)".
bool is_device_name_cut(const char *device) {
    enum { KEPT_CHARACTERS = 15 };
    const size_t length = strlen(device);
    return !strchr(device, '(') && (length == KEPT_CHARACTERS || length == KEPT_CHARACTERS - 1);
}

static const char *only_card_starting(struct text start) {
    const char *found = NULL;
    for (size_t i = 0; start.length > 0 && i < COUNT_OF(DEVICES); i++) {
        if (!text_equal(text_first(text_of(DEVICES[i].device), start.length), start))
            continue;
        if (found && strcmp(found, DEVICES[i].card) != 0)
            return NULL;
        found = DEVICES[i].card;
    }
    return found;
}

static const char *card_named(const char *device) {
    struct text rest = text_of(device), name = text_trim(text_take_until(&rest, '('));
    text_take_prefix(&name, "NVIDIA ");
    if (!text_take_prefix(&name, "GeForce "))
        text_take_prefix(&name, "Tesla ");
    for (size_t i = 0; i < COUNT_OF(DEVICES); i++) {
        struct text pattern = text_of(DEVICES[i].device);
        bool is_prefix = text_take_suffix(&pattern, "*");
        if (text_equal(is_prefix ? text_first(name, pattern.length) : name, pattern))
            return DEVICES[i].card;
    }
    // `predict --format nvprof` gives our own name.
    for (size_t i = 0; wt_gpu_shipped_name(i); i++)
        if (text_is(name, wt_gpu_shipped_name(i)))
            return wt_gpu_shipped_name(i);
    return is_device_name_cut(device) ? only_card_starting(name) : NULL;
}

static bool has_chip(const char *card, double sm_version, double sm_count) {
    wt_error ignored;
    wt_gpu *gpu = wt_gpu_load(card, &ignored);
    bool has = gpu && gpu_config_of(gpu)->chip.sm_version == sm_version &&
               gpu_config_of(gpu)->chip.sms == sm_count;
    wt_gpu_free(gpu);
    return has;
}

const char *card_of(const struct measurement *row) {
    double capability;
    if (*row->device)
        return card_named(row->device);
    if (!text_to_double(text_of(row->compute_capability), &capability) || isnan(row->sm_count))
        return NULL;
    const char *found = NULL, *card;
    for (size_t i = 0; (card = wt_gpu_shipped_name(i)); i++) {
        if (text_starts_with(text_of(card), "sm_") ||
            !has_chip(card, round(capability * 10), row->sm_count))
            continue;
        if (found)
            return NULL;
        found = card;
    }
    return found;
}
