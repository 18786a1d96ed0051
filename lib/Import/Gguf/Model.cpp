#include "Import/Gguf/Model.h"

#include "Import/Gguf/Decoder.h"
#include "Target/Interface.h"

namespace mlir::ref::importer {

namespace {

class GgufModel final : public Model {
public:
  GgufModel(const File &file, refops::InputFiles &files)
      : archive(std::make_shared<gguf::Archive>(file, files)),
        design(*archive) {}

  SmallVector<StringRef> entries() const override { return {"main"}; }

  void addContent(Builder &, refops::Digest &digest) override {
    for (const File &file : archive->files)
      digest.add(file.bytes());
  }

  Metadata metadata() const override {
    Metadata all;
    all.properties = archive->plainSettings();
    all.jsonOf = [archive = archive](StringRef key) {
      return llvm::formatv("{0}", archive->setting(key)).str();
    };
    return all;
  }

  Declarations declare(Builder &b, StringRef) const override {
    constexpr int64_t kAny = ShapedType::kDynamic;
    const gguf::Tensor &table = archive->tensors.lookup("token_embd.weight");
    int64_t vocabulary = table.shape.empty() ? kAny : table.shape[0];
    Declarations all;
    all.inputs.push_back({"input_ids",
                          tensorType({kAny, kAny}, b.getI64Type()),
                          {},
                          {"batch_size", "sequence_length"}});
    all.results.push_back({"logits",
                           tensorType({kAny, kAny, vocabulary}, b.getF32Type()),
                           {},
                           {"batch_size", "sequence_length", ""}});
    auto stateOf = [&](StringRef prefix, int64_t layer, bool isKey,
                       StringRef length) {
      return Declared{
          b.getStringAttr(gguf::nameOfState(prefix, layer, isKey)).getValue(),
          tensorType({kAny, design.keyHeads, kAny,
                      isKey ? design.keyWidth : design.valueWidth},
                     b.getF32Type()),
          {},
          {"batch_size", "", length, ""}};
    };
    for (int64_t layer : llvm::seq(design.layers)) {
      for (bool isKey : {true, false}) {
        all.inputs.push_back(
            stateOf("past_key_values", layer, isKey, "past_sequence_length"));
        all.results.push_back(
            stateOf("present", layer, isKey, "total_sequence_length"));
      }
    }
    return all;
  }

  Values build(GraphBuilder &b, StringRef entry, ArrayRef<Declared> inputs,
               ArrayRef<std::string> results) override {
    b.function()->getParentOp()->setAttr(kHalfStatesAttr, b.getUnitAttr());
    gguf::buildDecoder(
        b, *archive, design,
        llvm::map_to_vector(inputs, [](auto &input) { return input.value; }));
    llvm::MapVector<StringRef, Value> built;
    for (auto [name, value] : b.layerResults)
      built[name] = value;
    SmallVector<StringRef> wanted(results.begin(), results.end());
    if (results.empty())
      for (const Declared &result : declare(b, entry).results)
        wanted.push_back(result.name);
    return llvm::map_to_vector<2>(wanted, [&](StringRef name) {
      if (!built.contains(name))
        refuseUnknownTensor(name, llvm::to_vector(built.keys()));
      return built[name];
    });
  }

private:
  std::shared_ptr<gguf::Archive> archive;
  gguf::Design design;
};

} // namespace

std::shared_ptr<Model> openGguf(const File &file, refops::InputFiles &files) {
  return std::make_shared<GgufModel>(file, files);
}

} // namespace mlir::ref::importer
