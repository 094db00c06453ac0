// Selection as a pure function of what a package offers and what a machine has.
#include "link/selection.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "link/routes.hpp"

namespace {

using namespace kernpack;
using namespace kernpack::detail;

std::string best_for(const std::string& built, const char* device) {
  std::vector<Architecture> serving;
  for (const auto name : split(built, ' ')) {
    if (Architecture::parse(name).serves(Capability::parse(device)))
      serving.push_back(Architecture::parse(name));
  }
  std::ranges::sort(serving, more_specific);
  return join(serving, " ", [](Architecture each) { return each.name(); });
}

TEST(Selection, EveryDeviceGetsItsArchitecturesMostSpecificFirst) {
  const std::string built = "75 86 90a 100f 103a 110f 120 120a 120f 121a";
  const std::pair<const char*, const char*> table[] = {{"7.0", ""},
                                                       {"7.5", "75"},
                                                       {"8.0", "75"},
                                                       {"8.6", "86 75"},
                                                       {"8.7", "86 75"},
                                                       {"8.8", "86 75"},
                                                       {"8.9", "86 75"},
                                                       {"9.0", "90a 86 75"},
                                                       {"10.0", "100f 86 75"},
                                                       {"10.1", "86 75"},
                                                       {"10.3", "103a 100f 86 75"},
                                                       {"11.0", "110f 86 75"},
                                                       {"12.0", "120a 120f 120 86 75"},
                                                       {"12.1", "121a 120f 120 86 75"},
                                                       {"13.0", "120 86 75"}};
  for (const auto& [device, expected] : table)
    EXPECT_EQ(best_for(built, device), expected) << device;
}

TEST(Selection, MachineCodeRunsOnlyWithinItsMajorVersion) {
  EXPECT_TRUE(Architecture::parse("80").runs_on({8, 9}));
  EXPECT_FALSE(Architecture::parse("86").runs_on({8, 0}));
  EXPECT_FALSE(Architecture::parse("80").runs_on({9, 0}));
}

TEST(Selection, TegraPartsShareNoMachineCodeWithOthers) {
  for (const auto& [code, device] : {std::pair("87", "8.9"),
                                     {"88", "8.9"},
                                     {"80", "8.7"},
                                     {"86", "8.8"},
                                     {"87", "8.8"},
                                     {"72", "7.5"},
                                     {"70", "7.2"},
                                     {"60", "6.2"},
                                     {"100", "10.1"}}) {
    EXPECT_FALSE(Architecture::parse(code).runs_on(Capability::parse(device))) << code << device;
    EXPECT_TRUE(Architecture::parse(code).serves(Capability::parse(device))) << code << device;
  }
  EXPECT_TRUE(Architecture::parse("87").runs_on({8, 7}));
}

TEST(Selection, CodeForARenamedChipServesItButItsMachineCodeDoesNot) {
  EXPECT_EQ(best_for("100f 101a 101f 103a", "11.0"), "101a 101f");
  EXPECT_EQ(best_for("100f 101f 103f", "10.7"), "103f 100f");
  EXPECT_FALSE(Architecture::parse("101a").runs_on({11, 0}));
}

TEST(Selection, FamilyCodeIsLinkedForTheDevicesOwnSpecificTarget) {
  EXPECT_EQ(link_target(Architecture::parse("100f"), {10, 3}).name(), "103a");
  EXPECT_EQ(link_target(Architecture::parse("90a"), {9, 0}).name(), "90a");
  EXPECT_EQ(link_target(Architecture::parse("75"), {9, 0}).name(), "90");
}

Offer offer(CudaVersion toolkit, const char* architecture = "75") {
  const PieceForms all{.lto = true, .ptx = true, .cubin = true};
  return {Architecture::parse(architecture), toolkit, {all, all}};
}

Machine machine(Capability device, CudaVersion driver, std::optional<CudaVersion> linker) {
  return {device, "", driver,
          linker ? std::optional(NvidiaLibrary{"/lib", *linker}) : std::nullopt};
}

/// The routes without an obstacle.
std::string usable(const Offer& offer, const Machine& machine) {
  auto attempts = select_routes(offer, machine);
  std::erase_if(attempts, [](const Attempt& each) { return each.obstacle.has_value(); });
  return join(attempts, ", ", [](const Attempt& each) {
    return describe_route(each.route, each.form) + (each.stops_at_ptx ? " to ptx" : "");
  });
}

TEST(Selection, EveryKnownDeviceTakesLtoAndAnUnknownOneStopsAtPtx) {
  for (const Capability device : known_devices({13, 0})) {
    EXPECT_THAT(usable(offer({13, 0}), machine(device, {13, 0}, {{13, 0}})),
                testing::StartsWith("lto, "))
        << device.name();
  }
  EXPECT_EQ(usable(offer({13, 0}), machine({13, 0}, {14, 0}, {{13, 0}})),
            "lto to ptx, ptx (driver)");
}

TEST(Selection, RoutesComeInTheirOrder) {
  Offer prelinked = offer({13, 0}, "90");
  prelinked.prelinked = {{{80}}, {{90}}};
  EXPECT_EQ(usable(prelinked, machine({9, 0}, {13, 0}, {{13, 0}})),
            "prelinked, lto, cubin, ptx, cubin (driver), ptx (driver)");
}

TEST(Selection, VersionsDecideWhichLinkerCanReadWhat) {
  EXPECT_EQ(usable(offer({13, 0}), machine({9, 0}, {13, 0}, {})), "ptx (driver)");
  EXPECT_EQ(usable(offer({13, 2}), machine({9, 0}, {13, 0}, {{13, 2}})), "lto, ptx");
  EXPECT_EQ(usable(offer({13, 2}), machine({9, 0}, {13, 2}, {{13, 0}})), "ptx (driver)");
  EXPECT_EQ(usable(offer({13, 2}), machine({9, 0}, {13, 0}, {{13, 0}})), "");
  EXPECT_EQ(usable(offer({12, 9}), machine({9, 0}, {13, 0}, {{12, 9}})), "lto, ptx, ptx (driver)");
  EXPECT_EQ(usable(offer({12, 9}), machine({9, 0}, {13, 0}, {{13, 0}})), "ptx, ptx (driver)");
  EXPECT_EQ(usable(offer({13, 0}), machine({9, 0}, {12, 8}, {{13, 0}})), "");
}

TEST(Selection, AnOldDriverIsNamedBeforeAMissingLinker) {
  for (const Attempt& attempt : select_routes(offer({13, 0}), machine({7, 5}, {12, 4}, {})))
    EXPECT_EQ(attempt.obstacle.value().cause, Cause::old_driver);
}

TEST(Selection, ReadyMadeMachineCodeBringsItsOwnTargetAndToolkit) {
  Offer finished{{100}, {12, 9}, {{.ready_made = true}}, {{Architecture::parse("100a")}}};
  finished.cubin_toolkit = {13, 0};
  EXPECT_EQ(usable(finished, machine({10, 0}, {13, 0}, {})), "prelinked");
  EXPECT_EQ(usable(finished, machine({10, 3}, {13, 0}, {})), "");
  EXPECT_EQ(usable(finished, machine({10, 0}, {12, 9}, {})), "");

  Offer relocatable{{90}, {12, 9}, {{.cubin = true, .ready_made = true}}};
  relocatable.cubin_toolkit = {13, 0};
  EXPECT_EQ(usable(relocatable, machine({9, 0}, {13, 0}, {{12, 9}})), "cubin, cubin (driver)");
  EXPECT_EQ(usable(relocatable, machine({9, 0}, {12, 9}, {{12, 9}})), "");
}

TEST(Selection, NoRouteIgnoresAStatedOption) {
  const Machine hopper = machine({9, 0}, {13, 0}, {{13, 0}});
  Offer stated = offer({13, 0}, "90");
  stated.limits_registers = true;
  EXPECT_EQ(usable(stated, hopper), "lto, ptx, ptx (driver)");
  stated.has_ptxas_flags = true;
  EXPECT_EQ(usable(stated, hopper), "lto, ptx");
}

TEST(Selection, TheDriverNeverGetsACallersIr) {
  Offer mixed = offer({13, 0});
  mixed.pieces[1] = {.lto = true};
  EXPECT_EQ(usable(mixed, machine({9, 0}, {13, 0}, {})), "");
}

TEST(Selection, AnyUsableRouteHasEachPieceInAFormThatItsLinkerReads) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases in each run
  const auto flip = [&] { return random() % 2 == 0; };
  const auto version = [&] {
    return std::array<CudaVersion, 3>{{{12, 9}, {13, 0}, {13, 2}}}[random() % 3];
  };
  for (int round = 0; round < 5000; ++round) {
    Offer some = offer(version(), flip() ? "80" : "75");
    for (PieceForms& piece : some.pieces) {
      const unsigned forms = 1 + random() % 7;
      piece = {.lto = (forms & 1U) != 0,
               .ptx = (forms & 2U) != 0,
               .cubin = (forms & 4U) != 0,
               .leaf = flip()};
    }
    const Machine host = machine(flip() ? Capability{8, 6} : Capability{9, 0}, version(),
                                 flip() ? std::optional(version()) : std::nullopt);
    const bool cubins_run = some.architecture.runs_on(host.device);
    for (const Attempt& attempt : select_routes(some, host)) {
      for (const PieceForms& piece : !attempt.obstacle ? some.pieces : std::vector<PieceForms>()) {
        const Form form = form_for(piece, attempt.form, cubins_run);
        ASSERT_TRUE(form == Form::lto   ? piece.lto
                    : form == Form::ptx ? piece.ptx
                                        : piece.cubin && cubins_run)
            << round;
        ASSERT_TRUE(attempt.route == Route::driver ? form != Form::lto
                                                   : host.nvjitlink->version >= some.toolkit)
            << round;
      }
    }
  }
}

}  // namespace
