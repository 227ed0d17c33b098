#include "engine/egress/resolver.h"

#include <absl/log/check.h>
#include <absl/strings/str_cat.h>
#include <ares.h>

#include <boost/asio/any_completion_handler.hpp>
#include <boost/asio/append.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace browserd {
namespace {

using Handler = asio::any_completion_handler<void(int, std::vector<Address>)>;

struct Lookup {
  asio::any_io_executor executor;
  Handler handler;
};

// Runs on c-ares' thread.
void OnResolved(void* argument, int status, int /*timeouts*/, ares_addrinfo* answer) {
  const std::unique_ptr<Lookup> lookup(static_cast<Lookup*>(argument));
  std::vector<Address> addresses;
  for (const ares_addrinfo_node* node = answer != nullptr ? answer->nodes : nullptr; node != nullptr;
       node = node->ai_next) {
    asio::ip::tcp::endpoint endpoint;
    std::memcpy(endpoint.data(), node->ai_addr, node->ai_addrlen);
    if (const auto address = Address::Parse(endpoint.address().to_string())) addresses.push_back(*address);
  }
  ares_freeaddrinfo(answer);
  asio::post(lookup->executor, asio::append(std::move(lookup->handler), status, std::move(addresses)));
}

}  // namespace

Resolver::Resolver() {
  // With Kubernetes' ndots of 5, every public name would first be tried under each search domain.
  ares_options options{.timeout = 1500, .tries = 2, .ndots = 1, .evsys = ARES_EVSYS_DEFAULT};
  CHECK(ares_library_init(ARES_LIB_INIT_ALL) == ARES_SUCCESS);
  CHECK(ares_init_options(&channel_, &options,
                          ARES_OPT_EVENT_THREAD | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_NDOTS) ==
        ARES_SUCCESS);
}

Resolver::~Resolver() { ares_destroy(channel_); }

Task<std::vector<Address>> Resolver::Resolve(const std::string& host) {
  if (const auto literal = Address::Parse(host)) co_return std::vector{*literal};
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const auto start = [&](Handler handler) {
    // Sorting would open a socket towards each address before any was checked.
    const ares_addrinfo_hints hints{.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(channel_, host.c_str(), nullptr, &hints, OnResolved, new Lookup{executor, std::move(handler)});
  };
  auto [status, addresses] =
      co_await asio::async_initiate<const asio::use_awaitable_t<>&, void(int, std::vector<Address>)>(
          start, asio::use_awaitable);
  if (addresses.empty()) {
    co_return Error(code::kEngineError, absl::StrCat("the DNS lookup of ", host, " failed: ", ares_strerror(status)),
                    "dns");
  }
  std::ranges::stable_partition(addresses, &Address::is_v4);
  co_return std::move(addresses);
}

}  // namespace browserd
