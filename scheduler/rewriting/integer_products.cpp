#include "scheduler/rewriting/passes.hpp"

namespace tercet {

void use_integer_products(Program&) { /*PENDING*/
}

}  // namespace tercet
