// The tercet program, run as a user runs it.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/scratch_folder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kNoDrivers = "OCL_ICD_VENDORS=/nonexistent VK_ICD_FILENAMES=/nonexistent";

class CommandLine : public ::testing::Test {
 protected:
  CommandLine() {
    folder.write("case/model.onnx", one_node({"Neg", {"x"}, {"../y"}}).output("../y").bytes());
    folder.write("case/test_data_set_0/input_0.pb", "");
    save_tensor(x, folder / "case/test_data_set_0/input_0.pb");
    save_tensor(-x, folder / "case/test_data_set_0/output_0.pb");
    save_tensor(x, folder / "x.npy");
  }

  ModelBuilder one_node(const NodeText& node) const {
    return ModelBuilder().input("x", x.info()).node(node);
  }

  int tercet(const std::string& arguments, const std::string& environment = "") {
    const std::string command = "cd '" + folder.path().string() + "' && " + environment +
                                " '" TERCET_PROGRAM "' " + arguments + " >stdout 2>stderr";
    // NOLINTNEXTLINE(bugprone-command-processor): the shell redirects the output.
    const int status = std::system(command.c_str());
    out = folder.read("stdout");
    err = folder.read("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void expect_refusal(const std::string& arguments, int status, const std::string& text,
                      const std::string& environment = "") {
    SCOPED_TRACE(arguments);
    EXPECT_EQ(tercet("run --output-dir new/out " + arguments, environment), status);
    EXPECT_THAT(err, HasSubstr(text));
    EXPECT_EQ(std::count(err.begin(), err.end(), '\n'), 1) << err;
    EXPECT_EQ(out, "");
    EXPECT_FALSE(std::filesystem::exists(folder / "new"));
  }

  const Tensor x = counting({3}) + 1;
  ScratchFolder folder;
  std::string out;
  std::string err;
};

TEST_F(CommandLine, RunWritesNumberedOutputsOnEveryDevice) {
  for (const TestDevice& device : test_devices()) {
    const std::string limits = device.limits.empty() ? "" : " --limits " + device.limits;
    ASSERT_EQ(
        tercet(
            "run --input x=x.npy case/model.onnx --output-dir out --strict --threads 1 --device " +
            device.name + limits),
        0)
        << err;
    EXPECT_TRUE(same_bits(load_tensor(folder / "out/output_0.npy"), -x));
    EXPECT_EQ(std::filesystem::remove_all(folder / "out"), 2U);
  }
}

TEST_F(CommandLine, RunReadsADataFolderAndPrintsOrWritesPb) {
  ASSERT_EQ(tercet("run case/model.onnx --data case/test_data_set_0"), 0) << err;
  EXPECT_EQ(out, "\"../y\": float32[3] [-1.0, -2.0, -3.0]\n");
  ASSERT_EQ(tercet("run case/model.onnx --input x.npy --output-dir . --output-format pb"), 0)
      << err;
  EXPECT_TRUE(same_bits(load_tensor(folder / "output_0.pb"), -x));
}

TEST_F(CommandLine, BadInputGivesOneLineAndNoOutput) {
  folder.write("cut.onnx", folder.read("case/model.onnx").substr(0, 20));
  folder.write("cut.npy", folder.read("x.npy").substr(0, 130));
  folder.write("odd.onnx", one_node({"Teleport", {"x"}, {"y"}}).output("y").bytes());
  folder.write("half.onnx",
               one_node({"Cast", {"x"}, {"y"}, {{"to", 16}}}).output("x").output("y").bytes());
  save_tensor(counting({4}), folder / "long.npy");
  save_tensor(counting({3}, DataType::Int32), folder / "int.npy");

  expect_refusal("cut.onnx --input x=x.npy", 2, "cut.onnx: the file is truncated");
  expect_refusal("absent.onnx", 2, "absent.onnx: cannot read it: No such file");
  expect_refusal("odd.onnx --input x=x.npy", 2, "(Teleport): this operator is not supported");
  expect_refusal("half.onnx --input x=x.npy", 2, "output 1 is bfloat16, which NumPy lacks");
  expect_refusal("case/model.onnx --input x=cut.npy", 2, "cut.npy: the file is truncated");
  expect_refusal("case/model.onnx --input x=long.npy", 2,
                 "float32[4], but the graph takes float32[3]");
  expect_refusal("case/model.onnx --input x=int.npy", 2, "is int32[3]");
  expect_refusal("case/model.onnx --input z=x.npy", 2, "one of the model's inputs: \"x\"");
  expect_refusal("case/model.onnx", 2, "input \"x\" is missing");
  expect_refusal("case/model.onnx --device cuda", 2, "not a device name");
  expect_refusal("case/model.onnx --limits mali-x", 2, "mali-g52");
  expect_refusal("case/model.onnx --frobnicate", 2, "--frobnicate");
  expect_refusal("case/model.onnx --limits 'two\nlines'", 2, "two lines");
  expect_refusal("case/model.onnx --device vulkan:9", 3, "vulkan");
}

TEST_F(CommandLine, WithNoDriverEverythingRunsOnTheCpu) {
  ASSERT_EQ(tercet("devices", kNoDrivers), 0) << err;
  EXPECT_THAT(out, ::testing::MatchesRegex("cpu [^\n]*\n"));
  EXPECT_EQ(tercet("run case/model.onnx --input x.npy", kNoDrivers), 0);
  EXPECT_EQ(err, "");
  expect_refusal("case/model.onnx --input x.npy --device opencl", 3, "opencl", kNoDrivers);
  expect_refusal("case/model.onnx --input x.npy --device vulkan", 3, "vulkan", kNoDrivers);
}

TEST_F(CommandLine, DevicesListsEachOneAsJson) {
  ASSERT_EQ(tercet("devices --json"), 0) << err;
  for (const DeviceInfo& info : devices())
    EXPECT_THAT(out, HasSubstr("\"name\": \"" + info.name + "\""));
}

TEST_F(CommandLine, CheckListsEveryNodeThatCannotRun) {
  EXPECT_EQ(tercet("check case/model.onnx"), 0);
  for (const DeviceInfo& info : devices())
    EXPECT_THAT(out, HasSubstr(info.name + ": all 1 nodes run"));

  folder.write(
      "odd.onnx",
      one_node({"Teleport", {"x"}, {"y"}}).node({"Levitate", {"y"}, {"z"}}).output("z").bytes());
  EXPECT_EQ(tercet("check odd.onnx --device cpu"), 2);
  EXPECT_THAT(out, HasSubstr("\"#0\" (Teleport) cannot run"));
  EXPECT_THAT(out, HasSubstr("\"#1\" (Levitate) cannot run"));
}

TEST_F(CommandLine, CheckGivesEachOperatorOneLine) {
  ModelBuilder model = one_node({"Neg", {"x"}, {"0"}});
  for (int i = 0; i < 500; ++i)
    model.node({"Teleport", {std::to_string(i)}, {std::to_string(i + 1)}});
  folder.write("odd.onnx", model.output("500").bytes());
  EXPECT_EQ(tercet("check odd.onnx --device cpu"), 2);
  EXPECT_THAT(out, HasSubstr("(Teleport, the first of 500 nodes) cannot run"));
  EXPECT_EQ(std::ranges::count(out, '\n'), 4) << out;
}

TEST_F(CommandLine, CheckTakesShapesOrInputsAndStrictNeedsThem) {
  folder.write("m.onnx", ModelBuilder()
                             .input("x", {DataType::Float, {kDynamic}})
                             .input("shape", {DataType::Int64, {2}})
                             .node({"Reshape", {"x", "shape"}, {"y"}})
                             .output("y")
                             .bytes());
  save_tensor(Tensor::from<std::int64_t>({2, 3}, {2}), folder / "shape.npy");
  EXPECT_EQ(tercet("check m.onnx --device cpu"), 0);
  EXPECT_EQ(tercet("check m.onnx --device cpu --strict"), 2);
  EXPECT_THAT(err, HasSubstr("could not be checked"));
  const std::string command = "check m.onnx --device cpu --strict --input shape=shape.npy ";
  EXPECT_EQ(tercet(command + "--shape x=6"), 0) << err;
  EXPECT_EQ(tercet(command + "--input x=x.npy"), 2);
  EXPECT_THAT(out, HasSubstr("(Reshape) cannot run"));
  EXPECT_EQ(tercet(command + "--shape x=6by2"), 2);
  EXPECT_THAT(err, HasSubstr("must be like NAME=1x3x224x224"));
}

TEST_F(CommandLine, VerifyWithoutAGpuSaysThatNothingIsVerified) {
  for (const char* command : {"run case/model.onnx --input x.npy", "conform --onnx case"}) {
    EXPECT_EQ(tercet(std::string(command) + " --verify"), 0);
    EXPECT_THAT(err, HasSubstr("nothing is verified")) << command;
  }
}

TEST_F(CommandLine, ConformCountsEachOutcomeApart) {
  folder.write("odd/model.onnx", one_node({"Teleport", {"x"}, {"y"}}).output("y").bytes());
  EXPECT_EQ(tercet("conform --onnx ."), 0);
  EXPECT_THAT(out, HasSubstr("1 passed, 0 failed, 1 unsupported"));
  EXPECT_EQ(tercet("conform --onnx . --filter 'o*'"), 2);
  EXPECT_THAT(out, Not(HasSubstr("case")));
  EXPECT_EQ(tercet("conform --onnx . --filter nothing"), 2);

  save_tensor(-x * 1.01, folder / "case/test_data_set_0/output_0.pb");
  EXPECT_EQ(tercet("conform --onnx case"), 1);
  EXPECT_THAT(out, HasSubstr("3 of 3 elements differ"));
  EXPECT_EQ(tercet("conform --onnx case --rtol 0.02"), 0);

  folder.write("case/test_data_set_0/output_0.pb", "\x08");
  EXPECT_EQ(tercet("conform --onnx case"), 2);
}

}  // namespace
}  // namespace tercet::testing
