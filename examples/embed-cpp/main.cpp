// Reads two seven-segment displays: embed-cpp ../seven-segment.mlir

#include "RefOps/Loader/Loader.h"

#include <iostream>

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: embed-cpp seven-segment.mlir\n";
    return 1;
  }
  // Errors are values. This prints one and exits; a service would not.
  llvm::ExitOnError check("error: ");

  refops::Program program = check(refops::loadProgram(argv[1]));
  refops::Executable network = check(program.compile());
  refops::Plan plan = check(network.plan({{2, 7}}));
  std::vector<char> workspace(plan.workspaceSize());

  float segments[2][7] = {{0, 1, 1, 0, 0, 1, 1}, {1, 1, 0, 1, 1, 0, 1}};
  float digits[2];
  check(network.run(plan, {segments}, {digits}, workspace.data()));
  std::cout << "digits: " << digits[0] << " " << digits[1] << "\n";
}
