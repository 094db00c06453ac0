#include "base/trace.hpp"

#include <nvtx3/nvToolsExt.h>

#include "base/background.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

nvtxDomainHandle_t domain() {
  const Activity activity;
  static auto* const handle = nvtxDomainCreateA("kernpack");
  return handle;
}

}  // namespace

TraceRange::TraceRange(const std::string& name) noexcept {
  nvtxEventAttributes_t event = {};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name.c_str();
  nvtxDomainRangePushEx(domain(), &event);
}

TraceRange::~TraceRange() { nvtxDomainRangePop(domain()); }

}  // namespace kernpack::inline KERNPACK_ABI::detail
