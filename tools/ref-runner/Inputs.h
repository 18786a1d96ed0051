// The tensors that the command line names.

#ifndef REFOPS_TOOLS_REF_RUNNER_INPUTS_H
#define REFOPS_TOOLS_REF_RUNNER_INPUTS_H

#include "ref-runner/Options.h"

namespace refops {

/// What a flag gives each of the inputs or results: those that are named as in
/// `NAME=FILE`, and then the others in order. Empty for one that gets nothing.
std::vector<std::optional<std::string>>
assign(const cl::list<std::string> &flag, const Signature &signature,
       bool isInput);

/// Reads a .npy file or a literal.
Tensor readTensor(llvm::StringRef source);

/// The inputs in their arguments' types: those given, or else random ones of
/// the given shapes.
std::vector<Tensor> makeInputs(const RunOptions &options,
                               const Signature &signature,
                               llvm::ArrayRef<Shape> shapes);

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_INPUTS_H
