// The rules of validate(), configure() and run(). The conformance tests split every case's window.
#include <type_traits>

#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum DataType;

static_assert(std::is_nothrow_move_constructible_v<Kernel> &&
              !std::is_copy_constructible_v<Kernel>);
static_assert(std::is_nothrow_move_assignable_v<Kernel> && !std::is_copy_assignable_v<Kernel>);

TERCET_DEVICE_SUITE(Kernels, test_devices());
TERCET_DEVICE_SUITE(GpuKernels, test_gpus());

void run(const Kernel& kernel, Window window) {
  std::vector<std::byte> scratch(kernel.scratch_bytes() + 1);
  kernel.run(window, std::span(scratch).subspan(1));  // Misaligned on purpose.
}

TEST(Validate, SaysWhatCameAndWhatWasExpected) {
  struct Refusal {
    Operator op;
    std::vector<TensorInfo> inputs;
    std::string message;
  };
  const TensorInfo x{Float, {3, 4}};
  const TensorInfo image{Float, {1, 4, 5}};
  const std::vector<Refusal> refusals{
      {Select{},
       {{Bool, {4}}, x, x},
       "select: condition has shape [4], but x has shape [3, 4]; it must equal x's shape or have "
       "x's first extent, 3"},
      {Select{}, {{Bool, {1}}, {Float, {}}, {Float, {}}}, "they must be equal"},
      {Select{}, {{Bool, {3}}, x, {Float, {1, 4}}}, "y has shape [1, 4]"},
      {Select{}, {x, x, x}, "condition has type float32; it must be uint8 or bool"},
      {Where{}, {{Bool, {3}}, x, x}, "do not broadcast"},
      {Where{}, {{Bool, {}}, x, {Int32, {}}}, "y has type int32, but x has type float32"},
      {Unary{UnaryOp::Exp}, {{Int32, {}}}, "exp: x has type int32"},
      {Unary{UnaryOp::Not}, {x}, "it must be bool"},
      {Unary{static_cast<UnaryOp>(25)}, {x}, "UnaryOp has no value 25"},
      {Unary{}, {}, "the number of inputs is 0; it must be 1"},
      {Binary{}, {x, {Float, {3}}}, "add: a has shape [3, 4] and b has shape [3]"},
      {Binary{}, {{Int8, {1 << 30, 1}}, {Int8, {1 << 30}}}, "above the limit"},
      {Cast{}, {x}, "undefined"},
      {ArgMinMaxDescriptor{.axis = 2}, {x}, "argmin: axis 2 is out of range for rank 2"},
      {ArgMinMaxDescriptor{}, {{Float, {}}}, "out of range for rank 0"},
      {ArgMinMaxDescriptor{}, {{Float, {3, 0}}}, "is empty"},
      {ArgMinMaxDescriptor{}, {{Int8, {1LL << 32}}}, "ask for int64"},
      {ArgMinMaxDescriptor{.output_type = Float}, {x}, "it must be int32 or int64"},
      {Reduce{.axes = {1, -1}}, {x}, "name axis 1 twice"},
      {MatMul{}, {x, x}, "as many columns"},
      {MatMul{}, {{Float, {2, 3, 4}}, {Float, {3, 4, 1}}}, "leading axes"},
      {Convolution{}, {image, {Float, {2, 3, 1}}}, "x has 4 channels per group"},
      {Convolution{.groups = 3}, {image, {Float, {3, 1, 1}}}, "groups is 3"},
      {Convolution{.dilations = {3}}, {image, {Float, {2, 4, 3}}}, "does not fit"},
      {Convolution{.strides = {0}}, {image, {Float, {2, 4, 3}}}, "strides is [0]"},
      {Convolution{}, {image, {Float, {2, 4, 3}}, {Float, {3}}}, "bias has shape [3]"},
      {Concat{0}, {x, {Float, {3, 5}}}, "differ only along axis 0"},
      {Reshape{{5, -1}}, {x}, "do not fit shape [5, -1]"},
      {Reshape{{-1, -1}}, {x}, "one extent of -1"},
      {Transpose{{0, 0}}, {x}, "twice"},
      {Slice{.step = 0}, {x}, "step"},
      {Expand{{-2, 1, 1}}, {x}, "negative"},
      {Squeeze{{0}}, {x}, "extent 1"},
      {Unsqueeze{{0, 1, 2, 3, 4, 5, 6}}, {x}, "rank 9"},
  };
  for (const Refusal& refusal : refusals) {
    const Status status = validate(refusal.op, refusal.inputs);
    EXPECT_FALSE(status.ok()) << refusal.message;
    EXPECT_THAT(status.message(), HasSubstr(refusal.message));
  }
}

