#include "Engine/Jit.h"

#include "Dialect/Interface.h"
#include "Engine/Backend.h"
#include "Engine/ExecutableImpl.h"
#include "Engine/Host.h"
#include "Engine/Lowering.h"

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "llvm/IR/IRBuilder.h"

using namespace refops;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using mlir::ref::Target;

constexpr llvm::StringLiteral kCallSymbol = "refops_call";

/// Adds an Executable::Impl::CallFunction, which spreads arrays of buffers over
/// the entry's parameters.
static void addCallFunction(llvm::Module &module, const CompiledEntry &entry) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type *pointer = builder.getPtrTy();
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getInt32Ty(),
                              {pointer, pointer, pointer, pointer}, false),
      llvm::Function::ExternalLinkage, kCallSymbol, module);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(module.getContext(), "", function));

  std::vector<llvm::Value *> operands;
  auto pass = [&](llvm::Value *array, size_t i) {
    operands.push_back(builder.CreateLoad(
        pointer, builder.CreateConstGEP1_64(pointer, array, i)));
  };
  if (entry.takesSizes())
    operands.push_back(function->getArg(0));
  for (size_t i : llvm::seq(entry.signature.inputs.size()))
    if (!entry.stateOfInput(i))
      pass(function->getArg(1), i);
  for (size_t i : llvm::seq(entry.signature.results.size()))
    pass(function->getArg(2), i);
  operands.push_back(function->getArg(3));
  llvm::Function *callee = module.getFunction(kEntrySymbol);
  callee->setLinkage(llvm::Function::InternalLinkage);
  llvm::CallInst *status = builder.CreateCall(callee, operands);
  status->setTailCall();
  builder.CreateRet(status);
}

namespace {
struct Code {
  /// Outlives the engine, which unmaps through it.
  SectionArena sections;
  std::vector<mlir::AsmResourceBlob> packedWeights;
  std::unique_ptr<mlir::ExecutionEngine> engine;
};

class Jit {
public:
  Jit(Program::Impl &program, const Target &target, Lowered lowered,
      const Emulation &emulation)
      : program(program), target(target), lowered(std::move(lowered)),
        emulation(emulation) {}

  Error compile(std::unique_ptr<llvm::TargetMachine> machine,
                Executable::Impl &executable);

private:
  Error placeWeights(Buffer &arena);
  Expected<std::unique_ptr<llvm::Module>>
  buildModule(llvm::LLVMContext &context, llvm::TargetMachine &machine);
  Error createEngine(std::unique_ptr<llvm::TargetMachine> machine);
  template <typename Function>
  Error lookUp(StringRef name, Function *&function);

  Program::Impl &program;
  const Target &target;
  Lowered lowered;
  const Emulation &emulation;
  /// Of every symbol that the module declares and does not define.
  llvm::StringMap<void *> addresses;
  std::string backendErrors;
  std::shared_ptr<Code> code = std::make_shared<Code>();
};
} // namespace

Error Jit::placeWeights(Buffer &arena) {
  lowered.weights->giveOwn(
      program.lendsFiles,
      [&](llvm::ArrayRef<std::string> symbols, mlir::AsmResourceBlob blob) {
        for (const std::string &symbol : symbols)
          addresses[symbol] = const_cast<char *>(blob.getData().data());
        code->packedWeights.push_back(std::move(blob));
      });
  if (Error error =
          Buffer::allocate(lowered.weights->totalBytes()).moveInto(arena))
    return error;
  char *next = arena.data();
  lowered.weights->drain(
      [&](llvm::ArrayRef<std::string> symbols, StringRef bytes) {
        llvm::copy(bytes, next);
        for (const std::string &symbol : symbols)
          addresses[symbol] = next;
        next += llvm::alignTo(bytes.size(), mlir::ref::kBufferAlignment);
      });
  return Error::success();
}

Expected<std::unique_ptr<llvm::Module>>
Jit::buildModule(llvm::LLVMContext &context, llvm::TargetMachine &machine) {
  collectErrors(context, backendErrors);
  context.setDiscardValueNames(true);
  auto module = translate(program, lowered, context, [&](llvm::Module &part) {
    if (emulation.makePortable)
      emulation.makePortable(part);
    optimize(part, target, machine);
  });
  if (!module)
    return module;
  addCallFunction(**module, lowered.entry);
  for (const llvm::Function &function : **module)
    if (function.isDeclaration() && !function.isIntrinsic())
      if (Error error = findHostFunction(function.getName())
                            .moveInto(addresses[function.getName()]))
        return error;
  return module;
}

Error Jit::createEngine(std::unique_ptr<llvm::TargetMachine> machine) {
  // The engine asks for the module, but has no way to be told why there is
  // none.
  std::string failure;
  auto build = [&, &machine = *machine](mlir::Operation *,
                                        llvm::LLVMContext &context) {
    std::unique_ptr<llvm::Module> module;
    failure = llvm::toString(buildModule(context, machine).moveInto(module));
    return module;
  };
  mlir::ExecutionEngineOptions options;
  options.llvmModuleBuilder = build;
  options.sectionMemoryMapper = &code->sections;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  Error error = mlir::ExecutionEngine::create(*lowered.module, options,
                                              std::move(machine))
                    .moveInto(code->engine);
  if (failure.empty())
    return error;
  llvm::consumeError(std::move(error));
  return llvm::createStringError(failure);
}

template <typename Function>
Error Jit::lookUp(StringRef name, Function *&function) {
  Expected<void *> address = code->engine->lookup(name);
  if (!address)
    return address.takeError();
  if (!backendErrors.empty())
    return llvm::createStringError(StringRef(backendErrors).rtrim());
  function = reinterpret_cast<Function *>(*address);
  return Error::success();
}

Error Jit::compile(std::unique_ptr<llvm::TargetMachine> machine,
                   Executable::Impl &executable) {
  if (Error error = placeWeights(executable.weights))
    return error;
  if (Error error = code->sections.reserve())
    return error;
  if (Error error = createEngine(std::move(machine)))
    return error;
  lowered.module = nullptr;
  code->engine->registerSymbols([&](llvm::orc::MangleAndInterner intern) {
    llvm::orc::SymbolMap symbols;
    for (const auto &[name, address] : addresses)
      symbols[intern(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                               llvm::JITSymbolFlags::Exported};
    return symbols;
  });

  // The first look-up generates the code.
  if (Error error = lookUp(kCallSymbol, executable.call))
    return error;
  if (lowered.entry.takesSizes())
    if (Error error = lookUp((kEntrySymbol + mlir::ref::kPlanSuffix).str(),
                             executable.plan))
      return error;
  code->sections.shrink();
  executable.code = code;
  executable.entry = std::move(lowered.entry);
  return Error::success();
}

Expected<Executable> refops::compileInProcess(Program::Impl &program,
                                              const CompileOptions &options,
                                              const Emulation &emulation) {
  Expected<Target> target =
      Target::get("", emulation.makePortable ? "" : options.cpu);
  if (!target)
    return target.takeError();
  auto machine = createTargetMachine(*target);
  if (!machine)
    return machine.takeError();
  if (Error error = checkHostRuns(**machine))
    return error;
  Expected<Lowered> lowered = lower(program, options, emulation.triple);
  if (!lowered)
    return lowered.takeError();

  auto executable = std::make_unique<Executable::Impl>();
  executable->isProfiled = options.profile;
  if (Error error = Jit(program, *target, std::move(*lowered), emulation)
                        .compile(std::move(*machine), *executable))
    return error;
  return Executable(std::move(executable));
}
