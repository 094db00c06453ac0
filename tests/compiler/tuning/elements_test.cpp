// The numbers that the tuner makes up and compares.
#include <cuda_fp8.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include <kernpack/linker.hpp>

#include "measure/elements.hpp"
#include "measure/measuring_kernels.hpp"

namespace {

using namespace kernpack::compiler;
using kernpack::detail::NumberType;

template <class Number>
void expect_cudas_values(NumberType::Kind kind) {
  const NumberType type{kind, 8 * sizeof(Number)};
  for (std::uint32_t bits = 0; bits < 1U << type.bits; ++bits) {
    Number number;
    std::memcpy(static_cast<void*>(&number), &bits, sizeof number);
    const auto value = static_cast<float>(number);
    ASSERT_THAT(value_of_bits(bits, type), testing::NanSensitiveDoubleEq(value))
        << type.name() << ' ' << bits;
    if (type.bits == 16 && std::isnormal(value)) {
      ASSERT_EQ(bits_near(value, type), bits);
    }
  }
}

TEST(Elements, HaveTheValuesThatCudaGivesTheirBits) {
  expect_cudas_values<__half>(NumberType::Kind::floating);
  expect_cudas_values<__nv_bfloat16>(NumberType::Kind::bfloat);
  expect_cudas_values<__nv_fp8_e4m3>(NumberType::Kind::e4m3);
  expect_cudas_values<__nv_fp8_e5m2>(NumberType::Kind::e5m2);
  expect_cudas_values<std::int8_t>(NumberType::Kind::signed_integer);
}

TEST(Elements, AreMadeUpWithinTheStatedRanges) {
  for (const NumberType type : plain_number_types()) {
    const std::string bytes = made_up_numbers(type, 500, 7, 1);
    std::set<double> values;
    for (size_t at = 0; at < bytes.size(); at += type.bits / 8U) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &bytes[at], type.bits / 8U);
      values.insert(std::abs(value_of_bits(bits, type)));
    }
    EXPECT_GT(values.size(), 1U) << type.name();
    EXPECT_GE(*values.begin(), is_floating(type) ? 0.125 : 0) << type.name();
    EXPECT_LT(*values.rbegin(), is_floating(type) ? 1 : 7) << type.name();
  }
}

TEST(HelperKernels, Assemble) {
  kernpack::Linker linker({.architecture = kernpack::Architecture{90}});
  linker.add(kernpack::InputKind::ptx, measuring_kernels, "helpers");
  EXPECT_THAT(linker.cubin(), testing::HasSubstr("kernpack_gate"));
}

}  // namespace
