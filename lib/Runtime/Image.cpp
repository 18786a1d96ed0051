#include "Runtime/Image.h"

#include "Runtime/ExecutableImpl.h"
#include "Runtime/Host.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Object/ObjectFile.h"

using namespace refops;
using llvm::Error;
using llvm::Expected;

namespace {
class Code final : public llvm::SectionMemoryManager {
public:
  /// An object's sections get one mapping. Apart, they could end up on either
  /// side of a large tensor, beyond the reach of 32-bit offsets.
  Code() : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true) {}

  /// Nothing unwinds through generated code.
  void registerEHFrames(uint8_t *, uint64_t, size_t) override {}

  uint64_t getSymbolAddress(const std::string &name) override {
    return reinterpret_cast<uintptr_t>(addresses.lookup(name));
  }

  llvm::StringMap<const void *> addresses;
  Constants constants;
};
} // namespace

using Objects = std::vector<std::unique_ptr<llvm::object::ObjectFile>>;

/// Ahead of the linker, which would end the process for a missing symbol.
static Error findSymbols(const Objects &objects, Code &code) {
  llvm::StringSet<> defined;
  for (const auto &object : llvm::reverse(objects))
    for (const llvm::object::SymbolRef &symbol : object->symbols()) {
      llvm::StringRef name = llvm::cantFail(symbol.getName());
      if (!(llvm::cantFail(symbol.getFlags()) &
            llvm::object::SymbolRef::SF_Undefined))
        defined.insert(name);
      else if (!name.empty() && !defined.contains(name) &&
               !code.addresses.contains(name))
        if (Error error = findHostFunction(name).moveInto(code.addresses[name]))
          return error;
    }
  return Error::success();
}

Expected<Executable>
refops::link(Image image, bool isProfiled,
             std::vector<std::weak_ptr<const Constants>> &linked) {
  Constants known;
  llvm::erase_if(linked, [&](const auto &other) {
    auto alive = other.lock();
    if (alive)
      llvm::append_range(known, *alive);
    return !alive;
  });
  // The rest would hold on to the buffer that has the copies, too.
  if (std::vector<StoredConstant *> own = reuse(known, image.constants);
      own.size() < image.constants.size())
    if (Error error = copyTogether(own))
      return error;
  auto code = std::make_shared<Code>();
  code->constants = std::move(image.constants);
  linked.emplace_back(std::shared_ptr<const Constants>(code, &code->constants));
  for (const StoredConstant &constant : code->constants)
    for (const std::string &symbol : constant.symbols)
      code->addresses[symbol] = constant.bytes.data();
  Objects objects;
  for (const std::string &bytes : image.objects)
    if (Error error = llvm::object::ObjectFile::createObjectFile({bytes, ""})
                          .moveInto(objects.emplace_back()))
      return error;
  if (Error error = findSymbols(objects, *code))
    return error;

  // The caller goes first, and so gets stubs that reach any distance.
  llvm::RuntimeDyld linker(*code, *code);
  if (llvm::all_of(objects,
                   [&](auto &object) { return linker.loadObject(*object); }))
    linker.resolveRelocations();
  std::string failure = linker.getErrorString().str();
  if (linker.hasError() || code->finalizeMemory(&failure))
    return llvm::createStringError("the code cannot be loaded: " + failure);

  auto executable = std::make_unique<Executable::Impl>();
  executable->call = reinterpret_cast<Executable::Impl::CallFunction *>(
      linker.getSymbolLocalAddress(kCallSymbol));
  executable->plan = reinterpret_cast<Executable::Impl::PlanFunction *>(
      linker.getSymbolLocalAddress(kPlanSymbol));
  executable->isProfiled = isProfiled;
  executable->entry = std::move(image.entry);
  executable->code = code;
  return Executable(std::move(executable));
}
