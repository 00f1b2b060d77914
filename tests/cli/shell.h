// Runs a shell command in the project's root directory, and captures its standard output and exit
// status.
#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <string>

namespace ftpl {

struct ProcessOutput {
  int status = 0;
  std::string text;

  bool contains(const std::string& substring) const { return text.contains(substring); }
};

inline ProcessOutput run_shell(const std::string& command) {
  FILE* pipe = popen(("cd '" FTPL_SOURCE_DIR "' && " + command).c_str(), "r");
  ProcessOutput output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe))
    output.text += static_cast<char>(c);
  const int status = pclose(pipe);
  output.status = WEXITSTATUS(status);
  return output;
}

inline ProcessOutput run_ftpl(const std::string& arguments) {
  return run_shell("'" FTPL_PROGRAM "' " + arguments);
}

}  // namespace ftpl
