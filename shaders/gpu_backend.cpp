#include "shaders/gpu_backend.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>

#include "core/base/fail.hpp"
#include "core/base/forks.hpp"
#include "shaders/driver/handle.hpp"
#include "shaders/families.hpp"
#include "shaders/indexing/index_checks.hpp"
#include "shaders/kernel_timer.hpp"
#include "shaders/moved_types.hpp"
#include "shaders/product/speed.hpp"
#include "shaders/tuning/tuner.hpp"

namespace tercet {
namespace {

using shaders::KernelShape;
using shaders::PassPlan;
using shaders::Piece;
using shaders::Shader;

const BufferPtr& buffer_in(const Bindings& bindings, const BufferPtr& table, shaders::Slot slot) {
  if (slot == shaders::kTableSlot) return table;
  if (slot == shaders::kOutputSlot) return bindings.output;
  return slot == shaders::kWorkspaceSlot ? bindings.workspace : bindings.inputs[slot];
}

// Leaves out the name, so that operators that come to the same text share a program.
std::string cache_key(const Shader& shader) {
  std::string key =
      fmt::format("{} {} {}", shader.group_size, shader.shared_words, shader.uses.subgroups);
  for (const std::string& buffer : shader.buffers)
    key.append(shader.read_only.contains(buffer) ? " <" : " ").append(buffer);
  return key.append("\n").append(shader.text);
}

// Makes each pass that may narrow a float report to Bindings::overflows.
void watch_for_overflow(PassPlan& plan, const GpuLimits& limits) {
  for (shaders::Pass& pass : plan.passes) {
    Shader& shader = pass.shader;
    if (pass.ignores_overflow || !converts_float16(shader)) continue;
    if (shader.buffers.size() == limits.max_bindings)
      fail(ErrorCode::Unsupported, "{}: has no binding left to report an overflow", shader.name);
    shader.buffers.emplace_back("overflows");
    shader.text.insert(0, "#define WATCHES_OVERFLOW\n");
    for (Piece& piece : pass.pieces)
      piece.bindings.push_back({shaders::kOverflowSlot, 0, kGpuBufferPadding});
  }
}

// Lets go of the buffers in a list that is used again.
struct ClearOnExit {
  ~ClearOnExit() { bindings.clear(); }

  std::vector<GpuBinding>& bindings;
};

class GpuBackend final : public Backend, public BadIndexKeeper {
 public:
  GpuBackend(std::unique_ptr<GpuDriver> driver, const DeviceOptions& options)
      : driver_(std::move(driver)), info_(driver_->info()), limits_(driver_->limits()) {
    if (!options.tuning_file.empty()) tuner_.emplace(options.tuning_file, options.tune, info_);
  }

  const DeviceInfo& info() const override { return info_; }

  bool has_half_arithmetic() const override { return limits_.capabilities.float16_arithmetic; }

  DeviceCounters counters() const override {
    std::unique_lock lock = enter();
    DeviceCounters counters = counters_;
    const GpuActivity activity = driver_->activity();
    counters.submissions = activity.submissions;
    counters.barriers = activity.barriers;
    counters.replays = activity.replays;
    lock.unlock();  // The tuner takes the two locks in the other order.
    if (tuner_) tuner_->count(counters);
    return counters;
  }

  BufferPtr allocate(std::size_t bytes) override {
    if (bytes > largest_buffer()) {
      fail(ErrorCode::OutOfMemory, "{}: cannot allocate {} bytes; its largest buffer has {}",
           info_.name, bytes, largest_buffer());
    }
    const std::size_t blocks = (bytes + kGpuBufferPadding - 1) / kGpuBufferPadding;
    const auto lock = enter();
    ++counters_.allocations;
    return driver_->allocate(std::max<std::size_t>(blocks, 1) * kGpuBufferPadding);
  }

  BufferPtr adopt(const CallersBuffer& buffer) {
    const auto lock = enter();
    BufferPtr adopted = driver_->adopt(buffer);
    if (adopted) index_checks_.note_as_callers(adopted);
    return adopted;
  }

  void upload(std::span<const std::byte> from, const BufferPtr& to, std::size_t offset) override {
    if (from.empty()) return;
    const auto lock = enter();
    const trace::Span span(trace::Category::Transfer, "upload", info_.name, from.size());
    driver_->write(from, to, offset);
    counters_.bytes_uploaded += std::ssize(from);
  }

