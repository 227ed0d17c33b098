#pragma once

#include <filesystem>
#include <string>

namespace browserd::testing {

std::string Contents(const std::filesystem::path& file);

// A path in the test's own folder that nothing else uses.
std::string ScratchPath(std::string_view name);

// Gives the path of a new file with these bytes, which can also be run.
std::string WriteScratch(std::string_view name, std::string_view bytes);

// A PEM file with a key and a self-signed certificate for localhost and 127.0.0.1.
std::string MakeCertificate();

}  // namespace browserd::testing
