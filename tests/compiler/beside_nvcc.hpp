// Sets a package's machine code beside that of plain nvcc.
#pragma once

#include "compiler/project.hpp"
#include "facts/cubin_sections.hpp"

class BesideNvcc : public Project {
 protected:
  /// The instructions of the one function whose symbol holds the name.
  static std::string instructions(const std::string& cubin, const std::string& name) {
    std::vector<std::string> found;
    for (const auto& [section, bytes] : kernpack::compiler::cubin_sections(cubin)) {
      if (section.starts_with(".text.") && kernpack::detail::contains(section, name))
        found.emplace_back(bytes);
    }
    EXPECT_EQ(found.size(), 1U) << name;
    return found.at(0);
  }

  [[nodiscard]] std::string plain_cubin(const std::string& source,
                                        const std::string& flags = "-arch=sm_90") const {
    write("plain.cu", source);
    nvcc("-std=c++17 -cubin plain.cu -o plain.cubin " + flags);
    return read("plain.cubin");
  }

  /// Whether the request gives the instructions that the cubin has for this kernel.
  [[nodiscard]] bool same_code(const std::string& request, const std::string& cubin,
                               const std::string& name, const std::string& device = "9.0") const {
    return instructions(link(request, device), name) == instructions(cubin, name);
  }

  [[nodiscard]] std::string explained(const std::string& request,
                                      const std::string& device = "9.0") const {
    return succeeds("explain p.kernpack " + request + " --driver 13.9 --device " + device);
  }
};
