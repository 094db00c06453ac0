#include "link/caller_code.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/lists.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "code/link_math.hpp"
#include "code/ptx_slice.hpp"
#include "code/slot_source.hpp"
#include "nvidia/nvrtc.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

using Kind = CodeState::Kind;

/// The version of what is to read NVRTC's output. PTX may cross major versions, and IR may not.
CudaVersion reader_of(const LinkContext& link) {
  return link.attempt.route == Route::driver
             ? std::min(*link.machine.driver, {link.file.toolkit().major, 99})
             : link.machine.nvjitlink->version;
}

std::string linker_folder(const LinkContext& link) {
  return link.machine.nvjitlink ? folder_of(link.machine.nvjitlink->path) : "";
}

/// The line of NVRTC's first error.
std::string_view first_error_in(std::string_view log) {
  for (const std::string_view line : split(log, '\n')) {
    if (contains(line, "error: ") || contains(line, "error #")) return line;
  }
  return {};
}

class Preparer {
 public:
  Preparer(const LinkContext& link, const FilledSlot& slot)
      : link_(link), slot_(slot), code_(*slot.code), name_(describe_code(slot)) {
    for (const format::Declaration* each : slot.declarations) {
      const size_t position = functions_.size();
      functions_.push_back({view(each->function()), view(each->signature()), view(each->symbol()),
                            prototype_of(*each).parameters.size()});
      if (position < code_.functions.size()) functions_.back().given = code_.functions[position];
    }
    if (!code_.functions.empty() && code_.functions.size() != functions_.size())
      refuse(concat("names ", code_.functions.size(), " functions, and the slot has ",
                    functions_.size()));
  }

  [[nodiscard]] CallerInputs prepare(Form form) const {
    if (code_.kind == Kind::ptx) return {.other = {{InputKind::ptx, checked_ptx(), name_}}};
    CallerInputs inputs;
    auto& list = form == Form::lto ? inputs.ir : inputs.other;
    if (code_.kind == Kind::source) {
      list.push_back(compile_in_slot(code_.bytes, form));
      if (form == Form::ptx) require_definitions(PtxModule(list[0].bytes), false);
      return inputs;
    }
    if (code_.kind == Kind::ltoir) {
      list.push_back({InputKind::ltoir, code_.bytes, name_});
    } else {
      const auto entry = best_entry(read_fatbin(code_.bytes), form, link_.attempt.target);
      if (!entry) refuse(concat("has nothing for sm_", link_.attempt.target.name()));
      list.push_back({InputKind::fatbin, entry->as_fatbin(), name_});
    }
    if (form == Form::lto) check_ir(list[0]);
    std::string declared;
    for (size_t i = 0; i < code_.functions.size(); ++i)
      declared += concat("extern \"C\" __device__ ", types_of_function(i), "::Signature ",
                         code_.functions[i], ";\n");
    if (!declared.empty())
      list.push_back(compile_in_slot(declared, form == Form::lto ? form : Form::ptx));
    return inputs;
  }

 private:
  [[nodiscard]] std::string expected() const {
    const auto describe = [](const SlotFunction& each) {
      return concat("'", each.function, "', with the signature ", each.signature);
    };
    return concat("The slot is ", join(functions_, ", and ", describe), '.');
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw_error(ErrorCode::invalid_argument, concat(name_, ' ', cause), expected());
  }

  /// The symbol by which compiled code defines a function.
  static std::string_view own_symbol(const SlotFunction& function) {
    return function.given.empty() ? function.symbol : function.given;
  }

  void require_definitions(const PtxModule& module, bool by_own_symbols) const {
    for (size_t i = 0; i < functions_.size(); ++i) {
      const std::string_view name =
          by_own_symbols ? own_symbol(functions_[i]) : functions_[i].symbol;
      const PtxItem* const item = module.find(name);
      if (item == nullptr || !item->defined() || item->kind != PtxItem::Kind::function)
        refuse(concat("does not define the device function '", demangle(name), "'"));
      const Prototype prototype = prototype_of(*slot_.declarations[i]);
      if (!item->prototype().agrees_with(prototype)) {
        refuse(concat("has another prototype: in bytes it is ", item->prototype().name(), ", not ",
                      prototype.name()));
      }
    }
  }

  [[nodiscard]] std::string checked_ptx() const {
    const PtxModule module(code_.bytes);
    require_definitions(module, true);
    Slice slice;
    for (const SlotFunction& each : functions_) {
      slice.kept.insert(own_symbol(each));
      slice.renamed[own_symbol(each)] = each.symbol;
    }
    slice.kept = module.reach(slice.kept);
    return cut(module, slice);
  }

