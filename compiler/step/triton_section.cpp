#include "step/triton_section.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "call/specializations.hpp"
#include "facts/c_tokens.hpp"
#include "front_ends/front_end.hpp"
#include "front_ends/triton.hpp"
#include "manifest/expression.hpp"
#include "manifest/signature.hpp"
#include "step/details_writer.hpp"
#include "step/parameters.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

class TritonVariantBuilder {
 public:
  TritonVariantBuilder(Workspace& workspace, SectionBuilder& section, const VariantSpec& spec)
      : workspace_(workspace), section_(section), spec_(spec) {}

  BuiltVariant build(const Compiled& cpp, const Json& built, CudaVersion assembler) && {
    for (const Json& warning : built["warnings"]) workspace_.warn(spec_.at(), warning);
    add_signature(cpp, built["names"]);
    entry_.requirements = expressions(built["requirements"]);
    std::uint32_t shared_memory = 0;
    for (const Json& each : built["specializations"])
      shared_memory = std::max(shared_memory, add_specialization(each).shared_memory);
    const Json& last = built["specializations"].back();
    entry_.symbol = last["symbol"];
    require_shared_memory(shared_memory, add_piece(read_file(last["cubin"]), assembler));
    variant_.facts.code = code_.key().low;
    variant_.facts.kernel_types.emplace_back();
    variant_.facts.launch_directives.emplace_back();
    return std::move(variant_);
  }

 private:
  using ExpressionTables = std::vector<std::unique_ptr<format::ExpressionT>>;

  void add_signature(const Compiled& cpp, const Json& names) {
    const EntrySpec& spec = spec_.entries[0];
    const Compiled::Signature& meant = cpp.signatures.at(spec.signature.value);
    const std::vector<std::string> written = parse_signature(spec.signature.value)->parameters;
    TypeRecorder types(cpp.listing->records, section_);
    for (size_t i = 0; i < written.size(); ++i) {
      format::ParameterT& parameter = add_table(entry_.parameters);
      parameter.size = meant.prototype.parameters.at(i).size;
      parameter.name = i < names.size() ? names[i].get<std::string>()
                                        : std::string(declared_name(c_tokens_of(written[i])));
      types.describe(meant.type.parts.at(i + 1), parameter);
    }
    add_constants(spec, cpp, entry_);
  }

  /// All but those of descriptors are sure to be right.
  std::unique_ptr<format::ExpressionT> expression(const std::string& text) {
    const auto refuse = [&](std::string_view fault) {
      workspace_.fail(spec_.at(), concat(spec_.describe(), " needs `", text, "`, ", fault));
    };
    Diagnostics unwanted("", "");
    const auto parsed = parse_expression({text}, {}, unwanted);
    if (!parsed) refuse("which is too long for an expression");
    for (const Expression::Name& name : parsed->names) {
      const auto is_it = [&](const auto& each) { return each->name == name.text; };
      const auto parameter = std::ranges::find_if(entry_.parameters, is_it);
      const bool readable = parameter != entry_.parameters.end()
                                ? (*parameter)->kind != format::ValueKind::floating &&
                                      (*parameter)->kind != format::ValueKind::record
                                : std::ranges::any_of(entry_.constants, is_it);
      if (!readable)
        refuse(concat("and '", name.text, "' is no integer of its `signature`, and no constant"));
    }
    code_.add(text);
    return std::make_unique<format::ExpressionT>(table_of(*parsed));
  }

  ExpressionTables expressions(const Json& texts) {
    ExpressionTables tables;
    for (const Json& text : texts) tables.push_back(expression(text));
    return tables;
  }

  const format::SpecializationT& add_specialization(const Json& built) {
    format::SpecializationT& table = add_table(entry_.specializations);
    const std::string cubin = read_file(built["cubin"]);
    table.conditions = expressions(built["conditions"]);
    table.threads = built["threads"];
    table.shared_memory = built["shared_memory"];
    table.cluster = built["cluster"];
    table.cooperative = built["cooperative"];
    table.programmatic = built["programmatic"];
    table.scratch = built["scratch"];
    table.values = expressions(built["values"]);
    for (const Json& map : built["tensor_maps"]) {
      table.tensor_maps.emplace_back(map["first_value"], map["rank"], map["type"], map["swizzle"],
                                     map["fill"]);
    }
    for (const Json& each : built["arguments"]) table.arguments.emplace_back(each[1], each[0]);
    if (table.arguments.size() > most_arguments || table.values.size() > most_values ||
        table.tensor_maps.size() > most_tensor_maps) {
      workspace_.fail(spec_.at(),
                      concat(spec_.describe(), " has too many arguments or descriptors"));
    }
    code_.add(cubin).add(table.shared_memory).add(table.cooperative).add(table.programmatic);
    table.image = section_.add_image(cubin, Form::cubin);
    return table;
  }

  Architecture add_piece(const std::string& bytes, CudaVersion assembler) {
    const Cubin cubin = read_cubin(bytes);
    format::PieceT& piece = add_table(variant_.table.pieces);
    piece.cubin = {entry_.specializations.back()->image};
    piece.leaf = piece.ready_made = piece.finished = true;
    piece.cubin_architecture = std::make_unique<format::Target>(target_of(cubin.architecture));
    piece.cubin_toolkit = assembler.number();
    return cubin.architecture;
  }

  /// A call passes over a variant that is too large for its device, as Triton's autotuner does.
  void require_shared_memory(std::int64_t bytes, Architecture code) {
    std::set<std::int64_t> limits = {typical_limits(code.capability()).max_shared_memory};
    for (const Capability device : known_devices(newest_known_toolkit)) {
      if (code.runs_on(device)) limits.insert(typical_limits(device).max_shared_memory);
    }
    if (bytes <= *limits.begin()) return;
    const Text text{concat(bytes, " <= ", max_shared_memory_name)};
    Diagnostics unwanted("", "");
    add_table(entry_.requirements) = table_of(*parse_expression(text, {}, unwanted));
    if (bytes <= *limits.rbegin()) return;
    workspace_.warn(spec_.at(),
                    concat(spec_.describe(), " needs ", bytes, " bytes of shared memory for sm_",
                           code.name(), ", which no device has. Leave it out with `exclude`"));
  }

  Workspace& workspace_;
  SectionBuilder& section_;
  const VariantSpec& spec_;
  BuiltVariant variant_;
  format::EntryT& entry_ = add_table(variant_.table.entries);
  KeyBuilder code_;
};

}  // namespace

void add_triton_variants(Workspace& workspace, SectionBuilder& section) {
  const UnitSpec& unit = workspace.unit;
  const std::vector<Compiled> cpp = compile_cuda({workspace, sources_in(unit, Language::cuda)});
  const Json built = compile_triton(workspace, cpp[0]);
  const CudaVersion assembler = CudaVersion::parse(built["assembler"].get<std::string>()).value();
  for (size_t i = 0; i < unit.variants.size(); ++i) {
    section.add_variant(TritonVariantBuilder(workspace, section, unit.variants[i])
                            .build(cpp[0], built["variants"][i], assembler));
  }
}

}  // namespace kernpack::compiler
