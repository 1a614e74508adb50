#include "neon_outputs.hpp"

#include <fstream>
#include <iomanip>
#include <sstream>

#include "core/fail.hpp"

namespace tercet::conformance {
namespace {

// Strings are written in double quotes, with escapes.
std::string serialized(const Array& x) {
  if (x.type() != DataType::String) {
    return {reinterpret_cast<const char*>(x.bytes().data()), x.bytes().size()};
  }
  std::ostringstream stream;
  for (std::int64_t i = 0; i < x.size(); ++i) stream << std::quoted(x.text(i));
  return stream.str();
}

}  // namespace

NeonOutput::NeonOutput(const std::filesystem::path& folder, const Case& saved,
                       const std::vector<Array>& inputs, std::string_view sources)
    : path_(folder / saved.name), stamp_(sources) {
  for (const Array& input : inputs) {
    const std::string bytes = serialized(input);
    stamp_ += fmt::format(" {:x}", hash(std::as_bytes(std::span(bytes))));
  }
}

void NeonOutput::write(const Array& values) const {
  std::filesystem::create_directories(path_.parent_path());
  std::ofstream file(path_, std::ios::binary);
  file << stamp_ << '\n' << serialized(values);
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
  if (info.type == DataType::String) {
    for (std::int64_t i = 0; i < values.size(); ++i) file >> std::quoted(values.text(i));
  } else {
    file.read(reinterpret_cast<char*>(values.bytes().data()), std::ssize(values.bytes()));
  }
  if (!file) refuse("cut short");
  return values;
}

}  // namespace tercet::conformance
