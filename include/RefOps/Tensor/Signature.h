// What a function takes, gives and keeps.

#ifndef REFOPS_TENSOR_SIGNATURE_H
#define REFOPS_TENSOR_SIGNATURE_H

#include "RefOps/Tensor/TensorInfo.h"

#include "llvm/Support/Error.h"

namespace refops {

/// What a model itself keeps from one call to the next. Its shape is static.
struct Variable {
  TensorInfo info;
  /// The bytes of its first value, or of one element if all are the same.
  std::string initial;

  /// Writes that value.
  void reset(void *buffer) const;
};

struct Signature {
  std::string name;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> results;
  /// Whether it draws random numbers.
  bool takesSeed = false;
  std::vector<Variable> variables = {};

  /// A name's position among the buffers of a call. The error lists the names.
  llvm::Expected<size_t> findInput(llvm::StringRef input) const;
  llvm::Expected<size_t> findResult(llvm::StringRef result) const;
};

/// An input and a result that share a buffer, which the caller passes as both.
/// The input's shape says how much of it is in use, so to rewind or reset a
/// state that `appends` is to plan with a shorter one.
struct State {
  /// Positions in the signature.
  size_t input = 0, result = 0;
  /// The buffer is dense, but has the plan's capacity as its size along this
  /// axis. Empty if the state cannot grow.
  std::optional<unsigned> axis;
  /// Whether a call leaves the input's elements as they are.
  bool appends = false;
};

} // namespace refops

#endif // REFOPS_TENSOR_SIGNATURE_H
