#include "tercet/layout.hpp"

#include <algorithm>
#include <array>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

struct Names {
  Layout layout;
  std::string_view own;
  std::string_view in_python;
};

constexpr std::array<Names, static_cast<std::size_t>(Layout::NumOptions)> kNames{{
    {Layout::Strided, "Strided", "strided"},
    {Layout::Sparse, "Sparse", "sparse_coo"},
    {Layout::SparseCsr, "SparseCsr", "sparse_csr"},
    {Layout::Mkldnn, "Mkldnn", "_mkldnn"},
    {Layout::SparseCsc, "SparseCsc", "sparse_csc"},
    {Layout::SparseBsr, "SparseBsr", "sparse_bsr"},
    {Layout::SparseBsc, "SparseBsc", "sparse_bsc"},
    {Layout::Jagged, "Jagged", "jagged"},
}};

}  // namespace

std::string_view to_string(Layout layout) {
  const auto* names = std::ranges::find(kNames, layout, &Names::layout);
  if (names == kNames.end()) reject("{} is not the number of a layout", static_cast<int>(layout));
  return names->own;
}

Layout parse_layout(std::string_view name) {
  constexpr std::string_view kModule = "torch.";
  const std::string_view bare = name.substr(name.starts_with(kModule) ? kModule.size() : 0);
  std::string known;
  for (const Names& names : kNames) {
    if (name == names.own || bare == names.in_python) return names.layout;
    known.append(known.empty() ? "" : ", ").append(names.own);
  }
  reject("there is no layout {}; the layouts are {}", quote(name), known);
}

}  // namespace tercet
