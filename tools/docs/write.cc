// Writes the generated pages into the folder that it is given.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tools/docs/reference.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::ofstream(folder / "commands.md") << browserd::CommandReference();
  std::ofstream(folder / "rpcs.md") << browserd::CallReference();
  std::ofstream(folder / "configuration.md") << browserd::ConfigurationReference();
  std::ostringstream limits;
  limits << std::ifstream(folder / "limits.md").rdbuf();
  std::ofstream(folder / "limits.md") << browserd::WithFieldLimits(limits.str());
}
