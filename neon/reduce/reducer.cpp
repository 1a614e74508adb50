#include "neon/reduce/reducer.hpp"

#include "neon/visit_real_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/reduce/reducer.cpp"
#include <hwy/foreach_target.h>

#include "neon/reduce/indices-inl.hpp"
#include "neon/reduce/values-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

template <class T>
Reducer reducer_for(Reduction reduction) {
  // The sum of bools is their Or, and the product their And.
  using Sum = std::conditional_t<std::same_as<T, bool>, Greatest, Plus>;
  using Product = std::conditional_t<std::same_as<T, bool>, Least, Times>;
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Mean: return ValueReducer<Sum, Signless<T>>::functions();
    case Reduction::Product: return ValueReducer<Product, Signless<T>>::functions();
    case Reduction::Min: return ValueReducer<Least, T>::functions();
    case Reduction::Max: return ValueReducer<Greatest, T>::functions();
    case Reduction::ArgMin: return IndexReducer<Ranking<false>, T>::functions();
    case Reduction::ArgMax: break;
  }
  return IndexReducer<Ranking<true>, T>::functions();
}

template <class Part>
Reducer complex_reducer_for(Reduction reduction) {
  return reduction == Reduction::Product ? ValueReducer<ComplexTimes, Part, 2>::functions()
                                         : ValueReducer<Plus, Part, 2>::functions();
}

}  // namespace

Reducer reducer_for_target(Reduction reduction, DataType type) {
  if (type == DataType::Complex64) return complex_reducer_for<float>(reduction);
  if (type == DataType::Complex128) return complex_reducer_for<double>(reduction);
  return visit_real_type(
      type, [reduction]<class T>(std::type_identity<T>) { return reducer_for<T>(reduction); });
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(reducer_for_target);

Reducer find_reducer(Reduction reduction, DataType type) {
  return HWY_DYNAMIC_DISPATCH(reducer_for_target)(reduction, type);
}

}  // namespace tercet::neon
#endif
