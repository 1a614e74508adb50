#include "composites/einsum.hpp"

#include <algorithm>
#include <map>

#include "api/shapes.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

constexpr char kEllipsis = '.';
constexpr std::string_view kEllipsisLabels = "01234567";

bool has(std::string_view labels, char label) { return labels.find(label) != std::string::npos; }

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string parse_term(std::string term) {
  const std::size_t dots = term.find("...");
  if (dots != std::string::npos) term.erase(dots, 3);
  if (!std::all_of(term.begin(), term.end(), is_letter))
    fail(ErrorCode::InvalidFile, "each term may hold only letters and one ellipsis");
  if (dots != std::string::npos) term.insert(dots, 1, kEllipsis);
  return term;
}

// With no arrow, the output has the letters that occur once, in order.
std::string implied_output(std::string_view inputs) {
  std::map<char, int> counts;
  for (const char label : inputs) ++counts[label];
  std::string output(1, kEllipsis);
  for (const auto& [label, count] : counts) {
    if (is_letter(label) && count == 1) output += label;
  }
  return output;
}

// Ellipses line up at their ends, as shapes do when they broadcast.
std::string with_ellipsis_as(std::string term, int axes) {
  const std::size_t dot = term.find(kEllipsis);
  if (dot == std::string::npos) return term;
  return term.replace(dot, 1, kEllipsisLabels.substr(kMaxRank - axes));
}

std::string among(std::string labels, std::string_view others, bool wanted = true) {
  std::erase_if(labels, [&](char label) { return has(others, label) != wanted; });
  return labels;
}

// A tensor with a label for each axis.
struct Term {
  Tensor tensor;
  std::string labels;

  Dims axes_of(std::string_view some) const {
    Dims axes;
    for (const char label : some) axes.push_back(static_cast<std::int64_t>(labels.find(label)));
    return axes;
  }

  // 1 for a label that it lacks.
  Shape extents_of(std::string_view some) const {
    Shape extents;
    for (const char label : some)
      extents.push_back(has(labels, label) ? shape_of(tensor)[labels.find(label)] : 1);
    return extents;
  }

  // Its axes in the order of `order`, which may name more.
  Tensor arranged(const std::string& order) const {
    return reshape(transpose(tensor, axes_of(among(order, labels))), extents_of(order));
  }

  Term summed_except(std::string_view kept) const {
    const Dims axes = axes_of(among(labels, kept, false));
    return axes.empty() ? *this : Term{sum(tensor, axes), among(labels, kept)};
  }
};

// Replaces two axes with their diagonal, which comes last.
Term diagonal(const Term& term, int first, int second) {
  const Shape shape = shape_of(term.tensor);
  if (shape[first] != shape[second]) {
    reject("an operand of shape {} has label {} twice, on unequal extents", shape,
           term.labels[first]);
  }
  Dims order;
  Shape merged;
  std::string labels;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (axis == first || axis == second) continue;
    order.push_back(axis);
    merged.push_back(shape[axis]);
    labels += term.labels[axis];
  }
  order.push_back(first);
  order.push_back(second);
  merged.push_back(shape[first] * shape[second]);
  const Tensor squares = reshape(transpose(term.tensor, order), merged);
  return {slice(squares, -1, 0, merged.back(), shape[first].pinned() + 1),
          labels + term.labels[first]};
}

Term without_repeats(Term term) {
  for (int axis = 0; axis < std::ssize(term.labels); ++axis) {
    const auto first = static_cast<int>(term.labels.find(term.labels[axis]));
    if (first != axis) return without_repeats(diagonal(term, first, axis));
  }
  return term;
}

