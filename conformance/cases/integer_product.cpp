#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {

void add_integer_product_cases(CaseList& /*PENDING*/) {}

}  // namespace tercet::conformance
