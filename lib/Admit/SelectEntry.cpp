// Leaves one function public, so that the others are inlined or dropped.

#include "Admit/Passes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SELECTENTRYPASS
#include "Admit/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

namespace {

struct SelectEntry : ref::impl::SelectEntryPassBase<SelectEntry> {
  using Base::Base;

  void runOnOperation() final {
    auto chosen = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!chosen || chosen.isExternal()) {
      getOperation().emitError("there is no function named '") << entry << "'";
      return signalPassFailure();
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.setPrivate();
    chosen.setPublic();
  }
};

} // namespace
