#include "cli/output_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"
#include "core/tensor/types.hpp"
#include "files/tensor_files.hpp"

namespace tercet::cli {
namespace {

namespace fs = std::filesystem;

// Makes a folder and those above it, and at its end removes the new ones that are still empty.
class NewFolders {
 public:
  explicit NewFolders(const fs::path& folder) {
    std::error_code error;
    for (fs::path up = folder; up.has_relative_path() && !fs::exists(up, error);
         up = up.parent_path())
      created_.push_back(up);
    fs::create_directories(folder, error);
    if (error) {
      fail(ErrorCode::InvalidFile, "cannot write in {}: {}", quote(folder.string()),
           error.message());
    }
  }
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    for (const fs::path& folder : created_) rmdir(folder.c_str());
  }

 private:
  std::vector<fs::path> created_;
};

void remove_and_say_so(const fs::path& path, std::string_view origin) {
  std::error_code error;
  fs::remove_all(path, error);
  fmt::print(stderr, "tercet: {} {}, which {} left\n", error ? "cannot remove" : "removed",
             quote(path.string()), origin);
}

// The N of "output_N.npy" or "output_N.pb", as write_outputs() spells it.
std::optional<std::size_t> number_of_output(const fs::path& path) {
  constexpr std::string_view kPrefix = "output_";
  const std::string stem = path.stem().string();
  std::size_t number = 0;
  std::from_chars(stem.data() + std::min(kPrefix.size(), stem.size()), stem.data() + stem.size(),
                  number);
  const bool is_tensor = path.extension() == ".npy" || path.extension() == ".pb";
  return is_tensor && stem == fmt::format("{}{}", kPrefix, number) ? std::optional(number)
                                                                   : std::nullopt;
}

// A draft is a file, or a folder of outputs. Any other folder of such a name is the user's.
bool holds_only_drafts(const fs::path& draft) {
  std::error_code not_a_folder;
  return std::ranges::all_of(fs::directory_iterator(draft, not_a_folder), [](const auto& entry) {
    const fs::path& path = entry.path();
    return entry.is_regular_file() && (number_of_output(path) || path.extension() == ".tmp");
  });
}

bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  std::error_code missing;
  return std::ranges::any_of(files,
                             [&](const auto& file) { return fs::equivalent(path, file, missing); });
}

// Files of the other format stay, since they may be a test case's expected outputs.
void clear_earlier_runs(const fs::path& folder, std::size_t count, std::string_view extension,
                        const std::vector<fs::path>& inputs) {
  for (const fs::path& draft : abandoned_drafts(folder)) {
    if (holds_only_drafts(draft)) remove_and_say_so(draft, "a killed run");
  }
  std::error_code unlisted;
  const std::set<fs::path> paths(fs::directory_iterator(folder, unlisted), {});
  for (const fs::path& path : paths) {
    const std::optional<std::size_t> number = number_of_output(path);
    const bool has_this_format = path.extension() == fmt::format(".{}", extension);
    if (!number || (has_this_format && *number < count)) continue;
    if (has_this_format && fs::is_regular_file(fs::symlink_status(path)) &&
        !is_among(path, inputs)) {
      remove_and_say_so(path, "an earlier run");
    } else {
      fmt::print(stderr, "tercet: {} is not from this run\n", quote(path.string()));
    }
  }
}

}  // namespace

std::vector<fs::path> write_outputs(const std::vector<Tensor>& outputs, const Graph& graph,
                                    const fs::path& folder, std::string_view extension,
                                    const std::vector<fs::path>& inputs) {
  const NewFolders made(folder);
  std::vector<fs::path> paths;
  std::vector<FileDraft> drafts;
  for (const Tensor& output : outputs) {
    if (extension == "npy" && (is_container(output) || output.type() == DataType::BFloat16 ||
                               kNarrowTypes.contains(output.type()))) {
      reject("output {} is {}, which NumPy lacks; use --output-format pb", paths.size(),
             is_container(output) ? kind_of(output) : std::string(to_string(output.type())));
    }
    const bool is_optional = graph.outputs()[paths.size()].is_optional;
    paths.push_back(folder / fmt::format("output_{}.{}", paths.size(), extension));
    drafts.push_back(draft_tensor(output, paths.back(), is_optional));
  }
  for (std::size_t i = 0; i < drafts.size(); ++i)
    in_context([&] { return escape(paths[i].string()); }, [&] { drafts[i].commit(); });
  clear_earlier_runs(folder, outputs.size(), extension, inputs);
  return paths;
}

void expect_writable(const fs::path& file) {
  in_context([&] { return quote(file.string()); }, [&] { file_to_write(file); });
}

}  // namespace tercet::cli
