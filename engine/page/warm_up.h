#pragma once

#include <memory>

#include "engine/page/page.h"

namespace browserd {

// Has a blank page's renderer do the first-use work of a typical page. Cancelling `call` stops it within one short
// step, and the page can be navigated at once.
Task<> WarmUp(Call call, std::shared_ptr<Page> page);

}  // namespace browserd
