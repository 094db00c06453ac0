#include "base/imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

std::uintptr_t dynamic_entry(const link_map& module, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = module.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/// The loader relocates these entries on most machines, but not on all.
template <class T>
const T* dynamic_table(const link_map& module, Elf64_Sxword tag) {
  const std::uintptr_t value = dynamic_entry(module, tag);
  return reinterpret_cast<const T*>(value < module.l_addr ? value + module.l_addr : value);
}

}  // namespace

void drop_later_destructors(void* library) {
  link_map* module = nullptr;
  if (dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&module)) != 0) return;
  const auto* const symbols = dynamic_table<Elf64_Sym>(*module, DT_SYMTAB);
  const auto* const names = dynamic_table<char>(*module, DT_STRTAB);
  const std::span imports(dynamic_table<Elf64_Rela>(*module, DT_JMPREL),
                          dynamic_entry(*module, DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& import : imports) {
    if (std::string_view(names + symbols[ELF64_R_SYM(import.r_info)].st_name) != "__cxa_atexit")
      continue;
    const std::uintptr_t slot = module->l_addr + import.r_offset;
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    if (mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE) != 0)
      continue;
    // It ignores its arguments and reports success. A function of ours could be unloaded.
    __atomic_store_n(reinterpret_cast<int (**)()>(slot), &sched_yield, __ATOMIC_RELAXED);
  }
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
