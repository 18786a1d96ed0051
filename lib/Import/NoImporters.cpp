// Model files in a build without FlatBuffers and protozero.

#include "Import/ModelFile.h"

namespace mlir::ref::importer {

static llvm::Error noImporters() {
  return llvm::createStringError(
      "this RefOps was built without importers (REFOPS_IMPORTERS is off)");
}

llvm::Expected<std::shared_ptr<Model>> openModel(StringRef, StringRef,
                                                 refops::InputFiles &,
                                                 const refops::SharedFile &) {
  return noImporters();
}

std::string digestOf(Model &, MLIRContext *) { return ""; }

Metadata metadataOf(const Model &) { return {}; }

std::vector<std::string> resultNamesOf(const Model &, MLIRContext *) {
  return {};
}

llvm::Expected<Imported> importEntries(Model &, StringRef, const Request &,
                                       MLIRContext *) {
  return noImporters();
}

} // namespace mlir::ref::importer
