// Links the demo package's kernel, which needs no GPU.
#include <cstdio>

#include <demo/kernels.hpp>

int main() try {
  return demo::fill().link_for({9, 0}).empty() ? 1 : 0;
} catch (const kernpack::Error& error) {
  std::puts(error.what());
  return 1;
}
