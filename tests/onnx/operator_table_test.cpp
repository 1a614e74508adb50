// docs/onnx.md lists the operators that the importer reads.
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "onnx/importer.hpp"

namespace tercet::testing {
namespace {

TEST(OperatorTable, IsThatOfTheImporter) {
  const std::string path = TERCET_ROOT "/docs/onnx.md";
  std::stringstream saved;
  saved << std::ifstream(path).rdbuf();
  std::string page = saved.str();
  const std::size_t start = page.find("| Kind | Operators |");
  ASSERT_NE(start, std::string::npos);
  const std::size_t length = page.find("\n\n", start) + 1 - start;
  if (std::getenv("TERCET_REWRITE_OPERATOR_TABLE") != nullptr) {  // NOLINT(concurrency-mt-unsafe)
    std::ofstream(path) << page.replace(start, length, onnx::operator_table());
    return;
  }
  EXPECT_EQ(page.substr(start, length), onnx::operator_table())
      << "To rewrite the table, run this test with TERCET_REWRITE_OPERATOR_TABLE=1";
}

}  // namespace
}  // namespace tercet::testing
