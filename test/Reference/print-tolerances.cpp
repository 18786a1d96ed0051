// print-tolerances PROGRAM ENTRY LITERAL...: what --check allows each result.

#include "Inspect/ReferenceRun.h"
#include "RefOps/Loader/Loader.h"
#include "Tensor/Text.h"

#include "llvm/Support/Format.h"

int main(int argc, char **argv) {
  llvm::ExitOnError orExit;
  refops::Program program = orExit(refops::loadProgram(argv[1]));
  std::vector<refops::Tensor> inputs;
  for (const char *literal : llvm::ArrayRef(argv + 3, argv + argc))
    inputs.push_back(orExit(refops::parseLiteral(literal)));
  refops::ReferenceResults results = orExit(
      refops::runReference(program, argv[2], inputs, /*withTolerances=*/true));
  for (double tolerance : results.tolerances)
    llvm::outs() << llvm::format("%.6f\n", tolerance);
  return 0;
}
