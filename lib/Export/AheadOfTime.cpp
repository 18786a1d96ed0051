#include "Export/AheadOfTime.h"

#include "Backend/Backend.h"
#include "Backend/Lowering.h"
#include "Backend/OpenMP.h"
#include "Export/CHeader.h"
#include "Export/Dispatch.h"
#include "Export/ObjectWeights.h"
#include "Export/SharedLibrary.h"
#include "Export/StackMeter.h"
#include "Program/Specialize.h"
#include "Runtime/Precompute.h"
#include "Target/CpuFeatures.h"
#include "Target/Interface.h"
#include "Target/Loops.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Regex.h"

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
  for (StringRef suffix : kEntrySuffixes) {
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

/// Has the loops ask the function in NAME_is_cancelled, which the program may
/// set. Returns whether there are any.
static bool addCancelling(llvm::Module &module, StringRef name) {
  llvm::Function *poll = module.getFunction(mlir::ref::kCancelFunction);
  if (!poll)
    return false;
  poll->setLinkage(llvm::Function::InternalLinkage);
  poll->setName("ref.poll");
  auto addBlock = [&] {
    return llvm::BasicBlock::Create(module.getContext(), "", poll);
  };
  llvm::IRBuilder<> builder(addBlock());
  llvm::BasicBlock *asking = addBlock(), *unset = addBlock();
  llvm::Value *callback =
      builder.CreateLoad(builder.getPtrTy(),
                         new llvm::GlobalVariable(
                             module, builder.getPtrTy(), /*isConstant=*/false,
                             llvm::GlobalValue::ExternalLinkage,
                             llvm::ConstantPointerNull::get(builder.getPtrTy()),
                             name + "_is_cancelled"));
  builder.CreateCondBr(builder.CreateIsNull(callback), unset, asking);
  builder.SetInsertPoint(asking);
  builder.CreateRet(builder.CreateCall(poll->getFunctionType(), callback));
  builder.SetInsertPoint(unset);
  builder.CreateRet(builder.getInt32(0));
  return true;
}

static Expected<Variant> buildVariant(Program::Impl &program,
                                      ObjectOptions options, StringRef cpu,
                                      llvm::LLVMContext &context) {
  options.compile.cpu = cpu;
  auto target = Target::get(options.triple, cpu, options.compile.features);
  if (!target)
    return target.takeError();
  auto machine = createTargetMachine(*target);
  if (!machine)
    return machine.takeError();
  auto lowered =
      lower(program, options.compile, options.triple, *target, precompute);
  if (!lowered)
    return lowered.takeError();
  // The assembler holds the weights once more.
  if (Error error = checkMemory(lowered->weights->totalBytes()))
    return error;
  auto module = joinUnits(lowered->units, context);
  if (!module)
    return module.takeError();
  if (Error error = attachWeights(**module, *lowered->weights))
    return error;
  return Variant{target->cpu, neededFeatures(**machine), std::move(*module),
                 std::move(lowered->entry)};
}

/// Fills in the name and the entry of `info`.
static Expected<std::unique_ptr<llvm::Module>>
buildModule(const Program &program, const ObjectOptions &options,
            llvm::ArrayRef<StringRef> cpus, const Target &target,
            llvm::LLVMContext &context, ObjectInfo &info) {
  Expected<Signature> signature = program.signature(options.compile.entry);
  if (!signature)
    return signature.takeError();
  if (Error error =
          chooseName(options.name, signature->name, target).moveInto(info.name))
    return error;
  std::lock_guard lock(program.getImpl().mutex);
  std::vector<Variant> variants;
  for (StringRef cpu : cpus)
    if (Error error = buildVariant(program.getImpl(), options, cpu, context)
                          .moveInto(variants.emplace_back()))
      return error;
  if (variants.size() == 1) {
    info.entry = std::move(variants[0].entry);
    return std::move(variants[0].module);
  }
  auto module = std::make_unique<llvm::Module>("refops", context);
  if (Error error =
          addDispatch(*module, std::move(variants)).moveInto(info.entry))
    return error;
  mergeConstants(*module);
  return module;
}

/// With several CPUs, the code that picks one is for the generic CPU.
static Expected<Target> baseTarget(const ObjectOptions &options,
                                   llvm::ArrayRef<StringRef> cpus) {
  Expected<Target> first =
      Target::get(options.triple, cpus[0], options.compile.features);
  if (!first || cpus.size() == 1)
    return first;
  if (llvm::is_contained(cpus, ""))
    return llvm::createStringError("the list of CPUs has an empty name");
  for (StringRef cpu : cpus)
    if (Error error = Target::get(options.triple, cpu).takeError())
      return error;
  if (!canAskForFeatures(first->triple))
    return llvm::createStringError(
        "only x86, and AArch64 under Linux, can pick among several CPUs; " +
        first->triple.str() + " takes one");
  return Target::get(first->triple.str(), "");
}

/// Fills in the stack's size of `info`.
static Error writeModule(llvm::Module &module, llvm::TargetMachine &machine,
                         CodeFormat format, ObjectInfo &info,
                         llvm::raw_pwrite_stream &out) {
  if (format == CodeFormat::LLVM) {
    out << module;
    return Error::success();
  }
  auto write = [&](llvm::raw_pwrite_stream &to) {
    StackMeter meter(module);
    Error error = generateCode(module, machine,
                               format == CodeFormat::Assembly
                                   ? llvm::CodeGenFileType::AssemblyFile
                                   : llvm::CodeGenFileType::ObjectFile,
                               to);
    info.stackBytes = meter.mostBytes();
    return error;
  };
  if (format != CodeFormat::SharedLibrary)
    return write(out);
  return linkSharedLibrary(write, machine.getTargetTriple(), info.needsOpenMP,
                           out);
}

bool refops::namesSharedLibrary(StringRef path) {
  return llvm::Regex(R"(\.(so(\.[0-9]+)*|dylib|dll)$)").match(path);
}

Expected<std::string> refops::emitCode(Program program,
                                       const ObjectOptions &options,
                                       llvm::raw_pwrite_stream &out) {
  llvm::SmallVector<StringRef> cpus;
  for (StringRef cpu : llvm::split(options.compile.cpu, ','))
    cpus.push_back(cpu.trim());
  if (cpus.empty())
    cpus = {""};
  Expected<Target> target = baseTarget(options, cpus);
  if (!target)
    return target.takeError();
  auto machine = createTargetMachine(*target);
  if (!machine)
    return machine.takeError();
  ObjectInfo info;
  info.triple = target->triple.str();
  info.cpu = cpus.size() == 1 ? target->cpu : llvm::join(cpus, ",");
  info.isSharedLibrary = options.format == CodeFormat::SharedLibrary;

  std::string errors;
  llvm::LLVMContext context;
  collectErrors(context, errors);
  // The program and its weights go before the code is generated.
  auto module = buildModule(Program(std::move(program)), options, cpus, *target,
                            context, info);
  if (!module)
    return module.takeError();
  info.canBeCancelled = addCancelling(**module, info.name);
  // For profilers and debuggers, which may stop at any instruction.
  if (options.compile.optimize == Goal::Speed)
    for (llvm::Function &function : (*module)->getFunctionDefs())
      function.setUWTableKind(llvm::UWTableKind::Async);
  nameFunctions(**module, info.name);
  info.needsOpenMP = llvm::any_of(**module, [](const llvm::Function &function) {
    return isOpenMPSymbol(function.getName());
  });
  if (Error error = writeModule(**module, **machine, options.format, info, out))
    return error;
  if (!errors.empty())
    return llvm::createStringError("LLVM cannot make this code for " +
                                   info.triple + ": " +
                                   StringRef(errors).rtrim());
  std::string header;
  llvm::raw_string_ostream text(header);
  writeHeader(info, text);
  return header;
}

Error refops::printProgram(const Program &program,
                           const CompileOptions &options,
                           llvm::raw_ostream &out) {
  Program::Impl &source = program.getImpl();
  std::lock_guard lock(source.mutex);
  Specialized copy;
  // Printed without its `main`, a program would run another entry.
  bool lacksMain = source.refused && source.refused->lookupSymbol("main");
  if (!options.entry.empty() || !options.inputShapes.empty() || lacksMain ||
      source.module->getBody()->empty())
    if (Error error = specialize(source, options.entry, options.inputShapes)
                          .moveInto(copy))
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
