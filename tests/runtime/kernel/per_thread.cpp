// A file of a project whose null stream is the thread's own.
#define KERNPACK_PER_THREAD_DEFAULT_STREAM
#include <kernpack/kernel.hpp>

void launch_with_the_switch(const kernpack::Kernel& scale) {
  scale.launch({}, static_cast<float*>(nullptr), 0);
}
