#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {

void add_blocked_convolution_cases(CaseList& /*PENDING*/) {}

}  // namespace tercet::conformance
