// The code of a model that must know its sizes, for the last few sets of them.

#ifndef REFOPS_LIB_SESSION_SIZEDCODE_H
#define REFOPS_LIB_SESSION_SIZEDCODE_H

#include "RefOps/Runtime/Session.h"
#include "Session/NewStates.h"

#include <list>

namespace refops {

using SharedCode = std::shared_ptr<const Executable>;

/// Threads may share it. Only a thread that needs the compiler waits for it.
class SizedCode : public std::enable_shared_from_this<SizedCode> {
public:
  SizedCode(Program program, SessionOptions options);

  llvm::Expected<SharedCode> compile(const Shapes &inputs);

  /// Whether these are the first shapes that it was asked about.
  bool isFirst(const Shapes &inputs);

  /// Lets go of a program that will hardly be needed again, and if it can be
  /// read once more, of its files too. No other thread may have this yet.
  void setAside();

  /// As settleNewStates.
  llvm::Expected<Shapes> settle(const Signature &signature,
                                llvm::ArrayRef<State> states,
                                const Shapes &inputs);

private:
  struct Compiler;
  template <typename Result, typename Work>
  llvm::Expected<Result> withProgram(const Work &work);
  SharedCode find(const Shapes &inputs);

  const SessionOptions options;
  std::shared_ptr<Compiler> compiler;
  /// The last used first.
  std::list<std::pair<Shapes, SharedCode>> kept;
  std::pair<Shapes, Shapes> lastSettled;
  Shapes first;
};

} // namespace refops

#endif // REFOPS_LIB_SESSION_SIZEDCODE_H