// Expands each axis of extent 1 to that of its label elsewhere.
void broadcast_labels(std::vector<Term>& terms) {
  std::map<char, Extent> extents;
  for (const auto& [tensor, labels] : terms) {
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const Extent own = shape_of(tensor)[axis];
      Extent& known = extents.try_emplace(labels[axis], own).first->second;
      if (known == 1) known = own;
      if (own != known && own != 1) {
        reject("{} has extents {} and {}",
               is_letter(labels[axis]) ? fmt::format("label {}", labels[axis]) : "the ellipsis",
               known, own);
      }
    }
  }
  for (auto& [tensor, labels] : terms) {
    Shape shape;
    for (const char label : labels) shape.push_back(extents[label]);
    tensor = expand(tensor, shape);
  }
}

// The product of two terms, summed over all labels but the `kept`.
Term contract(Term a, Term b, const std::string& kept) {
  a = a.summed_except(kept + b.labels);
  b = b.summed_except(kept + a.labels);
  const std::string shared = among(a.labels, b.labels);
  const std::string batch = among(shared, kept);
  const std::string depth = among(shared, kept, false);
  const std::string rows = among(a.labels, shared, false);
  const std::string columns = among(b.labels, shared, false);
  const std::string labels = batch + rows + columns;
  if (depth.empty()) return {a.arranged(labels) * b.arranged(labels), labels};

  const auto as_matrices = [&](const Term& term, const std::string& down,
                               const std::string& across) {
    Shape shape = term.extents_of(batch);
    shape.push_back(term.extents_of(down).product());
    shape.push_back(term.extents_of(across).product());
    return reshape(term.arranged(batch + down + across), shape);
  };
  Shape shape = a.extents_of(batch + rows);
  for (const Extent extent : b.extents_of(columns)) shape.push_back(extent);
  return {reshape(matmul(as_matrices(a, rows, depth), as_matrices(b, depth, columns)), shape),
          labels};
}

}  // namespace

EinsumEquation::EinsumEquation(std::string_view text) {
  in_context([&] { return "equation " + quote(text); },
             [&] {
               std::string equation(text);
               std::erase(equation, ' ');
               const std::size_t arrow = equation.find("->");
               const std::string left = equation.substr(0, arrow);
               for (std::size_t start = 0; start <= left.size();) {
                 const std::size_t end = std::min(left.find(',', start), left.size());
                 inputs_.push_back(parse_term(left.substr(start, end - start)));
                 start = end + 1;
               }
               output_ = arrow == std::string::npos ? implied_output(left)
                                                    : parse_term(equation.substr(arrow + 2));
               for (const char label : output_) {
                 if (is_letter(label) &&
                     (!has(left, label) || output_.find(label) != output_.rfind(label)))
                   fail(ErrorCode::InvalidFile,
                        "the output's label {} must occur in an input, and only once in the output",
                        label);
               }
             });
}

Tensor EinsumEquation::apply(const std::vector<Tensor>& operands) const {
  if (operands.size() != inputs_.size())
    reject("the equation has {} operands, but there are {}", inputs_.size(), operands.size());
  std::vector<Term> terms;
  std::map<char, std::size_t> last_reader;
  int widest_ellipsis = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const int unnamed = operands[i].rank() - static_cast<int>(among(inputs_[i], ".", false).size());
    if (unnamed < 0 || (unnamed > 0 && !has(inputs_[i], kEllipsis)))
      reject("operand {} has shape {}, which does not fit its labels", i, operands[i].shape());
    widest_ellipsis = std::max(widest_ellipsis, unnamed);
    terms.push_back(without_repeats({operands[i], with_ellipsis_as(inputs_[i], unnamed)}));
    for (const char label : terms.back().labels) last_reader[label] = i;
  }
  broadcast_labels(terms);

  const std::string output = with_ellipsis_as(output_, widest_ellipsis);
  Term result = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    std::string kept = output;
    for (const auto& [label, reader] : last_reader) {
      if (reader > i) kept += label;
    }
    result = contract(result, terms[i], kept);
  }
  return result.summed_except(output).arranged(output);
}

}  // namespace tercet::composites
