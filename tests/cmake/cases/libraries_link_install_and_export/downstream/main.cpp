// Reaches the kernels through the installed header, and through each kind of library.
#include <dlfcn.h>

#include <demo/kernels.hpp>

bool all_link();
extern "C" bool entry();

int main() {
  auto* const in_module = reinterpret_cast<bool (*)()>(dlsym(dlopen(MODULE, RTLD_NOW), "entry"));
  const bool by_header = !demo::fill().link_for({9, 0}).empty();
  return by_header && all_link() && entry() && in_module != &entry && in_module() ? 0 : 1;
}
