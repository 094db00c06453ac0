#include "kernel/library.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "code/elf.hpp"
#include "code/glue.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

void check_load(CUresult result, const std::string& action) {
  for (const CUresult refusal :
       {CUDA_ERROR_INVALID_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_PTX,
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_INVALID_SOURCE, CUDA_ERROR_NOT_FOUND,
        CUDA_ERROR_NOT_SUPPORTED, CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
        CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER}) {
    if (result == refusal)
      throw RefusedCode(concat("cannot ", action, ": ", describe_result(result)));
  }
  check(result, action);
}

}  // namespace

void Library::Unload::operator()(CUlibrary library) const {
  // At exit the driver may have shut down, and then answers with an error that changes nothing.
  const RelaxedCapture relaxed;
  driver().library_unload(library);
  count(&Counters::libraries_unloaded);
}

Library::Library(const Linked& linked, const Recipe& recipe, Capability device)
    : route_(linked.route), form_(linked.form), device_(device), owner_(recipe.kernel) {
  const TraceRange range("load library");
  raises_ = is_cubin(linked.code)
                ? read_cubin(linked.code).defines(error_record_symbol, CubinSymbol::Kind::variable)
                : contains(linked.code, error_record_symbol);
  std::string code = linked.code;
  const std::vector<std::string> symbols = restore_kernel_names(code, recipe);
  const RelaxedCapture relaxed;
  CUlibrary library = nullptr;
  check_load(driver().library_load(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
             "load the linked code");
  handle_.reset(library);
  count(&Counters::libraries_loaded);
  // Loading succeeds even for code that the device cannot use; asking for a kernel does not.
  for (const std::string& symbol : symbols) {
    const CUresult result =
        driver().library_get_kernel(&kernels_.emplace_back(), library, symbol.c_str());
    if (result != CUDA_SUCCESS) check_load(result, concat("load '", demangle(symbol), "'"));
  }
}

std::shared_ptr<Library> LibraryCache::get(Key key, bool keep,
                                           const std::function<std::shared_ptr<Library>()>& make) {
  std::unique_lock lock(mutex_);
  if (entries_.size() >= next_sweep_) {
    std::erase_if(entries_, [](const auto& item) {
      return !item.second.pending.valid() && item.second.made.expired();
    });
    next_sweep_ = 2 * entries_.size() + 64;
  }
  Entry& entry = entries_[key];
  if (auto library = entry.made.lock()) return library;
  if (entry.pending.valid()) {
    const auto pending = entry.pending;
    lock.unlock();
    return pending.get();
  }
  std::promise<std::shared_ptr<Library>> promise;
  const auto result = entry.pending = promise.get_future().share();
  lock.unlock();

  std::shared_ptr<Library> library;
  try {
    library = make();
    promise.set_value(library);
  } catch (...) {
    promise.set_exception(std::current_exception());
  }
  lock.lock();
  entry = {.made = library, .kept = keep ? library : nullptr};
  lock.unlock();
  return result.get();
}

std::vector<std::shared_ptr<Library>> LibraryCache::all() {
  std::vector<std::shared_ptr<Library>> libraries;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, entry] : entries_) {
    if (auto library = entry.made.lock()) libraries.push_back(std::move(library));
  }
  return libraries;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
