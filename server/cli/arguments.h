#pragma once

namespace browserd::cli {

// Parses the arguments, runs the subcommand and returns the exit status.
int Run(int argc, char** argv);

}  // namespace browserd::cli
