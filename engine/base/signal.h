#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace browserd {

// Keeps a listener subscribed until it is destroyed. It may outlive the signal.
using Subscription = std::shared_ptr<void>;

// Calls listeners on the emitting thread. A listener may subscribe, unsubscribe or destroy the signal.
template <typename... Args>
class Signal {
 public:
  using Listener = std::function<void(Args...)>;

  [[nodiscard]] Subscription Subscribe(Listener listener) {
    std::erase_if(listeners_, [](const auto& known) { return known.expired(); });
    auto owned = std::make_shared<Listener>(std::move(listener));
    listeners_.push_back(owned);
    return owned;
  }

  void Emit(Args... args) const {
    for (const auto& known : std::vector(listeners_)) {
      if (const auto listener = known.lock()) (*listener)(args...);
    }
  }

 private:
  std::vector<std::weak_ptr<Listener>> listeners_;
};

}  // namespace browserd
