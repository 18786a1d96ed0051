#include "Engine/AheadOfTime.h"

#include "Dialect/Interface.h"
#include "Engine/Backend.h"
#include "Engine/CHeader.h"
#include "Engine/Entry.h"
#include "Engine/Lowering.h"
#include "Engine/ObjectWeights.h"
#include "Engine/OpenMP.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

using namespace refops;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using mlir::ref::Target;

/// Generated code that calls expf must not reach itself, nor a program that
/// calls close the model. The host's C library stands in for the target's.
static bool isLibraryName(const std::string &name, const Target &target) {
  llvm::LibFunc known{};
  if (isOpenMPSymbol(name) ||
      llvm::TargetLibraryInfoImpl(target.triple).getLibFunc(name, known))
    return true;
  // A search of libm goes on into libc.
  static void *const libm = dlopen(LIBM_SO, RTLD_LAZY);
  return dlsym(libm, name.c_str()) != nullptr;
}

static Error checkName(StringRef name, const Target &target) {
  if (!isCIdentifier(name))
    return llvm::createStringError(
        "the name '" + printable(name) +
        "' is not an identifier that C and C++ leave free");
  // The header also defines NAME_error, and libc has an aio_error.
  for (const std::string &declared : {name.str(), name.str() + "_error"})
    if (isLibraryName(declared, target))
      return llvm::createStringError(
          "the name '" + declared +
          "' is that of a library function or variable");
  return Error::success();
}

static Expected<std::string> chooseName(StringRef given, StringRef entry,
                                        const Target &target) {
  if (given.empty())
    return llvm::errorToBool(checkName(entry, target)) ? "model" : entry.str();
  if (Error error = checkName(given, target))
    return error;
  return given.str();
}

static void nameFunctions(llvm::Module &module, StringRef name) {
  for (StringRef suffix : {llvm::StringLiteral(""), mlir::ref::kPlanSuffix,
                           mlir::ref::kWorkspaceSizeSuffix}) {
    llvm::Function *function =
        module.getFunction((kEntrySymbol + suffix).str());
    if (!function)
      continue;
    std::string symbol = (name + suffix).str();
    if (llvm::GlobalValue *namesake = module.getNamedValue(symbol))
      namesake->setName(symbol + ".local");
    function->setName(symbol);
  }
}

/// Fills in `info`, but for the target.
static Expected<std::unique_ptr<llvm::Module>>
buildModule(Program program, const ObjectOptions &options, const Target &target,
            llvm::TargetMachine &machine, llvm::LLVMContext &context,
            ObjectInfo &info) {
  Expected<Signature> signature = program.signature(options.compile.entry);
  if (!signature)
    return signature.takeError();
  if (Error error =
          chooseName(options.name, signature->name, target).moveInto(info.name))
    return error;
  auto lowered = lower(program.getImpl(), options.compile, options.triple);
  if (!lowered)
    return lowered.takeError();
  // The assembler holds the weights once more.
  if (Error error = checkMemory(lowered->weights->totalBytes()))
    return error;
  auto module =
      translate(program.getImpl(), *lowered, context,
                [&](llvm::Module &part) { optimize(part, target, machine); });
  if (!module)
    return module;
  if (Error error = attachWeights(**module, *lowered->weights))
    return error;
  // For profilers and debuggers, which may stop at any instruction.
  for (llvm::Function &function : (*module)->getFunctionDefs())
    function.setUWTableKind(llvm::UWTableKind::Async);
  nameFunctions(**module, info.name);
  info.entry = std::move(lowered->entry);
  info.needsOpenMP = llvm::any_of(**module, [](const llvm::Function &function) {
    return isOpenMPSymbol(function.getName());
  });
  return module;
}

Expected<ObjectInfo> refops::emitCode(Program program,
                                      const ObjectOptions &options,
                                      llvm::raw_pwrite_stream &out) {
  Expected<Target> target = Target::get(options.triple, options.compile.cpu);
  if (!target)
    return target.takeError();
  auto machine = createTargetMachine(*target);
  if (!machine)
    return machine.takeError();
  ObjectInfo info;
  info.triple = target->triple.str();
  info.cpu = target->cpu;

  std::string errors;
  llvm::LLVMContext context;
  collectErrors(context, errors);
  auto module = buildModule(std::move(program), options, *target, **machine,
                            context, info);
  if (!module)
    return module.takeError();
  if (options.format == CodeFormat::LLVM) {
    out << **module;
    return info;
  }

  llvm::legacy::PassManager passes;
  if ((*machine)->addPassesToEmitFile(
          passes, out, nullptr,
          options.format == CodeFormat::Object
              ? llvm::CodeGenFileType::ObjectFile
              : llvm::CodeGenFileType::AssemblyFile))
    return llvm::createStringError("LLVM cannot write such a file for " +
                                   info.triple);
  passes.run(**module);
  if (!errors.empty())
    return llvm::createStringError(StringRef(errors).rtrim());
  return info;
}

Error refops::printProgram(const Program &program,
                           const CompileOptions &options,
                           llvm::raw_ostream &out) {
  Program::Impl &source = program.getImpl();
  std::lock_guard lock(source.mutex);
  Specialized copy;
  if (!options.entry.empty() || !options.inputShapes.empty() ||
      source.module->getBody()->empty())
    if (Error error = specialize(source, options.entry, options.inputShapes)
                          .moveInto(copy))
      return error;
  if (!copy.module && source.isHollow)
    if (Error error = source.importForSizes("", {}).moveInto(copy.module))
      return error;
  // Imported layers have their names as locations, and would lose them.
  mlir::ModuleOp module = copy.module ? *copy.module : *source.module;
  auto isLayer = [](mlir::Operation *op) {
    return llvm::isa<mlir::NameLoc>(op->getLoc())
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  bool hasLayers = module.walk(isLayer).wasInterrupted();
  module.print(out, mlir::OpPrintingFlags().enableDebugInfo(hasLayers));
  return Error::success();
}