TEST(Validate, ChecksTheOutputUnlessItIsUndefined) {
  const TensorInfo x{Float, {3, 4}};
  EXPECT_TRUE(validate(ArgMinMaxDescriptor{}, {x}).ok());
  EXPECT_TRUE(validate(ArgMinMaxDescriptor{}, {x}, {Int32, {3}}).ok());
  EXPECT_EQ(validate(ArgMinMaxDescriptor{}, {x}, {Int64, {3}}).message(),
            "argmin: the output is int64[3], but these inputs give int32[3]");
  EXPECT_EQ(validate(ArgMinMaxDescriptor{}, {x}, {Int32, {4}}).code(), ErrorCode::InvalidArgument);
}

TEST_P(Kernels, FillInAnEmptyOutputAndSeeLaterInputs) {
  const Tensor x = counting({3}).to(device());
  Tensor output;
  const Kernel kernel = configure(Binary{BinaryOp::Add}, {x, x}, output);
  EXPECT_EQ(output.info(), x.info());
  EXPECT_EQ(output.device(), device());
  EXPECT_THAT(kernel.name(), HasSubstr("add"));
  run(kernel, kernel.window());
  compute_into(Copy{}, {output}, x);
  run(kernel, kernel.window());
  EXPECT_THAT(output.to_vector<float>(), ElementsAre(0, 4, 8));
}

TEST_P(Kernels, RefuseAWindowOutsideTheirOwn) {
  Tensor output;
  const Kernel kernel = configure(Copy{}, {counting({3}).to(device())}, output);
  const std::int64_t end = kernel.window().end;
  for (const Window window : {Window{0, end + 1}, Window{-1, end}, Window{end, 0}}) {
    EXPECT_THAT([&] { run(kernel, window); }, Rejects("is not within"));
  }
}

TEST_P(Kernels, OfSeveralPassesRunWholeOrNotAtAll) {
  const Tensor x = counting({2}).to(device());
  Tensor output;
  const Kernel kernel = configure(Concat{0}, {x, x}, output);
  ASSERT_FALSE(kernel.is_parallelisable());
  EXPECT_THAT([&] { run(kernel, kernel.window().split(1, 2)); }, Rejects("not parallelisable"));
  run(kernel, kernel.window());
  EXPECT_THAT(output.to_vector<float>(), ElementsAre(0, 1, 0, 1));
}

TEST_P(GpuKernels, AreNotParallelisable) {
  Tensor output;
  EXPECT_FALSE(configure(Copy{}, {counting({999}).to(device())}, output).is_parallelisable());
}

TEST(Kernel, RankOneSelectWritesOnlyItsWindow) {
  const Tensor x = counting({2, 3}) + 1;
  Tensor output = x * 0;
  const Kernel kernel = configure(Select{}, {Tensor::from({true, false}, {2}), x, -x}, output);
  run(kernel, {2, 4});
  EXPECT_THAT(output.to_vector<float>(), ElementsAre(0, 0, 3, -4, 0, 0));
}

TEST(Kernel, RefusesTooLittleScratch) {
  Tensor output;
  const Kernel kernel = configure(MatMul{}, {counting({40, 40}), counting({40, 40})}, output);
  ASSERT_GT(kernel.scratch_bytes(), 0U);
  EXPECT_THAT([&] { kernel.run(kernel.window(), {}); }, Rejects("scratch has 0 bytes"));
}

TEST(Configure, RefusesAnOutputThatWouldBeOverwrittenOrOverwriteAnInput) {
  const Tensor x = counting({4, 4});
  const auto into = [](const Operator& op, const std::vector<Tensor>& inputs,
                       const Tensor& output) {
    return [=] {
      Tensor given = output;
      configure(op, inputs, given);
    };
  };
  EXPECT_THAT(into(Copy{}, {transpose(x)}, x), Rejects("overlaps input 0"));
  EXPECT_THAT(into(Copy{}, {slice(x, 0, 0, 3)}, slice(x, 0, 1, 4)), Rejects("overlaps"));
  EXPECT_THAT(into(MatMul{}, {copy(x), x}, x), Rejects("overlaps input 1"));
  EXPECT_THAT(into(MatMul{}, {x, x}, transpose(copy(x))), Rejects("must be contiguous"));
  EXPECT_THAT(into(Copy{}, {x}, expand(counting({4}), {4, 4})), Rejects("is broadcast"));
}

TEST(Window, PartsCoverItInOrderAndDifferByAtMostOne) {
  const Window whole{3, 20};
  for (int parts = 1; parts < 25; ++parts) {
    std::int64_t next = whole.begin;
    for (int part = 0; part < parts; ++part) {
      const Window piece = whole.split(part, parts);
      EXPECT_EQ(piece.begin, next);
      EXPECT_THAT(piece.size() - whole.size() / parts, ::testing::AnyOf(0, 1));
      next = piece.end;
    }
    EXPECT_EQ(next, whole.end);
  }
  EXPECT_THAT([&] { whole.split(2, 2); }, Rejects("no part 2 of 2"));
}

}  // namespace
}  // namespace tercet::testing
