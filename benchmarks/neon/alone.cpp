// Runs each workload in Tercet, between the marks that block_plugin.cpp records.
#include "workloads.hpp"

int main() {
  using namespace tercet::benchmarks;
  for (const Workload& workload : all_workloads()) record(workload, in_tercet(workload));
}
