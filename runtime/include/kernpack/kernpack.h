/* The C interface of the kernpack runtime: packages and kernels by name.
 *
 * Every function may be called from any thread, also on a handle that other threads use, except
 * that a handle must not be in use when it is released. A function that can fail returns
 * KERNPACK_OK or an error code, and leaves its outputs alone on failure. */
#ifndef KERNPACK_KERNPACK_H
#define KERNPACK_KERNPACK_H

#include <stddef.h>

#ifndef KERNPACK_API
#define KERNPACK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kernpack_status {
  KERNPACK_OK = 0,
  KERNPACK_INVALID_ARGUMENT = 1,
  KERNPACK_BAD_PACKAGE = 2,
  KERNPACK_NO_ROUTE = 3,
  KERNPACK_LINK_FAILED = 4,
  KERNPACK_LINK_FORBIDDEN = 5,
  KERNPACK_COMPILE_FAILED = 6,
  KERNPACK_MISSING_LIBRARY = 7,
  KERNPACK_DRIVER_ERROR = 8,
  KERNPACK_DEVICE_ERROR = 9,
  KERNPACK_SYSTEM_ERROR = 10
} kernpack_status;

typedef struct kernpack_package kernpack_package;
typedef struct kernpack_kernel kernpack_kernel;
typedef struct kernpack_call kernpack_call;

/* Integers and booleans are written out too: "256", "true". */
typedef struct kernpack_axis_value {
  const char* axis;
  const char* value;
} kernpack_axis_value;

typedef enum kernpack_code_kind {
  KERNPACK_CODE_SOURCE = 0,
  KERNPACK_CODE_LTOIR = 1,
  KERNPACK_CODE_PTX = 2,
  KERNPACK_CODE_FATBIN = 3
} kernpack_code_kind;

/* Code for an open slot. It is copied. `function` is null if the code defines the slot itself. */
typedef struct kernpack_slot_code {
  const char* slot;
  kernpack_code_kind kind;
  const void* bytes;
  size_t size;
  const char* function;
} kernpack_slot_code;

typedef struct kernpack_header {
  const char* name;
  const char* text;
} kernpack_header;

/* Start from zeros and set `size` to sizeof(kernpack_kernel_options), so that fields can be added.
 * `form` is null, "lto", "ptx", "cubin" or "native". The flags for NVRTC and the headers are for
 * each slot's source. All is copied. */
typedef struct kernpack_kernel_options {
  size_t size;
  const kernpack_slot_code* slots;
  size_t slot_count;
  const char* form;
  int instant_start;
  const char* const* source_flags;
  size_t source_flag_count;
  const kernpack_header* headers;
  size_t header_count;
} kernpack_kernel_options;

/* What was chosen for a device. Set `size` before the call. The text is valid until the kernel is
 * released. */
typedef struct kernpack_choice {
  size_t size;
  /* As "90a", "prelinked" and "lto". */
  const char* architecture;
  const char* route;
  const char* form;
  /* Every axis, those that took a default included. */
  const kernpack_axis_value* values;
  size_t value_count;
} kernpack_choice;

/* What the driver reports of a loaded kernel, with memory in bytes. Set `size` before the call. */
typedef struct kernpack_attributes {
  size_t size;
  int registers;
  int max_block_size;
  int static_shared_memory;
  int local_memory;
  int constant_memory;
  int reserved;
} kernpack_attributes;

typedef struct kernpack_prefetch kernpack_prefetch;

/* Start from zeros and set `size` to sizeof(kernpack_launch_config), so that fields can be added.
 * A zero y or z counts as 1. `stream` is a CUstream or cudaStream_t. */
typedef struct kernpack_launch_config {
  size_t size;
  unsigned grid[3];
  unsigned block[3];
  unsigned cluster[3];
  int cooperative;
  size_t shared_memory;
  void* stream;
  int programmatic;
  /* The next four bytes are padding, in which no later field may lie. */
} kernpack_launch_config;

