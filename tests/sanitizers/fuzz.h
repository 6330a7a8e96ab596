#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace isotrope::fuzz {

// Whatever its input, a target must return, and break no CHECK or sanitizer's rule.
struct Target {
  std::vector<std::string> seeds;
  std::function<void(std::string_view)> run;
};

// Each is made only if it is chosen, and gets a folder of its own.
using Targets = std::map<std::string, std::function<Target(const std::filesystem::path&)>>;

void AddParsers(Targets& targets);
void AddRequests(Targets& targets);

}  // namespace isotrope::fuzz
