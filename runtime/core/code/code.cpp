// Takes in a caller's code, and refuses what is plainly none.
#include <kernpack/code.hpp>

#include <kernpack/error.hpp>

#include "base/system.hpp"
#include "base/text.hpp"
#include "code/code_state.hpp"
#include "code/fatbin.hpp"
#include "code/ptx_slice.hpp"

namespace kernpack {

using namespace detail;

namespace {

using Kind = CodeState::Kind;

std::shared_ptr<CodeState> make_code(Kind kind, std::string bytes, std::string function) {
  auto code = std::make_shared<CodeState>();
  try {
    if (bytes.empty()) throw Error(ErrorCode::invalid_argument, "it is empty");
    if (kind != Kind::source && !function.empty() && !is_identifier(function)) {
      throw Error(ErrorCode::invalid_argument, concat("'", function, "' is no C symbol"));
    }
    if (kind == Kind::source && bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    if (kind == Kind::fatbin) read_fatbin(bytes);
    if (kind == Kind::ptx) {
      const PtxModule module(bytes);
      code->leaf = is_leaf(module, module.reach(visible_names(module)));
    }
  } catch (const Error& error) {
    throw Error(ErrorCode::invalid_argument, "cannot use the code for a slot: " + error.cause());
  }
  code->kind = kind;
  code->key = KeyBuilder().add(static_cast<int>(kind)).add(bytes).add(function).key();
  code->bytes = std::move(bytes);
  code->function = std::move(function);
  return code;
}

}  // namespace

Code Code::source(std::string text, std::string function) {
  return Code(make_code(Kind::source, std::move(text), std::move(function)));
}

Code Code::ltoir(std::string bytes, std::string function) {
  return Code(make_code(Kind::ltoir, std::move(bytes), std::move(function)));
}

Code Code::ptx(std::string text, std::string function) {
  return Code(make_code(Kind::ptx, std::move(text), std::move(function)));
}

Code Code::fatbin(std::string bytes, std::string function) {
  return Code(make_code(Kind::fatbin, std::move(bytes), std::move(function)));
}

Code Code::file(const std::string& path, std::string function) {
  constexpr std::pair<std::string_view, Kind> endings[] = {
      {".cu", Kind::source},    {".cuh", Kind::source},  {".h", Kind::source},
      {".hpp", Kind::source},   {".ltoir", Kind::ltoir}, {".ptx", Kind::ptx},
      {".fatbin", Kind::fatbin}};
  for (const auto& [ending, kind] : endings) {
    if (ending_of(path) != ending) continue;
    return Code(make_code(kind, read_file(path), std::move(function)));
  }
  throw Error(ErrorCode::invalid_argument,
              concat("cannot use '", path,
                     "' for a slot: it is no .cu, .cuh, .h, .hpp, .ltoir, .ptx or .fatbin"));
}

}  // namespace kernpack
