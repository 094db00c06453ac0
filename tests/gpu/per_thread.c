/* A C file of a project whose null stream is the thread's own. */
#define KERNPACK_PER_THREAD_DEFAULT_STREAM
#include <kernpack/kernpack.h>

/* The kernel is kept, since a graph captures it. */
int launch_from_c_on_the_threads_stream(const char* path) {
  static kernpack_package* package;
  static kernpack_kernel* add;
  const kernpack_launch_config config = {.size = sizeof config, .grid = {1}, .block = {1}};
  return kernpack_package_open(path, &package) ||
         kernpack_package_kernel(package, "add", NULL, 0, NULL, 0, &add) ||
         kernpack_kernel_launch(add, &config, NULL, NULL, 0);
}
