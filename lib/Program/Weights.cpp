#include "Program/Weights.h"

#include "System/Mappings.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinDialect.h"

using namespace mlir;
using namespace refops;

/// Bytes of a model file are not mutable.
static bool isTable(const AsmResourceBlob &blob) {
  constexpr size_t kLeastBytes = 16 << 20;
  return !blob.isMutable() && blob.getData().size() >= kLeastBytes;
}

Weights::Weights(MLIRContext &context)
    : manager(DenseResourceElementsHandle::getManagerInterface(&context)
                  .getBlobManager()) {
  for (Resource *resource : allResources())
    if (resource->getBlob() && !resource->getBlob()->getData().empty())
      programResources.insert(resource);
}

Weights::~Weights() {
  for (Resource *resource : allResources())
    release(*resource);
}

std::vector<Weights::Resource *> Weights::allResources() const {
  std::vector<StringRef> keys;
  manager.getBlobMap([&](const auto &resources) {
    llvm::append_range(keys, resources.keys());
  });
  std::vector<Resource *> resources;
  resources.reserve(keys.size());
  for (StringRef key : keys)
    resources.push_back(manager.lookup(key));
  return resources;
}

void Weights::release(Resource &resource) const {
  if (!programResources.contains(&resource))
    resource.setBlob(AsmResourceBlob());
}

LogicalResult Weights::takeFrom(ModuleOp module) {
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto value =
        dyn_cast_or_null<DenseResourceElementsAttr>(global.getValueOrNull());
    if (!value)
      continue;
    Resource *resource = value.getRawHandle().getResource();
    if (!resource->getBlob())
      return global.emitError("resource '")
             << resource->getKey() << "' has no data";
    symbolsOf[resource].push_back(global.getName().str());
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
    global.setDsoLocal(false);
    if (isTable(*resource->getBlob()))
      global.setAlignment(1);
  }
  // Such as weights that have been packed.
  for (Resource *resource : allResources())
    if (!symbolsOf.contains(resource))
      release(*resource);
  return success();
}

void Weights::giveOwn(
    bool withTables,
    function_ref<void(ArrayRef<std::string> symbols, AsmResourceBlob blob)>
        take) {
  symbolsOf.remove_if([&](auto &entry) {
    AsmResourceBlob &blob = *entry.first->getBlob();
    if (programResources.contains(entry.first) ||
        !(blob.isMutable() || (withTables && isTable(blob))))
      return false;
    take(entry.second, std::exchange(blob, AsmResourceBlob()));
    return true;
  });
}

size_t Weights::totalBytes() const {
  size_t total = 0;
  for (Resource *resource : symbolsOf.keys())
    total += llvm::alignTo(resource->getBlob()->getData().size(),
                           ref::kBufferAlignment);
  return total;
}

void Weights::drain(
    function_ref<void(ArrayRef<std::string> symbols, StringRef bytes)> take) {
  for (auto &[resource, symbols] : symbolsOf.takeVector()) {
    ArrayRef<char> bytes = resource->getBlob()->getData();
    take(symbols, StringRef(bytes.data(), bytes.size()));
    evict(bytes);
    release(*resource);
  }
}
