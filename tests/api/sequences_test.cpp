// Sequences and empty optional values, as a session takes and gives them.
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

TEST(Sequence, HoldsItemsOfOneTypeAndAnyShape) {
  const Tensor sequence = Tensor::sequence({counting({2}), counting({3, 1})});
  EXPECT_TRUE(sequence.is_sequence());
  EXPECT_FALSE(sequence.is_none());
  EXPECT_EQ(sequence.type(), DataType::Float);
  ASSERT_EQ(sequence.items().size(), 2U);
  EXPECT_TRUE(same_bits(sequence.items()[1], counting({3, 1})));
  EXPECT_EQ(Tensor::sequence({}, DataType::Int8).type(), DataType::Int8);
  EXPECT_THROW(Tensor::sequence({counting({2}), counting({2}, DataType::Int8)}), Error);
  EXPECT_THROW(Tensor::sequence({sequence}), Error);
}

TEST(Sequence, IsNoOperand) {
  for (const Tensor& container : {Tensor::sequence({counting({2})}), Tensor::none()}) {
    EXPECT_THROW(exp(container), Error);
    EXPECT_THROW(concat({counting({2}), container}, 0), Error);
    EXPECT_THROW(container.to_vector<float>(), Error);
  }
  EXPECT_THROW(counting({2}).items(), Error);
}

}  // namespace
}  // namespace tercet::testing
