#pragma once

#include <absl/status/statusor.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <type_traits>

#include "policy/error.h"

namespace browserd {

namespace asio = boost::asio;

// A coroutine that can fail. It starts when awaited, so a task that is awaited in the expression that makes it may take
// references; one that is spawned must own its arguments.
template <typename T = void>
using Task = asio::awaitable<std::conditional_t<std::is_void_v<T>, absl::Status, absl::StatusOr<T>>>;

// A coroutine with nothing to report.
using Job = asio::awaitable<void>;

// Has an Asio operation give its error in front of its result, where it would otherwise throw.
inline constexpr auto kNoThrow = asio::as_tuple(asio::use_awaitable);

// Turns an exception from `task`, which would be a fault of ours, into its failure.
template <typename Result>
asio::awaitable<Result> Guard(asio::awaitable<Result> task) {
  try {
    co_return co_await std::move(task);
  } catch (const std::exception& error) {
    co_return Error(code::kEngineError, error.what(), "internal");
  }
}

}  // namespace browserd

#define CO_RETURN_IF_ERROR(...) BROWSERD_CHECK(co_return, __VA_ARGS__)
#define CO_ASSIGN_OR_RETURN(target, ...) \
  BROWSERD_ASSIGN(co_return, BROWSERD_JOIN(result_, __LINE__), target, __VA_ARGS__)
