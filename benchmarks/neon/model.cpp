// Runs a model in Tercet, on one thread. peer.py does the same in other runtimes.
//
//   tercet_neon_model MODEL float32|float16|int8 FOLDER TIMED_RUNS
//
// It reads FOLDER/input_N.npy, runs once to warm up and once between the marks that
// block_plugin.cpp records, and writes output_N.npy. Then it prints the seconds of each timed run.
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <iostream>

#include "tercet/tercet.hpp"

int main(int argc, char** argv) try {
  using namespace tercet;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const Precision precision = words.at(1) == "float16" ? Precision::Float16 : Precision::AsWritten;
  const Session session(load_onnx(words.at(0)),
                        {.device = "cpu", .threads = 1, .precision = precision});
  const auto file = [&](const std::string& stem, std::size_t number) {
    return std::filesystem::path(words.at(2)) / (stem + std::to_string(number) + ".npy");
  };
  std::vector<Tensor> inputs;
  while (exists(file("input_", inputs.size())))
    inputs.push_back(load_tensor(file("input_", inputs.size())));

  session.run(inputs);
  getppid();
  const std::vector<Tensor> outputs = session.run(inputs);
  getppid();
  for (std::size_t i = 0; i < outputs.size(); ++i) save_tensor(outputs[i], file("output_", i));
  for (const std::string& warning : session.warnings()) std::cerr << warning << '\n';

  for (int run = std::stoi(words.at(3)); run > 0; --run) {
    const auto start = std::chrono::steady_clock::now();
    session.run(inputs);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tercet_neon_model: " << error.what() << '\n';
  return 2;
}
