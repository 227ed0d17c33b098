#include "engine/page/cookie_jar.h"

#include <ranges>

namespace browserd {

Task<LoginState> ReadCookies(const Call& call, const Context& context) {
  CO_ASSIGN_OR_RETURN(const Json found, co_await context.browser().Send(call, "Storage.getCookies", context.Scoped()));
  LoginState state;
  for (const Json& cookie : At(found, "cookies")) {
    // These belong to one sandboxed frame, and go with it.
    if (!FlagAt(cookie, "partitionKeyOpaque")) state.AddCookie(cookie);
  }
  co_return state;
}

Task<LoginState> WriteCookies(const Call& call, const Context& context, const LoginState& state) {
  const auto set = [&](Json cookies) {
    return context.browser().Start("Storage.setCookies", context.Scoped({{"cookies", std::move(cookies)}}));
  };
  const std::vector<Json> cookies(std::from_range, state.cookies | std::views::values);
  const absl::Status all = (co_await set(cookies).Get(call)).status();
  if (ReasonOf(all) != cdp::kRefused) CO_RETURN_IF_ERROR(all);
  // One bad cookie has the whole list refused.
  for (size_t i = 0; !all.ok() && i < cookies.size(); ++i)
    std::ignore = co_await set(Json::array({cookies[i]})).Get(call);
  co_return co_await ReadCookies(call, context);
}

}  // namespace browserd
