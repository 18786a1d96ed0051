#include "Export/ObjectWeights.h"

#include "Tensor/Limits.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

/// How far the 32-bit offsets of ordinary code reach.
constexpr size_t kNearBytes = size_t{1} << 31;
/// Well within that, since all the models of a program share the reach.
constexpr size_t kMostNearWeightBytes = 64 << 20;

/// Gives the constant a section that the linker may place at any distance, and
/// has the code load its address.
static void placeFar(GlobalVariable &data) {
  Module &module = *data.getParent();
  data.setSection(".lrodata");
  // The linkers for x86-64 then keep it out from between code and other data.
  if (module.getTargetTriple().isX86())
    data.setCodeModel(CodeModel::Large);
  convertUsersOfConstantsToInstructions(&data);
  auto *address = new GlobalVariable(
      module, data.getType(), /*isConstant=*/true, GlobalValue::PrivateLinkage,
      &data, data.getName() + ".address");
  DenseMap<Function *, Value *> loads;
  for (Use &use : make_early_inc_range(data.uses())) {
    auto *user = dyn_cast<Instruction>(use.getUser());
    if (!user)
      continue;
    Value *&load = loads[user->getFunction()];
    if (!load)
      load = IRBuilder<>(&user->getFunction()->front().front())
                 .CreateLoad(data.getType(), address, /*isVolatile=*/true);
    use.set(load);
  }
}

Error refops::attachWeights(Module &module, Weights &weights) {
  const Triple &triple = module.getTargetTriple();
  size_t total = weights.totalBytes();
  bool isFar = total > kMostNearWeightBytes && triple.isArch64Bit() &&
               triple.isOSBinFormatELF();
  if (!isFar && total >= kNearBytes)
    return createStringError("the weights take " + formatBytes(total) +
                             ", above the limit of " + formatBytes(kNearBytes) +
                             " in an object for " + triple.str());
  weights.drain([&](ArrayRef<std::string> symbols, StringRef bytes) {
    GlobalVariable *definition = nullptr;
    for (const std::string &symbol : symbols) {
      GlobalVariable *declaration = module.getNamedGlobal(symbol);
      if (!declaration)
        continue;
      if (!definition) {
        Constant *data = ConstantDataArray::getString(module.getContext(),
                                                      bytes, /*AddNull=*/false);
        definition =
            new GlobalVariable(module, data->getType(), /*isConstant=*/true,
                               GlobalValue::PrivateLinkage, data);
        definition->setAlignment(Align(mlir::ref::kBufferAlignment));
        definition->takeName(declaration);
      }
      declaration->replaceAllUsesWith(definition);
      declaration->eraseFromParent();
    }
    if (definition && isFar)
      placeFar(*definition);
  });
  return Error::success();
}
