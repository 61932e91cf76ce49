/* The function symbols of a 64-bit Mach-O file. It stores no sizes, so they come from the gaps. The
 * structures are as in Apple's <mach-o/loader.h> and <mach-o/nlist.h>, little-endian. */
#include "function_files.h"

#define MACHO_MAGIC "\xcf\xfa\xed\xfe"
#define LC_SYMTAB 0x2
#define LC_SEGMENT_64 0x19
#define N_STAB 0xe0 /* any of these bits marks a debug entry */
#define N_TYPE 0x0e
#define N_SECT 0x0e

typedef struct macho_header {
    uint32_t magic, cpu_type, cpu_subtype, file_type, command_count, commands_size, flags, reserved;
} macho_header;

typedef struct load_command {
    uint32_t type, size;
} load_command;

typedef struct segment_command {
    load_command command;
    char name[16];
    uint64_t address, size, file_offset, file_size;
    uint32_t most_protection, protection, section_count, flags;
} segment_command;

typedef struct section_header {
    char name[16], segment[16];
    uint64_t address, size;
    uint32_t offset, align, relocations, relocation_count, flags, reserved[3];
} section_header;

typedef struct symtab_command {
    load_command command;
    uint32_t symbols_offset, symbol_count, strings_offset, strings_size;
} symtab_command;

typedef struct symbol_entry {
    uint32_t name_offset;
    uint8_t type, section;
    uint16_t description;
    uint64_t address;
} symbol_entry;

typedef struct macho {
    text file;
    symtab_command symtab;
    uint32_t section_count;
    uint32_t text_section; /* counted from 1 over all segments; 0 until it is found */
    section_header text;
} macho;

/* Every offset in the file passes through here. */
static bool slice(text whole, uint64_t offset, uint64_t size, text *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = (text){whole.data + offset, size};
    return true;
}

static bool copy_from(text whole, uint64_t offset, void *out, size_t size)
{
    text part;
    if (!slice(whole, offset, size, &part))
        return false;
    memcpy(out, part.data, size);
    return true;
}

static bool read_segment(macho *m, text command)
{
    segment_command segment;
    if (!copy_from(command, 0, &segment, sizeof segment))
        return false;
    for (uint64_t i = 0; i < segment.section_count; i++) {
        section_header section;
        if (!copy_from(command, sizeof segment + i * sizeof section, &section, sizeof section))
            return false;
        m->section_count++;
        if (strncmp(section.segment, "__TEXT", sizeof section.segment) == 0 &&
            strncmp(section.name, "__text", sizeof section.name) == 0) {
            m->text_section = m->section_count;
            m->text = section;
        }
    }
    return true;
}

static bool read_commands(macho *m)
{
    macho_header header;
    if (!copy_from(m->file, 0, &header, sizeof header))
        return false;
    uint64_t offset = sizeof header;
    for (uint32_t i = 0; i < header.command_count; i++) {
        load_command command;
        text bytes;
        if (!copy_from(m->file, offset, &command, sizeof command) ||
            command.size < sizeof command || !slice(m->file, offset, command.size, &bytes))
            return false;
        if (command.type == LC_SEGMENT_64 && !read_segment(m, bytes))
            return false;
        if (command.type == LC_SYMTAB && !copy_from(bytes, 0, &m->symtab, sizeof m->symtab))
            return false;
        offset += command.size;
    }
    return true;
}

static bool is_function(const macho *m, const symbol_entry *entry)
{
    /* The header's own symbol claims the first section, though it lies before it. */
    return !(entry->type & N_STAB) && (entry->type & N_TYPE) == N_SECT &&
           entry->section == m->text_section && entry->address >= m->text.address &&
           entry->address - m->text.address < m->text.size;
}

static bool read_symbols(macho *m, const input_file *in, symbol_list *list, GError **err)
{
    text entries, strings;
    if (!read_commands(m) ||
        !slice(m->file, m->symtab.symbols_offset, m->symtab.symbol_count * sizeof(symbol_entry),
               &entries) ||
        !slice(m->file, m->symtab.strings_offset, m->symtab.strings_size, &strings))
        return fail(err, ERROR_INPUT, "the Mach-O file is cut short or damaged; copy it again");
    symbol_entry entry;
    for (uint64_t at = 0; copy_from(entries, at, &entry, sizeof entry); at += sizeof entry) {
        if (!is_function(m, &entry) || entry.name_offset >= strings.size)
            continue;
        text name = text_after(strings, entry.name_offset);
        name.size = strnlen(name.data, name.size);
        symbol found = {.address = entry.address, .end = m->text.address + m->text.size};
        if (!add_binary_symbol(list, found, without_macho_underscore(name), in, err))
            return false;
    }
    return true;
}

static bool import_macho(input_file *in, import_job *job, GError **err)
{
    const char *path = input_seekable_path(in, err);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, err) : NULL;
    if (!file)
        return false;
    macho m = {.file = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)}};
    g_autoptr(symbol_list) list = symbol_list_new();
    return read_symbols(&m, in, list, err) && keep_symbols(in, job, g_steal_pointer(&list), err);
}

static confidence sniff_macho(text head, G_GNUC_UNUSED const char *file_name)
{
    return text_starts_with(head, MACHO_MAGIC) ? CONFIDENCE_CERTAIN : CONFIDENCE_NONE;
}

const importer macho_importer = {
    .name = "mach-o",
    .title = "Mach-O binary, as a reference for function sizes",
    .kind = "functions",
    .companion = true,
    .sniff = sniff_macho,
    .import = import_macho,
};
