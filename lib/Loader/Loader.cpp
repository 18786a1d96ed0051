#include "RefOps/Loader/Loader.h"

#include "Entries/States.h"
#include "Entries/Subscripts.h"
#include "Import/ModelFile.h"
#include "Inspect/Trace.h"
#include "Loader/Open.h"
#include "Program/Specialize.h"
#include "RefOps/Import/Import.h"
#include "Tensor/InputFiles.h"
#include "Tensor/Text.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace refops;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
namespace importer = mlir::ref::importer;

static std::vector<std::string> selectionOf(const LoadOptions &options) {
  std::vector<std::string> words{options.tracesLayers ? "layers" : "results"};
  for (const std::string &result : options.results)
    words.push_back("result " + result);
  for (const auto &[name, size] : options.sizes)
    words.push_back(std::to_string(size) + " " + name);
  if (!options.padding.empty())
    words.push_back("padding " + options.padding);
  return words;
}

/// Gives the entries, which have the wholes of their results, what else the
/// options ask for.
static Error reshapeEntries(mlir::ModuleOp module, const LoadOptions &options) {
  llvm::ArrayRef<std::string> parts = options.results;
  for (mlir::func::FuncOp entry : entriesOf(module))
    if (Error error =
            padAndCut(entry, options.tracesLayers ? parts.take_front(0) : parts,
                      options.sizes, options.padding))
      return error;
  return Error::success();
}

/// The tensors that the results are, or are parts of. A tensor's own name may
/// end as a subscript does.
static std::vector<std::string> wholesIn(importer::Model &model,
                                         Program::Impl &program,
                                         std::vector<std::string> results) {
  for (std::string &result : results) {
    if (wholeOf(result) == result)
      continue;
    importer::Request request;
    request.results = {result};
    auto asNamed = llvm::expectedToOptional(importer::importEntries(
        model, program.path, request, &program.context));
    if (!asNamed || entriesOf(*asNamed->module).empty())
      result = wholeOf(result).str();
  }
  return results;
}

static std::map<std::string, int64_t> innerSizes(const LoadOptions &options) {
  return options.padding.empty() ? options.sizes : decltype(options.sizes)();
}

static Expected<OwnedModule>
importInto(Program::Impl &program,
           const std::shared_ptr<importer::Model> &model, LoadOptions options,
           const InputFiles &files) {
  if (!options.results.empty())
    options.results = expandResults(
        options.results, importer::resultNamesOf(*model, &program.context));
  auto inFile = [&program](Error error) {
    return llvm::createFileError(printable(program.path), std::move(error));
  };
  if (options.mapsFiles)
    program.files = std::make_shared<InputFiles>(files);
  program.selection = selectionOf(options);
  program.reopen = [path = program.path, model, options, files] {
    return readProgram(path, [&](Program::Impl &other) {
      return importInto(other, model, options, files);
    });
  };
  program.digestOfFiles = [&program, model, known = std::string()]() mutable {
    if (known.empty())
      known = importer::digestOf(*model, &program.context);
    return known;
  };
  auto import = [&program, model, options,
                 wholes = wholesIn(*model, program, options.results)](
                    StringRef entry, llvm::ArrayRef<Shape> shapes,
                    bool mayAssume) -> Expected<importer::Imported> {
    auto imported =
        importer::importEntries(*model, program.path,
                                {wholes, innerSizes(options), entry.str(),
                                 shapes, options.tracesLayers, mayAssume},
                                &program.context);
    if (imported)
      for (mlir::ModuleOp module : {*imported->module, *imported->refused})
        if (Error error = reshapeEntries(module, options))
          return error;
    return imported;
  };
  program.importForSizes =
      [&program, import, inFile](StringRef entry, llvm::ArrayRef<Shape> shapes,
                                 bool mayAssume) -> Expected<OwnedModule> {
    Expected<importer::Imported> imported = import(entry, shapes, mayAssume);
    if (!imported)
      return inFile(imported.takeError());
    for (mlir::func::FuncOp refused : entriesOf(*imported->refused))
      return checkImported(program, refused, /*mayGetSizes=*/false);
    return std::move(imported->module);
  };
  if (!options.padding.empty())
    program.importForSizes = nullptr;

  Expected<importer::Imported> imported = import("", {}, /*mayAssume=*/true);
  if (!imported)
    return inFile(imported.takeError());
  program.refused = std::move(imported->refused);
  return std::move(imported->module);
}

static Expected<Program> readModel(StringRef bytes, StringRef path,
                                   const LoadOptions &options,
                                   const SharedFile &owner, InputFiles &files,
                                   importer::Metadata *metadata) {
  auto model = importer::openModel(bytes, path, files, owner);
  if (Error error = model ? files.checkUnchanged() : model.takeError())
    return llvm::createFileError(printable(path), std::move(error));
  if (metadata)
    *metadata = importer::metadataOf(**model);
  return readProgram(path, [&](Program::Impl &program) {
    return importInto(program, *model, options, files);
  });
}

