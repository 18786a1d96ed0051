// A model file that stays open, so that an entry can be imported again for the
// sizes that it is compiled for.

#ifndef REFOPS_LIB_IMPORT_MODELFILE_H
#define REFOPS_LIB_IMPORT_MODELFILE_H

#include "Import/Metadata.h"
#include "RefOps/Tensor/TensorInfo.h"
#include "Tensor/InputFiles.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <memory>

namespace mlir::ref::importer {

class Model;

struct Request {
  /// The tensors to give in place of the model's own results.
  std::vector<std::string> results;
  /// For the inputs' dimensions of these names.
  std::map<std::string, int64_t> sizes;
  /// Empty for all of them.
  std::string entry;
  /// None, or one for each of the entry's arguments.
  std::vector<refops::Shape> inputShapes;
  /// Whether to give the result of every layer that is built, in their order.
  bool tracesLayers = false;
  /// False for the calls that break what a first import has assumed.
  bool mayAssume = true;
};

struct Imported {
  OwningOpRef<ModuleOp> module;
  /// A declaration for each entry that is refused; see Target/Interface.h.
  OwningOpRef<ModuleOp> refused;
};

/// Fails unless the bytes are a well-formed model. Copies them, unless they
/// have an `owner`. Reads all its data files at once, through `files`.
llvm::Expected<std::shared_ptr<Model>>
openModel(StringRef bytes, StringRef path, refops::InputFiles &files,
          const refops::SharedFile &owner = {});

/// Of the model's file, and the data that it refers to.
std::string digestOf(Model &model, MLIRContext *context);

Metadata metadataOf(const Model &model);

/// Those that its entries declare.
std::vector<std::string> resultNamesOf(const Model &model,
                                       MLIRContext *context);

/// Fails only for a file that is damaged. Errors do not name it.
llvm::Expected<Imported> importEntries(Model &model, StringRef path,
                                       const Request &request,
                                       MLIRContext *context);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_MODELFILE_H
