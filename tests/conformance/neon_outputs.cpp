#include "neon_outputs.hpp"

#include <fstream>

#include "core/fail.hpp"

namespace tercet::conformance {

NeonOutput::NeonOutput(const std::filesystem::path& folder, const Case& saved,
                       const std::vector<Array>& inputs, std::string_view sources)
    : path_(folder / saved.name), stamp_(sources) {
  for (const Array& input : inputs) stamp_ += fmt::format(" {:x}", hash(input.bytes()));
}

void NeonOutput::write(const Array& values) const {
  std::filesystem::create_directories(path_.parent_path());
  std::ofstream file(path_, std::ios::binary);
  file << stamp_ << '\n';
  file.write(reinterpret_cast<const char*>(values.bytes().data()), std::ssize(values.bytes()));
  if (!file.flush()) fail(ErrorCode::InvalidFile, "cannot write {}", path_.string());
}

Array NeonOutput::read(const TensorInfo& info) const {
  const auto refuse = [&](std::string_view fault) {
    fail(ErrorCode::InvalidFile, "the NEON output {} is {}; scripts/test.sh writes it",
         path_.string(), fault);
  };
  std::ifstream file(path_, std::ios::binary);
  std::string stamp;
  if (!std::getline(file, stamp)) refuse("missing");
  if (stamp != stamp_) refuse("stale");
  Array values(info);
  if (!file.read(reinterpret_cast<char*>(values.bytes().data()), std::ssize(values.bytes()))) {
    refuse("cut short");
  }
  return values;
}

}  // namespace tercet::conformance