  /// LTO-IR is opaque, but its PTX beside a probe shows the prototype.
  void check_ir(const LinkInput& input) const {
    Linker linker = Access::linker(
        {.architecture = ir_target(link_.recipe.architecture, link_.attempt, link_.machine),
         .no_cache = true},
        &*link_.machine.nvjitlink);
    linker.add(input.kind, input.bytes, input.name);
    for (size_t i = 0; i < functions_.size(); ++i) {
      const int probe = slot_.declarations[i]->probe();
      if (code_.functions.empty() && probe >= 0) {
        linker.add(InputKind::fatbin, link_.file.image(*slot_.section, probe));
      } else {
        const std::string text = probe_source({std::string(own_symbol(functions_[i]))});
        linker.add(InputKind::ltoir, compile_for(link_, {text}, Form::lto, name_).bytes);
      }
    }
    require_definitions(PtxModule(linker.ptx()), true);
  }

  [[nodiscard]] SourceFiles surrounded(std::string_view text, const SourceFiles& carried,
                                       bool bare) const {
    const Surroundings around =
        surroundings_of(functions_, bare ? carried.macros : carried.text, bare);
    SourceFiles files{
        concat(around.before, "#line 1 \"<flags for slot ", slot_.name, ">\"\n", code_.directives,
               "#line 1 \"<code for slot ", slot_.name, ">\"\n", text,
               "\n#line 1 \"<binding of slot ", slot_.name, ">\"\n", around.after),
        code_.options.headers};
    for (const auto& header : bare ? SourceFiles().headers : carried.headers) {
      const auto has_name = [&](const auto& each) { return each.first == header.first; };
      if (std::ranges::none_of(code_.options.headers, has_name)) files.headers.push_back(header);
    }
    return files;
  }

  /// The package's headers come first, since callers may use what else they have. But NVRTC may not
  /// compile them, they may not declare this row's types, and the caller may have a copy of its
  /// own.
  [[nodiscard]] LinkInput compile_in_slot(const std::string& text, Form form) const {
    const SourceFiles carried =
        link_.file.sources(*slot_.section, *slot_.declarations[0]).value_or(SourceFiles());
    const std::string plainer = without_integer_typedefs(text);
    std::string real;
    std::string undeclared;
    for (const bool rewritten : {false, true}) {
      if (rewritten && plainer == text) break;
      bool has_cause = false;
      for (const bool bare : {false, true}) {
        if (!bare && carried.text.empty()) continue;
        SourceFiles files = surrounded(rewritten ? plainer : text, carried, bare);
        if (rewritten) files.text.insert(0, "#include <cstdint>\n");
        try {
          return compile_for(link_, std::move(files), form, name_, code_.options.flags);
        } catch (const Error& error) {
          if (error.code() != ErrorCode::compile_failed) throw;
          if (first_error_in(error.log()).starts_with("<the slot's")) {
            undeclared = error.log();
          } else if (!std::exchange(has_cause, true)) {
            real = error.log();
          }
        }
      }
    }
    if (real.empty()) {
      refuse(
          concat("needs the slot's declaration, which the package lacks: NVRTC cannot compile its "
                 "headers. ",
                 first_error_in(undeclared)));
    }
    const std::string_view first = first_error_in(real);
    const char* const remedy = contains(first, "cannot open source file")
                                   ? " Of the standard library NVRTC has little; use "
                                     "<cuda/std/...>. Give other headers in SourceOptions."
                                   : "";
    throw_error(ErrorCode::compile_failed, concat(name_, " does not compile: ", first),
                expected() + remedy, real);
  }

  const LinkContext& link_;
  const FilledSlot& slot_;
  const CodeState& code_;
  std::string name_;
  std::vector<SlotFunction> functions_;
};

}  // namespace

CallerInputs prepare_code(const LinkContext& link, const FilledSlot& slot, Form form) {
  return Preparer(link, slot).prepare(form);
}

LinkInput compile_for(const LinkContext& link, SourceFiles source, Form form, std::string name,
                      const std::vector<std::string>& flags) {
  const format::Details& options = *link.recipe.options;
  SourceJob job{
      .source = std::move(source), .architecture = link.recipe.architecture, .form = form};
  job.flags = LinkMath{options.ftz(), options.prec_div(), options.prec_sqrt(), options.fma()}
                  .compiler_flags();
  const auto is_standard = [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  };
  if (std::ranges::none_of(flags, is_standard)) add_text(job.flags, "-std=c++20");
  add_all(job.flags, flags);
  if (options.lineinfo() || options.debug()) add_text(job.flags, "-lineinfo");
  const InputKind kind = form == Form::lto ? InputKind::ltoir : InputKind::ptx;
  return {kind, Nvrtc::find(reader_of(link), linker_folder(link)).compile(job), std::move(name)};
}

std::optional<std::uint64_t> nvrtc_identity(const LinkContext& link) {
  return Nvrtc::identity(reader_of(link), linker_folder(link));
}

std::string describe_code(const FilledSlot& slot) {
  return concat("the code for slot '", slot.name, "'");
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
