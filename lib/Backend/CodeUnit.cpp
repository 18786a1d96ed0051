#include "Backend/CodeUnit.h"

#include "Backend/Backend.h"
#include "System/Jobs.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;
using namespace refops;

Expected<std::unique_ptr<CodeUnit>>
CodeUnit::create(const mlir::ref::Target &target) {
  auto unit = std::make_unique<CodeUnit>();
  if (Error error = createTargetMachine(target).moveInto(unit->machine))
    return error;
  collectErrors(unit->context, unit->errors);
  unit->context.setDiscardValueNames(true);
  return unit;
}

void refops::connectUnits(CodeUnits units) {
  Module &entry = *units[0]->module;
  for (const auto &unit : units.drop_front())
    for (Function &kernel : unit->module->getFunctionDefs()) {
      kernel.setLinkage(Function::ExternalLinkage);
      Function *declared = entry.getFunction(kernel.getName());
      if (!declared)
        continue;
      for (User *call : declared->users())
        for (auto [argument, operand] :
             zip_equal(kernel.args(), cast<CallBase>(call)->args()))
          if (argument.use_empty())
            operand.set(PoisonValue::get(operand->getType()));
    }
  dropUnused(entry);
}

Expected<std::vector<std::string>> refops::generateObjects(CodeUnits units) {
  hurry(*units[0]->module, units[0]->machine.get());
  std::vector<std::string> objects(units.size());
  // The largest first, so that the threads end together.
  SmallVector<std::pair<unsigned, size_t>> bySize;
  for (auto [number, unit] : enumerate(units))
    bySize.emplace_back(unit->module->getInstructionCount(), number);
  sort(bySize, std::greater());
  forEachJob(units.size(), [&](size_t job) {
    size_t number = bySize[job].second;
    CodeUnit &unit = *units[number];
    SmallString<0> object;
    raw_svector_ostream out(object);
    if (Error error =
            generateCode(*unit.module, *unit.machine,
                         CodeGenFileType::ObjectFile, out, /*isAwaited=*/true))
      unit.errors += toString(std::move(error));
    objects[number] = object.str();
    unit.module.reset();
  });
  for (const auto &unit : units)
    if (!unit->errors.empty())
      return createStringError(StringRef(unit->errors).rtrim());
  return objects;
}

Expected<std::unique_ptr<Module>> refops::joinUnits(CodeUnits units,
                                                    LLVMContext &context) {
  hurry(*units[0]->module);
  auto whole = std::make_unique<Module>("refops", context);
  Linker linker(*whole);
  std::vector<std::string> kernels;
  for (const auto &unit : units) {
    // Bitcode is the way from one context to another.
    std::string bytes;
    raw_string_ostream out(bytes);
    WriteBitcodeToFile(*std::exchange(unit->module, nullptr), out);
    auto copy = parseBitcodeFile({bytes, "refops"}, context);
    if (!copy)
      return copy;
    if (unit != units[0])
      for (Function &kernel : (*copy)->getFunctionDefs())
        kernels.emplace_back(kernel.getName());
    if (linker.linkInModule(std::move(*copy)))
      return createStringError("internal error: the kernels do not link");
  }
  for (const std::string &name : kernels)
    whole->getFunction(name)->setLinkage(Function::InternalLinkage);
  dropUnused(*whole);
  return whole;
}
