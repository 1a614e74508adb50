// What the back end asks of a driver, at sizes too large to run. The driver here only records.
#include <gmock/gmock.h>

#include <numeric>

#include "harness.hpp"
#include "recording_driver.hpp"
#include "shaders/families.hpp"
#include "shaders/gpu_backend.hpp"
#include "support/errors.hpp"

namespace tercet::testing {
namespace {

using enum DataType;
using Op = ElementOp;
using ::testing::HasSubstr;

class GpuPlanning : public ::testing::Test {
 protected:
  void record(const KernelSpec& spec) {
    const auto buffer_for = [&](const View& view) {
      return backend->allocate(footprint(view).end * size_of(view.type));
    };
    Bindings bindings{{}, buffer_for(spec.output), nullptr};
    for (const View& input : spec.inputs) bindings.inputs.push_back(buffer_for(input));
    run(*backend, spec, bindings);
  }

  Recording recording;
  const std::vector<int>& jobs = recording.jobs;
  BackendPtr backend = make_gpu_backend(std::make_unique<RecordingDriver>(recording));
};

TEST_F(GpuPlanning, LargeTensorsPassThroughTheBindingRangeInFewPieces) {
  const View rows = dense(Float, {12000, 13000});  // 595 MiB.
  const View columns = permuted(dense(Float, {13000, 12000}), {1, 0});
  const View two_planes = strided(Float, {78'000'000, 2}, {1, 78'000'000});
  const View quads = dense(Complex128, {300'000'000});  // 4.5 GiB.
  const View above_32_bits = dense(Uint8, {5'000'000'000});
  for (const KernelSpec& spec :
       {cast_spec(rows, rows), cast_spec(columns, rows), cast_spec(quads, quads),
        reduce_spec({Reduction::Sum}, rows, Float),
        reduce_spec({Reduction::ArgMax}, columns, Int64),
        reduce_spec({Reduction::Max}, two_planes, Float),
        reduce_spec({Reduction::ArgMin}, above_32_bits, Int64)}) {
    const std::int64_t before = backend->counters().dispatches;
    record(spec);
    EXPECT_THAT(backend->counters().dispatches - before,
                ::testing::AllOf(::testing::Ge(5), ::testing::Le(600)));
  }
}

TEST_F(GpuPlanning, SlowWorkIsCutIntoJobsWithinTheWatchdog) {
  const View view = dense(Int64, {4'000'000});
  const KernelSpec spec = binary_spec(Op::Divide, view, view, view);
  const shaders::PassPlan plan =
      shaders::prepare(std::get<MapPrimitive>(spec.primitive), spec, kRecorderLimits);
  record(spec);

  ASSERT_GT(jobs.size(), 4U);
  ASSERT_EQ(std::accumulate(jobs.begin(), jobs.end(), 0), std::ssize(plan.passes[0].pieces));
  auto piece = plan.passes[0].pieces.begin();
  for (const int dispatches : jobs) {
    double seconds = 0;
    for (int i = 0; i < dispatches; ++i) seconds += piece++->seconds;
    EXPECT_LE(seconds, shaders::kMaxJobSeconds);
  }
}

TEST_F(GpuPlanning, SmallKernelsShareAJobUntilTheyAddUp) {
  const View view = dense(Float, {100'000});
  for (int i = 0; i < 20; ++i) record(cast_spec(view, view));
  EXPECT_THAT(jobs, ::testing::ElementsAre(20));
  for (int i = 0; i < 500; ++i) record(cast_spec(view, view));
  EXPECT_THAT(jobs.size(), ::testing::AllOf(::testing::Ge(2U), ::testing::Le(6U)));
}

TEST_F(GpuPlanning, ShapesStridesSignsAndConstantsShareAProgram) {
  Random random(1);
  for (std::int64_t extent = 2; extent < 30; ++extent) {
    const DataType type = extent % 2 == 0 ? Int16 : Uint16;
    const Dims shape = Dims::filled(1 + static_cast<int>(extent % 5), extent);
    Expression e;
    const int x = e.input(0, type);
    e.finish(e.binary(Op::Add, x, e.constant(type, extent)));
    const View input = random_view(type, shape, random, true);
    record({MapPrimitive{e}, {input}, random_view(type, shape, random, false)});
  }
  EXPECT_EQ(backend->counters().compiles, 1);
}

TEST_F(GpuPlanning, MovesOfOneWidthShareAProgram) {
  for (const DataType type : {Int64, Uint64, Double, Complex64}) {
    const View view = dense(type, {100});
    record(cast_spec(view, view));
    record(select_spec(dense(Bool, {100}), view, view, view));
  }
  EXPECT_EQ(backend->counters().compiles, 2);
}

TEST_F(GpuPlanning, ExtremesOfOneWidthNeedOneProgramForRowsAndOneForColumns) {
  for (const DataType type : {Int32, Uint32}) {
    for (const Reduction reduction : {Reduction::Min, Reduction::Max}) {
      record(reduce_spec({reduction}, dense(type, {1'000'000}), type));
      record(reduce_spec({reduction}, strided(type, {100, 1000}, {1, 100}), type));
    }
  }
  EXPECT_EQ(backend->counters().compiles, 2);
}

TEST_F(GpuPlanning, OneRowOfTenMillionTakesTwoDispatches) {
  record(reduce_spec({Reduction::ArgMax}, dense(Float, {10'000'000}), Int64));
  EXPECT_EQ(backend->counters().dispatches, 2);
}

TEST_F(GpuPlanning, SupportsNamesTheLimitAndCompilesNothing) {
  const View view = dense(Float, {8});
  Expression e;
  int sum = e.input(0, Float);
  for (int number = 1; number < 8; ++number) sum = e.binary(Op::Add, sum, e.input(number, Float));
  const Status too_many = backend->supports({MapPrimitive{e}, std::vector(8, view), view});
  EXPECT_EQ(too_many.code(), ErrorCode::Unsupported);
  EXPECT_THAT(too_many.message(), HasSubstr("needs 9 buffers, but the device binds 8"));

  const View huge = dense(Float, {5'000'000'000});
  const Status too_large = backend->supports(cast_spec(huge, huge));
  EXPECT_EQ(too_large.code(), ErrorCode::Unsupported);
  EXPECT_THAT(too_large.message(), HasSubstr("a buffer of 20000000000 bytes"));

  EXPECT_TRUE(backend->supports(cast_spec(view, view)).ok());
  EXPECT_EQ(backend->counters().compiles, 0);
}

TEST_F(GpuPlanning, BuffersArePaddedAndTransfersCounted) {
  EXPECT_EQ(backend->allocate(0)->size(), 16U);
  const BufferPtr buffer = backend->allocate(17);
  EXPECT_EQ(buffer->size(), 32U);
  EXPECT_THAT([&] { backend->allocate(~std::size_t{0}); },
              Fails(ErrorCode::OutOfMemory, "its largest buffer"));

  std::vector<std::byte> bytes(17);
  backend->upload(bytes, buffer, 0);
  backend->download(buffer, 3, std::span(bytes).first(5));
  EXPECT_EQ(backend->counters().bytes_uploaded, 17);
  EXPECT_EQ(backend->counters().bytes_downloaded, 5);
}

TEST(GpuPass, CutsOnGranulesInOrderAndCoversTheWork) {
  const std::vector<shaders::WorkAxis> axes{{.extent = 100, .granule = 8, .max_count = 32}};
  const auto describe = [](const shaders::Box& box) {
    shaders::ShaderLaunch launch;
    launch.parameters.add("begin", box[0].begin);
    launch.parameters.add("count", box[0].count);
    launch.invocations = 1;
    return launch;
  };
  std::uint32_t next = 0;
  for (const shaders::Piece& piece :
       shaders::make_pass({}, axes, describe, kRecorderLimits).pieces) {
    EXPECT_EQ(piece.parameters[0], next);
    EXPECT_EQ(next % 8, 0U);
    EXPECT_LE(piece.parameters[1], 32U);
    next += piece.parameters[1];
  }
  EXPECT_EQ(next, 100U);
}

TEST(GpuPass, RefusesWhatCannotBeCutToFit) {
  const auto describe = [](const shaders::Box&) {
    shaders::ShaderLaunch launch;
    launch.operands = {{0, dense(Float, {100'000'000})}};
    return launch;
  };
  const std::vector<shaders::WorkAxis> axes{{.extent = 1000}};
  EXPECT_THAT(
      [&] {
        shaders::make_pass({"wide", "", {"x"}}, axes, describe, kRecorderLimits);
      },
      Fails(ErrorCode::Unsupported, "wide: its smallest part is wider"));
}

}  // namespace
}  // namespace tercet::testing
