#include "cli/output_folder.hpp"

#include <unistd.h>

#include "core/fail.hpp"
#include "tercet/files.hpp"

namespace tercet::cli {
namespace {

namespace fs = std::filesystem;

// A folder for drafts. It goes away, and so do the folders made for it if they are left empty.
class Staging {
 public:
  explicit Staging(const fs::path& parent) : path_(parent / fmt::format(".tercet-{}", getpid())) {
    std::error_code error;
    for (fs::path up = parent; up.has_relative_path() && !fs::exists(up, error);
         up = up.parent_path()) {
      created_.push_back(up);
    }
    fs::create_directories(path_, error);
    if (error) {
      fail(ErrorCode::InvalidFile, "cannot write in {}: {}", quote(parent.string()),
           error.message());
    }
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    for (const fs::path& folder : created_) fs::remove(folder, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  std::vector<fs::path> created_;
};

}  // namespace

std::vector<fs::path> write_outputs(const std::vector<Tensor>& outputs, const fs::path& folder,
                                    std::string_view extension) {
  const Staging staging(folder);
  std::vector<fs::path> paths;
  for (const Tensor& output : outputs) {
    const fs::path& path =
        paths.emplace_back(folder / fmt::format("output_{}.{}", paths.size(), extension));
    if (fs::is_directory(path))
      fail(ErrorCode::InvalidFile, "{} is a folder", quote(path.string()));
    if (output.type() == DataType::BFloat16 && extension == "npy") {
      reject("output {} is bfloat16, which NumPy lacks; use --output-format pb", paths.size() - 1);
    }
    save_tensor(output, staging.path() / path.filename());
  }
  for (const fs::path& path : paths) fs::rename(staging.path() / path.filename(), path);
  return paths;
}

void expect_writable(const std::filesystem::path& file) {
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  if (!std::filesystem::is_directory(folder) || access(folder.c_str(), W_OK) != 0)
    fail(ErrorCode::InvalidFile, "{}: its folder is missing or read-only", quote(file.string()));
  if (std::filesystem::is_directory(file))
    fail(ErrorCode::InvalidFile, "{}: it is a folder", quote(file.string()));
}

}  // namespace tercet::cli
