#include "engine/page/warm_up.h"

#include "engine/page/js/warm_up_script.h"

namespace browserd {

Task<> WarmUp(Call call, std::shared_ptr<Page> page) {
  Frame frame(page->id(), {}, page->main_frame().channel(), WarmUpScript());
  for (int step = 0;; ++step) {
    CO_ASSIGN_OR_RETURN(const Json more, co_await frame.Run(call, "warmUpStep", step));
    if (more != true) co_return absl::OkStatus();
    CO_RETURN_IF_ERROR(call.Check());
  }
}

}  // namespace browserd
