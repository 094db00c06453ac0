// Uses three packages.
#include <demo/kernels.hpp>
#include <second/kernels.hpp>
#include <third/kernels.hpp>

bool all_link() {
  return !demo::fill().link_for({9, 0}).empty() && !second::fill().link_for({9, 0}).empty() &&
         !third::fill().link_for({9, 0}).empty();
}
