#include "link/caller_code.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "code/link_math.hpp"
#include "code/ptx_slice.hpp"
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

class Preparer {
 public:
  Preparer(const LinkContext& link, const FilledSlot& slot)
      : link_(link),
        slot_(slot),
        code_(*slot.code),
        declaration_(*slot.declaration),
        prototype_(prototype_of(declaration_)),
        name_(describe_code(slot)) {}

  CallerInputs prepare(Form form) {
    if (code_.kind == Kind::ptx) return {.other = {{InputKind::ptx, checked_ptx(), name_}}};
    CallerInputs inputs;
    auto& list = form == Form::lto ? inputs.ir : inputs.other;
    if (code_.kind == Kind::source) {
      list.push_back(compile(source_with_forwarder(), form));
      if (form == Form::ptx) require_definition(PtxModule(list[0].bytes), symbol());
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
    if (!code_.function.empty()) {
      const std::string declared =
          concat("extern \"C\" __device__ kernpack_slot::Signature ", code_.function, ";\n");
      list.push_back(compile(with_forwarder(declared), form == Form::lto ? form : Form::ptx));
    }
    return inputs;
  }

 private:
  [[nodiscard]] std::string_view symbol() const { return view(declaration_.symbol()); }

  [[nodiscard]] std::string expected() const {
    return concat("The slot is '", view(declaration_.function()), "', with the signature ",
                  view(declaration_.signature()), ".");
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Error(ErrorCode::invalid_argument, concat(name_, ' ', cause), expected());
  }

  void require_definition(const PtxModule& module, std::string_view name) const {
    const PtxItem* const item = module.find(name);
    if (item == nullptr || !item->defined() || item->kind != PtxItem::Kind::function) {
      refuse(concat("does not define the device function '", demangle(name), "'"));
    }
    if (!item->prototype().agrees_with(prototype_)) {
      refuse(concat("has another prototype: in bytes it is ", item->prototype().name(), ", not ",
                    prototype_.name()));
    }
  }

  [[nodiscard]] std::string checked_ptx() const {
    const PtxModule module(code_.bytes);
    const std::string_view name = code_.function.empty() ? symbol() : code_.function;
    require_definition(module, name);
    return cut(module, {.kept = module.reach({name}), .rename_from = name, .rename_to = symbol()});
  }

  /// LTO-IR is opaque, but its PTX beside a probe shows the prototype.
  void check_ir(const LinkInput& input) const {
    Linker linker = Access::linker(
        {.architecture = ir_target(link_.recipe.architecture, link_.attempt, link_.machine),
         .no_cache = true},
        &*link_.machine.nvjitlink);
    linker.add(input.kind, input.bytes, input.name);
    if (code_.function.empty() && declaration_.probe() >= 0) {
      linker.add(InputKind::fatbin, link_.file.image(*slot_.section, declaration_.probe()));
    } else {
      const std::string name = code_.function.empty() ? std::string(symbol()) : code_.function;
      linker.add(InputKind::ltoir, compile(probe_source({name}), Form::lto).bytes);
    }
    require_definition(PtxModule(linker.ptx()), code_.function.empty() ? symbol() : code_.function);
  }

  [[nodiscard]] std::string preamble() const {
    sources_ = link_.file.sources(*slot_.section, declaration_);
    if (!sources_) {
      refuse("needs the slot's declaration, which the package lacks: NVRTC cannot compile it");
    }
    return concat(sources_->text, '\n', signature_traits,
                  "using kernpack_slot = kernpack_glue::Types<", view(declaration_.signature()),
                  ">;\n");
  }

  [[nodiscard]] std::string with_forwarder(const std::string& text) const {
    const auto callee = concat("static_cast<kernpack_slot::Signature*>(&", code_.function, ")");
    return concat(preamble(), text, "\n#line 1 \"<binding of slot ", slot_.name, ">\"\n",
                  slot_definition(view(declaration_.function()), "kernpack_slot",
                                  prototype_.parameters.size(), callee));
  }

  [[nodiscard]] std::string source_with_forwarder() const {
    const std::string text = concat("#line 1 \"<code for slot ", slot_.name, ">\"\n", code_.bytes);
    return code_.function.empty() ? preamble() + text : with_forwarder(text);
  }

  [[nodiscard]] LinkInput compile(std::string text, Form form) const {
    try {
      return compile_for(link_,
                         {std::move(text), sources_ ? sources_->headers : SourceFiles().headers},
                         form, name_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::compile_failed) throw;
      throw Error(error.code(), name_ + " does not compile", expected(), error.log());
    }
  }

  const LinkContext& link_;
  const FilledSlot& slot_;
  const CodeState& code_;
  const format::Declaration& declaration_;
  Prototype prototype_;
  std::string name_;
  /// Read when they are first needed.
  mutable std::optional<SourceFiles> sources_;
};

}  // namespace

CallerInputs prepare_code(const LinkContext& link, const FilledSlot& slot, Form form) {
  return Preparer(link, slot).prepare(form);
}

LinkInput compile_for(const LinkContext& link, SourceFiles source, Form form, std::string name) {
  const format::Details& options = *link.recipe.options;
  SourceJob job{
      .source = std::move(source), .architecture = link.recipe.architecture, .form = form};
  job.flags = LinkMath{options.ftz(), options.prec_div(), options.prec_sqrt(), options.fma()}
                  .compiler_flags();
  job.flags.emplace_back("-std=c++20");
  if (options.lineinfo() || options.debug()) job.flags.emplace_back("-lineinfo");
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
