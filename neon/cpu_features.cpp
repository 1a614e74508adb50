#include "neon/cpu_features.hpp"

#if defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#else
#include <hwy/targets.h>
#endif

namespace tercet::neon {
#if !defined(__aarch64__)
namespace {

// Going by Highway's choice lets a test hold a machine to AVX2. Asking it for its supported targets
// would run cpuid each time, which a virtual machine traps.
bool uses_avx512() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  if (!chosen.IsInitialized()) chosen.Update(hwy::SupportedTargets());
  return chosen.GetIndex() <= hwy::Num0BitsBelowLS1Bit_Nonzero64(HWY_CHOSEN_TARGET_SHIFT(HWY_AVX3));
}

}  // namespace
#endif

bool cpu_has(CpuFeature feature) {
#if defined(__aarch64__)
  if (feature == CpuFeature::Float16) return (getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0;
  if (feature == CpuFeature::DotProduct) return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  if (feature == CpuFeature::I8mm) return (getauxval(AT_HWCAP2) & HWCAP2_I8MM) != 0;
#else
  if (feature == CpuFeature::Avx512) return uses_avx512();
  if (feature == CpuFeature::Avx512Vnni)
    return cpu_has(CpuFeature::Avx512) && __builtin_cpu_supports("avx512vnni");
#endif
  return feature == CpuFeature::Baseline;
}

}  // namespace tercet::neon
