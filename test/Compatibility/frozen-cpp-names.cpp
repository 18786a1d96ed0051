// Frozen: see docs/compatibility.md. Takes Inputs/names.mlir, then bytecode.

#include "RefOps/Loader/Loader.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

static llvm::ExitOnError orExit;

static void run(const refops::Program &program) {
  refops::Executable executable = orExit(program.compile());
  refops::Plan plan = orExit(executable.plan());
  const refops::Signature &signature = executable.signature();
  size_t x = orExit(signature.findInput("x"));
  size_t shifted = orExit(signature.findResult("shifted"));

  float xs[] = {1, 2}, shifts[] = {10, 20}, sums[2];
  const void *inputs[2];
  inputs[x] = xs;
  inputs[orExit(signature.findInput("shift"))] = shifts;
  std::vector<char> workspace(plan.workspaceSize());
  orExit(executable.run(plan, inputs, {sums}, workspace.data()));
  llvm::outs() << signature.inputs[x].dimensionNames[0] << " by "
               << signature.results[shifted].dimensionNames[1] << ": "
               << static_cast<int>(sums[0]) << " " << static_cast<int>(sums[1])
               << "\n";
}

int main(int argc, char **argv) {
  const char *text = argv[argc - 2], *bytecode = argv[argc - 1];
  refops::LoadOptions options;
  orExit(refops::loadProgram(bytecode, options));
  options.allowsBytecode = false;
  if (!llvm::errorToBool(refops::loadProgram(bytecode, options).takeError()))
    return 1;

  options.results = {"shifted"};
  options.sizes["batch"] = 1;
  run(orExit(refops::loadProgram(text, options)));
  auto file =
      orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(text)));
  run(orExit(refops::parseProgram(file->getBuffer(), "names", options)));
  return 0;
}
