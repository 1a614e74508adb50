// Template: layer and RMS normalisation of ${bytes}-byte floats, after normalize/lines.shader. The
// mean is first found roughly, as the shift, and then again from the distances to that.
#include "rows/view.shader" name=bias bytes=${bytes}
#include "rows/view.shader" name=scale bytes=${bytes}

// A value near the row's terms, which keeps their first sum small.
float4 origin_of(Context c, Item item, Line of) {
  if (is_centred(c) == 0u) return splat(0.0f);
  if (merges(c) != 0u) return read_summary(c, item, 0u).shift;
  float4 first = floats_of(read_x(c, of, item.begin, item.rows));
  return is_across(c) != 0u ? first : first.xxxx;
}

// The sums, over this invocation's share, of the distances from `shift` and of their squares.
Summary summarize_share(Context c, Item item, Line of, float4 shift) {
  precise float4 sum = splat(0.0f);
  precise float4 squares = splat(0.0f);
  if (merges(c) != 0u) {
    FOR_EACH_SUMMARY(c, item, chunk) {
      Summary part = read_summary(c, item, chunk);
      precise float4 gap = part.shift - shift;
      sum += part.sum + part.count * gap;
      squares += part.squares;
      if (is_centred(c) != 0u) squares += gap * (2.0f * part.sum + part.count * gap);
    }
  } else {
    FOR_EACH_PACKET(c, item, term) {
      precise float4 distances = read_terms(c, item, of, term, shift) - shift;
      sum += distances;
      squares += distances * distances;
    }
    sum = per_row(c, sum, false);
    squares = per_row(c, squares, false);
  }
  Summary summary;
  summary.shift = shift;
  summary.sum = sum;
  summary.squares = squares;
  summary.count = splat(0.0f);
  return summary;
}

float inverse_root(float x) {
  uint magnitude = magnitude_bits(x);
  if (magnitude < kFloatSmallestNormal) return bits_float(kFloatInfinity);
  return magnitude >= kFloatInfinity ? keep_nan(x, 0.0f) : rsqrt(bits_float(magnitude));
}

void write_share(Context c, Item item, Line of, float4 shift, float4 sum, float4 squares) {
  float share = bits_float(inverse_length(c));
  precise float4 rest = is_centred(c) != 0u ? sum * share : splat(0.0f);
  precise float4 spread = (squares * share - rest * rest) + bits_float(epsilon(c));
  float4 factor = IN_EACH_LANE(inverse_root, spread);
  Line scale_line = line_in_scale(c, item);
  Line bias_line = line_in_bias(c, item);
  Line results_line = line_in_y(c, item);
  FOR_EACH_PACKET(c, item, term) {
    uint count = lanes_at(c, item, term);
    precise float4 results = ((read_terms(c, item, of, term, shift) - shift) - rest) * factor;
    if (input_count(c) > 1u) results *= floats_of(read_scale(c, scale_line, term, count));
    if (input_count(c) > 2u) results += floats_of(read_bias(c, bias_line, term, count));
    write_results(c, item, results_line, term, results);
  }
}

void run(Context c, uint invocation) {
  Item item = item_of(c, invocation);
  Line of = line_in_x(c, item);
  float4 origin = origin_of(c, item, of);
  float4 rough_sum = splat(0.0f);
  if (is_centred(c) != 0u) rough_sum = summarize_share(c, item, of, origin).sum;

  float share = merges(c) != 0u ? bits_float(inverse_length(c))
                                : 1.0f / to_float(max(item.end - item.begin, 1u));
  precise float4 shift = origin + of_team(c, 0u, invocation, rough_sum, false) * share;
  Summary own = summarize_share(c, item, of, shift);
  float4 sum = of_team(c, 1u, invocation, own.sum, false);
  float4 squares = of_team(c, 2u, invocation, own.squares, false);
  if (only_summarizes(c) != 0u) {
    save_summary(c, item, shift, sum, squares);
  } else {
    write_share(c, item, of, shift, sum, squares);
  }
}
