#include "engine/browser/flags.h"

#include <absl/strings/str_cat.h>

#include "engine/browser/machine.h"

namespace browserd {
namespace {

// Adds what every Chromium that we start needs.
std::vector<std::string> Confined(std::vector<std::string> flags, uint16_t proxy_port, bool sandbox) {
  flags.insert(flags.end(),
               {
                   // Nothing leaves except through the proxy.
                   absl::StrCat("--proxy-server=http://127.0.0.1:", proxy_port),
                   "--proxy-bypass-list=<-loopback>",
                   "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
                   "--disable-quic",
                   "--webrtc-ip-handling-policy=disable_non_proxied_udp",
                   "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",

                   // A middle click would paste what another session, or a person, last selected.
                   "--blink-settings=selectionClipboardBufferAvailable=false,middleClickPasteAllowed=false",

                   // Every tab runs as if it were in front.
                   "--allow-pre-commit-input",
                   "--disable-background-timer-throttling",
                   "--disable-backgrounding-occluded-windows",
                   "--disable-popup-blocking",
                   "--disable-renderer-backgrounding",
               });
  if (SharedMemoryIsSmall()) flags.emplace_back("--disable-dev-shm-usage");
  if (!sandbox) flags.emplace_back("--no-sandbox");
  return flags;
}

}  // namespace

std::vector<std::string> ChromiumFlags(Purpose purpose, uint16_t proxy_port, bool sandbox) {
  std::string disabled_features =
      // Features that call home, or change which URL is opened.
      "HttpsUpgrades,OptimizationHints,MediaRouter,Translate,NetworkErrorLogging,Reporting,"
      // It holds a page's timers back after an input until the next frame, which would slow every action.
      "DeferRendererTasksAfterInput,"
      // Work that is wasted on a context that shows one page and is thrown away.
      "SpareRendererForSitePerProcess,RenderDocument,BackForwardCache,PaintHolding,ScriptStreaming,Prerender2";
  std::string enabled_features = "NetworkServiceInProcess2";
  // A page that speculation rules have fetched ahead opens without interception, and so past a run's domains, mocks and
  // headers. The value is JSON, escaped as a feature's parameter must be.
  enabled_features += R"(,PreloadingConfig:preloading_config/[{"preloading_type"%3A"Prefetch"%2C)"
                      R"("preloading_predictor"%3A"SpeculationRules"%2C"holdback"%3Atrue}])";
  // A read never scrolls, so painting 4000 pixels beyond the viewport is wasted.
  if (purpose == Purpose::kRead) enabled_features += ",ExpandCompositedCullRect:pixels/0";
  std::vector<std::string> flags = {
      "--headless",
      "--no-startup-window",
      "--no-first-run",
      "--mute-audio",
      "--hide-scrollbars",
      "--lang=en-US",
      "--log-level=2",
      "--password-store=basic",
      "--disable-background-networking",
      "--disable-breakpad",
      "--disable-component-update",
      "--disable-extensions",
      "--disable-field-trial-config",
      "--disable-sync",

      "--disable-gpu",
      "--disable-software-rasterizer",
      "--in-process-gpu",
      "--enable-features=" + enabled_features,
      "--disable-features=" + disabled_features,
  };
  if (purpose == Purpose::kRead) {
    flags.insert(
        flags.end(),
        {"--window-size=1,1",
         // A context's new tab gets the renderer that the context has. Contexts never share one, whatever the limit.
         "--renderer-process-limit=1",
         // Such a request is not seen until its page has gone, and so could cross into the next read.
         "--disable-blink-features=FetchLaterAPI",
         // A page is gone before V8's middle tier has paid for itself.
         "--js-flags=--no-maglev"});
  } else {
    // A session can hold a login, so each site gets its own process. A read holds nothing to protect.
    flags.emplace_back("--site-per-process");
  }
  return Confined(std::move(flags), proxy_port, sandbox);
}

std::vector<std::string> DesktopFlags(bool headless, uint16_t proxy_port, bool sandbox) {
  std::vector<std::string> flags = {
      "--no-first-run",
      "--no-default-browser-check",
      "--hide-crash-restore-bubble",
      "--log-level=2",
      "--site-per-process",
      // A script that the server runs could reach into an extension's.
      "--disable-extensions",
      // These change which URL is opened, or show a page without the events of loading one.
      "--disable-features=HttpsUpgrades,BackForwardCache,Prerender2,DeferRendererTasksAfterInput",
  };
  if (headless) flags.insert(flags.end(), {"--headless", "--no-startup-window", "--hide-scrollbars", "--disable-gpu"});
  return Confined(std::move(flags), proxy_port, sandbox);
}

}  // namespace browserd
