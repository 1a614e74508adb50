// The tables that go with a spectrogram: windows and the mel bands. The host computes them.
#include <cmath>
#include <numbers>

#include "composites/families.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

DataType table_type(AttributeReader& node) {
  return data_type_from(node.integer("output_datatype").value_or(1));
}

std::int64_t read_size(const Tensor& size, std::string_view name, std::int64_t least) {
  const std::int64_t value = read_extent(size, name).pinned();
  if (value < least || value > INT32_MAX)
    reject("{} is {}; it must be {} to {}", name, value, least, INT32_MAX);
  return value;
}

// a0 - a1 * cos(t) + a2 * cos(2t), as t goes once round.
Definition cosine_window(std::string_view name, double a0, double a1, double a2) {
  return {name, 17, {1, 1}, [=](AttributeReader& node) {
            const bool is_periodic = node.flag("periodic", true);
            return one_output([=, type = table_type(node)](const Inputs& inputs) {
              const std::int64_t size = read_size(inputs[0], "size", 0);
              const Tensor angles = iota(size, DataType::Double) * (2 * std::numbers::pi) /
                                    (is_periodic ? size : size - 1);
              return as_type(a0 - a1 * cos(angles) + a2 * cos(2 * angles), type);
            });
          }};
}

double mels_in(const Tensor& hertz, std::string_view name) {
  if (hertz.size() != 1) reject("{} is {}; it must be one number", name, hertz.info());
  return 2595 * std::log10(1 + read_reals(reshape(hertz, {}), name)[0] / 700);
}

// Each band is a triangle over three neighbouring edges, which are whole bins.
Decomposition define_mel_weights(AttributeReader& node) {
  return one_output([type = table_type(node)](const Inputs& inputs) {
    const std::int64_t bands = read_size(inputs[0], "num_mel_bins", 1);
    const std::int64_t length = read_size(inputs[1], "dft_length", 1);
    const std::int64_t rate = read_size(inputs[2], "sample_rate", 1);
    const double low = mels_in(inputs[3], "lower_edge_hertz");
    const double step =
        (mels_in(inputs[4], "upper_edge_hertz") - low) / static_cast<double>(bands + 2);
    const Tensor hertz =
        700 * (pow(10, (iota(bands + 2, DataType::Double) * step + low) / 2595) - 1);
    const Tensor edges = floor(hertz * (length + 1) / rate);
    const std::int64_t bins = length / 2 + 1;
    const std::span<const double> ends = edges.data<double>();
    if (!(step >= 0 && ends.front() >= 0 && ends.back() <= static_cast<double>(bins)))
      reject("the edges must rise, and lie between 0 and half the sample rate, {}", rate);
    const Tensor left = slice(edges, 0, 0, bands);
    const Tensor centre = slice(edges, 0, 1, bands + 1);
    const Tensor right = slice(edges, 0, 2, bands + 2);
    const Tensor bin = unsqueeze(iota(bins, DataType::Double), {1});
    const Tensor slope =
        where(less(bin, centre), (bin - left) / (centre - left), (right - bin) / (right - centre));
    return as_type(where(equal(bin, centre), 1, maximum(slope, 0)), type);
  });
}

}  // namespace

Definitions spectrum_operators() {
  return {
      cosine_window("HannWindow", 0.5, 0.5, 0),
      cosine_window("HammingWindow", 25.0 / 46, 21.0 / 46, 0),
      cosine_window("BlackmanWindow", 0.42, 0.5, 0.08),
      {"MelWeightMatrix", 17, {5, 5}, define_mel_weights},
  };
}

}  // namespace tercet::composites
