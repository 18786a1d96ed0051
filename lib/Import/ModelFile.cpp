#include "Import/ModelFile.h"

#include "Import/Builders/Finish.h"
#include "Import/Builders/Random.h"
#include "Import/Format.h"
#include "Import/Gguf/Model.h"
#include "Import/Model.h"
#include "Import/Onnx/Model.h"
#include "Import/TFLite/Model.h"
#include "RefOps/Dialect/RefOps.h"
#include "Target/Interface.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ref::importer {

void refuseUnknownTensor(StringRef name, ArrayRef<StringRef> known) {
  auto distance = [&](StringRef other) {
    return name.take_front(200).edit_distance(other.take_front(200));
  };
  const StringRef *nearest =
      llvm::min_element(known, [&](StringRef x, StringRef y) {
        return distance(x) < distance(y);
      });
  refuse("there is no tensor named {0}{1}", quoted(name),
         known.empty() ? "" : "; the nearest is " + quoted(*nearest));
}

llvm::Expected<std::shared_ptr<Model>>
openModel(StringRef bytes, StringRef path, refops::InputFiles &files,
          const refops::SharedFile &owner) {
  try {
    require(!bytes.empty(), "the file is empty");
    if (StringRef other = describeOtherFormat(bytes); !other.empty())
      refuse("{0}", other);
    File file{owner, path.str()};
    if (!owner) {
      require(refops::checkMemory(bytes.size()));
      file.buffer = llvm::MemoryBuffer::getMemBufferCopy(bytes);
      require(file.buffer != nullptr, "out of memory");
    }
    Format format = formatOf(bytes, path);
    return format == Format::Onnx   ? openOnnx(file, files)
           : format == Format::Gguf ? openGguf(file, files)
                                    : openTFLite(file);
  } catch (const Refusal &refusal) {
    return llvm::createStringError(refusal.reason);
  }
}

std::string digestOf(Model &model, MLIRContext *context) {
  refops::Digest digest;
  Builder b(context);
  model.addContent(b, digest);
  return digest.finish();
}

Metadata metadataOf(const Model &model) { return model.metadata(); }

static void loadDialects(MLIRContext *context) {
  context->loadDialect<RefDialect, cf::ControlFlowDialect, func::FuncDialect,
                       linalg::LinalgDialect, math::MathDialect,
                       scf::SCFDialect>();
}

std::vector<std::string> resultNamesOf(const Model &model,
                                       MLIRContext *context) {
  loadDialects(context);
  Builder b(context);
  std::vector<std::string> names;
  try {
    for (StringRef entry : model.entries())
      for (const Declared &result : model.declare(b, entry).results)
        names.push_back(result.name.str());
  } catch (const Refusal &) {
    // Importing will say so.
    return {};
  }
  return names;
}

/// Gives each `?` of the inputs the size that is asked for, if any.
static void fixSizes(MutableArrayRef<Declared> inputs, const Request &request) {
  ArrayRef<refops::Shape> shapes = request.inputShapes;
  for (Declared &input : inputs) {
    if (!input.type)
      continue;
    Integers shape(input.type.getShape());
    for (auto [size, name] : llvm::zip(shape, input.dimensions))
      if (auto fixed = request.sizes.find(name.str());
          fixed != request.sizes.end())
        size = fixed->second;
    if (!shapes.empty() && !std::exchange(input.hasRank, true))
      shape.assign(shapes[0].size(), ShapedType::kDynamic);
    if (!shapes.empty())
      for (auto [size, given] : llvm::zip(shape, shapes.consume_front()))
        if (given != refops::kDynamic)
          size = given;
    aboutTensor(input.name, [&] {
      input.type = tensorType(shape, input.type.getElementType());
    });
  }
}

static ArrayAttr attributesOf(Builder &b, ArrayRef<Declared> values) {
  return b.getArrayAttr(
      llvm::map_to_vector(values, [&](const Declared &value) -> Attribute {
        NamedAttrList list;
        list.append(kNameAttr, b.getStringAttr(value.name));
        if (llvm::any_of(value.dimensions,
                         [](StringRef name) { return !name.empty(); }))
          list.append(kDimensionsAttr, b.getStrArrayAttr(value.dimensions));
        if (value.initial)
          list.append(kInitialAttr, value.initial);
        if (!value.type)
          list.append(kUntypedAttr, b.getStringAttr(value.untyped));
        return list.getDictionary(b.getContext());
      }));
}

