// Holding what a caller gives against what a function takes.

#ifndef REFOPS_LIB_ENTRIES_SIGNATURES_H
#define REFOPS_LIB_ENTRIES_SIGNATURES_H

#include "RefOps/Tensor/Signature.h"
#include "RefOps/Tensor/Tensor.h"

namespace refops {

std::vector<Shape> shapesOf(llvm::ArrayRef<Tensor> tensors);
std::vector<Shape> shapesOf(llvm::ArrayRef<TensorInfo> values);

/// The inputs' shapes, with the ranks of those given where they have none.
std::vector<Shape> withRanks(const Signature &signature,
                             llvm::ArrayRef<Shape> given);

/// "?x640xf32", and then "[batch, 640]" if a dimension has a name.
std::string describe(const TensorInfo &info);

/// "  input 0 'name': ?x640xf32", a line each.
std::string listValues(llvm::StringRef role, llvm::ArrayRef<TensorInfo> values);

/// The problem, then the list of what the function takes.
llvm::Error inputError(const Signature &signature, const llvm::Twine &problem);

/// Wants a shape that fits the input, and is within the limits. With
/// `allowDynamic`, a `?` may stay one.
llvm::Error checkShape(const TensorInfo &info, const Shape &given,
                       bool allowDynamic);

/// The same, for each input.
llvm::Error checkInputShapes(const Signature &signature,
                             llvm::ArrayRef<Shape> shapes, bool allowDynamic);

/// Dimensions of one name need not be equal. But where a call fails, two that
/// differ are the likely cause, so this names them ahead of the error.
llvm::Error withUnequalSizes(llvm::Error error,
                             llvm::ArrayRef<TensorInfo> inputs,
                             llvm::ArrayRef<Shape> shapes);

llvm::Expected<Tensor> initialValue(const Variable &variable);

/// Between a state's buffer and a dense tensor, either way: as much as both
/// have along the state's axis.
void copyState(const State &state, const Tensor &from, Tensor &to);
void copyState(const State &state, llvm::ArrayRef<char> from, Tensor &to);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_SIGNATURES_H
