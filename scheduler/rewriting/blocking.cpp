#include "scheduler/rewriting/passes.hpp"

namespace tercet {

void block_channels(Program&, int) { /*PENDING*/
}

}  // namespace tercet
