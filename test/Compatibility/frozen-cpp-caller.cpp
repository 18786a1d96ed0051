// Frozen: see docs/compatibility.md.

#include "RefOps/Loader/Loader.h"

#include "llvm/Support/raw_ostream.h"

int main(int argc, char **argv) {
  llvm::ExitOnError orExit;
  refops::Program program = orExit(refops::loadProgram(argv[argc - 1]));
  refops::CompileOptions options;
  options.entry = "quantized";
  options.threads = 1;
  options.inputShapes = {{1, 2}};
  refops::Executable executable = orExit(program.compile(options));
  refops::Plan plan = orExit(executable.plan());

  const refops::TensorInfo &info = executable.signature().results[0];
  refops::Tensor scores =
      orExit(refops::Tensor::create(info.type, plan.resultShapes()[0]));
  refops::Buffer workspace =
      orExit(refops::Buffer::allocate(plan.workspaceSize()));
  const uint8_t features[] = {130, 124};
  orExit(executable.run(plan, {features}, {scores.data()}, workspace.data()));
  llvm::outs() << info.name << ": " << static_cast<int>(scores.get(0)) << " "
               << static_cast<int>(scores.get(1)) << "\n";
  return 0;
}
