#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {

void add_top_k_cases(CaseList& /*PENDING*/) {}

}  // namespace tercet::conformance
