// A choice between two graphs.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H
#define REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H

#include "Import/Builders/GraphBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ref::importer {

/// Of rank 0.
Value asBoolean(GraphBuilder &b, Value condition);

/// The value of a condition, unless only a call can tell.
std::optional<bool> knownCondition(GraphBuilder &b, Value condition);

/// An scf.if whose sides are being built. A model may be meant for other sizes
/// in one side, so one that is refused fails just the calls that take it.
class Fork {
public:
  /// What each side gives, by its condition. Null for what is not wanted.
  using Results = std::array<Values, 2>;

  Fork(GraphBuilder &b, LayerLog &log, Value condition);
  Fork(const Fork &) = delete;
  ~Fork();

  /// Builds more in a side, unless it has been refused. `build` refuses through
  /// the log.
  void extend(bool holds, function_ref<void()> build);
  bool isRefused(bool holds) const { return !refusals[holds].empty(); }

  /// Whether joining here loses nothing: neither a side, nor a known rank.
  bool meetsAt(const Results &results) const;

  /// Ends it. What the sides read from outside must be there by now.
  Values join(Results results);

private:
  Values takeOnly(bool holds, Values results);
  Values joinTensors(const Results &results);
  Value joinKnown(Value ifFalse, Value ifTrue);
  Size joinSizes(Size ifFalse, Size ifTrue);
  Block *side(bool holds) { return draft.getBody(holds ? 0 : 1); }

  GraphBuilder &b;
  LayerLog &log;
  Size flag;
  scf::IfOp draft;
  std::string refusals[2];
  /// Whether fixed sizes would settle the condition, or may cure a refusal.
  bool wantsSizes;
};

/// Builds only the side that is taken, if that is known.
Values branch(GraphBuilder &b, LayerLog &log, Value condition,
              function_ref<Values(bool holds)> build);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H
