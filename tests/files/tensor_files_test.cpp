#include "core/tensor/types.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

class TensorFiles : public ::testing::Test {
 protected:
  Tensor load(const char* name, const std::string& bytes) {
    return load_tensor(folder.write(name, bytes));
  }

  Tensor load_npy(const std::string& header, const std::string& data, char version = 1) {
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size());
    return load("x.npy", "\x93NUMPY"s + version + '\0' + length + header + data);
  }

  ScratchFolder folder;
};

TEST_F(TensorFiles, KeepEveryTypeAndShape) {
  for (const DataType type : kAllTypes.members()) {
    for (const Dims& shape : {Dims{}, Dims{5}, Dims{2, 0}, Dims{2, 3, 4}}) {
      const Tensor tensor = transpose(counting(shape, type));
      for (const std::string name : {"x.pb", "x.npy"}) {
        if ((type == DataType::BFloat16 || kNarrowTypes.contains(type)) && name == "x.npy")
          continue;
        save_tensor(tensor, folder / name);
        EXPECT_TRUE(same_bits(load_tensor(folder / name), tensor)) << name;
      }
    }
  }
}

TEST_F(TensorFiles, NpyIsWrittenAsNumPyWritesIt) {
  save_tensor(counting({2}, DataType::Int16), folder / "x.npy");
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(folder.read("x.npy"), "\x93NUMPY\1\0\x76\0"s + header +
                                      std::string(117 - header.size(), ' ') + "\n\0\0\1\0"s);
}

TEST_F(TensorFiles, NpyMayBeBigEndianInFortranOrderOfAnyVersion) {
  for (const char version : {1, 2, 3}) {
    const Tensor tensor = load_npy("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3), }\n",
                                   "\0\0\0\3\0\1\0\4\0\2\0\5"s, version);
    EXPECT_TRUE(same_bits(tensor, counting({2, 3}, DataType::Uint16)));
  }
  EXPECT_THAT(load_npy(R"({"shape":(1L,),"fortran_order":False,"descr":"|i1"})", "\xff")
                  .to_vector<std::int8_t>(),
              ElementsAre(-1));
}

TEST_F(TensorFiles, NpyRefusalsNameTheCause) {
  const auto loading = [&](const std::string& descr, const std::string& shape) {
    return [=, this] {
      load_npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", "1234");
    };
  };
  EXPECT_THAT(loading("'|O'", "(1,)"), Fails(ErrorCode::Unsupported, "pickled"));
  EXPECT_THAT(loading("[('a', '<f4')]", "(1,)"), Fails(ErrorCode::Unsupported, "structured"));
  EXPECT_THAT(loading("'<M8[s]'", "(1,)"), Fails(ErrorCode::Unsupported, "<M8[s]"));
  EXPECT_THAT(loading("'<f4'", "(999999999999,)"), Fails(ErrorCode::InvalidFile, "truncated"));
  EXPECT_THAT(loading("'<f4'", "(1,"), Fails(ErrorCode::InvalidFile, "malformed"));
  EXPECT_THAT([&] { load("x.npy", "PK\3\4"); }, Fails(ErrorCode::InvalidFile, ".npz"));
}

TEST_F(TensorFiles, PbValuesMayBeInTypedFieldsPackedOrNot) {
  EXPECT_THAT(
      load("x.pb", "\x08\x02\x10\x01\x25\0\0\x80\x3f\x22\x04\0\0\0\x40"s).to_vector<float>(),
      ElementsAre(1, 2));
  const std::string minus_one = std::string(9, '\xff') + '\x01';
  EXPECT_THAT(load("x.pb", "\x0a\x01\x02\x10\x03\x2a\x0b\x05" + minus_one).to_vector<std::int8_t>(),
              ElementsAre(5, -1));
  EXPECT_THAT(load("x.pb", "\x10\x0d\x58" + minus_one).to_vector<std::uint64_t>(),
              ElementsAre(UINT64_MAX));
  EXPECT_EQ(load("x.pb", "\x10\x0a\x28\x80\x78").to_vector<Float16>()[0].bits, 0x3C00);
}

TEST_F(TensorFiles, EveryTruncationIsRefused) {
  for (const char* name : {"x.npy", "x.pb"}) {
    save_tensor(counting({2, 3}), folder / name);
    const std::string whole = folder.read(name);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_THAT([&] { load(name, whole.substr(0, size)); }, Fails(ErrorCode::InvalidFile, name))
          << size;
    }
  }
}

TEST_F(TensorFiles, AFailedWriteLeavesNothing) {
  EXPECT_THAT([&] { save_tensor(counting({2}, DataType::BFloat16), folder / "x.npy"); },
              Fails(ErrorCode::Unsupported, "write a .pb file"));
  EXPECT_THAT([&] { save_tensor(counting({2}), folder / "missing/x.npy"); },
              Fails(ErrorCode::InvalidFile, "its folder is missing"));
  EXPECT_THAT([&] { save_tensor(counting({2}), folder / "x.txt"); }, Rejects(".npy or .pb"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace tercet::testing
