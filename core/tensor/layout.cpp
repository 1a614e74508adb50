#include "tercet/layout.hpp"

#include <array>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

struct Names {
  std::string_view own;
  std::string_view in_python;
};

constexpr std::array<Names, static_cast<std::size_t>(Layout::NumOptions)> kNames{{
    {"Strided", "strided"},
    {"Sparse", "sparse_coo"},
    {"SparseCsr", "sparse_csr"},
    {"Mkldnn", "_mkldnn"},
    {"SparseCsc", "sparse_csc"},
    {"SparseBsr", "sparse_bsr"},
    {"SparseBsc", "sparse_bsc"},
    {"Jagged", "jagged"},
}};

}  // namespace

std::string_view to_string(Layout layout) {
  const auto number = static_cast<std::size_t>(layout);
  if (number >= kNames.size()) reject("{} is not the number of a layout", static_cast<int>(layout));
  return kNames[number].own;
}

Layout parse_layout(std::string_view name) {
  constexpr std::string_view kModule = "torch.";
  const std::string_view bare = name.substr(name.starts_with(kModule) ? kModule.size() : 0);
  std::string known;
  for (std::size_t number = 0; number < kNames.size(); ++number) {
    if (name == kNames[number].own || bare == kNames[number].in_python)
      return static_cast<Layout>(number);
    known.append(known.empty() ? "" : ", ").append(kNames[number].own);
  }
  reject("there is no layout {}; the layouts are {}", quote(name), known);
}

}  // namespace tercet
