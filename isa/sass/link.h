// What the driver does when it loads a kernel: gives addresses to the functions it reaches, and
// fills constant banks and variables. The kernel's code starts at offset 0 and callees follow.
#ifndef WARPTIME_ISA_SASS_LINK_H
#define WARPTIME_ISA_SASS_LINK_H

#include "isa/program/builder.h"
#include "isa/sass/listing.h"

// Room for the stand-in of a function that the driver supplies, such as printf.
enum { EXTERNAL_CODE_BYTES = 128 };

// A code section or an external function.
struct placement {
    const struct section *section;
    const struct symbol *external;
    uint32_t code_offset;
};

struct link {
    const struct listing *listing;
    const struct symbol *kernel;
    struct builder *builder;
    ARRAY(struct placement) placements; // by offset; grows as the code names more functions
    uint64_t code_bytes;
    uint32_t *section_offsets; // one a section
    uint32_t *symbol_values;   // one a symbol: a variable's index, or an external's code offset
    bool caches_loads; // the kernel asks for L1 wherever a global load does not say otherwise
    ARRAY(uint32_t) barrier_setups; // offsets in the section in hand; see link_find_barrier_setups
};

// Set the first three fields before link_start, and call link_free whatever it returns.
bool link_start(struct link *link, wt_error *error);
bool link_write_data(struct link *link, wt_error *error); // once all code is placed
void link_free(struct link *link);

// Places the function, or the code around the label, if that has not been done.
bool link_reach(struct link *link, const struct symbol *symbol, wt_error *error);

// An expression's low word. Only link_operand takes the address of a __device__ variable.
bool link_number(struct link *link, struct text expression, uint32_t *value, wt_error *error);
bool link_operand(struct link *link, struct text expression, slot *value, wt_error *error);

// Reads the .nv.info sections that describe the function in a placed section. For the kernel's
// own, that gives the program its parameters and resources.
bool link_read_info(struct link *link, const struct section *code, wt_error *error);

// Notes which instructions of a section are PTX's mbarrier.init. Blackwell may spell one as a plain
// store, which only .nv.info tells from others.
bool link_find_barrier_setups(struct link *link, const struct section *code, wt_error *error);
bool link_is_barrier_setup(const struct link *link, uint32_t offset_bytes);

#endif
