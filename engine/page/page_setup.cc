#include "engine/page/page_setup.h"

#include "policy/browser_profile.h"

namespace browserd {

Json DeviceMetrics(const v1::Viewport& viewport, double scale, bool mobile) {
  return {{"width", viewport.width()},         {"height", viewport.height()}, {"screenWidth", viewport.width()},
          {"screenHeight", viewport.height()}, {"deviceScaleFactor", scale},  {"mobile", mobile}};
}

PageSetup SetupFor(const v1::BrowserSettings& settings, Purpose purpose, const std::string& user_agent) {
  PageSetup setup;
  Json& metrics = setup["Emulation.setDeviceMetricsOverride"] = DeviceMetrics(settings.viewport());
  // The page lays out at full size, but only one pixel of it is drawn.
  if (purpose == Purpose::kRead) metrics["dontSetVisibleSize"] = true;
  // How our script speaks up between calls. A page's own world does not get it.
  if (purpose == Purpose::kCommands)
    setup["Runtime.addBinding"] = {{"name", "reportToServer"}, {"executionContextName", "browserd"}};
  if (settings.timezone() != DefaultSettings().timezone()) {
    setup["Emulation.setTimezoneOverride"] = {{"timezoneId", settings.timezone()}};
  }
  if (settings.locale() != DefaultSettings().locale() || settings.has_user_agent()) {
    setup["Emulation.setLocaleOverride"] = {{"locale", settings.locale()}};
    setup["Emulation.setUserAgentOverride"] = {
        {"userAgent", settings.has_user_agent() ? settings.user_agent() : user_agent},
        {"acceptLanguage", settings.locale()}};
  }
  return setup;
}

}  // namespace browserd
