/* A C program written against the first release. It takes the version 1 package. Bindings for other
 * languages repeat these numbers and layouts, so those are checked too. */
#include <stdio.h>
#include <string.h>

#include <kernpack/kernpack.h>

#define REQUIRE(condition)                                           \
  if (!(condition)) {                                                \
    printf("line %d failed: %s\n", __LINE__, kernpack_last_error()); \
    return 1;                                                        \
  }

_Static_assert(KERNPACK_OK == 0 && KERNPACK_INVALID_ARGUMENT == 1 && KERNPACK_BAD_PACKAGE == 2 &&
                   KERNPACK_NO_ROUTE == 3 && KERNPACK_LINK_FAILED == 4 &&
                   KERNPACK_LINK_FORBIDDEN == 5 && KERNPACK_COMPILE_FAILED == 6 &&
                   KERNPACK_MISSING_LIBRARY == 7 && KERNPACK_DRIVER_ERROR == 8 &&
                   KERNPACK_DEVICE_ERROR == 9 && KERNPACK_SYSTEM_ERROR == 10,
               "status codes");
_Static_assert(KERNPACK_CODE_SOURCE == 0 && KERNPACK_CODE_LTOIR == 1 && KERNPACK_CODE_PTX == 2 &&
                   KERNPACK_CODE_FATBIN == 3,
               "kinds of code");
_Static_assert(sizeof(kernpack_axis_value) == 16 && sizeof(kernpack_slot_code) == 40,
               "elements of arrays cannot grow");
_Static_assert(offsetof(kernpack_launch_config, grid) == 8 &&
                   offsetof(kernpack_launch_config, block) == 20 &&
                   offsetof(kernpack_launch_config, cluster) == 32 &&
                   offsetof(kernpack_launch_config, cooperative) == 44 &&
                   offsetof(kernpack_launch_config, shared_memory) == 48 &&
                   offsetof(kernpack_launch_config, stream) == 56,
               "the launch's layout");

/* The size is the first release's, as in a program that was not compiled again. */
static int launch(const kernpack_kernel* kernel) {
  const kernpack_launch_config config = {.size = 64, .grid = {1}, .block = {1}};
  const kernpack_status loaded = kernpack_kernel_preload(kernel);
  if (loaded != KERNPACK_OK) {
    REQUIRE(kernpack_kernel_launch(kernel, &config, NULL, NULL, 0) == loaded);
    REQUIRE(loaded == KERNPACK_MISSING_LIBRARY || loaded == KERNPACK_DRIVER_ERROR ||
            loaded == KERNPACK_NO_ROUTE);
    printf("nothing ran on a GPU: %s\n", kernpack_last_error());
    return 0;
  }
  void* handle = NULL;
  int calls = 7;
  REQUIRE(kernpack_kernel_launch(kernel, &config, NULL, NULL, 0) == KERNPACK_INVALID_ARGUMENT);
  REQUIRE(strstr(kernpack_last_error(), "takes 1 argument") != NULL);
  REQUIRE(kernpack_kernel_handle(kernel, &handle) == KERNPACK_OK && handle != NULL);
  REQUIRE(kernpack_kernel_write_global(kernel, "old::calls", &calls, 4, NULL) == KERNPACK_OK);
  calls = 0;
  REQUIRE(kernpack_kernel_read_global(kernel, "old::calls", &calls, 4, NULL) == KERNPACK_OK);
  REQUIRE(calls == 7 && kernpack_kernel_check(kernel, NULL) == KERNPACK_OK);
  return 0;
}

int main(int count, char** arguments) {
  static const char source[] = "__device__ float mine(float x) { return x; }";
  const kernpack_slot_code code = {"change", KERNPACK_CODE_SOURCE, source, strlen(source), "mine"};
  const kernpack_axis_value values[] = {{"type", "f32"}, {"step", "3"}};
  kernpack_package* package = NULL;
  kernpack_kernel* kernel = NULL;
  REQUIRE(count == 2);
  REQUIRE(kernpack_package_from_memory(source, sizeof source, &package) == KERNPACK_BAD_PACKAGE);
  REQUIRE(kernpack_package_open(arguments[1], &package) == KERNPACK_OK);
  REQUIRE(kernpack_package_kernel(package, "apply", values, 2, NULL, 0, &kernel) ==
          KERNPACK_INVALID_ARGUMENT);
  REQUIRE(kernpack_package_kernel(package, "apply", values, 1, &code, 1, &kernel) == KERNPACK_OK);
  kernpack_package_release(package);
  const int failed = launch(kernel);
  kernpack_kernel_release(kernel);
  return failed;
}