static Expected<Program> readMlir(StringRef bytes, StringRef path,
                                  LoadOptions options) {
  if (!options.allowsBytecode &&
      mlir::isBytecode(llvm::MemoryBufferRef(bytes, path)))
    return llvm::createFileError(
        printable(path),
        llvm::createStringError("MLIR bytecode is not allowed here"));
  Expected<Program> program = parseMlir(bytes, path);
  if (program)
    for (mlir::func::FuncOp entry : entriesOf(*program->getImpl().module))
      options.results = expandResults(options.results, resultNamesOf(entry));
  if (program && !(options.results.empty() && options.sizes.empty()))
    select(program->getImpl(), options.results, innerSizes(options));
  if (program)
    if (Error error = reshapeEntries(*program->getImpl().module, options))
      return llvm::createFileError(printable(path), std::move(error));
  if (program && options.tracesLayers)
    giveEveryTensor(program->getImpl());
  return program;
}

/// A size for a name that no input has is most likely misspelt.
static Error checkSizeNames(const Program &program,
                            const LoadOptions &options) {
  std::set<std::string> names;
  for (const std::string &entry : program.entries())
    if (auto summary = llvm::expectedToOptional(summaryOf(program, entry)))
      for (const TensorInfo &input : summary->signature.inputs)
        names.insert(input.dimensionNames.begin(), input.dimensionNames.end());
  names.erase("");
  for (const auto &[name, size] : options.sizes)
    if (!names.count(name))
      return llvm::createStringError(printable(
          "no input has a dimension named '" + name + "'; " +
          (names.empty()
               ? "none has a name"
               : "the names are " +
                     joinFew(std::vector(names.begin(), names.end())))));
  return Error::success();
}

static Expected<Program> openBytes(StringRef bytes, StringRef path,
                                   const LoadOptions &options,
                                   const SharedFile &owner, InputFiles &files,
                                   importer::Metadata *metadata) {
  for (const auto &[name, size] : options.sizes)
    if (size < 0)
      return llvm::createStringError("the size of '" + printable(name) +
                                     "' is negative");
  Expected<Program> program =
      mlir::ref::isModelFile(bytes, path)
          ? readModel(bytes, path, options, owner, files, metadata)
          : readMlir(bytes, path, options);
  if (program)
    program->getImpl().selection = selectionOf(options);
  if (program && !options.sizes.empty())
    if (Error error = checkSizeNames(*program, options))
      return llvm::createFileError(printable(path), std::move(error));
  return program;
}

Expected<Program> refops::openProgram(StringRef bytes, StringRef path,
                                      const LoadOptions &options,
                                      importer::Metadata *metadata) {
  InputFiles files(/*mayMap=*/false);
  return openBytes(bytes, path, options, nullptr, files, metadata);
}

Expected<Program> refops::openFile(StringRef path, const LoadOptions &options,
                                   importer::Metadata *metadata) {
  InputFiles files(options.mapsFiles);
  SharedFile file;
  if (Error error = files.read(path).moveInto(file))
    return llvm::createFileError(printable(path), std::move(error));
  if (Error error = files.checkUnchanged())
    return llvm::createFileError(printable(path), std::move(error));
  Expected<Program> program =
      openBytes(file->getBuffer(), path, options, file, files, metadata);
  llvm::SmallString<0> whole = path;
  if (program && llvm::sys::fs::is_regular_file(path) &&
      !llvm::sys::fs::make_absolute(whole))
    program->getImpl().reread = [whole, options] {
      return openFile(whole, options);
    };
  return program;
}

Expected<importer::Metadata> refops::metadataOfFile(StringRef path) {
  InputFiles files(/*mayMap=*/true);
  Expected<SharedFile> file = files.read(path);
  auto model =
      file ? importer::openModel((*file)->getBuffer(), path, files, *file)
           : file.takeError();
  if (!model)
    return llvm::createFileError(printable(path), model.takeError());
  return importer::metadataOf(**model);
}

/// Fails with the first entry's refusal if every entry is refused.
static Expected<Program> withUsableEntry(Expected<Program> program) {
  if (!program)
    return program;
  std::vector<mlir::func::FuncOp> entries = entriesOf(program->getImpl());
  auto check = [&](mlir::func::FuncOp entry) {
    return checkImported(program->getImpl(), entry, /*mayGetSizes=*/true);
  };
  if (llvm::all_of(entries, [&](mlir::func::FuncOp entry) {
        return llvm::errorToBool(check(entry));
      }))
    return check(entries.front());
  return program;
}

Expected<Program> refops::parseProgram(StringRef bytes, StringRef path,
                                       const LoadOptions &options) {
  return withUsableEntry(openProgram(bytes, path, options));
}

Expected<Program> refops::loadProgram(StringRef path,
                                      const LoadOptions &options) {
  return withUsableEntry(openFile(path, options));
}
