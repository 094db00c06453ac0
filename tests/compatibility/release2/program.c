/* A C program written against release 0.2. It takes the path both.kernpack. */
#define KERNPACK_PER_THREAD_DEFAULT_STREAM
#include <kernpack/kernpack.h>
#include <stdio.h>

#define REQUIRE(condition)                                                    \
  if (!(condition)) {                                                         \
    printf("line %d: %s\n%s\n", __LINE__, #condition, kernpack_last_error()); \
    return 1;                                                                 \
  }

_Static_assert(KERNPACK_LOG_WARNING == 0 && KERNPACK_LOG_INFO == 1 && KERNPACK_LOG_DEBUG == 2, "");
/* An element of an array can never grow, and the others only at their ends. */
_Static_assert(sizeof(kernpack_header) == 16 && offsetof(kernpack_header, text) == 8, "");
_Static_assert(offsetof(kernpack_kernel_options, header_count) == 64, "");
_Static_assert(offsetof(kernpack_choice, architecture) == 8 &&
                   offsetof(kernpack_choice, route) == 16 &&
                   offsetof(kernpack_choice, form) == 24 &&
                   offsetof(kernpack_choice, values) == 32 &&
                   offsetof(kernpack_choice, value_count) == 40,
               "");
_Static_assert(offsetof(kernpack_attributes, registers) == 8 &&
                   offsetof(kernpack_attributes, max_block_size) == 12 &&
                   offsetof(kernpack_attributes, static_shared_memory) == 16 &&
                   offsetof(kernpack_attributes, local_memory) == 20 &&
                   offsetof(kernpack_attributes, constant_memory) == 24,
               "");
_Static_assert(offsetof(kernpack_launch_config, programmatic) == 64, "");

static void count_message(kernpack_log_level level, const char* message, void* count) {
  if (level <= KERNPACK_LOG_DEBUG && message[0] != 0) ++*(int*)count;
}

/* With null handles each of these fails before it needs a GPU. */
static int refusals(void) {
  const kernpack_launch_config config = {.size = sizeof config, .programmatic = 1};
  int value = 0;
  return (kernpack_kernel_launch(NULL, &config, NULL, NULL, 0) == KERNPACK_INVALID_ARGUMENT) +
         (kernpack_call_launch(NULL, NULL, NULL, NULL, 0) == KERNPACK_INVALID_ARGUMENT) +
         (kernpack_package_check(NULL, NULL) == KERNPACK_INVALID_ARGUMENT) +
         (kernpack_kernel_check(NULL, NULL) == KERNPACK_INVALID_ARGUMENT) +
         (kernpack_kernel_read_global(NULL, "a", &value, sizeof value, NULL) ==
          KERNPACK_INVALID_ARGUMENT) +
         (kernpack_kernel_write_global(NULL, "a", &value, sizeof value, NULL) ==
          KERNPACK_INVALID_ARGUMENT);
}

int main(int count, char** arguments) {
  static int messages;
  const kernpack_log_callback callback = count_message;
  kernpack_package* package = NULL;
  kernpack_kernel* kernel = NULL;
  long long major = 0;
  REQUIRE(count == 2 && refusals() == 6);
  REQUIRE(kernpack_configure("KERNPACK_LOG", "off") == KERNPACK_OK);
  REQUIRE(kernpack_configure("KERNPACK_LOG", NULL) == KERNPACK_OK);
  REQUIRE(kernpack_configure("KERNPACK_NOTHING", "1") == KERNPACK_INVALID_ARGUMENT);
  REQUIRE(kernpack_set_log_callback(callback, &messages) == KERNPACK_OK);

  REQUIRE(kernpack_package_open(arguments[1], &package) == KERNPACK_OK);
  REQUIRE(kernpack_package_kernel(package, "copy", NULL, 0, NULL, 0, &kernel) == KERNPACK_OK);
  REQUIRE(kernpack_kernel_constant(kernel, "major", NULL, &major) == KERNPACK_OK);
  REQUIRE(major == 12 || major == 13);
  kernpack_kernel_release(kernel);
  kernpack_package_release(package);
  REQUIRE(kernpack_set_log_callback(NULL, NULL) == KERNPACK_OK);
  return 0;
}