/* The message of the calling thread's latest failure, valid until its next one. */
KERNPACK_API const char* kernpack_last_error(void);

/* Overrides an environment variable, such as "KERNPACK_CACHE_DIR", for this copy of the runtime. A
 * null or empty value puts the variable in force again. */
KERNPACK_API kernpack_status kernpack_configure(const char* name, const char* value);

typedef enum kernpack_log_level {
  KERNPACK_LOG_WARNING = 0,
  KERNPACK_LOG_INFO = 1,
  KERNPACK_LOG_DEBUG = 2
} kernpack_log_level;

typedef void (*kernpack_log_callback)(kernpack_log_level level, const char* message, void* data);

/* The callback receives every message, in place of stderr, from any thread. Null restores stderr.
 */
KERNPACK_API kernpack_status kernpack_set_log_callback(kernpack_log_callback callback, void* data);

KERNPACK_API kernpack_status kernpack_package_open(const char* path, kernpack_package** package);
/* The bytes must outlive the package and its kernels. */
KERNPACK_API kernpack_status kernpack_package_from_memory(const void* bytes, size_t size,
                                                          kernpack_package** package);
/* The package's kernels stay valid. Null is ignored. */
KERNPACK_API void kernpack_package_release(kernpack_package* package);

/* These list what a package offers. The text is valid until the package is released. Past the end
 * of a list they succeed and give null. */
KERNPACK_API kernpack_status kernpack_package_name(const kernpack_package* package,
                                                   const char** name);
KERNPACK_API kernpack_status kernpack_package_kernel_name(const kernpack_package* package,
                                                          size_t position, const char** name);
KERNPACK_API kernpack_status kernpack_package_axis_name(const kernpack_package* package,
                                                        const char* kernel, size_t position,
                                                        const char** name);
KERNPACK_API kernpack_status kernpack_package_axis_value(const kernpack_package* package,
                                                         const char* kernel, const char* axis,
                                                         size_t position, const char** value);

/* Checks the request. Nothing is linked until the kernel is used. */
KERNPACK_API kernpack_status kernpack_package_kernel(const kernpack_package* package,
                                                     const char* name,
                                                     const kernpack_axis_value* values,
                                                     size_t value_count,
                                                     const kernpack_slot_code* slots,
                                                     size_t slot_count, kernpack_kernel** kernel);
/* The same, with options, which may be null. */
KERNPACK_API kernpack_status kernpack_package_kernel_with(
    const kernpack_package* package, const char* name, const kernpack_axis_value* values,
    size_t value_count, const kernpack_kernel_options* options, kernpack_kernel** kernel);
/* Null is ignored. */
KERNPACK_API void kernpack_kernel_release(kernpack_kernel* kernel);

/* The same for a kernel that has a `call`. The axes in its `choose` need no value. */
KERNPACK_API kernpack_status kernpack_package_call(
    const kernpack_package* package, const char* name, const kernpack_axis_value* values,
    size_t value_count, const kernpack_kernel_options* options, kernpack_call** call);
/* Null is ignored. */
KERNPACK_API void kernpack_call_release(kernpack_call* call);

/* The rest act on the calling thread's device, as the members of the C++ classes do. */

/* The arguments are the kernel's, and then a long long for each size that the launch depends on
 * and that is no parameter. */
KERNPACK_API kernpack_status kernpack_call_launch(const kernpack_call* call, void* stream,
                                                  const void* const* arguments, const size_t* sizes,
                                                  size_t count);
/* Gives what that would launch: a kernel, which must be released, and its config. Set the config's
 * `size` before the call. */
KERNPACK_API kernpack_status kernpack_call_choice(const kernpack_call* call,
                                                  const void* const* arguments, const size_t* sizes,
                                                  size_t count, kernpack_kernel** kernel,
                                                  kernpack_launch_config* config);
KERNPACK_API kernpack_status kernpack_package_check(const kernpack_package* package, void* stream);

/* One of the manifest's `constants`. `device` is null, or the capability of a device that need not
 * be present, as "9.0". */