  void download(const BufferPtr& from, std::size_t offset, std::span<std::byte> to) override {
    if (to.empty()) return;
    const auto lock = enter();
    const trace::Span span(trace::Category::Transfer, "download", info_.name, to.size());
    submit_job();
    index_checks_.expect_sound(*from);
    driver_->read(from, offset, to);
    counters_.bytes_downloaded += std::ssize(to);
  }

  void forget_bad_indices(const Buffer& buffer, bool only_if_raised) override {
    const auto lock = enter();
    index_checks_.forget(buffer, only_if_raised);
  }

  void raise_bad_index(const Buffer& buffer) override {
    const auto lock = enter();
    index_checks_.expect_sound(buffer);
  }

  void raise_bad_index_for_caller() override {
    const auto lock = enter();
    index_checks_.expect_callers_sound();
  }

  Status supports(const KernelSpec& spec) const override {
    try {
      plan(spec);
      return {};
    } catch (const Error& error) {
      return {error.code(), error.what()};
    }
  }

  Routine prepare(const KernelSpec& spec) override {
    expect_own_process();  // The tuner has a lock too.
    PassPlan usual = plan(spec);
    if (is_product(spec.primitive) && learns_speed_for(usual)) usual = plan(spec);
    if (!tuner_ || !shaders::is_tunable(spec.primitive))
      return build_or_fall_back(spec, std::move(usual));
    const shaders::Workshop workshop{
        *this, [&](const KernelShape& shape) { return plan(spec, shape); },
        [this](PassPlan planned) { return build(std::move(planned)); }};
    const KernelShape shape = tuner_->shape_for(spec, usual, workshop);
    // The winner may be that of a kernel with other strides or fewer terms, and not suit this one.
    std::optional<Routine> tuned =
        shape == KernelShape() ? std::nullopt : workshop.try_to_build(shape);
    return tuned ? std::move(*tuned) : build_or_fall_back(spec, std::move(usual));
  }

  void flush() override {
    const auto lock = enter();
    job_seconds_ = 0;
    driver_->submit();  // Even with no dispatch, since the job may hold an upload.
  }

  void finish() override {
    const auto lock = enter();
    job_seconds_ = 0;
    driver_->finish();
  }

 private:
  class GpuKernel final : public DeviceKernel {
   public:
    GpuKernel(GpuBackend& backend, shaders::Pass pass, BufferPtr table)
        : DeviceKernel({.name = pass.shader.name}),
          backend_(backend),
          program_(backend.program_for(pass.shader)),
          pieces_(std::move(pass.pieces)),
          table_(std::move(table)) {}

    void run(const Bindings& bindings, Window /*window*/,
             std::span<std::byte> /*scratch*/) const override {
      backend_.dispatch(program_, pieces_, bindings, table_);
    }

   private:
    GpuBackend& backend_;
    std::shared_ptr<GpuProgram> program_;
    std::vector<Piece> pieces_;
    BufferPtr table_;
  };

  void expect_own_process() const {
    if (process_.is_inherited()) fail_after_fork(info_.name);
  }

  std::unique_lock<std::mutex> enter() const {
    expect_own_process();
    return std::unique_lock(mutex_);
  }

  // Products are cut as for a small Mali until they add up to enough to repay a measurement. A
  // software driver is no faster than that.
  bool learns_speed_for(const PassPlan& planned) {
    constexpr double kWorthMeasuring = 2 * shaders::kMaxJobSeconds;
    if (info_.is_software || limits_.shares_its_queue) return false;
    cautious_seconds_ += estimate_seconds(planned);
    if (cautious_seconds_ < kWorthMeasuring || has_measured_.exchange(true)) return false;
    try {
      product_speed_ = shaders::measure_product_speed(
          *this, limits_, [this](PassPlan probe) { return build(std::move(probe)); });
      return true;
    } catch (const Error&) {
      return false;  // Such as no memory for it. The cautious cuts still work.
    }
  }

