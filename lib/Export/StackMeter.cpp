#include "Export/StackMeter.h"

#include "Target/Interface.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

/// What LLVM leaves out of a frame: a return address, and the gap to align it.
constexpr uint64_t kSlack = mlir::ref::kBufferAlignment + 8;

struct refops::StackMeter::Listener : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &said) final {
    const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&said);
    if (!frame)
      return others->handleDiagnostics(said);
    frames[&frame->getFunction()] = frame->getStackSize();
    return true;
  }

  /// No function is recursive. One that is passed on, as to OpenMP, counts as
  /// called.
  uint64_t depthOf(const Function &function) {
    if (auto known = depths.find(&function); known != depths.end())
      return known->second;
    const DataLayout &layout = function.getDataLayout();
    uint64_t own = frames.lookup(&function) + kSlack, below = 0;
    for (const Instruction &step : instructions(function)) {
      if (const auto *late = dyn_cast<AllocaInst>(&step);
          late && !late->isStaticAlloca())
        own += late->getAllocationSize(layout).value() + kSlack;
      const auto *call = dyn_cast<CallBase>(&step);
      if (!call)
        continue;
      // Arguments that are pushed are in neither frame.
      uint64_t pushed = 0, inner = 0;
      for (const Value *operand : call->operands()) {
        pushed += alignTo(layout.getTypeAllocSize(operand->getType()),
                          layout.getPointerSize());
        if (const auto *callee = dyn_cast<Function>(operand);
            callee && !callee->isDeclaration())
          inner = std::max(inner, depthOf(*callee));
      }
      if (inner > 0)
        below = std::max(below, pushed + inner);
    }
    return depths[&function] = own + below;
  }

  std::unique_ptr<DiagnosticHandler> others;
  DenseMap<const Function *, uint64_t> frames, depths;
};

refops::StackMeter::StackMeter(Module &module) : module(module) {
  for (Function &function : module.getFunctionDefs()) {
    function.addFnAttr("warn-stack-size", "0");
    function.addFnAttr(Attribute::NoRedZone);
  }
  auto owner = std::make_unique<Listener>();
  listener = owner.get();
  listener->others = module.getContext().getDiagnosticHandler();
  module.getContext().setDiagnosticHandler(std::move(owner));
}

uint64_t refops::StackMeter::mostBytes() const {
  uint64_t most = 0;
  for (const Function &function : module.getFunctionDefs())
    most = std::max(most, listener->depthOf(function));
  return most;
}
