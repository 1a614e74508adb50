#include "vulkan/job.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace tercet::vulkan {
namespace {

constexpr std::uint64_t kForever = std::numeric_limits<std::uint64_t>::max();
// Each wait starts again at the first job, which so holds one for each stretch of a few sessions.
constexpr std::size_t kMostRecordings = 32;

constexpr std::size_t in_whole_blocks(std::size_t bytes) {
  return (bytes + kBlockAlignment - 1) / kBlockAlignment * kBlockAlignment;
}

constexpr std::size_t kParameterStride = in_whole_blocks(kGpuParameterBytes);

}  // namespace

Job::Job(ContextPtr context)
    : context_(std::move(context)),
      vk_(context_->api()),
      parameters_(context_, kDispatchesPerJob * kParameterStride, MemoryUse::Parameters),
      counters_(context_),
      fence_(context_->create("create a fence", vk_.vkCreateFence, vk_.vkDestroyFence,
                              structure<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO))) {}

void Job::begin() {
  is_submitted_ = false;
  check(vk_.vkResetFences(context_->device(), 1, &fence_.get()), "reset a fence");
  staging_used_ = 0;
  script_.clear();
  first_unordered_ = 0;
}

bool Job::add(Command command, std::span<const BufferRange> ranges) {
  const auto is_hazard = [&](const BufferRange& earlier) {
    return std::ranges::any_of(ranges,
                               [&](const BufferRange& own) { return own.conflicts_with(earlier); });
  };
  command.range_count = ranges.size();
  command.follows_barrier =
      command.is_stamped ||
      std::ranges::any_of(std::span(script_.ranges).subspan(first_unordered_), is_hazard);
  if (command.follows_barrier) first_unordered_ = script_.ranges.size();
  script_.ranges.insert(script_.ranges.end(), ranges.begin(), ranges.end());
  script_.commands.push_back(command);
  return command.follows_barrier;
}

bool Job::dispatch(std::size_t position, const GpuDispatch& dispatch,
                   std::span<const BufferRange> tensors, bool is_stamped) {
  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.program);
  const ParameterBlock words = parameter_block(dispatch);
  parameters_.write(std::as_bytes(std::span(words)), position * kParameterStride);
  script_.pushed.insert(script_.pushed.end(), words.begin(), words.begin() + pipeline.pushed_words);

  ranges_.assign(1, {parameters_.buffer(), position * kParameterStride, sizeof words, 0, false});
  ranges_.insert(ranges_.end(), tensors.begin(), tensors.end());
  if (pipeline.counts_groups) {
    const VkDescriptorBufferInfo counter = counters_.next();
    ranges_.push_back({counter.buffer, counter.offset, counter.range});
  }
  if (is_stamped && !stopwatch_) stopwatch_ = std::make_unique<Stopwatch>(context_);
  return add({.pipeline = &pipeline,
              .pipeline_number = pipeline.serial_number,
              .group_count = dispatch.group_count,
              .is_stamped = is_stamped},
             ranges_);
}

bool Job::copy(BufferRange from, const BufferRange& to) {
  from.is_written = false;
  return add({}, std::array{from, to});
}

bool Job::submit() {
  auto chosen =
      std::ranges::find_if(recordings_, [&](const Recording& each) { return each.holds(script_); });
  const bool is_replay = chosen != recordings_.end();
  if (!is_replay) {
    if (recordings_.size() < kMostRecordings) recordings_.emplace_back(context_);
    chosen = std::prev(recordings_.end());
    chosen->record(script_, stopwatch_.get());
  }
  recordings_.splice(recordings_.begin(), recordings_, chosen);

  VkCommandBuffer commands = chosen->commands();
  auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &commands;
  check(vk_.vkQueueSubmit(context_->queue(), 1, &info, fence_.get()), "submit kernels");
  is_submitted_ = true;
  return is_replay;
}

bool Job::has_finished() const {
  // An error counts as finished, and wait() reports it.
  return vk_.vkGetFenceStatus(context_->device(), fence_.get()) != VK_NOT_READY;
}

void Job::wait() const {
  check(vk_.vkWaitForFences(context_->device(), 1, &fence_.get(), VK_TRUE, kForever),
        "run kernels");
}

void Job::drain() const noexcept {
  if (is_submitted_) vk_.vkWaitForFences(context_->device(), 1, &fence_.get(), VK_TRUE, kForever);
}

std::optional<Timestamps> Job::timestamps(std::size_t position) const {
  return stopwatch_ ? stopwatch_->read(position) : std::nullopt;
}

const Block& Job::staging() {
  if (!staging_) staging_.emplace(context_, kStagingBytes, MemoryUse::Staging);
  return *staging_;
}

std::size_t Job::take_staging(std::size_t bytes) {
  const std::size_t offset = staging_used_;
  staging_used_ += in_whole_blocks(bytes);
  return offset;
}

}  // namespace tercet::vulkan
