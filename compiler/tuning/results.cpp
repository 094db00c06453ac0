#include "tuning/results.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/system.hpp"
#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::string_view heading =
    "# Results of `kernpack tune`. Lines may be removed or joined with another file's, not edited.";

class StudyReader {
 public:
  StudyReader(const TuningLines& line, Study& study) : line_(line), study_(study) {}

  void read() {
    const std::string_view kind = line_.fields[2];
    if (kind == "variant") {
      study_.variants.emplace(id(field(0, 2)), field(1, 2));
    } else if (kind == "times") {
      Timings& known = study_.findings[sizes(field(0, 3))].times[field(1, 3)];
      for (const auto& [variant, timing] : timings(field(2, 3)))
        known[variant] = std::min(known.try_emplace(variant, timing).first->second, timing);
    } else if (kind == "finals") {
      study_.findings[sizes(field(0, 3))].finals.emplace(field(1, 3), timings(field(2, 3)));
    } else if (kind == "fault") {
      study_.findings[sizes(field(0, 5))].faults.insert(
          {id(field(1, 5)), field(2, 5), field(3, 5), field(4, 5)});
    } else if (kind == "table") {
      study_.tables.try_emplace(id(field(0, 3)), StoredTable{field(1, 3), field(2, 3)});
    } else {
      line_.refuse(concat("a line of the kind '", kind, "' needs a newer kernpack"));
    }
  }

 private:
  /// Of the `count` that this kind of line has.
  [[nodiscard]] std::string field(size_t position, size_t count) const {
    if (line_.fields.size() < count + 4) line_.refuse("this line is incomplete");
    return std::string(line_.fields[position + 3]);
  }

  template <class Number>
  [[nodiscard]] Number number(std::string_view text, int base = 10) const {
    const auto value = parse_number<Number>(text, base);
    if (!value) line_.refuse(concat("'", text, "' is no number"));
    return *value;
  }

  [[nodiscard]] VariantId id(std::string_view text) const { return number<VariantId>(text, 16); }

  [[nodiscard]] std::pair<std::string_view, std::string_view> halves(std::string_view text,
                                                                     char sign) const {
    const size_t at = text.find(sign);
    if (at == 0 || at == std::string_view::npos) line_.refuse(concat("'", text, "' is incomplete"));
    return {text.substr(0, at), text.substr(at + 1)};
  }

  [[nodiscard]] Sizes sizes(std::string_view text) const {
    Sizes all;
    for (const std::string_view word : split(text == "-" ? "" : text, ' ')) {
      const auto [name, value] = halves(word, '=');
      all.emplace_back(name, number<std::int64_t>(value));
    }
    return all;
  }

  [[nodiscard]] Timings timings(std::string_view text) const {
    Timings all;
    for (const std::string_view word : split(text, ' ')) {
      const auto [variant, rest] = halves(word, '=');
      const auto [time, noise] = halves(rest, '~');
      all[id(variant)] = {number<std::uint64_t>(time), number<std::uint64_t>(noise)};
      if (all[id(variant)].time == 0) line_.refuse("a time cannot be zero");
    }
    return all;
  }

  const TuningLines& line_;
  Study& study_;
};

std::string result_line(const StudyName& name, std::initializer_list<std::string> fields) {
  std::string line = concat(name.title, '|', name.device);
  for (std::string field : fields) {
    std::ranges::replace_if(field, [](char c) { return c == '|' || c == '\n' || c == '\r'; }, ' ');
    line += concat('|', field.empty() ? "-" : field);
  }
  return concat(line, '|', line_checksum(line), '\n');
}

std::string study_lines(const StudyName& name, const Study& study) {
  std::set<VariantId> named;
  std::string lines;
  const auto add = [&](const char* kind, const Sizes& sizes, const std::string& method,
                       const Timings& timings) {
    if (timings.empty()) return;
    const std::string words = join(timings, " ", [&](const auto& each) {
      named.insert(each.first);
      return concat(name_of_variant(each.first), '=', each.second.time, '~', each.second.noise);
    });
    lines += result_line(name, {kind, describe_sizes(sizes), method, words});
  };
  for (const auto& [sizes, findings] : study.findings) {
    for (const auto& [method, timings] : findings.times) add("times", sizes, method, timings);
    for (const auto& [method, timings] : findings.finals) add("finals", sizes, method, timings);
    for (const VariantFault& fault : findings.faults) {
      named.insert(fault.id);
      lines += result_line(name, {"fault", describe_sizes(sizes), name_of_variant(fault.id),
                                  fault.kind, fault.conditions, fault.detail});
    }
  }
  std::string variants;
  for (const auto& [id, values] : study.variants) {
    if (named.contains(id)) variants += result_line(name, {"variant", name_of_variant(id), values});
  }
  return table_lines(name, study) + variants + lines;
}

}  // namespace

std::set<VariantId> Study::faulty() const {
  std::set<VariantId> all;
  for (const auto& [sizes, each] : findings) {
    for (const VariantFault& fault : each.faults) all.insert(fault.id);
  }
  return all;
}

void Results::read(TuningLines& lines) {
  while (lines.next())
    StudyReader(lines, studies[{std::string(lines.fields[0]), std::string(lines.fields[1])}])
        .read();
}

void Results::read_file(const std::string& path) {
  const std::string bytes = detail::read_file(path);
  TuningLines lines(bytes, path);
  read(lines);
  const std::string plain = replace_all(replace_all(bytes, "\xEF\xBB\xBF", ""), "\r", "\n");
  for (const std::string_view raw : split(plain, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with('#') && line != heading && std::ranges::count(comments, line) == 0)
      comments.emplace_back(line);
  }
}

std::string Results::text() const {
  std::string all = concat(heading, '\n');
  for (const std::string& comment : comments) all += comment + '\n';
  for (const auto& [name, study] : studies) {
    const std::string lines = study_lines(name, study);
    if (!lines.empty()) all += '\n' + lines;
  }
  return all;
}

std::string table_lines(const StudyName& name, const Study& study) {
  return join(study.tables, "", [&](const auto& each) {
    return result_line(name,
                       {"table", name_of_variant(each.first), each.second.tree, each.second.note});
  });
}

std::string describe_sizes(const Sizes& sizes) {
  if (sizes.empty()) return "-";
  return join(sizes, " ", [](const auto& each) { return concat(each.first, '=', each.second); });
}

std::string name_of_variant(VariantId id) { return hexadecimal(id).substr(4); }

}  // namespace kernpack::compiler
