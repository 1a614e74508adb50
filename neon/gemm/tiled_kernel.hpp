// The kernel whose work items are independent tiles of the output.
#pragma once

#include <utility>

#include "core/backend.hpp"
#include "neon/gemm/storer.hpp"

namespace tercet::neon::gemm {

/// The fewest multiply-adds that are worth handing to another thread.
inline constexpr std::int64_t kThreadWork = std::int64_t{1} << 18;

/// `Tiles` has traits(); storer(); take_tile(window), which removes one or more items from the
/// start of the window; and compute(bindings, tile, writer, scratch).
template <class Tiles>
class TiledKernel final : public DeviceKernel {
 public:
  explicit TiledKernel(Tiles tiles) : DeviceKernel(tiles.traits()), tiles_(std::move(tiles)) {}

  void run(const Bindings& bindings, Window window, std::span<std::byte> scratch) const override {
    Storer::Writer writer(tiles_.storer(), bindings, scratch.data());
    while (window.size() > 0) {
      tiles_.compute(bindings, tiles_.take_tile(window), writer, scratch.data());
    }
  }

 private:
  Tiles tiles_;
};

template <class Tiles>
Routine tiled_routine(Tiles tiles) {
  Routine routine;
  routine.kernels.push_back(std::make_unique<TiledKernel<Tiles>>(std::move(tiles)));
  return routine;
}

}  // namespace tercet::neon::gemm
