// Screenshots, PDFs, downloads and the screencast.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "engine/commands/element_actions.h"
#include "engine/commands/handlers.h"
#include "engine/commands/opening.h"
#include "engine/session/loading.h"
#include "engine/session/logins.h"
#include "engine/session/screencast.h"
#include "policy/media_types.h"
#include "policy/proto_json.h"

namespace browserd {
namespace {

constexpr double kMaxPixels = 50e6;

// The part of the document to capture; null for the viewport.
Task<Json> ClipFor(Scope& scope, const v1::Screenshot& args) {
  if (!args.full_page() && args.selector().empty()) co_return Json();
  v1::Box box;
  if (!args.selector().empty()) {
    CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
    CO_ASSIGN_OR_RETURN(const Json in_frame, co_await scope.Ask(locator, "boxOnScreen"));
    CO_ASSIGN_OR_RETURN(box, co_await BoxInTab(scope.call, locator.frame, in_frame));
  }
  CO_ASSIGN_OR_RETURN(const Json metrics, co_await scope.page().channel().Send(scope.call, "Page.getLayoutMetrics"));
  const Json& view = At(metrics, "cssVisualViewport");
  if (args.selector().empty()) {
    box.set_x(-NumberAt(view, "pageX"));
    box.set_y(-NumberAt(view, "pageY"));
    box.set_width(NumberAt(metrics, "cssContentSize", "width"));
    box.set_height(NumberAt(metrics, "cssContentSize", "height"));
  }
  const double scale =
      NumberAt(scope.tab->window->context().setup().at("Emulation.setDeviceMetricsOverride"), "deviceScaleFactor");
  if (box.width() * box.height() * scale * scale > kMaxPixels) {
    co_return Error(code::kEngineError, "the picture would have over 50 megapixels; take the viewport or an element",
                    "too_large");
  }
  const bool fits = box.x() >= 0 && box.y() >= 0 && box.x() + box.width() <= NumberAt(view, "clientWidth") &&
                    box.y() + box.height() <= NumberAt(view, "clientHeight");
  co_return Json{{"captureBeyondViewport", !fits},
                 {"clip",
                  {{"x", box.x() + NumberAt(view, "pageX")},
                   {"y", box.y() + NumberAt(view, "pageY")},
                   {"width", std::max(box.width(), 1.0)},
                   {"height", std::max(box.height(), 1.0)},
                   {"scale", 1}}}};
}

Task<> Annotate(Scope& scope, bool whole_page) {
  CO_ASSIGN_OR_RETURN(
      const std::vector<Row> rows,
      co_await scope.workspace().snapshotter.Take(scope.call, scope.page(), {scope.page().frames().main()}, false));
  std::map<std::shared_ptr<Frame>, std::vector<int>> refs;
  for (const Row& row : rows) {
    if (!row.interactive || row.ref == 0 || !(row.on_screen || whole_page)) continue;
    if (const auto frame = scope.workspace().refs.FrameOf(row.ref); frame.ok()) refs[*frame].push_back(row.ref);
  }
  for (const auto& [frame, numbers] : refs) CO_RETURN_IF_ERROR(co_await frame->Run(scope.call, "annotate", numbers));
  co_return absl::OkStatus();
}

// Fails rather than leave a frame unsearched.
Task<> MaskSecrets(Scope& scope) {
  for (const auto& [id, frame] : std::map(scope.page().frames().all())) {
    CO_ASSIGN_OR_RETURN(const Json texts, co_await frame->Run(scope.call, "textsToMask"));
    std::vector<size_t> secret;
    for (size_t i = 0; i < texts.size(); ++i) {
      if (scope.session().secrets().Redact(AsString(texts[i])) != AsString(texts[i])) secret.push_back(i);
    }
    if (secret.empty()) continue;
    CO_RETURN_IF_ERROR(co_await frame->Run(scope.call, "mask", secret));
    // A frame in another process draws on its own time.
    for (int i = 0; frame->parent() && i < 2; ++i) CO_RETURN_IF_ERROR(co_await frame->AwaitDrawn(scope.call));
  }
  co_return absl::OkStatus();
}

Task<v1::ScreenshotResult> Screenshot(Scope& scope, const v1::Screenshot& args) {
  CO_RETURN_IF_ERROR(co_await scope.page().AwaitArrival(scope.call));
  const std::string format = args.format() == v1::IMAGE_FORMAT_JPEG ? "jpeg" : "png";
  CO_ASSIGN_OR_RETURN(Json params, co_await ClipFor(scope, args));
  params.update({{"format", format}, {"optimizeForSpeed", true}});
  if (format == "jpeg") params["quality"] = args.has_quality() ? args.quality() : 80;
  const absl::Cleanup tidy = [&] {
    for (const auto& [id, frame] : scope.page().frames().all()) frame->Tell("removeOverlay");
  };
  const bool has_password = !scope.session().logins().passwords().empty();
  if (has_password || (scope.for_model && !scope.session().secrets().empty()))
    CO_RETURN_IF_ERROR(co_await MaskSecrets(scope));
  if (args.annotate()) CO_RETURN_IF_ERROR(co_await Annotate(scope, params.contains("clip")));
  CO_ASSIGN_OR_RETURN(const Json shot,
                      co_await scope.page().channel().Send(scope.call, "Page.captureScreenshot", std::move(params)));
  v1::ScreenshotResult result;
  result.set_type("image/" + format);
  if (!absl::Base64Unescape(StringAt(shot, "data"), result.mutable_data()) || result.data().empty()) {
    co_return Error(code::kEngineError, "the picture is too tall or wide for this format", "too_large");
  }
  co_return result;
}

Task<v1::PdfResult> Pdf(Scope& scope, const v1::Pdf& args) {
  CO_RETURN_IF_ERROR(co_await scope.page().AwaitArrival(scope.call));
  cdp::Channel& channel = scope.page().channel();
  CO_ASSIGN_OR_RETURN(
      const Json printed,
      co_await channel.Send(scope.call, "Page.printToPDF",
                            {{"landscape", args.landscape()},
                             {"printBackground", !args.has_print_background() || args.print_background()},
                             {"preferCSSPageSize", args.prefer_css_page_size()},
                             {"generateTaggedPDF", false},
                             {"transferMode", "ReturnAsStream"}}));
  const auto fits = [](int64_t size) {
    return size <= kMaxFileBytes ? absl::OkStatus() : Error(code::kEngineError, "the PDF is over 100 MB", "too_large");
  };
  v1::PdfResult result;
  CO_ASSIGN_OR_RETURN(*result.mutable_data(),
                      co_await cdp::ReadStream(scope.call, channel, StringAt(printed, "stream"), fits));
  co_return result;
}

Task<> StartDownloadOf(Scope& scope, const std::string& text) {
  CO_ASSIGN_OR_RETURN(const Url url, ClearUrl(scope, text));
  Workspace& workspace = scope.workspace();
  workspace.interceptor.downloading_tab = scope.page().id();
  workspace.interceptor.refused_download_status = 0;
  absl::Status opened = co_await workspace.Configure(scope.call, workspace.interceptor.Setup());
  if (opened.ok()) opened = co_await OpenUrl(scope.call, scope.page(), scope.tab->window->route(), url.text);
  if (scope.page().navigation().pending()) scope.page().channel().Start("Page.stopLoading");
  workspace.interceptor.downloading_tab.clear();
  std::ignore = co_await workspace.Configure(scope.session().life().Within(1s), workspace.interceptor.Setup());
  if (const int status = workspace.interceptor.refused_download_status; status != 0) {
    co_return ExplainLoad({.url = url.text, .status = status}, scope.tab->window->route());
  }
  co_return ReasonOf(opened) == "download" ? absl::OkStatus() : opened;
}

Task<v1::DownloadResult> Download(Scope& scope, const v1::Download& args) {
  if (!args.selector().empty() && !args.url().empty()) co_return Invalid("give selector or url, not both");
  Workspace& workspace = scope.workspace();
  const int max_bytes = args.has_max_bytes() ? args.max_bytes() : int{kMaxFileBytes};
  if (args.offset() > 0) co_return workspace.downloads.Part(args.offset(), max_bytes);
  const auto skipped =
      args.selector().empty() && args.url().empty() ? std::nullopt : std::optional(workspace.downloads.begun());
  if (!args.url().empty()) CO_RETURN_IF_ERROR(co_await StartDownloadOf(scope, args.url()));
  if (!args.selector().empty()) {
    CO_ASSIGN_OR_RETURN(const Locator locator, scope.Locate(args.selector()));
    CO_RETURN_IF_ERROR(co_await ClickOn(scope, locator));
  }
  CO_ASSIGN_OR_RETURN(v1::DownloadResult result, co_await workspace.downloads.Collect(scope.call, skipped));
  if (result.type().empty()) result.set_type(MediaTypeOf(result.name()));
  for (const auto& exchange : workspace.network.latest()) {
    if (exchange->request.url() == result.url() && exchange->request.has_mime_type())
      result.set_type(exchange->request.mime_type());
  }
  if (result.size() <= max_bytes) co_return result;
  workspace.downloads.GiveInParts(std::move(result));
  co_return workspace.downloads.Part(0, max_bytes);
}

Task<> SendFrame(const ReplySink& send, const Call& call, const ScreencastFrame& frame) {
  v1::CommandResponse reply;
  reply.set_more(true);
  reply.mutable_screencast()->set_data(frame.image);
  reply.mutable_screencast()->set_timestamp(frame.timestamp);
  return send(call, std::move(reply));
}

Task<> Broadcast(Call stream, Call running, std::shared_ptr<Session> session, Json params, const ReplySink& send) {
  {
    const Subscription to_stream = running.CancelWith(stream);
    Screencast screencast(session, Screencast::Hiding::kPasswords, std::move(params));
    for (absl::StatusOr<ScreencastFrame> frame; (frame = co_await screencast.Next(running)).ok();) {
      if (!frame->withheld && !(co_await SendFrame(send, running, *frame)).ok()) break;
    }
  }
  v1::CommandResponse last;
  last.mutable_screencast()->set_stopped(true);
  co_return co_await send(stream, std::move(last));
}

Task<v1::ScreencastResult> ControlScreencast(Scope& scope, const v1::Screencast& args) {
  std::optional<Call>& running = scope.workspace().screencast;
  if (running) running->Cancel(absl::CancelledError());
  v1::ScreencastResult result;
  if (args.action() == v1::Screencast::ACTION_STOP) {
    result.set_stopped(true);
    co_return result;
  }
  Json params = {{"format", args.format() == v1::IMAGE_FORMAT_PNG ? "png" : "jpeg"},
                 {"quality", args.has_quality() ? args.quality() : 80}};
  if (args.has_max_width()) params["maxWidth"] = args.max_width();
  if (args.has_max_height()) params["maxHeight"] = args.max_height();
  scope.follow_up = [call = running.emplace(scope.session().life().Branch()),
                     session = std::weak_ptr(scope.open_session), params](const Call& stream, const ReplySink& send) {
    return Broadcast(stream, call, session.lock(), params, send);
  };
  result.set_started(true);
  co_return result;
}

}  // namespace

void AddCaptureCommands(Handlers& handlers) {
  handlers.Add(Screenshot);
  handlers.Add(Pdf);
  handlers.Add(Download);
  handlers.Add(ControlScreencast);
}

}  // namespace browserd
