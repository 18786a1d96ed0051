#include "Pipelines/LowerEntries.h"

#include "Entries/Selection.h"
#include "Entries/Signatures.h"
#include "Entries/States.h"
#include "Entries/Summary.h"
#include "Host/HostCode.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace refops;

namespace {

class LowerEntries : public PassWrapper<LowerEntries, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerEntries)

  LowerEntries(OpPassManager lowering, const ref::RefToLLVMOptions &options)
      : lowering(std::move(lowering)),
        shapes(llvm::to_vector(options.inputShapes)),
        sizes(llvm::to_vector(options.sizes)),
        results(llvm::to_vector(options.results)),
        states(llvm::to_vector(options.states)), padding(options.padding) {}

  StringRef getName() const final { return "LowerEntries"; }
  StringRef getArgument() const final { return "ref-lower-entries"; }

  void getDependentDialects(DialectRegistry &registry) const final {
    lowering.getDependentDialects(registry);
  }

  void runOnOperation() final {
    ModuleOp module = getOperation();
    ref::HostCode host(module);
    makeVariables(module);
    for (func::FuncOp entry : entriesOf(module)) {
      if (llvm::Error error = applyOptions(entry)) {
        emitError(entry.getLoc(), llvm::toString(std::move(error)));
        return signalPassFailure();
      }
    }
    if (failed(
            host.lowerTheRest([&] { return runPipeline(lowering, module); })))
      signalPassFailure();
  }

private:
  /// Each option puts another function in the entry's place.
  func::FuncOp named(StringAttr name) {
    return getOperation().lookupSymbol<func::FuncOp>(name);
  }

  llvm::Error select(func::FuncOp entry, const Signature &signature) {
    std::map<std::string, int64_t> fixed;
    for (StringRef pair : sizes) {
      auto [name, size] = pair.rsplit('=');
      if (size.getAsInteger(10, fixed[name.str()]) || size.starts_with("-") ||
          llvm::none_of(signature.inputs, [name = name](const TensorInfo &in) {
            return llvm::is_contained(in.dimensionNames, name);
          }))
        return llvm::createStringError("'" + printable(pair) +
                                       "' is not a dimension's name and size");
    }
    StringAttr name = entry.getSymNameAttr();
    std::vector<std::string> chosen(results.begin(), results.end());
    keepStates(chosen, states);
    chosen = expandResults(chosen, resultNamesOf(entry));
    if (llvm::Error error =
            narrow(entry, chosen, padding.empty() ? fixed : decltype(fixed)()))
      return error;
    return padAndCut(named(name), chosen, fixed, padding);
  }

  llvm::Error applyOptions(func::FuncOp entry) {
    bool hasVariables =
        entry.getNumArguments() != 0 &&
        entry.getArgAttr(entry.getNumArguments() - 1, ref::kInitialAttr);
    if (shapes.empty() && sizes.empty() && results.empty() && states.empty() &&
        padding.empty() && !hasVariables)
      return llvm::Error::success();
    StringAttr name = entry.getSymNameAttr();
    Signature signature;
    if (llvm::Error error = signatureOf(entry).moveInto(signature))
      return error;
    if (llvm::Error error = select(entry, signature))
      return error;
    entry = named(name);
    signature = llvm::cantFail(signatureOf(entry));

    std::vector<Shape> given;
    for (StringRef text : shapes)
      if (llvm::Error error = parseShape(text).moveInto(given.emplace_back()))
        return error;
    if (!given.empty())
      if (llvm::Error error =
              checkInputShapes(signature, given, /*allowDynamic=*/true))
        return error;
    setShapes(entry, given);
    return markStates(entry, signature, states);
  }

  OpPassManager lowering;
  SmallVector<std::string> shapes, sizes, results, states;
  std::string padding;
};

} // namespace

std::unique_ptr<Pass>
ref::createLowerEntriesPass(OpPassManager lowering,
                            const RefToLLVMOptions &options) {
  return std::make_unique<LowerEntries>(std::move(lowering), options);
}
