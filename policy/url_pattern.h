#pragma once

#include <string_view>

namespace browserd {

// `*` stands for any characters. A pattern without a scheme may also leave out the URL's start.
bool MatchesUrlPattern(std::string_view pattern, std::string_view url);

}  // namespace browserd
