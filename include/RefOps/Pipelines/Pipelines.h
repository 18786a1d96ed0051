// What a compiler frontend needs to host the ref dialect and lower it.

#ifndef REFOPS_PIPELINES_PIPELINES_H
#define REFOPS_PIPELINES_PIPELINES_H

#include "RefOps/Pipelines/Choices.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

#include <string>

namespace mlir::ref {

/// Adds the ref dialect, and every dialect and interface that its lowering and
/// the translation to LLVM IR need.
void registerRefDialects(DialectRegistry &registry);

struct RefToLLVMOptions : PassPipelineOptions<RefToLLVMOptions> {
  using Precision = refops::Precision;
  using Goal = refops::Goal;
  using StateType = refops::StateType;

  Option<std::string> triple{
      *this, "triple", llvm::cl::desc("Target triple (default: the host's)")};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("LLVM CPU name (default: the host's, or the generic one "
                     "of a given triple)")};
  Option<std::string> features{
      *this, "mattr",
      llvm::cl::desc("LLVM features to add or remove, as in +avx2,-fma")};
  Option<unsigned> threads{
      *this, "threads",
      llvm::cl::desc("Threads to use (0: the cores that this process may use)"),
      llvm::cl::init(0)};
  Option<std::string> entry{
      *this, "entry",
      llvm::cl::desc("The function to keep (default: every public one)")};
  ListOption<std::string> inputShapes{
      *this, "input-shape",
      llvm::cl::desc("The sizes of each argument, as in 4x640,?x8")};
  ListOption<std::string> sizes{
      *this, "size", llvm::cl::desc("Fix named dimensions, as in batch=4")};
  ListOption<std::string> results{
      *this, "result", llvm::cl::desc("The results to keep, by name")};
  ListOption<std::string> states{
      *this, "state",
      llvm::cl::desc("Inputs and results that share a buffer, as in IN=OUT")};
  Option<StateType> stateType{
      *this, "state-type",
      llvm::cl::desc("How to store f32 states that append"),
      llvm::cl::init(StateType::Usual),
      llvm::cl::values(clEnumValN(StateType::Usual, "usual", ""),
                       clEnumValN(StateType::F32, "f32", ""),
                       clEnumValN(StateType::F16, "f16", ""))};
  Option<std::string> padding{
      *this, "padding",
      llvm::cl::desc("The mask past whose end no row is computed")};
  Option<bool> profile{*this, "profile",
                       llvm::cl::desc("Time each kernel call"),
                       llvm::cl::init(false)};
  Option<Precision> weights{
      *this, "weights",
      llvm::cl::desc("How to store the float weights of products"),
      llvm::cl::init(Precision::AsGiven),
      llvm::cl::values(clEnumValN(Precision::AsGiven, "as-given", ""),
                       clEnumValN(Precision::Int8, "int8", ""),
                       clEnumValN(Precision::Int4, "int4", ""))};
  Option<Precision> compute{
      *this, "compute", llvm::cl::desc("How float products may be computed"),
      llvm::cl::init(Precision::AsGiven),
      llvm::cl::values(clEnumValN(Precision::AsGiven, "as-given", ""),
                       clEnumValN(Precision::BF16, "bf16", ""),
                       clEnumValN(Precision::Int8, "int8", ""),
                       clEnumValN(Precision::Fast, "fast", ""),
                       clEnumValN(Precision::Direct, "direct", ""))};
  Option<unsigned> weightBits{*this, "weight-bits",
                              llvm::cl::desc("In place of weights: 4 or 8"),
                              llvm::cl::init(0)};
  Option<unsigned> computeBits{
      *this, "compute-bits",
      llvm::cl::desc("In place of compute: 8, or 16 for bf16 on any CPU"),
      llvm::cl::init(0)};
  Option<Goal> optimize{*this, "optimize",
                        llvm::cl::desc("What the code is to be best at"),
                        llvm::cl::init(Goal::Speed),
                        llvm::cl::values(clEnumValN(Goal::Speed, "speed", ""),
                                         clEnumValN(Goal::Size, "size", ""))};
};

/// Adds the passes that take a module of ref programs to the LLVM dialect.
/// Host functions stay as they are, but for their work on tensors.
void buildRefToLLVMPipeline(OpPassManager &pm,
                            const RefToLLVMOptions &options = {});

/// Makes --ref-to-llvm, and each of its stages, available by name.
void registerRefPasses();

} // namespace mlir::ref

#endif // REFOPS_PIPELINES_PIPELINES_H
