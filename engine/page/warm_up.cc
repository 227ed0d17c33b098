#include "engine/page/warm_up.h"

#include "engine/page/content.h"
#include "engine/page/js/warm_up_script.h"

namespace browserd {

Task<> WarmUp(Call call, std::shared_ptr<Page> page) {
  constexpr size_t kMaxChars = 10'000;
  Frame exercised(page->id(), {}, page->main_frame().channel(), WarmUpScript());
  for (int step = 0;; ++step) {
    CO_ASSIGN_OR_RETURN(const Json more, co_await exercised.Run(call, "warmUpStep", step));
    CO_RETURN_IF_ERROR(call.Check());
    if (more != true) break;
  }
  // V8 keeps what it compiles of our script, and uses it again in the next document.
  co_return (co_await ReadContent(call, page->main_frame(), "", v1::FORMAT_TEXT, kMaxChars)).status();
}

}  // namespace browserd
