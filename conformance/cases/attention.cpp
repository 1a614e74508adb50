// Attention: each path of its kernels, and each way of hiding keys.
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

struct Heads {
  std::int64_t batches = 2;
  std::int64_t heads = 4;
  std::int64_t key_heads = 2;
  std::int64_t queries = 7;
  std::int64_t keys = 19;
  std::int64_t depth = 16;
  std::int64_t width = 16;
  DataType key_type = DataType::Float;
  Spacing spacing = Spacing::Dense;

  std::vector<Input> inputs(const std::vector<Input>& more = {}) const {
    std::vector<Input> all{
        {{DataType::Float, {batches, heads, queries, depth}}, between(-2, 2), spacing},
        {{key_type, {batches, key_heads, keys, depth}}, between(-2, 2), spacing},
        {{key_type, {batches, key_heads, keys, width}}, between(-1, 3), spacing}};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  // Each query sees its own key, and `window` - 1 before it.
  Input causal_spans(std::int64_t window) const {
    std::vector<Bits> ends;
    for (std::int64_t end = keys - queries + 1; end <= keys; ++end)
      ends.insert(ends.end(),
                  {static_cast<std::uint32_t>(end - window), static_cast<std::uint32_t>(end)});
    return {{DataType::Int32, {queries, 2}}, cycle(ends), spacing};
  }
};

Bits float_bits_of(double value) { return from_real(DataType::Float, value); }

}  // namespace

void add_attention_cases(CaseList& list) {
  constexpr Attention kUsual{0.25F};
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Bits not_a_number = float_bits_of(std::numeric_limits<double>::quiet_NaN());
  const Heads small;
  const Heads one_query{.batches = 1, .heads = 6, .queries = 1, .keys = 531, .depth = 32};
  const Heads many{.batches = 1, .heads = 2, .key_heads = 1, .queries = 67, .keys = 141};

  list.add(kUsual, "grouped_heads", small.inputs());
  list.add(kUsual, "one_query_in_chunks", one_query.inputs());
  list.add(kUsual, "one_key", Heads{.queries = 1, .keys = 1}.inputs());
  list.add(kUsual, "no_keys", Heads{.keys = 0}.inputs());
  list.add(kUsual, "wide_values", Heads{.batches = 1, .queries = 5, .width = 84}.inputs());
  list.add(Attention{6}, "peaked", many.inputs());
  list.add(Attention{2, 3}, "softcap", small.inputs());
  list.add(kUsual, "float16_cache", Heads{.key_type = DataType::Float16}.inputs());
  list.add(kUsual, "float16_cache_for_one_query",
           Heads{.queries = 1,
                 .depth = 5,
                 .width = 3,
                 .key_type = DataType::Float16,
                 .spacing = Spacing::Offset}
               .inputs());

  list.add(kUsual, "causal", many.inputs({many.causal_spans(1000)}));
  list.add(kUsual, "window", many.inputs({many.causal_spans(9)}));
  list.add(kUsual, "window_for_one_query", one_query.inputs({one_query.causal_spans(40)}));
  std::vector<Input> unwritten =
      Heads{.batches = 1, .key_heads = 1}.inputs({{{DataType::Int32, {2}}, cycle({0, 18})}});
  for (const int input : {1, 2})
    unwritten[input].fill = planted(unwritten[input].fill, not_a_number, {18 * std::int64_t{16}});
  list.add(kUsual, "nothing_is_read_beyond_the_spans", unwritten);

  const std::vector<Bits> biases = bits_of(DataType::Float, {0, 0, -3.5, 2, -kInfinity});
  list.add(kUsual, "biases", small.inputs({{{DataType::Float, {4, 7, 19}}, one_of(biases)}}));
  const Fill lowest_after_100 =
      cycle({0, float_bits_of(std::numeric_limits<float>::lowest())}, 100);
  list.add(kUsual, "padding_by_the_lowest_float",
           many.inputs({{{DataType::Float, {141}}, lowest_after_100}}));
  list.add(kUsual, "first_block_masked",
           many.inputs({{{DataType::Bool, {141}}, cycle({0, 1}, 130)}}));
  list.add(kUsual, "mask_for_one_query",
           one_query.inputs({{{DataType::Bool, {531}}, conditions()}}));

  for (const auto& [label, rows] : {std::pair{"nan", UndefinedRows::Nan},
                                    {"zero_if_masked", UndefinedRows::ZeroIfMasked},
                                    {"zero", UndefinedRows::Zero}}) {
    for (const Heads& heads : {small, one_query}) {
      std::vector<Input> inputs =
          heads.inputs({{{DataType::Bool, {heads.heads, 1, 1}}, cycle({1, 0})}});
      inputs[0].fill = planted(inputs[0].fill, not_a_number, {3});
      list.add(Attention{0.25F, 0, rows},
               fmt::format("undefined_rows_{}_of_{}_keys", label, heads.keys), inputs);
    }
  }
  for (const Spacing spacing : kViewSpacings) {
    for (const std::int64_t queries : {2, 9}) {
      const Heads odd{.queries = queries, .keys = 13, .depth = 7, .width = 5, .spacing = spacing};
      list.add(kUsual, fmt::format("{}_{}_queries", label_of(spacing), queries),
               odd.inputs({{{DataType::Float, {2, 1, queries, 13}}, between(-2, 2), spacing},
                           odd.causal_spans(6)}));
    }
  }
}

}  // namespace tercet::conformance
