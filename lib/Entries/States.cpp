#include "Entries/States.h"

#include "Entries/Selection.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace refops;
using llvm::Error;
using llvm::formatv;

/// What the `*` of a pattern stands for in a name, which is "" without one.
static std::optional<StringRef> match(StringRef pattern, StringRef name) {
  auto [before, after] = pattern.split('*');
  if (name.consume_front(before) && name.consume_back(after) &&
      (name.empty() || pattern.contains('*')))
    return name;
  return std::nullopt;
}

static Error addState(const Signature &signature, size_t input,
                      StringRef resultName, std::vector<State> &states) {
  llvm::Expected<size_t> result = signature.findResult(resultName);
  if (!result)
    return result.takeError();
  const TensorInfo &from = signature.inputs[input],
                   &to = signature.results[*result];
  if (llvm::any_of(states, [&](const State &state) {
        return state.input == input || state.result == *result;
      }))
    return llvm::createStringError(formatv("'{0}' or '{1}' is in two states",
                                           printable(from.name),
                                           printable(to.name)));
  if (from.type != to.type || from.shape.size() != to.shape.size())
    return llvm::createStringError(
        formatv("'{0}' is {1}, so '{2}' cannot be its state: that is {3}",
                printable(from.name), toString(from), printable(to.name),
                toString(to)));
  states.push_back({input, *result, std::nullopt});
  return Error::success();
}

llvm::Expected<std::vector<State>>
refops::findStates(const Signature &signature,
                   llvm::ArrayRef<std::string> pairs) {
  std::vector<State> states;
  for (StringRef pair : pairs) {
    StringRef inputs = pair.split('=').first.trim(),
              results = pair.split('=').second.trim();
    if (inputs.empty() || results.empty() || inputs.count('*') > 1 ||
        inputs.count('*') != results.count('*'))
      return llvm::createStringError(
          "a state is INPUT=RESULT, with one * on each side or none, not '" +
          printable(pair) + "'");
    bool hasAny = false;
    for (auto [input, info] : llvm::enumerate(signature.inputs)) {
      std::optional<StringRef> part = match(inputs, info.name);
      if (!part)
        continue;
      hasAny = true;
      auto [before, after] = results.split('*');
      if (Error error = addState(signature, input,
                                 (before + *part + after).str(), states))
        return error;
    }
    if (!hasAny)
      return signature.findInput(inputs).takeError();
  }
  return states;
}

void refops::keepStates(std::vector<std::string> &results,
                        llvm::ArrayRef<std::string> pairs) {
  for (StringRef pair : pairs)
    if (StringRef name = pair.split('=').second.trim();
        !results.empty() && !name.empty() && !llvm::is_contained(results, name))
      results.push_back(name.str());
}

std::vector<std::string>
refops::expandResults(llvm::ArrayRef<std::string> results,
                      llvm::ArrayRef<std::string> names) {
  std::vector<std::string> all;
  llvm::StringSet<> chosen(llvm::from_range, results);
  for (const std::string &result : results) {
    auto matches = llvm::filter_to_vector(
        names, [&](StringRef name) { return match(result, name).has_value(); });
    if (matches.empty() || llvm::is_contained(matches, result))
      all.push_back(result);
    else
      for (const std::string &name : matches)
        if (chosen.insert(name).second)
          all.push_back(name);
  }
  return all;
}

Error refops::markStates(func::FuncOp entry, const Signature &signature,
                         llvm::ArrayRef<std::string> pairs) {
  llvm::Expected<std::vector<State>> states = findStates(signature, pairs);
  if (!states)
    return states.takeError();
  Builder b(entry);
  for (unsigned result : llvm::seq(entry.getNumResults()))
    entry.removeResultAttr(result, b.getStringAttr(ref::kStateAttr));
  for (size_t number : llvm::seq(signature.variables.size()))
    states->push_back({signature.inputs.size() + number,
                       signature.results.size() + number, std::nullopt});
  for (const State &state : *states)
    entry.setResultAttr(state.result, ref::kStateAttr,
                        b.getI64IntegerAttr(static_cast<int64_t>(state.input)));
  return Error::success();
}

static void makeVariablesOf(func::FuncOp entry, SymbolTable &symbols) {
  Builder b(entry);
  llvm::MapVector<Operation *, Value> current;
  for (Operation &op : llvm::make_early_inc_range(entry.front())) {
    if (!isa<ml_program::GlobalLoadOp, ml_program::GlobalStoreOp>(op))
      continue;
    auto global = symbols.lookup<ml_program::GlobalOp>(
        op.getAttrOfType<SymbolRefAttr>("global").getLeafReference());
    auto type = global ? dyn_cast<RankedTensorType>(global.getType()) : nullptr;
    if (!type || !type.hasStaticShape() || !global.getIsMutable())
      continue;
    Value &value = current[global];
    if (!value) {
      unsigned position = entry.getNumArguments();
      Attribute first = global.getValue().value_or(b.getZeroAttr(type));
      (void)entry.insertArgument(
          position, type,
          b.getDictionaryAttr({{ref::kNameAttr, global.getSymNameAttr()},
                               {ref::kInitialAttr, first}}),
          global.getLoc());
      value = entry.getArgument(position);
    }
    if (auto store = dyn_cast<ml_program::GlobalStoreOp>(op))
      value = store.getValue();
    else
      op.getResult(0).replaceAllUsesWith(value);
    op.erase();
  }
  Operation *exit = entry.front().getTerminator();
  for (Value last : llvm::make_second_range(current)) {
    (void)entry.insertResult(entry.getNumResults(), last.getType(), {});
    exit->insertOperands(exit->getNumOperands(), last);
  }
}

void refops::makeVariables(ModuleOp module) {
  if (module.getOps<ml_program::GlobalOp>().empty())
    return;
  SymbolTable symbols(module);
  for (func::FuncOp entry : entriesOf(module))
    if (entry.getBody().hasOneBlock() && entry.symbolKnownUseEmpty(module))
      makeVariablesOf(entry, symbols);
}
