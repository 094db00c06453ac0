// The front end for CUDA C++: generates the unit's source, compiles it, and reads its tables.
#include <algorithm>

#include <kernpack/error.hpp>

#include "front_ends/front_end.hpp"
#include "front_ends/nvcc.hpp"
#include "front_ends/nvcc_errors.hpp"
#include "front_ends/shared_sources.hpp"
#include "front_ends/stray_kernels.hpp"
#include "step/inspection.hpp"
#include "step/ir_view.hpp"
#include "step/native.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

const PtxItem* find_table(const PtxModule& module, const std::string& name) {
  const PtxItem* const table = module.find(name);
  return table != nullptr ? table : module.find(whole_symbol(name));
}

/// The symbols in a compiled unit's address table, in order.
std::vector<std::string> read_addresses(const Workspace& workspace, const PtxModule& module,
                                        const UnitSource& source) {
  const PtxItem* const table = find_table(module, source.address_table);
  if (source.addresses.empty()) return {};
  const UnitSpec& unit = workspace.unit;
  if (table == nullptr) {
    workspace.fail(unit.title.at, concat("the sources of ", unit.title.value,
                                         " change the meaning of the code that follows them"));
  }
  if (table->references.size() != source.addresses.size() || contains(table->body, "+")) {
    const auto& globals = unit.variants[0].globals;
    workspace.fail(
        globals.empty() ? unit.title.at : globals[0].at,
        concat("each of the `globals` of ", unit.title.value, " must be a whole device variable"));
  }
  return {table->references.begin(), table->references.end()};
}

std::vector<unsigned> read_bytes(const PtxModule& module, const std::string& table) {
  const PtxItem* const item = find_table(module, table);
  if (item == nullptr)
    throw Error(ErrorCode::compile_failed, "its sources change the meaning of the code after them");
  std::vector<unsigned> bytes;
  PtxTokens tokens(item->body);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (const auto value = parse_number<unsigned>(token)) bytes.push_back(*value);
  }
  // PTX leaves out the zeros at the end.
  bytes.resize(item->size);
  return bytes;
}

void read_constants(const UnitSource& source, Compiled& code) {
  if (source.constants.empty()) return;
  const std::vector<unsigned> bytes = read_bytes(*code.readable(), source.constant_table);
  for (size_t i = 0; i < source.constants.size(); ++i) {
    std::uint64_t bits = 0;
    for (size_t byte = 8; byte-- > 0;) bits = bits << 8U | bytes.at(8 * i + byte);
    code.constants[source.constants[i]] = static_cast<std::int64_t>(bits);
  }
}

/// A type table has three bytes for the result and for each parameter: a kind, and a size.
Prototype read_type_table(const PtxModule& module, const std::string& table) {
  const std::vector<unsigned> bytes = read_bytes(module, table);
  std::vector<ValueType> types;
  for (size_t i = 0; i + 2 < bytes.size(); i += 3)
    types.push_back({static_cast<ValueType::Kind>(bytes[i]), bytes[i + 1] + 256 * bytes[i + 2]});
  return {types.at(0), {types.begin() + 1, types.end()}};
}

void read_tables(const Workspace& workspace, const UnitSource& source, Compiled& code) {
  code.roots = read_addresses(workspace, *code.readable(), source);
  read_constants(source, code);
  for (const auto& [text, table] : source.type_tables) {
    const ListedSymbol* const pointer = code.listing->find(table + signature_pointer_suffix);
    const bool listed = pointer != nullptr && !pointer->type.parts.empty();
    code.signatures[text] = {read_type_table(*code.readable(), table),
                             listed ? pointer->type.parts[0] : DeviceType()};
  }
}

/// Where in the address table the variants' symbols are. Foreign ones are not there.
void name_symbols(const UnitSource& source, Compiled& code) {
  for (const VariantLayout& layout : source.variants) {
    CppSymbols& symbols = code.variants.emplace_back(CppSymbols{.forwardings = layout.forwardings});
    for (const size_t position : layout.code) symbols.code.push_back(code.roots[position]);
    for (const size_t position : layout.globals) symbols.globals.push_back(code.roots[position]);
  }
}

