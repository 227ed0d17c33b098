// How pages see the browser.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/page/js/position_script.h"
#include "engine/page/js/remote_script.h"
#include "engine/session/socket_fence.h"
#include "policy/proto_json.h"
#include "policy/text.h"

namespace browserd {
namespace {

constexpr const char* kMetrics = "Emulation.setDeviceMetricsOverride";
constexpr const char* kUserAgent = "Emulation.setUserAgentOverride";

struct Device {
  std::string_view name;
  int width;
  int height;
  double scale;
  // Empty for a desktop, which keeps Chromium's own.
  std::string_view user_agent;
};

constexpr Device kDevices[] = {
    {"iPhone 15", 393, 852, 3,
     "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 "
     "Mobile/15E148 Safari/604.1"},
    {"iPhone 14", 390, 844, 3,
     "Mozilla/5.0 (iPhone; CPU iPhone OS 16_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/16.0 "
     "Mobile/15E148 Safari/604.1"},
    {"Pixel 8", 412, 915, 2.625,
     "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Mobile Safari/537.36"},
    {"iPad", 820, 1180, 2,
     "Mozilla/5.0 (iPad; CPU OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 "
     "Mobile/15E148 Safari/604.1"},
    {"Desktop", 1280, 720, 1, ""},
};

v1::Viewport ViewportOf(int width, int height) {
  v1::Viewport viewport;
  viewport.set_width(width);
  viewport.set_height(height);
  return viewport;
}

// The user agent and the language share a command, so each keeps what the other has set.
Json& UserAgentIn(PageSetup& setup, const Scope& scope) {
  const PageSetup& present = scope.workspace().setup();
  const Json own = {{"userAgent", scope.tab->window->user_agent()}};
  return setup.try_emplace(kUserAgent, present.contains(kUserAgent) ? present.at(kUserAgent) : own).first->second;
}

absl::Status AddDevice(const Scope& scope, const std::string& name, PageSetup& setup) {
  const auto* const device =
      std::ranges::find_if(kDevices, [&](const Device& known) { return absl::EqualsIgnoreCase(known.name, name); });
  if (device == std::end(kDevices)) {
    return Invalid(absl::StrCat(
        "there is no device ", Quote(name), "; choose from ",
        absl::StrJoin(kDevices, ", ", [](std::string* out, const Device& known) { out->append(known.name); })));
  }
  const bool mobile = !device->user_agent.empty();
  setup[kMetrics] = DeviceMetrics(ViewportOf(device->width, device->height), device->scale, mobile);
  setup["Emulation.setTouchEmulationEnabled"] = {{"enabled", mobile}};
  UserAgentIn(setup, scope)["userAgent"] = mobile ? device->user_agent : scope.tab->window->user_agent();
  return absl::OkStatus();
}

absl::StatusOr<PageSetup> EmulationFor(const Scope& scope, const v1::Set& args) {
  PageSetup setup;
  if (args.has_device()) RETURN_IF_ERROR(AddDevice(scope, args.device(), setup));
  if (args.has_viewport()) {
    const v1::Viewport viewport = ViewportOf(args.viewport().width(), args.viewport().height());
    RETURN_IF_ERROR(CheckViewport(viewport));
    const double scale = args.viewport().has_scale() ? args.viewport().scale() : 1;
    if (viewport.width() * scale * viewport.height() * scale > 50e6)
      return Invalid("the viewport may have at most 50 megapixels");
    setup[kMetrics] = DeviceMetrics(viewport, scale);
  }
  if (args.has_geo() && scope.tab->window->engine() == v1::ENGINE_DESKTOP) {
    // This takes the place of a remote window's one script, so it includes it.
    const Json position = {args.geo().latitude(), args.geo().longitude(), 10};
    setup["Page.addScriptToEvaluateOnNewDocument"] = {
        {"source", absl::StrCat(RemoteScript(), ";(", PositionScript(), ")(...", DumpJson(position), ")")},
        {"runImmediately", true}};
  } else if (args.has_geo()) {
    setup["Emulation.setGeolocationOverride"] = {
        {"latitude", args.geo().latitude()}, {"longitude", args.geo().longitude()}, {"accuracy", 10}};
  }
  if (args.media() != v1::Set::MEDIA_UNSPECIFIED) {
    setup["Emulation.setEmulatedMedia"] = {
        {"features", Json::array({{{"name", "prefers-color-scheme"}, {"value", Spelling(args.media())}}})}};
  }
  if (args.has_offline()) {
    setup["Network.emulateNetworkConditions"] = {
        {"offline", args.offline()}, {"latency", 0}, {"downloadThroughput", -1}, {"uploadThroughput", -1}};
  }
  if (args.has_timezone()) {
    RETURN_IF_ERROR(CheckTimezone(args.timezone()));
    setup["Emulation.setTimezoneOverride"] = {{"timezoneId", args.timezone()}};
  }
  if (args.has_locale()) {
    RETURN_IF_ERROR(CheckLocale(args.locale()));
    setup["Emulation.setLocaleOverride"] = {{"locale", args.locale()}};
    UserAgentIn(setup, scope)["acceptLanguage"] = args.locale();
  }
  if (args.has_user_agent()) {
    RETURN_IF_ERROR(CheckHeader("userAgent", args.user_agent()));
    UserAgentIn(setup, scope)["userAgent"] = args.user_agent();
  }
  return setup;
}

Task<v1::SetResult> Set(Scope& scope, const v1::Set& args) {
  if (args.ByteSizeLong() == 0) co_return Invalid("set needs at least one setting");
  CO_ASSIGN_OR_RETURN(PageSetup setup, EmulationFor(scope, args));
  Interceptor::Headers headers;
  for (const auto& [name, value] : args.headers().fields()) {
    if (!value.has_string_value()) co_return Invalid("each header's value must be a string");
    CO_RETURN_IF_ERROR(CheckHeader(name, headers[name] = value.string_value()));
  }
  Workspace& workspace = scope.workspace();
  if (args.has_headers()) workspace.interceptor.headers = std::move(headers);
  if (args.has_credentials())
    workspace.interceptor.credentials = {args.credentials().username(), args.credentials().password()};
  if (args.has_headers() || args.has_credentials()) {
    if (const auto here = ParsePageUrl(scope.page().navigation().url()); here.ok())
      scope.workspace().interceptor.NameOrigin(here->Origin());
    setup.merge(workspace.interceptor.Setup());
  }
  for (const auto& window : workspace.windows()) {
    if (!setup.contains("Emulation.setGeolocationOverride")) break;
    CO_RETURN_IF_ERROR(co_await window->context().browser().Send(
        scope.call, "Browser.setPermission",
        window->context().Scoped({{"permission", {{"name", "geolocation"}}}, {"setting", "granted"}})));
  }
  CO_RETURN_IF_ERROR(co_await workspace.Configure(scope.call, setup));
  CO_RETURN_IF_ERROR(co_await FenceSockets(scope.call, scope.session()));
  v1::SetResult result;
  result.set_set(true);
  if (setup.contains(kMetrics)) {
    result.mutable_viewport()->set_width(IntAt(setup[kMetrics], "width"));
    result.mutable_viewport()->set_height(IntAt(setup[kMetrics], "height"));
    result.mutable_viewport()->set_scale(NumberAt(setup[kMetrics], "deviceScaleFactor"));
    CO_RETURN_IF_ERROR(co_await scope.page().main_frame().AwaitDrawn(scope.call));
  }
  co_return result;
}

}  // namespace

void AddSettingCommands(Handlers& handlers) { handlers.Add(Set); }

}  // namespace browserd
