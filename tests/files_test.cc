// Whatever travels as bytes: uploads, downloads, pictures and PDFs.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "engine/base/random.h"
#include "tests/support/test_stream.h"

namespace browserd::testing {
namespace {

class FilesTest : public SessionTest {
 protected:
  // The size of the latest picture, and the colour at one of its points.
  Json Inspect(int x, int y) {
    return stream.Eval(absl::StrCat(
        R"(const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(')", absl::Base64Escape(stream.file),
        R"(')])); const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
        canvas.drawImage(image, 0, 0); [image.width, image.height, canvas.getImageData()",
        x, ",", y, ", 1, 1).data.slice(0, 3).join()]"));
  }
};

TEST_F(FilesTest, UploadsToHiddenInputsAndChoosers) {
  Open(R"html(<input id=a type=file hidden onchange="log([files[0].name, files[0].type, files[0].size])"><p>no</p>
      <button onclick="const i = document.createElement('input'); i.type = 'file'; i.onchange = () => log(i.files[0].name); i.click()">b</button>)html");
  const Json file = {{"name", "é.csv"}, {"data", absl::Base64Escape("a,b")}};
  EXPECT_THAT(Do("upload", On("#a", {{"files", {file}}})), Has(R"({"uploaded": 1, "selector": "#a"})"));
  Do("upload", On("button", {{"files", {file}}}));
  EXPECT_EQ(Log(), "é.csv,text/csv,3 é.csv");
  EXPECT_THAT(Try("upload", On("#a", {{"files", {file, file}}})), FailsWith("invalid_argument", "bad_value"));
  EXPECT_THAT(Try("upload", On("p", {{"files", {file}}})), FailsWith("engine_error", "no_file_input"));
}

TEST_F(FilesTest, TheCliCarriesLargeFilesBothWaysByPath) {
  const std::string bytes = RandomBytes(9'000'000);
  site.Handle("/mirror", [&](const HttpRequest& request) {
    return HttpReply{.body = request.body == bytes ? "same" : "differs"};
  });
  const std::string page =
      site.Page(R"html(<input type=file onchange="fetch('/mirror', {method: 'POST', body: files[0]})
      .then(r => r.text()).then(t => document.body.append(t))">)html");
  const std::string saved = ScratchPath("saved.bin");
  std::string lines;
  for (const Json& line :
       {Json{{"navigate", {{"url", page}}}},
        Json{{"upload", On("input", {{"files", {WriteScratch("in.bin", bytes)}}})}}, Json{{"wait", {{"text", "same"}}}},
        Json{{"download", {{"url", site.Add("/big", {.body = bytes})}, {"path", saved}}}}}) {
    lines += line.dump() + "\n";
  }
  const Finished run = RunProgram({kBrowserd, "command", "--server", SharedServer().address()}, lines);
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.out, AllOf(HasSubstr(saved), Not(HasSubstr("\"data\""))));
  EXPECT_TRUE(Contents(saved) == bytes);
}

TEST_F(FilesTest, AnUploadPastTheLimitIsRefusedAndTheStreamGoesOn) {
  Open("<input type=file><p>a</p>");
  v1::CommandRequest part =
      Parse<v1::CommandRequest>({{"id", "u"}, {"more", true}, {"upload", On("input", {{"files", {{{"name", "a"}}}}})}});
  part.mutable_upload()->mutable_files(0)->mutable_data()->resize(size_t{51} << 20U);
  stream.WriteMessage(part);
  part.set_more(false);
  stream.WriteMessage(part);
  EXPECT_THAT(stream.Read(), FailsWith("invalid_argument", "too_large"));
  EXPECT_EQ(stream.TextOf("p"), "a");
}

TEST_F(FilesTest, DownloadsByClickByUrlAndAfterwards) {
  const std::string bytes = RandomBytes(5'000'000);
  site.Handle("/report", [&](const HttpRequest& request) -> HttpReply {
    if (!request.headers.contains("cookie")) return {.status = 403};
    return {.body = bytes,
            .type = "application/pdf",
            .headers = {{"Content-Disposition", "inline; filename=\"../may.pdf\""}}};
  });
  Open(R"(<a id=made download=note.txt href="data:text/plain,hello">a</a> <a id=sent href=/report>b</a><p>c</p>)");
  EXPECT_THAT(Try("download", {{"url", site.Url("/report")}}), FailsWith("http_error"));
  stream.Eval("document.cookie = 'in=1'");
  const Json report = Do("download", {{"url", site.Url("/report")}});
  EXPECT_THAT(report, AllOf(Has(R"({"size": 5000000, "type": "application/pdf"})"),
                            Text("name", AllOf(HasSubstr("may.pdf"), Not(HasSubstr("/"))))));
  EXPECT_TRUE(stream.file == bytes);
  EXPECT_GT(stream.chunks, 1);
  EXPECT_THAT(Do("download", On("#sent")), Has(R"({"size": 5000000})"));
  EXPECT_THAT(Try("click", On("#made")), Has(R"({"effects": {"downloads": [{"name": "note.txt"}]}})"));

  TestStream other(SharedServer());
  other.Do("session_open");
  EXPECT_THAT(other.Try("download", Json::object(), {{"timeoutMs", 300}}), FailsWith("timeout", "no_download"));
  Do("download");
  EXPECT_EQ(stream.file, "hello");
  EXPECT_THAT(TryBriefly("download", On("p")), FailsWith("timeout", "no_download"));
  stream.Eval("made.href = URL.createObjectURL(new Blob([new Uint8Array(101 << 20)]))");
  EXPECT_THAT(Try("download", On("#made")), FailsWith("engine_error", "too_large"));
}

TEST_F(FilesTest, TakesScreenshots) {
  Open(
      R"(<body style="margin:0;height:2000px;background:#fff"><button style="width:80px;height:80px;border:0;background:#fff"></button>
      <div id=a style="position:absolute;top:1500px;width:40px;height:30px;background:#00f"></div><p hidden>a</p>)");
  EXPECT_THAT(Do("screenshot"), Text("type", "image/png"));
  EXPECT_EQ(Inspect(79, 40), (Json{1280, 720, "255,255,255"}));
  Do("screenshot", {{"annotate", true}});
  EXPECT_EQ(Inspect(79, 40), (Json{1280, 720, "204,0,0"}));
  Do("screenshot", {{"fullPage", true}});
  EXPECT_EQ(Inspect(9, 1510), (Json{1280, 2000, "0,0,255"}));
  Do("screenshot", On("#a"));
  EXPECT_EQ(Inspect(0, 0), (Json{40, 30, "0,0,255"}));
  Do("screenshot", {{"format", "jpeg"}, {"quality", 10}});
  EXPECT_THAT(stream.file, ::testing::StartsWith("\xFF\xD8"));
  EXPECT_EQ(stream.Eval("document.documentElement.children.length"), 2);
  EXPECT_THAT(TryBriefly("screenshot", On("p")), FailsWith("engine_error", "hidden"));
  stream.Eval("document.body.style.height = '900000px'");
  EXPECT_THAT(Try("screenshot", {{"fullPage", true}}), FailsWith("engine_error", "too_large"));
}

TEST_F(FilesTest, PrintsAPdf) {
  Open("<style>@page { size: 144pt 288pt }</style>a");
  Do("pdf", {{"landscape", true}});
  EXPECT_THAT(stream.file, ::testing::StartsWith("%PDF-"));
  Do("pdf", {{"preferCSSPageSize", true}});
  EXPECT_THAT(stream.file, HasSubstr("/MediaBox [0 0 144 288]"));
}

TEST_F(FilesTest, AScreencastSendsFramesOnChangeWhileOtherCommandsRun) {
  Open("<body>a");
  EXPECT_THAT(stream.Try("screencast", {{"action", "start"}, {"maxWidth", 320}}, {{"id", "cast"}}),
              Has(R"({"more": true, "screencast": {"started": true}})"));
  EXPECT_THAT(stream.Read(), Has(R"({"id": "cast", "more": true})"));
  const std::string first = stream.file;
  EXPECT_THAT(first, ::testing::StartsWith("\xFF\xD8"));
  stream.Write({{"evaluate", {{"script", "document.body.style.background = 'red'"}}}});
  while (!stream.Read().contains("more") || stream.file == first) continue;
  stream.Write({{"screencast", {{"action", "stop"}}}});
  Json last;
  while (StringAt(last, "id") != "cast" || FlagAt(last, "more")) last = stream.Read();
  EXPECT_THAT(last, Has(R"({"screencast": {"stopped": true}})"));
}

}  // namespace
}  // namespace browserd::testing
