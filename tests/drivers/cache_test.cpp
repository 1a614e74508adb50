// The cache on disk, and the compiled kernels in it.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "core/base/disk_cache.hpp"
#include "driver_fixture.hpp"
#include "support/scratch_folder.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

class EmptyCache {
 protected:
  /// Relative to the scratch folder.
  std::vector<std::string> entries() const {
    std::vector<std::string> names;
    std::error_code missing;
    for (const auto& file : fs::directory_iterator(folder / "tercet", missing)) {
      names.push_back("tercet/" + file.path().filename().string());
    }
    return names;
  }

  ScratchFolder folder;
  Variable home{"XDG_CACHE_HOME", folder.path().string()};
  Variable switched{"TERCET_CACHE", "on"};
};

class DiskCache : public ::testing::Test, protected EmptyCache {};

TEST_F(DiskCache, GivesBackTheLatestBytesOfExactlyThatKey) {
  const std::string bytes("a\0\n\xff", 4);
  EXPECT_EQ(load_cached("key"), std::nullopt);
  store_cached("key", "old");
  store_cached("key", bytes);
  EXPECT_EQ(load_cached("key"), bytes);
  EXPECT_EQ(load_cached("ke"), std::nullopt);
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(DiskCache, MissesAnEntryWithAnyByteChangedOrCutOff) {
  store_cached("key", "bytes");
  const std::string name = entries().at(0);
  const std::string whole = folder.read(name);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i)}) {
      folder.write(name, damaged);
      EXPECT_EQ(load_cached("key"), std::nullopt) << i;
    }
  }
  folder.write(name, whole);
  EXPECT_EQ(load_cached("key"), "bytes");
}

TEST_F(DiskCache, KeepsNothingWhenOffOrUnwritable) {
  {
    const Variable off("TERCET_CACHE", "off");
    store_cached("key", "bytes");
    EXPECT_THAT(entries(), IsEmpty());
  }
  folder.write("tercet", "a file where the folder belongs");
  EXPECT_FALSE(cache_is_writable());
  store_cached("key", "bytes");
  EXPECT_EQ(load_cached("key"), std::nullopt);
}

TEST_F(DiskCache, AReaderAmongWritersAlwaysFindsOneWholeEntry) {
  constexpr std::size_t kBytes = 100'000;
  store_cached("key", std::string(kBytes, 'a'));
  const auto write_and_read = [&](char letter) {
    for (int i = 0; i < 50; ++i) {
      store_cached("key", std::string(kBytes, letter));
      const std::string found = load_cached("key").value_or("missing");
      EXPECT_TRUE(found == std::string(kBytes, found[0]));
    }
  };
  std::thread other(write_and_read, 'b');
  write_and_read('c');
  other.join();
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(DiskCache, TrimmingRemovesTheEntriesUsedLongestAgoAndNoOtherFile) {
  for (const char* key : {"a", "b", "c"}) store_cached(key, std::string(1000, 'x'));
  for (const std::string& name : entries()) {
    fs::last_write_time(folder / name, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  folder.write("tercet/notes.txt", std::string(5000, 'x'));
  ASSERT_TRUE(load_cached("b"));
  trim_cache(1500);
  EXPECT_TRUE(load_cached("b"));
  EXPECT_FALSE(load_cached("a") || load_cached("c"));
  EXPECT_TRUE(fs::exists(folder / "tercet/notes.txt"));
}

// The driver opens first, so that its own cache stays where it is.
class KernelCache : public DriverTest, protected EmptyCache {
 protected:
  /// Compiles and checks y = x + `shift`. Says whether the cache had it.
  bool is_loaded(std::uint32_t shift) {
    const std::string statement = "y[i] = x[i] + " + std::to_string(shift) + "u;";
    const auto program = driver->compile(kernel_source(driver->info().kind, statement));
    const std::array bindings{whole(upload(counting(4))), whole(driver->allocate(16))};
    driver->dispatch({program, bindings, {}, 1});
    EXPECT_THAT(download(bindings[1].buffer), ElementsAre(shift, shift + 1, shift + 2, shift + 3));
    return program->is_from_cache;
  }
};
INSTANTIATE_TEST_SUITE_P(, KernelCache, ::testing::ValuesIn(plain_drivers()),
                         ::testing::PrintToStringParamName());

TEST_P(KernelCache, AProgramIsCompiledOncePerSource) {
  EXPECT_FALSE(is_loaded(1));
  EXPECT_FALSE(is_loaded(2));
  driver = GetParam().open();
  EXPECT_TRUE(is_loaded(1));
  EXPECT_TRUE(is_loaded(2));
}

TEST_P(KernelCache, ABinaryThatTheDriverRejectsIsCompiledAgain) {
  EXPECT_FALSE(is_loaded(1));
  // The key follows the entry's first line, and ends with the source.
  const std::string entry = folder.read(entries().at(0));
  const std::string end = "1u;\n}";
  const std::size_t begin = entry.find('\n') + 1;
  const std::string key = entry.substr(begin, entry.find(end) + end.size() - begin);
  ASSERT_TRUE(load_cached(key));
  store_cached(key, std::string(300, 'x'));
  EXPECT_FALSE(is_loaded(1));
  EXPECT_TRUE(is_loaded(1));
}

// Each death test runs this program anew, and the inner process keeps the outer one's cache.
TEST_P(KernelCache, ASecondProcessCompilesNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const char* const outer = std::getenv("TERCET_TEST_OUTER_CACHE");
  const std::string shared = outer != nullptr ? outer : folder.path().string();
  const Variable handed_down("TERCET_TEST_OUTER_CACHE", shared);
  const auto exit_with_counts = [&] {
    const Device device = Device::open(GetParam().name);
    const Variable cache("XDG_CACHE_HOME", shared);
    const Tensor negated = -Tensor::from<float>({1, 2}, {2}).to(device);
    const bool is_right = negated.to_vector<float>() == std::vector<float>{-1, -2};
    fs::remove_all(folder.path());
    const DeviceCounters counts = device.counters();
    std::_Exit(is_right ? static_cast<int>(10 * counts.compiles + counts.cache_hits) : 99);
  };
  EXPECT_EXIT(exit_with_counts(), ::testing::ExitedWithCode(10), "");
  EXPECT_EXIT(exit_with_counts(), ::testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace tercet::testing
