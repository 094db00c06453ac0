// Types as device code has them, with every typedef resolved.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kernpack::compiler {

struct DeviceType {
  enum class Kind {
    unknown,
    nothing,
    signed_integer,
    unsigned_integer,
    floating,
    pointer,
    array,
    record,
    function,
  };

  Kind kind = Kind::unknown;
  /// A number's bytes, or an array's length. Zero if that is not known.
  std::uint64_t size = 0;
  /// A number's spelling, or a record's key in `Records`.
  std::string name = {};
  /// What a pointer or an array holds, or a function's result and then its parameters.
  std::vector<DeviceType> parts = {};
  bool constant = false;
};

struct Field {
  std::string name;
  DeviceType type = {};
  /// A bit-field's width, or an enumerator's value.
  std::string value = {};
  std::uint64_t alignment = 0;
};

/// A struct, a union or an enumeration. A base class and padding are fields like any other.
struct Record {
  enum class Kind { structure, overlay, enumeration };

  Kind kind = Kind::structure;
  std::vector<Field> fields = {};
  /// What `alignas` and `#pragma pack` ask for, or zeros.
  std::uint64_t alignment = 0, packing = 0;
  /// The project defines it, and not the toolkit or the system.
  bool own = false;
};

/// The records whose definitions some code needs, by their mangled names.
using Records = std::map<std::string, Record, std::less<>>;

/// As "float(Point*, int)".
std::string describe(const DeviceType& type);

/// Neither `signed char` nor `unsigned char`.
inline bool is_plain_char(const DeviceType& type) { return type.size == 1 && type.name == "char"; }

/// Adds the records that a type names, without looking inside them.
void add_records_named(const DeviceType& type, std::set<std::string>& names);
/// Adds every record that those in `names` hold or point to, directly or not.
void add_records_within(const Records& records, std::set<std::string>& names);

/// Compares the types of two compilations.
struct TypeComparison {
  const Records& first;
  const Records& second;

  /// Whether bytes that one writes mean the same to the other. Qualifiers do not count, `void*`
  /// fits any pointer, and records of one name are left to the overload below.
  [[nodiscard]] bool agree(const DeviceType& a, const DeviceType& b, int depth = 0) const;
  [[nodiscard]] bool agree(const Record& a, const Record& b) const;
};

}  // namespace kernpack::compiler