static void describe(func::FuncOp function, Declarations all) {
  for (const Declared &variable : all.variables) {
    all.inputs.push_back(variable);
    all.results.push_back({variable.name, variable.type});
  }
  Builder b(function);
  auto typesOf = [&](ArrayRef<Declared> values) {
    return llvm::map_to_vector(values, [&](const Declared &value) {
      if (!value.hasRank)
        return Type(UnrankedTensorType::get(value.type.getElementType()));
      return value.type ? Type(value.type) : b.getNoneType();
    });
  };
  function.setFunctionType(
      b.getFunctionType(typesOf(all.inputs), typesOf(all.results)));
  function.setArgAttrsAttr(attributesOf(b, all.inputs));
  function.setResAttrsAttr(attributesOf(b, all.results));
}

static void chooseResults(Declarations &all, ArrayRef<std::string> names) {
  std::vector<Declared> own = std::exchange(all.results, {});
  for (StringRef name : names) {
    auto found = llvm::find_if(
        own, [&](const Declared &result) { return result.name == name; });
    all.results.push_back(found == own.end()
                              ? Declared{name, {}, "it is an inner tensor"}
                              : *found);
  }
}

static void build(Model &model, GraphBuilder &b, StringRef entry,
                  Declarations all, const Request &request) {
  std::vector<Declared> arguments = all.inputs;
  llvm::append_range(arguments, all.variables);
  for (Declared &input : arguments) {
    b.wantsFixedSizes |= !input.hasRank;
    require(input.hasRank,
            "the rank of input {0} is not given; give its shape, as "
            "--input-shape does",
            quoted(input.name));
    if (input.type)
      input.value = b.addArgument(input.type, input.name, input.dimensions);
  }
  Values results = model.build(b, entry, arguments, request.results);
  if (request.tracesLayers && !b.layerResults.empty()) {
    results.erase(results.begin(), results.end() - all.variables.size());
    all.results.clear();
    for (auto [name, value] : b.layerResults) {
      all.results.push_back({name});
      results.insert(results.end() - all.variables.size(), value);
    }
  }
  results = finish(b, results);

  // No layer has read an input without a type, so a call needs none.
  llvm::erase_if(all.inputs, [](const Declared &input) { return !input.type; });
  for (auto [declared, result] : llvm::zip(all.results, results)) {
    declared.type = typeOf(result);
    declared.hasRank = true;
    if (static_cast<int64_t>(declared.dimensions.size()) != rankOf(result))
      declared.dimensions.clear();
  }
  describe(b.function(), all);
  bindSeed(b.function());
  std::string fault = faultOf(b.function());
  require(fault.empty(), "the imported program is not valid: {0}", fault);
}

static void importEntry(Model &model, StringRef entry, const Request &request,
                        Imported &into) {
  GraphBuilder b(*into.module, entry);
  b.mayAssume = request.mayAssume;
  Declarations all = model.declare(b, entry);
  fixSizes(all.inputs, request);
  if (!request.results.empty())
    chooseResults(all, request.results);
  try {
    build(model, b, entry, all, request);
    if (b.wantsFixedSizes)
      b.function()->setAttr(kWantsSizesAttr, b.getUnitAttr());
  } catch (const Refusal &refusal) {
    b.function().erase();
    b.setInsertionPointToEnd(into.refused.get().getBody());
    auto outline = func::FuncOp::create(b, into.module.get().getLoc(), entry,
                                        b.getFunctionType({}, {}));
    describe(outline, all);
    outline->setAttr(kRefusalAttr, b.getStringAttr(refusal.reason));
    if (b.wantsFixedSizes)
      outline->setAttr(kWantsSizesAttr, b.getUnitAttr());
  }
}

llvm::Expected<Imported> importEntries(Model &model, StringRef path,
                                       const Request &request,
                                       MLIRContext *context) {
  loadDialects(context);
  Location file = NameLoc::get(StringAttr::get(context, path));
  Imported imported{ModuleOp::create(file), ModuleOp::create(file)};
  try {
    for (StringRef entry : model.entries())
      if (request.entry.empty() || entry == request.entry)
        importEntry(model, entry, request, imported);
  } catch (const Refusal &refusal) {
    return llvm::createStringError(refusal.reason);
  }
  return imported;
}

} // namespace mlir::ref::importer