  // A driver that rejects a fast path gets the baseline. On a software driver that would only
  // hide a fault from the tests.
  Routine build_or_fall_back(const KernelSpec& spec, PassPlan planned) {
    const bool has_fast_path = std::ranges::any_of(planned.passes, [&](const shaders::Pass& pass) {
      const GpuCapabilities uses = common_to(pass.shader.uses, limits_.capabilities);
      return uses.float16_arithmetic || uses.dot_products || uses.subgroups;
    });
    try {
      return build(std::move(planned));
    } catch (const Error& error) {
      if (!has_fast_path || info_.is_software || error.code() != ErrorCode::DeviceFailure) throw;
    }
    GpuLimits baseline = limits_;
    baseline.capabilities.float16_arithmetic = baseline.capabilities.dot_products = false;
    baseline.capabilities.subgroups = false;
    return build(plan_within(baseline, spec, {}));
  }

  Routine build(PassPlan planned) {
    Routine routine{{}, planned.workspace_bytes, std::move(planned.packings)};
    const std::span<const std::byte> table_bytes = std::as_bytes(std::span(planned.table));
    const BufferPtr table = table_bytes.empty() ? nullptr : allocate(table_bytes.size());
    upload(table_bytes, table, 0);
    for (shaders::Pass& pass : planned.passes) {
      routine.kernels.push_back(std::make_unique<GpuKernel>(*this, std::move(pass), table));
    }
    return routine;
  }

  std::uint64_t largest_buffer() const {
    return limits_.max_buffer_bytes / kGpuBufferPadding * kGpuBufferPadding;
  }

  void check_fits_a_buffer(std::string_view what, std::uint64_t bytes) const {
    if (bytes <= largest_buffer()) return;
    fail(ErrorCode::Unsupported, "{} needs a buffer of {} bytes, but the largest on {} has {}",
         what, bytes, info_.name, largest_buffer());
  }

  PassPlan plan(const KernelSpec& spec, const KernelShape& shape = {}) const {
    GpuLimits measured = limits_;
    measured.product_speed = product_speed_;
    return plan_within(measured, spec, shape);
  }

  PassPlan plan_within(const GpuLimits& limits, const KernelSpec& spec,
                       const KernelShape& shape) const {
    shaders::check_computed_types(spec);
    const auto reach = [](const View& view) { return footprint(view).end * size_of(view.type); };
    const auto check_inputs = [&](const std::vector<View>& inputs) {
      for (const View& input : inputs) check_fits_a_buffer("an input", reach(input));
    };
    check_inputs(spec.load ? spec.load->inputs : spec.inputs);
    if (spec.store) check_inputs(spec.store->inputs);
    check_fits_a_buffer("the output", reach(spec.output));
    const auto prepare_family = [&]<class Family>(const Family& family) {
      if constexpr (shaders::ProductFamily<Family>) {
        return shaders::prepare_product(spec, limits, shape);
      } else if constexpr (std::is_same_v<Family, MapPrimitive>) {
        return shaders::prepare(family, spec, limits, shape);
      } else {
        return shaders::prepare(family, spec, limits);
      }
    };
    PassPlan planned = std::visit(prepare_family, spec.primitive);
    if (shape != KernelShape() && planned.cuts_sums && !is_matmul(spec.primitive))
      fail(ErrorCode::Unsupported,
           "cutting a convolution's sums elsewhere would change their order");
    if (spec.fast_math.watches_overflow) watch_for_overflow(planned, limits_);
    check_fits_a_buffer("the workspace", planned.workspace_bytes);
    return planned;
  }

  std::shared_ptr<GpuProgram> program_for(const Shader& shader) {
    std::string key = cache_key(shader);
    const auto lock = enter();
    if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
    trace::Span span(trace::Category::Compile, shader.name, info_.name);
    std::shared_ptr<GpuProgram> program =
        driver_->compile(shaders::assemble(shader, info_, limits_));
    if (program->is_from_cache) span.set_category(trace::Category::Cache);
    ++(program->is_from_cache ? counters_.cache_hits : counters_.compiles);
    programs_.emplace(std::move(key), program);
    return program;
  }

