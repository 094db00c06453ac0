// The whole C++ interface of the kernpack runtime.
#pragma once

#include <kernpack/architecture.hpp>
#include <kernpack/call.hpp>
#include <kernpack/code.hpp>
#include <kernpack/diagnostics.hpp>
#include <kernpack/error.hpp>
#include <kernpack/kernel.hpp>
#include <kernpack/launch.hpp>
#include <kernpack/linker.hpp>
#include <kernpack/package.hpp>
#include <kernpack/settings.hpp>
#include <kernpack/version.hpp>
