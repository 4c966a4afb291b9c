#include "isa/module/elf.h"

#include "isa/sass/records.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STO_CUDA_ENTRY = 0x10,
    STT_CUDA_OBJECT = 13,
    FIRST_ABI_WITH_SM_IN_SECOND_BYTE = 8,
};

// libelf only reads an image that it is given in the host's byte order.
static Elf *open_image(struct text bytes, GElf_Ehdr *header) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.at, bytes.length);
    if (elf && gelf_getehdr(elf, header))
        return elf;
    elf_end(elf);
    return NULL;
}

static bool is_whole(const GElf_Ehdr *header, struct text bytes) {
    return header->e_shoff <= bytes.length &&
           (uint64_t)header->e_shnum * header->e_shentsize <= bytes.length - header->e_shoff;
}

static bool fail_as_damaged(wt_error *error) {
    return FAIL(error, "the ELF file is damaged or cut short; copy or build it again");
}

// "" if it has none.
static const char *read_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header) {
    size_t names = 0;
    *header = (GElf_Shdr){0};
    const char *name = gelf_getshdr(section, header) && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

static bool holds_device_code(Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const char *name = read_section(elf, section, &header);
        if (strcmp(name, ".nv_fatbin") == 0 || strcmp(name, "__nv_relfatbin") == 0)
            return true;
    }
    return false;
}

bool binary_kind_of(struct text file, enum binary_kind *kind, wt_error *error) {
    static const char fat_binary_mark[] = "\x50\xed\x55\xba";
    const bool is_container =
        text_starts_with(file, ARMAG) || text_starts_with(file, fat_binary_mark);
    *kind = is_container ? BINARY_CONTAINER : NOT_BINARY;
    if (!text_starts_with(file, ELFMAG))
        return true;
    GElf_Ehdr header;
    Elf *elf = open_image(file, &header);
    bool ok = (elf && is_whole(&header, file)) || fail_as_damaged(error);
    *kind = ok && header.e_machine == EM_CUDA ? BINARY_CUBIN : BINARY_CONTAINER;
    ok = ok && (*kind == BINARY_CUBIN || holds_device_code(elf) ||
                FAIL(error, "this host file holds no GPU code; give the library or object that "
                            "nvcc compiled the kernel into"));
    elf_end(elf);
    return ok;
}

static bool read_needed(struct host_links *links, Elf *elf, Elf_Scn *section,
                        const GElf_Shdr *header) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header->sh_link, entry.d_un.d_val) : NULL;
        const char *kept = name ? arena_text(&links->arena, text_of(name)) : NULL;
        if (name && !(kept && ARRAY_PUSH(&links->libraries, kept)))
            return false;
    }
    return true;
}

// A program that cannot be read may still run.
bool host_links_read(struct host_links *links, const char *path, wt_error *error) {
    elf_version(EV_CURRENT);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);
    bool ok = true;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(elf, section)) != NULL;) {
        links->registers_kernels |=
            strcmp(read_section(elf, section, &header), ".nvFatBinSegment") == 0;
        ok = header.sh_type != SHT_DYNAMIC || read_needed(links, elf, section, &header) ||
             OUT_OF_MEMORY(error);
    }
    elf_end(elf);
    if (file >= 0)
        close(file);
    return ok;
}

void host_links_free(struct host_links *links) {
    free((void *)links->libraries.items);
    arena_free(&links->arena);
}

struct indexing {
    struct cubin *cubin;
    struct text bytes;
    Elf *elf;
};

static struct text contents_of(struct text bytes, const GElf_Shdr *header) {
    return text_first(text_after(bytes, header->sh_offset), header->sh_size);
}

static bool add_symbol(struct indexing *indexing, const GElf_Sym *symbol, size_t index,
                       const char *name) {
    struct cubin *cubin = indexing->cubin;
    const int type = GELF_ST_TYPE(symbol->st_info);
    const bool is_variable = type == STT_OBJECT || type == STT_CUDA_OBJECT;
    if (symbol->st_shndx == SHN_UNDEF || (!is_variable && type != STT_FUNC))
        return true;
    GElf_Shdr header;
    struct text owner =
        text_of(read_section(indexing->elf, elf_getscn(indexing->elf, symbol->st_shndx), &header));
    if (!is_variable && !(symbol->st_other & STO_CUDA_ENTRY)) {
        if (text_take_prefix(&owner, ".text.") && text_is(owner, name))
            string_printf(&cubin->callees, ",%zu", index);
        return !cubin->callees.is_out_of_memory;
    }
    const struct cubin_kernel kernel = {.name = arena_text(&cubin->arena, text_of(name)),
                                        .symbol_index = index,
                                        .is_static = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
                                        .section_index = symbol->st_shndx,
                                        .code = contents_of(indexing->bytes, &header)};
    return kernel.name && (is_variable ? ARRAY_PUSH(&cubin->variables, kernel.name)
                                       : ARRAY_PUSH(&cubin->kernels, kernel));
}

static bool add_symbols(struct indexing *indexing, Elf_Scn *table, size_t names) {
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(indexing->elf, names, symbol.st_name);
        if (name && !add_symbol(indexing, &symbol, (size_t)i, name))
            return false;
    }
    return true;
}

static bool read_sections(struct indexing *indexing) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(indexing->elf, section)) != NULL;) {
        read_section(indexing->elf, section, &header);
        if (header.sh_type == SHT_SYMTAB && !add_symbols(indexing, section, header.sh_link))
            return false;
    }
    return true;
}

bool cubin_index(struct cubin *cubin, struct text bytes, wt_error *error) {
    GElf_Ehdr header;
    struct indexing indexing = {cubin, bytes, open_image(bytes, &header)};
    bool ok = (indexing.elf && is_whole(&header, bytes)) || fail_as_damaged(error);
    if (ok) {
        const bool is_new = header.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_SM_IN_SECOND_BYTE;
        cubin->sm_version = (uint8_t)(header.e_flags >> (is_new ? 8 : 0));
        cubin->is_relocatable = header.e_type == ET_REL;
        ok = read_sections(&indexing) || OUT_OF_MEMORY(error);
    }
    elf_end(indexing.elf);
    return ok;
}

// A kernel's own sections point to its code, whose header may hold its register count too.
bool cubin_resources(const struct cubin *cubin, struct text bytes,
                     const struct cubin_kernel *kernel, struct kernel_resources *resources,
                     wt_error *error) {
    enum { REGISTERS_SHIFT = 24 };
    GElf_Ehdr file;
    GElf_Shdr header;
    Elf *elf = open_image(bytes, &file);
    read_section(elf, elf_getscn(elf, kernel->section_index), &header);
    resources->sm_version = cubin->sm_version;
    resources->registers = header.sh_info >> REGISTERS_SHIFT;
    bool ok = true;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(elf, section)) != NULL;) {
        const struct text name = text_of(read_section(elf, section, &header));
        const bool is_own = header.sh_info == kernel->section_index;
        if (is_own && text_starts_with(name, ".nv.shared."))
            resources->static_shared_bytes =
                static_shared_bytes_of(header.sh_size, cubin->sm_version);
        if (text_is(name, ".nv.info") || (is_own && text_starts_with(name, ".nv.info.")))
            ok = note_resources(contents_of(bytes, &header), kernel->symbol_index, resources);
    }
    elf_end(elf);
    return ok || OUT_OF_MEMORY(error);
}

void cubin_free(struct cubin *cubin) {
    free(cubin->kernels.items);
    free((void *)cubin->variables.items);
    string_free(&cubin->callees);
    arena_free(&cubin->arena);
}