KERNPACK_API kernpack_status kernpack_kernel_constant(const kernpack_kernel* kernel,
                                                      const char* name, const char* device,
                                                      long long* value);

/* `arguments` holds the address of each argument, and `sizes` its size. */
KERNPACK_API kernpack_status kernpack_kernel_launch(const kernpack_kernel* kernel,
                                                    const kernpack_launch_config* config,
                                                    const void* const* arguments,
                                                    const size_t* sizes, size_t count);
KERNPACK_API kernpack_status kernpack_kernel_preload(const kernpack_kernel* kernel);
KERNPACK_API kernpack_status kernpack_kernel_check(const kernpack_kernel* kernel, void* stream);
KERNPACK_API kernpack_status kernpack_kernel_choice(const kernpack_kernel* kernel,
                                                    kernpack_choice* choice);
KERNPACK_API kernpack_status kernpack_kernel_attributes(const kernpack_kernel* kernel,
                                                        kernpack_attributes* attributes);
/* Gives how many blocks fit on one multiprocessor at once. */
KERNPACK_API kernpack_status kernpack_kernel_occupancy(const kernpack_kernel* kernel,
                                                       int block_size, size_t shared_memory,
                                                       int* blocks);
/* Gives the CUkernel, valid until the kernel is released. */
KERNPACK_API kernpack_status kernpack_kernel_handle(const kernpack_kernel* kernel, void** handle);
KERNPACK_API kernpack_status kernpack_kernel_read_global(const kernpack_kernel* kernel,
                                                         const char* name, void* to, size_t size,
                                                         void* stream);
KERNPACK_API kernpack_status kernpack_kernel_write_global(const kernpack_kernel* kernel,
                                                          const char* name, const void* from,
                                                          size_t size, void* stream);

/* Starts to link the kernels on background threads. `prefetch` may be null if nobody will wait. */
KERNPACK_API kernpack_status kernpack_prefetch_start(kernpack_kernel* const* kernels, size_t count,
                                                     kernpack_prefetch** prefetch);
/* Waits until all are done, and gives the first error. */
KERNPACK_API kernpack_status kernpack_prefetch_wait(const kernpack_prefetch* prefetch);
/* Does not wait. Null is ignored. */
KERNPACK_API void kernpack_prefetch_release(kernpack_prefetch* prefetch);

/* A null stream is the legacy default stream, or with this macro the calling thread's own. */
#ifdef KERNPACK_PER_THREAD_DEFAULT_STREAM
static inline void* kernpack_detail_stream(void* stream) { return stream ? stream : (void*)2; }

static inline kernpack_status kernpack_detail_launch(const kernpack_kernel* kernel,
                                                     const kernpack_launch_config* config,
                                                     const void* const* arguments,
                                                     const size_t* sizes, size_t count) {
  kernpack_launch_config own;
  if (!config) return kernpack_kernel_launch(kernel, config, arguments, sizes, count);
  own = *config;
  own.stream = kernpack_detail_stream(own.stream);
  return kernpack_kernel_launch(kernel, &own, arguments, sizes, count);
}

#define kernpack_kernel_launch kernpack_detail_launch
#define kernpack_call_launch(call, stream, ...) \
  kernpack_call_launch(call, kernpack_detail_stream(stream), __VA_ARGS__)
#define kernpack_package_check(package, stream) \
  kernpack_package_check(package, kernpack_detail_stream(stream))
#define kernpack_kernel_check(kernel, stream) \
  kernpack_kernel_check(kernel, kernpack_detail_stream(stream))
#define kernpack_kernel_read_global(kernel, name, to, size, stream) \
  kernpack_kernel_read_global(kernel, name, to, size, kernpack_detail_stream(stream))
#define kernpack_kernel_write_global(kernel, name, from, size, stream) \
  kernpack_kernel_write_global(kernel, name, from, size, kernpack_detail_stream(stream))
#endif

#ifdef __cplusplus
}
#endif

#endif