/// Fills in the LTO-IR, the PTX and the view, as far as the forms need them.
void compile_relocatable(Workspace& workspace, const UnitSource& source, Compiled& code) {
  const UnitSpec& unit = workspace.unit;
  const bool as_ir = code.shipped && workspace.builds(Form::lto);
  // LTO would show nothing of code that is only ever called from other units.
  const bool as_ptx =
      workspace.builds(Form::ptx) || workspace.builds(Form::cubin) || unit.kind == UnitKind::link;
  // LTO-IR is optimised when it is linked, so a stated level is for the PTX alone. sccache keeps
  // only one output of a run.
  if (as_ir && as_ptx && !workspace.options.opt && !is_sccache(workspace.settings.launcher)) {
    NvccRun both = compile_unit(workspace, source, Product::ir_and_ptx, &code.listing);
    if (!both.ir.empty()) code.images[Form::lto] = std::move(both.ir);
    if (!both.ptx.empty()) code.ptx.emplace(std::move(both.ptx));
  }
  if (as_ir && !code.images.contains(Form::lto))
    code.images[Form::lto] = compile_unit(workspace, source, Product::ir, &code.listing).ir;
  if (as_ir && !as_ptx) {
    code.view = view_of_ir(workspace, {code.images[Form::lto]});
    if (!view_shows_all_state(code, read_addresses(workspace, *code.view, source), unit))
      code.view.reset();
  }
  if (code.readable() == nullptr &&
      (code.shipped || !source.type_tables.empty() || !source.constants.empty()))
    code.ptx.emplace(
        compile_unit(workspace, source, Product::ptx, as_ir ? nullptr : &code.listing).ptx);
}

/// Static kernels and variables have other symbols without -rdc, and a variant has only one set.
PtxModule compile_whole_beside(Workspace& workspace, const UnitSource& source,
                               const Compiled& code) {
  const PtxModule whole(compile_unit(workspace, source, Product::whole_ptx).ptx);
  const std::vector<std::string> own = read_addresses(workspace, whole, source);
  Renaming renaming;
  for (size_t i = 0; i < own.size(); ++i) renaming.emplace(own[i], code.roots[i]);
  return PtxModule(with_symbols_renamed(whole.text(), renaming));
}

Compiled compile_source(const Job& job, const UnitSource& source) {
  Workspace& workspace = job.workspace;
  const UnitSpec& unit = workspace.unit;
  Compiled code{.source = unit.sources.empty() ? unit.title : unit.sources[0],
                .shipped = !unit.foreign || unit.kind == UnitKind::slot};
  const bool native = code.shipped && workspace.builds(Form::native);
  if (native && unit.forms.size() == 1) {
    code.whole =
        code.ptx.emplace(compile_unit(workspace, source, Product::whole_ptx, &code.listing).ptx);
  } else {
    compile_relocatable(workspace, source, code);
  }
  if (code.readable() != nullptr) read_tables(workspace, source, code);
  if (native && !code.whole) code.whole = compile_whole_beside(workspace, source, code);
  if (code.images.contains(Form::lto)) {
    if (auto ir = ir_without_strays(workspace, source, code))
      code.images[Form::lto] = std::move(*ir);
  }
  name_symbols(source, code);
  return code;
}

InPlace tensor_map_parameters(const Job& job, const Compiled& code) {
  InPlace in_place;
  for (size_t variant = 0; variant < job.count; ++variant) {
    const auto& entries = job.workspace.unit.variants[job.first + variant].entries;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].is_body)
        in_place.merge(
            parameters_to_keep_in_place(code, code.variants[variant].code[i], entries[i]));
    }
  }
  return in_place;
}

/// A Triton source includes nothing, so its signatures get the headers of the numbers they name.
std::string headers_of_numbers(const UnitSpec& unit) {
  std::string text;
  for (const auto& [word, header] : {std::pair("_t", "cstdint"),
                                     {"half", "cuda_fp16.h"},
                                     {"bfloat16", "cuda_bf16.h"},
                                     {"fp8", "cuda_fp8.h"}}) {
    const auto names_it = [word = word](const VariantSpec& each) {
      return contains(each.entries[0].signature.value, word);
    };
    if (std::ranges::any_of(unit.variants, names_it)) text += concat("#include <", header, ">\n");
  }
  return text;
}

}  // namespace

std::vector<Compiled> compile_cuda(const Job& job) {
  Workspace& workspace = job.workspace;
  Preamble preamble = preamble_of(workspace, job.sources);
  if (workspace.unit.is_triton()) preamble.text += headers_of_numbers(workspace.unit);
  const auto compile = [&](const InPlace& in_place) {
    return until_guessed(preamble, [&] {
      return compile_source(
          job, generate_unit(workspace.unit, job.first, job.count, preamble, in_place));
    });
  };
  std::vector<Compiled> only;
  only.push_back(compile({}));
  if (const std::string text = weakening_for(workspace.unit, only[0]); !text.empty()) {
    preamble.text.insert(0, text);
    preamble.redefines_device = true;
    only[0] = compile({});
  }
  if (const InPlace in_place = tensor_map_parameters(job, only[0]); !in_place.empty())
    only[0] = compile(in_place);
  return only;
}

}  // namespace kernpack::compiler
