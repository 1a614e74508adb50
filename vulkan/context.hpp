// An open Vulkan device. Every object made on it keeps it open.
#pragma once

#include <memory>
#include <string_view>

#include "vulkan/api.hpp"
#include "vulkan/devices.hpp"

namespace tercet::vulkan {

class Context : public std::enable_shared_from_this<Context> {
 public:
  explicit Context(const FoundDevice& found);
  /// On the application's device, which is never destroyed.
  Context(FoundDevice found, const Queue& callers);

  bool is_callers() const { return is_callers_; }
  const FoundDevice& found() const { return found_; }
  const Instance& api() const { return *found_.instance; }
  VkDevice device() const { return device_.get(); }
  VkQueue queue() const { return queue_; }

  /// Takes `object`, which `destroy` is the vkDestroy... or vkFree... function for.
  template <class T, class Destroy>
  Handle<T> own(T object, Destroy destroy) const {
    return {object,
            [self = shared_from_this(), destroy](T old) { destroy(self->device(), old, nullptr); }};
  }

  /// Calls a vkCreate... function, and owns the result.
  template <class T, class Info, class Destroy>
  Handle<T> create(std::string_view action,
                   VkResult(VKAPI_PTR* function)(VkDevice, const Info*,
                                                 const VkAllocationCallbacks*, T*),
                   Destroy destroy, const Info& info) const {
    T object{};
    check(function(device(), &info, nullptr, &object), action);
    return own(object, destroy);
  }

 private:
  FoundDevice found_;
  bool is_callers_ = false;
  Handle<VkDevice> device_;
  VkQueue queue_ = nullptr;
};

using ContextPtr = std::shared_ptr<const Context>;

}  // namespace tercet::vulkan
