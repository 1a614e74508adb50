// Finds the edges in a picture and labels their directions, on every device, and compares each
// GPU's result with the CPU's.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

#include "tercet/tercet.hpp"

namespace {

using namespace tercet;

constexpr std::int64_t kSide = 512;

// Rings around the centre, which have edges in every direction.
Tensor draw_picture() {
  std::vector<float> steps(kSide);
  for (int i = 0; i < kSide; ++i) steps[i] = static_cast<float>(i) - kSide * 0.45F;
  const Tensor x = Tensor::from(steps, {1, 1, 1, kSide});
  const Tensor y = Tensor::from(steps, {1, 1, kSide, 1});
  return round(127.5F + 127.5F * sin(sqrt(x * x + y * y) / 6));
}

// Gives each pixel's edge strength, and which of four directions it has, or -1 where it is flat.
std::vector<Tensor> find_edges(const Tensor& picture) {
  const Tensor sobel = Tensor::from<float>({-1, 0,  1,  -2, 0, 2,  -1, 0, 1,   // across
                                            -2, -1, 0,  -1, 0, 1,  0,  1, 2,   // diagonal
                                            -1, -2, -1, 0,  0, 0,  1,  2, 1,   // down
                                            0,  -1, -2, 1,  0, -1, 2,  1, 0},  // other diagonal
                                           {4, 1, 3, 3});
  const Tensor responses = abs(convolution(picture, sobel));
  const Tensor strength = tanh(sqrt(sum(responses * responses, {1})) / 255);
  return {strength, where(greater(strength, 0.25F), argmax(responses, 1), -1)};
}

struct Result {
  std::vector<float> strength;
  std::vector<std::int32_t> direction;
  double milliseconds;
};

// The time includes moving the picture to the device and the results back.
Result timed_run(const Session& session, const Tensor& picture) {
  const auto start = std::chrono::steady_clock::now();
  const std::vector<Tensor> outputs = session.run({picture});
  Result result{outputs[0].to_vector<float>(), outputs[1].to_vector<std::int32_t>(), 0};
  result.milliseconds =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  return result;
}

// Prints one line, and returns whether the results agree.
bool report_agreement(const Result& result, const Result& on_cpu) {
  int wrong_strengths = 0;
  int wrong_directions = 0;
  float largest_gap = 0;
  for (std::size_t i = 0; i < result.strength.size(); ++i) {
    const float gap = std::abs(result.strength[i] - on_cpu.strength[i]);
    largest_gap = std::max(largest_gap, gap);
    wrong_strengths += gap < 1e-5F ? 0 : 1;
    wrong_directions += result.direction[i] == on_cpu.direction[i] ? 0 : 1;
  }
  const bool agrees = wrong_strengths == 0 && wrong_directions == 0;
  std::printf("%s the CPU: strengths within %.1e, %d labels differ\n",
              agrees ? "agrees with" : "DIFFERS from", largest_gap, wrong_directions);
  return agrees;
}

bool run_everywhere() {
  const Tensor picture = draw_picture();
  const Graph graph = Graph::capture(find_edges, {picture.info()});
  std::printf("Finding the edges in a %d x %d picture\n", int{kSide}, int{kSide});
  std::printf("%-22s %12s %12s\n", "device", "first run", "later runs");

  bool all_agree = true;
  Result on_cpu;
  for (const DeviceInfo& device : devices()) {
    const Session session(graph, {.device = device.name, .strict = true});
    const Result result = timed_run(session, picture);
    double best = result.milliseconds;
    for (int run = 0; run < 5; ++run)
      best = std::min(best, timed_run(session, picture).milliseconds);

    const std::string label = device.name + (device.is_software ? " (software)" : "");
    std::printf("%-22s %9.2f ms %9.2f ms   ", label.c_str(), result.milliseconds, best);
    if (device.kind == DeviceKind::Cpu) {
      on_cpu = result;
      std::printf("%s\n", device.hardware.c_str());
    } else {
      all_agree &= report_agreement(result, on_cpu);
    }
  }
  return all_agree;
}

}  // namespace

int main() {
  try {
    return run_everywhere() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
}
