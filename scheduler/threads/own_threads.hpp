// Starting the library's threads. A new thread inherits its creator's cores and scheduling policy,
// and the creator is whichever caller came first: perhaps a real-time camera thread that is pinned
// to one core. So the library's threads get the settings that the process had when the library was
// loaded, which are those of taskset, chrt and nice.
#pragma once

#include <pthread.h>

#include <functional>
#include <span>
#include <vector>

namespace tercet {

/// The cores that the main thread was allowed then. Never empty.
std::vector<int> cores_at_load();

/// `name` has at most 15 characters. Settings that the system refuses stay as inherited. The
/// caller joins or detaches the thread. Throws std::system_error if there can be no more.
pthread_t start_own_thread(const char* name, std::span<const int> cores,
                           std::function<void()> work);

/// Moves the calling thread to another of the cores that it may use, if there is one.
void leave_core(int core);

}  // namespace tercet
