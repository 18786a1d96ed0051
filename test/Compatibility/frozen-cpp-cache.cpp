// Frozen: see docs/compatibility.md. Takes Inputs/layers.mlir, and a
// folder for the cache.

#include "RefOps/Loader/Loader.h"

#include "llvm/Support/raw_ostream.h"

int main(int argc, char **argv) {
  llvm::ExitOnError orExit;
  refops::LoadOptions loading;
  loading.tracesLayers = true;
  refops::Program program =
      orExit(refops::loadProgram(argv[argc - 2], loading));
  refops::CompileOptions options;
  options.cache = argv[argc - 1];
  options.cacheBytes = 1 << 20;
  options.features = "";
  refops::Executable executable = orExit(program.compile(options));
  refops::Plan plan = orExit(executable.plan({{1, 2}}));
  std::vector<char> workspace(plan.workspaceSize());
  float x[] = {1, 2}, sums[2], doubled[2];
  orExit(executable.run(plan, {x}, {sums, doubled}, workspace.data()));
  llvm::outs() << "sum " << static_cast<int>(sums[0]) << ", doubled "
               << static_cast<int>(doubled[0]) << "\n";
}
