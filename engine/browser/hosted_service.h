#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/net/http_client.h"
#include "policy/json.h"

namespace browserd {

struct ServiceRequest {
  std::string method = "GET";
  // Below the service's base URL.
  std::string path;
  // Null for none.
  Json body;
};

// An account with a service that hosts browsers, and the JSON API to it. Failures never quote its key or a URL:
//   `session_cap`          HTTP 429, after retries.
//   `engine_unavailable`   any other refusal, with the reason `bad_key`, `no_credit` or `refused`.
//   `unreachable`          no answer, or an error of the service's own.
// It must outlive the loop's work.
class HostedService {
 public:
  struct Account {
    std::string service;
    std::string base_url;
    std::string key_header;
    std::string key;
  };

  // Makes a request when it is destroyed, which ends something that the service charges for.
  class Claim {
   public:
    Claim(const HostedService& service, ServiceRequest ending) : service_(service), ending_(std::move(ending)) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // For what has ended already.
    void Waive() { ending_.reset(); }

   private:
    const HostedService& service_;
    std::optional<ServiceRequest> ending_;
  };

  struct Rental {
    // The service's answer.
    Json about;
    std::shared_ptr<Claim> claim;
  };

  HostedService(Loop& loop, HttpClient& http, Account account)
      : loop_(loop), http_(http), account_(std::move(account)) {}

  // For a request that does no harm if it is made twice.
  Task<Json> Ask(const Call& call, ServiceRequest request) const;

  // Makes something that has an `id`; `ending` gives the request that ends it. If `call` ends while the service is at
  // work, what it makes is ended as soon as it is known.
  Task<Rental> Rent(const Call& call, ServiceRequest request,
                    std::function<ServiceRequest(const std::string& id)> ending) const;

  // A service's own words, made safe to pass on.
  std::string Scrub(std::string_view text) const;

  const Account& account() const { return account_; }

 private:
  struct Order;

  // Each attempt runs in `sending`; none is begun once `wanted` has ended.
  Task<Json> Send(const Call& sending, const Call& wanted, const ServiceRequest& request, bool repeatable) const;
  absl::Status Explain(const HttpResponse& response) const;
  Job Fill(Call wanted, std::shared_ptr<Order> order) const;
  Job End(ServiceRequest request) const;

  Loop& loop_;
  HttpClient& http_;
  Account account_;
};

// Whether a service's name for something can stand in a path.
bool IsServiceId(std::string_view id);

}  // namespace browserd
