#include "scheduler/rewriting/passes.hpp"

namespace tercet {

void store_in_float16(Program&, const BackendPtr&) { /*PENDING*/
}

}  // namespace tercet
