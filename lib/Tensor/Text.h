// Tensors as people type and read them.

#ifndef REFOPS_LIB_TENSOR_TEXT_H
#define REFOPS_LIB_TENSOR_TEXT_H

#include "RefOps/Tensor/Tensor.h"

#include "llvm/Support/raw_ostream.h"

namespace refops {

/// "4x640", "?x640", or "scalar".
llvm::Expected<Shape> parseShape(llvm::StringRef text);

/// "2x2xf32=1,2,3,4". A single value fills the tensor.
llvm::Expected<Tensor> parseLiteral(llvm::StringRef text);

/// The fewest digits that read back as the same value of a float type.
std::string formatNumber(double value, ElementType type);

std::string formatElement(const Tensor &tensor, size_t position);

/// Nested lists, a row a line. A large tensor shows the ends of each axis.
void printTensor(const Tensor &tensor, llvm::raw_ostream &out);

/// Spells out control characters and bytes that are not UTF-8, so that a name
/// from a file stays on its line and cannot steer a terminal.
std::string printable(llvm::StringRef text);

/// For a message: the first few dozen, and the number of the others.
std::string joinFew(llvm::ArrayRef<std::string> items,
                    llvm::StringRef separator = ", ");

/// Replaces bytes that are not UTF-8, which JSON and Python cannot hold.
std::string toUtf8(llvm::StringRef text);

} // namespace refops

#endif // REFOPS_LIB_TENSOR_TEXT_H
