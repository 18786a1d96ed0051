#include "Export/Dispatch.h"

#include "Backend/Lowering.h"
#include "Entries/Signatures.h"
#include "Target/CpuFeatures.h"
#include "Target/Interface.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace refops;
namespace ref = mlir::ref;

static std::string symbolOf(StringRef suffix, size_t variant) {
  return (kEntrySymbol + suffix + "." + Twine(variant)).str();
}

/// Gives a function of no arguments that returns the position of the first
/// variant that can run, plus 1; or their number plus 1. It remembers that,
/// and threads that race write the same.
static Function *addChooser(Module &module, ArrayRef<Variant> variants) {
  IRBuilder<> builder(module.getContext());
  Type *i32 = builder.getInt32Ty();
  auto *chosen = new GlobalVariable(module, i32, /*isConstant=*/false,
                                    GlobalValue::InternalLinkage,
                                    builder.getInt32(0), "ref.chosen");
  Function *function =
      Function::Create(FunctionType::get(i32, false), Function::InternalLinkage,
                       "ref.choose", module);
  auto addBlock = [&] {
    return BasicBlock::Create(module.getContext(), "", function);
  };
  builder.SetInsertPoint(addBlock());
  BasicBlock *known = addBlock(), *unknown = addBlock();
  LoadInst *before = builder.CreateLoad(i32, chosen);
  before->setAtomic(AtomicOrdering::Monotonic);
  builder.CreateCondBr(builder.CreateIsNotNull(before), known, unknown);
  builder.SetInsertPoint(known);
  builder.CreateRet(before);

  builder.SetInsertPoint(unknown);
  Value *choice = builder.getInt32(variants.size() + 1);
  for (size_t index : reverse(seq(variants.size())))
    choice =
        builder.CreateSelect(askForFeatures(builder, module.getTargetTriple(),
                                            variants[index].features),
                             builder.getInt32(index + 1), choice);
  builder.CreateStore(choice, chosen)->setAtomic(AtomicOrdering::Monotonic);
  builder.CreateRet(choice);
  return function;
}

/// The variants' checks are numbered one after the other, and the lack of a CPU
/// comes last.
static void addSwitch(Module &module, StringRef suffix, Function *chooser,
                      ArrayRef<Variant> variants) {
  Function *first = module.getFunction(symbolOf(suffix, 0));
  if (!first)
    return;
  Function *function =
      Function::Create(first->getFunctionType(), Function::ExternalLinkage,
                       kEntrySymbol + suffix, module);
  auto addBlock = [&] {
    return BasicBlock::Create(module.getContext(), "", function);
  };
  IRBuilder<> builder(addBlock());
  SwitchInst *choice =
      builder.CreateSwitch(builder.CreateCall(chooser), addBlock());
  SmallVector<Value *> arguments(make_pointer_range(function->args()));
  size_t checks = 0;
  for (auto [index, variant] : enumerate(variants)) {
    builder.SetInsertPoint(addBlock());
    choice->addCase(builder.getInt32(index + 1), builder.GetInsertBlock());
    Function *callee = module.getFunction(symbolOf(suffix, index));
    callee->setLinkage(Function::InternalLinkage);
    Value *status = builder.CreateCall(callee, arguments);
    builder.CreateRet(builder.CreateSelect(
        builder.CreateIsNull(status), status,
        builder.CreateAdd(status, builder.getInt32(checks))));
    checks += variant.entry.checks.size();
  }
  builder.SetInsertPoint(choice->getDefaultDest());
  builder.CreateRet(builder.getInt32(checks + 1));
}

/// Leaves the one that needs the most.
static void joinWorkspaceSizes(Module &module, ArrayRef<Variant> variants,
                               size_t bytes) {
  FunctionType *type = nullptr;
  for (size_t index : seq(variants.size())) {
    Function *own =
        module.getFunction(symbolOf(ref::kWorkspaceSizeSuffix, index));
    type = own->getFunctionType();
    own->eraseFromParent();
  }
  Function *function =
      Function::Create(type, Function::ExternalLinkage,
                       kEntrySymbol + ref::kWorkspaceSizeSuffix, module);
  IRBuilder<>(BasicBlock::Create(module.getContext(), "", function))
      .CreateRet(ConstantInt::get(type->getReturnType(), bytes));
}

Expected<CompiledEntry> refops::addDispatch(Module &module,
                                            std::vector<Variant> variants) {
  std::string cpus =
      join(map_range(variants, std::mem_fn(&Variant::cpu)), ", ");
  llvm::sort(variants, [](const Variant &x, const Variant &y) {
    return std::pair(x.features.size(), x.cpu) >
           std::pair(y.features.size(), y.cpu);
  });
  CompiledEntry all = variants.front().entry;
  all.checks.clear();
  for (auto [index, variant] : enumerate(variants)) {
    if (variant.entry.takesSizes() != all.takesSizes() ||
        variant.entry.lendsResults != all.lendsResults ||
        shapesOf(variant.entry.signature.results) !=
            shapesOf(all.signature.results))
      return createStringError("internal error: the CPUs' functions differ");
    append_range(all.checks, variant.entry.checks);
    all.grows |= variant.entry.grows;
    all.workspaceSize =
        std::max(all.workspaceSize, variant.entry.workspaceSize);
    for (StringRef suffix : kEntrySuffixes)
      if (Function *function =
              variant.module->getFunction((kEntrySymbol + suffix).str()))
        function->setName(symbolOf(suffix, index));
    if (Linker::linkModules(module, std::move(variant.module)))
      return createStringError("internal error: the CPUs' code does not link");
  }
  all.checks.push_back(
      {"this CPU", "it cannot run the code for any of " + cpus});

  Function *chooser = addChooser(module, variants);
  addSwitch(module, "", chooser, variants);
  addSwitch(module, ref::kPlanSuffix, chooser, variants);
  if (all.workspaceSize)
    joinWorkspaceSizes(module, variants, *all.workspaceSize);
  return all;
}
