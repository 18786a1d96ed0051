// The large constants of a lowered module, kept out of LLVM IR, where each byte
// would cost time and memory in every step.

#ifndef REFOPS_LIB_PROGRAM_WEIGHTS_H
#define REFOPS_LIB_PROGRAM_WEIGHTS_H

#include "Target/Interface.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/MapVector.h"

namespace refops {

class Weights {
public:
  /// Create it before lowering. The resources that the context has by then are
  /// the program's, and stay; later ones go with this object.
  explicit Weights(mlir::MLIRContext &context);
  Weights(const Weights &) = delete;
  Weights &operator=(const Weights &) = delete;
  ~Weights();

  /// Leaves a declaration for each global whose value is a resource.
  mlir::LogicalResult takeFrom(mlir::ModuleOp module);

  /// Hands over the constants that compiling has made. They are aligned, and
  /// nothing else needs them. `withTables` adds the large ones that lie in a
  /// model's file, at any alignment: mostly few of their rows are ever read.
  void giveOwn(bool withTables,
               llvm::function_ref<void(llvm::ArrayRef<std::string> symbols,
                                       mlir::AsmResourceBlob blob)>
                   take);

  /// With each constant padded to the alignment.
  size_t totalBytes() const;

  /// Hands over each constant with the symbols that name it, and frees it
  /// straight after, so that no more than one exists twice.
  void drain(llvm::function_ref<void(llvm::ArrayRef<std::string> symbols,
                                     llvm::StringRef bytes)>
                 take);

private:
  using Resource = mlir::DialectResourceBlobManager::BlobEntry;

  std::vector<Resource *> allResources() const;
  void release(Resource &resource) const;

  mlir::DialectResourceBlobManager &manager;
  llvm::DenseSet<Resource *> programResources;
  llvm::MapVector<Resource *, std::vector<std::string>> symbolsOf;
};

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_WEIGHTS_H