  void dispatch(const std::shared_ptr<GpuProgram>& program, std::span<const Piece> pieces,
                const Bindings& buffers, const BufferPtr& table) {
    const auto lock = enter();
    const std::shared_ptr<GpuTimer> timer = trace::is_on() ? timer_for(pieces.size()) : nullptr;
    index_checks_.pass_on(buffers);
    for (const Piece& piece : pieces) {
      // A watchdog times the whole job, not each dispatch.
      if (job_seconds_ + piece.seconds > shaders::kMaxJobSeconds) submit_job();
      const ClearOnExit clear{bindings_};
      const std::uint32_t ticket = bind(piece, buffers, table);
      driver_->dispatch({program, bindings_, piece.parameters, piece.group_count, timer, ticket});
      job_seconds_ += piece.seconds;
      ++counters_.dispatches;
    }
    index_checks_.note_written(*whole_of(buffers.output));
  }

  // Fills in `bindings_`, and returns the ticket of the status among them, if there is one.
  std::uint32_t bind(const Piece& piece, const Bindings& buffers, const BufferPtr& table) {
    std::uint32_t ticket = 0;
    for (const auto& [slot, offset, bytes] : piece.bindings) {
      if (slot == shaders::kStatusSlot) {
        const shaders::StatusBuffer& status = index_checks_.status_for(whole_of(buffers.output));
        bindings_.push_back({status.buffer, offset, bytes});
        ticket = status.ticket;
      } else if (slot == shaders::kOverflowSlot) {
        if (!buffers.overflows && !unread_overflows_) unread_overflows_ = driver_->allocate(bytes);
        bindings_.push_back({buffers.overflows ? buffers.overflows : unread_overflows_,
                             buffers.overflow_offset, bytes});
      } else {
        const BufferPtr& buffer = buffer_in(buffers, table, slot);
        const BufferSlice* slice = buffer->as_slice();
        bindings_.push_back({whole_of(buffer), offset + (slice != nullptr ? slice->offset() : 0),
                             bytes, slot == shaders::kOutputSlot, shaders::is_only_read(slot)});
      }
    }
    return ticket;
  }

  // Null unless this run is being traced. The caller holds the mutex.
  std::shared_ptr<GpuTimer> timer_for(std::size_t dispatches) {
    std::optional<trace::Submission> submission = trace::current_submission();
    if (!submission) return nullptr;
    has_uncollected_times_ = true;
    return std::make_shared<shaders::KernelTimer>(std::move(*submission), track_, dispatches);
  }

  void collect_times() {
    const auto lock = enter();
    if (!std::exchange(has_uncollected_times_, false) || process_is_exiting()) return;
    job_seconds_ = 0;
    driver_->finish();
  }

  // The caller holds the mutex.
  void submit_job() {
    if (std::exchange(job_seconds_, 0) > 0) driver_->submit();
  }

  const ProcessStamp process_;
  const std::unique_ptr<GpuDriver> driver_;
  const DeviceInfo info_;
  const GpuLimits limits_;
  const trace::Track track_ = trace::Track::of_queue(info_.name + " queue");
  std::optional<shaders::Tuner> tuner_;
  std::atomic<double> cautious_seconds_ = 0;  // Of the products that were prepared.
  std::atomic<bool> has_measured_ = false;
  std::atomic<double> product_speed_ = limits_.product_speed;

  mutable std::mutex mutex_;  // Guards calls to the driver, and all below.
  std::unordered_map<std::string, std::shared_ptr<GpuProgram>> programs_;
  DeviceCounters counters_;
  double job_seconds_ = 0;            // Estimated for the dispatches since the last submission.
  std::vector<GpuBinding> bindings_;  // Empty between dispatches, but keeps its memory.
  shaders::IndexChecks index_checks_{*driver_, counters_};
  BufferPtr unread_overflows_;  // For runs that nobody watches, such as a tuner's.
  bool has_uncollected_times_ = false;
  trace::Collector collector_{[this] { collect_times(); }};
};

}  // namespace

BackendPtr make_gpu_backend(std::unique_ptr<GpuDriver> driver, const DeviceOptions& options) {
  // In a forked child, closing the driver would wait for threads that only the parent has.
  const auto close = [process = ProcessStamp()](const GpuBackend* backend) {
    if (!process.is_inherited()) delete backend;
  };
  return {new GpuBackend(std::move(driver), options), close};
}

BufferPtr adopt_buffer(Backend& backend, const CallersBuffer& buffer) {
  auto* const gpu = dynamic_cast<GpuBackend*>(&backend);
  return gpu == nullptr ? nullptr : gpu->adopt(buffer);
}

}  // namespace tercet
