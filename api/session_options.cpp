// A session's options as text, which is how ONNX Runtime's users give them.
#include <charconv>
#include <sstream>

#include "core/base/fail.hpp"
#include "tercet/session.hpp"

namespace tercet {
namespace {

// Python writes True and False.
bool parse_flag(std::string_view text) {
  if (text == "1" || text == "true" || text == "True") return true;
  if (text == "0" || text == "false" || text == "False") return false;
  reject("it must be 0, 1, true or false");
}

template <class Integer>
Integer parse_count(std::string_view text) {
  Integer count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || text.starts_with('-'))
    reject("it must be a whole number from 0 up");
  return count;
}

std::vector<std::string> parse_names(const std::string& text) {
  std::vector<std::string> names;
  std::istringstream list(text);
  for (std::string name; std::getline(list >> std::ws, name, ',');)
    names.push_back(name.substr(0, name.find_last_not_of(' ') + 1));
  return names;
}

void set_option(SessionOptions& options, std::string_view name, const std::string& text) {
  if (name == "device") {
    options.device = text;
  } else if (name == "precision") {
    if (text != "fp32" && text != "fp16") reject("it must be fp32 or fp16");
    options.precision = text == "fp16" ? Precision::Float16 : Precision::AsWritten;
  } else if (name == "threads") {
    options.threads = parse_count<int>(text);
  } else if (name == "strict") {
    options.strict = parse_flag(text);
  } else if (name == "verify") {
    options.verify = parse_flag(text);
  } else if (name == "avoid") {
    options.avoid = parse_names(text);
  } else if (name == "tuning_file") {
    options.tuning_file = text;
  } else if (name == "limits") {
    options.limits = text;
  } else if (name == "winograd") {
    options.winograd = parse_flag(text);
  } else if (name == "seed") {
    options.seed = parse_count<std::uint64_t>(text);
  } else {
    reject(
        "the options are device, precision, threads, strict, verify, avoid, tuning_file, limits, "
        "winograd and seed");
  }
}

}  // namespace

SessionOptions parse_session_options(const std::map<std::string, std::string>& text,
                                     SessionOptions defaults) {
  for (const auto& option : text) {
    in_context(
        [&] { return fmt::format("option {} is {}", quote(option.first), quote(option.second)); },
        [&] { set_option(defaults, option.first, option.second); });
  }
  return defaults;
}

}  // namespace tercet
