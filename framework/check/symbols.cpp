#include "check/symbols.hpp"

#include "base/file.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace host::check {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
        throw std::runtime_error("it is cut off, or no ELF library");
    }
    return bytes.substr(offset, size);
}

template <class Entry> Entry entry(std::string_view table, std::size_t index) {
    Entry value;
    std::memcpy(&value, slice(table, index * sizeof value, sizeof value).data(), sizeof value);
    return value;
}

Names defined_in(std::string_view symbols, std::string_view strings) {
    const Names from_linker{"_init",   "_fini",         "_edata",      "_end",      "__bss_start",
                            "__end__", "__bss_start__", "__bss_end__", "_bss_end__"};
    Names names;
    for (std::size_t index = 0; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
        const auto symbol = entry<Elf64_Sym>(symbols, index);
        std::string_view name = slice(strings, symbol.st_name, strings.size() - symbol.st_name);
        name = name.substr(0, name.find('\0'));
        // The name of a symbol version is an absolute symbol.
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS &&
            ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && !contains(from_linker, name)) {
            names.emplace_back(name);
        }
    }
    std::ranges::sort(names);
    return names;
}

} // namespace

std::optional<Names> exported_symbols(const std::string& path) {
    const std::string bytes = File::open(path).read_all();
    const auto header = entry<Elf64_Ehdr>(bytes, 0);
    if (!bytes.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) {
        throw std::runtime_error("it is no 64-bit ELF library");
    }
    const auto sections = slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
        if (const auto table = entry<Elf64_Shdr>(sections, index); table.sh_type == SHT_DYNSYM) {
            const auto strings = entry<Elf64_Shdr>(sections, table.sh_link);
            return defined_in(slice(bytes, table.sh_offset, table.sh_size),
                              slice(bytes, strings.sh_offset, strings.sh_size));
        }
    }
    return std::nullopt;
}

} // namespace host::check
