// Feeds bytes to each parser that kernpack has of its own.
#pragma once

#include <string>
#include <string_view>

/// The target is one of those that `run` lists. Refusing the bytes is fine; a crash or an exception
/// of another kind is not.
void feed(std::string_view target, const std::string& bytes);
