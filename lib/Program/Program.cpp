#include "Admit/Advice.h"
#include "Entries/Diagnostics.h"
#include "Entries/States.h"
#include "Program/Bytecode.h"
#include "Program/ProgramLimits.h"
#include "Program/Specialize.h"
#include "RefOps/Pipelines/Pipelines.h"
#include "System/Digest.h"
#include "System/Mappings.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBufferRef.h"

using namespace mlir;
using namespace refops;

llvm::Expected<Program> refops::readProgram(
    StringRef path,
    function_ref<llvm::Expected<OwnedModule>(Program::Impl &)> read) {
  auto program = std::make_shared<Program::Impl>();
  program->path = path;
  DialectRegistry registry;
  ref::registerRefDialects(registry);
  program->context.appendDialectRegistry(registry);
  // A frontend's own attributes mean nothing here, and its ops get advice.
  program->context.allowUnregisteredDialects();
  program->context.printOpOnDiagnostic(false);

  Diagnostics diagnostics(program->context, path);
  if (llvm::Error error = read(*program).moveInto(program->module))
    return error;
  ModuleOp module = program->module.get();
  // An importer has verified its own.
  if (!module || (!program->reopen && failed(verify(module))) ||
      failed(checkLimits(module))) {
    // Locations may be layers, or lines of the file that this one was made
    // from.
    std::string message = llvm::toString(diagnostics.takeError());
    std::string file = printable(path) + ":";
    return llvm::createStringError(
        StringRef(message).starts_with(file) ? message : file + " " + message);
  }
  makeVariables(module);
  if (entriesOf(*program).empty())
    return llvm::createStringError(printable(path) +
                                   ": there is no public func.func to run");
  return Program(std::move(program));
}

/// The parser cannot read an unknown dialect's own syntax, and would answer
/// with a list of all that it knows.
static LogicalResult refuseUnknownOp(Diagnostic &diagnostic) {
  std::string text = diagnostic.str();
  StringRef op = StringRef(text).split("not found for custom op '").second;
  op = op.split('\'').first;
  if (op.empty())
    return failure();
  diagnostic = Diagnostic(diagnostic.getLocation(), DiagnosticSeverity::Error);
  diagnostic << "'" << op.str() << "' cannot be compiled" << ref::adviceFor(op);
  return failure();
}

static llvm::Expected<Program> parse(StringRef bytes, StringRef path,
                                     bool isTrusted) {
  bool isText = !isBytecode(llvm::MemoryBufferRef(bytes, path));
  if (isText) {
    bytes.consume_front("\xEF\xBB\xBF");
    if (llvm::Error error = checkNesting(bytes))
      return llvm::createFileError(printable(path), std::move(error));
  }
  // The lexer reads on to a zero byte, and bytecode's resources are aligned by
  // their address.
  Buffer copy;
  if (isText || !llvm::isAddrAligned(llvm::Align(64), bytes.data())) {
    if (llvm::Error error = Buffer::allocate(bytes.size() + 1).moveInto(copy))
      return llvm::createFileError(printable(path), std::move(error));
    llvm::copy(bytes, copy.data());
    bytes = StringRef(copy.data(), bytes.size());
  }
  if (llvm::Error error = checkMemory(bytes.size()))
    return llvm::createFileError(printable(path), std::move(error));
  // The path is in its messages.
  Digest source;
  source.add(path);
  source.add(bytes);
  std::unique_ptr<llvm::MemoryBuffer> sound;
  if (!isText && !isTrusted) {
    if (llvm::Error error = soundBytecode(bytes, path).moveInto(sound))
      return error;
    evict({bytes.data(), bytes.size()});
    bytes = sound->getBuffer();
    copy = Buffer();
  }
  return readProgram(path, [&](Program::Impl &program) {
    program.digestOfFiles = [text = source.finish()] { return text; };
    ScopedDiagnosticHandler rewording(&program.context, refuseUnknownOp);
    ParserConfig config(&program.context, /*verifyAfterParse=*/false);
    return parseSourceString<ModuleOp>(bytes, config, path);
  });
}

llvm::Expected<Program> refops::parseMlir(StringRef bytes, StringRef path) {
  return parse(bytes, path, /*isTrusted=*/false);
}

llvm::Expected<Program> Program::fromModule(ModuleOp module) {
  // Bytecode is the way from one context to another.
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (!module || failed(writeBytecodeToFile(module, stream)))
    return llvm::createStringError("the module cannot be copied");
  return parse(bytes, "<module>", /*isTrusted=*/true);
}

std::vector<std::string> Program::entries() const {
  std::lock_guard lock(impl->mutex);
  std::vector<std::string> names;
  for (func::FuncOp entry : entriesOf(*impl))
    names.push_back(entry.getName().str());
  return names;
}

llvm::Expected<Signature> Program::signature(StringRef entry) const {
  std::lock_guard lock(impl->mutex);
  llvm::Expected<func::FuncOp> function = findEntry(*impl, entry);
  if (!function)
    return function.takeError();
  if (llvm::Error error = checkImported(*impl, *function, /*mayGetSizes=*/true))
    return error;
  return signatureOf(*function);
}
