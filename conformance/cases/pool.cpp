#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {

void add_pool_cases(CaseList& /*PENDING*/) {}

}  // namespace tercet::conformance
