#include "RefOps/Import/Import.h"

#include "Import/ModelFile.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

using namespace mlir;
using namespace mlir::ref::importer;

llvm::Expected<OwningOpRef<ModuleOp>>
ref::importModel(StringRef bytes, StringRef path, MLIRContext *context) {
  refops::InputFiles files(/*mayMap=*/false);
  auto model = openModel(bytes, path, files);
  llvm::Expected<Imported> imported =
      model ? importEntries(**model, path, {}, context) : model.takeError();
  if (!imported)
    return llvm::createFileError(refops::printable(path), imported.takeError());
  if (!imported->module->getBody()->empty())
    return std::move(imported->module);
  Operation &first = imported->refused->getBody()->front();
  return llvm::createFileError(
      refops::printable(path),
      llvm::createStringError(
          first.getAttrOfType<StringAttr>(kRefusalAttr).getValue()));
}
