/* Uses the C interface on a device. Gives the line of the first check that fails, or 0. */
#include <string.h>

#include <kernpack/kernpack.h>

#define REQUIRE(condition) \
  if (!(condition)) return __LINE__

static int use_globals(const kernpack_package* package) {
  kernpack_kernel* add = NULL;
  const kernpack_launch_config config = {.size = sizeof config, .grid = {1}, .block = {4}};
  int number = 5;
  REQUIRE(kernpack_package_kernel(package, "add", NULL, 0, NULL, 0, &add) == KERNPACK_OK);
  REQUIRE(kernpack_kernel_write_global(add, "fixture::step", &number, sizeof number, NULL) ==
          KERNPACK_OK);
  REQUIRE(kernpack_kernel_launch(add, &config, NULL, NULL, 0) == KERNPACK_OK);
  REQUIRE(kernpack_kernel_read_global(add, "fixture::total", &number, sizeof number, NULL) ==
          KERNPACK_OK);
  REQUIRE(number == 20);
  kernpack_kernel_release(add);
  return 0;
}

int run_c_program(const char* path, float* value) {
  static const char source[] = "__device__ float mine(float x) { return x + 1; }";
  const kernpack_axis_value values[] = {{"type", "f32"}, {"factor", "2"}};
  const kernpack_slot_code code = {"op", KERNPACK_CODE_SOURCE, source, sizeof source - 1, "mine"};
  const kernpack_launch_config config = {.size = sizeof config, .grid = {1}, .block = {32}};
  const int count = 1;
  const void* const arguments[] = {(const void*)&value, &count};
  const size_t sizes[] = {sizeof(float*), sizeof count};
  kernpack_package* package = NULL;
  kernpack_kernel* kernel = NULL;
  void* handle = NULL;
  int blocks = 0;

  REQUIRE(kernpack_package_from_memory(source, sizeof source, &package) == KERNPACK_BAD_PACKAGE);
  REQUIRE(kernpack_package_open(NULL, &package) == KERNPACK_INVALID_ARGUMENT);
  REQUIRE(kernpack_package_open(path, &package) == KERNPACK_OK);
  REQUIRE(kernpack_package_kernel(package, "scal", values, 2, NULL, 0, &kernel) ==
          KERNPACK_INVALID_ARGUMENT);
  REQUIRE(strstr(kernpack_last_error(), "did you mean 'scale'") != NULL && kernel == NULL);
  REQUIRE(kernpack_package_kernel(package, "scale", values, 2, &code, 1, &kernel) == KERNPACK_OK);
  const int failed_line = use_globals(package);
  kernpack_package_release(package);
  REQUIRE(kernpack_kernel_preload(kernel) == KERNPACK_OK);
  REQUIRE(kernpack_kernel_handle(kernel, &handle) == KERNPACK_OK && handle != NULL);
  REQUIRE(kernpack_kernel_occupancy(kernel, 256, 0, &blocks) == KERNPACK_OK && blocks > 0);
  REQUIRE(kernpack_kernel_launch(kernel, &config, arguments, sizes, 1) ==
          KERNPACK_INVALID_ARGUMENT);
  REQUIRE(kernpack_kernel_launch(kernel, &config, arguments, sizes, 2) == KERNPACK_OK);
  REQUIRE(kernpack_kernel_check(kernel, NULL) == KERNPACK_OK);
  kernpack_kernel_release(kernel);
  return failed_line;
}
