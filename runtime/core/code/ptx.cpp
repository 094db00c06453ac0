#include "code/ptx.hpp"

#include <algorithm>
#include <utility>

#include <kernpack/error.hpp>

#include "base/lists.hpp"
#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using ItemKind = PtxItem::Kind;
using Linkage = PtxItem::Linkage;

bool is_name(std::string_view token) {
  return is_in_ptx_word(token[0]) && token[0] != '.' && !is_digit(token[0]);
}

std::string_view between(std::string_view first, std::string_view last) {
  return {first.begin(), last.end()};
}

/// Adds up a declaration such as `.align 8 .b8 name[16]`, token by token.
struct Declarator {
  std::uint64_t element = 0;
  std::uint64_t count = 1;
  std::uint32_t alignment = 0;
  bool in_brackets = false;
  std::string_view last;

  void add(std::string_view token) {
    if (std::exchange(last, token) == ".align")
      alignment = parse_number<std::uint32_t>(token).value_or(0);
    if (token == "[" || token == "]") in_brackets = token == "[";
    if (in_brackets) count *= parse_number<std::uint64_t>(token).value_or(1);
    if (token[0] != '.' || token.size() < 3) return;
    const auto number = parse_number<unsigned>(token.substr(2));
    if (number && token[1] == 'v') count *= *number;
    if (number && contains("busf", token.substr(1, 1))) element = *number / 8;
  }
  [[nodiscard]] std::uint64_t size() const { return element * count; }
};

class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) { advance(); }

  [[nodiscard]] bool done() const { return token_.empty(); }

  PtxItem item() {
    PtxItem item;
    if (token_ == ".visible" || token_ == ".common") item.linkage = Linkage::visible;
    if (token_ == ".weak") item.linkage = Linkage::weak;
    if (token_ == ".extern") item.linkage = Linkage::external;
    if (item.linkage != Linkage::local) take();
    const std::string_view first = take();
    if (first == ".entry" || first == ".func") {
      item.kind = first == ".entry" ? ItemKind::kernel : ItemKind::function;
      function(item);
    } else if (first == ".global" || first == ".const" || first == ".shared" || first == ".local") {
      item.space = first;
      variable(item);
    } else if (first == ".section") {
      while (token_ != "{") take();
      block(item);
    } else if (first == ".pragma" || first == ".alias") {
      while (take() != ";") note_reference(item, last_);
    } else if (first[0] == '.') {
      while (!done() && !contains(between(first, token_), "\n")) take();
    } else {
      throw_error(ErrorCode::invalid_argument,
                  concat("it is no PTX: unexpected '", first.substr(0, 40), "'"));
    }
    item.text = between(first, last_);
    return item;
  }

 private:
  void advance() { token_ = tokens_.next(); }

  std::string_view take() {
    if (done()) throw_error(ErrorCode::invalid_argument, "the PTX is cut short");
    last_ = token_;
    advance();
    return last_;
  }

  static void note_reference(PtxItem& item, std::string_view token) {
    if (is_name(token) && token[0] != '%' && !contains(token, "."))
      item.references.push_back(token);
  }

  /// Reads `(a, b)`.
  std::vector<Declarator> parameters() {
    std::vector<Declarator> list;
    take();
    while (last_ != ")") {
      Declarator parameter;
      while (take() != "," && last_ != ")") parameter.add(last_);
      if (parameter.element != 0) list.push_back(parameter);
    }
    return list;
  }

  std::uint32_t product_of_numbers() {
    std::uint32_t product = parse_number<std::uint32_t>(take()).value_or(0);
    while (token_ == ",") {
      take();
      product *= parse_number<std::uint32_t>(take()).value_or(0);
    }
    return product;
  }

  void function(PtxItem& item) {
    if (token_ == ".attribute") {
      take();
      parameters();
    }
    if (token_ == "(") {
      for (const Declarator& result : parameters()) item.result_size += result.size();
    }
    item.name = take();
    for (const Declarator& each : token_ == "(" ? parameters() : std::vector<Declarator>()) {
      item.parameter_sizes.push_back(static_cast<std::uint32_t>(each.size()));
      item.parameter_alignments.push_back(each.alignment);
    }
    while (token_ != "{") {
      if (take() == ";") return;
      if (last_ == ".pragma") {
        while (take() != ";") continue;
      } else if (last_ == ".maxntid" || last_ == ".reqntid") {
        item.max_threads = product_of_numbers();
      } else if (last_ == ".minnctapersm") {
        item.min_blocks = product_of_numbers();
      } else if (last_ == ".maxnreg") {
        item.max_registers = product_of_numbers();
      }
    }
    block(item);
  }

  void block(PtxItem& item) {
    const std::string_view first = take();
    for (size_t depth = 1; depth > 0;) {
      if (take() == "{") ++depth;
      if (last_ == "}") --depth;
      note_reference(item, last_);
      if (last_ == ".shared") {
        Declarator variable;
        while (take() != ";") variable.add(last_);
        item.shared_memory += variable.size();
      }
    }
    item.body = between(first, last_);
  }

  void variable(PtxItem& item) {
    item.kind = ItemKind::variable;
    Declarator declarator;
    while (take() != ";" && last_ != "=") {
      declarator.add(last_);
      if (item.name.empty() && is_name(last_)) item.name = last_;
    }
    item.size = declarator.size();
    item.alignment = declarator.alignment;
    if (item.space == ".shared" && item.linkage != Linkage::external)
      item.shared_memory = item.size;
    if (last_ == ";") return;
    const std::string_view first = token_;
    while (take() != ";") note_reference(item, last_);
    item.body = between(first, last_);
  }

  PtxTokens tokens_;
  std::string_view token_;
  std::string_view last_;
};

}  // namespace

bool PtxItem::defined() const {
  return linkage != Linkage::external && (kind == ItemKind::variable || !body.empty());
}

PtxModule::PtxModule(std::string text) : text_(std::make_shared<std::string>(std::move(text))) {
  for (Parser parser(*text_); !parser.done();) {
    const PtxItem& item = items_.emplace_back(parser.item());
    if (item.text.starts_with(".target")) {
      PtxTokens words(item.text);
      words.next();
      architecture_ = Architecture::parse(words.next());
      debug_ = contains(item.text, "debug");
    }
    if (item.kind == ItemKind::other) continue;
    const auto [known, added] = by_name_.emplace(item.name, items_.size() - 1);
    if (!added && item.defined()) known->second = items_.size() - 1;
  }
  if (architecture_.number == 0) {
    throw_error(ErrorCode::invalid_argument, "it is no PTX: it has no .target");
  }
  for (PtxItem& item : items_) {
    std::erase_if(item.references, [&](std::string_view name) { return !by_name_.contains(name); });
    item.references.shrink_to_fit();
  }
  // `.alias a, b;` makes a declared function stand for a defined one.
  for (const PtxItem& item : items_) {
    if (!item.text.starts_with(".alias") || item.references.size() != 2) continue;
    PtxItem& alias = items_[by_name_.at(item.references[0])];
    alias.body = item.text;
    alias.references = {item.references[1]};
  }
}

const PtxItem* PtxModule::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &items_[found->second];
}

Names PtxModule::reach(const Names& roots) const {
  Names reached;
  std::vector<std::string_view> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const PtxItem* const item = find(pending.back());
    pending.pop_back();
    if (item == nullptr || !reached.insert(item->name).second) continue;
    add_all(pending, item->references);
  }
  return reached;
}

bool is_system_symbol(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name == "__assertfail" ||
         name.starts_with("__cuda_syscall") || name.starts_with("cudaGraph") ||
         name.starts_with(".nv.");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
