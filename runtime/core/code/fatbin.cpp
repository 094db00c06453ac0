#include "code/fatbin.hpp"

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "code/fatbin_layout.hpp"
#include "code/targets.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using namespace fatbin_layout;

std::optional<Form> form_of_entry(std::uint16_t kind) {
  if (kind == 1) return Form::ptx;
  if (kind == 2) return Form::cubin;
  if (kind == 8) return Form::lto;
  return std::nullopt;
}

}  // namespace

std::string FatbinEntry::as_fatbin() const {
  return concat(bytes_of(Header{.entries_size = whole.size()}), whole);
}

std::string_view FatbinEntry::flags() const {
  const std::uint32_t offset = read_at<EntryHeader>(whole, 0).options_offset;
  if (offset == 0) return {};
  const auto place = read_at<OptionsPlace>(whole, offset);
  return bytes_at(whole, place.offset, place.size);
}

bool is_fatbin(std::string_view bytes) { return bytes.starts_with(bytes_of(Header().magic)); }

std::vector<FatbinEntry> read_fatbin(std::string_view bytes) {
  if (!is_fatbin(bytes)) throw_error(ErrorCode::invalid_argument, "it is no fatbin");
  const auto header = read_at<Header>(bytes, 0);
  std::string_view rest = bytes_at(bytes, header.size, header.entries_size);
  std::vector<FatbinEntry> entries;
  while (!rest.empty()) {
    const auto entry = read_at<EntryHeader>(rest, 0);
    const std::string_view code = bytes_at(rest, entry.size, entry.code_size);
    const std::string_view whole = rest.substr(0, entry.size + code.size());
    bytes_at(rest.substr(0, entry.size), 0, sizeof(EntryHeader));
    bytes_at(code, 0, entry.compressed_size);
    rest.remove_prefix(whole.size());
    const auto form = form_of_entry(entry.kind);
    if (!form) continue;
    Architecture architecture{static_cast<int>(entry.architecture % 1000)};
    if ((entry.flags & family_flag) != 0) architecture.kind = Architecture::Kind::family;
    if ((entry.flags & specific_flag) != 0) architecture.kind = Architecture::Kind::specific;
    entries.push_back({*form, architecture, whole, entry.compressed_size == 0 ? code : ""});
  }
  return entries;
}

std::string renumbered_for(std::string fatbin, Architecture target) {
  for (const FatbinEntry& entry : read_fatbin(fatbin)) {
    if (entry.form != Form::ptx || other_number_of(entry.architecture.number) != target.number ||
        entry.architecture.number > target.number)
      continue;
    auto header = read_at<EntryHeader>(entry.whole, 0);
    header.architecture = target.number;
    std::ranges::copy(bytes_of(header), fatbin.begin() + (entry.whole.data() - fatbin.data()));
  }
  return fatbin;
}

bool fits(Architecture code, Form form, Architecture target) {
  if (code.kind > target.kind) return false;
  return form == Form::cubin ? code.runs_on(target.capability()) : code.serves(target.capability());
}

std::optional<FatbinEntry> best_entry(const std::vector<FatbinEntry>& entries, Form form,
                                      Architecture target) {
  std::optional<FatbinEntry> best;
  for (const FatbinEntry& entry : entries) {
    if (entry.form != form || !fits(entry.architecture, form, target)) continue;
    if (!best || more_specific(entry.architecture, best->architecture)) best = entry;
  }
  return best;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
