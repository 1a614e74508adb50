// Follows a bright spot through a camera's frames. Each frame is used where the camera left it, row
// padding and all, and is searched while the next one is being captured.
//
//   tercet_camera_loop [DEVICE]
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <vector>

#include "tercet/tercet.hpp"

namespace {

using namespace tercet;

constexpr int kWidth = 300;
constexpr int kHeight = 200;
constexpr int kRowBytes = 320;
constexpr int kFrames = 8;

int spot_in(int frame) { return (40 + 15 * frame) * kWidth + 30 + 25 * frame; }

// Stands in for the camera's driver.
void capture(int frame, std::vector<std::uint8_t>& pixels) {
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      const int distance =
          std::abs(x - spot_in(frame) % kWidth) + std::abs(y - spot_in(frame) / kWidth);
      pixels[y * kRowBytes + x] = distance < 10 ? 250 - 20 * distance : (x * 7 + y * 13) % 40;
    }
  }
}

Tensor find_spot(const Tensor& frame) {
  const Tensor image = reshape(cast(frame, DataType::Float) / 255, {1, 1, kHeight, kWidth});
  const Tensor box = expand(Tensor::from({1.0F / 9}, {}), {1, 1, 3, 3});
  return argmax(
      reshape(convolution(image, box, {}, {.pads_begin = {1, 1}, .pads_end = {1, 1}}), {-1}));
}

// One of the two buffers that the camera and the search take turns with.
struct Slot {
  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(kHeight * kRowBytes);
  std::int32_t spot = 0;
  Tensor input = Tensor::wrap(pixels.data(), {DataType::Uint8, {kHeight, kWidth}}, {kRowBytes, 1});
  Tensor output = Tensor::wrap(&spot, {DataType::Int32, {}});
  std::optional<Event> search;
};

bool follow_spot(const char* device) {
  std::array<Slot, 2> slots;
  const Session session(Graph::capture(find_spot, {slots[0].input.info()}), {.device = device});
  bool never_lost = true;
  for (int frame = 0; frame < kFrames + 2; ++frame) {
    Slot& slot = slots[frame % 2];
    if (slot.search) {
      slot.search->wait();
      std::printf("frame %d: the spot is at (%d, %d)\n", frame - 2, slot.spot % kWidth,
                  slot.spot / kWidth);
      never_lost &= slot.spot == spot_in(frame - 2);
    }
    if (frame >= kFrames) continue;
    capture(frame, slot.pixels);
    slot.search = session.run_async({slot.input}, {slot.output});
  }
  return never_lost;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return follow_spot(argc > 1 ? argv[1] : "auto") ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
}
