#include "core/base/input_file.hpp"

#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace tercet::testing {
namespace {

TEST(InputFiles, NoticeAWriteDuringOrBetweenTwoReads) {
  const ScratchFolder folder;
  const InputFile first(folder.write("weights", "old"));
  InputFile(folder / "weights").expect_version(first.version());

  const InputFile second(folder.write("weights", "newer"));
  std::array<std::byte, 3> bytes{};
  EXPECT_THAT([&] { first.read(0, bytes); }, Fails(ErrorCode::InvalidFile, "written to"));
  EXPECT_THAT([&] { second.expect_version(first.version()); },
              Fails(ErrorCode::InvalidFile, "written to"));
}

}  // namespace
}  // namespace tercet::testing
