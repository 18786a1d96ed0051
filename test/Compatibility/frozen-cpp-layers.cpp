// Frozen: see docs/compatibility.md. Lists the layers of a model's kernels.

#include "RefOps/Loader/Loader.h"

#include "llvm/Support/raw_ostream.h"

int main(int argc, char **argv) {
  llvm::ExitOnError orExit;
  refops::LoadOptions options;
  options.mapsFiles = true;
  refops::Program program =
      orExit(refops::loadProgram(argv[argc - 1], options));
  refops::Executable executable = orExit(program.compile({}));
  for (const refops::Kernel &kernel : executable.kernels())
    for (const refops::Kernel::Layer &layer : kernel.layers)
      llvm::outs() << layer.type << " " << layer.name << "\n";
}
