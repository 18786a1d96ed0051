// Frozen: see docs/compatibility.md. Takes Inputs/states.mlir.

#include "RefOps/Loader/Loader.h"

#include <iostream>

int main(int argc, char **argv) {
  llvm::ExitOnError check;
  refops::CompileOptions options;
  options.states = {"past.history=present.history"};
  options.weights = refops::Precision::Int8;
  options.compute = refops::Precision::AsGiven;
  refops::Executable model =
      check(check(refops::loadProgram(argv[argc - 1])).compile(options));
  const refops::State &state = model.states().front();

  constexpr int64_t kSteps = 200;
  float history[2][kSteps], column[] = {1, 2}, none[2] = {}, sums[2], total[2];
  for (int64_t length = 0; length < kSteps; ++length) {
    refops::Plan plan = check(model.plan({{2, 1}, {2, length}, {2}}, kSteps));
    std::vector<char> workspace(plan.workspaceSize());
    check(model.run(plan, {column, history, none}, {sums, history, total},
                    workspace.data()));
  }
  std::cout << state.input << " " << state.result << " "
            << state.axis.value_or(9) << " " << state.appends << ": " << sums[0]
            << " " << sums[1] << "\n";
}
