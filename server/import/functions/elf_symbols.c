/* The function symbols of an ELF file, read with libelf. The file is never run. */
#include "function_files.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static Elf_Scn *find_section(Elf *elf, Elf64_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

static uint64_t section_end(Elf *elf, size_t index)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(elf, index), &header) ? header.sh_addr + header.sh_size : 0;
}

static bool read_symbols(Elf *elf, const input_file *in, symbol_list *list, GError **err)
{
    GElf_Shdr header = {0};
    Elf_Scn *section = find_section(elf, SHT_SYMTAB, &header);
    if (!section)
        section = find_section(elf, SHT_DYNSYM, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || !name)
            continue;
        symbol found = {entry.st_value, entry.st_size, section_end(elf, entry.st_shndx),
                        entry.st_shndx, NONE};
        if (!add_binary_symbol(list, found, text_of(name), in, err))
            return false;
    }
    return true;
}

static bool import_elf(input_file *in, import_job *job, GError **err)
{
    const char *path = input_seekable_path(in, err);
    if (!path)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "opening it");
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    g_autoptr(symbol_list) list = symbol_list_new();
    size_t sections = 0;
    bool ok = elf && elf_getshdrnum(elf, &sections) == 0 && sections > 0
                  ? read_symbols(elf, in, list, err)
                  : fail(err, ERROR_INPUT, "the ELF file is cut short or damaged; copy it again");
    elf_end(elf);
    close(fd);
    return ok && keep_symbols(in, job, g_steal_pointer(&list), err);
}

static confidence sniff_elf(text head, G_GNUC_UNUSED const char *file_name)
{
    return text_starts_with(head, ELFMAG) ? CONFIDENCE_CERTAIN : CONFIDENCE_NONE;
}

const importer elf_importer = {
    .name = "elf",
    .title = "ELF binary, as a reference for function sizes",
    .kind = "functions",
    .companion = true,
    .sniff = sniff_elf,
    .import = import_elf,
};
