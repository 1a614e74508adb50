// Softmax and its logarithm, after normalize/lines.shader. The shift stays finite, so that terms of
// -inf give 0 even in a chunk that has no others. A NaN or +inf reaches the sum through decay().
#include "math/exp.shader"
#include "math/log.shader"

// e^x for x up to 0, or NaN. A result below 2^-125 is lost beside the row's greatest, which is 1.
float decay(float x) {
  ExpReduction reduced = reduce_for_exp(-magnitude_up_to(x, 87.0f));
  float y = exp_of_reduced(reduced.r) * power_of_two(reduced.n);
  return magnitude_bits(x) > float_bits(87.0f) ? keep_nan(x, 0.0f) : y;
}

float4 decay_from(float4 shift, float4 terms) {
  precise float4 distances = terms - shift;
  return IN_EACH_LANE(decay, distances);
}

float4 minus_infinity() { return splat(bits_float(kFloatSign | kFloatInfinity)); }

float4 greatest_of_share(Context c, Item item, Line of) {
  float4 greatest = splat(bits_float(kFloatSign | (kFloatInfinity - 1u)));
  if (merges(c) != 0u) {
    FOR_EACH_SUMMARY(c, item, chunk) {
      greatest = combine(greatest, read_summary(c, item, chunk).shift, true);
    }
    return greatest;
  }
  FOR_EACH_PACKET(c, item, term) {
    greatest = combine(greatest, read_terms(c, item, of, term, minus_infinity()), true);
  }
  return per_row(c, greatest, true);
}

float4 sum_of_share(Context c, Item item, Line of, float4 shift) {
  precise float4 sum = splat(0.0f);
  if (merges(c) != 0u) {
    FOR_EACH_SUMMARY(c, item, chunk) {
      Summary summary = read_summary(c, item, chunk);
      sum += summary.sum * decay_from(shift, summary.shift);
    }
    return sum;
  }
  FOR_EACH_PACKET(c, item, term) {
    sum += decay_from(shift, read_terms(c, item, of, term, minus_infinity()));
  }
  return per_row(c, sum, false);
}

// What a row's sum comes to in each result. The sum is NaN, or 0, or at least 1.
float correction_for(Context c, float sum) {
  if (magnitude_bits(sum) - 1u >= kFloatInfinity) return bits_float(kFloatNan);
  return is_logarithm(c) != 0u ? log_f32(sum) : 1.0f / sum;
}

void write_share(Context c, Item item, Line of, float4 shift, float4 sum) {
  float4 correction = splat(correction_for(c, sum.x));
  if (is_across(c) != 0u) {
    correction = make_float4(correction.x, correction_for(c, sum.y), correction_for(c, sum.z),
                             correction_for(c, sum.w));
  }
  Line results_line = line_in_y(c, item);
  FOR_EACH_PACKET(c, item, term) {
    float4 terms = read_terms(c, item, of, term, shift);
    precise float4 results = is_logarithm(c) != 0u ? (terms - shift) - correction
                                                   : decay_from(shift, terms) * correction;
    write_results(c, item, results_line, term, results);
  }
}

void run(Context c, uint invocation) {
  Item item = item_of(c, invocation);
  Line of = line_in_x(c, item);
  float4 shift = of_team(c, 0u, invocation, greatest_of_share(c, item, of), true);
  float4 sum = of_team(c, 1u, invocation, sum_of_share(c, item, of, shift), false);
  if (only_summarizes(c) != 0u) {
    save_summary(c, item, shift, sum, splat(0.0f));
  } else {
    write_share(c, item, of, shift, sum);
  }
}
