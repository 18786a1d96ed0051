// A tiny frontend: builds a two-layer network for exclusive or, and runs it.
// With --lower, it prints the network in the LLVM dialect instead. With
// --export, it writes network.o and network.h.

#include "RefOps/Dialect/RefOps.h"
#include "RefOps/Engine/Object.h"
#include "RefOps/Pipelines/Pipelines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <fstream>
#include <iostream>

using namespace mlir;

static OwningOpRef<ModuleOp> buildNetwork(MLIRContext &context) {
  OpBuilder builder(&context);
  // Errors and profiles name an op by its location.
  auto at = [&](StringRef name) {
    return NameLoc::get(builder.getStringAttr(name));
  };
  auto tensorOf = [&](ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, builder.getF32Type());
  };
  auto constant = [&](ArrayRef<int64_t> shape, ArrayRef<float> values) {
    return arith::ConstantOp::create(
        builder, at("weights"),
        DenseElementsAttr::get(tensorOf(shape), values));
  };

  OwningOpRef<ModuleOp> module = ModuleOp::create(at("network"));
  builder.setInsertionPointToEnd(module->getBody());
  Type pairs = tensorOf({ShapedType::kDynamic, 2});
  auto function = func::FuncOp::create(builder, at("network"), "main",
                                       builder.getFunctionType(pairs, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());

  // Each layer infers its result type.
  ref::FullyConnectedOptions relu;
  relu.activation = ref::Activation::Relu;
  Value weights = constant({2, 2}, {1, 1, 1, 1});
  Value bias = constant({2}, {0, -1});
  Value hidden = ref::FullyConnectedOp::create(
      builder, at("hidden"), function.getArgument(0), weights, bias, relu);
  Value output = ref::FullyConnectedOp::create(builder, at("output"), hidden,
                                               constant({2, 1}, {1, -2}));

  func::ReturnOp::create(builder, at("network"), output);
  function.setType(builder.getFunctionType(pairs, output.getType()));
  return module;
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  ref::registerRefDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<func::FuncDialect, ref::RefDialect>();
  OwningOpRef<ModuleOp> module = buildNetwork(context);

  if (argc > 1 && StringRef(argv[1]) == "--lower") {
    PassManager passes(&context);
    ref::buildRefToLLVMPipeline(passes);
    if (failed(passes.run(*module)))
      return 1;
    module->print(llvm::outs());
    return 0;
  }

  llvm::ExitOnError check("error: ");
  refops::Program program = check(refops::Program::fromModule(*module));
  if (argc > 1 && StringRef(argv[1]) == "--export") {
    refops::ObjectOptions options;
    options.name = "network";
    options.compile.optimize = refops::Goal::Size;
    SmallString<0> object;
    llvm::raw_svector_ostream out(object);
    std::string header = check(refops::emitCode(program, options, out));
    return !(std::ofstream("network.h") << header << std::flush) ||
           !(std::ofstream("network.o", std::ios::binary)
             << std::string(object) << std::flush);
  }

  refops::Executable network = check(program.compile());
  refops::Plan plan = check(network.plan({{4, 2}}));
  std::vector<char> workspace(plan.workspaceSize());

  float pairs[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  float results[4];
  check(network.run(plan, {pairs}, {results}, workspace.data()));
  for (int i = 0; i < 4; ++i)
    std::cout << pairs[i][0] << " xor " << pairs[i][1] << " = " << results[i]
              << "\n";
}
