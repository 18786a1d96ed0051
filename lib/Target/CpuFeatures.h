// The instruction sets that generated code may need, and how to ask a CPU for
// them.

#ifndef REFOPS_LIB_TARGET_CPUFEATURES_H
#define REFOPS_LIB_TARGET_CPUFEATURES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/Target/TargetMachine.h"

namespace refops {

/// LLVM's features also cover system instructions and tuning, which differ
/// between any two CPUs and cannot stop generated code from running. This
/// leaves them out.
std::vector<llvm::StringRef> neededFeatures(const llvm::TargetMachine &machine);

bool canAskForFeatures(const llvm::Triple &triple);

/// Builds code that gives an i1: whether the CPU that runs it has them all.
llvm::Value *askForFeatures(llvm::IRBuilderBase &builder,
                            const llvm::Triple &triple,
                            llvm::ArrayRef<llvm::StringRef> features);

} // namespace refops

#endif // REFOPS_LIB_TARGET_CPUFEATURES_H
