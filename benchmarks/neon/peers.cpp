// As alone.cpp, for Arm Compute Library. It fails if that disagrees with Tercet.
#include "peers.hpp"

#include <iostream>

int main() {
  using namespace tercet;
  using namespace tercet::benchmarks;
  for (const Workload& workload : all_workloads()) {
    if (workload.is_product()) continue;
    const Contender peer = in_compute_library(workload);
    record(workload, peer);

    const Contender own = in_tercet(workload);
    own.run();
    const Tensor ours = cast(own.result(), DataType::Float);
    const Tensor theirs = reshape(cast(peer.result(), DataType::Float), ours.shape());
    const Tensor allowed = abs(ours) * 1e-4 + 1e-4;
    if (!min(less_equal(abs(ours - theirs), allowed)).to_vector<bool>()[0]) {
      std::cerr << workload.name << ": the peer gives " << theirs << ", but Tercet " << ours
                << '\n';
      return 1;
    }
  }
}
